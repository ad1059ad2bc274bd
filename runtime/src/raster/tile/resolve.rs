//! Turns a tile with several samples into a tile with one, in place.

use super::depth::in_depth_order;
use crate::image::Surface;
use crate::raster::rect::Rect;
use crate::raster::samples::MAX_SAMPLES;
use crate::simd::{Vector, load_pair};
use arrayvec::ArrayVec;
use ash::vk;
use bytemuck::{bytes_of, bytes_of_mut};
use fearless_simd::prelude::*;
use fearless_simd::{i32x4, u16x16};
use scoria_compiler::stage::fragment::{TILE, TILE_COLUMNS};
use scoria_format::Format;

/// The words of the largest texel.
const MAX_WORDS: usize = 4;

/// Resolves the quads that some pixels of the window touch.
#[inline(always)]
pub fn resolve<S: Simd>(simd: S, tile: &mut [Vector], from: &Surface, pixels: Rect, mode: vk::ResolveModeFlags) {
    let samples = from.samples as usize;
    let words = from.format.words();
    let rank = |bits: i32x4<S>| if mode == vk::ResolveModeFlags::AVERAGE { bits } else { in_depth_order(bits) };
    let quads = pixels.relative_to(pixels.min.map(|first| first & -(TILE[0] as i32))).cells(1);
    for row in quads.span(1) {
        let first = row as usize * TILE_COLUMNS as usize;
        let places = first + quads.min[0] as usize..first + quads.max[0] as usize;
        if mode == vk::ResolveModeFlags::AVERAGE && from.format.is_unorm8() && samples == 4 {
            for place in places {
                tile[place] = average_bytes(simd, &tile[4 * place..][..4]);
            }
            continue;
        }
        for place in places {
            let quad = &tile[place * samples * words..][..samples * words];
            let mut texels = [Vector::ZERO; MAX_WORDS];
            let mut is_uniform = true;
            for (word, texel) in texels[..words].iter_mut().enumerate() {
                let mut least = rank(quad[word].ints(simd));
                let mut most = least;
                for sample in 1..samples {
                    least = least.min(rank(quad[sample * words + word].ints(simd)));
                    most = most.max(rank(quad[sample * words + word].ints(simd)));
                }
                is_uniform &= least.simd_eq(most).all_true();
                *texel = match mode {
                    vk::ResolveModeFlags::MIN if words == 1 => rank(least).into(),
                    vk::ResolveModeFlags::MAX if words == 1 => rank(most).into(),
                    _ => quad[word],
                };
            }
            // Away from the edges of primitives, all samples are alike.
            if mode == vk::ResolveModeFlags::AVERAGE && !is_uniform {
                texels = average(from.format, quad);
            }
            for (word, &texel) in texels.iter().enumerate() {
                if word < words {
                    tile[place * words + word] = texel;
                }
            }
        }
    }
}

/// The rounded mean of each byte of four samples.
#[inline(always)]
fn average_bytes<S: Simd>(simd: S, samples: &[Vector]) -> Vector {
    let first: u16x16<S> = load_pair(simd, samples).bitcast();
    let second: u16x16<S> = load_pair(simd, &samples[2..]).bitcast();
    let low = ((first & 0xff) + (second & 0xff)).split();
    let high = ((first >> 8u32) + (second >> 8u32)).split();
    let mean = (low.0 + low.1 + 2) >> 2u32 | ((high.0 + high.1 + 2) >> 2u32) << 8u32;
    mean.bitcast::<i32x4<S>>().into()
}

/// The mean of a quad's samples, in any format.
fn average(format: &Format, quad: &[Vector]) -> [Vector; MAX_WORDS] {
    let bytes = format.bytes as usize;
    let to_row = |sample: &[Vector]| {
        // Each texel is copied as four words, and the next overwrites those that are not its own.
        let mut row = [0u8; 4 * 4 * MAX_WORDS];
        for lane in 0..4 {
            let texel: [i32; MAX_WORDS] = std::array::from_fn(|word| sample.get(word).map_or(0, |word| word.0[lane]));
            row[lane * bytes..][..4 * MAX_WORDS].copy_from_slice(bytes_of(&texel));
        }
        row
    };
    let rows: ArrayVec<_, MAX_SAMPLES> = quad.chunks_exact(format.words()).map(to_row).collect();
    let rows: ArrayVec<_, MAX_SAMPLES> = rows.iter().map(|row| &row[..4 * bytes]).collect();
    let mut row = [0u8; 4 * 4 * MAX_WORDS];
    format.resolve(&rows, &mut row[..4 * bytes]);

    let mut resolved = [Vector::ZERO; MAX_WORDS];
    for lane in 0..4 {
        let mut texel = [0; MAX_WORDS];
        bytes_of_mut(&mut texel).copy_from_slice(&row[lane * bytes..][..4 * MAX_WORDS]);
        resolved.iter_mut().zip(texel).for_each(|(vector, word)| vector.0[lane] = word);
    }
    resolved
}
