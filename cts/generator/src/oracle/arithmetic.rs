//! Scalar operations, as SPIR-V and Vulkan define them.

use rspirv::spirv::{GlslStd450Op as Glsl, Op};

use super::{Outcome, Value, require};
use crate::setup::Type;

/// A float result is predictable unless it is infinite, a NaN, or so small that it may be flushed.
fn rounded(ty: Type, number: f64) -> Value {
    let smallest_normal = match ty {
        Type::F16 => half::f16::MIN_POSITIVE.to_f64(),
        Type::F32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    let bits = ty.encode(number);
    (ty.decode(bits).is_finite() && (number == 0.0 || number.abs() >= smallest_normal)).then_some(bits)
}

/// Whether some operands leave the result undefined, so that unknown ones cannot be allowed.
pub fn is_partial(op: Op) -> bool {
    use Op::*;
    let shifts = [ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic];
    shifts.contains(&op) || matches!(op, UDiv | UMod | SDiv | SRem | SMod | ConvertFToS | ConvertFToU)
}

/// `from` is the type of the first operand.
pub fn core(op: Op, ty: Type, from: Type, operands: [u64; 4]) -> Outcome<Value> {
    if from.is_float() { float(op, ty, from, operands) } else { integer(op, ty, from, operands) }
}

fn integer(op: Op, ty: Type, from: Type, [a, b, c, d]: [u64; 4]) -> Outcome<Value> {
    let [signed_a, signed_b] = [a, b].map(|bits| from.signed(bits));
    let width = u64::from(from.bits());
    let field = |count: u64| (1u64 << count) - 1;
    match op {
        Op::UDiv | Op::UMod => require(b != 0, "division by zero")?,
        Op::SDiv => require(b != 0 && signed_b != -1, "a signed division that may overflow")?,
        Op::SRem | Op::SMod => require(signed_a >= 0 && signed_b > 0, "a remainder of negative numbers")?,
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => require(b < width, "a long shift")?,
        Op::BitFieldUExtract | Op::BitFieldSExtract => require(b + c <= width, "a field past the word")?,
        Op::BitFieldInsert => require(c + d <= width, "a field past the word")?,
        _ => {}
    }
    let bits = match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a / b,
        Op::UMod | Op::SRem | Op::SMod => a % b,
        Op::SDiv => (signed_a / signed_b) as u64,
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor | Op::LogicalNotEqual => a ^ b,
        Op::ShiftLeftLogical => a << b,
        Op::ShiftRightLogical => a >> b,
        Op::ShiftRightArithmetic => (signed_a >> b) as u64,
        Op::BitCount => a.count_ones().into(),
        Op::BitReverse => a.reverse_bits() >> (64 - width),
        Op::BitFieldUExtract => a >> b & field(c),
        Op::BitFieldSExtract if c == 0 => 0,
        Op::BitFieldSExtract => ((a << (64 - b - c)) as i64 >> (64 - c)) as u64,
        Op::BitFieldInsert => a & !(field(d) << c) | (b & field(d)) << c,
        Op::UMulExtended => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::SMulExtended => ((i128::from(signed_a) * i128::from(signed_b)) >> width) as u64,
        Op::IAddCarry => (a.wrapping_add(b) & from.ones() < a).into(),
        Op::ISubBorrow | Op::ULessThan => (a < b).into(),
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual => (a != b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        Op::Select if a != 0 => b,
        Op::Select => c,
        Op::UConvert => a,
        Op::SConvert => signed_a as u64,
        Op::ConvertUToF => return Ok(rounded(ty, a as f64).filter(|_| a < 1 << 53)),
        Op::ConvertSToF => return Ok(rounded(ty, signed_a as f64).filter(|_| signed_a.unsigned_abs() < 1 << 53)),
        _ => unreachable!("{op:?} is not generated for integers"),
    };
    Ok(Some(bits & ty.ones()))
}

/// A double has more than twice the digits of a single or a half, so rounding a sum or a product twice does no harm.
fn float(op: Op, ty: Type, from: Type, operands: [u64; 4]) -> Outcome<Value> {
    let [a, b, ..] = operands.map(|bits| from.decode(bits));
    let truth = |holds: bool| Some(holds.into());
    Ok(match op {
        Op::FAdd => rounded(ty, a + b),
        Op::FSub => rounded(ty, a - b),
        Op::FMul => rounded(ty, a * b),
        Op::FNegate => rounded(ty, -a),
        // Narrowing may round either way.
        Op::FConvert => rounded(ty, a).filter(|&bits| ty.decode(bits) == a),
        Op::FOrdEqual | Op::FUnordEqual => truth(a == b),
        Op::FOrdNotEqual | Op::FUnordNotEqual => truth(a != b),
        Op::FOrdLessThan | Op::FUnordLessThan => truth(a < b),
        Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => truth(a >= b),
        Op::ConvertFToU => {
            require(a >= 0.0 && a < ty.ones() as f64, "a float outside the integer's range")?;
            Some(a as u64)
        }
        Op::ConvertFToS => {
            require(a.abs() < (ty.ones() / 2) as f64, "a float outside the integer's range")?;
            Some(a as i64 as u64 & ty.ones())
        }
        _ => None,
    })
}

pub fn glsl(op: Glsl, ty: Type, operands: [u64; 4]) -> Outcome<Value> {
    if ty.is_float() {
        let [a, b, c, _] = operands.map(|bits| ty.decode(bits));
        require(op != Glsl::FClamp || b <= c, "an empty clamp")?;
        let number = match op {
            Glsl::FAbs => a.abs(),
            Glsl::Floor => a.floor(),
            Glsl::Ceil => a.ceil(),
            Glsl::Trunc => a.trunc(),
            Glsl::RoundEven => a.round_ties_even(),
            Glsl::FSign if a == 0.0 => 0.0,
            Glsl::FSign => a.signum(),
            Glsl::FMin => a.min(b),
            Glsl::FMax => a.max(b),
            Glsl::FClamp => a.clamp(b, c),
            Glsl::Step => f64::from(b >= a),
            _ => return Ok(None),
        };
        return Ok(rounded(ty, number));
    }
    let [a, b, c, _] = operands;
    let [signed_a, signed_b, signed_c, _] = operands.map(|bits| ty.signed(bits));
    let highest_bit = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
    require((op != Glsl::UClamp || b <= c) && (op != Glsl::SClamp || signed_b <= signed_c), "an empty clamp")?;
    let bits = match op {
        Glsl::UMin => a.min(b),
        Glsl::UMax => a.max(b),
        Glsl::UClamp => a.clamp(b, c),
        Glsl::SMin => signed_a.min(signed_b) as u64,
        Glsl::SMax => signed_a.max(signed_b) as u64,
        Glsl::SClamp => signed_a.clamp(signed_b, signed_c) as u64,
        Glsl::SAbs => signed_a.unsigned_abs(),
        Glsl::SSign => signed_a.signum() as u64,
        Glsl::FindILsb => highest_bit(a & a.wrapping_neg()),
        Glsl::FindUMsb => highest_bit(a),
        Glsl::FindSMsb => highest_bit(signed_a.max(!signed_a) as u64),
        _ => unreachable!("{op:?} is not generated for integers"),
    };
    Ok(Some(bits & ty.ones()))
}

/// What an atomic leaves in memory, or how a subgroup operation joins two lanes.
pub fn combine(op: Op, ty: Type, a: u64, b: u64) -> u64 {
    let bits = match op {
        Op::AtomicIAdd | Op::GroupNonUniformIAdd => a.wrapping_add(b),
        Op::AtomicISub => a.wrapping_sub(b),
        Op::GroupNonUniformIMul => a.wrapping_mul(b),
        Op::AtomicUMin | Op::GroupNonUniformUMin => a.min(b),
        Op::AtomicUMax | Op::GroupNonUniformUMax => a.max(b),
        Op::AtomicSMin | Op::GroupNonUniformSMin => ty.signed(a).min(ty.signed(b)) as u64,
        Op::AtomicSMax | Op::GroupNonUniformSMax => ty.signed(a).max(ty.signed(b)) as u64,
        Op::AtomicAnd | Op::GroupNonUniformBitwiseAnd => a & b,
        Op::AtomicOr | Op::GroupNonUniformBitwiseOr => a | b,
        Op::AtomicXor | Op::GroupNonUniformBitwiseXor => a ^ b,
        Op::AtomicExchange | Op::AtomicCompareExchange => b,
        _ => unreachable!("{op:?} combines nothing"),
    };
    bits & ty.ones()
}
