//! Places spilled values in scratch memory. Those that are never live together share a slot, so that all stay in cache.

use super::liveness::Liveness;
use crate::frame::WORD_BYTES;
use crate::machine::{MachineFunction, Reg, RegisterClass};
use cranelift_entity::{EntitySet, SecondaryMap};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Gives the offset of each slot, and the size of all scratch memory.
pub fn assign(
    program: &MachineFunction,
    liveness: &Liveness,
    has_slot: &EntitySet<Reg>,
) -> (SecondaryMap<Reg, i32>, u64) {
    let spans = spans(program, liveness, has_slot);
    let mut slots = SecondaryMap::new();
    let mut end = program.frame.slots();
    let vector_bytes = program.target.vector_bytes();
    for (class, bytes) in
        [(RegisterClass::Vector, vector_bytes), (RegisterClass::General, WORD_BYTES), (RegisterClass::Mask, WORD_BYTES)]
    {
        let mut values: Vec<Reg> = has_slot.iter().filter(|&value| program.regs[value].class == class).collect();
        values.sort_by_key(|&value| spans[value]);
        let mut taken = BinaryHeap::new();
        for value in values {
            let [first, last] = spans[value];
            slots[value] = match taken.peek() {
                Some(&Reverse((taken_until, slot))) if taken_until < first => taken.pop().map_or(slot, |_| slot),
                _ => {
                    end += bytes;
                    end - bytes
                }
            };
            taken.push(Reverse((last, slots[value])));
        }
    }
    (slots, end as u64)
}

/// The first and the last position at which each slot is in use.
fn spans(program: &MachineFunction, liveness: &Liveness, has_slot: &EntitySet<Reg>) -> SecondaryMap<Reg, [u32; 2]> {
    let mut spans = SecondaryMap::with_default([u32::MAX, 0]);
    let mut include = |value: Reg, position: u32| {
        if has_slot.contains(value) {
            let [first, last] = spans[value];
            spans[value] = [first.min(position), last.max(position)];
        }
    };
    for value in has_slot.iter() {
        let defined = liveness.definitions[value].map(|(_, position)| position);
        defined.into_iter().chain(liveness.last_use(value)).for_each(|position| include(value, position));
    }
    for &block in &program.order {
        let info = &liveness.blocks[block];
        info.live_in.iter().for_each(|&value| include(value, info.positions.start));
        // An edge writes the slots of its target's parameters.
        let params = program.blocks[block].edges.iter().flat_map(|edge| &program.blocks[edge.target].params).copied();
        liveness.live_out(program, block).chain(params).for_each(|value| include(value, info.positions.end - 1));
    }
    spans
}
