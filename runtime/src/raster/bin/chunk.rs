//! The primitives of one job, sorted by tile.

use super::lines::LineStyle;
use super::summary::BinSummary;
use crate::raster::primitive::{Edge, Shape, WindowVertex, square};
use crate::raster::rect::Rect;
use crate::simd::Vector;
use bytemuck::{Pod, Zeroable, cast};
use std::ops::Range;

#[derive(Default)]
pub struct Chunk {
    /// The vertices that primitives use, each from its window words on.
    pub vertices: Vec<Vector>,
    /// Each with the index of its segment.
    pub shapes: Vec<(Shape, u32)>,
    /// The IDs of plain triangles, if the fragment shader reads them, each with the index of its segment.
    pub ids: Vec<(u32, u32)>,
    pub segments: Vec<Segment>,
    pub entries: Vec<Entry>,
    pub bins: Vec<BinRange>,
    /// Holds every primitive.
    pub bounds: Rect,
}

/// What consecutive primitives have in common.
#[derive(Clone, Copy, Debug)]
pub struct Segment {
    pub source: SegmentSource,
    pub layer: u32,
    pub viewport: u32,
    /// Nothing is drawn outside this.
    pub scissor: Rect,
    /// Present if its plain entries are lines.
    pub lines: Option<LineStyle>,
    pub summary: BinSummary,
}

/// An index into the scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SegmentSource {
    Draw(u32),
    Clear(u32),
}

/// A primitive in a bin: a clockwise triangle, a line or a point that needs no clipping, or a [`Shape`].
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Entry {
    /// Indices into [`Chunk::vertices`], the provoking vertex first. A point has one, and then its size as a float
    /// and half that in sub-pixels. A line has its start and its end first.
    pub words: [u32; 3],
    /// The flags, and above them the index of its shape or its ID if it has one, or else that of its segment.
    tag: u32,
}

/// The entries that may touch one tile, in order.
#[derive(Clone, Debug)]
pub struct BinRange {
    pub tile: u32,
    pub entries: Range<u32>,
}

/// The vertices that a line starts at, ends at and leaves out: the three sides of a triangle, of which the first also
/// serves a line whose provoking vertex is first, and then a line whose provoking vertex is last.
const LINE_ORDERS: [[usize; 3]; 4] = [[0, 1, 2], [1, 2, 0], [2, 0, 1], [1, 0, 2]];

impl Entry {
    /// Shapes keep their facing themselves.
    pub const FRONT: u32 = 1;
    pub const SHAPE: u32 = 2;
    pub const POINT: u32 = 4;
    pub const HAS_ID: u32 = 8;
    pub const LINE: u32 = 16;
    /// The last two bits of the flags are a line's index into [`LINE_ORDERS`].
    const ORDER_SHIFT: u32 = 5;
    const FLAG_BITS: u32 = 7;

    /// The last of the [`LINE_ORDERS`].
    pub const TOWARDS_PROVOKING: usize = 3;

    /// A line between two vertices of a primitive, as one of the [`LINE_ORDERS`] says.
    #[inline(always)]
    pub fn line(vertices: [u32; 3], order: usize, segment: usize, is_front: bool) -> Entry {
        let [from, to, other] = LINE_ORDERS[order];
        let flags = (order as u32) << Entry::ORDER_SHIFT | Entry::LINE | if is_front { Entry::FRONT } else { 0 };
        Entry::new([vertices[from], vertices[to], vertices[other]], segment, flags)
    }

    /// Which vertex of its primitive each word of a line is.
    #[inline(always)]
    pub fn line_order(self) -> [usize; 3] {
        LINE_ORDERS[(self.tag >> Entry::ORDER_SHIFT) as usize % LINE_ORDERS.len()]
    }

    pub fn new(words: [u32; 3], index: usize, flags: u32) -> Entry {
        Entry { words, tag: Entry::tag(index, flags) }
    }

    #[inline(always)]
    pub fn tag(index: usize, flags: u32) -> u32 {
        (index as u32) << Entry::FLAG_BITS | flags
    }

    #[inline(always)]
    pub fn has(self, flags: u32) -> bool {
        self.tag & flags != 0
    }

    /// The indices of its vertices, in the order of its words.
    #[inline(always)]
    pub fn vertices(self) -> [u32; 3] {
        if self.has(Entry::POINT) { [self.words[0]; 3] } else { self.words }
    }

    #[inline(always)]
    fn index(self) -> usize {
        (self.tag >> Entry::FLAG_BITS) as usize
    }
}

impl Chunk {
    pub fn bytes(&self) -> usize {
        size_of::<Chunk>()
            + size_of_val(&self.vertices[..])
            + size_of_val(&self.shapes[..])
            + size_of_val(&self.ids[..])
            + size_of_val(&self.segments[..])
            + size_of_val(&self.entries[..])
            + size_of_val(&self.bins[..])
    }

    pub fn clear(&mut self) {
        self.vertices.clear();
        self.shapes.clear();
        self.ids.clear();
        self.segments.clear();
        self.entries.clear();
        self.bins.clear();
    }

    #[inline(always)]
    pub fn shape(&self, entry: Entry) -> Option<&Shape> {
        entry.has(Entry::SHAPE).then(|| &self.shapes[entry.index()].0)
    }

    /// The index of an entry's segment.
    #[inline(always)]
    pub fn segment_of(&self, entry: Entry) -> usize {
        match entry.tag & (Entry::SHAPE | Entry::HAS_ID) {
            0 => entry.index(),
            Entry::SHAPE => self.shapes[entry.index()].1 as usize,
            _ => self.ids[entry.index()].1 as usize,
        }
    }

    /// The ID of a primitive that is not a shape, or zero if nothing reads it.
    #[inline(always)]
    pub fn id(&self, entry: Entry) -> u32 {
        if entry.has(Entry::HAS_ID) { self.ids[entry.index()].0 } else { 0 }
    }

    #[inline(always)]
    pub fn segment(&self, entry: Entry) -> &Segment {
        &self.segments[self.segment_of(entry)]
    }

    /// How many entries at the start of a list, which is in primitive order and not empty, share a segment.
    #[inline]
    pub fn count_in_first_segment(&self, entries: &[Entry]) -> usize {
        let first = self.segment_of(entries[0]);
        let is_in_first = |entry: &Entry| self.segment_of(*entry) == first;
        // Segments are either a few entries long, as in small draws, or too long to walk through.
        let near = entries.len().min(8);
        match entries[..near].iter().position(|entry| !is_in_first(entry)) {
            Some(count) => count,
            None if is_in_first(&entries[entries.len() - 1]) => entries.len(),
            None => entries.partition_point(is_in_first),
        }
    }

    /// The sides of a primitive.
    #[inline]
    pub fn edges(&self, entry: Entry) -> [Edge; 4] {
        if let Some(shape) = self.shape(entry) {
            return shape.edges;
        }
        let [a, b, c] = entry.vertices();
        let position = |vertex: u32| cast::<_, WindowVertex>(self.vertices[vertex as usize]).at;
        let [a, b, c] = [position(a), position(b), position(c)];
        if entry.has(Entry::POINT) {
            Edge::around(&square(a, entry.words[2] as i32))
        } else if entry.has(Entry::LINE) {
            self.segments[entry.index()].lines.map_or(Edge::NOTHING, |style| style.edges([a, b]))
        } else {
            Edge::around(&[a, b, c])
        }
    }
}
