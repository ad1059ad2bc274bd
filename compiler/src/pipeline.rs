//! The passes, in the order that they run.

use crate::options::Options;
use Pass::*;
use Step::*;
use scoria_fixed_function::{Known, lower_calls, lower_resources};
use scoria_ir::{Error, Function, Op, Phase, Result, Scoping, verify};
use scoria_passes::legalize::Capabilities;
use scoria_passes::*;

/// Optimises a shader alone. Only these passes may change a result.
pub const SHADER: &[Step] = &[
    Run(LowerAliasing),
    Run(OptSsa),
    CleanUp,
    Repeat(OptLocals, 1),
    Run(LowerLoopPolls),
    Run(OptFuse),
    Run(OptParams),
    Run(OptDead),
    Verify(Phase::Shader),
];

/// What is worth its time only in hot code. It comes before [`KERNEL`].
pub const HOT: &[Step] = &[Run(OptSsa), CleanUp, Repeat(OptUnroll, 5), Repeat(OptInterior, 1), Verify(Phase::Staged)];

/// Brings a shader with its fixed function down to what a back end takes.
pub const KERNEL: &[Step] = &[
    Run(LowerCalls),
    Run(LowerResources),
    Run(OptSsa),
    CleanUp,
    Repeat(OptLocals, 1),
    Repeat(OptSmallArrays, 1),
    Run(LowerLocals),
    Run(OptCombine),
    Verify(Phase::Lowered),
    Run(Lanes),
    Run(OptSsa),
    CleanUp,
    Run(Legalize),
    Run(OptDead),
    Run(LowerBarriers),
    Run(OptDead),
    Verify(Phase::LaidOut),
];

/// Removes what another pass has left behind.
pub const CLEAN_UP: &[Step] =
    &[Run(OptParams), Run(OptDead), Run(OptLoopTails), Run(OptControl), Run(OptParams), Run(OptDead)];

pub enum Step {
    Run(Pass),
    /// Runs a pass while it finds something to do, up to this many times, and cleans up after each.
    Repeat(Pass, usize),
    /// Runs [`CLEAN_UP`].
    CleanUp,
    /// In a debug build, or while the IR is printed, checks that the function has reached this phase.
    Verify(Phase),
}

/// Each is described in the file of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pass {
    Lanes,
    Legalize,
    LowerAliasing,
    LowerBarriers,
    LowerCalls,
    LowerLocals,
    LowerLoopPolls,
    LowerResources,
    OptCombine,
    OptControl,
    OptDead,
    OptFuse,
    OptInterior,
    /// `OptSsa`, if folding has made every index into some local constant.
    OptLocals,
    OptLoopTails,
    OptParams,
    OptSmallArrays,
    OptSsa,
    OptUnroll,
}

/// What passes need beside the function.
pub struct PassContext<'a> {
    pub options: &'a Options,
    pub known: &'a Known,
    pub target: Capabilities,
    /// A resource may have been written before the function starts.
    pub follows_write: bool,
}

impl Pass {
    /// Gives whether the pass may have changed the function.
    pub fn run(self, function: &mut Function, context: &PassContext) -> Result<bool> {
        match self {
            LowerAliasing => lower_aliasing::run(function, context.follows_write),
            LowerBarriers => lower_barriers::run(function)?,
            OptDead => opt_dead::run(function),
            OptLoopTails => opt_loop_tails::run(function),
            OptParams => opt_params::run(function),
            _ => return Ok(self.copy(function, context).map(|copy| *function = copy).is_some()),
        }
        Ok(true)
    }

    /// The result of a pass that makes a new function, unless it finds nothing to do.
    fn copy(self, function: &Function, context: &PassContext) -> Option<Function> {
        match self {
            Lanes => Some(lanes::run(function, context.target)),
            Legalize => Some(legalize::run(function, context.target)),
            LowerCalls => lower_calls::run(function),
            LowerLocals => {
                function.uses(|op| matches!(op, Op::Declare(_) | Op::Reserve(_))).then(|| lower_locals::run(function))
            }
            LowerLoopPolls => context.options.cancellable.then(|| lower_loop_polls::run(function)),
            LowerResources => Some(lower_resources::run(function, context.known, context.target.window)),
            OptCombine => opt_combine::run(function),
            OptControl => Some(opt_control::run(function)),
            OptFuse => Some(opt_fuse::run(function)),
            OptInterior => opt_interior::run(function),
            OptLocals => opt_ssa::has_work(function).then(|| opt_ssa::run(function)),
            OptSmallArrays => opt_small_arrays::run(function),
            OptSsa => Some(opt_ssa::run(function)),
            OptUnroll => opt_unroll::run(function),
            LowerAliasing | LowerBarriers | OptDead | OptLoopTails | OptParams => None,
        }
    }
}

pub fn run(steps: &[Step], function: &mut Function, context: &PassContext) -> Result<()> {
    let dumps = context.options.dump_ir;
    let run_pass = |pass: Pass, function: &mut Function| {
        let has_changed = pass.run(function, context)?;
        if has_changed && dumps {
            eprintln!("; after {pass:?}\n{function}");
        }
        Result::<_>::Ok(has_changed)
    };
    for step in steps {
        match *step {
            Run(pass) => _ = run_pass(pass, function)?,
            Repeat(pass, most) => {
                for _ in 0..most {
                    if !run_pass(pass, function)? {
                        break;
                    }
                    run_pass(OptLocals, function)?;
                    run(CLEAN_UP, function, context)?;
                }
            }
            CleanUp => run(CLEAN_UP, function, context)?,
            Verify(phase) if dumps || cfg!(debug_assertions) => {
                verify(function, phase, Scoping::Regions).map_err(Error::Internal)?
            }
            Verify(_) => {}
        }
    }
    Ok(())
}
