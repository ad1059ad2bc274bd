//! Bins the primitives that need no clipping as the indices of their vertices.

use super::batch::PrimitiveBatch;
use super::chunk::Entry;
use super::cull::Culler;
use super::lines::LineStyle;
use super::shapes::point_radius;
use crate::raster::primitive::doubled_area;
use crate::simd::with_simd;
use crate::state::FixedState;
use ash::vk;
use scoria_compiler::stage::fragment::OUTSIDE;

impl PrimitiveBatch<'_> {
    /// `ids` is empty unless the fragment shader reads them.
    pub(super) fn plain_triangles(&mut self, triangles: &[[u32; 3]], ids: &[u32]) {
        let segment = self.chunk.segments.len() - 1;
        let (first_tag, tag_step) = match ids {
            [] => (Entry::tag(segment, 0), 0),
            _ => (Entry::tag(self.chunk.ids.len(), Entry::HAS_ID), Entry::tag(1, 0)),
        };
        self.chunk.ids.extend(ids.iter().map(|&id| (id, segment as u32)));
        let mut done = 0;
        while done < triangles.len() {
            let mut culler = Culler {
                pipeline: self.pipeline,
                state: self.state,
                records: self.records,
                segment: &mut self.chunk.segments[segment],
                first_tag: first_tag + done as u32 * tag_step,
                tag_step,
                unsorted: self.unsorted,
            };
            done += with_simd!(self.instructions, simd => culler.cull(simd, &triangles[done..]));
            while let Some(&triangle) = triangles.get(done)
                && triangle.iter().any(|&vertex| self.window(vertex).at[0] == OUTSIDE)
            {
                self.polygon(self.provoking_first(triangle), ids.get(done).copied().unwrap_or(0));
                done += 1;
            }
        }
    }

    /// `None` if lines need more than a plain entry can say.
    pub(super) fn plain_line_style(&self) -> Option<LineStyle> {
        let FixedState { line_mode, samples, .. } = self.pipeline.fixed;
        let is_bresenham = line_mode == vk::LineRasterizationModeKHR::BRESENHAM;
        let is_solid = self.state.stipple.is_none() && line_mode != vk::LineRasterizationModeKHR::RECTANGULAR_SMOOTH;
        (is_solid && (samples == 1 || !is_bresenham))
            .then_some(LineStyle { width: self.state.line_width, is_bresenham })
    }

    /// Neither end needs clipping.
    #[inline(always)]
    pub(super) fn plain_line(&mut self, [from, to]: [u32; 2], style: LineStyle) {
        let segment = self.chunk.segments.len() - 1;
        let entry = match self.pipeline.fixed.provoking_last {
            true => Entry::line([to, from, to], Entry::TOWARDS_PROVOKING, segment, true),
            false => Entry::line([from, to, from], 0, segment, true),
        };
        self.push_plain_line(entry, style);
    }

    /// Bins the sides of a triangle that needs no clipping.
    #[inline(always)]
    pub(super) fn plain_outline(&mut self, vertices @ [a, b, c]: [u32; 3], style: LineStyle) {
        let is_front = self.state.is_front(doubled_area([self.window(a).at, self.window(b).at, self.window(c).at]));
        if !self.state.culls[usize::from(is_front)] {
            for side in 0..3 {
                self.push_plain_line(Entry::line(vertices, side, self.chunk.segments.len() - 1, is_front), style);
            }
        }
    }

    #[inline(always)]
    fn push_plain_line(&mut self, entry: Entry, style: LineStyle) {
        let [from, to] = [self.window(entry.words[0]).at, self.window(entry.words[1]).at];
        let reach = style.reach();
        let low = [from[0].min(to[0]) - reach, from[1].min(to[1]) - reach];
        let high = [from[0].max(to[0]) + reach, from[1].max(to[1]) + reach];
        if from != to {
            self.push_entry(entry, self.state.samples().pixel_bounds(low, high));
        }
    }

    #[inline(always)]
    pub(super) fn plain_point(&mut self, vertex: u32) {
        let center = self.window(vertex).at;
        if !self.is_inside(vertex) {
            return self.point(vertex, 0);
        }
        let size = self.point_size(vertex);
        let radius = point_radius(size);
        let bounds = self.state.samples().pixel_bounds(center.map(|at| at - radius), center.map(|at| at + radius));
        let words = [vertex, size.to_bits(), radius as u32];
        self.push_entry(Entry::new(words, self.chunk.segments.len() - 1, Entry::POINT | Entry::FRONT), bounds);
    }
}
