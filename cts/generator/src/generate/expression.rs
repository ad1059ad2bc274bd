//! Expressions. Constants and repeated parts are likely, since those are what a compiler's rewrites look for.

use rspirv::spirv::{GlslStd450Op as Glsl, Op};

use super::{Class, Generator};
use crate::program::{Builtin, Expression, Kind};
use crate::setup::{Stage, TEXTURES, Type};
use crate::textures::SMALLEST_SIDE;

/// An integer that depends on every bit of a value.
pub fn as_integer(value: Expression, ty: Type) -> Expression {
    match value.ty {
        from if from == ty => value,
        Type::Bool => Kind::Core(Op::Select).of(ty, [value, Expression::constant(ty, 1), Expression::constant(ty, 0)]),
        from if from.is_float() => as_integer(Kind::FloatBits.of(from.unsigned(), [value]), ty),
        Type::U64 => {
            let folded = value.clone().by_constant(Op::ShiftRightLogical, 32).binary(Op::IAdd, value);
            Kind::Core(Op::UConvert).of(ty, [folded])
        }
        _ => Kind::Core(Op::UConvert).of(ty, [value]),
    }
}

fn clamp(value: Expression, low: f64, high: f64) -> Expression {
    let ty = value.ty;
    Kind::Glsl(Glsl::FClamp).of(ty, [value, Expression::float(ty, low), Expression::float(ty, high)])
}

impl Generator {
    pub(super) fn bits(&mut self, ty: Type) -> u64 {
        if ty.is_float() {
            let number = match self.rng.u32(..3) {
                0 => self.pick(&[0.0, 1.0, -1.0, 0.5, 2.0, 4.0]),
                1 => f64::from(self.rng.i32(-40..40)) / 4.0,
                _ => (self.rng.f64() * 8.0 + 0.25) * self.pick(&[1.0, -1.0]),
            };
            return ty.encode(number);
        }
        let power = 1u64 << self.rng.u32(..ty.bits());
        let bits = match self.rng.u32(..10) {
            0..=2 => self.rng.u64(..10),
            3 => power,
            4 => power - 1,
            5 => self.pick(&[u64::MAX, ty.ones() >> 1, !(ty.ones() >> 1), power.wrapping_neg()]),
            6 => self.rng.u64(..300),
            _ => self.rng.u64(..),
        };
        bits & ty.ones()
    }

    fn constant(&mut self, ty: Type) -> Expression {
        Expression::constant(ty, self.bits(ty))
    }

    /// A builtin that differs between invocations, and its largest value.
    pub(super) fn varying_builtin(&mut self) -> (Builtin, u32) {
        let axis = self.pick(&[0, 0, 1, 2]);
        let groups = self.setup.groups.get(axis).unwrap_or(&1);
        let mut counts = vec![(Builtin::Id, self.setup.invocations()); 2];
        if self.setup.stage == Stage::Compute {
            counts.push((Builtin::LocalIndex, self.setup.group_size()));
            counts.push((Builtin::LocalId(axis), self.setup.size[axis]));
            counts.push((Builtin::GlobalId(axis), self.setup.size[axis] * groups));
        } else if self.setup.stage == Stage::Fragment && axis < 2 {
            counts.push((Builtin::GlobalId(axis), self.setup.size[axis]));
        }
        let (builtin, count) = self.pick(&counts);
        (builtin, count - 1)
    }

    pub(super) fn expression(&mut self, ty: Type, class: Class, depth: u32) -> Expression {
        if depth == 0 {
            return self.leaf(ty, class);
        }
        if self.one_in(6) {
            let fitting = self.scope.earlier.iter().filter(|(used, earlier)| *used <= class && earlier.ty == ty);
            if let Some((_, earlier)) = self.rng.choice(fitting.collect::<Vec<_>>()) {
                return earlier.clone();
            }
        }
        let inner = if self.one_in(3) { self.rng.u32(..depth) } else { depth - 1 };
        let expression = if self.one_in(12) {
            let condition = self.expression(Type::Bool, class, inner.max(1));
            Kind::Core(Op::Select).of(ty, [condition, self.operand(ty, class, inner), self.operand(ty, class, inner)])
        } else if ty == Type::Bool {
            self.condition(class, inner)
        } else if ty.is_integer() {
            self.integer(ty, class, inner)
        } else if class == Class::Inexact {
            self.inexact(ty, inner)
        } else {
            self.float(ty, class, inner)
        };
        if self.may_repeat(&expression) {
            self.scope.earlier.push((class, expression.clone()));
        }
        expression
    }

    /// A second operand, which is often constant.
    fn operand(&mut self, ty: Type, class: Class, depth: u32) -> Expression {
        if self.rng.u32(..5) < 2 { self.constant(ty) } else { self.expression(ty, class, depth) }
    }

    fn operands(&mut self, kind: Kind, count: usize, ty: Type, class: Class, depth: u32) -> Expression {
        let mut operands = vec![self.expression(ty, class, depth)];
        operands.extend((1..count).map(|_| self.operand(ty, class, depth)));
        if self.one_in(6) {
            operands.reverse();
        }
        kind.of(ty, operands)
    }

    fn leaf(&mut self, ty: Type, class: Class) -> Expression {
        let variables = self.scope.variables.iter().enumerate();
        let fitting = variables.filter(|(_, variable)| variable.ty == ty && variable.class <= class);
        let variable = self.rng.choice(fitting.map(|(index, _)| index).collect::<Vec<_>>());
        if let Some(variable) = variable.filter(|_| self.rng.u32(..5) < 2) {
            return Kind::Variable(variable).of(ty, []);
        }
        if ty == Type::Bool {
            return self.condition(class, 0);
        }
        if !self.one_in(3)
            && let Some(load) = self.load(ty, class.exact())
        {
            return load;
        }
        if ty != Type::U32 {
            let word = self.leaf(Type::U32, class.exact());
            return self.convert(word, ty);
        }
        let is_compute = self.setup.stage == Stage::Compute;
        match self.rng.u32(..6) {
            0 => self.constant(ty),
            _ if class == Class::Uniform && is_compute => Expression::builtin(Builtin::Group),
            _ if class == Class::Uniform => self.constant(ty),
            1 | 2 if !is_compute => Expression::builtin(Builtin::Input),
            1 if self.features.subgroups => Expression::builtin(Builtin::SubgroupLane),
            _ => Expression::builtin(self.varying_builtin().0),
        }
    }

    /// Converts in a way whose result is defined.
    pub(super) fn convert(&mut self, value: Expression, ty: Type) -> Expression {
        let from = value.ty;
        let core = |op, value| Kind::Core(op).of(ty, [value]);
        match (from.is_float(), ty.is_float()) {
            _ if from == ty => value,
            (false, false) => core(self.pick(&[Op::UConvert, Op::SConvert]), value),
            (false, true) => {
                let fits = ty != Type::F16 && from != Type::U64 && self.one_in(4);
                let small = if fits { value } else { value.by_constant(Op::BitwiseAnd, 31).by_constant(Op::ISub, 9) };
                core(if fits && self.rng.bool() { Op::ConvertUToF } else { Op::ConvertSToF }, small)
            }
            (true, false) => match self.rng.u32(..3) {
                0 => core(Op::ConvertFToS, clamp(value, -120.0, 120.0)),
                1 => core(Op::ConvertFToU, clamp(value, 0.0, 250.0)),
                _ => as_integer(value, ty),
            },
            (true, true) if from.bits() < ty.bits() => core(Op::FConvert, value),
            (true, true) => core(Op::FConvert, Kind::Glsl(Glsl::Floor).of(from, [clamp(value, -100.0, 100.0)])),
        }
    }

    fn condition(&mut self, class: Class, depth: u32) -> Expression {
        use Op::*;
        if depth > 0 && self.one_in(3) {
            let op = self.pick(&[LogicalAnd, LogicalOr, LogicalEqual, LogicalNotEqual, LogicalNot]);
            return self.operands(Kind::Core(op), if op == LogicalNot { 1 } else { 2 }, Type::Bool, class, depth);
        }
        let ty = self.number_type();
        let comparisons: &[Op] = match ty.is_float() {
            true => &[FOrdEqual, FUnordNotEqual, FOrdLessThan, FUnordLessThan, FOrdGreaterThanEqual],
            false => &[
                IEqual,
                INotEqual,
                ULessThan,
                ULessThanEqual,
                UGreaterThan,
                UGreaterThanEqual,
                SLessThan,
                SLessThanEqual,
                SGreaterThan,
                SGreaterThanEqual,
            ],
        };
        let kind = Kind::Core(self.pick(comparisons));
        if ty.is_integer() && self.rng.bool() {
            // A test of a few bits goes each way often.
            let mask = self.pick(&[1, 3, 4, 7, 24]);
            let few_bits = self.expression(ty, class, depth).by_constant(BitwiseAnd, mask);
            return kind.of(Type::Bool, [few_bits, Expression::constant(ty, self.rng.u64(..) & mask)]);
        }
        Expression { ty: Type::Bool, ..self.operands(kind, 2, ty, class, depth) }
    }

    fn integer(&mut self, ty: Type, class: Class, depth: u32) -> Expression {
        use Op::*;
        match self.rng.u32(..24) {
            0..=9 => {
                let op = self.pick(&[IAdd, IAdd, ISub, IMul, BitwiseAnd, BitwiseOr, BitwiseXor]);
                self.operands(Kind::Core(op), 2, ty, class, depth)
            }
            10..=13 => {
                let count = match self.one_in(3) {
                    true => self.expression(ty, class, depth).by_constant(BitwiseAnd, (ty.bits() - 1).into()),
                    false => {
                        let limit = self.pick(&[4, ty.bits()]);
                        Expression::constant(ty, self.rng.u32(..limit).into())
                    }
                };
                let op = self.pick(&[ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic]);
                self.expression(ty, class, depth).binary(op, count)
            }
            14 | 15 => self.division(ty, class, depth),
            16 => {
                let kind =
                    self.pick(&[Kind::Core(Not), Kind::Core(SNegate), Kind::Glsl(Glsl::SAbs), Kind::Glsl(Glsl::SSign)]);
                self.operands(kind, 1, ty, class, depth)
            }
            17 | 18 => {
                let op = self.pick(&[Glsl::UMin, Glsl::UMax, Glsl::SMin, Glsl::SMax]);
                self.operands(Kind::Glsl(op), 2, ty, class, depth)
            }
            19 if ty == Type::U32 => self.word_operation(class, depth),
            20 | 21 if self.features.textures => {
                let texel = self.word_texel(class);
                self.convert(texel, ty)
            }
            _ => {
                let from = self.number_type();
                let value = self.expression(from, class.exact(), depth);
                self.convert(value, ty)
            }
        }
    }

    fn division(&mut self, ty: Type, class: Class, depth: u32) -> Expression {
        let op = self.pick(&[Op::UDiv, Op::UMod, Op::SDiv, Op::SRem, Op::SMod]);
        let is_remainder_of_signed = matches!(op, Op::SRem | Op::SMod);
        let mask = if is_remainder_of_signed { ty.ones() >> 1 } else { ty.ones() };
        let divisor = if self.one_in(3) {
            // Bit 1 is clear, so that the divisor is never minus one.
            let kept = self.pick(&[13, 253, !2]) & mask;
            self.expression(ty, class, depth).by_constant(Op::BitwiseAnd, kept).by_constant(Op::BitwiseOr, 1)
        } else {
            Expression::constant(ty, (self.bits(ty) & mask).clamp(1, ty.ones() - 1))
        };
        let dividend = self.expression(ty, class, depth);
        if is_remainder_of_signed { dividend.by_constant(Op::BitwiseAnd, mask) } else { dividend }.binary(op, divisor)
    }

    /// What Vulkan has only for 32 bits. Of a result in two words, the second is taken.
    fn word_operation(&mut self, class: Class, depth: u32) -> Expression {
        use {Kind::Core, Op::*};
        let (kind, count) = self.pick(&[
            (Core(BitCount), 1),
            (Core(BitReverse), 1),
            (Kind::Glsl(Glsl::FindILsb), 1),
            (Kind::Glsl(Glsl::FindUMsb), 1),
            (Kind::Glsl(Glsl::FindSMsb), 1),
            (Core(BitFieldUExtract), 1),
            (Core(BitFieldSExtract), 1),
            (Core(BitFieldInsert), 2),
            (Core(UMulExtended), 2),
            (Core(SMulExtended), 2),
            (Core(IAddCarry), 2),
            (Core(ISubBorrow), 2),
        ]);
        let mut expression = self.operands(kind, count, Type::U32, class, depth);
        if let Core(BitFieldUExtract | BitFieldSExtract | BitFieldInsert) = kind {
            expression.operands.push(self.operand(Type::U32, class, 0).by_constant(BitwiseAnd, 15));
            expression.operands.push(self.operand(Type::U32, class, 0).by_constant(UMod, 18));
        }
        expression
    }

    fn float(&mut self, ty: Type, class: Class, depth: u32) -> Expression {
        use Glsl::*;
        let (kind, count) = match self.rng.u32(..10) {
            0..=4 => (Kind::Core(self.pick(&[Op::FAdd, Op::FSub, Op::FMul])), 2),
            5 => (Kind::Glsl(self.pick(&[FAbs, Floor, Ceil, Trunc, RoundEven, FSign])), 1),
            6 => (Kind::Glsl(self.pick(&[FMin, FMax, Step])), 2),
            7 => (Kind::Core(Op::FNegate), 1),
            _ => {
                let from = self.number_type();
                let value = self.expression(from, class, depth);
                return self.convert(value, ty);
            }
        };
        self.operands(kind, count, ty, class, depth)
    }

    fn inexact(&mut self, ty: Type, depth: u32) -> Expression {
        use Glsl::*;
        let (kind, count) = match self.rng.u32(..12) {
            0..=4 => (Kind::Contractible(self.pick(&[Op::FAdd, Op::FSub, Op::FMul, Op::FMul, Op::FDiv])), 2),
            5 => (Kind::Glsl(self.pick(&[Fma, FMix])), 3),
            6 if ty != Type::F64 => (Kind::Glsl(self.pick(&[Sin, Cos, Tanh, Atan, Exp, Exp2])), 1),
            7 => {
                let op = if ty == Type::F64 { Sqrt } else { self.pick(&[Sqrt, InverseSqrt, Log, Log2]) };
                let magnitude = self.operands(Kind::Glsl(FAbs), 1, ty, Class::Inexact, depth);
                return Kind::Glsl(op).of(ty, [magnitude.binary(Op::FAdd, Expression::float(ty, 0.25))]);
            }
            8 => {
                let from = self.pick_type(|from| from.is_float() && from != ty);
                let Some(from) = from else { return self.operands(Kind::Glsl(Fract), 1, ty, Class::Inexact, depth) };
                return Kind::Core(Op::FConvert).of(ty, [self.expression(from, Class::Inexact, depth)]);
            }
            _ if self.features.textures && ty == Type::F32 => return self.color_texel(),
            _ => (Kind::Glsl(self.pick(&[FAbs, Floor, Fract])), 1),
        };
        self.operands(kind, count, ty, Class::Inexact, depth)
    }

    fn texture_index(&mut self, class: Class) -> Expression {
        match self.rng.u32(..4) {
            0 => self.leaf(Type::U32, Class::Uniform).by_constant(Op::UMod, TEXTURES as u64),
            1 => self.leaf(Type::U32, class).by_constant(Op::UMod, TEXTURES as u64),
            _ => Expression::word(self.rng.u32(..TEXTURES as u32)),
        }
    }

    fn word_texel(&mut self, class: Class) -> Expression {
        let kind = self.pick(&[Kind::Fetch, Kind::SampleWord]);
        let mut operands = vec![self.texture_index(class)];
        operands.extend((0..2).map(|_| match kind {
            Kind::Fetch => self.leaf(Type::U32, class).by_constant(Op::UMod, SMALLEST_SIDE),
            _ => self.leaf(Type::U32, class).by_constant(Op::BitwiseAnd, 31).by_constant(Op::ISub, 10),
        }));
        kind.of(Type::U32, operands)
    }

    fn color_texel(&mut self) -> Expression {
        let component = self.rng.u32(..4);
        let (kind, numbers) =
            if self.one_in(4) { (Kind::GatherColor(component), 2) } else { (Kind::SampleColor(component), 3) };
        let mut operands = vec![self.texture_index(Class::Varying)];
        for _ in 0..numbers {
            let scale = Expression::float(Type::F32, self.pick(&[0.0, 0.03, 0.11, 0.5]));
            operands.push(self.leaf(Type::F32, Class::Varying).binary(Op::FMul, scale));
        }
        kind.of(Type::F32, operands)
    }
}

impl Class {
    /// The widest class within this one that the oracle can predict.
    fn exact(self) -> Class {
        if self == Class::Inexact { Class::Varying } else { self }
    }
}
