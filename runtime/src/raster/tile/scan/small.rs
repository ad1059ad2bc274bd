//! Finds the coverage of small primitives, with a primitive in each lane.
//!
//! Each lane walks the quads of its own bounds, and all take as many steps as the largest needs. So no branch depends
//! on the size or the coverage of a single primitive, which no CPU could predict.

use crate::raster::lanes::RectLanes;
use crate::raster::primitive::Shape;
use crate::raster::samples::{PIXEL, SamplePattern};
use crate::raster::tile::depth::{DepthLanes, DepthTest, PlaneLanes};
use crate::raster::tile::fragments::{Appender, TilePrimitive, quad};
use crate::simd::{LANES, Vector, lane_numbers, load_pair, to_records};
use fearless_simd::prelude::*;
use fearless_simd::{i32x8, mask32x8};
use scoria_compiler::stage::fragment::{Quad, SUBPIXEL_BITS, TILE_COLUMNS, TILE_QUADS, full_coverage};
use std::ops::Range;

/// The most quads in the bounds of a small primitive. Beyond that, finding spans costs less.
const MAX_QUADS: usize = 36;
/// A small primitive is less than this many sub-pixels across, so that its edges fit 32 bits.
const MAX_EXTENT: i32 = 64 * PIXEL;
/// The samples whose coverage fits in a [`CoveredQuad`]. That of the others goes into a second word.
const PACKED_SAMPLES: usize = 4;
const PACKED_COVERAGE: i32 = full_coverage(PACKED_SAMPLES as u32) as i32;
/// Steps are turned from lanes into lists this many at a time.
const BLOCK: usize = 4;

/// A half-plane in each lane.
#[derive(Clone, Copy)]
pub struct EdgeLanes<S: Simd> {
    /// At some point, and negative if that is outside.
    pub value: i32x8<S>,
    /// For each sub-pixel to the right, and then down.
    pub slopes: [i32x8<S>; 2],
}

/// The sides of rectangles, at a point. They hold their top and left borders.
#[inline(always)]
pub fn rect_edges<S: Simd>(simd: S, rect: &RectLanes<S>, [x, y]: [i32x8<S>; 2]) -> [EdgeLanes<S>; 4] {
    let zero = i32x8::splat(simd, 0);
    let one = i32x8::splat(simd, 1);
    [
        EdgeLanes { value: x - rect.min[0], slopes: [one, zero] },
        EdgeLanes { value: y - rect.min[1], slopes: [zero, one] },
        EdgeLanes { value: rect.max[0] - one - x, slopes: [-one, zero] },
        EdgeLanes { value: rect.max[1] - one - y, slopes: [zero, -one] },
    ]
}

/// Whether the edges of primitives fit 32 bits wherever they may be scanned. `extent` is in sub-pixels.
#[inline(always)]
pub fn is_short<S: Simd>(extent: &RectLanes<S>) -> mask32x8<S> {
    extent.length(0).max(extent.length(1)).simd_lt(MAX_EXTENT)
}

/// The same for a shape, if nothing else keeps it from being scanned here with `samples` samples.
#[inline(always)]
pub fn suits(shape: &Shape, samples: usize) -> bool {
    let longest = shape.edges.iter().fold(0, |longest, edge| longest | edge.slopes[0].abs() | edge.slopes[1].abs());
    longest < MAX_EXTENT / 2 && shape.stipple.is_none() && (samples == 1 || !shape.by_centers)
}

/// The quads that the primitive in each lane may cover.
pub struct QuadBounds<S: Simd> {
    first: [i32x8<S>; 2],
    columns: i32x8<S>,
    /// Zero in the lanes that are not small.
    count: i32x8<S>,
    pub is_small: mask32x8<S>,
}

impl<S: Simd> QuadBounds<S> {
    /// `pixels` are those to scan. Only the lanes of `is_wanted` can be small, and they must [be short](is_short).
    #[inline(always)]
    pub fn new(pixels: &RectLanes<S>, is_wanted: mask32x8<S>) -> Self {
        let first = [pixels.min[0] >> 1u32, pixels.min[1] >> 1u32];
        let columns = ((pixels.max[0] + 1) >> 1u32) - first[0];
        let count = columns * (((pixels.max[1] + 1) >> 1u32) - first[1]);
        let is_small = is_wanted & count.simd_lt(MAX_QUADS as i32 + 1);
        QuadBounds { first, columns, count: count & is_small.to_vector(), is_small }
    }

    /// The first sample of each lane's first quad, in sub-pixels.
    #[inline(always)]
    pub fn first_sample(&self, samples: &SamplePattern) -> [i32x8<S>; 2] {
        let [x, y] = samples.offsets[0];
        [(self.first[0] << (SUBPIXEL_BITS + 1)) + x, (self.first[1] << (SUBPIXEL_BITS + 1)) + y]
    }
}

/// A quad's coverage, its place in the tile and the lane of its primitive, in one word.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
struct CoveredQuad(u32);

impl CoveredQuad {
    const PLACE_SHIFT: u32 = 4 * PACKED_SAMPLES as u32;
    const LANE_SHIFT: u32 = u32::BITS - LANES.ilog2();

    #[inline(always)]
    fn lane(self) -> usize {
        (self.0 >> CoveredQuad::LANE_SHIFT) as usize
    }
}

/// Eight [`CoveredQuad`]s, taken apart.
struct QuadLanes<S: Simd> {
    coverage: i32x8<S>,
    places: i32x8<S>,
    lanes: i32x8<S>,
}

impl<S: Simd> QuadLanes<S> {
    #[inline(always)]
    fn load(simd: S, quads: &[CoveredQuad]) -> Self {
        let words = i32x8::from_slice(simd, bytemuck::cast_slice(&quads[..LANES]));
        QuadLanes {
            coverage: words & PACKED_COVERAGE,
            places: (words >> CoveredQuad::PLACE_SHIFT) & (TILE_QUADS as i32 - 1),
            lanes: (words >> CoveredQuad::LANE_SHIFT) & (LANES as i32 - 1),
        }
    }
}

/// The primitives that the lanes of [`CoveredQuad`]s name.
pub struct SmallPrimitives<'a, S: Simd> {
    pub primitives: &'a [TilePrimitive; LANES],
    pub planes: &'a PlaneLanes<S>,
    /// The index of the first in the tile's list.
    pub first: usize,
}

/// The memory for scanning small primitives.
pub struct SmallScan {
    /// For each of a quad's words: every step of the first lane, then every step of the second, and so on.
    steps: [[Vector; LANES * MAX_QUADS.div_ceil(BLOCK)]; 2],
    /// Those of them that cover a sample, with room for a whole vector after the last.
    covered: [CoveredQuad; LANES * (MAX_QUADS + 1)],
    /// Their second words.
    more_coverage: [i32; LANES * (MAX_QUADS + 1)],
}

impl Default for SmallScan {
    fn default() -> SmallScan {
        SmallScan { steps: [[Vector::ZERO; _]; _], covered: [CoveredQuad(0); _], more_coverage: [0; _] }
    }
}

impl SmallScan {
    /// Lists the quads that have one of their `N` samples inside all the edges, lane by lane. The values of the edges
    /// are those at [`QuadBounds::first_sample`]. Returns how many there are.
    #[inline(always)]
    pub fn scan<S: Simd, const N: usize, const EDGES: usize>(
        &mut self,
        simd: S,
        bounds: &QuadBounds<S>,
        edges: &[EdgeLanes<S>; EDGES],
        samples: &SamplePattern,
    ) -> usize {
        let steps = bounds.count.reduce_max() as usize;
        let blocks = steps.div_ceil(BLOCK);
        let mut walk = Walk::<S, N, EDGES>::new(simd, bounds, edges, samples);
        for block in 0..blocks {
            let [mut firsts, mut seconds] = [[i32x8::splat(simd, 0); BLOCK]; 2];
            for (first, second) in firsts[..(steps - block * BLOCK).min(BLOCK)].iter_mut().zip(&mut seconds) {
                [*first, *second] = walk.step(simd);
            }
            for (records, words) in self.steps[..N.div_ceil(PACKED_SAMPLES)].iter_mut().zip([firsts, seconds]) {
                for (lane, record) in to_records(simd, words).into_iter().enumerate() {
                    records[lane * blocks + block] = record;
                }
            }
        }

        let mut count = 0;
        for (pair, second_pair) in self.steps[0][..LANES * blocks].chunks_exact(2).zip(self.steps[1].chunks_exact(2)) {
            let words = load_pair(simd, pair);
            let mut is_covered = (words & PACKED_COVERAGE).simd_gt(0);
            if N > PACKED_SAMPLES {
                let more = load_pair(simd, second_pair);
                is_covered |= more.simd_ne(0);
                more.compress(is_covered).store_slice(&mut self.more_coverage[count..][..LANES]);
            }
            words.compress(is_covered).store_slice(bytemuck::cast_slice_mut(&mut self.covered[count..][..LANES]));
            count += is_covered.to_bitmask().count_ones() as usize;
        }
        count
    }

    /// Where the listed quads of the lanes before one end.
    #[inline(always)]
    pub fn end_before(&self, lane: usize, count: usize) -> usize {
        self.covered[..count].partition_point(|quad| quad.lane() < lane)
    }

    /// Appends those of some listed quads that pass the depth test, if there is one.
    #[inline(always)]
    pub fn emit<S: Simd, const N: usize>(
        &self,
        simd: S,
        listed: Range<usize>,
        source: &SmallPrimitives<S>,
        mut test: Option<&mut DepthTest<N>>,
        out: &mut Appender<Quad>,
    ) {
        for start in listed.clone().step_by(LANES) {
            let count = (listed.end - start).min(LANES);
            let mut quads = QuadLanes::load(simd, &self.covered[start..]);
            if N > PACKED_SAMPLES {
                quads.coverage |= i32x8::from_slice(simd, &self.more_coverage[start..][..LANES]);
            }
            let coverage: [u32; LANES] = quads.coverage.cast_unsigned().into();
            let keys: [u32; LANES] =
                (quads.places | (quads.lanes + source.first as i32) << 16u32).cast_unsigned().into();
            let Some(test) = &mut test else {
                for lane in 0..LANES {
                    out.push_if(lane < count, quad(coverage[lane], coverage[lane], keys[lane]));
                }
                continue;
            };
            let centers = source.planes.permuted(simd, quads.lanes).at_centers(quads.places);
            let mut depths = [quads.places; 4];
            for pixel in 0..4 {
                depths[pixel] = if N == 1 { test.encoder.encode(centers[pixel]) } else { centers[pixel].bitcast() };
            }
            let depths = to_records(simd, depths);
            for lane in 0..count {
                let place = keys[lane] as usize % TILE_QUADS as usize;
                let alive = if N == 1 {
                    test.test_encoded(simd, depths[lane].ints(simd), place, coverage[lane])
                } else {
                    let plane = DepthLanes::new(simd, &source.primitives[self.covered[start + lane].lane()]);
                    test.test_samples(
                        simd,
                        &plane,
                        S::f32s::block_splat(depths[lane].floats(simd)),
                        place,
                        coverage[lane],
                    )
                };
                out.push_if(alive != 0, quad(coverage[lane], alive, keys[lane]));
            }
        }
    }
}

/// Each lane's way through its bounds, row by row.
struct Walk<S: Simd, const N: usize, const EDGES: usize> {
    /// The edges at the first sample of the current quad, and how they change from there.
    values: [i32x8<S>; EDGES],
    to_samples: [[i32x8<S>; EDGES]; N],
    to_right: [i32x8<S>; EDGES],
    to_below: [i32x8<S>; EDGES],
    /// What the step from a row's last quad to the next row's first adds, on top of a step to the right.
    to_next_row: [i32x8<S>; EDGES],
    /// A [`CoveredQuad`] with every sample covered, and the same addition for it.
    word: i32x8<S>,
    word_to_next_row: i32x8<S>,
    columns: i32x8<S>,
    left_in_row: i32x8<S>,
    left: i32x8<S>,
}

impl<S: Simd, const N: usize, const EDGES: usize> Walk<S, N, EDGES> {
    #[inline(always)]
    fn new(simd: S, bounds: &QuadBounds<S>, edges: &[EdgeLanes<S>; EDGES], samples: &SamplePattern) -> Self {
        let QuadBounds { first: [column, row], columns, count, .. } = *bounds;
        let place = (row << TILE_COLUMNS.ilog2()) + column;
        let zeroes = [i32x8::splat(simd, 0); EDGES];
        let mut walk = Walk {
            values: zeroes,
            to_samples: [zeroes; N],
            to_right: zeroes,
            to_below: zeroes,
            to_next_row: zeroes,
            word: lane_numbers(simd) << CoveredQuad::LANE_SHIFT
                | place << CoveredQuad::PLACE_SHIFT
                | full_coverage(N as u32) as i32 & PACKED_COVERAGE,
            word_to_next_row: (-columns + TILE_COLUMNS as i32) << CoveredQuad::PLACE_SHIFT,
            columns,
            left_in_row: columns,
            left: count,
        };
        for (index, &EdgeLanes { value, slopes: [right, down] }) in edges.iter().enumerate() {
            walk.values[index] = value;
            walk.to_right[index] = right << SUBPIXEL_BITS;
            walk.to_below[index] = down << SUBPIXEL_BITS;
            walk.to_next_row[index] = (down - right * columns) << (SUBPIXEL_BITS + 1);
            for sample in 1..N {
                let [first, own] = [samples.offsets[0], samples.offsets[sample]];
                walk.to_samples[sample][index] = right * (own[0] - first[0]) + down * (own[1] - first[1]);
            }
        }
        walk
    }

    /// Gives a [`CoveredQuad`] and its second word for the current quad of each lane, or zeroes past its last, and moves
    /// on.
    #[inline(always)]
    fn step(&mut self, simd: S) -> [i32x8<S>; 2] {
        let zero = i32x8::splat(simd, 0);
        let mut outside = zero;
        for sample in (0..N).rev() {
            let mut signs = [zero; 4];
            for edge in 0..EDGES {
                let top_left = self.values[edge] + self.to_samples[sample][edge];
                let bottom_left = top_left + self.to_below[edge];
                signs[0] |= top_left;
                signs[1] |= top_left + self.to_right[edge];
                signs[2] |= bottom_left;
                signs[3] |= bottom_left + self.to_right[edge];
            }
            for pixel in (0..4).rev() {
                outside = outside + outside - (signs[pixel] >> 31u32);
            }
        }
        let is_left = self.left.simd_gt(0).to_vector();
        let words = [(self.word ^ outside & PACKED_COVERAGE) & is_left, !(outside | PACKED_COVERAGE) & is_left];

        self.left -= 1;
        self.left_in_row -= 1;
        let ends_row = self.left_in_row.simd_eq(0).to_vector();
        self.left_in_row |= self.columns & ends_row;
        self.word += (self.word_to_next_row & ends_row) + (1 << CoveredQuad::PLACE_SHIFT);
        for edge in 0..EDGES {
            self.values[edge] += self.to_right[edge] + self.to_right[edge] + (self.to_next_row[edge] & ends_row);
        }
        words
    }
}
