//! Sorts a job's primitives by tile.

use super::chunk::{BinRange, Chunk, Entry, SegmentSource};
use crate::raster::framebuffer::Framebuffer;
use crate::raster::primitive::{Edge, PIXEL};
use crate::raster::rect::{Rect, TILE_SHIFT};
use bytemuck::{Pod, Zeroable};

/// Primitives that are large on average go into cells of several tiles, so that each is copied about this often at
/// most.
const COPIES_PER_PRIMITIVE: usize = 24;
/// The copies that any chunk may make on top of that.
const FREE_COPIES: usize = 1 << 16;

/// The first and the last tile of a primitive's bounds. A framebuffer is at most 256 tiles across.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct TileBounds {
    first: [u8; 2],
    last: [u8; 2],
}

impl TileBounds {
    /// `pixels` is inside the framebuffer, and not empty.
    pub fn of(Rect { min, max }: Rect) -> TileBounds {
        let tile = |pixel: i32| (pixel >> TILE_SHIFT) as u8;
        TileBounds { first: min.map(tile), last: max.map(|end| tile(end - 1)) }
    }

    /// The cells that it touches, in a grid whose cells are `1 << shift` tiles across.
    #[inline(always)]
    fn cells(self, shift: u32) -> Rect {
        let cell = |tile: u8| i32::from(tile) >> shift;
        Rect { min: [cell(self.first[0]), cell(self.first[1])], max: [cell(self.last[0]) + 1, cell(self.last[1]) + 1] }
    }
}

/// Primitives in the order in which they were drawn.
#[derive(Default)]
pub struct Unsorted {
    pub entries: Vec<Entry>,
    /// One for each entry.
    pub bounds: Vec<TileBounds>,
}

impl Unsorted {
    pub fn push(&mut self, entry: Entry, pixels: Rect) {
        self.entries.push(entry);
        self.bounds.push(TileBounds::of(pixels));
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.bounds.clear();
    }
}

/// A counting sort, which keeps the order within each cell.
#[derive(Default)]
pub struct Sorter {
    /// A cell, and the index of a primitive that touches it.
    copies: Vec<[u32; 2]>,
    /// For each cell, first the number of its entries, and then where the next one goes.
    cursors: Vec<u32>,
}

impl Sorter {
    /// Fills the entries and the bins of a chunk that has everything else.
    pub fn sort(&mut self, unsorted: &mut Unsorted, chunk: &mut Chunk, framebuffer: &Framebuffer) {
        let layer_of = |chunk: &Chunk, entry: Entry| chunk.segment(entry).layer;
        if !chunk.segments.is_sorted_by_key(|segment| segment.layer) {
            let mut both: Vec<_> = unsorted.entries.drain(..).zip(unsorted.bounds.drain(..)).collect();
            both.sort_by_key(|&(entry, _)| layer_of(chunk, entry));
            (unsorted.entries, unsorted.bounds) = both.into_iter().unzip();
        }
        chunk.bounds = chunk.segments.iter().fold(Rect::NOWHERE, |all, segment| all.union(segment.summary.bounds));
        let mut start = 0;
        while let Some(&first) = unsorted.entries.get(start) {
            let layer = layer_of(chunk, first);
            let end = start + unsorted.entries[start..].partition_point(|&entry| layer_of(chunk, entry) == layer);
            let entries = &unsorted.entries[start..end];
            let mut shift = 0;
            while !self.find_cells(entries, &unsorted.bounds[start..end], chunk, shift) {
                shift += 1;
            }
            self.place(entries, chunk, shift, |tile| framebuffer.tile_at(tile, layer));
            start = end;
        }
    }

    /// Lists and counts the copies that cells of `1 << shift` tiles need. Gives up if they are too many.
    fn find_cells(&mut self, entries: &[Entry], bounds: &[TileBounds], chunk: &Chunk, shift: u32) -> bool {
        let limit = FREE_COPIES + COPIES_PER_PRIMITIVE * entries.len();
        let grid = chunk.bounds.cells(TILE_SHIFT + shift);
        self.cursors.clear();
        self.cursors.resize(grid.area(), 0);
        let counts = &mut self.cursors[..];
        // A local vector keeps its length in a register.
        let mut copies = std::mem::take(&mut self.copies);
        copies.clear();
        for (index, &bounds) in bounds.iter().enumerate() {
            let cells = bounds.cells(shift);
            let mut add = |cell: [i32; 2]| {
                let cell = grid.index_of(cell);
                counts[cell] += 1;
                copies.push([cell as u32, index as u32]);
            };
            if bounds.first == bounds.last {
                add(cells.min);
                continue;
            }
            // Thin primitives that run diagonally miss most of the cells in their bounds.
            let is_diagonal = cells.length(0).min(cells.length(1)) > 1 && cells.area() > 4;
            let is_draw = || matches!(chunk.segment(entries[index]).source, SegmentSource::Draw(_));
            if is_diagonal && is_draw() {
                for_each_touched_cell(&chunk.edges(entries[index]), cells, TILE_SHIFT + shift, add);
            } else {
                for y in cells.span(1) {
                    cells.span(0).for_each(|x| add([x, y]));
                }
            }
            if copies.len() > limit {
                break;
            }
        }
        self.copies = copies;
        self.copies.len() <= limit
    }

    /// Appends the listed copies to a chunk, and gives each tile the range of its cell.
    fn place(&mut self, entries: &[Entry], chunk: &mut Chunk, shift: u32, tile_at: impl Fn([i32; 2]) -> u32) {
        let shift = TILE_SHIFT + shift;
        let grid = chunk.bounds.cells(shift);
        let mut end = chunk.entries.len() as u32;
        for (cell, cursor) in self.cursors.iter_mut().enumerate().filter(|(_, count)| **count > 0) {
            let start = end;
            end += std::mem::replace(cursor, start);
            let tiles = Rect::cell(grid.point_at(cell), shift).intersect(chunk.bounds).cells(TILE_SHIFT);
            chunk.bins.extend(tiles.points().map(|tile| BinRange { tile: tile_at(tile), entries: start..end }));
        }
        chunk.entries.resize(end as usize, Entry::default());
        let sorted = &mut chunk.entries[..];
        let cursors = &mut self.cursors[..];
        for &[cell, index] in &self.copies {
            let cursor = &mut cursors[cell as usize];
            sorted[*cursor as usize] = entries[index as usize];
            *cursor += 1;
        }
    }
}

/// Visits the cells, of `1 << shift` pixels across, that no edge leaves wholly outside.
#[inline(always)]
fn for_each_touched_cell(edges: &[Edge; 4], cells: Rect, shift: u32, mut visit: impl FnMut([i32; 2])) {
    let size = PIXEL << shift;
    let steps = edges.map(|edge| edge.slopes.map(|slope| i64::from(slope) * i64::from(size)));
    // Each edge is tested at the corner of the cell that lies furthest inside it.
    let mut row: [i64; 4] = std::array::from_fn(|index| {
        let [right, down] = steps[index];
        edges[index].at(cells.min.map(|cell| cell * size)) + right.max(0) + down.max(0)
    });
    for y in cells.span(1) {
        let mut values = row;
        for x in cells.span(0) {
            if values[0] | values[1] | values[2] | values[3] >= 0 {
                visit([x, y]);
            }
            values.iter_mut().zip(&steps).for_each(|(value, [right, _])| *value += right);
        }
        row.iter_mut().zip(&steps).for_each(|(value, [_, down])| *value += down);
    }
}
