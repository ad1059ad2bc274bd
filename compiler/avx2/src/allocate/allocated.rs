//! A program with real registers.

use crate::machine::{Block, Class, Reg};
use crate::opcodes::Opcode;
use arrayvec::ArrayVec;
use cranelift_entity::{EntitySet, SecondaryMap};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Register(u8),
    Home(Reg),
    /// One of the frame's spare vectors.
    Spare(usize),
}

/// An operand of an encoded instruction.
#[derive(Clone, Copy)]
pub enum Placed {
    Register(u8),
    /// So many bytes into a register's home.
    Home(Reg, i32),
    Memory {
        base: u8,
        index: Option<u8>,
        scale: u8,
        displacement: i32,
    },
    Immediate(i32),
}

#[derive(Clone)]
pub enum Step {
    Inst(Opcode, ArrayVec<Placed, 4>),
    /// It leaves the flags alone. Only a general value may go from memory to memory.
    Move {
        class: Class,
        to: Location,
        from: Location,
    },
    /// The register has just been given this value, which is stored here if it is ever spilled.
    Defined(Reg, u8),
}

#[derive(Clone, Default)]
pub struct AllocatedBlock {
    pub steps: Vec<Step>,
    /// The moves on each of its edges.
    pub edges: ArrayVec<Vec<Step>, 2>,
}

pub struct Allocated {
    pub blocks: SecondaryMap<Block, AllocatedBlock>,
    pub stored_when_defined: EntitySet<Reg>,
    /// The offsets in scratch memory of the registers that have a slot.
    pub slots: SecondaryMap<Reg, i32>,
    pub scratch_bytes: u64,
}
