//! Everything from clipping to the attachments, and the scheduling of a pass.

mod rendering;

pub use rendering::{Attachment, Rendering};
pub use scoria_compiler::stage::fragment::{WINDOW_WORDS, window_words};

use crate::geometry::{self, Capture, VertexLayout};
use crate::graphics::state::{DrawCall, DynamicState, FixedState, VertexBuffers};
use crate::workers::Workers;
use ash::vk;
use scoria_compiler::abi::Resources;
use scoria_compiler::shader::Shader;
use scoria_compiler::{Compilation, Result};

pub struct Pipeline {}

impl Pipeline {
    pub fn new(_: &Compilation, _shader: Option<&Shader>, _: &FixedState, _: &VertexLayout) -> Result<Pipeline> {
        Ok(Pipeline {})
    }
}

/// One draw. What it refers to is read when the pass flushes.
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

pub struct Pass<'a> {
    _workers: &'a Workers,
}

impl<'a> Pass<'a> {
    pub fn begin(_rendering: &Rendering, workers: &'a Workers) -> Pass<'a> {
        Pass { _workers: workers }
    }

    pub fn draw(&mut self, _draw: Draw<'a>, _capture: Option<&mut Capture>) {}

    pub fn clear(&mut self, _attachments: &[vk::ClearAttachment], _rects: &[vk::ClearRect]) {}

    pub fn count(&mut self) -> Counters {
        Counters::default()
    }

    pub fn flush(&mut self) {}

    pub fn end(self) -> Counters {
        Counters::default()
    }
}
