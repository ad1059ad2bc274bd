//! The extended instructions of GLSL.std.450.

use super::float::{Arithmetic, extreme_number};
use super::instruction::Operation;
use super::interface::Interpolant;
use super::module::Words;
use super::translator::{Numbers, Translator, zip};
use super::{ensure, unsupported};
use rspirv::spirv::GlslStd450Op as Glsl;
use scoria_ir::{Binary, Builder, Type, Unary, Value, Values};
use scoria_ir::{Result, math};

/// Whole powers up to this one are multiplied out, which is also right for the negative bases that programs pass.
const MAX_MULTIPLIED_POWER: f32 = 128.0;

/// The number of mantissa bits and the exponent's bias.
fn float_format(ty: Type) -> (u32, i32) {
    if ty == Type::F64 { (52, 1023) } else { (23, 127) }
}

fn power_of_two(b: &Builder, ty: Type, exponent: Value) -> Value {
    let (mantissa_bits, bias) = float_format(ty);
    let field = b.add(exponent, bias);
    b.bitcast(ty, b.shl(if ty == Type::F64 { b.zero_extend(field) } else { field }, mantissa_bits))
}

fn ldexp(b: &Builder, x: Value, exponent: Value) -> Value {
    let ty = b.type_of(x);
    let (_, bias) = float_format(b.type_of(x));
    // Three normal factors take any float to any other.
    let steps = (0..3).scan(exponent, |rest, _| {
        let step = b.sclamp(*rest, 1 - bias, bias);
        *rest = b.sub(*rest, step);
        Some(step)
    });
    steps.fold(x, |scaled, step| b.fmul(scaled, power_of_two(b, ty, step)))
}

/// A denormal times 2^64, or any other float as it is; and the power of two that this applied.
fn normalised(b: &Builder, x: Value) -> (Value, Value) {
    const SHIFT: i32 = 64;
    let smallest = power_of_two(b, b.type_of(x), b.int(1 - float_format(b.type_of(x)).1));
    let is_denormal = b.flt(b.fabs(x), smallest);
    (b.select(is_denormal, b.fmul(x, 2f64.powi(SHIFT)), x), b.select(is_denormal, SHIFT, 0))
}

/// The significand and the exponent.
fn frexp(b: &Builder, x: Value) -> (Value, Value) {
    let ty = b.type_of(x);
    let (mantissa_bits, bias) = float_format(b.type_of(x));
    let (x, shift) = normalised(b, x);
    let exponent = b.sub(b.sub(b.low_half(b.ushr(b.bits(b.fabs(x)), mantissa_bits)), bias - 1), shift);
    let exponent_field = (2 * bias as u64 + 1) << mantissa_bits;
    let significand = b.bitcast(ty, b.or(b.and(b.bits(x), !exponent_field), (bias as u64 - 1) << mantissa_bits));
    let is_zero = b.feq(x, 0);
    (b.select(is_zero, x, significand), b.select(is_zero, 0, exponent))
}

fn pow(b: &Builder, x: Value, y: Value) -> Value {
    match b.as_constant(y).map(|bits| f32::from_bits(bits as u32)) {
        Some(0.5) => b.sqrt(x),
        Some(power) if power.fract() == 0.0 && (1.0..=MAX_MULTIPLIED_POWER).contains(&power) => {
            let power = power as u32;
            (0..power.ilog2()).rev().fold(x, |product, bit| {
                let square = b.fmul(product, product);
                if power >> bit & 1 == 1 { b.fmul(square, x) } else { square }
            })
        }
        _ => math::pow(b, x, y),
    }
}

fn atan2(Arithmetic { b, is_strict }: Arithmetic, y: Value, x: Value) -> Value {
    if !is_strict {
        return math::atan2(b, y, x);
    }
    // Two infinities have no ratio, but count as a diagonal.
    let [y_is_infinite, x_is_infinite] = [y, x].map(|leg| b.feq(b.fabs(leg), f32::INFINITY));
    let [y, x] = [y, x].map(|leg| b.select(b.and(y_is_infinite, x_is_infinite), b.fclamp(leg, -1, 1), leg));
    math::atan2(b, y, x)
}

/// Takes negative zero to be less than positive zero.
fn strict_extreme(b: &Builder, extreme: Binary, x: Value, y: Value) -> Value {
    let of_equals = b.binary(if extreme == Binary::FMin { Binary::Or } else { Binary::And }, b.bits(x), b.bits(y));
    b.select(b.feq(x, y), b.bitcast(b.type_of(x), of_equals), extreme_number(b, extreme, x, y))
}

fn smooth_step(f: Arithmetic, [low, high, x]: [Value; 3]) -> Value {
    let t = f.b.fclamp(f.b.fdiv(f.sub(x, low), f.sub(high, low)), 0, 1);
    f.mul(f.mul(t, t), f.sub(3, f.mul(t, 2)))
}

/// The index of the highest bit that is set, or -1.
pub fn highest_bit(b: &Builder, x: Value) -> Value {
    b.sub(b.type_of(x).bits() - 1, b.unary(Unary::LeadingZeros, x))
}

impl Translator<'_> {
    pub fn glsl_op(&mut self, op: Glsl, operation: &Operation) -> Result<Values> {
        let args = operation.args;
        let at = match op {
            Glsl::InterpolateAtCentroid => Interpolant::Centroid,
            Glsl::InterpolateAtSample => Interpolant::Sample(self.index(args.at(1)?)?),
            Glsl::InterpolateAtOffset => Interpolant::Offset(self.singles(args.at(1)?)?.first()?),
            Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => return self.split_floats(op, operation),
            _ if let Some(values) = self.geometric_op(op, operation)? => return Ok(values),
            _ if let Some(values) = self.pack_op(op, args)? => return Ok(values),
            _ => return self.componentwise(op, args, self.arithmetic(operation)),
        };
        self.interpolate(&*self.place(args.at(0)?)?, at)
    }

    fn componentwise(&self, op: Glsl, args: Words, f: Arithmetic) -> Result<Values> {
        let b = self.b;
        let unary = |function: &dyn Fn(Value) -> Value| Result::<_>::Ok(self.floats(args.at(0)?)?.map(function));
        let exact = |function: &dyn Fn(Value) -> Value| Result::<_>::Ok(self.exact_floats(args.at(0)?)?.map(function));
        let library = |function: fn(&Builder, Value) -> Value| {
            Result::<_>::Ok(self.singles(args.at(0)?)?.map(|x| function(b, x)))
        };
        let binary =
            |function: &dyn Fn([Value; 2]) -> Value| zip(self.operands(args, Self::floats)?.each_ref(), function);
        let ternary =
            |function: &dyn Fn([Value; 3]) -> Value| zip(self.operands(args, Self::floats)?.each_ref(), function);
        // Vulkan has the factor rounded to the operand's own type.
        let scaled = |factor: f64| match self.floats(args.at(0)?)?.scalar.is_half() {
            true => unary(&|x| f.mul(x, self.rounded_half(b.float(factor as f32)))),
            false => unary(&|x| f.mul(x, factor)),
        };

        let extreme = |which, x, y| match (f.is_strict, op) {
            (true, _) => strict_extreme(b, which, x, y),
            (false, Glsl::NMin | Glsl::NMax | Glsl::NClamp) => extreme_number(b, which, x, y),
            (false, _) => b.binary(which, x, y),
        };
        let logarithm = |x| match self.floats.has_denormals {
            true => {
                let (x, shift) = normalised(b, x);
                b.fsub(math::log2(b, x), b.to_float(shift))
            }
            false => math::log2(b, x),
        };
        match op {
            Glsl::Round | Glsl::RoundEven => exact(&|x| b.round_even(x)),
            Glsl::Trunc => exact(&|x| b.trunc(x)),
            Glsl::Floor => exact(&|x| b.floor(x)),
            Glsl::Ceil => exact(&|x| b.ceil(x)),
            Glsl::Fract => exact(&|x| b.fsub(x, b.floor(x))),
            Glsl::FSign => exact(&|x| math::times_sign(b, b.select(b.flt(0, b.fabs(x)), 1, b.zero(b.type_of(x))), x)),
            Glsl::FAbs => unary(&|x| b.fabs(x)),
            Glsl::Radians => scaled(1f64.to_radians()),
            Glsl::Degrees => scaled(1f64.to_degrees()),
            Glsl::Sqrt => unary(&|x| b.sqrt(x)),
            Glsl::InverseSqrt => unary(&|x| b.fdiv(1, b.sqrt(x))),

            Glsl::Sin => library(math::sin),
            Glsl::Cos => library(math::cos),
            Glsl::Tan => library(math::tan),
            Glsl::Asin => library(math::asin),
            Glsl::Acos => library(math::acos),
            Glsl::Atan => library(math::atan),
            Glsl::Sinh => library(math::sinh),
            Glsl::Cosh => library(math::cosh),
            Glsl::Tanh => library(math::tanh),
            Glsl::Asinh => library(math::asinh),
            Glsl::Acosh => library(math::acosh),
            Glsl::Atanh => library(math::atanh),
            Glsl::Exp => library(math::exp),
            Glsl::Exp2 => library(math::exp2),
            Glsl::Log => Ok(self.singles(args.at(0)?)?.map(|x| b.fmul(logarithm(x), std::f32::consts::LN_2))),
            Glsl::Log2 => Ok(self.singles(args.at(0)?)?.map(logarithm)),
            Glsl::Atan2 => zip(self.operands(args, Self::singles)?.each_ref(), |[y, x]| atan2(f, y, x)),
            Glsl::Pow => zip(self.operands(args, Self::singles)?.each_ref(), |[x, y]| pow(b, x, y)),

            Glsl::FMin | Glsl::NMin => binary(&|[x, y]| extreme(Binary::FMin, x, y)),
            Glsl::FMax | Glsl::NMax => binary(&|[x, y]| extreme(Binary::FMax, x, y)),
            Glsl::FClamp | Glsl::NClamp => {
                ternary(&|[x, low, high]| extreme(Binary::FMin, extreme(Binary::FMax, x, low), high))
            }
            // This form gives each end exactly.
            Glsl::FMix => ternary(&|[x, y, share]| f.mad(y, share, f.mul(x, f.sub(1, share)))),
            Glsl::Fma => ternary(&|[x, y, z]| b.fma(x, y, z)),
            Glsl::SmoothStep => ternary(&|operands| smooth_step(f, operands)),
            Glsl::Step => zip(self.operands(args, Self::exact_floats)?.each_ref(), |[edge, x]| {
                b.select(b.flt(x, edge), b.zero(b.type_of(x)), 1)
            }),
            Glsl::Ldexp => {
                let all = self.floats(args.at(0)?)?;
                let Numbers { scalar, values: exponents } = self.integers(args.at(1)?)?;
                let bounded = |exponent| {
                    b.low_half(b.sclamp(self.sign_extended(scalar, exponent), i16::MIN as i32, i16::MAX as i32))
                };
                Ok(all.values.into_iter().zip(exponents).map(|(x, exponent)| ldexp(b, x, bounded(exponent))).collect())
            }

            Glsl::SAbs => self.map_integers(args, true, |[x]| b.abs(x)),
            Glsl::SSign => self.map_integers(args, true, |[x]| b.sclamp(x, -1, 1)),
            Glsl::UMin => self.map_integers(args, false, |[x, y]| b.umin(x, y)),
            Glsl::UMax => self.map_integers(args, false, |[x, y]| b.umax(x, y)),
            Glsl::SMin => self.map_integers(args, true, |[x, y]| b.smin(x, y)),
            Glsl::SMax => self.map_integers(args, true, |[x, y]| b.smax(x, y)),
            Glsl::UClamp => self.map_integers(args, false, |[x, low, high]| b.umin(b.umax(x, low), high)),
            Glsl::SClamp => self.map_integers(args, true, |[x, low, high]| b.sclamp(x, low, high)),
            Glsl::FindILsb => {
                self.map_integers(args, false, |[x]| b.select(b.eq(x, 0), -1, b.unary(Unary::TrailingZeros, x)))
            }
            Glsl::FindUMsb => self.map_integers(args, false, |[x]| highest_bit(b, x)),
            Glsl::FindSMsb => self.map_integers(args, true, |[x]| highest_bit(b, b.smax(x, b.not(x)))),
            _ => Err(unsupported!("the GLSL.std.450 instruction {op:?}")),
        }
    }

    /// The second results go through a pointer, or into the second member of a structure.
    fn split_floats(&mut self, op: Glsl, Operation { ty, args, .. }: &Operation) -> Result<Values> {
        let b = self.b;
        let all = self.exact_floats(args.at(0)?)?;
        let target = matches!(op, Glsl::Modf | Glsl::Frexp).then(|| self.place(args.at(1)?)).transpose()?;
        let second = target.as_ref().map_or_else(|| ty.part(1).map(|(ty, _)| ty), |place| Ok(&place.ty))?;
        let scalar = second.scalar()?;
        let split = |x| match op {
            Glsl::Modf | Glsl::ModfStruct => {
                let fraction = b.select(b.feq(b.fabs(x), f32::INFINITY), 0, b.fabs(b.fsub(x, b.trunc(x))));
                (math::times_sign(b, fraction, x), b.trunc(x))
            }
            _ => {
                let (significand, exponent) = frexp(b, x);
                (significand, self.resized_signed(scalar, exponent))
            }
        };
        let (mut firsts, seconds): (Values, Values) = all.values.into_iter().map(split).unzip();
        ensure!(self.fits(&seconds, second)?, "the second result does not fit its type");
        match target {
            Some(place) => self.store(&place, &seconds)?,
            None => firsts.extend(seconds),
        }
        Ok(firsts)
    }
}
