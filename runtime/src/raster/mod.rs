//! Everything from clipping to the attachments, and the scheduling of a pass.
//!
//! A [`Pass`] queues draws. Parallel jobs then run their geometry and [`bin`] the primitives, and parallel jobs render
//! each [`tile`] from the bins, in primitive order. No step depends on how the work was divided.

mod bin;
mod canvas;
mod cpu;
mod pass;
mod pipeline;
mod primitive;
mod rect;
mod rendering;
mod scene;
mod state;
mod target;
mod tile;

pub use pass::Pass;
pub use pipeline::Pipeline;
pub use rendering::{Attachment, Rendering};
pub use scoria_compiler::stage::fragment::{SUBPIXEL_BITS, WINDOW_WORDS, window_words};

use crate::geometry;
use crate::graphics::state::{DrawCall, DynamicState, VertexBuffers};
use scoria_compiler::abi::Resources;

/// The range of point sizes and of line widths. Others are clamped to it.
pub const WIDTH_RANGE: [f32; 2] = [1.0, 1024.0];

/// One draw. What it refers to is read later, and state at the address of the draw before is not derived again.
#[derive(Clone, Copy)]
pub struct Draw<'a> {
    pub geometry: &'a geometry::Pipeline,
    pub raster: &'a Pipeline,
    pub state: &'a DynamicState,
    pub buffers: &'a VertexBuffers,
    pub resources: &'a Resources,
    pub call: DrawCall,
    /// A query is active, so samples and fragment invocations are counted.
    pub counted: bool,
}

/// What queries count.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counters {
    pub geometry: geometry::Counters,
    pub clipping_invocations: u64,
    pub clipping_primitives: u64,
    pub fragment_invocations: u64,
    pub samples_passed: u64,
}

impl std::ops::AddAssign<&Counters> for Counters {
    fn add_assign(&mut self, other: &Counters) {
        self.geometry += &other.geometry;
        self.clipping_invocations += other.clipping_invocations;
        self.clipping_primitives += other.clipping_primitives;
        self.fragment_invocations += other.fragment_invocations;
        self.samples_passed += other.samples_passed;
    }
}
