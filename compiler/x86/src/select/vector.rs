//! Arithmetic in vectors, and the choice between them and general registers.

use super::builder::{compute, perform};
use super::forms::{Forms, Slice};
use super::masks::Logic;
use super::selector::Selector;
use crate::machine::Reg;
use crate::opcodes::Operand::{Immediate8, Register};
use crate::opcodes::Width::{HalfVector, Vector};
use crate::opcodes::*;
use iced_x86::Code::{self, *};
use scoria_ir::{Binary, Compare, Convert, Def, Op, Spread, Type, Unary, Value};

/// With a rounding mode, says that it is given, and raises no exception.
const QUIET: i32 = 8;

/// The ways to compute an operation.
#[derive(PartialEq)]
enum Unit {
    Either,
    General,
    Vector,
}

fn unit_of(def: &Def, from: Type) -> Unit {
    use Binary::*;
    match def.op {
        Op::Unary(Unary::CountOnes | Unary::LeadingZeros | Unary::TrailingZeros)
        | Op::Binary(UDiv | SDiv | URem | SRem) => Unit::General,
        Op::Binary(UMulHigh | SMulHigh) | Op::Convert(Convert::FloatToSignedInRange) if def.ty == Type::I64 => {
            Unit::General
        }
        Op::Convert(Convert::SignedToFloat) if from == Type::I64 => Unit::General,
        Op::Unary(Unary::Bytes(_)) | Op::Binary(Add16 | Sub16 | Mul16 | UShr16 | SShr16 | MulRound16 | Dot16) => {
            Unit::Vector
        }
        _ if def.ty.is_float() || from.is_float() => Unit::Vector,
        _ => Unit::Either,
    }
}

/// An operation that is one instruction, for 32-bit lanes and for 64-bit ones.
pub fn single_instruction(op: Binary, is_long: bool) -> Opcode {
    use Binary::*;
    let sized = |word, long| if is_long { long } else { word };
    let code = match op {
        Add => sized(VEX_Vpaddd_ymm_ymm_ymmm256, VEX_Vpaddq_ymm_ymm_ymmm256),
        Sub => sized(VEX_Vpsubd_ymm_ymm_ymmm256, VEX_Vpsubq_ymm_ymm_ymmm256),
        Mul => VEX_Vpmulld_ymm_ymm_ymmm256,
        Shl => sized(VEX_Vpsllvd_ymm_ymm_ymmm256, VEX_Vpsllvq_ymm_ymm_ymmm256),
        UShr => sized(VEX_Vpsrlvd_ymm_ymm_ymmm256, VEX_Vpsrlvq_ymm_ymm_ymmm256),
        SShr => VEX_Vpsravd_ymm_ymm_ymmm256,
        UMin => VEX_Vpminud_ymm_ymm_ymmm256,
        UMax => VEX_Vpmaxud_ymm_ymm_ymmm256,
        SMin => VEX_Vpminsd_ymm_ymm_ymmm256,
        SMax => VEX_Vpmaxsd_ymm_ymm_ymmm256,
        FAdd => sized(VEX_Vaddps_ymm_ymm_ymmm256, VEX_Vaddpd_ymm_ymm_ymmm256),
        FSub => sized(VEX_Vsubps_ymm_ymm_ymmm256, VEX_Vsubpd_ymm_ymm_ymmm256),
        FMul => sized(VEX_Vmulps_ymm_ymm_ymmm256, VEX_Vmulpd_ymm_ymm_ymmm256),
        FDiv => sized(VEX_Vdivps_ymm_ymm_ymmm256, VEX_Vdivpd_ymm_ymm_ymmm256),
        FMin => sized(VEX_Vminps_ymm_ymm_ymmm256, VEX_Vminpd_ymm_ymm_ymmm256),
        FMax => sized(VEX_Vmaxps_ymm_ymm_ymmm256, VEX_Vmaxpd_ymm_ymm_ymmm256),
        Add16 => VEX_Vpaddw_ymm_ymm_ymmm256,
        Sub16 => VEX_Vpsubw_ymm_ymm_ymmm256,
        Mul16 => VEX_Vpmullw_ymm_ymm_ymmm256,
        MulRound16 => VEX_Vpmulhrsw_ymm_ymm_ymmm256,
        Dot16 => VEX_Vpmaddwd_ymm_ymm_ymmm256,
        _ => unreachable!("{op:?} is no single instruction on vectors"),
    };
    if op.commutes() { commutative(code) } else { binary(code) }
}

pub fn constant_shift(op: Binary, is_long: bool) -> Opcode {
    shift_by_constant(match (op, is_long) {
        (Binary::Shl, false) => VEX_Vpslld_ymm_ymm_imm8,
        (Binary::Shl, true) => VEX_Vpsllq_ymm_ymm_imm8,
        (Binary::UShr, false) => VEX_Vpsrld_ymm_ymm_imm8,
        (Binary::UShr, true) => VEX_Vpsrlq_ymm_ymm_imm8,
        (Binary::UShr16, _) => VEX_Vpsrlw_ymm_ymm_imm8,
        (Binary::SShr16, _) => VEX_Vpsraw_ymm_ymm_imm8,
        _ => VEX_Vpsrad_ymm_ymm_imm8,
    })
}

/// By whether the lanes are long, the product is negated, and the addend is.
const FMA: [[[[Code; 3]; 2]; 2]; 2] = [
    [
        [
            [VEX_Vfmadd231ps_ymm_ymm_ymmm256, VEX_Vfmadd213ps_ymm_ymm_ymmm256, VEX_Vfmadd132ps_ymm_ymm_ymmm256],
            [VEX_Vfmsub231ps_ymm_ymm_ymmm256, VEX_Vfmsub213ps_ymm_ymm_ymmm256, VEX_Vfmsub132ps_ymm_ymm_ymmm256],
        ],
        [
            [VEX_Vfnmadd231ps_ymm_ymm_ymmm256, VEX_Vfnmadd213ps_ymm_ymm_ymmm256, VEX_Vfnmadd132ps_ymm_ymm_ymmm256],
            [VEX_Vfnmsub231ps_ymm_ymm_ymmm256, VEX_Vfnmsub213ps_ymm_ymm_ymmm256, VEX_Vfnmsub132ps_ymm_ymm_ymmm256],
        ],
    ],
    [
        [
            [VEX_Vfmadd231pd_ymm_ymm_ymmm256, VEX_Vfmadd213pd_ymm_ymm_ymmm256, VEX_Vfmadd132pd_ymm_ymm_ymmm256],
            [VEX_Vfmsub231pd_ymm_ymm_ymmm256, VEX_Vfmsub213pd_ymm_ymm_ymmm256, VEX_Vfmsub132pd_ymm_ymm_ymmm256],
        ],
        [
            [VEX_Vfnmadd231pd_ymm_ymm_ymmm256, VEX_Vfnmadd213pd_ymm_ymm_ymmm256, VEX_Vfnmadd132pd_ymm_ymm_ymmm256],
            [VEX_Vfnmsub231pd_ymm_ymm_ymmm256, VEX_Vfnmsub213pd_ymm_ymm_ymmm256, VEX_Vfnmsub132pd_ymm_ymm_ymmm256],
        ],
    ],
];

impl Selector<'_> {
    pub fn arithmetic(&mut self, value: Value, slice: usize) -> Forms {
        let def = self.def(value);
        let spread = self.spreads[value];
        let unit = unit_of(def, self.def(def.args[0]).ty);
        let mut forms = Forms::default();
        match spread {
            _ if def.op == Op::Convert(Convert::Bitcast) => return self.same_bits(value, slice),
            Spread::Wide if unit == Unit::General => forms.vectors.extend(self.lane_by_lane(def, slice)),
            Spread::Wide => forms = self.in_vectors(def, slice),
            Spread::Quad if unit == Unit::Either && !self.is_long(value) && !self.is_long(def.args[0]) => {
                forms = self.per_quad(value, slice)
            }
            _ if unit == Unit::Vector => {
                forms = self.in_vectors(def, slice);
                // Done here, the moves stay outside any loop that uses them.
                for quad in self.quads_of(spread, slice).filter(|_| !def.ty.is_float()) {
                    let scalar = self.quad_of(&forms.vectors, def.ty, quad);
                    forms.scalars.push(scalar);
                }
            }
            _ => self.quads_of(spread, slice).for_each(|quad| forms.append(self.in_quad(def, quad))),
        }
        forms
    }

    fn same_bits(&mut self, value: Value, slice: usize) -> Forms {
        let source = self.def(value).args[0];
        let spread = self.spreads[value];
        let mut forms = Forms::of_vectors(self.vectors(source, slice));
        if spread != Spread::Wide && !self.def(value).ty.is_float() {
            forms.scalars = self.quads_of(spread, slice).map(|quad| self.scalar(source, quad)).collect();
        }
        forms
    }

    fn lane_by_lane(&mut self, def: &Def, slice: usize) -> Slice {
        let is_long = def.ty.bits() == 64;
        let bytes = def.ty.bits() as usize / 8;
        let lanes = self.lanes();
        let buffer = self.b.lane_buffer((lanes * bytes) as i32);
        for lane in 0..lanes {
            let operands: Vec<Reg> = def.args.iter().map(|&arg| self.lane(arg, slice * lanes + lane)).collect();
            let result = self.on_scalars(def, &operands);
            perform!(self.b, STORE.of(is_long).of_kind(OpcodeKind::Writes), buffer.plus((lane * bytes) as i32), result);
        }
        (0..=i32::from(is_long))
            .map(|index| compute!(self.b, MOVE_VECTOR, buffer.plus(index * self.target.vector_bytes())))
            .collect()
    }

    /// Applies a function to the corresponding registers of some operands.
    fn each<const N: usize>(
        &mut self,
        operands: [Slice; N],
        mut function: impl FnMut(&mut Self, [Reg; N]) -> Reg,
    ) -> Slice {
        (0..operands[0].len()).map(|index| function(self, operands.each_ref().map(|regs| regs[index]))).collect()
    }

    fn invert(&mut self, inverses: Slice) -> Forms {
        let vectors = self.each([inverses.clone()], |this, [x]| this.not(x));
        Forms { inverses: inverses.into_iter().collect(), ..Forms::of_vectors(vectors) }
    }

    pub fn in_vectors(&mut self, def: &Def, slice: usize) -> Forms {
        let args = &def.args[..];
        let is_long = self.is_long(args[0]);
        let operand = |this: &mut Self, index: usize| this.vectors(args[index], slice);
        Forms::of_vectors(match def.op {
            Op::Unary(Unary::Not) => {
                let x = operand(self, 0);
                return self.invert(x);
            }
            Op::Unary(op) => {
                let x = operand(self, 0);
                self.each([x], |this, [x]| this.unary(op, is_long, x))
            }
            Op::Binary(op) if op.is_shift() => self.shift(op, args, slice),
            Op::Binary(Binary::And) => self.and(args, slice),
            Op::Binary(Binary::Xor) if let Some(masks) = self.as_difference(def) => self.difference(masks, slice),
            Op::Binary(Binary::Or) if let Some((value, count)) = self.as_rotation(def) => {
                let rotate = unary_with_byte(EVEX_Vprold_zmm_k1z_zmmm512b32_imm8);
                [compute!(self.b, rotate, self.vector(value, slice), count as i32)].into_iter().collect()
            }
            Op::Binary(op) => {
                let operands = [0, 1].map(|index| operand(self, index));
                self.each(operands, |this, [x, y]| this.binary(op, is_long, x, y))
            }
            Op::Compare(op) => {
                let operands = [0, 1].map(|index| operand(self, index));
                let masks = self.each(operands, |this, [x, y]| this.compare(op, is_long, x, y));
                let mask = [self.join_masks(&masks)].into_iter().collect();
                if self.compares_inversely(op) {
                    return self.invert(mask);
                }
                mask
            }
            Op::Convert(op) => {
                let x = operand(self, 0);
                self.convert(op, def.ty.bits() == 64, &x)
            }
            Op::Fma => self.fma(args, slice),
            _ => self.select(args, slice),
        })
    }

    fn unary(&mut self, op: Unary, is_long: bool, x: Reg) -> Reg {
        let sized = |word, long| if is_long { long } else { word };
        let splat = |this: &mut Self, word: i32, long: i64| {
            if is_long { this.b.splat_long(long as u64) } else { this.b.splat(word as u32) }
        };
        let round = |this: &mut Self, mode: i32| {
            compute!(
                this.b,
                unary_with_byte(sized(VEX_Vroundps_ymm_ymmm256_imm8, VEX_Vroundpd_ymm_ymmm256_imm8)),
                x,
                mode | QUIET
            )
        };
        match op {
            Unary::Neg => compute!(self.b, single_instruction(Binary::Sub, is_long), self.b.splat(0), x),
            Unary::Abs => compute!(self.b, unary(VEX_Vpabsd_ymm_ymmm256), x),
            Unary::FNeg => compute!(self.b, XOR, x, splat(self, i32::MIN, i64::MIN)),
            Unary::FAbs => compute!(self.b, AND, x, splat(self, i32::MAX, i64::MAX)),
            Unary::Sqrt => compute!(self.b, unary(sized(VEX_Vsqrtps_ymm_ymmm256, VEX_Vsqrtpd_ymm_ymmm256)), x),
            Unary::RoundEven => round(self, 0),
            Unary::Floor => round(self, 1),
            Unary::Ceil => round(self, 2),
            Unary::Trunc => round(self, 3),
            Unary::Bytes(pattern) => self.shuffle_bytes(x, |byte| {
                (pattern[byte % 4] < 4).then(|| byte / 4 * 4 + usize::from(pattern[byte % 4]))
            }),
            _ => unreachable!("{op:?} has no form in vectors"),
        }
    }

    fn as_rotation(&self, or: &Def) -> Option<(Value, u64)> {
        self.function.as_rotation(or).filter(|_| self.target.has_masks())
    }

    fn binary(&mut self, op: Binary, is_long: bool, x: Reg, y: Reg) -> Reg {
        let unsigned = commutative(VEX_Vpmuludq_ymm_ymm_ymmm256);
        let high_words = |this: &mut Self, x: Reg| compute!(this.b, SHUFFLE_IN_SEGMENTS, x, picking([1, 1, 3, 3]));
        match op {
            Binary::UMulHigh | Binary::SMulHigh => {
                let product = if op == Binary::UMulHigh { unsigned } else { commutative(VEX_Vpmuldq_ymm_ymm_ymmm256) };
                let even = compute!(self.b, product, x, y);
                let odd = compute!(self.b, product, high_words(self, x), high_words(self, y));
                let even = high_words(self, even);
                self.blend_words(|lane| lane % 2 == 1, odd, even)
            }
            Binary::Or => self.logic(Logic::Or, x, y),
            Binary::Xor => self.logic(Logic::Xor, x, y),
            Binary::Mul if is_long => {
                let add = single_instruction(Binary::Add, true);
                let [first, second] =
                    [[x, y], [y, x]].map(|[low, high]| compute!(self.b, unsigned, low, high_words(self, high)));
                let crossed =
                    compute!(self.b, constant_shift(Binary::Shl, true), compute!(self.b, add, first, second), 32);
                compute!(self.b, add, compute!(self.b, unsigned, x, y), crossed)
            }
            _ => compute!(self.b, single_instruction(op, is_long), x, y),
        }
    }

    fn and(&mut self, args: &[Value], slice: usize) -> Slice {
        let inverted = (0..2).find_map(|index| Some((self.inverses(args[index], slice)?, args[1 - index])));
        let (op, operands) = match inverted {
            Some((inverse, other)) => (Logic::AndNot, [inverse, self.vectors(other, slice)]),
            None => (Logic::And, [0, 1].map(|index| self.vectors(args[index], slice))),
        };
        self.each(operands, |this, [x, y]| this.logic(op, x, y))
    }

    /// Sees `(x & y) ^ x`, the mask of a branch's other arm, as `x` without `y`.
    fn as_difference(&self, def: &Def) -> Option<[Value; 2]> {
        (0..2).filter(|_| def.ty == Type::Bool).find_map(|index| {
            let both = self.def(def.args[index]);
            let whole = def.args[1 - index];
            let place = both.args.iter().position(|&arg| arg == whole)?;
            (both.op == Op::Binary(Binary::And)).then(|| [whole, both.args[1 - place]])
        })
    }

    fn difference(&mut self, [whole, removed]: [Value; 2], slice: usize) -> Slice {
        let (op, first) = match self.inverses(removed, slice) {
            Some(kept) => (Logic::And, kept),
            None => (Logic::AndNot, self.vectors(removed, slice)),
        };
        let operands = [first, self.vectors(whole, slice)];
        self.each(operands, |this, [x, y]| this.logic(op, x, y))
    }

    fn shift(&mut self, op: Binary, args: &[Value], slice: usize) -> Slice {
        let is_long = self.is_long(args[0]);
        let bits = if matches!(op, Binary::UShr16 | Binary::SShr16) { 16 } else { self.def(args[0]).ty.bits() };
        let x = self.vectors(args[0], slice);
        if let Some(count) = self.function.constant(args[1]) {
            return self
                .each([x], |this, [x]| compute!(this.b, constant_shift(op, is_long), x, (count as u32 % bits) as i32));
        }
        let counts = compute!(self.b, AND, self.vector(args[1], slice), self.b.splat(bits - 1));
        let counts =
            if is_long { self.lengthen(counts, VEX_Vpmovzxdq_ymm_xmmm128) } else { [counts].into_iter().collect() };
        self.each([x, counts], |this, [x, counts]| compute!(this.b, single_instruction(op, is_long), x, counts))
    }

    fn convert(&mut self, op: Convert, to_long: bool, x: &[Reg]) -> Slice {
        let from_longs = |this: &mut Self, code| {
            let halves = [0, 1].map(|half| compute!(this.b, shortening(code), x[half]));
            this.join_halves(halves)
        };
        let words = match op {
            Convert::ZeroExtend => return self.lengthen(x[0], VEX_Vpmovzxdq_ymm_xmmm128),
            Convert::SignExtend => return self.lengthen(x[0], VEX_Vpmovsxdq_ymm_xmmm128),
            Convert::SignedToFloat if to_long => return self.lengthen(x[0], VEX_Vcvtdq2pd_ymm_xmmm128),
            Convert::FloatResize if to_long => return self.lengthen(x[0], VEX_Vcvtps2pd_ymm_xmmm128),
            Convert::Truncate => self.shorten(x),
            Convert::SignedToFloat => compute!(self.b, unary(VEX_Vcvtdq2ps_ymm_ymmm256), x[0]),
            Convert::FloatResize => from_longs(self, VEX_Vcvtpd2ps_xmm_ymmm256),
            Convert::FloatToSignedInRange if x.len() == 2 => from_longs(self, VEX_Vcvttpd2dq_xmm_ymmm256),
            Convert::FloatToSignedInRange => compute!(self.b, unary(VEX_Vcvttps2dq_ymm_ymmm256), x[0]),
            Convert::HalfToFloat => compute!(self.b, lengthening(VEX_Vcvtph2ps_ymm_xmmm128), self.pack_shorts(x[0])),
            Convert::UnsignedToFloat => compute!(self.b, unary(EVEX_Vcvtudq2ps_zmm_k1z_zmmm512b32_er), x[0]),
            Convert::FloatToUnsigned => {
                // The conversion gives all ones for whatever is out of range, which is right only above it.
                let clamped = compute!(self.b, single_instruction(Binary::FMax, false), x[0], self.b.splat(0));
                compute!(self.b, unary(EVEX_Vcvttps2udq_zmm_k1z_zmmm512b32_sae), clamped)
            }
            Convert::SrgbToFloat(byte) => self.decode_srgb(x[0], byte.into()),
            Convert::FloatToHalf => self.float_to_half(x[0]),
            _ => unreachable!("{op:?} is expanded by legalize"),
        };
        [words].into_iter().collect()
    }

    fn float_to_half(&mut self, x: Reg) -> Reg {
        const NEAREST_EVEN: i32 = 0;
        const NAN_PAYLOAD: u32 = 0x1ff;
        let packed = compute!(
            self.b,
            plain(VEX_Vcvtps2ph_xmmm128_ymm_imm8, &[Register(HalfVector), Register(Vector), Immediate8]),
            x,
            NEAREST_EVEN
        );
        let halves = compute!(self.b, lengthening(VEX_Vpmovzxwd_ymm_xmmm128), packed);
        let is_nan = self.compare(Compare::FNe, false, x, x);
        let without_payload = compute!(self.b, AND, halves, self.b.splat(!NAN_PAYLOAD));
        self.blend(is_nan, false, without_payload, halves)
    }

    fn fma(&mut self, args: &[Value], slice: usize) -> Slice {
        let is_negation = |arg: Value| self.def(arg).op == Op::Unary(Unary::FNeg);
        let negated = [0, 1, 2].map(|index| is_negation(args[index]));
        let opcode = fma(
            FMA[usize::from(self.is_long(args[0]))][usize::from(negated[0] != negated[1])][usize::from(negated[2])]
        );
        let operands = [0, 1, 2]
            .map(|index| self.vectors(if negated[index] { self.def(args[index]).args[0] } else { args[index] }, slice));
        self.each(operands, |this, [a, b, c]| compute!(this.b, opcode, a, b, c))
    }

    fn select(&mut self, args: &[Value], slice: usize) -> Slice {
        let (mask, arms) = match self.inverses(args[0], slice) {
            Some(inverse) => (inverse[0], [args[2], args[1]]),
            None => (self.vector(args[0], slice), [args[1], args[2]]),
        };
        let is_long = self.is_long(arms[0]);
        let masks = self.masks_for(mask, is_long);
        let [if_set, otherwise] = arms.map(|arm| self.vectors(arm, slice));
        self.each([masks, if_set, otherwise], |this, [mask, if_set, otherwise]| {
            this.blend(mask, is_long, if_set, otherwise)
        })
    }
}
