//! Evaluates operations on constants, to the bit as compiled code does.

use super::*;

/// The result's bits, or `None` if they depend on the CPU or on its floating-point mode.
pub fn evaluate(op: Op, ty: Type, operand_type: Type, args: &[u64]) -> Option<u64> {
    let float = |index: usize| decode(operand_type, args[index]);
    let signed = |index: usize| sign_extend(operand_type, args[index]);
    let bits = match op {
        Op::Unary(op) => unary(op, ty, args[0])?,
        Op::Binary(op) if ty.is_float() => float_binary(op, ty, float(0)?, float(1)?)?,
        Op::Binary(op) => integer_binary(op, ty, args[0], args[1])?,
        // `mul_add` would call the C library, and MinGW's rounds twice.
        Op::Fma if ty == Type::F32 => {
            encode(ty, libm::fmaf(float(0)? as f32, float(1)? as f32, float(2)? as f32).into())?
        }
        Op::Fma => encode(ty, libm::fma(float(0)?, float(1)?, float(2)?))?,
        Op::Compare(op) => u64::from(match op {
            Compare::Eq => args[0] == args[1],
            Compare::Ne => args[0] != args[1],
            Compare::ULt => args[0] < args[1],
            Compare::ULe => args[0] <= args[1],
            Compare::SLt => signed(0) < signed(1),
            Compare::SLe => signed(0) <= signed(1),
            Compare::FEq => float(0)? == float(1)?,
            Compare::FNe => float(0)? != float(1)?,
            Compare::FLt => float(0)? < float(1)?,
            Compare::FLe => float(0)? <= float(1)?,
        }),
        Op::Convert(op) => match (op, ty) {
            (Convert::Bitcast | Convert::ZeroExtend | Convert::Truncate, _) => args[0],
            (Convert::SignExtend, _) => signed(0) as u64,
            (Convert::SignedToFloat, Type::F32) => (signed(0) as f32).to_bits().into(),
            (Convert::SignedToFloat, _) => (signed(0) as f64).to_bits(),
            (Convert::UnsignedToFloat, Type::F32) => (args[0] as f32).to_bits().into(),
            (Convert::UnsignedToFloat, _) => (args[0] as f64).to_bits(),
            (Convert::FloatToSigned, Type::I32) => float(0)? as i32 as u64,
            (Convert::FloatToSigned, _) => float(0)? as i64 as u64,
            (Convert::FloatToUnsigned, Type::I32) => (float(0)? as u32).into(),
            (Convert::FloatToUnsigned, _) => float(0)? as u64,
            (Convert::FloatToSignedInRange, Type::I32) => i32::try_from(float(0)? as i64).ok()? as u64,
            (Convert::FloatToSignedInRange, _) => i64::try_from(float(0)? as i128).ok()? as u64,
            (Convert::HalfToFloat, _) => half::f16::from_bits(args[0] as u16).to_f32_const().to_bits().into(),
            (Convert::FloatToHalf, _) => {
                let half = half::f16::from_f32_const(f32::from_bits(args[0] as u32));
                (half.to_bits() & if half.is_nan() { 0xfe00 } else { 0xffff }).into()
            }
            (Convert::FloatResize, _) => encode(ty, float(0)?)?,
            // Its last bit depends on whether the CPU has FMA.
            (Convert::SrgbToFloat(_), _) => return None,
        },
        _ => return None,
    };
    Some(bits & ty.ones())
}

pub fn sign_extend(ty: Type, bits: u64) -> i64 {
    let unused = 64 - ty.bits();
    (bits << unused) as i64 >> unused
}

/// A float that means the same in every floating-point mode.
pub fn decode(ty: Type, bits: u64) -> Option<f64> {
    let single = f32::from_bits(bits as u32);
    let (value, subnormal) = match ty {
        Type::F32 => (single.into(), single.is_subnormal()),
        _ => (f64::from_bits(bits), f64::from_bits(bits).is_subnormal()),
    };
    (!subnormal && !value.is_nan()).then_some(value)
}

/// Rounding a double again is exact for the basic operations on singles.
fn encode(ty: Type, value: f64) -> Option<u64> {
    let bits = if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() };
    decode(ty, bits).map(|_| bits)
}

fn unary(op: Unary, ty: Type, a: u64) -> Option<u64> {
    let sign = 1 << (ty.bits() - 1);
    let float = |function: fn(f64) -> f64| encode(ty, function(decode(ty, a)?));
    Some(match op {
        Unary::Not => !a,
        Unary::Neg => a.wrapping_neg(),
        Unary::Abs => sign_extend(ty, a).unsigned_abs(),
        Unary::CountOnes => a.count_ones().into(),
        Unary::LeadingZeros => (a.leading_zeros() - (64 - ty.bits())).into(),
        Unary::TrailingZeros => a.trailing_zeros().min(ty.bits()).into(),
        Unary::Bytes(pattern) => u32::from_le_bytes(
            pattern.map(|byte| (a as u32).to_le_bytes().get(usize::from(byte)).copied().unwrap_or(0)),
        )
        .into(),
        Unary::FNeg => a ^ sign,
        Unary::FAbs => a & !sign,
        Unary::Sqrt => float(f64::sqrt)?,
        Unary::Floor => float(f64::floor)?,
        Unary::Ceil => float(f64::ceil)?,
        Unary::Trunc => float(f64::trunc)?,
        Unary::RoundEven => float(f64::round_ties_even)?,
    })
}

fn float_binary(op: Binary, ty: Type, a: f64, b: f64) -> Option<u64> {
    let value = match op {
        Binary::FAdd | Binary::LooseAdd => a + b,
        Binary::FSub | Binary::LooseSub => a - b,
        Binary::FMul | Binary::LooseMul => a * b,
        Binary::FDiv => a / b,
        Binary::FMin if a < b => a,
        Binary::FMax if a > b => a,
        Binary::FMin | Binary::FMax => b,
        _ => return None,
    };
    encode(ty, value)
}

fn integer_binary(op: Binary, ty: Type, a: u64, b: u64) -> Option<u64> {
    let signed_a = sign_extend(ty, a);
    let signed_b = sign_extend(ty, b);
    let signed_divisor = if signed_b == 0 { 1 } else { signed_b };
    let count = b as u32 % ty.bits();
    let half = |bits: u64, index: u32| i64::from((bits >> (16 * index)) as i16);
    let halves = |function: &dyn Fn(i64, i64) -> i64| {
        (0..2).map(|index| u64::from(function(half(a, index), half(b, index)) as u16) << (16 * index)).sum()
    };
    Some(match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::UMulHigh => ((u128::from(a) * u128::from(b)) >> ty.bits()) as u64,
        Binary::SMulHigh => ((i128::from(signed_a) * i128::from(signed_b)) >> ty.bits()) as u64,
        Binary::UDiv => a / b.max(1),
        Binary::URem => a % b.max(1),
        Binary::SDiv => signed_a.wrapping_div(signed_divisor) as u64,
        Binary::SRem => signed_a.wrapping_rem(signed_divisor) as u64,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << count,
        Binary::UShr => a >> count,
        Binary::SShr => (signed_a >> count) as u64,
        Binary::UMin => a.min(b),
        Binary::UMax => a.max(b),
        Binary::SMin => signed_a.min(signed_b) as u64,
        Binary::SMax => signed_a.max(signed_b) as u64,
        Binary::Add16 => halves(&|a, b| a + b),
        Binary::Sub16 => halves(&|a, b| a - b),
        Binary::Mul16 => halves(&|a, b| a * b),
        Binary::SShr16 => halves(&|a, _| i64::from(a as i16 >> (count % 16))),
        Binary::UShr16 => halves(&|a, _| i64::from(a as u16 >> (count % 16))),
        Binary::MulRound16 => halves(&|a, b| (a * b + 0x4000) >> 15),

        Binary::Dot16 => (half(a, 0) * half(b, 0) + half(a, 1) * half(b, 1)) as u64,
        _ => return None,
    })
}
