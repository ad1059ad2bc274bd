//! The sRGB transfer functions, for values from zero to one. Square roots straighten the curves enough for short
//! polynomials to come within a fiftieth of an 8-bit step.

use super::polynomial;
use crate::{Builder, Value};

/// `s^0.8` for `s` from 0.3 to 1.
const DECODE: [f32; 5] = [0.044_846_53, 1.254_719_3, -0.523_154_2, 0.303_744_2, -0.080_155_8];
/// A factor on those terms, which makes white exactly one.
const EXCESS: f32 = 1.000_001;
/// `1.055 * s^(5/3) - 0.055` for `s` from 0.236 to 1.
const ENCODE: [f32; 5] = [-0.065_269_01, 0.201_561_67, 1.107_340_4, -0.317_648_3, 0.074_015_3];

/// [`Convert::SrgbToFloat`](crate::Convert::SrgbToFloat), for a CPU that cannot look bytes up in a table.
pub fn srgb_to_linear(b: &Builder, word: Value, byte: u8) -> Value {
    let encoded = b.fmul(b.to_float(b.and(b.ushr(word, 8 * byte), 0xff)), 1.0f32 / 255.0);
    let base = b.fma(encoded, 1.0 / 1.055, 0.055 / 1.055);
    let curve = b.fmul(b.fmul(base, base), polynomial(b, b.sqrt(base), &DECODE.map(|term| term * EXCESS)));
    b.select(b.fle(encoded, 0.040_45), b.fmul(encoded, 1.0 / 12.92), b.fmin(curve, 1.0))
}

/// An entry of that table: the same steps, as a CPU with FMA rounds them.
pub fn linear_of_srgb(byte: u8) -> f32 {
    let encoded = f32::from(byte) * (1.0 / 255.0);
    let base = encoded.mul_add((1.0 / 1.055f64) as f32, (0.055 / 1.055f64) as f32);
    let power = DECODE.into_iter().rfold(0.0f32, |sum, term| sum.mul_add(base.sqrt(), term * EXCESS));
    if encoded <= 0.040_45 { encoded * (1.0 / 12.92f64) as f32 } else { (base * base * power).min(1.0) }
}

pub fn linear_to_srgb(b: &Builder, linear: Value) -> Value {
    let curve = polynomial(b, b.sqrt(b.sqrt(linear)), &ENCODE);
    b.select(b.fle(linear, 0.003_130_8), b.fmul(linear, 12.92), curve)
}
