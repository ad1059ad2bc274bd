//! Moves texels between the rows of an image and the quad order of a tile.
//!
//! A tile holds a [`Vector`] for each word of each sample of each quad. The upper row of a quad is the first half of
//! each of its vectors.

use super::region::TileRegion;
use crate::image::Surface;
use crate::raster::rect::Rect;
use crate::simd::{Vector, transpose};
use bytemuck::{bytes_of, bytes_of_mut};
use fearless_simd::prelude::*;
use fearless_simd::{i32x4, i64x2, u8x16, u16x8, u32x4};
use scoria_compiler::stage::fragment::{TILE, TILE_COLUMNS};
use scoria_format::Texel;

const MAX_ROW_BYTES: usize = TILE[0] as usize * 16;
/// Most texels are copied two quads at a time, which is a vector of each word from each of two rows.
pub const BLOCK_COLUMNS: usize = 4;
/// A tile's rows are too short and too far apart for the CPU to see them coming, so they are asked for this far ahead.
const PREFETCH_ROWS: i32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
}

/// Copies a region of an image into a tile, or back.
#[inline(always)]
pub fn transfer<S: Simd>(
    simd: S,
    tile: &mut [Vector],
    surface: &Surface,
    region: &mut TileRegion,
    direction: Direction,
) {
    let rect = region.rect();
    let bytes = surface.format.bytes as usize;
    let blocks = if rect.min[0] % 2 == 0 && bytes.is_power_of_two() { rect.length(0) / BLOCK_COLUMNS } else { 0 };
    let stride = surface.samples as usize * surface.format.words();
    for sample in 0..surface.samples as usize {
        let mut y = rect.min[1];
        region.prefetch_rows(surface, y..y + PREFETCH_ROWS, sample);
        while y < rect.max[1] {
            if y % 2 == 1 || y + 1 == rect.max[1] {
                copy_texels(tile, surface, [rect.min[0], y], sample, region.row(surface, y, sample), direction);
                y += 1;
                continue;
            }
            region.prefetch_rows(surface, y + PREFETCH_ROWS..y + PREFETCH_ROWS + 2, sample);
            let rows = region.row_pair(surface, y, sample);
            let [(top, top_rest), (bottom, bottom_rest)] =
                rows.map(|row| row.split_at_mut(blocks * BLOCK_COLUMNS * bytes));
            let quads = &mut tile[place_of([rect.min[0], y]) * stride..];
            let blocks_of_row = BlockRow { quads, stride, first: sample * surface.format.words(), top, bottom };
            blocks_of_row.copy(simd, bytes, direction);
            if !top_rest.is_empty() {
                let x = rect.min[0] + (blocks * BLOCK_COLUMNS) as i32;
                copy_texels(tile, surface, [x, y], sample, top_rest, direction);
                copy_texels(tile, surface, [x, y + 1], sample, bottom_rest, direction);
            }
            y += 2;
        }
    }
}

/// Sets a region of an image to one texel.
pub fn fill_image(surface: &Surface, region: &mut TileRegion, texel: [u32; 4]) {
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
            copy_texels(tile, surface, [rect.min[0], y], sample, row, Direction::Load);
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

/// The place in its tile of the quad that holds a pixel of the window.
fn place_of([x, y]: [i32; 2]) -> usize {
    y as usize % TILE[1] as usize / 2 * TILE_COLUMNS as usize + x as usize % TILE[0] as usize / 2
}

/// Copies between any row of texels, which starts at a pixel of the window, and its places in a tile.
fn copy_texels(
    tile: &mut [Vector],
    surface: &Surface,
    [x, y]: [i32; 2],
    sample: usize,
    row: &mut [u8],
    direction: Direction,
) {
    let words = surface.format.words();
    let stride = surface.samples as usize * words;
    let vectors = &mut tile[place_of([x, y]) * stride + sample * words..];
    for (column, texel) in (x as usize % 2..).zip(row.chunks_exact_mut(surface.format.bytes as usize)) {
        for (word, in_image) in texel.chunks_mut(4).enumerate() {
            let in_tile = &mut vectors[column / 2 * stride + word].0[y as usize % 2 * 2 + column % 2];
            match (direction, <&mut [u8; 4]>::try_from(&mut *in_image)) {
                (Direction::Load, Ok(whole)) => *in_tile = i32::from_le_bytes(*whole),
                (Direction::Store, Ok(whole)) => *whole = in_tile.to_le_bytes(),
                (Direction::Load, Err(_)) => {
                    *in_tile = in_image.iter().rfold(0, |word, &byte| word << 8 | i32::from(byte))
                }
                (Direction::Store, Err(_)) => {
                    in_image.iter_mut().zip(in_tile.to_le_bytes()).for_each(|(to, byte)| *to = byte)
                }
            }
        }
    }
}

/// Two rows of one sample, and the quads that hold them. The rows are a whole number of blocks.
struct BlockRow<'a> {
    quads: &'a mut [Vector],
    /// The vectors in a quad, and the first that belongs to this sample.
    stride: usize,
    first: usize,
    top: &'a mut [u8],
    bottom: &'a mut [u8],
}

impl BlockRow<'_> {
    #[inline(always)]
    fn copy<S: Simd>(self, simd: S, texel_bytes: usize, direction: Direction) {
        match texel_bytes {
            1 => self.copy_blocks::<_, 4, 1>(simd, direction),
            2 => self.copy_blocks::<_, 8, 1>(simd, direction),
            4 => self.copy_blocks::<_, 16, 1>(simd, direction),
            8 => self.copy_blocks::<_, 32, 2>(simd, direction),
            _ => self.copy_blocks::<_, 64, 4>(simd, direction),
        }
    }

    /// A row of a block is `BYTES` long, and a texel has `WORDS` words.
    #[inline(always)]
    fn copy_blocks<S: Simd, const BYTES: usize, const WORDS: usize>(self, simd: S, direction: Direction) {
        let rows = self.top.as_chunks_mut::<BYTES>().0.iter_mut().zip(self.bottom.as_chunks_mut::<BYTES>().0);
        for (quads, (top, bottom)) in self.quads.chunks_exact_mut(2 * self.stride).zip(rows) {
            let (left, right) = quads.split_at_mut(self.stride);
            let [left, right] = [&mut left[self.first..][..WORDS], &mut right[self.first..][..WORDS]];
            if direction == Direction::Load {
                let [top, bottom] = [unpack(simd, top), unpack(simd, bottom)];
                for word in 0..WORDS {
                    let [in_left, in_right] = swap_halves(top[word], bottom[word]);
                    [left[word], right[word]] = [in_left.into(), in_right.into()];
                }
            } else {
                let mut words = [[i32x4::splat(simd, 0); 4]; 2];
                for word in 0..WORDS {
                    [words[0][word], words[1][word]] = swap_halves(left[word].ints(simd), right[word].ints(simd));
                }
                pack(words[0], top);
                pack(words[1], bottom);
            }
        }
    }
}

/// Exchanges the second half of one vector with the first half of another: two rows become two quads, and back.
#[inline(always)]
fn swap_halves<S: Simd>(a: i32x4<S>, b: i32x4<S>) -> [i32x4<S>; 2] {
    let (low, high) = a.bitcast::<i64x2<S>>().interleave(b.bitcast::<i64x2<S>>());
    [low.bitcast(), high.bitcast()]
}

/// Gives a vector for each word of four texels.
#[inline(always)]
fn unpack<S: Simd>(simd: S, texels: &[u8]) -> [i32x4<S>; 4] {
    let mut memory = [Vector::ZERO; 4];
    bytes_of_mut(&mut memory)[..texels.len()].copy_from_slice(texels);
    let [a, b, c, d] = [memory[0].ints(simd), memory[1].ints(simd), memory[2].ints(simd), memory[3].ints(simd)];
    match texels.len() / BLOCK_COLUMNS {
        1 => [a.bitcast::<u8x16<S>>().widen().0.widen().0.bitcast(); 4],
        2 => [a.bitcast::<u16x8<S>>().widen().0.bitcast(); 4],
        4 => [a; 4],
        8 => [a.unzip_low(b), a.unzip_high(b), c, d],
        _ => transpose([a, b, c, d]),
    }
}

/// The reverse of [`unpack`].
#[inline(always)]
fn pack<S: Simd>([a, b, c, d]: [i32x4<S>; 4], texels: &mut [u8]) {
    let halves = a.bitcast::<u32x4<S>>().narrow(a.bitcast());
    let [a, b, c, d] = match texels.len() / BLOCK_COLUMNS {
        1 => [halves.narrow(halves).bitcast(); 4],
        2 => [halves.bitcast(); 4],
        4 => [a; 4],
        8 => [a.zip_low(b), a.zip_high(b), c, d],
        _ => transpose([a, b, c, d]),
    };
    let memory: [Vector; 4] = [a.into(), b.into(), c.into(), d.into()];
    texels.copy_from_slice(&bytes_of(&memory)[..texels.len()]);
}
