//! With AVX-512, small records that follow one another are moved as whole vectors, and sorted by permutations.

use super::builder::{compute, perform};
use super::load::Column;
use super::selector::Selector;
use crate::machine::{MemoryOperand, Reg};
use crate::opcodes::{MOVE_VECTOR, STORE_VECTOR};
use scoria_ir::Op;

/// In words. For records further apart, the permutations cost more than a move for each lane.
const LONGEST_STRIDE: usize = 8;
/// Each element that is loaded takes a permutation for each vector, so with several a transposition wins sooner.
const LONGEST_STRIDE_TO_LOAD_SEVERAL: usize = 4;

/// The records of a slice's lanes. The sizes are in words.
#[derive(Clone, Copy)]
pub struct RecordRow {
    start: MemoryOperand,
    stride: usize,
    count: usize,
}

impl Selector<'_> {
    pub fn row(&mut self, column: Column) -> Option<RecordRow> {
        let access = column.access;
        let count = usize::from(access.count);
        let stride = usize::try_from(access.lane_stride / 4).ok()?;
        let longest = match column.def.op {
            Op::Load(_) if count > 1 => LONGEST_STRIDE_TO_LOAD_SEVERAL,
            _ => LONGEST_STRIDE,
        };
        let has_words = access.bytes == 4 && access.lane_stride % 4 == 0;
        if !self.target.has_masks() || !has_words || !(count.max(2)..=longest).contains(&stride) {
            return None;
        }
        Some(RecordRow { start: self.evenly_spaced(column)?, stride, count })
    }

    /// Gives each element.
    pub fn load_row(&mut self, RecordRow { start, stride, count }: RecordRow) -> Vec<Reg> {
        let lanes = self.lanes();
        // The last vector ends with the last record, and so may overlap the one before it.
        let last = (lanes - 1) * stride + count - lanes;
        let first_words: Vec<usize> = (0..last).step_by(lanes).chain([last]).collect();
        let regs: Vec<Reg> =
            first_words.iter().map(|&word| compute!(self.b, MOVE_VECTOR, start.plus(4 * word as i32))).collect();
        let place = |word: usize| word + word / lanes * lanes - first_words[word / lanes];
        (0..count).map(|element| self.pick(&regs, |lane| Some(place(lane * stride + element)))).collect()
    }

    pub fn store_row(&mut self, RecordRow { start, stride, count }: RecordRow, elements: &[Reg]) {
        let lanes = self.lanes();
        for first in (0..lanes * stride).step_by(lanes) {
            let is_written = |place: usize| (first + place) % stride < count;
            let source = |place: usize| (first + place) % stride * lanes + (first + place) / stride;
            let vector = self.pick(elements, |place| is_written(place).then(|| source(place)));
            let mask = (count < stride).then(|| self.b.mask(is_written));
            perform!(self.b, STORE_VECTOR, start.plus(4 * first as i32), vector; if mask);
        }
    }
}
