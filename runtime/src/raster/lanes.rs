//! The window positions of eight primitives, one in each lane.

use super::rect::Rect;
use super::samples::{PIXEL, SamplePattern};
use crate::simd::{Vector, gather_columns};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8};
use scoria_compiler::stage::fragment::SUBPIXEL_BITS;

/// A [`WindowVertex`](super::primitive::WindowVertex) in each lane.
#[derive(Clone, Copy)]
pub struct VertexLanes<S: Simd> {
    pub x: i32x8<S>,
    pub y: i32x8<S>,
    pub z: f32x8<S>,
    pub inverse_w: f32x8<S>,
}

impl<S: Simd> VertexLanes<S> {
    /// Reads the window words at each index.
    #[inline(always)]
    pub fn gather(simd: S, vectors: &[Vector], indices: i32x8<S>) -> Self {
        let [x, y, z, inverse_w] = gather_columns(simd, vectors, indices);
        VertexLanes { x, y, z: z.bitcast(), inverse_w: inverse_w.bitcast() }
    }
}

/// A [`Rect`] in each lane.
#[derive(Clone, Copy)]
pub struct RectLanes<S: Simd> {
    pub min: [i32x8<S>; 2],
    pub max: [i32x8<S>; 2],
}

impl<S: Simd> RectLanes<S> {
    /// The least and the greatest coordinates of triangles.
    #[inline(always)]
    pub fn around([a, b, c]: &[VertexLanes<S>; 3]) -> Self {
        RectLanes {
            min: [a.x.min(b.x).min(c.x), a.y.min(b.y).min(c.y)],
            max: [a.x.max(b.x).max(c.x), a.y.max(b.y).max(c.y)],
        }
    }

    /// For rectangles in sub-pixels, gives the pixels of `scissor` that may have a sample in them.
    #[inline(always)]
    pub fn pixels(mut self, &SamplePattern { margin, .. }: &SamplePattern, scissor: Rect) -> Self {
        for axis in 0..2 {
            self.min[axis] = ((self.min[axis] + (margin - 1)) >> SUBPIXEL_BITS).max(scissor.min[axis]);
            self.max[axis] = ((self.max[axis] + (PIXEL - margin)) >> SUBPIXEL_BITS).min(scissor.max[axis]);
        }
        self
    }

    #[inline(always)]
    pub fn length(&self, axis: usize) -> i32x8<S> {
        self.max[axis] - self.min[axis]
    }

    #[inline(always)]
    pub fn has_area(&self) -> mask32x8<S> {
        self.max[0].simd_gt(self.min[0]) & self.max[1].simd_gt(self.min[1])
    }

    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, rect: Rect) {
        for axis in 0..2 {
            self.min[axis][lane] = rect.min[axis];
            self.max[axis][lane] = rect.max[axis];
        }
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Rect {
        Rect { min: [self.min[0][lane], self.min[1][lane]], max: [self.max[0][lane], self.max[1][lane]] }
    }
}
