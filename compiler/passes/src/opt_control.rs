//! Simplifies control flow: dissolves needless blocks, un-nests what follows an early exit, and turns small branches
//! into selects. Copying also folds what earlier passes have exposed.

use scoria_ir::*;

/// The most instructions, selects included, that run needlessly in place of a branch.
const FLATTEN_LIMIT: usize = 12;

pub fn run(function: &Function) -> Function {
    function.rewrite(&mut Simplify { jumps: function.jumps_by_region() })
}

struct Simplify {
    jumps: cranelift_entity::SecondaryMap<Label, [u32; 2]>,
}

impl Rewrite for Simplify {
    fn construct(&mut self, copier: &mut Copier, construct: &Construct) {
        let b = copier.b;
        let merge = construct.merge;
        let arms = &construct.regions;
        let condition = match construct.kind {
            Kind::Loop(_) => return copier.construct(construct, self),
            Kind::Block => return self.block(copier, construct, 0),
            Kind::If(condition) => copier.value(condition),
        };
        if let Some(holds) = b.as_constant(condition) {
            return self.block(copier, construct, usize::from(holds == 0));
        }
        if is_cheap(copier.source, construct) {
            return self.flatten(copier, condition, construct);
        }
        // Of two arms that both leave, one that starts the next iteration is the better one to go on with.
        let is_continue =
            |arm: &Region| arm.exit.as_ref().is_some_and(|jump| copier.source.labels[jump.target].is_head);
        let leaving = (0..2).filter(|&arm| self.jumps[merge][arm] == 0);
        let Some(guarded) = leaving.min_by_key(|&arm| (is_continue(&arms[arm]), arms[arm].nodes.len())) else {
            return copier.construct(construct, self);
        };
        b.begin_if(condition, &[]);
        if guarded == 1 {
            b.begin_else();
        }
        copier.region(&arms[guarded], self);
        b.end();
        self.block(copier, construct, 1 - guarded);
    }
}

impl Simplify {
    /// Copies one region of a construct as a block, or as plain code if no jump needs one.
    fn block(&mut self, copier: &mut Copier, construct: &Construct, index: usize) {
        let body = &construct.regions[index];
        let merge = construct.merge;
        let results = match (self.jumps[merge][index], &body.exit) {
            (0, _) => return copier.region(body, self),
            (1, Some(exit)) if exit.target == merge => {
                copier.nodes(&body.nodes, self);
                if !copier.b.is_reachable() {
                    return;
                }
                copier.values(&exit.args)
            }
            _ => {
                let label = copier.b.begin_block(&copier.param_types(merge));
                copier.bind_label(merge, label);
                copier.region(body, self);
                copier.b.end()
            }
        };
        copier.bind(copier.source.params(merge), &results);
    }

    fn flatten(&mut self, copier: &mut Copier, condition: Value, construct: &Construct) {
        let [if_true, if_false] = [0, 1].map(|arm| {
            let arm = &construct.regions[arm];
            copier.nodes(&arm.nodes, self);
            arm.exit.as_ref().map(|jump| copier.values(&jump.args)).unwrap_or_default()
        });
        let results: Values = if_true.iter().zip(if_false).map(|(&x, y)| copier.b.select(condition, x, y)).collect();
        copier.bind(copier.source.params(construct.merge), &results);
    }
}

fn is_cheap(function: &Function, branch: &Construct) -> bool {
    let size: usize = branch.regions.iter().map(|arm| arm.nodes.len()).sum();
    size + function.params(branch.merge).len() / 2 <= FLATTEN_LIMIT
        && branch
            .regions
            .iter()
            .all(|arm| function.is_speculable(arm) && arm.exit.as_ref().is_some_and(|jump| jump.target == branch.merge))
}
