//! The state of a draw. A pipeline fixes some of it, and commands set the rest.

use crate::span::Span;
use arrayvec::ArrayVec;
use ash::vk;

pub const MAX_COLOR_ATTACHMENTS: usize = 8;
pub const MAX_VERTEX_BINDINGS: usize = 32;
pub const MAX_VIEWPORTS: usize = 16;
pub const MAX_STREAMS: usize = 4;
pub const MAX_CAPTURE_BUFFERS: usize = 4;

/// What a pipeline's code is built for. It is never dynamic.
#[derive(Clone, Debug, Default)]
pub struct FixedState {
    pub attributes: Vec<vk::VertexInputAttributeDescription>,
    /// For each binding: `None` if it advances by vertex, or else the divisor of the instance.
    pub divisors: [Option<u32>; MAX_VERTEX_BINDINGS],
    pub patch_control_points: u32,
    pub domain_origin: vk::TessellationDomainOrigin,
    pub rasterization_stream: u32,
    pub provoking_last: bool,
    /// Clip space has depth from `-w` to `w`.
    pub negative_one_to_one: bool,
    pub depth_clamp: bool,
    pub depth_clip: bool,
    pub polygon_mode: vk::PolygonMode,
    pub line_mode: vk::LineRasterizationModeKHR,
    pub line_stipple: bool,

    pub samples: u32,
    /// The least share of samples to shade, if sample shading is on.
    pub sample_shading: Option<f32>,
    pub sample_mask: u32,
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,

    /// `UNDEFINED` where there is no attachment, here and in the next two.
    pub color_formats: ArrayVec<vk::Format, MAX_COLOR_ATTACHMENTS>,
    pub depth_format: vk::Format,
    pub stencil_format: vk::Format,
    pub blend: ArrayVec<vk::PipelineColorBlendAttachmentState, MAX_COLOR_ATTACHMENTS>,
    /// The location of the fragment output that each colour attachment takes.
    pub color_locations: ArrayVec<u16, MAX_COLOR_ATTACHMENTS>,
    pub logic_op: Option<vk::LogicOp>,
    pub view_mask: u32,
    /// Shaders read the device index, which is zero, in place of the view index.
    pub view_index_is_zero: bool,
}

/// State that may be dynamic. A draw sees its values, wherever they came from.
#[derive(Clone, Debug, Default)]
pub struct DynamicState {
    pub topology: vk::PrimitiveTopology,
    pub primitive_restart: bool,
    pub strides: [u32; MAX_VERTEX_BINDINGS],

    pub viewports: [vk::Viewport; MAX_VIEWPORTS],
    pub scissors: [vk::Rect2D; MAX_VIEWPORTS],
    pub viewport_count: u32,
    pub rasterizer_discard: bool,
    pub cull_mode: vk::CullModeFlags,
    pub front_face: vk::FrontFace,
    pub line_width: f32,
    pub line_stipple_factor: u32,
    pub line_stipple_pattern: u16,
    pub depth_bias_enable: bool,
    pub depth_bias_constant: f32,
    pub depth_bias_clamp: f32,
    pub depth_bias_slope: f32,

    pub depth_test: bool,
    pub depth_write: bool,
    pub depth_compare: vk::CompareOp,
    pub depth_bounds_test: bool,
    pub depth_bounds: [f32; 2],
    pub stencil_test: bool,
    /// Front, then back.
    pub stencil: [vk::StencilOpState; 2],
    pub blend_constants: [f32; 4],
    /// A bit for each colour attachment whose writes are switched off.
    pub color_write_disable: u32,
}

/// The buffers that a draw reads its vertices from.
#[derive(Clone, Debug, Default)]
pub struct VertexBuffers {
    pub vertices: [Span; MAX_VERTEX_BINDINGS],
    pub indices: Span,
    /// 1, 2 or 4.
    pub index_bytes: u32,
}

/// One direct draw. Indirect ones are read when they execute, and become these.
#[derive(Clone, Copy, Debug, Default)]
pub struct DrawCall {
    /// The first vertex, or the first index.
    pub first: u32,
    pub count: u32,
    /// Present in an indexed draw.
    pub vertex_offset: Option<i32>,
    pub first_instance: u32,
    pub instances: u32,
    pub draw_index: u32,
}
