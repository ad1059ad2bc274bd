//! Surfaces that show nothing.

use super::presenter::{Frame, Presenter, Window};
use super::shared_memory::SharedMemory;
use crate::ffi::VkResult;
use ash::vk;

pub struct Headless;

impl Window for Headless {
    fn extent(&self) -> VkResult<Option<vk::Extent2D>> {
        Ok(None)
    }

    fn presenter(&self, _: &vk::SwapchainCreateInfoKHR, _: &SharedMemory) -> VkResult<Box<dyn Presenter>> {
        Ok(Box::new(Headless))
    }
}

impl Presenter for Headless {
    fn show(&mut self, _: &Frame) -> VkResult<()> {
        Ok(())
    }
}

pub enum Unreachable {
    /// Its server could not be reached.
    #[cfg(unix)]
    Lost,
    /// Only another driver has its platform.
    OtherPlatform,
}

impl Window for Unreachable {
    fn extent(&self) -> VkResult<Option<vk::Extent2D>> {
        Err(vk::Result::ERROR_SURFACE_LOST_KHR)
    }

    fn presenter(&self, _: &vk::SwapchainCreateInfoKHR, _: &SharedMemory) -> VkResult<Box<dyn Presenter>> {
        Err(vk::Result::ERROR_SURFACE_LOST_KHR)
    }

    fn is_supported(&self) -> VkResult<bool> {
        if matches!(self, Unreachable::OtherPlatform) { Ok(false) } else { Err(vk::Result::ERROR_SURFACE_LOST_KHR) }
    }
}
