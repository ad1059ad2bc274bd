//! Setting by commands all the state that a pipeline would hold.

use ash::ext::{attachment_feedback_loop_dynamic_state, color_write_enable};
use ash::vk::{self, DynamicState as Dynamic};

use crate::graphics::opaque;
use crate::{Commands, Graphics, Pass};

/// What [`Commands::set_state`] sets.
pub const ALL_DYNAMIC_STATES: [Dynamic; 35] = [
    Dynamic::VERTEX_INPUT_EXT,
    Dynamic::PRIMITIVE_TOPOLOGY,
    Dynamic::PRIMITIVE_RESTART_ENABLE,
    Dynamic::PATCH_CONTROL_POINTS_EXT,
    Dynamic::TESSELLATION_DOMAIN_ORIGIN_EXT,
    Dynamic::VIEWPORT_WITH_COUNT,
    Dynamic::SCISSOR_WITH_COUNT,
    Dynamic::DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT,
    Dynamic::DEPTH_CLAMP_ENABLE_EXT,
    Dynamic::DEPTH_CLIP_ENABLE_EXT,
    Dynamic::RASTERIZER_DISCARD_ENABLE,
    Dynamic::RASTERIZATION_STREAM_EXT,
    Dynamic::PROVOKING_VERTEX_MODE_EXT,
    Dynamic::POLYGON_MODE_EXT,
    Dynamic::CULL_MODE,
    Dynamic::FRONT_FACE,
    Dynamic::LINE_WIDTH,
    Dynamic::LINE_RASTERIZATION_MODE_EXT,
    Dynamic::LINE_STIPPLE_ENABLE_EXT,
    Dynamic::DEPTH_BIAS_ENABLE,
    Dynamic::DEPTH_TEST_ENABLE,
    Dynamic::DEPTH_WRITE_ENABLE,
    Dynamic::DEPTH_COMPARE_OP,
    Dynamic::RASTERIZATION_SAMPLES_EXT,
    Dynamic::SAMPLE_MASK_EXT,
    Dynamic::ALPHA_TO_COVERAGE_ENABLE_EXT,
    Dynamic::ALPHA_TO_ONE_ENABLE_EXT,
    Dynamic::LOGIC_OP_ENABLE_EXT,
    Dynamic::LOGIC_OP_EXT,
    Dynamic::BLEND_CONSTANTS,
    Dynamic::COLOR_BLEND_ENABLE_EXT,
    Dynamic::COLOR_BLEND_EQUATION_EXT,
    Dynamic::COLOR_WRITE_MASK_EXT,
    Dynamic::COLOR_WRITE_ENABLE_EXT,
    Dynamic::ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT,
];

impl Commands<'_> {
    /// Sets what `state` says, leaving out its chains, its viewports, depth bias, depth bounds and stencil.
    pub fn set_state(&self, state: &Graphics, pass: &Pass) {
        self.set_vertex_input(state);
        self.set_rasterization(state, pass);
        self.set_output(state, pass);
    }

    pub fn set_vertex_input(&self, state: &Graphics) {
        let binding = |it: &vk::VertexInputBindingDescription| {
            let described = vk::VertexInputBindingDescription2EXT::default().binding(it.binding);
            described.stride(it.stride).input_rate(it.input_rate).divisor(1)
        };
        let attribute = |it: &vk::VertexInputAttributeDescription| {
            let described = vk::VertexInputAttributeDescription2EXT::default().location(it.location);
            described.binding(it.binding).format(it.format).offset(it.offset)
        };
        let bindings: Vec<_> = state.vertex_bindings.iter().map(binding).collect();
        let attributes: Vec<_> = state.attributes.iter().map(attribute).collect();
        // SAFETY: the command buffer is being recorded.
        unsafe { self.gpu.shader_objects().cmd_set_vertex_input(self.handle, &bindings, &attributes) }
    }

    fn set_rasterization(&self, state: &Graphics, pass: &Pass) {
        let Graphics { assembly, raster, depth_stencil, .. } = state;
        let set = self.gpu.shader_objects();
        let commands = self.handle;
        // SAFETY: the command buffer is being recorded.
        unsafe {
            set.cmd_set_primitive_topology(commands, assembly.topology);
            set.cmd_set_primitive_restart_enable(commands, assembly.primitive_restart_enable != 0);
            set.cmd_set_patch_control_points(commands, state.tessellation.patch_control_points.max(1));
            set.cmd_set_tessellation_domain_origin(commands, vk::TessellationDomainOrigin::UPPER_LEFT);
            set.cmd_set_viewport_with_count(commands, &[pass.viewport()]);
            set.cmd_set_scissor_with_count(commands, &[pass.area]);
            set.cmd_set_depth_clip_negative_one_to_one(commands, false);
            set.cmd_set_depth_clamp_enable(commands, raster.depth_clamp_enable != 0);
            set.cmd_set_depth_clip_enable(commands, raster.depth_clamp_enable == 0);
            set.cmd_set_rasterizer_discard_enable(commands, raster.rasterizer_discard_enable != 0);
            set.cmd_set_rasterization_stream(commands, 0);
            set.cmd_set_provoking_vertex_mode(commands, vk::ProvokingVertexModeEXT::FIRST_VERTEX);
            set.cmd_set_polygon_mode(commands, raster.polygon_mode);
            set.cmd_set_cull_mode(commands, raster.cull_mode);
            set.cmd_set_front_face(commands, raster.front_face);
            self.gpu.cmd_set_line_width(commands, raster.line_width);
            set.cmd_set_line_rasterization_mode(commands, vk::LineRasterizationModeEXT::DEFAULT);
            set.cmd_set_line_stipple_enable(commands, false);
            set.cmd_set_depth_bias_enable(commands, false);
            set.cmd_set_depth_test_enable(commands, depth_stencil.depth_test_enable != 0);
            set.cmd_set_depth_write_enable(commands, depth_stencil.depth_write_enable != 0);
            set.cmd_set_depth_compare_op(commands, depth_stencil.depth_compare_op);
            set.cmd_set_depth_bounds_test_enable(commands, false);
            set.cmd_set_stencil_test_enable(commands, false);
        }
    }

    fn set_output(&self, state: &Graphics, pass: &Pass) {
        let Graphics { multisample, blend, .. } = state;
        let set = self.gpu.shader_objects();
        let color_write = color_write_enable::Device::new(&self.gpu.instance, self.gpu);
        let feedback = attachment_feedback_loop_dynamic_state::Device::new(&self.gpu.instance, self.gpu);
        let commands = self.handle;
        // SAFETY: the command buffer is being recorded, and the state's sample mask is alive.
        unsafe {
            set.cmd_set_rasterization_samples(commands, pass.samples);
            set.cmd_set_sample_mask(commands, pass.samples, &[*multisample.p_sample_mask.as_ref().unwrap_or(&!0)]);
            set.cmd_set_alpha_to_coverage_enable(commands, multisample.alpha_to_coverage_enable != 0);
            set.cmd_set_alpha_to_one_enable(commands, multisample.alpha_to_one_enable != 0);
            set.cmd_set_logic_op_enable(commands, blend.logic_op_enable != 0);
            set.cmd_set_logic_op(commands, blend.logic_op);
            self.gpu.cmd_set_blend_constants(commands, &blend.blend_constants);
            (color_write.fp().cmd_set_color_write_enable_ext)(commands, 8, [vk::TRUE; 8].as_ptr());
            (feedback.fp().cmd_set_attachment_feedback_loop_enable_ext)(commands, vk::ImageAspectFlags::NONE);
            for index in 0..pass.colors.len() as u32 {
                let blend = state.blends.get(index as usize).copied().unwrap_or(opaque());
                let equation = vk::ColorBlendEquationEXT {
                    src_color_blend_factor: blend.src_color_blend_factor,
                    dst_color_blend_factor: blend.dst_color_blend_factor,
                    color_blend_op: blend.color_blend_op,
                    src_alpha_blend_factor: blend.src_alpha_blend_factor,
                    dst_alpha_blend_factor: blend.dst_alpha_blend_factor,
                    alpha_blend_op: blend.alpha_blend_op,
                };
                set.cmd_set_color_blend_enable(commands, index, &[blend.blend_enable]);
                set.cmd_set_color_blend_equation(commands, index, &[equation]);
                set.cmd_set_color_write_mask(commands, index, &[blend.color_write_mask]);
            }
        }
    }
}
