//! Culls and clips the primitives that geometry hands over at once.

use super::chunk::{Chunk, Entry, Item, Segment, SegmentSource};
use super::clip::{Clipper, Corner, Sides};
use super::shapes::ShapeBuilder;
use super::summary::BinSummary;
use crate::geometry::Primitives;
use crate::raster::cpu::with_widest_vectors;
use crate::raster::pipeline::{RasterStages, WINDOW};
use crate::raster::primitive::{Shape, Weights, doubled_area, extremes, pixel_bounds, position};
use crate::raster::state::{DrawState, clamp_width};
use ash::vk;
use scoria_compiler::stage::fragment::{Hints, OUTSIDE};
use wide::i32x4;

/// Primitives that share a set of records. Until [`PrimitiveBatch::keep_vertices`], their vertices are record numbers.
pub struct PrimitiveBatch<'a> {
    pub pipeline: &'a RasterStages,
    pub state: &'a DrawState,
    pub source: SegmentSource,
    pub view: u32,
    pub layers: u32,
    pub records: &'a [i32x4],
    pub chunk: &'a mut Chunk,
    pub items: &'a mut Vec<Item>,
    pub stipple_counter: &'a mut f32,
    pub clipped_away: u64,
}

impl<'a> PrimitiveBatch<'a> {
    /// Adds what is left of the primitives to the items and the chunk. `places` is scratch memory.
    #[inline(always)]
    pub fn bin(&mut self, primitives: &Primitives, places: &mut Vec<u32>) {
        let first_item = self.items.len();
        let first_shape = self.chunk.shapes.len();
        self.assemble(primitives);
        self.summarize(first_item);
        self.keep_vertices(first_item, first_shape, places);
    }

    fn assemble(&mut self, primitives: &Primitives) {
        let RasterStages { fixed, vertex: words, .. } = self.pipeline;
        let are_plain =
            primitives.size == 3 && fixed.polygon_mode == vk::PolygonMode::FILL && primitives.ids.is_empty();
        if are_plain && words.layer.is_none() && words.viewport.is_none() {
            self.begin_segment(self.view, 0);
            return with_widest_vectors(
                #[inline(always)]
                || self.plain_triangles(primitives.indices.as_chunks().0),
            );
        }
        for (index, vertices) in primitives.indices.chunks_exact(primitives.size).enumerate() {
            let provoking = vertices[if fixed.provoking_last { primitives.size - 1 } else { 0 }];
            let read = |word: usize| self.record(provoking)[word].to_bits();
            let layer = words.layer.map_or(self.view, read);
            let viewport =
                words.viewport.map(read).filter(|&at| (at as usize) < self.state.viewports.len()).unwrap_or(0);
            if layer >= self.layers {
                continue;
            }
            self.begin_segment(layer, viewport);
            if primitives.continues.get(index) != Some(&true) {
                *self.stipple_counter = 0.0;
            }
            let id = primitives.ids.get(index).copied().unwrap_or(0);
            match *vertices {
                // The window words are those of the first viewport.
                [a, b, c] if are_plain && viewport == 0 => self.plain_triangles(&[[a, b, c]]),
                [a, b, c] => self.polygon(self.provoking_first([a, b, c]), id),
                [a, b] => self.line(if fixed.provoking_last { [b, a] } else { [a, b] }, id),
                _ => self.point(provoking, id),
            }
        }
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

    #[inline(always)]
    fn plain_triangles(&mut self, triangles: &[[u32; 3]]) {
        let records = self.records;
        let state = self.state;
        let segment = self.chunk.segments.len() - 1;
        let stride = self.pipeline.vertex.vectors;
        let samples = self.pipeline.fixed.samples;
        let scissor = self.chunk.segments[segment].scissor;
        for &triangle in triangles {
            let vertices @ [a, b, c] = self.provoking_first(triangle);
            let window = |vertex: u32| records[vertex as usize * stride + WINDOW];
            let corners = [window(a), window(b), window(c)];
            let [low, high] = extremes(corners);
            if low[0] == OUTSIDE {
                self.polygon(vertices, 0);
                continue;
            }
            let area = doubled_area(corners.map(position));
            let is_front = state.is_front(area);
            if area == 0 || state.culls[usize::from(is_front)] {
                continue;
            }
            // Whether a tiny triangle holds a sample is a coin toss, so it is not branched on.
            let bounds = pixel_bounds(low, high, samples).intersect(scissor);
            let entry = Entry::triangle(segment, if area > 0 { vertices } else { [a, c, b] }, is_front);
            self.items.push(Item { entry, bounds });
            self.items.truncate(self.items.len() - usize::from(bounds.is_empty()));
        }
    }

    fn point(&mut self, vertex: u32, id: u32) {
        match self.clipper([vertex; 3], Sides::Viewport).and_then(|clipper| clipper.point()) {
            Some(center) => self.push(self.builder([vertex; 3], id).point(center, self.point_size(vertex))),
            None => self.clipped_away += 1,
        }
    }

    fn line(&mut self, [provoking, other]: [u32; 2], id: u32) {
        let vertices = [provoking, other, provoking];
        match self.clipper(vertices, Sides::Viewport).and_then(|clipper| clipper.line()) {
            Some([a, b]) => {
                let ends = if self.pipeline.fixed.provoking_last { [b, a] } else { [a, b] };
                self.push_line(&self.builder(vertices, id), ends);
            }
            None => self.clipped_away += 1,
        }
    }

    fn polygon(&mut self, vertices: [u32; 3], id: u32) {
        let mode = self.pipeline.fixed.polygon_mode;
        let sides = if mode == vk::PolygonMode::FILL { Sides::GuardBand } else { Sides::Viewport };
        let corners = self.clipper(vertices, sides).map(|clipper| clipper.polygon()).unwrap_or_default();
        let [first, ref others @ ..] = corners[..] else { return self.clipped_away += 1 };
        let fan = others.windows(2).map(|pair| [first, pair[0], pair[1]]);
        let outline = |triangle: [Corner; 3]| triangle.map(|corner| corner.window.at);
        let area_of = |triangle: &[Corner; 3]| doubled_area(outline(*triangle));
        let area: i64 = fan.clone().map(|triangle| area_of(&triangle)).sum();
        let is_front = self.state.is_front(area);
        if self.state.culls[usize::from(is_front)] {
            return;
        }
        // Snapping can turn a sliver of the fan over.
        let fan = fan.filter(|triangle| area_of(triangle).signum() * area.signum() > 0);
        let builder = ShapeBuilder { is_front, ..self.builder(vertices, id) };
        if mode == vk::PolygonMode::FILL {
            return fan.for_each(|[a, b, c]| self.push(builder.triangle(if area > 0 { [a, b, c] } else { [a, c, b] })));
        }

        let depth_bias = fan.max_by_key(|triangle| area_of(triangle).abs()).map_or(0.0, |triangle| {
            self.state.depth_bias(&Weights::of_triangle(outline(triangle)), triangle.map(|corner| corner.window.z))
        });
        let builder = ShapeBuilder { depth_bias, ..builder };
        for (&corner, &next) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            if mode == vk::PolygonMode::LINE {
                self.push_line(&builder, [corner, next]);
            } else if let Some(vertex) = corner.vertex {
                self.push(builder.point(corner, self.point_size(vertices[vertex])));
            }
        }
    }

    fn point_size(&self, vertex: u32) -> f32 {
        self.pipeline.vertex.point_size.map_or(1.0, |word| clamp_width(self.record(vertex)[word]))
    }

    fn clipper(&self, vertices: [u32; 3], sides: Sides) -> Option<Clipper<'a>> {
        let projection = &self.state.viewports[self.chunk.segments.last()?.viewport as usize].projection;
        Clipper::new(vertices.map(|vertex| self.record(vertex)), &self.pipeline.vertex, projection, sides)
    }

    fn builder(&self, vertices: [u32; 3], id: u32) -> ShapeBuilder<'a> {
        let state = self.state;
        let fixed = &self.pipeline.fixed;
        ShapeBuilder {
            state,
            samples: fixed.samples,
            line_mode: fixed.line_mode,
            vertices,
            id,
            is_front: true,
            depth_bias: 0.0,
        }
    }

    fn push_line(&mut self, builder: &ShapeBuilder, ends: [Corner; 2]) {
        if let Some(shape) = builder.line(ends, self.stipple_counter) {
            self.push(shape);
        }
    }

    fn push(&mut self, shape: Shape) {
        let Chunk { segments, shapes, .. } = self.chunk;
        let segment = segments.len() - 1;
        let bounds = shape.bounds.intersect(segments[segment].scissor);
        if !bounds.is_empty() {
            self.items.push(Item { entry: Entry::of_shape(segment, shapes.len()), bounds });
            shapes.push(shape);
        }
    }

    #[inline(always)]
    fn summarize(&mut self, first_item: usize) {
        let Chunk { segments, shapes, .. } = &mut *self.chunk;
        let words = &self.pipeline.vertex;
        for items in self.items[first_item..].chunk_by(|a, b| a.entry.segment() == b.entry.segment()) {
            let summary = &mut segments[items[0].entry.segment()].summary;
            summary.count(items.iter().map(|item| item.bounds));
            summary.check_hints(items.iter().map(|Item { entry, .. }| {
                let [a, b, c] = entry.shape().map_or(entry.vertices, |shape| shapes[shape].interpolation.vertices);
                let record =
                    |vertex: u32| &self.records[vertex as usize * words.vectors..][..WINDOW + words.kept_vectors];
                [record(a), record(b), record(c)]
            }));
        }
    }

    /// Copies the vertices that the new items and shapes use into the chunk, and makes them refer to the copies.
    #[inline(always)]
    fn keep_vertices(&mut self, first_item: usize, first_shape: usize, places: &mut Vec<u32>) {
        let items = &mut self.items[first_item..];
        let shapes = &mut self.chunk.shapes[first_shape..];
        if items.is_empty() {
            return;
        }
        let stride = self.pipeline.vertex.vectors;
        let kept = self.pipeline.vertex.kept_vectors;
        places.clear();
        places.resize(self.records.len() / stride, 0);
        for_each_vertex(items, shapes, |vertex| places[*vertex as usize] = 1);

        let copies = &mut self.chunk.vertices;
        let mut end = copies.len();
        // Every record is copied, and the next one overwrites it unless it is used.
        copies.resize(end + (places.iter().sum::<u32>() as usize + 1) * kept, i32x4::ZERO);
        for (record, place) in self.records.chunks_exact(stride).zip(places.iter_mut()) {
            match kept {
                2 => copies[end..][..2].copy_from_slice(&record[WINDOW..][..2]),
                3 => copies[end..][..3].copy_from_slice(&record[WINDOW..][..3]),
                _ => copies[end..][..kept].copy_from_slice(&record[WINDOW..][..kept]),
            }
            end += std::mem::replace(place, end as u32) as usize * kept;
        }
        copies.truncate(end);
        for_each_vertex(items, shapes, |vertex| *vertex = places[*vertex as usize]);
    }
}

#[inline(always)]
fn for_each_vertex(items: &mut [Item], shapes: &mut [Shape], mut visit: impl FnMut(&mut u32)) {
    for item in items.iter_mut().filter(|item| item.entry.shape().is_none()) {
        item.entry.vertices.iter_mut().for_each(&mut visit);
    }
    shapes.iter_mut().flat_map(|shape| &mut shape.interpolation.vertices).for_each(visit);
}
