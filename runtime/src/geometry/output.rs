//! What leaves the stages before rasterisation.

use super::capture::{Capture, CaptureLayout};
use super::primitives::Primitives;
use crate::state::MAX_STREAMS;
use scoria_compiler::stage::geometry::MAX_GRAPHICS_LANES;

/// Receives the output of a piece, in primitive order. The two calls alternate, any number of times.
pub trait PrimitiveSink {
    /// Lends memory for vertex records. What it holds does not matter.
    fn records(&mut self, words: usize) -> &mut [u32];

    /// Takes primitives whose vertices are among the first `vertices` of the records that were lent last.
    fn primitives(&mut self, vertices: usize, primitives: &Primitives);
}

/// Where the last stage's primitives go.
pub(super) struct StreamOutput<'a> {
    /// The stream that is rasterised, if any is, and its sink.
    pub sink: Option<(usize, &'a mut dyn PrimitiveSink)>,
    pub capture: Option<(&'a CaptureLayout, &'a mut Capture)>,
    pub counters: &'a mut GeometryCounters,
    pub record_words: usize,
    /// Holds the records that are not rasterised.
    pub spare: &'a mut Vec<u32>,
}

impl StreamOutput<'_> {
    /// Has `fill` write the records of `vertices` vertices, with padding, and sends on their primitives.
    pub fn deliver(&mut self, stream: usize, vertices: usize, primitives: &Primitives, fill: impl FnOnce(&mut [u32])) {
        let words = padded(vertices) * self.record_words;
        let mut sink = self.sink.as_mut().filter(|(rasterized, _)| *rasterized == stream).map(|(_, sink)| sink);
        let records = match &mut sink {
            Some(sink) => &mut sink.records(words)[..words],
            None => at_least(self.spare, words),
        };
        fill(records);
        self.counters.generated[stream] += primitives.count() as u64;
        if let Some((layout, capture)) = &mut self.capture {
            self.counters.capture_needed[stream] += primitives.count() as u64;
            self.counters.capture_written[stream] += capture.write(layout, stream, records, primitives);
        }
        if let Some(sink) = sink {
            sink.primitives(vertices, primitives);
        }
    }
}

/// The elements that a kernel may touch when it runs so many invocations: it always reads and writes whole vectors.
pub(super) fn padded(invocations: usize) -> usize {
    invocations + MAX_GRAPHICS_LANES as usize - 1
}

/// The start of a buffer, which grows if it must.
pub(super) fn at_least(buffer: &mut Vec<u32>, words: usize) -> &mut [u32] {
    if buffer.len() < words {
        buffer.resize(words, 0);
    }
    &mut buffer[..words]
}

/// What queries count before rasterisation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GeometryCounters {
    pub input_vertices: u64,
    pub input_primitives: u64,
    pub vertex_invocations: u64,
    pub control_patches: u64,
    pub evaluation_invocations: u64,
    pub geometry_invocations: u64,
    pub geometry_primitives: u64,
    pub task_invocations: u64,
    pub mesh_invocations: u64,
    /// Those that the mesh shader does not cull.
    pub mesh_primitives: u64,
    /// The primitives that reach each stream.
    pub generated: [u64; MAX_STREAMS],
    /// Those that reach it while transform feedback is active.
    pub capture_needed: [u64; MAX_STREAMS],
    /// Those that fit in the transform feedback buffers.
    pub capture_written: [u64; MAX_STREAMS],
}

impl std::ops::AddAssign<&GeometryCounters> for GeometryCounters {
    fn add_assign(&mut self, other: &GeometryCounters) {
        self.input_vertices += other.input_vertices;
        self.input_primitives += other.input_primitives;
        self.vertex_invocations += other.vertex_invocations;
        self.control_patches += other.control_patches;
        self.evaluation_invocations += other.evaluation_invocations;
        self.geometry_invocations += other.geometry_invocations;
        self.geometry_primitives += other.geometry_primitives;
        self.task_invocations += other.task_invocations;
        self.mesh_invocations += other.mesh_invocations;
        self.mesh_primitives += other.mesh_primitives;
        for stream in 0..MAX_STREAMS {
            self.generated[stream] += other.generated[stream];
            self.capture_needed[stream] += other.capture_needed[stream];
            self.capture_written[stream] += other.capture_written[stream];
        }
    }
}
