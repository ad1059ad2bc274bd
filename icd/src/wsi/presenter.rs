//! What a swapchain needs from a window system.

use crate::ffi::VkResult;
use ash::vk;
use scoria_runtime::image::Row;
pub use scoria_runtime::image::Surface as Frame;
use std::fmt::Display;

/// Of every format that a surface offers. The bytes are blue, green, red and alpha, as most servers take them.
pub const PIXEL_BYTES: u32 = 4;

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
