//! Pointers as values that can be selected and stored: a device address, or a base, an offset and a limit.

use super::layout::Layout;
use super::place::{DescriptorElement, Place, Root};
use super::translator::Translator;
use super::types::{SequenceKind, Ty, TypeKind};
use super::{ensure, invalid};
use rspirv::spirv::{Decoration, StorageClass};
use scoria_ir::Result;
use scoria_ir::{Memory, Type, Value, Values};

impl Translator<'_> {
    pub fn device_address(&self, place: &Place) -> Result<Value> {
        match place.root {
            Root::DeviceAddress(base) => Ok(self.b.add(base, self.b.zero_extend(place.offset))),
            _ => Err(invalid!("a logical pointer is used as an address")),
        }
    }

    pub fn pointer_values(&mut self, place: &Place, class: StorageClass) -> Result<Values> {
        if class == StorageClass::PhysicalStorageBuffer {
            return Ok(Values::from_slice(&[self.device_address(place)?]));
        }
        let fits = match place.root {
            Root::Descriptors(DescriptorElement { variable, .. }, _) => {
                return Ok(self.choice_values(self.b.int(variable)));
            }
            Root::BufferArray(variable) => return Ok(self.choice_values(variable)),
            Root::Workgroup(..) | Root::Variable { memory: Memory::Owned, .. } => class == StorageClass::Workgroup,
            Root::Buffer(..) | Root::Variable { .. } => class == StorageClass::StorageBuffer,
            _ => false,
        };
        let pointer = self.address(&place.coherent())?;
        ensure!(fits && pointer.memory != Memory::Constant, "this pointer of the class {class:?} cannot be variable");
        Ok(Values::from_slice(&[pointer.base, pointer.offset, pointer.limit]))
    }

    /// A pointer to an array of buffers is a null pointer whose offset names the variable.
    fn choice_values(&self, variable: Value) -> Values {
        Values::from_slice(&[self.b.zero(Type::I64), variable, self.b.int(0)])
    }

    pub fn pointer_from_values(&self, ty: &Ty, values: &[Value]) -> Result<Place> {
        // A member may hold the forward declaration, which lacks the pointee.
        let TypeKind::Pointer { class, pointee } = self.ty(ty.id)?.kind else {
            return Err(invalid!("%{} is no pointer", ty.id));
        };
        let (root, offset, layout) = match (class, values) {
            (StorageClass::PhysicalStorageBuffer, &[address]) => {
                ensure!(self.has_device_addresses, "device addresses are used without their capability");
                (Root::DeviceAddress(address), self.b.int(0), Layout::EXPLICIT)
            }
            (StorageClass::Workgroup, &[base, offset, limit]) => {
                let layout = if self.workgroup.is_explicit { Layout::EXPLICIT } else { Layout::Natural };
                (Root::Variable { base, limit, memory: Memory::Owned }, offset, layout)
            }
            (_, &[_, variable, _]) if self.is_array_of_blocks(self.ty(pointee)?) => {
                (Root::BufferArray(variable), self.b.int(0), Layout::EXPLICIT)
            }
            (_, &[base, offset, limit]) => {
                (Root::Variable { base, limit, memory: Memory::Shared }, offset, Layout::EXPLICIT)
            }
            _ => return Err(invalid!("a pointer is made of something else")),
        };
        Ok(Place { root, ty: self.ty(pointee)?.clone(), offset, layout })
    }

    fn is_array_of_blocks(&self, ty: &Ty) -> bool {
        ty.as_sequence(SequenceKind::Array)
            .is_some_and(|array| self.module.decorations(array.element.id).has(Decoration::Block))
    }

    /// An element of whichever array of buffers has the ID that `variable` holds.
    pub fn chosen_buffer(&self, variable: Value, index: Value) -> Result<Root> {
        let b = self.b;
        let memory = Memory::Shared;
        let mut base = b.zero(Type::I64);
        let mut limit = b.int(0);
        for &candidate in &self.buffer_arrays {
            self.check_size()?;
            let is_chosen = b.eq(variable, candidate);
            // The layout need not hold the arrays that this entry point does not use.
            let buffer =
                self.buffer(DescriptorElement { variable: candidate, index: b.select(is_chosen, index, 0) }, memory);
            if let Some(buffer) = buffer.ok().filter(|buffer| buffer.memory == memory) {
                base = b.select(is_chosen, buffer.base, base);
                limit = b.select(is_chosen, buffer.limit, limit);
            }
        }
        Ok(Root::Variable { base, limit, memory })
    }
}
