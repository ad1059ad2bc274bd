//! Every field of a draw's state, with the part of a pipeline that holds it and the dynamic states that cover it.

use super::limits::{MAX_COLOR_ATTACHMENTS, MAX_VERTEX_BINDINGS, MAX_VIEWPORTS};
use super::table::state_table;
use arrayvec::ArrayVec;
use ash::vk;
pub use scoria_compiler::stage::fragment::{AdvancedBlend, SampleLocations};
pub use scoria_compiler::stage::geometry::VertexAttribute;

state_table! {
    /// What is fixed when shaders are linked, since their code or its tables depend on it. A command that changes it
    /// chooses another link.
    #[derive(Clone, Debug, Default, Hash)]
    pub struct FixedState {
        VERTEX_INPUT_INTERFACE {
            attributes: Vec<VertexAttribute> => VERTEX_INPUT_EXT,
        }
        PRE_RASTERIZATION_SHADERS {
            patch_control_points: u32 => PATCH_CONTROL_POINTS_EXT,
            domain_origin: vk::TessellationDomainOrigin => TESSELLATION_DOMAIN_ORIGIN_EXT,
            rasterization_stream: u32 => RASTERIZATION_STREAM_EXT,
            provoking_last: bool => PROVOKING_VERTEX_MODE_EXT,
            polygon_mode: vk::PolygonMode => POLYGON_MODE_EXT,
            line_mode: vk::LineRasterizationModeKHR => LINE_RASTERIZATION_MODE_EXT,
            line_stipple: bool => LINE_STIPPLE_ENABLE_EXT,
            view_mask: u32,
            /// These shaders read the device index, which is zero, in place of the view index.
            view_index_is_zero: bool,
        }
        FRAGMENT_SHADER {
            /// The sample counts at which each sample gets an invocation of its own.
            sample_shading: vk::SampleCountFlags,
            fragment_view_index_is_zero: bool,
            /// Input attachments show the depth and the stencil of all earlier fragments, with no barrier.
            reads_depth_in_order: bool,
        }
        FRAGMENT_OUTPUT_INTERFACE {
            samples: u32 => RASTERIZATION_SAMPLES_EXT,
            alpha_to_coverage: bool => ALPHA_TO_COVERAGE_ENABLE_EXT,
            alpha_to_one: bool => ALPHA_TO_ONE_ENABLE_EXT,
            /// `UNDEFINED` where there is no attachment.
            color_formats: ArrayVec<vk::Format, MAX_COLOR_ATTACHMENTS>,
            /// The location of the output that each attachment takes, or `ATTACHMENT_UNUSED`. Past the end of the
            /// list, it is the attachment's own index.
            color_locations: ArrayVec<u32, MAX_COLOR_ATTACHMENTS>,
            blend_enables: [bool; MAX_COLOR_ATTACHMENTS] => COLOR_BLEND_ENABLE_EXT,
            blend_equations: [BlendEquation; MAX_COLOR_ATTACHMENTS] => COLOR_BLEND_EQUATION_EXT | COLOR_BLEND_ADVANCED_EXT,
            write_masks: [vk::ColorComponentFlags; MAX_COLOR_ATTACHMENTS] => COLOR_WRITE_MASK_EXT,
            logic_op_enable: bool => LOGIC_OP_ENABLE_EXT,
            logic_op: vk::LogicOp => LOGIC_OP_EXT,
            reads_colors_in_order: bool,
        }
    }
}

state_table! {
    /// What a draw reads as it runs, so that changing it costs next to nothing.
    #[derive(Clone, Debug, Default)]
    pub struct DynamicState {
        VERTEX_INPUT_INTERFACE {
            topology: vk::PrimitiveTopology => PRIMITIVE_TOPOLOGY,
            primitive_restart: bool => PRIMITIVE_RESTART_ENABLE,
            strides: [u32; MAX_VERTEX_BINDINGS] => VERTEX_INPUT_BINDING_STRIDE | VERTEX_INPUT_EXT,
        }
        PRE_RASTERIZATION_SHADERS {
            viewports: [vk::Viewport; MAX_VIEWPORTS] => VIEWPORT | VIEWPORT_WITH_COUNT,
            viewport_count: u32 => VIEWPORT_WITH_COUNT,
            scissors: [vk::Rect2D; MAX_VIEWPORTS] => SCISSOR | SCISSOR_WITH_COUNT,
            /// Clip space has depth from `-w` to `w`.
            negative_one_to_one: bool => DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT,
            depth_clamp: bool => DEPTH_CLAMP_ENABLE_EXT,
            /// Unless the program says, depth is clipped where it is not clamped.
            depth_clip: Option<bool> => DEPTH_CLIP_ENABLE_EXT,
            rasterizer_discard: bool => RASTERIZER_DISCARD_ENABLE,
            cull_mode: vk::CullModeFlags => CULL_MODE,
            front_face: vk::FrontFace => FRONT_FACE,
            line_width: f32 => LINE_WIDTH,
            line_stipple_factor: u32 => LINE_STIPPLE_KHR,
            line_stipple_pattern: u16 => LINE_STIPPLE_KHR,
            depth_bias_enable: bool => DEPTH_BIAS_ENABLE,
            depth_bias_constant: f32 => DEPTH_BIAS,
            depth_bias_clamp: f32 => DEPTH_BIAS,
            depth_bias_slope: f32 => DEPTH_BIAS,
            depth_bias_representation: vk::DepthBiasRepresentationEXT => DEPTH_BIAS,
            depth_bias_is_exact: bool => DEPTH_BIAS,
        }
        FRAGMENT_SHADER {
            depth_test: bool => DEPTH_TEST_ENABLE,
            depth_write: bool => DEPTH_WRITE_ENABLE,
            depth_compare: vk::CompareOp => DEPTH_COMPARE_OP,
            depth_bounds_test: bool => DEPTH_BOUNDS_TEST_ENABLE,
            depth_bounds: [f32; 2] => DEPTH_BOUNDS,
            stencil_test: bool => STENCIL_TEST_ENABLE,
            /// Front, then back, here and in the next three.
            stencil_ops: [StencilOps; 2] => STENCIL_OP,
            stencil_compare_masks: [u32; 2] => STENCIL_COMPARE_MASK,
            stencil_write_masks: [u32; 2] => STENCIL_WRITE_MASK,
            stencil_references: [u32; 2] => STENCIL_REFERENCE,
        }
        FRAGMENT_OUTPUT_INTERFACE {
            /// A bit for each sample that the sample mask leaves out.
            masked_samples: u32 => SAMPLE_MASK_EXT,
            sample_locations_enable: bool => SAMPLE_LOCATIONS_ENABLE_EXT,
            sample_locations: SampleLocations => SAMPLE_LOCATIONS_EXT,
            blend_constants: [f32; 4] => BLEND_CONSTANTS,
            /// A bit for each colour attachment whose writes are switched off.
            color_write_disable: u32 => COLOR_WRITE_ENABLE_EXT,
        }
    }
}

/// The factor of the source, that of the destination, and the operation.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct BlendEquation {
    pub color: (vk::BlendFactor, vk::BlendFactor, vk::BlendOp),
    pub alpha: (vk::BlendFactor, vk::BlendFactor, vk::BlendOp),
    pub advanced: AdvancedBlend,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct StencilOps {
    pub fail_op: vk::StencilOp,
    pub pass_op: vk::StencilOp,
    pub depth_fail_op: vk::StencilOp,
    pub compare_op: vk::CompareOp,
}

impl FixedState {
    /// The equation counts only if blending is on, so that states which draw alike share their code.
    pub fn blend(&self, attachment: usize) -> vk::PipelineColorBlendAttachmentState {
        let is_enabled = self.blend_enables[attachment];
        let BlendEquation { color, alpha, .. } =
            if is_enabled { self.blend_equations[attachment] } else { BlendEquation::default() };
        vk::PipelineColorBlendAttachmentState {
            blend_enable: is_enabled.into(),
            src_color_blend_factor: color.0,
            dst_color_blend_factor: color.1,
            color_blend_op: color.2,
            src_alpha_blend_factor: alpha.0,
            dst_alpha_blend_factor: alpha.1,
            alpha_blend_op: alpha.2,
            color_write_mask: self.write_masks[attachment],
        }
    }

    /// `None` if the attachment takes no output.
    pub fn color_location(&self, attachment: usize) -> Option<u16> {
        let location = self.color_locations.get(attachment).map_or(attachment, |&location| location as usize);
        (location < MAX_COLOR_ATTACHMENTS).then_some(location as u16)
    }
}

impl DynamicState {
    /// Front, then back.
    pub fn stencil(&self) -> [vk::StencilOpState; 2] {
        std::array::from_fn(|face| {
            let StencilOps { fail_op, pass_op, depth_fail_op, compare_op } = self.stencil_ops[face];
            let compare_mask = self.stencil_compare_masks[face];
            let write_mask = self.stencil_write_masks[face];
            let reference = self.stencil_references[face];
            vk::StencilOpState { fail_op, pass_op, depth_fail_op, compare_op, compare_mask, write_mask, reference }
        })
    }
}
