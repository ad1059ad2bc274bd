//! Shifts that have a better form in vectors, or no other.

use crate::ir::*;

/// Matches `x << n | x >> (32 - n)` for whole bytes, and gives `x` and the order of its bytes.
pub fn as_byte_rotation(function: &Function, or: &Def) -> Option<(Value, [u8; 4])> {
    let shift = |op| {
        let def = or.args.iter().map(|&arg| &function.values[arg]).find(|def| def.op == Op::Binary(op))?;
        Some((def.args[0], function.constant(def.args[1])?))
    };
    let ((value, left), (same, right)) = (shift(Binary::Shl)?, shift(Binary::UShr)?);
    let fits = or.ty == Type::I32 && value == same && left + right == 32 && left % 8 == 0;
    fits.then(|| (value, [0, 1, 2, 3].map(|byte| (byte + right as u8 / 8) % 4)))
}

/// A shift whose count differs between lanes.
pub fn by_lane(b: &Builder, op: Binary, value: Value, count: Value) -> Value {
    if op == Binary::Shl {
        // The float -2^count has the count in its exponent, and is in range even for 31.
        let negative_power = b.add(b.shl(b.and(count, 31), 23), (-1f32).to_bits());
        return b.mul(b.neg(value), b.to_int(b.bitcast(Type::F32, negative_power)));
    }
    let zero_bits = match b.op_of(count) {
        Op::Binary(Binary::Shl) => b.as_constant(b.arg_of(count, 1)).unwrap_or(0),
        _ => 0,
    };
    let steps = (zero_bits..5).map(|bit| 1u32 << bit).filter(|&step| u64::from(step) <= b.max_of(count));
    steps.fold(value, |value, step| b.select(b.eq(b.and(count, step), step), b.binary(op, value, step), value))
}
