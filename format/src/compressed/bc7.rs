//! Decodes BC7, with code of its own for each mode, in which every field has a constant place.

use super::partitions::{IN_THREE, IN_TWO, WHOLE};

/// The widths of a mode's fields, in bits.
struct Mode {
    subsets: usize,
    partition: u32,
    rotation: u32,
    index_selection: u32,
    color: u32,
    alpha: u32,
    /// How many endpoints share a lowest bit, if they have one.
    p_bit_sharers: Option<usize>,
    index: u32,
    second_index: u32,
}

const fn mode(subsets: usize, p_bit_sharers: Option<usize>, widths: [u32; 7]) -> Mode {
    let [partition, rotation, index_selection, color, alpha, index, second_index] = widths;
    Mode { subsets, partition, rotation, index_selection, color, alpha, p_bit_sharers, index, second_index }
}

const MODES: [Mode; 8] = [
    mode(3, Some(1), [4, 0, 0, 4, 0, 3, 0]),
    mode(2, Some(2), [6, 0, 0, 6, 0, 3, 0]),
    mode(3, None, [6, 0, 0, 5, 0, 2, 0]),
    mode(2, Some(1), [6, 0, 0, 7, 0, 2, 0]),
    mode(1, None, [0, 2, 1, 5, 6, 2, 3]),
    mode(1, None, [0, 2, 0, 7, 8, 2, 2]),
    mode(1, Some(1), [0, 0, 0, 7, 7, 4, 0]),
    mode(2, Some(1), [6, 0, 0, 5, 5, 2, 0]),
];

const ALPHA: usize = 3;
/// Where each channel lies in a word that has 16 bits for it, so that one product weighs all four. In this order, one
/// shift packs them.
const CHANNEL_SHIFTS: [u32; 4] = [0, 32, 16, 48];
const EACH_CHANNEL: u64 = 0x0001_0001_0001_0001;

type Texels = [[u8; 4]; 16];

pub(super) fn decode(block: &[u8]) -> Texels {
    const DECODERS: [fn(u128) -> Texels; 8] = [
        decode_mode::<0>,
        decode_mode::<1>,
        decode_mode::<2>,
        decode_mode::<3>,
        decode_mode::<4>,
        decode_mode::<5>,
        decode_mode::<6>,
        decode_mode::<7>,
    ];
    let block = u128::from_le_bytes(*block.first_chunk().expect("a block has 16 bytes"));
    DECODERS.get(block.trailing_zeros() as usize).map_or([[0; 4]; 16], |decode| decode(block))
}

fn decode_mode<const MODE: usize>(block: u128) -> Texels {
    let mode = &MODES[MODE];
    let mut fields = Fields(block >> (MODE + 1));
    let number = fields.take(mode.partition) as usize;
    let partition = match mode.subsets {
        1 => WHOLE,
        2 => IN_TWO[number],
        _ => IN_THREE[number],
    };
    // A rotation swaps alpha with another channel.
    let alpha_place = (fields.take(mode.rotation) as usize + ALPHA) % 4;
    let indices_are_swapped = fields.take(mode.index_selection) == 1;
    let mut endpoints = fields.endpoints(mode);
    let alpha_shift = CHANNEL_SHIFTS[alpha_place];
    for endpoint in &mut endpoints[..2 * mode.subsets] {
        let difference = ((*endpoint >> alpha_shift) ^ (*endpoint >> CHANNEL_SHIFTS[ALPHA])) & 0xff;
        *endpoint ^= difference << alpha_shift | difference << CHANNEL_SHIFTS[ALPHA];
    }

    let anchors = &partition.anchors[..mode.subsets];
    let first = fields.texels(mode.index, &endpoints[..2 * mode.subsets], partition.subsets, anchors);
    if mode.second_index == 0 {
        return first.map(u32::to_le_bytes);
    }
    let second = fields.texels(mode.second_index, &endpoints[..2], 0, anchors);
    let alpha_mask: u32 = 0xff << (8 * alpha_place);
    let second_mask = if indices_are_swapped { !alpha_mask } else { alpha_mask };
    std::array::from_fn(|index| (first[index] & !second_mask | second[index] & second_mask).to_le_bytes())
}

/// The bits of a block that have not been read.
struct Fields(u128);

impl Fields {
    #[inline(always)]
    fn take(&mut self, width: u32) -> u64 {
        let field = self.0 as u64 & ((1 << width) - 1);
        self.0 >>= width;
        field
    }

    /// The two endpoints of each subset, with their channels widened to 8 bits.
    #[inline(always)]
    fn endpoints(&mut self, mode: &Mode) -> [u64; 6] {
        let count = 2 * mode.subsets;
        let mut endpoints = [0; 6];
        for (shift, width) in CHANNEL_SHIFTS.into_iter().zip([mode.color, mode.color, mode.color, mode.alpha]) {
            let fields = self.take(count as u32 * width);
            for (index, endpoint) in endpoints[..count].iter_mut().enumerate() {
                *endpoint |= (fields >> (index as u32 * width) & ((1 << width) - 1)) << (shift + 8 - width);
            }
        }
        let p_width = u32::from(mode.p_bit_sharers.is_some());
        let sharers = mode.p_bit_sharers.unwrap_or(1);
        let p_bits = self.take(p_width * (count / sharers) as u32);
        let alpha = 0xff << CHANNEL_SHIFTS[ALPHA];
        let color = (0xff * EACH_CHANNEL) & !alpha;
        for (index, endpoint) in endpoints[..count].iter_mut().enumerate() {
            let top = *endpoint | ((p_bits >> (index / sharers) & 1) * EACH_CHANNEL) << (7 - mode.color);
            let wide_alpha = if mode.alpha == 0 { alpha } else { top >> (mode.alpha + p_width) & alpha };
            *endpoint = top | top >> (mode.color + p_width) & color | wide_alpha;
        }
        endpoints
    }

    /// Reads an index for each texel, and mixes the endpoints of its subset by it.
    #[inline(always)]
    fn texels(&mut self, width: u32, endpoints: &[u64], subsets: u32, anchors: &[u8]) -> [u32; 16] {
        const WEIGHTS: [&[u64]; 3] = [
            &[0, 21, 43, 64],
            &[0, 9, 18, 27, 37, 46, 55, 64],
            &[0, 4, 9, 13, 17, 21, 26, 30, 34, 38, 43, 47, 51, 55, 60, 64],
        ];
        let mut palettes = [[0; 16]; 4];
        for (palette, &[from, to]) in palettes.iter_mut().zip(endpoints.as_chunks().0) {
            for (color, weight) in palette.iter_mut().zip(WEIGHTS[width as usize - 2]) {
                let mixed = from * (64 - weight) + to * weight + 32 * EACH_CHANNEL;
                let channels = (mixed >> 6) & (0xff * EACH_CHANNEL);
                *color = (channels | channels >> 24) as u32;
            }
        }
        let mut indices = self.take(16 * width - anchors.len() as u32);
        for &anchor in anchors {
            // Adding the bits above to themselves opens a gap for the anchor's top bit, which is zero.
            indices += indices & u64::MAX << ((u32::from(anchor) + 1) * width - 1);
        }
        let mut texels = [0; 16];
        for (place, texel) in (0..).zip(&mut texels) {
            let index = indices >> (place * width) & ((1 << width) - 1);
            *texel = palettes[(subsets >> (2 * place) & 3) as usize][index as usize];
        }
        texels
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_mode_agrees_with_another_decoder() {
        let mut random = fastrand::Rng::with_seed(1);
        for mode in (0..=8).cycle().take(45_000) {
            let block = ((random.u128(..) | 1) << mode).to_le_bytes();
            let mut expected = [0; 64];
            bcdec_rs::bc7(&block, &mut expected, 16);
            assert_eq!(super::decode(&block).as_flattened(), expected, "{block:x?}");
        }
    }
}
