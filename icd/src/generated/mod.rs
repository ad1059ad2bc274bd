//! Device-generated commands. When the queue comes to them, it reads the program's buffer and records what that
//! describes, as a secondary command buffer that starts with the state of its primary.

mod execution_set;
mod layout;

use crate::ffi::{Group, Handle, entry_points};
use crate::headers as vk;
use crate::memory::{requirements, write_requirements};
use scoria_runtime::command::Command;
use scoria_runtime::span::Span;

pub const TABLES: &[&[Group]] = &[ENTRY_POINTS, execution_set::ENTRY_POINTS, layout::ENTRY_POINTS];

const ENTRY_POINTS: &[Group] = entry_points! {
    VK_EXT_device_generated_commands {
        // Nothing is prepared ahead, so that needs no memory.
        PFN_vkGetGeneratedCommandsMemoryRequirementsEXT(_device, _info, out) =>
            write_requirements(requirements(0), &mut *out);
        PFN_vkCmdPreprocessGeneratedCommandsEXT(_commands, _info, _state) => ();
        PFN_vkCmdExecuteGeneratedCommandsEXT(commands, _is_preprocessed, info) => execute(commands, &*info);
    }
};

unsafe fn execute(commands: vk::CommandBuffer, info: &vk::GeneratedCommandsInfoEXT) {
    let vk::GeneratedCommandsInfoEXT { max_sequence_count, max_draw_count, indirect_execution_set, .. } = *info;
    let layout = info.indirect_commands_layout.get().clone();
    let sequences = Span::new(info.indirect_address, info.indirect_address_size);
    let count = (info.sequence_count_address != 0).then(|| Span::new(info.sequence_count_address, 4));
    let state = commands.get().fork();
    let generate = move || {
        let count = count.and_then(|count| count.read::<u32>(0)).unwrap_or(u32::MAX).min(max_sequence_count);
        let mut generated = state.fork();
        for index in 0..count {
            if layout.record(&mut generated, sequences, index, indirect_execution_set, max_draw_count).is_none() {
                log::error!("generated commands end at sequence {index}, which is damaged or outside their buffer");
                break;
            }
        }
        generated.into_recording()
    };
    commands.get_mut().push(Command::Generate(Box::new(generate)));
}
