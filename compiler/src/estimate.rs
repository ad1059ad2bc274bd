//! Guesses about a shader's cost, which choose how it is run but never what it gives.

use crate::abi::SUBGROUP_SIZE;
use crate::ir::{Binary, Def, Function, Label, Op, Region, Value};
use crate::shader::Shader;

/// What a loop is taken to repeat.
const ITERATIONS: u64 = 32;
/// Up to this many instructions, the loop around a shader is much of its time.
const SHORT: usize = 150;
/// Up to this many, a loop waits on its own results, and more lanes fill that time.
const MEDIUM: usize = 400;
/// Two vectors for each quad still leave registers at 16 lanes.
const FEW_CARRIED: usize = 2;

impl Shader {
    /// The number of lanes that suits this shader's code. A stage may choose otherwise, unless `sees_subgroups`.
    pub fn preferred_lanes(&self) -> u32 {
        let function = &self.function;
        match (function.cost(&function.body), most_carried(function)) {
            _ if self.info.sees_subgroups => SUBGROUP_SIZE,
            (..=SHORT, None) | (..=MEDIUM, Some(..=FEW_CARRIED)) => 16,
            _ => 8,
        }
    }

    /// About how many instructions one invocation runs.
    pub fn estimated_instructions(&self) -> u64 {
        instructions(&self.function, &self.function.body)
    }
}

/// The most values, apart from counters, that a loop carries, if there is a loop.
fn most_carried(function: &Function) -> Option<usize> {
    let mut most = None;
    function.body.for_each_region(&mut |region| {
        for (entry, body) in region.constructs().filter_map(|it| Some((it.entry()?, &it.regions[0]))) {
            let back = body.exit.iter().filter(|jump| jump.target == entry.target).flat_map(|jump| &jump.args);
            let counters = back.filter(|&&next| is_a_step(function, next, entry.target)).count();
            most = most.max(Some(entry.args.len() - counters));
        }
    });
    most
}

/// Whether a value is one that the loop carries, changed by a constant.
fn is_a_step(function: &Function, value: Value, head: Label) -> bool {
    let Def { op, args, .. } = &function.values[value];
    matches!(op, Op::Binary(Binary::Add | Binary::Shl | Binary::UShr | Binary::SShr))
        && function.values[args[0]].op == Op::Param(head)
        && function.constant(args[1]).is_some()
}

fn instructions(function: &Function, region: &Region) -> u64 {
    let mut total = function.cost(region) as u64;
    region.for_each_region(&mut |region| {
        let loops = region.constructs().filter(|construct| construct.entry().is_some());
        total += loops.map(|construct| ITERATIONS * function.cost(&construct.regions[0]) as u64).sum::<u64>();
    });
    total
}
