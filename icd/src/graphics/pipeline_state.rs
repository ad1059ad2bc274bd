//! Reads the state of a graphics pipeline.
//!
//! A pointer that the specification says is ignored may hold anything, so each is followed only when its state applies.

use super::dynamic_state::{disabled_attachments, sample_locations, set_depth_bias};
use super::recording::{place, within};
use super::render_pass::{AttachmentUse, PlannedRendering};
use super::rendering::color_locations;
use super::vertex_input::VertexInputDescription;
use crate::ffi::{Handle, find, slice};
use ash::vk::{self, DynamicState as Dynamic, GraphicsPipelineLibraryFlagsEXT as Parts};
use scoria_compiler::{Error, Result};
use scoria_format::{Format, SAMPLE_COUNTS};
use scoria_runtime::state::{AdvancedBlend, BlendEquation, DynamicState, FixedState, GraphicsState, StencilOps};
use scoria_runtime::state::{MAX_COLOR_ATTACHMENTS, MAX_VIEWPORTS};
use std::sync::Arc;

/// Adds these parts to `state`, which holds those of the pipeline's libraries.
pub unsafe fn read(
    state: &mut GraphicsState,
    info: &vk::GraphicsPipelineCreateInfo,
    parts: Parts,
    flags: vk::PipelineCreateFlags2KHR,
) -> Result<()> {
    if parts.is_empty() {
        return Ok(());
    }
    let dynamic = or_default(info.p_dynamic_state);
    let dynamic = slice(dynamic.p_dynamic_states, dynamic.dynamic_state_count);
    state.make_dynamic(dynamic, parts);
    let view_index_is_zero = flags.contains(vk::PipelineCreateFlags2KHR::VIEW_INDEX_FROM_DEVICE_INDEX);
    let source = StateReader { info, dynamic };

    if parts.contains(Parts::VERTEX_INPUT_INTERFACE) {
        source.vertex_input(state)?;
    }
    if parts.contains(Parts::PRE_RASTERIZATION_SHADERS) {
        source.pre_rasterization(state);
        state.fixed.view_index_is_zero = view_index_is_zero;
    }
    if parts.contains(Parts::FRAGMENT_SHADER) && state.can_rasterize() {
        source.fragment_shader(state, parts.contains(Parts::FRAGMENT_OUTPUT_INTERFACE));
        state.fixed.fragment_view_index_is_zero = view_index_is_zero;
    }
    if parts.contains(Parts::FRAGMENT_OUTPUT_INTERFACE) && state.can_rasterize() {
        source.fragment_output(state)?;
    }
    Ok(())
}

unsafe fn or_default<T: Copy + Default>(info: *const T) -> T {
    info.as_ref().copied().unwrap_or_default()
}

struct StateReader<'a> {
    info: &'a vk::GraphicsPipelineCreateInfo<'a>,
    dynamic: &'a [Dynamic],
}

impl StateReader<'_> {
    fn is_dynamic(&self, state: Dynamic) -> bool {
        self.dynamic.contains(&state)
    }

    /// Absent with dynamic rendering.
    unsafe fn subpass(&self) -> Option<&PlannedRendering> {
        self.info.render_pass.try_get().map(|pass| &pass.subpasses[self.info.subpass as usize].draws)
    }

    unsafe fn rendering(&self) -> vk::PipelineRenderingCreateInfo<'_> {
        find(self.info.p_next).copied().unwrap_or_default()
    }

    unsafe fn vertex_input(&self, state: &mut GraphicsState) -> Result<()> {
        let values = Arc::make_mut(&mut state.values);
        if !self.is_dynamic(Dynamic::VERTEX_INPUT_EXT) {
            let input = VertexInputDescription::of_pipeline(&or_default(self.info.p_vertex_input_state))?;
            state.fixed.attributes = input.attributes;
            values.strides = input.strides;
        }
        let assembly = or_default(self.info.p_input_assembly_state);
        values.topology = assembly.topology;
        values.primitive_restart = assembly.primitive_restart_enable != 0;
        Ok(())
    }

    unsafe fn pre_rasterization(&self, state: &mut GraphicsState) {
        let info = self.info;
        let stages = slice(info.p_stages, info.stage_count);
        if stages.iter().any(|stage| stage.stage == vk::ShaderStageFlags::TESSELLATION_CONTROL) {
            tessellation(&mut state.fixed, &or_default(info.p_tessellation_state));
        }
        rasterization(&mut state.fixed, Arc::make_mut(&mut state.values), &or_default(info.p_rasterization_state));
        state.fixed.view_mask = self.subpass().map_or_else(|| self.rendering().view_mask, |subpass| subpass.view_mask);
        if state.can_rasterize() {
            self.viewport(Arc::make_mut(&mut state.values), &or_default(info.p_viewport_state));
        }
    }

    unsafe fn viewport(&self, values: &mut DynamicState, info: &vk::PipelineViewportStateCreateInfo) {
        values.viewport_count = info.viewport_count.min(MAX_VIEWPORTS as u32);
        if !self.is_dynamic(Dynamic::VIEWPORT) && !self.is_dynamic(Dynamic::VIEWPORT_WITH_COUNT) {
            place(&mut values.viewports, 0, slice(info.p_viewports, info.viewport_count).iter().copied());
        }
        if !self.is_dynamic(Dynamic::SCISSOR) && !self.is_dynamic(Dynamic::SCISSOR_WITH_COUNT) {
            place(&mut values.scissors, 0, slice(info.p_scissors, info.scissor_count).iter().copied());
        }
        values.negative_one_to_one = find::<vk::PipelineViewportDepthClipControlCreateInfoEXT>(info.p_next)
            .is_some_and(|info| info.negative_one_to_one != 0);
    }

    /// Dynamic rendering gives its formats only with the output part.
    unsafe fn fragment_shader(&self, state: &mut GraphicsState, has_output_part: bool) {
        let multisample = or_default(self.info.p_multisample_state);
        if multisample.sample_shading_enable != 0 {
            let counts = (0..u32::BITS).map(|shift| SAMPLE_COUNTS.as_raw() & 1 << shift);
            let shaded = counts.filter(|&samples| multisample.min_sample_shading * samples as f32 > 1.0);
            state.fixed.sample_shading = vk::SampleCountFlags::from_raw(shaded.sum());
        }
        let may_have_depth_or_stencil = match self.subpass() {
            Some(subpass) => subpass.depth.is_some() || subpass.stencil.is_some(),
            None => !has_output_part || self.depth_stencil_formats() != [vk::Format::UNDEFINED; 2],
        };
        if may_have_depth_or_stencil {
            use vk::PipelineDepthStencilStateCreateFlags as Flags;
            let info = or_default(self.info.p_depth_stencil_state);
            depth_stencil(Arc::make_mut(&mut state.values), &info);
            state.fixed.reads_depth_in_order = info.flags.intersects(
                Flags::RASTERIZATION_ORDER_ATTACHMENT_DEPTH_ACCESS_EXT
                    | Flags::RASTERIZATION_ORDER_ATTACHMENT_STENCIL_ACCESS_EXT,
            );
        }
    }

    unsafe fn depth_stencil_formats(&self) -> [vk::Format; 2] {
        match self.subpass() {
            Some(subpass) => [&subpass.depth, &subpass.stencil].map(format_of),
            None => [self.rendering().depth_attachment_format, self.rendering().stencil_attachment_format],
        }
    }

    unsafe fn color_formats(&self) -> Vec<vk::Format> {
        match self.subpass() {
            Some(subpass) => subpass.colors.iter().map(format_of).collect(),
            None => slice(self.rendering().p_color_attachment_formats, self.rendering().color_attachment_count).into(),
        }
    }

    unsafe fn fragment_output(&self, state: &mut GraphicsState) -> Result<()> {
        let fixed = &mut state.fixed;
        let values = Arc::make_mut(&mut state.values);
        let colors = self.color_formats();
        let is_unknown = |&format: &vk::Format| format != vk::Format::UNDEFINED && Format::of(format).is_none();
        if let Some(format) = colors.iter().copied().chain(self.depth_stencil_formats()).find(is_unknown) {
            return Err(Error::Unsupported(format!("attachments of format {format:?}")));
        }
        within(colors.len().saturating_sub(1), MAX_COLOR_ATTACHMENTS, "colour attachment")?;
        fixed.color_formats = colors.into_iter().collect();
        if let Some(locations) = find(self.info.p_next).filter(|_| self.subpass().is_none()) {
            fixed.color_locations = color_locations(locations);
        }

        let multisample = or_default(self.info.p_multisample_state);
        fixed.samples = multisample.rasterization_samples.as_raw();
        fixed.alpha_to_coverage = multisample.alpha_to_coverage_enable != 0;
        fixed.alpha_to_one = multisample.alpha_to_one_enable != 0;
        if !self.is_dynamic(Dynamic::SAMPLE_MASK_EXT) {
            values.masked_samples = multisample.p_sample_mask.as_ref().map_or(0, |mask| !mask);
        }
        if let Some(info) = find::<vk::PipelineSampleLocationsStateCreateInfoEXT>(multisample.p_next) {
            values.sample_locations_enable = info.sample_locations_enable != 0;
            let may_be_enabled =
                values.sample_locations_enable || self.is_dynamic(Dynamic::SAMPLE_LOCATIONS_ENABLE_EXT);
            if may_be_enabled && !self.is_dynamic(Dynamic::SAMPLE_LOCATIONS_EXT) {
                values.sample_locations = sample_locations(&info.sample_locations_info);
            }
        }
        if fixed.color_formats.iter().any(|&format| format != vk::Format::UNDEFINED) {
            self.color_blend(fixed, values, &or_default(self.info.p_color_blend_state));
        }
        Ok(())
    }

    unsafe fn color_blend(
        &self,
        fixed: &mut FixedState,
        values: &mut DynamicState,
        info: &vk::PipelineColorBlendStateCreateInfo,
    ) {
        let is_all_dynamic = self.is_dynamic(Dynamic::COLOR_BLEND_ENABLE_EXT)
            && self.is_dynamic(Dynamic::COLOR_WRITE_MASK_EXT)
            && (self.is_dynamic(Dynamic::COLOR_BLEND_EQUATION_EXT)
                || self.is_dynamic(Dynamic::COLOR_BLEND_ADVANCED_EXT));
        if !is_all_dynamic {
            let advanced = find::<vk::PipelineColorBlendAdvancedStateCreateInfoEXT>(info.p_next);
            let advanced = advanced.map_or_else(AdvancedBlend::default, |it| AdvancedBlend {
                straight_source: it.src_premultiplied == 0,
                straight_destination: it.dst_premultiplied == 0,
                overlap: it.blend_overlap,
            });
            for (index, blend) in (0..MAX_COLOR_ATTACHMENTS).zip(slice(info.p_attachments, info.attachment_count)) {
                fixed.blend_enables[index] = blend.blend_enable != 0;
                fixed.write_masks[index] = blend.color_write_mask;
                fixed.blend_equations[index] = BlendEquation {
                    color: (blend.src_color_blend_factor, blend.dst_color_blend_factor, blend.color_blend_op),
                    alpha: (blend.src_alpha_blend_factor, blend.dst_alpha_blend_factor, blend.alpha_blend_op),
                    advanced,
                };
            }
        }
        fixed.logic_op_enable = info.logic_op_enable != 0;
        fixed.logic_op = info.logic_op;
        fixed.reads_colors_in_order =
            info.flags.contains(vk::PipelineColorBlendStateCreateFlags::RASTERIZATION_ORDER_ATTACHMENT_ACCESS_EXT);
        values.blend_constants = info.blend_constants;
        if let Some(info) = find::<vk::PipelineColorWriteCreateInfoEXT>(info.p_next)
            && !self.is_dynamic(Dynamic::COLOR_WRITE_ENABLE_EXT)
        {
            values.color_write_disable = disabled_attachments(slice(info.p_color_write_enables, info.attachment_count));
        }
    }
}

fn format_of(attachment: &Option<AttachmentUse>) -> vk::Format {
    attachment.map_or(vk::Format::UNDEFINED, |attachment| attachment.format)
}

unsafe fn tessellation(fixed: &mut FixedState, info: &vk::PipelineTessellationStateCreateInfo) {
    fixed.patch_control_points = info.patch_control_points;
    if let Some(info) = find::<vk::PipelineTessellationDomainOriginStateCreateInfo>(info.p_next) {
        fixed.domain_origin = info.domain_origin;
    }
}

unsafe fn rasterization(
    fixed: &mut FixedState,
    values: &mut DynamicState,
    info: &vk::PipelineRasterizationStateCreateInfo,
) {
    fixed.polygon_mode = info.polygon_mode;
    fixed.provoking_last = find::<vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT>(info.p_next)
        .is_some_and(|info| info.provoking_vertex_mode == vk::ProvokingVertexModeEXT::LAST_VERTEX);
    if let Some(info) = find::<vk::PipelineRasterizationStateStreamCreateInfoEXT>(info.p_next) {
        fixed.rasterization_stream = info.rasterization_stream;
    }
    if let Some(info) = find::<vk::PipelineRasterizationLineStateCreateInfoKHR>(info.p_next) {
        fixed.line_mode = info.line_rasterization_mode;
        fixed.line_stipple = info.stippled_line_enable != 0;
        values.line_stipple_factor = info.line_stipple_factor;
        values.line_stipple_pattern = info.line_stipple_pattern;
    }
    values.depth_clamp = info.depth_clamp_enable != 0;
    values.depth_clip =
        find::<vk::PipelineRasterizationDepthClipStateCreateInfoEXT>(info.p_next).map(|it| it.depth_clip_enable != 0);
    values.rasterizer_discard = info.rasterizer_discard_enable != 0;
    values.cull_mode = info.cull_mode;
    values.front_face = info.front_face;
    values.line_width = info.line_width;
    values.depth_bias_enable = info.depth_bias_enable != 0;
    let bias = [info.depth_bias_constant_factor, info.depth_bias_clamp, info.depth_bias_slope_factor];
    set_depth_bias(values, bias, find(info.p_next));
}

fn depth_stencil(values: &mut DynamicState, info: &vk::PipelineDepthStencilStateCreateInfo) {
    values.depth_test = info.depth_test_enable != 0;
    values.depth_write = info.depth_write_enable != 0;
    values.depth_compare = info.depth_compare_op;
    values.depth_bounds_test = info.depth_bounds_test_enable != 0;
    values.depth_bounds = [info.min_depth_bounds, info.max_depth_bounds];
    values.stencil_test = info.stencil_test_enable != 0;
    for (face, state) in [info.front, info.back].into_iter().enumerate() {
        let vk::StencilOpState { fail_op, pass_op, depth_fail_op, compare_op, .. } = state;
        values.stencil_ops[face] = StencilOps { fail_op, pass_op, depth_fail_op, compare_op };
        values.stencil_compare_masks[face] = state.compare_mask;
        values.stencil_write_masks[face] = state.write_mask;
        values.stencil_references[face] = state.reference;
    }
}
