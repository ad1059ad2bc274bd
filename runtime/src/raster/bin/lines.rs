//! What a line covers, in sub-pixels.

use crate::raster::primitive::{Edge, doubled_area};
use crate::raster::samples::PIXEL;
use scoria_compiler::stage::fragment::SUBPIXEL_BITS;

const HALF_PIXEL: i32 = PIXEL / 2;

/// All that the coverage of a solid line depends on, beside its ends.
#[derive(Clone, Copy, Debug)]
pub struct LineStyle {
    pub width: f32,
    pub is_bresenham: bool,
}

impl LineStyle {
    /// A line covers nothing further than this from the box around its ends.
    #[inline(always)]
    pub fn reach(self) -> i32 {
        match self.is_bresenham {
            true => whole_half_width(self.width) + HALF_PIXEL + 1,
            false => (self.width * HALF_PIXEL as f32) as i32 + 2,
        }
    }

    /// The ends differ.
    #[inline(always)]
    pub fn edges(self, ends: [[i32; 2]; 2]) -> [Edge; 4] {
        match self.is_bresenham {
            true => Bresenham::new(ends, self.width).map_or(Edge::NOTHING, |line| line.edges()),
            false => Edge::around(&Rectangle::new(ends, self.width / 2.0, 0.0).outline),
        }
    }
}

pub struct Rectangle {
    /// Clockwise.
    pub outline: [[i32; 2]; 4],
    /// Unit vectors.
    pub along: [f32; 2],
    pub across: [f32; 2],
    /// In pixels.
    pub length: f32,
}

impl Rectangle {
    /// It reaches `aside` pixels to each side of the line, and `beyond` pixels past each end.
    #[inline(always)]
    pub fn new([from, to]: [[i32; 2]; 2], aside: f32, beyond: f32) -> Rectangle {
        let [x, y] = [(to[0] - from[0]) as f32 / PIXEL as f32, (to[1] - from[1]) as f32 / PIXEL as f32];
        let length = (x * x + y * y).sqrt();
        let along = [x / length, y / length];
        let across = [-along[1], along[0]];
        let offset =
            |forward: f32, axis: usize| ((along[axis] * forward - across[axis] * aside) * PIXEL as f32).round() as i32;
        // Opposite corners lie at opposite offsets from their ends.
        let first = [offset(-beyond, 0), offset(-beyond, 1)];
        let second = if beyond == 0.0 { first } else { [offset(beyond, 0), offset(beyond, 1)] };
        let outline = [
            [from[0] + first[0], from[1] + first[1]],
            [to[0] + second[0], to[1] + second[1]],
            [to[0] - first[0], to[1] - first[1]],
            [from[0] - second[0], from[1] - second[1]],
        ];
        Rectangle { outline, along, across, length }
    }
}

/// The diamond-exit rule gives a range of columns, or rows, and in each the pixels nearest to the line: those whose
/// centres are in a parallelogram.
pub struct Bresenham {
    /// Clockwise, with the long sides first and third.
    pub outline: [[i32; 2]; 4],
    /// The axis along which the line is longer, and whether it runs forwards or backwards on that.
    pub major: usize,
    pub direction: i32,
    /// The pixel on that axis at which it starts, and how many it covers.
    pub first: i32,
    pub count: i32,
}

impl Bresenham {
    /// `None` if the line leaves no diamond.
    #[inline(always)]
    pub fn new([from, to]: [[i32; 2]; 2], width: f32) -> Option<Bresenham> {
        let delta = [to[0] - from[0], to[1] - from[1]];
        let major = usize::from(delta[1].abs() > delta[0].abs());
        let direction = if major == 0 { delta[0] } else { delta[1] }.signum();
        let half_width = whole_half_width(width);
        let aside = |[x, y]: [i32; 2], distance: i32| if major == 0 { [x, y + distance] } else { [x + distance, y] };
        let first = next_diamond(aside(from, HALF_PIXEL - half_width), major, direction);
        let stop = next_diamond(aside(to, HALF_PIXEL - half_width), major, direction);
        let count = Some((stop - first) * direction).filter(|&count| count > 0)?;
        let [a, b, c, d] =
            [aside(from, -half_width), aside(to, -half_width), aside(to, half_width), aside(from, half_width)];
        let outline = if doubled_area([a, b, c]) > 0 { [a, b, c, d] } else { [d, c, b, a] };
        Some(Bresenham { outline, major, direction, first, count })
    }

    /// The lowest pixel that it covers on the major axis.
    #[inline(always)]
    pub fn low(&self) -> i32 {
        if self.direction > 0 { self.first } else { self.first + 1 - self.count }
    }

    /// A step along the major axis.
    #[inline(always)]
    pub fn step(&self, length: i32) -> [i32; 2] {
        if self.major == 0 { [length, 0] } else { [0, length] }
    }

    #[inline(always)]
    pub fn edges(&self) -> [Edge; 4] {
        // The rule moves the line left by a hair and up by far less, which settles centres on its long sides.
        let long_side = |from, to| {
            let edge = Edge::between(from, to);
            Edge { constant: edge.constant + if edge.is_top_left() { -1 } else { 1 }, ..edge }
        };
        let [a, b, c, d] = self.outline;
        [
            long_side(a, b),
            Edge { slopes: self.step(1), constant: -i64::from(self.low() * PIXEL) },
            long_side(c, d),
            Edge { slopes: self.step(-1), constant: i64::from((self.low() + self.count) * PIXEL) },
        ]
    }
}

/// Half of a width that is rounded to whole pixels.
#[inline(always)]
fn whole_half_width(width: f32) -> i32 {
    width.round() as i32 * HALF_PIXEL
}

/// The first column, or row, whose diamond a line has not yet left at `point`.
#[inline(always)]
fn next_diamond(point: [i32; 2], major: usize, direction: i32) -> i32 {
    let pixel = point.map(|coordinate| (coordinate - 1) >> SUBPIXEL_BITS);
    let from_center = [0, 1].map(|axis| point[axis] - pixel[axis] * PIXEL - HALF_PIXEL);
    let is_inside = from_center[0].abs() + from_center[1].abs() < HALF_PIXEL + i32::from(from_center[0] > 0);
    let is_past = (from_center[major] > 0) == (direction > 0);
    pixel[major] + if is_past && !is_inside { direction } else { 0 }
}
