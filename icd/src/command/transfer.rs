//! Copies, blits, clears and resolves. The regions of Vulkan 1.0 are converted to those of Vulkan 1.3.

use crate::buffer::span;
use crate::ffi::{Group, Handle, entry_points, find, slice};
use crate::headers as vk;
use scoria_runtime::image::Image;
use scoria_runtime::span::Span;
use scoria_runtime::transfer::{IndirectCopies, Transfer};

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCmdFillBuffer(commands, buffer, offset, size, word) =>
            commands.get_mut().transfer([Transfer::Fill { to: span(buffer, offset, size), word }]);
        PFN_vkCmdUpdateBuffer(commands, buffer, offset, size, data) => {
            let data = slice(data.cast::<u8>(), size as u32).into();
            commands.get_mut().transfer([Transfer::Update { to: span(buffer, offset, size), data }]);
        };
        PFN_vkCmdClearColorImage(commands, image, _layout, color, count, ranges) => {
            let clear = |range| Transfer::clear_color(image.get(), (*color).uint32, range);
            commands.get_mut().transfer(slice(ranges, count).iter().flat_map(clear));
        };
        PFN_vkCmdClearDepthStencilImage(commands, image, _layout, value, count, ranges) => {
            let clear = |range| Transfer::clear_depth_stencil(image.get(), *value, range);
            commands.get_mut().transfer(slice(ranges, count).iter().flat_map(clear));
        };

        PFN_vkCmdCopyBuffer(commands, from, to, count, regions) =>
            copy_buffer(commands, from, to, upgraded(regions, count));
        PFN_vkCmdCopyImage(commands, from, _from_layout, to, _to_layout, count, regions) =>
            copy_image(commands, from, to, upgraded(regions, count));
        PFN_vkCmdCopyBufferToImage(commands, from, to, _layout, count, regions) =>
            buffer_to_image(commands, from, to, upgraded(regions, count));
        PFN_vkCmdCopyImageToBuffer(commands, from, _layout, to, count, regions) =>
            image_to_buffer(commands, from, to, upgraded(regions, count));
        PFN_vkCmdResolveImage(commands, from, _from_layout, to, _to_layout, count, regions) =>
            resolve(commands, from, to, upgraded(regions, count), None);
        PFN_vkCmdBlitImage(commands, from, _from_layout, to, _to_layout, count, regions, filter) =>
            blit(commands, from, to, upgraded(regions, count), filter);
    }
    VK_VERSION_1_3 | VK_KHR_copy_commands2 {
        PFN_vkCmdCopyBuffer2(commands, info) =>
            copy_buffer(commands, (*info).src_buffer, (*info).dst_buffer, regions!(info));
        PFN_vkCmdCopyImage2(commands, info) =>
            copy_image(commands, (*info).src_image, (*info).dst_image, regions!(info));
        PFN_vkCmdCopyBufferToImage2(commands, info) =>
            buffer_to_image(commands, (*info).src_buffer, (*info).dst_image, regions!(info));
        PFN_vkCmdCopyImageToBuffer2(commands, info) =>
            image_to_buffer(commands, (*info).src_image, (*info).dst_buffer, regions!(info));
        PFN_vkCmdResolveImage2(commands, info) =>
            resolve(commands, (*info).src_image, (*info).dst_image, regions!(info), find((*info).p_next));
        PFN_vkCmdBlitImage2(commands, info) =>
            blit(commands, (*info).src_image, (*info).dst_image, regions!(info), (*info).filter);
    }
    VK_KHR_copy_memory_indirect {
        PFN_vkCmdCopyMemoryIndirectKHR(commands, info) =>
            copy_indirectly(commands, (*info).copy_address_range, (*info).copy_count, None);
        PFN_vkCmdCopyMemoryToImageIndirectKHR(commands, info) =>
            copy_indirectly(commands, (*info).copy_address_range, (*info).copy_count, Some((*info).dst_image.get()));
    }
};

macro_rules! regions {
    ($info:ident) => {
        slice((*$info).p_regions, (*$info).region_count).iter().copied()
    };
}
use regions;

/// A region that has a newer structure with the same members.
trait Upgrade: Copy + 'static {
    type New;
    fn upgrade(self) -> Self::New;
}

macro_rules! upgrades {
    ($($old:ident => $new:ident { $($member:ident),* })*) => {$(
        impl Upgrade for vk::$old {
            type New = vk::$new<'static>;
            fn upgrade(self) -> Self::New {
                vk::$new { $($member: self.$member,)* ..Default::default() }
            }
        }
    )*};
}

upgrades! {
    BufferCopy => BufferCopy2 { src_offset, dst_offset, size }
    ImageCopy => ImageCopy2 { src_subresource, src_offset, dst_subresource, dst_offset, extent }
    ImageResolve => ImageResolve2 { src_subresource, src_offset, dst_subresource, dst_offset, extent }
    ImageBlit => ImageBlit2 { src_subresource, src_offsets, dst_subresource, dst_offsets }
    BufferImageCopy => BufferImageCopy2 {
        buffer_offset, buffer_row_length, buffer_image_height, image_subresource, image_offset, image_extent
    }
}

unsafe fn upgraded<Old: Upgrade>(regions: *const Old, count: u32) -> impl Iterator<Item = Old::New> {
    slice(regions, count).iter().map(|region| region.upgrade())
}

unsafe fn copy_buffer<'a>(
    commands: vk::CommandBuffer,
    from: vk::Buffer,
    to: vk::Buffer,
    regions: impl Iterator<Item = vk::BufferCopy2<'a>>,
) {
    commands.get_mut().transfer(regions.map(|region| Transfer::CopyBuffer {
        from: span(from, region.src_offset, region.size),
        to: span(to, region.dst_offset, region.size),
    }));
}

unsafe fn copy_image<'a>(
    commands: vk::CommandBuffer,
    from: vk::Image,
    to: vk::Image,
    regions: impl Iterator<Item = vk::ImageCopy2<'a>>,
) {
    commands.get_mut().transfer(regions.flat_map(|region| Transfer::copy_image(from.get(), to.get(), &region)));
}

unsafe fn buffer_to_image<'a>(
    commands: vk::CommandBuffer,
    from: vk::Buffer,
    to: vk::Image,
    regions: impl Iterator<Item = vk::BufferImageCopy2<'a>>,
) {
    let from = span(from, 0, vk::WHOLE_SIZE);
    commands.get_mut().transfer(regions.flat_map(|region| Transfer::buffer_to_image(from, to.get(), &region)));
}

unsafe fn image_to_buffer<'a>(
    commands: vk::CommandBuffer,
    from: vk::Image,
    to: vk::Buffer,
    regions: impl Iterator<Item = vk::BufferImageCopy2<'a>>,
) {
    let to = span(to, 0, vk::WHOLE_SIZE);
    commands.get_mut().transfer(regions.flat_map(|region| Transfer::image_to_buffer(from.get(), to, &region)));
}

unsafe fn resolve<'a>(
    commands: vk::CommandBuffer,
    from: vk::Image,
    to: vk::Image,
    regions: impl Iterator<Item = vk::ImageResolve2<'a>>,
    modes: Option<&vk::ResolveImageModeInfoKHR>,
) {
    let modes = modes.map_or([vk::ResolveModeFlags::AVERAGE; 2], |it| [it.resolve_mode, it.stencil_resolve_mode]);
    commands
        .get_mut()
        .transfer(regions.flat_map(|region| Transfer::resolve_image(from.get(), to.get(), &region, modes)));
}

unsafe fn copy_indirectly(
    commands: vk::CommandBuffer,
    records: vk::StridedDeviceAddressRangeKHR,
    count: u32,
    image: Option<&Image>,
) {
    let copies = IndirectCopies::new(Span::new(records.address, records.size), records.stride, count, image.cloned());
    commands.get_mut().transfer([Transfer::Indirect(copies.into())]);
}

unsafe fn blit<'a>(
    commands: vk::CommandBuffer,
    from: vk::Image,
    to: vk::Image,
    regions: impl Iterator<Item = vk::ImageBlit2<'a>>,
    filter: vk::Filter,
) {
    regions.for_each(|region| commands.get_mut().blit(from.get(), to.get(), &region, filter));
}
