//! What a graphics pipeline holds for the rasteriser.

use crate::geometry::VertexLayout;
use crate::kernels::{Compilation, Program};
use crate::state::FixedState;
use ash::vk;
use scoria_compiler::Result;
use scoria_compiler::shader::{Shader, slot};
use scoria_compiler::stage::fragment::{ColorTarget, FragmentStage, Job, State, Traits};
use scoria_format::Format;

/// The vector of a record that holds its window words.
pub const WINDOW: usize = VertexLayout::DERIVED as usize / 4;

/// Everything in a pipeline from clipping on.
pub struct RasterStages {
    pub(super) fixed: FixedState,
    pub(super) vertex: VertexWords,
    pub(super) has_shader: bool,
    /// Absent if there is no shader, or if nothing that it does can be seen.
    pub(super) programs: Option<FragmentPrograms>,
}

pub(super) struct FragmentPrograms {
    pub traits: Traits,
    pub shade: Program<Job>,
    pub merge: Option<Program<Job>>,
}

/// The words of a vertex record that the fixed function reads.
pub(super) struct VertexWords {
    /// The length of a record.
    pub vectors: usize,
    /// The vectors that tiles need, from the window words on.
    pub kept_vectors: usize,
    pub point_size: Option<usize>,
    pub layer: Option<usize>,
    pub viewport: Option<usize>,
    pub clip_distances: Vec<usize>,
    pub cull_distances: Vec<usize>,
}

impl RasterStages {
    pub fn new(
        compilation: &Compilation,
        shader: Option<&Shader>,
        fixed: &FixedState,
        layout: &VertexLayout,
    ) -> Result<RasterStages> {
        let fixed = FixedState { samples: fixed.samples.max(1), ..fixed.clone() };
        let stage = shader.and_then(|shader| FragmentStage::new(shader, &kernel_state(&fixed), layout));
        let programs = stage.map(|stage| FragmentPrograms::new(compilation, stage)).transpose()?;

        let interpolants = programs.iter().map(|programs| &programs.traits.interpolants);
        let read_vectors = interpolants.flat_map(|read| [&read.perspective, &read.linear, &read.flat]).flatten();
        let word = |slot| layout.word(slot).map(|word| word as usize);
        let vertex = VertexWords {
            vectors: layout.words() as usize / 4,
            kept_vectors: read_vectors.max().map_or(1, |last| last + 1),
            point_size: word(slot::POINT_SIZE),
            layer: word(slot::LAYER).filter(|_| fixed.view_mask == 0),
            viewport: word(slot::VIEWPORT),
            clip_distances: (slot::CLIP_DISTANCE..slot::CULL_DISTANCE).filter_map(word).collect(),
            cull_distances: (slot::CULL_DISTANCE..slot::LAYER).filter_map(word).collect(),
        };
        Ok(RasterStages { fixed, vertex, has_shader: shader.is_some(), programs })
    }

    pub(super) fn reads_attachments(&self) -> bool {
        self.traits().is_some_and(|traits| traits.reads_attachments)
    }

    pub(super) fn traits(&self) -> Option<&Traits> {
        self.programs.as_ref().map(|programs| &programs.traits)
    }
}

impl FragmentPrograms {
    fn new(compilation: &Compilation, stage: FragmentStage) -> Result<FragmentPrograms> {
        let shade = compilation.program(stage.shade)?;
        let merge = stage.merge.map(|merge| compilation.program(merge)).transpose()?;
        Ok(FragmentPrograms { traits: stage.traits, shade, merge })
    }
}

fn kernel_state(fixed: &FixedState) -> State {
    let logic_op = fixed.logic_op_enable.then_some(fixed.logic_op);
    let colors = fixed.color_formats.iter().enumerate().filter_map(|(index, &format)| {
        let location = fixed.color_location(index)?;
        let advanced = fixed.blend_equations[index].advanced;
        Some(ColorTarget {
            index,
            location,
            format: Format::of(format)?,
            blend: fixed.blend(index),
            advanced,
            logic_op,
        })
    });
    State {
        samples: fixed.samples,
        sample_shading: fixed.sample_shading.as_raw() & fixed.samples != 0,
        alpha_to_coverage: fixed.alpha_to_coverage,
        alpha_to_one: fixed.alpha_to_one,
        smooth_lines: fixed.line_mode == vk::LineRasterizationModeKHR::RECTANGULAR_SMOOTH,
        reads_colors_in_order: fixed.reads_colors_in_order,
        reads_depth_in_order: fixed.reads_depth_in_order,
        colors: colors.collect(),
    }
}
