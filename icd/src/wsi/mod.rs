//! Window systems. Each one's library is loaded only when a program makes a surface on it.

mod headless;
mod loader_surface;
mod platforms;
mod presenter;
mod shared_memory;
mod surface;
mod swapchain;
#[cfg(unix)]
mod visual;
#[cfg(unix)]
mod wayland;
#[cfg(windows)]
mod win32;
#[cfg(unix)]
mod x11;

pub use swapchain::swapchain_memory;

use crate::ffi::Group;

pub const TABLES: &[&[Group]] = &[platforms::ENTRY_POINTS, surface::ENTRY_POINTS, swapchain::ENTRY_POINTS];
