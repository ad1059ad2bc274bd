//! The commands that set dynamic state.

use super::recording::place;
use crate::ffi::{Group, Handle, entry_points, find, slice};
use ash::vk;
use scoria_runtime::state::{
    AdvancedBlend, BlendEquation, DynamicState, FixedState, MAX_COLOR_ATTACHMENTS, MAX_VIEWPORTS, SampleLocations,
    StencilOps,
};

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCmdSetViewport(commands, first, count, viewports) =>
            place(&mut state(commands).viewports, first, slice(viewports, count).iter().copied());
        PFN_vkCmdSetScissor(commands, first, count, scissors) =>
            place(&mut state(commands).scissors, first, slice(scissors, count).iter().copied());
        PFN_vkCmdSetLineWidth(commands, width) => state(commands).line_width = width;
        PFN_vkCmdSetDepthBias(commands, constant, clamp, slope) =>
            set_depth_bias(state(commands), [constant, clamp, slope], None);
        PFN_vkCmdSetBlendConstants(commands, constants) => state(commands).blend_constants = *constants;
        PFN_vkCmdSetDepthBounds(commands, least, most) => state(commands).depth_bounds = [least, most];
        PFN_vkCmdSetStencilCompareMask(commands, faces, mask) =>
            set_faces(&mut state(commands).stencil_compare_masks, faces, mask);
        PFN_vkCmdSetStencilWriteMask(commands, faces, mask) =>
            set_faces(&mut state(commands).stencil_write_masks, faces, mask);
        PFN_vkCmdSetStencilReference(commands, faces, reference) =>
            set_faces(&mut state(commands).stencil_references, faces, reference);
    }
    VK_VERSION_1_3 | VK_EXT_extended_dynamic_state | VK_EXT_shader_object {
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
            set_faces(&mut state(commands).stencil_ops, faces, StencilOps { fail_op, pass_op, depth_fail_op, compare_op });
    }
    VK_VERSION_1_3 | VK_EXT_extended_dynamic_state2 | VK_EXT_shader_object {
        PFN_vkCmdSetRasterizerDiscardEnable(commands, enable) => state(commands).rasterizer_discard = enable != 0;
        PFN_vkCmdSetDepthBiasEnable(commands, enable) => state(commands).depth_bias_enable = enable != 0;
        PFN_vkCmdSetPrimitiveRestartEnable(commands, enable) => state(commands).primitive_restart = enable != 0;
    }
    VK_EXT_extended_dynamic_state2 | VK_EXT_shader_object {
        PFN_vkCmdSetLogicOpEXT(commands, op) => fixed(commands).logic_op = op;
        PFN_vkCmdSetPatchControlPointsEXT(commands, points) => fixed(commands).patch_control_points = points;
    }
    VK_EXT_extended_dynamic_state3 | VK_EXT_shader_object {
        PFN_vkCmdSetTessellationDomainOriginEXT(commands, origin) => fixed(commands).domain_origin = origin;
        PFN_vkCmdSetRasterizationStreamEXT(commands, stream) => fixed(commands).rasterization_stream = stream;
        PFN_vkCmdSetProvokingVertexModeEXT(commands, mode) =>
            fixed(commands).provoking_last = mode == vk::ProvokingVertexModeEXT::LAST_VERTEX;
        PFN_vkCmdSetDepthClipNegativeOneToOneEXT(commands, enable) => state(commands).negative_one_to_one = enable != 0;
        PFN_vkCmdSetDepthClampEnableEXT(commands, enable) => state(commands).depth_clamp = enable != 0;
        PFN_vkCmdSetDepthClipEnableEXT(commands, enable) => state(commands).depth_clip = Some(enable != 0);
        PFN_vkCmdSetPolygonModeEXT(commands, mode) => fixed(commands).polygon_mode = mode;
        PFN_vkCmdSetLineRasterizationModeEXT(commands, mode) => fixed(commands).line_mode = mode;
        PFN_vkCmdSetLineStippleEnableEXT(commands, enable) => fixed(commands).line_stipple = enable != 0;
        PFN_vkCmdSetRasterizationSamplesEXT(commands, samples) => fixed(commands).samples = samples.as_raw();
        PFN_vkCmdSetSampleMaskEXT(commands, _samples, mask) =>
            state(commands).masked_samples = mask.as_ref().map_or(0, |mask| !mask);
        PFN_vkCmdSetSampleLocationsEnableEXT(commands, enable) => state(commands).sample_locations_enable = enable != 0;
        PFN_vkCmdSetAlphaToCoverageEnableEXT(commands, enable) => fixed(commands).alpha_to_coverage = enable != 0;
        PFN_vkCmdSetAlphaToOneEnableEXT(commands, enable) => fixed(commands).alpha_to_one = enable != 0;
        PFN_vkCmdSetLogicOpEnableEXT(commands, enable) => fixed(commands).logic_op_enable = enable != 0;
        PFN_vkCmdSetColorBlendEnableEXT(commands, first, count, enables) =>
            place(&mut fixed(commands).blend_enables, first, slice(enables, count).iter().map(|&enable| enable != 0));
        PFN_vkCmdSetColorBlendEquationEXT(commands, first, count, equations) =>
            place(&mut fixed(commands).blend_equations, first, slice(equations, count).iter().map(blend_equation));
        PFN_vkCmdSetColorBlendAdvancedEXT(commands, first, count, blends) =>
            place(&mut fixed(commands).blend_equations, first, slice(blends, count).iter().map(advanced_equation));
        PFN_vkCmdSetColorWriteMaskEXT(commands, first, count, masks) =>
            place(&mut fixed(commands).write_masks, first, slice(masks, count).iter().copied());
    }
    // After a barrier any draw may read an attachment as a texture, so none needs to announce it.
    VK_EXT_attachment_feedback_loop_dynamic_state {
        PFN_vkCmdSetAttachmentFeedbackLoopEnableEXT(_commands, _aspects) => ();
    }
    VK_VERSION_1_4 | VK_KHR_line_rasterization | VK_EXT_line_rasterization {
        PFN_vkCmdSetLineStippleKHR(commands, factor, pattern) => {
            let state = state(commands);
            state.line_stipple_factor = factor;
            state.line_stipple_pattern = pattern;
        };
    }
    VK_EXT_depth_bias_control {
        PFN_vkCmdSetDepthBias2EXT(commands, info) => {
            let info = &*info;
            let factors = [info.depth_bias_constant_factor, info.depth_bias_clamp, info.depth_bias_slope_factor];
            set_depth_bias(state(commands), factors, find(info.p_next));
        };
    }
    VK_EXT_sample_locations {
        PFN_vkCmdSetSampleLocationsEXT(commands, info) => state(commands).sample_locations = sample_locations(&*info);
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

/// Those of the first pixel, since the grid has only one.
pub unsafe fn sample_locations(info: &vk::SampleLocationsInfoEXT) -> SampleLocations {
    SampleLocations::nearest(slice(info.p_sample_locations, info.sample_locations_count).iter().map(|it| [it.x, it.y]))
}

unsafe fn state<'a>(commands: vk::CommandBuffer) -> &'a mut DynamicState {
    commands.get_mut().graphics.state()
}

unsafe fn fixed<'a>(commands: vk::CommandBuffer) -> &'a mut FixedState {
    commands.get_mut().graphics.fixed_state()
}

fn set_faces<T: Copy>(places: &mut [T; 2], faces: vk::StencilFaceFlags, value: T) {
    for (place, face) in places.iter_mut().zip([vk::StencilFaceFlags::FRONT, vk::StencilFaceFlags::BACK]) {
        if faces.contains(face) {
            *place = value;
        }
    }
}

fn blend_equation(equation: &vk::ColorBlendEquationEXT) -> BlendEquation {
    BlendEquation {
        color: (equation.src_color_blend_factor, equation.dst_color_blend_factor, equation.color_blend_op),
        alpha: (equation.src_alpha_blend_factor, equation.dst_alpha_blend_factor, equation.alpha_blend_op),
        advanced: AdvancedBlend::default(),
    }
}

fn advanced_equation(blend: &vk::ColorBlendAdvancedEXT) -> BlendEquation {
    let terms = (vk::BlendFactor::ZERO, vk::BlendFactor::ZERO, blend.advanced_blend_op);
    let advanced = AdvancedBlend {
        straight_source: blend.src_premultiplied == 0,
        straight_destination: blend.dst_premultiplied == 0,
        overlap: blend.blend_overlap,
    };
    BlendEquation { color: terms, alpha: terms, advanced }
}

pub fn set_depth_bias(
    state: &mut DynamicState,
    [constant, clamp, slope]: [f32; 3],
    units: Option<&vk::DepthBiasRepresentationInfoEXT>,
) {
    let units = units.copied().unwrap_or_default();
    state.depth_bias_constant = constant;
    state.depth_bias_clamp = clamp;
    state.depth_bias_slope = slope;
    state.depth_bias_representation = units.depth_bias_representation;
    state.depth_bias_is_exact = units.depth_bias_exact != 0;
}
