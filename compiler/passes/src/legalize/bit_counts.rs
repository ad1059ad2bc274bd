//! Counts of the bits of 32-bit lanes, which vectors lack.

use scoria_ir::*;

pub fn expand(b: &Builder, op: Unary, x: Value) -> Option<Value> {
    match op {
        Unary::CountOnes => Some(count_ones(b, x)),
        Unary::TrailingZeros => Some(count_ones(b, b.and(b.sub(x, 1), b.not(x)))),
        Unary::LeadingZeros => Some(leading_zeros(b, x)),
        _ => None,
    }
}

/// Sums in pairs of bits, in nibbles, in bytes, and then all four bytes in the top one.
fn count_ones(b: &Builder, x: Value) -> Value {
    let pairs = b.sub(x, b.and(b.ushr(x, 1), 0x5555_5555));
    let nibbles = b.add(b.and(pairs, 0x3333_3333), b.and(b.ushr(pairs, 2), 0x3333_3333));
    let bytes = b.and(b.add(nibbles, b.ushr(nibbles, 4)), 0x0f0f_0f0f);
    b.ushr(b.mul(bytes, 0x0101_0101), 24)
}

/// The exponent of the word as a float. Clearing the bit below the highest keeps the conversion from rounding up.
fn leading_zeros(b: &Builder, x: Value) -> Value {
    const EXPONENT_OF_TOP_BIT: u32 = 127 + 31;
    let exponent = b.ushr(b.bits(b.to_float(b.and(x, b.not(b.ushr(x, 1))))), 23);
    b.and(b.umin(b.sub(EXPONENT_OF_TOP_BIT, exponent), 32), b.not(b.sshr(x, 31)))
}
