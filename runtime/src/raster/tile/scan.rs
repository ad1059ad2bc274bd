//! Finds the samples inside a primitive, a quad at a time and in exact integers.

use super::fragments::{Appender, TileList, first_pixel};
use crate::raster::cpu::with_widest_vectors;
use crate::raster::primitive::{Edge, PIXEL, Shape, extremes, pixel_bounds, position, sample_margin, sample_offset};
use crate::raster::rect::Rect;
use scoria_compiler::stage::fragment::{FIRST_LANE, Quad, SUBPIXEL_BITS, TILE, TILE_COLUMNS, full_coverage};
use std::array::from_fn;
use wide::i32x4;

/// A triangle within this many sub-pixels is scanned whole, and its edges fit 32 bits.
const SMALL: i32 = 32 * PIXEL;
/// Anything else is scanned in blocks of 16 by 16 pixels.
const BLOCK_SHIFTS: [u32; 2] = [4, 4];
/// No edge changes by this much across a block, so a value beyond it keeps its sign when it is cut to it.
const FAR: i64 = 1 << 30;
const QUAD_SHIFTS: [u32; 2] = [1, 1];

/// Appends the fragments of one primitive. All rectangles are in the pixels of the window.
#[derive(Clone, Copy)]
pub struct Scanner {
    /// Inside one tile. Quads that it cuts through are whole until [`Scanner::trim`].
    pub scissor: Rect,
    pub primitive: u16,
}

/// `N` edges at the `S` samples of a quad: negative outside.
struct QuadEdges<const S: usize, const N: usize> {
    values: [[i32x4; N]; S],
    /// The change for each quad to the right, and then for each quad down.
    steps: [[i32x4; N]; 2],
}

impl Scanner {
    /// `corners` are the window words of a clockwise triangle.
    #[inline(always)]
    pub fn triangle<const S: usize>(self, corners: [i32x4; 3], out: &mut Appender<Quad>) {
        let [low, high] = extremes(corners);
        let bounds = pixel_bounds(low, high, S as u32).intersect(self.scissor);
        if bounds.is_empty() {
            return;
        }
        if (high[0] - low[0]).max(high[1] - low[1]) >= SMALL {
            let [a, b, c] = corners.map(position);
            return self.blocks::<S, 3>([Edge::between(a, b), Edge::between(b, c), Edge::between(c, a)], bounds, out);
        }
        let quads = bounds.cells(QUAD_SHIFTS);
        let edges = QuadEdges::<S, 3>::of_small_triangle(corners, quads.min);
        let [columns, rows] = [0, 1].map(|axis| quads.length(axis));
        if S > 1 || columns > 2 || rows > 2 {
            return self.scan(&edges, quads, out);
        }
        // Loops this short would end in a mispredicted branch.
        let [right, down] = edges.steps;
        let first = place(quads.min);
        self.push(out, first, edges.coverage([i32x4::ZERO; 3]));
        self.push(out, first + 1, edges.coverage(right) * u32::from(columns > 1));
        self.push(out, first + TILE_COLUMNS, edges.coverage(down) * u32::from(rows > 1));
        self.push(out, first + TILE_COLUMNS + 1, edges.coverage(add(right, down)) * u32::from(columns + rows > 3));
    }

    pub fn shape<const S: usize>(self, shape: &Shape, to_tile: [f32; 2], fragments: &mut TileList<Quad>) {
        let bounds = shape.bounds.intersect(self.scissor);
        let first = fragments.len();
        if bounds.is_empty() {
            return;
        }
        fragments.append(|out| match shape.by_centers {
            true => self.blocks::<1, 4>(shape.edges, bounds, out),
            false => self.blocks::<S, 4>(shape.edges, bounds, out),
        });
        if shape.stipple.is_none() && !shape.by_centers {
            return;
        }
        let samples = if shape.by_centers { 1 } else { S };
        restrict(fragments, first, |fragment| {
            let offset = [0, 1].map(|axis| to_tile[axis] + first_pixel(fragment)[axis]);
            let is_drawn = |&bit: &usize| {
                let sample = sample_offset(samples, bit / 4);
                let lane = [bit % 2, bit / 2 % 2];
                let at = from_fn(|axis| offset[axis] + lane[axis] as f32 + sample[axis] as f32 / PIXEL as f32 - 0.5);
                fragment.covered >> bit & 1 != 0 && shape.stipple.is_none_or(|stipple| stipple.keeps(at))
            };
            let drawn = (0..4 * samples).filter(is_drawn).fold(0, |drawn, bit| drawn | 1 << bit);
            if shape.by_centers { (drawn * FIRST_LANE) & full_coverage(S as u32) } else { drawn }
        });
    }

    /// Applies the scissor inside quads, and the sample mask, to the fragments from `first` on.
    pub fn trim<const S: usize>(self, fragments: &mut TileList<Quad>, first: usize, sample_mask: u32) {
        let Rect { min, max } = self.scissor;
        if (min[0] | min[1] | max[0] | max[1]) & 1 == 0 && sample_mask == full_coverage(S as u32) {
            return;
        }
        let corner = [0, 1].map(|axis| min[axis] & -(TILE[axis] as i32));
        restrict(fragments, first, |fragment| {
            let [x, y] = [0, 1].map(|axis| corner[axis] + first_pixel(fragment)[axis] as i32);
            let inside = |lane: i32| u32::from(self.scissor.contains([x + lane % 2, y + lane / 2])) << lane;
            fragment.covered & sample_mask & ((0..4).map(inside).sum::<u32>() * FIRST_LANE)
        });
    }

    #[inline(never)]
    fn blocks<const S: usize, const N: usize>(self, edges: [Edge; N], bounds: Rect, out: &mut Appender<Quad>) {
        with_widest_vectors(
            #[inline(always)]
            || {
                let blocks = bounds.cells(BLOCK_SHIFTS);
                for y in blocks.span(1) {
                    for x in blocks.span(0) {
                        self.block::<S, N>(
                            &edges,
                            Rect::cell([x, y], BLOCK_SHIFTS).intersect(bounds).cells(QUAD_SHIFTS),
                            out,
                        );
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn block<const S: usize, const N: usize>(self, edges: &[Edge; N], quads: Rect, out: &mut Appender<Quad>) {
        // The box around the samples of these quads.
        let origin = [quads.min[0] * 2 * PIXEL, quads.min[1] * 2 * PIXEL];
        let margin = sample_margin(S as u32);
        let low = [origin[0] + margin, origin[1] + margin];
        let size = [0, 1].map(|axis| i64::from(quads.length(axis) as i32 * 2 * PIXEL - 2 * margin));
        // Each is negative if it is for any edge.
        let mut least = 0;
        let mut most = 0;
        for edge in edges {
            let across = i64::from(edge.slopes[0]) * size[0];
            let down = i64::from(edge.slopes[1]) * size[1];
            least |= edge.at(low) + across.min(0) + down.min(0);
            most |= edge.at(low) + across.max(0) + down.max(0);
        }
        if least >= 0 {
            for row in quads.span(1) {
                for (place, quad) in (place([quads.min[0], row])..).zip(out.grow(quads.length(0))) {
                    *quad = self.quad(place, full_coverage(S as u32));
                }
            }
        } else if most >= 0 {
            self.scan(&QuadEdges::<S, N>::of_edges(edges, origin), quads, out);
        }
    }

    #[inline(always)]
    fn scan<const S: usize, const N: usize>(self, edges: &QuadEdges<S, N>, quads: Rect, out: &mut Appender<Quad>) {
        let mut row_change = [i32x4::ZERO; N];
        let mut row_place = place(quads.min);
        for _ in quads.span(1) {
            let mut change = row_change;
            for place in row_place..row_place + quads.length(0) as u32 {
                self.push(out, place, edges.coverage(change));
                change = add(change, edges.steps[0]);
            }
            row_change = add(row_change, edges.steps[1]);
            row_place = row_place + TILE_COLUMNS;
        }
    }

    #[inline(always)]
    fn push(self, out: &mut Appender<Quad>, place: u32, covered: u32) {
        out.push_if(covered != 0, self.quad(place, covered));
    }

    #[inline(always)]
    fn quad(self, place: u32, covered: u32) -> Quad {
        Quad { covered, alive: covered, place: place as u16, primitive: self.primitive }
    }
}

impl<const S: usize, const N: usize> QuadEdges<S, N> {
    /// At the quad whose corner is `origin`, in sub-pixels. Samples are whole pixels apart, so the bits below a pixel
    /// never change a sign, and are dropped.
    #[inline(always)]
    fn of_edges(edges: &[Edge; N], origin: [i32; 2]) -> Self {
        let mut quad = QuadEdges { values: [[i32x4::ZERO; N]; S], steps: [[i32x4::ZERO; N]; 2] };
        for (index, edge) in edges.iter().enumerate() {
            let [right, down] = edge.slopes;
            quad.steps[0][index] = i32x4::splat(2 * right);
            quad.steps[1][index] = i32x4::splat(2 * down);
            for sample in 0..S {
                let [x, y] = sample_offset(S, sample);
                let first = (edge.at([origin[0] + x, origin[1] + y]) >> SUBPIXEL_BITS).clamp(-FAR, FAR);
                quad.values[sample][index] =
                    i32x4::splat(first as i32) + i32x4::from_array([0, right, down, right + down]);
            }
        }
        quad
    }

    #[inline(always)]
    fn coverage(&self, change: [i32x4; N]) -> u32 {
        let mut inside = full_coverage(S as u32);
        for (sample, &values) in self.values.iter().enumerate() {
            let outside = add(values, change).into_iter().fold(i32x4::ZERO, |a, b| a | b);
            inside ^= outside.to_bitmask() << (4 * sample);
        }
        inside
    }
}

impl<const S: usize> QuadEdges<S, 3> {
    /// What [`Edge::between`] does, with an edge in each lane.
    #[inline(always)]
    fn of_small_triangle([a, b, c]: [i32x4; 3], quad: [i32; 2]) -> Self {
        let [from_x, from_y, ..] = i32x4::transpose([a, b, c, a]);
        let next = |from: i32x4| i32x4::from_array([1, 2, 0, 1].map(|lane| from.as_array()[lane]));
        let slope_x = from_y - next(from_y);
        let slope_y = next(from_x) - from_x;
        // The slopes are short, so this orders them as a pair. It is -1 unless the edge is top or left.
        let bias = ((slope_x << 16) + slope_y - 1) >> 31;
        let [x, y] = from_fn(|axis| i32x4::splat(quad[axis] * 2 * PIXEL + sample_offset(S, 0)[axis]));
        let first = slope_x * (x - from_x) + slope_y * (y - from_y) + bias;

        let right = slope_x << SUBPIXEL_BITS;
        let down = slope_y << SUBPIXEL_BITS;
        let lanes = i32x4::transpose([first, first + right, first + down, first + right + down]);
        let spread = |edges: i32x4| from_fn(|edge| i32x4::splat(edges.as_array()[edge]));
        let mut values = [[lanes[0], lanes[1], lanes[2]]; S];
        for (sample, values) in values.iter_mut().enumerate() {
            let [x, y] = sample_offset(S, sample);
            let [first_x, first_y] = sample_offset(S, 0);
            *values = add(*values, spread(slope_x * (x - first_x) + slope_y * (y - first_y)));
        }
        QuadEdges { values, steps: [spread(right + right), spread(down + down)] }
    }
}

#[inline(always)]
fn add<const N: usize>(a: [i32x4; N], b: [i32x4; N]) -> [i32x4; N] {
    from_fn(|index| a[index] + b[index])
}

/// The index in its tile of a quad of the window.
#[inline(always)]
fn place([column, row]: [i32; 2]) -> u32 {
    row as u32 % (TILE[1] / 2) * TILE_COLUMNS + column as u32 % TILE_COLUMNS
}

fn restrict(fragments: &mut TileList<Quad>, first: usize, coverage: impl Fn(Quad) -> u32) {
    fragments.retain_from(first, |fragment| {
        fragment.covered = coverage(*fragment);
        fragment.alive = fragment.covered;
        fragment.alive != 0
    });
}
