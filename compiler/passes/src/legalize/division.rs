//! Division of 32-bit integers, which vectors lack, through doubles.

use scoria_ir::*;

/// A double this large has a whole number in its low word.
const LARGE: f64 = (1u64 << 52) as f64;

/// `widen` brings what is worked out from the divisor into vectors. As in the IR, zero divides as one.
pub fn by_lane(b: &Builder, op: Binary, dividend: Value, divisor: Value, widen: impl Fn(Value) -> Value) -> Value {
    let is_signed = matches!(op, Binary::SDiv | Binary::SRem);
    let magnitude = |value| if is_signed { b.abs(value) } else { value };
    let (top, bottom) = (magnitude(dividend), b.umax(magnitude(divisor), 1));

    // A half keeps the product at least `0.5 / bottom` from a whole number, which is far more than its error.
    let reciprocal = widen(b.fdiv(1.0, to_double(b, bottom, 0.0)));
    let rounded_down = b.fadd(b.fma(to_double(b, top, 0.5), reciprocal, -0.5), 1.5 * LARGE);
    let quotient = b.low_half(b.bitcast(Type::I64, rounded_down));

    let with_sign_of = |result, value| b.sub(b.xor(result, b.sshr(value, 31)), b.sshr(value, 31));
    let remainder = || b.sub(top, b.mul(quotient, widen(bottom)));
    match op {
        Binary::UDiv => quotient,
        Binary::URem => remainder(),
        Binary::SDiv => with_sign_of(quotient, b.xor(dividend, widen(divisor))),
        _ => with_sign_of(remainder(), dividend),
    }
}

/// An unsigned word plus zero or a half, exactly.
fn to_double(b: &Builder, word: Value, fraction: f64) -> Value {
    b.fsub(b.bitcast(Type::F64, b.or(b.zero_extend(word), LARGE.to_bits())), LARGE - fraction)
}
