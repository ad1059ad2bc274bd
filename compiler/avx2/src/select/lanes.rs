//! Operations that look at other lanes, or at the lanes' numbers.

use super::builder::{compute, perform};
use super::forms::{Forms, broadcast, quads_of};
use super::selector::{LANES, Selector};
use crate::frame::VECTOR_BYTES;
use crate::machine::{Reg, Source};
use crate::opcodes::*;
use iced_x86::Code::VEX_Vpslld_ymm_ymm_imm8;
use scoria_ir::{Binary, Op, Permutation, Spread, Type, Value};

impl Selector<'_> {
    pub fn lane_numbers(&mut self, op: Op, slice: usize) -> Forms {
        let number = |lane: usize| match op {
            Op::LaneIndex => lane,
            Op::LaneInQuad => lane % 4,
            _ => lane / 4,
        };
        let mut forms =
            Forms::of_vectors([self.b.vector(std::array::from_fn(|lane| number(slice * LANES + lane) as u32))]);
        if op == Op::QuadIndex {
            forms.scalars = quads_of(Spread::Quad, slice).map(|quad| self.b.number(quad as u64)).collect();
        }
        forms
    }

    pub fn quad_first(&mut self, value: Value, slice: usize) -> Forms {
        let vector = self.vector(value, slice);
        let scalars = [0, 1].map(|quad| self.quad_of(&[vector], self.def(value).ty, quad)).into_iter().collect();
        Forms { scalars, ..Forms::of_vectors([compute!(self.b, SHUFFLE_IN_HALVES, vector, picking([0; 4]))]) }
    }

    pub fn permute(&mut self, value: Value, permutation: Permutation, slice: usize) -> Reg {
        let sources: [usize; LANES] = std::array::from_fn(|lane| permutation.source(slice * LANES + lane));
        let first = sources[0] / LANES;
        let mut vector = self.vector(value, first);
        // No two lanes read the same place of different registers, so the two can be merged first.
        let foreign = sources.iter().filter(|&source| source / LANES != first);
        if let Some(other) = foreign.clone().next() {
            let places: i32 = foreign.map(|source| 1 << (source % LANES)).sum();
            vector = compute!(self.b, BLEND_WORDS, vector, self.vector(value, other / LANES), places);
        }
        match sources.map(|source| (source % LANES) as u8) {
            [0, 1, 2, 3, 4, 5, 6, 7] => vector,
            [4, 5, 6, 7, 0, 1, 2, 3] => compute!(self.b, PERMUTE_LONGS, vector, picking([2, 3, 0, 1])),
            [a, b, c, d, high @ ..] if high == [a, b, c, d].map(|place| place + 4) => {
                compute!(self.b, SHUFFLE_IN_HALVES, vector, picking([a, b, c, d]))
            }
            places => compute!(self.b, PERMUTE_WORDS, self.b.vector(places.map(u32::from)), vector),
        }
    }

    pub fn shuffle(&mut self, value: Value, lane: Value) -> Forms {
        if self.spreads[lane] == Spread::Scalar {
            return self.one_lane(value, lane);
        }
        let vectors = self.all_vectors(value);
        let pick = |slice| {
            let lanes = self.vector(lane, slice);
            let mut candidates: Vec<Reg> =
                vectors.iter().map(|&vector| compute!(self.b, PERMUTE_WORDS, lanes, vector)).collect();
            // Each further bit of the lane's number chooses between two candidates.
            for bit in LANES.ilog2()..self.function.lanes.ilog2() {
                let mask = compute!(self.b, shift_by_constant(VEX_Vpslld_ymm_ymm_imm8), lanes, 31 - bit as i32);
                candidates = candidates.chunks(2).map(|pair| compute!(self.b, BLEND, pair[0], pair[1], mask)).collect();
            }
            candidates[0]
        };
        Forms::of_vectors((0..vectors.len()).map(pick).collect::<Vec<_>>())
    }

    fn one_lane(&mut self, value: Value, lane: Value) -> Forms {
        let last = self.function.lanes as i32 - 1;
        let place: Source = match self.function.constant(lane) {
            Some(lane) => self.lane_in_memory(value, lane as usize & last as usize),
            None => {
                let buffer = self.b.lane_buffer(self.slices() as i32 * VECTOR_BYTES);
                for (index, vector) in (0..).zip(self.all_vectors(value)) {
                    perform!(self.b, STORE_VECTOR, buffer.plus(index * VECTOR_BYTES), vector);
                }
                let lane = self.scalar(lane, 0);
                buffer.indexed(self.scalar_with_constant(Binary::And, false, lane, last), 4).into()
            }
        };
        let mut scalar = compute!(self.b, MOVE.of(false), place);
        if self.def(value).ty == Type::Bool {
            scalar = self.scalar_with_constant(Binary::And, false, scalar, 1);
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
        let mut bits = compute!(self.b, TOP_BITS, self.vector(mask, 0));
        for slice in 1..self.slices() {
            let own = compute!(self.b, TOP_BITS, self.vector(mask, slice));
            let placed = self.scalar_with_constant(Binary::Shl, true, own, (slice * LANES) as i32);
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
            Some(inverses) => (inverses, AND, 0xff),
            None => (self.all_vectors(mask), OR, 0),
        };
        let combined =
            vectors[1..].iter().fold(vectors[0], |combined, &vector| compute!(self.b, combine, combined, vector));
        let bits = compute!(self.b, TOP_BITS, combined);
        let comparison = self.compared_with(Relation::NotEqual, bits, none);
        self.truth_of(comparison)
    }
}
