//! Everything before clipping: input assembly, the vertex, tessellation and geometry stages, and transform feedback.

mod output;

pub use output::{Counters, Primitives, Sink};
pub use scoria_compiler::stage::geometry::{Derive, Shaders, VertexLayout};

use crate::graphics::state::{DrawCall, DynamicState, FixedState, MAX_CAPTURE_BUFFERS, VertexBuffers};
use crate::span::Span;
use crate::workers::{Worker, Workers};
use scoria_compiler::abi::Resources;
use scoria_compiler::{Compilation, Result};

/// The buffers of active transform feedback.
#[derive(Clone, Debug, Default)]
pub struct Capture {
    pub buffers: [Span; MAX_CAPTURE_BUFFERS],
    /// Where the next vertex goes in each, in bytes. This is what a counter buffer holds.
    pub offsets: [u64; MAX_CAPTURE_BUFFERS],
}

/// What draws read their vertices from. It is good until the pipeline, the topology, restart, rasteriser discard, a
/// stride or a buffer changes.
#[derive(Clone, Debug)]
pub struct Input {}

/// What the pieces of a draw run with.
#[derive(Clone, Copy)]
pub struct Draw<'a> {
    pub input: &'a Input,
    pub resources: &'a Resources,
    pub view: u32,
    /// The address that the pipeline's [`Derive`] code reads.
    pub parameters: u64,
}

/// Part of a draw, which runs without the others.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// An estimate of the primitives that it gives. A piece of [`Piece::FULL`] is worth a job of its own.
    pub cost: u32,
}

impl Piece {
    pub const FULL: u32 = 4096;
}

/// The compiled stages before rasterisation.
pub struct Pipeline {}

impl Pipeline {
    pub fn new(
        _compilation: &Compilation,
        _workers: &Workers,
        _shaders: Shaders,
        _state: &FixedState,
        _layout: &VertexLayout,
        _derive: Derive,
    ) -> Result<Pipeline> {
        Ok(Pipeline {})
    }

    pub fn input(&self, _state: &DynamicState, _buffers: &VertexBuffers) -> Input {
        Input {}
    }

    /// The vertices of each primitive that is rasterised: 1, 2 or 3.
    pub fn primitive_size(&self, _input: &Input) -> usize {
        3
    }

    /// Whether pieces must run one after another, into a sink that can flush.
    pub fn is_serial(&self, _input: &Input) -> bool {
        false
    }

    /// The pieces of a draw, in primitive order.
    pub fn split<'a>(&'a self, _input: &'a Input, _call: DrawCall) -> impl Iterator<Item = Piece> + 'a {
        std::iter::empty()
    }

    /// With `capture`, pieces must run one after another. With rasteriser discard, `sink` gets nothing.
    ///
    /// # Safety
    /// `draw.input` and `piece` come from this pipeline, and the sets and the parameters of `draw` are alive.
    pub unsafe fn run(
        &self,
        _draw: &Draw,
        _piece: &Piece,
        _worker: &mut Worker,
        _counters: &mut Counters,
        _capture: Option<&mut Capture>,
        _sink: &mut dyn Sink,
    ) {
    }
}
