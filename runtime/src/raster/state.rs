//! A draw's state, in the form that binning and tiles use.

use super::depth_stencil::DepthStencilState;
use super::framebuffer::{DEPTH, Framebuffer, STENCIL};
use super::pipeline::RasterStages;
use super::primitive::Weights;
use super::rect::Rect;
use super::samples::{PIXEL, SamplePattern};
use crate::device::Device;
use crate::state::{DynamicState, MAX_VIEWPORTS};
use ash::vk::{self, DepthBiasRepresentationEXT as Representation};
use scoria_compiler::stage::fragment::{Projection, Testing, full_coverage};
use scoria_format::{Format, Numeric};
use smallvec::SmallVec;

/// The range of point sizes and of line widths. Others are clamped to it.
pub const WIDTH_RANGE: [f32; 2] = [1.0, 1024.0];

pub struct DrawState {
    /// Never empty.
    pub viewports: SmallVec<[Viewport; 1]>,
    /// Whether back faces are culled, and then front faces.
    pub culls: [bool; 2],
    pub clockwise_is_front: bool,
    bias: Option<DepthBias>,
    pub line_width: f32,
    /// The factor and the pattern.
    pub stipple: Option<(u32, u16)>,
    standard_samples: &'static SamplePattern,
    custom_samples: Option<Box<SamplePattern>>,
    /// The sample mask, as a coverage word.
    pub coverage: u32,
    pub tests: DepthStencilState,
    /// A bit for each colour attachment that is written.
    pub color_writes: u32,
    pub blend_constants: [f32; 4],
    /// Each sample that passes the early tests gets new colours, so what was drawn there before need not be shaded.
    pub is_opaque: bool,
}

pub struct Viewport {
    pub projection: Projection,
    /// The scissor, inside the render area and the viewport. It stands in for clipping filled triangles to the sides.
    pub scissor: Rect,
    /// What depth is clamped to.
    pub depth_range: [f32; 2],
}

struct DepthBias {
    constant: f32,
    slope: f32,
    clamp: f32,
    /// The unit of the constant, unless it follows the exponent of each triangle's depth.
    resolution: Option<f32>,
}

impl DrawState {
    pub fn new(pipeline: &RasterStages, state: &DynamicState, framebuffer: &Framebuffer, device: &Device) -> DrawState {
        let fixed = &pipeline.fixed;
        // Kernels address a tile by the pipeline's sample count and texel size, so attachments that differ stay out.
        let format = |index| {
            let surface = framebuffer.target(index).map(|target| &target.surface);
            surface.filter(|surface| surface.samples == fixed.samples).map(|surface| surface.format)
        };
        let fits = |&index: &usize| {
            format(index).zip(Format::of(fixed.color_formats[index])).is_some_and(|(a, b)| a.bytes == b.bytes)
        };
        let usable = (0..fixed.color_formats.len()).filter(fits).fold(0, |bits, index| bits | 1 << index);
        let color_writes = usable & !state.color_write_disable & pipeline.traits().map_or(0, |traits| traits.written);
        let is_opaque = pipeline.traits().is_some_and(|traits| {
            traits.testing == Testing::Early
                && !traits.has_side_effects
                && !traits.reads_in_order
                && traits.replaced & color_writes == framebuffer.color_bits()
        });
        let has_float_depth = format(DEPTH).is_some_and(|format| format.numeric == Numeric::Sfloat);
        let depth_limits =
            if device.depth_is_unrestricted && has_float_depth { [f32::MIN, f32::MAX] } else { [0.0, 1.0] };
        let viewports = (0..(state.viewport_count as usize).clamp(1, MAX_VIEWPORTS)).map(|index| {
            let scissor = framebuffer.area.intersect(state.scissors[index].into());
            Viewport::new(state, &state.viewports[index], scissor, depth_limits)
        });
        let custom_locations = (state.sample_locations_enable && fixed.samples > 1).then_some(state.sample_locations);
        let masked_in = (0..fixed.samples).filter(|sample| state.masked_samples >> sample & 1 == 0);
        DrawState {
            viewports: viewports.collect(),
            culls: [vk::CullModeFlags::BACK, vk::CullModeFlags::FRONT].map(|face| state.cull_mode.contains(face)),
            clockwise_is_front: state.front_face == vk::FrontFace::CLOCKWISE,
            bias: state.depth_bias_enable.then(|| DepthBias::new(state, format(DEPTH))),
            line_width: clamp_width(state.line_width),
            stipple: fixed.line_stipple.then_some((state.line_stipple_factor.max(1), state.line_stipple_pattern)),
            standard_samples: SamplePattern::standard(fixed.samples),
            custom_samples: custom_locations.map(|locations| SamplePattern::new(locations, fixed.samples).into()),
            coverage: masked_in.fold(0, |coverage, sample| coverage | full_coverage(1) << (4 * sample)),
            tests: DepthStencilState::new(state, format(DEPTH), format(STENCIL).is_some()),
            color_writes,
            blend_constants: state.blend_constants,
            is_opaque,
        }
    }

    #[inline(always)]
    pub fn samples(&self) -> &SamplePattern {
        self.custom_samples.as_deref().unwrap_or(self.standard_samples)
    }

    /// Whether a polygon with this signed area faces the front.
    #[inline(always)]
    pub fn is_front(&self, doubled_area: i64) -> bool {
        if self.clockwise_is_front { doubled_area > 0 } else { doubled_area < 0 }
    }

    pub fn has_depth_bias(&self) -> bool {
        self.bias.is_some()
    }

    /// What is added to the depth of a triangle.
    #[inline(always)]
    pub fn depth_bias(&self, weights: &Weights, depths: [f32; 3]) -> f32 {
        self.bias.as_ref().map_or(0.0, |bias| bias.of(weights, depths))
    }
}

pub fn clamp_width(width: f32) -> f32 {
    if width > WIDTH_RANGE[0] { width.min(WIDTH_RANGE[1]) } else { WIDTH_RANGE[0] }
}

impl Viewport {
    /// The attachment can hold no depth outside `limits`.
    fn new(state: &DynamicState, viewport: &vk::Viewport, scissor: Rect, limits @ [low, high]: [f32; 2]) -> Viewport {
        let &vk::Viewport { x, y, width, height, min_depth, max_depth } = viewport;
        let (near, depth_scale, depth_offset) = match state.negative_one_to_one {
            true => (-1.0, (max_depth - min_depth) / 2.0, (max_depth + min_depth) / 2.0),
            false => (0.0, max_depth - min_depth, min_depth),
        };
        let clips_depth = state.depth_clip.unwrap_or(!state.depth_clamp);
        let [near, far] = if clips_depth { [near, 1.0] } else { [f32::NEG_INFINITY, f32::INFINITY] };
        let pixel = PIXEL as f32;
        let projection = Projection {
            scale: [width / 2.0 * pixel, height / 2.0 * pixel, depth_scale],
            offset: [(x + width / 2.0) * pixel, (y + height / 2.0) * pixel, depth_offset],
            near,
            far,
        };
        let first_pixel = |side: f32| (side - 0.5).ceil() as i32;
        let min = [x, y.min(y + height)].map(first_pixel);
        let max = [x + width, y.max(y + height)].map(first_pixel);
        let clamped = [min_depth.min(max_depth), min_depth.max(max_depth)].map(|depth| depth.clamp(low, high));
        let depth_range = if state.depth_clamp { clamped } else { limits };
        Viewport { projection, scissor: scissor.intersect(Rect { min, max }), depth_range }
    }
}

impl DepthBias {
    fn new(state: &DynamicState, format: Option<&Format>) -> DepthBias {
        let channel = format.filter(|format| format.numeric == Numeric::Unorm).and_then(|format| format.channels[0]);
        let resolution = match (state.depth_bias_representation, channel.map(|channel| channel.bits)) {
            (Representation::FLOAT, _) => Some(1.0),
            (_, Some(bits)) if state.depth_bias_is_exact => Some(1.0 / (1u32 << bits) as f32),
            // Depth passes through a float, whose rounding can swallow one step of 24 bits.
            (_, Some(bits)) => Some((1.0 / ((1u32 << bits) - 1) as f32).max(f32::EPSILON)),
            (Representation::LEAST_REPRESENTABLE_VALUE_FORCE_UNORM, None) => Some(f32::EPSILON / 2.0),
            (_, None) => None,
        };
        DepthBias {
            constant: state.depth_bias_constant,
            slope: state.depth_bias_slope,
            clamp: state.depth_bias_clamp,
            resolution,
        }
    }

    fn of(&self, weights: &Weights, depths: [f32; 3]) -> f32 {
        let [_, slope_x, slope_y] = weights.plane(depths);
        let resolution = self.resolution.unwrap_or_else(|| {
            let largest = depths.into_iter().map(f32::abs).fold(0.0, f32::max);
            f32::from_bits(largest.to_bits() & f32::INFINITY.to_bits()) * f32::EPSILON
        });
        let bias = slope_x.abs().max(slope_y.abs()) * self.slope + resolution * self.constant;
        match self.clamp {
            clamp if clamp > 0.0 => bias.min(clamp),
            clamp if clamp < 0.0 => bias.max(clamp),
            _ => bias,
        }
    }
}
