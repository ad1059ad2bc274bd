//! The arithmetic of primitives in the window: exact edges for coverage, and planes for everything else.

use super::rect::Rect;
use super::samples::PIXEL;
use bytemuck::{Pod, Zeroable};
use scoria_compiler::stage::fragment::Header;

/// A vertex after the viewport transform, with `x` and `y` in sub-pixels.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct WindowVertex {
    pub at: [i32; 2],
    pub z: f32,
    pub inverse_w: f32,
}

/// Twice the area of a triangle, positive if it is clockwise in the window.
#[inline(always)]
pub fn doubled_area([a, b, c]: [[i32; 2]; 3]) -> i64 {
    i64::from(b[0] - a[0]) * i64::from(c[1] - a[1]) - i64::from(c[0] - a[0]) * i64::from(b[1] - a[1])
}

/// The corners of a square, clockwise.
#[inline(always)]
pub fn square([x, y]: [i32; 2], radius: i32) -> [[i32; 2]; 4] {
    [[x - radius, y - radius], [x + radius, y - radius], [x + radius, y + radius], [x - radius, y + radius]]
}

/// A half-plane: a point in sub-pixels is inside where `slopes · point + constant` is not negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub slopes: [i32; 2],
    pub constant: i64,
}

impl Edge {
    /// Holds everything, and so stands for the fourth side of a triangle.
    pub const UNUSED: Edge = Edge { slopes: [0; 2], constant: 0 };

    /// The sides of something that covers nothing.
    pub const NOTHING: [Edge; 4] = [Edge { slopes: [0; 2], constant: -1 }, Edge::UNUSED, Edge::UNUSED, Edge::UNUSED];

    /// The sides of a clockwise triangle or quadrilateral.
    #[inline(always)]
    pub fn around<const SIDES: usize>(corners: &[[i32; 2]; SIDES]) -> [Edge; 4] {
        let mut edges = [Edge::UNUSED; 4];
        for side in 0..SIDES {
            edges[side] = Edge::between(corners[side], corners[(side + 1) % SIDES]);
        }
        edges
    }

    /// Whether the inside lies to the right of it, or straight below.
    #[inline(always)]
    pub fn is_top_left(self) -> bool {
        (i64::from(self.slopes[0]) << 32) + i64::from(self.slopes[1]) > 0
    }

    /// A side of a clockwise polygon. It holds the points on it only if it is a top or a left side.
    #[inline(always)]
    pub fn between(from: [i32; 2], to: [i32; 2]) -> Edge {
        let slopes = [from[1] - to[1], to[0] - from[0]];
        let through_origin = Edge { slopes, constant: 0 };
        Edge { slopes, constant: -through_origin.at(from) - i64::from(!through_origin.is_top_left()) }
    }

    #[inline(always)]
    pub fn at(self, [x, y]: [i32; 2]) -> i64 {
        i64::from(self.slopes[0]) * i64::from(x) + i64::from(self.slopes[1]) * i64::from(y) + self.constant
    }
}

/// How the weights of a primitive's second and third vertices change over the window.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weights {
    pub at_origin: [f32; 2],
    /// For each pixel to the right, and then for each pixel down.
    pub slopes: [[f32; 2]; 2],
}

impl Weights {
    /// Those of a triangle with an area, whose origin is its first corner.
    #[inline(always)]
    pub fn of_triangle(corners @ [a, b, c]: [[i32; 2]; 3]) -> Weights {
        let scale = PIXEL as f32 / doubled_area(corners) as f32;
        let slope = |side: i32| side as f32 * scale;
        let slopes = [[slope(c[1] - a[1]), slope(a[1] - b[1])], [slope(a[0] - c[0]), slope(b[0] - a[0])]];
        Weights { at_origin: [0.0; 2], slopes }
    }

    /// Those of a line with a length, whose origin is its start.
    #[inline(always)]
    pub fn of_line(from: [i32; 2], to: [i32; 2]) -> Weights {
        let [x, y] = [0, 1].map(|axis| (to[axis] - from[axis]) as f32 / PIXEL as f32);
        Weights { at_origin: [0.0; 2], slopes: [x, y].map(|side| [side / (x * x + y * y), 0.0]) }
    }

    /// The plane through a value at each corner.
    #[inline(always)]
    pub fn plane(&self, [a, b, c]: [f32; 3]) -> [f32; 3] {
        let [x, y] = self.slopes.map(|[second, third]| (b - a) * second + (c - a) * third);
        [a, x, y]
    }

    /// If these are the weights of three corners, gives those of a primitive's vertices, from theirs at each corner.
    #[inline(always)]
    pub fn of_vertices(&self, [a, b, c]: [[f32; 2]; 3]) -> Weights {
        let second = self.plane([a[0], b[0], c[0]]);
        let third = self.plane([a[1], b[1], c[1]]);
        Weights { at_origin: a, slopes: [[second[1], third[1]], [second[2], third[2]]] }
    }

    #[inline(always)]
    pub fn scaled(&self, factors: [f32; 2]) -> Weights {
        Weights { slopes: self.slopes.map(|[second, third]| [second * factors[0], third * factors[1]]), ..*self }
    }
}

/// A primitive with all its set-up done: one that is clipped, or whatever else a plain entry cannot describe.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Those of a triangle or a parallelogram.
    pub edges: [Edge; 4],
    pub bounds: Rect,
    /// The centre of a pixel decides for all its samples.
    pub by_centers: bool,
    pub stipple: Option<Stipple>,
    /// Where its planes start, in sub-pixels.
    pub origin: [i32; 2],
    pub interpolation: ShapeInterpolation,
}

/// What a primitive's record is made from.
#[derive(Clone, Copy, Debug)]
pub struct ShapeInterpolation {
    pub header: Header,
    /// Its slopes are divided by `w`.
    pub perspective: Weights,
    pub linear: Weights,
}

#[derive(Clone, Copy, Debug)]
pub struct Stipple {
    /// The plane of the stipple counter.
    pub counter: [f32; 3],
    pub factor: u32,
    pub pattern: u16,
}

impl Stipple {
    /// Whether a point, in pixels from the origin, is drawn.
    pub fn keeps(&self, [x, y]: [f32; 2]) -> bool {
        let counter = (self.counter[0] + self.counter[1] * x + self.counter[2] * y) as u32;
        self.pattern >> (counter / self.factor % 16) & 1 != 0
    }
}
