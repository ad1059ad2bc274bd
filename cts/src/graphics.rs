//! Graphics pipelines.

use ash::prelude::VkResult;
use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Parts};

use crate::{Bindings, Gpu, Pass, Pipeline, Shader};

/// The state of a graphics pipeline. The fields are there to be adjusted; the Vulkan structures take `push_next`.
#[derive(Clone, Default)]
pub struct Graphics<'a> {
    pub flags: vk::PipelineCreateFlags,
    pub shaders: Vec<Shader>,
    pub vertex_bindings: Vec<vk::VertexInputBindingDescription>,
    pub attributes: Vec<vk::VertexInputAttributeDescription>,
    /// Its arrays are taken from `vertex_bindings` and `attributes`.
    pub vertex_input: vk::PipelineVertexInputStateCreateInfo<'a>,
    pub assembly: vk::PipelineInputAssemblyStateCreateInfo<'a>,
    pub tessellation: vk::PipelineTessellationStateCreateInfo<'a>,
    /// Without viewports or scissors, and unless their count is dynamic, one of each covers the render area.
    pub viewport: vk::PipelineViewportStateCreateInfo<'a>,
    pub raster: vk::PipelineRasterizationStateCreateInfo<'a>,
    /// Its sample count is taken from the pass.
    pub multisample: vk::PipelineMultisampleStateCreateInfo<'a>,
    pub depth_stencil: vk::PipelineDepthStencilStateCreateInfo<'a>,
    /// Colour attachments past the end of this list are written whole, without blending.
    pub blends: Vec<vk::PipelineColorBlendAttachmentState>,
    /// Its array is taken from `blends`.
    pub blend: vk::PipelineColorBlendStateCreateInfo<'a>,
    pub dynamic: Vec<vk::DynamicState>,
    /// A render pass object and its subpass. The [`Pass`] then gives only the area, samples and attachment count.
    pub subpass: (vk::RenderPass, u32),
    /// The output location of each colour attachment. Empty for the usual ones.
    pub locations: Vec<u32>,
    pub cache: vk::PipelineCache,
    /// The parts that these fields describe, if not all of them.
    pub parts: Option<Parts>,
    pub libraries: Vec<vk::Pipeline>,
}

impl Graphics<'_> {
    /// Filled triangle lists, with no culling, tests or blending.
    pub fn new(shaders: impl IntoIterator<Item = Shader>) -> Self {
        let mut state = Self { shaders: shaders.into_iter().collect(), ..Self::default() };
        state.raster.line_width = 1.0;
        state.topology(vk::PrimitiveTopology::TRIANGLE_LIST)
    }

    pub fn topology(mut self, topology: vk::PrimitiveTopology) -> Self {
        self.assembly.topology = topology;
        self
    }

    pub fn patches(mut self, control_points: u32) -> Self {
        self.tessellation.patch_control_points = control_points;
        self.topology(vk::PrimitiveTopology::PATCH_LIST)
    }

    /// Adds the next vertex binding, whose attributes (format and offset) take the next locations.
    pub fn vertex_buffer(mut self, stride: u32, attributes: &[(vk::Format, u32)]) -> Self {
        let binding = self.vertex_bindings.len() as u32;
        self.vertex_bindings.push(vk::VertexInputBindingDescription::default().binding(binding).stride(stride));
        for &(format, offset) in attributes {
            let location = self.attributes.len() as u32;
            self.attributes.push(vk::VertexInputAttributeDescription { location, binding, format, offset });
        }
        self
    }

    /// Tests and writes depth.
    pub fn depth_test(mut self, compare: vk::CompareOp) -> Self {
        self.depth_stencil =
            self.depth_stencil.depth_test_enable(true).depth_write_enable(true).depth_compare_op(compare);
        self
    }

    /// Blends the next colour attachment as `source * color + destination * attachment`.
    pub fn blending(mut self, source: vk::BlendFactor, destination: vk::BlendFactor) -> Self {
        let color = opaque().blend_enable(true).src_color_blend_factor(source).dst_color_blend_factor(destination);
        self.blends.push(color.src_alpha_blend_factor(source).dst_alpha_blend_factor(destination));
        self
    }
}

pub(crate) fn opaque() -> vk::PipelineColorBlendAttachmentState {
    vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)
}

impl Gpu {
    pub fn graphics_pipeline(&self, state: &Graphics, pass: &Pass, bindings: &Bindings) -> VkResult<Pipeline> {
        let vertex_input = state
            .vertex_input
            .vertex_binding_descriptions(&state.vertex_bindings)
            .vertex_attribute_descriptions(&state.attributes);
        let viewports = [pass.viewport()];
        let scissors = [pass.area];
        let mut viewport = state.viewport;
        if viewport.viewport_count == 0 && !state.dynamic.contains(&vk::DynamicState::VIEWPORT_WITH_COUNT) {
            viewport = viewport.viewports(&viewports);
        }
        if viewport.scissor_count == 0 && !state.dynamic.contains(&vk::DynamicState::SCISSOR_WITH_COUNT) {
            viewport = viewport.scissors(&scissors);
        }
        let multisample = state.multisample.rasterization_samples(pass.samples);
        let mut blends = state.blends.clone();
        blends.resize(pass.colors.len(), opaque());
        let blend = state.blend.attachments(&blends);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&state.dynamic);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .view_mask(pass.view_mask)
            .color_attachment_formats(&pass.color_formats)
            .depth_attachment_format(pass.depth_format)
            .stencil_attachment_format(pass.stencil_format);
        let mut locations =
            vk::RenderingAttachmentLocationInfoKHR::default().color_attachment_locations(&state.locations);
        let mut parts = state.parts.map(|parts| vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(parts));
        let mut libraries = vk::PipelineLibraryCreateInfoKHR::default().libraries(&state.libraries);
        let handle = self.with_stages(&state.shaders, |stages| {
            let mut info = vk::GraphicsPipelineCreateInfo::default()
                .flags(state.flags)
                .stages(stages)
                .vertex_input_state(&vertex_input)
                .input_assembly_state(&state.assembly)
                .viewport_state(&viewport)
                .rasterization_state(&state.raster)
                .multisample_state(&multisample)
                .depth_stencil_state(&state.depth_stencil)
                .color_blend_state(&blend)
                .dynamic_state(&dynamic)
                .layout(bindings.layout)
                .render_pass(state.subpass.0)
                .subpass(state.subpass.1)
                .push_next(&mut rendering);
            if !state.locations.is_empty() {
                info = info.push_next(&mut locations);
            }
            if let Some(parts) = &mut parts {
                info = info.push_next(parts);
            }
            if !state.libraries.is_empty() {
                info = info.push_next(&mut libraries);
            }
            if state.tessellation.patch_control_points != 0 {
                info = info.tessellation_state(&state.tessellation);
            }
            // SAFETY: the structures outlive the call.
            Ok(unsafe { self.create_graphics_pipelines(state.cache, &[info], None) }.map_err(|(_, error)| error)?[0])
        })?;
        Ok(Pipeline { handle: self.keep(Ok(handle)), bind_point: vk::PipelineBindPoint::GRAPHICS, bindings: *bindings })
    }

    /// A library of some parts of `state`.
    pub fn library(&self, state: &Graphics, parts: Parts, pass: &Pass, bindings: &Bindings) -> vk::Pipeline {
        let flags =
            vk::PipelineCreateFlags::LIBRARY_KHR | vk::PipelineCreateFlags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT;
        let mut state = Graphics { flags: state.flags | flags, parts: Some(parts), ..state.clone() };
        state.shaders.retain(|shader| match shader.stage {
            vk::ShaderStageFlags::FRAGMENT => parts.contains(Parts::FRAGMENT_SHADER),
            _ => parts.contains(Parts::PRE_RASTERIZATION_SHADERS),
        });
        self.graphics_pipeline(&state, pass, bindings).expect("cannot create the library").handle
    }

    /// A library for each of the four parts, in their order.
    pub fn libraries(&self, state: &Graphics, pass: &Pass, bindings: &Bindings) -> Vec<vk::Pipeline> {
        (0..4).map(|part| self.library(state, Parts::from_raw(1 << part), pass, bindings)).collect()
    }

    pub fn link(&self, libraries: &[vk::Pipeline], flags: vk::PipelineCreateFlags, bindings: &Bindings) -> Pipeline {
        let mut libraries = vk::PipelineLibraryCreateInfoKHR::default().libraries(libraries);
        let info =
            vk::GraphicsPipelineCreateInfo::default().flags(flags).layout(bindings.layout).push_next(&mut libraries);
        // SAFETY: the structures outlive the call.
        let created = unsafe { self.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        let handle = self.keep(created.map(|handles| handles[0]).map_err(|(_, error)| error));
        Pipeline { handle, bind_point: vk::PipelineBindPoint::GRAPHICS, bindings: *bindings }
    }

    /// Runs a pass of one draw and waits.
    pub fn draw(&self, pass: &Pass, pipeline: &Pipeline, vertices: u32) {
        self.run(|commands| {
            commands.render(pass, || {
                commands.bind(pipeline);
                commands.draw(vertices, 1);
            })
        });
    }
}
