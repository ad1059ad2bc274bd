//! What binning learns about primitives, which chooses the kernels that shade them.

use crate::raster::lanes::RectLanes;
use crate::raster::rect::Rect;
use crate::simd::Vector;
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x4, mask32x8};
use scoria_compiler::stage::fragment::Hints;

/// A primitive is large if its bounds hold this many pixels.
const LARGE: u64 = 1024;

#[derive(Clone, Copy, Debug)]
pub struct BinSummary {
    /// Holds every primitive.
    pub bounds: Rect,
    /// About how many pixels the bounds of all primitives hold, and then those of the large ones.
    pub pixels: u64,
    pub large_pixels: u64,
    pub hints: Hints,
}

impl BinSummary {
    /// That of no primitive, for which every hint holds.
    pub const EMPTY: BinSummary = BinSummary {
        bounds: Rect::NOWHERE,
        pixels: 0,
        large_pixels: 0,
        hints: Hints { constant_words: u32::MAX, is_affine: 1, ..Hints::NONE },
    };

    pub fn merge(&mut self, other: &BinSummary) {
        self.bounds = self.bounds.union(other.bounds);
        self.pixels += other.pixels;
        self.large_pixels += other.large_pixels;
        self.hints = self.hints.and(other.hints);
    }

    #[inline(always)]
    pub(super) fn count(&mut self, bounds: Rect) {
        let pixels = bounds.area() as u64;
        self.bounds = self.bounds.union(bounds);
        self.pixels += pixels;
        self.large_pixels += if pixels >= LARGE { pixels } else { 0 };
    }

    /// Drops the hints that do not hold for one primitive, whose vertices are given from their window words on.
    #[inline(always)]
    pub(super) fn check_hints<S: Simd>(&mut self, simd: S, [a, b, c]: [&[Vector]; 3]) {
        let mut constant_words = 0;
        for vector in 1..a.len().min(1 + u32::BITS as usize / 4) {
            let first = a[vector].ints(simd);
            let is_equal = first.simd_eq(b[vector].ints(simd)) & first.simd_eq(c[vector].ints(simd));
            let is_constant = is_equal & survives_interpolation(simd, a[vector]);
            constant_words |= (is_constant.to_bitmask() as u32) << (4 * (vector - 1));
        }
        let inverse_w = [a[0].0[3], b[0].0[3], c[0].0[3]];
        let is_affine = (inverse_w == [1f32.to_bits() as i32; 3]).into();
        self.hints = self.hints.and(Hints { constant_words, is_affine, ..Hints::NONE });
    }
}

/// Whether adding zeroes leaves the bits of a float as they are.
#[inline(always)]
fn survives_interpolation<S: Simd>(simd: S, vector: Vector) -> mask32x4<S> {
    vector.floats(simd).is_normal() | vector.ints(simd).simd_eq(0)
}

/// The counts of a [`BinSummary`], gathered in each lane.
pub(super) struct SummaryLanes<S: Simd> {
    bounds: RectLanes<S>,
    pixels: f32x8<S>,
    large_pixels: f32x8<S>,
}

impl<S: Simd> SummaryLanes<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let bounds = RectLanes { min: [i32x8::splat(simd, i32::MAX); 2], max: [i32x8::splat(simd, i32::MIN); 2] };
        SummaryLanes { bounds, pixels: f32x8::splat(simd, 0.0), large_pixels: f32x8::splat(simd, 0.0) }
    }

    #[inline(always)]
    pub fn count(&mut self, bounds: &RectLanes<S>, is_kept: mask32x8<S>) {
        let RectLanes { min, max } = &mut self.bounds;
        for axis in 0..2 {
            min[axis] = is_kept.select(min[axis].min(bounds.min[axis]), min[axis]);
            max[axis] = is_kept.select(max[axis].max(bounds.max[axis]), max[axis]);
        }
        let pixels = (bounds.length(0) * bounds.length(1)) & is_kept.to_vector();
        self.pixels += pixels.to_float::<f32x8<S>>();
        self.large_pixels += (pixels & pixels.simd_gt(LARGE as i32 - 1).to_vector()).to_float::<f32x8<S>>();
    }

    #[inline(always)]
    pub fn add_to(&self, summary: &mut BinSummary) {
        let RectLanes { min: [left, top], max: [right, bottom] } = self.bounds;
        let bounds =
            Rect { min: [left.reduce_min(), top.reduce_min()], max: [right.reduce_max(), bottom.reduce_max()] };
        summary.bounds = summary.bounds.union(bounds);
        summary.pixels += self.pixels.reduce_sum() as u64;
        summary.large_pixels += self.large_pixels.reduce_sum() as u64;
    }
}
