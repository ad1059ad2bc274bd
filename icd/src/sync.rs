//! Fences, semaphores and events.

use crate::error::wait_error;
use crate::ffi::{Group, Handle, VkResult, create, entry_points, find, object, slice};
use crate::sharing::{Importable, new_payload};
use ash::vk;
use scoria_runtime::payload::SyncPayload;
use scoria_runtime::sync::{Flag, Monitor, Semaphore, WaitError};
use std::time::Duration;

object!(vk::Fence => Importable<Flag>);
object!(vk::Event => Flag);
object!(vk::Semaphore => Importable<Semaphore>);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateFence(_device, info, allocator, out) =>
            new_fence(&*info).and_then(|fence| create(fence, allocator, out));
        PFN_vkDestroyFence(_device, fence, _allocator) => fence.destroy();
        PFN_vkResetFences(_device, count, fences) =>
            slice(fences, count).iter().for_each(|fence| reset_fence(fence.get()));
        PFN_vkGetFenceStatus(device, fence) =>
            status(monitor(device), &fence.get().current(), vk::Result::SUCCESS, vk::Result::NOT_READY);
        PFN_vkWaitForFences(device, count, fences, all, timeout) =>
            wait(monitor(device), slice(fences, count), all != vk::FALSE, timeout, |it| &it.payload, |_, it| it.is_set());

        PFN_vkCreateEvent(_device, _info, allocator, out) => create(Flag::default(), allocator, out);
        PFN_vkDestroyEvent(_device, event, _allocator) => event.destroy();
        PFN_vkSetEvent(device, event) => event.get().set(monitor(device));
        PFN_vkResetEvent(_device, event) => event.get().reset();
        PFN_vkGetEventStatus(device, event) =>
            status(monitor(device), event.get(), vk::Result::EVENT_SET, vk::Result::EVENT_RESET);

        PFN_vkCreateSemaphore(_device, info, allocator, out) =>
            new_semaphore(&*info).and_then(|semaphore| create(semaphore, allocator, out));
        PFN_vkDestroySemaphore(_device, semaphore, _allocator) => semaphore.destroy();
    }
    VK_VERSION_1_2 | VK_KHR_timeline_semaphore {
        PFN_vkGetSemaphoreCounterValue(device, semaphore, out) => {
            out.write(semaphore.get().current().value());
            // A poll for nothing fails only if the device is lost, and spares the teardown in a forked child.
            monitor(device).wait(Duration::ZERO, || true).map_err(wait_error)
        };
        PFN_vkSignalSemaphore(device, info) => (*info).semaphore.get().current().signal(monitor(device), (*info).value);
        PFN_vkWaitSemaphores(device, info, timeout) => wait_for_semaphores(monitor(device), &*info, timeout);
    }
};

unsafe fn monitor<'a>(device: vk::Device) -> &'a Monitor {
    &device.get().runtime.monitor
}

fn status(monitor: &Monitor, flag: &Flag, set: vk::Result, unset: vk::Result) -> vk::Result {
    match monitor.wait(Duration::ZERO, || flag.is_set()) {
        Ok(()) => set,
        Err(WaitError::Timeout) => unset,
        Err(error) => wait_error(error),
    }
}

/// Waits until all or any of the objects are ready. `is_ready` is given the index too.
unsafe fn wait<T: Clone>(
    monitor: &Monitor,
    handles: &[impl Handle<Object = Importable<T>>],
    all: bool,
    nanoseconds: u64,
    payload: fn(&T) -> &SyncPayload,
    is_ready: impl Fn(usize, &T) -> bool,
) -> VkResult<()> {
    let objects: Vec<T> = handles.iter().map(|handle| handle.get().current()).collect();
    let ready = || {
        let mut states = objects.iter().enumerate().map(|(index, object)| is_ready(index, object));
        if all { states.all(|ready| ready) } else { states.any(|ready| ready) }
    };
    let timeout = Duration::from_nanos(nanoseconds);
    let is_shared = objects.iter().any(|object| payload(object).shared_pages().is_some());
    if is_shared { monitor.poll(timeout, ready) } else { monitor.wait(timeout, ready) }.map_err(wait_error)
}

unsafe fn new_fence(info: &vk::FenceCreateInfo) -> VkResult<Importable<Flag>> {
    let is_exported = find::<vk::ExportFenceCreateInfo>(info.p_next).is_some_and(|it| !it.handle_types.is_empty());
    Ok(Importable::new(Flag::new(new_payload(is_exported)?, info.flags.contains(vk::FenceCreateFlags::SIGNALED))))
}

/// A temporary import ends first, so it is the fence's own payload that is reset.
fn reset_fence(fence: &Importable<Flag>) {
    fence.consume();
    fence.current().reset();
}

unsafe fn new_semaphore(info: &vk::SemaphoreCreateInfo) -> VkResult<Importable<Semaphore>> {
    let is_exported = find::<vk::ExportSemaphoreCreateInfo>(info.p_next).is_some_and(|it| !it.handle_types.is_empty());
    let kind = find::<vk::SemaphoreTypeCreateInfo>(info.p_next);
    let timeline = kind.filter(|it| it.semaphore_type == vk::SemaphoreType::TIMELINE).map(|it| it.initial_value);
    Ok(Importable::new(Semaphore::new(new_payload(is_exported)?, timeline)))
}

unsafe fn wait_for_semaphores(monitor: &Monitor, info: &vk::SemaphoreWaitInfo, timeout: u64) -> VkResult<()> {
    let semaphores = slice(info.p_semaphores, info.semaphore_count);
    let values = slice(info.p_values, info.semaphore_count);
    let all = !info.flags.contains(vk::SemaphoreWaitFlags::ANY);
    wait(monitor, semaphores, all, timeout, |it| &it.payload, |index, semaphore| semaphore.value() >= values[index])
}
