//! Chooses what the registers hold at the start of each block.

use super::allocated::AllocatedStep;
use super::allocator::{Allocator, Contents, OpenLoop};
use crate::machine::{MachineBlock, Reg, RegisterClass};
use std::cmp::Reverse;
use std::ops::Range;

/// The registers that a loop's carried values leave for its first instructions.
const WORKING_REGISTERS: usize = 2;

impl Allocator<'_> {
    pub fn block(&mut self, block: MachineBlock) {
        let data = &self.program.blocks[block];
        let info = &self.liveness.blocks[block];
        self.block = block;
        self.position = info.positions.start;
        self.stored_here.clear();
        self.loops.retain(|open| open.body.end > info.positions.start);
        self.enter(block);
        self.at_entry[block] = self.contents;

        for (position, inst) in info.positions.clone().zip(&data.insts) {
            inst.result.into_iter().chain(inst.uses()).for_each(|value| self.needed_until[value] = position);
        }
        self.liveness.live_out(self.program, block).for_each(|value| self.needed_until[value] = u32::MAX);
        for inst in &data.insts {
            self.inst(inst);
            self.position += 1;
        }
        self.at_exit[block] = self.contents;
    }

    fn enter(&mut self, block: MachineBlock) {
        let program = self.program;
        let info = &self.liveness.blocks[block];
        let params = &program.blocks[block].params;
        // The last predecessor usually falls through, so its edge is the one that should need no moves.
        let earlier =
            info.predecessors.iter().filter(|&&(from, _)| self.liveness.blocks[from].positions.end <= self.position);
        let Some(&(from, edge)) = earlier.max_by_key(|&&(from, _)| !program.blocks[from].is_cold) else { return };
        let before = self.at_exit[from];
        let args = &program.blocks[from].edges[edge].args;

        self.contents = Contents::default();
        let mut carried = [0; RegisterClass::ALL.len()];
        for class in RegisterClass::ALL {
            let of_class = |value: &Reg| program.regs[*value].class == class;
            let live_in = info.live_in.iter().copied().filter(of_class);
            let own_params = params.iter().copied().zip(args.iter().copied()).filter(|(param, _)| of_class(param));
            // Each value that should be in a register, with the one that it comes from.
            let wanted: Vec<(Reg, Reg)> = match info.loop_end {
                Some(end) => self.loop_residents(class, self.position..end, live_in.collect(), own_params.collect()),
                None => before
                    .held(class)
                    .filter(|value| info.live_in.binary_search(value).is_ok())
                    .map(|value| (value, value))
                    .chain(own_params)
                    .collect(),
            };
            self.place(class, &wanted, &before);
            for &param in params.iter().filter(|param| of_class(param)) {
                self.param_registers[param] = self.register_of(param);
                match self.param_registers[param] {
                    Some(register) => {
                        carried[class as usize] |= 1 << register;
                        self.push(AllocatedStep::Defined(param, register));
                    }
                    // The edges write to its slot.
                    None => _ = self.needs_store_here(param, false),
                }
            }
        }
        self.loops.extend(info.loop_end.map(|end| OpenLoop { body: self.position..end, carried }));
    }

    /// What a loop carries, and as many of its invariants as can stay in registers all the way round. The others are
    /// better as memory operands than loaded again at the end of each iteration.
    fn loop_residents(
        &self,
        class: RegisterClass,
        body: Range<u32>,
        mut invariants: Vec<Reg>,
        mut params: Vec<(Reg, Reg)>,
    ) -> Vec<(Reg, Reg)> {
        let registers = self.allocatable[class as usize].count_ones() as usize;
        let is_cold = self.program.blocks[self.block].is_cold;
        let uses = |value| self.liveness.uses_in(value, body.clone(), is_cold);
        params.sort_by_key(|&(param, _)| uses(param).next().unwrap_or(u32::MAX));
        params.truncate(registers - WORKING_REGISTERS);

        let own_pressure = self.liveness.blocks[self.block].pressure[class as usize].saturating_sub(invariants.len());
        let room = registers.saturating_sub(own_pressure.max(params.len()) + 1);
        let (from, _) = self.liveness.blocks[self.block].predecessors[0];
        invariants.retain(|&value| uses(value).next().is_some() || self.at_exit[from].find(class, value).is_some());
        invariants.sort_by_cached_key(|&value| Reverse(uses(value).count()));
        invariants.into_iter().take(room).map(|value| (value, value)).chain(params).collect()
    }

    /// Gives values registers while there are any: if possible those that their sources were in.
    fn place(&mut self, class: RegisterClass, wanted: &[(Reg, Reg)], before: &Contents) {
        let mut others = Vec::new();
        for &(value, source) in wanted {
            match before.find(class, source).filter(|&register| self.contents.get(class, register).is_none()) {
                Some(register) => self.contents.set(class, register, Some(value)),
                None => others.push(value),
            }
        }
        for value in others {
            let free = self.allocatable[class as usize] & !self.contents.occupied(class);
            if free != 0 {
                self.contents.set(class, self.choose(value, free), Some(value));
            }
        }
    }
}
