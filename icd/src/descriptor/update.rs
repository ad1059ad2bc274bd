//! Updates of descriptor sets. A plain write is carried out as a template of one entry.

use crate::buffer;
use crate::ffi::{Group, Handle, create, entry_points, find, object, slice};
use crate::rays::structure_span;
use ash::vk::{self, DescriptorType};
use bytemuck::Zeroable;
use scoria_compiler::descriptor::{ImageDescriptor, SamplerDescriptor};
use scoria_runtime::descriptor::{Descriptor, Position, Set};
use std::ffi::c_void;

pub struct Template {
    entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    /// Where push descriptors go.
    pub bind_point: vk::PipelineBindPoint,
}

object!(vk::DescriptorUpdateTemplate => Template);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkUpdateDescriptorSets(_device, write_count, writes, copy_count, copies) => {
            slice(writes, write_count).iter().for_each(|info| write(info.dst_set.get(), info));
            slice(copies, copy_count).iter().for_each(|info| copy(info));
        };
    }
    VK_VERSION_1_1 | VK_KHR_descriptor_update_template {
        PFN_vkCreateDescriptorUpdateTemplate(_device, info, allocator, out) =>
            create(Template::new(&*info), allocator, out);
        PFN_vkDestroyDescriptorUpdateTemplate(_device, template, _allocator) => template.destroy();
        PFN_vkUpdateDescriptorSetWithTemplate(_device, set, template, data) => template.get().apply(set.get(), data);
    }
};

impl Template {
    unsafe fn new(info: &vk::DescriptorUpdateTemplateCreateInfo) -> Template {
        let entries = slice(info.p_descriptor_update_entries, info.descriptor_update_entry_count).to_vec();
        Template { entries, bind_point: info.pipeline_bind_point }
    }

    pub unsafe fn apply(&self, set: &Set, data: *const c_void) {
        self.entries.iter().for_each(|entry| apply_entry(set, entry, data));
    }
}

/// What the program gives for each descriptor of a type.
#[derive(Clone, Copy, PartialEq)]
enum Payload {
    Buffer,
    BufferView,
    Image,
    Byte,
    Structure,
}

impl Payload {
    fn of(descriptor_type: DescriptorType) -> Payload {
        match descriptor_type {
            DescriptorType::UNIFORM_BUFFER
            | DescriptorType::STORAGE_BUFFER
            | DescriptorType::UNIFORM_BUFFER_DYNAMIC
            | DescriptorType::STORAGE_BUFFER_DYNAMIC => Payload::Buffer,
            DescriptorType::UNIFORM_TEXEL_BUFFER | DescriptorType::STORAGE_TEXEL_BUFFER => Payload::BufferView,
            DescriptorType::INLINE_UNIFORM_BLOCK => Payload::Byte,
            DescriptorType::ACCELERATION_STRUCTURE_KHR => Payload::Structure,
            _ => Payload::Image,
        }
    }
}

pub unsafe fn write(set: &Set, info: &vk::WriteDescriptorSet) {
    let (data, stride) = match Payload::of(info.descriptor_type) {
        Payload::Buffer => (info.p_buffer_info.cast(), size_of::<vk::DescriptorBufferInfo>()),
        Payload::BufferView => (info.p_texel_buffer_view.cast(), size_of::<vk::BufferView>()),
        Payload::Image => (info.p_image_info.cast(), size_of::<vk::DescriptorImageInfo>()),
        Payload::Structure => match find::<vk::WriteDescriptorSetAccelerationStructureKHR>(info.p_next) {
            Some(list) => (list.p_acceleration_structures.cast(), size_of::<vk::AccelerationStructureKHR>()),
            None => return log::error!("a write of acceleration structures is skipped, because it names none"),
        },
        Payload::Byte => match find::<vk::WriteDescriptorSetInlineUniformBlock>(info.p_next) {
            Some(block) => (block.p_data, 1),
            None => return log::error!("a write to an inline uniform block is skipped, because it has no data"),
        },
    };
    let vk::WriteDescriptorSet { dst_binding, dst_array_element, descriptor_count, descriptor_type, .. } = *info;
    let entry = vk::DescriptorUpdateTemplateEntry {
        dst_binding,
        dst_array_element,
        descriptor_count,
        descriptor_type,
        offset: 0,
        stride,
    };
    apply_entry(set, &entry, data);
}

unsafe fn apply_entry(set: &Set, entry: &vk::DescriptorUpdateTemplateEntry, data: *const c_void) {
    let payload = Payload::of(entry.descriptor_type);
    let stride = if payload == Payload::Byte { 1 } else { entry.stride };
    let start = Position { binding: entry.dst_binding, element: entry.dst_array_element };
    set.write(start, entry.descriptor_count, |index, takes_sampler| {
        let item = data.wrapping_byte_add(entry.offset + index * stride);
        match payload {
            Payload::Buffer => {
                let info = item.cast::<vk::DescriptorBufferInfo>().read_unaligned();
                Descriptor::Buffer(buffer::span(info.buffer, info.offset, info.range))
            }
            Payload::BufferView => {
                let view = item.cast::<vk::BufferView>().read_unaligned();
                Descriptor::Image(
                    Some(view.try_get().map_or_else(ImageDescriptor::zeroed, |view| view.descriptor)),
                    None,
                )
            }
            Payload::Image => image_descriptor(entry.descriptor_type, item.cast(), takes_sampler),
            Payload::Structure => {
                Descriptor::Buffer(structure_span(item.cast::<vk::AccelerationStructureKHR>().read_unaligned()))
            }
            Payload::Byte => Descriptor::Byte(*item.cast()),
        }
    });
}

/// Reads only the handles that the type uses, since the others may hold anything.
pub(super) unsafe fn image_descriptor(
    ty: DescriptorType,
    info: *const vk::DescriptorImageInfo,
    takes_sampler: bool,
) -> Descriptor {
    let image = || match info.read_unaligned().image_view.try_get() {
        Some(view) if ty == DescriptorType::STORAGE_IMAGE => view.storage_descriptor,
        Some(view) => view.descriptor,
        None => ImageDescriptor::zeroed(),
    };
    let sampler = || info.read_unaligned().sampler.try_get().map_or_else(SamplerDescriptor::zeroed, |it| it.descriptor);
    let has_sampler = matches!(ty, DescriptorType::SAMPLER | DescriptorType::COMBINED_IMAGE_SAMPLER);
    Descriptor::Image((ty != DescriptorType::SAMPLER).then(image), (has_sampler && takes_sampler).then(sampler))
}

unsafe fn copy(info: &vk::CopyDescriptorSet) {
    let from = Position { binding: info.src_binding, element: info.src_array_element };
    let to = Position { binding: info.dst_binding, element: info.dst_array_element };
    info.dst_set.get().copy(to, info.descriptor_count, info.src_set.get(), from);
}
