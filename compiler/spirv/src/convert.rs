//! Conversions, and how numbers that the IR has no type for are held.

use super::instruction::{Computed, Operation};
use super::translator::{Numbers, Translator};
use super::types::{Class, Scalar};
use super::{ensure, unsupported};
use rspirv::spirv::{Decoration, FPRoundingMode, Op};
use scoria_ir::{Convert, Type, Value, Values};
use scoria_ir::{Result, math};

/// What a single that is known to be exactly a half was made from.
#[derive(Clone, Copy)]
pub enum HalfOrigin {
    Bits(Value),
    Rounded(Value),
}

impl Translator<'_> {
    /// An integer of any IR type, cut or zero-extended to `scalar`.
    pub fn wrapped(&self, scalar: Scalar, value: Value) -> Value {
        let b = self.b;
        match scalar.bits {
            64 => b.zero_extend(value),
            32 => b.low_half(value),
            _ => b.and(b.low_half(value), scalar.ones()),
        }
    }

    /// A narrow integer as a signed `I32`. Others stay as they are.
    pub fn sign_extended(&self, scalar: Scalar, value: Value) -> Value {
        let unused = 32u32.saturating_sub(scalar.bits);
        if unused == 0 { value } else { self.b.sshr(self.b.shl(value, unused), unused) }
    }

    /// Halves are rounded only where it shows, since rounding costs more than the arithmetic.
    pub fn rounded_half(&self, value: Value) -> Value {
        let mut origins = self.floats.half_origins.borrow_mut();
        if origins.contains_key(&value) {
            return value;
        }
        let rounded = math::round_to_half(self.b, value);
        if self.b.as_constant(rounded).is_none() {
            origins.insert(rounded, HalfOrigin::Rounded(value));
        }
        rounded
    }

    /// The number that has these zero-extended bits in memory.
    pub fn decode_bits(&self, scalar: Scalar, bits: Value) -> Value {
        let b = self.b;
        match scalar.class {
            Class::Bool => b.ne(bits, 0),
            _ if scalar.is_half() => {
                let value = b.half_to_float(bits);
                self.floats.half_origins.borrow_mut().insert(value, HalfOrigin::Bits(bits));
                value
            }
            _ => b.bitcast(scalar.ir(), bits),
        }
    }

    /// The opposite of [`Translator::decode_bits`].
    pub fn encode_bits(&self, scalar: Scalar, value: Value) -> Value {
        let b = self.b;
        match scalar.class {
            Class::Bool => b.select(value, 1, 0),
            _ if scalar.is_half() => match self.floats.half_origins.borrow().get(&value) {
                Some(&HalfOrigin::Bits(bits)) => bits,
                Some(&HalfOrigin::Rounded(precise)) => b.float_to_half(precise),
                None => b.float_to_half(value),
            },
            _ => b.bits(value),
        }
    }

    /// The bits of a number as interfaces and images take them, with narrow ones widened to 32.
    pub fn widened_bits(&self, scalar: Scalar, value: Value) -> Value {
        self.b.bits(match scalar {
            _ if scalar.is_half() => self.rounded_half(value),
            Scalar { signed: true, .. } => self.sign_extended(scalar, value),
            _ => value,
        })
    }

    /// The opposite of [`Translator::widened_bits`].
    pub fn widened_value(&self, scalar: Scalar, bits: Value) -> Result<Value> {
        ensure!(scalar.ir().bits() == self.b.type_of(bits).bits(), "a number has a wrong size");
        Ok(if scalar.class == Class::Integer { self.wrapped(scalar, bits) } else { self.b.bitcast(scalar.ir(), bits) })
    }

    pub fn conversion(&mut self, operation: &Operation) -> Computed {
        let b = self.b;
        let Operation { op, ty, args, .. } = operation;
        let target = |class| {
            let to = ty.scalar()?;
            ensure!(to.class == class, "the result is no {class:?}");
            Ok(to)
        };
        Ok(Some(match op {
            Op::ConvertFToU | Op::ConvertFToS => {
                let to = target(Class::Integer)?;
                let convert = if *op == Op::ConvertFToU { Convert::FloatToUnsigned } else { Convert::FloatToSigned };
                self.exact_floats(args.at(0)?)?.map(|x| self.wrapped(to, b.convert(convert, to.ir(), x)))
            }
            Op::ConvertSToF | Op::ConvertUToF => {
                let (from, to) = (self.integers(args.at(0)?)?, target(Class::Float)?);
                from.map(|x| match op {
                    Op::ConvertSToF => b.convert(Convert::SignedToFloat, to.ir(), self.sign_extended(from.scalar, x)),
                    _ => b.convert(Convert::UnsignedToFloat, to.ir(), x),
                })
            }
            Op::UConvert | Op::ConvertPtrToU | Op::ConvertUToPtr => {
                let to = target(Class::Integer)?;
                self.integers(args.at(0)?)?.map(|x| self.wrapped(to, x))
            }
            Op::SConvert => {
                let (from, to) = (self.integers(args.at(0)?)?, target(Class::Integer)?);
                from.map(|x| self.resized_signed(to, self.sign_extended(from.scalar, x)))
            }
            Op::FConvert => self.resize_floats(operation, target(Class::Float)?)?,
            Op::QuantizeToF16 => self.singles(args.at(0)?)?.map(|x| {
                let rounded = math::round_to_half(b, x);
                let is_denormal = b.flt(b.fabs(rounded), half::f16::MIN_POSITIVE.to_f32());
                b.select(is_denormal, b.bitcast(Type::F32, math::sign_bit(b, x)), rounded)
            }),
            Op::Bitcast => self.reinterpret(&self.numbers(args.at(0)?)?, ty.scalar()?)?,
            _ => return Ok(None),
        }))
    }

    /// A signed `I32` or `I64`, cut or sign-extended to `scalar`.
    pub fn resized_signed(&self, scalar: Scalar, value: Value) -> Value {
        if scalar.bits == 64 {
            self.b.convert(Convert::SignExtend, Type::I64, value)
        } else {
            self.wrapped(scalar, value)
        }
    }

    fn resize_floats(&self, operation: &Operation, to: Scalar) -> Result<Values> {
        let b = self.b;
        let from = self.exact_floats(operation.args.at(0)?)?;
        if !to.is_half() {
            return Ok(from.map(|x| b.convert(Convert::FloatResize, to.ir(), x)));
        }
        let mode = self.module.decorations(operation.id).get(Decoration::FPRoundingMode);
        match mode.and_then(FPRoundingMode::from_u32).unwrap_or(FPRoundingMode::RTE) {
            FPRoundingMode::RTE => Ok(from.map(|x| self.rounded_half(self.single_rounded_to_odd(x)))),
            FPRoundingMode::RTZ => Ok(from.map(|x| math::truncate_to_half(b, self.single_rounded_to_odd(x)))),
            other => Err(unsupported!("the rounding mode {other:?}")),
        }
    }

    /// Rounding this again gives what rounding the double would.
    fn single_rounded_to_odd(&self, value: Value) -> Value {
        let b = self.b;
        if b.type_of(value) == Type::F32 {
            return value;
        }
        let nearest = b.convert(Convert::FloatResize, Type::F32, value);
        let back = b.convert(Convert::FloatResize, Type::F64, nearest);
        let truncated = b.sub(b.bits(nearest), b.select(b.flt(b.fabs(value), b.fabs(back)), 1, 0));
        b.bitcast(Type::F32, b.or(truncated, b.select(b.fne(back, value), 1, 0)))
    }

    /// The same bits as numbers of another type, the lowest first.
    pub fn reinterpret(&self, from: &Numbers, to: Scalar) -> Result<Values> {
        ensure!(from.scalar.class != Class::Bool && to.class != Class::Bool, "a Boolean has no bits");
        let b = self.b;
        let bits = from.map(|x| self.encode_bits(from.scalar, x));
        let integer = Scalar { class: Class::Integer, ..to };
        let regrouped: Values = match (to.bits / from.scalar.bits) as usize {
            0 => {
                let shifts = (0..from.scalar.bits).step_by(to.bits as usize);
                let pieces = bits.iter().flat_map(|&whole| shifts.clone().map(move |shift| (whole, shift)));
                pieces.map(|(whole, shift)| self.wrapped(integer, b.ushr(whole, shift))).collect()
            }
            pieces => {
                let add = |whole, (index, &piece): (u32, &Value)| {
                    b.or(whole, b.shl(self.wrapped(integer, piece), index * from.scalar.bits))
                };
                bits.chunks_exact(pieces).map(|pieces| (0..).zip(pieces).fold(b.zero(integer.ir()), add)).collect()
            }
        };
        Ok(regrouped.into_iter().map(|bits| self.decode_bits(to, bits)).collect())
    }
}
