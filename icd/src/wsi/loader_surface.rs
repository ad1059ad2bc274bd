//! Surfaces that the loader made itself.
//!
//! The loader does so for a platform that a driver has no function for, such as another driver's displays, and older
//! loaders pass their own record to some queries. Its layout is that of the `VkIcdSurface*` structures in `vk_icd.h`.

use super::headless::{Headless, Unreachable};
use super::presenter::Window;
#[cfg(windows)]
use super::win32;
#[cfg(unix)]
use super::{wayland, x11};
use ash::vk::{self, Handle};
use std::ffi::c_void;
use std::sync::Arc;

/// `VkIcdWsiPlatform`, with which each record starts.
#[allow(dead_code, reason = "each system has only some of them")]
mod platform {
    pub const WAYLAND: u32 = 1;
    pub const WIN32: u32 = 2;
    pub const XCB: u32 = 3;
    pub const XLIB: u32 = 4;
    pub const HEADLESS: u32 = 9;
}

#[repr(C)]
struct IcdSurface<Name> {
    platform: u32,
    server: *mut c_void,
    window: Name,
}

/// The handle is one that the loader made.
pub unsafe fn read(handle: vk::SurfaceKHR) -> Arc<dyn Window> {
    let address = handle.as_raw() as *const u32;
    match *address {
        #[cfg(unix)]
        platform::WAYLAND => {
            let IcdSurface { server, window, .. } = *address.cast();
            wayland::window(server, window)
        }
        #[cfg(unix)]
        platform::XCB => {
            let IcdSurface { server, window, .. } = *address.cast();
            x11::window(x11::Server::from_xcb(server), window)
        }
        #[cfg(unix)]
        platform::XLIB => {
            let IcdSurface::<vk::Window> { server, window, .. } = *address.cast();
            x11::window(x11::Server::from_xlib(server), window as u32)
        }
        #[cfg(windows)]
        platform::WIN32 => win32::window((*address.cast::<IcdSurface<vk::HWND>>()).window),
        platform::HEADLESS => Arc::new(Headless),
        _ => Arc::new(Unreachable::OtherPlatform),
    }
}
