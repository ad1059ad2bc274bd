//! Shifts whose count differs between lanes, which the back end has no instruction for.

use crate::ir::*;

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
