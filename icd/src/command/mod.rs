//! Command pools and buffers, and the commands that are not about drawing.

mod barrier;
mod bind;
mod pool;
mod transfer;

use crate::buffer;
use crate::ffi::{Group, Handle, entry_points, object, slice};
use crate::graphics::inherit_rendering;
use crate::queue::recordings;
use ash::vk;
pub use bind::bind_points;
use scoria_runtime::command::{Command, CommandBuffer, Grid};

object!(vk::CommandBuffer => CommandBuffer);

pub const TABLES: &[&[Group]] =
    &[ENTRY_POINTS, barrier::ENTRY_POINTS, bind::ENTRY_POINTS, pool::ENTRY_POINTS, transfer::ENTRY_POINTS];

const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkBeginCommandBuffer(commands, info) => begin(commands, &*info);
        PFN_vkEndCommandBuffer(commands) => commands.get_mut().end();
        PFN_vkCmdExecuteCommands(commands, count, secondaries) => {
            for recording in recordings(slice(secondaries, count).iter().copied()) {
                commands.get_mut().push(Command::Execute(recording));
            }
        };
        PFN_vkCmdDispatch(commands, x, y, z) =>
            commands.get_mut().dispatch(Grid::Direct { base: [0; 3], count: [x, y, z] });
        PFN_vkCmdDispatchIndirect(commands, arguments, offset) =>
            commands.get_mut().dispatch(Grid::Indirect(buffer::span(arguments, offset, vk::WHOLE_SIZE)));
    }
    VK_VERSION_1_1 | VK_KHR_device_group {
        PFN_vkCmdDispatchBase(commands, base_x, base_y, base_z, x, y, z) =>
            commands.get_mut().dispatch(Grid::Direct { base: [base_x, base_y, base_z], count: [x, y, z] });
        // The only valid mask is that of the one device.
        PFN_vkCmdSetDeviceMask(_commands, _mask) => ();
    }
    VK_EXT_conditional_rendering {
        PFN_vkCmdBeginConditionalRenderingEXT(commands, info) => commands.get_mut().push(begin_condition(&*info));
        PFN_vkCmdEndConditionalRenderingEXT(commands) => commands.get_mut().push(Command::EndCondition);
    }
};

/// A secondary runs inside its primary's pass, queries and condition, so it needs little of what it inherits.
unsafe fn begin(commands: vk::CommandBuffer, info: &vk::CommandBufferBeginInfo) {
    commands.get_mut().reset();
    if commands.get().level == vk::CommandBufferLevel::SECONDARY
        && info.flags.contains(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE)
        && let Some(inherited) = info.p_inheritance_info.as_ref()
    {
        inherit_rendering(commands, inherited);
    }
}

unsafe fn begin_condition(info: &vk::ConditionalRenderingBeginInfoEXT) -> Command {
    let inverted = info.flags.contains(vk::ConditionalRenderingFlagsEXT::INVERTED);
    Command::BeginCondition { word: buffer::span(info.buffer, info.offset, vk::WHOLE_SIZE), inverted }
}
