//! Atomics and masked stores: a loop over the active lanes, which reads their operands from the stack.

use super::load::Address;
use super::registers::{register_count, register_type};
use super::*;
use clif::condcodes::IntCC;
use clif::{AtomicRmwOp, BlockArg};
use scoria_ir::{Access, Atomic, Bounds, Def, Memory};

/// A value whose lanes can be indexed.
#[derive(Clone, Copy)]
pub enum LaneArray {
    Uniform(Reg),
    Spilled { offset: i32, element: clif::Type },
}

impl Emitter<'_> {
    /// Puts the value on the stack at `offset`, and advances that.
    pub(super) fn spill(&mut self, value: Value, offset: &mut i32) -> LaneArray {
        if self.spreads[value] == Spread::Scalar && self.function.values[value].ty != ir::Type::Bool {
            return LaneArray::Uniform(self.scalar(value));
        }
        let regs = self.operand(value, Spread::Wide);
        self.spill_registers(&regs, offset)
    }

    fn spill_registers(&mut self, regs: &[Reg], offset: &mut i32) -> LaneArray {
        let array = LaneArray::Spilled { offset: *offset, element: self.type_of(regs[0]).lane_type() };
        for &reg in regs {
            self.cursor.ins().stack_store(types::I64, reg, self.lane_slot, *offset);
            *offset += 16;
        }
        let slot = &mut self.cursor.func.sized_stack_slots[self.lane_slot];
        slot.size = slot.size.max(offset.cast_unsigned());
        array
    }

    fn element_address(&mut self, offset: i32, element: clif::Type, lane: Reg) -> Address {
        let start = self.cursor.ins().stack_addr(types::I64, self.lane_slot, 0);
        let scale = element.bytes().ilog2();
        let scale = self.constant(types::I32, scale.into());
        let scaled = self.cursor.ins().ishl(lane, scale);
        Address { pointer: self.cursor.ins().iadd(start, scaled), displacement: offset }
    }

    pub(super) fn element(&mut self, array: LaneArray, lane: Reg) -> Reg {
        match array {
            LaneArray::Uniform(reg) => reg,
            LaneArray::Spilled { offset, element } => {
                let at = self.element_address(offset, element, lane);
                self.load_at(element, at)
            }
        }
    }

    /// Runs `body` with the index of each lane of a mask that is not empty.
    fn for_each_lane(&mut self, mask: Value, body: impl FnOnce(&mut Self, Reg)) {
        let head = self.new_block();
        let done = self.new_block();
        let bits = self.ballot(mask);
        let left = self.cursor.func.dfg.append_block_param(head, types::I64);

        self.cursor.ins().jump(head, &[BlockArg::Value(bits)]);
        self.cursor.insert_block(head);
        let lane = self.cursor.ins().ctz(left);
        body(self, lane);
        let one = self.constant(types::I64, 1);
        let below = self.cursor.ins().isub(left, one);
        let left = self.cursor.ins().band(left, below);
        self.cursor.ins().brif(left, head, &[BlockArg::Value(left)], done, &[]);
        self.cursor.insert_block(done);
    }

    /// Runs `body` with the address of an element, if that is inside the limit.
    fn if_inside(
        &mut self,
        access: Access,
        [base, offset, limit]: [Reg; 3],
        element: u8,
        body: impl FnOnce(&mut Self, Reg),
    ) {
        let offset = match element * access.bytes {
            0 => offset,
            distance => self.cursor.ins().iadd_imm_u(offset, i64::from(distance)),
        };
        if access.bounds != Bounds::Checked {
            let offset = self.cursor.ins().sextend(types::I64, offset);
            let pointer = self.cursor.ins().iadd(base, offset);
            return body(self, pointer);
        }
        let inside = self.new_block();
        let after = self.new_block();
        let [offset, limit] = [offset, limit].map(|reg| self.cursor.ins().uextend(types::I64, reg));
        let end = self.cursor.ins().iadd_imm_u(offset, i64::from(access.bytes));
        let fits = self.cursor.ins().icmp(IntCC::UnsignedLessThanOrEqual, end, limit);
        self.cursor.ins().brif(fits, inside, &[], after, &[]);
        self.cursor.insert_block(inside);
        let pointer = self.cursor.ins().iadd(base, offset);
        body(self, pointer);
        self.cursor.ins().jump(after, &[]);
        self.cursor.insert_block(after);
    }

    fn spill_operands(&mut self, operands: &[Value], offset: &mut i32) -> Vec<LaneArray> {
        operands.iter().map(|&operand| self.spill(operand, offset)).collect()
    }

    pub(super) fn store_lane_by_lane(&mut self, def: &Def, access: Access) {
        let (&mask, operands) = def.args.split_last().expect("a masked store has a mask");
        let arrays = self.spill_operands(operands, &mut 0);
        self.for_each_lane(mask, |emitter, lane| {
            let place = [0, 1, 2].map(|index| emitter.element(arrays[index], lane));
            for (index, &array) in (0..).zip(&arrays[3..]) {
                emitter.if_inside(access, place, index, |emitter, pointer| {
                    let value = emitter.element(array, lane);
                    emitter.store_element(access.bytes, value, Address { pointer, displacement: access.displacement });
                });
            }
        });
    }

    pub(super) fn atomic(&mut self, op: Atomic, access: Access, def: &Def) -> Regs {
        let ty = register_type(def.ty, Spread::Wide);
        let mut offset = 0;
        let zeros: Regs = smallvec![self.constant(ty, 0); register_count(Spread::Wide, def.ty, self.function.lanes)];
        self.spill_registers(&zeros, &mut offset);
        let arrays = self.spill_operands(&def.args[..if op == Atomic::CompareExchange { 5 } else { 4 }], &mut offset);
        self.for_each_lane(def.args[5], |emitter, lane| {
            let operands: Regs = arrays.iter().map(|&array| emitter.element(array, lane)).collect();
            emitter.if_inside(access, [operands[0], operands[1], operands[2]], 0, |emitter, pointer| {
                let old = match access.memory {
                    Memory::Shared => emitter.update_shared(op, pointer, &operands[3..]),
                    _ => emitter.update_owned(op, Address { pointer, displacement: 0 }, &operands[3..]),
                };
                let result = emitter.element_address(0, ty.lane_type(), lane);
                emitter.store_element(access.bytes, old, result);
            });
        });
        (0..zeros.len() as i32)
            .map(|index| self.cursor.ins().stack_load(types::I64, ty, self.lane_slot, 16 * index))
            .collect()
    }

    /// For owned memory that needs no check, where no loop is needed either.
    pub(super) fn atomic_in_every_lane(&mut self, op: Atomic, access: Access, def: &Def) -> Regs {
        let mut olds = Vec::new();
        for quad in 0..self.quads() {
            for at in self.quad_addresses(def, access, quad) {
                let operands = [3, 4].map(|index| self.lane_of(def.args[index], olds.len()));
                olds.push(self.update_owned(op, at, &operands));
            }
        }
        self.join_lanes(&olds)
    }

    fn updated(&mut self, op: Atomic, old: Reg, operands: &[Reg]) -> Reg {
        match (op, op.arithmetic()) {
            (Atomic::FMin | Atomic::FMax, Some(binary)) => {
                // Unlike the plain operations, these prefer a number to a NaN.
                let is_nan = self.cursor.ins().fcmp(clif::condcodes::FloatCC::NotEqual, operands[0], operands[0]);
                let chosen = self.binary(binary, old, operands[0]);
                self.cursor.ins().select(is_nan, old, chosen)
            }
            (_, Some(binary)) => self.binary(binary, old, operands[0]),
            (Atomic::CompareExchange, _) => {
                let equal = self.cursor.ins().icmp(IntCC::Equal, old, operands[1]);
                self.cursor.ins().select(equal, operands[0], old)
            }
            _ => operands[0],
        }
    }

    fn update_owned(&mut self, op: Atomic, at: Address, operands: &[Reg]) -> Reg {
        let old = self.load_at(self.type_of(operands[0]), at);
        let new = self.updated(op, old, operands);
        self.store_at(new, at);
        old
    }

    fn update_shared(&mut self, op: Atomic, pointer: Reg, operands: &[Reg]) -> Reg {
        let ty = self.type_of(operands[0]);
        let value = self.cast(operands[0], ty.as_int());
        if let Some(operation) = read_modify_write(op) {
            return self.cursor.ins().atomic_rmw(ty.as_int(), FLAGS, operation, pointer, value);
        }
        if op == Atomic::CompareExchange {
            return self.cursor.ins().atomic_cas(FLAGS, pointer, operands[1], value);
        }
        let retry = self.new_block();
        let done = self.new_block();
        self.cursor.ins().jump(retry, &[]);
        self.cursor.insert_block(retry);
        let expected = self.cursor.ins().load(ty.as_int(), FLAGS, pointer, 0);
        let old = self.cast(expected, ty);
        let new = self.updated(op, old, operands);
        let new = self.cast(new, ty.as_int());
        let found = self.cursor.ins().atomic_cas(FLAGS, pointer, expected, new);
        let stored = self.cursor.ins().icmp(IntCC::Equal, found, expected);
        self.cursor.ins().brif(stored, done, &[], retry, &[]);
        self.cursor.insert_block(done);
        old
    }
}

/// Cranelift's form of an atomic, if it has one.
fn read_modify_write(op: Atomic) -> Option<AtomicRmwOp> {
    Some(match op {
        Atomic::Exchange => AtomicRmwOp::Xchg,
        Atomic::Add => AtomicRmwOp::Add,
        Atomic::And => AtomicRmwOp::And,
        Atomic::Or => AtomicRmwOp::Or,
        Atomic::Xor => AtomicRmwOp::Xor,
        Atomic::UMin => AtomicRmwOp::Umin,
        Atomic::UMax => AtomicRmwOp::Umax,
        Atomic::SMin => AtomicRmwOp::Smin,
        Atomic::SMax => AtomicRmwOp::Smax,
        Atomic::CompareExchange | Atomic::FAdd | Atomic::FMin | Atomic::FMax => return None,
    })
}
