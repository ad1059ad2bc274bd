//! Conversions that are built from the plain signed ones.

use super::Capabilities;
use scoria_ir::*;

pub fn expand(b: &Builder, target: Capabilities, op: Convert, to: Type, x: Value) -> Option<Value> {
    let is_on_words = to.bits() == 32 && b.type_of(x).bits() == 32;
    match op {
        Convert::HalfToFloat if !target.half_conversions => Some(math::half_to_float(b, x)),
        Convert::FloatToHalf if !target.half_conversions => Some(math::float_to_half(b, x)),
        Convert::SrgbToFloat(byte) if !target.byte_tables => Some(math::srgb_to_linear(b, x, byte)),
        _ if target.all_conversions => None,
        Convert::FloatToUnsigned | Convert::UnsignedToFloat if target.unsigned_conversions && is_on_words => None,
        Convert::FloatToSigned => Some(to_signed(b, to, x)),
        Convert::FloatToUnsigned => Some(to_unsigned(b, to, x)),
        Convert::UnsignedToFloat => Some(from_unsigned(b, to, x)),
        _ => None,
    }
}

/// The first number that a signed integer cannot hold.
fn signed_end(ty: Type) -> f64 {
    (1u64 << (ty.bits() - 1)) as f64
}

/// Relies on x86 giving the least integer for whatever is out of range.
fn to_signed(b: &Builder, to: Type, x: Value) -> Value {
    let converted = b.convert(Convert::FloatToSignedInRange, to, x);
    b.select(b.feq(x, x), b.select(b.fle(signed_end(to), x), to.ones() >> 1, converted), 0)
}

fn to_unsigned(b: &Builder, to: Type, x: Value) -> Value {
    let x = b.fmax(x, 0);
    let end = signed_end(to);
    let signed = |x| b.convert(Convert::FloatToSignedInRange, to, x);
    let converted = b.select(b.fle(end, x), b.xor(signed(b.fsub(x, end)), end as u64), signed(x));
    b.select(b.fle(2.0 * end, x), to.ones(), converted)
}

fn from_unsigned(b: &Builder, to: Type, x: Value) -> Value {
    let signed = |x| b.convert(Convert::SignedToFloat, to, x);
    if b.type_of(x) == Type::I32 {
        // Both halves convert exactly, so their sum is rounded once.
        return b.fma(signed(b.ushr(x, 16)), 1 << 16, signed(b.and(x, 0xffff)));
    }
    // Halving keeps the lost bit in the lowest place, where it still decides a tie.
    b.select(b.slt(x, 0), b.fmul(signed(b.or(b.ushr(x, 1), b.and(x, 1))), 2), signed(x))
}
