//! Sets up clipped triangles, points and lines as convex shapes.

use super::clip::Corner;
use crate::raster::primitive::{
    Edge, Interpolation, PIXEL, Shape, Stipple, Weights, doubled_area, pixel_bounds, square,
};
use crate::raster::state::DrawState;
use ash::vk;
use bytemuck::Zeroable;
use scoria_compiler::stage::fragment::{Header, SUBPIXEL_BITS};

const HALF_PIXEL: i32 = PIXEL / 2;

/// What the shapes of one primitive share.
#[derive(Clone, Copy)]
pub struct ShapeBuilder<'a> {
    pub state: &'a DrawState,
    pub samples: u32,
    pub line_mode: vk::LineRasterizationModeKHR,
    pub id: u32,
    pub is_front: bool,
    pub depth_bias: f32,
}

impl ShapeBuilder<'_> {
    /// The corners are clockwise.
    #[inline(always)]
    pub fn triangle(&self, corners: [&Corner; 3]) -> Shape {
        let outline = corners.map(|corner| corner.window.at);
        let weights = Weights::of_triangle(outline);
        let depth_bias = self.state.depth_bias(&weights, corners.map(|corner| corner.window.z));
        ShapeBuilder { depth_bias, ..*self }.shape(&outline, corners, &weights, false)
    }

    pub fn point(&self, center: Corner, size: f32) -> Shape {
        let outline = square(center.window.at, point_radius(size));
        let mut shape = self.shape(&outline, [&center; 3], &Weights::default(), false);
        shape.interpolation.header.inverse_point_size = 1.0 / size;
        shape
    }

    /// Advances the stipple counter past the line.
    #[inline(always)]
    pub fn line(&self, ends: [Corner; 2], counter: &mut f32) -> Option<Shape> {
        let [from, to] = ends.map(|end| end.window.at);
        if from == to {
            return None;
        }
        let (mut shape, mut steps, length) = match self.line_mode {
            vk::LineRasterizationModeKHR::BRESENHAM => self.bresenham(ends)?,
            mode => self.rectangle(ends, mode == vk::LineRasterizationModeKHR::RECTANGULAR_SMOOTH),
        };
        if let Some((factor, pattern)) = self.state.stipple {
            steps[0] += *counter;
            shape.stipple = Some(Stipple { counter: steps, factor, pattern });
            *counter = (*counter + length) % (16 * factor) as f32;
        }
        Some(shape)
    }

    /// Gives the shape, the plane of the distance along it, and its length.
    #[inline(always)]
    fn rectangle(&self, ends: [Corner; 2], is_smooth: bool) -> (Shape, [f32; 3], f32) {
        let [from, to] = ends.map(|end| end.window.at);
        let [x, y] = [0, 1].map(|axis| (to[axis] - from[axis]) as f32 / PIXEL as f32);
        let length = (x * x + y * y).sqrt();
        let along = [x / length, y / length];
        let across = [-y / length, x / length];
        // A smooth line fades out over the pixel around its border.
        let margin = if is_smooth { 0.5 } else { 0.0 };
        let reach = self.state.line_width / 2.0 + margin;
        let offset = |forward: f32, aside: f32, axis: usize| {
            ((along[axis] * forward + across[axis] * aside) * PIXEL as f32).round() as i32
        };
        // Opposite corners lie at opposite offsets from their ends.
        let first = [offset(-margin, -reach, 0), offset(-margin, -reach, 1)];
        let second = if is_smooth { [offset(margin, -reach, 0), offset(margin, -reach, 1)] } else { first };
        let outline = [
            [from[0] + first[0], from[1] + first[1]],
            [to[0] + second[0], to[1] + second[1]],
            [to[0] - first[0], to[1] - first[1]],
            [from[0] - second[0], from[1] - second[1]],
        ];
        let mut shape = self.line_shape(&outline, ends, is_smooth);
        if is_smooth {
            let header = &mut shape.interpolation.header;
            header.line_distances = [[-length / 2.0, along[0], along[1]], [0.0, across[0], across[1]]];
            header.line_reach = [length / 2.0 + margin, reach];
        }
        (shape, [0.0, along[0], along[1]], length)
    }

    /// The diamond-exit rule gives a range of columns, or rows, and in each the pixels nearest to the line: those
    /// whose centres are in a parallelogram. Distances count pixels along the major axis.
    #[inline(always)]
    fn bresenham(&self, ends: [Corner; 2]) -> Option<(Shape, [f32; 3], f32)> {
        let [from, to] = ends.map(|end| end.window.at);
        let delta = [0, 1].map(|axis| to[axis] - from[axis]);
        let major = usize::from(delta[1].abs() > delta[0].abs());
        let minor = 1 - major;
        let direction = delta[major].signum();
        let half_width = self.state.line_width.round() as i32 * HALF_PIXEL;
        let moved = |mut point: [i32; 2], axis: usize, distance: i32| {
            point[axis] += distance;
            point
        };
        let first = next_diamond(moved(from, minor, HALF_PIXEL - half_width), major, direction);
        let stop = next_diamond(moved(to, minor, HALF_PIXEL - half_width), major, direction);
        let count = Some((stop - first) * direction).filter(|&count| count > 0)?;

        let side = |distance| [from, to].map(|end| moved(end, minor, distance));
        let [a, b] = side(-half_width);
        let [d, c] = side(half_width);
        let outline = if doubled_area([a, b, c]) > 0 { [a, b, c, d] } else { [d, c, b, a] };
        let mut shape = self.line_shape(&outline, ends, true);
        let low = first.min(stop - direction);
        shape.bounds.min[major] = low;
        shape.bounds.max[major] = low + count;
        shape.bounds.min[minor] -= 1;
        shape.bounds.max[minor] += 1;
        let unit = |sign| moved([0, 0], major, sign);
        shape.edges[1] = Edge { slopes: unit(1), constant: -i64::from(low * PIXEL) };
        shape.edges[3] = Edge { slopes: unit(-1), constant: i64::from((low + count) * PIXEL) };
        // The rule moves the line left by a hair and up by far less, which settles centres on its long sides.
        for index in [0, 2] {
            let edge = &mut shape.edges[index];
            edge.constant += i64::from(edge.slopes < [0, 0]) - i64::from(edge.slopes > [0, 0]);
        }

        let to_first = (first * PIXEL + HALF_PIXEL - from[major]) * direction;
        let [x, y] = unit(direction).map(|slope| slope as f32);
        Some((shape, [0.5 - to_first as f32 / PIXEL as f32, x, y], count as f32))
    }

    #[inline(always)]
    fn line_shape(&self, outline: &[[i32; 2]; 4], [from, to]: [Corner; 2], by_centers: bool) -> Shape {
        self.shape(outline, [&from, &to, &from], &Weights::of_line(from.window.at, to.window.at), by_centers)
    }

    /// `outline` is clockwise, and `weights` are those of `corners`.
    #[inline(always)]
    fn shape<const SIDES: usize>(
        &self,
        outline: &[[i32; 2]; SIDES],
        corners: [&Corner; 3],
        weights: &Weights,
        by_centers: bool,
    ) -> Shape {
        let mut edges = [Edge::UNUSED; 4];
        let mut low = outline[0];
        let mut high = outline[0];
        for (index, &point) in outline.iter().enumerate() {
            edges[index] = Edge::between(point, outline[(index + 1) % SIDES]);
            low = [0, 1].map(|axis| low[axis].min(point[axis]));
            high = [0, 1].map(|axis| high[axis].max(point[axis]));
        }
        let inverse_w = corners.map(|corner| corner.window.inverse_w);
        let [depth, slope_x, slope_y] = weights.plane(corners.map(|corner| corner.window.z));
        let header = Header {
            inverse_w: weights.plane(inverse_w),
            front_facing: self.is_front.into(),
            depth: [depth + self.depth_bias, slope_x, slope_y],
            id: self.id,
            line_reach: [1.0; 2],
            ..Header::zeroed()
        };
        let interpolation = Interpolation {
            header,
            perspective: compose(&weights.scaled([inverse_w[1], inverse_w[2]]), corners.map(|corner| corner.weights)),
            linear: compose(weights, corners.map(|corner| corner.linear_weights)),
        };
        let bounds = pixel_bounds(low, high, if by_centers { 1 } else { self.samples });
        Shape { edges, bounds, by_centers, stipple: None, origin: corners[0].window.at, interpolation }
    }
}

/// Half the size of a point, in sub-pixels.
#[inline(always)]
pub fn point_radius(size: f32) -> i32 {
    (size * HALF_PIXEL as f32).round() as i32
}

/// The weights of a primitive's vertices, from those of three corners and the vertices' weights at each corner.
#[inline(always)]
fn compose(corners: &Weights, at_corners: [[f32; 2]; 3]) -> Weights {
    let [a, b, c] = at_corners;
    let second = corners.plane([a[0], b[0], c[0]]);
    let third = corners.plane([a[1], b[1], c[1]]);
    Weights { at_origin: at_corners[0], slopes: [1, 2].map(|axis| [second[axis], third[axis]]) }
}

/// The first column, or row, whose diamond a line has not yet left at `point`.
fn next_diamond(point: [i32; 2], major: usize, direction: i32) -> i32 {
    let pixel = point.map(|coordinate| (coordinate - 1) >> SUBPIXEL_BITS);
    let from_center = [0, 1].map(|axis| point[axis] - pixel[axis] * PIXEL - HALF_PIXEL);
    let is_inside = from_center[0].abs() + from_center[1].abs() < HALF_PIXEL + i32::from(from_center[0] > 0);
    let is_past = (from_center[major] > 0) == (direction > 0);
    pixel[major] + if is_past && !is_inside { direction } else { 0 }
}
