//! Runs geometry, culls and clips what comes out, and sorts the rest by tile.
//!
//! A triangle that needs no clipping is kept as three indices, and is set up only in a tile. Everything else becomes a
//! [`Shape`] here.

mod census;
mod chunk;
mod clip;
mod shapes;

pub use census::Census;
pub use chunk::{Chunk, Entry, Segment, Source};

use super::Counters;
use super::pipeline::Pipeline;
use super::primitive::{Shape, Weights, doubled_area, extremes, pixel_bounds, position};
use super::scene::Scene;
use super::state::{DrawState, clamp_width};
use crate::geometry::{self, Capture, Piece, Primitives, Sink, VertexLayout};
use crate::workers::Worker;
use ash::vk;
use chunk::Item;
use clip::{Clipper, Corner, Sides};
use scoria_compiler::stage::fragment::{Hints, OUTSIDE};
use shapes::Shaper;
use wide::i32x4;

/// A job that has binned this much delivers it, and starts another chunk.
const CHUNK_BYTES: usize = 1 << 20;
/// The vector of a record that holds its window words.
const WINDOW: usize = VertexLayout::DERIVED as usize / 4;

#[derive(Clone, Copy)]
pub enum Work {
    Piece { draw: u32, view: u32, piece: Piece },
    Clear { clear: u32, layer: u32 },
}

/// A worker's memory for binning.
#[derive(Default)]
pub struct Scratch {
    /// What geometry writes to. Only the vertices of surviving primitives are copied from here.
    records: Vec<i32x4>,
    /// For each record, whether it is used, and then where it went.
    places: Vec<u32>,
    /// The chunk so far, without entries and runs.
    chunk: Chunk,
    items: Vec<Item>,
    cursors: Vec<u32>,
}

pub struct Binner<'a> {
    scene: &'a Scene<'a>,
    scratch: &'a mut Scratch,
    deliver: &'a mut dyn FnMut(Chunk),
    counters: Counters,
    draw: u32,
    view: u32,
    lent_vectors: usize,
    stipple_counter: f32,
}

impl<'a> Binner<'a> {
    pub fn new(scene: &'a Scene<'a>, scratch: &'a mut Scratch, deliver: &'a mut dyn FnMut(Chunk)) -> Binner<'a> {
        let counters = Counters::default();
        Binner { scene, scratch, deliver, counters, draw: 0, view: 0, lent_vectors: 0, stipple_counter: 0.0 }
    }

    pub fn run(
        mut self,
        worker: &mut Worker,
        work: impl Iterator<Item = Work>,
        mut capture: Option<&mut Capture>,
    ) -> Counters {
        let (scene, mut counters) = (self.scene, geometry::Counters::default());
        for work in work {
            match work {
                Work::Piece { draw, view, piece } => {
                    (self.draw, self.view) = (draw, view);
                    let queued = &scene.draws[draw as usize];
                    let parameters = std::ptr::from_ref(&scene.state(queued).viewports[0].projection) as u64;
                    let (input, resources) = (scene.input(queued), queued.draw.resources);
                    let draw = geometry::Draw { input, resources, view, parameters };
                    let capture = capture.as_deref_mut();
                    // SAFETY: the input and the piece came from this pipeline, the scene holds the parameters, and
                    // the sets outlive the pass by the crate's contract.
                    unsafe { queued.draw.geometry.run(&draw, &piece, worker, &mut counters, capture, &mut self) };
                }
                Work::Clear { clear, layer } => self.clear(clear, layer),
            }
        }
        self.deliver();
        Counters { geometry: counters, ..self.counters }
    }

    fn clear(&mut self, clear: u32, layer: u32) {
        let Scratch { chunk: Chunk { segments, .. }, items, .. } = self.scratch;
        let bounds = self.scene.clears[clear as usize].rect;
        if !bounds.is_empty() {
            items.push(Item { entry: Entry::triangle(segments.len(), [0; 3], true), bounds });
            segments.push(Segment {
                source: Source::Clear(clear),
                layer,
                viewport: 0,
                scissor: bounds,
                census: Census::EMPTY,
            });
        }
    }

    fn deliver(&mut self) {
        let Scratch { chunk: Chunk { vertices, shapes, segments, .. }, items, cursors, .. } = self.scratch;
        if !items.is_empty() {
            let (vertices, shapes, segments) = (vertices.clone(), shapes.clone(), segments.clone());
            let mut chunk = Chunk { vertices, shapes, segments, ..Chunk::default() };
            chunk.sort(items, &self.scene.target, cursors);
            (self.deliver)(chunk);
        }
        vertices.clear();
        shapes.clear();
        segments.clear();
        items.clear();
    }
}

impl Sink for Binner<'_> {
    fn records(&mut self, words: usize) -> &mut [u32] {
        if self.scratch.chunk.bytes() + size_of_val(&self.scratch.items[..]) > CHUNK_BYTES {
            self.deliver();
        }
        self.lent_vectors = words.div_ceil(4);
        let records = &mut self.scratch.records;
        records.resize(records.len().max(self.lent_vectors), i32x4::ZERO);
        &mut bytemuck::cast_slice_mut(records)[..words]
    }

    fn primitives(&mut self, primitives: &Primitives) {
        let queued = &self.scene.draws[self.draw as usize];
        let Scratch { records, places, chunk, items, .. } = self.scratch;
        let (first_item, first_shape) = (items.len(), chunk.shapes.len());
        let mut batch = Batch {
            pipeline: queued.draw.raster,
            state: self.scene.state(queued),
            source: Source::Draw(self.draw),
            view: self.view,
            layers: self.scene.target.layer_count,
            records: &records[..self.lent_vectors],
            chunk,
            items,
            stipple_counter: &mut self.stipple_counter,
            clipped_away: 0,
        };
        batch.assemble(primitives);
        batch.take_census(first_item);
        batch.keep_vertices(first_item, first_shape, places);
        let count = (primitives.indices.len() / primitives.size) as u64;
        self.counters.clipping_invocations += count;
        self.counters.clipping_primitives += count - batch.clipped_away;
    }
}

/// Primitives that share a set of records. Until [`Batch::keep_vertices`], their vertices are record numbers.
struct Batch<'a> {
    pipeline: &'a Pipeline,
    state: &'a DrawState,
    source: Source,
    view: u32,
    layers: u32,
    records: &'a [i32x4],
    chunk: &'a mut Chunk,
    items: &'a mut Vec<Item>,
    stipple_counter: &'a mut f32,
    clipped_away: u64,
}

impl<'a> Batch<'a> {
    fn assemble(&mut self, primitives: &Primitives) {
        let Pipeline { fixed, vertex: words, .. } = self.pipeline;
        let is_filled = primitives.size == 3 && fixed.polygon_mode == vk::PolygonMode::FILL;
        let are_plain = is_filled && primitives.ids.is_empty();
        if are_plain && words.layer.is_none() && words.viewport.is_none() {
            self.begin_segment(self.view, 0, true);
            return self.plain_triangles(primitives.indices.as_chunks().0);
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
            self.begin_segment(layer, viewport, is_filled);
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

    fn begin_segment(&mut self, layer: u32, viewport: u32, is_filled: bool) {
        let (source, segments) = (self.source, &mut self.chunk.segments);
        if segments.last().is_none_or(|last| (last.source, last.layer, last.viewport) != (source, layer, viewport)) {
            let bounds = &self.state.viewports[viewport as usize];
            let scissor = if is_filled { bounds.visible } else { bounds.scissor };
            let hints = self.pipeline.traits().map_or(Hints::NONE, |traits| traits.interpolants.useful_hints);
            segments.push(Segment { source, layer, viewport, scissor, census: Census { hints, ..Census::EMPTY } });
        }
    }

    fn provoking_first(&self, [a, b, c]: [u32; 3]) -> [u32; 3] {
        if self.pipeline.fixed.provoking_last { [c, a, b] } else { [a, b, c] }
    }

    fn record(&self, vertex: u32) -> &'a [f32] {
        bytemuck::cast_slice(&self.records[vertex as usize * self.pipeline.vertex.vectors..])
    }

    fn plain_triangles(&mut self, triangles: &[[u32; 3]]) {
        let (records, state, segment) = (self.records, self.state, self.chunk.segments.len() - 1);
        let (stride, samples) = (self.pipeline.vertex.vectors, self.pipeline.fixed.samples);
        let scissor = self.chunk.segments[segment].scissor;
        for &triangle in triangles {
            let vertices @ [a, b, c] = self.provoking_first(triangle);
            let corners = vertices.map(|vertex| records[vertex as usize * stride + WINDOW]);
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
            Some(center) => self.push(self.shaper([vertex; 3], id).point(center, self.point_size(vertex))),
            None => self.clipped_away += 1,
        }
    }

    fn line(&mut self, [provoking, other]: [u32; 2], id: u32) {
        let vertices = [provoking, other, provoking];
        match self.clipper(vertices, Sides::Viewport).and_then(|clipper| clipper.line()) {
            Some([a, b]) => {
                let ends = if self.pipeline.fixed.provoking_last { [b, a] } else { [a, b] };
                self.push_line(&self.shaper(vertices, id), ends);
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
        let shaper = Shaper { is_front, ..self.shaper(vertices, id) };
        if mode == vk::PolygonMode::FILL {
            return fan.for_each(|[a, b, c]| self.push(shaper.triangle(if area > 0 { [a, b, c] } else { [a, c, b] })));
        }

        let depth_bias = fan.max_by_key(|triangle| area_of(triangle).abs()).map_or(0.0, |triangle| {
            self.state.depth_bias(&Weights::of_triangle(outline(triangle)), triangle.map(|corner| corner.window.z))
        });
        let shaper = Shaper { depth_bias, ..shaper };
        for (&corner, &next) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            if mode == vk::PolygonMode::LINE {
                self.push_line(&shaper, [corner, next]);
            } else if let Some(vertex) = corner.vertex {
                self.push(shaper.point(corner, self.point_size(vertices[vertex])));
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

    fn shaper(&self, vertices: [u32; 3], id: u32) -> Shaper<'a> {
        let (state, fixed) = (self.state, &self.pipeline.fixed);
        Shaper {
            state,
            samples: fixed.samples,
            line_mode: fixed.line_mode,
            vertices,
            id,
            is_front: true,
            depth_bias: 0.0,
        }
    }

    fn push_line(&mut self, shaper: &Shaper, ends: [Corner; 2]) {
        if let Some(shape) = shaper.line(ends, self.stipple_counter) {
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

    fn take_census(&mut self, first_item: usize) {
        let (Chunk { segments, shapes, .. }, words) = (&mut *self.chunk, &self.pipeline.vertex);
        for items in self.items[first_item..].chunk_by(|a, b| a.entry.segment() == b.entry.segment()) {
            let census = &mut segments[items[0].entry.segment()].census;
            census.count(items.iter().map(|item| item.bounds));
            census.check_hints(items.iter().map(|Item { entry, .. }| {
                let vertices = entry.shape().map_or(entry.vertices, |shape| shapes[shape].interpolation.vertices);
                vertices.map(|vertex| &self.records[vertex as usize * words.vectors..][..WINDOW + words.kept_vectors])
            }));
        }
    }

    /// Copies the vertices that the new items and shapes use into the chunk, and makes them refer to the copies.
    fn keep_vertices(&mut self, first_item: usize, first_shape: usize, places: &mut Vec<u32>) {
        let (items, shapes) = (&mut self.items[first_item..], &mut self.chunk.shapes[first_shape..]);
        if items.is_empty() {
            return;
        }
        let (stride, kept) = (self.pipeline.vertex.vectors, self.pipeline.vertex.kept_vectors);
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

#[inline]
fn for_each_vertex(items: &mut [Item], shapes: &mut [Shape], mut visit: impl FnMut(&mut u32)) {
    for item in items.iter_mut().filter(|item| item.entry.shape().is_none()) {
        item.entry.vertices.iter_mut().for_each(&mut visit);
    }
    shapes.iter_mut().flat_map(|shape| &mut shape.interpolation.vertices).for_each(visit);
}
