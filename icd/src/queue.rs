//! Queues and submission.

use crate::error::wait_error;
use crate::ffi::{Group, Handle, VkResult, entry_points, find, object, slice};
use crate::sharing::Importable;
use ash::vk;
use scoria_runtime::command::Recording;
use scoria_runtime::queue::{Queue, Submission};
use scoria_runtime::sync::Semaphore;
use std::sync::Arc;

object!(vk::Queue => Queue);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkQueueSubmit(queue, count, infos, fence) =>
            submit(queue.get(), slice(infos, count).iter().map(|info| batch(info)).collect(), fence);
        PFN_vkQueueWaitIdle(queue) => queue.get().wait_idle().map_err(wait_error);
    }
    VK_VERSION_1_3 | VK_KHR_synchronization2 {
        PFN_vkQueueSubmit2(queue, count, infos, fence) =>
            submit(queue.get(), slice(infos, count).iter().map(|info| batch2(info)).collect(), fence);
    }
};

pub unsafe fn submit(queue: &Queue, mut batches: Vec<Submission>, fence: vk::Fence) -> VkResult<()> {
    let mut last = batches.pop().unwrap_or_default();
    last.fence = fence.try_get().map(Importable::current);
    batches.into_iter().chain([last]).try_for_each(|batch| queue.submit(batch)).map_err(wait_error)
}

unsafe fn batch2(info: &vk::SubmitInfo2) -> Submission {
    let wait = |info: &vk::SemaphoreSubmitInfo| (info.semaphore.get().consume(), info.value);
    let signal = |info: &vk::SemaphoreSubmitInfo| (info.semaphore.get().current(), info.value);
    let buffers = slice(info.p_command_buffer_infos, info.command_buffer_info_count);
    Submission {
        waits: slice(info.p_wait_semaphore_infos, info.wait_semaphore_info_count).iter().map(wait).collect(),
        recordings: recordings(buffers.iter().map(|info| info.command_buffer)).collect(),
        signals: slice(info.p_signal_semaphore_infos, info.signal_semaphore_info_count).iter().map(signal).collect(),
        ..Submission::default()
    }
}

unsafe fn batch(info: &vk::SubmitInfo) -> Submission {
    let timeline = find::<vk::TimelineSemaphoreSubmitInfo>(info.p_next).copied().unwrap_or_default();
    Submission {
        waits: with_values(
            Importable::consume,
            slice(info.p_wait_semaphores, info.wait_semaphore_count),
            slice(timeline.p_wait_semaphore_values, timeline.wait_semaphore_value_count),
        ),
        recordings: recordings(slice(info.p_command_buffers, info.command_buffer_count).iter().copied()).collect(),
        signals: with_values(
            Importable::current,
            slice(info.p_signal_semaphores, info.signal_semaphore_count),
            slice(timeline.p_signal_semaphore_values, timeline.signal_semaphore_value_count),
        ),
        ..Submission::default()
    }
}

/// The values may be missing where all the semaphores are binary.
pub unsafe fn with_values(
    select: fn(&Importable<Semaphore>) -> Semaphore,
    semaphores: &[vk::Semaphore],
    values: &[u64],
) -> Vec<(Semaphore, u64)> {
    let values = values.iter().copied().chain(std::iter::repeat(0));
    semaphores.iter().map(|semaphore| select(semaphore.get())).zip(values).collect()
}

pub unsafe fn recordings(buffers: impl Iterator<Item = vk::CommandBuffer>) -> impl Iterator<Item = Arc<Recording>> {
    buffers.filter_map(|buffer| {
        let recording = buffer.get().recording();
        if recording.is_none() {
            log::error!("a command buffer is skipped, because vkEndCommandBuffer has not been called for it");
        }
        recording
    })
}
