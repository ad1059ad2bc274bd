//! Memory that a display server can map too.

use crate::ffi::VkResult;
use ash::vk;
use scoria_os::SharedPages;
use scoria_runtime::span::Span;
#[cfg(unix)]
use std::os::fd::{AsFd, BorrowedFd};

pub struct SharedMemory {
    pages: SharedPages,
    bytes: u64,
}

impl SharedMemory {
    pub fn allocate(bytes: u64) -> VkResult<SharedMemory> {
        let pages = SharedPages::allocate(c"scoria-swapchain", bytes as usize).map_err(|error| {
            log::error!("cannot allocate {bytes} bytes of shared memory: {error}");
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
        })?;
        Ok(SharedMemory { pages, bytes })
    }

    pub fn address(&self) -> u64 {
        self.pages.as_ptr() as u64
    }

    /// Nothing uses the result after this memory is dropped.
    pub unsafe fn span(&self) -> Span {
        Span::new(self.address(), self.bytes)
    }

    #[cfg(unix)]
    pub fn pixels_mut(&mut self) -> &mut [u32] {
        // SAFETY: the mapping lives as long as `self`, and servers only read it.
        bytemuck::cast_slice_mut(unsafe { self.span().as_bytes_mut() })
    }
}

#[cfg(unix)]
impl AsFd for SharedMemory {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.pages.as_fd()
    }
}
