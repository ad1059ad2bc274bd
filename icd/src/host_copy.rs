//! Copies between images and the program's memory, which run at once on the calling thread and the workers.
//!
//! The opaque layout of `VK_HOST_IMAGE_COPY_MEMCPY_EXT` is tightly packed rows, so that flag changes nothing.

use crate::ffi::{Group, Handle, VkResult, entry_points, slice};
use crate::image::transitions;
use ash::vk;
use scoria_runtime::span::Span;
use scoria_runtime::transfer::Transfer;

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_4 | VK_EXT_host_image_copy {
        PFN_vkCopyMemoryToImageEXT(device, info) => execute(device, memory_to_image(&*info));
        PFN_vkCopyImageToMemoryEXT(device, info) => execute(device, image_to_memory(&*info));
        PFN_vkCopyImageToImageEXT(device, info) => execute(device, image_to_image(&*info));
        PFN_vkTransitionImageLayoutEXT(device, count, infos) =>
            execute(device, transitions!(slice(infos, count)).collect());
    }
};

/// A region as that of a buffer, with the buffer. Vulkan does not say where the program's memory ends.
macro_rules! as_buffer_copy {
    ($region:ident) => {{
        let memory = Span::new($region.p_host_pointer as u64, isize::MAX as u64);
        let copy = vk::BufferImageCopy2::default()
            .buffer_row_length($region.memory_row_length)
            .buffer_image_height($region.memory_image_height)
            .image_subresource($region.image_subresource)
            .image_offset($region.image_offset)
            .image_extent($region.image_extent);
        (memory, copy)
    }};
}

unsafe fn execute(device: vk::Device, transfers: Vec<Transfer>) -> VkResult<()> {
    let runtime = &device.get().runtime;
    if runtime.monitor.is_inherited() {
        log::error!("cannot copy an image: the device was created before a fork");
        return Err(vk::Result::ERROR_INITIALIZATION_FAILED);
    }
    transfers.iter().for_each(|transfer| transfer.execute(&runtime.workers));
    Ok(())
}

unsafe fn memory_to_image(info: &vk::CopyMemoryToImageInfoEXT) -> Vec<Transfer> {
    let copies = slice(info.p_regions, info.region_count).iter().map(|region| as_buffer_copy!(region));
    copies.flat_map(|(memory, copy)| Transfer::buffer_to_image(memory, info.dst_image.get(), &copy)).collect()
}

unsafe fn image_to_memory(info: &vk::CopyImageToMemoryInfoEXT) -> Vec<Transfer> {
    let copies = slice(info.p_regions, info.region_count).iter().map(|region| as_buffer_copy!(region));
    copies.flat_map(|(memory, copy)| Transfer::image_to_buffer(info.src_image.get(), memory, &copy)).collect()
}

unsafe fn image_to_image(info: &vk::CopyImageToImageInfoEXT) -> Vec<Transfer> {
    let copies = slice(info.p_regions, info.region_count).iter();
    copies.flat_map(|copy| Transfer::copy_image(info.src_image.get(), info.dst_image.get(), copy)).collect()
}
