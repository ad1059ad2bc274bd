//! The compiler of one device, and one pipeline's use of it.

use crate::cache::{Cache, Key};
use crate::emit::{Cpu, Target};
use crate::float_mode::FloatMode;
use crate::ir::Function;
use crate::kernel::{Kernel, Machine};
use crate::passes::{self, lower_resources::Known};
use crate::shader::{Shader, Source};
use crate::{Error, Program, Result, spirv};
use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The names of the features and extensions that the program enabled, as the specification spells them.
    pub enabled: BTreeSet<String>,
    /// Shaders report accesses outside their resources.
    pub check_bounds: bool,
    /// Loops stop when [`Compiler::cancel`] is called.
    pub cancellable: bool,
    /// Leave out the optional CPU extensions, apart from FMA.
    pub baseline_cpu: bool,
    /// Treat every program as hot, so that variants run from the start.
    pub always_hot: bool,
    /// Make no variants, so that only general code runs.
    pub never_hot: bool,
    /// Also compile each kernel for 64-bit Arm, and discard it. This checks that back end on any host.
    pub also_aarch64: bool,
    /// Print the IR after each pass.
    pub dump_ir: bool,
    /// Print the assembly of each kernel.
    pub dump_asm: bool,
    /// Print the time that each step takes.
    pub dump_times: bool,
    /// Name kernels in `/tmp/perf-PID.map`.
    pub perf_map: bool,
}

impl Options {
    pub(crate) fn timed<R>(&self, name: &str, step: &str, work: impl FnOnce() -> R) -> R {
        let (start, result) = (Instant::now(), work());
        if self.dump_times {
            eprintln!("scoria: {name}: {step} took {:.3?}", start.elapsed());
        }
        result
    }

    /// The options that change the code that is made.
    fn code_choices(&self) -> [bool; 3] {
        [self.check_bounds, self.cancellable, self.baseline_cpu]
    }
}

#[derive(Clone)]
pub struct Compiler {
    machine: Arc<Machine>,
}

/// How much a compilation may do. What needs more fails with [`Error::NotCached`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Only take shaders from the cache that nest so little that any thread's stack will do.
    Glance,
    /// Only take from the cache.
    Recall,
    Compile,
}

/// The deepest control flow that [`Effort::Glance`] takes.
const SHALLOW: usize = 16;

impl Compiler {
    pub fn new(options: Options) -> Result<Compiler> {
        let target = Target::new(if options.baseline_cpu { Cpu::Baseline } else { Cpu::Native })?;
        Ok(Compiler { machine: Arc::new(Machine::new(options, target)) })
    }

    pub fn begin(&self, cache: Option<&Cache>, effort: Effort) -> Compilation {
        Compilation { machine: self.machine.clone(), cache: cache.cloned(), effort, missed: AtomicBool::new(false) }
    }

    /// If bounds are being checked, logs each resource that a command overruns, once for the device.
    pub fn check_bounds<R: IntoIterator<Item: Display>>(&self, command: &str, overruns: impl FnOnce() -> R) {
        if self.machine.options.check_bounds {
            for what in overruns() {
                self.machine.report_once(&format!("out of bounds: {command} reaches outside {what}"));
            }
        }
    }

    /// Makes running kernels return soon, for good.
    pub fn cancel(&self) {
        self.machine.cancelled.store(true, Ordering::Relaxed);
    }
}

/// The work for one pipeline. It may be used from several threads.
pub struct Compilation {
    machine: Arc<Machine>,
    cache: Option<Cache>,
    effort: Effort,
    missed: AtomicBool,
}

impl Compilation {
    pub fn translate(&self, source: &Source) -> Result<Shader> {
        let (_mode, options) = (FloatMode::standard(), &self.machine.options);
        let key = Key::of(&(source, options.code_choices()));
        // The depth comes first, so that it can be read alone.
        let depth = || self.cache.as_ref()?.get::<usize>(key);
        if self.effort == Effort::Glance && depth().is_none_or(|depth| depth > SHALLOW) {
            return Err(Error::NotCached);
        }
        let translate = || {
            self.miss()?;
            let name = format!("{:?} shader", source.stage);
            let Shader { function, info } = options.timed(&name, "reading", || spirv::translate(source, options))?;
            let function = options.timed(&name, "optimising", || passes::optimise_shader(&function, options))?;
            Ok((function.body.depth(), Shader { function, info }))
        };
        Ok(Cache::get_or_make(self.cache.as_ref(), key, translate)?.1)
    }

    /// Whether the work is long enough to be shared with another thread.
    pub fn is_worth_threads(&self) -> bool {
        self.effort == Effort::Compile
    }

    /// Compiles code that works for any descriptors and settings.
    pub fn program(&self, name: &str, function: Function) -> Result<Program> {
        let (_mode, machine, options) = (FloatMode::standard(), &self.machine, &self.machine.options);
        let name = &format!("{name} {}", machine.programs.fetch_add(1, Ordering::Relaxed));
        let key = Key::of(&(&function, options.code_choices()));
        let compile = || {
            self.miss()?;
            machine.compile(name, key, || passes::lower(&function, &Known::default(), options))
        };
        let code = Cache::get_or_make(self.cache.as_ref(), key, compile)?;
        Ok(Program::new(name, function, key, self.cache.clone(), Kernel::new(machine, name, &code)?))
    }

    /// Whether everything so far came from the cache.
    pub fn was_cached(&self) -> bool {
        !self.missed.load(Ordering::Relaxed)
    }

    fn miss(&self) -> Result<()> {
        self.missed.store(true, Ordering::Relaxed);
        if self.effort == Effort::Compile { Ok(()) } else { Err(Error::NotCached) }
    }
}

/// A stage's function as the back end gets it for general code.
pub fn lower(function: &Function) -> Result<Function> {
    passes::lower(function, &Known::default(), &Options::default())
}
