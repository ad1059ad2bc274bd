//! The 2D LDR profile of ASTC, as the Khronos Data Format Specification gives it.

mod endpoints;
mod partition;
mod sequence;

use half::f16;
use partition::Partitioning;
use sequence::{MAX_VALUES, RANGES, Range};

type Color = [u16; 4];

const ERROR_COLOR: Color = [u16::MAX, 0, u16::MAX, u16::MAX];

/// `count` bits of a block, from bit `first` on.
fn field(bits: u128, first: u32, count: u32) -> u32 {
    (bits >> first) as u32 & ((1 << count) - 1)
}

/// Writes each component as a byte for sRGB, and otherwise as a half.
pub fn decode(block: &[u8], size: [u32; 2], srgb: bool, bytes: &mut [u8]) {
    let texels = &mut [ERROR_COLOR; 12 * 12][..(size[0] * size[1]) as usize];
    decode_wide(u128::from_le_bytes(block.try_into().expect("a block is 16 bytes")), size, srgb, texels);
    let components = texels.as_flattened().iter();
    if srgb {
        bytes.iter_mut().zip(components).for_each(|(byte, component)| *byte = (component >> 8) as u8);
    } else {
        bytes
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(components)
            .for_each(|(pair, component)| *pair = to_half(*component).to_le_bytes());
    }
}

/// The format takes all ones for one, and rounds any other fraction of 65536 towards zero.
fn to_half(value: u16) -> f16 {
    let excess_bits = (u16::BITS - value.leading_zeros()).saturating_sub(f16::MANTISSA_DIGITS);
    if value == u16::MAX { f16::ONE } else { f16::from_f32(f32::from(value >> excess_bits << excess_bits) / 65536.0) }
}

/// Leaves the texels of an illegal block as they are.
fn decode_wide(bits: u128, size: [u32; 2], srgb: bool, texels: &mut [Color]) -> Option<()> {
    match field(bits, 0, 9) {
        0x1fc => constant_color(bits).map(|color| texels.fill(color)),
        _ => decode_weighted(bits, size, srgb, texels),
    }
}

/// The colour of a void-extent block.
fn constant_color(bits: u128) -> Option<Color> {
    let [left, right, top, bottom] = std::array::from_fn(|index| field(bits, 12 + 13 * index as u32, 13));
    let has_legal_extent = left < right && top < bottom || left & right & top & bottom == 0x1fff;
    let is_hdr = field(bits, 9, 1) != 0;
    (has_legal_extent && !is_hdr).then(|| std::array::from_fn(|index| field(bits, 64 + 16 * index as u32, 16) as u16))
}

/// The weights that a block mode describes.
struct WeightGrid {
    size: [u32; 2],
    planes: u32,
    range: Range,
}

impl WeightGrid {
    fn of(bits: u128) -> Option<WeightGrid> {
        let field = |first, count| field(bits, first, count);
        // The fields A and B of the specification's table of block modes.
        let a = field(5, 2);
        let b = field(7, 2);
        let mut precise = field(9, 1);
        let mut dual = field(10, 1);
        let (range, size) = match (field(0, 2), field(2, 2)) {
            (0, 0) => return None,
            (0, range) => {
                let size = match (b, a) {
                    (0, _) => [12, a + 2],
                    (1, _) => [a + 2, 12],
                    (2, _) => {
                        precise = 0;
                        dual = 0;
                        [a + 6, field(9, 2) + 6]
                    }
                    (_, 0) => [6, 10],
                    (_, 1) => [10, 6],
                    _ => return None,
                };
                (range, size)
            }
            (range, 0) => (range, [b + 4, a + 2]),
            (range, 1) => (range, [b + 8, a + 2]),
            (range, 2) => (range, [a + 2, b + 8]),
            (range, _) => (range, if b < 2 { [a + 2, b + 6] } else { [b, a + 2] }),
        };
        let range = RANGES[(precise * 6 + range * 2 + field(4, 1) - 2) as usize];
        Some(WeightGrid { size, planes: 1 + dual, range })
    }

    fn count(&self) -> u32 {
        self.size[0] * self.size[1] * self.planes
    }

    /// Interpolates one plane of the weights at a texel.
    fn infill(&self, weights: &[u8], plane: u32, block: [u32; 2], texel: [u32; 2]) -> u32 {
        let [x, y] = [0, 1].map(|axis| {
            let step = (1024 + block[axis] / 2) / (block[axis] - 1);
            (step * texel[axis] * (self.size[axis] - 1) + 32) >> 6
        });
        let first = (y >> 4) * self.size[0] + (x >> 4);
        let [across, down] = [x & 15, y & 15];
        let both = (across * down + 8) >> 4;
        let shares =
            [(0, 16 + both - across - down), (1, across - both), (self.size[0], down - both), (self.size[0] + 1, both)];
        let weight = |index: u32| weights.get(((first + index) * self.planes + plane) as usize).copied().unwrap_or(0);
        (shares.into_iter().map(|(index, share)| u32::from(weight(index)) * share).sum::<u32>() + 8) >> 4
    }
}

/// The endpoint mode of each partition. Some of their bits may lie below `end`, which then moves down.
fn endpoint_modes(bits: u128, partitions: u32, end: &mut u32) -> [u32; 4] {
    match field(bits, 23, 2) {
        _ if partitions == 1 => [field(bits, 13, 4); 4],
        0 => [field(bits, 25, 4); 4],
        selector => {
            let extra = 3 * partitions - 4;
            *end -= extra;
            let all = field(bits, 25, 4) | field(bits, *end, extra) << 4;
            std::array::from_fn(|index| {
                (selector - 1 + (all >> index & 1)) << 2 | all >> (partitions + 2 * index as u32) & 3
            })
        }
    }
}

fn decode_weighted(bits: u128, size: [u32; 2], srgb: bool, texels: &mut [Color]) -> Option<()> {
    let grid = WeightGrid::of(bits)?;
    let partitions = field(bits, 11, 2) + 1;
    let weight_bits = grid.range.bits_for(grid.count());
    let fits = grid.size[0] <= size[0] && grid.size[1] <= size[1] && grid.count() as usize <= MAX_VALUES;
    if !fits || !(24..=96).contains(&weight_bits) || grid.planes == 2 && partitions == 4 {
        return None;
    }
    let weights = grid.range.read(bits.reverse_bits(), grid.count()).map(|value| grid.range.weight(value));

    let start = if partitions == 1 { 17 } else { 29 };
    let mut end = 128 - weight_bits;
    let modes = endpoint_modes(bits, partitions, &mut end);
    end -= 2 * (grid.planes - 1);
    let second_plane = (grid.planes == 2).then(|| field(bits, end, 2) as usize);
    let modes = &modes[..partitions as usize];
    let count = modes.iter().map(|&mode| endpoints::value_count(mode)).sum();
    // Colours take the finest range that there is room for, and need at least six levels.
    let range = RANGES[4..].iter().rfind(|range| count <= 18 && start + range.bits_for(count) <= end)?;
    let mut values = range.read(bits >> start, count).into_iter().map(|value| range.color(value));
    let ends: [_; 4] = std::array::from_fn(|index| endpoints::decode(*modes.get(index)?, &mut values));

    let partitioning = Partitioning::new(field(bits, 13, 10), partitions, texels.len());
    let widen = |value: u8| u32::from(value) << 8 | if srgb { 0x80 } else { u32::from(value) };
    for (index, texel) in (0..).zip(texels) {
        let position = [index % size[0], index / size[0]];
        let planes =
            [0, 1].map(|plane| if plane < grid.planes { grid.infill(&weights, plane, size, position) } else { 0 });
        *texel = ends[partitioning.of(position)].map_or(ERROR_COLOR, |[low, high]| {
            std::array::from_fn(|component| {
                let weight = planes[usize::from(second_plane == Some(component))];
                ((widen(low[component]) * (64 - weight) + widen(high[component]) * weight + 32) / 64) as u16
            })
        });
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// That decoder does not check blocks, and panics on some that are illegal.
    #[test]
    fn legal_blocks_agree_with_another_decoder() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut legal = 0;
        for size in [[4, 4], [5, 4], [6, 6], [10, 5], [12, 12]].into_iter().cycle().take(50_000) {
            let block = random.u128(..).to_le_bytes();
            let count = (size[0] * size[1]) as usize;
            let mut ours = vec![ERROR_COLOR; count];
            let mut theirs = vec![0; count];
            decode_wide(u128::from_le_bytes(block), size, false, &mut ours);
            if !ours.contains(&ERROR_COLOR) {
                legal += 1;
                texture2ddecoder::decode_astc_block(&block, size[0] as usize, size[1] as usize, &mut theirs);
                for (ours, [blue, green, red, alpha]) in ours.into_iter().zip(theirs.into_iter().map(u32::to_le_bytes))
                {
                    let is_close = ours
                        .into_iter()
                        .zip([red, green, blue, alpha])
                        .all(|(a, b)| a.abs_diff(257 * u16::from(b)) <= 257);
                    assert!(is_close, "{size:?} {block:x?}");
                }
            }
        }
        assert!(legal > 1000);
    }
}
