//! Drops work on bits that nobody looks at, which narrow integers and packed fields are full of.

use super::*;

/// How far into an expression to look.
const DEPTH: u32 = 3;

/// A simpler value that equals the `I32` in the `wanted` bits.
pub fn only(b: &Builder, value: Value, wanted: u32) -> Option<Value> {
    simplify(b, value, wanted, DEPTH)
}

fn simplify(b: &Builder, value: Value, wanted: u32, depth: u32) -> Option<Value> {
    let (Op::Binary(op), Some(depth)) = (b.op_of(value), depth.checked_sub(1)) else { return None };
    let (x, y) = (b.arg_of(value, 0), b.arg_of(value, 1));
    let or_simpler = |value| Some(simplify(b, value, wanted, depth).unwrap_or(value));
    let is_zero_there = |value| b.zero_bits_of(value) >= u32::BITS - wanted.leading_zeros();
    let shifted = |inner| b.op_of(x) == Op::Binary(inner) && b.as_constant(b.arg_of(x, 1)).is_some();
    let inner_count = || b.as_constant(b.arg_of(x, 1)).unwrap_or(0) as u32;
    match (op, b.as_constant(y).map(|constant| constant as u32)) {
        (Binary::Add | Binary::Or | Binary::Xor, _) if is_zero_there(x) => or_simpler(y),
        (Binary::Add | Binary::Or | Binary::Xor | Binary::Sub, _) if is_zero_there(y) => or_simpler(x),
        (Binary::And, Some(mask)) if mask & wanted == wanted => or_simpler(x),
        // An extension of a narrow integer.
        (Binary::SShr | Binary::UShr, Some(count))
            if shifted(Binary::Shl) && inner_count() == count && wanted.leading_zeros() >= count =>
        {
            or_simpler(b.arg_of(x, 0))
        }
        (Binary::Shl, Some(count))
            if shifted(Binary::UShr) && inner_count() <= count && wanted.trailing_zeros() >= count =>
        {
            Some(b.shl(b.arg_of(x, 0), count - inner_count()))
        }
        (Binary::UShr, Some(count)) => Some(b.ushr(simplify(b, x, wanted << count, depth)?, count)),
        _ => None,
    }
}
