//! Device memory: our own pages, the program's, or a file that other processes map too.

use crate::device::LogicalDevice;
use crate::ffi::{Allocator, Group, Handle, VkResult, create, entry_points, find, find_mut, object};
use crate::physical::{FILE_HANDLE, HOST_HANDLE, MEMORY_TYPE_BITS, Reservation, SPARSE_MEMORY_TYPE};
use crate::sharing;
use ash::vk;
use scoria_os::{Pages, SharedPages};
use scoria_runtime::memory::{ALIGNMENT, MemoryBlock};
use scoria_runtime::span::Span;

pub enum DeviceMemory {
    Allocated {
        memory: MemoryBlock,
        _reservation: Reservation,
    },
    Imported(Span),
    Aliasable {
        pages: Pages,
        bytes: u64,
        _reservation: Reservation,
    },
    /// Whoever exports it has reserved it.
    Shared {
        pages: SharedPages,
        bytes: u64,
        _reservation: Option<Reservation>,
    },
}

object!(vk::DeviceMemory => DeviceMemory);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkAllocateMemory(device, info, allocator, out) => allocate(device.get(), &*info, allocator, out);
        PFN_vkFreeMemory(_device, memory, _allocator) => memory.destroy();
        PFN_vkMapMemory(_device, memory, offset, _size, _flags, out) =>
            out.write(memory.get().starting_at(offset).as_ptr().cast());
        // Memory is always mapped, and coherent.
        PFN_vkUnmapMemory(_device, _memory) => ();
        PFN_vkFlushMappedMemoryRanges(_device, _count, _ranges) => ();
        PFN_vkInvalidateMappedMemoryRanges(_device, _count, _ranges) => ();
        PFN_vkGetDeviceMemoryCommitment(_device, memory, out) => out.write(memory.get().starting_at(0).bytes);
    }
    VK_VERSION_1_4 | VK_KHR_map_memory2 {
        PFN_vkMapMemory2KHR(_device, info, out) =>
            out.write((*info).memory.get().starting_at((*info).offset).as_ptr().cast());
        PFN_vkUnmapMemory2KHR(_device, _info) => ();
    }
    VK_VERSION_1_2 | VK_KHR_buffer_device_address {
        // Zero says that addresses cannot be replayed.
        PFN_vkGetDeviceMemoryOpaqueCaptureAddress(_device, _info) => 0u64;
    }
    VK_EXT_pageable_device_local_memory {
        // A priority says which memory should leave a full heap for another, and there is only one.
        PFN_vkSetDeviceMemoryPriorityEXT(_device, _memory, _priority) => ();
    }
    VK_EXT_external_memory_host {
        PFN_vkGetMemoryHostPointerPropertiesEXT(_device, handle_type, _pointer, out) =>
            check_handle_type(handle_type).map(|()| (*out).memory_type_bits = MEMORY_TYPE_BITS);
    }
};

unsafe fn allocate(
    device: &LogicalDevice,
    info: &vk::MemoryAllocateInfo,
    allocator: Allocator,
    out: *mut vk::DeviceMemory,
) -> VkResult<()> {
    let Some(file) = find::<vk::ImportMemoryFdInfoKHR>(info.p_next).filter(|file| !file.handle_type.is_empty()) else {
        return create(DeviceMemory::new(device, info)?, allocator, out);
    };
    let bytes = info.allocation_size;
    let pages =
        sharing::import(file.handle_type == FILE_HANDLE, file.fd, |fd| SharedPages::import(fd, bytes as usize))?;
    create(DeviceMemory::Shared { pages, bytes, _reservation: None }, allocator, out)?;
    sharing::close(file.fd);
    Ok(())
}

impl DeviceMemory {
    unsafe fn new(device: &LogicalDevice, info: &vk::MemoryAllocateInfo) -> VkResult<DeviceMemory> {
        let bytes = info.allocation_size;
        let import = find::<vk::ImportMemoryHostPointerInfoEXT>(info.p_next);
        if let Some(import) = import.filter(|import| !import.handle_type.is_empty()) {
            check_handle_type(import.handle_type)?;
            return Ok(DeviceMemory::Imported(Span::new(import.p_host_pointer as u64, bytes)));
        }
        let refuse = |reason: &dyn std::fmt::Display| {
            log::error!("cannot allocate {bytes} bytes of device memory: {reason}");
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
        };
        let _reservation = device.heap.reserve(bytes).ok_or_else(|| refuse(&"the heap has no room"))?;
        if device.runtime.monitor.is_inherited() {
            return Err(refuse(&"the device was created before a fork"));
        }
        if find::<vk::ExportMemoryAllocateInfo>(info.p_next).is_some_and(|it| it.handle_types.contains(FILE_HANDLE)) {
            let pages = SharedPages::allocate(c"scoria-memory", bytes as usize).map_err(|error| refuse(&error))?;
            return Ok(DeviceMemory::Shared { pages, bytes, _reservation: Some(_reservation) });
        }
        if info.memory_type_index == SPARSE_MEMORY_TYPE {
            let pages = Pages::allocate_aliasable(bytes as usize).map_err(|error| refuse(&error))?;
            return Ok(DeviceMemory::Aliasable { pages, bytes, _reservation });
        }
        let memory = device.memory.allocate(bytes).map_err(|error| refuse(&error))?;
        Ok(DeviceMemory::Allocated { memory, _reservation })
    }

    /// What another device can import, if the memory is shared.
    pub fn shared_pages(&self) -> Option<&SharedPages> {
        match self {
            DeviceMemory::Shared { pages, .. } => Some(pages),
            _ => None,
        }
    }

    pub unsafe fn starting_at(&self, offset: u64) -> Span {
        let whole = match self {
            DeviceMemory::Allocated { memory, .. } => memory.span(),
            DeviceMemory::Imported(span) => *span,
            DeviceMemory::Aliasable { pages, bytes, .. } => Span::new(pages.as_ptr() as u64, *bytes),
            DeviceMemory::Shared { pages, bytes, .. } => Span::new(pages.as_ptr() as u64, *bytes),
        };
        whole.slice(offset, vk::WHOLE_SIZE)
    }
}

fn check_handle_type(handle_type: vk::ExternalMemoryHandleTypeFlags) -> VkResult<()> {
    if handle_type == HOST_HANDLE { Ok(()) } else { Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE) }
}

pub fn requirements(size: u64) -> vk::MemoryRequirements {
    vk::MemoryRequirements { size, alignment: ALIGNMENT, memory_type_bits: MEMORY_TYPE_BITS }
}

pub unsafe fn write_requirements(requirements: vk::MemoryRequirements, out: &mut vk::MemoryRequirements2) {
    out.memory_requirements = requirements;
    if let Some(dedicated) = find_mut::<vk::MemoryDedicatedRequirements>(out.p_next) {
        dedicated.prefers_dedicated_allocation = vk::FALSE;
        dedicated.requires_dedicated_allocation = vk::FALSE;
    }
}
