//! Clips any primitive, and bins what is left of it as shapes.

use super::batch::PrimitiveBatch;
use super::chunk::Entry;
use super::clip::{Clipper, Corner, Polygon, Sides};
use super::shapes::ShapeBuilder;
use crate::raster::primitive::{Shape, Weights, doubled_area};
use ash::vk;

impl<'a> PrimitiveBatch<'a> {
    /// Vertex number `number` of a primitive as a corner, if it is plain that no plane clips it.
    #[inline(always)]
    fn unclipped(&self, vertex: u32, number: usize) -> Option<Corner> {
        let is_unclipped = self.chunk.segments.last()?.viewport == 0 && self.is_inside(vertex);
        is_unclipped.then(|| Corner::of_vertex(self.window(vertex), number))
    }

    #[inline(never)]
    pub(super) fn point(&mut self, vertex: u32, id: u32) {
        let records = self.records_of([vertex; 3]);
        match self.clipper().load(records, &self.pipeline.vertex, Sides::Viewport).and_then(Clipper::point) {
            Some(center) => {
                let shape = self.builder(id).point(center, self.point_size(vertex));
                self.push_shape([vertex; 3], Entry::POINT, &shape);
            }
            None => self.clipped_away += 1,
        }
    }

    pub(super) fn line(&mut self, [provoking, other]: [u32; 2], id: u32) {
        let vertices = [provoking, other, provoking];
        let ends = match [self.unclipped(provoking, 0), self.unclipped(other, 1)] {
            [Some(a), Some(b)] => Some([a, b]),
            _ => self
                .clipper()
                .load(self.records_of(vertices), &self.pipeline.vertex, Sides::Viewport)
                .and_then(Clipper::line),
        };
        match ends {
            Some([a, b]) => {
                let ends = if self.pipeline.fixed.provoking_last { [b, a] } else { [a, b] };
                self.push_line(vertices, &self.builder(id), ends);
            }
            None => self.clipped_away += 1,
        }
    }

    pub(super) fn polygon(&mut self, vertices: [u32; 3], id: u32) {
        let mode = self.pipeline.fixed.polygon_mode;
        let sides = if mode == vk::PolygonMode::FILL { Sides::GuardBand } else { Sides::Viewport };
        let mut corners = Polygon::new();
        if let Some(a) = self.unclipped(vertices[0], 0)
            && let Some(b) = self.unclipped(vertices[1], 1)
            && let Some(c) = self.unclipped(vertices[2], 2)
        {
            corners.extend([a, b, c]);
        } else if let Some(clipper) = self.clipper().load(self.records_of(vertices), &self.pipeline.vertex, sides) {
            clipper.polygon(&mut corners);
        }
        let [first, others @ ..] = &corners[..] else { return self.clipped_away += 1 };
        let fan = others.windows(2).map(|pair| [first, &pair[0], &pair[1]]);
        let outline = |[a, b, c]: [&Corner; 3]| [a.window.at, b.window.at, c.window.at];
        let area_of = |triangle: &[&Corner; 3]| doubled_area(outline(*triangle));
        let area: i64 = fan.clone().map(|triangle| area_of(&triangle)).sum();
        let is_front = self.state.is_front(area);
        if self.state.culls[usize::from(is_front)] {
            return;
        }
        // Snapping can turn a sliver of the fan over.
        let fan = fan.filter(|triangle| area_of(triangle).signum() * area.signum() > 0);
        let builder = ShapeBuilder { is_front, ..self.builder(id) };
        if mode == vk::PolygonMode::FILL {
            for [a, b, c] in fan {
                self.push_shape(vertices, 0, &builder.triangle(if area > 0 { [a, b, c] } else { [a, c, b] }));
            }
            return;
        }

        let depth_bias = fan.max_by_key(|triangle| area_of(triangle).abs()).map_or(0.0, |triangle| {
            self.state.depth_bias(&Weights::of_triangle(outline(triangle)), triangle.map(|corner| corner.window.z))
        });
        let builder = ShapeBuilder { depth_bias, ..builder };
        for (&corner, &next) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            if mode == vk::PolygonMode::LINE {
                self.push_line(vertices, &builder, [corner, next]);
            } else if let Some(vertex) = corner.vertex {
                self.push_shape(vertices, 0, &builder.point(corner, self.point_size(vertices[vertex])));
            }
        }
    }

    #[inline(always)]
    fn clipper(&self) -> Clipper<'a> {
        let viewport = self.chunk.segments.last().map_or(0, |segment| segment.viewport);
        Clipper::new(&self.state.viewports[viewport as usize].projection)
    }

    fn records_of(&self, [a, b, c]: [u32; 3]) -> [&'a [f32]; 3] {
        [self.record(a), self.record(b), self.record(c)]
    }

    fn builder(&self, id: u32) -> ShapeBuilder<'a> {
        ShapeBuilder {
            state: self.state,
            line_mode: self.pipeline.fixed.line_mode,
            id,
            is_front: true,
            depth_bias: 0.0,
        }
    }

    #[inline(never)]
    fn push_line(&mut self, vertices: [u32; 3], builder: &ShapeBuilder, ends: [Corner; 2]) {
        if let Some(shape) = builder.line(ends, self.stipple_counter) {
            self.push_shape(vertices, 0, &shape);
        }
    }

    /// `vertices` are those that the shape's weights refer to.
    #[inline(always)]
    fn push_shape(&mut self, vertices: [u32; 3], flags: u32, shape: &Shape) {
        let entry = Entry::new(vertices, self.chunk.shapes.len(), flags | Entry::SHAPE);
        if self.push_entry(entry, shape.bounds) {
            self.chunk.shapes.push((*shape, self.chunk.segments.len() as u32 - 1));
        }
    }
}
