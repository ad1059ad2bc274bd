//! Surfaces that the loader made itself.
//!
//! The loader does so for a platform that a driver has no function for, such as another driver's displays, and older
//! loaders pass their own record to some queries. Its layout is that of the `VkIcdSurface*` structures in `vk_icd.h`.

use ash::vk::{self, Handle};
use std::ffi::{c_ulong, c_void};

/// Values of `VkIcdWsiPlatform`, with which each record starts.
const WAYLAND: u32 = 1;
const XCB: u32 = 3;
const XLIB: u32 = 4;
const HEADLESS: u32 = 9;

#[repr(C)]
struct IcdSurface<Window> {
    platform: u32,
    server: *mut c_void,
    window: Window,
}

pub enum LoaderSurface {
    Wayland { display: *mut c_void, surface: *mut c_void },
    Xcb { connection: *mut c_void, window: u32 },
    Xlib { display: *mut c_void, window: c_ulong },
    Headless,
    OtherPlatform,
}

/// The handle is one that the loader made.
pub unsafe fn read(handle: vk::SurfaceKHR) -> LoaderSurface {
    let address = handle.as_raw() as *const u32;
    match *address {
        WAYLAND => {
            let IcdSurface { server, window, .. } = *address.cast();
            LoaderSurface::Wayland { display: server, surface: window }
        }
        XCB => {
            let IcdSurface { server, window, .. } = *address.cast();
            LoaderSurface::Xcb { connection: server, window }
        }
        XLIB => {
            let IcdSurface { server, window, .. } = *address.cast();
            LoaderSurface::Xlib { display: server, window }
        }
        HEADLESS => LoaderSurface::Headless,
        _ => LoaderSurface::OtherPlatform,
    }
}
