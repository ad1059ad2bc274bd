//! The sRGB transfer functions, for values from zero to one. Square roots straighten the curves enough for short
//! polynomials to come within a fiftieth of an 8-bit step.

use scoria_ir::{Builder, Value};

/// `s^0.8` for `s` from 0.3 to 1.
const DECODE: [f32; 5] = [0.044_846_53, 1.254_719_3, -0.523_154_2, 0.303_744_2, -0.080_155_8];
/// `1.055 * s^(5/3) - 0.055` for `s` from 0.236 to 1.
const ENCODE: [f32; 5] = [-0.065_269_01, 0.201_561_67, 1.107_340_4, -0.317_648_3, 0.074_015_3];

fn polynomial(b: &Builder, x: Value, [lower @ .., highest]: [f32; 5]) -> Value {
    lower.into_iter().rfold(b.float(highest), |sum, coefficient| b.fma(sum, x, coefficient))
}

pub fn srgb_to_linear(b: &Builder, encoded: Value) -> Value {
    let base = b.fma(encoded, 1.0 / 1.055, 0.055 / 1.055);
    // The slight excess makes white exactly one.
    let curve = b.fmul(b.fmul(base, base), polynomial(b, b.sqrt(base), DECODE.map(|term| term * 1.000_001)));
    b.select(b.fle(encoded, 0.040_45), b.fmul(encoded, 1.0 / 12.92), b.fmin(curve, 1.0))
}

pub fn linear_to_srgb(b: &Builder, linear: Value) -> Value {
    let curve = polynomial(b, b.sqrt(b.sqrt(linear)), ENCODE);
    b.select(b.fle(linear, 0.003_130_8), b.fmul(linear, 12.92), curve)
}
