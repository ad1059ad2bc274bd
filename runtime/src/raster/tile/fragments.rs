//! The list of quads that primitives have covered in a tile.

use crate::raster::bin::Entry;
use scoria_compiler::stage::fragment::{FIRST_LANE, TILE_COLUMNS, TILE_QUADS};
use std::ops::Range;

/// A power of two, so that an index needs no check.
const CAPACITY: usize = 8192;
/// What one primitive may write: every quad of the tile, and one that it does not keep.
const RESERVE: usize = TILE_QUADS as usize + 1;

/// A quad of one primitive. Both coverage words have four bits for each sample.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fragment {
    /// The samples inside the primitive.
    pub covered: u32,
    /// Those that have passed every test so far.
    pub alive: u32,
    /// The quad's index in the tile.
    pub place: u16,
    /// Indexes the [`Visible`] primitives.
    pub primitive: u16,
}

/// A primitive that has fragments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Visible {
    /// From the origin of its planes to the centre of the tile's first pixel.
    pub to_tile: [f32; 2],
    pub depth: [f32; 3],
    pub is_front: bool,
    pub entry: Entry,
}

impl Fragment {
    /// The quad's first pixel in the tile.
    #[inline]
    pub fn pixel(self) -> [i32; 2] {
        [u32::from(self.place) % TILE_COLUMNS, u32::from(self.place) / TILE_COLUMNS].map(|quads| 2 * quads as i32)
    }

    /// From the origin of its primitive to the centre of its first pixel.
    #[inline]
    pub fn offset(self, primitive: &Visible) -> [f32; 2] {
        let [x, y] = self.pixel();
        [primitive.to_tile[0] + x as f32, primitive.to_tile[1] + y as f32]
    }

    /// The number of pixels that have a live sample.
    pub fn live_pixels(self) -> u32 {
        (0..4).map(|lane| u32::from(self.alive & FIRST_LANE << lane != 0)).sum()
    }
}

/// A list that grows and is filtered without branches, as coverage cannot be predicted.
pub struct List<T> {
    items: Box<[T; CAPACITY]>,
    len: usize,
}

impl<T: Copy + Default> Default for List<T> {
    fn default() -> Self {
        let Ok(items) = vec![T::default(); CAPACITY].try_into() else { unreachable!("the lengths are equal") };
        List { items, len: 0 }
    }
}

impl<T: Copy> List<T> {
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
}

impl<T> std::ops::Deref for List<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

impl<T> std::ops::DerefMut for List<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}
