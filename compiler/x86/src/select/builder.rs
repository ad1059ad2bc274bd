//! Builds a machine program, and merges equal instructions within a block.

use crate::frame::ScratchFrame;
use crate::machine::*;
use crate::opcodes::{Opcode, OpcodeKind, Operand, Relation, Width};
use crate::target::Target;
use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

pub struct MachineBuilder {
    pub program: MachineFunction,
    pub current: MachineBlock,
    /// Whether the blocks that are entered now seldom run.
    pub is_cold: bool,
    /// The registers that have no definition.
    fixed: FxHashMap<RegInfo, Reg>,
    constants: FxHashMap<(RegisterClass, Vec<u32>), Reg>,
    numbered: FxHashMap<(iced_x86::Code, Sources, Option<Reg>), Reg>,
}

impl MachineBuilder {
    pub fn new(target: Target, frame: ScratchFrame) -> MachineBuilder {
        let mut blocks = PrimaryMap::new();
        let current = blocks.push(BlockData::default());
        let program = MachineFunction {
            target,
            regs: PrimaryMap::new(),
            blocks,
            order: vec![current],
            pool: Vec::new(),
            frame,
            services: Vec::new(),
        };
        let mut builder = MachineBuilder {
            program,
            current,
            is_cold: false,
            fixed: FxHashMap::default(),
            constants: FxHashMap::default(),
            numbered: FxHashMap::default(),
        };
        builder.pinned(RBX);
        builder
    }

    pub fn finish(self) -> MachineFunction {
        self.program
    }

    pub fn new_reg(&mut self, class: RegisterClass) -> Reg {
        self.program.regs.push(RegInfo { class, home: Home::Slot })
    }

    /// A general register whose home always holds its value.
    pub fn fixed(&mut self, home: Home) -> Reg {
        let info = RegInfo { class: RegisterClass::General, home };
        *self.fixed.entry(info).or_insert_with(|| self.program.regs.push(info))
    }

    pub fn pinned(&mut self, register: u8) -> Reg {
        self.fixed(Home::Pinned(register))
    }

    pub fn number(&mut self, bits: u64) -> Reg {
        self.fixed(Home::Immediate(bits))
    }

    /// Adds words to the constants, and gives their offset.
    fn add_to_pool(&mut self, words: &[u32]) -> u32 {
        let alignment = size_of_val(words).next_power_of_two().min(self.program.target.vector_bytes() as usize);
        let pool = &mut self.program.pool;
        let offset = pool.len().next_multiple_of(alignment);
        pool.resize(offset, 0);
        pool.extend_from_slice(bytemuck::cast_slice(words));
        offset as u32
    }

    /// A register whose home is a copy of these words, and that is used only for its address.
    pub fn table(&mut self, words: &[u32]) -> Reg {
        let home = Home::Pool(self.add_to_pool(words));
        self.program.regs.push(RegInfo { class: RegisterClass::General, home })
    }

    fn constant(&mut self, class: RegisterClass, words: Vec<u32>, home: fn(u32) -> Home) -> Reg {
        let key = (class, words);
        self.constants.get(&key).copied().unwrap_or_else(|| {
            let home = home(self.add_to_pool(&key.1));
            let reg = self.program.regs.push(RegInfo { class, home });
            self.constants.insert(key, reg);
            reg
        })
    }

    /// A constant with this word in each lane.
    pub fn vector(&mut self, word: impl Fn(usize) -> u32) -> Reg {
        let target = self.program.target;
        let words: Vec<u32> = (0..target.lanes()).map(word).collect();
        if target.has_masks() && words.iter().all(|&word| word == words[0]) {
            // Two words serve the instructions that broadcast a long.
            return self.constant(RegisterClass::Vector, vec![words[0]; 2], Home::Splat);
        }
        self.constant(RegisterClass::Vector, words, Home::Pool)
    }

    pub fn splat(&mut self, word: u32) -> Reg {
        self.vector(|_| word)
    }

    pub fn splat_long(&mut self, long: u64) -> Reg {
        self.vector(|lane| (long >> (lane % 2 * 32)) as u32)
    }

    /// A constant mask of the lanes for which `holds` does.
    pub fn mask(&mut self, holds: impl Fn(usize) -> bool) -> Reg {
        let target = self.program.target;
        if !target.has_masks() {
            return self.vector(|lane| u32::from(holds(lane)).wrapping_neg());
        }
        let bits = (0..target.lanes()).map(|lane| u32::from(holds(lane)) << lane).sum();
        // A mask goes from memory to memory as a long.
        self.constant(RegisterClass::Mask, vec![bits, 0], Home::Pool)
    }

    pub fn class(&self, reg: Reg) -> RegisterClass {
        self.program.regs[reg].class
    }

    pub fn is_constant(&self, reg: Reg) -> bool {
        self.program.regs[reg].home.is_constant()
    }

    /// The constant as the operand of a 32-bit or a 64-bit instruction, if it fits.
    pub fn as_immediate(&self, reg: Reg, is_long: bool) -> Option<i32> {
        match self.program.regs[reg].home {
            Home::Immediate(bits) if is_long => bits.cast_signed().try_into().ok(),
            Home::Immediate(bits) => Some(bits as i32),
            _ => None,
        }
    }

    pub fn in_scratch(&mut self, offset: i32) -> MemoryOperand {
        MemoryOperand::new(self.pinned(RBX), offset)
    }

    pub fn lane_buffer(&mut self, bytes: i32) -> MemoryOperand {
        let offset = self.program.frame.lane_buffer(bytes);
        self.in_scratch(offset)
    }

    /// An instruction that has a result.
    pub fn compute(&mut self, opcode: Opcode, mut sources: Sources, mask: Option<Reg>) -> Reg {
        if opcode.kind == OpcodeKind::Commutative
            && let [InstOperand::Reg(a), InstOperand::Reg(b), ..] = sources[..]
            && (self.is_constant(a), a) > (self.is_constant(b), b)
        {
            sources.swap(0, 1);
        }
        let is_steady = |source: &InstOperand| match *source {
            InstOperand::Reg(reg) => !matches!(self.program.regs[reg].home, Home::Pinned(RAX | RDX)),
            other => matches!(other, InstOperand::Immediate(_)),
        };
        let is_pure = matches!(opcode.kind, OpcodeKind::Plain | OpcodeKind::Commutative | OpcodeKind::Fma { .. })
            && sources.iter().all(is_steady);
        let key = (opcode.code, sources.clone(), mask);
        if is_pure && let Some(&earlier) = self.numbered.get(&key) {
            return earlier;
        }
        let result = self.new_reg(match opcode.operands[0] {
            Operand::Register(Width::Xmm | Width::HalfVector | Width::Vector) => RegisterClass::Vector,
            Operand::Register(Width::Mask) => RegisterClass::Mask,
            _ => RegisterClass::General,
        });
        if is_pure {
            self.numbered.insert(key, result);
        }
        self.push(MachineInst { opcode, result: Some(result), sources, mask });
        result
    }

    /// Likewise, for a result that is cheaper to compute again than to keep: it is shared only with its neighbours.
    pub fn compute_afresh(&mut self, opcode: Opcode, sources: &[InstOperand]) -> Reg {
        const NEIGHBOURS: usize = 16;
        let key = (opcode.code, sources.iter().copied().collect(), None);
        if self.numbered.get(&key).is_some_and(|earlier| earlier.index() + NEIGHBOURS < self.program.regs.len()) {
            self.numbered.remove(&key);
        }
        self.compute(opcode, key.1, None)
    }

    pub fn push(&mut self, inst: MachineInst) {
        self.program.blocks[self.current].insts.push(inst);
    }

    pub fn new_block(&mut self) -> MachineBlock {
        self.program.blocks.push(BlockData::default())
    }

    pub fn add_param(&mut self, block: MachineBlock, class: RegisterClass) -> Reg {
        let param = self.new_reg(class);
        self.program.blocks[block].params.push(param);
        param
    }

    pub fn enter(&mut self, block: MachineBlock) {
        self.current = block;
        self.program.order.push(block);
        self.program.blocks[block].is_cold = self.is_cold;
        self.numbered.clear();
    }

    pub fn jump(&mut self, edge: BlockEdge) {
        self.program.blocks[self.current].edges.push(edge);
    }

    /// Takes the first edge if the last instruction found the relation.
    pub fn branch(&mut self, relation: Relation, edges: [BlockEdge; 2]) {
        let data = &mut self.program.blocks[self.current];
        data.relation = Some(relation);
        data.edges = edges.into();
    }
}

/// Adds an instruction and gives its result. Registers, addresses and numbers may stand for its sources, and
/// `; if mask` may follow them.
macro_rules! compute {
    ($b:expr, $opcode:expr $(, $source:expr)* $(; if $mask:expr)?) => {{
        let opcode = $opcode;
        let sources: &[$crate::machine::InstOperand] = &[$($source.into()),*];
        let mask = None $(.or($mask.into()))?;
        $b.compute(opcode, sources.iter().copied().collect(), mask)
    }};
}

/// Adds an instruction that has no result.
macro_rules! perform {
    ($b:expr, $opcode:expr $(, $source:expr)* $(; if $mask:expr)?) => {{
        let inst = $crate::machine::MachineInst::new($opcode, None, &[$($source.into()),*]);
        let mask = None $(.or($mask.into()))?;
        $b.push($crate::machine::MachineInst { mask, ..inst })
    }};
}

pub(super) use {compute, perform};
