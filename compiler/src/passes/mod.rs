//! The passes, one to a file, and the order that they run in.

mod lower_barriers;
mod lower_locals;
mod lower_loop_polls;
pub mod lower_resources;
mod opt_combine;
mod opt_control;
mod opt_dead;
mod opt_fuse;
mod opt_interior;
mod opt_loop_tails;
mod opt_params;
mod opt_ssa;
mod opt_unroll;

use crate::ir::{Function, verify};
use crate::{Error, Options, Result, lanes};
use lower_resources::Known;

/// A function on its way through the passes.
struct Run<'a> {
    function: Function,
    options: &'a Options,
}

impl<'a> Run<'a> {
    /// Starts from a function as it was built, and brings it into SSA form.
    fn start(function: &Function, options: &'a Options) -> Result<Self> {
        if options.dump_ir {
            eprintln!("; as built\n{function}");
        }
        if cfg!(debug_assertions) {
            verify(function, false).map_err(Error::Internal)?;
        }
        Run { function: opt_ssa::run(function), options }.checked("opt_ssa")?.tidy()
    }

    fn checked(self, pass: &str) -> Result<Self> {
        if self.options.dump_ir {
            eprintln!("; after {pass}\n{}", self.function);
        }
        if self.options.dump_ir || (cfg!(debug_assertions) && pass == "opt_dead") {
            verify(&self.function, true).map_err(|why| Error::Internal(format!("after {pass}: {why}")))?;
        }
        Ok(self)
    }

    fn then(mut self, name: &str, pass: impl FnOnce(&Function) -> Function) -> Result<Self> {
        self.function = pass(&self.function);
        self.checked(name)
    }

    /// Runs a pass that may find nothing to do, and cleans up after it if it does.
    fn maybe(self, name: &str, pass: impl FnOnce(&Function) -> Option<Function>) -> Result<(Self, bool)> {
        let Some(function) = pass(&self.function) else { return Ok((self, false)) };
        Ok((Run { function, ..self }.checked(name)?.promote()?, true))
    }

    fn promote(self) -> Result<Self> {
        if opt_ssa::has_work(&self.function) { self.then("opt_ssa", opt_ssa::run)?.tidy() } else { self.tidy() }
    }

    fn prune(mut self) -> Result<Self> {
        opt_params::run(&mut self.function);
        opt_dead::run(&mut self.function);
        self.checked("opt_dead")
    }

    fn tidy(self) -> Result<Self> {
        let mut run = self.prune()?;
        opt_loop_tails::run(&mut run.function);
        run.then("opt_control", opt_control::run)?.prune()
    }
}

/// Optimises a shader alone. Whatever changes its results happens here, so that all variants give the same bits.
pub fn optimise_shader(function: &Function, options: &Options) -> Result<Function> {
    verify(function, false).map_err(Error::Invalid)?;
    let mut run = Run::start(function, options)?;
    if opt_ssa::has_work(&run.function) {
        run = run.promote()?;
    }
    if options.cancellable {
        run = run.then("lower_loop_polls", lower_loop_polls::run)?;
    }
    Ok(run.then("opt_fuse", opt_fuse::run)?.prune()?.function)
}

/// Spends time on a stage's function that runs a lot. Gives whether anything was gained.
pub fn optimise_hot(function: &Function, options: &Options) -> Result<(Function, bool)> {
    const NESTED_LOOPS: usize = 5;
    let (mut run, mut gained) = (Run::start(function, options)?, false);
    for _ in 0..NESTED_LOOPS {
        let unrolled;
        (run, unrolled) = run.maybe("opt_unroll", opt_unroll::run)?;
        gained |= unrolled;
        if !unrolled {
            break;
        }
    }
    let (run, versioned) = run.maybe("opt_interior", opt_interior::run)?;
    Ok((run.function, gained || versioned))
}

/// Brings a stage's function down to what the back end takes.
pub fn lower(function: &Function, known: &Known, options: &Options) -> Result<Function> {
    let mut run = Run::start(&lower_resources::run(function, known), options)?;
    if opt_ssa::has_work(&run.function) {
        run = run.promote()?;
    }
    if run.function.uses(|op| matches!(op, crate::ir::Op::Declare(_))) {
        run = run.then("lower_locals", lower_locals::run)?;
    }
    let combined = opt_combine::run(&run.function);
    let mut run = Run::start(&lanes::run(combined.as_ref().unwrap_or(&run.function)), options)?;
    lower_barriers::run(&mut run.function)?;
    opt_dead::run(&mut run.function);
    Ok(run.checked("lower_barriers")?.function)
}
