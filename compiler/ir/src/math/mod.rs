//! Functions that the CPU lacks, built in the IR. They take and give `F32`, within Vulkan's precision, and use only
//! exactly rounded operations, so that their bits are the same everywhere.

mod exponential;
mod half;
mod srgb;
mod trigonometry;

pub use exponential::*;
pub use half::*;
pub use srgb::*;
pub use trigonometry::*;

use crate::{Builder, Type, Value};

/// Adding this rounds a small float to an integer, which is then in the low bits of the sum.
const ROUNDER: f32 = (3 << 22) as f32;
const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// Horner's rule, with the constant term first.
fn polynomial(b: &Builder, x: Value, coefficients: &[f32]) -> Value {
    let terms = coefficients.iter().rev().map(|&coefficient| b.float(coefficient));
    terms.reduce(|sum, coefficient| b.fma(sum, x, coefficient)).expect("a polynomial has a term")
}

/// Unlike [`Builder::fclamp`], this lets a NaN through.
fn clamp_keeping_nan(b: &Builder, x: Value, low: f32, high: f32) -> Value {
    b.fmin(high, b.fmax(low, x))
}

/// The sign bit of a float of either size, in its place.
pub fn sign_bit(b: &Builder, x: Value) -> Value {
    b.and(b.bits(x), 1u64 << (b.type_of(x).bits() - 1))
}

/// `x`, negated where `other` is negative.
pub fn times_sign(b: &Builder, x: Value, other: Value) -> Value {
    b.bitcast(b.type_of(x), b.xor(b.bits(x), sign_bit(b, other)))
}

fn from_bits(b: &Builder, bits: Value) -> Value {
    b.bitcast(Type::F32, bits)
}
