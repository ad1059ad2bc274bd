//! The buffers and the input assembly state of a draw.

use super::assembly::Assembler;
use super::indices::Indices;
use super::topology::Topology;
use crate::span::Span;
use crate::state::{DrawCall, DynamicState};
use scoria_compiler::stage::geometry::{AttributeSource, VertexSettings};
use smallvec::SmallVec;

/// What draws read their vertices from. It is good until the pipeline, the topology, restart, rasteriser discard, a
/// stride or a buffer changes.
#[derive(Clone, Debug)]
pub struct VertexInput {
    pub(super) topology: Topology,
    pub(super) bindings: AttributeBindings,
    pub(super) indices: Span,
    pub(super) index_bytes: u32,
    pub(super) restart_index: Option<u32>,
    pub(super) rasterizes: bool,
    /// The assembled primitives are rasterised as stippled strips.
    pub(super) stipples: bool,
}

impl VertexInput {
    /// For a mesh draw, which counts each workgroup as a point.
    pub(super) fn of_workgroups(state: &DynamicState) -> VertexInput {
        VertexInput {
            topology: Topology::patches(1),
            bindings: AttributeBindings::default(),
            indices: Span::default(),
            index_bytes: 0,
            restart_index: None,
            rasterizes: !state.rasterizer_discard,
            stipples: false,
        }
    }

    pub(super) fn assembler(&self, call: DrawCall) -> Assembler<'_> {
        let indices = Indices::new(&self.indices, self.index_bytes, &call);
        Assembler { topology: self.topology, indices, restart_index: self.restart_index, call }
    }
}

/// Where the attributes of a draw come from.
#[derive(Clone, Debug, Default)]
pub struct AttributeBindings {
    pub sources: SmallVec<[AttributeSource; 4]>,
    /// What the kernel is specialised on: first for listed vertices, then for consecutive ones.
    pub settings: [VertexSettings; 2],
    /// Vertices below this are inside every binding.
    pub vertices: u32,
}
