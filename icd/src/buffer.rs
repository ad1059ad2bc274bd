//! Buffers. Nothing reads or writes past the end of one, so it needs no more memory than its size.

use crate::ffi::{Allocator, Group, Handle, VkResult, create, entry_points, find, object};
use crate::memory::{self, write_requirements};
use crate::physical::limits::{MAX_ALLOCATION_BYTES, SPARSE_ADDRESS_BYTES};
use crate::sparse;
use ash::vk;
use scoria_runtime::memory::LARGE_ALIGNMENT;
use scoria_runtime::span::Span;
use scoria_runtime::sparse::SparseRange;

pub struct Buffer {
    bytes: u64,
    requirements: vk::MemoryRequirements,
    /// Empty until the buffer is bound.
    memory: Span,
    pub sparse: Option<SparseRange>,
}

object!(vk::Buffer => Buffer);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateBuffer(device, info, allocator, out) => create_buffer(device, &*info, allocator, out);
        PFN_vkDestroyBuffer(device, buffer, _allocator) => {
            if let Some(range) = buffer.try_get().and_then(|buffer| buffer.sparse.as_ref()) {
                device.get().sparse_buffers.remove(range);
            }
            buffer.destroy()
        };
        PFN_vkGetBufferMemoryRequirements(_device, buffer, out) => out.write(buffer.get().requirements);
    }
    VK_VERSION_1_1 | VK_KHR_get_memory_requirements2 {
        PFN_vkGetBufferMemoryRequirements2(_device, info, out) =>
            write_requirements((*info).buffer.get().requirements, &mut *out);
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

/// The memory from an address on, where Vulkan does not say how far it reaches. It is empty if the address is null.
pub unsafe fn unbounded(address: u64) -> Span {
    Span::new(address, address.wrapping_neg().saturating_sub(1))
}

unsafe fn create_buffer(
    device: vk::Device,
    info: &vk::BufferCreateInfo,
    allocator: Allocator,
    out: *mut vk::Buffer,
) -> VkResult<()> {
    let most = if is_sparse(info) { SPARSE_ADDRESS_BYTES } else { MAX_ALLOCATION_BYTES };
    if info.size > most {
        log::error!("a buffer of {} bytes is past the limit of {most}", info.size);
        return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    }
    let sparse = is_sparse(info).then(|| SparseRange::reserve(info.size)).transpose().map_err(sparse::refusal)?;
    let memory = sparse.as_ref().map_or(Span::default(), |range| range.span().slice(0, info.size));
    create(
        Buffer { bytes: info.size, requirements: requirements(info), memory, sparse: sparse.clone() },
        allocator,
        out,
    )?;
    sparse.inspect(|range| device.get().sparse_buffers.insert(range));
    Ok(())
}

fn is_sparse(info: &vk::BufferCreateInfo) -> bool {
    info.flags.contains(vk::BufferCreateFlags::SPARSE_BINDING)
}

unsafe fn requirements(info: &vk::BufferCreateInfo) -> vk::MemoryRequirements {
    let usage = find::<vk::BufferUsageFlags2CreateInfoKHR>(info.p_next).map(|it| it.usage.as_raw() as u32);
    let usage = usage.map_or(info.usage, vk::BufferUsageFlags::from_raw);
    if is_sparse(info) {
        sparse::requirements(info.size)
    } else if usage.contains(vk::BufferUsageFlags::ACCELERATION_STRUCTURE_STORAGE_KHR) {
        vk::MemoryRequirements { alignment: LARGE_ALIGNMENT, ..memory::requirements(info.size.max(LARGE_ALIGNMENT)) }
    } else {
        memory::requirements(info.size)
    }
}

impl Buffer {
    pub fn bind(&mut self, memory: Span) {
        self.memory = memory.slice(0, self.bytes);
    }
}
