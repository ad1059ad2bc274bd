//! Vertex and index buffers, draws, and transform feedback.

use super::recording::{place, record};
use crate::buffer::span;
use crate::ffi::{Group, Handle, entry_points, slice};
use ash::vk::{self, WHOLE_SIZE};
use scoria_runtime::command::CommandBuffer;
use scoria_runtime::graphics::{Calls, GraphicsCommand, Indirect};
use scoria_runtime::span::Span;
use scoria_runtime::state::{DrawCall, MAX_CAPTURE_BUFFERS};
use std::ptr::null;

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCmdBindVertexBuffers(commands, first, count, buffers, offsets) =>
            bind_vertices(commands, first, spans(count, buffers, offsets, null()), &[]);
        PFN_vkCmdBindIndexBuffer(commands, buffer, offset, kind) =>
            bind_indices(commands.get_mut(), span(buffer, offset, WHOLE_SIZE), kind);
        PFN_vkCmdDraw(commands, count, instances, first, first_instance) =>
            draw(commands, Calls::One(DrawCall { first, count, first_instance, instances, ..DrawCall::default() }));
        PFN_vkCmdDrawIndexed(commands, count, instances, first, base, first_instance) => {
            let call = DrawCall { first, count, vertex_offset: Some(base), first_instance, instances, draw_index: 0 };
            draw(commands, Calls::One(call))
        };
        PFN_vkCmdDrawIndirect(commands, buffer, offset, max_count, stride) => {
            let arguments = span(buffer, offset, WHOLE_SIZE);
            draw_indirect(commands, Indirect { arguments, stride, indexed: false, max_count, count: None })
        };
        PFN_vkCmdDrawIndexedIndirect(commands, buffer, offset, max_count, stride) => {
            let arguments = span(buffer, offset, WHOLE_SIZE);
            draw_indirect(commands, Indirect { arguments, stride, indexed: true, max_count, count: None })
        };
    }
    VK_VERSION_1_2 | VK_KHR_draw_indirect_count {
        PFN_vkCmdDrawIndirectCount(commands, buffer, offset, count_buffer, count_offset, max_count, stride) => {
            let arguments = span(buffer, offset, WHOLE_SIZE);
            let count = counter(count_buffer, count_offset);
            draw_indirect(commands, Indirect { arguments, stride, indexed: false, max_count, count: Some(count) })
        };
        PFN_vkCmdDrawIndexedIndirectCount(commands, buffer, offset, count_buffer, count_offset, max_count, stride) => {
            let arguments = span(buffer, offset, WHOLE_SIZE);
            let count = counter(count_buffer, count_offset);
            draw_indirect(commands, Indirect { arguments, stride, indexed: true, max_count, count: Some(count) })
        };
    }
    VK_VERSION_1_3 | VK_EXT_extended_dynamic_state | VK_EXT_shader_object {
        PFN_vkCmdBindVertexBuffers2(commands, first, count, buffers, offsets, sizes, strides) =>
            bind_vertices(commands, first, spans(count, buffers, offsets, sizes), slice(strides, count));
    }
    VK_VERSION_1_4 | VK_KHR_maintenance5 {
        PFN_vkCmdBindIndexBuffer2KHR(commands, buffer, offset, size, kind) =>
            bind_indices(commands.get_mut(), span(buffer, offset, size), kind);
    }
    VK_EXT_primitive_restart_index {
        PFN_vkCmdSetPrimitiveRestartIndexEXT(commands, index) =>
            commands.get_mut().graphics.buffers().restart_index = index;
    }
    VK_EXT_multi_draw {
        PFN_vkCmdDrawMultiEXT(commands, count, infos, instances, first_instance, stride) => {
            let calls = strided(infos, count, stride).map(|(draw_index, info)| {
                let vk::MultiDrawInfoEXT { first_vertex: first, vertex_count: count } = info;
                DrawCall { first, count, vertex_offset: None, first_instance, instances, draw_index }
            });
            draw(commands, Calls::Many(calls.collect()))
        };
        PFN_vkCmdDrawMultiIndexedEXT(commands, count, infos, instances, first_instance, stride, shared_base) => {
            // With a shared vertex offset the records may be too short to hold their own.
            let calls = strided(infos.cast::<[u32; 2]>(), count, stride).map(|(draw_index, [first, count])| {
                let own_base = || (*infos.byte_add(draw_index as usize * stride as usize)).vertex_offset;
                let vertex_offset = Some(shared_base.as_ref().copied().unwrap_or_else(own_base));
                DrawCall { first, count, vertex_offset, first_instance, instances, draw_index }
            });
            draw(commands, Calls::Many(calls.collect()))
        };
    }
    VK_EXT_mesh_shader {
        PFN_vkCmdDrawMeshTasksEXT(commands, x, y, z) => draw(commands, Calls::Grid([x, y, z]));
        PFN_vkCmdDrawMeshTasksIndirectEXT(commands, buffer, offset, max_count, stride) => {
            let arguments = span(buffer, offset, WHOLE_SIZE);
            let grids = Indirect { arguments, stride, indexed: false, max_count, count: None };
            draw(commands, Calls::IndirectGrids(grids.into()))
        };
        PFN_vkCmdDrawMeshTasksIndirectCountEXT(commands, buffer, offset, count_buffer, count_offset, max_count, stride) => {
            let arguments = span(buffer, offset, WHOLE_SIZE);
            let count = Some(counter(count_buffer, count_offset));
            draw(commands, Calls::IndirectGrids(Indirect { arguments, stride, indexed: false, max_count, count }.into()))
        };
    }
    VK_EXT_transform_feedback {
        PFN_vkCmdBindTransformFeedbackBuffersEXT(commands, first, count, buffers, offsets, sizes) =>
            place(&mut commands.get_mut().graphics.capture_buffers, first, spans(count, buffers, offsets, sizes));
        PFN_vkCmdBeginTransformFeedbackEXT(commands, first, count, buffers, offsets) =>
            record(commands, commands.get().graphics.begin_capture(capture_counters(first, count, buffers, offsets)));
        PFN_vkCmdEndTransformFeedbackEXT(commands, first, count, buffers, offsets) =>
            record(commands, GraphicsCommand::EndCapture { counters: capture_counters(first, count, buffers, offsets).into() });
        PFN_vkCmdDrawIndirectByteCountEXT(commands, instances, first_instance, buffer, at, offset, stride) => {
            let counter = counter(buffer, at).into();
            draw(commands, Calls::Captured { counter, offset, stride, first_instance, instances })
        };
    }
};

/// Ranges of buffers, from parallel arrays. Any array may be null.
unsafe fn spans(
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const vk::DeviceSize,
    sizes: *const vk::DeviceSize,
) -> impl Iterator<Item = Span> {
    let or = move |array, index, default| slice(array, count).get(index).copied().unwrap_or(default);
    let buffers = slice(buffers, count).iter().enumerate();
    buffers.map(move |(index, &buffer)| span(buffer, or(offsets, index, 0), or(sizes, index, WHOLE_SIZE)))
}

unsafe fn counter(buffer: vk::Buffer, offset: vk::DeviceSize) -> Span {
    span(buffer, offset, size_of::<u32>() as u64)
}

unsafe fn capture_counters(
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const vk::DeviceSize,
) -> [Span; MAX_CAPTURE_BUFFERS] {
    let mut counters = [Span::default(); MAX_CAPTURE_BUFFERS];
    place(&mut counters, first, spans(count, buffers, offsets, null()));
    counters
}

/// Records that lie `stride` bytes apart, each with its number.
unsafe fn strided<T>(records: *const T, count: u32, stride: u32) -> impl Iterator<Item = (u32, T)> {
    (0..count).map(move |index| (index, records.byte_add(index as usize * stride as usize).read_unaligned()))
}

unsafe fn bind_vertices(commands: vk::CommandBuffer, first: u32, spans: impl Iterator<Item = Span>, strides: &[u64]) {
    let recorder = &mut commands.get_mut().graphics;
    place(&mut recorder.buffers().vertices, first, spans);
    if !strides.is_empty() {
        place(&mut recorder.state().strides, first, strides.iter().map(|&stride| stride as u32));
    }
}

pub fn bind_indices(commands: &mut CommandBuffer, indices: Span, kind: vk::IndexType) {
    let buffers = commands.graphics.buffers();
    buffers.indices = indices;
    buffers.index_bytes = match kind {
        vk::IndexType::UINT8_KHR => 1,
        vk::IndexType::UINT16 => 2,
        _ => 4,
    };
    buffers.restart_index = u32::MAX >> (32 - 8 * buffers.index_bytes);
}

unsafe fn draw_indirect(commands: vk::CommandBuffer, indirect: Indirect) {
    draw(commands, Calls::Indirect(indirect.into()));
}

unsafe fn draw(commands: vk::CommandBuffer, calls: Calls) {
    if commands.get_mut().draw(calls).is_none() {
        log::error!("a draw is skipped, because no graphics pipeline, vertex shader or mesh shader is bound");
    }
}
