//! Takes the primitives that geometry hands over at once, and bins each as a plain entry or as a shape.

use super::chunk::{Chunk, Entry, Segment, SegmentSource};
use super::clip::is_inside_sides;
use super::lines::LineStyle;
use super::sort::Unsorted;
use super::summary::BinSummary;
use super::vertices::VertexMover;
use crate::geometry::Primitives;
use crate::raster::pipeline::{RasterStages, WINDOW};
use crate::raster::primitive::WindowVertex;
use crate::raster::rect::Rect;
use crate::raster::state::{DrawState, clamp_width};
use crate::simd::{InstructionSet, Vector, with_simd};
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
        let draws_lines =
            size == 2 || size == 3 && fixed.polygon_mode == vk::PolygonMode::LINE && !self.state.has_depth_bias();
        let lines = self.plain_line_style().filter(|_| draws_lines && viewport == 0 && primitives.ids.is_empty());
        self.begin_segment(layer, viewport, lines);

        let indices = &primitives.indices[start * size..end * size];
        let ids = primitives.ids.get(start..end).unwrap_or_default();
        // The window words are those of the first viewport.
        let has_windows = viewport == 0;
        match size {
            1 if has_windows && ids.is_empty() => indices.iter().for_each(|&vertex| self.plain_point(vertex)),
            3 if has_windows && fixed.polygon_mode == vk::PolygonMode::FILL => {
                self.plain_triangles(indices.as_chunks().0, ids)
            }
            _ => (start..end).for_each(|index| self.bin_one(primitives, index, lines)),
        }
        end
    }

    /// With a style, lines that need no clipping are plain entries.
    fn bin_one(&mut self, primitives: &Primitives, index: usize, lines: Option<LineStyle>) {
        if primitives.continues.get(index) != Some(&true) {
            *self.stipple_counter = 0.0;
        }
        let id = primitives.ids.get(index).copied().unwrap_or(0);
        let vertices = &primitives.indices[index * primitives.size..][..primitives.size];
        let lines = lines.filter(|_| vertices.iter().all(|&vertex| self.is_inside(vertex)));
        match (vertices, lines) {
            (&[a, b, c], Some(style)) => self.plain_outline(self.provoking_first([a, b, c]), style),
            (&[a, b, c], None) => self.polygon(self.provoking_first([a, b, c]), id),
            (&[a, b], Some(style)) => self.plain_line([a, b], style),
            (&[a, b], None) => self.line(if self.pipeline.fixed.provoking_last { [b, a] } else { [a, b] }, id),
            _ => self.point(vertices[0], id),
        }
    }

    fn begin_segment(&mut self, layer: u32, viewport: u32, lines: Option<LineStyle>) {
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
                lines,
                summary: BinSummary { hints, ..BinSummary::EMPTY },
            });
        }
    }

    #[inline(always)]
    pub(super) fn provoking_first(&self, [a, b, c]: [u32; 3]) -> [u32; 3] {
        if self.pipeline.fixed.provoking_last { [c, a, b] } else { [a, b, c] }
    }

    pub(super) fn record(&self, vertex: u32) -> &'a [f32] {
        bytemuck::cast_slice(&self.records[vertex as usize * self.pipeline.vertex.vectors..])
    }

    /// Whether it is plain that no plane clips a vertex, for the first viewport.
    #[inline(always)]
    pub(super) fn is_inside(&self, vertex: u32) -> bool {
        self.window(vertex).at[0] != OUTSIDE && is_inside_sides(self.record(vertex))
    }

    #[inline(always)]
    pub(super) fn window(&self, vertex: u32) -> WindowVertex {
        bytemuck::cast(self.records[vertex as usize * self.pipeline.vertex.vectors + WINDOW])
    }

    pub(super) fn point_size(&self, vertex: u32) -> f32 {
        self.pipeline.vertex.point_size.map_or(1.0, |word| clamp_width(self.record(vertex)[word]))
    }

    /// Returns whether the scissor leaves anything of the bounds.
    #[inline(always)]
    pub(super) fn push_entry(&mut self, entry: Entry, bounds: Rect) -> bool {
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
