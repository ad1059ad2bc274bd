//! Tests a ray against all the triangles of a leaf at once.
//!
//! The vertices are sheared so that the ray runs along an axis through the origin, as Woop, Benthin and Wald describe.
//! Triangles that share an edge then compute the same two products for it, so no ray passes between them. No operation
//! is fused, since that would break the symmetry.

use super::slabs::Line;
use fearless_simd::f32x8;
use fearless_simd::prelude::*;

const LANES: usize = 8;

pub struct TriangleTest<S: Simd> {
    simd: S,
    /// The ray's longest axis comes last. The next two are in this order.
    axes: [usize; 3],
    origin: [f32x8<S>; 3],
    shear: [f32x8<S>; 2],
    /// The direction along the longest axis.
    depth_rate: f32,
}

/// What the test has worked out for each triangle.
pub struct Crossings {
    /// A bit for each that the ray may cross.
    pub candidates: u32,
    pub t: [f32; LANES],
    /// Twice the signed area, as the ray sees it.
    area: [f32; LANES],
    /// For each vertex, twice the signed area between the ray and the opposite edge.
    weights: [[f32; LANES]; 3],
    /// Each vertex's sheared `x` and `y`.
    corners: [[[f32; LANES]; 2]; 3],
}

impl<S: Simd> TriangleTest<S> {
    #[inline(always)]
    pub fn new(simd: S, Line { origin, direction }: &Line) -> Self {
        let [x, y, z] = [direction[0].abs(), direction[1].abs(), direction[2].abs()];
        let longest = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
        let axes = [[1, 2, 0], [2, 0, 1], [0, 1, 2]][longest];
        let depth_rate = direction[longest];
        TriangleTest {
            simd,
            axes,
            origin: [
                f32x8::splat(simd, origin[axes[0]]),
                f32x8::splat(simd, origin[axes[1]]),
                f32x8::splat(simd, origin[axes[2]]),
            ],
            shear: [
                f32x8::splat(simd, direction[axes[0]] / depth_rate),
                f32x8::splat(simd, direction[axes[1]] / depth_rate),
            ],
            depth_rate,
        }
    }

    /// `words` starts with the leaf's columns, and goes on for a vector after them.
    #[inline(always)]
    pub fn cross(&self, words: &[u32], count: usize) -> Option<Crossings> {
        let coordinates: &[f32] = bytemuck::cast_slice(words);
        let mut vertices = [self.origin; 3];
        for (corner, vertex) in vertices.iter_mut().enumerate() {
            for (axis, coordinate) in vertex.iter_mut().enumerate() {
                let column = &coordinates[(3 * corner + self.axes[axis]) * count..][..LANES];
                *coordinate = f32x8::from_slice(self.simd, column) - self.origin[axis];
            }
            vertex[0] -= self.shear[0] * vertex[2];
            vertex[1] -= self.shear[1] * vertex[2];
        }
        let [a, b, c] = vertices;
        let [u, v, w] = [b[0] * c[1] - b[1] * c[0], c[0] * a[1] - c[1] * a[0], a[0] * b[1] - a[1] * b[0]];
        let is_inside =
            u.simd_ge(0.0) & v.simd_ge(0.0) & w.simd_ge(0.0) | u.simd_le(0.0) & v.simd_le(0.0) & w.simd_le(0.0);
        let candidates = is_inside.to_bitmask() as u32 & ((1 << count) - 1);
        if candidates == 0 {
            return None;
        }
        let area = u + v + w;
        Some(Crossings {
            candidates,
            t: ((u * a[2] + v * b[2] + w * c[2]) / area / self.depth_rate).into(),
            area: area.into(),
            weights: [u.into(), v.into(), w.into()],
            corners: [[a[0].into(), a[1].into()], [b[0].into(), b[1].into()], [c[0].into(), c[1].into()]],
        })
    }

    #[inline(always)]
    pub fn is_front(&self, crossings: &Crossings, lane: usize) -> bool {
        (crossings.area[lane] < 0.0) != (self.depth_rate < 0.0)
    }
}

impl Crossings {
    /// Removes the first candidate, and gives its lane.
    #[inline(always)]
    pub fn take(&mut self) -> Option<usize> {
        let lane = (self.candidates != 0).then_some(self.candidates.trailing_zeros() as usize % LANES)?;
        self.candidates &= self.candidates - 1;
        Some(lane)
    }

    #[inline(always)]
    pub fn barycentrics(&self, lane: usize) -> [f32; 2] {
        [self.weights[1][lane] / self.area[lane], self.weights[2][lane] / self.area[lane]]
    }

    /// A weight that is not zero has the right sign, since rounding keeps the order of its two products.
    #[inline(always)]
    pub fn is_hit(&self, lane: usize) -> bool {
        (0..3).all(|vertex| self.weights[vertex][lane] != 0.0 || self.owns_edge(lane, vertex))
    }

    /// Decides exactly for the edge opposite a vertex. A ray right on it goes to just one of the triangles that share it.
    #[cold]
    fn owns_edge(&self, lane: usize, vertex: usize) -> bool {
        let corner = |step: usize| self.corners[(vertex + step) % 3].map(|column| f64::from(column[lane]));
        let [from, to] = if self.area[lane] > 0.0 { [corner(1), corner(2)] } else { [corner(2), corner(1)] };
        (from[0] * to[1] - from[1] * to[0], to[1] - from[1], from[0] - to[0]) > (0.0, 0.0, 0.0)
    }
}
