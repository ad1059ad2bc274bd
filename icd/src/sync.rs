//! Fences, semaphores and events.

use crate::error::wait_error;
use crate::ffi::{Group, Handle, create, entry_points, find, object, slice};
use ash::vk;
use scoria_runtime::sync::{Flag, Monitor, Semaphore};
use std::time::Duration;

object!(vk::Fence => Flag);
object!(vk::Event => Flag);
object!(vk::Semaphore => Semaphore);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateFence(_device, info, allocator, out) =>
            create(Flag::new((*info).flags.contains(vk::FenceCreateFlags::SIGNALED)), allocator, out);
        PFN_vkDestroyFence(_device, fence, _allocator) => fence.destroy();
        PFN_vkResetFences(_device, count, fences) => slice(fences, count).iter().for_each(|fence| fence.get().reset());
        PFN_vkGetFenceStatus(device, fence) =>
            status(monitor(device), fence, vk::Result::SUCCESS, vk::Result::NOT_READY);
        PFN_vkWaitForFences(device, count, fences, all, timeout) =>
            wait(monitor(device), slice(fences, count), all != vk::FALSE, timeout, |_, fence| fence.is_set());

        PFN_vkCreateEvent(_device, _info, allocator, out) => create(Flag::default(), allocator, out);
        PFN_vkDestroyEvent(_device, event, _allocator) => event.destroy();
        PFN_vkSetEvent(device, event) => event.get().set(monitor(device));
        PFN_vkResetEvent(_device, event) => event.get().reset();
        PFN_vkGetEventStatus(device, event) =>
            status(monitor(device), event, vk::Result::EVENT_SET, vk::Result::EVENT_RESET);

        PFN_vkCreateSemaphore(_device, info, allocator, out) => create(new_semaphore(&*info), allocator, out);
        PFN_vkDestroySemaphore(_device, semaphore, _allocator) => semaphore.destroy();
    }
    VK_VERSION_1_2 | VK_KHR_timeline_semaphore {
        PFN_vkGetSemaphoreCounterValue(device, semaphore, out) => {
            out.write(semaphore.get().value());
            // A poll for nothing fails only if the device is lost, and spares the teardown in a forked child.
            monitor(device).wait(Duration::ZERO, || true).map_err(wait_error)
        };
        PFN_vkSignalSemaphore(device, info) => (*info).semaphore.get().signal(monitor(device), (*info).value);
        PFN_vkWaitSemaphores(device, info, timeout) => wait_for_semaphores(monitor(device), &*info, timeout);
    }
};

unsafe fn monitor<'a>(device: vk::Device) -> &'a Monitor {
    &device.get().runtime.monitor
}

unsafe fn status(
    monitor: &Monitor,
    flag: impl Handle<Object = Flag>,
    set: vk::Result,
    unset: vk::Result,
) -> vk::Result {
    match wait(monitor, &[flag], true, 0, |_, flag| flag.is_set()) {
        vk::Result::SUCCESS => set,
        vk::Result::TIMEOUT => unset,
        error => error,
    }
}

/// Waits until all or any of the objects are ready. `is_ready` is given the index too.
unsafe fn wait<H: Handle>(
    monitor: &Monitor,
    objects: &[H],
    all: bool,
    nanoseconds: u64,
    is_ready: impl Fn(usize, &H::Object) -> bool,
) -> vk::Result {
    let ready = || {
        let mut states = objects.iter().enumerate().map(|(index, object)| is_ready(index, object.get()));
        if all { states.all(|ready| ready) } else { states.any(|ready| ready) }
    };
    monitor.wait(Duration::from_nanos(nanoseconds), ready).map_or_else(wait_error, |()| vk::Result::SUCCESS)
}

unsafe fn new_semaphore(info: &vk::SemaphoreCreateInfo) -> Semaphore {
    match find::<vk::SemaphoreTypeCreateInfo>(info.p_next) {
        Some(info) if info.semaphore_type == vk::SemaphoreType::TIMELINE => Semaphore::timeline(info.initial_value),
        _ => Semaphore::binary(),
    }
}

unsafe fn wait_for_semaphores(monitor: &Monitor, info: &vk::SemaphoreWaitInfo, timeout: u64) -> vk::Result {
    let semaphores = slice(info.p_semaphores, info.semaphore_count);
    let values = slice(info.p_values, info.semaphore_count);
    let all = !info.flags.contains(vk::SemaphoreWaitFlags::ANY);
    wait(monitor, semaphores, all, timeout, |index, semaphore| semaphore.value() >= values[index])
}
