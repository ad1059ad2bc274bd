//! The lists of a tile: the primitives that have been set up in it, and the quads that they cover.

use crate::raster::bin::Entry;
use crate::raster::rect::Rect;
use bytemuck::{Pod, Zeroable};
use scoria_compiler::stage::fragment::{QUAD_PIXELS, Quad, TILE_QUADS};
use std::mem::offset_of;

/// A power of two, so that an index needs no check.
const CAPACITY: usize = 8192;
/// What scanning may write between two checks: every quad of the tile, and the small primitives before it.
const RESERVE: usize = 2 * TILE_QUADS as usize;

/// The set-up of a primitive in one tile. That of a shape has only its depth, facing and origin, and its entry.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct TilePrimitive {
    /// A plane is a value at the origin, and then its slopes in `x` and `y`.
    pub inverse_w: [f32; 3],
    /// One if the primitive faces the front.
    pub front_facing: u32,
    pub depth: [f32; 3],
    pub padding: u32,
    /// From the origin to the centre of the tile's first pixel.
    pub to_tile: [f32; 2],
    /// `1 / w` at the second and third vertices.
    pub other_inverse_w: [f32; 2],
    /// The [slopes](crate::raster::primitive::Weights::slopes) of its weights.
    pub slopes: [[f32; 2]; 2],
    pub entry: Entry,
}

/// The last word of a [`Quad`]: its place in the low half, and its primitive in the high half.
#[inline(always)]
pub fn quad_key(place: usize, primitive: usize) -> u32 {
    (place | primitive << 16) as u32
}

/// Makes a quad from whole words, so that it is stored as such.
#[inline(always)]
pub fn quad(covered: u32, alive: u32, key: u32) -> Quad {
    const _: () =
        assert!(offset_of!(Quad, alive) == 4 && offset_of!(Quad, place) == 8 && cfg!(target_endian = "little"));
    bytemuck::cast([covered, alive, key])
}

/// How many quads come before the first that has the place of an earlier one, and the pixels of the tile around them.
pub fn without_overlap(quads: &[Quad]) -> (usize, Rect) {
    let mut is_taken = [false; TILE_QUADS as usize];
    let apart = quads.iter().take_while(|quad| !std::mem::replace(&mut is_taken[usize::from(quad.place)], true));
    apart.fold((0, Rect::NOWHERE), |(count, bounds), quad| {
        let min = QUAD_PIXELS[usize::from(quad.place)].map(|pixel| pixel as i32);
        (count + 1, bounds.union(Rect { min, max: min.map(|pixel| pixel + 2) }))
    })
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
    /// Whether another step of scanning might not fit.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len + RESERVE > CAPACITY
    }

    #[inline(always)]
    pub fn set_len(&mut self, len: usize) {
        self.len = len;
    }

    /// The items after the end, which [`TileList::set_len`] can then add.
    #[inline(always)]
    pub fn spare<const N: usize>(&mut self) -> &mut [T; N] {
        self.items[self.len..].first_chunk_mut().expect("the list is not full")
    }

    #[inline(always)]
    pub fn appender(&mut self) -> Appender<'_, T> {
        Appender { items: &mut self.items, len: self.len, list_len: &mut self.len }
    }
}

impl TileList<Quad> {
    /// Gives the quads from `first` on new coverage, and drops those that have none left.
    pub fn restrict(&mut self, first: usize, coverage: impl Fn(Quad) -> u32) {
        let mut end = first;
        for index in first..self.len {
            let covered = coverage(self.items[index]);
            self.items[end] = Quad { covered, alive: covered, ..self.items[index] };
            end += usize::from(covered != 0);
        }
        self.len = end;
    }
}

/// Appends to a list, with the length in a register until it is dropped.
pub struct Appender<'a, T> {
    items: &'a mut [T; CAPACITY],
    len: usize,
    list_len: &'a mut usize,
}

impl<T> Appender<'_, T> {
    #[inline(always)]
    pub fn push_if(&mut self, keep: bool, item: T) {
        self.items[self.len % CAPACITY] = item;
        self.len += usize::from(keep);
    }

    /// Gives `N` items for the caller to fill, and keeps at most `count` of them.
    #[inline(always)]
    pub fn push_some<const N: usize>(&mut self, count: usize) -> &mut [T; N] {
        let items = self.items[self.len..].first_chunk_mut().expect("the list is not full");
        self.len += count.min(N);
        items
    }
}

impl<T> Drop for Appender<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.list_len = self.len;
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
