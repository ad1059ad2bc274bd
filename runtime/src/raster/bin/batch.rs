//! Culls and clips the primitives that geometry hands over at once.

use super::chunk::{Chunk, Entry, Segment, SegmentSource};
use super::clip::{Clipper, Corner, Polygon, Sides, is_inside_sides};
use super::cull::Culler;
use super::shapes::{ShapeBuilder, point_radius};
use super::sort::Unsorted;
use super::summary::BinSummary;
use super::vertices::VertexMover;
use crate::geometry::Primitives;
use crate::raster::pipeline::{RasterStages, WINDOW};
use crate::raster::primitive::{Shape, Weights, WindowVertex, doubled_area, pixel_bounds};
use crate::raster::rect::Rect;
use crate::raster::state::{DrawState, clamp_width};
use crate::simd::{InstructionSet, Vector, with_simd};
use crate::state::FixedState;
use ash::vk;
use fearless_simd::Simd;
use scoria_compiler::stage::fragment::{Hints, OUTSIDE};

/// Primitives that share a set of records.
pub struct PrimitiveBatch<'a> {
    pub instructions: InstructionSet,
    pub pipeline: &'a RasterStages,
    pub state: &'a DrawState,
    pub source: SegmentSource,
    pub view: u32,
    pub layers: u32,
    pub records: &'a [Vector],
    pub chunk: &'a mut Chunk,
    pub unsorted: &'a mut Unsorted,
    pub stipple_counter: &'a mut f32,
    pub clipped_away: u64,
}

impl<'a> PrimitiveBatch<'a> {
    /// Adds what is left of the primitives to the unsorted entries and the chunk. `places` is scratch memory.
    pub fn bin(&mut self, primitives: &Primitives, places: &mut Vec<u32>) {
        let first = self.unsorted.entries.len();
        let mut start = 0;
        while start < primitives.count() {
            start = self.bin_segment(primitives, start);
        }
        let kept = self.unsorted.entries.len() - first;
        if kept == 0 {
            return;
        }
        with_simd!(self.instructions, simd => {
            self.check_hints(simd, first);
            let mover = VertexMover {
                records: self.records,
                words: &self.pipeline.vertex,
                entries: &mut self.unsorted.entries[first..],
                corners: if primitives.size == 1 { 1 } else { 3 },
                copies: &mut self.chunk.vertices,
            };
            if 2 * kept > primitives.count() { mover.move_all() } else { mover.move_used(places) }
        });
    }

    /// Bins the primitives from `start` on that go to the same layer and viewport. Returns where they end.
    fn bin_segment(&mut self, primitives: &Primitives, start: usize) -> usize {
        let RasterStages { fixed, vertex: words, .. } = self.pipeline;
        let size = primitives.size;
        let destination = |index: usize| {
            let provoking =
                self.record(primitives.indices[index * size + if fixed.provoking_last { size - 1 } else { 0 }]);
            let read = |word: usize| provoking[word].to_bits();
            let viewport = words.viewport.map(read).filter(|&index| (index as usize) < self.state.viewports.len());
            (words.layer.map_or(self.view, read), viewport.unwrap_or(0))
        };
        let (layer, viewport) = destination(start);
        let varies = words.layer.is_some() || words.viewport.is_some();
        let change =
            varies.then(|| (start + 1..primitives.count()).find(|&index| destination(index) != (layer, viewport)));
        let end = change.flatten().unwrap_or(primitives.count());
        if layer >= self.layers {
            return end;
        }
        self.begin_segment(layer, viewport);

        let indices = &primitives.indices[start * size..end * size];
        let ids = primitives.ids.get(start..end).unwrap_or_default();
        // The window words are those of the first viewport.
        let has_windows = viewport == 0;
        match size {
            1 if has_windows && ids.is_empty() => indices.iter().for_each(|&vertex| self.plain_point(vertex)),
            3 if has_windows && fixed.polygon_mode == vk::PolygonMode::FILL => {
                self.plain_triangles(indices.as_chunks().0, ids)
            }
            _ => {
                for (index, vertices) in (start..).zip(indices.chunks_exact(size)) {
                    if primitives.continues.get(index) != Some(&true) {
                        *self.stipple_counter = 0.0;
                    }
                    let id = primitives.ids.get(index).copied().unwrap_or(0);
                    match *vertices {
                        [a, b, c] => self.polygon(self.provoking_first([a, b, c]), id),
                        [a, b] => self.line(if fixed.provoking_last { [b, a] } else { [a, b] }, id),
                        _ => self.point(vertices[0], id),
                    }
                }
            }
        }
        end
    }

    fn begin_segment(&mut self, layer: u32, viewport: u32) {
        let source = self.source;
        let segments = &mut self.chunk.segments;
        if segments.last().is_none_or(|last| (last.source, last.layer, last.viewport) != (source, layer, viewport)) {
            let scissor = self.state.viewports[viewport as usize].scissor;
            let hints = self.pipeline.traits().map_or(Hints::NONE, |traits| traits.interpolants.useful_hints);
            segments.push(Segment {
                source,
                layer,
                viewport,
                scissor,
                summary: BinSummary { hints, ..BinSummary::EMPTY },
            });
        }
    }

    #[inline(always)]
    fn provoking_first(&self, [a, b, c]: [u32; 3]) -> [u32; 3] {
        if self.pipeline.fixed.provoking_last { [c, a, b] } else { [a, b, c] }
    }

    fn record(&self, vertex: u32) -> &'a [f32] {
        bytemuck::cast_slice(&self.records[vertex as usize * self.pipeline.vertex.vectors..])
    }

    /// `ids` is empty unless the fragment shader reads them.
    fn plain_triangles(&mut self, triangles: &[[u32; 3]], ids: &[u32]) {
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

    /// Vertex number `number` of a primitive as a corner, if it is plain that no plane clips it.
    #[inline(always)]
    fn unclipped(&self, vertex: u32, number: usize) -> Option<Corner> {
        let window = self.window(vertex);
        let has_window = self.chunk.segments.last()?.viewport == 0 && window.at[0] != OUTSIDE;
        (has_window && is_inside_sides(self.record(vertex))).then(|| Corner::of_vertex(window, number))
    }

    #[inline(always)]
    fn window(&self, vertex: u32) -> WindowVertex {
        bytemuck::cast(self.records[vertex as usize * self.pipeline.vertex.vectors + WINDOW])
    }

    #[inline(always)]
    fn plain_point(&mut self, vertex: u32) {
        let center = self.window(vertex).at;
        if center[0] == OUTSIDE || !is_inside_sides(self.record(vertex)) {
            return self.point(vertex, 0);
        }
        let size = self.point_size(vertex);
        let radius = point_radius(size);
        let bounds =
            pixel_bounds(center.map(|at| at - radius), center.map(|at| at + radius), self.pipeline.fixed.samples);
        let words = [vertex, size.to_bits(), radius as u32];
        self.push_entry(Entry::new(words, self.chunk.segments.len() - 1, Entry::POINT | Entry::FRONT), bounds);
    }

    #[inline(never)]
    fn point(&mut self, vertex: u32, id: u32) {
        let records = self.records_of([vertex; 3]);
        match self.clipper().load(records, &self.pipeline.vertex, Sides::Viewport).and_then(Clipper::point) {
            Some(center) => {
                let shape = self.builder(id).point(center, self.point_size(vertex));
                self.push_shape([vertex; 3], Entry::POINT, &shape);
            }
            None => self.clipped_away += 1,
        }
    }

    fn line(&mut self, [provoking, other]: [u32; 2], id: u32) {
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

    fn polygon(&mut self, vertices: [u32; 3], id: u32) {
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

    fn point_size(&self, vertex: u32) -> f32 {
        self.pipeline.vertex.point_size.map_or(1.0, |word| clamp_width(self.record(vertex)[word]))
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
        let FixedState { samples, line_mode, .. } = self.pipeline.fixed;
        ShapeBuilder { state: self.state, samples, line_mode, id, is_front: true, depth_bias: 0.0 }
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

    /// Returns whether the scissor leaves anything of the bounds.
    #[inline(always)]
    fn push_entry(&mut self, entry: Entry, bounds: Rect) -> bool {
        let segment = self.chunk.segments.last_mut().expect("a segment has begun");
        let bounds = bounds.intersect(segment.scissor);
        if !bounds.is_empty() {
            segment.summary.count(bounds);
            self.unsorted.push(entry, bounds);
        }
        !bounds.is_empty()
    }

    /// Drops the hints that the entries from `first` on do not bear out. Most segments soon have none left.
    #[inline(always)]
    fn check_hints<S: Simd>(&mut self, simd: S, first: usize) {
        let words = &self.pipeline.vertex;
        let record = |vertex: u32| &self.records[vertex as usize * words.vectors + WINDOW..][..words.kept_vectors];
        let mut rest = &self.unsorted.entries[first..];
        while let Some(&first) = rest.first() {
            let entries;
            (entries, rest) = rest.split_at(self.chunk.count_in_first_segment(rest));
            let segment = self.chunk.segment_of(first);
            let summary = &mut self.chunk.segments[segment].summary;
            for entry in entries {
                if summary.hints == Hints::NONE {
                    break;
                }
                let [a, b, c] = entry.vertices();
                summary.check_hints(simd, [record(a), record(b), record(c)]);
            }
        }
    }
}
