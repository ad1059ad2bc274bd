//! Views of images and of buffers.

use crate::ffi::{Allocator, Group, Handle, VkResult, create, entry_points, find, object};
use crate::{buffer, image};
use ash::vk;
use scoria_runtime::image::{BufferView, ImageView, ViewInfo};

object!(vk::ImageView => ImageView);
object!(vk::BufferView => BufferView);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateImageView(device, info, allocator, out) => create_image_view(device, &*info, allocator, out);
        PFN_vkDestroyImageView(_device, view, _allocator) => view.destroy();
        PFN_vkCreateBufferView(device, info, allocator, out) => create_buffer_view(device, &*info, allocator, out);
        PFN_vkDestroyBufferView(_device, view, _allocator) => view.destroy();
    }
};

unsafe fn create_image_view(
    device: vk::Device,
    info: &vk::ImageViewCreateInfo,
    allocator: Allocator,
    out: *mut vk::ImageView,
) -> VkResult<()> {
    let slices = find::<vk::ImageViewSlicedCreateInfoEXT>(info.p_next);
    let mut view = ViewInfo {
        components: info.components,
        min_lod: find::<vk::ImageViewMinLodCreateInfoEXT>(info.p_next).map_or(0.0, |it| it.min_lod),
        storage_slices: slices.map(|it| (it.slice_offset, it.slice_count)),
        ..ViewInfo::new(info.view_type, image::format(info.format)?, info.subresource_range)
    };
    if let Some(ycbcr) = find::<vk::SamplerYcbcrConversionInfo>(info.p_next).and_then(|it| it.conversion.try_get()) {
        view.conversion = ycbcr.conversion;
        view.components = ycbcr.components;
    }
    let view = ImageView::new(info.image.get(), &view);
    if let Some(blocks) = &view.blocks {
        device.get().runtime.block_views.watch(blocks);
    }
    create(view, allocator, out)
}

unsafe fn create_buffer_view(
    device: vk::Device,
    info: &vk::BufferViewCreateInfo,
    allocator: Allocator,
    out: *mut vk::BufferView,
) -> VkResult<()> {
    let span = buffer::span(info.buffer, info.offset, info.range);
    let view = BufferView::new(span, image::format(info.format)?, &device.get().sparse_buffers);
    create(view, allocator, out)
}
