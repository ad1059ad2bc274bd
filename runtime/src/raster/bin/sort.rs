//! Sorts a job's primitives by tile.

use super::chunk::{BinRange, Chunk, Entry, SegmentSource};
use crate::raster::framebuffer::Framebuffer;
use crate::raster::primitive::Edge;
use crate::raster::rect::{Rect, TILE_SHIFT};
use crate::raster::samples::PIXEL;
use bytemuck::{Pod, Zeroable};

/// Primitives that are large on average go into cells of several tiles, so that each is copied about this often at
/// most.
const COPIES_PER_PRIMITIVE: usize = 24;
/// The copies that any chunk may make on top of that.
const FREE_COPIES: usize = 1 << 16;
/// Neighbours in a mesh tend to lie in one tile, and are then sorted this many at a time.
const BLOCK: usize = 8;

/// The first and the last tile of a primitive's bounds. A framebuffer is at most 256 tiles across.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(4))]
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

/// One primitive, or a block of them, that touches a cell.
#[derive(Clone, Copy)]
struct Placement {
    cell: u32,
    /// Twice the index of the primitive, plus one for a block.
    source: u32,
}

/// A counting sort, which keeps the order within each cell.
#[derive(Default)]
pub struct Sorter {
    placements: Vec<Placement>,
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
            let bounds = &unsorted.bounds[start..end];
            let mut shift = 0;
            if !self.find_cells(entries, bounds, chunk, 0) {
                shift = self.find_larger_cells(entries, bounds, chunk);
            }
            self.place(entries, chunk, shift, |tile| framebuffer.tile_at(tile, layer));
            start = end;
        }
    }

    /// Returns the least shift at which [`Sorter::find_cells`] succeeds.
    #[cold]
    fn find_larger_cells(&mut self, entries: &[Entry], bounds: &[TileBounds], chunk: &Chunk) -> u32 {
        (1..).find(|&shift| self.find_cells(entries, bounds, chunk, shift)).expect("one cell holds everything")
    }

    /// Lists and counts the copies that cells of `1 << shift` tiles need. Gives up if they are too many.
    #[inline(always)]
    fn find_cells(&mut self, entries: &[Entry], bounds: &[TileBounds], chunk: &Chunk, shift: u32) -> bool {
        let limit = FREE_COPIES + COPIES_PER_PRIMITIVE * entries.len();
        let grid = chunk.bounds.cells(TILE_SHIFT + shift);
        self.cursors.clear();
        self.cursors.resize(grid.area(), 0);
        self.placements.clear();
        let Sorter { placements, cursors: counts } = self;
        let mut add = |cell: [i32; 2], index: usize, count: usize| {
            let cell = grid.index_of(cell);
            counts[cell] += count as u32;
            placements.push(Placement { cell: cell as u32, source: 2 * index as u32 + u32::from(count > 1) });
            placements.len() <= limit
        };
        for (block, first) in bounds.chunks(BLOCK).zip((0..).step_by(BLOCK)) {
            if let Ok(words) = <&[u32; BLOCK]>::try_from(bytemuck::cast_slice(block))
                && words.iter().fold(block[0].first == block[0].last, |alike, &word| alike & (word == words[0]))
            {
                add(block[0].cells(shift).min, first, BLOCK);
                continue;
            }
            for (bounds, index) in block.iter().zip(first..) {
                let cells = bounds.cells(shift);
                let last = cells.max.map(|end| end - 1);
                if bounds.first == bounds.last {
                    add(cells.min, index, 1);
                } else if cells.area() == 2 {
                    add(cells.min, index, 1);
                    add(last, index, 1);
                } else {
                    let mut has_room = true;
                    for_each_cell(chunk, entries[index], cells, shift, |cell| has_room = add(cell, index, 1));
                    if !has_room {
                        return false;
                    }
                }
            }
        }
        true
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
        for &Placement { cell, source } in &self.placements {
            let cursor = &mut cursors[cell as usize];
            let from = &entries[source as usize / 2..];
            if source % 2 == 1 {
                sorted[*cursor as usize..][..BLOCK].copy_from_slice(&from[..BLOCK]);
                *cursor += BLOCK as u32;
            } else {
                sorted[*cursor as usize] = from[0];
                *cursor += 1;
            }
        }
    }
}

/// Visits those of some cells, of `1 << shift` tiles across, that a primitive may touch.
#[inline(always)]
fn for_each_cell(chunk: &Chunk, entry: Entry, cells: Rect, shift: u32, mut visit: impl FnMut([i32; 2])) {
    // Thin primitives that run diagonally miss most of the cells in their bounds.
    let may_miss = cells.length(0).min(cells.length(1)) > 1 && cells.area() > 4;
    if may_miss && let SegmentSource::Draw(_) = chunk.segment(entry).source {
        return for_each_touched_cell(&chunk.edges(entry), cells, TILE_SHIFT + shift, visit);
    }
    for y in cells.span(1) {
        cells.span(0).for_each(|x| visit([x, y]));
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
