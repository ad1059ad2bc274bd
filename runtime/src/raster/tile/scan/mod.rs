//! Turns the entries of a bin into quads, in exact arithmetic, and applies the early tests.
//!
//! Entries are [set up](setup) eight at a time. The [small] ones among them are then scanned together, and each of the
//! others as [spans].

mod setup;
mod small;
mod spans;
#[cfg(test)]
mod tests;

use super::coarse_depth::CoarseDepth;
use super::depth::DepthTest;
use super::depth_stencil::DepthStencilTest;
use super::fragments::{TileList, TilePrimitive};
use crate::raster::bin::{Chunk, Entry};
use crate::raster::primitive::Stipple;
use crate::raster::rect::Rect;
use crate::raster::samples::{PIXEL, SamplePattern};
use crate::raster::state::DrawState;
use crate::simd::{InstructionSet, LANES, lane_numbers, prefetch, prefetch_whole, set_bits, with_simd};
use fearless_simd::mask32x8;
use fearless_simd::prelude::*;
use scoria_compiler::stage::fragment::{FIRST_LANE, QUAD_PIXELS, Quad, full_coverage};
use setup::{EntryGroup, PrimitiveKind, gather_edges, set_up_shape};
use small::{QuadBounds, SmallPrimitives, SmallScan, rect_edges};
use spans::Spans;
use std::array::from_fn;
use std::ops::Range;

/// Scanning pauses after this many fragments, so that the next step finds them in the nearest cache.
const STEP_FRAGMENTS: usize = 512;

/// A worker's memory for scanning.
#[derive(Default)]
pub struct ScanScratch {
    small: SmallScan,
    spans: Spans,
}

/// Scans entries that share their state, in one tile.
pub struct Scanner<'a> {
    pub state: &'a DrawState,
    pub chunk: &'a Chunk,
    /// The tile's first pixel.
    pub corner: [i32; 2],
    /// Inside the tile, and measured from its first pixel.
    pub scissor: Rect,
    pub fragments: &'a mut TileList<Quad>,
    pub primitives: &'a mut TileList<TilePrimitive>,
    pub coarse_depth: &'a mut CoarseDepth,
    pub scratch: &'a mut ScanScratch,
}

impl Scanner<'_> {
    /// Takes some of a range of the chunk's entries, and appends their fragments that pass the tests. The lists must
    /// not be full.
    pub fn scan<const N: usize>(
        &mut self,
        instructions: InstructionSet,
        entries: &mut Range<usize>,
        mut test: Option<DepthStencilTest<N>>,
    ) {
        let first = self.fragments.len();
        let needs_trim = !self.scissor.is_whole_quads() || self.state.coverage != full_coverage(N as u32);
        // A lone depth test runs as the quads are found, unless something else may still remove samples before it.
        let is_final = !needs_trim && self.state.stipple.is_none();
        let mut fused = test.take_if(|test| is_final && test.state.depth_alone().is_some());
        with_simd!(instructions, simd => {
            let mut depth_test = fused.as_mut().and_then(DepthStencilTest::depth_alone);
            let pause = first + STEP_FRAGMENTS;
            while entries.start < entries.end && !self.must_pause(pause) {
                entries.start += self.scan_group(simd, entries.clone(), pause, &mut depth_test);
            }
        });
        if needs_trim {
            self.trim(first);
        }
        if let Some(test) = &mut test {
            with_simd!(instructions, simd => test.filter(simd, self.fragments, first, self.primitives));
        }
    }

    #[inline(always)]
    fn must_pause(&self, pause: usize) -> bool {
        self.fragments.len() > pause || self.fragments.is_full() || self.primitives.is_full()
    }

    /// Scans up to eight entries from the start of a range, and returns how many.
    #[inline(always)]
    fn scan_group<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        range: Range<usize>,
        pause: usize,
        test: &mut Option<DepthTest<N>>,
    ) -> usize {
        let chunk = self.chunk;
        let mut count = range.len().min(LANES);
        let entries = load_group(&chunk.entries[range.start..range.start + count]);
        prefetch_group(chunk, range.start + LANES);

        let group = EntryGroup::gather(simd, chunk, &entries, self.corner);
        let weights = group.weights(simd);
        let mut depth = group.depth_planes(simd, &weights, self.state);
        let extent = group.extent();
        let samples = self.state.samples().of_count::<N>();
        let mut pixels = extent.pixels(samples, self.scissor);
        let is_present = lane_numbers(simd).simd_lt(count as i32);
        let shapes = (is_present & group.is_shape()).to_bitmask();
        let mut wanted = (is_present & pixels.has_area()).to_bitmask() & !shapes;
        if let Some(test) = test {
            wanted &= !self.coarse_depth.hidden::<S, N>(simd, &depth, &pixels, &test.encoder);
        }
        if wanted | shapes == 0 {
            return count;
        }

        let ScanScratch { small, spans } = self.scratch;
        let first_fragment = self.fragments.len();
        let first_primitive = self.primitives.len();
        let primitives = self.primitives.spare::<LANES>();
        group.write(simd, &weights, &depth, &entries, primitives);
        let mut may_be_small = wanted & small::is_short(&extent).to_bitmask();
        if shapes != 0 {
            // These are changed a lane at a time, so they work on copies that leave the usual case in registers.
            let mut shape_pixels = pixels;
            let mut planes = depth;
            for lane in set_bits(shapes) {
                let Some(shape) = chunk.shape(entries[lane]) else { continue };
                let bounds = shape.bounds.relative_to(self.corner).intersect(self.scissor);
                set_up_shape(shape, self.corner, &mut primitives[lane]);
                shape_pixels.set_lane(lane, bounds);
                planes.set_lane(lane, &primitives[lane]);
                wanted |= u64::from(!bounds.is_empty()) << lane;
                may_be_small |= u64::from(!bounds.is_empty() && small::suits(shape, N)) << lane;
            }
            pixels = shape_pixels;
            depth = planes;
        }

        let bounds = QuadBounds::new(&pixels, mask32x8::from_bitmask(simd, may_be_small));
        let small_lanes = bounds.is_small.to_bitmask();
        let listed = match small_lanes {
            0 => 0,
            _ => list_small::<S, N>(small, &group, &bounds, samples, chunk, &entries, self.corner),
        };

        // The small primitives take turns with the others, so that all stay in order.
        let mut others = set_bits(wanted & !small_lanes);
        let source = SmallPrimitives { primitives, planes: &depth, first: first_primitive };
        let mut emitted = 0;
        let mut visited = 0;
        loop {
            let other = others.next();
            let end = other.map_or(listed, |lane| small.end_before(lane, listed));
            small.emit(simd, emitted..end, &source, test.as_mut(), &mut self.fragments.appender());
            visited += end - emitted;
            emitted = end;
            let Some(lane) = other else { break };

            let shape = chunk.shape(entries[lane]);
            let by_centers = shape.is_some_and(|shape| shape.by_centers);
            let first = self.fragments.len();
            let index = first_primitive + lane;
            let offsets = samples.deciding::<N>(by_centers);
            spans.find::<S, N>(simd, &chunk.edges(entries[lane]), self.corner, pixels.lane(lane), offsets);
            // Each arm is compiled for its own case.
            visited += match test {
                Some(test) => spans.emit(simd, &primitives[lane], index, Some(test), &mut self.fragments.appender()),
                None => spans.emit::<S, N>(simd, &primitives[lane], index, None, &mut self.fragments.appender()),
            };
            if let Some(stipple) = shape.and_then(|shape| shape.stipple.as_ref()) {
                apply_stipple(stipple, &offsets, &primitives[lane], self.fragments, first);
            }
            if self.fragments.len() > pause || self.fragments.is_full() {
                count = lane + 1;
                break;
            }
        }

        let passed = self.fragments.len() - first_fragment;
        if passed > 0 {
            self.primitives.set_len(first_primitive + count);
        }
        if let Some(test) = test {
            self.coarse_depth.count_failures(simd, visited - passed, test.tile);
        }
        count
    }

    /// Applies the scissor inside quads, and the sample mask, to the fragments from `first` on.
    fn trim(&mut self, first: usize) {
        let Scanner { scissor, state, .. } = *self;
        self.fragments.restrict(first, |quad| {
            let [x, y] = QUAD_PIXELS[usize::from(quad.place)].map(|pixel| pixel as i32);
            let inside = |lane: i32| u32::from(scissor.contains([x + lane % 2, y + lane / 2])) << lane;
            quad.covered & state.coverage & ((0..4).map(inside).sum::<u32>() * FIRST_LANE)
        });
    }
}

/// Lists the quads of a group's small primitives, and returns how many there are.
#[inline(always)]
fn list_small<S: Simd, const N: usize>(
    scan: &mut SmallScan,
    group: &EntryGroup<S>,
    bounds: &QuadBounds<S>,
    samples: &SamplePattern,
    chunk: &Chunk,
    entries: &[Entry; LANES],
    corner: [i32; 2],
) -> usize {
    let origin @ [x, y] = bounds.first_sample(samples);
    let simd = x.simd;
    let has_shapes = (bounds.is_small & group.is_shape()).any_true();
    let edges = match group.kind {
        PrimitiveKind::Triangles if !has_shapes => {
            return scan.scan::<S, N, 3>(simd, bounds, &group.triangle_edges(origin), samples);
        }
        PrimitiveKind::Points if !has_shapes => rect_edges(simd, &group.extent(), origin),
        _ => gather_edges(simd, chunk, entries, bounds.is_small, [x + corner[0] * PIXEL, y + corner[1] * PIXEL]),
    };
    scan.scan::<S, N, 4>(simd, bounds, &edges, samples)
}

/// Asks for what the eight entries from `first` on refer to, which has left the cache since it was binned.
#[inline(always)]
fn prefetch_group(chunk: &Chunk, first: usize) {
    let Some(entries) = chunk.entries.get(first..first + LANES) else { return };
    for entry in entries {
        entry.words.iter().for_each(|&vertex| prefetch(&chunk.vertices, vertex as usize));
    }
    if !chunk.shapes.is_empty() {
        entries.iter().filter_map(|&entry| chunk.shape(entry)).for_each(prefetch_whole);
    }
}

/// Pads up to eight entries with the first.
#[inline(always)]
fn load_group(entries: &[Entry]) -> [Entry; LANES] {
    match entries.first_chunk() {
        Some(group) => *group,
        None => from_fn(|lane| entries[if lane < entries.len() { lane } else { 0 }]),
    }
}

/// Removes the gaps of a stippled line from its fragments, which start at `first`.
#[inline(never)]
fn apply_stipple(
    stipple: &Stipple,
    samples: &[[i32; 2]],
    line: &TilePrimitive,
    fragments: &mut TileList<Quad>,
    first: usize,
) {
    fragments.restrict(first, |quad| {
        let offset: [f32; 2] = from_fn(|axis| line.to_tile[axis] + QUAD_PIXELS[usize::from(quad.place)][axis]);
        let is_drawn = |&bit: &usize| {
            let sample = samples[bit / 4];
            let pixel = [bit % 2, bit / 2 % 2];
            stipple.keeps(from_fn(|axis| offset[axis] + pixel[axis] as f32 + sample[axis] as f32 / PIXEL as f32 - 0.5))
        };
        quad.covered & (0..4 * samples.len()).filter(is_drawn).fold(0, |drawn, bit| drawn | 1 << bit)
    });
}
