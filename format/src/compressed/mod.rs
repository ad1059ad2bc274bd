//! Decodes compressed blocks. Any bits are a block: what a format forbids gives its error colour.

mod astc;
mod bc7;
mod eac;
mod partitions;

use crate::{Codec, Format, FormatKind, Numeric};

/// The size of the largest block's texels.
pub const MAX_DECODED_BYTES: usize = 12 * 12 * 8;

impl Format {
    /// Whether this is a compressed format with three components, whose decoded texels have an alpha of one.
    pub fn has_opaque_blocks(&self) -> bool {
        matches!(self.kind, FormatKind::Compressed(Codec::Bc1Opaque | Codec::Bc6 | Codec::Etc2Opaque, _))
    }

    /// Writes the texels of a block, row after row, in the [`Format::decoded`] format.
    pub fn decode_block(&self, block: &[u8], texels: &mut [u8; MAX_DECODED_BYTES]) {
        const RGBA_ROW: usize = 16;
        let FormatKind::Compressed(codec, _) = self.kind else { return };
        let signed = self.numeric.is_signed();
        match codec {
            Codec::Bc1 | Codec::Bc1Opaque => bcdec_rs::bc1(block, texels, RGBA_ROW),
            Codec::Bc2 => bcdec_rs::bc2(block, texels, RGBA_ROW),
            Codec::Bc3 => bcdec_rs::bc3(block, texels, RGBA_ROW),
            Codec::Bc4 | Codec::Bc5 => interleave(block, texels, |channel| bc4(channel, signed)),
            Codec::Bc6 => bc6(block, texels, signed),
            Codec::Bc7 => texels[..64].copy_from_slice(bc7::decode(block).as_flattened()),
            Codec::Etc2Opaque => etc2(texture2ddecoder::decode_etc2_rgb_block, block, texels),
            Codec::Etc2Alpha => etc2(texture2ddecoder::decode_etc2_rgba8_block, block, texels),
            Codec::Etc2PunchThrough => {
                etc2(texture2ddecoder::decode_etc2_rgba1_block, block, texels);
                // The decoder keeps the colour of a transparent texel, which the format makes black.
                texels.as_chunks_mut::<4>().0[..16]
                    .iter_mut()
                    .filter(|texel| texel[3] == 0)
                    .for_each(|texel| *texel = [0; 4]);
            }
            Codec::EacRed | Codec::EacRedGreen => interleave(block, texels, |channel| eac::decode(channel, signed)),
            Codec::Astc => astc::decode(block, self.block, self.numeric == Numeric::Srgb, texels),
        }
    }
}

/// For a block that is eight bytes for each channel.
fn interleave(block: &[u8], texels: &mut [u8], decode: impl Fn([u8; 8]) -> [u16; 16]) {
    let channels = block.as_chunks().0;
    let values = texels.as_chunks_mut().0;
    for (index, &channel) in channels.iter().enumerate() {
        for (texel, value) in decode(channel).into_iter().enumerate() {
            values[texel * channels.len() + index] = value.to_le_bytes();
        }
    }
}

fn bc4(block: [u8; 8], signed: bool) -> [u16; 16] {
    let mut values = [0.0; 16];
    bcdec_rs::bc4_float(&block, &mut values, 4, signed);
    values.map(|value| (value * if signed { 32767.0 } else { 65535.0 }).round() as i32 as u16)
}

fn bc6(block: &[u8], texels: &mut [u8], signed: bool) {
    let mut colors = [[0; 3]; 16];
    bcdec_rs::bc6h_half(block, colors.as_flattened_mut(), 4 * 3, signed);
    for (texel, [red, green, blue]) in texels.chunks_exact_mut(8).zip(colors) {
        texel.copy_from_slice([red, green, blue, half::f16::ONE.to_bits()].map(u16::to_le_bytes).as_flattened());
    }
}

fn etc2(decode: fn(&[u8], &mut [u32]), block: &[u8], texels: &mut [u8]) {
    let mut colors = [0; 16];
    decode(block, &mut colors);
    for (texel, [blue, green, red, alpha]) in texels.as_chunks_mut().0.iter_mut().zip(colors.map(u32::to_le_bytes)) {
        *texel = [red, green, blue, alpha];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bits_decode_and_the_same_way_each_time() {
        let mut random = fastrand::Rng::with_seed(1);
        for format in Format::all().iter().filter(|format| format.is_compressed()) {
            let bytes = (format.block[0] * format.block[1] * format.decoded().bytes) as usize;
            for _ in 0..2000 {
                let block = &random.u128(..).to_le_bytes()[..format.bytes as usize];
                let [first, second] = [0, 255].map(|stale| {
                    let mut texels = [stale; MAX_DECODED_BYTES];
                    format.decode_block(block, &mut texels);
                    texels
                });
                assert_eq!(first[..bytes], second[..bytes], "{:?} {block:x?}", format.vk);
            }
        }
    }
}
