//! The moves that bring values from where one block leaves them to where the next expects them.

use super::allocated::{AllocatedStep, Location};
use super::allocator::{Allocator, RegisterSet, members};
use crate::machine::{BlockEdge, MachineBlock, RegisterClass};

#[derive(Clone, Copy)]
struct Move {
    to: Location,
    from: Location,
}

impl Move {
    fn is_within_memory(self) -> bool {
        !matches!(self.to, Location::Register(_)) && !matches!(self.from, Location::Register(_))
    }
}

impl Allocator<'_> {
    pub fn connect(&mut self, block: MachineBlock) {
        for edge in &self.program.blocks[block].edges {
            let mut steps = Vec::new();
            for class in RegisterClass::ALL {
                let mut sequence = in_sequence(self.moves(block, edge, class));
                if class == RegisterClass::Vector {
                    let in_use = self.at_exit[block].occupied(class) | self.at_entry[edge.target].occupied(class);
                    sequence = through_a_register(sequence, self.allocatable[class as usize] & !in_use);
                }
                steps.extend(sequence.into_iter().map(|Move { to, from }| AllocatedStep::Move { class, to, from }));
            }
            self.output[block].edges.push(steps);
        }
    }

    /// They all happen at once.
    fn moves(&mut self, block: MachineBlock, edge: &BlockEdge, class: RegisterClass) -> Vec<Move> {
        let program = self.program;
        let before = self.at_exit[block];
        let after = self.at_entry[edge.target];
        let is_cold = program.blocks[block].is_cold || program.blocks[edge.target].is_cold;
        let mut moves = Vec::new();
        // Most live values are at home on both sides, so only those in registers are looked at.
        let live_in = &self.liveness.blocks[edge.target].live_in;
        let held = before.held(class).chain(after.held(class).filter(|&value| before.find(class, value).is_none()));
        for value in held.filter(|value| live_in.binary_search(value).is_ok()) {
            let step = Move { to: self.locate_in(&after, value), from: self.locate_in(&before, value) };
            if step.to != step.from && (step.to != Location::Home(value) || self.needs_store_here(value, is_cold)) {
                moves.push(step);
            }
        }
        let passed = program.blocks[edge.target]
            .params
            .iter()
            .zip(&edge.args)
            .filter(|(param, _)| program.regs[**param].class == class);
        moves.extend(
            passed.map(|(&param, &arg)| Move { to: self.locate_in(&after, param), from: self.locate_in(&before, arg) }),
        );
        moves.retain(|step| step.to != step.from);
        moves
    }
}

/// Orders moves so that none overwrites what a later one reads.
fn in_sequence(mut moves: Vec<Move>) -> Vec<Move> {
    const CYCLE: Location = Location::Spare(0);
    let mut sequence = Vec::new();
    while let Some(first) = moves.first().copied() {
        match moves.iter().position(|step| moves.iter().all(|other| other.from != step.to)) {
            Some(ready) => sequence.push(moves.swap_remove(ready)),
            None => {
                sequence.push(Move { to: CYCLE, from: first.from });
                moves.iter_mut().filter(|step| step.from == first.from).for_each(|step| step.from = CYCLE);
            }
        }
    }
    sequence
}

/// Sends the vectors that go from memory to memory through a register. `free` ones hold nothing on either side.
fn through_a_register(mut sequence: Vec<Move>, free: RegisterSet) -> Vec<Move> {
    const STAND_IN: Location = Location::Spare(1);
    let Some(first) = sequence.iter().position(|step| step.is_within_memory()) else { return sequence };
    let through = Location::Register(members(free).next().unwrap_or(0));
    let mut rest = sequence.split_off(first);
    // It is borrowed once for all: each saving and restoring would have to wait for the one before.
    let is_borrowed = free == 0;
    if is_borrowed {
        sequence.push(Move { to: STAND_IN, from: through });
        let places = rest.iter_mut().flat_map(|step| [&mut step.to, &mut step.from]);
        places.filter(|place| **place == through).for_each(|place| *place = STAND_IN);
    }
    for step in rest {
        match step.is_within_memory() {
            true => sequence.extend([Move { to: through, ..step }, Move { from: through, ..step }]),
            false => sequence.push(step),
        }
    }
    sequence.extend(is_borrowed.then_some(Move { to: through, from: STAND_IN }));
    sequence
}
