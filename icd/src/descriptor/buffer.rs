//! Descriptor buffers. Compiled code reads a set where it lies, so a program's buffer can stand in for one as it is.

use super::update::image_descriptor;
use crate::ffi::{Group, Handle, entry_points};
use crate::image;
use ash::vk::{self, DescriptorType};
use scoria_compiler::abi::DescriptorKind;
use scoria_runtime::descriptor::{Descriptor, buffer_descriptor};
use scoria_runtime::image::BufferView;
use scoria_runtime::span::Span;

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_EXT_descriptor_buffer {
        PFN_vkGetDescriptorSetLayoutSizeEXT(_device, layout, out) => out.write(layout.get().bytes(u32::MAX).into());
        PFN_vkGetDescriptorSetLayoutBindingOffsetEXT(_device, layout, binding, out) =>
            out.write(layout.get().offset_of(binding).unwrap_or(0).into());
        PFN_vkGetDescriptorEXT(device, info, size, out) =>
            write_descriptor(device, &*info, Span::new(out as u64, size as u64));
        // Descriptors cannot be replayed, so the data for that has no bytes.
        PFN_vkGetBufferOpaqueCaptureDescriptorDataEXT(_device, _info, _out) => ();
        PFN_vkGetImageOpaqueCaptureDescriptorDataEXT(_device, _info, _out) => ();
        PFN_vkGetImageViewOpaqueCaptureDescriptorDataEXT(_device, _info, _out) => ();
        PFN_vkGetAccelerationStructureOpaqueCaptureDescriptorDataEXT(_device, _info, _out) => ();
        PFN_vkGetSamplerOpaqueCaptureDescriptorDataEXT(_device, _info, _out) => ();
    }
};

pub fn descriptor_bytes(ty: DescriptorType) -> u32 {
    let kind = match ty {
        DescriptorType::UNIFORM_BUFFER
        | DescriptorType::STORAGE_BUFFER
        | DescriptorType::ACCELERATION_STRUCTURE_KHR => DescriptorKind::Buffer,
        DescriptorType::SAMPLER => DescriptorKind::Sampler,
        DescriptorType::COMBINED_IMAGE_SAMPLER => DescriptorKind::ImageAndSampler,
        _ => DescriptorKind::Image,
    };
    kind.element_bytes()
}

/// The members of the union are all pointers or addresses, and a null one asks for the null descriptor.
unsafe fn write_descriptor(device: vk::Device, info: &vk::DescriptorGetInfoEXT, out: Span) {
    out.as_bytes_mut().fill(0);
    let range = || info.data.p_uniform_buffer.as_ref().filter(|it| it.address != 0);
    let span = |range: &vk::DescriptorAddressInfoEXT| Span::new(range.address, range.range);
    match info.ty {
        DescriptorType::UNIFORM_BUFFER | DescriptorType::STORAGE_BUFFER => {
            out.write(0, buffer_descriptor(range().map(span).unwrap_or_default()));
        }
        DescriptorType::UNIFORM_TEXEL_BUFFER | DescriptorType::STORAGE_TEXEL_BUFFER => {
            if let Some(range) = range()
                && let Ok(format) = image::format(range.format)
            {
                out.write(0, BufferView::new(span(range), format, &device.get().sparse_buffers).descriptor);
            }
        }
        DescriptorType::ACCELERATION_STRUCTURE_KHR => {
            out.write(0, buffer_descriptor(Span::new(info.data.acceleration_structure, 0)))
        }
        DescriptorType::SAMPLER => out.write(0, (*info.data.p_sampler).get().descriptor),
        _ if info.data.p_sampled_image.is_null() => {}
        ty => {
            if let Descriptor::Image(Some(image), sampler) = image_descriptor(ty, info.data.p_sampled_image, true) {
                out.write(0, image);
                sampler.into_iter().for_each(|sampler| out.write(size_of_val(&image) as u64, sampler));
            }
        }
    }
}
