//! Runs geometry, culls and clips what comes out, and sorts the rest by tile.
//!
//! Most primitives that need no clipping are kept as indices, and are set up only in a tile. Everything else
//! becomes a [`Shape`](super::primitive::Shape) here.

mod batch;
mod chunk;
mod clip;
mod cull;
mod general;
mod lines;
mod plain;
mod shapes;
mod sort;
mod summary;
mod vertices;

pub use chunk::{Chunk, Entry, Segment, SegmentSource};
pub use summary::BinSummary;

use super::counters::Counters;
use super::scene::Scene;
use crate::geometry::{Capture, DrawInputs, GeometryCounters, Piece, PrimitiveSink, Primitives};
use crate::simd::Vector;
use crate::workers::Worker;
use batch::PrimitiveBatch;
use sort::{Sorter, Unsorted};
use std::mem::take;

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
    records: Vec<Vector>,
    /// For each record, whether it is used, and then where it went.
    places: Vec<u32>,
    /// The chunk so far, without entries and bins.
    chunk: Chunk,
    unsorted: Unsorted,
    sorter: Sorter,
}

pub struct Binner<'a> {
    scene: &'a Scene<'a>,
    scratch: &'a mut BinScratch,
    deliver: &'a mut dyn FnMut(Chunk),
    /// What has been counted for the current query interval, apart from the geometry stages.
    counters: Counters,
    draw: u32,
    view: u32,
    stipple_counter: f32,
}

impl<'a> Binner<'a> {
    pub fn new(scene: &'a Scene<'a>, scratch: &'a mut BinScratch, deliver: &'a mut dyn FnMut(Chunk)) -> Binner<'a> {
        let counters = Counters::default();
        Binner { scene, scratch, deliver, counters, draw: 0, view: 0, stipple_counter: 0.0 }
    }

    /// Appends what it counts in each query interval to `counts`.
    ///
    /// # Safety
    /// Each piece was cut from the draw that it names.
    pub unsafe fn run(
        mut self,
        worker: &mut Worker,
        work: impl Iterator<Item = BinWork>,
        mut capture: Option<&mut Capture>,
        counts: &mut Vec<(u32, Counters)>,
    ) {
        let scene = self.scene;
        let mut interval = 0;
        let mut geometry = GeometryCounters::default();
        for work in work {
            match work {
                BinWork::Piece { draw, view, piece } => {
                    let queued = &scene.draws()[draw as usize];
                    if queued.interval != interval {
                        counts.push((interval, Counters { geometry: take(&mut geometry), ..take(&mut self.counters) }));
                        interval = queued.interval;
                    }
                    self.draw = draw;
                    self.view = view;
                    let inputs = DrawInputs {
                        input: scene.input(queued),
                        launch: scene.launch(queued),
                        resources: queued.draw.resources,
                        view: if queued.draw.raster.fixed.view_index_is_zero { 0 } else { view },
                        parameters: std::ptr::from_ref(&scene.state(queued).viewports[0].projection) as u64,
                    };
                    let capture = capture.as_deref_mut();
                    // SAFETY: the input came from this pipeline, and so did the piece, as the caller promised. The
                    // scene holds the parameters, and the sets are alive, as `Scene::push` was promised.
                    unsafe { queued.draw.geometry.run(&inputs, &piece, worker, &mut geometry, capture, &mut self) };
                }
                BinWork::Clear { clear, layer } => self.clear(clear, layer),
            }
        }
        self.deliver();
        counts.push((interval, Counters { geometry, ..self.counters }));
    }

    fn clear(&mut self, clear: u32, layer: u32) {
        let BinScratch { chunk: Chunk { segments, .. }, unsorted, .. } = self.scratch;
        let bounds = self.scene.clears[clear as usize].rect;
        if !bounds.is_empty() {
            let mut summary = BinSummary::EMPTY;
            summary.count(bounds);
            unsorted.push(Entry::new([0; 3], segments.len(), 0), bounds);
            segments.push(Segment {
                source: SegmentSource::Clear(clear),
                layer,
                viewport: 0,
                scissor: bounds,
                lines: None,
                summary,
            });
        }
    }

    fn deliver(&mut self) {
        let BinScratch { chunk: open, unsorted, sorter, .. } = self.scratch;
        if !unsorted.entries.is_empty() {
            // Copies take no more memory than they need, and the originals stay in this core's cache.
            let mut chunk = Chunk {
                vertices: open.vertices.clone(),
                shapes: open.shapes.clone(),
                ids: open.ids.clone(),
                segments: open.segments.clone(),
                ..Chunk::default()
            };
            sorter.sort(unsorted, &mut chunk, self.scene.framebuffer);
            (self.deliver)(chunk);
        }
        open.clear();
        unsorted.clear();
    }
}

impl PrimitiveSink for Binner<'_> {
    fn records(&mut self, words: usize) -> &mut [u32] {
        if self.scratch.chunk.bytes() + size_of_val(&self.scratch.unsorted.entries[..]) > CHUNK_BYTES {
            self.deliver();
        }
        let records = &mut self.scratch.records;
        records.resize(records.len().max(words.div_ceil(4)), Vector::ZERO);
        &mut bytemuck::cast_slice_mut(records)[..words]
    }

    fn primitives(&mut self, vertices: usize, primitives: &Primitives) {
        let queued = &self.scene.draws()[self.draw as usize];
        let BinScratch { records, places, chunk, unsorted, .. } = self.scratch;
        let mut batch = PrimitiveBatch {
            instructions: self.scene.device.instructions,
            pipeline: queued.draw.raster,
            state: self.scene.state(queued),
            source: SegmentSource::Draw(self.draw),
            view: self.view,
            layers: self.scene.framebuffer.layer_count,
            records: &records[..vertices * queued.draw.raster.vertex.vectors],
            chunk,
            unsorted,
            stipple_counter: &mut self.stipple_counter,
            clipped_away: 0,
        };
        batch.bin(primitives, places);
        let count = primitives.count() as u64;
        self.counters.clipping_invocations += count;
        self.counters.clipping_primitives += count - batch.clipped_away;
    }
}
