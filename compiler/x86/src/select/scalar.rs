//! Arithmetic in general registers.

use super::builder::{compute, perform};
use super::forms::Forms;
use super::selector::Selector;
use crate::machine::{MachineBlock, MachineInst, MemoryOperand, RAX, RDX, Reg};
use crate::opcodes::Operand::{Either, Register};
use crate::opcodes::Width::{Byte, Long, Xmm};
use crate::opcodes::{Sized, *};
use iced_x86::Code::*;
use scoria_ir::{Binary, Compare, Convert, Def, Op, Spread, Type, Unary, Value};

/// A test of two integers. It is repeated for each use in its block, which spares turning the flags into a `Bool`.
#[derive(Clone, Copy)]
pub struct ScalarTest {
    relation: Relation,
    operands: [Reg; 2],
    is_long: bool,
    block: MachineBlock,
}

impl ScalarTest {
    fn negated(self) -> ScalarTest {
        ScalarTest { relation: self.relation.conditional().negated, ..self }
    }
}

/// The forms of an operation with a register and with a constant.
fn encodings(op: Binary) -> (Sized, Sized) {
    let arithmetic = |[word, long, word_constant, long_constant]: [iced_x86::Code; 4]| {
        (Sized::two(word, long), Sized::with_constant(word_constant, long_constant))
    };
    let shift = |[word, long, word_constant, long_constant]: [iced_x86::Code; 4]| {
        (Sized::shift(word, long), Sized::with_byte(word_constant, long_constant))
    };
    match op {
        Binary::Add => arithmetic([Add_r32_rm32, Add_r64_rm64, Add_rm32_imm32, Add_rm64_imm32]),
        Binary::Sub => arithmetic([Sub_r32_rm32, Sub_r64_rm64, Sub_rm32_imm32, Sub_rm64_imm32]),
        Binary::And => arithmetic([And_r32_rm32, And_r64_rm64, And_rm32_imm32, And_rm64_imm32]),
        Binary::Or => arithmetic([Or_r32_rm32, Or_r64_rm64, Or_rm32_imm32, Or_rm64_imm32]),
        Binary::Xor => arithmetic([Xor_r32_rm32, Xor_r64_rm64, Xor_rm32_imm32, Xor_rm64_imm32]),
        Binary::Mul => {
            (Sized::two(Imul_r32_rm32, Imul_r64_rm64), Sized::product(Imul_r32_rm32_imm32, Imul_r64_rm64_imm32))
        }
        Binary::Shl => shift([VEX_Shlx_r32_rm32_r32, VEX_Shlx_r64_rm64_r64, Shl_rm32_imm8, Shl_rm64_imm8]),
        Binary::UShr => shift([VEX_Shrx_r32_rm32_r32, VEX_Shrx_r64_rm64_r64, Shr_rm32_imm8, Shr_rm64_imm8]),
        Binary::SShr => shift([VEX_Sarx_r32_rm32_r32, VEX_Sarx_r64_rm64_r64, Sar_rm32_imm8, Sar_rm64_imm8]),
        _ => unreachable!("{op:?} is no single instruction on general registers"),
    }
}

impl Selector<'_> {
    /// An operation on values that are not wide.
    pub fn in_quad(&mut self, def: &Def, quad: usize) -> Forms {
        let args = &def.args[..];
        match def.op {
            Op::Compare(op) => {
                let relation = match op {
                    Compare::Eq => Relation::Equal,
                    Compare::ULt => Relation::Below,
                    Compare::ULe => Relation::BelowOrEqual,
                    Compare::SLt => Relation::Less,
                    Compare::SLe => Relation::LessOrEqual,
                    _ => Relation::NotEqual,
                };
                let operands = [0, 1].map(|index| self.scalar(args[index], quad));
                self.truth_of(self.comparison(relation, operands, self.is_long(args[0])))
            }
            Op::Unary(Unary::Not) if def.ty == Type::Bool => {
                let comparison = self.test(args[0], quad);
                self.truth_of(comparison.negated())
            }
            Op::Select => {
                let [if_true, if_false] = [1, 2].map(|index| self.scalar(args[index], quad));
                let comparison = self.test(args[0], quad);
                Forms::of_scalars([self.scalar_select(comparison, if_true, if_false)])
            }
            _ => {
                let operands: Vec<Reg> = args.iter().map(|&arg| self.scalar(arg, quad)).collect();
                Forms::of_scalars([self.on_scalars(def, &operands)])
            }
        }
    }

    /// Floats come and go as their bits.
    pub fn on_scalars(&mut self, def: &Def, operands: &[Reg]) -> Reg {
        let is_long = def.ty.bits() == 64;
        let x = operands[0];
        match def.op {
            Op::Unary(op) => self.scalar_unary(op, is_long, x),
            Op::Binary(op) => self.scalar_binary(op, is_long, x, operands[1]),
            Op::Convert(Convert::ZeroExtend) => x,
            Op::Convert(Convert::SignExtend) => compute!(self.b, SIGN_EXTEND, x),
            Op::Convert(Convert::Truncate) => compute!(self.b, MOVE.of(false), x),
            Op::Convert(Convert::SignedToFloat) => {
                let code = if is_long { VEX_Vcvtsi2sd_xmm_xmm_rm64 } else { VEX_Vcvtsi2ss_xmm_xmm_rm64 };
                let float =
                    compute!(self.b, plain(code, &[Register(Xmm), Register(Xmm), Either(Long)]), self.b.splat(0), x);
                self.first_lane(float, is_long)
            }
            Op::Convert(Convert::FloatToSignedInRange) => {
                let is_double = self.is_long(def.args[0]);
                let code = if is_double { VEX_Vcvttsd2si_r64_xmmm64 } else { VEX_Vcvttss2si_r64_xmmm32 };
                compute!(self.b, plain(code, &[Register(Long), Either(Xmm)]), self.splat(x, is_double))
            }
            op => unreachable!("{op:?} has no form in general registers"),
        }
    }

    pub fn scalar_unary(&mut self, op: Unary, is_long: bool, x: Reg) -> Reg {
        let opcode = match op {
            Unary::Not => Sized::one(Not_rm32, Not_rm64).of(is_long).destructive(),
            Unary::Neg => Sized::one(Neg_rm32, Neg_rm64).of(is_long).destructive(),
            Unary::Abs => {
                let negated = self.scalar_unary(Unary::Neg, is_long, x);
                return self.scalar_binary(Binary::SMax, is_long, x, negated);
            }
            Unary::CountOnes => Sized::two(Popcnt_r32_rm32, Popcnt_r64_rm64).of(is_long),
            Unary::LeadingZeros => Sized::two(Lzcnt_r32_rm32, Lzcnt_r64_rm64).of(is_long),
            Unary::TrailingZeros => Sized::two(Tzcnt_r32_rm32, Tzcnt_r64_rm64).of(is_long),
            _ => unreachable!("{op:?} has no form in general registers"),
        };
        compute!(self.b, opcode, x)
    }

    pub fn scalar_binary(&mut self, op: Binary, is_long: bool, x: Reg, y: Reg) -> Reg {
        use Binary::*;
        let order = match op {
            UDiv | SDiv | URem | SRem => return self.divide(op, is_long, x, y),
            UMulHigh | SMulHigh => return self.high_product(op == SMulHigh, is_long, x, y),
            UMin => Relation::Below,
            UMax => Relation::Above,
            SMin => Relation::Less,
            SMax => Relation::Greater,
            _ if let Some(constant) = self.b.as_immediate(y, is_long) => {
                return self.scalar_with_constant(op, is_long, x, constant);
            }
            _ if op.is_shift() => return compute!(self.b, encodings(op).0.of(is_long), x, y),
            _ => {
                let kind = if op.commutes() { OpcodeKind::Commutative } else { OpcodeKind::Plain };
                return compute!(self.b, encodings(op).0.of(is_long).of_kind(kind).destructive(), x, y);
            }
        };
        self.scalar_select(self.comparison(order, [x, y], is_long), x, y)
    }

    pub fn scalar_with_constant(&mut self, op: Binary, is_long: bool, x: Reg, constant: i32) -> Reg {
        let opcode = encodings(op).1.of(is_long);
        match op {
            // An address calculation leaves its source as it is, so it needs no copy.
            Binary::Add => compute!(self.b, ADDRESS.of(is_long), MemoryOperand::new(x, constant)),
            Binary::Mul => compute!(self.b, opcode, x, constant),
            _ => compute!(self.b, opcode.destructive(), x, constant),
        }
    }

    pub fn set_pinned(&mut self, register: u8, value: Reg) {
        let result = Some(self.b.pinned(register));
        self.b.push(MachineInst::new(MOVE.of(true).of_kind(OpcodeKind::Writes), result, &[value.into()]));
    }

    pub fn get_pinned(&mut self, register: u8, is_long: bool) -> Reg {
        compute!(self.b, MOVE.of(is_long), self.b.pinned(register))
    }

    fn high_product(&mut self, is_signed: bool, is_long: bool, x: Reg, y: Reg) -> Reg {
        if is_long {
            self.set_pinned(RAX, x);
            perform!(self.b, store(if is_signed { Imul_rm64 } else { Mul_rm64 }, &[Either(Long)]), y);
            return self.get_pinned(RDX, true);
        }
        let [x, y] = [x, y].map(|word| if is_signed { compute!(self.b, SIGN_EXTEND, word) } else { word });
        let product = self.scalar_binary(Binary::Mul, true, x, y);
        self.scalar_with_constant(Binary::UShr, true, product, 32)
    }

    fn divide(&mut self, op: Binary, is_long: bool, x: Reg, y: Reg) -> Reg {
        let is_signed = matches!(op, Binary::SDiv | Binary::SRem);
        let [zero, one] = [0, 1].map(|number| self.b.number(number));
        // Zero traps, and so may minus one if it is signed. Both divide as one.
        let shifted = if is_signed { self.scalar_with_constant(Binary::Add, is_long, y, 1) } else { y };
        let divisor = self.scalar_select(self.comparison(Relation::BelowOrEqual, [shifted, one], is_long), one, y);
        let high = if is_signed {
            self.scalar_with_constant(Binary::SShr, is_long, x, if is_long { 63 } else { 31 })
        } else {
            zero
        };
        self.set_pinned(RAX, x);
        self.set_pinned(RDX, high);
        let division = if is_signed { Sized::one(Idiv_rm32, Idiv_rm64) } else { Sized::one(Div_rm32, Div_rm64) };
        perform!(self.b, division.of(is_long).of_kind(OpcodeKind::Writes), divisor);
        let result = self.get_pinned(if matches!(op, Binary::UDiv | Binary::SDiv) { RAX } else { RDX }, is_long);
        if op != Binary::SDiv {
            return result;
        }
        let negated = self.scalar_unary(Unary::Neg, is_long, x);
        self.scalar_select(self.comparison(Relation::Equal, [shifted, zero], is_long), negated, result)
    }

    pub fn comparison(&self, relation: Relation, operands: [Reg; 2], is_long: bool) -> ScalarTest {
        ScalarTest { relation, operands, is_long, block: self.b.current }
    }

    pub fn compared_with(&mut self, relation: Relation, x: Reg, constant: u64) -> ScalarTest {
        let constant = self.b.number(constant);
        self.comparison(relation, [x, constant], false)
    }

    /// The comparison that holds where a `Bool` does.
    pub fn test(&mut self, condition: Value, quad: usize) -> ScalarTest {
        let index = if self.spreads[condition] == Spread::Scalar { 0 } else { quad };
        let known =
            self.forms[condition].comparisons.get(index).filter(|comparison| comparison.block == self.b.current);
        known.copied().unwrap_or_else(|| {
            let truth = self.scalar(condition, quad);
            self.compared_with(Relation::NotEqual, truth, 0)
        })
    }

    /// Gives the relation for which the next instruction must ask.
    pub fn set_flags(&mut self, ScalarTest { relation, operands: [x, y], is_long, .. }: ScalarTest) -> Relation {
        let setting = |opcode: Sized| opcode.of(is_long).of_kind(OpcodeKind::SetsFlags);
        let with_constant = setting(Sized::with_constant(Cmp_rm32_imm32, Cmp_rm64_imm32));
        match [x, y].map(|operand| self.b.as_immediate(operand, is_long)) {
            [_, Some(constant)] => perform!(self.b, with_constant, x, constant),
            [Some(constant), None] => {
                perform!(self.b, with_constant, y, constant);
                return relation.conditional().mirrored;
            }
            [None, None] => perform!(self.b, setting(Sized::two(Cmp_r32_rm32, Cmp_r64_rm64)), x, y),
        }
        relation
    }

    pub fn truth_of(&mut self, comparison: ScalarTest) -> Forms {
        let code = self.set_flags(comparison).conditional().set;
        let byte = compute!(self.b, plain(code, &[Register(Byte)]).of_kind(OpcodeKind::ReadsFlags));
        Forms { comparisons: [comparison].into(), ..Forms::of_scalars([compute!(self.b, EXTEND_BYTE, byte)]) }
    }

    pub fn scalar_select(&mut self, comparison: ScalarTest, if_true: Reg, if_false: Reg) -> Reg {
        let code = self.set_flags(comparison).conditional().select;
        compute!(
            self.b,
            plain(code, &[Register(Long), Either(Long)]).of_kind(OpcodeKind::ReadsFlags).destructive(),
            if_false,
            if_true
        )
    }
}
