//! Drops the instructions that nothing needs.
//!
//! Selection relies on this: it offers a value in each form that is cheap to have, and most go unused.

use crate::machine::{BlockData, MachineBlock, MachineFunction, Reg};
use crate::opcodes::OpcodeKind;
use cranelift_entity::{EntitySet, SecondaryMap};

/// Gives how often each register is still used.
pub fn run(program: &mut MachineFunction) -> SecondaryMap<Reg, u32> {
    drop_unreachable(program);
    let uses = count_live_uses(program);
    let is_live = |reg: &Reg| uses[*reg] > 0;
    for &block in &program.order {
        let mut edges = std::mem::take(&mut program.blocks[block].edges);
        for edge in &mut edges {
            let mut params = program.blocks[edge.target].params.iter();
            edge.args.retain(|_| params.next().is_some_and(is_live));
        }
        program.blocks[block].edges = edges;
    }
    for &block in &program.order {
        let data = &mut program.blocks[block];
        data.params.retain(is_live);
        drop_dead(data, &uses);
    }
    uses
}

fn drop_unreachable(MachineFunction { blocks, order, .. }: &mut MachineFunction) {
    let mut reached = EntitySet::new();
    reached.extend(order.first().copied());
    order.retain(|&block| {
        let is_reached = reached.contains(block);
        reached.extend(blocks[block].edges.iter().filter(|_| is_reached).map(|edge| edge.target));
        is_reached
    });
}

#[derive(Clone, Copy)]
enum Definition {
    Inst(MachineBlock, usize),
    Param(MachineBlock, usize),
}

/// How often each register is used by what has an effect, or by what that depends on.
fn count_live_uses(program: &MachineFunction) -> SecondaryMap<Reg, u32> {
    let mut definitions: SecondaryMap<Reg, Option<Definition>> = SecondaryMap::with_capacity(program.regs.len());
    let mut incoming: SecondaryMap<MachineBlock, Vec<&[Reg]>> = SecondaryMap::new();
    let mut pending = Vec::new();
    for &block in &program.order {
        let data = &program.blocks[block];
        data.params
            .iter()
            .enumerate()
            .for_each(|(index, &param)| definitions[param] = Some(Definition::Param(block, index)));
        data.edges.iter().for_each(|edge| incoming[edge.target].push(&edge.args));
        for (index, inst) in data.insts.iter().enumerate() {
            match inst.result {
                _ if inst.opcode.has_effect() => pending.push(Definition::Inst(block, index)),
                Some(result) => definitions[result] = Some(Definition::Inst(block, index)),
                None if data.relation.is_some() && index + 1 == data.insts.len() => {
                    pending.push(Definition::Inst(block, index))
                }
                None => {}
            }
        }
    }
    let mut uses = SecondaryMap::with_capacity(program.regs.len());
    while let Some(definition) = pending.pop() {
        let mut note_use = |reg: Reg| {
            uses[reg] += 1;
            pending.extend(definitions[reg].take());
        };
        match definition {
            Definition::Param(block, index) => incoming[block].iter().for_each(|args| note_use(args[index])),
            Definition::Inst(block, index) => {
                let inst = &program.blocks[block].insts[index];
                inst.uses().for_each(note_use);
                if inst.opcode.kind == OpcodeKind::ReadsFlags {
                    pending.push(Definition::Inst(block, index - 1));
                }
            }
        }
    }
    uses
}

fn drop_dead(data: &mut BlockData, uses: &SecondaryMap<Reg, u32>) {
    let mut needs_flags = data.relation.is_some();
    data.insts.reverse();
    data.insts.retain(|inst| {
        let is_live = std::mem::take(&mut needs_flags)
            || inst.opcode.has_effect()
            || inst.result.is_some_and(|result| uses[result] > 0);
        needs_flags = is_live && inst.opcode.kind == OpcodeKind::ReadsFlags;
        is_live
    });
    data.insts.reverse();
}
