//! Buffers. Nothing reads or writes past the end of one, so it needs no more memory than its size.

use crate::ffi::{Allocator, Group, Handle, VkResult, create, entry_points, object};
use crate::memory::{requirements, write_requirements};
use crate::physical::limits::MAX_ALLOCATION_BYTES;
use ash::vk;
use scoria_runtime::span::Span;

pub struct Buffer {
    bytes: u64,
    /// Empty until the buffer is bound.
    memory: Span,
}

object!(vk::Buffer => Buffer);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateBuffer(_device, info, allocator, out) => create_buffer(&*info, allocator, out);
        PFN_vkDestroyBuffer(_device, buffer, _allocator) => buffer.destroy();
        PFN_vkGetBufferMemoryRequirements(_device, buffer, out) => out.write(requirements(buffer.get().bytes));
    }
    VK_VERSION_1_1 | VK_KHR_get_memory_requirements2 {
        PFN_vkGetBufferMemoryRequirements2(_device, info, out) =>
            write_requirements(requirements((*info).buffer.get().bytes), &mut *out);
    }
    VK_VERSION_1_2 | VK_KHR_buffer_device_address {
        PFN_vkGetBufferDeviceAddress(_device, info) => (*info).buffer.get().memory.address;
        // Zero says that addresses cannot be replayed.
        PFN_vkGetBufferOpaqueCaptureAddress(_device, _info) => 0u64;
    }
    VK_VERSION_1_3 | VK_KHR_maintenance4 {
        PFN_vkGetDeviceBufferMemoryRequirements(_device, info, out) =>
            write_requirements(requirements((*(*info).p_create_info).size), &mut *out);
    }
};

/// Part of a buffer, cut to fit. A null buffer gives an empty span.
pub unsafe fn span(buffer: vk::Buffer, offset: u64, bytes: u64) -> Span {
    buffer.try_get().map_or(Span::default(), |buffer| buffer.memory.slice(offset, bytes))
}

unsafe fn create_buffer(info: &vk::BufferCreateInfo, allocator: Allocator, out: *mut vk::Buffer) -> VkResult<()> {
    if info.size > MAX_ALLOCATION_BYTES {
        log::error!("a buffer of {} bytes is past the limit of {MAX_ALLOCATION_BYTES}", info.size);
        return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    }
    create(Buffer { bytes: info.size, memory: Span::default() }, allocator, out)
}

impl Buffer {
    pub fn bind(&mut self, memory: Span) {
        self.memory = memory.slice(0, self.bytes);
    }
}
