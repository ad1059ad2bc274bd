//! Buffers.

use crate::ffi::{Allocator, Group, Handle, VkResult, create, entry_points, find, object, slice};
use crate::memory::{self, write_requirements};
use crate::physical::limits::MAX_ALLOCATION_BYTES;
use ash::vk;
use scoria_runtime::span::Span;

pub struct Buffer {
    bytes: u64,
    requirements: vk::MemoryRequirements,
    /// Empty until the buffer is bound.
    memory: Span,
}

object!(vk::Buffer => Buffer);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateBuffer(_device, info, allocator, out) => create_buffer(&*info, allocator, out);
        PFN_vkDestroyBuffer(_device, buffer, _allocator) => buffer.destroy();
        PFN_vkGetBufferMemoryRequirements(_device, buffer, out) => out.write(buffer.get().requirements);
        PFN_vkBindBufferMemory(_device, buffer, memory, offset) =>
            bind(&vk::BindBufferMemoryInfo { buffer, memory, memory_offset: offset, ..Default::default() });
    }
    VK_VERSION_1_1 | VK_KHR_get_memory_requirements2 {
        PFN_vkGetBufferMemoryRequirements2(_device, info, out) =>
            write_requirements((*info).buffer.get().requirements, &mut *out);
    }
    VK_VERSION_1_1 | VK_KHR_bind_memory2 {
        PFN_vkBindBufferMemory2(_device, count, infos) => slice(infos, count).iter().for_each(|info| bind(info));
    }
    VK_VERSION_1_2 | VK_KHR_buffer_device_address {
        PFN_vkGetBufferDeviceAddress(_device, info) => (*info).buffer.get().memory.address;
        // Zero says that addresses cannot be replayed.
        PFN_vkGetBufferOpaqueCaptureAddress(_device, _info) => 0u64;
    }
    VK_VERSION_1_3 | VK_KHR_maintenance4 {
        PFN_vkGetDeviceBufferMemoryRequirements(_device, info, out) =>
            write_requirements(requirements(&*(*info).p_create_info), &mut *out);
    }
};

/// Part of a buffer, cut to fit. A null buffer gives an empty span.
pub unsafe fn span(buffer: vk::Buffer, offset: u64, bytes: u64) -> Span {
    buffer.try_get().map_or(Span::default(), |buffer| buffer.memory.slice(offset, bytes))
}

unsafe fn requirements(info: &vk::BufferCreateInfo) -> vk::MemoryRequirements {
    let external = find::<vk::ExternalMemoryBufferCreateInfo>(info.p_next);
    memory::requirements(info.size, external.map(|external| external.handle_types).unwrap_or_default())
}

unsafe fn create_buffer(info: &vk::BufferCreateInfo, allocator: Allocator, out: *mut vk::Buffer) -> VkResult<()> {
    if info.size > MAX_ALLOCATION_BYTES {
        log::error!("a buffer of {} bytes is past the limit of {MAX_ALLOCATION_BYTES}", info.size);
        return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    }
    create(Buffer { bytes: info.size, requirements: requirements(info), memory: Span::default() }, allocator, out)
}

unsafe fn bind(info: &vk::BindBufferMemoryInfo) {
    let buffer = info.buffer.get_mut();
    buffer.memory = info.memory.get().starting_at(info.memory_offset).slice(0, buffer.bytes);
    memory::report_bound(info.p_next);
}
