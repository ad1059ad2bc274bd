//! The circular functions. Sine and cosine are within 2e-7 for arguments up to about a million.

use super::*;
use std::f32::consts::{FRAC_1_PI, FRAC_PI_2, PI};

/// What [`PI`] lacks.
const PI_REST: f32 = (std::f64::consts::PI - PI as f64) as f32;
/// `sin(r) / r` in powers of `r^2`, for `|r| <= pi/2`.
const SIN: [f32; 5] = [1.0, -0.166_666_6, 0.008_333_066_5, -0.000_198_096_02, 2.605_780_3e-6];
/// `cos(r)`, likewise.
const COS: [f32; 5] = [1.0, -0.499_999_3, 0.041_663_99, -0.001_385_592_7, 2.319_438_3e-5];
/// `atan(t) / t` in powers of `t^2`, for `|t| <= 1`, with a relative error of 7e-7.
const ATAN: [f32; 7] = [1.0, -0.333_284_9, 0.198_978_72, -0.135_445_73, 0.084_840_976, -0.037_796_654, 0.008_106_343];

/// An angle as a whole number of half turns and a rest. The sine and cosine of one angle share this work.
struct Reduced {
    rest: Value,
    /// The sign bit, if the number is odd.
    sign: Value,
}

impl Reduced {
    fn new(b: &Builder, x: Value) -> Reduced {
        let rounded = b.fma(x, FRAC_1_PI, ROUNDER);
        let turns = b.fsub(rounded, ROUNDER);
        Reduced { rest: b.fma(turns, -PI_REST, b.fma(turns, -PI, x)), sign: b.shl(b.bits(rounded), 31) }
    }

    fn even_series(&self, b: &Builder, coefficients: &[f32]) -> Value {
        polynomial(b, b.fmul(self.rest, self.rest), coefficients)
    }

    fn signed(&self, b: &Builder, value: Value) -> Value {
        from_bits(b, b.xor(b.bits(value), self.sign))
    }
}

pub fn sin(b: &Builder, x: Value) -> Value {
    let angle = Reduced::new(b, x);
    // The rest of a huge angle is not small, and the series then runs away.
    angle.signed(b, clamp_keeping_nan(b, b.fmul(angle.even_series(b, &SIN), angle.rest), -1.0, 1.0))
}

pub fn cos(b: &Builder, x: Value) -> Value {
    let angle = Reduced::new(b, x);
    // This series never falls below -1.
    angle.signed(b, b.fmin(1, angle.even_series(b, &COS)))
}

pub fn tan(b: &Builder, x: Value) -> Value {
    b.fdiv(sin(b, x), cos(b, x))
}

/// The angle of a point in the first quadrant.
fn quadrant_angle(b: &Builder, y: Value, x: Value) -> Value {
    // The two orders let a NaN through from either side.
    let ratio = b.fdiv(b.fmin(x, y), b.fmax(f32::MIN_POSITIVE, b.fmax(y, x)));
    let angle = b.fmul(polynomial(b, b.fmul(ratio, ratio), &ATAN), ratio);
    b.select(b.flt(x, y), b.fsub(FRAC_PI_2, angle), angle)
}

fn upper_angle(b: &Builder, y: Value, x: Value) -> Value {
    let angle = quadrant_angle(b, y, b.fabs(x));
    b.select(b.flt(x, 0), b.fsub(PI, angle), angle)
}

pub fn atan2(b: &Builder, y: Value, x: Value) -> Value {
    times_sign(b, upper_angle(b, b.fabs(y), x), y)
}

pub fn atan(b: &Builder, x: Value) -> Value {
    times_sign(b, quadrant_angle(b, b.fabs(x), b.float(1.0)), x)
}

/// `sqrt(1 - x^2)`
fn other_leg(b: &Builder, x: Value) -> Value {
    b.sqrt(b.fma(b.fneg(x), x, 1))
}

pub fn asin(b: &Builder, x: Value) -> Value {
    times_sign(b, quadrant_angle(b, b.fabs(x), other_leg(b, x)), x)
}

pub fn acos(b: &Builder, x: Value) -> Value {
    upper_angle(b, other_leg(b, x), x)
}
