//! Reads the state of a graphics pipeline.
//!
//! A pointer that the specification says is ignored may hold anything, so each is followed only when its state applies.

use super::dynamic_state::disabled_attachments;
use super::recording::place;
use super::render_pass::AttachmentUse;
use crate::ffi::{Handle, find, slice};
use ash::vk::{self, DynamicState as Dynamic};
use scoria_compiler::{Error, Result};
use scoria_format::Format;
use scoria_runtime::graphics::PipelineState;
use scoria_runtime::state::{MAX_COLOR_ATTACHMENTS, MAX_VERTEX_BINDINGS, MAX_VIEWPORTS};

pub unsafe fn read(info: &vk::GraphicsPipelineCreateInfo) -> Result<PipelineState> {
    let mut state = PipelineState::default();
    if let Some(dynamic) = info.p_dynamic_state.as_ref() {
        state.dynamic = slice(dynamic.p_dynamic_states, dynamic.dynamic_state_count).to_vec();
    }
    vertex_input(&mut state, &or_default(info.p_vertex_input_state))?;
    input_assembly(&mut state, &or_default(info.p_input_assembly_state));
    let stages = slice(info.p_stages, info.stage_count);
    if stages.iter().any(|stage| stage.stage == vk::ShaderStageFlags::TESSELLATION_CONTROL) {
        tessellation(&mut state, &or_default(info.p_tessellation_state));
    }
    rasterization(&mut state, &or_default(info.p_rasterization_state));
    attachments(&mut state, info)?;
    if !state.can_rasterize() {
        multisample(&mut state, &Default::default());
        return Ok(state);
    }

    viewport(&mut state, &or_default(info.p_viewport_state));
    multisample(&mut state, &or_default(info.p_multisample_state));
    let is_present = |format: &vk::Format| *format != vk::Format::UNDEFINED;
    if [state.fixed.depth_format, state.fixed.stencil_format].iter().any(is_present) {
        depth_stencil(&mut state, &or_default(info.p_depth_stencil_state));
    }
    if state.fixed.color_formats.iter().any(is_present) {
        color_blend(&mut state, &or_default(info.p_color_blend_state));
    }
    if let Some(locations) = find(info.p_next).filter(|_| info.render_pass == vk::RenderPass::null()) {
        color_locations(&mut state, locations);
    }
    Ok(state)
}

unsafe fn or_default<T: Copy + Default>(info: *const T) -> T {
    info.as_ref().copied().unwrap_or_default()
}

fn within(number: usize, limit: usize, what: &str) -> Result<usize> {
    if number < limit {
        return Ok(number);
    }
    Err(Error::TooLarge(format!("the pipeline has {what} {number}, and the last that the device has is {}", limit - 1)))
}

unsafe fn vertex_input(state: &mut PipelineState, info: &vk::PipelineVertexInputStateCreateInfo) -> Result<()> {
    let binding = |binding: u32| within(binding as usize, MAX_VERTEX_BINDINGS, "vertex binding");
    for description in slice(info.p_vertex_binding_descriptions, info.vertex_binding_description_count) {
        let index = binding(description.binding)?;
        state.values.strides[index] = description.stride;
        state.fixed.divisors[index] = (description.input_rate == vk::VertexInputRate::INSTANCE).then_some(1);
    }
    if let Some(info) = find::<vk::PipelineVertexInputDivisorStateCreateInfoKHR>(info.p_next) {
        for description in slice(info.p_vertex_binding_divisors, info.vertex_binding_divisor_count) {
            if let Some(divisor) = &mut state.fixed.divisors[binding(description.binding)?] {
                *divisor = description.divisor;
            }
        }
    }
    for attribute in slice(info.p_vertex_attribute_descriptions, info.vertex_attribute_description_count) {
        binding(attribute.binding)?;
        state.fixed.attributes.push(*attribute);
    }
    Ok(())
}

fn input_assembly(state: &mut PipelineState, info: &vk::PipelineInputAssemblyStateCreateInfo) {
    state.values.topology = info.topology;
    state.values.primitive_restart = info.primitive_restart_enable != 0;
}

unsafe fn tessellation(state: &mut PipelineState, info: &vk::PipelineTessellationStateCreateInfo) {
    state.fixed.patch_control_points = info.patch_control_points;
    if let Some(info) = find::<vk::PipelineTessellationDomainOriginStateCreateInfo>(info.p_next) {
        state.fixed.domain_origin = info.domain_origin;
    }
}

unsafe fn rasterization(state: &mut PipelineState, info: &vk::PipelineRasterizationStateCreateInfo) {
    let PipelineState { fixed, values, .. } = state;
    fixed.polygon_mode = info.polygon_mode;
    fixed.depth_clamp = info.depth_clamp_enable != 0;
    fixed.depth_clip = find::<vk::PipelineRasterizationDepthClipStateCreateInfoEXT>(info.p_next)
        .map_or(!fixed.depth_clamp, |info| info.depth_clip_enable != 0);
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
    values.rasterizer_discard = info.rasterizer_discard_enable != 0;
    values.cull_mode = info.cull_mode;
    values.front_face = info.front_face;
    values.line_width = info.line_width;
    values.depth_bias_enable = info.depth_bias_enable != 0;
    values.depth_bias_constant = info.depth_bias_constant_factor;
    values.depth_bias_clamp = info.depth_bias_clamp;
    values.depth_bias_slope = info.depth_bias_slope_factor;
}

/// The views and formats, from the subpass or from dynamic rendering's description of them.
unsafe fn attachments(state: &mut PipelineState, info: &vk::GraphicsPipelineCreateInfo) -> Result<()> {
    let (view_mask, colors, depth, stencil): (_, Vec<_>, _, _) = match info.render_pass.try_get() {
        Some(pass) => {
            let step = &pass.subpasses[info.subpass as usize].draws;
            let format = |target: &Option<AttachmentUse>| target.map_or(vk::Format::UNDEFINED, |target| target.format);
            (step.view_mask, step.colors.iter().map(format).collect(), format(&step.depth), format(&step.stencil))
        }
        None => {
            let info = find::<vk::PipelineRenderingCreateInfo>(info.p_next).copied().unwrap_or_default();
            let count = if state.can_rasterize() { info.color_attachment_count } else { 0 };
            let colors = slice(info.p_color_attachment_formats, count).to_vec();
            (info.view_mask, colors, info.depth_attachment_format, info.stencil_attachment_format)
        }
    };
    state.fixed.view_mask = view_mask;
    if !state.can_rasterize() {
        return Ok(());
    }
    let is_unknown = |&format: &vk::Format| format != vk::Format::UNDEFINED && Format::of(format).is_none();
    if let Some(format) = colors.iter().copied().chain([depth, stencil]).find(is_unknown) {
        return Err(Error::Unsupported(format!("attachments of format {format:?}")));
    }
    for (index, format) in colors.into_iter().enumerate() {
        within(index, MAX_COLOR_ATTACHMENTS, "colour attachment")?;
        state.fixed.color_formats.push(format);
        state.fixed.blend.push(Default::default());
        state.fixed.color_locations.push(index as u16);
    }
    (state.fixed.depth_format, state.fixed.stencil_format) = (depth, stencil);
    Ok(())
}

unsafe fn viewport(state: &mut PipelineState, info: &vk::PipelineViewportStateCreateInfo) {
    state.values.viewport_count = info.viewport_count.min(MAX_VIEWPORTS as u32);
    if !state.is_dynamic(Dynamic::VIEWPORT) && !state.is_dynamic(Dynamic::VIEWPORT_WITH_COUNT) {
        place(&mut state.values.viewports, 0, slice(info.p_viewports, info.viewport_count).iter().copied());
    }
    if !state.is_dynamic(Dynamic::SCISSOR) && !state.is_dynamic(Dynamic::SCISSOR_WITH_COUNT) {
        place(&mut state.values.scissors, 0, slice(info.p_scissors, info.scissor_count).iter().copied());
    }
    state.fixed.negative_one_to_one = find::<vk::PipelineViewportDepthClipControlCreateInfoEXT>(info.p_next)
        .is_some_and(|info| info.negative_one_to_one != 0);
}

unsafe fn multisample(state: &mut PipelineState, info: &vk::PipelineMultisampleStateCreateInfo) {
    let fixed = &mut state.fixed;
    fixed.samples = info.rasterization_samples.as_raw().max(1);
    fixed.sample_shading = (info.sample_shading_enable != 0).then_some(info.min_sample_shading);
    fixed.sample_mask = info.p_sample_mask.as_ref().copied().unwrap_or(u32::MAX);
    fixed.alpha_to_coverage = info.alpha_to_coverage_enable != 0;
    fixed.alpha_to_one = info.alpha_to_one_enable != 0;
}

fn depth_stencil(state: &mut PipelineState, info: &vk::PipelineDepthStencilStateCreateInfo) {
    let values = &mut state.values;
    values.depth_test = info.depth_test_enable != 0;
    values.depth_write = info.depth_write_enable != 0;
    values.depth_compare = info.depth_compare_op;
    values.depth_bounds_test = info.depth_bounds_test_enable != 0;
    values.depth_bounds = [info.min_depth_bounds, info.max_depth_bounds];
    values.stencil_test = info.stencil_test_enable != 0;
    values.stencil = [info.front, info.back];
}

unsafe fn color_blend(state: &mut PipelineState, info: &vk::PipelineColorBlendStateCreateInfo) {
    place(&mut state.fixed.blend, 0, slice(info.p_attachments, info.attachment_count).iter().copied());
    state.fixed.logic_op = (info.logic_op_enable != 0).then_some(info.logic_op);
    state.values.blend_constants = info.blend_constants;
    if let Some(info) = find::<vk::PipelineColorWriteCreateInfoEXT>(info.p_next)
        && !state.is_dynamic(Dynamic::COLOR_WRITE_ENABLE_EXT)
    {
        state.values.color_write_disable =
            disabled_attachments(slice(info.p_color_write_enables, info.attachment_count));
    }
}

unsafe fn color_locations(state: &mut PipelineState, info: &vk::RenderingAttachmentLocationInfoKHR) {
    let attachments = state.fixed.color_formats.iter_mut().zip(&mut state.fixed.color_locations);
    let given = slice(info.p_color_attachment_locations, info.color_attachment_count);
    for ((format, location), &given) in attachments.zip(given) {
        match given as usize {
            0..MAX_COLOR_ATTACHMENTS => *location = given as u16,
            _ => *format = vk::Format::UNDEFINED,
        }
    }
}
