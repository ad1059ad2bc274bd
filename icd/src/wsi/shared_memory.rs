//! Memory that a display server can map too.

use crate::ffi::VkResult;
use ash::vk;
use scoria_runtime::memory::PADDING;
use scoria_runtime::span::Span;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd};

pub struct SharedMemory {
    file: File,
    span: Span,
}

impl SharedMemory {
    pub fn allocate(bytes: u64) -> VkResult<SharedMemory> {
        SharedMemory::map(bytes).map_err(|error| {
            log::error!("cannot allocate {bytes} bytes of shared memory: {error}");
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
        })
    }

    fn map(bytes: u64) -> io::Result<SharedMemory> {
        // SAFETY: the name is a C string.
        let descriptor = unsafe { libc::memfd_create(c"scoria-swapchain".as_ptr(), libc::MFD_CLOEXEC) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is new, so nothing else owns it.
        let file = unsafe { File::from_raw_fd(descriptor) };
        let length = bytes + PADDING;
        file.set_len(length)?;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new mapping touches no existing memory.
        match unsafe {
            libc::mmap(std::ptr::null_mut(), length as usize, access, libc::MAP_SHARED, file.as_raw_fd(), 0)
        } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(SharedMemory { file, span: Span { address: start as u64, bytes } }),
        }
    }

    pub fn span(&self) -> Span {
        self.span
    }

    pub fn pixels_mut(&mut self) -> &mut [u32] {
        // SAFETY: the mapping lives as long as `self`, and servers only read it.
        bytemuck::cast_slice_mut(unsafe {
            std::slice::from_raw_parts_mut(self.span.as_ptr(), self.span.bytes as usize)
        })
    }
}

impl AsFd for SharedMemory {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `map` made, and the images in it are gone or unused.
        unsafe { libc::munmap(self.span.as_ptr().cast(), (self.span.bytes + PADDING) as usize) };
    }
}
