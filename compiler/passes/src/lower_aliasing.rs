//! Decides which reads of buffers and images may be merged and moved.
//!
//! A program may bind one resource twice, read it through one binding and write it through the other. So a read counts
//! as constant only if no write to any resource can come before it.

use cranelift_entity::PrimaryMap;
use scoria_ir::*;

/// `follows_write` says that something may have been written before the function starts.
pub fn run(function: &mut Function, mut follows_write: bool) {
    visit(&mut function.values, &function.body, &mut follows_write);
}

fn visit(values: &mut PrimaryMap<Value, Def>, region: &Region, follows_write: &mut bool) {
    for node in &region.nodes {
        match node {
            Node::Inst(value) => {
                let op = &mut values[*value].op;
                match op {
                    Op::Load(Access { memory: memory @ (Memory::Bound | Memory::PartlyBound), .. }) => {
                        *memory = match *memory {
                            _ if *follows_write => Memory::Shared,
                            Memory::Bound => Memory::Constant,
                            _ => Memory::ReadOnly,
                        }
                    }
                    Op::Image(_, site) => site.follows_write = *follows_write,
                    _ => {}
                }
                *follows_write |= op.writes_resources();
            }
            Node::Construct(construct) => {
                if construct.entry().is_some() && !*follows_write {
                    construct.regions[0]
                        .for_each_inst(&mut |value| *follows_write |= values[value].op.writes_resources());
                }
                // The second arm of a branch follows the first, since other invocations may take that one.
                construct.regions.iter().for_each(|arm| visit(values, arm, follows_write));
            }
        }
    }
}
