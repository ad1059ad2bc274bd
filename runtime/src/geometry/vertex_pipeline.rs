//! The stages before rasterisation of a pipeline that starts from vertices.

use super::assembly::Piece;
use super::capture::{Capture, CaptureLayout};
use super::geometry_shader::GeometryStage;
use super::input::VertexInput;
use super::output::{GeometryCounters, PrimitiveSink, StreamOutput};
use super::stage::{DrawInputs, LaterStages, PrimitiveStage, StageContext};
use super::tessellation::TessellationStages;
use super::topology::Topology;
use super::vertex::{VertexScratch, VertexStage};
use crate::kernels::Compilation;
use crate::state::{DynamicState, FixedState, VertexBuffers};
use crate::workers::Worker;
use arrayvec::ArrayVec;
use scoria_compiler::shader::MAX_PATCH_VERTICES;
use scoria_compiler::stage::geometry::{Record, Shaders, VertexLayout, VertexReader};
use scoria_compiler::{Error, Result};

/// The most output of a piece that may run beside others.
const MAX_PIECE_BYTES: u64 = 16 << 20;
/// About what the rasteriser keeps for a primitive, beside its vertices.
const PRIMITIVE_BYTES: u64 = 64;

pub struct VertexStages {
    pub(super) vertex: VertexStage,
    tessellation: Option<TessellationStages>,
    geometry: Option<GeometryStage>,
    capture: CaptureLayout,
    layout: VertexLayout,
    /// The input primitives that a piece has room for. Zero if even one may give too much.
    pub(super) piece_primitives: u32,
    patch_size: u32,
    rasterization_stream: usize,
    provoking_last: bool,
    line_stipple: bool,
}

#[derive(Default)]
struct PieceScratch {
    vertex: VertexScratch,
    spare_records: Vec<u32>,
}

impl VertexStages {
    pub fn new(
        compilation: &Compilation,
        shaders: Shaders,
        state: &FixedState,
        layout: &VertexLayout,
    ) -> Result<VertexStages> {
        let patch_size = state.patch_control_points;
        if shaders.tessellation.is_some() && !(1..=MAX_PATCH_VERTICES).contains(&patch_size) {
            return Err(Error::Unsupported(format!("patches of {patch_size} control points")));
        }
        let reader_of = |shader| VertexReader::Shader(Record::inputs(shader));
        let after_evaluation = shaders.geometry.map_or_else(|| VertexReader::Rasterizer(layout.clone()), reader_of);
        let after_vertex =
            shaders.tessellation.map_or_else(|| after_evaluation.clone(), |[control, _]| reader_of(control));

        let vertex = || VertexStage::new(compilation, shaders.vertex, state, after_vertex.clone());
        let later = || -> Result<_> {
            let tessellation = |pair| TessellationStages::new(compilation, pair, state, after_evaluation.clone());
            let geometry = |shader| GeometryStage::new(compilation, shader, state, layout);
            Ok((shaders.tessellation.map(tessellation).transpose()?, shaders.geometry.map(geometry).transpose()?))
        };
        let ((tessellation, geometry), vertex) = match after_vertex {
            VertexReader::Rasterizer(..) => ((None, None), vertex()?),
            VertexReader::Shader(_) => {
                let (later, vertex) = compilation.join(later, vertex);
                (later?, vertex?)
            }
        };
        Ok(VertexStages {
            piece_primitives: piece_primitives(tessellation.as_ref(), geometry.as_ref(), layout),
            vertex,
            tessellation,
            geometry,
            capture: CaptureLayout::new(&shaders.last().info, layout),
            layout: layout.clone(),
            patch_size,
            rasterization_stream: state.rasterization_stream as usize,
            provoking_last: state.provoking_last,
            line_stipple: state.line_stipple,
        })
    }

    pub fn input(&self, state: &DynamicState, buffers: &VertexBuffers) -> VertexInput {
        let topology = match self.tessellation {
            Some(_) => Topology::patches(self.patch_size),
            None => Topology::new(state.topology, self.geometry.is_some(), self.provoking_last),
        };
        VertexInput {
            topology,
            bindings: self.vertex.bind(state, buffers),
            indices: buffers.indices,
            index_bytes: buffers.index_bytes,
            restart_index: state.primitive_restart.then_some(buffers.restart_index),
            rasterizes: !state.rasterizer_discard,
            stipples: self.line_stipple && topology.is_line_strip() && self.geometry.is_none(),
        }
    }

    /// # Safety
    /// `draw.input` and `piece` come from this pipeline, and the sets and the parameters of `draw` are alive.
    pub(super) unsafe fn run(
        &self,
        draw: &DrawInputs,
        piece: &Piece,
        worker: &mut Worker,
        counters: &mut GeometryCounters,
        capture: Option<&mut Capture>,
        sink: &mut dyn PrimitiveSink,
    ) {
        let tessellation = self.tessellation.iter().map(|stages| stages as &dyn PrimitiveStage);
        let geometry = self.geometry.iter().map(|stage| stage as &dyn PrimitiveStage);
        let stages: ArrayVec<_, 2> = tessellation.chain(geometry).collect();
        let next = LaterStages { stages: &stages, rasterizes_ids: self.layout.wants_primitive_ids() };
        worker.with(|worker, scratch: &mut PieceScratch| {
            let mut output = StreamOutput {
                sink: draw.input.rasterizes.then_some((self.rasterization_stream, sink as &mut dyn PrimitiveSink)),
                capture: capture.map(|capture| (&self.capture, capture)),
                counters,
                record_words: self.layout.words() as usize,
                spare: &mut scratch.spare_records,
            };
            // SAFETY: the caller promised the sets, the parameters and the input, and `new` built each stage for the
            // records of the one before.
            unsafe {
                let mut context = StageContext::new(draw.resources, worker, draw.values(piece));
                self.vertex.run(draw.input, piece, next, &mut context, &mut output, &mut scratch.vertex);
            }
        });
    }
}

/// The input primitives whose output fits in a piece, however much the shaders amplify them.
fn piece_primitives(
    tessellation: Option<&TessellationStages>,
    geometry: Option<&GeometryStage>,
    layout: &VertexLayout,
) -> u32 {
    let (mut vertices, mut primitives) = tessellation.map_or((3, 1), |stages| stages.mode.max_output());
    if let Some(GeometryStage { emission, .. }) = geometry {
        primitives *= u64::from(emission.invocations * emission.max_vertices.max(1));
        vertices = primitives;
    }
    let bytes = vertices * u64::from(layout.words()) * 4 + primitives * PRIMITIVE_BYTES;
    // Patches are seldom at their highest levels, but most geometry shaders emit all that they may.
    let typical = if tessellation.is_some() { 1 } else { primitives };
    (MAX_PIECE_BYTES / bytes).min(u64::from(Piece::FULL).div_ceil(typical)) as u32
}
