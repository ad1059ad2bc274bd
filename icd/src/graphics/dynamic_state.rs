//! The commands that set dynamic state.

use super::recording::place;
use crate::ffi::{Group, Handle, entry_points, slice};
use ash::vk;
use scoria_runtime::state::{DynamicState, MAX_COLOR_ATTACHMENTS, MAX_VIEWPORTS};

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCmdSetViewport(commands, first, count, viewports) =>
            place(&mut state(commands).viewports, first, slice(viewports, count).iter().copied());
        PFN_vkCmdSetScissor(commands, first, count, scissors) =>
            place(&mut state(commands).scissors, first, slice(scissors, count).iter().copied());
        PFN_vkCmdSetLineWidth(commands, width) => state(commands).line_width = width;
        PFN_vkCmdSetDepthBias(commands, constant, clamp, slope) => {
            let state = state(commands);
            state.depth_bias_constant = constant;
            state.depth_bias_clamp = clamp;
            state.depth_bias_slope = slope;
        };
        PFN_vkCmdSetBlendConstants(commands, constants) => state(commands).blend_constants = *constants;
        PFN_vkCmdSetDepthBounds(commands, least, most) => state(commands).depth_bounds = [least, most];
        PFN_vkCmdSetStencilCompareMask(commands, faces, mask) =>
            stencil(commands, faces).for_each(|face| face.compare_mask = mask);
        PFN_vkCmdSetStencilWriteMask(commands, faces, mask) =>
            stencil(commands, faces).for_each(|face| face.write_mask = mask);
        PFN_vkCmdSetStencilReference(commands, faces, reference) =>
            stencil(commands, faces).for_each(|face| face.reference = reference);
    }
    VK_VERSION_1_3 | VK_EXT_extended_dynamic_state {
        PFN_vkCmdSetCullMode(commands, mode) => state(commands).cull_mode = mode;
        PFN_vkCmdSetFrontFace(commands, face) => state(commands).front_face = face;
        PFN_vkCmdSetPrimitiveTopology(commands, topology) => state(commands).topology = topology;
        PFN_vkCmdSetViewportWithCount(commands, count, viewports) => {
            let state = state(commands);
            state.viewport_count = count.min(MAX_VIEWPORTS as u32);
            place(&mut state.viewports, 0, slice(viewports, count).iter().copied());
        };
        PFN_vkCmdSetScissorWithCount(commands, count, scissors) =>
            place(&mut state(commands).scissors, 0, slice(scissors, count).iter().copied());
        PFN_vkCmdSetDepthTestEnable(commands, enable) => state(commands).depth_test = enable != 0;
        PFN_vkCmdSetDepthWriteEnable(commands, enable) => state(commands).depth_write = enable != 0;
        PFN_vkCmdSetDepthCompareOp(commands, compare) => state(commands).depth_compare = compare;
        PFN_vkCmdSetDepthBoundsTestEnable(commands, enable) => state(commands).depth_bounds_test = enable != 0;
        PFN_vkCmdSetStencilTestEnable(commands, enable) => state(commands).stencil_test = enable != 0;
        PFN_vkCmdSetStencilOp(commands, faces, fail_op, pass_op, depth_fail_op, compare_op) =>
            for face in stencil(commands, faces) {
                *face = vk::StencilOpState { fail_op, pass_op, depth_fail_op, compare_op, ..*face };
            };
    }
    VK_VERSION_1_3 | VK_EXT_extended_dynamic_state2 {
        PFN_vkCmdSetRasterizerDiscardEnable(commands, enable) => state(commands).rasterizer_discard = enable != 0;
        PFN_vkCmdSetDepthBiasEnable(commands, enable) => state(commands).depth_bias_enable = enable != 0;
        PFN_vkCmdSetPrimitiveRestartEnable(commands, enable) => state(commands).primitive_restart = enable != 0;
    }
    // Vulkan requires these functions to exist, although no program may call them while their features are off.
    VK_EXT_extended_dynamic_state2 {
        PFN_vkCmdSetLogicOpEXT(_commands, _op) => log::error!("the device has no extendedDynamicState2LogicOp");
        PFN_vkCmdSetPatchControlPointsEXT(_commands, _points) =>
            log::error!("the device has no extendedDynamicState2PatchControlPoints");
    }
    VK_KHR_line_rasterization | VK_EXT_line_rasterization {
        PFN_vkCmdSetLineStippleKHR(commands, factor, pattern) => {
            let state = state(commands);
            state.line_stipple_factor = factor;
            state.line_stipple_pattern = pattern;
        };
    }
    VK_EXT_color_write_enable {
        PFN_vkCmdSetColorWriteEnableEXT(commands, count, enables) =>
            state(commands).color_write_disable = disabled_attachments(slice(enables, count));
    }
};

/// A bit for each colour attachment that is not enabled.
pub fn disabled_attachments(enables: &[vk::Bool32]) -> u32 {
    (0..MAX_COLOR_ATTACHMENTS).zip(enables).map(|(index, &enable)| u32::from(enable == 0) << index).sum()
}

unsafe fn state<'a>(commands: vk::CommandBuffer) -> &'a mut DynamicState {
    commands.get_mut().graphics.state()
}

unsafe fn stencil<'a>(
    commands: vk::CommandBuffer,
    faces: vk::StencilFaceFlags,
) -> impl Iterator<Item = &'a mut vk::StencilOpState> {
    let both = state(commands).stencil.iter_mut().zip([vk::StencilFaceFlags::FRONT, vk::StencilFaceFlags::BACK]);
    both.filter_map(move |(state, face)| faces.contains(face).then_some(state))
}
