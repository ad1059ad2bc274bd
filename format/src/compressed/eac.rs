//! One channel of EAC, at its full eleven bits.

/// The positive half of each table. The negative half is its complement.
#[rustfmt::skip]
const MODIFIERS: [[i32; 4]; 16] = [
    [2, 5, 8, 14], [2, 6, 9, 12], [1, 4, 7, 12], [1, 3, 5, 12],
    [2, 5, 7, 11], [2, 6, 8, 10], [3, 6, 7, 10], [2, 4, 7, 10],
    [1, 5, 7, 9],  [1, 4, 7, 9],  [1, 3, 7, 9],  [1, 4, 6, 9],
    [2, 3, 6, 9],  [0, 1, 2, 9],  [3, 5, 7, 8],  [2, 4, 6, 8],
];

/// Gives 16-bit normalised values, row after row.
pub fn decode(block: [u8; 8], signed: bool) -> [u16; 16] {
    let base = if signed { i32::from(block[0] as i8).max(-127) * 8 } else { i32::from(block[0]) * 8 + 4 };
    let multiplier = (i32::from(block[1] >> 4) * 8).max(1);
    let modifiers = MODIFIERS[usize::from(block[1] & 15)];
    let indices = u64::from_be_bytes(block);
    std::array::from_fn(|texel| {
        // The indices run down the columns.
        let index = (indices >> (45 - 3 * (texel % 4 * 4 + texel / 4))) as usize & 7;
        let value = base + multiplier * if index < 4 { !modifiers[index] } else { modifiers[index - 4] };
        if signed {
            let magnitude = value.abs().min(1023);
            ((magnitude << 5 | magnitude >> 5) * value.signum()) as u16
        } else {
            let value = value.clamp(0, 2047);
            (value << 5 | value >> 6) as u16
        }
    })
}
