//! Merges an instruction into the one use of its result, where x86 has a single instruction for both.

use crate::evex::broadcast_bytes;
use crate::machine::{InstOperand, MachineFunction, MachineInst, Reg};
use crate::opcodes::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// The truth tables of the three sources of [`TERNARY_LOGIC`].
const TRUTH_TABLES: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// Gives the instruction that does the work of both, if there is one. The producer's result is that source.
type Rule =
    fn(program: &MachineFunction, user: &MachineInst, source: usize, producer: &MachineInst) -> Option<MachineInst>;

pub fn run(program: &mut MachineFunction, uses: &SecondaryMap<Reg, u32>) {
    let rounds: &[&[Rule]] = match program.target.has_masks() {
        true => &[&[masked_comparison, masked_operation, ternary_logic], &[load]],
        false => &[&[load]],
    };
    for index in 0..program.order.len() {
        let block = program.order[index];
        let insts = std::mem::take(&mut program.blocks[block].insts);
        program.blocks[block].insts = rounds.iter().fold(insts, |insts, rules| apply(program, rules, insts, uses));
    }
}

fn apply(
    program: &MachineFunction,
    rules: &[Rule],
    insts: Vec<MachineInst>,
    uses: &SecondaryMap<Reg, u32>,
) -> Vec<MachineInst> {
    let mut output: Vec<Option<MachineInst>> = Vec::with_capacity(insts.len());
    let mut producers = FxHashMap::<Reg, usize>::default();
    // What reads memory before this place in the output must stay before it.
    let mut last_write = 0;
    for mut inst in insts {
        let fused = (0..inst.sources.len()).rev().find_map(|source| {
            let InstOperand::Reg(reg) = inst.sources[source] else { return None };
            let place = *producers.get(&reg)?;
            let producer = output[place].as_ref().filter(|&producer| place >= last_write || !reads_memory(producer))?;
            Some((place, rules.iter().find_map(|rule| rule(program, &inst, source, producer))?))
        });
        if let Some((place, both)) = fused {
            output[place] = None;
            inst = both;
        }
        match inst.result {
            _ if inst.opcode.has_effect() => last_write = output.len(),
            Some(result) if uses[result] == 1 && inst.mask.is_none() => _ = producers.insert(result, output.len()),
            _ => {}
        }
        output.push(Some(inst));
    }
    output.into_iter().flatten().collect()
}

fn reads_memory(inst: &MachineInst) -> bool {
    !inst.sources.iter().all(|source| matches!(source, InstOperand::Reg(_) | InstOperand::Immediate(_)))
}

/// A load becomes a memory operand.
fn load(program: &MachineFunction, user: &MachineInst, source: usize, producer: &MachineInst) -> Option<MachineInst> {
    let Some(&InstOperand::Memory(address)) = producer.sources.first() else { return None };
    let broadcasts = || program.target.has_masks() && broadcast_bytes(user.opcode.code) == size_of::<u32>();
    let operand = match producer.opcode {
        _ if reads_memory(user) || !user.may_read_from_memory(source) => return None,
        MOVE_VECTOR => InstOperand::Memory(address),
        BROADCAST_WORD if broadcasts() => InstOperand::Broadcast(address),
        _ => return None,
    };
    let mut both = user.clone();
    both.sources[source] = operand;
    Some(both)
}

/// `mask & (a < b)` compares only the lanes of the mask.
fn masked_comparison(
    _: &MachineFunction,
    user: &MachineInst,
    source: usize,
    producer: &MachineInst,
) -> Option<MachineInst> {
    let compares = producer.opcode.operands == comparison(producer.opcode.code).operands;
    let InstOperand::Reg(mask) = *user.sources.get(source ^ 1)? else { return None };
    (user.opcode == MASK_AND && compares).then(|| MachineInst {
        result: user.result,
        mask: Some(mask),
        ..producer.clone()
    })
}

/// `mask ? a + b : old` adds only in the lanes of the mask.
fn masked_operation(
    program: &MachineFunction,
    user: &MachineInst,
    source: usize,
    producer: &MachineInst,
) -> Option<MachineInst> {
    let (BLEND_BY_MASK, 1, InstOperand::Reg(old)) = (user.opcode, source, user.sources[0]) else { return None };
    let Opcode { code, operands, kind, is_destructive, .. } = producer.opcode;
    let is_whole = |operand| matches!(operand, Operand::Register(Width::Vector) | Operand::Either(Width::Vector));
    let is_on_words = broadcast_bytes(code) == size_of::<u32>()
        && operands.iter().all(|&operand| is_whole(operand) || operand == Operand::Immediate8);
    if !is_on_words && producer.opcode != BROADCAST_WORD {
        return None;
    }
    let mut both = MachineInst { result: user.result, mask: user.mask, ..producer.clone() };
    match kind {
        _ if program.is_zero(old) => both.opcode.zeroes = true,
        // The opcode's own form replaces the addend.
        OpcodeKind::Fma { .. } if both.sources[2] == old.into() => {
            both.sources.rotate_right(1);
            both.opcode.kind = OpcodeKind::Plain;
        }
        _ if is_destructive => return None,
        _ => {
            both.sources.insert(0, old.into());
            both.opcode = both.opcode.of_kind(OpcodeKind::Plain).destructive();
        }
    }
    Some(both)
}

fn logic_of(inst: &MachineInst) -> Option<fn(u8, u8) -> u8> {
    Some(match inst.opcode {
        _ if inst.mask.is_some() => return None,
        AND => |a, b| a & b,
        AND_NOT => |a, b| !a & b,
        OR => |a, b| a | b,
        XOR => |a, b| a ^ b,
        _ => return None,
    })
}

/// Two bitwise operations become one.
fn ternary_logic(
    program: &MachineFunction,
    user: &MachineInst,
    source: usize,
    producer: &MachineInst,
) -> Option<MachineInst> {
    let outer = logic_of(user)?;
    let inner = logic_of(producer)?;
    let mut sources = [producer.sources[0], producer.sources[1], user.sources[1 - source]];
    let mut tables = TRUTH_TABLES;
    // Only the last source can be in memory, which is where constants are.
    let is_constant = |source| matches!(source, InstOperand::Reg(reg) if program.regs[reg].home.is_constant());
    if let Some(constant) = sources.iter().rposition(|&source| is_constant(source)) {
        sources.swap(constant, 2);
        tables.swap(constant, 2);
    }
    let mut operands = [tables[2]; 2];
    operands[source] = inner(tables[0], tables[1]);
    let table = InstOperand::Immediate(outer(operands[0], operands[1]).into());
    Some(MachineInst::new(TERNARY_LOGIC, user.result, &[sources[0], sources[1], sources[2], table]))
}
