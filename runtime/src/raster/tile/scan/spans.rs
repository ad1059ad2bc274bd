//! Finds the coverage of one primitive as a span of pixels in each row, for each sample.
//!
//! Rows are solved eight at a time, and only quads in a span are visited. So the cost follows the pixels covered,
//! however thin the primitive and however large its bounds.

use crate::raster::primitive::Edge;
use crate::raster::rect::Rect;
use crate::raster::samples::{MAX_SAMPLES, PIXEL};
use crate::raster::tile::depth::{DepthLanes, DepthTest, quads_in_vector, vectors_in_quad};
use crate::raster::tile::fragments::{Appender, TilePrimitive, quad, quad_key};
use crate::simd::{LANES, WIDEST_LANES, lane_numbers};
use fearless_simd::prelude::*;
use fearless_simd::{f64x4, i32x4, i32x8, i32x16, i64x4};
use scoria_compiler::stage::fragment::{Quad, TILE, TILE_COLUMNS, full_coverage};
use std::ops::Range;

const WIDTH: i32 = TILE[0] as i32;
/// The rows of a tile, and room for a whole vector that starts at the last.
const ROWS: usize = TILE[1] as usize + LANES;
/// This many whole quads in a row are worth a loop that tests no edge.
const LONG_INTERIOR: usize = 6;

/// The columns `starts..ends` of each row, for each sample. An empty span is `WIDTH..0`.
pub struct Spans {
    starts: [[i32; ROWS]; MAX_SAMPLES],
    ends: [[i32; ROWS]; MAX_SAMPLES],
    /// A bit for each row that has a span. The arrays mean nothing in a row of quads that has none.
    rows: u64,
}

impl Default for Spans {
    fn default() -> Self {
        Spans { starts: [[0; ROWS]; _], ends: [[0; ROWS]; _], rows: 0 }
    }
}

/// Where the rows cross the edges, with an edge in each lane: first two that bound spans on the left, and then two on
/// the right. A triangle or a parallelogram never has more, if top edges count as left ones.
///
/// Edge functions are whole numbers, so adding a half moves no sample across an edge, and keeps every sample at least
/// `1 / (512 * slope)` of a pixel from it. Within a tile, doubles are far more precise than that, so spans are exact.
struct Crossings<S: Simd> {
    /// The edge functions at the tile's corner, plus the half.
    at_corner: f64x4<S>,
    slopes: [f64x4<S>; 2],
    /// Turns a value of the function into the distance to the edge along a row, in pixels.
    to_distance: f64x4<S>,
}

impl<S: Simd> Crossings<S> {
    #[inline(always)]
    fn new(simd: S, edges: &[Edge; 4], corner: [i32; 2]) -> Self {
        // A level edge is taken to lean so little that it crosses every row far outside the tile.
        const LEAN: f64 = 1.0 / 65536.0;
        let mut at_corner = [0.5; 4];
        let mut slopes = [[0.0; 4]; 2];
        let mut next_lanes = [0, 2];
        for edge in edges {
            if *edge != Edge::UNUSED {
                let next = &mut next_lanes[usize::from(!edge.is_top_left())];
                at_corner[*next % 4] = edge.at([corner[0] * PIXEL, corner[1] * PIXEL]) as f64 + 0.5;
                slopes[0][*next % 4] = edge.slopes[0].into();
                slopes[1][*next % 4] = edge.slopes[1].into();
                *next += 1;
            }
        }
        let slopes = [f64x4::load_array(simd, slopes[0]), f64x4::load_array(simd, slopes[1])];
        let leaning = slopes[0].simd_eq(0.0).select(f64x4::load_array(simd, [LEAN, LEAN, -LEAN, -LEAN]), slopes[0]);
        let to_distance = f64x4::splat(simd, -1.0 / f64::from(PIXEL)) / leaning;
        Crossings { at_corner: f64x4::load_array(simd, at_corner), slopes, to_distance }
    }

    /// For a sample's place in its pixel, gives what rounds to the first column past each edge in the tile's first row.
    #[inline(always)]
    fn in_first_row(&self, [x, y]: [i32; 2]) -> [f64; 4] {
        let value = self.at_corner + self.slopes[0] * f64::from(x) + self.slopes[1] * f64::from(y);
        (value * self.to_distance + 0.5).into()
    }

    #[inline(always)]
    fn per_row(&self) -> [f64; 4] {
        (self.slopes[1] * f64::from(PIXEL) * self.to_distance).into()
    }
}

/// The nearest whole numbers to small doubles.
#[inline(always)]
fn round<S: Simd>([low, high]: [f64x4<S>; 2]) -> i32x8<S> {
    // Adding this leaves no bits for a fraction, and the whole number in the lowest ones.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    (low + ROUNDER).bitcast::<i64x4<S>>().narrow((high + ROUNDER).bitcast())
}

impl Spans {
    /// Finds the spans inside `bounds`, which is not empty, and is measured from the tile's first pixel, `corner`.
    /// `samples` are the places in a pixel that decide, in sub-pixels.
    #[inline(always)]
    pub fn find<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        edges: &[Edge; 4],
        corner: [i32; 2],
        bounds: Rect,
        samples: [[i32; 2]; N],
    ) {
        let crossings = Crossings::new(simd, edges, corner);
        let per_row = crossings.per_row();
        let [left, right] = [f64::from(bounds.min[0]), f64::from(bounds.max[0])];
        self.rows = 0;
        for (sample, offset) in samples.into_iter().enumerate() {
            let first = crossings.in_first_row(offset);
            let mut y = bounds.min[1] & !1;
            while y < bounds.max[1] {
                let mut starts = [f64x4::splat(simd, 0.0); 2];
                let mut ends = starts;
                for (half, offsets) in [[0.0, 1.0, 2.0, 3.0], [4.0, 5.0, 6.0, 7.0]].into_iter().enumerate() {
                    let rows = f64x4::load_array(simd, offsets) + f64::from(y);
                    let start = rows.mul_add(per_row[0], first[0]).max(rows.mul_add(per_row[1], first[1]));
                    let end = rows.mul_add(per_row[2], first[2]).min(rows.mul_add(per_row[3], first[3]));
                    starts[half] = start.max(left).min(right);
                    ends[half] = end.max(left).min(right);
                }
                let [starts, ends] = [round(starts), round(ends)];
                let rows = lane_numbers(simd) + y;
                let has_span = ends.simd_gt(starts) & rows.simd_gt(bounds.min[1] - 1) & rows.simd_lt(bounds.max[1]);
                let at = y as usize % TILE[1] as usize;
                has_span.select(starts, i32x8::splat(simd, WIDTH)).store_slice(&mut self.starts[sample][at..][..LANES]);
                (ends & has_span.to_vector()).store_slice(&mut self.ends[sample][at..][..LANES]);
                self.rows |= has_span.to_bitmask() << at;
                y += LANES as i32;
            }
        }
    }

    /// Appends the quads that the spans touch and, if there is a depth test, that pass it. Returns how many
    /// it has looked at.
    #[inline(always)]
    pub fn emit<S: Simd, const N: usize>(
        &self,
        simd: S,
        primitive: &TilePrimitive,
        index: usize,
        mut test: Option<&mut DepthTest<N>>,
        out: &mut Appender<Quad>,
    ) -> usize {
        let step = quads_in_vector::<S>(N);
        let mut visited = 0;
        let depth = DepthLanes::new(simd, primitive);
        let mut top_rows = (self.rows | self.rows >> 1) & (u64::MAX / 3);
        while top_rows != 0 {
            let y = top_rows.trailing_zeros() as usize & (TILE[1] as usize - 2);
            top_rows &= top_rows - 1;
            let first_key = quad_key(y / 2 * TILE_COLUMNS as usize, index);
            let row = QuadRow { depth, at_row: depth.at_row(y / 2), first_key };
            let (touched, interior) = self.columns::<N>(y);
            let [starts, ends] = [spread::<S, N>(simd, &self.starts, y), spread::<S, N>(simd, &self.ends, y)];
            // Choosing a column that never comes spares a branch that could not be predicted.
            let interior_start =
                if interior.start + LONG_INTERIOR <= interior.end { interior.start } else { usize::MAX };
            let mut column = touched.start;
            while column < touched.end {
                if column >= interior_start && column + step <= interior.end {
                    let count = (interior.end - column) / step * step;
                    row.emit_interior(simd, column..column + count, test.as_deref_mut(), out);
                    column += count;
                    continue;
                }
                let x = S::i32s::from_slice(simd, &const { lane_columns(N) }[..S::i32s::LEN]) + 2 * column as i32;
                let mut inside = [S::mask32s::splat(simd, false); N];
                let mut covered = 0;
                for part in 0..vectors_in_quad::<S>(N) {
                    inside[part] = !starts[part].simd_gt(x) & ends[part].simd_gt(x);
                    covered |= (inside[part].to_bitmask() as u32) << (part * S::i32s::LEN);
                }
                let alive = match &mut test {
                    Some(test) => row.test(simd, column, &inside, test),
                    None => covered,
                };
                row.push::<N>(simd, column, covered, alive, out);
                column += step;
            }
            visited += touched.len();
        }
        visited
    }

    /// The quads that the two rows from `y` on touch, and those that they cover whole.
    #[inline(always)]
    fn columns<const N: usize>(&self, y: usize) -> (Range<usize>, Range<usize>) {
        let mut touched = std::ops::Range { start: WIDTH, end: 0 };
        let mut interior = 0..WIDTH;
        for sample in 0..N {
            for y in [y, y + 1] {
                let [start, end] = [self.starts[sample][y], self.ends[sample][y]];
                touched = touched.start.min(start)..touched.end.max(end);
                interior = interior.start.max(start)..interior.end.min(end);
            }
        }
        let touched = touched.start as usize / 2..(touched.end as usize).div_ceil(2);
        (touched, (interior.start as usize).div_ceil(2)..interior.end as usize / 2)
    }
}

/// The column of each lane's pixel, counted from the first quad of a vector.
const fn lane_columns(samples: usize) -> [i32; WIDEST_LANES] {
    let mut columns = [0; _];
    let mut lane = 0;
    while lane < WIDEST_LANES {
        columns[lane] = (lane / (4 * samples) * 2 + lane % 2) as i32;
        lane += 1;
    }
    columns
}

/// Gives each lane of a quad's vectors the limit of its row and sample. The array may be longer than they are many.
#[inline(always)]
fn spread<S: Simd, const N: usize>(simd: S, limits: &[[i32; ROWS]; MAX_SAMPLES], y: usize) -> [S::i32s; N] {
    let mut samples = [[0; 4]; N];
    for (sample, limits) in samples.iter_mut().zip(limits) {
        *sample = [limits[y], limits[y], limits[y + 1], limits[y + 1]];
    }
    let mut vectors = [S::i32s::block_splat(i32x4::load_array(simd, samples[0])); N];
    for (vector, lanes) in vectors.iter_mut().zip(samples.as_flattened().chunks_exact(S::i32s::LEN)) {
        *vector = S::i32s::from_slice(simd, lanes);
    }
    vectors
}

/// One row of a primitive's quads.
struct QuadRow<S: Simd> {
    depth: DepthLanes<S, S::f32s>,
    at_row: S::f32s,
    /// The [`quad_key`] of the row's first quad. Its low bits are that quad's place.
    first_key: u32,
}

impl<S: Simd> QuadRow<S> {
    /// Gives the coverage word of the lanes inside that pass.
    #[inline(always)]
    fn test<const N: usize>(&self, simd: S, column: usize, inside: &[S::mask32s; N], test: &mut DepthTest<N>) -> u32 {
        let at_centers = self.depth.at_centers::<N>(self.at_row, column);
        let place = self.first_key as usize + column;
        let mut alive = 0;
        for (part, &is_inside) in inside[..vectors_in_quad::<S>(N)].iter().enumerate() {
            let depth = self.depth.at_samples::<N>(at_centers, test.samples, part);
            alive |= test.test_vector(simd, place, part, depth, is_inside) << (part * S::i32s::LEN);
        }
        alive
    }

    /// Appends those quads of one step that have a live sample.
    #[inline(always)]
    fn push<const N: usize>(&self, simd: S, column: usize, covered: u32, alive: u32, out: &mut Appender<Quad>) {
        let key = self.first_key + column as u32;
        match quads_in_vector::<S>(N) {
            1 => out.push_if(alive != 0, quad(covered, alive, key)),
            2 => {
                out.push_if(alive & 0xf != 0, quad(covered & 0xf, alive & 0xf, key));
                out.push_if(alive >> 4 != 0, quad(covered >> 4, alive >> 4, key + 1));
            }
            _ => push_four(simd, covered, alive, key, out),
        }
    }

    /// Appends quads that are covered whole. Here depth tests fail and pass in long runs, so branches pay.
    #[inline(always)]
    fn emit_interior<const N: usize>(
        &self,
        simd: S,
        columns: Range<usize>,
        test: Option<&mut DepthTest<N>>,
        out: &mut Appender<Quad>,
    ) {
        let step = quads_in_vector::<S>(N);
        let whole_step = full_coverage((N * step) as u32);
        let mut passing = columns.start..columns.end;
        if let Some(test) = test {
            for column in columns.step_by(step) {
                let alive = self.test(simd, column, &[S::mask32s::splat(simd, true); N], test);
                if alive != whole_step {
                    if passing.start < column {
                        self.push_whole::<N>(simd, passing.start..column, out);
                    }
                    if alive != 0 {
                        self.push::<N>(simd, column, whole_step, alive, out);
                    }
                    passing.start = column + step;
                }
            }
        }
        self.push_whole::<N>(simd, passing, out);
    }

    #[inline(always)]
    fn push_whole<const N: usize>(&self, simd: S, columns: Range<usize>, out: &mut Appender<Quad>) {
        // Eight quads are three vectors, in which every third word is a key.
        const KEYS: [[i32; LANES]; 3] = [[0, 0, 1, 0, 0, 2, 0, 0], [3, 0, 0, 4, 0, 0, 5, 0], [0, 6, 0, 0, 7, 0, 0, 8]];
        let whole = i32x8::splat(simd, full_coverage(N as u32) as i32);
        for column in columns.clone().step_by(LANES) {
            let before = (self.first_key + column as u32).wrapping_sub(1) as i32;
            let words: &mut [[i32; LANES]; 3] = bytemuck::cast_mut(out.push_some::<LANES>(columns.end - column));
            for (words, keys) in words.iter_mut().zip(KEYS) {
                let keys = i32x8::load_array(simd, keys);
                keys.simd_eq(0).select(whole, keys + before).store_array(words);
            }
        }
    }
}

/// Appends those of four neighbouring quads that have a live pixel, as one vector with three words for each.
#[inline(always)]
fn push_four<S: Simd>(simd: S, covered: u32, alive: u32, first_key: u32, out: &mut Appender<Quad>) {
    /// Where each word's four bits lie, with the live pixels above the covered ones.
    const SHIFTS: [i32; 16] = [0, 16, 0, 4, 20, 0, 8, 24, 0, 12, 28, 0, 0, 0, 0, 0];
    /// For each key, the number of its quad.
    const KEYS: [i32; 16] = [-1, -1, 0, -1, -1, 1, -1, -1, 2, -1, -1, 3, -1, -1, -1, -1];
    /// The live pixels of each word's quad.
    const OWN_PIXELS: [i32; 16] =
        [0xf, 0xf, 0xf, 0xf0, 0xf0, 0xf0, 0xf00, 0xf00, 0xf00, 0xf000, 0xf000, 0xf000, 0, 0, 0, 0];
    let both = i32x16::splat(simd, (covered | alive << 16) as i32);
    let keys = i32x16::load_array(simd, KEYS);
    let words = keys.simd_lt(0).select((both >> i32x16::load_array(simd, SHIFTS)) & 0xf, keys + first_key as i32);
    let is_kept = ((both >> 16u32) & i32x16::load_array(simd, OWN_PIXELS)).simd_ne(0);
    let quads = out.push_some::<6>(is_kept.to_bitmask().count_ones() as usize / 3);
    words.compress(is_kept).store_slice(&mut bytemuck::cast_slice_mut(quads)[..16]);
}
