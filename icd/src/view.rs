//! Views of images and of buffers.

use crate::ffi::{Allocator, Group, Handle, VkResult, create, entry_points, object};
use crate::{buffer, image};
use ash::vk;
use scoria_runtime::image::{BufferView, ImageView, ViewInfo};

object!(vk::ImageView => ImageView);
object!(vk::BufferView => BufferView);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateImageView(device, info, allocator, out) => create_image_view(device, &*info, allocator, out);
        PFN_vkDestroyImageView(_device, view, _allocator) => view.destroy();
        PFN_vkCreateBufferView(_device, info, allocator, out) => create_buffer_view(&*info, allocator, out);
        PFN_vkDestroyBufferView(_device, view, _allocator) => view.destroy();
    }
};

unsafe fn create_image_view(
    device: vk::Device,
    info: &vk::ImageViewCreateInfo,
    allocator: Allocator,
    out: *mut vk::ImageView,
) -> VkResult<()> {
    let vk::ImageViewCreateInfo { view_type: ty, components, subresource_range: range, .. } = *info;
    let view = ViewInfo { ty, format: image::format(info.format)?, components, range };
    let view = ImageView::new(info.image.get(), &view);
    if let Some(blocks) = &view.blocks {
        device.get().runtime.block_views.watch(blocks);
    }
    create(view, allocator, out)
}

unsafe fn create_buffer_view(
    info: &vk::BufferViewCreateInfo,
    allocator: Allocator,
    out: *mut vk::BufferView,
) -> VkResult<()> {
    let view = BufferView::new(buffer::span(info.buffer, info.offset, info.range), image::format(info.format)?);
    create(view, allocator, out)
}
