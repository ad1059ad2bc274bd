//! Finds the memory behind places and descriptors, and reports accesses outside it.

use super::layout::{Layout, end_of};
use super::module::Id;
use super::place::{DescriptorElement, Place, Root};
use super::translator::Translator;
use super::types::{Ty, align};
use super::{invalid, limits};
use rspirv::spirv::{Decoration, StorageClass};
use rustc_hash::FxHashMap;
use scoria_abi::{
    BindingLayout, BoundSet, BufferDescriptor, DescriptorKind, MAX_DYNAMIC_BUFFERS, MAX_PUSH_BYTES, Part, Resources,
};
use scoria_ir::Result;
use scoria_ir::{Argument, Bounds, Memory, Op, Pointer, System, Type, Value, field};
use std::mem::offset_of;

/// Past the end of every set, so that it gives the null descriptor.
const NO_DESCRIPTOR: u32 = i32::MAX as u32;

/// Keeps vector accesses from straddling cache lines.
const VARIABLE_ALIGNMENT: u32 = 32;

#[derive(Default)]
pub struct WorkgroupMemory {
    /// The variables are blocks, which all start at the first byte.
    pub is_explicit: bool,
    /// The offset and the size of each variable that is used.
    placed: FxHashMap<Id, (u32, u32)>,
}

impl Translator<'_> {
    pub fn address(&mut self, place: &Place) -> Result<Pointer> {
        let b = self.b;
        let start = match place.root {
            Root::Buffer(descriptor, memory) => self.buffer(descriptor, memory)?,
            Root::Workgroup(variable, ref ty) => {
                let (offset, bytes) = self.place_in_workgroup(variable, ty)?;
                b.checked(b.add(self.system(System::WorkgroupMemory, Type::I64), offset), bytes, Memory::Owned)
            }
            Root::PushConstants => {
                let base = b.add(b.argument(Argument::Resources), offset_of!(Resources, push_constants));
                b.checked(base, MAX_PUSH_BYTES, Memory::Constant)
            }
            Root::Variable { base, limit, memory } => b.checked(base, limit, memory),
            Root::DeviceAddress(base) => Pointer { bounds: Bounds::Active, ..b.trusted(base, Memory::Shared) },
            _ => return Err(invalid!("a pointer does not point into memory")),
        };
        Ok(Pointer { offset: place.offset, ..start })
    }

    fn place_in_workgroup(&mut self, variable: Id, ty: &Ty) -> Result<(u32, u32)> {
        if let Some(&placed) = self.workgroup.placed.get(&variable) {
            return Ok(placed);
        }
        let (offset, bytes) = match self.workgroup.is_explicit {
            true => (0, end_of(&Layout::EXPLICIT.leaves(ty, &self.budget)?)),
            false => (align(self.info.workgroup_bytes, VARIABLE_ALIGNMENT), ty.bytes),
        };
        self.info.workgroup_bytes = self.info.workgroup_bytes.max(offset.saturating_add(bytes));
        limits::WORKGROUP_BYTES.check(self.info.workgroup_bytes as usize)?;
        self.workgroup.placed.insert(variable, (offset, bytes));
        Ok((offset, bytes))
    }

    /// Whether a variable's buffers can change while the shader runs.
    pub fn buffer_memory(&self, variable: Id, class: StorageClass, ty: &Ty) -> Result<Memory> {
        let block = ty.innermost();
        let own = self.module.decorations(variable);
        self.budget.spend(block.members().len())?;
        let members = || (0..block.members().len()).map(|member| self.module.member_decorations(block.id, member));
        let is_storage =
            class == StorageClass::StorageBuffer || self.module.decorations(block.id).has(Decoration::BufferBlock);
        let is_read_only =
            own.has(Decoration::NonWritable) || members().all(|member| member.has(Decoration::NonWritable));
        let sees_others = [Decoration::Coherent, Decoration::Volatile, Decoration::Aliased]
            .into_iter()
            .any(|decoration| own.has(decoration) || members().any(|member| member.has(decoration)));
        Ok(if is_storage && (sees_others || !is_read_only) { Memory::Shared } else { Memory::Bound })
    }

    pub fn buffer(&self, descriptor: DescriptorElement, memory: Memory) -> Result<Pointer> {
        let b = self.b;
        let (set, layout) = self.binding(descriptor)?;
        if layout.kind == DescriptorKind::InlineBlock {
            return Ok(b.checked(self.descriptor_address(set, layout, descriptor, 0), layout.stride, Memory::Constant));
        }
        let at = self.part_address(descriptor, Part::Buffer)?;
        let mut base = field!(b, at, BufferDescriptor.address);
        if let DescriptorKind::DynamicBuffer(first) = layout.kind {
            let resources = b.argument(Argument::Resources);
            let bound = b.add(resources, offset_of!(Resources, sets) + usize::from(set) * size_of::<BoundSet>());
            let in_set = b.add(b.umin(descriptor.index, layout.count.saturating_sub(1)), first);
            let index = b.umin(b.add(field!(b, bound, BoundSet.first_dynamic), in_set), MAX_DYNAMIC_BUFFERS as u32 - 1);
            base = b.add(base, b.zero_extend(field!(b, resources, Resources.dynamic_offsets[index])));
        }
        let memory = if memory == Memory::Bound && layout.is_partly_bound { Memory::PartlyBound } else { memory };
        Ok(b.checked(base, field!(b, at, BufferDescriptor.bytes), memory))
    }

    pub fn part_address(&self, descriptor: DescriptorElement, part: Part) -> Result<Value> {
        let (set, layout) = self.binding(descriptor)?;
        let within = layout.kind.offset_of(part).ok_or_else(|| {
            let part = format!("{part:?}").to_lowercase();
            invalid!("{} holds no {part} in the pipeline's layout", self.describe(descriptor))
        })?;
        Ok(self.descriptor_address(set, layout, descriptor, within))
    }

    pub fn null_descriptor(&self) -> Value {
        self.b.emit(Op::Descriptor(0), Type::I64, &[self.b.int(NO_DESCRIPTOR)])
    }

    pub fn is_partly_bound(&self, descriptor: DescriptorElement) -> bool {
        self.source.bindings.get(&self.set_and_binding(descriptor)).is_some_and(|layout| layout.is_partly_bound)
    }

    fn set_and_binding(&self, descriptor: DescriptorElement) -> (u32, u32) {
        let number = |decoration| self.module.decorations(descriptor.variable).get(decoration).unwrap_or(0);
        (number(Decoration::DescriptorSet), number(Decoration::Binding))
    }

    fn binding(&self, descriptor: DescriptorElement) -> Result<(u8, BindingLayout)> {
        let key = self.set_and_binding(descriptor);
        let layout = self.source.bindings.get(&key);
        Ok((key.0 as u8, *layout.ok_or_else(|| invalid!("the pipeline's layout lacks {}", self.describe(descriptor)))?))
    }

    fn descriptor_address(&self, set: u8, layout: BindingLayout, descriptor: DescriptorElement, within: u32) -> Value {
        let b = self.b;
        let index = descriptor.index;
        let is_outside = b.ule(layout.count, index);
        self.report_if(|| is_outside, || format!("the descriptors of {}", self.describe(descriptor)));
        let offset = b.add(b.mul(index, layout.stride), layout.offset + within);
        b.emit(Op::Descriptor(set), Type::I64, &[b.select(is_outside, NO_DESCRIPTOR, offset)])
    }

    pub fn describe(&self, descriptor: DescriptorElement) -> String {
        let (set, binding) = self.set_and_binding(descriptor);
        format!("set {set}, binding {binding}")
    }

    /// Reports an access of `bytes` that does not lie inside the pointer's limit.
    pub fn check_access(&self, place: &Place, pointer: Pointer, bytes: u32) {
        let b = self.b;
        let what = || match place.root {
            Root::Buffer(descriptor, _) => format!("the buffer at {}", self.describe(descriptor)),
            Root::Workgroup(..) => "a workgroup variable".to_owned(),
            Root::PushConstants => "the push constants".to_owned(),
            _ => "the target of a variable pointer".to_owned(),
        };
        if pointer.bounds == Bounds::Checked {
            self.report_if(|| b.ult(b.zero_extend(pointer.limit), b.add(b.zero_extend(pointer.offset), bytes)), what);
        }
    }

    /// Builds nothing unless bounds are being checked.
    pub fn report_if(&self, is_outside: impl FnOnce() -> Value, what: impl FnOnce() -> String) {
        /// Keeps a hostile file name from being copied for every access.
        const LONGEST_PATH: usize = 256;
        if !self.options.check_bounds {
            return;
        }
        self.b.when(self.b.and(is_outside(), self.b.not(self.is_helper())), || {
            let file = |file| self.module.string(file).filter(|name| name.len() <= LONGEST_PATH).unwrap_or_default();
            let source = self.line.map(|(name, line)| format!(", at {}:{line}", file(name))).unwrap_or_default();
            let stage = format!("{:?}", self.info.stage).to_lowercase();
            self.b.report(format!("out of bounds: the {stage} shader reaches outside {}{source}", what()));
        });
    }
}
