//! The registers that hold a value of the IR, and conversions between general ones and vectors.
//!
//! A `Bool` is 0 or 1 in a general register, and a mask with 32 bits for each lane in a vector.

use super::builder::compute;
use super::scalar::Comparison;
use super::selector::{LANES, Selector};
use crate::machine::{Reg, Source};
use crate::opcodes::Operand::{Either, Register};
use crate::opcodes::Width::{Long, Word, Xmm};
use crate::opcodes::*;
use arrayvec::ArrayVec;
use iced_x86::Code::*;
use scoria_ir::{Binary, Spread, Type, Unary, Value};
use smallvec::SmallVec;

/// The registers of one slice: two for 64-bit lanes, each with a quad, and otherwise one.
pub type Slice = ArrayVec<Reg, 2>;

/// Each form is either absent or whole. A uniform value has one register in a form, whatever its size.
#[derive(Clone, Default)]
pub struct Forms {
    /// One for each quad.
    pub scalars: SmallVec<[Reg; 4]>,
    pub vectors: SmallVec<[Reg; 4]>,
    /// The vectors with every bit flipped, if they were made from those.
    pub inverses: SmallVec<[Reg; 4]>,
    /// What a `Bool` in general registers came from, for each quad.
    pub comparisons: SmallVec<[Comparison; 1]>,
}

impl Forms {
    pub fn of_scalars(scalars: impl IntoIterator<Item = Reg>) -> Forms {
        Forms { scalars: scalars.into_iter().collect(), ..Forms::default() }
    }

    pub fn of_vectors(vectors: impl IntoIterator<Item = Reg>) -> Forms {
        Forms { vectors: vectors.into_iter().collect(), ..Forms::default() }
    }

    /// Adds the next slice.
    pub fn append(&mut self, slice: Forms) {
        self.scalars.extend(slice.scalars);
        self.vectors.extend(slice.vectors);
        self.inverses.extend(slice.inverses);
        self.comparisons.extend(slice.comparisons);
    }
}

pub fn broadcast(is_long: bool) -> Opcode {
    if is_long { BROADCAST_LONG } else { BROADCAST_WORD }
}

/// The quads of a slice in which a value that is not wide may differ.
pub fn quads_of(spread: Spread, slice: usize) -> std::ops::Range<usize> {
    if spread == Spread::Scalar { 0..1 } else { 2 * slice..2 * slice + 2 }
}

impl Selector<'_> {
    /// The part of a form that belongs to a slice.
    fn in_slice(&self, value: Value, form: &[Reg], slice: usize) -> Option<Slice> {
        let count = 1 + usize::from(self.is_long(value));
        match self.spreads[value] {
            Spread::Scalar => form.first().map(|&reg| std::iter::repeat_n(reg, count).collect()),
            _ => form.get(slice * count..(slice + 1) * count).map(|regs| regs.iter().copied().collect()),
        }
    }

    pub fn vectors(&mut self, value: Value, slice: usize) -> Slice {
        let ty = self.def(value).ty;
        if let Some(bits) = self.function.constant(value) {
            return match ty {
                Type::I64 | Type::F64 => [self.b.splat_long(bits); 2].into(),
                Type::Bool => [self.b.splat((bits as u32).wrapping_neg())].into_iter().collect(),
                _ => [self.b.splat(bits as u32)].into_iter().collect(),
            };
        }
        self.in_slice(value, &self.forms[value].vectors, slice).unwrap_or_else(|| {
            let quads = [2 * slice, 2 * slice + 1].map(|quad| {
                let mut scalar = self.scalar(value, quad);
                if ty == Type::Bool {
                    scalar = self.scalar_unary(Unary::Neg, false, scalar);
                }
                self.splat(scalar, ty.bits() == 64)
            });
            self.join_quads(quads, ty.bits() == 64)
        })
    }

    /// The one register of 32-bit lanes.
    pub fn vector(&mut self, value: Value, slice: usize) -> Reg {
        self.vectors(value, slice)[0]
    }

    pub fn all_vectors(&mut self, value: Value) -> Vec<Reg> {
        (0..self.slices()).flat_map(|slice| self.vectors(value, slice)).collect()
    }

    /// The inverse of a value, if that is at hand.
    pub fn inverses(&self, value: Value, slice: usize) -> Option<Slice> {
        self.in_slice(value, &self.forms[value].inverses, slice)
    }

    pub fn widen(&mut self, value: Value, slice: usize) -> Forms {
        let inverses = self.inverses(value, slice).unwrap_or_default().into_iter().collect();
        Forms { inverses, ..Forms::of_vectors(self.vectors(value, slice)) }
    }

    /// A general register's value in every lane.
    pub fn splat(&mut self, scalar: Reg, is_long: bool) -> Reg {
        let opcode = match is_long {
            true => plain(VEX_Vmovq_xmm_rm64, &[Register(Xmm), Either(Long)]),
            false => plain(VEX_Vmovd_xmm_rm32, &[Register(Xmm), Either(Word)]),
        };
        compute!(self.b, broadcast(is_long), compute!(self.b, opcode, scalar))
    }

    /// A slice, from a register for each quad that has that quad's value in every lane.
    pub fn join_quads(&mut self, [low, high]: [Reg; 2], is_long: bool) -> Slice {
        if is_long {
            return [low, high].into();
        }
        [if low == high { low } else { compute!(self.b, BLEND_WORDS, low, high, 0xf0) }].into_iter().collect()
    }

    /// The first lane of a vector, in a general register.
    pub fn first_lane(&mut self, vector: Reg, is_long: bool) -> Reg {
        let opcode = match is_long {
            true => plain(VEX_Vmovq_rm64_xmm, &[Register(Long), Register(Xmm)]),
            false => plain(VEX_Vmovd_rm32_xmm, &[Register(Word), Register(Xmm)]),
        };
        compute!(self.b, opcode, vector)
    }

    /// A value that is not wide, in a general register.
    pub fn scalar(&mut self, value: Value, quad: usize) -> Reg {
        if let Some(bits) = self.function.constant(value) {
            return self.b.number(bits);
        }
        let spread = self.spreads[value];
        let held = self.forms[value].scalars.get(if spread == Spread::Scalar { 0 } else { quad }).copied();
        held.unwrap_or_else(|| {
            let vectors = self.vectors(value, quad / 2);
            self.quad_of(&vectors, self.def(value).ty, if spread == Spread::Scalar { 0 } else { quad % 2 })
        })
    }

    /// The first lane of one of a slice's quads.
    pub fn quad_of(&mut self, vectors: &[Reg], ty: Type, quad: usize) -> Reg {
        let vector = match vectors {
            [both] if quad == 1 => compute!(self.b, HIGH_HALF, *both, 1),
            _ => vectors[quad],
        };
        let bits = self.first_lane(vector, ty.bits() == 64);
        if ty == Type::Bool { self.scalar_with_constant(Binary::And, false, bits, 1) } else { bits }
    }

    /// Where one lane of a value lies in memory.
    pub fn lane_in_memory(&mut self, value: Value, lane: usize) -> Source {
        let vectors = self.vectors(value, lane / LANES);
        let per_register = LANES / vectors.len();
        let bytes = 4 * vectors.len();
        Source::Inside(vectors[lane % LANES / per_register], (lane % per_register * bytes) as i32)
    }

    /// One lane of any value but a `Bool`, in a general register.
    pub fn lane(&mut self, value: Value, lane: usize) -> Reg {
        match self.spreads[value] {
            Spread::Wide => compute!(self.b, MOVE.of(self.is_long(value)), self.lane_in_memory(value, lane)),
            _ => self.scalar(value, lane / 4),
        }
    }

    /// Eight words as longs.
    pub fn lengthen(&mut self, words: Reg, code: iced_x86::Code) -> Slice {
        let high = compute!(self.b, HIGH_HALF, words, 1);
        [words, high].map(|half| compute!(self.b, lengthening(code), half)).into()
    }

    /// The low words of eight longs.
    pub fn shorten(&mut self, longs: &[Reg]) -> Reg {
        let in_halves = compute!(self.b, PICK_WORDS, longs[0], longs[1], picking([0, 2, 0, 2]));
        compute!(self.b, PERMUTE_LONGS, in_halves, picking([0, 2, 1, 3]))
    }
}
