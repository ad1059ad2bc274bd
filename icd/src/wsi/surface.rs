//! Surfaces, and what they support.

use super::headless::Headless;
use super::loader_surface;
use super::presenter::Window;
use crate::ffi::{
    Group, Handle, VkResult, create, entry_points, enumerate, enumerate_into, find, find_mut, is_made_by_loader, object,
};
use crate::headers;
use ash::vk::{self, PresentModeKHR as Mode};
use scoria_runtime::image::MAX_EXTENT;
use std::sync::Arc;

#[derive(Clone)]
pub struct WindowSurface(pub Arc<dyn Window>);

object!(vk::SurfaceKHR => WindowSurface);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_KHR_surface {
        PFN_vkDestroySurfaceKHR(_instance, surface, _allocator) => {
            if surface != vk::SurfaceKHR::null() && !is_made_by_loader(surface) {
                surface.destroy();
            }
        };
        PFN_vkGetPhysicalDeviceSurfaceSupportKHR(_physical, _family, surface, out) =>
            WindowSurface::of(surface).0.is_supported().map(|supported| out.write(supported.into()));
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
            enumerate(WindowSurface::of(surface).0.extent().map(|extent| extent.unwrap_or(LARGEST).into()), count, out);
        PFN_vkGetDeviceGroupSurfacePresentModesKHR(_device, surface, out) =>
            WindowSurface::of(surface).check().map(|()| out.write(vk::DeviceGroupPresentModeFlagsKHR::LOCAL));
    }
    VK_EXT_headless_surface {
        PFN_vkCreateHeadlessSurfaceEXT(_instance, _info, allocator, out) => create(WindowSurface(Arc::new(Headless)), allocator, out);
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
            WindowSurface(Arc::new(Headless))
        } else if is_made_by_loader(handle) {
            WindowSurface(loader_surface::read(handle))
        } else {
            handle.get().clone()
        }
    }

    /// Fails if the surface is lost.
    fn check(&self) -> VkResult<()> {
        self.0.extent().map(drop)
    }

    fn capabilities(&self) -> VkResult<vk::SurfaceCapabilitiesKHR> {
        let extent = self.0.extent()?;
        Ok(vk::SurfaceCapabilitiesKHR {
            min_image_count: 2,
            max_image_count: 0,
            current_extent: extent.unwrap_or(FOLLOWS_SWAPCHAIN),
            min_image_extent: extent.unwrap_or(SMALLEST),
            max_image_extent: extent.unwrap_or(LARGEST),
            max_image_array_layers: 1,
            supported_transforms: vk::SurfaceTransformFlagsKHR::IDENTITY,
            current_transform: vk::SurfaceTransformFlagsKHR::IDENTITY,
            supported_composite_alpha: self.0.composite_alpha()?,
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
            // Where the modes differ, a swapchain keeps the one that it was created with.
            let is_alike = |mode: &Mode| *mode != asked && !self.0.is_paced();
            let modes = std::iter::once(asked).chain(self.present_modes()?.iter().copied().filter(is_alike));
            _ = enumerate(modes, &mut compatible.present_mode_count, compatible.p_present_modes);
        }
        Ok(())
    }

    fn present_modes(&self) -> VkResult<&'static [Mode]> {
        self.check()?;
        Ok(match self.0.is_paced() {
            true => &[Mode::MAILBOX, Mode::FIFO],
            // There is no vertical blank to wait for, so every mode shows each frame as soon as it is drawn.
            false => &[Mode::IMMEDIATE, Mode::MAILBOX, Mode::FIFO, Mode::FIFO_RELAXED],
        })
    }
}
