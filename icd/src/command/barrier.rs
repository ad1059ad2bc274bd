//! Barriers and events. Memory is coherent and images have one layout, so stages, accesses and layouts do not matter.
//! All that an image's barrier may have to do is to decode compressed blocks that were written through a view.

use crate::ffi::{Group, Handle, entry_points, slice};
use ash::vk;
use scoria_runtime::command::Command;
use scoria_runtime::transfer::Transfer;

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCmdPipelineBarrier(
            commands, _from, _to, flags, _global_count, _globals, _buffer_count, _buffers, count, images
        ) => {
            commands.get_mut().push(Command::Barrier(flags));
            image_barriers(commands, slice(images, count));
        };
        PFN_vkCmdSetEvent(commands, event, _stages) => commands.get_mut().push(Command::SetEvent(event.get().clone()));
        PFN_vkCmdResetEvent(commands, event, _stages) =>
            commands.get_mut().push(Command::ResetEvent(event.get().clone()));
        PFN_vkCmdWaitEvents(
            commands, count, events, _from, _to, _global_count, _globals, _buffer_count, _buffers, image_count, images
        ) => {
            wait_for_events(commands, slice(events, count));
            image_barriers(commands, slice(images, image_count));
        };
    }
    VK_VERSION_1_3 | VK_KHR_synchronization2 {
        PFN_vkCmdPipelineBarrier2(commands, info) => {
            commands.get_mut().push(Command::Barrier((*info).dependency_flags));
            image_barriers2(commands, &*info);
        };
        PFN_vkCmdSetEvent2(commands, event, _info) => commands.get_mut().push(Command::SetEvent(event.get().clone()));
        PFN_vkCmdResetEvent2(commands, event, _stages) =>
            commands.get_mut().push(Command::ResetEvent(event.get().clone()));
        PFN_vkCmdWaitEvents2(commands, count, events, infos) => {
            wait_for_events(commands, slice(events, count));
            slice(infos, count).iter().for_each(|info| image_barriers2(commands, info));
        };
    }
};

unsafe fn image_barriers(commands: vk::CommandBuffer, barriers: &[vk::ImageMemoryBarrier]) {
    barriers
        .iter()
        .for_each(|it| commands.get_mut().transfer(Transfer::image_barrier(it.image.get(), &it.subresource_range)));
}

unsafe fn image_barriers2(commands: vk::CommandBuffer, info: &vk::DependencyInfo) {
    let barriers = slice(info.p_image_memory_barriers, info.image_memory_barrier_count);
    barriers
        .iter()
        .for_each(|it| commands.get_mut().transfer(Transfer::image_barrier(it.image.get(), &it.subresource_range)));
}

unsafe fn wait_for_events(commands: vk::CommandBuffer, events: &[vk::Event]) {
    events.iter().for_each(|event| commands.get_mut().push(Command::WaitEvent(event.get().clone())));
}
