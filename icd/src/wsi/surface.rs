//! Surfaces, and what they support.

use super::loader_surface::{self, LoaderSurface};
use super::presenter::{Frame, Presenter};
use super::shared_memory::SharedMemory;
use super::{wayland, x11};
use crate::ffi::{
    Group, Handle, VkResult, create, entry_points, enumerate, enumerate_into, find, find_mut, is_made_by_loader, object,
};
use crate::headers;
use ash::vk::{self, CompositeAlphaFlagsKHR as Alpha, PresentModeKHR as Mode};
use scoria_runtime::image::MAX_EXTENT;

#[derive(Clone)]
pub enum WindowSurface {
    X11(x11::X11Window),
    Wayland(wayland::WaylandWindow),
    Headless,
    /// Its server could not be reached. Creating a surface has no way to say so; every later call does.
    Lost,
    /// Of a platform that only another driver has.
    Unsupported,
}

object!(vk::SurfaceKHR => WindowSurface);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_KHR_surface {
        PFN_vkDestroySurfaceKHR(_instance, surface, _allocator) => {
            if surface != vk::SurfaceKHR::null() && !is_made_by_loader(surface) {
                surface.destroy();
            }
        };
        PFN_vkGetPhysicalDeviceSurfaceSupportKHR(_physical, _family, surface, out) =>
            WindowSurface::of(surface).is_supported().map(|supported| out.write(supported.into()));
        PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR(_physical, surface, out) =>
            WindowSurface::of(surface).capabilities().map(|capabilities| out.write(capabilities));
        PFN_vkGetPhysicalDeviceSurfaceFormatsKHR(_physical, surface, count, out) =>
            WindowSurface::of(surface).check().map(|()| enumerate(FORMATS, count, out));
        PFN_vkGetPhysicalDeviceSurfacePresentModesKHR(_physical, surface, count, out) =>
            WindowSurface::of(surface).present_modes().map(|modes| enumerate(modes.iter().copied(), count, out));
    }
    VK_KHR_get_surface_capabilities2 {
        PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR(_physical, info, out) =>
            WindowSurface::of((*info).surface).report_capabilities(&*info, &mut *out);
        PFN_vkGetPhysicalDeviceSurfaceFormats2KHR(_physical, info, count, out) => {
            let write = |place: &mut vk::SurfaceFormat2KHR, format| place.surface_format = format;
            WindowSurface::of((*info).surface).check().map(|()| enumerate_into(FORMATS, count, out, write))
        };
    }
    VK_KHR_swapchain | VK_KHR_device_group {
        // This query has no code for a lost surface, which therefore has no rectangle.
        PFN_vkGetPhysicalDevicePresentRectanglesKHR(_physical, surface, count, out) =>
            enumerate(WindowSurface::of(surface).extent().map(|extent| extent.unwrap_or(LARGEST).into()), count, out);
        PFN_vkGetDeviceGroupSurfacePresentModesKHR(_device, surface, out) =>
            WindowSurface::of(surface).check().map(|()| out.write(vk::DeviceGroupPresentModeFlagsKHR::LOCAL));
    }
    VK_KHR_xcb_surface {
        PFN_vkCreateXcbSurfaceKHR(_instance, info, allocator, out) =>
            create(WindowSurface::on_x11(x11::Server::from_xcb((*info).connection), (*info).window), allocator, out);
        PFN_vkGetPhysicalDeviceXcbPresentationSupportKHR(_physical, _family, connection, visual) =>
            u32::from(x11::Server::from_xcb(connection).is_ok_and(|server| server.supports(visual)));
    }
    VK_KHR_xlib_surface {
        PFN_vkCreateXlibSurfaceKHR(_instance, info, allocator, out) =>
            create(WindowSurface::on_x11(x11::Server::from_xlib((*info).dpy.cast()), (*info).window as u32), allocator, out);
        PFN_vkGetPhysicalDeviceXlibPresentationSupportKHR(_physical, _family, display, visual) =>
            u32::from(x11::Server::from_xlib(display.cast()).is_ok_and(|server| server.supports(visual)));
    }
    VK_KHR_wayland_surface {
        PFN_vkCreateWaylandSurfaceKHR(_instance, info, allocator, out) =>
            create(WindowSurface::Wayland(wayland::WaylandWindow::new((*info).display, (*info).surface)), allocator, out);
        PFN_vkGetPhysicalDeviceWaylandPresentationSupportKHR(_physical, _family, _display) => vk::TRUE;
    }
    VK_EXT_headless_surface {
        PFN_vkCreateHeadlessSurfaceEXT(_instance, _info, allocator, out) => create(WindowSurface::Headless, allocator, out);
    }
};

pub const FORMATS: [vk::SurfaceFormatKHR; 2] = [
    vk::SurfaceFormatKHR { format: vk::Format::B8G8R8A8_SRGB, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR },
    vk::SurfaceFormatKHR { format: vk::Format::B8G8R8A8_UNORM, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR },
];

const SMALLEST: vk::Extent2D = vk::Extent2D { width: 1, height: 1 };
const LARGEST: vk::Extent2D = vk::Extent2D { width: MAX_EXTENT, height: MAX_EXTENT };
/// The current extent of a surface that takes its size from its swapchain.
const FOLLOWS_SWAPCHAIN: vk::Extent2D = vk::Extent2D { width: u32::MAX, height: u32::MAX };

impl WindowSurface {
    /// The surface behind a handle, whether we made it or the loader did. A null handle counts as headless.
    pub unsafe fn of(handle: vk::SurfaceKHR) -> WindowSurface {
        if handle == vk::SurfaceKHR::null() {
            return WindowSurface::Headless;
        }
        if !is_made_by_loader(handle) {
            return handle.get().clone();
        }
        match loader_surface::read(handle) {
            LoaderSurface::Wayland { display, surface } => {
                WindowSurface::Wayland(wayland::WaylandWindow::new(display, surface))
            }
            LoaderSurface::Xcb { connection, window } => {
                WindowSurface::on_x11(x11::Server::from_xcb(connection), window)
            }
            LoaderSurface::Xlib { display, window } => {
                WindowSurface::on_x11(x11::Server::from_xlib(display), window as u32)
            }
            LoaderSurface::Headless => WindowSurface::Headless,
            LoaderSurface::OtherPlatform => WindowSurface::Unsupported,
        }
    }

    fn on_x11(server: VkResult<x11::Server>, window: u32) -> WindowSurface {
        server.map_or(WindowSurface::Lost, |server| WindowSurface::X11(x11::X11Window::new(server, window)))
    }

    fn is_supported(&self) -> VkResult<bool> {
        match self {
            WindowSurface::X11(window) => window.is_supported(),
            WindowSurface::Unsupported => Ok(false),
            _ => self.check().map(|()| true),
        }
    }

    /// Fails if the surface is lost.
    fn check(&self) -> VkResult<()> {
        self.extent().map(drop)
    }

    /// The window's size, unless the swapchain decides it.
    pub fn extent(&self) -> VkResult<Option<vk::Extent2D>> {
        match self {
            WindowSurface::X11(window) => Ok(Some(window.geometry()?.extent)),
            WindowSurface::Wayland(window) => window.check().map(|()| None),
            WindowSurface::Headless => Ok(None),
            WindowSurface::Lost | WindowSurface::Unsupported => Err(vk::Result::ERROR_SURFACE_LOST_KHR),
        }
    }

    fn capabilities(&self) -> VkResult<vk::SurfaceCapabilitiesKHR> {
        let (extent, supported_composite_alpha) = match self {
            WindowSurface::X11(window) => {
                window.geometry().map(|geometry| (Some(geometry.extent), geometry.alpha()))?
            }
            _ => (self.extent()?, Alpha::OPAQUE | Alpha::PRE_MULTIPLIED),
        };
        Ok(vk::SurfaceCapabilitiesKHR {
            min_image_count: 2,
            max_image_count: 0,
            current_extent: extent.unwrap_or(FOLLOWS_SWAPCHAIN),
            min_image_extent: extent.unwrap_or(SMALLEST),
            max_image_extent: extent.unwrap_or(LARGEST),
            max_image_array_layers: 1,
            supported_transforms: vk::SurfaceTransformFlagsKHR::IDENTITY,
            current_transform: vk::SurfaceTransformFlagsKHR::IDENTITY,
            supported_composite_alpha,
            supported_usage_flags: vk::ImageUsageFlags::TRANSFER_SRC
                | vk::ImageUsageFlags::TRANSFER_DST
                | vk::ImageUsageFlags::SAMPLED
                | vk::ImageUsageFlags::STORAGE
                | vk::ImageUsageFlags::COLOR_ATTACHMENT
                | vk::ImageUsageFlags::INPUT_ATTACHMENT,
        })
    }

    unsafe fn report_capabilities(
        &self,
        info: &vk::PhysicalDeviceSurfaceInfo2KHR,
        out: &mut vk::SurfaceCapabilities2KHR,
    ) -> VkResult<()> {
        out.surface_capabilities = self.capabilities()?;
        if let Some(protected) = find_mut::<vk::SurfaceProtectedCapabilitiesKHR>(out.p_next) {
            protected.supports_protected = vk::FALSE;
        }
        if let Some(flags) = find_mut::<headers::SwapchainFlagsSurfaceCapabilitiesEXT>(out.p_next) {
            flags.swapchain_supported_flags = vk::SwapchainCreateFlagsKHR::MUTABLE_FORMAT
                | vk::SwapchainCreateFlagsKHR::DEFERRED_MEMORY_ALLOCATION_EXT
                | headers::SWAPCHAIN_CREATE_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_EXT;
        }
        if let Some(scaling) = find_mut::<vk::SurfacePresentScalingCapabilitiesEXT>(out.p_next) {
            *scaling = vk::SurfacePresentScalingCapabilitiesEXT {
                p_next: scaling.p_next,
                min_scaled_image_extent: out.surface_capabilities.min_image_extent,
                max_scaled_image_extent: out.surface_capabilities.max_image_extent,
                ..Default::default()
            };
        }
        if let Some(compatible) = find_mut::<vk::SurfacePresentModeCompatibilityEXT>(out.p_next) {
            let asked = find::<vk::SurfacePresentModeEXT>(info.p_next).map_or(Mode::FIFO, |it| it.present_mode);
            // Only on Wayland do the modes differ, and there a swapchain keeps the one that it was created with.
            let is_alike = |mode: &Mode| *mode != asked && !matches!(self, WindowSurface::Wayland(_));
            let modes = std::iter::once(asked).chain(self.present_modes()?.iter().copied().filter(is_alike));
            _ = enumerate(modes, &mut compatible.present_mode_count, compatible.p_present_modes);
        }
        Ok(())
    }

    fn present_modes(&self) -> VkResult<&'static [Mode]> {
        self.check()?;
        Ok(match self {
            WindowSurface::Wayland(_) => &[Mode::MAILBOX, Mode::FIFO],
            // There is no vertical blank to wait for, so every mode shows each frame as soon as it is drawn.
            _ => &[Mode::IMMEDIATE, Mode::MAILBOX, Mode::FIFO, Mode::FIFO_RELAXED],
        })
    }

    /// Wayland programs order their own requests around the commit, so it must be sent during `vkQueuePresentKHR`.
    pub(super) fn presents_during_call(&self) -> bool {
        matches!(self, WindowSurface::Wayland(_))
    }

    /// Connects a swapchain, whose images lie in `memory`, to the window.
    pub(super) fn presenter(
        &self,
        info: &vk::SwapchainCreateInfoKHR,
        memory: &SharedMemory,
    ) -> VkResult<Box<dyn Presenter>> {
        Ok(match self {
            WindowSurface::X11(window) => Box::new(x11::Painter::new(window.clone(), memory)?),
            WindowSurface::Wayland(window) => Box::new(wayland::Committer::new(*window, info)?),
            WindowSurface::Headless => Box::new(Discard),
            WindowSurface::Lost | WindowSurface::Unsupported => return Err(vk::Result::ERROR_SURFACE_LOST_KHR),
        })
    }
}

/// The presenter of a headless surface.
struct Discard;

impl Presenter for Discard {
    fn show(&mut self, _: &Frame) -> VkResult<()> {
        Ok(())
    }
}
