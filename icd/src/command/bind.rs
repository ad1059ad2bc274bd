//! Commands that bind descriptors and push constants.

use crate::descriptor;
use crate::ffi::{Group, Handle, entry_points, slice};
use ash::vk::{self, ShaderStageFlags as Stages};
use scoria_runtime::command::CommandBuffer;

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCmdBindDescriptorSets(commands, point, layout, first, count, sets, offset_count, offsets) => {
            let mut offsets = slice(offsets, offset_count).iter().copied();
            for (index, set) in (first as usize..).zip(slice(sets, count)) {
                if let Some(set) = set.try_get() {
                    commands.get_mut().bindings(point).bind_set(layout.get(), index, set, &mut offsets);
                }
            }
        };
        PFN_vkCmdPushConstants(commands, _layout, stages, offset, size, data) =>
            push_constants(commands.get_mut(), stages, offset, slice(data.cast(), size));
    }
    VK_KHR_push_descriptor {
        PFN_vkCmdPushDescriptorSetKHR(commands, point, layout, index, count, writes) => {
            let set = commands.get_mut().bindings(point).push_set(layout.get(), index as usize);
            slice(writes, count).iter().for_each(|write| descriptor::write(set, write));
        };
        PFN_vkCmdPushDescriptorSetWithTemplateKHR(commands, template, layout, index, data) => {
            let bindings = commands.get_mut().bindings(template.get().bind_point);
            template.get().apply(bindings.push_set(layout.get(), index as usize), data);
        };
    }
};

fn push_constants(commands: &mut CommandBuffer, stages: Stages, offset: u32, bytes: &[u8]) {
    for (point, its_stages) in
        [(vk::PipelineBindPoint::GRAPHICS, Stages::ALL_GRAPHICS), (vk::PipelineBindPoint::COMPUTE, Stages::COMPUTE)]
    {
        if stages.intersects(its_stages) {
            commands.bindings(point).push_constants(offset as usize, bytes);
        }
    }
}
