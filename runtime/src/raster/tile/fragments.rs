//! The list of quads that primitives have covered in a tile.

use crate::raster::bin::Entry;
use scoria_compiler::stage::fragment::{QUAD_PIXELS, Quad, TILE_QUADS};
use std::ops::Range;

/// A power of two, so that an index needs no check.
const CAPACITY: usize = 8192;
/// What one primitive may write: every quad of the tile, and one that it does not keep.
const RESERVE: usize = TILE_QUADS as usize + 1;

/// A primitive that has fragments.
#[derive(Clone, Copy, Debug, Default)]
pub struct TilePrimitive {
    /// From the origin of its planes to the centre of the tile's first pixel.
    pub to_tile: [f32; 2],
    pub depth: [f32; 3],
    pub is_front: bool,
    pub entry: Entry,
}

/// The first pixel of a quad in its tile.
#[inline(always)]
pub fn first_pixel(quad: Quad) -> [f32; 2] {
    QUAD_PIXELS[usize::from(quad.place) % TILE_QUADS as usize]
}

/// A list that grows and is filtered without branches, as coverage cannot be predicted.
pub struct TileList<T> {
    items: Box<[T; CAPACITY]>,
    len: usize,
}

impl<T: Copy + Default> Default for TileList<T> {
    fn default() -> Self {
        let Ok(items) = vec![T::default(); CAPACITY].try_into() else { unreachable!("the lengths are equal") };
        TileList { items, len: 0 }
    }
}

impl<T: Copy> TileList<T> {
    /// Whether another primitive might not fit.
    pub fn is_full(&self) -> bool {
        self.len + RESERVE > CAPACITY
    }

    #[inline]
    pub fn push_if(&mut self, keep: bool, item: T) {
        self.items[self.len % CAPACITY] = item;
        self.len += usize::from(keep);
    }

    /// Appends through a list whose length can stay in a register.
    #[inline(always)]
    pub fn append(&mut self, fill: impl FnOnce(&mut Appender<T>)) {
        let mut appender = Appender { items: &mut self.items, len: self.len };
        fill(&mut appender);
        self.len = appender.len;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = len;
    }

    /// Lets `keep` change each item from `first` on, and drops those for which it gives false.
    #[inline(always)]
    pub fn retain_from(&mut self, first: usize, keep: impl FnMut(&mut T) -> bool) {
        self.len = first + self.retain_in(first..self.len, keep);
    }

    /// The same for a range, which keeps its length. Returns how many items are left at its start.
    #[inline(always)]
    pub fn retain_in(&mut self, range: Range<usize>, mut keep: impl FnMut(&mut T) -> bool) -> usize {
        let mut end = range.start;
        for index in range.clone() {
            let mut item = self.items[index % CAPACITY];
            let is_kept = keep(&mut item);
            self.items[end % CAPACITY] = item;
            end += usize::from(is_kept);
        }
        end - range.start
    }
}

pub struct Appender<'a, T> {
    items: &'a mut [T; CAPACITY],
    len: usize,
}

impl<T> Appender<'_, T> {
    #[inline(always)]
    pub fn push_if(&mut self, keep: bool, item: T) {
        self.items[self.len % CAPACITY] = item;
        self.len += usize::from(keep);
    }

    /// Adds `count` items, for the caller to fill.
    #[inline(always)]
    pub fn grow(&mut self, count: usize) -> &mut [T] {
        self.len += count;
        &mut self.items[self.len - count..self.len]
    }
}

impl<T> std::ops::Deref for TileList<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

impl<T> std::ops::DerefMut for TileList<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}
