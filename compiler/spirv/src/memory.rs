//! Loads, stores and atomics.

use super::image::ImageAccess;
use super::instruction::{Computed, Operation, single};
use super::layout::{Layout, end_of};
use super::module::{Id, Words};
use super::place::{Place, Root};
use super::translator::Translator;
use super::types::{Class, Scalar, TypeKind};
use super::{ensure, invalid};
use rspirv::spirv::{MemorySemantics, Op};
use scoria_ir::Result;
use scoria_ir::image_op::Action;
use scoria_ir::{Atomic, Memory, Observers, Pointer, Value, Values};

impl Translator<'_> {
    pub fn load(&mut self, place: &Place) -> Result<Values> {
        let b = self.b;
        let leaves = place.layout.leaves(&place.ty, &self.budget)?;
        match &place.root {
            &Root::Local(local) => Ok(leaves
                .iter()
                .map(|&(scalar, index)| b.get_element(local, scalar.ir(), b.add(place.offset, index)))
                .collect()),
            Root::Table(table) => Ok(leaves
                .iter()
                .map(|&(scalar, index)| self.look_up(table, scalar, b.add(place.offset, index)))
                .collect()),
            Root::Interface(selection) => self.load_interface(selection, &leaves, None),
            _ => {
                let start = self.address(place)?;
                self.check_access(place, start, end_of(&leaves));
                leaves.iter().map(|&(scalar, offset)| self.load_scalar(scalar, b.offset(start, offset))).collect()
            }
        }
    }

    fn load_scalar(&mut self, scalar: Scalar, from: Pointer) -> Result<Value> {
        self.check_size()?;
        Ok(match scalar.is_held_as_stored() {
            false => self.decode_bits(scalar, self.b.load_narrow(scalar.bytes(), from)),
            true => self.b.load(scalar.ir(), from),
        })
    }

    /// The values must fit the type of the place.
    pub fn store(&mut self, place: &Place, values: &[Value]) -> Result<()> {
        let b = self.b;
        let leaves = place.layout.leaves(&place.ty, &self.budget)?;
        match &place.root {
            &Root::Local(local) => {
                for (&(_, index), &value) in leaves.iter().zip(values) {
                    b.set_element(local, b.add(place.offset, index), value);
                }
            }
            // It already holds the only thing that is stored in it.
            Root::Table(_) => {}
            Root::Interface(selection) => self.store_interface(selection, &leaves, values)?,
            _ => {
                let start = self.writable_address(place, end_of(&leaves))?;
                b.when(b.not(self.is_helper()), || {
                    for (&(scalar, offset), &value) in leaves.iter().zip(values) {
                        let stored = if scalar.is_held_as_stored() { value } else { self.encode_bits(scalar, value) };
                        b.store_narrow(scalar.bytes(), b.offset(start, offset), stored);
                    }
                });
            }
        }
        Ok(())
    }

    fn writable_address(&mut self, place: &Place, bytes: u32) -> Result<Pointer> {
        let pointer = self.address(place)?;
        ensure!(matches!(pointer.memory, Memory::Shared | Memory::Owned), "memory that is read-only is written");
        self.check_access(place, pointer, bytes);
        self.info.has_side_effects |= pointer.memory == Memory::Shared;
        Ok(pointer)
    }

    pub fn copy_memory(&mut self, words: Words) -> Result<()> {
        let (to, from) = (self.place(words.at(0)?)?, self.place(words.at(1)?)?);
        let alike = !to.ty.holds_pointers && self.ir_types(&to.ty)? == self.ir_types(&from.ty)?;
        ensure!(to.ty.id == from.ty.id || alike, "the source and the target differ in type");
        let values = self.load(&from)?;
        self.store(&to, &values)
    }

    pub fn memory_op(&mut self, Operation { op, ty, args, .. }: &Operation) -> Computed {
        let b = self.b;
        let atomic = match op {
            Op::ArrayLength => return Ok(Some(single(self.array_length(*args)?))),
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                let distance = b.sub(self.absolute(args.at(0)?)?, self.absolute(args.at(1)?)?);
                return Ok(Some(single(match op {
                    Op::PtrEqual => b.eq(distance, 0),
                    Op::PtrNotEqual => b.ne(distance, 0),
                    _ => {
                        let stride = self.pointer_stride(&self.item(args.at(0)?)?.ty, &*self.place(args.at(0)?)?);
                        self.wrapped(ty.scalar()?, b.sdiv(distance, stride))
                    }
                })));
            }
            Op::AtomicLoad => None,
            Op::AtomicExchange => Some(Atomic::Exchange),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => Some(Atomic::CompareExchange),
            Op::AtomicIAdd | Op::AtomicISub | Op::AtomicIIncrement | Op::AtomicIDecrement => Some(Atomic::Add),
            Op::AtomicSMin => Some(Atomic::SMin),
            Op::AtomicSMax => Some(Atomic::SMax),
            Op::AtomicUMin => Some(Atomic::UMin),
            Op::AtomicUMax => Some(Atomic::UMax),
            Op::AtomicAnd => Some(Atomic::And),
            Op::AtomicOr => Some(Atomic::Or),
            Op::AtomicXor => Some(Atomic::Xor),
            Op::AtomicFAddEXT => Some(Atomic::FAdd),
            _ => return Ok(None),
        };
        let place = self.place(args.at(0)?)?;
        let scalar = atomic_scalar(&place)?;
        self.fence_if(args.at(2)?, MemorySemantics::RELEASE)?;
        let old = match atomic {
            None => self.atomic_load(&place, scalar)?,
            Some(atomic) => {
                let mut operand = |index| Result::<_>::Ok(self.flatten(args.at(index)?, &place.ty)?[0]);
                let (value, comparand) = match op {
                    Op::AtomicIIncrement => (b.constant(scalar.ir(), 1), None),
                    Op::AtomicIDecrement => (b.constant(scalar.ir(), u64::MAX), None),
                    Op::AtomicISub => (b.neg(operand(3)?), None),
                    _ if atomic == Atomic::CompareExchange => (operand(4)?, Some(operand(5)?)),
                    _ => (operand(3)?, None),
                };
                self.atomic(atomic, &place, value, comparand)?
            }
        };
        self.fence_if(args.at(2)?, MemorySemantics::ACQUIRE)?;
        Ok(Some(single(old)))
    }

    fn fence_if(&self, semantics: Id, order: MemorySemantics) -> Result<()> {
        let ordering = order | MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        if self.constant(semantics).map_or(true, |semantics| semantics & ordering.bits() != 0) {
            self.fence(Observers::Device);
        }
        Ok(())
    }

    fn atomic_load(&mut self, place: &Place, scalar: Scalar) -> Result<Value> {
        match &place.root {
            Root::Texel(access) => Ok(self.b.bitcast(scalar.ir(), self.access_texel(access, Action::Read)[0])),
            _ => Ok(self.load(&place.coherent())?[0]),
        }
    }

    pub fn atomic_store(&mut self, words: Words) -> Result<()> {
        let place = self.place(words.at(0)?)?;
        atomic_scalar(&place)?;
        let values = self.flatten(words.at(3)?, &place.ty)?;
        self.fence_if(words.at(2)?, MemorySemantics::RELEASE)?;
        // A plain store may be merged with its neighbours, which then need not be seen whole.
        self.atomic(Atomic::Exchange, &place, values[0], None).map(drop)
    }

    fn atomic(&mut self, atomic: Atomic, place: &Place, value: Value, comparand: Option<Value>) -> Result<Value> {
        let b = self.b;
        let ty = self.b.type_of(value);
        ensure!(
            atomic == Atomic::Exchange || ty.is_float() == (atomic == Atomic::FAdd),
            "the operand has a wrong type"
        );
        if let Root::Texel(access) = &place.root {
            let mut access = ImageAccess::clone(access);
            access.args.data[..2].copy_from_slice(&[b.bits(value), comparand.unwrap_or(b.int(0))]);
            return Ok(b.bitcast(ty, self.access_texel(&access, Action::Atomic(atomic))[0]));
        }
        let pointer = self.writable_address(place, ty.bits() / 8)?;
        let operand = if atomic == Atomic::Exchange { b.bits(value) } else { value };
        let old = || [b.bitcast(ty, b.atomic(atomic, pointer, operand, comparand))];
        Ok(b.choose(self.is_helper(), || [b.zero(ty)], old)[0])
    }

    fn absolute(&mut self, pointer: Id) -> Result<Value> {
        let Pointer { base, offset, .. } = self.address(&*self.place(pointer)?)?;
        Ok(self.b.add(base, self.b.zero_extend(offset)))
    }

    fn array_length(&mut self, args: Words) -> Result<Value> {
        let b = self.b;
        let place = self.place(args.at(0)?)?;
        let member = place.ty.members().get(args.at(1)? as usize);
        let Some((member, TypeKind::Sequence(array))) = member.map(|member| (member, &member.ty.kind)) else {
            return Err(invalid!("the member is no array"));
        };
        let (offset, layout) = Layout::EXPLICIT.member(member);
        let start = b.offset(self.address(&place)?, offset);
        Ok(b.udiv(b.sub(b.umax(start.limit, start.offset), start.offset), layout.stride(array)))
    }
}

fn atomic_scalar(place: &Place) -> Result<Scalar> {
    let widest = if matches!(place.root, Root::Texel(..)) { 32 } else { 64 };
    match place.ty.kind {
        TypeKind::Scalar(scalar) if scalar.class != Class::Bool && (32..=widest).contains(&scalar.bits) => Ok(scalar),
        _ => Err(invalid!("the type %{} cannot be accessed atomically", place.ty.id)),
    }
}
