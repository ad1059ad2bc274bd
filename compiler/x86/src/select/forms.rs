//! The registers that hold a value of the IR, and conversions between general ones and vectors.
//!
//! A `Bool` is 0 or 1 in a general register, and a [mask](super::masks) where other values are vectors.

use super::builder::compute;
use super::scalar::ScalarTest;
use super::selector::Selector;
use crate::machine::{InstOperand, Reg};
use crate::opcodes::*;
use arrayvec::ArrayVec;
use scoria_ir::{Binary, Spread, Type, Value};
use smallvec::SmallVec;

/// The registers of one slice: two for 64-bit lanes, and otherwise one.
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
    pub comparisons: SmallVec<[ScalarTest; 1]>,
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

impl Selector<'_> {
    /// The quads of a slice in which a value that is not wide may differ.
    pub fn quads_of(&self, spread: Spread, slice: usize) -> std::ops::Range<usize> {
        if spread == Spread::Scalar { 0..1 } else { self.quads() * slice..self.quads() * (slice + 1) }
    }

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
                Type::Bool => [self.b.mask(|_| bits != 0)].into_iter().collect(),
                _ => [self.b.splat(bits as u32)].into_iter().collect(),
            };
        }
        self.in_slice(value, &self.forms[value].vectors, slice).unwrap_or_else(|| {
            let scalars: Vec<Reg> = self.quads_of(Spread::Quad, slice).map(|quad| self.scalar(value, quad)).collect();
            if ty == Type::Bool {
                return [self.mask_of_quads(&scalars)].into_iter().collect();
            }
            let quads: Vec<Reg> = scalars.into_iter().map(|scalar| self.splat(scalar, ty.bits() == 64)).collect();
            self.join_quads(&quads, ty.bits() == 64)
        })
    }

    /// The one register of 32-bit lanes.
    pub fn vector(&mut self, value: Value, slice: usize) -> Reg {
        self.vectors(value, slice)[0]
    }

    pub fn all_vectors(&mut self, value: Value) -> Vec<Reg> {
        (0..self.slices()).flat_map(|slice| self.vectors(value, slice)).collect()
    }

    /// A vector for a slice of a 32-bit value or of a `Bool`, whose lanes can be moved.
    pub fn movable(&mut self, value: Value, slice: usize) -> Reg {
        let reg = self.vector(value, slice);
        self.as_vector(reg)
    }

    /// The inverse of [`movable`](Self::movable).
    pub fn moved(&mut self, ty: Type, vector: Reg) -> Reg {
        if ty == Type::Bool { self.as_mask(vector) } else { vector }
    }

    /// The inverse of a value, if that is at hand.
    pub fn inverses(&self, value: Value, slice: usize) -> Option<Slice> {
        self.in_slice(value, &self.forms[value].inverses, slice)
    }

    pub fn widen(&mut self, value: Value, slice: usize) -> Forms {
        let inverses = self.inverses(value, slice).unwrap_or_default().into_iter().collect();
        Forms { inverses, ..Forms::of_vectors(self.vectors(value, slice)) }
    }

    /// A value that is not wide, in a general register.
    pub fn scalar(&mut self, value: Value, quad: usize) -> Reg {
        if let Some(bits) = self.function.constant(value) {
            return self.b.number(bits);
        }
        let spread = self.spreads[value];
        let held = self.forms[value].scalars.get(if spread == Spread::Scalar { 0 } else { quad }).copied();
        held.unwrap_or_else(|| {
            let vectors = self.vectors(value, quad / self.quads());
            self.quad_of(&vectors, self.def(value).ty, if spread == Spread::Scalar { 0 } else { quad })
        })
    }

    /// The first lane of a quad, from the vectors of its slice.
    pub fn quad_of(&mut self, vectors: &[Reg], ty: Type, quad: usize) -> Reg {
        let quad = quad % self.quads();
        if ty == Type::Bool {
            let mut bits = self.mask_bits(vectors[0]);
            if quad > 0 {
                bits = self.scalar_with_constant(Binary::UShr, false, bits, 4 * quad as i32);
            }
            return self.scalar_with_constant(Binary::And, false, bits, 1);
        }
        let segment = quad * vectors.len();
        let vector = self.segment(vectors[segment / self.quads()], segment % self.quads());
        self.first_lane(vector, ty.bits() == 64)
    }

    /// Where one lane of a value lies in memory.
    pub fn lane_in_memory(&mut self, value: Value, lane: usize) -> InstOperand {
        let vectors = self.vectors(value, lane / self.lanes());
        let word = lane % self.lanes() * vectors.len();
        InstOperand::Inside(self.as_vector(vectors[word / self.lanes()]), (4 * (word % self.lanes())) as i32)
    }

    /// One lane of any value but a `Bool`, in a general register.
    pub fn lane(&mut self, value: Value, lane: usize) -> Reg {
        match self.spreads[value] {
            Spread::Wide if self.is_long(value) => compute!(self.b, MOVE.of(true), self.lane_in_memory(value, lane)),
            Spread::Wide => self.extended_lane(value, lane, false),
            _ => self.scalar(value, lane / 4),
        }
    }

    /// One lane of a wide 32-bit value, extended to fill a general register.
    ///
    /// With AVX2, lanes leave their vector in pairs: Zen 3 is slow to forward a stored vector to loads of its words.
    pub fn extended_lane(&mut self, value: Value, lane: usize, is_signed: bool) -> Reg {
        let (extend, shift) = if is_signed { (SIGN_EXTEND, Binary::SShr) } else { (MOVE.of(false), Binary::UShr) };
        let vector = self.vector(value, lane / self.lanes());
        if self.target.has_masks() || self.b.is_constant(vector) {
            return compute!(self.b, extend, self.lane_in_memory(value, lane));
        }
        let pair = self.long_of(vector, lane % self.lanes() / 2);
        match lane % 2 {
            0 => compute!(self.b, extend, pair),
            _ => self.scalar_with_constant(shift, true, pair, 32),
        }
    }
}
