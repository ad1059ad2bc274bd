//! A graphics pipeline: its stages, compiled to fit each other, and its state.

use crate::geometry::{PreRasterStages, Shaders, VertexLayout};
use crate::raster::RasterStages;
use crate::state::{DynamicState, FixedState};

use crate::kernels::Compilation;
use ash::vk;
use scoria_compiler::shader::{Shader, Stage};
use scoria_compiler::{Error, Result};
use std::sync::Arc;

/// All the state that a pipeline is created with.
#[derive(Debug, Default)]
pub struct PipelineState {
    pub fixed: FixedState,
    /// The values of whatever is not in `dynamic`.
    pub values: DynamicState,
    pub dynamic: Vec<vk::DynamicState>,
}

impl PipelineState {
    pub fn is_dynamic(&self, state: vk::DynamicState) -> bool {
        self.dynamic.contains(&state)
    }

    /// Whether any draw with this pipeline can have fragments.
    pub fn can_rasterize(&self) -> bool {
        !self.values.rasterizer_discard || self.is_dynamic(vk::DynamicState::RASTERIZER_DISCARD_ENABLE)
    }
}

pub struct GraphicsPipeline {
    pub(super) geometry: PreRasterStages,
    pub(super) raster: RasterStages,
    values: Arc<DynamicState>,
    dynamic: Vec<vk::DynamicState>,
}

impl GraphicsPipeline {
    pub fn new(
        compilation: &Compilation,

        shaders: &[Shader],
        PipelineState { fixed, values, dynamic }: PipelineState,
    ) -> Result<GraphicsPipeline> {
        let stage = |stage| shaders.iter().find(|shader| shader.info.stage == stage);
        let missing = |what| Error::Invalid(format!("the pipeline has no {what} shader"));
        let tessellation = match (stage(Stage::TessControl), stage(Stage::TessEvaluation)) {
            (Some(control), Some(evaluation)) => Some([control, evaluation]),
            (Some(_), None) => return Err(missing("tessellation evaluation")),
            (None, Some(_)) => return Err(missing("tessellation control")),
            (None, None) => None,
        };
        let vertex = stage(Stage::Vertex).ok_or_else(|| missing("vertex"))?;
        let shaders = Shaders { vertex, tessellation, geometry: stage(Stage::Geometry) };
        let fragment = stage(Stage::Fragment);

        let fragment_inputs = fragment.map_or(&[][..], |shader| &shader.info.inputs);
        let layout = VertexLayout::new(&shaders.last().info, fragment_inputs);
        let (raster, geometry) = compilation.join(
            || RasterStages::new(compilation, fragment, &fixed, &layout),
            || PreRasterStages::new(compilation, shaders, &fixed, &layout),
        );
        Ok(GraphicsPipeline { geometry: geometry?, raster: raster?, values: Arc::new(values), dynamic })
    }

    /// The state of a draw with this pipeline, after commands have set `dynamic_values`.
    pub(super) fn resolve(&self, dynamic_values: &DynamicState) -> Arc<DynamicState> {
        let mut resolved = self.values.clone();
        if !self.dynamic.is_empty() {
            let values = Arc::make_mut(&mut resolved);
            self.dynamic.iter().for_each(|&state| copy_state(values, dynamic_values, state));
        }
        resolved
    }
}

/// Copies the fields that one dynamic state stands for.
fn copy_state(to: &mut DynamicState, from: &DynamicState, state: vk::DynamicState) {
    macro_rules! table {
        ($($name:ident: $($field:ident),+;)* @stencil $($face_name:ident: $($face_field:ident),+;)*) => {
            match state {
                $(vk::DynamicState::$name => { $(to.$field = from.$field;)+ })*
                $(vk::DynamicState::$face_name => for (to, from) in to.stencil.iter_mut().zip(&from.stencil) {
                    $(to.$face_field = from.$face_field;)+
                })*
                _ => log::warn!("the dynamic state {state:?} is ignored, because the device does not have it"),
            }
        };
    }
    table! {
        PRIMITIVE_TOPOLOGY: topology;
        PRIMITIVE_RESTART_ENABLE: primitive_restart;
        VERTEX_INPUT_BINDING_STRIDE: strides;
        VIEWPORT: viewports;
        VIEWPORT_WITH_COUNT: viewports, viewport_count;
        SCISSOR: scissors;
        SCISSOR_WITH_COUNT: scissors;
        RASTERIZER_DISCARD_ENABLE: rasterizer_discard;
        CULL_MODE: cull_mode;
        FRONT_FACE: front_face;
        LINE_WIDTH: line_width;
        LINE_STIPPLE_KHR: line_stipple_factor, line_stipple_pattern;
        DEPTH_BIAS_ENABLE: depth_bias_enable;
        DEPTH_BIAS: depth_bias_constant, depth_bias_clamp, depth_bias_slope;
        DEPTH_TEST_ENABLE: depth_test;
        DEPTH_WRITE_ENABLE: depth_write;
        DEPTH_COMPARE_OP: depth_compare;
        DEPTH_BOUNDS_TEST_ENABLE: depth_bounds_test;
        DEPTH_BOUNDS: depth_bounds;
        STENCIL_TEST_ENABLE: stencil_test;
        BLEND_CONSTANTS: blend_constants;
        COLOR_WRITE_ENABLE_EXT: color_write_disable;
        @stencil
        STENCIL_OP: fail_op, pass_op, depth_fail_op, compare_op;
        STENCIL_COMPARE_MASK: compare_mask;
        STENCIL_WRITE_MASK: write_mask;
        STENCIL_REFERENCE: reference;
    }
}
