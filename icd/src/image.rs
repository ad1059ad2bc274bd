//! Images.

use crate::ffi::{
    Allocator, Group, Handle, VkResult, create, entry_points, enumerate, enumerate_into, find, find_mut, object,
};
use crate::memory::{self, write_requirements};
use crate::sparse;
use ash::vk;
use scoria_format::Format;
use scoria_runtime::image::{ALIGNMENT, Image, ImageInfo};

object!(vk::Image => Image);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateImage(_device, info, allocator, out) => create_image(&*info, allocator, out);
        PFN_vkDestroyImage(_device, image, _allocator) => image.destroy();
        PFN_vkGetImageMemoryRequirements(_device, image, out) => out.write(requirements(image.get(), None));
        PFN_vkGetImageSparseMemoryRequirements(_device, image, count, out) =>
            enumerate(sparse::image_requirements(image.get()), count, out);
        PFN_vkGetImageSubresourceLayout(_device, image, subresource, out) =>
            out.write(image.get().subresource_layout(*subresource));
    }
    VK_VERSION_1_1 | VK_KHR_get_memory_requirements2 {
        PFN_vkGetImageMemoryRequirements2(_device, info, out) => {
            let plane = find::<vk::ImagePlaneMemoryRequirementsInfo>((*info).p_next).map(|it| it.plane_aspect);
            write_requirements(requirements((*info).image.get(), plane), &mut *out)
        };
        PFN_vkGetImageSparseMemoryRequirements2(_device, info, count, out) =>
            list_sparse_requirements(Some((*info).image.get()), count, out);
    }
    VK_VERSION_1_3 | VK_KHR_maintenance4 {
        PFN_vkGetDeviceImageMemoryRequirements(_device, info, out) => {
            let image = &*(*info).p_create_info;
            let plane = image.flags.contains(vk::ImageCreateFlags::DISJOINT).then_some((*info).plane_aspect);
            write_requirements(new_image(image).map_or(TOO_MUCH, |image| requirements(&image, plane)), &mut *out)
        };
        PFN_vkGetDeviceImageSparseMemoryRequirements(_device, info, count, out) =>
            list_sparse_requirements(new_image(&*(*info).p_create_info).ok().as_ref(), count, out);
    }
    VK_VERSION_1_4 | VK_KHR_maintenance5 | VK_EXT_host_image_copy {
        PFN_vkGetImageSubresourceLayout2KHR(_device, image, subresource, out) =>
            write_layout(image.get(), &*subresource, &mut *out);
    }
    VK_VERSION_1_4 | VK_KHR_maintenance5 {
        PFN_vkGetDeviceImageSubresourceLayoutKHR(_device, info, out) => {
            if let Ok(image) = new_image(&*(*info).p_create_info) {
                write_layout(&image, &*(*info).p_subresource, &mut *out);
            }
        };
    }
};

/// What an image that cannot be made would need.
const TOO_MUCH: vk::MemoryRequirements = vk::MemoryRequirements { size: u64::MAX, alignment: 1, memory_type_bits: 0 };

pub fn format(format: vk::Format) -> VkResult<&'static Format> {
    Format::of(format).ok_or_else(|| {
        log::error!("the format {format:?} is not supported");
        vk::Result::ERROR_FORMAT_NOT_SUPPORTED
    })
}

pub unsafe fn new_image(info: &vk::ImageCreateInfo) -> VkResult<Image> {
    let vk::ImageCreateInfo {
        image_type: ty,
        extent,
        mip_levels: levels,
        array_layers: layers,
        tiling,
        flags,
        usage,
        ..
    } = *info;
    let format = format(info.format)?;
    let samples = info.samples.as_raw();

    let is_external =
        find::<vk::ExternalMemoryImageCreateInfo>(info.p_next).is_some_and(|it| !it.handle_types.is_empty());
    let flags = if is_external { flags | vk::ImageCreateFlags::ALIAS } else { flags };
    Image::new(&ImageInfo { ty, format, extent, levels, layers, samples, tiling, flags, usage }).ok_or_else(|| {
        log::error!("an image of {extent:?} with {layers} layers and {levels} levels is past the device's limits");
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
    })
}

unsafe fn create_image(info: &vk::ImageCreateInfo, allocator: Allocator, out: *mut vk::Image) -> VkResult<()> {
    let mut image = new_image(info)?;
    if image.is_sparse() {
        image.reserve().map_err(sparse::refusal)?;
    }
    create(image, allocator, out)
}

/// Of the whole image, or of one plane of a disjoint one.
fn requirements(image: &Image, plane: Option<vk::ImageAspectFlags>) -> vk::MemoryRequirements {
    let bytes = plane.map_or(image.bytes(), |plane| image.plane_bytes(plane));
    if image.is_sparse() {
        return sparse::requirements(bytes);
    }
    vk::MemoryRequirements { alignment: ALIGNMENT, ..memory::requirements(bytes) }
}

unsafe fn list_sparse_requirements(
    image: Option<&Image>,
    count: *mut u32,
    out: *mut vk::SparseImageMemoryRequirements2,
) -> vk::Result {
    let requirements = image.and_then(sparse::image_requirements);
    enumerate_into(requirements, count, out, |place, requirements| place.memory_requirements = requirements)
}

unsafe fn write_layout(image: &Image, subresource: &vk::ImageSubresource2KHR, out: &mut vk::SubresourceLayout2KHR) {
    out.subresource_layout = image.subresource_layout(subresource.image_subresource);
    if let Some(memcpy) = find_mut::<vk::SubresourceHostMemcpySizeEXT>(out.p_next) {
        memcpy.size = out.subresource_layout.size;
    }
}

/// The transfers that some changes of layout need. There are none, except that blocks of zeroes must be decoded.
macro_rules! transitions {
    ($changes:expr) => {
        ($changes.iter())
            .filter(|it| it.old_layout == $crate::headers::IMAGE_LAYOUT_ZERO_INITIALIZED_EXT)
            .flat_map(|it| scoria_runtime::transfer::Transfer::decode_image(it.image.get(), &it.subresource_range))
    };
}
pub(crate) use transitions;
