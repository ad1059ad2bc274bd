//! A surface and its swapchain, as the tests drive them.

use ash::{khr, prelude::VkResult};
use scoria_cts::*;

pub struct Surface<'a> {
    pub gpu: &'a Gpu,
    pub api: khr::surface::Instance,
    pub handle: vk::SurfaceKHR,
}

pub struct Swapchain<'a> {
    gpu: &'a Gpu,
    pub api: khr::swapchain::Device,
    pub handle: vk::SwapchainKHR,
    pub images: Vec<Image>,
}

/// A picture in which no two nearby pixels are alike, as blue, green, red and alpha.
pub fn pattern(width: u32, height: u32, frame: u8) -> Vec<[u8; 4]> {
    (0..width * height).map(|pixel| [(pixel % width) as u8, (pixel / width) as u8, frame, 255]).collect()
}

impl<'a> Surface<'a> {
    pub fn new(gpu: &'a Gpu, created: VkResult<vk::SurfaceKHR>) -> Self {
        let api = khr::surface::Instance::new(&gpu.instance.entry, &gpu.instance);
        let surface = Surface { gpu, api, handle: created.unwrap() };
        // SAFETY: the surface belongs to the instance.
        let supported =
            unsafe { surface.api.get_physical_device_surface_support(gpu.instance.physical, 0, surface.handle) };
        assert_eq!(supported, Ok(true));
        surface
    }

    pub fn capabilities(&self) -> VkResult<vk::SurfaceCapabilitiesKHR> {
        // SAFETY: the surface belongs to the instance.
        unsafe { self.api.get_physical_device_surface_capabilities(self.gpu.instance.physical, self.handle) }
    }

    /// Whether every query says that the surface is lost.
    pub fn is_lost(&self) -> bool {
        let instance = &self.gpu.instance;
        let newer = khr::get_surface_capabilities2::Instance::new(&instance.entry, instance);
        let groups = khr::swapchain::Device::new(instance, self.gpu);
        let info = vk::PhysicalDeviceSurfaceInfo2KHR::default().surface(self.handle);
        // SAFETY: the surface belongs to the instance.
        let errors = unsafe {
            [
                self.capabilities().err(),
                self.api.get_physical_device_surface_support(instance.physical, 0, self.handle).err(),
                self.api.get_physical_device_surface_formats(instance.physical, self.handle).err(),
                self.api.get_physical_device_surface_present_modes(instance.physical, self.handle).err(),
                newer.get_physical_device_surface_formats2_len(instance.physical, &info).err(),
                groups.get_device_group_surface_present_modes(self.handle).err(),
            ]
        };
        errors == [Some(vk::Result::ERROR_SURFACE_LOST_KHR); 6]
    }

    pub fn swapchain_info(&self, width: u32, height: u32) -> vk::SwapchainCreateInfoKHR<'static> {
        vk::SwapchainCreateInfoKHR::default()
            .surface(self.handle)
            .min_image_count(3)
            .image_format(vk::Format::B8G8R8A8_UNORM)
            .image_extent(vk::Extent2D { width, height })
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST | vk::ImageUsageFlags::COLOR_ATTACHMENT)
            .pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
            .present_mode(vk::PresentModeKHR::FIFO)
    }

    pub fn swapchain(&self, info: &vk::SwapchainCreateInfoKHR) -> Swapchain<'_> {
        let api = khr::swapchain::Device::new(&self.gpu.instance, self.gpu);
        // SAFETY: the swapchain borrows the surface, so it is destroyed first.
        let (handle, images) = unsafe {
            let handle = api.create_swapchain(info, None).unwrap();
            (handle, api.get_swapchain_images(handle).unwrap())
        };
        let layout = image_info(info.image_format, info.image_extent.width, info.image_extent.height);
        let images = images.into_iter().map(|image| Image::new(image, &layout)).collect();
        Swapchain { gpu: self.gpu, api, handle, images }
    }
}

impl Swapchain<'_> {
    /// The image, ready for use, and whether the swapchain is suboptimal.
    pub fn acquire(&self, timeout: u64) -> VkResult<(u32, bool)> {
        let fence = self.gpu.fence();
        // SAFETY: the fence is new.
        let (index, suboptimal) = unsafe {
            let acquired = self.api.acquire_next_image(self.handle, timeout, vk::Semaphore::null(), fence)?;
            self.gpu.wait_for_fences(&[fence], true, u64::MAX)?;
            acquired
        };
        let image = &self.images[index as usize];
        self.gpu.run(|commands| commands.transition(image, vk::ImageLayout::UNDEFINED, vk::ImageLayout::GENERAL));
        Ok((index, suboptimal))
    }

    /// Presents an image behind a semaphore, and waits until it is shown. Gives whether the swapchain is suboptimal.
    pub fn present(&self, index: u32) -> VkResult<bool> {
        let image = &self.images[index as usize];
        let layout = vk::ImageLayout::PRESENT_SRC_KHR;
        let commands = [self.gpu.record(|commands| commands.transition(image, vk::ImageLayout::GENERAL, layout))];
        let drawn = [self.gpu.semaphore()];
        let swapchains = [self.handle];
        let indices = [index];
        let submission = vk::SubmitInfo::default().command_buffers(&commands).signal_semaphores(&drawn);
        let info =
            vk::PresentInfoKHR::default().wait_semaphores(&drawn).swapchains(&swapchains).image_indices(&indices);
        let queue = self.gpu.queue();
        // SAFETY: the image is acquired, and the queue is locked.
        unsafe {
            self.gpu.queue_submit(*queue, &[submission], vk::Fence::null())?;
            let result = self.api.queue_present(*queue, &info);
            self.gpu.queue_wait_idle(*queue).and(result)
        }
    }

    /// Shows a frame of the [`pattern`]. Gives whether the swapchain is suboptimal.
    pub fn show(&self, frame: u8) -> VkResult<bool> {
        let (index, _) = self.acquire(u64::MAX)?;
        let image = &self.images[index as usize];
        self.gpu.write_image(image, &pattern(image.extent.width, image.extent.height, frame));
        self.present(index)
    }
}

impl Drop for Swapchain<'_> {
    fn drop(&mut self) {
        // SAFETY: every use of the images has been waited for.
        unsafe { self.api.destroy_swapchain(self.handle, None) }
    }
}

impl Drop for Surface<'_> {
    fn drop(&mut self) {
        // SAFETY: its swapchains borrowed it, so they are gone.
        unsafe { self.api.destroy_surface(self.handle, None) }
    }
}
