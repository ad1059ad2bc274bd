//! Renders one tile, which stays in a worker's cache from its load or clear to its store or resolve.
//!
//! Primitives are scanned into a list of quads, and each later step is a short loop over that list, whatever
//! primitives its quads came from. Opaque quads wait there, so that those that others hide are never shaded.

mod buffer;
mod depth_stencil;
mod fragments;
mod kernels;
mod record;
mod region;
mod scan;
mod shade;

pub use kernels::FragmentKernels;

use super::bin::{Chunk, Entry, Segment, SegmentSource};
use super::counters::Counters;
use super::cpu::{prefetch, with_widest_vectors};
use super::depth_stencil::DepthStencilState;
use super::framebuffer::{DEPTH, RENDER_TARGETS, STENCIL};
use super::primitive::{PIXEL, Weights, WindowVertex};
use super::scene::{QueuedDraw, Scene};
use super::state::DrawState;
use buffer::TileBuffer;
use depth_stencil::DepthStencilTester;
use fragments::{TileList, TilePrimitive};
use region::Region;
use scan::Scanner;
use scoria_compiler::stage::fragment::{FIRST_LANE, Job, QUAD_PIXELS, Quad, TILE_QUADS};
use shade::{FragmentShading, KernelBuffers};
use std::ops::Range;
use wide::i32x4;

/// Scanning pauses after this many fragments, so that the next step finds them in the nearest cache.
const STEP_FRAGMENTS: usize = 512;

/// Vertices have left the cache since they were binned, so those of this many entries ahead are asked for.
const PREFETCH_ENTRIES: usize = 6;

/// Everything that was binned.
#[derive(Clone, Copy)]
pub struct BinnedScene<'a> {
    pub scene: &'a Scene<'a>,
    pub chunks: &'a [Chunk],
    /// For each group of the scene.
    pub kernels: &'a [Option<FragmentKernels>],
}

/// Names a run of a chunk.
pub struct BinIndex {
    pub tile: u32,
    pub chunk: u32,
    pub run: u32,
}

/// A worker's memory for tiles.
#[derive(Default)]
pub struct TileScratch {
    buffers: [TileBuffer; RENDER_TARGETS],
    fragments: TileList<Quad>,
    primitives: TileList<TilePrimitive>,
    lists: KernelBuffers,
    /// What kernels write in place of an attachment that is absent or switched off.
    discarded: Vec<i32x4>,
}

/// Fragments of one draw and one chunk.
#[derive(Clone)]
struct FragmentBatch<'a> {
    draw: &'a QueuedDraw<'a>,
    chunk: &'a Chunk,
    fragments: Range<usize>,
}

pub struct TileRenderer<'a> {
    binned: BinnedScene<'a>,
    scratch: &'a mut TileScratch,
    kernel_scratch: &'a mut scoria_compiler::Scratch,
    /// The opaque fragments that wait to be shaded. They fill the list, up to the step in progress.
    waiting: Vec<FragmentBatch<'a>>,
    /// The tile's first pixel.
    corner: [i32; 2],
    region: Region,
    pub counters: Counters,
}

impl<'a> TileRenderer<'a> {
    pub fn new(
        binned: BinnedScene<'a>,
        scratch: &'a mut TileScratch,
        kernel_scratch: &'a mut scoria_compiler::Scratch,
    ) -> Self {
        TileRenderer {
            binned,
            scratch,
            kernel_scratch,
            waiting: Vec::new(),
            corner: [0; 2],
            region: Region::default(),
            counters: Counters::default(),
        }
    }

    /// A fresh tile starts with the load operations of the pass, and any other with what the images hold.
    ///
    /// # Safety
    /// No other thread renders this tile at the same time.
    pub unsafe fn render(&mut self, tile: u32, runs: &[BinIndex], is_fresh: bool, is_end: bool) {
        let BinnedScene { scene, chunks, .. } = self.binned;
        let (whole, layer) = scene.framebuffer.tile(tile);
        self.corner = whole.min;
        // SAFETY: the caller's promise.
        self.region = unsafe { Region::claim(whole.intersect(scene.framebuffer.area), layer) };
        for (index, target) in scene.framebuffer.targets() {
            self.scratch.buffers[index].begin(target.clear.filter(|_| is_fresh));
        }
        for run in runs {
            let chunk = &chunks[run.chunk as usize];
            let Range { start, end } = chunk.runs[run.run as usize].entries;
            for entries in chunk.entries[start as usize..end as usize].chunk_by(|a, b| a.segment() == b.segment()) {
                self.segment(chunk, &chunk.segments[entries[0].segment()], entries);
            }
        }
        self.shade_waiting();
        self.empty_lists();
        for (index, target) in scene.framebuffer.targets() {
            self.scratch.buffers[index].finish(target, &mut self.region, is_end);
        }
    }

    fn segment(&mut self, chunk: &'a Chunk, segment: &Segment, entries: &[Entry]) {
        let scene = self.binned.scene;
        match segment.source {
            _ if segment.scissor.intersect(self.region.rect()).is_empty() => {}
            SegmentSource::Clear(clear) => {
                self.shade_waiting();
                let clear = &scene.clears[clear as usize];
                if let Some(target) = scene.framebuffer.target(clear.target) {
                    self.scratch.buffers[clear.target].clear(
                        &target.surface,
                        &mut self.region,
                        clear.rect,
                        clear.texel,
                    );
                }
            }
            SegmentSource::Draw(draw) => {
                let draw = &scene.draws()[draw as usize];
                match draw.draw.raster.fixed.samples {
                    4 => self.draw::<4>(draw, chunk, segment, entries),
                    8 => self.draw::<8>(draw, chunk, segment, entries),
                    _ => self.draw::<1>(draw, chunk, segment, entries),
                }
            }
        }
    }

    fn draw<const S: usize>(
        &mut self,
        draw: &'a QueuedDraw,
        chunk: &'a Chunk,
        segment: &Segment,
        mut entries: &[Entry],
    ) {
        let state = self.binned.scene.state(draw);
        let traits = draw.draw.raster.traits();
        let depth_range = state.viewports[segment.viewport as usize].depth_range;
        self.prepare(DEPTH, state.tests.reads_depth(), state.tests.writes_depth);
        self.prepare(STENCIL, state.tests.reads_stencil(), state.tests.writes_stencil());
        while !entries.is_empty() {
            if self.scratch.fragments.is_full() || self.scratch.primitives.is_full() {
                self.shade_waiting();
            }
            if self.waiting.is_empty() {
                self.empty_lists();
            }
            let first = self.scratch.fragments.len();
            entries = with_widest_vectors(
                #[inline(always)]
                || self.scan::<S>(state, chunk, segment, entries),
            );

            let late = traits.filter(|_| draw.tests_late);
            let early_tests = match late {
                Some(traits) => {
                    state.tests.conservative_pretest().filter(|_| !traits.exports_depth && !traits.has_side_effects)
                }
                None => Some(state.tests),
            };
            let TileScratch { buffers: [.., depth, stencil], fragments, primitives, .. } = self.scratch;
            if let Some(tests) = early_tests {
                let mut tester = tester::<S>(tests, depth_range, depth, stencil);
                with_widest_vectors(
                    #[inline(always)]
                    || tester.filter(fragments, first, primitives),
                );
            }
            let batch = FragmentBatch { draw, chunk, fragments: first..fragments.len() };
            if draw.draw.counted {
                self.count(&batch);
            }
            if traits.is_none() || batch.fragments.is_empty() {
                self.scratch.fragments.truncate(first);
            } else if state.is_opaque {
                self.waiting.push(batch);
            } else {
                self.shade_waiting();
                self.shade::<S>(&batch, late.map(|_| depth_range));
            }
        }
    }

    fn prepare(&mut self, index: usize, is_used: bool, will_change: bool) -> Option<*mut i32x4> {
        let target = self.binned.scene.framebuffer.target(index).filter(|_| is_used)?;
        Some(self.scratch.buffers[index].prepare(&target.surface, &mut self.region, will_change).as_mut_ptr())
    }

    fn empty_lists(&mut self) {
        self.scratch.fragments.truncate(0);
        self.scratch.primitives.truncate(0);
    }

    /// Appends the fragments of some entries, and returns the entries that are left.
    #[inline(always)]
    fn scan<'e, const S: usize>(
        &mut self,
        state: &DrawState,
        chunk: &Chunk,
        segment: &Segment,
        entries: &'e [Entry],
    ) -> &'e [Entry] {
        let TileScratch { fragments, primitives, .. } = self.scratch;
        let first = fragments.len();
        let first_primitive = primitives.len();
        let to_tile = |origin: [i32; 2]| {
            [0, 1].map(|axis| (self.corner[axis] * PIXEL + PIXEL / 2 - origin[axis]) as f32 / PIXEL as f32)
        };
        let mut scanner = Scanner { scissor: segment.scissor.intersect(self.region.rect()), primitive: 0 };
        let mut left = entries.iter();
        while let Some(&entry) = left.next() {
            if let Some(ahead) = left.as_slice().get(PREFETCH_ENTRIES) {
                ahead.vertices.iter().for_each(|&vertex| prefetch(&chunk.vertices, vertex as usize));
            }
            let before = fragments.len();
            scanner.primitive = primitives.len() as u16;
            match entry.shape().map(|shape| &chunk.shapes[shape]) {
                Some(shape) => scanner.shape::<S>(shape, to_tile(shape.origin), fragments),
                None => fragments.append(
                    #[inline(always)]
                    |out| scanner.triangle::<S>(chunk.corners(entry), out),
                ),
            }
            primitives.push_if(fragments.len() > before, TilePrimitive { entry, ..TilePrimitive::default() });
            if fragments.len() > first + STEP_FRAGMENTS || fragments.is_full() || primitives.is_full() {
                break;
            }
        }
        scanner.trim::<S>(fragments, first, state.coverage);

        for primitive in &mut primitives[first_primitive..] {
            let entry = primitive.entry;
            *primitive = match entry.shape().map(|shape| &chunk.shapes[shape]) {
                Some(shape) => {
                    let header = &shape.interpolation.header;
                    TilePrimitive {
                        to_tile: to_tile(shape.origin),
                        depth: header.depth,
                        is_front: header.front_facing != 0,
                        entry,
                    }
                }
                None => {
                    let corners: [WindowVertex; 3] = chunk.corners(entry).map(bytemuck::cast);
                    let weights = Weights::of_triangle(corners.map(|it| it.at));
                    let depths = corners.map(|it| it.z);
                    let mut depth = weights.plane(depths);
                    depth[0] += state.depth_bias(&weights, depths);
                    TilePrimitive { to_tile: to_tile(corners[0].at), depth, is_front: entry.is_front(), entry }
                }
            };
        }
        left.as_slice()
    }

    /// Counts as though no fragment were hidden by a later one.
    fn count(&mut self, batch: &FragmentBatch) {
        let pipeline = batch.draw.draw.raster;
        let fragments = &self.scratch.fragments[batch.fragments.clone()];
        let samples: u32 = fragments.iter().map(|fragment| fragment.alive.count_ones()).sum();
        if !batch.draw.tests_late {
            self.counters.samples_passed += u64::from(samples);
        }
        self.counters.fragment_invocations += u64::from(match pipeline.traits() {
            Some(traits) if traits.per_sample => samples,
            None if !pipeline.has_shader => 0,
            _ => fragments
                .iter()
                .map(|quad| (0..4).filter(|lane| quad.alive & FIRST_LANE << lane != 0).count() as u32)
                .sum(),
        });
    }

    /// Shades each waiting sample for the last primitive that covered it.
    fn shade_waiting(&mut self) {
        let Some(end) = self.waiting.last().map(|last| last.fragments.end) else { return };
        let mut hidden = [0; TILE_QUADS as usize];
        for fragment in self.scratch.fragments[..end].iter_mut().rev() {
            let hidden = &mut hidden[usize::from(fragment.place) % TILE_QUADS as usize];
            (fragment.alive, *hidden) = (fragment.alive & !*hidden, fragment.alive | *hidden);
        }
        let mut waiting = std::mem::take(&mut self.waiting);
        for batches in waiting.chunk_by(|a, b| std::ptr::eq(a.draw, b.draw) && std::ptr::eq(a.chunk, b.chunk)) {
            let start = batches[0].fragments.start;
            let end = batches[batches.len() - 1].fragments.end;
            let seen = self.scratch.fragments.retain_in(start..end, |fragment| fragment.alive != 0);
            self.shade::<1>(&FragmentBatch { fragments: start..start + seen, ..batches[0] }, None);
        }
        waiting.clear();
        self.waiting = waiting;
    }

    /// With a depth range, the tests are still to do, and the tile has `S` samples.
    fn shade<const S: usize>(&mut self, batch: &FragmentBatch, late_depth_range: Option<[f32; 2]>) {
        let BinnedScene { scene, kernels, .. } = self.binned;
        let draw = &batch.draw.draw;
        let state = scene.state(batch.draw);
        let (Some(kernels), Some(traits)) = (&kernels[batch.draw.group as usize], draw.raster.traits()) else {
            return;
        };
        let mut colors = [0; _];
        for index in (0..DEPTH).filter(|index| traits.written >> index & 1 != 0) {
            colors[index] = self.prepare(index, state.color_writes >> index & 1 != 0, true).unwrap_or_else(|| {
                self.scratch.discarded.resize(buffer::MAX_VECTORS, i32x4::ZERO);
                self.scratch.discarded.as_mut_ptr()
            }) as u64;
        }
        let has_view_index = scene.framebuffer.view_mask != 0 && !draw.raster.fixed.view_index_is_zero;
        let job = Job {
            colors,
            pixels: QUAD_PIXELS.as_ptr() as u64,
            blend_constants: state.blend_constants,
            corner: self.corner.map(|pixel| pixel as f32),
            layer: self.region.layer(),
            view: if has_view_index { self.region.layer() } else { 0 },
            ..Job::default()
        };
        let TileScratch { buffers: [.., depth, stencil], fragments, primitives, lists, .. } = self.scratch;
        let resources = draw.resources;
        let chunk = batch.chunk;
        let samples = draw.raster.fixed.samples;
        let scratch = &mut *self.kernel_scratch;
        let mut shader =
            FragmentShading { kernels, traits, resources, chunk, primitives, samples, job, lists, scratch };
        let fragments = &fragments[batch.fragments.clone()];
        // SAFETY: the kernels are those of the draw's group. `DrawState` lets a colour be written only if its tile has
        // the pipeline's texel size and sample count, and the discarded tile has room for any. Scanning stays inside
        // the tile.
        unsafe {
            match late_depth_range {
                None => shader.shade(fragments),
                Some(range) => {
                    let passed = shader.shade_and_test(fragments, &mut tester::<S>(state.tests, range, depth, stencil));
                    self.counters.samples_passed += if draw.counted { passed } else { 0 };
                }
            }
        }
    }
}

fn tester<'a, const S: usize>(
    tests: DepthStencilState,
    depth_range: [f32; 2],
    depth: &'a mut TileBuffer,
    stencil: &'a mut TileBuffer,
) -> DepthStencilTester<'a, S> {
    DepthStencilTester {
        tests,
        depth_range,
        depth: depth.vectors().as_chunks_mut().0,
        stencil: stencil.vectors().as_chunks_mut().0,
    }
}
