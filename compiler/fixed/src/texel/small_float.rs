//! The floats of ten and eleven bits, and those that share an exponent.

use scoria_ir::{Builder, Type, Value};

/// What the mantissas of a shared-exponent word are multiplied by.
pub fn shared_scale(b: &Builder, word: Value) -> Value {
    b.bitcast(Type::F32, b.shl(b.add(b.ushr(word, 27), 127 - 15 - 9), 23))
}

/// Rounds a value that is not negative to five bits of exponent and the given mantissa. Finite values stay finite.
pub fn encode_unsigned(b: &Builder, value: Value, mantissa_bits: u32) -> Value {
    let dropped = 23 - mantissa_bits;
    let largest = 65536.0 - (32768 >> mantissa_bits) as f32;
    let finite = b.fmin(value, largest);
    // A sum with this power of two rounds at the last place that is kept, for denormals too.
    let exponent = b.umax(b.and(b.bits(finite), 0x7f80_0000), (127 - 14) << 23);
    let rounder = b.add(exponent, dropped << 23);
    let steps = b.sub(b.bits(b.fadd(finite, b.bitcast(Type::F32, rounder))), rounder);
    let encoded = b.add(b.ushr(b.sub(exponent, (127 - 14) << 23), dropped), steps);
    let infinity = 31 << mantissa_bits;
    b.select(b.flt(value, f32::INFINITY), encoded, b.select(b.feq(value, value), infinity, infinity | 1))
}

/// The word that holds red, green and blue with a shared exponent.
pub fn encode_shared(b: &Builder, [red, green, blue, _]: [Value; 4]) -> Value {
    let color = [blue, green, red].map(|value| b.fclamp(value, 0.0, 65408.0));
    // Rounding the largest to its nine bits may raise its exponent.
    let largest = b.add(b.bits(b.fmax(b.fmax(color[0], color[1]), color[2])), 1 << 14);
    let exponent = b.smax(b.sub(b.ushr(largest, 23), 127 - 16), 0);
    let scale = b.bitcast(Type::F32, b.shl(b.sub(127 + 15 + 9, exponent), 23));
    color.into_iter().fold(exponent, |word, value| b.or(b.shl(word, 9), b.to_int(b.fma(value, scale, 0.5))))
}
