//! Mapped buffers, fit for every use.

use ash::vk;
use bytemuck::Pod;

use crate::{Binding, Gpu};

/// A mapped buffer. It must not outlive its [`Gpu`].
#[derive(Clone, Copy)]
pub struct Buffer {
    pub handle: vk::Buffer,
    pub memory: vk::DeviceMemory,
    pub size: usize,
    mapped: *mut u8,
}

// SAFETY: mapped memory is tied to no thread.
unsafe impl Send for Buffer {}
// SAFETY: as above; ordering the accesses is the test's job, as it is for the device's.
unsafe impl Sync for Buffer {}

impl Gpu {
    /// A buffer that holds `data`.
    pub fn buffer<T: Pod>(&self, data: &[T]) -> Buffer {
        let buffer = self.uninitialised_buffer(size_of_val(data));
        buffer.write(data);
        buffer
    }

    /// A buffer of `count` zeroed values.
    pub fn zeroed<T: Pod>(&self, count: usize) -> Buffer {
        self.buffer(&vec![T::zeroed(); count])
    }

    pub fn uninitialised_buffer(&self, size: usize) -> Buffer {
        type Usage = vk::BufferUsageFlags;
        let usage = Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST
            | Usage::UNIFORM_TEXEL_BUFFER
            | Usage::STORAGE_TEXEL_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::STORAGE_BUFFER
            | Usage::INDEX_BUFFER
            | Usage::VERTEX_BUFFER
            | Usage::INDIRECT_BUFFER
            | Usage::SHADER_DEVICE_ADDRESS
            | Usage::TRANSFORM_FEEDBACK_BUFFER_EXT
            | Usage::TRANSFORM_FEEDBACK_COUNTER_BUFFER_EXT
            | Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR
            | Usage::SHADER_BINDING_TABLE_KHR
            | Usage::CONDITIONAL_RENDERING_EXT;
        self.buffer_for(usage, size)
    }

    pub fn buffer_for(&self, usage: vk::BufferUsageFlags, size: usize) -> Buffer {
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        // SAFETY: the memory is new, host-visible and made for this buffer.
        unsafe {
            let handle = self.keep(self.create_buffer(&info, None));
            let memory = self.memory(self.get_buffer_memory_requirements(handle));
            self.bind_buffer_memory(handle, memory, 0).unwrap();
            let mapped = self.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty()).unwrap().cast();
            Buffer { handle, memory, size, mapped }
        }
    }

    /// Frees a buffer before the device goes.
    ///
    /// # Safety
    /// Nothing may use the buffer any more.
    pub unsafe fn free_buffer(&self, buffer: Buffer) {
        // SAFETY: the caller's promise.
        unsafe {
            self.destroy(buffer.handle);
            self.destroy(buffer.memory);
        }
    }

    pub fn address(&self, buffer: &Buffer) -> u64 {
        // SAFETY: every buffer and allocation is made with device addresses allowed.
        unsafe { self.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer.handle)) }
    }

    pub fn buffer_view(&self, buffer: &Buffer, format: vk::Format) -> vk::BufferView {
        let info = vk::BufferViewCreateInfo::default().buffer(buffer.handle).format(format).range(vk::WHOLE_SIZE);
        // SAFETY: the structure outlives the call.
        self.keep(unsafe { self.create_buffer_view(&info, None) })
    }
}

impl Buffer {
    /// A copy of the whole buffer.
    pub fn read<T: Pod>(&self) -> Vec<T> {
        let mut values = vec![T::zeroed(); self.size / size_of::<T>()];
        // SAFETY: both sides hold at least this many bytes.
        unsafe { self.mapped.copy_to_nonoverlapping(values.as_mut_ptr().cast(), size_of_val(&*values)) };
        values
    }

    /// Overwrites the start of the buffer.
    pub fn write<T: Pod>(&self, data: &[T]) {
        assert!(size_of_val(data) <= self.size, "the data does not fit the buffer");
        // SAFETY: checked above.
        unsafe { self.mapped.copy_from_nonoverlapping(data.as_ptr().cast(), size_of_val(data)) };
    }

    pub fn storage(&self) -> Binding {
        Binding::buffer(vk::DescriptorType::STORAGE_BUFFER, self.handle, 0, vk::WHOLE_SIZE)
    }

    pub fn uniform(&self) -> Binding {
        Binding::buffer(vk::DescriptorType::UNIFORM_BUFFER, self.handle, 0, vk::WHOLE_SIZE)
    }
}
