//! Window systems. Each one's library is loaded only when a program makes a surface on it.

mod loader_surface;
mod presenter;
mod shared_memory;
mod surface;
mod swapchain;
mod visual;
mod wayland;
mod x11;

pub use swapchain::swapchain_memory;

use crate::ffi::Group;

pub const TABLES: &[&[Group]] = &[surface::ENTRY_POINTS, swapchain::ENTRY_POINTS];
