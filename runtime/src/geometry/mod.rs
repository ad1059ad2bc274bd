//! Everything before clipping: input assembly, the vertex, tessellation and geometry stages, and transform feedback.
//!
//! A draw is cut into pieces of bounded output. One worker takes a piece through all these stages, so pieces need
//! nothing from one another, and where they are cut does not depend on the number of workers.

mod amplify;
mod assembly;
mod capture;
mod indices;
mod output;
mod overrun;
mod patches;
mod reuse;
mod stage;
mod tessellator;
mod topology;
mod vertex;

pub use assembly::Piece;
pub use capture::Capture;
pub use output::{Counters, Primitives, Sink};
pub use scoria_compiler::stage::geometry::{Derive, Shaders, VertexLayout};

use crate::graphics::state::{DrawCall, DynamicState, FixedState, VertexBuffers};
use crate::span::Span;
use crate::workers::{Worker, Workers};
use amplify::GeometryStage;
use assembly::Assembler;
use capture::CaptureLayout;
use indices::{Indices, base_vertex};
use output::Outlet;
use patches::TessellationStages;
use scoria_compiler::abi::Resources;
use scoria_compiler::stage::geometry::{DrawValues, MAX_PATCH_VERTICES, Record, Target};
use scoria_compiler::{Compilation, Error, Result};
use stage::{Context, Next};
use topology::Topology;
use vertex::{Bindings, VertexScratch, VertexStage};

/// The most output of a piece that may run beside others.
const MAX_PIECE_BYTES: u64 = 16 << 20;
/// About what the rasteriser keeps for a primitive, beside its vertices.
const PRIMITIVE_BYTES: u64 = 64;

/// What draws read their vertices from. It is good until the pipeline, the topology, restart, rasteriser discard, a
/// stride or a buffer changes.
#[derive(Clone, Debug)]
pub struct Input {
    topology: Topology,
    bindings: Bindings,
    indices: Span,
    index_bytes: u32,
    restarts: bool,
    rasterizes: bool,
    /// The assembled primitives are rasterised as stippled strips.
    stipples: bool,
}

impl Input {
    fn assembler(&self, call: DrawCall) -> Assembler<'_> {
        let indices = Indices::new(&self.indices, self.index_bytes, &call);
        Assembler { topology: self.topology, indices, restarts: self.restarts, call }
    }
}

/// What the pieces of a draw run with.
#[derive(Clone, Copy)]
pub struct Draw<'a> {
    pub input: &'a Input,
    pub resources: &'a Resources,
    pub view: u32,
    /// The address that the pipeline's [`Derive`] code reads.
    pub parameters: u64,
}

/// The compiled stages before rasterisation.
pub struct Pipeline {
    vertex: VertexStage,
    tessellation: Option<TessellationStages>,
    geometry: Option<GeometryStage>,
    capture: CaptureLayout,
    layout: VertexLayout,
    /// The input primitives that a piece has room for. Zero if even one may give too much.
    piece_primitives: u32,
    patch_size: u32,
    rasterization_stream: usize,
    provoking_last: bool,
    line_stipple: bool,
}

#[derive(Default)]
struct Scratch {
    vertex: VertexScratch,
    spare_records: Vec<u32>,
}

impl Pipeline {
    pub fn new(
        compilation: &Compilation,
        workers: &Workers,
        shaders: Shaders,
        state: &FixedState,
        layout: &VertexLayout,
        derive: Derive,
    ) -> Result<Pipeline> {
        let patch_size = state.patch_control_points;
        if shaders.tessellation.is_some() && !(1..=MAX_PATCH_VERTICES).contains(&patch_size) {
            return Err(Error::Unsupported(format!("patches of {patch_size} control points")));
        }
        let control_inputs = shaders.tessellation.map(|[control, _]| Record::inputs(control));
        let geometry_inputs = shaders.geometry.map(Record::inputs);
        let after_evaluation = geometry_inputs.as_ref().map_or(Target::Rasterizer(layout, derive), Target::Shader);
        let after_vertex = control_inputs.as_ref().map_or(after_evaluation, Target::Shader);

        let vertex = || VertexStage::new(compilation, shaders.vertex, state, after_vertex);
        let later = || -> Result<_> {
            let tessellation = |pair| TessellationStages::new(compilation, workers, pair, state, after_evaluation);
            let geometry = |shader| GeometryStage::new(compilation, shader, state, layout, derive);
            Ok((shaders.tessellation.map(tessellation).transpose()?, shaders.geometry.map(geometry).transpose()?))
        };
        let ((tessellation, geometry), vertex) = match after_vertex {
            Target::Rasterizer(..) => ((None, None), vertex()?),
            Target::Shader(_) => {
                let (later, vertex) = workers.join(compilation, later, vertex);
                (later?, vertex?)
            }
        };
        Ok(Pipeline {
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

    pub fn input(&self, state: &DynamicState, buffers: &VertexBuffers) -> Input {
        let topology = match self.tessellation {
            Some(_) => Topology::patches(self.patch_size),
            None => Topology::new(state.topology, self.geometry.is_some(), self.provoking_last),
        };
        Input {
            topology,
            bindings: self.vertex.bind(state, buffers),
            indices: buffers.indices,
            index_bytes: buffers.index_bytes,
            restarts: state.primitive_restart,
            rasterizes: !state.rasterizer_discard,
            stipples: self.line_stipple && topology.is_line_strip() && self.geometry.is_none(),
        }
    }

    /// The vertices of each primitive that is rasterised: 1, 2 or 3.
    pub fn primitive_size(&self, input: &Input) -> usize {
        match (&self.geometry, &self.tessellation) {
            (Some(geometry), _) => geometry.topology.size(),
            (None, Some(tessellation)) => tessellation.mode.primitive_size(),
            (None, None) => input.topology.size(),
        }
    }

    /// Whether pieces must run one after another, into a sink that can flush.
    pub fn is_serial(&self, input: &Input) -> bool {
        self.piece_primitives == 0 || input.stipples
    }

    /// The pieces of a draw, in primitive order. They stop once the device is lost.
    pub fn split<'a>(&'a self, input: &'a Input, call: DrawCall) -> impl Iterator<Item = Piece> + 'a {
        input.assembler(call).split(self.piece_primitives.max(1)).take_while(|_| !self.vertex.is_cancelled())
    }

    /// With `capture`, pieces must run one after another. With rasteriser discard, `sink` gets nothing.
    ///
    /// # Safety
    /// `draw.input` and `piece` come from this pipeline, and the sets and the parameters of `draw` are alive.
    pub unsafe fn run(
        &self,
        draw: &Draw,
        piece: &Piece,
        worker: &mut Worker,
        counters: &mut Counters,
        capture: Option<&mut Capture>,
        sink: &mut dyn Sink,
    ) {
        if self.vertex.is_cancelled() {
            return;
        }
        let values = DrawValues {
            parameters: draw.parameters,
            base_vertex: base_vertex(&piece.call),
            base_instance: piece.call.first_instance,
            draw_index: piece.call.draw_index,
            view: draw.view,
        };
        let next = Next {
            tessellation: self.tessellation.as_ref(),
            geometry: self.geometry.as_ref(),
            rasterizes_ids: self.layout.wants_primitive_ids(),
        };
        worker.with(|worker, scratch: &mut Scratch| {
            let mut outlet = Outlet {
                sink: draw.input.rasterizes.then_some((self.rasterization_stream, sink as &mut dyn Sink)),
                capture: capture.map(|capture| (&self.capture, capture)),
                counters,
                record_words: self.layout.words() as usize,
                spare: &mut scratch.spare_records,
            };
            // SAFETY: the caller's promise.
            let mut context = unsafe { Context::new(draw.resources, worker, values) };
            self.vertex.run(draw.input, piece, next, &mut context, &mut outlet, &mut scratch.vertex);
        });
    }
}

/// The input primitives whose output fits in a piece, however much the shaders amplify them.
fn piece_primitives(
    tessellation: Option<&TessellationStages>,
    geometry: Option<&GeometryStage>,
    layout: &VertexLayout,
) -> u32 {
    let (mut vertices, mut primitives) = tessellation.map_or((3, 1), |stages| stages.mode.most_output());
    if let Some(GeometryStage { emission, .. }) = geometry {
        primitives *= u64::from(emission.invocations * emission.max_vertices.max(1));
        vertices = primitives;
    }
    let bytes = vertices * u64::from(layout.words()) * 4 + primitives * PRIMITIVE_BYTES;
    // Patches are seldom at their highest levels, but most geometry shaders emit all that they may.
    let typical = if tessellation.is_some() { 1 } else { primitives };
    (MAX_PIECE_BYTES / bytes).min(u64::from(Piece::FULL).div_ceil(typical)) as u32
}
