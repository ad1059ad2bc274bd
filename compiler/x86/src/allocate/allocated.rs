//! A program with real registers.

use crate::machine::{MachineBlock, Reg, RegisterClass};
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
pub enum PlacedOperand {
    Register(u8),
    /// So many bytes into a register's home.
    Home(Reg, i32),
    Memory(PlacedAddress),
    /// The word at the address, in every lane.
    Broadcast(PlacedAddress),
    Immediate(i32),
}

#[derive(Clone, Copy)]
pub struct PlacedAddress {
    pub base: u8,
    pub index: Option<u8>,
    pub scale: u8,
    pub displacement: i32,
}

#[derive(Clone)]
pub enum AllocatedStep {
    Inst {
        opcode: Opcode,
        operands: ArrayVec<PlacedOperand, 4>,
        mask: Option<u8>,
    },
    /// It leaves the flags alone. A vector may not go from memory to memory.
    Move {
        class: RegisterClass,
        to: Location,
        from: Location,
    },
    /// The register has just been given this value, which is stored here if it is ever spilled.
    Defined(Reg, u8),
}

#[derive(Clone, Default)]
pub struct AllocatedBlock {
    pub steps: Vec<AllocatedStep>,
    /// The moves on each of its edges.
    pub edges: ArrayVec<Vec<AllocatedStep>, 2>,
}

pub struct Allocated {
    pub blocks: SecondaryMap<MachineBlock, AllocatedBlock>,
    pub stored_when_defined: EntitySet<Reg>,
    /// The offsets in scratch memory of the registers that have a slot.
    pub slots: SecondaryMap<Reg, i32>,
    pub scratch_bytes: u64,
}
