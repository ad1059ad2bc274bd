//! Window systems. Each one's library is loaded only when a program makes a surface on it.

mod shared_memory;
mod surface;
mod swapchain;
mod wayland;
mod x11;

pub use swapchain::swapchain_memory;

use crate::ffi::{Group, VkResult};
use ash::{ext, khr, vk};
use scoria_runtime::image::Surface as Frame;
use std::ffi::CStr;
use std::fmt::Display;

pub const TABLES: &[&[Group]] = &[surface::ENTRY_POINTS, swapchain::ENTRY_POINTS];

pub const INSTANCE_EXTENSIONS: &[(&CStr, u32)] = &[
    (khr::surface::NAME, khr::surface::SPEC_VERSION),
    (khr::get_surface_capabilities2::NAME, khr::get_surface_capabilities2::SPEC_VERSION),
    (khr::wayland_surface::NAME, khr::wayland_surface::SPEC_VERSION),
    (khr::xcb_surface::NAME, khr::xcb_surface::SPEC_VERSION),
    (khr::xlib_surface::NAME, khr::xlib_surface::SPEC_VERSION),
    (ext::headless_surface::NAME, ext::headless_surface::SPEC_VERSION),
];

pub const DEVICE_EXTENSIONS: &[(&CStr, u32)] = &[
    (khr::swapchain::NAME, khr::swapchain::SPEC_VERSION),
    (khr::swapchain_mutable_format::NAME, khr::swapchain_mutable_format::SPEC_VERSION),
];

/// Of every format that a surface offers. The bytes are blue, green, red and alpha, as servers take them.
const PIXEL_BYTES: u32 = 4;

/// A swapchain's link to its window.
trait Presenter: Send {
    /// Puts a frame in the window. The frame's memory is free again on return.
    fn show(&mut self, frame: &Frame) -> VkResult<()>;
}

/// The pixels of each row, without the padding between rows.
fn rows(frame: &Frame) -> impl Iterator<Item = &[u32]> {
    // SAFETY: a swapchain's memory outlives its presenter, and nothing writes an image while it is being presented.
    let row = |y| unsafe { std::slice::from_raw_parts(frame.address_of([0, y, 0]) as *const u8, frame.row_bytes()) };
    (0..frame.extent[1]).map(row).map(bytemuck::cast_slice)
}

fn lost(reason: impl Display) -> vk::Result {
    log::warn!("the surface is lost: {reason}");
    vk::Result::ERROR_SURFACE_LOST_KHR
}
