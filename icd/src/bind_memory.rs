//! Gives buffers and images their memory, which is an allocation's or a swapchain's.

use crate::ffi::{Group, Handle, VkResult, entry_points, find, slice};
use crate::wsi;
use ash::vk;
use std::ffi::c_void;

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkBindBufferMemory(_device, buffer, memory, offset) =>
            bind_buffer(&vk::BindBufferMemoryInfo { buffer, memory, memory_offset: offset, ..Default::default() });
        PFN_vkBindImageMemory(_device, image, memory, offset) =>
            bind_image(&vk::BindImageMemoryInfo { image, memory, memory_offset: offset, ..Default::default() });
    }
    VK_VERSION_1_1 | VK_KHR_bind_memory2 {
        PFN_vkBindBufferMemory2(_device, count, infos) => slice(infos, count).iter().for_each(|info| bind_buffer(info));
        PFN_vkBindImageMemory2(_device, count, infos) => {
            // Each binding is tried, and reports its own status, even after one has failed.
            let results: Vec<_> = slice(infos, count).iter().map(|info| bind_image(info)).collect();
            results.into_iter().collect::<VkResult<()>>()
        };
    }
};

unsafe fn bind_buffer(info: &vk::BindBufferMemoryInfo) {
    info.buffer.get_mut().bind(info.memory.get().starting_at(info.memory_offset));
    report_status(info.p_next, vk::Result::SUCCESS);
}

unsafe fn bind_image(info: &vk::BindImageMemoryInfo) -> VkResult<()> {
    let swapchain = find::<vk::BindImageMemorySwapchainInfoKHR>(info.p_next);
    let memory = match swapchain.filter(|it| it.swapchain != vk::SwapchainKHR::null()) {
        Some(swapchain) => wsi::swapchain_memory(swapchain),
        None => info.memory.get().starting_at(info.memory_offset),
    };
    let image = info.image.get_mut();
    let result = match find::<vk::BindImagePlaneMemoryInfo>(info.p_next) {
        Some(plane) => image.bind_plane(plane.plane_aspect, memory),
        None => image.bind(memory),
    };
    let result = result.map_err(|error| {
        log::error!("cannot bind an image: {error}");
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
    });
    report_status(info.p_next, result.err().unwrap_or_default());
    result
}

unsafe fn report_status(next: *const c_void, result: vk::Result) {
    if let Some(status) = find::<vk::BindMemoryStatusKHR>(next) {
        status.p_result.write(result);
    }
}
