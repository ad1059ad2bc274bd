//! Rewrites an instruction to something simpler. Every rule keeps the result's bits.

use super::eval::{decode, evaluate};
use super::*;

pub fn simplify(b: &Builder, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    if let Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Convert(_) | Op::Fma = op
        && let Some(constants) = args.iter().map(|&arg| b.as_constant(arg)).collect::<Option<SmallVec<[u64; 3]>>>()
        && let Some(bits) = evaluate(op, ty, b.type_of(args[0]), &constants)
    {
        return Some(b.constant(ty, bits));
    }
    let is_constant = |value| b.as_constant(value).is_some();
    match op {
        Op::Const(bits) => Some(b.constant(ty, bits)),
        Op::Unary(op) => unary(b, op, args[0]),
        Op::Binary(op) if op.commutes() && is_constant(args[0]) && !is_constant(args[1]) => {
            Some(b.binary(op, args[1], args[0]))
        }
        Op::Binary(op) if ty.is_float() => float_binary(b, op, ty, args[0], args[1]),
        Op::Binary(op) => match b.as_constant(args[1]) {
            Some(constant) => with_constant(b, op, ty, args[0], constant),
            None => integer_binary(b, op, ty, args[0], args[1]),
        },
        Op::Compare(op) => compare(b, op, args[0], args[1]),
        Op::Convert(op) => convert(b, op, ty, args[0]),
        Op::Fma => {
            (0..2).find(|&one| float_constant(b, args[one]) == Some(1.0)).map(|one| b.fadd(args[1 - one], args[2]))
        }
        Op::Select => select(b, ty, args[0], args[1], args[2]),
        Op::Widen | Op::Permute(_) | Op::Shuffle | Op::QuadFirst | Op::Any if is_constant(args[0]) => Some(args[0]),
        Op::Widen if b.op_of(args[0]) == Op::Widen => Some(args[0]),
        Op::Any if b.op_of(args[0]) == Op::Widen => Some(b.any(b.arg_of(args[0], 0))),
        Op::Rare if !b.is_at_start_of_arm() => Some(b.zero(ty)),
        Op::QuadIndex if b.lanes() == 4 => Some(b.int(0)),
        Op::LaneInQuad if b.lanes() == 4 => Some(b.lane_index()),
        Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) => drop_check(b, op, access, ty, args),
        _ => None,
    }
}

fn operands(b: &Builder, value: Value, op: Binary) -> Option<(Value, Value)> {
    (b.op_of(value) == Op::Binary(op)).then(|| (b.arg_of(value, 0), b.arg_of(value, 1)))
}

/// Matches `x op constant`.
fn constant_operand(b: &Builder, value: Value, op: Binary) -> Option<(Value, u64)> {
    let (x, constant) = operands(b, value, op)?;
    Some((x, b.as_constant(constant)?))
}

fn float_constant(b: &Builder, value: Value) -> Option<f64> {
    decode(b.type_of(value), b.as_constant(value)?)
}

fn never_negative(b: &Builder, value: Value) -> bool {
    b.max_of(value) <= b.type_of(value).ones() >> 1
}

fn unary(b: &Builder, op: Unary, a: Value) -> Option<Value> {
    use Unary::*;
    let inner = |index| b.arg_of(a, index);
    match (op, b.op_of(a)) {
        (Not, Op::Unary(Not)) | (Neg, Op::Unary(Neg)) | (FNeg, Op::Unary(FNeg)) => Some(inner(0)),
        (FAbs, Op::Unary(FNeg | FAbs)) => Some(b.fabs(inner(0))),
        (Abs, _) if never_negative(b, a) => Some(a),
        (Floor | Ceil | Trunc | RoundEven, Op::Unary(Floor | Ceil | Trunc | RoundEven)) => Some(a),
        (Not, Op::Compare(compare)) => match compare {
            Compare::Eq => Some(b.ne(inner(0), inner(1))),
            Compare::Ne => Some(b.eq(inner(0), inner(1))),
            Compare::ULe => Some(b.ult(inner(1), inner(0))),
            Compare::SLe => Some(b.slt(inner(1), inner(0))),
            Compare::FEq => Some(b.fne(inner(0), inner(1))),
            Compare::FNe => Some(b.feq(inner(0), inner(1))),
            // Vectors have no "less or equal" for integers, while a negation is often free.
            Compare::ULt | Compare::SLt | Compare::FLt | Compare::FLe => None,
        },
        _ => None,
    }
}

fn float_binary(b: &Builder, op: Binary, ty: Type, x: Value, y: Value) -> Option<Value> {
    let constant = float_constant(b, y)?;
    let is_power_of_two = constant.to_bits() << 12 == 0 && (1e-30..1e30).contains(&constant.abs());
    match op {
        Binary::FMul | Binary::LooseMul | Binary::FDiv if constant == 1.0 => Some(x),
        Binary::LooseAdd | Binary::LooseSub if constant == 0.0 => Some(x),
        Binary::FDiv if is_power_of_two => Some(b.fmul(x, (1.0 / constant).value(b, ty))),
        _ => None,
    }
}

fn integer_binary(b: &Builder, op: Binary, ty: Type, x: Value, y: Value) -> Option<Value> {
    use Binary::*;
    let unsigned = |op| (never_negative(b, x) && never_negative(b, y)).then(|| b.binary(op, x, y));
    match op {
        And | Or | UMin | UMax | SMin | SMax if x == y => Some(x),
        Sub | Xor if x == y => Some(b.zero(ty)),
        Sub if b.as_constant(x) == Some(0) => Some(b.neg(y)),
        Or if let (Some((x, first)), Some((same, second))) =
            (constant_operand(b, x, And), constant_operand(b, y, And))
            && x == same =>
        {
            Some(b.and(x, first | second))
        }
        // Constants move to the outside of sums, where they become displacements.
        Add | Sub => match (constant_operand(b, x, Add), constant_operand(b, y, Add)) {
            (Some((x, constant)), _) => Some(b.add(b.binary(op, x, y), constant)),
            (_, Some((y, constant))) => Some(b.binary(op, b.binary(op, x, y), constant)),
            _ => None,
        },
        SDiv => unsigned(UDiv),
        SRem => unsigned(URem),
        SMin => unsigned(UMin),
        SShr if never_negative(b, x) => Some(b.ushr(x, y)),
        _ => None,
    }
}

fn with_constant(b: &Builder, op: Binary, ty: Type, x: Value, constant: u64) -> Option<Value> {
    use Binary::*;
    let max = b.max_of(x);
    let ones = ty.ones();
    let y = || b.constant(ty, constant);
    let inner = |op| constant_operand(b, x, op);
    let positive = (1..=ones >> 1).contains(&constant);
    Some(match op {
        Shl | UShr | SShr if constant >= ty.bits().into() => b.binary(op, x, constant % u64::from(ty.bits())),
        Add | Sub | Or | Xor | Shl | UShr | SShr | UMax if constant == 0 => x,
        Mul | UDiv | SDiv if constant == 1 => x,
        Mul | And | UMin if constant == 0 => y(),
        Or if constant == ones => y(),
        Xor if constant == ones => b.not(x),
        And if max <= constant && constant.wrapping_add(1) & constant == 0 => x,
        UMin if max <= constant => x,
        URem if max < constant => x,
        UDiv if max < constant => b.zero(ty),
        UShr if max >> constant == 0 => b.zero(ty),
        SMax if constant == 0 && never_negative(b, x) => x,
        Sub => b.add(x, constant.wrapping_neg()),
        Add | Mul | And | Or | Xor | UMin if let Some((x, first)) = inner(op) => {
            b.binary(op, x, b.binary(op, b.constant(ty, first), constant))
        }
        Mul | Shl if let Some((x, addend)) = inner(Add) => {
            b.add(b.binary(op, x, constant), b.binary(op, b.constant(ty, addend), constant))
        }
        Shl | UShr if let Some((x, first)) = inner(op).filter(|(_, first)| first + constant < ty.bits().into()) => {
            b.binary(op, x, first + constant)
        }
        And if b.zero_bits_of(x) >= u64::BITS - constant.leading_zeros() => b.zero(ty),
        Shl if let Some((x, first)) =
            inner(UShr).filter(|&(x, first)| first <= constant.min(b.zero_bits_of(x).into())) =>
        {
            b.shl(x, constant - first)
        }
        Shl if let Some((x, _)) = inner(UShr).filter(|&(_, first)| first == constant) => b.and(x, ones << constant),
        UShr if let Some((x, addend)) = inner(Add).filter(|&(x, addend)| shifts_apart(b, x, addend, constant)) => {
            b.add(b.ushr(x, constant), addend >> constant)
        }
        And | Shl | UShr | SShr
            if ty == Type::I32
                && let Some(x) = bits::only(b, x, wanted_bits(op, constant as u32)) =>
        {
            b.binary(op, x, constant)
        }
        Mul if constant.is_power_of_two() => b.shl(x, constant.ilog2()),
        UDiv if constant.is_power_of_two() => b.ushr(x, constant.ilog2()),
        URem if constant.is_power_of_two() => b.and(x, constant - 1),
        UDiv if ty == Type::I32 && constant > 0 => divide(b, x, constant),
        URem if ty == Type::I32 && constant > 0 => b.sub(x, b.mul(b.udiv(x, constant), constant)),
        SDiv | SRem if positive && !never_negative(b, x) && ty == Type::I32 => {
            let sign = b.sshr(x, 31);
            let unsigned = if op == SDiv { UDiv } else { URem };
            b.sub(b.xor(b.binary(unsigned, b.abs(x), constant), sign), sign)
        }
        Or if ty != Type::Bool && b.zero_bits_of(x) >= u64::BITS - constant.leading_zeros() && constant < 1 << 12 => {
            b.add(x, constant)
        }
        SDiv | SRem | SMin => return integer_binary(b, op, ty, x, y()),
        SShr if never_negative(b, x) => b.ushr(x, constant),
        _ => return None,
    })
}

/// Whether `(x + addend) >> count` is the sum of the two shifted alone.
fn shifts_apart(b: &Builder, x: Value, addend: u64, count: u64) -> bool {
    let never_wraps = b.max_of(x).checked_add(addend).is_some_and(|max| max <= b.type_of(x).ones());
    never_wraps && u64::from(addend.trailing_zeros().max(b.zero_bits_of(x))) >= count
}

/// The bits of its first operand that a mask or a shift looks at.
fn wanted_bits(op: Binary, constant: u32) -> u32 {
    match op {
        Binary::And => constant,
        Binary::Shl => u32::MAX >> constant,
        _ => u32::MAX << constant,
    }
}

/// Divides 32 bits by a constant that is no power of two, by multiplying with its reciprocal.
fn divide(b: &Builder, x: Value, divisor: u64) -> Value {
    let shift = divisor.ilog2();
    let reciprocal = |shift: u32| (1u128 << (32 + shift)).div_ceil(divisor.into());
    let error = reciprocal(shift) * u128::from(divisor) - (1 << (32 + shift));
    if error * u128::from(b.max_of(x)) < 1 << (32 + shift) {
        return b.ushr(b.binary(Binary::UMulHigh, x, reciprocal(shift) as u64), shift);
    }
    // The exact reciprocal has 33 bits, so its top one is added separately.
    let high = b.binary(Binary::UMulHigh, x, reciprocal(shift + 1) as u64);
    b.ushr(b.add(b.ushr(b.sub(x, high), 1), high), shift)
}

fn compare(b: &Builder, op: Compare, x: Value, y: Value) -> Option<Value> {
    use Compare::*;
    let ty = b.type_of(x);
    let above = |value, other| b.as_constant(value).is_some_and(|constant| constant > b.max_of(other));
    let at_least = |value, other| b.as_constant(value).is_some_and(|constant| constant >= b.max_of(other));
    let is_zero = |value| b.as_constant(value) == Some(0);
    Some(match op {
        FEq | FNe | FLt | FLe => return None,
        _ if x == y => b.bool(matches!(op, Eq | ULe | SLe)),
        Eq if ty == Type::Bool => b.not(b.xor(x, y)),
        Ne if ty == Type::Bool => b.xor(x, y),
        Eq | Ne if above(y, x) => b.bool(op == Ne),
        // A condition that was turned into a number and back.
        Eq | Ne
            if b.op_of(x) == Op::Select
                && [y, b.arg_of(x, 1), b.arg_of(x, 2)].iter().all(|&v| b.as_constant(v).is_some()) =>
        {
            b.select(b.arg_of(x, 0), b.compare(op, b.arg_of(x, 1), y), b.compare(op, b.arg_of(x, 2), y))
        }
        ULt if above(y, x) => b.bool(true),
        ULt if at_least(x, y) || is_zero(y) => b.bool(false),
        ULe if at_least(y, x) || is_zero(x) => b.bool(true),
        ULe if above(x, y) => b.bool(false),
        SLt if never_negative(b, x) && never_negative(b, y) => return compare(b, ULt, x, y),
        SLe if never_negative(b, x) && never_negative(b, y) => return compare(b, ULe, x, y),
        _ => return None,
    })
}

fn convert(b: &Builder, op: Convert, ty: Type, a: Value) -> Option<Value> {
    use Convert::*;
    match (op, b.op_of(a)) {
        (Bitcast | FloatResize | ZeroExtend | SignExtend | Truncate, _) if b.type_of(a) == ty => Some(a),
        (Bitcast, Op::Convert(Bitcast)) | (Truncate, Op::Convert(ZeroExtend | SignExtend)) => Some(b.arg_of(a, 0)),
        (HalfToFloat, _) => bits::only(b, a, u16::MAX.into()).map(|bits| b.half_to_float(bits)),
        (UnsignedToFloat, _) if never_negative(b, a) => Some(b.convert(SignedToFloat, ty, a)),
        _ => None,
    }
}

fn select(b: &Builder, ty: Type, condition: Value, x: Value, y: Value) -> Option<Value> {
    let under_same = |value| b.op_of(value) == Op::Select && b.arg_of(value, 0) == condition;
    Some(match (b.as_constant(condition), b.as_constant(x), b.as_constant(y)) {
        (Some(0), ..) => y,
        (Some(_), ..) => x,
        _ if x == y => x,
        _ if b.op_of(condition) == Op::Unary(Unary::Not) => b.select(b.arg_of(condition, 0), y, x),
        _ if y == condition => b.and(condition, x),
        _ if x == condition => b.or(condition, y),
        (_, Some(1), _) if ty == Type::Bool => b.or(condition, y),
        (_, _, Some(0)) if ty == Type::Bool => b.and(condition, x),
        (_, Some(0), _) if ty == Type::Bool => b.and(b.not(condition), y),
        (_, _, Some(1)) if ty == Type::Bool => b.or(b.not(condition), x),
        _ if under_same(x) => b.select(condition, b.arg_of(x, 1), y),
        _ if under_same(y) => b.select(condition, x, b.arg_of(y, 2)),
        _ => return None,
    })
}

/// An access that is known to be inside its limit in every lane needs no check.
fn drop_check(b: &Builder, op: Op, access: Access, ty: Type, args: &[Value]) -> Option<Value> {
    let limit = b.as_constant(args[2]).filter(|_| access.bounds == Bounds::Checked)?;
    let end = b.max_of(args[1]) + u64::from(access.span());
    (end <= limit.min(i32::MAX as u64)).then(|| {
        let mut args = Values::from(args);
        args[2] = b.int(0);
        b.emit(op.with_access(Access { bounds: Bounds::Trusted, ..access }), ty, &args)
    })
}
