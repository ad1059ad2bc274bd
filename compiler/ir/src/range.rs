//! Upper bounds and alignments of integers, which remove bounds checks, clamps and masks.

use super::*;

/// A bound on the result's bits as an unsigned number, in idle lanes too.
pub fn max(b: &Builder, op: Op, ty: Type, args: &[Value]) -> u64 {
    let of = |index: usize| b.max_of(args[index]);
    let bound = match op {
        _ if ty.is_float() => None,
        Op::Binary(op) => binary(op, ty, of(0), of(1), b.as_constant(args[1])),
        Op::Unary(Unary::CountOnes | Unary::LeadingZeros | Unary::TrailingZeros) => Some(ty.bits().into()),
        Op::Convert(Convert::ZeroExtend | Convert::Truncate) => Some(of(0)),
        Op::Widen | Op::Permute(_) | Op::Shuffle | Op::QuadFirst => Some(of(0)),
        Op::Select => Some(of(1).max(of(2))),
        Op::LaneIndex => Some(u64::from(b.lanes()) - 1),
        Op::QuadIndex => Some(u64::from(b.lanes()) / 4 - 1),
        Op::LaneInQuad => Some(3),
        Op::Ballot => Some(u64::MAX >> (u64::BITS - b.lanes())),
        Op::Convert(Convert::FloatToHalf) => Some(u16::MAX.into()),
        Op::Load(Access { bytes: bytes @ (1 | 2), .. }) => Some((1 << (8 * bytes)) - 1),
        _ => None,
    };
    bound.filter(|&bound| bound <= ty.ones()).unwrap_or(ty.ones())
}

/// How many of the result's low bits are zero, in idle lanes too.
pub fn zero_bits(b: &Builder, op: Op, args: &[Value]) -> u32 {
    let of = |index: usize| b.zero_bits_of(args[index]);
    let count = || b.as_constant(args[1]).map(|count| count as u32);
    match op {
        Op::Binary(Binary::Add | Binary::Sub | Binary::Or | Binary::Xor) => of(0).min(of(1)),
        Op::Binary(Binary::And) => of(0).max(of(1)),
        Op::Binary(Binary::Mul) => (of(0) + of(1)).min(64),
        Op::Binary(Binary::Shl) => (of(0) + count().unwrap_or(0)).min(64),
        Op::Binary(Binary::UShr | Binary::SShr) => count().map_or(0, |count| of(0).saturating_sub(count)),
        Op::Widen => of(0),
        _ => 0,
    }
}

fn binary(op: Binary, ty: Type, a: u64, b: u64, constant: Option<u64>) -> Option<u64> {
    let never_negative = |max: u64| max <= ty.ones() >> 1;
    let count = constant.map(|count| count as u32 % ty.bits());
    match op {
        Binary::Add => a.checked_add(b),
        Binary::Mul => a.checked_mul(b),
        Binary::Shl => a.checked_mul(1 << count?),
        Binary::And | Binary::UMin => Some(a.min(b)),
        Binary::Or | Binary::Xor => Some(u64::MAX.checked_shr((a | b).leading_zeros()).unwrap_or(0)),
        Binary::UShr => Some(a >> count.unwrap_or(0)),
        Binary::UDiv => Some(a),
        Binary::URem => Some(a.min(b.saturating_sub(1))),
        Binary::UMulHigh => Some(((u128::from(a) * u128::from(b)) >> ty.bits()) as u64),
        Binary::UMax => Some(a.max(b)),
        Binary::SMax if never_negative(a.min(b)) => Some(a.max(b).min(ty.ones() >> 1)),
        _ => None,
    }
}
