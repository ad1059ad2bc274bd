//! Float arithmetic, comparisons and derivatives.

use super::convert::HalfOrigin;
use super::ensure;
use super::instruction::{Computed, Operation};
use super::module::Id;
use super::translator::{Numbers, Translator, zip};
use super::types::Class;
use rspirv::spirv::{Decoration, FPFastMathMode, Op};
use rustc_hash::FxHashMap;
use scoria_ir::Result;
use scoria_ir::shader::Stage;
use scoria_ir::{Binary, Builder, Operand, Type, Value};
use std::cell::RefCell;

#[derive(Default)]
pub struct FloatState {
    /// The sizes whose zeroes, infinities and NaNs must be kept, each as its own bit.
    pub strict_sizes: u32,
    pub has_denormals: bool,
    pub half_origins: RefCell<FxHashMap<Value, HalfOrigin>>,
}

/// Float operations that may be fused, unless they are strict.
#[derive(Clone, Copy)]
pub struct Arithmetic<'a> {
    pub b: &'a Builder,
    pub is_strict: bool,
}

impl Arithmetic<'_> {
    pub fn add(self, x: impl Operand, y: impl Operand) -> Value {
        self.b.binary(if self.is_strict { Binary::FAdd } else { Binary::LooseAdd }, x, y)
    }

    pub fn sub(self, x: impl Operand, y: impl Operand) -> Value {
        self.b.binary(if self.is_strict { Binary::FSub } else { Binary::LooseSub }, x, y)
    }

    pub fn mul(self, x: impl Operand, y: impl Operand) -> Value {
        self.b.binary(if self.is_strict { Binary::FMul } else { Binary::LooseMul }, x, y)
    }

    /// `x * y + z`
    pub fn mad(self, x: Value, y: Value, z: Value) -> Value {
        if self.is_strict { self.add(self.mul(x, y), z) } else { self.b.fma(x, y, z) }
    }

    pub fn dot(self, pairs: impl IntoIterator<Item = (Value, Value)>) -> Value {
        let mut pairs = pairs.into_iter();
        let (x, y) = pairs.next().expect("a vector has a component");
        pairs.fold(self.mul(x, y), |sum, (x, y)| self.mad(x, y, sum))
    }
}

/// Whether a fast-math mode lacks something that the loose operations rely on.
fn forbids_shortcuts(allowed: u32) -> bool {
    use FPFastMathMode as Mode;
    !Mode::from_bits_retain(allowed).contains(Mode::NOT_NAN | Mode::NOT_INF | Mode::NSZ | Mode::ALLOW_CONTRACT)
}

/// The smaller or the larger, and the other one if either is a NaN.
pub fn extreme_number(b: &Builder, extreme: Binary, x: Value, y: Value) -> Value {
    b.select(b.fne(y, y), x, b.binary(extreme, x, y))
}

/// Which invocations of a workgroup make a quad.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DerivativeGroup {
    /// Two by two.
    Quads,
    /// Four with consecutive indices.
    Linear,
}

/// The two lanes of a quad whose difference each lane takes.
#[derive(Clone, Copy)]
pub struct Derivative {
    later: [u8; 4],
    earlier: [u8; 4],
}

impl Derivative {
    pub const COARSE: [Derivative; 2] =
        [Derivative { later: [1; 4], earlier: [0; 4] }, Derivative { later: [2; 4], earlier: [0; 4] }];
    const FINE: [Derivative; 2] = [
        Derivative { later: [1, 1, 3, 3], earlier: [0, 0, 2, 2] },
        Derivative { later: [2, 3, 2, 3], earlier: [0, 1, 0, 1] },
    ];

    pub fn of(self, b: &Builder, x: Value) -> Value {
        b.fsub(b.quad_permute(x, self.later), b.quad_permute(x, self.earlier))
    }
}

impl<'a> Translator<'a> {
    pub fn preserve_denormals(&mut self) {
        self.floats.has_denormals = true;
        self.b.preserve_denormals();
    }

    pub fn has_derivatives(&self) -> bool {
        self.info.stage == Stage::Fragment || self.derivative_group.is_some()
    }

    pub fn default_fast_math(&mut self, bits: u32, allowed: u32) {
        if forbids_shortcuts(allowed) {
            self.floats.strict_sizes |= bits;
        }
    }

    /// Whether each step must be rounded on its own, and special values must be kept.
    pub fn is_strict(&self, operation: &Operation) -> bool {
        let decorations = self.module.decorations(operation.id);
        operation.ty.scalar().is_ok_and(|scalar| self.floats.strict_sizes & scalar.bits != 0)
            || decorations.has(Decoration::NoContraction)
            || decorations.get(Decoration::FPFastMathMode).is_some_and(forbids_shortcuts)
    }

    pub fn arithmetic(&self, operation: &Operation) -> Arithmetic<'a> {
        Arithmetic { b: self.b, is_strict: self.is_strict(operation) }
    }

    /// Halves among these may have more precision than a half.
    pub fn floats(&self, id: Id) -> Result<Numbers> {
        self.numbers_of(Class::Float, id)
    }

    pub fn exact_floats(&self, id: Id) -> Result<Numbers> {
        let numbers = self.floats(id)?;
        Ok(if numbers.scalar.is_half() {
            Numbers { values: numbers.map(|x| self.rounded_half(x)), ..numbers }
        } else {
            numbers
        })
    }

    /// Floats that are held as `F32`.
    pub fn singles(&self, id: Id) -> Result<Numbers> {
        let numbers = self.floats(id)?;
        ensure!(numbers.scalar.ir() == Type::F32, "%{id} cannot be a double");
        Ok(numbers)
    }

    pub fn float_op(&mut self, operation: &Operation) -> Computed {
        let b = self.b;
        let args = operation.args;
        let binary = |function: &dyn Fn(Arithmetic, Value, Value) -> Value| {
            let arithmetic = self.arithmetic(operation);
            let operands = self.operands(args, if arithmetic.is_strict { Self::exact_floats } else { Self::floats })?;
            zip(operands.each_ref(), |[x, y]| function(arithmetic, x, y))
        };
        let exact = |function: &dyn Fn(Value, Value) -> Value| {
            zip(self.operands(args, Self::exact_floats)?.each_ref(), |[x, y]| function(x, y))
        };
        let derived = |function: &dyn Fn(Value) -> Value| {
            ensure!(self.has_derivatives(), "this shader has no derivatives");
            Result::<_>::Ok(self.floats(args.at(0)?)?.map(function))
        };
        let width = |[x, y]: [Derivative; 2], value| b.fadd(b.fabs(x.of(b, value)), b.fabs(y.of(b, value)));
        let differ = |x, y| b.or(b.flt(x, y), b.flt(y, x));
        Ok(Some(match operation.op {
            Op::FAdd => binary(&|f, x, y| f.add(x, y))?,
            Op::FSub => binary(&|f, x, y| f.sub(x, y))?,
            Op::FMul => binary(&|f, x, y| f.mul(x, y))?,
            Op::FDiv => binary(&|_, x, y| b.fdiv(x, y))?,
            Op::FMod => exact(&|x, y| b.fma(b.floor(b.fdiv(x, y)), b.fneg(y), x))?,
            Op::FRem => exact(&|x, y| b.fma(b.trunc(b.fdiv(x, y)), b.fneg(y), x))?,
            Op::FNegate => self.floats(args.at(0)?)?.map(|x| b.fneg(x)),
            Op::IsNan => self.floats(args.at(0)?)?.map(|x| b.fne(x, x)),
            Op::IsInf => self.exact_floats(args.at(0)?)?.map(|x| b.feq(b.fabs(x), f32::INFINITY)),

            Op::FOrdEqual => exact(&|x, y| b.feq(x, y))?,
            Op::FUnordNotEqual => exact(&|x, y| b.fne(x, y))?,
            Op::FOrdNotEqual => exact(&differ)?,
            Op::FUnordEqual => exact(&|x, y| b.not(differ(x, y)))?,
            Op::FOrdLessThan => exact(&|x, y| b.flt(x, y))?,
            Op::FOrdGreaterThan => exact(&|x, y| b.flt(y, x))?,
            Op::FOrdLessThanEqual => exact(&|x, y| b.fle(x, y))?,
            Op::FOrdGreaterThanEqual => exact(&|x, y| b.fle(y, x))?,
            Op::FUnordLessThan => exact(&|x, y| b.not(b.fle(y, x)))?,
            Op::FUnordGreaterThan => exact(&|x, y| b.not(b.fle(x, y)))?,
            Op::FUnordLessThanEqual => exact(&|x, y| b.not(b.flt(y, x)))?,
            Op::FUnordGreaterThanEqual => exact(&|x, y| b.not(b.flt(x, y)))?,

            Op::DPdx | Op::DPdxFine => derived(&|x| Derivative::FINE[0].of(b, x))?,
            Op::DPdy | Op::DPdyFine => derived(&|x| Derivative::FINE[1].of(b, x))?,
            Op::Fwidth | Op::FwidthFine => derived(&|x| width(Derivative::FINE, x))?,
            Op::DPdxCoarse => derived(&|x| Derivative::COARSE[0].of(b, x))?,
            Op::DPdyCoarse => derived(&|x| Derivative::COARSE[1].of(b, x))?,
            Op::FwidthCoarse => derived(&|x| width(Derivative::COARSE, x))?,
            _ => return Ok(None),
        }))
    }
}
