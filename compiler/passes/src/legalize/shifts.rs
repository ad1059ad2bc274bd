//! Shifts that have a better form in vectors, or no other.

use scoria_ir::*;

/// Up to this many, shifting by each bit of the count in turn beats a multiplication.
const FEW_STEPS: usize = 3;
const WORD: f32 = (1u64 << 32) as f32;

/// For a rotation by whole bytes, gives what is rotated and the order of its bytes.
pub fn as_byte_rotation(function: &Function, or: &Def) -> Option<(Value, [u8; 4])> {
    let (value, left) = function.as_rotation(or).filter(|(_, left)| left % 8 == 0)?;
    Some((value, [4, 5, 6, 7].map(|byte| (byte - left as u8 / 8) % 4)))
}

/// A shift whose count differs between lanes.
pub fn by_lane(b: &Builder, op: Binary, value: Value, count: Value) -> Value {
    // A power of two is a float with the count in its exponent. A negative one is in range even for 31.
    let count = b.and(count, 31);
    let power = |bits| b.to_int(b.bitcast(Type::F32, bits));
    if op == Binary::Shl {
        return b.mul(b.neg(value), power(b.add(b.shl(count, 23), (-1f32).to_bits())));
    }
    let steps = (b.zero_bits_of(count)..5).map(|bit| 1u32 << bit).filter(|&step| u64::from(step) <= b.max_of(count));
    if steps.clone().count() <= FEW_STEPS || !matches!(op, Binary::UShr | Binary::SShr) {
        let step = |value, step| b.select(b.eq(b.and(count, step), step), b.binary(op, value, step), value);
        return steps.fold(value, step);
    }
    let shifted = |constant: f32| power(b.sub(constant.to_bits(), b.shl(count, 23)));
    let high_product = |value, factor| b.binary(Binary::UMulHigh, value, factor);
    match b.split_constant(count) {
        (rest, 2..) if op == Binary::UShr && b.max_of(rest) < 32 => high_product(value, shifted(WORD)),
        _ if op == Binary::UShr && b.max_of(value) >> 31 != 0 => {
            b.select(b.eq(count, 0), value, high_product(value, b.neg(shifted(-WORD))))
        }
        // With its top bit clear, a value can be doubled, so that a count of zero needs no case of its own.
        _ => {
            let sign = b.sshr(value, 31);
            b.xor(high_product(b.shl(b.xor(value, sign), 1), b.neg(shifted(-WORD / 2.0))), sign)
        }
    }
}
