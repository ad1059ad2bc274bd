//! Operations that look at other lanes, or at the lanes' numbers.

use super::builder::compute;
use super::forms::{Forms, broadcast};
use super::masks::Logic;
use super::selector::Selector;
use crate::machine::{InstOperand, Reg};
use crate::opcodes::*;
use scoria_ir::{Binary, Compare, Op, Permutation, Spread, Type, Value};

impl Selector<'_> {
    pub fn lane_numbers(&mut self, op: Op, slice: usize) -> Forms {
        let number = |lane: usize| match op {
            Op::LaneIndex => lane,
            Op::LaneInQuad => lane % 4,
            _ => lane / 4,
        };
        let first = slice * self.lanes();
        let mut forms = Forms::of_vectors([self.b.vector(|lane| number(first + lane) as u32)]);
        if op == Op::QuadIndex {
            forms.scalars = self.quads_of(Spread::Quad, slice).map(|quad| self.b.number(quad as u64)).collect();
        }
        forms
    }

    pub fn quad_first(&mut self, value: Value, slice: usize) -> Forms {
        let ty = self.def(value).ty;
        let vectors = self.vectors(value, slice);
        let scalars = (0..self.quads()).map(|quad| self.quad_of(&vectors, ty, quad)).collect();
        let firsts = compute!(self.b, SHUFFLE_IN_SEGMENTS, self.movable(value, slice), picking([0; 4]));
        Forms { scalars, ..Forms::of_vectors([self.moved(ty, firsts)]) }
    }

    pub fn permute(&mut self, value: Value, permutation: Permutation, slice: usize) -> Reg {
        let lanes = self.lanes();
        let sources: Vec<usize> = (0..lanes).map(|lane| permutation.source(slice * lanes + lane)).collect();
        let first = sources[0] / lanes;
        let mut vector = self.movable(value, first);
        // No two lanes read the same place of different registers, so the two can be merged first.
        if let Some(other) = sources.iter().map(|source| source / lanes).find(|&other| other != first) {
            let foreign = self.movable(value, other);
            vector = self.blend_words(|place| sources.contains(&(other * lanes + place)), foreign, vector);
        }
        let place = |lane: usize| sources[lane] % lanes;
        let permuted = if (0..lanes).all(|lane| place(lane) == lane) {
            vector
        } else if (0..lanes).all(|lane| place(lane % 4) < 4 && place(lane) == place(lane % 4) + lane / 4 * 4) {
            compute!(self.b, SHUFFLE_IN_SEGMENTS, vector, picking([0, 1, 2, 3].map(|lane| place(lane) as u8)))
        } else {
            compute!(self.b, PERMUTE_WORDS, self.b.vector(|lane| place(lane) as u32), vector)
        };
        self.moved(self.def(value).ty, permuted)
    }

    pub fn shuffle(&mut self, value: Value, lane: Value) -> Forms {
        if self.spreads[lane] == Spread::Scalar {
            return self.one_lane(value, lane);
        }
        let vectors: Vec<Reg> = (0..self.slices()).map(|slice| self.movable(value, slice)).collect();
        let pick = |slice| {
            let lanes = self.vector(lane, slice);
            let mut candidates: Vec<Reg> =
                vectors.iter().map(|&vector| compute!(self.b, PERMUTE_WORDS, lanes, vector)).collect();
            // Each further bit of the lane's number chooses between two candidates.
            for bit in self.lanes().ilog2()..self.function.lanes.ilog2() {
                let weight = self.b.splat(1 << bit);
                let own = self.logic(Logic::And, lanes, weight);
                let is_set = self.compare(Compare::Eq, false, own, weight);
                candidates = candidates.chunks(2).map(|pair| self.blend(is_set, false, pair[1], pair[0])).collect();
            }
            self.moved(self.def(value).ty, candidates[0])
        };
        Forms::of_vectors((0..vectors.len()).map(pick).collect::<Vec<_>>())
    }

    fn one_lane(&mut self, value: Value, lane: Value) -> Forms {
        let last = self.function.lanes as i32 - 1;
        let place: InstOperand = match self.function.constant(lane) {
            Some(lane) => self.lane_in_memory(value, lane as usize & last as usize),
            None => {
                let buffer = self.b.lane_buffer(self.slices() as i32 * self.target.vector_bytes());
                self.store_vectors(buffer, value);
                let lane = self.scalar(lane, 0);
                buffer.indexed(self.scalar_with_constant(Binary::And, false, lane, last), 4).into()
            }
        };
        let scalar = compute!(self.b, MOVE.of(false), place);
        if self.def(value).ty == Type::Bool {
            return Forms::of_scalars([self.scalar_with_constant(Binary::And, false, scalar, 1)]);
        }
        Forms {
            scalars: [scalar].into_iter().collect(),
            ..Forms::of_vectors([compute!(self.b, broadcast(false), place)])
        }
    }

    pub fn ballot(&mut self, mask: Value) -> Reg {
        if let Some(holds) = self.function.constant(mask) {
            return self.b.number(holds * (u64::MAX >> (u64::BITS - self.function.lanes)));
        }
        let masks = self.all_vectors(mask);
        let mut bits = self.mask_bits(masks[0]);
        for (slice, &own) in masks.iter().enumerate().skip(1) {
            let own = self.mask_bits(own);
            let placed = self.scalar_with_constant(Binary::Shl, true, own, (slice * self.lanes()) as i32);
            bits = self.scalar_binary(Binary::Or, true, bits, placed);
        }
        bits
    }

    pub fn any(&mut self, mask: Value) -> Forms {
        if self.spreads[mask] == Spread::Scalar {
            let comparison = self.test(mask, 0);
            return self.truth_of(comparison);
        }
        let inverses: Option<Vec<Reg>> = (0..self.slices()).map(|slice| Some(self.inverses(mask, slice)?[0])).collect();
        let (vectors, combine, none) = match inverses {
            Some(inverses) => (inverses, Logic::And, (1 << self.lanes()) - 1),
            None => (self.all_vectors(mask), Logic::Or, 0),
        };
        let combined = vectors[1..].iter().fold(vectors[0], |combined, &vector| self.logic(combine, combined, vector));
        let bits = self.mask_bits(combined);
        let comparison = self.compared_with(Relation::NotEqual, bits, none);
        self.truth_of(comparison)
    }
}
