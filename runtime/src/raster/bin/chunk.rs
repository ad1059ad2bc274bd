//! The primitives of one job, sorted by tile.

use super::summary::BinSummary;
use crate::raster::framebuffer::Framebuffer;
use crate::raster::primitive::Shape;
use crate::raster::rect::{Rect, TILE_SHIFTS};
use std::ops::Range;
use wide::i32x4;

/// Primitives that are large on average go into coarser cells, so that each is copied about this often at most.
const COPIES_PER_PRIMITIVE: usize = 4;
/// The copies that any chunk may make.
const FREE_COPIES: usize = 1 << 16;

#[derive(Default)]
pub struct Chunk {
    /// The vertices that primitives use, each from its window words on.
    pub vertices: Vec<i32x4>,
    pub shapes: Vec<Shape>,
    pub segments: Vec<Segment>,
    pub entries: Vec<Entry>,
    pub runs: Vec<BinRange>,
}

/// What consecutive primitives have in common.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub source: SegmentSource,
    pub layer: u32,
    pub viewport: u32,
    /// Nothing is drawn outside this.
    pub scissor: Rect,
    pub summary: BinSummary,
}

/// An index into the scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SegmentSource {
    Draw(u32),
    Clear(u32),
}

/// A clockwise triangle that needs no clipping, or the index of a shape.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    /// Indices into [`Chunk::vertices`]. The provoking vertex is first.
    pub vertices: [u32; 3],
    tag: u32,
}

/// The entries that may touch one tile, in order.
#[derive(Clone, Debug)]
pub struct BinRange {
    pub tile: u32,
    pub entries: Range<u32>,
}

/// An entry before it is sorted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Item {
    pub entry: Entry,
    /// Not empty, and inside the render area.
    pub bounds: Rect,
}

impl Entry {
    const FRONT: u32 = 1;
    const SHAPE: u32 = 2;

    pub fn triangle(segment: usize, vertices: [u32; 3], is_front: bool) -> Entry {
        Entry { vertices, tag: (segment as u32) << 2 | u32::from(is_front) }
    }

    pub fn of_shape(segment: usize, shape: usize) -> Entry {
        Entry { vertices: [shape as u32, 0, 0], tag: (segment as u32) << 2 | Entry::SHAPE }
    }

    pub fn segment(self) -> usize {
        (self.tag >> 2) as usize
    }

    pub fn shape(self) -> Option<usize> {
        (self.tag & Entry::SHAPE != 0).then_some(self.vertices[0] as usize)
    }

    /// For triangles.
    pub fn is_front(self) -> bool {
        self.tag & Entry::FRONT != 0
    }
}

impl Chunk {
    pub fn bytes(&self) -> usize {
        size_of::<Chunk>()
            + size_of_val(&self.vertices[..])
            + size_of_val(&self.shapes[..])
            + size_of_val(&self.segments[..])
            + size_of_val(&self.entries[..])
            + size_of_val(&self.runs[..])
    }

    /// The window words of a triangle's vertices.
    #[inline(always)]
    pub fn corners(&self, entry: Entry) -> [i32x4; 3] {
        let [a, b, c] = entry.vertices;
        [self.vertices[a as usize], self.vertices[b as usize], self.vertices[c as usize]]
    }

    /// Fills the entries and the runs. `cursors` is scratch memory.
    #[inline(always)]
    pub fn sort(&mut self, items: &mut [Item], framebuffer: &Framebuffer, cursors: &mut Vec<u32>) {
        let segments = std::mem::take(&mut self.segments);
        let layer = |item: &Item| segments[item.entry.segment()].layer;
        if segments.iter().any(|segment| segment.layer != segments[0].layer) {
            items.sort_by_key(layer);
        }
        let mut rest = &*items;
        while let Some(first) = rest.first() {
            let in_layer;
            (in_layer, rest) = rest.split_at(rest.partition_point(|item| layer(item) == layer(first)));
            self.sort_layer(in_layer, layer(first), framebuffer, cursors);
        }
        self.segments = segments;
    }

    /// A counting sort, which keeps the order within each cell.
    #[inline(always)]
    fn sort_layer(&mut self, items: &[Item], layer: u32, framebuffer: &Framebuffer, cursors: &mut Vec<u32>) {
        let Some(bounds) = items.iter().map(|item| item.bounds).reduce(Rect::union) else { return };
        let shifts = cell_shifts(items, bounds);
        let grid = bounds.cells(shifts);
        cursors.clear();
        cursors.resize(grid.area(), 0);
        for_each_cell(items, grid, shifts, |cell, _| cursors[cell] += 1);

        let mut end = self.entries.len() as u32;
        for (cell, cursor) in grid.points().zip(cursors.iter_mut()).filter(|(_, count)| **count > 0) {
            let entries = end..end + *cursor;
            *cursor = entries.start;
            end = entries.end;
            let tiles = Rect::cell(cell, shifts).intersect(bounds).cells(TILE_SHIFTS).points();
            self.runs.extend(
                tiles.map(|tile| BinRange { tile: framebuffer.tile_at(tile, layer), entries: entries.clone() }),
            );
        }
        self.entries.resize(end as usize, Entry::default());
        for_each_cell(items, grid, shifts, |cell, entry| {
            self.entries[cursors[cell] as usize] = entry;
            cursors[cell] += 1;
        });
    }
}

/// The smallest cells, from tiles up, that keep the copies of entries within bounds.
fn cell_shifts(items: &[Item], bounds: Rect) -> [u32; 2] {
    let limit = FREE_COPIES + COPIES_PER_PRIMITIVE * items.len();
    let fits = |shifts| {
        items.len() * bounds.cells(shifts).area() <= limit
            || items.iter().map(|item| item.bounds.cells(shifts).area()).sum::<usize>() <= limit
    };
    let mut shifts = TILE_SHIFTS;
    while !fits(shifts) {
        shifts = shifts.map(|shift| shift + 1);
    }
    shifts
}

#[inline(always)]
fn for_each_cell(items: &[Item], grid: Rect, shifts: [u32; 2], mut visit: impl FnMut(usize, Entry)) {
    for item in items {
        let cells = item.bounds.cells(shifts);
        if cells.max == cells.min.map(|first| first + 1) {
            visit(grid.index_of(cells.min), item.entry);
        } else {
            for y in cells.span(1) {
                cells.span(0).for_each(|x| visit(grid.index_of([x, y]), item.entry));
            }
        }
    }
}
