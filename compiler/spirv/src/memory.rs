//! Loads, stores and atomics.

use super::float::extreme_number;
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
use scoria_ir::{Atomic, Binary, Bounds, Convert, Memory, Observers, Pointer, Type, Value, Values};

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
                self.load_leaves(start, &leaves)
            }
        }
    }

    pub fn load_leaves(&mut self, start: Pointer, leaves: &[(Scalar, u32)]) -> Result<Values> {
        leaves.iter().map(|&(scalar, offset)| self.load_scalar(scalar, self.b.offset(start, offset))).collect()
    }

    pub fn store_leaves(&self, start: Pointer, leaves: &[(Scalar, u32)], values: &[Value]) {
        for (&(scalar, offset), &value) in leaves.iter().zip(values) {
            let stored = if scalar.is_held_as_stored() { value } else { self.encode_bits(scalar, value) };
            self.b.store_narrow(scalar.bytes(), self.b.offset(start, offset), stored);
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
                b.when(b.not(self.is_helper()), || self.store_leaves(start, &leaves, values));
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
            Op::AtomicFMinEXT => Some(Atomic::FMin),
            Op::AtomicFMaxEXT => Some(Atomic::FMax),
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
            Root::Texel(access) => Ok(self.texel_number(access, Action::Read, scalar.ir())),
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
        let takes_floats = matches!(atomic, Atomic::FAdd | Atomic::FMin | Atomic::FMax);
        ensure!(atomic == Atomic::Exchange || ty.is_float() == takes_floats, "the operand has a wrong type");
        if let Root::Texel(access) = &place.root {
            let mut access = ImageAccess::clone(access);
            let operands = [b.bits(value), comparand.unwrap_or(b.zero(ty.as_integer()))];
            access.args.data[..2].copy_from_slice(&operands.map(|operand| b.low_half(operand)));
            if ty.bits() == 64 {
                access.args.data[2..].copy_from_slice(&operands.map(|operand| b.high_half(operand)));
            }
            return Ok(self.texel_number(&access, Action::Atomic(atomic), ty));
        }
        if place.ty.scalar()?.is_half() {
            return self.half_atomic(atomic, place, value);
        }
        let pointer = self.writable_address(place, ty.bits() / 8)?;
        let operand = if atomic == Atomic::Exchange { b.bits(value) } else { value };
        let old = || [b.bitcast(ty, b.atomic(atomic, pointer, operand, comparand))];
        Ok(b.choose(self.is_helper(), || [b.zero(ty)], old)[0])
    }

    fn texel_number(&mut self, access: &ImageAccess, action: Action, ty: Type) -> Value {
        let [low, high, ..] = self.access_texel(access, action);
        self.b.bitcast(ty, if ty.bits() == 64 { self.b.join_halves(low, high) } else { low })
    }

    /// Exchanges the aligned word around the half, until nothing else has changed that word in between.
    fn half_atomic(&mut self, atomic: Atomic, place: &Place, operand: Value) -> Result<Value> {
        let b = self.b;
        let scalar = place.ty.scalar()?;
        let half = self.writable_address(place, scalar.bytes())?;
        let (word, position, is_inside) = if half.bounds == Bounds::Checked {
            // The base is aligned, so a last word that is cut short lies in the same page as its first half.
            let limit = b.umax(half.limit, b.and(b.add(half.limit, 3), !3u32));
            let word = Pointer { offset: b.and(half.offset, !3u32), limit, ..half };
            (word, half.offset, b.ult(b.or(half.offset, 1), half.limit))
        } else {
            let address = b.add(half.base, b.convert(Convert::SignExtend, Type::I64, half.offset));
            (Pointer { base: b.and(address, !3u64), offset: b.int(0), ..half }, b.low_half(address), b.bool(true))
        };
        let shift = b.shl(b.and(position, 2), 3);
        let operand = self.rounded_half(operand);
        let update = || {
            let (retry, done) = b.begin_loop(&[b.int(0)], &[Type::I32]);
            let expected = b.params(retry)[0];
            let old_bits = b.and(b.ushr(expected, shift), 0xffff);
            let new = match atomic.arithmetic() {
                None => operand,
                Some(Binary::FAdd) => b.fadd(b.half_to_float(old_bits), operand),
                Some(extreme) => extreme_number(b, extreme, b.half_to_float(old_bits), operand),
            };
            let replaced = b.xor(expected, b.shl(b.xor(old_bits, b.float_to_half(new)), shift));
            let found = b.atomic(Atomic::CompareExchange, word, replaced, Some(expected));
            b.jump_if(b.eq(found, expected), done, &[old_bits]);
            b.jump(retry, &[found]);
            [b.end()[0]]
        };
        let old_bits = b.choose(b.and(is_inside, b.not(self.is_helper())), update, || [b.int(0)])[0];
        Ok(self.decode_bits(scalar, old_bits))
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
    let is_texel = matches!(place.root, Root::Texel(..));
    match place.ty.kind {
        TypeKind::Scalar(scalar) if scalar.class != Class::Bool && scalar.bits >= 32 => Ok(scalar),
        TypeKind::Scalar(scalar) if scalar.is_half() && !is_texel => Ok(scalar),
        _ => Err(invalid!("the type %{} cannot be accessed atomically", place.ty.id)),
    }
}
