//! Guesses about a shader's cost, which choose how it is run but never what it gives.

use scoria_ir::shader::Shader;
use scoria_ir::{Binary, Def, Function, Label, Op, Region, Value};

/// What a loop is taken to repeat.
const ITERATIONS: u64 = 32;
/// Up to this many instructions, the loop around a shader is much of its time.
const SHORT: usize = 150;
/// Up to this many, a loop waits on its own results, and more lanes fill that time.
const MEDIUM: usize = 400;
/// With this few values carried round a loop, four registers for each still leave some over.
const FEW_CARRIED: usize = 2;
/// In elements.
const SMALL_LOCAL: u32 = 32;

/// How many invocations each kind of kernel runs at once.
#[derive(Clone, Copy, Debug)]
pub struct LaneCounts {
    pub general: u32,
    /// Hot code in registers of four lanes.
    pub narrow: u32,
    /// Hot code in registers of eight lanes.
    pub wide: u32,
    /// Hot code in registers of sixteen lanes. If this is fewer, the kernel is better off with registers of eight.
    pub widest: u32,
}

impl LaneCounts {
    /// One register for each value: the least code, and so the quickest to compile.
    pub const FEWEST: LaneCounts = LaneCounts { general: 4, narrow: 4, wide: 8, widest: 16 };

    pub fn exactly(lanes: u32) -> LaneCounts {
        LaneCounts { general: lanes, narrow: lanes, wide: lanes.max(LaneCounts::FEWEST.wide), widest: lanes }
    }

    /// For a stage that mostly moves scattered words, where more lanes would only make more code.
    pub(super) fn fewest_for(shader: &Shader) -> LaneCounts {
        shader.info.subgroup_lanes.map_or(LaneCounts::FEWEST, LaneCounts::exactly)
    }

    /// What suits a shader's code, up to `most`.
    pub(super) fn preferred(shader: &Shader, most: u32) -> LaneCounts {
        if let Some(lanes) = shader.info.subgroup_lanes {
            return LaneCounts::exactly(lanes);
        }
        let function = &shader.function;
        let registers =
            match (function.cost(&function.body), most_carried(function).map(|values| values + promotable(function))) {
                (..=SHORT, None) | (..=MEDIUM, Some(..=FEW_CARRIED)) => 4,
                _ => 2,
            };
        let fewest = LaneCounts::FEWEST;
        LaneCounts {
            narrow: (registers * fewest.narrow).min(most),
            wide: (registers * fewest.wide).min(most),
            widest: (registers * fewest.widest).min(most),
            ..fewest
        }
    }

    pub fn most(self) -> u32 {
        self.narrow.max(self.wide).max(self.widest)
    }
}

/// About how many instructions one invocation runs.
pub fn estimated_instructions(shader: &Shader) -> u64 {
    shader.functions().map(|function| instructions(function, &function.body)).sum()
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

/// The elements of the locals that are small enough to end up in registers, once their loops are unrolled.
fn promotable(function: &Function) -> usize {
    let mut elements = 0;
    function.body.for_each_inst(&mut |value| {
        if let Op::Declare(local) = function.values[value].op {
            elements += Some(function.locals[local]).filter(|&length| length <= SMALL_LOCAL).unwrap_or(0) as usize;
        }
    });
    elements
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
