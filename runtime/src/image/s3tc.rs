//! Decodes BC1, BC2 and BC3 in vectors. They are the most common formats, and the ones that grow most when decoded.
//!
//! A block's palette fits one vector, so each row of four texels is a single shuffle of it. For texels that are wanted
//! singly, each lane takes another block.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, i32x4, u8x16};
use scoria_format::Codec;

/// Four RGBA texels.
pub type DecodedRow = [u8; 16];

/// For each row of four 2-bit indices, the bytes of a [`color_palette`] that its texels take.
static COLOR_SHUFFLES: [DecodedRow; 256] = {
    let mut table = [[0; 16]; 256];
    let mut index = 0;
    while index < 256 * 16 {
        let texel = index % 16 / 4;
        let channel = index % 4;
        table[index / 16][index % 16] = (4 * channel + ((index / 16) >> (2 * texel) & 3)) as u8;
        index += 1;
    }
    table
};

/// Decodes blocks into the four rows that they cover, as far as those reach. Returns how many it has decoded, which is
/// none for any other codec.
#[inline(always)]
pub fn decode<S: Simd>(simd: S, codec: Codec, blocks: &[u8], rows: [&mut [DecodedRow]; 4]) -> usize {
    match codec {
        Codec::Bc1 | Codec::Bc1Opaque => decode_each(blocks, rows, |&block: &[u8; 8]| {
            let block = u64::from_le_bytes(block);
            colors(simd, block, block as u16 > (block >> 16) as u16)
        }),
        Codec::Bc2 => decode_each(blocks, rows, |&block: &[u8; 16]| {
            let block = u128::from_le_bytes(block);
            with_alphas(colors(simd, (block >> 64) as u64, true), explicit_alphas(simd, block as u64))
        }),
        Codec::Bc3 => decode_each(blocks, rows, |&block: &[u8; 16]| {
            let block = u128::from_le_bytes(block);
            with_alphas(colors(simd, (block >> 64) as u64, true), interpolated_alphas(simd, block as u64))
        }),
        _ => 0,
    }
}

#[inline(always)]
fn decode_each<S: Simd, const BYTES: usize>(
    blocks: &[u8],
    mut rows: [&mut [DecodedRow]; 4],
    decode_block: impl Fn(&[u8; BYTES]) -> [i32x4<S>; 4],
) -> usize {
    let blocks = blocks.as_chunks().0;
    let count = rows.iter().fold(blocks.len(), |count, row| count.min(row.len()));
    for (index, block) in blocks[..count].iter().enumerate() {
        for (row, texels) in rows.iter_mut().zip(decode_block(block)) {
            row[index] = texels.to_bytes().into();
        }
    }
    count
}

#[inline(always)]
fn colors<S: Simd>(simd: S, block: u64, has_four_colors: bool) -> [i32x4<S>; 4] {
    let palette = color_palette(simd, block as u32, has_four_colors);
    let mut rows = [palette; 4];
    for (y, row) in rows.iter_mut().enumerate() {
        let indices = (block >> (32 + 8 * y)) as u8;
        *row = palette.swizzle_dyn(u8x16::load_array(simd, COLOR_SHUFFLES[usize::from(indices)]));
    }
    rows
}

/// A word for each channel, with a byte for each colour: the nearest to its exact value, with halves rounded up.
#[inline(always)]
fn color_palette<S: Simd>(simd: S, endpoints: u32, has_four_colors: bool) -> i32x4<S> {
    /// Where each channel lies in an endpoint. Alpha takes a bit above the colour, which is always set.
    const FIELDS: [i32; 4] = [0xf800, 0x07e0, 0x001f, 0x1_0000];
    /// The weights of the endpoints in the last two colours. Of three colours, the last is transparent black.
    const WEIGHTS: [[[f32; 2]; 2]; 2] = [[[0.5, 0.5], [0.0, 0.0]], [[2.0 / 3.0, 1.0 / 3.0], [1.0 / 3.0, 2.0 / 3.0]]];
    /// Exact values are multiples of 1/186 or of 1/378. The excess is less than that, and more than the error of floats.
    const HALF: f32 = 0.501;

    let fields = i32x4::load_array(simd, FIELDS);
    let scales = f32x4::load_array(simd, FIELDS.map(|field| 255.0 / field as f32));
    let expand = |endpoint: u32| (fields & (endpoint as i32 | FIELDS[3])).to_float::<f32x4<S>>() * scales;
    let first = expand(endpoints);
    let second = expand(endpoints >> 16);
    let mix = |[of_first, of_second]: [f32; 2]| first * of_first + second * of_second;
    let round = |color: f32x4<S>| (color + HALF).to_int::<i32x4<S>>();
    let [third, fourth] = WEIGHTS[usize::from(has_four_colors)];
    round(first) | round(second) << 8u32 | round(mix(third)) << 16u32 | round(mix(fourth)) << 24u32
}

/// Each alpha stands in the top byte of its texel, above zeroes.
#[inline(always)]
fn with_alphas<S: Simd>(mut rows: [i32x4<S>; 4], alphas: [i32x4<S>; 4]) -> [i32x4<S>; 4] {
    for (row, alphas) in rows.iter_mut().zip(alphas) {
        *row = *row & 0x00ff_ffff | alphas;
    }
    rows
}

/// Moves each texel's field of `BITS` bits to the bottom of its top byte.
#[inline(always)]
fn alpha_fields<S: Simd, const BITS: usize>(simd: S, fields: u64) -> [i32x4<S>; 4] {
    let shifts = i32x4::load_array(simd, [0, 1, 2, 3].map(|x| 1 << (24 - BITS * x)));
    let mut rows = [shifts; 4];
    for (y, row) in rows.iter_mut().enumerate() {
        *row = (shifts * (fields >> (4 * BITS * y)) as i32) & ((1 << BITS) - 1) << 24;
    }
    rows
}

#[inline(always)]
fn explicit_alphas<S: Simd>(simd: S, block: u64) -> [i32x4<S>; 4] {
    alpha_fields::<S, 4>(simd, block).map(|row| row | row << 4u32)
}

#[inline(always)]
fn interpolated_alphas<S: Simd>(simd: S, block: u64) -> [i32x4<S>; 4] {
    let [first, second, ..] = block.to_le_bytes().map(u16::from);
    let mix = |steps: u16, step: u16| (((steps - step) * first + step * second + 1) / steps) as u8;
    let mut palette = [0; 16];
    [palette[0], palette[1]] = [first as u8, second as u8];
    if first > second {
        palette[2..8].copy_from_slice(&[1, 2, 3, 4, 5, 6].map(|step| mix(7, step)));
    } else {
        palette[2..6].copy_from_slice(&[1, 2, 3, 4].map(|step| mix(5, step)));
        palette[7] = u8::MAX;
    }
    let palette: i32x4<S> = u8x16::load_array(simd, palette).bitcast();
    // The colour's bytes take one of the zeroes after the eight alphas.
    alpha_fields::<S, 3>(simd, block >> 16).map(|indices| palette.swizzle_dyn((indices | 0x0008_0808).to_bytes()))
}

/// One texel of each of several blocks, which are given as their first and their second halves.
///
/// The loops have no branch, so that the compiler turns them into vector code.
#[inline(always)]
pub fn decode_texels<const N: usize>(codec: Codec, blocks: &[[u64; N]; 2], indices: &[u32; N]) -> [u64; N] {
    let has_alpha_half = matches!(codec, Codec::Bc2 | Codec::Bc3);
    let mut texels = [0; N];
    for ((texel, &block), &index) in texels.iter_mut().zip(&blocks[usize::from(has_alpha_half)]).zip(indices) {
        *texel = color_of(block, index, has_alpha_half);
    }
    for ((texel, &block), &index) in texels.iter_mut().zip(&blocks[0]).zip(indices) {
        *texel = match codec {
            Codec::Bc2 => *texel & 0x00ff_ffff | (((block >> (4 * index)) as u32 & 15) * 17) << 24,
            Codec::Bc3 => *texel & 0x00ff_ffff | interpolated_alpha_of(block, index) << 24,
            _ => *texel,
        };
    }
    texels.map(u64::from)
}

#[inline(always)]
fn color_of(block: u64, index: u32, always_has_four_colors: bool) -> u32 {
    /// A nibble for each colour: the weight of the second endpoint, in sixths.
    const WEIGHTS_OF_FOUR: u32 = 0x4260;
    const WEIGHTS_OF_THREE: u32 = 0x0360;
    let first = block as u32 & 0xffff;
    let second = block as u32 >> 16;
    let choice = (block >> 32) as u32 >> (2 * index) & 3;
    let has_four_colors = always_has_four_colors | (first > second);
    let weight = if has_four_colors { WEIGHTS_OF_FOUR } else { WEIGHTS_OF_THREE } >> (4 * choice) & 15;
    let channel = |shift: u32, max: u32| {
        let sixths = (first >> shift & max) * (6 - weight) + (second >> shift & max) * weight;
        (sixths * 255 + 3 * max) / (6 * max)
    };
    let color = channel(11, 31) | channel(5, 63) << 8 | channel(0, 31) << 16 | 0xff00_0000;
    if has_four_colors | (choice != 3) { color } else { 0 }
}

#[inline(always)]
fn interpolated_alpha_of(block: u64, index: u32) -> u32 {
    let first = block as u32 & 0xff;
    let second = block as u32 >> 8 & 0xff;
    let choice = (block >> (16 + 3 * index)) as u32 & 7;
    let step = choice.wrapping_sub(1) & 7;
    let mix = |steps: u32| (steps.saturating_sub(step) * first + step * second + 1) / steps;
    match choice {
        0 => first,
        1 => second,
        _ if first > second => mix(7),
        6 => 0,
        7 => 255,
        _ => mix(5),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::with_baseline;
    use ash::vk;
    use scoria_format::{Format, MAX_DECODED_BYTES};

    /// The blocks at the edges of an image go through the other decoder, so all must agree to the bit.
    #[test]
    fn rows_and_single_texels_agree_with_the_decoder_of_whole_blocks() {
        let mut random = fastrand::Rng::with_seed(1);
        for (format, codec) in [
            (vk::Format::BC1_RGBA_UNORM_BLOCK, Codec::Bc1),
            (vk::Format::BC2_UNORM_BLOCK, Codec::Bc2),
            (vk::Format::BC3_UNORM_BLOCK, Codec::Bc3),
        ] {
            let format = Format::of(format).unwrap();
            for _ in 0..20_000 {
                let bits = random.u128(..);
                let block = &bits.to_le_bytes()[..format.bytes as usize];
                let mut expected = [0; MAX_DECODED_BYTES];
                format.decode_block(block, &mut expected);
                let mut rows = [[0; 16]; 4];
                assert_eq!(
                    with_baseline(|simd| decode(simd, codec, block, rows.each_mut().map(std::slice::from_mut))),
                    1
                );
                assert_eq!(rows.as_flattened(), &expected[..64], "{codec:?} {block:x?}");
                let halves = [bits as u64, (bits >> 64) as u64].map(|half| [half; 16]);
                let texels = decode_texels(codec, &halves, &std::array::from_fn(|index| index as u32));
                let texels = texels.map(|texel| (texel as u32).to_le_bytes());
                assert_eq!(texels.as_flattened(), &expected[..64], "{codec:?} {block:x?}");
            }
        }
    }
}
