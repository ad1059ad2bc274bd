//! Unrolls short loops whose length is known, inner ones first.

use crate::lanes::Shapes;
use cranelift_entity::SecondaryMap;
use scoria_ir::*;

const MOST_ITERATIONS: usize = 128;
/// The most instructions that a loop may become.
const BUDGET: usize = 600;
/// Unrolling a loop that indexes a local may move the local into registers, which is worth more.
const BUDGET_WITH_LOCALS: usize = 2500;
/// What a store or an atomic counts for if each lane has an address of its own: it takes instructions for each lane.
const SCATTER: usize = 32;
/// Past this size, a function is left as it is.
const LARGEST_FUNCTION: usize = 20_000;

pub fn run(function: &Function) -> Option<Function> {
    let room = LARGEST_FUNCTION.checked_sub(function.body.size())?;
    let mut unroll = Unroll { shapes: Shapes::of(function), iterations: SecondaryMap::new(), room };
    unroll.plan(function, &function.body).then(|| function.rewrite(&mut unroll))
}

struct Unroll {
    shapes: Shapes,
    /// By merge label: how often a chosen loop's body is entered.
    iterations: SecondaryMap<Label, usize>,
    room: usize,
}

impl Unroll {
    fn plan(&mut self, function: &Function, region: &Region) -> bool {
        let mut planned = false;
        for construct in region.constructs() {
            if construct.regions.iter().filter(|arm| self.plan(function, arm)).count() > 0 {
                planned = true;
            } else if let Some(iterations) = count_iterations(function, construct) {
                let (size, budget) = size_and_budget(function, &self.shapes, &construct.regions[0]);
                let unrolled = size * (iterations - 1);
                if iterations <= 2 || unrolled <= budget.min(self.room) {
                    self.room = self.room.saturating_sub(unrolled);
                    self.iterations[construct.merge] = iterations;
                    planned = true;
                }
            }
        }
        planned
    }
}

fn size_and_budget(function: &Function, shapes: &Shapes, body: &Region) -> (usize, usize) {
    let mut size = function.cost(body);
    let mut indexes_local = false;
    body.for_each_inst(&mut |value| {
        let def = &function.values[value];
        indexes_local |= matches!(def.op, Op::Get(_) | Op::Set(_)) && function.constant(def.args[0]).is_none();
        if matches!(def.op, Op::Store(_) | Op::Atomic(..)) && !shapes[def.args[1]].is_linear() {
            size += SCATTER;
        }
    });
    (size, if indexes_local { BUDGET_WITH_LOCALS } else { BUDGET })
}

/// Runs the loop on the values that are known, until a branch at the top of its body leaves.
fn count_iterations(function: &Function, construct: &Construct) -> Option<usize> {
    let entry = construct.entry()?;
    let body = &construct.regions[0];
    let back = body.exit.as_ref().filter(|jump| jump.target == entry.target)?;
    if body.jumps_to(entry.target) > 1 || function.labels[entry.target].team.is_some() {
        return None;
    }
    let mut exits = Vec::new();
    for branch in body.constructs() {
        if let Kind::If(condition) = branch.kind {
            let leaving = (0..2).filter(|&arm| branch.regions[arm].jumps_to(branch.merge) == 0);
            exits.extend(leaving.map(|arm| (condition, u64::from(arm == 0))));
        }
    }
    let params = function.params(entry.target);
    let mut known: Vec<_> = entry.args.iter().map(|&arg| function.constant(arg)).collect();
    (1..=MOST_ITERATIONS).find(|_| {
        let value = |value| known_value(function, params, &known, value, 0);
        let leaves = exits.iter().any(|&(condition, leaves_on)| value(condition) == Some(leaves_on));
        known = back.args.iter().map(|&arg| value(arg)).collect();
        leaves
    })
}

fn known_value(function: &Function, params: &[Value], known: &[Option<u64>], value: Value, depth: u32) -> Option<u64> {
    const DEEPEST: u32 = 5;
    let def = &function.values[value];
    match def.op {
        Op::Const(bits) => Some(bits),
        Op::Param(_) => known[params.iter().position(|&param| param == value)?],
        Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Convert(_) if depth < DEEPEST => {
            let args = def.args.iter().map(|&arg| known_value(function, params, known, arg, depth + 1));
            evaluate(def.op, def.ty, function.values[def.args[0]].ty, &args.collect::<Option<Vec<_>>>()?)
        }
        _ => None,
    }
}

impl Rewrite for Unroll {
    fn construct(&mut self, copier: &mut Copier, construct: &Construct) {
        let b = copier.b;
        let source = copier.source;
        let body = &construct.regions[0];
        let (Some(entry), Some(back), 1..) = (construct.entry(), &body.exit, self.iterations[construct.merge]) else {
            return copier.construct(construct, self);
        };
        copier.bind_label(construct.merge, b.begin_block(&copier.param_types(construct.merge)));
        let mut jump = entry;
        for _ in 0..self.iterations[construct.merge] {
            if b.is_reachable() {
                let args = copier.values(&jump.args);
                copier.bind(source.params(entry.target), &args);
                copier.nodes(&body.nodes, self);
                jump = back;
            }
        }
        b.unreachable();
        copier.bind(source.params(construct.merge), &b.end());
    }
}
