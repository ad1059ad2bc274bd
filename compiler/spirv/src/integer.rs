//! Integer and logical instructions.

use super::ensure;
use super::instruction::{Computed, Operation, single};
use super::module::Words;
use super::translator::{Numbers, Translator, zip};
use super::types::{Class, Scalar};
use rspirv::spirv::Op;
use scoria_ir::Result;
use scoria_ir::{Binary, Builder, Compare, Convert, Type, Unary, Value, Values};

/// The low `count` bits, which may be all of them.
fn low_bits(b: &Builder, ty: Type, count: Value) -> Value {
    let ones = b.constant(ty, u64::MAX);
    b.select(b.ult(count, ty.bits()), b.not(b.shl(ones, count)), ones)
}

fn reverse_bits(b: &Builder, mut value: Value, bits: u32) -> Value {
    for distance in (0..bits.ilog2()).map(|step| 1u32 << step) {
        let lower_of_each_pair = u64::MAX / ((1 << distance) + 1);
        let (low, high) = (b.and(value, lower_of_each_pair), b.and(b.ushr(value, distance), lower_of_each_pair));
        value = b.or(b.shl(low, distance), high);
    }
    value
}

/// Takes the sign of the divisor.
fn signed_modulo(b: &Builder, x: Value, y: Value) -> Value {
    let is_positive = |divisor: u64| divisor.is_power_of_two() && divisor <= b.type_of(y).ones() >> 1;
    if let Some(divisor) = b.as_constant(y).filter(|&divisor| is_positive(divisor)) {
        return b.and(x, divisor - 1);
    }
    let rest = b.srem(x, y);
    b.select(b.and(b.ne(rest, 0), b.slt(b.xor(rest, y), 0)), b.add(rest, y), rest)
}

/// The dot product of the four bytes of two words, each signed or not.
fn packed_dot(b: &Builder, words: [(Value, bool); 2]) -> Value {
    let halves = |(word, is_signed), shift: u32| {
        b.binary(if is_signed { Binary::SShr16 } else { Binary::UShr16 }, b.shl(word, shift), 8)
    };
    let [even, odd] = [8, 0].map(|shift| b.binary(Binary::Dot16, halves(words[0], shift), halves(words[1], shift)));
    b.add(even, odd)
}

impl Translator<'_> {
    /// Applies a function to the first `N` operands, sign-extended if they count as signed, and wraps its integers.
    pub fn map_integers<const N: usize>(
        &self,
        args: Words,
        are_signed: bool,
        function: impl Fn([Value; N]) -> Value,
    ) -> Result<Values> {
        let operands = self.operands::<N>(args, Self::integers)?;
        let scalar = operands[0].scalar;
        zip(operands.each_ref(), |values| {
            let result =
                function(if are_signed { values.map(|value| self.sign_extended(scalar, value)) } else { values });
            if self.b.type_of(result) == Type::Bool { result } else { self.wrapped(scalar, result) }
        })
    }

    pub fn integer_op(&mut self, operation: &Operation) -> Computed {
        let b = self.b;
        let args = operation.args;
        let unsigned = |op| self.map_integers(args, false, |[x, y]| b.binary(op, x, y));
        let signed = |op| self.map_integers(args, true, |[x, y]| b.binary(op, x, y));
        let is_signed = |op| matches!(op, Compare::SLt | Compare::SLe);
        let compare = |op| self.map_integers(args, is_signed(op), |[x, y]| b.compare(op, x, y));
        let reversed = |op| self.map_integers(args, is_signed(op), |[x, y]| b.compare(op, y, x));
        let bools = |index| self.numbers_of(Class::Bool, args.at(index)?);
        let logical = |op| zip([&bools(0)?, &bools(1)?], |[x, y]| b.binary(op, x, y));
        Ok(Some(match operation.op {
            Op::IAdd => unsigned(Binary::Add)?,
            Op::ISub => unsigned(Binary::Sub)?,
            Op::IMul => unsigned(Binary::Mul)?,
            Op::UDiv => unsigned(Binary::UDiv)?,
            Op::UMod => unsigned(Binary::URem)?,
            Op::SDiv => signed(Binary::SDiv)?,
            Op::SRem => signed(Binary::SRem)?,
            Op::SMod => self.map_integers(args, true, |[x, y]| signed_modulo(b, x, y))?,
            Op::SNegate => self.map_integers(args, false, |[x]| b.neg(x))?,
            Op::Not => self.map_integers(args, false, |[x]| b.not(x))?,
            Op::BitwiseAnd => unsigned(Binary::And)?,
            Op::BitwiseOr => unsigned(Binary::Or)?,
            Op::BitwiseXor => unsigned(Binary::Xor)?,
            Op::ShiftLeftLogical => self.shift(Binary::Shl, args)?,
            Op::ShiftRightLogical => self.shift(Binary::UShr, args)?,
            Op::ShiftRightArithmetic => self.shift(Binary::SShr, args)?,

            Op::IEqual => compare(Compare::Eq)?,
            Op::INotEqual => compare(Compare::Ne)?,
            Op::ULessThan => compare(Compare::ULt)?,
            Op::ULessThanEqual => compare(Compare::ULe)?,
            Op::SLessThan => compare(Compare::SLt)?,
            Op::SLessThanEqual => compare(Compare::SLe)?,
            Op::UGreaterThan => reversed(Compare::ULt)?,
            Op::UGreaterThanEqual => reversed(Compare::ULe)?,
            Op::SGreaterThan => reversed(Compare::SLt)?,
            Op::SGreaterThanEqual => reversed(Compare::SLe)?,

            Op::LogicalAnd => logical(Binary::And)?,
            Op::LogicalOr => logical(Binary::Or)?,
            Op::LogicalNotEqual => logical(Binary::Xor)?,
            Op::LogicalEqual => logical(Binary::Xor)?.into_iter().map(|x| b.not(x)).collect(),
            Op::LogicalNot => bools(0)?.map(|x| b.not(x)),
            Op::Any => single(bools(0)?.values.into_iter().fold(b.bool(false), |any, x| b.or(any, x))),
            Op::All => single(bools(0)?.values.into_iter().fold(b.bool(true), |all, x| b.and(all, x))),

            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => self.with_high_part(operation)?,
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => self.bit_field(operation)?,
            Op::BitReverse => {
                let base = self.integers(args.at(0)?)?;
                base.map(|x| reverse_bits(b, x, base.scalar.bits))
            }
            Op::BitCount => {
                let to = operation.ty.scalar()?;
                self.integers(args.at(0)?)?.map(|x| self.wrapped(to, b.unary(Unary::CountOnes, x)))
            }
            Op::SDot | Op::SDotAccSat => single(self.integer_dot(operation, [true, true])?),
            Op::UDot | Op::UDotAccSat => single(self.integer_dot(operation, [false, false])?),
            Op::SUDot | Op::SUDotAccSat => single(self.integer_dot(operation, [true, false])?),
            _ => return Ok(None),
        }))
    }

    fn shift(&self, op: Binary, args: Words) -> Result<Values> {
        let Numbers { scalar, values } = self.integers(args.at(0)?)?;
        let counts = self.integers(args.at(1)?)?;
        let shifted = |(value, count)| {
            let value = if op == Binary::SShr { self.sign_extended(scalar, value) } else { value };
            self.wrapped(scalar, self.b.binary(op, value, self.b.low_half(count)))
        };
        Ok(values.into_iter().zip(counts.values).map(shifted).collect())
    }

    /// The low parts, and then the high ones.
    fn with_high_part(&self, &Operation { op, args, .. }: &Operation) -> Result<Values> {
        let b = self.b;
        let scalar = self.integers(args.at(0)?)?.scalar;
        let flag = |holds| b.select(holds, b.constant(scalar.ir(), 1), 0);
        let low = |[x, y]: [Value; 2]| match op {
            Op::IAddCarry => b.add(x, y),
            Op::ISubBorrow => b.sub(x, y),
            _ => b.mul(x, y),
        };
        let high = |[x, y]: [Value; 2]| match op {
            Op::IAddCarry => flag(b.ult(self.wrapped(scalar, b.add(x, y)), x)),
            Op::ISubBorrow => flag(b.ult(x, y)),
            _ if scalar.bits < 32 => b.ushr(b.mul(x, y), scalar.bits),
            Op::UMulExtended => b.binary(Binary::UMulHigh, x, y),
            _ => b.binary(Binary::SMulHigh, x, y),
        };
        let mut values = self.map_integers(args, false, low)?;
        values.extend(self.map_integers(args, op == Op::SMulExtended, high)?);
        Ok(values)
    }

    fn bit_field(&self, &Operation { op, args, .. }: &Operation) -> Result<Values> {
        let b = self.b;
        let ty = self.integers(args.at(0)?)?.scalar.ir();
        let range = args.skip(if op == Op::BitFieldInsert { 2 } else { 1 });
        let offset = self.index(range.at(0)?)?;
        let count = self.index(range.at(1)?)?;
        let mask = low_bits(b, ty, count);
        match op {
            Op::BitFieldInsert => self.map_integers(args, false, |[base, insert]| {
                b.or(b.and(base, b.not(b.shl(mask, offset))), b.shl(b.and(insert, mask), offset))
            }),
            Op::BitFieldUExtract => self.map_integers(args, false, |[base]| b.and(b.ushr(base, offset), mask)),
            _ => self.map_integers(args, false, |[base]| {
                let unused = b.sub(ty.bits(), count);
                b.select(b.eq(count, 0), 0, b.sshr(b.shl(base, b.sub(unused, offset)), unused))
            }),
        }
    }

    fn integer_dot(&self, Operation { op, ty, args, .. }: &Operation, signed: [bool; 2]) -> Result<Value> {
        let b = self.b;
        let to = ty.scalar()?;
        let operands = self.operands::<2>(*args, Self::integers)?;
        ensure!(to.class == Class::Integer, "the result is no integer");
        let widened = |value, from: Scalar, is_signed| match is_signed {
            true if to.bits == 64 => b.convert(Convert::SignExtend, Type::I64, self.sign_extended(from, value)),
            true => b.low_half(self.sign_extended(from, value)),
            false if to.bits == 64 => b.zero_extend(value),
            false => b.low_half(value),
        };
        let from = operands[0].scalar;
        let products = zip(operands.each_ref(), |[x, y]| match (operands[0].values.len(), from.bits) {
            (1, 32) => widened(packed_dot(b, [(x, signed[0]), (y, signed[1])]), from, true),
            _ => b.mul(widened(x, from, signed[0]), widened(y, from, signed[1])),
        })?;
        let sum = products.into_iter().fold(b.zero(to.ir()), |sum, product| b.add(sum, product));
        if matches!(op, Op::SDot | Op::UDot | Op::SUDot) {
            return Ok(self.wrapped(to, sum));
        }
        let accumulator = self.integers(args.at(2)?)?;
        ensure!(accumulator.scalar.bits == to.bits, "the accumulator has a wrong size");
        Ok(self.wrapped(to, self.saturating_add(to, signed[0], sum, accumulator.values[0])))
    }

    /// Only `y` has been wrapped to `scalar`.
    fn saturating_add(&self, scalar: Scalar, is_signed: bool, x: Value, y: Value) -> Value {
        let b = self.b;
        let most = scalar.ones() >> 1;
        match (is_signed, scalar.bits < 32) {
            (false, true) => b.umin(b.add(x, y), scalar.ones()),
            (false, false) => b.add(b.umin(x, b.not(y)), y),
            (true, true) => b.sclamp(b.add(x, self.sign_extended(scalar, y)), !most, most),
            (true, false) => b.add(b.sclamp(x, b.sub(!most, b.smin(y, 0)), b.sub(most, b.smax(y, 0))), y),
        }
    }
}
