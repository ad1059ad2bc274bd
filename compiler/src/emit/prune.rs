//! Removes instructions without uses. Cranelift would keep a load, and count a dead use against folding one.

use cranelift_codegen::ir::Function;
use cranelift_entity::EntitySet;

/// Blocks are laid out so that a definition comes before its uses.
pub fn prune(function: &mut Function) {
    let mut used = EntitySet::with_capacity(function.dfg.num_values());
    let insts: Vec<_> = function.layout.blocks().flat_map(|block| function.layout.block_insts(block)).collect();
    for inst in insts.into_iter().rev() {
        let (opcode, results) = (function.dfg.insts[inst].opcode(), function.dfg.inst_results(inst));
        if results.is_empty() || opcode.can_store() || results.iter().any(|&result| used.contains(result)) {
            function.dfg.inst_values(inst).for_each(|value| _ = used.insert(value));
        } else {
            function.layout.remove_inst(inst);
        }
    }
}
