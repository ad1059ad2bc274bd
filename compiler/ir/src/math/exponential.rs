//! Powers, logarithms and the hyperbolic functions.

use super::*;
use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// `2^f` for `|f| <= 1/2`, with a relative error of 9e-8.
const EXP2: [f32; 6] = [1.0, LN_2 - 1.8e-7, 0.240_222_42, 0.055_507_336, 0.009_671_513, 0.001_326_472_7];
/// `log2((1 + s) / (1 - s)) / s` in powers of `s^2`, for `|s| < 0.172`, with an error of 3e-8 in the logarithm.
const LOG2: [f32; 3] = [2.885_391_2, 0.961_470_7, 0.598_975_84];

pub fn exp2(b: &Builder, x: Value) -> Value {
    // At these ends the exponent field becomes that of zero and of infinity.
    let x = clamp_keeping_nan(b, x, -127.0, 128.0);
    let rounded = b.fadd(x, ROUNDER);
    let fraction = b.fsub(x, b.fsub(rounded, ROUNDER));
    from_bits(b, b.add(b.bits(polynomial(b, fraction, &EXP2)), b.shl(b.bits(rounded), MANTISSA_BITS)))
}

pub fn exp(b: &Builder, x: Value) -> Value {
    exp2(b, b.fmul(x, LOG2_E))
}

fn positive_log2(b: &Builder, x: Value) -> Value {
    let above_root = b.sub(b.bits(x), FRAC_1_SQRT_2.to_bits());
    let exponent = b.to_float(b.sshr(above_root, MANTISSA_BITS));
    let mantissa = from_bits(b, b.add(b.and(above_root, (1 << MANTISSA_BITS) - 1), FRAC_1_SQRT_2.to_bits()));
    let s = b.fdiv(b.fsub(mantissa, 1), b.fadd(mantissa, 1));
    let of_finite = b.fma(polynomial(b, b.fmul(s, s), &LOG2), s, exponent);
    // The difference is the greater only if it is infinite or a NaN.
    b.fmax(of_finite, b.fsub(x, f32::MAX))
}

pub fn log2(b: &Builder, x: Value) -> Value {
    b.select(b.fle(x, 0), b.select(b.flt(x, 0), f32::NAN, f32::NEG_INFINITY), positive_log2(b, x))
}

pub fn log(b: &Builder, x: Value) -> Value {
    b.fmul(log2(b, x), LN_2)
}

/// For `x >= 0`.
pub fn pow(b: &Builder, x: Value, y: Value) -> Value {
    let logarithm = b.select(b.fle(x, 0), f32::NEG_INFINITY, positive_log2(b, x));
    // This makes 0^0 and infinity^0 one, as most programs expect.
    exp2(b, b.select(b.feq(y, 0), 0, b.fmul(logarithm, y)))
}

pub fn sinh(b: &Builder, x: Value) -> Value {
    let grown = exp(b, b.fabs(x));
    times_sign(b, b.fma(grown, 0.5, b.fdiv(-0.5, grown)), x)
}

pub fn cosh(b: &Builder, x: Value) -> Value {
    let grown = exp(b, b.fabs(x));
    b.fma(grown, 0.5, b.fdiv(0.5, grown))
}

pub fn tanh(b: &Builder, x: Value) -> Value {
    let decayed = exp2(b, b.fmul(b.fabs(x), -2.0 * LOG2_E));
    times_sign(b, b.fdiv(b.fsub(1, decayed), b.fadd(1, decayed)), x)
}

pub fn asinh(b: &Builder, x: Value) -> Value {
    times_sign(b, log(b, b.fadd(b.fabs(x), b.sqrt(b.fma(x, x, 1)))), x)
}

pub fn acosh(b: &Builder, x: Value) -> Value {
    log(b, b.fadd(x, b.sqrt(b.fma(x, x, -1))))
}

pub fn atanh(b: &Builder, x: Value) -> Value {
    b.fmul(log2(b, b.fdiv(b.fadd(1, x), b.fsub(1, x))), 0.5 * LN_2)
}
