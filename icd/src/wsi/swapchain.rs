//! Swapchains: acquiring images and presenting them.

use super::presenter::{Frame, Presenter};
use super::shared_memory::SharedMemory;
use super::surface::{FORMATS, WindowSurface};
use crate::error::wait_error;
use crate::ffi::{
    Allocator, Group, Handle, Owned, VkResult, create, entry_points, enumerate, find, object, slice, slice_mut,
};
use crate::image::new_image;
use ash::vk;
use parking_lot::Mutex;
use scoria_runtime::queue::{Queue, Submission};
use scoria_runtime::span::Span;
use scoria_runtime::sync::{Flag, Monitor, WaitError};
use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// A present that should end during its call gives up on that after this long, since Vulkan requires it to return.
const LONGEST_PRESENT: Duration = Duration::from_secs(5);
/// How often such a present looks whether the device still has work that it can do.
const PROGRESS_CHECK: Duration = Duration::from_millis(10);

pub struct Swapchain {
    surface: WindowSurface,
    extent: vk::Extent2D,
    images: Vec<Owned<vk::Image>>,
    /// The images, one after another.
    memory: SharedMemory,
    /// `SUBOPTIMAL_KHR` if the window had another size at the last acquire.
    size_status: vk::Result,
    engine: Arc<PresentationEngine>,
}

/// What a swapchain shares with the presents that wait in the queue.
struct PresentationEngine {
    /// Taken when the swapchain is destroyed, since the program may then close its connection.
    presenter: Mutex<Option<Box<dyn Presenter>>>,
    /// The images that can be acquired, the longest idle first.
    idle: Mutex<VecDeque<u32>>,
    failure: OnceLock<vk::Result>,
}

object!(vk::SwapchainKHR => Swapchain);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_KHR_swapchain {
        PFN_vkCreateSwapchainKHR(_device, info, allocator, out) =>
            Swapchain::new(&*info, allocator).and_then(|swapchain| create(swapchain, allocator, out));
        PFN_vkDestroySwapchainKHR(_device, swapchain, _allocator) => swapchain.destroy();
        PFN_vkGetSwapchainImagesKHR(_device, swapchain, count, out) =>
            enumerate(swapchain.get().images.iter().map(Owned::handle), count, out);
        PFN_vkAcquireNextImageKHR(device, swapchain, timeout, semaphore, fence, out) => {
            let info = vk::AcquireNextImageInfoKHR { swapchain, timeout, semaphore, fence, ..Default::default() };
            acquire(&device.get().runtime.monitor, &info, out)
        };
        PFN_vkQueuePresentKHR(queue, info) => present(queue.get(), &*info);
    }
    VK_KHR_swapchain_maintenance1 | VK_EXT_swapchain_maintenance1 {
        PFN_vkReleaseSwapchainImagesEXT(device, info) => {
            (*info).swapchain.get().engine.idle.lock().extend(slice((*info).p_image_indices, (*info).image_index_count));
            device.get().runtime.monitor.notify();
        };
    }
    VK_KHR_swapchain | VK_KHR_device_group {
        PFN_vkAcquireNextImage2KHR(device, info, out) => acquire(&device.get().runtime.monitor, &*info, out);
        PFN_vkGetDeviceGroupPresentCapabilitiesKHR(_device, out) => {
            (*out).present_mask = std::array::from_fn(|device| u32::from(device == 0));
            (*out).modes = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;
        };
    }
};

/// The memory of a swapchain's image, for another image to alias.
pub unsafe fn swapchain_memory(info: &vk::BindImageMemorySwapchainInfoKHR) -> Span {
    let swapchain = info.swapchain.get();
    let bytes = swapchain.images[0].bytes();
    swapchain.memory.span().slice(u64::from(info.image_index) * bytes, bytes)
}

fn image_info(info: &vk::SwapchainCreateInfoKHR) -> vk::ImageCreateInfo<'static> {
    let flags = match info.flags.contains(vk::SwapchainCreateFlagsKHR::MUTABLE_FORMAT) {
        true => vk::ImageCreateFlags::MUTABLE_FORMAT | vk::ImageCreateFlags::EXTENDED_USAGE,
        false => vk::ImageCreateFlags::empty(),
    };
    vk::ImageCreateInfo::default()
        .flags(flags)
        .image_type(vk::ImageType::TYPE_2D)
        .format(info.image_format)
        .extent(info.image_extent.into())
        .mip_levels(1)
        .array_layers(info.image_array_layers)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(info.image_usage)
}

impl Swapchain {
    unsafe fn new(info: &vk::SwapchainCreateInfoKHR, allocator: Allocator) -> VkResult<Swapchain> {
        let surface = WindowSurface::of(info.surface);
        if !FORMATS.iter().any(|offered| offered.format == info.image_format) {
            log::error!("a swapchain cannot have the format {:?}", info.image_format);
            return Err(vk::Result::ERROR_INITIALIZATION_FAILED);
        }
        let unbound = new_image(&image_info(info))?;
        let count = info.min_image_count.max(1);
        let memory = SharedMemory::allocate(unbound.bytes() * u64::from(count))?;
        let bind = |index| {
            let mut image = unbound.clone();
            let share = memory.span().slice(u64::from(index) * image.bytes(), image.bytes());
            image.bind(share).expect("the memory was sized for these images");
            Owned::new(image, allocator)
        };
        let images = (0..count).map(bind).collect::<VkResult<_>>()?;
        let presenter = Mutex::new(Some(surface.0.presenter(info, &memory)?));
        let engine = Arc::new(PresentationEngine {
            presenter,
            idle: Mutex::new((0..count).collect()),
            failure: OnceLock::new(),
        });
        Ok(Swapchain { surface, extent: info.image_extent, images, memory, size_status: vk::Result::SUCCESS, engine })
    }

    /// What acquiring and presenting report.
    fn status(&self) -> VkResult<vk::Result> {
        self.engine.failure.get().map_or(Ok(self.size_status), |&failure| Err(failure))
    }

    fn compare_with_window(&mut self) {
        match self.surface.0.extent() {
            Ok(Some(extent)) if extent != self.extent => self.size_status = vk::Result::SUBOPTIMAL_KHR,
            Ok(_) => self.size_status = vk::Result::SUCCESS,
            Err(failure) => _ = self.engine.failure.set(failure),
        }
    }

    /// A job that shows an image and makes it idle again.
    fn show(&self, index: u32) -> impl FnOnce() + Send + use<> {
        let engine = self.engine.clone();
        let frame = self.images[index as usize].surface(vk::ImageAspectFlags::COLOR, 0);
        move || engine.show(index, &frame)
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        self.engine.presenter.lock().take();
    }
}

impl PresentationEngine {
    fn show(&self, index: u32, frame: &Frame) {
        if let Some(Err(failure)) = self.presenter.lock().as_mut().map(|presenter| presenter.show(frame)) {
            _ = self.failure.set(failure);
        }
        self.idle.lock().push_back(index);
    }
}

unsafe fn acquire(monitor: &Monitor, info: &vk::AcquireNextImageInfoKHR, out: *mut u32) -> VkResult<vk::Result> {
    // Asking about the window would write to the connection that a forked child shares with its parent.
    if monitor.is_inherited() {
        return Err(vk::Result::ERROR_DEVICE_LOST);
    }
    let swapchain = info.swapchain.get_mut();
    swapchain.compare_with_window();
    let status = swapchain.status()?;
    let take_idle = || swapchain.engine.idle.lock().pop_front().map(|index| out.write(index)).is_some();
    monitor.wait(Duration::from_nanos(info.timeout), take_idle).map_err(|error| match error {
        WaitError::Timeout if info.timeout == 0 => vk::Result::NOT_READY,
        _ => wait_error(error),
    })?;
    // Nothing reads an idle image, so it is ready at once.
    if let Some(semaphore) = info.semaphore.try_get() {
        semaphore.current().signal(monitor, 0);
    }
    if let Some(fence) = info.fence.try_get() {
        fence.current().set(monitor);
    }
    Ok(status)
}

unsafe fn present(queue: &Queue, info: &vk::PresentInfoKHR) -> VkResult<vk::Result> {
    let swapchains: Vec<_> = slice(info.p_swapchains, info.swapchain_count).iter().map(|it| it.get()).collect();
    let indices = slice(info.p_image_indices, info.swapchain_count);
    let jobs: Vec<_> = swapchains.iter().zip(indices).map(|(swapchain, &index)| swapchain.show(index)).collect();
    let show_all = move || jobs.into_iter().for_each(|show| show());
    let semaphores = slice(info.p_wait_semaphores, info.wait_semaphore_count);
    let waits = semaphores.iter().map(|semaphore| (semaphore.get().consume(), 0)).collect();

    let shown = Flag::default();
    let callback = Box::new(show_all);
    let submission = Submission { waits, callback: Some(callback), fence: Some(shown.clone()), ..Default::default() };
    queue.submit(submission).map_err(wait_error)?;
    let fences = find::<vk::SwapchainPresentFenceInfoEXT>(info.p_next).copied().unwrap_or_default();
    for fence in slice(fences.p_fences, fences.swapchain_count).iter().filter_map(|fence| fence.try_get()) {
        queue.submit(Submission { fence: Some(fence.current()), ..Default::default() }).map_err(wait_error)?;
    }
    if swapchains.iter().any(|swapchain| swapchain.surface.0.is_paced()) {
        wait_while_working(&queue.device().monitor, &shown)?;
    }

    for (place, swapchain) in slice_mut(info.p_results, info.swapchain_count).iter_mut().zip(&swapchains) {
        *place = swapchain.status().unwrap_or_else(|failure| failure);
    }
    swapchains.iter().try_fold(vk::Result::SUCCESS, |worst, swapchain| Ok(worst.max(swapchain.status()?)))
}

/// Waits for `shown`, unless the queues stand still: they may be waiting for a semaphore that this very thread is going
/// to signal. The queue then shows the frame after the call has returned.
fn wait_while_working(monitor: &Monitor, shown: &Flag) -> VkResult<()> {
    let start = Instant::now();
    // A queue is also idle for a moment between two submissions, so it takes two looks in a row to stand still.
    let mut idle_looks = 0;
    while idle_looks < 2 && start.elapsed() < LONGEST_PRESENT {
        match monitor.wait(PROGRESS_CHECK, || shown.is_set()) {
            Err(WaitError::Timeout) => idle_looks = if monitor.is_working() { 0 } else { idle_looks + 1 },
            outcome => return outcome.map_err(wait_error),
        }
    }
    Ok(())
}
