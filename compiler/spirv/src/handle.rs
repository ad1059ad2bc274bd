//! Images and samplers as values. Vulkan forbids passing one through a phi, a select or a variable, but compilers
//! ship such code.

use super::place::DescriptorElement;
use super::translator::{Form, Item, Translator};
use super::types::{SequenceKind, Ty};
use super::{invalid, limits};
use scoria_abi::Part;
use scoria_ir::{Builder, Result, Value, Values};
use std::rc::Rc;

/// A [`DescriptorElement`] whose variable is a value too. Any words are safe: an ID that names no variable gives the null
/// descriptor.
#[derive(Clone, Copy)]
pub struct Handle {
    variable: Value,
    index: Value,
}

impl Handle {
    /// The words of an image's handle and a sampler's together.
    pub const WORDS: u32 = 4;

    pub fn new(b: &Builder, descriptor: DescriptorElement) -> Handle {
        Handle { variable: b.int(descriptor.variable), index: descriptor.index }
    }

    pub fn from_values(values: &[Value]) -> Result<Form> {
        let &[image_variable, image_index, variable, index] = values else {
            return Err(invalid!("an image is made of something else"));
        };
        let image = Handle { variable: image_variable, index: image_index };
        Ok(Form::Handle { image, sampler: Handle { variable, index } })
    }

    /// `None` if the variable is chosen at run time.
    fn descriptor(self, b: &Builder) -> Option<DescriptorElement> {
        let variable = b.as_constant(self.variable).filter(|&id| id != 0)?;
        Some(DescriptorElement { variable: variable as u32, index: self.index })
    }

    fn element(self, b: &Builder, length: u32, index: u32) -> Handle {
        Handle { index: b.add(b.mul(self.index, length), index), ..self }
    }
}

impl Translator<'_> {
    /// The words of a handle, or of each one in an array that was loaded whole.
    pub fn handle_values(&self, ty: &Ty, image: Handle, sampler: Handle) -> Result<Values> {
        limits::OBJECT_SCALARS.check(ty.scalars as usize)?;
        let count = ty.scalars / Handle::WORDS;
        let words = |index| {
            let [image, sampler] = [image, sampler].map(|handle| handle.element(self.b, count, index));
            [image.variable, image.index, sampler.variable, sampler.index]
        };
        let values: Values = (0..count).flat_map(words).collect();
        self.fits(&values, ty)?.then_some(values).ok_or_else(|| invalid!("%{} is no image or sampler", ty.id))
    }

    /// A part of an array of images or samplers that was loaded whole.
    pub fn extract_handle(&self, mut ty: Rc<Ty>, mut handle: Handle, indices: &[u32]) -> Result<Item> {
        for &index in indices {
            let array = ty.as_sequence(SequenceKind::Array).ok_or_else(|| invalid!("%{} is no array", ty.id))?;
            handle = handle.element(self.b, array.length, index);
            ty = array.element.clone();
        }
        Ok(Item { ty, form: Form::Handle { image: handle, sampler: handle } })
    }

    /// The address of the image's descriptor, or of the sampler's.
    pub fn handle_address(&self, handle: Handle, part: Part) -> Result<Value> {
        let b = self.b;
        if let Some(descriptor) = handle.descriptor(b) {
            return self.part_address(descriptor, part);
        }
        let mut address = self.null_descriptor();
        for &variable in &self.handle_variables {
            self.check_size()?;
            let is_chosen = b.eq(handle.variable, variable);
            // The layout need not hold the variables that this entry point does not use.
            if let Ok(own) =
                self.part_address(DescriptorElement { variable, index: b.select(is_chosen, handle.index, 0) }, part)
            {
                address = b.select(is_chosen, own, address);
            }
        }
        Ok(address)
    }

    pub fn describe_handle(&self, handle: Handle) -> String {
        handle.descriptor(self.b).map_or("a binding that is chosen at run time".into(), |known| self.describe(known))
    }
}
