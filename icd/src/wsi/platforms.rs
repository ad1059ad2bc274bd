//! The entry points that make a surface on each of this system's window systems.

use super::surface::WindowSurface;
#[cfg(windows)]
use super::win32;
#[cfg(unix)]
use super::{wayland, x11, x11::Server};
use crate::ffi::{Group, create, entry_points};
use ash::vk;

#[cfg(unix)]
pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_KHR_xcb_surface {
        PFN_vkCreateXcbSurfaceKHR(_instance, info, allocator, out) =>
            create(WindowSurface(x11::window(Server::from_xcb((*info).connection), (*info).window)), allocator, out);
        PFN_vkGetPhysicalDeviceXcbPresentationSupportKHR(_physical, _family, connection, visual) =>
            u32::from(Server::from_xcb(connection).is_ok_and(|server| server.supports(visual)));
    }
    VK_KHR_xlib_surface {
        PFN_vkCreateXlibSurfaceKHR(_instance, info, allocator, out) => {
            let window = x11::window(Server::from_xlib((*info).dpy.cast()), (*info).window as u32);
            create(WindowSurface(window), allocator, out)
        };
        PFN_vkGetPhysicalDeviceXlibPresentationSupportKHR(_physical, _family, display, visual) =>
            u32::from(Server::from_xlib(display.cast()).is_ok_and(|server| server.supports(visual)));
    }
    VK_KHR_wayland_surface {
        PFN_vkCreateWaylandSurfaceKHR(_instance, info, allocator, out) =>
            create(WindowSurface(wayland::window((*info).display, (*info).surface)), allocator, out);
        PFN_vkGetPhysicalDeviceWaylandPresentationSupportKHR(_physical, _family, _display) => vk::TRUE;
    }
};

#[cfg(windows)]
pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_KHR_win32_surface {
        PFN_vkCreateWin32SurfaceKHR(_instance, info, allocator, out) =>
            create(WindowSurface(win32::window((*info).hwnd)), allocator, out);
        PFN_vkGetPhysicalDeviceWin32PresentationSupportKHR(_physical, _family) => vk::TRUE;
    }
};
