//! Barriers and events. Memory is coherent and images have one layout, so stages and accesses do not matter.

use crate::ffi::{Group, Handle, entry_points, slice};
use crate::image::transitions;
use ash::vk;
use scoria_runtime::command::Command;

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCmdPipelineBarrier(
            commands, _from, _to, _flags, _global_count, _globals, _buffer_count, _buffers, image_count, images
        ) => {
            commands.get_mut().push(Command::Barrier);
            commands.get_mut().transfer(transitions!(slice(images, image_count)));
        };
        PFN_vkCmdSetEvent(commands, event, _stages) => commands.get_mut().push(Command::SetEvent(event.get().clone()));
        PFN_vkCmdResetEvent(commands, event, _stages) =>
            commands.get_mut().push(Command::ResetEvent(event.get().clone()));
        PFN_vkCmdWaitEvents(
            commands, count, events, _from, _to, _global_count, _globals, _buffer_count, _buffers, image_count, images
        ) => {
            wait_for_events(commands, slice(events, count));
            commands.get_mut().transfer(transitions!(slice(images, image_count)));
        };
    }
    VK_VERSION_1_3 | VK_KHR_synchronization2 {
        PFN_vkCmdPipelineBarrier2(commands, info) => {
            commands.get_mut().push(Command::Barrier);
            change_layouts(commands, &*info);
        };
        PFN_vkCmdSetEvent2(commands, event, _info) => commands.get_mut().push(Command::SetEvent(event.get().clone()));
        PFN_vkCmdResetEvent2(commands, event, _stages) =>
            commands.get_mut().push(Command::ResetEvent(event.get().clone()));
        PFN_vkCmdWaitEvents2(commands, count, events, infos) => {
            wait_for_events(commands, slice(events, count));
            slice(infos, count).iter().for_each(|info| change_layouts(commands, info));
        };
    }
};

unsafe fn change_layouts(commands: vk::CommandBuffer, info: &vk::DependencyInfo) {
    commands.get_mut().transfer(transitions!(slice(info.p_image_memory_barriers, info.image_memory_barrier_count)));
}

unsafe fn wait_for_events(commands: vk::CommandBuffer, events: &[vk::Event]) {
    events.iter().for_each(|event| commands.get_mut().push(Command::WaitEvent(event.get().clone())));
}
