//! The program's debug labels, which only the trace shows.

use crate::ffi::{Group, Handle, entry_points};
use crate::queue::submit;
use ash::vk;
use scoria_runtime::command::Command;
use scoria_runtime::queue::Submission;
use scoria_runtime::trace;

/// The loader provides this extension itself, and passes on the commands that a driver has.
pub const EXTENSION: &str = "VK_EXT_debug_utils";

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_EXT_debug_utils {
        PFN_vkCmdBeginDebugUtilsLabelEXT(commands, label) => in_commands(commands, label.as_ref());
        PFN_vkCmdEndDebugUtilsLabelEXT(commands) => in_commands(commands, None);
        PFN_vkQueueBeginDebugUtilsLabelEXT(queue, label) => in_queue(queue, label.as_ref());
        PFN_vkQueueEndDebugUtilsLabelEXT(queue) => in_queue(queue, None);
    }
};

unsafe fn name(label: &vk::DebugUtilsLabelEXT) -> Box<str> {
    label.label_name_as_c_str().unwrap_or_default().to_string_lossy().into()
}

unsafe fn in_commands(commands: vk::CommandBuffer, label: Option<&vk::DebugUtilsLabelEXT>) {
    if trace::is_on() {
        commands.get_mut().push(Command::Label(label.map(|label| name(label))));
    }
}

unsafe fn in_queue(queue: vk::Queue, label: Option<&vk::DebugUtilsLabelEXT>) {
    if trace::is_on() {
        let name = label.map(|label| name(label));
        let callback = Box::new(move || trace::label(name.as_deref()));
        // A lost device shows at the next submission.
        _ = submit(
            queue.get(),
            vec![Submission { callback: Some(callback), ..Submission::default() }],
            vk::Fence::null(),
        );
    }
}
