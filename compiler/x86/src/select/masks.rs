//! Conditions that differ between lanes.
//!
//! With AVX2 a mask is a vector whose lanes have all their bits set, or none. With AVX-512 it is a bit for each lane,
//! in a register of its own class. A mask of 64-bit lanes has one such lane, or one bit, for each.

use super::builder::compute;
use super::forms::Slice;
use super::selector::Selector;
use super::vector::single_instruction;
use crate::machine::{Reg, RegisterClass};
use crate::opcodes::Operand::{Either, Immediate8, Register};
use crate::opcodes::Width::{Mask, Vector, Word};
use crate::opcodes::*;
use iced_x86::Code::*;
use scoria_ir::{Binary, Compare, Unary};

/// The predicates of a comparison. The first three, and `NOT_EQUAL`, are the same for floats and for integers.
const EQUAL: i32 = 0;
const LESS: i32 = 1;
const LESS_OR_EQUAL: i32 = 2;
const NOT_EQUAL: i32 = 4;
const INTEGER_GREATER_OR_EQUAL: i32 = 5;
const INTEGER_GREATER: i32 = 6;
const FLOAT_GREATER_OR_EQUAL: i32 = 13;
const FLOAT_GREATER: i32 = 14;

#[derive(Clone, Copy)]
pub enum Logic {
    And,
    /// The first operand is inverted.
    AndNot,
    Or,
    Xor,
}

/// The predicate of a comparison, and the one that holds with the operands exchanged.
fn predicates(op: Compare) -> [i32; 2] {
    match op {
        Compare::Eq | Compare::FEq => [EQUAL; 2],
        Compare::Ne | Compare::FNe => [NOT_EQUAL; 2],
        Compare::ULt | Compare::SLt => [LESS, INTEGER_GREATER],
        Compare::ULe | Compare::SLe => [LESS_OR_EQUAL, INTEGER_GREATER_OR_EQUAL],
        Compare::FLt => [LESS, FLOAT_GREATER],
        Compare::FLe => [LESS_OR_EQUAL, FLOAT_GREATER_OR_EQUAL],
    }
}

impl Selector<'_> {
    pub fn mask_class(&self) -> RegisterClass {
        if self.target.has_masks() { RegisterClass::Mask } else { RegisterClass::Vector }
    }

    /// On two masks, or on two vectors.
    pub fn logic(&mut self, op: Logic, x: Reg, y: Reg) -> Reg {
        let (for_vectors, for_masks) = match op {
            Logic::And => (AND, MASK_AND),
            Logic::AndNot => (AND_NOT, on_masks(VEX_Kandnw_kr_kr_kr)),
            Logic::Or => (OR, on_masks(VEX_Korw_kr_kr_kr)),
            Logic::Xor => (XOR, on_masks(VEX_Kxorw_kr_kr_kr)),
        };
        compute!(self.b, if self.b.class(x) == RegisterClass::Mask { for_masks } else { for_vectors }, x, y)
    }

    pub fn not(&mut self, x: Reg) -> Reg {
        match self.b.class(x) {
            RegisterClass::Mask => compute!(self.b, plain(VEX_Knotw_kr_kr, &[Register(Mask), Register(Mask)]), x),
            _ => compute!(self.b, XOR, x, self.b.splat(u32::MAX)),
        }
    }

    /// Whether [`compare`](Self::compare) gives the inverse of this comparison.
    pub fn compares_inversely(&self, op: Compare) -> bool {
        !self.target.has_masks() && matches!(op, Compare::Ne | Compare::ULt | Compare::SLe)
    }

    pub fn compare(&mut self, op: Compare, is_long: bool, x: Reg, y: Reg) -> Reg {
        use Compare::*;
        let sized = |word, long| if is_long { long } else { word };
        let opcode = match (op, self.target.has_masks()) {
            (FEq | FNe | FLt | FLe, false) => {
                binary_with_byte(sized(VEX_Vcmpps_ymm_ymm_ymmm256_imm8, VEX_Vcmppd_ymm_ymm_ymmm256_imm8))
            }
            (_, false) => return self.compare_without_predicates(op, is_long, x, y),
            (FEq | FNe | FLt | FLe, true) => {
                comparison(sized(EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae, EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae))
            }
            (ULt | ULe, true) => {
                comparison(sized(EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8, EVEX_Vpcmpuq_kr_k1_zmm_zmmm512b64_imm8))
            }
            (_, true) => {
                comparison(sized(EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8, EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8))
            }
        };
        let [predicate, mirrored] = predicates(op);
        // Only the second source can be in memory.
        if self.b.is_constant(x) {
            compute!(self.b, opcode, y, x, mirrored)
        } else {
            compute!(self.b, opcode, x, y, predicate)
        }
    }

    /// AVX2 has only "equal" and "greater". For 64-bit lanes, `legalize` has left no order but "signed less".
    fn compare_without_predicates(&mut self, op: Compare, is_long: bool, x: Reg, y: Reg) -> Reg {
        let sized = |word, long| if is_long { long } else { word };
        match op {
            Compare::SLt => {
                compute!(self.b, binary(sized(VEX_Vpcmpgtd_ymm_ymm_ymmm256, VEX_Vpcmpgtq_ymm_ymm_ymmm256)), y, x)
            }
            Compare::SLe => self.compare(Compare::SLt, is_long, y, x),
            Compare::ULt => self.compare(Compare::ULe, is_long, y, x),
            Compare::ULe => {
                let smaller = compute!(self.b, single_instruction(Binary::UMin, false), x, y);
                self.compare(Compare::Eq, false, smaller, x)
            }
            _ => compute!(self.b, commutative(sized(VEX_Vpcmpeqd_ymm_ymm_ymmm256, VEX_Vpcmpeqq_ymm_ymm_ymmm256)), x, y),
        }
    }

    /// The mask for each register of a slice.
    pub fn masks_for(&mut self, mask: Reg, is_long: bool) -> Slice {
        const SHIFT: Opcode = plain(VEX_Kshiftrw_kr_kr_imm8, &[Register(Mask), Register(Mask), Immediate8]);
        match self.b.class(mask) {
            _ if !is_long => [mask].into_iter().collect(),
            RegisterClass::Mask => [mask, compute!(self.b, SHIFT, mask, self.lanes() as i32 / 2)].into(),
            _ => self.lengthen(mask, VEX_Vpmovsxdq_ymm_xmmm128),
        }
    }

    /// The inverse of [`masks_for`](Self::masks_for).
    pub fn join_masks(&mut self, masks: &[Reg]) -> Reg {
        match *masks {
            [low, high] if self.target.has_masks() => compute!(self.b, on_masks(VEX_Kunpckbw_kr_kr_kr), high, low),
            [_, _] => self.shorten(masks),
            _ => masks[0],
        }
    }

    /// Chooses between two vectors, or two masks.
    pub fn blend(&mut self, mask: Reg, is_long: bool, if_set: Reg, otherwise: Reg) -> Reg {
        const BLEND_LONGS: Opcode = binary(EVEX_Vblendmpd_zmm_k1z_zmm_zmmm512b64);
        const BLEND_BY_VECTOR: Opcode = plain(
            VEX_Vblendvps_ymm_ymm_ymmm256_ymm,
            &[Register(Vector), Register(Vector), Either(Vector), Register(Vector)],
        );
        match (self.b.class(mask), self.b.class(if_set)) {
            (_, RegisterClass::Mask) => {
                let taken = self.logic(Logic::And, mask, if_set);
                let kept = self.logic(Logic::AndNot, mask, otherwise);
                self.logic(Logic::Or, taken, kept)
            }
            (RegisterClass::Mask, _) => {
                compute!(self.b, if is_long { BLEND_LONGS } else { BLEND_BY_MASK }, otherwise, if_set; if mask)
            }
            _ if self.b.program.is_zero(otherwise) => self.logic(Logic::And, mask, if_set),
            _ if self.b.program.is_zero(if_set) => self.logic(Logic::AndNot, mask, otherwise),
            _ => compute!(self.b, BLEND_BY_VECTOR, otherwise, if_set, mask),
        }
    }

    /// Takes from `if_set` the words for which `is_set` holds.
    pub fn blend_words(&mut self, is_set: impl Fn(usize) -> bool, if_set: Reg, otherwise: Reg) -> Reg {
        if if_set == otherwise {
            return if_set;
        }
        if self.target.has_masks() {
            let mask = self.b.mask(is_set);
            return self.blend(mask, false, if_set, otherwise);
        }
        let bits: i32 = (0..self.lanes()).map(|word| i32::from(is_set(word)) << word).sum();
        compute!(self.b, binary_with_byte(VEX_Vpblendd_ymm_ymm_ymmm256_imm8), otherwise, if_set, bits)
    }

    /// A bit for each lane, in a general register.
    pub fn mask_bits(&mut self, mask: Reg) -> Reg {
        let opcode = match self.b.class(mask) {
            RegisterClass::Mask => plain(VEX_Kmovw_r32_kr, &[Register(Word), Register(Mask)]),
            _ => plain(VEX_Vmovmskps_r32_ymm, &[Register(Word), Register(Vector)]),
        };
        compute!(self.b, opcode, mask)
    }

    /// A mask as a vector, whose lanes can be moved and stored. Any other vector stays as it is.
    pub fn as_vector(&mut self, reg: Reg) -> Reg {
        match self.b.class(reg) {
            RegisterClass::Mask => {
                compute!(self.b, plain(EVEX_Vpmovm2d_zmm_kr, &[Register(Vector), Register(Mask)]), reg)
            }
            _ => reg,
        }
    }

    /// The inverse of [`as_vector`](Self::as_vector), for a mask.
    pub fn as_mask(&mut self, vector: Reg) -> Reg {
        match self.mask_class() {
            RegisterClass::Mask => {
                compute!(self.b, plain(EVEX_Vpmovd2m_kr_zmm, &[Register(Mask), Register(Vector)]), vector)
            }
            _ => vector,
        }
    }

    /// The mask of a slice, from zero or one in a general register for each quad.
    pub fn mask_of_quads(&mut self, truths: &[Reg]) -> Reg {
        let quads: Vec<Reg> = truths.iter().map(|&truth| self.scalar_unary(Unary::Neg, false, truth)).collect();
        if self.target.has_masks() && quads.iter().all(|&quad| quad == quads[0]) {
            return compute!(self.b, plain(VEX_Kmovw_kr_r32, &[Register(Mask), Register(Word)]), quads[0]);
        }
        let vectors: Vec<Reg> = quads.into_iter().map(|quad| self.splat(quad, false)).collect();
        let joined = self.join_quads(&vectors, false)[0];
        self.as_mask(joined)
    }
}
