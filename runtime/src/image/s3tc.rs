//! Decodes BC1, BC2 and BC3 in vectors. They are the most common formats, and the ones that grow most when decoded.
//!
//! A block's palette fits one vector, so each row of four texels is a single shuffle of it.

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::with_baseline;
    use ash::vk;
    use scoria_format::{Format, MAX_DECODED_BYTES};

    /// The blocks at the edges of an image go through the other decoder, so the two must agree to the bit.
    #[test]
    fn random_blocks_decode_as_they_do_one_texel_at_a_time() {
        let mut random = fastrand::Rng::with_seed(1);
        for (format, codec) in [
            (vk::Format::BC1_RGBA_UNORM_BLOCK, Codec::Bc1),
            (vk::Format::BC2_UNORM_BLOCK, Codec::Bc2),
            (vk::Format::BC3_UNORM_BLOCK, Codec::Bc3),
        ] {
            let format = Format::of(format).unwrap();
            for _ in 0..20_000 {
                let block = &random.u128(..).to_le_bytes()[..format.bytes as usize];
                let mut expected = [0; MAX_DECODED_BYTES];
                format.decode_block(block, &mut expected);
                let mut rows = [[0; 16]; 4];
                assert_eq!(
                    with_baseline(|simd| decode(simd, codec, block, rows.each_mut().map(std::slice::from_mut))),
                    1
                );
                assert_eq!(rows.as_flattened(), &expected[..64], "{codec:?} {block:x?}");
            }
        }
    }
}
