//! Barriers and events. Memory is coherent and images have one layout, so stages, accesses and layouts do not matter.

use crate::ffi::{Group, Handle, entry_points, slice};
use ash::vk;
use scoria_runtime::command::Command;

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCmdPipelineBarrier(
            commands, _from, _to, _flags, _global_count, _globals, _buffer_count, _buffers, _image_count, _images
        ) => commands.get_mut().push(Command::Barrier);
        PFN_vkCmdSetEvent(commands, event, _stages) => commands.get_mut().push(Command::SetEvent(event.get().clone()));
        PFN_vkCmdResetEvent(commands, event, _stages) =>
            commands.get_mut().push(Command::ResetEvent(event.get().clone()));
        PFN_vkCmdWaitEvents(
            commands, count, events, _from, _to, _global_count, _globals, _buffer_count, _buffers, _image_count, _images
        ) => wait_for_events(commands, slice(events, count));
    }
    VK_VERSION_1_3 | VK_KHR_synchronization2 {
        PFN_vkCmdPipelineBarrier2(commands, _info) => commands.get_mut().push(Command::Barrier);
        PFN_vkCmdSetEvent2(commands, event, _info) => commands.get_mut().push(Command::SetEvent(event.get().clone()));
        PFN_vkCmdResetEvent2(commands, event, _stages) =>
            commands.get_mut().push(Command::ResetEvent(event.get().clone()));
        PFN_vkCmdWaitEvents2(commands, count, events, _infos) => wait_for_events(commands, slice(events, count));
    }
};

unsafe fn wait_for_events(commands: vk::CommandBuffer, events: &[vk::Event]) {
    events.iter().for_each(|event| commands.get_mut().push(Command::WaitEvent(event.get().clone())));
}
