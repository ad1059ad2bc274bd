//! Takes a tile through its bins, and decides when its fragments are shaded.

use super::buffer::{self, TileBuffer};
use super::coarse_depth::CoarseDepth;
use super::depth_stencil::DepthStencilTest;
use super::fragments::{TileList, TilePrimitive, without_overlap};
use super::kernels::FragmentKernels;
use super::opaque::{FragmentBatch, OpaqueQueue};
use super::region::TileRegion;
use super::scan::{ScanScratch, Scanner};
use super::shade::{FragmentShading, KernelBuffers};
use super::texels::BLOCK_COLUMNS;
use crate::raster::bin::{Chunk, Entry, Segment, SegmentSource};
use crate::raster::counters::FragmentCounters;
use crate::raster::depth_stencil::DepthStencilState;
use crate::raster::framebuffer::{DEPTH, RENDER_TARGETS, RenderTarget, STENCIL};
use crate::raster::rect::Rect;
use crate::raster::samples::SamplePattern;
use crate::raster::scene::{QueuedDraw, Scene};
use crate::simd::Vector;
use scoria_compiler::stage::fragment::{FIRST_LANE, Job, QUAD_PIXELS, Quad, Traits};
use std::ops::Range;

/// Everything that was binned.
#[derive(Clone, Copy)]
pub struct BinnedScene<'a> {
    pub scene: &'a Scene<'a>,
    pub chunks: &'a [Chunk],
    /// For each group of the scene's draws.
    pub kernels: &'a [Option<FragmentKernels>],
}

/// Names a bin of a chunk.
#[derive(Clone, Copy)]
pub struct BinIndex {
    pub tile: u32,
    pub chunk: u32,
    pub bin: u32,
}

/// A worker's memory for tiles.
#[derive(Default)]
pub struct TileScratch {
    buffers: [TileBuffer; RENDER_TARGETS],
    fragments: TileList<Quad>,
    primitives: TileList<TilePrimitive>,
    coarse_depth: CoarseDepth,
    scan: ScanScratch,
    kernel_buffers: KernelBuffers,
    /// What kernels write in place of an attachment that is absent or switched off.
    discarded: Vec<Vector>,
}

pub struct TileRenderer<'a> {
    binned: BinnedScene<'a>,
    scratch: &'a mut TileScratch,
    kernel_scratch: &'a mut crate::kernels::Scratch,
    /// The opaque fragments that wait to be shaded. They fill the list, up to the step in progress.
    waiting: OpaqueQueue<'a>,
    /// The tile's first pixel.
    corner: [i32; 2],
    region: TileRegion,
    /// The images hold all that was drawn to the tile before this many barriers of the pass.
    stored_barriers: Option<u32>,
    /// For each query interval, up to the last that has counted something.
    pub counters: Vec<FragmentCounters>,
}

impl<'a> TileRenderer<'a> {
    pub fn new(
        binned: BinnedScene<'a>,
        scratch: &'a mut TileScratch,
        kernel_scratch: &'a mut crate::kernels::Scratch,
    ) -> Self {
        TileRenderer {
            binned,
            scratch,
            kernel_scratch,
            waiting: OpaqueQueue::default(),
            corner: [0; 2],
            region: TileRegion::default(),
            stored_barriers: None,
            counters: Vec::new(),
        }
    }

    /// A fresh tile starts with the load operations of the pass, and any other with what the images hold.
    ///
    /// # Safety
    /// No other thread renders this tile at the same time.
    pub unsafe fn render(&mut self, tile: u32, bins: &[BinIndex], is_fresh: bool, is_end: bool) {
        let BinnedScene { scene, chunks, .. } = self.binned;
        let (whole, layer) = scene.framebuffer.tile(tile);
        let mut rect = whole.intersect(scene.framebuffer.area);
        let needs_all =
            |target: &RenderTarget| is_fresh && target.clear.is_some() || is_end && target.resolve.is_some();
        if !scene.framebuffer.targets().any(|(_, target)| needs_all(target)) {
            // Only the part of the tile that primitives reach is loaded and stored.
            let drawn = bins.iter().fold(Rect::NOWHERE, |all, bin| all.union(chunks[bin.chunk as usize].bounds));
            rect = rect.intersect(drawn.rounded_out(BLOCK_COLUMNS as i32));
            if rect.is_empty() {
                return;
            }
        }
        self.corner = whole.min;
        // SAFETY: the caller's promise.
        self.region = unsafe { TileRegion::claim(rect, layer) };
        self.stored_barriers = None;
        self.scratch.coarse_depth.forget();
        for (index, target) in scene.framebuffer.targets() {
            self.scratch.buffers[index].begin(&target.surface, target.clear.filter(|_| is_fresh));
        }

        for bin in bins {
            let chunk = &chunks[bin.chunk as usize];
            let entries = &chunk.bins[bin.bin as usize].entries;
            let mut rest = entries.start as usize..entries.end as usize;
            while !rest.is_empty() {
                let end = rest.start + self.count_alike(chunk, &chunk.entries[rest.clone()]);
                self.render_alike(chunk, rest.start..end);
                rest.start = end;
            }
        }

        if !is_end {
            return self.store();
        }
        self.shade_waiting();
        for (index, target) in scene.framebuffer.targets() {
            self.scratch.buffers[index].finish(scene.device.instructions, target, &mut self.region);
        }
    }

    /// Brings the tile's part of every image up to date.
    fn store(&mut self) {
        self.shade_waiting();
        for (index, target) in self.binned.scene.framebuffer.targets() {
            self.scratch.buffers[index].store(&target.surface, &mut self.region);
        }
    }

    /// How many entries at the start of a list can be scanned together. Small draws would leave most lanes empty if
    /// each were scanned alone.
    fn count_alike(&self, chunk: &Chunk, entries: &[Entry]) -> usize {
        let draws = self.binned.scene.draws();
        let first = chunk.segment(entries[0]);
        let is_alike = |other: &Segment| match (first.source, other.source) {
            (SegmentSource::Draw(a), SegmentSource::Draw(b)) => {
                first.viewport == other.viewport && draws[a as usize].scans_like(&draws[b as usize])
            }
            _ => false,
        };
        let mut count = chunk.count_in_first_segment(entries);
        while count < entries.len() && is_alike(chunk.segment(entries[count])) {
            count += chunk.count_in_first_segment(&entries[count..]);
        }
        count
    }

    fn render_alike(&mut self, chunk: &'a Chunk, entries: Range<usize>) {
        let scene = self.binned.scene;
        let segment = chunk.segment(chunk.entries[entries.start]);
        match segment.source {
            _ if segment.scissor.intersect(self.region.rect()).is_empty() => {}
            SegmentSource::Clear(clear) => {
                self.shade_waiting();
                self.scratch.coarse_depth.forget();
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
                // Input attachments are read from the images, but only at the fragment's own pixel.
                let is_stale = |traits: &Traits| traits.reads_in_order || self.stored_barriers != Some(draw.barriers);
                if draw.draw.raster.traits().is_some_and(|traits| traits.reads_attachments && is_stale(traits)) {
                    self.store();
                    self.stored_barriers = Some(draw.barriers);
                }
                match draw.draw.raster.fixed.samples {
                    4 => self.draw::<4>(draw, chunk, segment, entries),
                    8 => self.draw::<8>(draw, chunk, segment, entries),
                    _ => self.draw::<1>(draw, chunk, segment, entries),
                }
            }
        }
    }

    /// `draw` and `segment` are those of the first entry.
    fn draw<const N: usize>(
        &mut self,
        draw: &'a QueuedDraw,
        chunk: &'a Chunk,
        segment: &Segment,
        mut entries: Range<usize>,
    ) {
        let scene = self.binned.scene;
        let state = scene.state(draw);
        let traits = draw.draw.raster.traits();
        let depth_range = state.viewports[segment.viewport as usize].depth_range;
        let scissor = segment.scissor.intersect(self.region.rect()).relative_to(self.corner);
        let pretest;
        let early_tests = match traits.filter(|_| draw.tests_late) {
            Some(traits) => {
                pretest = state.tests.conservative_pretest();
                pretest.as_ref().filter(|_| !traits.exports_depth && !traits.has_side_effects)
            }
            None => Some(&state.tests).filter(|tests| tests.has_tests()),
        };
        self.prepare(DEPTH, state.tests.reads_depth(), state.tests.writes_depth);
        self.prepare(STENCIL, state.tests.reads_stencil(), state.tests.writes_stencil());
        self.scratch.coarse_depth.begin_draw(&state.tests);

        while !entries.is_empty() {
            if self.scratch.fragments.is_full() || self.scratch.primitives.is_full() {
                self.shade_waiting();
            }
            let TileScratch { buffers, fragments, primitives, coarse_depth, scan: scratch, .. } = self.scratch;
            if self.waiting.is_empty() {
                fragments.set_len(0);
                primitives.set_len(0);
            }
            let first = fragments.len();
            let test = early_tests.map(|tests| bind_tests::<N>(tests, state.samples(), depth_range, buffers));
            let mut scanner =
                Scanner { state, chunk, corner: self.corner, scissor, fragments, primitives, coarse_depth, scratch };
            scanner.scan(scene.device.instructions, &mut entries, test);

            let mut found = first..fragments.len();
            while let Some(batch) = self.first_batch(chunk, found.clone()) {
                found.start = batch.fragments.end;
                if batch.draw.draw.counted {
                    self.count(&batch);
                }
                if state.is_opaque {
                    self.waiting.push(batch);
                } else if let Some(traits) = traits {
                    self.shade_waiting();
                    let shade = if traits.reads_in_order { Self::shade_in_order::<N> } else { Self::shade::<N> };
                    shade(self, &batch, draw.tests_late.then_some(depth_range));
                }
            }
            if traits.is_none() {
                self.scratch.fragments.set_len(first);
            }
        }
    }

    /// The fragments at the start of a range that belong to one draw.
    fn first_batch(&self, chunk: &'a Chunk, range: Range<usize>) -> Option<FragmentBatch<'a>> {
        let TileScratch { fragments, primitives, .. } = &*self.scratch;
        let entry_of = |quad: &Quad| primitives[usize::from(quad.primitive)].entry;
        let quads = &fragments[range.clone()];
        let segment = chunk.segment_of(entry_of(quads.first()?));
        let is_in_segment = |quad: &Quad| chunk.segment_of(entry_of(quad)) == segment;
        let count = if is_in_segment(quads.last()?) { quads.len() } else { quads.partition_point(is_in_segment) };
        let SegmentSource::Draw(draw) = chunk.segments[segment].source else { return None };
        let draw = &self.binned.scene.draws()[draw as usize];
        Some(FragmentBatch { draw, chunk, fragments: range.start..range.start + count })
    }

    #[inline]
    fn prepare(&mut self, index: usize, is_used: bool, will_change: bool) -> Option<*mut Vector> {
        let target = self.binned.scene.framebuffer.target(index).filter(|_| is_used)?;
        Some(self.scratch.buffers[index].prepare(&target.surface, &mut self.region, will_change).as_mut_ptr())
    }

    fn counters_of(&mut self, draw: &QueuedDraw) -> &mut FragmentCounters {
        let interval = draw.interval as usize;
        self.counters.resize(self.counters.len().max(interval + 1), FragmentCounters::default());
        &mut self.counters[interval]
    }

    /// Counts as though no fragment were hidden by a later one.
    fn count(&mut self, batch: &FragmentBatch) {
        let pipeline = batch.draw.draw.raster;
        let fragments = &self.scratch.fragments[batch.fragments.clone()];
        let samples: u32 = fragments.iter().map(|quad| quad.alive.count_ones()).sum();
        let pixels = |quad: &Quad| (0..4).filter(|lane| quad.alive & FIRST_LANE << lane != 0).count() as u32;
        let invocations = match pipeline.traits() {
            None if !pipeline.has_shader => 0,
            Some(traits) if traits.per_sample => samples,
            _ if pipeline.fixed.samples == 1 => samples,
            _ => fragments.iter().map(pixels).sum(),
        };
        let counters = self.counters_of(batch.draw);
        counters.invocations += u64::from(invocations);
        if !batch.draw.tests_late {
            counters.samples_passed += u64::from(samples);
        }
    }

    /// Shades each waiting sample for the last primitive that covered it.
    #[inline]
    fn shade_waiting(&mut self) {
        if self.waiting.is_empty() {
            return;
        }
        let mut waiting = std::mem::take(&mut self.waiting);
        if waiting.drop_hidden(&mut self.scratch.fragments, self.region.rect().area()) {
            // Opaque draws write every colour attachment, so what the region held does not matter.
            let colors = self.binned.scene.framebuffer.targets().filter(|&(index, _)| index < DEPTH);
            colors.for_each(|(index, _)| self.scratch.buffers[index].prepare_to_replace());
        }
        waiting.drain().for_each(|batch| self.shade::<1>(&batch, None));
        self.waiting = waiting;
    }

    /// As [`TileRenderer::shade`], but the images get each fragment before another is shaded in its place.
    fn shade_in_order<const N: usize>(&mut self, batch: &FragmentBatch, late_depth_range: Option<[f32; 2]>) {
        let mut rest = batch.fragments.clone();
        while !rest.is_empty() {
            let (count, bounds) = without_overlap(&self.scratch.fragments[rest.clone()]);
            self.shade::<N>(&FragmentBatch { fragments: rest.start..rest.start + count, ..*batch }, late_depth_range);
            self.region.with_part(bounds.relative_to(self.corner.map(|pixel| -pixel)), |part| {
                for (index, target) in self.binned.scene.framebuffer.targets() {
                    self.scratch.buffers[index].store_part(&target.surface, part);
                }
            });
            rest.start += count;
        }
    }

    /// With a depth range, the tests are still to do, and the tile has `N` samples.
    fn shade<const N: usize>(&mut self, batch: &FragmentBatch, late_depth_range: Option<[f32; 2]>) {
        let BinnedScene { scene, kernels, .. } = self.binned;
        let draw = &batch.draw.draw;
        let state = scene.state(batch.draw);
        let Some((kernels, traits)) = kernels[batch.draw.group as usize].as_ref().zip(draw.raster.traits()) else {
            return;
        };
        let mut colors = [0; _];
        for index in (0..DEPTH).filter(|index| traits.written >> index & 1 != 0) {
            colors[index] = self.prepare(index, state.color_writes >> index & 1 != 0, true).unwrap_or_else(|| {
                self.scratch.discarded.resize(buffer::MAX_VECTORS, Vector::ZERO);
                self.scratch.discarded.as_mut_ptr()
            }) as u64;
        }
        let has_view_index = scene.framebuffer.view_mask != 0 && !draw.raster.fixed.fragment_view_index_is_zero;
        let job = Job {
            colors,
            pixels: QUAD_PIXELS.as_ptr() as u64,
            blend_constants: state.blend_constants,
            corner: self.corner.map(|pixel| pixel as f32),
            layer: self.region.layer(),
            view: if has_view_index { self.region.layer() } else { 0 },
            sample_locations: state.samples().locations,
            ..Job::default()
        };
        let TileScratch { buffers, fragments, primitives, kernel_buffers, .. } = self.scratch;
        let mut shading = FragmentShading {
            instructions: scene.device.instructions,
            kernels,
            traits,
            resources: draw.resources,
            chunk: batch.chunk,
            primitives,
            samples: draw.raster.fixed.samples,
            job,
            buffers: kernel_buffers,
            scratch: self.kernel_scratch,
        };
        let fragments = &fragments[batch.fragments.clone()];
        // SAFETY: the kernels are those of the draw's group. `DrawState` lets a colour be written only if its tile has
        // the pipeline's texel size and sample count, and the discarded tile has room for any. Scanning stays inside
        // the tile.
        let passed = unsafe {
            let Some(range) = late_depth_range else { return shading.shade(fragments) };
            shading.shade_and_test(fragments, &mut bind_tests::<N>(&state.tests, state.samples(), range, buffers))
        };
        if draw.counted {
            self.counters_of(batch.draw).samples_passed += passed;
        }
    }
}

fn bind_tests<'a, const N: usize>(
    state: &'a DepthStencilState,
    samples: &'a SamplePattern,
    depth_range: [f32; 2],
    [.., depth, stencil]: &'a mut [TileBuffer; RENDER_TARGETS],
) -> DepthStencilTest<'a, N> {
    DepthStencilTest {
        state,
        samples,
        depth_range,
        depth: depth.vectors().as_chunks_mut().0,
        stencil: stencil.vectors().as_chunks_mut().0,
    }
}
