//! What a swapchain needs from a window system.

use super::shared_memory::SharedMemory;
use crate::ffi::VkResult;
use ash::vk;
use scoria_runtime::image::Row;
pub use scoria_runtime::image::Surface as Frame;
use std::fmt::Display;

/// Of every format that a surface offers. The bytes are blue, green, red and alpha, as most servers take them.
#[cfg(unix)]
pub const PIXEL_BYTES: u32 = 4;

/// What a surface stands for. Each method fails if the window is lost.
pub trait Window: Send + Sync {
    /// Its size, unless the swapchain decides that.
    fn extent(&self) -> VkResult<Option<vk::Extent2D>>;

    /// Connects a swapchain, whose images lie in `memory`.
    fn presenter(&self, info: &vk::SwapchainCreateInfoKHR, memory: &SharedMemory) -> VkResult<Box<dyn Presenter>>;

    fn is_supported(&self) -> VkResult<bool> {
        self.extent().map(|_| true)
    }

    fn composite_alpha(&self) -> VkResult<vk::CompositeAlphaFlagsKHR> {
        Ok(vk::CompositeAlphaFlagsKHR::OPAQUE | vk::CompositeAlphaFlagsKHR::PRE_MULTIPLIED)
    }

    /// Whether a compositor paces the frames, so that present modes differ. Programs order their own requests to it
    /// around a frame, which must therefore be sent during `vkQueuePresentKHR`.
    fn is_paced(&self) -> bool {
        false
    }
}

/// A swapchain's link to its window.
pub trait Presenter: Send {
    /// Puts a frame in the window. The frame's memory is free again on return.
    fn show(&mut self, frame: &Frame) -> VkResult<()>;
}

/// The pixels of each row, without the padding between rows.
pub fn rows(frame: &Frame) -> impl Iterator<Item = &[u32]> {
    // SAFETY: a swapchain's memory outlives its presenter, and nothing writes an image while it is being presented.
    let row = |y| unsafe { frame.row(Row { y, slice: 0, sample: 0 }).as_bytes() };
    (0..frame.extent[1]).map(row).map(bytemuck::cast_slice)
}

pub fn lost(reason: impl Display) -> vk::Result {
    log::warn!("the surface is lost: {reason}");
    vk::Result::ERROR_SURFACE_LOST_KHR
}
