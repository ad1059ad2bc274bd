//! Writes the bytes: the constants, the kernel with its cold blocks last, and the code that calls the host.

use crate::allocate::{Allocated, AllocatedStep, Location, PlacedAddress, PlacedOperand};
use crate::evex;
use crate::frame::HOST_CALL_WORDS;
use crate::machine::{CLEARED_MASK, Home, MachineBlock, MachineFunction, RBX, RegisterClass};
use crate::opcodes::{self, Opcode, OpcodeKind, Operand, Width, plain};
use crate::target::Target;
use cranelift_entity::SecondaryMap;
use iced_x86::{Code, Encoder, FastFormatter, Instruction, OpKind, Register};
use scoria_abi::Host;
use scoria_ir::{Argument, Error, Result};

/// The System V convention: the registers of a call's arguments, those that it keeps, and those that it may change.
const ARGUMENT_REGISTERS: [u8; 6] = [7, 6, 2, 1, 8, 9];
const CALLEE_SAVED: [u8; 6] = [RBX, 5, 12, 13, 14, 15];
const CALLER_SAVED: [u8; 9] = [0, 1, 2, 6, 7, 8, 9, 10, 11];

const PUSH: Opcode = plain(Code::Push_rm64, &[Operand::Either(Width::Long)]);
const POP: Opcode = plain(Code::Pop_rm64, &[Operand::Either(Width::Long)]);

/// Where a jump goes.
#[derive(Clone, Copy, Debug)]
enum JumpDestination {
    Block(MachineBlock),
    /// The moves of an edge that is laid out apart from its blocks, by its index among those.
    Detour(usize),
    Host,
}

struct FunctionEncoder<'a> {
    program: &'a MachineFunction,
    allocated: &'a Allocated,
    encoder: Encoder,
    /// The offset of the next instruction.
    here: usize,
    /// Each jump, with the offset of its end.
    jumps: Vec<(usize, JumpDestination)>,
    detours: Vec<(&'a [AllocatedStep], MachineBlock)>,
    listing: Option<String>,
    error: Option<Error>,
}

/// Gives the bytes, and the offset of the entry point in them.
pub fn run(program: &MachineFunction, allocated: &Allocated, dump: bool) -> Result<(Vec<u8>, usize)> {
    let mut bytes = program.pool.clone();
    let entry = bytes.len().next_multiple_of(scoria_abi::Code::ALIGNMENT);
    bytes.resize(entry, 0);
    let mut encoder = Encoder::new(64);
    encoder.set_buffer(bytes);
    let listing = dump.then(String::new);
    let mut assembler = FunctionEncoder {
        program,
        allocated,
        encoder,
        here: entry,
        jumps: Vec::new(),
        detours: Vec::new(),
        listing,
        error: None,
    };

    assembler.prologue();
    let mut layout = program.order.clone();
    layout.sort_by_key(|&block| program.blocks[block].is_cold);
    let mut starts = SecondaryMap::new();
    for (index, &block) in layout.iter().enumerate() {
        starts[block] = assembler.label(JumpDestination::Block(block));
        assembler.block(block, layout.get(index + 1).copied());
    }
    let mut detour_starts = Vec::new();
    for (index, (moves, target)) in std::mem::take(&mut assembler.detours).into_iter().enumerate() {
        detour_starts.push(assembler.label(JumpDestination::Detour(index)));
        assembler.follow_edge(moves, target, None);
    }
    let host_start = assembler.label(JumpDestination::Host);
    if !program.services.is_empty() {
        assembler.call_host();
    }

    assembler.listing.iter().for_each(|listing| eprintln!("{listing}"));
    let mut bytes = assembler.encoder.take_buffer();
    for (end, destination) in assembler.jumps {
        let start = match destination {
            JumpDestination::Block(block) => starts[block],
            JumpDestination::Detour(index) => detour_starts[index],
            JumpDestination::Host => host_start,
        };
        bytes[end - size_of::<i32>()..end].copy_from_slice(&(start.wrapping_sub(end) as i32).to_le_bytes());
    }
    assembler.error.map_or(Ok((bytes, entry)), Err)
}

fn relative_to(base: u8, displacement: i32) -> PlacedOperand {
    PlacedOperand::Memory(PlacedAddress { base, index: None, scale: 1, displacement })
}

fn in_scratch(displacement: i32) -> PlacedOperand {
    relative_to(RBX, displacement)
}

fn register(target: Target, width: Width, number: u8) -> Register {
    let first = match width {
        // The high bytes of the first four registers come between.
        Width::Byte if number >= 4 => Register::AH,
        Width::Byte => Register::AL,
        Width::Short => Register::AX,
        Width::Word => Register::EAX,
        Width::Long => Register::RAX,
        Width::Vector if target.has_masks() => Register::ZMM0,
        Width::HalfVector if target.has_masks() => Register::YMM0,
        Width::Vector => Register::YMM0,
        Width::Xmm | Width::HalfVector => Register::XMM0,
        Width::Mask => Register::K0,
    };
    first + u32::from(number)
}

impl<'a> FunctionEncoder<'a> {
    fn prologue(&mut self) {
        CALLEE_SAVED.into_iter().for_each(|register| self.inst(PUSH, &[PlacedOperand::Register(register)]));
        let passed = |argument: Argument| PlacedOperand::Register(ARGUMENT_REGISTERS[argument as usize]);
        self.copy(RegisterClass::General, PlacedOperand::Register(RBX), passed(Argument::Scratch));
        for argument in [Argument::Resources, Argument::Settings, Argument::Job, Argument::Host] {
            self.copy(RegisterClass::General, in_scratch(self.program.frame.argument(argument)), passed(argument));
        }
    }

    fn epilogue(&mut self) {
        self.write(Instruction::with(Code::VEX_Vzeroupper), None);
        CALLEE_SAVED.into_iter().rev().for_each(|register| self.inst(POP, &[PlacedOperand::Register(register)]));
        self.write(Instruction::with(Code::Retnq), None);
    }

    /// The prologue's pushes and the call of this code leave the stack aligned.
    fn call_host(&mut self) {
        let frame = self.program.frame;
        let words = CALLER_SAVED
            .into_iter()
            .map(|register| (RegisterClass::General, register, frame.saved_word(register.into())));
        let target = self.program.target;
        let vectors =
            (0..target.vector_registers()).map(|index| (RegisterClass::Vector, index as u8, frame.saved_vector(index)));
        let masks =
            (1..CLEARED_MASK).map(|register| (RegisterClass::Mask, register, frame.saved_mask(register.into())));
        let saved = words.chain(vectors).chain(masks.filter(|_| target.has_masks()));
        saved
            .clone()
            .for_each(|(class, register, at)| self.copy(class, in_scratch(at), PlacedOperand::Register(register)));
        self.write(Instruction::with(Code::VEX_Vzeroupper), None);
        let passed = [frame.argument(Argument::Host)]
            .into_iter()
            .chain((0..HOST_CALL_WORDS).map(|index| frame.host_call_word(index)));
        for (register, at) in ARGUMENT_REGISTERS.into_iter().zip(passed) {
            self.copy(RegisterClass::General, PlacedOperand::Register(register), in_scratch(at));
        }
        let serve = relative_to(ARGUMENT_REGISTERS[0], std::mem::offset_of!(Host, serve) as i32);
        self.inst(plain(Code::Call_rm64, &[Operand::Memory]), &[serve]);
        saved.for_each(|(class, register, at)| self.copy(class, PlacedOperand::Register(register), in_scratch(at)));
        self.write(Instruction::with(Code::Retnq), None);
    }

    fn block(&mut self, block: MachineBlock, next: Option<MachineBlock>) {
        let data = &self.program.blocks[block];
        let allocated = &self.allocated.blocks[block];
        self.steps(&allocated.steps);
        let Some(mut relation) = data.relation else {
            return match data.edges.first() {
                Some(edge) => self.follow_edge(&allocated.edges[0], edge.target, next),
                None => self.epilogue(),
            };
        };
        // The edge that goes on in line is the one to the next block, or else the likelier.
        let is_cold = |edge: usize| self.program.blocks[data.edges[edge].target].is_cold;
        let taken = usize::from(Some(data.edges[0].target) == next || is_cold(1) && !is_cold(0));
        if taken == 1 {
            relation = relation.conditional().negated;
        }
        let mut destination = JumpDestination::Block(data.edges[taken].target);
        if !allocated.edges[taken].is_empty() {
            destination = JumpDestination::Detour(self.detours.len());
            self.detours.push((&allocated.edges[taken], data.edges[taken].target));
        }
        self.jump(relation.conditional().jump, destination);
        self.follow_edge(&allocated.edges[1 - taken], data.edges[1 - taken].target, next);
    }

    fn follow_edge(&mut self, moves: &[AllocatedStep], target: MachineBlock, next: Option<MachineBlock>) {
        self.steps(moves);
        if Some(target) != next {
            self.jump(Code::Jmp_rel32_64, JumpDestination::Block(target));
        }
    }

    fn steps(&mut self, steps: &[AllocatedStep]) {
        let frame = self.program.frame;
        let placed = |location| match location {
            Location::Register(register) => PlacedOperand::Register(register),
            Location::Home(value) => PlacedOperand::Home(value, 0),
            Location::Spare(index) => in_scratch(frame.spare(index)),
        };
        for step in steps {
            match *step {
                AllocatedStep::Inst { opcode, ref operands, mask } => match opcode.kind {
                    OpcodeKind::CallsHost => self.jump(opcode.code, JumpDestination::Host),
                    OpcodeKind::Gathers | OpcodeKind::Scatters => self.gather_or_scatter(opcode, operands, mask),
                    _ => self.masked_inst(opcode, operands, mask),
                },
                AllocatedStep::Move { class, to, from } => self.copy(class, placed(to), placed(from)),
                AllocatedStep::Defined(value, register) if self.allocated.stored_when_defined.contains(value) => {
                    self.copy(
                        self.program.regs[value].class,
                        PlacedOperand::Home(value, 0),
                        PlacedOperand::Register(register),
                    );
                }
                AllocatedStep::Defined(..) => {}
            }
        }
    }

    fn gather_or_scatter(&mut self, opcode: Opcode, operands: &[PlacedOperand], mask: Option<u8>) {
        let [cleared, unused] = [CLEARED_MASK, 0].map(PlacedOperand::Register);
        match mask {
            Some(mask) => self.copy(RegisterClass::Mask, cleared, PlacedOperand::Register(mask)),
            None => self.inst(opcodes::on_masks(Code::VEX_Kxnorw_kr_kr_kr), &[cleared, unused, unused]),
        }
        if opcode.kind == OpcodeKind::Gathers {
            // Otherwise the gather would wait for whatever the register last held.
            self.clear(operands[0]);
        }
        self.masked_inst(opcode, operands, Some(CLEARED_MASK));
    }

    fn clear(&mut self, vector: PlacedOperand) {
        self.inst(opcodes::XOR, &[vector; 3]);
    }

    fn copy(&mut self, class: RegisterClass, to: PlacedOperand, from: PlacedOperand) {
        if let PlacedOperand::Home(value, _) = from {
            match self.program.regs[value].home {
                Home::Immediate(bits) => return self.set(to, bits),
                _ if self.program.is_zero(value) => return self.clear(to),
                Home::Splat(_) => return self.inst(opcodes::BROADCAST_WORD, &[to, from]),
                _ => {}
            }
        }
        match (class, to, from) {
            (RegisterClass::Mask, PlacedOperand::Register(_), _) => self.inst(opcodes::MOVE_MASK, &[to, from]),
            (RegisterClass::Mask, _, PlacedOperand::Register(_)) => self.inst(opcodes::STORE_MASK, &[to, from]),
            (RegisterClass::Vector, PlacedOperand::Register(_), _) => self.inst(opcodes::MOVE_VECTOR, &[to, from]),
            (RegisterClass::Vector, ..) => self.inst(opcodes::STORE_VECTOR, &[to, from]),
            (_, PlacedOperand::Register(_), _) => self.inst(opcodes::MOVE.of(true), &[to, from]),
            (_, _, PlacedOperand::Register(_)) => self.inst(opcodes::STORE.of(true), &[to, from]),
            _ => {
                self.inst(PUSH, &[from]);
                self.inst(POP, &[to]);
            }
        }
    }

    fn set(&mut self, to: PlacedOperand, bits: u64) {
        const SET_WORD: Opcode =
            plain(Code::Mov_rm32_imm32, &[Operand::Either(Width::Word), Operand::Immediate32(Width::Word)]);
        let [low, high] = [bits as i32, (bits >> 32) as i32].map(PlacedOperand::Immediate);
        match to {
            PlacedOperand::Register(number) if bits > u32::MAX.into() => {
                let mut instruction = Instruction::with(Code::Mov_r64_imm64);
                instruction.set_op0_register(register(self.program.target, Width::Long, number));
                instruction.set_op1_kind(OpKind::Immediate64);
                instruction.set_immediate64(bits);
                self.write(instruction, None);
            }
            PlacedOperand::Home(value, _) => {
                self.inst(SET_WORD, &[to, low]);
                self.inst(SET_WORD, &[PlacedOperand::Home(value, size_of::<u32>() as i32), high]);
            }
            _ => self.inst(SET_WORD, &[to, low]),
        }
    }

    fn inst(&mut self, opcode: Opcode, operands: &[PlacedOperand]) {
        self.masked_inst(opcode, operands, None);
    }

    fn masked_inst(&mut self, opcode: Opcode, operands: &[PlacedOperand], mask: Option<u8>) {
        let target = self.program.target;
        let mut instruction = Instruction::default();
        instruction.set_code(if target.has_masks() { evex::form_of(opcode.code) } else { opcode.code });
        instruction.set_op_mask(mask.map_or(Register::None, |mask| register(target, Width::Mask, mask)));
        instruction.set_zeroing_masking(opcode.zeroes);
        instruction.set_has_lock_prefix(opcode.kind == OpcodeKind::Locked);
        for (index, (&operand, &placed)) in (0..).zip(opcode.operands.iter().zip(operands)) {
            let kind = self.operand(&mut instruction, index, operand, placed);
            instruction.set_op_kind(index, kind);
        }
        self.write(instruction, None);
    }

    fn operand(&self, instruction: &mut Instruction, index: u32, operand: Operand, placed: PlacedOperand) -> OpKind {
        let register = |width, number| register(self.program.target, width, number);
        match (placed, operand) {
            (PlacedOperand::Register(number), Operand::Register(width) | Operand::Either(width)) => {
                instruction.set_op_register(index, register(width, number));
                OpKind::Register
            }
            (PlacedOperand::Immediate(number), Operand::Immediate32(width)) => {
                instruction.set_immediate32(number.cast_unsigned());
                if width == Width::Long { OpKind::Immediate32to64 } else { OpKind::Immediate32 }
            }
            (PlacedOperand::Immediate(number), _) => {
                instruction.set_immediate8(number as u8);
                OpKind::Immediate8
            }
            (PlacedOperand::Home(value, within), _) => match self.program.regs[value].home {
                home @ (Home::Pool(offset) | Home::Splat(offset)) => {
                    let is_splat = matches!(home, Home::Splat(_));
                    let within = if is_splat { 0 } else { within };
                    instruction.set_is_broadcast(is_splat && evex::broadcast_bytes(instruction.code()) != 0);
                    instruction.set_memory_base(Register::RIP);
                    instruction.set_memory_displ_size(8);
                    instruction.set_memory_displacement64(u64::from(offset) + within as u64);
                    OpKind::Memory
                }
                Home::Frame(offset) => self.operand(instruction, index, operand, in_scratch(offset + within)),
                _ => self.operand(instruction, index, operand, in_scratch(self.allocated.slots[value] + within)),
            },
            (PlacedOperand::Broadcast(address), _) => {
                instruction.set_is_broadcast(true);
                self.operand(instruction, index, operand, PlacedOperand::Memory(address))
            }
            (PlacedOperand::Memory(PlacedAddress { base, index, scale, displacement }), _) => {
                instruction.set_memory_base(register(Width::Long, base));
                instruction.set_memory_index(match (index, operand) {
                    (None, _) => Register::None,
                    (Some(index), Operand::Indexed(width)) => register(width, index),
                    (Some(index), _) => register(Width::Long, index),
                });
                instruction.set_memory_index_scale(scale.into());
                // A size of one lets the encoder choose the shortest that fits.
                instruction.set_memory_displ_size((displacement != 0).into());
                instruction.set_memory_displacement64(i64::from(displacement).cast_unsigned());
                OpKind::Memory
            }
            (PlacedOperand::Register(_), _) => unreachable!("{operand:?} is given a register"),
        }
    }

    /// Its distance is filled in later.
    fn jump(&mut self, code: Code, destination: JumpDestination) {
        let mut instruction = Instruction::default();
        instruction.set_code(code);
        instruction.set_op0_kind(OpKind::NearBranch64);
        self.write(instruction, Some(destination));
        self.jumps.push((self.here, destination));
    }

    fn label(&mut self, name: JumpDestination) -> usize {
        if let Some(listing) = &mut self.listing {
            listing.push_str(&format!("{name:?}:\n"));
        }
        self.here
    }

    fn write(&mut self, instruction: Instruction, destination: Option<JumpDestination>) {
        if let Some(listing) = &mut self.listing {
            listing.push_str(&format!("{:6x}  ", self.here));
            FastFormatter::new().format(&instruction, listing);
            listing.push_str(&destination.map_or("\n".into(), |destination| format!(" {destination:?}\n")));
        }
        match self.encoder.encode(&instruction, self.here as u64) {
            Ok(length) => self.here += length,
            Err(error) => {
                // The names that `Debug` has for the codes would add 5,000 relocations to the library.
                let mut text = String::new();
                FastFormatter::new().format(&instruction, &mut text);
                self.error = Some(Error::Internal(format!("`{text}` cannot be encoded: {error}")))
            }
        }
    }
}
