//! x86-64 instructions over virtual registers, in SSA form with block parameters.

use crate::frame::ScratchFrame;
use crate::opcodes::{Opcode, OpcodeKind, Operand, Relation};
use crate::target::Target;
use arrayvec::ArrayVec;
use cranelift_entity::{PrimaryMap, entity_impl};
use scoria_ir::Service;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u32);
entity_impl!(Reg, "r");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MachineBlock(u32);
entity_impl!(MachineBlock, "b");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegisterClass {
    /// The upper half of a general register that holds an `I32` or a `Bool` is zero.
    General,
    Vector,
    /// A bit for each lane. Only AVX-512 has these.
    Mask,
}

impl RegisterClass {
    pub const ALL: [RegisterClass; 3] = [RegisterClass::General, RegisterClass::Vector, RegisterClass::Mask];
}

/// Something for each class of registers, indexed by the class.
pub type PerClass<T> = [T; RegisterClass::ALL.len()];

/// The numbers of the general registers that have a fixed job.
pub const RAX: u8 = 0;
pub const RDX: u8 = 2;
/// It holds the address of the scratch memory.
pub const RBX: u8 = 3;
pub const RSP: u8 = 4;
/// A gather or a scatter clears its mask, so it is given a copy in this register.
pub const CLEARED_MASK: u8 = 7;

/// Where the value of a virtual register is while no real one holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    /// A slot of its own, if it is ever spilled. Only such a register has a definition.
    Slot,
    /// At this offset among the constants.
    Pool(u32),
    /// Likewise, but only as much as an operand that is broadcast reads: every word of the vector is the same.
    Splat(u32),
    /// At this offset in scratch memory, from the kernel's start.
    Frame(i32),
    Immediate(u64),
    /// It stands for this general register, which is then not allocated.
    Pinned(u8),
}

impl Home {
    pub fn is_constant(self) -> bool {
        matches!(self, Home::Pool(_) | Home::Splat(_) | Home::Immediate(_))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RegInfo {
    pub class: RegisterClass,
    pub home: Home,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MemoryOperand {
    pub base: Reg,
    /// A vector of words for a gather or a scatter, and otherwise a general register.
    pub index: Option<Reg>,
    pub scale: u8,
    pub displacement: i32,
}

impl MemoryOperand {
    pub fn new(base: Reg, displacement: i32) -> MemoryOperand {
        MemoryOperand { base, index: None, scale: 1, displacement }
    }

    pub fn indexed(self, index: Reg, scale: u8) -> MemoryOperand {
        MemoryOperand { index: Some(index), scale, ..self }
    }

    pub fn plus(self, bytes: i32) -> MemoryOperand {
        MemoryOperand { displacement: self.displacement.wrapping_add(bytes), ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum InstOperand {
    Reg(Reg),
    Memory(MemoryOperand),
    /// The word at the address, in every lane.
    Broadcast(MemoryOperand),
    /// So many bytes into the register's home, which is made to hold its value. This is how a lane leaves a vector.
    Inside(Reg, i32),
    Immediate(i32),
}

impl From<Reg> for InstOperand {
    fn from(reg: Reg) -> InstOperand {
        InstOperand::Reg(reg)
    }
}

impl From<MemoryOperand> for InstOperand {
    fn from(address: MemoryOperand) -> InstOperand {
        InstOperand::Memory(address)
    }
}

impl From<i32> for InstOperand {
    fn from(number: i32) -> InstOperand {
        InstOperand::Immediate(number)
    }
}

impl InstOperand {
    pub fn regs(self) -> impl Iterator<Item = Reg> {
        let regs = match self {
            InstOperand::Reg(reg) | InstOperand::Inside(reg, _) => [Some(reg), None],
            InstOperand::Memory(address) | InstOperand::Broadcast(address) => [Some(address.base), address.index],
            InstOperand::Immediate(_) => [None, None],
        };
        regs.into_iter().flatten()
    }
}

pub type Sources = ArrayVec<InstOperand, 4>;

#[derive(Clone)]
pub struct MachineInst {
    pub opcode: Opcode,
    pub result: Option<Reg>,
    pub sources: Sources,
    /// The lanes that it works on. In the others, a destructive instruction keeps its first source.
    pub mask: Option<Reg>,
}

impl MachineInst {
    pub fn new(opcode: Opcode, result: Option<Reg>, sources: &[InstOperand]) -> MachineInst {
        MachineInst { opcode, result, sources: sources.iter().copied().collect(), mask: None }
    }

    pub fn uses(&self) -> impl Iterator<Item = Reg> {
        self.sources.iter().flat_map(|source| source.regs()).chain(self.mask)
    }

    /// The operand of the encoding that a source becomes.
    pub fn operand_of(&self, source: usize) -> Operand {
        self.opcode.operands[source + usize::from(self.result.is_some() && !self.opcode.is_destructive)]
    }

    /// Whether the source could be memory, if need be in another source's place.
    pub fn may_read_from_memory(&self, source: usize) -> bool {
        let is_either = |source| matches!(self.operand_of(source), Operand::Either(_));
        match self.opcode.kind {
            OpcodeKind::Fma { .. } => true,
            OpcodeKind::Commutative => source < 2 && is_either(1),
            _ => is_either(source),
        }
    }
}

#[derive(Clone)]
pub struct BlockEdge {
    pub target: MachineBlock,
    pub args: Vec<Reg>,
}

impl BlockEdge {
    pub fn to(target: MachineBlock) -> BlockEdge {
        BlockEdge { target, args: Vec::new() }
    }
}

#[derive(Default)]
pub struct BlockData {
    pub params: Vec<Reg>,
    pub insts: Vec<MachineInst>,
    /// None for a return, one for a jump, and two for a branch.
    pub edges: ArrayVec<BlockEdge, 2>,
    /// A branch takes its first edge if the last instruction found this relation.
    pub relation: Option<Relation>,
    /// It seldom runs, so it is laid out last, and pays for its own spills.
    pub is_cold: bool,
}

pub struct MachineFunction {
    pub target: Target,
    pub regs: PrimaryMap<Reg, RegInfo>,
    pub blocks: PrimaryMap<MachineBlock, BlockData>,
    /// Each block but the first has a predecessor before it, and a loop's blocks stand together.
    pub order: Vec<MachineBlock>,
    pub pool: Vec<u8>,
    pub frame: ScratchFrame,
    pub services: Vec<Service>,
}

impl MachineFunction {
    /// Whether a vector is known to be zero.
    pub fn is_zero(&self, reg: Reg) -> bool {
        let bytes = match self.regs[reg] {
            RegInfo { home: Home::Splat(offset), .. } => &self.pool[offset as usize..][..size_of::<u32>()],
            RegInfo { home: Home::Pool(offset), class: RegisterClass::Vector } => {
                &self.pool[offset as usize..][..self.target.vector_bytes() as usize]
            }
            _ => return false,
        };
        bytes.iter().all(|&byte| byte == 0)
    }
}
