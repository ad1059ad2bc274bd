//! Operations that work on each lane alone.

use super::registers::register_type;
use super::*;
use clif::condcodes::{FloatCC, IntCC};
use scoria_ir::{Binary, Compare, Convert, Def, Type, Unary};

/// Whether the operation has no form in vectors.
fn is_scalar_only(op: Op, from: Type, to: Type) -> bool {
    let is_long = from.bits() == 64 || to.bits() == 64;
    match op {
        Op::Unary(op) => matches!(op, Unary::CountOnes | Unary::LeadingZeros | Unary::TrailingZeros),
        Op::Binary(Binary::UDiv | Binary::SDiv | Binary::URem | Binary::SRem) => true,
        Op::Binary(Binary::UMulHigh | Binary::SMulHigh) => is_long,
        Op::Convert(op) => {
            is_long && !matches!(op, Convert::Bitcast | Convert::ZeroExtend | Convert::SignExtend | Convert::Truncate)
        }
        _ => false,
    }
}

impl Emitter<'_> {
    pub(super) fn arithmetic(&mut self, def: &Def, spread: Spread, quad: usize) -> Regs {
        let from = self.function.values[def.args[0]].ty;
        let is_wide = spread == Spread::Wide;
        let is_shift = matches!(def.op, Op::Binary(op) if op.is_shift());
        if is_wide && (is_scalar_only(def.op, from, def.ty) || is_shift && self.spreads[def.args[1]] == Spread::Wide) {
            let compute = |lane| {
                let args: Regs = def.args.iter().map(|&arg| self.lane_of(arg, lane)).collect();
                self.on_registers(def, register_type(def.ty, Spread::Scalar), &args)
            };
            let lanes: Vec<_> = (4 * quad..4 * quad + 4).map(compute).collect();
            return self.join_lanes(&lanes);
        }
        let spread_of = |index| if is_shift && index == 1 { spread.min(Spread::Quad) } else { spread };
        let mut args: SmallVec<[Regs; 3]> =
            def.args.iter().enumerate().map(|(index, &arg)| self.in_quad(arg, spread_of(index), quad)).collect();
        match def.op {
            Op::Convert(Convert::ZeroExtend) if is_wide => return self.lengthen(&args[0], false),
            Op::Convert(Convert::SignExtend) if is_wide => return self.lengthen(&args[0], true),
            Op::Convert(Convert::Truncate) if is_wide => return self.shorten(&args[0]),
            Op::Select if is_wide && def.ty.bits() == 64 => args[0] = self.lengthen(&args[0], true),
            _ => {}
        }
        let count = args[0].len();
        let compute = |index: usize| {
            let args: Regs = args.iter().map(|regs| regs[index * regs.len() / count]).collect();
            self.on_registers(def, register_type(def.ty, spread), &args)
        };
        let results: Regs = (0..count).map(compute).collect();
        if is_wide && def.ty == Type::Bool && from.bits() == 64 { self.shorten(&results) } else { results }
    }

    pub(super) fn lengthen(&mut self, regs: &[Reg], signed: bool) -> Regs {
        let halves = |&reg: &Reg| match signed {
            true => [self.cursor.ins().swiden_low(reg), self.cursor.ins().swiden_high(reg)],
            false => [self.cursor.ins().uwiden_low(reg), self.cursor.ins().uwiden_high(reg)],
        };
        regs.iter().flat_map(halves).collect()
    }

    fn shorten(&mut self, regs: &[Reg]) -> Regs {
        let low_words = |pair: &[Reg]| {
            let words = self.pick_words(pair[0], pair[1], [0, 2, 4, 6]);
            self.cast(words, types::I32X4)
        };
        regs.chunks(2).map(low_words).collect()
    }

    fn on_registers(&mut self, def: &Def, ty: clif::Type, args: &[Reg]) -> Reg {
        let is_zero = |index: usize| self.function.constant(def.args[index]) == Some(0);
        match def.op {
            Op::Unary(op) => self.unary(op, args[0]),
            Op::Binary(op) => self.binary(op, args[0], args[1]),
            Op::Compare(op) => self.compare(op, args[0], args[1]),
            Op::Convert(op) => self.convert(op, ty, args[0]),
            // The first factor's register is overwritten, so that should be one that is not needed again.
            Op::Fma if self.target.has_fma() => {
                let first = usize::from(self.use_counts[def.args[0]] > 1);
                self.cursor.ins().fma(args[first], args[1 - first], args[2])
            }
            Op::Fma => {
                let product = self.cursor.ins().fmul(args[0], args[1]);
                self.cursor.ins().fadd(product, args[2])
            }
            // Cranelift would make a minimum of this, which flushes denormals.
            _ if ty.is_float() && self.function.values[def.args[0]].op == Op::Compare(Compare::FLt) => {
                let [if_true, if_false] = [1, 2].map(|index| self.cast(args[index], ty.as_int()));
                let chosen = self.cursor.ins().select(args[0], if_true, if_false);
                self.cast(chosen, ty)
            }
            _ if !ty.is_vector() => self.cursor.ins().select(args[0], args[1], args[2]),
            _ if is_zero(2) => {
                let mask = self.cast(args[0], ty);
                self.cursor.ins().band(mask, args[1])
            }
            _ if is_zero(1) => {
                let mask = self.cast(args[0], ty);
                let others = self.cursor.ins().bnot(mask);
                self.cursor.ins().band(args[2], others)
            }
            _ => self.blend(args[0], args[1], args[2]),
        }
    }

    pub(super) fn blend(&mut self, mask: Reg, if_set: Reg, otherwise: Reg) -> Reg {
        let ty = self.type_of(if_set);
        let mask_type = self.type_of(mask);
        let [if_set, otherwise] = [if_set, otherwise].map(|reg| self.cast(reg, mask_type));
        let blended = match self.target.is_x86 {
            true => self.cursor.ins().blendv(mask, if_set, otherwise),
            false => self.cursor.ins().bitselect(mask, if_set, otherwise),
        };
        self.cast(blended, ty)
    }

    fn unary(&mut self, op: Unary, a: Reg) -> Reg {
        let true_byte = (op == Unary::Not && self.type_of(a) == types::I8).then(|| self.constant(types::I8, 1));
        let ins = self.cursor.ins();
        match op {
            Unary::Not if let Some(true_byte) = true_byte => ins.bxor(a, true_byte),
            Unary::Not => ins.bnot(a),
            Unary::Neg => ins.ineg(a),
            Unary::Abs => ins.iabs(a),
            Unary::CountOnes => ins.popcnt(a),
            Unary::LeadingZeros => ins.clz(a),
            Unary::TrailingZeros => ins.ctz(a),
            Unary::Bytes(pattern) => self.reorder_bytes(a, pattern),
            Unary::FNeg => ins.fneg(a),
            Unary::FAbs => ins.fabs(a),
            Unary::Sqrt => ins.sqrt(a),
            Unary::Floor => ins.floor(a),
            Unary::Ceil => ins.ceil(a),
            Unary::Trunc => ins.trunc(a),
            Unary::RoundEven => ins.nearest(a),
        }
    }

    pub(super) fn binary(&mut self, op: Binary, a: Reg, b: Reg) -> Reg {
        use Binary::*;
        let is_vector = self.type_of(a).is_vector();
        let ins = self.cursor.ins();
        match op {
            Add => ins.iadd(a, b),
            Sub => ins.isub(a, b),
            Mul => ins.imul(a, b),
            UMulHigh | SMulHigh if is_vector => self.high_products(a, b, op == SMulHigh),
            UMulHigh => ins.umulhi(a, b),
            SMulHigh => ins.smulhi(a, b),
            UDiv | URem | SDiv | SRem => self.divide(op, a, b),
            And => ins.band(a, b),
            Or => ins.bor(a, b),
            Xor => ins.bxor(a, b),
            Shl => ins.ishl(a, b),
            UShr => ins.ushr(a, b),
            SShr => ins.sshr(a, b),
            UMin => ins.umin(a, b),
            UMax => ins.umax(a, b),
            SMin => ins.smin(a, b),
            SMax => ins.smax(a, b),
            FAdd | LooseAdd => ins.fadd(a, b),
            FSub | LooseSub => ins.fsub(a, b),
            FMul | LooseMul => ins.fmul(a, b),
            FDiv => ins.fdiv(a, b),
            FMin => self.first_if_less(a, b, [a, b]),
            FMax => self.first_if_less(a, b, [b, a]),
            Add16 | Sub16 | Mul16 | UShr16 | SShr16 | MulRound16 | Dot16 => self.on_halves(op, a, b),
        }
    }

    /// Cranelift makes one instruction of this pattern, where its own `fmin` and `fmax` are many.
    fn first_if_less(&mut self, first: Reg, second: Reg, [low, high]: [Reg; 2]) -> Reg {
        let ty = self.type_of(first);
        let less = self.cursor.ins().fcmp(FloatCC::LessThan, low, high);
        if !ty.is_vector() {
            return self.cursor.ins().select(less, first, second);
        }
        let less = self.cast(less, ty);
        self.cursor.ins().bitselect(less, first, second)
    }

    fn high_products(&mut self, a: Reg, b: Reg, signed: bool) -> Reg {
        let a = self.lengthen(&[a], signed);
        let b = self.lengthen(&[b], signed);
        let [low, high] = [0, 1].map(|half| self.cursor.ins().imul(a[half], b[half]));
        let words = self.pick_words(low, high, [1, 3, 5, 7]);
        self.cast(words, types::I32X4)
    }

    fn divide(&mut self, op: Binary, a: Reg, b: Reg) -> Reg {
        let ty = self.type_of(a);
        let one = self.constant(ty, 1);
        if let Binary::UDiv | Binary::URem = op {
            let divisor = self.cursor.ins().umax(b, one);
            return if op == Binary::UDiv {
                self.cursor.ins().udiv(a, divisor)
            } else {
                self.cursor.ins().urem(a, divisor)
            };
        }
        // Both 0 and -1 can trap, so they divide as 1.
        let shifted = self.cursor.ins().iadd(b, one);
        let may_trap = self.cursor.ins().icmp(IntCC::UnsignedLessThanOrEqual, shifted, one);
        let divisor = self.cursor.ins().select(may_trap, one, b);
        if op == Binary::SRem {
            return self.cursor.ins().srem(a, divisor);
        }
        let quotient = self.cursor.ins().sdiv(a, divisor);
        let negated = self.cursor.ins().ineg(a);
        self.cursor.ins().select(shifted, quotient, negated)
    }

    /// A word, or a vector of them, as a vector of narrower lanes.
    fn split_words(&mut self, words: Reg, ty: clif::Type) -> Reg {
        let is_vector = self.type_of(words).is_vector();
        let vector = if is_vector { words } else { self.cursor.ins().scalar_to_vector(types::I32X4, words) };
        self.cast(vector, ty)
    }

    fn join_words(&mut self, vector: Reg, like: Reg) -> Reg {
        let words = self.cast(vector, types::I32X4);
        if self.type_of(like).is_vector() { words } else { self.cursor.ins().extractlane(words, 0) }
    }

    fn reorder_bytes(&mut self, words: Reg, pattern: [u8; 4]) -> Reg {
        let index = |byte: usize| if pattern[byte % 4] < 4 { pattern[byte % 4] + byte as u8 / 4 * 4 } else { 0x80 };
        let bytes = self.split_words(words, types::I8X16);
        let indices = self.vector(types::I8X16, &std::array::from_fn::<_, 16, _>(index));
        let ins = self.cursor.ins();
        let reordered = if self.target.is_x86 { ins.x86_pshufb(bytes, indices) } else { ins.swizzle(bytes, indices) };
        self.join_words(reordered, words)
    }

    fn on_halves(&mut self, op: Binary, words: Reg, b: Reg) -> Reg {
        let ty = types::I16X8;
        let a = self.split_words(words, ty);
        let b = if op.is_shift() { b } else { self.split_words(b, ty) };
        let result = match op {
            Binary::Add16 => self.cursor.ins().iadd(a, b),
            Binary::Sub16 => self.cursor.ins().isub(a, b),
            Binary::Mul16 => self.cursor.ins().imul(a, b),
            Binary::UShr16 => self.cursor.ins().ushr(a, b),
            Binary::SShr16 => self.cursor.ins().sshr(a, b),
            Binary::MulRound16 if self.target.is_x86 => self.cursor.ins().x86_pmulhrsw(a, b),
            Binary::MulRound16 => self.cursor.ins().sqmul_round_sat(a, b),

            _ => {
                let a = self.lengthen(&[a], true);
                let b = self.lengthen(&[b], true);
                let [low, high] = [0, 1].map(|half| self.cursor.ins().imul(a[half], b[half]));
                self.cursor.ins().iadd_pairwise(low, high)
            }
        };
        self.join_words(result, words)
    }

    fn compare(&mut self, op: Compare, a: Reg, b: Reg) -> Reg {
        let ins = self.cursor.ins();
        match op {
            Compare::Eq => ins.icmp(IntCC::Equal, a, b),
            Compare::Ne => ins.icmp(IntCC::NotEqual, a, b),
            Compare::ULt => ins.icmp(IntCC::UnsignedLessThan, a, b),
            Compare::ULe => ins.icmp(IntCC::UnsignedLessThanOrEqual, a, b),
            Compare::SLt => ins.icmp(IntCC::SignedLessThan, a, b),
            Compare::SLe => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
            Compare::FEq => ins.fcmp(FloatCC::Equal, a, b),
            Compare::FNe => ins.fcmp(FloatCC::NotEqual, a, b),
            Compare::FLt => ins.fcmp(FloatCC::LessThan, a, b),
            Compare::FLe => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
        }
    }

    fn convert(&mut self, op: Convert, to: clif::Type, a: Reg) -> Reg {
        let is_single = self.type_of(a) == types::F32 && to == types::I32;
        let ins = self.cursor.ins();
        match op {
            Convert::HalfToFloat | Convert::FloatToHalf | Convert::SrgbToFloat(_) => {
                unreachable!("{op:?} is expanded by legalize")
            }
            Convert::Bitcast => self.cast(a, to),
            Convert::ZeroExtend => ins.uextend(to, a),
            Convert::SignExtend => ins.sextend(to, a),
            Convert::Truncate => ins.ireduce(to, a),
            Convert::SignedToFloat => ins.fcvt_from_sint(to, a),
            Convert::UnsignedToFloat => ins.fcvt_from_uint(to, a),
            Convert::FloatToSignedInRange if self.target.is_x86 && to.is_vector() => ins.x86_cvtt2dq(to, a),
            Convert::FloatToSignedInRange if self.target.is_x86 && is_single => {
                let vector = ins.splat(types::F32X4, a);
                let converted = self.cursor.ins().x86_cvtt2dq(types::I32X4, vector);
                self.cursor.ins().extractlane(converted, 0)
            }
            Convert::FloatToSigned | Convert::FloatToSignedInRange => ins.fcvt_to_sint_sat(to, a),
            Convert::FloatToUnsigned => ins.fcvt_to_uint_sat(to, a),
            Convert::FloatResize if to == types::F64 => ins.fpromote(to, a),
            Convert::FloatResize => ins.fdemote(to, a),
        }
    }
}
