//! Register allocation, in one pass over the blocks.
//!
//! When registers run out, the value whose next use is furthest leaves. It is stored once, where it is defined, and is
//! from then on a memory operand wherever x86 allows one. Which source of an instruction is in memory, and which one
//! the result replaces, is decided only here, when it is known where each value is.

mod allocated;
mod allocator;
mod blocks;
mod edges;
mod instructions;
mod liveness;
mod slots;

pub use allocated::{Allocated, AllocatedStep, Location, PlacedAddress, PlacedOperand};

use crate::machine::MachineFunction;
use allocator::Allocator;
use liveness::Liveness;

pub fn run(program: &MachineFunction) -> Allocated {
    let liveness = Liveness::of(program);
    let mut allocator = Allocator::new(program, &liveness);
    program.order.iter().for_each(|&block| allocator.block(block));
    program.order.iter().for_each(|&block| allocator.connect(block));
    let (slots, scratch_bytes) = slots::assign(program, &liveness, &allocator.has_slot);
    Allocated { blocks: allocator.output, stored_when_defined: allocator.always_in_slot, slots, scratch_bytes }
}
