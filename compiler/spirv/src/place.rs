//! Pointers, and the instructions that make them.

use super::handle::Handle;
use super::image::ImageAccess;
use super::instruction::Operation;
use super::interface::Selection;
use super::layout::Layout;
use super::module::Id;
use super::ray_query::RayQueries;
use super::table::Table;
use super::translator::{Form, Item, Translator};
use super::types::{Scalar, Sequence, Ty, TypeKind};
use super::{ensure, invalid};
use rspirv::spirv::{Decoration, MemoryAccess, Op};
use scoria_ir::Result;
use scoria_ir::{Convert, Local, Memory, Pointer, Type, Value, Values};
use std::rc::Rc;

/// What a pointer points to.
#[derive(Clone)]
pub struct Place {
    pub root: Root,
    /// It follows from the variable and the indices, whatever the module claims.
    pub ty: Rc<Ty>,
    /// `I32`, in the units of the layout.
    pub offset: Value,
    pub layout: Layout,
}

/// What the offset of a [`Place`] counts from.
#[derive(Clone)]
pub enum Root {
    Local(Local),
    Table(Rc<Table>),
    Interface(Selection),
    /// A variable, and its whole type.
    Workgroup(Id, Rc<Ty>),
    PushConstants,
    /// An image, a sampler, or an array of descriptors. The memory is that of buffers in the array.
    Descriptors(DescriptorElement, Memory),
    Buffer(DescriptorElement, Memory),
    /// A pointer that has been through a select, a phi or a variable.
    Variable {
        base: Value,
        limit: Value,
        memory: Memory,
    },
    /// Likewise, to an array of buffers. The value is the ID of its variable.
    BufferArray(Value),
    DeviceAddress(Value),
    Texel(Rc<ImageAccess>),
    RayQueries(RayQueries),
}

/// An element of a variable's binding. The index may be out of range.
#[derive(Clone, Copy)]
pub struct DescriptorElement {
    pub variable: Id,
    pub index: Value,
}

impl Place {
    /// The object that a checked pointer leads to.
    pub fn at(Pointer { base, offset, limit, memory, .. }: Pointer, ty: Rc<Ty>, layout: Layout) -> Place {
        Place { root: Root::Variable { base, limit, memory }, ty, offset, layout }
    }

    /// Once no array of descriptors is left to index, a pointer to a block is one into its buffer.
    pub fn entering_buffer(self) -> Place {
        match (&self.root, &self.ty.kind) {
            (&Root::Descriptors(descriptor, memory), TypeKind::Struct(_)) => {
                Place { root: Root::Buffer(descriptor, memory), ..self }
            }
            _ => self,
        }
    }

    /// The same place, read afresh each time.
    pub fn coherent(&self) -> Place {
        match self.root {
            Root::Buffer(descriptor, _) => Place { root: Root::Buffer(descriptor, Memory::Shared), ..self.clone() },
            _ => self.clone(),
        }
    }
}

impl Translator<'_> {
    pub fn pointer_op(&mut self, Operation { op, ty, args, .. }: &Operation) -> Result<Option<Item>> {
        let (place, indices) = match op {
            Op::Load => return self.load_item(args.at(0)?, args.0.get(1).copied().unwrap_or(0)).map(Some),
            Op::AccessChain | Op::InBoundsAccessChain => (Rc::unwrap_or_clone(self.place(args.at(0)?)?), args.skip(1)),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                (self.neighbour(args.at(0)?, args.at(1)?)?, args.skip(2))
            }
            Op::ImageTexelPointer => (self.texel_pointer(ty, *args)?, args.skip(3)),
            _ => return Ok(None),
        };
        ensure!(matches!(ty.kind, TypeKind::Pointer { .. }), "the result is no pointer");
        let place = indices.0.iter().try_fold(place, |place, &index| self.step(place, index))?;
        Ok(Some(Item { ty: ty.clone(), form: Form::Pointer(Rc::new(place)) }))
    }

    fn load_item(&mut self, pointer: Id, access: u32) -> Result<Item> {
        let place = self.place(pointer)?;
        if let Root::Descriptors(descriptor, memory) = place.root {
            // An acceleration structure is its address, and has the descriptor of a buffer.
            if matches!(place.ty.kind, TypeKind::Scalar(Scalar::ADDRESS)) {
                return self.unflatten(place.ty.clone(), Values::from_slice(&[self.buffer(descriptor, memory)?.base]));
            }
            let handle = Handle::new(self.b, descriptor);
            return Ok(Item { ty: place.ty.clone(), form: Form::Handle { image: handle, sampler: handle } });
        }
        let values = self.load_with(&place, access)?;
        self.unflatten(place.ty.clone(), values)
    }

    /// Loads as the mask of memory operands asks.
    pub fn load_with(&mut self, place: &Place, access: u32) -> Result<Values> {
        let afresh = MemoryAccess::VOLATILE | MemoryAccess::MAKE_POINTER_VISIBLE | MemoryAccess::NON_PRIVATE_POINTER;
        if access & afresh.bits() != 0 { self.load(&place.coherent()) } else { self.load(place) }
    }

    /// Goes to a member or an element.
    fn step(&mut self, mut place: Place, index: Id) -> Result<Place> {
        self.check_size()?;
        let b = self.b;
        let ty = place.ty.clone();
        let TypeKind::Sequence(sequence) = &ty.kind else {
            let member = ty.members().get(self.constant(index)? as usize);
            let member = member.ok_or_else(|| invalid!("%{index} picks no member of %{}", ty.id))?;
            let (offset, layout) = place.layout.member(member);
            match &mut place.root {
                Root::Interface(selection) => selection.skip(offset),
                _ => place.offset = b.add(place.offset, offset),
            }
            return Ok(Place { ty: member.ty.clone(), layout, ..place });
        };
        let stride = place.layout.stride(sequence);
        match &mut place.root {
            Root::Descriptors(descriptor, _) => {
                *descriptor = self.descriptor_element(*descriptor, sequence, self.index(index)?)
            }
            Root::BufferArray(variable) => place.root = self.chosen_buffer(*variable, self.index(index)?)?,
            Root::Interface(selection) => self.select_element(selection, sequence, self.index(index)?),
            Root::Local(_) | Root::Table(_) | Root::RayQueries(_) => {
                let index = self.clamped_index(self.index(index)?, sequence.length, "a private array");
                place.offset = b.add(place.offset, b.mul(index, stride));
            }
            _ => self.advance(&mut place, index, stride)?,
        }
        Ok(Place { ty: sequence.element.clone(), ..place }.entering_buffer())
    }

    fn descriptor_element(&self, array: DescriptorElement, sequence: &Sequence, index: Value) -> DescriptorElement {
        DescriptorElement { index: self.b.add(self.b.mul(array.index, sequence.length), index), ..array }
    }

    pub fn clamped_index(&self, index: Value, length: u32, array: &str) -> Value {
        self.report_if(|| self.b.ule(length, index), || array.to_owned());
        self.b.umin(index, length - 1)
    }

    fn advance(&self, place: &mut Place, index: Id, stride: u32) -> Result<()> {
        let b = self.b;
        let index = self.integers(index)?;
        let index = self.sign_extended(index.scalar, index.values[0]);
        let reach = b.max_of(index).saturating_mul(stride.into()).saturating_add(b.max_of(place.offset));
        match &mut place.root {
            // An allocation may be larger than an offset can span.
            Root::DeviceAddress(base) if reach > i32::MAX as u64 => {
                *base = b.add(*base, b.mul(b.convert(Convert::SignExtend, Type::I64, index), stride));
            }
            _ => place.offset = b.add(place.offset, b.mul(b.low_half(index), stride)),
        }
        Ok(())
    }

    /// The pointer to another element of the array that `pointer` points into.
    fn neighbour(&self, pointer: Id, distance: Id) -> Result<Place> {
        let mut place = Rc::unwrap_or_clone(self.place(pointer)?);
        let is_block =
            [Decoration::Block, Decoration::BufferBlock].map(|kind| self.module.decorations(place.ty.id).has(kind));
        match &mut place.root {
            _ if self.constant(distance) == Ok(0) => {}
            Root::Buffer(descriptor, _) if is_block.contains(&true) => {
                descriptor.index = self.b.add(descriptor.index, self.index(distance)?);
            }
            _ => {
                ensure!(place.layout != Layout::Scalars, "%{pointer} points into no array in memory");
                let stride = self.pointer_stride(&self.item(pointer)?.ty, &place);
                self.advance(&mut place, distance, stride)?;
            }
        }
        Ok(place)
    }

    pub fn pointer_stride(&self, pointer: &Ty, place: &Place) -> u32 {
        let decorated = self.module.decorations(pointer.id).get(Decoration::ArrayStride);
        decorated.filter(|_| place.layout != Layout::Natural).unwrap_or(place.ty.bytes)
    }
}
