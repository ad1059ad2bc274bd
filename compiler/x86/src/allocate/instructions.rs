//! Gives registers to one instruction, in the form that needs the fewest moves.

use super::allocated::{AllocatedStep, Location, PlacedAddress, PlacedOperand};
use super::allocator::{Allocator, RegisterSet};
use crate::evex::broadcast_bytes;
use crate::machine::{Home, InstOperand, MachineInst, MemoryOperand, PerClass, Reg};
use crate::opcodes::{OpcodeKind, Operand, TERNARY_LOGIC};
use arrayvec::ArrayVec;

/// Where a source is, from the best to be replaced by the result to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    /// In the register that the result should have, for the last time.
    DyingInPlace,
    Dying,
    /// It can be loaded straight into the result's register.
    AtHome,
    Living,
    /// It can only be a memory operand.
    Address,
}

/// The truth table of the same function of three bits, for when source `i` is what was source `order[i]`.
fn reordered(table: i32, order: [usize; 3]) -> i32 {
    let old_row = |row: i32| (0..3).map(|source| (row >> (2 - source) & 1) << (2 - order[source])).sum::<i32>();
    (0..8).map(|row| (table >> old_row(row) & 1) << row).sum()
}

impl Allocator<'_> {
    pub fn inst(&mut self, inst: &MachineInst) {
        let inst = &self.arranged(inst);
        let mut locked: PerClass<RegisterSet> = PerClass::default();
        for value in inst.uses() {
            locked[self.class(value) as usize] |= self.register_of(value).map_or(0, |register| 1 << register);
        }
        let replaced = inst.opcode.is_destructive.then(|| inst.sources[0]);
        let read = usize::from(replaced.is_some())..inst.sources.len();
        let mut operands: ArrayVec<PlacedOperand, 4> =
            read.map(|index| self.source(inst, index, &mut locked)).collect();
        let mask = inst.mask.map(|mask| self.lock(mask, &mut locked));

        let target = match (inst.result, replaced) {
            (Some(result), Some(InstOperand::Reg(replaced))) => Some(self.copy_of(replaced, result, locked)),
            (Some(result), _) if inst.opcode.kind == OpcodeKind::Gathers => Some(self.result_register(result, locked)),
            _ => None,
        };
        for value in inst.uses() {
            self.release_if_dead(value, &mut locked);
        }
        let target = target.or_else(|| inst.result.map(|result| self.result_register(result, locked)));
        if let Some(register) = target {
            // An exchange with memory names its register second.
            operands.insert(usize::from(inst.opcode.operands[0] == Operand::Memory), PlacedOperand::Register(register));
        }
        self.push(AllocatedStep::Inst { opcode: inst.opcode, operands, mask });
        if let Some((result, register)) =
            inst.result.zip(target).filter(|&(result, _)| self.program.regs[result].home == Home::Slot)
        {
            let is_needed = !self.is_last_use(result);
            self.contents.set(self.class(result), register, is_needed.then_some(result));
            self.push(AllocatedStep::Defined(result, register));
        }
    }

    fn standing(&self, source: InstOperand, result: Option<Reg>) -> Standing {
        let InstOperand::Reg(value) = source else { return Standing::Address };
        match self.register_of(value) {
            None => Standing::AtHome,
            Some(_) if !self.is_last_use(value) || self.is_pinned(value) => Standing::Living,
            register if register == result.and_then(|result| self.preferred_register(result)) => Standing::DyingInPlace,
            Some(_) => Standing::Dying,
        }
    }

    /// The instruction with its sources in the best order.
    fn arranged(&self, inst: &MachineInst) -> MachineInst {
        let mut inst = inst.clone();
        let result = inst.result;
        let standing = |source| self.standing(source, result);
        let is_in_memory = |source| matches!(standing(source), Standing::AtHome | Standing::Address);
        match (inst.opcode.kind, &inst.sources[..]) {
            (OpcodeKind::Commutative, &[a, b, ..]) => {
                let is_better_exchanged = match inst.opcode.is_destructive {
                    true => standing(b) < standing(a),
                    false => standing(a) == Standing::Address || is_in_memory(a) && !is_in_memory(b),
                };
                if is_better_exchanged {
                    inst.sources.swap(0, 1);
                }
            }
            (OpcodeKind::Fma { replacing_a_after_b, replacing_a_after_c }, &[a, b, c]) => {
                let reads_last = |source| (standing(source) == Standing::Address, is_in_memory(source));
                let [a, b] = if standing(b) < standing(a) { [b, a] } else { [a, b] };
                let (code, sources) = match standing(c) <= standing(a) {
                    true if reads_last(a) > reads_last(b) => (inst.opcode.code, [c, b, a]),
                    true => (inst.opcode.code, [c, a, b]),
                    false if reads_last(b) > reads_last(c) => (replacing_a_after_c, [a, c, b]),
                    false => (replacing_a_after_b, [a, b, c]),
                };
                inst.opcode.code = code;
                inst.sources = sources.into_iter().collect();
            }
            (_, &[a, b, c, InstOperand::Immediate(table)]) if inst.opcode.code == TERNARY_LOGIC.code => {
                let sources = [a, b, c];
                let mut order = [0, 1, 2];
                order.sort_by_key(|&index| (is_in_memory(sources[index]), standing(sources[index])));
                let [a, b, c] = order.map(|index| sources[index]);
                inst.sources = [a, b, c, reordered(table, order).into()].into();
            }
            _ => {}
        }
        inst
    }

    fn source(&mut self, inst: &MachineInst, index: usize, locked: &mut PerClass<RegisterSet>) -> PlacedOperand {
        match inst.sources[index] {
            InstOperand::Immediate(number) => PlacedOperand::Immediate(number),
            InstOperand::Inside(value, offset) => {
                self.send_home(value);
                PlacedOperand::Home(value, offset)
            }
            InstOperand::Memory(address) => PlacedOperand::Memory(self.address(address, locked)),
            InstOperand::Broadcast(address) => PlacedOperand::Broadcast(self.address(address, locked)),
            InstOperand::Reg(value) => {
                let can_be_read_at_home = || match self.program.regs[value].home {
                    Home::Immediate(_) => false,
                    Home::Splat(_) => broadcast_bytes(inst.opcode.code) != 0,
                    _ => true,
                };
                match inst.operand_of(index) {
                    Operand::Either(_) if self.register_of(value).is_none() && can_be_read_at_home() => {
                        PlacedOperand::Home(value, 0)
                    }
                    _ => PlacedOperand::Register(self.lock(value, locked)),
                }
            }
        }
    }

    fn address(&mut self, address: MemoryOperand, locked: &mut PerClass<RegisterSet>) -> PlacedAddress {
        let base = self.lock(address.base, locked);
        let index = address.index.map(|index| self.lock(index, locked));
        PlacedAddress { base, index, scale: address.scale, displacement: address.displacement }
    }

    /// Brings a value into a register, which it keeps for this instruction.
    fn lock(&mut self, value: Reg, locked: &mut PerClass<RegisterSet>) -> u8 {
        let locked = &mut locked[self.class(value) as usize];
        let register = self.load(value, *locked);
        *locked |= 1 << register;
        register
    }

    fn is_pinned(&self, value: Reg) -> bool {
        matches!(self.program.regs[value].home, Home::Pinned(_))
    }

    /// A register that holds `value`, and that the instruction may overwrite with `result`.
    fn copy_of(&mut self, value: Reg, result: Reg, locked: PerClass<RegisterSet>) -> u8 {
        if let Some(register) = self.register_of(value).filter(|_| self.is_last_use(value) && !self.is_pinned(value)) {
            return register;
        }
        let class = self.class(value);
        let register = self.take_register(result, locked[class as usize]);
        self.push(AllocatedStep::Move {
            class,
            to: Location::Register(register),
            from: self.locate_in(&self.contents, value),
        });
        register
    }

    fn release_if_dead(&mut self, value: Reg, locked: &mut PerClass<RegisterSet>) {
        let class = self.class(value);
        if let Some(register) = self.contents.find(class, value).filter(|_| self.is_last_use(value)) {
            self.contents.set(class, register, None);
            locked[class as usize] &= !(1 << register);
        }
    }

    fn result_register(&mut self, result: Reg, locked: PerClass<RegisterSet>) -> u8 {
        match self.program.regs[result].home {
            Home::Pinned(register) => register,
            _ => self.take_register(result, locked[self.class(result) as usize]),
        }
    }
}
