//! Half floats. Denormal halves are normal singles, so they survive although denormal singles are flushed.

use super::*;

/// The mantissa bits that a single has and a half lacks.
const DROPPED: u32 = 13;
/// How much the two exponent biases differ.
const REBIAS: i32 = 112;
const MIN_NORMAL: f32 = power_of_two(-14);
const MAX_FINITE: f32 = 65504.0;
/// The first power of two past the range.
const OVERFLOW: f32 = 65536.0;

const fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << MANTISSA_BITS)
}

/// [`Convert::HalfToFloat`](crate::Convert::HalfToFloat), for a CPU that lacks it.
pub fn half_to_float(b: &Builder, bits: Value) -> Value {
    // With the exponent's top bits set, which also hides the sign, infinities and NaNs map onto themselves.
    let raised = from_bits(b, b.or(b.shl(b.and(bits, 0xffff), DROPPED), 0x7000_0000));
    let normal = b.fmul(raised, power_of_two(-REBIAS));
    // Without the implied one. This is the smaller only for a denormal.
    let denormal = b.fma(raised, power_of_two(1 - REBIAS), -MIN_NORMAL);
    from_bits(b, b.or(b.bits(b.fmin(normal, denormal)), b.and(b.shl(bits, 16), 1u32 << 31)))
}

/// The power of two whose halves are spaced like those around `x`.
fn binade(b: &Builder, x: Value) -> Value {
    b.fmax(from_bits(b, b.and(b.bits(x), f32::INFINITY.to_bits())), MIN_NORMAL)
}

/// [`Convert::FloatToHalf`](crate::Convert::FloatToHalf), for a CPU that lacks it.
pub fn float_to_half(b: &Builder, value: Value) -> Value {
    let magnitude = b.fmin(b.fabs(value), OVERFLOW);
    let binade = binade(b, magnitude);
    // The sum is rounded to a half's precision, and its low bits count the half's steps, the implied one included.
    let steps = b.and(b.bits(b.fma(binade, 1 << DROPPED, magnitude)), 0xfff);
    let finite = b.add(b.ushr(b.sub(b.bits(binade), MIN_NORMAL.to_bits()), DROPPED), steps);
    let quiet = b.select(b.fne(value, value), 0x200, 0);
    b.or(b.or(finite, quiet), b.ushr(sign_bit(b, value), 16))
}

/// The nearest half, as a single.
pub fn round_to_half(b: &Builder, value: Value) -> Value {
    let magnitude = b.fabs(value);
    let binade = b.fmin(binade(b, value), OVERFLOW);
    let rounded = b.fma(binade, -(1 << DROPPED), b.fma(binade, 1 << DROPPED, magnitude));
    let overflowed = b.fmul(b.fmul(rounded, power_of_two(REBIAS)), power_of_two(-REBIAS));
    times_sign(b, overflowed, value)
}

/// The next half towards zero, as a single.
pub fn truncate_to_half(b: &Builder, value: Value) -> Value {
    let finite = b.fclamp(value, -MAX_FINITE, MAX_FINITE);
    let step = b.fmul(binade(b, finite), f32::EPSILON * (1 << DROPPED) as f32);
    b.select(b.flt(b.fabs(value), f32::INFINITY), b.fmul(b.trunc(b.fdiv(finite, step)), step), value)
}
