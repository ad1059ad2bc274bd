//! Integer sequences: values whose top digits are packed five trits or three quints at a time.

pub const MAX_VALUES: usize = 64;

/// The values `0..radix << bits`.
#[derive(Clone, Copy)]
pub struct Range {
    radix: u32,
    bits: u32,
}

/// From the coarsest to the finest: 2, 3, 4, 5, 6, 8, 10, 12, 16 and so on to 256 levels.
pub const RANGES: [Range; 21] = {
    let mut ranges = [Range { radix: 1, bits: 1 }; 21];
    let mut index = 1;
    while index < ranges.len() {
        let doublings = (index as u32 - 1) / 3;
        let (radix, bits) = [(3, 0), (1, 2), (5, 0)][(index - 1) % 3];
        ranges[index] = Range { radix, bits: bits + doublings };
        index += 1;
    }
    ranges
};

impl Range {
    /// How many bits of the packed digits follow each value of a group.
    fn digit_bits(self) -> &'static [u32] {
        match self.radix {
            3 => &[2, 2, 1, 2, 1],
            5 => &[3, 2, 2],
            _ => &[0],
        }
    }

    pub fn bits_for(self, count: u32) -> u32 {
        let group = self.digit_bits();
        count * self.bits + (count * group.iter().sum::<u32>()).div_ceil(group.len() as u32)
    }

    /// Reads from the low bits of `stream`. The values past `count` mean nothing.
    pub fn read(self, stream: u128, count: u32) -> [u32; MAX_VALUES] {
        let mut stream = stream & ((1 << self.bits_for(count)) - 1);
        let mut take = |bits: u32| {
            let value = super::field(stream, 0, bits);
            stream >>= bits;
            value
        };
        let mut values = [0; MAX_VALUES];
        for group in values[..count as usize].chunks_mut(self.digit_bits().len()) {
            let mut packed = 0;
            let mut filled = 0;
            for (value, &bits) in group.iter_mut().zip(self.digit_bits()) {
                *value = take(self.bits);
                packed |= take(bits) << filled;
                filled += bits;
            }
            let digits = if self.radix == 3 { trits(packed) } else { quints(packed) };
            group.iter_mut().zip(digits).for_each(|(value, digit)| *value |= digit << self.bits);
        }
        values
    }

    /// A value as a colour from 0 to 255.
    pub fn color(self, value: u32) -> i32 {
        let rest = self.middle_bits(value);
        let (step, pattern) = match (self.radix, self.bits) {
            (3, 1) => (204, 0),
            (3, 2) => (93, rest * 0x116),
            (3, 3) => (44, rest * 0x85),
            (3, 4) => (22, rest * 0x41),
            (3, 5) => (11, rest << 5 | rest >> 2),
            (3, _) => (5, rest << 4 | rest >> 4),
            (5, 1) => (113, 0),
            (5, 2) => (54, rest * 0x10c),
            (5, 3) => (26, rest << 7 | rest << 1 | rest >> 1),
            (5, 4) => (13, rest << 6 | rest >> 1),
            (5, _) => (6, rest << 5 | rest >> 3),
            _ => return replicate(value, self.bits, 8) as i32,
        };
        self.unscramble(value, step, pattern, 8) as i32
    }

    /// A value as a weight from 0 to 64.
    pub fn weight(self, value: u32) -> u8 {
        let rest = self.middle_bits(value);
        let weight = match (self.radix, self.bits) {
            (1, bits) => replicate(value, bits, 6),
            (radix, 0) => return (value * 64 / (radix - 1)) as u8,
            (3, 1) => self.unscramble(value, 50, 0, 6),
            (3, 2) => self.unscramble(value, 23, rest * 0x45, 6),
            (3, _) => self.unscramble(value, 11, rest * 0x21, 6),
            (_, 1) => self.unscramble(value, 28, 0, 6),
            _ => self.unscramble(value, 13, rest * 0x42, 6),
        };
        (weight + u32::from(weight > 32)) as u8
    }

    /// Those between the digit and the lowest bit.
    fn middle_bits(self, value: u32) -> u32 {
        (value & ((1 << self.bits) - 1)) >> 1
    }

    /// The lowest bit of a value mirrors it into the upper half of a result of `width` bits.
    fn unscramble(self, value: u32, step: u32, pattern: u32, width: u32) -> u32 {
        let mirror = (value & 1) * ((2 << width) - 1);
        mirror & 1 << (width - 1) | (((value >> self.bits) * step + pattern) ^ mirror) >> 2
    }
}

/// Repeats `bits` bits until they fill `width`.
fn replicate(value: u32, bits: u32, width: u32) -> u32 {
    let copies = width.div_ceil(bits);
    (0..copies).fold(0, |all, _| all << bits | value) >> (copies * bits - width)
}

fn trits(packed: u32) -> [u32; 5] {
    let (low, fourth, fifth) = match (packed >> 2 & 7, packed >> 5 & 3) {
        (7, _) => ((packed >> 5) << 2 | packed & 3, 2, 2),
        (_, 3) => (packed & 31, packed >> 7, 2),
        (_, fourth) => (packed & 31, fourth, packed >> 7),
    };
    match (low & 3, low >> 2 & 3) {
        (3, first) => [first.min(2), low >> 4, 2, fourth, fifth],
        (first, 3) => [first, 2, 2, fourth, fifth],
        (first, second) => [first, second, low >> 4, fourth, fifth],
    }
}

/// Three digits, and two zeroes.
fn quints(packed: u32) -> [u32; 5] {
    let (low, third) = match (packed >> 1 & 3, packed >> 5) {
        (3, 0) => return [4, 4, if packed & 1 == 1 { 4 } else { packed >> 3 & 3 }, 0, 0],
        (3, top) => (packed & 0x19 | (top ^ 3) << 1, 4),
        (_, third) => (packed & 31, third),
    };
    if low & 7 == 5 { [low >> 3, 4, third, 0, 0] } else { [low & 7, low >> 3, third, 0, 0] }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn every_group_of_digits_has_an_encoding() {
        assert_eq!(BTreeSet::from_iter((0..256).map(trits)).len(), 3usize.pow(5));
        assert_eq!(BTreeSet::from_iter((0..128).map(quints)).len(), 5usize.pow(3));
    }

    #[test]
    fn the_values_of_a_range_are_spread_evenly() {
        let check = |range: Range, max: u32, expand: fn(Range, u32) -> u32| {
            let last = (range.radix << range.bits) - 1;
            let values = BTreeSet::from_iter((0..=last).map(|value| expand(range, value)));
            assert_eq!(values.len() as u32, last + 1);
            assert!((0..).zip(values).all(|(index, value)| value.abs_diff((index * max + last / 2) / last) <= 1));
        };
        RANGES[4..].iter().for_each(|&range| check(range, 255, |range, value| range.color(value) as u32));
        RANGES[..12].iter().for_each(|&range| check(range, 64, |range, value| range.weight(value).into()));
    }
}
