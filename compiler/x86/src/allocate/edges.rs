//! The moves that bring values from where one block leaves them to where the next expects them.

use super::allocated::{AllocatedStep, Location};
use super::allocator::{Allocator, RegisterSet, members};
use crate::machine::{BlockEdge, MachineBlock, RegisterClass};

#[derive(Clone, Copy)]
struct Move {
    to: Location,
    from: Location,
}

impl Allocator<'_> {
    pub fn connect(&mut self, block: MachineBlock) {
        for edge in &self.program.blocks[block].edges {
            let mut steps = Vec::new();
            for class in RegisterClass::ALL {
                let moves = self.moves(block, edge, class);
                let in_use = self.at_exit[block].occupied(class) | self.at_entry[edge.target].occupied(class);
                in_sequence(class, moves, self.allocatable[class as usize] & !in_use, &mut steps);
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
        for &value in
            self.liveness.blocks[edge.target].live_in.iter().filter(|&&value| program.regs[value].class == class)
        {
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

/// Orders moves so that none overwrites what a later one reads. `free` registers hold nothing on either side.
fn in_sequence(class: RegisterClass, mut moves: Vec<Move>, free: RegisterSet, steps: &mut Vec<AllocatedStep>) {
    const CYCLE: Location = Location::Spare(0);
    const BORROWED: Location = Location::Spare(1);
    let mut push = |to, from| steps.push(AllocatedStep::Move { class, to, from });
    let mut copy = |Move { to, from }: Move| {
        if class != RegisterClass::Vector
            || matches!(to, Location::Register(_))
            || matches!(from, Location::Register(_))
        {
            return push(to, from);
        }
        match members(free).next().map(Location::Register) {
            Some(through) => [(through, from), (to, through)].into_iter().for_each(|(to, from)| push(to, from)),
            None => {
                let through = Location::Register(0);
                [(BORROWED, through), (through, from), (to, through), (through, BORROWED)]
                    .into_iter()
                    .for_each(|(to, from)| push(to, from));
            }
        }
    };
    while let Some(first) = moves.first().copied() {
        match moves.iter().position(|step| moves.iter().all(|other| other.from != step.to)) {
            Some(ready) => copy(moves.swap_remove(ready)),
            None => {
                copy(Move { to: CYCLE, from: first.from });
                moves.iter_mut().filter(|step| step.from == first.from).for_each(|step| step.from = CYCLE);
            }
        }
    }
}
