//! Sets up clipped triangles, points and lines as convex shapes.

use super::clip::Corner;
use super::lines::{Bresenham, Rectangle};
use crate::raster::primitive::{Edge, Shape, ShapeInterpolation, Stipple, Weights, square};
use crate::raster::samples::{PIXEL, SamplePattern};
use crate::raster::state::DrawState;
use ash::vk;
use bytemuck::Zeroable;
use scoria_compiler::stage::fragment::Header;

const HALF_PIXEL: i32 = PIXEL / 2;

/// What the shapes of one primitive share.
#[derive(Clone, Copy)]
pub struct ShapeBuilder<'a> {
    pub state: &'a DrawState,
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
        // A smooth line fades out over the pixel around its border.
        let margin = if is_smooth { 0.5 } else { 0.0 };
        let reach = self.state.line_width / 2.0 + margin;
        let Rectangle { outline, along, across, length } = Rectangle::new(ends.map(|end| end.window.at), reach, margin);
        let mut shape = self.line_shape(&outline, ends, is_smooth);
        if is_smooth {
            let header = &mut shape.interpolation.header;
            header.line_distances = [[-length / 2.0, along[0], along[1]], [0.0, across[0], across[1]]];
            header.line_reach = [length / 2.0 + margin, reach];
        }
        (shape, [0.0, along[0], along[1]], length)
    }

    /// The same for a Bresenham line, whose distances count pixels along the major axis.
    fn bresenham(&self, ends: [Corner; 2]) -> Option<(Shape, [f32; 3], f32)> {
        let line = Bresenham::new(ends.map(|end| end.window.at), self.state.line_width)?;
        let Bresenham { major, direction, first, count, .. } = line;
        let mut shape = Shape { edges: line.edges(), ..self.line_shape(&line.outline, ends, true) };
        shape.bounds.min[major] = line.low();
        shape.bounds.max[major] = line.low() + count;
        shape.bounds.min[1 - major] -= 1;
        shape.bounds.max[1 - major] += 1;

        let to_first = (first * PIXEL + HALF_PIXEL - ends[0].window.at[major]) * direction;
        let [x, y] = line.step(direction).map(|slope| slope as f32);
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
        let edges = Edge::around(outline);
        let low = outline.iter().fold(outline[0], |[x, y], point| [x.min(point[0]), y.min(point[1])]);
        let high = outline.iter().fold(outline[0], |[x, y], point| [x.max(point[0]), y.max(point[1])]);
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
        let interpolation = ShapeInterpolation {
            header,
            perspective: weights.scaled([inverse_w[1], inverse_w[2]]).of_vertices(corners.map(|corner| corner.weights)),
            linear: weights.of_vertices(corners.map(|corner| corner.linear_weights)),
        };
        let bounds = if by_centers { SamplePattern::standard(1) } else { self.state.samples() }.pixel_bounds(low, high);
        Shape { edges, bounds, by_centers, stipple: None, origin: corners[0].window.at, interpolation }
    }
}

/// Half the size of a point, in sub-pixels.
#[inline(always)]
pub fn point_radius(size: f32) -> i32 {
    (size * HALF_PIXEL as f32).round() as i32
}
