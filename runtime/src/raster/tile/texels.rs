//! Moves texels between the rows of an image and the quad order of a tile.
//!
//! A tile holds a [`Vector`] for each word of each sample of each quad. The upper row of a quad is the first half of
//! each of its vectors.

use super::region::Region;
use crate::image::Surface;
use crate::raster::rect::Rect;
use crate::simd::Vector;
use bytemuck::{bytes_of, bytes_of_mut, cast_slice_mut};
use scoria_compiler::stage::fragment::{TILE, TILE_COLUMNS};
use scoria_format::Texel;

const MAX_ROW_BYTES: usize = TILE[0] as usize * 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
}

/// Copies a region of an image into a tile, or back.
#[inline(always)]
pub fn transfer(tile: &mut [Vector], surface: &Surface, region: &mut Region, direction: Direction) {
    let rect = region.rect();
    for sample in 0..surface.samples as usize {
        for y in rect.span(1) {
            copy_row(tile, surface, [rect.min[0], y], sample, region.row(surface, y, sample), direction);
        }
    }
}

/// Sets a region of an image to one texel.
pub fn fill_image(surface: &Surface, region: &mut Region, texel: [u32; 4]) {
    let rect = region.rect();
    let texels = repeated(surface, texel, rect);
    for sample in 0..surface.samples as usize {
        for y in rect.span(1) {
            let row = region.row(surface, y, sample);
            row.copy_from_slice(&texels[..row.len()]);
        }
    }
}

/// Sets some pixels of a tile to one texel.
pub fn fill_tile(tile: &mut [Vector], surface: &Surface, rect: Rect, texel: [u32; 4]) {
    let row = &mut repeated(surface, texel, rect)[..rect.length(0) * surface.format.bytes as usize];
    for sample in 0..surface.samples as usize {
        for y in rect.span(1) {
            copy_row(tile, surface, [rect.min[0], y], sample, row, Direction::Load);
        }
    }
}

/// Starts with a row of `rect` that is all one texel.
fn repeated(surface: &Surface, words: [u32; 4], rect: Rect) -> [u8; MAX_ROW_BYTES] {
    // Every size of texel divides this.
    let pattern: [u8; 48] = Texel { words, bytes: surface.format.bytes }.repeated();
    let mut row = [0; MAX_ROW_BYTES];
    let used = &mut row[..rect.length(0) * surface.format.bytes as usize];
    used.chunks_mut(pattern.len()).for_each(|part| part.copy_from_slice(&pattern[..part.len()]));
    row
}

/// Copies between a row of texels, which starts at a pixel of the window, and its places in a tile.
#[inline(always)]
fn copy_row(
    tile: &mut [Vector],
    surface: &Surface,
    [x, y]: [i32; 2],
    sample: usize,
    row: &mut [u8],
    direction: Direction,
) {
    let [x, y] = [x as usize % TILE[0] as usize, y as usize % TILE[1] as usize];
    let bytes = surface.format.bytes as usize;
    let words = surface.format.words();
    // Counted in halves of vectors.
    let stride = 2 * words * surface.samples as usize;
    let quads = &mut cast_slice_mut(tile)[(y / 2 * TILE_COLUMNS as usize + x / 2) * stride..];
    let places = RowPlaces { quads, stride, first: 2 * words * sample + y % 2 };
    let is_in_pairs = x % 2 == 0 && bytes.is_power_of_two() && row.len() & bytes == 0;
    match bytes {
        1 if is_in_pairs => places.copy_pairs::<1, 1>(row, direction),
        2 if is_in_pairs => places.copy_pairs::<2, 1>(row, direction),
        4 if is_in_pairs => places.copy_pairs::<4, 1>(row, direction),
        8 if is_in_pairs => places.copy_pairs::<8, 2>(row, direction),
        16 if is_in_pairs => places.copy_pairs::<16, 4>(row, direction),
        _ => places.copy_texels(row, x % 2, bytes, direction),
    }
}

/// Where one row of one sample lies in a tile.
struct RowPlaces<'a> {
    /// The halves of vectors, from the row's first quad on.
    quads: &'a mut [[u32; 2]],
    /// The halves in a quad.
    stride: usize,
    /// The half in each quad that holds the first word of its two texels. Every second one after it holds another.
    first: usize,
}

impl RowPlaces<'_> {
    /// For a row that starts and ends at the sides of quads.
    #[inline(always)]
    fn copy_pairs<const BYTES: usize, const WORDS: usize>(self, row: &mut [u8], direction: Direction) {
        let pairs = row.as_chunks_mut::<BYTES>().0.as_chunks_mut::<2>().0;
        let quads = self.quads.chunks_exact_mut(self.stride).zip(pairs);
        let mut texels = [[0u32; WORDS]; 2];
        match direction {
            Direction::Load => quads.for_each(|(quad, [left, right])| {
                bytes_of_mut(&mut texels[0])[..BYTES].copy_from_slice(left);
                bytes_of_mut(&mut texels[1])[..BYTES].copy_from_slice(right);
                (0..WORDS).for_each(|word| quad[self.first + 2 * word] = [texels[0][word], texels[1][word]]);
            }),
            Direction::Store => quads.for_each(|(quad, [left, right])| {
                (0..WORDS).for_each(|word| [texels[0][word], texels[1][word]] = quad[self.first + 2 * word]);
                left.copy_from_slice(&bytes_of(&texels[0])[..BYTES]);
                right.copy_from_slice(&bytes_of(&texels[1])[..BYTES]);
            }),
        }
    }

    /// For any row. It starts in column `start` of the first quad.
    #[inline(never)]
    fn copy_texels(self, row: &mut [u8], start: usize, bytes: usize, direction: Direction) {
        for (x, texel) in (start..).zip(row.chunks_exact_mut(bytes)) {
            for (word, in_image) in texel.chunks_mut(4).enumerate() {
                let in_tile = &mut self.quads[x / 2 * self.stride + self.first + 2 * word][x % 2];
                match (direction, <&mut [u8; 4]>::try_from(&mut *in_image)) {
                    (Direction::Load, Ok(whole)) => *in_tile = u32::from_ne_bytes(*whole),
                    (Direction::Store, Ok(whole)) => *whole = in_tile.to_ne_bytes(),
                    (Direction::Load, Err(_)) => bytes_of_mut(in_tile)[..in_image.len()].copy_from_slice(in_image),
                    (Direction::Store, Err(_)) => in_image.copy_from_slice(&bytes_of(in_tile)[..in_image.len()]),
                }
            }
        }
    }
}
