//! Helps Cranelift to make loads the operands of other instructions.
//!
//! It folds a load only if neither the load nor anything computed from it is used twice, and it looks no further than a
//! block parameter. So a value that comes from such a load, and is used twice, is passed to a new block.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{Block, BlockArg, Function, Inst, InstBuilder, Opcode, Value};
use cranelift_entity::{EntitySet, SecondaryMap};

/// Blocks must be laid out so that a definition comes before its uses.
pub fn prepare(function: &mut Function, uses: &SecondaryMap<Value, u32>) {
    let mut renamed: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let mut rests_on_load = EntitySet::with_capacity(function.dfg.num_values());
    // One new block takes all that are defined before the first of them is needed.
    let mut waiting = Vec::new();
    let mut last_definition = None;
    let mut cuts = Vec::new();
    for inst in instructions(function) {
        let opcode = function.dfg.insts[inst].opcode();
        let is_needed = opcode.is_terminator() || function.dfg.inst_values(inst).any(|arg| waiting.contains(&arg));
        if let Some(after) = last_definition.take_if(|_| is_needed) {
            let block = function.dfg.make_block();
            for &value in &waiting {
                let ty = function.dfg.value_type(value);
                renamed[value] = Some(function.dfg.append_block_param(block, ty));
            }
            cuts.push((after, block, waiting.drain(..).map(BlockArg::Value).collect::<Vec<_>>()));
        }
        function.dfg.map_inst_values(inst, |arg| renamed[arg].unwrap_or(arg));
        let &[result] = function.dfg.inst_results(inst) else { continue };
        let ty = function.dfg.value_type(result);
        let is_foldable =
            opcode == Opcode::Load && uses[result] == 1 && (ty.is_vector() || ty.is_float() || ty.bits() == 32);
        if is_foldable || function.dfg.inst_values(inst).any(|arg| rests_on_load.contains(arg)) {
            rests_on_load.insert(result);
            if uses[result] > 1 {
                waiting.push(result);
                last_definition = Some(inst);
            }
        }
    }
    // From the back, so that no instruction moves twice.
    cuts.into_iter().rev().for_each(|(after, block, args)| cut(function, after, block, &args));
}

fn instructions(function: &Function) -> Vec<Inst> {
    function.layout.blocks().flat_map(|block| function.layout.block_insts(block)).collect()
}

/// Removes instructions without uses, since Cranelift would keep a load. Counts the uses that remain.
pub fn prune(function: &mut Function) -> SecondaryMap<Value, u32> {
    let mut uses = SecondaryMap::with_capacity(function.dfg.num_values());
    for inst in instructions(function).into_iter().rev() {
        let opcode = function.dfg.insts[inst].opcode();
        let results = function.dfg.inst_results(inst);
        if results.is_empty() || opcode.can_store() || results.iter().any(|&result| uses[result] > 0) {
            function.dfg.inst_values(inst).for_each(|value| uses[value] += 1);
        } else {
            function.layout.remove_inst(inst);
        }
    }
    uses
}

/// Moves the rest of a block to a new one, and jumps there.
fn cut(function: &mut Function, after: Inst, new: Block, args: &[BlockArg]) {
    let old = function.layout.inst_block(after).expect("the instruction is laid out");
    let next = function.layout.next_inst(after).expect("a block ends with a terminator");
    function.layout.split_block(new, next);
    if function.layout.is_cold(old) {
        function.layout.set_cold(new);
    }
    FuncCursor::new(function).at_bottom(old).ins().jump(new, args);
}
