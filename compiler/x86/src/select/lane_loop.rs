//! Atomics and masked stores: a loop over the active lanes, which reads their operands from the lane buffer.

use super::builder::{compute, perform};
use super::forms::Forms;
use super::load::Column;
use super::selector::Selector;
use super::vector::single_instruction;
use crate::machine::{BlockEdge, MemoryOperand, RAX, Reg, RegisterClass};
use crate::opcodes::{Sized, *};
use iced_x86::Code::*;
use scoria_ir::{Access, Atomic, Binary, Bounds, Compare, Def, Memory, Spread, Unary, Value};

/// A value whose lanes can be indexed.
#[derive(Clone, Copy)]
enum LaneArray {
    Uniform(Reg),
    InBuffer { start: MemoryOperand, bytes: u8 },
}

impl Selector<'_> {
    /// Room in the lane buffer for an element in each lane, after the `taken` bytes.
    fn reserve(&mut self, bytes: u8, taken: &mut i32) -> MemoryOperand {
        let start = std::mem::replace(taken, *taken + i32::from(bytes) * self.function.lanes as i32);
        self.b.lane_buffer(*taken).plus(start)
    }

    fn lane_arrays(&mut self, values: &[Value], taken: &mut i32) -> Vec<LaneArray> {
        let array = |&value: &Value| {
            if self.spreads[value] == Spread::Scalar {
                return LaneArray::Uniform(self.scalar(value, 0));
            }
            let bytes = if self.is_long(value) { 8 } else { 4 };
            let start = self.reserve(bytes, taken);
            self.store_vectors(start, value);
            LaneArray::InBuffer { start, bytes }
        };
        values.iter().map(array).collect()
    }

    fn element(&mut self, array: LaneArray, lane: Reg) -> Reg {
        match array {
            LaneArray::Uniform(reg) => reg,
            LaneArray::InBuffer { start, bytes } => self.load_scalar(bytes, start.indexed(lane, bytes)),
        }
    }

    /// Runs `body` with the index of each lane of a mask that is not empty.
    fn for_each_lane(&mut self, mask: Value, body: impl FnOnce(&mut Self, Reg)) {
        let [head, done] = [(); 2].map(|()| self.b.new_block());
        let left = self.b.add_param(head, RegisterClass::General);
        let lanes = self.ballot(mask);
        self.b.jump(BlockEdge { target: head, args: vec![lanes] });
        self.b.enter(head);
        let lane = self.scalar_unary(Unary::TrailingZeros, true, left);
        body(self, lane);
        let left = compute!(self.b, Sized::two(VEX_Blsr_r32_rm32, VEX_Blsr_r64_rm64).of(true), left);
        let none = self.b.number(0);
        let relation = self.set_flags(self.comparison(Relation::NotEqual, [left, none], true));
        self.b.branch(relation, [BlockEdge { target: head, args: vec![left] }, BlockEdge::to(done)]);
        self.b.enter(done);
    }

    /// Runs `body` with the address of an element, if that is inside the limit.
    fn if_inside(
        &mut self,
        access: Access,
        [base, offset, limit]: [Reg; 3],
        element: u8,
        body: impl FnOnce(&mut Self, MemoryOperand),
    ) {
        let offset = match element * access.bytes {
            0 => offset,
            distance => self.scalar_with_constant(Binary::Add, false, offset, distance.into()),
        };
        let start = MemoryOperand::new(base, access.displacement);
        if access.bounds != Bounds::Checked {
            let offset = compute!(self.b, SIGN_EXTEND, offset);
            return body(self, start.indexed(offset, 1));
        }
        let [inside, after] = [(); 2].map(|()| self.b.new_block());
        let end = self.scalar_with_constant(Binary::Add, true, offset, access.bytes.into());
        let relation = self.set_flags(self.comparison(Relation::BelowOrEqual, [end, limit], true));
        self.b.branch(relation, [inside, after].map(BlockEdge::to));
        self.b.enter(inside);
        body(self, start.indexed(offset, 1));
        self.b.jump(BlockEdge::to(after));
        self.b.enter(after);
    }

    pub fn store_lane_by_lane(&mut self, def: &Def, access: Access) {
        if self.can_scatter(def, access) {
            return self.scatter_active(def, access);
        }
        let (&mask, operands) = def.args.split_last().expect("a masked store has a mask");
        let arrays = self.lane_arrays(operands, &mut 0);
        self.for_each_lane(mask, |this, lane| {
            let place = [0, 1, 2].map(|index| this.element(arrays[index], lane));
            for (index, &array) in (0..).zip(&arrays[3..]) {
                this.if_inside(access, place, index, |this, at| {
                    let value = this.element(array, lane);
                    this.store_scalar(access.bytes, at, value);
                });
            }
        });
    }

    pub fn atomic(&mut self, value: Value, op: Atomic, access: Access) -> Forms {
        let def = self.def(value);
        let bytes = access.bytes;
        let mut taken = 0;
        let results = (self.use_counts[value] > 0).then(|| self.reserve(bytes, &mut taken));
        let step = self.target.vector_bytes() as usize;
        let vectors = move |start: MemoryOperand| (0..taken).step_by(step).map(move |offset| start.plus(offset));
        if access.masked {
            // Idle lanes, and those outside the limit, give zero.
            results.into_iter().flat_map(vectors).for_each(|at| perform!(self.b, STORE_VECTOR, at, self.b.splat(0)));
            let arrays = self.lane_arrays(&def.args[..if op == Atomic::CompareExchange { 5 } else { 4 }], &mut taken);
            self.for_each_lane(def.args[5], |this, lane| {
                let operands: Vec<Reg> = arrays.iter().map(|&array| this.element(array, lane)).collect();
                this.if_inside(access, [operands[0], operands[1], operands[2]], 0, |this, at| {
                    let old = this.update(op, access, at, &operands[3..]);
                    results.into_iter().for_each(|start| this.store_scalar(bytes, start.indexed(lane, bytes), old));
                });
            });
        } else {
            for lane in 0..self.function.lanes as usize {
                let at =
                    self.address(Column { def, access, slice: lane / self.lanes(), element: 0 }, lane % self.lanes());
                let operands = [3, 4].map(|index| self.lane(def.args[index], lane));
                let old = self.update(op, access, at, &operands);
                results
                    .into_iter()
                    .for_each(|start| self.store_scalar(bytes, start.plus(lane as i32 * i32::from(bytes)), old));
            }
        }
        Forms::of_vectors(
            results.into_iter().flat_map(vectors).map(|at| compute!(self.b, MOVE_VECTOR, at)).collect::<Vec<_>>(),
        )
    }

    /// Gives the old value.
    fn update(&mut self, op: Atomic, access: Access, at: MemoryOperand, operands: &[Reg]) -> Reg {
        let is_long = access.bytes == 8;
        let locked = |word, long| Sized::to_memory(word, long).of(is_long).of_kind(OpcodeKind::Locked);
        let compare_exchange = |this: &mut Self, expected, new: Reg| {
            this.set_pinned(RAX, expected);
            perform!(this.b, locked(Cmpxchg_rm32_r32, Cmpxchg_rm64_r64), at, new);
            this.get_pinned(RAX, is_long)
        };
        match op {
            _ if access.memory != Memory::Shared => {
                let old = self.load_scalar(access.bytes, at);
                let new = self.updated(op, is_long, old, operands);
                self.store_scalar(access.bytes, at, new);
                old
            }
            Atomic::Add => compute!(self.b, locked(Xadd_rm32_r32, Xadd_rm64_r64).destructive(), operands[0], at),
            Atomic::Exchange => compute!(self.b, locked(Xchg_rm32_r32, Xchg_rm64_r64).destructive(), operands[0], at),
            Atomic::CompareExchange => compare_exchange(self, operands[1], operands[0]),
            _ => {
                let [retry, done] = [(); 2].map(|()| self.b.new_block());
                self.b.jump(BlockEdge::to(retry));
                self.b.enter(retry);
                let old = self.load_scalar(access.bytes, at);
                let new = self.updated(op, is_long, old, operands);
                let found = compare_exchange(self, old, new);
                let relation = self.set_flags(self.comparison(Relation::Equal, [found, old], is_long));
                self.b.branch(relation, [done, retry].map(BlockEdge::to));
                self.b.enter(done);
                old
            }
        }
    }

    fn updated(&mut self, op: Atomic, is_long: bool, old: Reg, operands: &[Reg]) -> Reg {
        match op.arithmetic() {
            None if op == Atomic::Exchange => operands[0],
            None => self.scalar_select(self.comparison(Relation::Equal, [old, operands[1]], is_long), operands[0], old),
            Some(arithmetic @ (Binary::FAdd | Binary::FMin | Binary::FMax)) => {
                let [old, operand] = [old, operands[0]].map(|bits| self.splat(bits, is_long));
                let mut new = compute!(self.b, single_instruction(arithmetic, is_long), old, operand);
                if arithmetic != Binary::FAdd {
                    // Unlike the plain operations, these prefer a number to a NaN.
                    let is_nan = self.compare(Compare::FNe, is_long, operand, operand);
                    new = self.blend(is_nan, is_long, old, new);
                }
                self.first_lane(new, is_long)
            }
            Some(arithmetic) => self.scalar_binary(arithmetic, is_long, old, operands[0]),
        }
    }
}
