//! Runs geometry, culls and clips what comes out, and sorts the rest by tile.
//!
//! A triangle that needs no clipping is kept as three indices, and is set up only in a tile. Everything else becomes a
//! [`Shape`](super::primitive::Shape) here.

mod batch;
mod census;
mod chunk;
mod clip;
mod shapes;

pub use census::Census;
pub use chunk::{Chunk, Entry, Segment, Source};

use super::Counters;
use super::cpu::with_best_encoding;
use super::scene::Scene;
use crate::geometry::{self, Capture, Piece, Primitives, Sink, VertexLayout};
use crate::workers::Worker;
use batch::Batch;
use chunk::Item;
use wide::i32x4;

/// A job that has binned this much delivers it, and starts another chunk.
const CHUNK_BYTES: usize = 1 << 20;
/// The vector of a record that holds its window words.
const WINDOW: usize = VertexLayout::DERIVED as usize / 4;

#[derive(Clone, Copy)]
pub enum Work {
    Piece { draw: u32, view: u32, piece: Piece },
    Clear { clear: u32, layer: u32 },
}

/// A worker's memory for binning.
#[derive(Default)]
pub struct Scratch {
    /// What geometry writes to. Only the vertices of surviving primitives are copied from here.
    records: Vec<i32x4>,
    /// For each record, whether it is used, and then where it went.
    places: Vec<u32>,
    /// The chunk so far, without entries and runs.
    chunk: Chunk,
    items: Vec<Item>,
    cursors: Vec<u32>,
}

pub struct Binner<'a> {
    scene: &'a Scene<'a>,
    scratch: &'a mut Scratch,
    deliver: &'a mut dyn FnMut(Chunk),
    counters: Counters,
    draw: u32,
    view: u32,
    lent_vectors: usize,
    stipple_counter: f32,
}

impl<'a> Binner<'a> {
    pub fn new(scene: &'a Scene<'a>, scratch: &'a mut Scratch, deliver: &'a mut dyn FnMut(Chunk)) -> Binner<'a> {
        let counters = Counters::default();
        Binner { scene, scratch, deliver, counters, draw: 0, view: 0, lent_vectors: 0, stipple_counter: 0.0 }
    }

    pub fn run(
        mut self,
        worker: &mut Worker,
        work: impl Iterator<Item = Work>,
        mut capture: Option<&mut Capture>,
    ) -> Counters {
        let (scene, mut counters) = (self.scene, geometry::Counters::default());
        for work in work {
            match work {
                Work::Piece { draw, view, piece } => {
                    (self.draw, self.view) = (draw, view);
                    let queued = &scene.draws[draw as usize];
                    let parameters = std::ptr::from_ref(&scene.state(queued).viewports[0].projection) as u64;
                    let (input, resources) = (scene.input(queued), queued.draw.resources);
                    let view = if queued.draw.raster.fixed.view_index_is_zero { 0 } else { view };
                    let draw = geometry::Draw { input, resources, view, parameters };
                    let capture = capture.as_deref_mut();
                    // SAFETY: the input and the piece came from this pipeline, the scene holds the parameters, and
                    // the sets outlive the pass by the crate's contract.
                    unsafe { queued.draw.geometry.run(&draw, &piece, worker, &mut counters, capture, &mut self) };
                }
                Work::Clear { clear, layer } => self.clear(clear, layer),
            }
        }
        self.deliver();
        Counters { geometry: counters, ..self.counters }
    }

    fn clear(&mut self, clear: u32, layer: u32) {
        let Scratch { chunk: Chunk { segments, .. }, items, .. } = self.scratch;
        let bounds = self.scene.clears[clear as usize].rect;
        if !bounds.is_empty() {
            items.push(Item { entry: Entry::triangle(segments.len(), [0; 3], true), bounds });
            segments.push(Segment {
                source: Source::Clear(clear),
                layer,
                viewport: 0,
                scissor: bounds,
                census: Census::EMPTY,
            });
        }
    }

    fn deliver(&mut self) {
        let Scratch { chunk: Chunk { vertices, shapes, segments, .. }, items, cursors, .. } = self.scratch;
        if !items.is_empty() {
            let (vertices, shapes, segments) = (vertices.clone(), shapes.clone(), segments.clone());
            let mut chunk = Chunk { vertices, shapes, segments, ..Chunk::default() };
            with_best_encoding(
                #[inline(always)]
                || chunk.sort(items, &self.scene.target, cursors),
            );
            (self.deliver)(chunk);
        }
        vertices.clear();
        shapes.clear();
        segments.clear();
        items.clear();
    }
}

impl Sink for Binner<'_> {
    fn records(&mut self, words: usize) -> &mut [u32] {
        if self.scratch.chunk.bytes() + size_of_val(&self.scratch.items[..]) > CHUNK_BYTES {
            self.deliver();
        }
        self.lent_vectors = words.div_ceil(4);
        let records = &mut self.scratch.records;
        records.resize(records.len().max(self.lent_vectors), i32x4::ZERO);
        &mut bytemuck::cast_slice_mut(records)[..words]
    }

    fn primitives(&mut self, primitives: &Primitives) {
        let queued = &self.scene.draws[self.draw as usize];
        let Scratch { records, places, chunk, items, .. } = self.scratch;
        let mut batch = Batch {
            pipeline: queued.draw.raster,
            state: self.scene.state(queued),
            source: Source::Draw(self.draw),
            view: self.view,
            layers: self.scene.target.layer_count,
            records: &records[..self.lent_vectors],
            chunk,
            items,
            stipple_counter: &mut self.stipple_counter,
            clipped_away: 0,
        };
        with_best_encoding(
            #[inline(always)]
            || batch.bin(primitives, places),
        );
        let count = (primitives.indices.len() / primitives.size) as u64;
        self.counters.clipping_invocations += count;
        self.counters.clipping_primitives += count - batch.clipped_away;
    }
}
