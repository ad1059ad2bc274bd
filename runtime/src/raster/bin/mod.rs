//! Runs geometry, culls and clips what comes out, and sorts the rest by tile.
//!
//! A triangle that needs no clipping is kept as three indices, and is set up only in a tile. Everything else becomes a
//! [`Shape`](super::primitive::Shape) here.

mod batch;
mod chunk;
mod clip;
mod shapes;
mod summary;

pub use chunk::{Chunk, Entry, Segment, SegmentSource};
pub use summary::BinSummary;

use super::counters::Counters;
use super::cpu::with_widest_vectors;
use super::scene::Scene;
use crate::geometry::{Capture, DrawInputs, GeometryCounters, Piece, PrimitiveSink, Primitives};
use crate::workers::Worker;
use batch::PrimitiveBatch;
use chunk::Item;
use wide::i32x4;

/// A job that has binned this much delivers it, and starts another chunk.
const CHUNK_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum BinWork {
    Piece { draw: u32, view: u32, piece: Piece },
    Clear { clear: u32, layer: u32 },
}

/// A worker's memory for binning.
#[derive(Default)]
pub struct BinScratch {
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
    scratch: &'a mut BinScratch,
    deliver: &'a mut dyn FnMut(Chunk),
    counters: Counters,
    draw: u32,
    view: u32,
    lent_vectors: usize,
    stipple_counter: f32,
}

impl<'a> Binner<'a> {
    pub fn new(scene: &'a Scene<'a>, scratch: &'a mut BinScratch, deliver: &'a mut dyn FnMut(Chunk)) -> Binner<'a> {
        let counters = Counters::default();
        Binner { scene, scratch, deliver, counters, draw: 0, view: 0, lent_vectors: 0, stipple_counter: 0.0 }
    }

    pub fn run(
        mut self,
        worker: &mut Worker,
        work: impl Iterator<Item = BinWork>,
        mut capture: Option<&mut Capture>,
    ) -> Counters {
        let scene = self.scene;
        let mut counters = GeometryCounters::default();
        for work in work {
            match work {
                BinWork::Piece { draw, view, piece } => {
                    self.draw = draw;
                    self.view = view;
                    let queued = &scene.draws()[draw as usize];
                    let parameters = std::ptr::from_ref(&scene.state(queued).viewports[0].projection) as u64;
                    let input = scene.input(queued);
                    let resources = queued.draw.resources;
                    let view = if queued.draw.raster.fixed.view_index_is_zero { 0 } else { view };
                    let draw = DrawInputs { input, resources, view, parameters };
                    let capture = capture.as_deref_mut();
                    // SAFETY: the input and the piece came from this pipeline, the scene holds the parameters, and
                    // the sets are alive, as `Scene::push` was promised.
                    unsafe { queued.draw.geometry.run(&draw, &piece, worker, &mut counters, capture, &mut self) };
                }
                BinWork::Clear { clear, layer } => self.clear(clear, layer),
            }
        }
        self.deliver();
        Counters { geometry: counters, ..self.counters }
    }

    fn clear(&mut self, clear: u32, layer: u32) {
        let BinScratch { chunk: Chunk { segments, .. }, items, .. } = self.scratch;
        let bounds = self.scene.clears[clear as usize].rect;
        if !bounds.is_empty() {
            items.push(Item { entry: Entry::triangle(segments.len(), [0; 3], true), bounds });
            segments.push(Segment {
                source: SegmentSource::Clear(clear),
                layer,
                viewport: 0,
                scissor: bounds,
                summary: BinSummary::EMPTY,
            });
        }
    }

    fn deliver(&mut self) {
        let BinScratch { chunk: Chunk { vertices, shapes, segments, .. }, items, cursors, .. } = self.scratch;
        if !items.is_empty() {
            let vertices = vertices.clone();
            let shapes = shapes.clone();
            let segments = segments.clone();
            let mut chunk = Chunk { vertices, shapes, segments, ..Chunk::default() };
            with_widest_vectors(
                #[inline(always)]
                || chunk.sort(items, &self.scene.framebuffer, cursors),
            );
            (self.deliver)(chunk);
        }
        vertices.clear();
        shapes.clear();
        segments.clear();
        items.clear();
    }
}

impl PrimitiveSink for Binner<'_> {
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
        let queued = &self.scene.draws()[self.draw as usize];
        let BinScratch { records, places, chunk, items, .. } = self.scratch;
        let mut batch = PrimitiveBatch {
            pipeline: queued.draw.raster,
            state: self.scene.state(queued),
            source: SegmentSource::Draw(self.draw),
            view: self.view,
            layers: self.scene.framebuffer.layer_count,
            records: &records[..self.lent_vectors],
            chunk,
            items,
            stipple_counter: &mut self.stipple_counter,
            clipped_away: 0,
        };
        with_widest_vectors(
            #[inline(always)]
            || batch.bin(primitives, places),
        );
        let count = (primitives.indices.len() / primitives.size) as u64;
        self.counters.clipping_invocations += count;
        self.counters.clipping_primitives += count - batch.clipped_away;
    }
}
