//! Commands that bind descriptors and push constants.

use crate::descriptor;
use crate::ffi::{Group, Handle, entry_points, slice};
use crate::pipeline::{GRAPHICS_STAGES, RAY_STAGES};
use ash::vk::{self, PipelineBindPoint as Point, ShaderStageFlags as Stages};
use scoria_compiler::abi::MAX_PUSH_BYTES;
use scoria_runtime::command::BoundResources;
use std::ffi::c_void;

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCmdBindDescriptorSets(commands, point, layout, first, count, sets, offset_count, offsets) => {
            let bindings = commands.get_mut().bindings(point);
            bind_sets(bindings, layout, first, slice(sets, count), slice(offsets, offset_count));
        };
        PFN_vkCmdPushConstants(commands, _layout, stages, offset, size, data) =>
            push_constants(commands, stages, offset, slice(data.cast(), size));
    }
    VK_VERSION_1_4 | VK_KHR_push_descriptor {
        PFN_vkCmdPushDescriptorSetKHR(commands, point, layout, index, count, writes) =>
            push_set(commands.get_mut().bindings(point), layout, index, slice(writes, count));
        PFN_vkCmdPushDescriptorSetWithTemplateKHR(commands, template, layout, index, data) =>
            push_template(commands, template, layout, index, data);
    }
    VK_VERSION_1_4 | VK_KHR_maintenance6 {
        PFN_vkCmdBindDescriptorSets2KHR(commands, info) => {
            let info = &*info;
            let sets = slice(info.p_descriptor_sets, info.descriptor_set_count);
            let offsets = slice(info.p_dynamic_offsets, info.dynamic_offset_count);
            for point in bind_points(info.stage_flags) {
                bind_sets(commands.get_mut().bindings(point), info.layout, info.first_set, sets, offsets);
            }
        };
        PFN_vkCmdPushConstants2KHR(commands, info) =>
            push_constants(commands, (*info).stage_flags, (*info).offset, slice((*info).p_values.cast(), (*info).size));
        PFN_vkCmdPushDescriptorSet2KHR(commands, info) => {
            let info = &*info;
            let writes = slice(info.p_descriptor_writes, info.descriptor_write_count);
            for point in bind_points(info.stage_flags) {
                push_set(commands.get_mut().bindings(point), info.layout, info.set, writes);
            }
        };
        PFN_vkCmdPushDescriptorSetWithTemplate2KHR(commands, info) =>
            push_template(commands, (*info).descriptor_update_template, (*info).layout, (*info).set, (*info).p_data);
    }
    VK_EXT_descriptor_buffer {
        PFN_vkCmdBindDescriptorBuffersEXT(commands, count, infos) =>
            commands.get_mut().descriptor_buffers = slice(infos, count).iter().map(|info| info.address).collect();
        PFN_vkCmdSetDescriptorBufferOffsetsEXT(commands, point, layout, first, count, indices, offsets) =>
            bind_addresses(commands, point, layout, first, slice(indices, count), slice(offsets, count));
        PFN_vkCmdSetDescriptorBufferOffsets2EXT(commands, info) => {
            let info = &*info;
            let indices = slice(info.p_buffer_indices, info.set_count);
            for point in bind_points(info.stage_flags) {
                bind_addresses(commands, point, info.layout, info.first_set, indices, slice(info.p_offsets, info.set_count));
            }
        };
        PFN_vkCmdBindDescriptorBufferEmbeddedSamplersEXT(commands, point, layout, index) =>
            commands.get_mut().bindings(point).bind_embedded_samplers(layout.get(), index as usize);
        PFN_vkCmdBindDescriptorBufferEmbeddedSamplers2EXT(commands, info) => {
            for point in bind_points((*info).stage_flags) {
                commands.get_mut().bindings(point).bind_embedded_samplers((*info).layout.get(), (*info).set as usize);
            }
        };
    }
};

pub fn bind_points(stages: Stages) -> impl Iterator<Item = Point> {
    let points =
        [(Point::GRAPHICS, GRAPHICS_STAGES), (Point::COMPUTE, Stages::COMPUTE), (Point::RAY_TRACING_KHR, RAY_STAGES)];
    points.into_iter().filter_map(move |(point, its_stages)| stages.intersects(its_stages).then_some(point))
}

unsafe fn bind_sets(
    bindings: &mut BoundResources,
    layout: vk::PipelineLayout,
    first: u32,
    sets: &[vk::DescriptorSet],
    offsets: &[u32],
) {
    let mut offsets = offsets.iter().copied();
    for (index, set) in (first as usize..).zip(sets) {
        if let Some(set) = set.try_get() {
            bindings.bind_set(layout.get(), index, set, &mut offsets);
        }
    }
}

unsafe fn bind_addresses(
    commands: vk::CommandBuffer,
    point: Point,
    layout: vk::PipelineLayout,
    first: u32,
    buffer_indices: &[u32],
    offsets: &[u64],
) {
    let commands = commands.get_mut();
    for ((index, &buffer), &offset) in (first as usize..).zip(buffer_indices).zip(offsets) {
        match commands.descriptor_buffers.get(buffer as usize) {
            Some(&address) => commands.bindings(point).bind_address(layout.get(), index, address + offset),
            None => log::error!("set {index} is not bound, because descriptor buffer {buffer} is not"),
        }
    }
}

unsafe fn push_constants(commands: vk::CommandBuffer, stages: Stages, offset: u32, bytes: &[u8]) {
    if offset as usize + bytes.len() > MAX_PUSH_BYTES {
        return log::error!("push constants are skipped, because they end past the limit of {MAX_PUSH_BYTES} bytes");
    }
    bind_points(stages).for_each(|point| commands.get_mut().push_constants(point, offset, bytes));
}

unsafe fn push_set(
    bindings: &mut BoundResources,
    layout: vk::PipelineLayout,
    index: u32,
    writes: &[vk::WriteDescriptorSet],
) {
    let set = bindings.push_set(layout.get(), index as usize);
    writes.iter().for_each(|write| descriptor::write(set, write));
}

unsafe fn push_template(
    commands: vk::CommandBuffer,
    template: vk::DescriptorUpdateTemplate,
    layout: vk::PipelineLayout,
    index: u32,
    data: *const c_void,
) {
    let template = template.get();
    template.apply(commands.get_mut().bindings(template.bind_point).push_set(layout.get(), index as usize), data);
}
