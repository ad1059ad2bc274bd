//! The stages of a pipeline that come before rasterisation.

use super::assembly::Piece;
use super::capture::Capture;
use super::input::VertexInput;
use super::mesh::MeshStages;
use super::output::{GeometryCounters, PrimitiveSink};
use super::stage::DrawInputs;
use super::vertex_pipeline::VertexStages;
use crate::kernels::Compilation;
use crate::state::{DrawCall, DynamicState, FixedState, VertexBuffers};
use crate::workers::Worker;
use scoria_compiler::Result;
use scoria_compiler::shader::Shader;
use scoria_compiler::stage::geometry::{Shaders, VertexLayout};

#[derive(Clone, Copy)]
pub enum PreRasterShaders<'a> {
    Vertices(Shaders<'a>),
    Meshes { task: Option<&'a Shader>, mesh: &'a Shader },
}

impl<'a> PreRasterShaders<'a> {
    /// The one whose outputs are rasterised.
    pub fn last(&self) -> &'a Shader {
        match self {
            PreRasterShaders::Vertices(shaders) => shaders.last(),
            PreRasterShaders::Meshes { mesh, .. } => mesh,
        }
    }
}

pub enum PreRasterStages {
    Vertices(Box<VertexStages>),
    Meshes(Box<MeshStages>),
}

impl PreRasterStages {
    pub fn new(
        compilation: &Compilation,
        shaders: PreRasterShaders,
        state: &FixedState,
        layout: &VertexLayout,
    ) -> Result<Self> {
        Ok(match shaders {
            PreRasterShaders::Vertices(shaders) => {
                Self::Vertices(VertexStages::new(compilation, shaders, state, layout)?.into())
            }
            PreRasterShaders::Meshes { task, mesh } => {
                Self::Meshes(MeshStages::new(compilation, task, mesh, state, layout)?.into())
            }
        })
    }

    pub fn input(&self, state: &DynamicState, buffers: &VertexBuffers) -> VertexInput {
        match self {
            Self::Vertices(stages) => stages.input(state, buffers),
            Self::Meshes(_) => VertexInput::of_workgroups(state),
        }
    }

    /// Whether pieces must run one after another, into a sink that can flush.
    pub fn is_serial(&self, input: &VertexInput) -> bool {
        matches!(self, Self::Vertices(stages) if stages.piece_primitives == 0) || input.stipples
    }

    /// The pieces of a draw, in primitive order. They stop once the device is lost.
    pub fn split<'a>(&'a self, input: &'a VertexInput, call: DrawCall) -> impl Iterator<Item = Piece> + 'a {
        let limit = match self {
            Self::Vertices(stages) => stages.piece_primitives.max(1),
            Self::Meshes(stages) => stages.piece_workgroups(),
        };
        input.assembler(call).split(limit).take_while(|_| !self.is_cancelled())
    }

    fn is_cancelled(&self) -> bool {
        match self {
            Self::Vertices(stages) => stages.vertex.is_cancelled(),
            Self::Meshes(stages) => stages.program.is_cancelled(),
        }
    }

    /// With `capture`, pieces must run one after another. With rasteriser discard, `sink` gets nothing.
    ///
    /// # Safety
    /// `draw.input` and `piece` come from this pipeline, and the sets and the parameters of `draw` are alive.
    pub unsafe fn run(
        &self,
        draw: &DrawInputs,
        piece: &Piece,
        worker: &mut Worker,
        counters: &mut GeometryCounters,
        capture: Option<&mut Capture>,
        sink: &mut dyn PrimitiveSink,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                _ if self.is_cancelled() => {}
                Self::Vertices(stages) => stages.run(draw, piece, worker, counters, capture, sink),
                Self::Meshes(stages) => stages.run(draw, piece, worker, counters, sink),
            }
        }
    }
}
