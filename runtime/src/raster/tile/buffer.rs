//! One attachment's part of a tile, in quad order, and its ways to and from the image.

use super::region::Region;
use crate::image::Surface;
use crate::raster::framebuffer::RenderTarget;
use crate::raster::rect::Rect;
use arrayvec::ArrayVec;
use ash::vk;
use bytemuck::{cast, cast_slice_mut};
use scoria_compiler::stage::fragment::{TILE, TILE_COLUMNS, TILE_QUADS, VECTOR_BYTES};
use scoria_format::{Kind, Texel};
use std::ops::Range;
use wide::{i32x4, u16x8};

const MAX_SAMPLES: usize = 8;
pub const MAX_VECTORS: usize = (TILE_QUADS as usize + 1) * MAX_SAMPLES * 4;
const MAX_ROW_BYTES: usize = TILE[0] as usize * 16;

/// It is filled only when a draw needs it, so that a tile that is only cleared goes straight to the image.
#[derive(Default)]
pub struct TileBuffer {
    /// For each quad, for each sample, for each word of a texel.
    vectors: Vec<i32x4>,
    content: Content,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Content {
    #[default]
    InImage,
    /// Neither the image nor the buffer has this texel yet.
    Cleared([u32; 4]),
    Loaded,
    Changed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Load,
    Store,
}

impl TileBuffer {
    pub fn begin(&mut self, clear: Option<[u32; 4]>) {
        self.content = clear.map_or(Content::InImage, Content::Cleared);
    }

    /// Makes the vectors hold the tile.
    pub fn prepare(&mut self, surface: &Surface, region: &mut Region, will_change: bool) -> &mut [i32x4] {
        let words = surface.format.words();
        let samples = surface.samples as usize;
        self.vectors.resize((TILE_QUADS as usize + 1) * samples * words, i32x4::ZERO);
        match self.content {
            Content::InImage => self.load(surface, region),
            Content::Cleared([word, ..]) if words == 1 => self.vectors.fill(i32x4::splat(word as i32)),
            Content::Cleared(texel) => {
                let texel = texel[..words].iter().map(|&word| i32x4::splat(word as i32));
                self.vectors.iter_mut().zip(texel.cycle()).for_each(|(vector, word)| *vector = word);
            }
            Content::Loaded | Content::Changed => {}
        }
        let is_unchanged = !will_change && matches!(self.content, Content::InImage | Content::Loaded);
        self.content = if is_unchanged { Content::Loaded } else { Content::Changed };
        &mut self.vectors
    }

    /// What [`TileBuffer::prepare`] has filled.
    pub fn vectors(&mut self) -> &mut [i32x4] {
        &mut self.vectors
    }

    pub fn clear(&mut self, surface: &Surface, region: &mut Region, rect: Rect, texel: [u32; 4]) {
        let rect = rect.intersect(region.rect());
        if rect == region.rect() {
            return self.begin(Some(texel));
        }
        self.prepare(surface, region, true);
        let mut row = repeated(surface, texel, rect);
        for (y, sample) in rows(surface, rect) {
            copy_row(&mut self.vectors, surface, rect.span(0), y, sample, &mut row, Direction::Load);
        }
    }

    /// Brings the image up to date. At the end of the pass, it resolves, and stores only what is wanted.
    pub fn finish(&mut self, target: &RenderTarget, region: &mut Region, is_end: bool) {
        if target.is_stored || !is_end {
            match self.content {
                Content::Cleared(texel) => fill(&target.surface, region, texel),
                Content::Changed => transfer(&mut self.vectors, &target.surface, region, Direction::Store),
                Content::InImage | Content::Loaded => {}
            }
        }
        match (target.resolve.filter(|_| is_end), self.content) {
            (None, _) => {}
            (Some((to, _)), Content::Cleared(texel)) => fill(&to, region, texel),
            (Some((to, mode)), _) => {
                resolve(self.prepare(&target.surface, region, false), &target.surface, &to, mode, region);
            }
        }
    }

    fn load(&mut self, surface: &Surface, region: &mut Region) {
        transfer(&mut self.vectors, surface, region, Direction::Load);
        // Tests compare whole words, and the bits above a narrow depth or a stencil may hold anything.
        if let (Kind::Depth | Kind::Stencil, Some(channel)) = (surface.format.kind, surface.format.channels[0]) {
            let mask = i32x4::splat(channel.ones() as i32 & i32::MAX);
            self.vectors.iter_mut().for_each(|vector| *vector &= mask);
        }
    }
}

/// Leaves `vectors` spoiled.
fn resolve(vectors: &mut [i32x4], from: &Surface, to: &Surface, mode: vk::ResolveModeFlags, region: &mut Region) {
    let samples = from.samples as usize;
    let to = to.first_sample();
    match mode {
        vk::ResolveModeFlags::MIN if from.format.words() == 1 => {
            reduce(vectors, samples, |quad| quad.iter().fold(quad[0], |least, &sample| least.min(sample)));
        }
        vk::ResolveModeFlags::MAX if from.format.words() == 1 => {
            reduce(vectors, samples, |quad| quad.iter().fold(quad[0], |most, &sample| most.max(sample)));
        }
        vk::ResolveModeFlags::AVERAGE if from.format.is_unorm8() && samples == 4 => reduce(vectors, 4, average_bytes),
        _ => {
            let taken = if mode == vk::ResolveModeFlags::AVERAGE { samples } else { 1 };
            let mut sample_rows = [[0; MAX_ROW_BYTES]; MAX_SAMPLES];
            let rect = region.rect();
            for y in rect.span(1) {
                let resolved = region.row(&to, y, 0);
                for (sample, row) in sample_rows[..taken].iter_mut().enumerate() {
                    copy_row(vectors, from, rect.span(0), y, sample, row, Direction::Store);
                }
                let taken = sample_rows[..taken].iter().map(|row| &row[..resolved.len()]);
                from.format.resolve(&taken.collect::<ArrayVec<_, MAX_SAMPLES>>(), resolved);
            }
            return;
        }
    }
    transfer(vectors, &to, region, Direction::Store);
}

/// Turns a buffer of one-word texels into one with a single sample.
#[inline(always)]
fn reduce(vectors: &mut [i32x4], samples: usize, combine: impl Fn(&[i32x4]) -> i32x4) {
    for quad in 0..TILE_QUADS as usize {
        vectors[quad] = combine(&vectors[quad * samples..][..samples]);
    }
}

/// The rounded mean of each byte of four samples.
#[inline]
fn average_bytes(samples: &[i32x4]) -> i32x4 {
    let mean = |byte: fn(u16x8) -> u16x8| -> u16x8 {
        samples.iter().fold(u16x8::splat(2), |sum, &sample| sum + byte(cast(sample))) >> 2
    };
    cast::<u16x8, _>(mean(|pair| pair & u16x8::splat(0xff)) | mean(|pair| pair >> 8) << 8)
}

fn fill(surface: &Surface, region: &mut Region, texel: [u32; 4]) {
    let texels = repeated(surface, texel, region.rect());
    for (y, sample) in rows(surface, region.rect()) {
        let row = region.row(surface, y, sample);
        row.copy_from_slice(&texels[..row.len()]);
    }
}

/// A row of `rect` that is all one texel.
fn repeated(surface: &Surface, words: [u32; 4], rect: Rect) -> [u8; MAX_ROW_BYTES] {
    // Every size of texel divides this.
    let pattern: [u8; 48] = Texel { words, bytes: surface.format.bytes }.repeated();
    let mut row = [0; MAX_ROW_BYTES];
    let used = &mut row[..rect.length(0) * surface.format.bytes as usize];
    used.chunks_mut(pattern.len()).for_each(|part| part.copy_from_slice(&pattern[..part.len()]));
    row
}

fn transfer(vectors: &mut [i32x4], surface: &Surface, region: &mut Region, direction: Direction) {
    let rect = region.rect();
    for (y, sample) in rows(surface, rect) {
        let row = region.row(surface, y, sample);
        copy_row(vectors, surface, rect.span(0), y, sample, row, direction);
    }
}

fn rows(surface: &Surface, rect: Rect) -> impl Iterator<Item = (i32, usize)> + use<> {
    (0..surface.samples as usize).flat_map(move |sample| rect.span(1).map(move |y| (y, sample)))
}

/// Copies between a row of texels and its places in a buffer.
fn copy_row(
    vectors: &mut [i32x4],
    surface: &Surface,
    columns: Range<i32>,
    y: i32,
    sample: usize,
    row: &mut [u8],
    direction: Direction,
) {
    let [first, y] = [columns.start as usize % TILE[0] as usize, y as usize % TILE[1] as usize];
    let texel_bytes = surface.format.words() * VECTOR_BYTES as usize;
    let quad_bytes = surface.samples as usize * texel_bytes;
    let start = y / 2 * TILE_COLUMNS as usize * quad_bytes + sample * texel_bytes + y % 2 * 8;
    let tile = &mut cast_slice_mut(vectors)[start..];
    let row = &mut row[..columns.len() * surface.format.bytes as usize];
    // Each arm is compiled for its own size.
    match surface.format.bytes {
        4 if first % 2 == 0 && columns.len().is_multiple_of(2) => {
            let pairs = tile[first / 2 * quad_bytes..].chunks_mut(quad_bytes).zip(row.as_chunks_mut::<8>().0);
            pairs.for_each(|(quad, pair)| direction.copy(&mut quad[..8], pair));
        }
        1 => copy_texels(tile, row, first, quad_bytes, 1, direction),
        2 => copy_texels(tile, row, first, quad_bytes, 2, direction),
        8 => copy_texels(tile, row, first, quad_bytes, 8, direction),
        16 => copy_texels(tile, row, first, quad_bytes, 16, direction),
        bytes => copy_texels(tile, row, first, quad_bytes, bytes as usize, direction),
    }
}

#[inline(always)]
fn copy_texels(tile: &mut [u8], row: &mut [u8], first: usize, quad_bytes: usize, bytes: usize, direction: Direction) {
    for (x, texel) in (first..).zip(row.chunks_exact_mut(bytes)) {
        let lane = &mut tile[x / 2 * quad_bytes + x % 2 * 4..];
        for (index, word) in texel.chunks_mut(4).enumerate() {
            direction.copy(&mut lane[index * VECTOR_BYTES as usize..][..word.len()], word);
        }
    }
}

impl Direction {
    #[inline(always)]
    fn copy(self, tile: &mut [u8], image: &mut [u8]) {
        match self {
            Direction::Load => tile.copy_from_slice(image),
            Direction::Store => image.copy_from_slice(tile),
        }
    }
}
