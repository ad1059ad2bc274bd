//! Win32 windows, which are painted through GDI.

use super::presenter::{Frame, Presenter, Window, lost, rows};
use super::shared_memory::SharedMemory;
use crate::ffi::VkResult;
use ash::vk;
use scoria_os::WindowHandle;
use std::sync::Arc;

pub fn window(handle: vk::HWND) -> Arc<dyn Window> {
    Arc::new(WindowHandle(handle))
}

impl Window for WindowHandle {
    fn extent(&self) -> VkResult<Option<vk::Extent2D>> {
        self.client_size().map(|[width, height]| Some(vk::Extent2D { width, height })).map_err(lost)
    }

    fn presenter(&self, _: &vk::SwapchainCreateInfoKHR, _: &SharedMemory) -> VkResult<Box<dyn Presenter>> {
        self.extent()?;
        Ok(Box::new(Painter { window: *self, pixels: Vec::new() }))
    }

    fn composite_alpha(&self) -> VkResult<vk::CompositeAlphaFlagsKHR> {
        Ok(vk::CompositeAlphaFlagsKHR::OPAQUE)
    }
}

struct Painter {
    window: WindowHandle,
    /// The last frame, without the padding between its rows.
    pixels: Vec<u32>,
}

impl Presenter for Painter {
    fn show(&mut self, frame: &Frame) -> VkResult<()> {
        self.pixels.clear();
        rows(frame).for_each(|row| self.pixels.extend_from_slice(row));
        self.window.paint(&self.pixels, frame.extent[0]).map_err(lost)
    }
}
