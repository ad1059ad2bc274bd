//! The compiler of one device, and one pipeline's use of it.

use crate::abi::Resources;
use crate::ir::Function;
use crate::shader::{Shader, Source};
use crate::{Error, Result};
use std::collections::BTreeSet;
use std::sync::Arc;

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
    /// Print the IR after each pass.
    pub dump_ir: bool,
    /// Print the assembly of each kernel.
    pub dump_asm: bool,
    /// Print the time that each step takes.
    pub dump_times: bool,
    /// Name kernels in `/tmp/perf-PID.map`.
    pub perf_map: bool,
}

#[derive(Clone)]
pub struct Compiler;

impl Compiler {
    pub fn new(_options: Options) -> Result<Compiler> {
        Ok(Compiler)
    }

    /// With `cached_only`, what is not in the cache fails with [`Error::NotCached`].
    pub fn begin(&self, _cache: Option<&Cache>, _cached_only: bool) -> Compilation {
        Compilation
    }

    /// Makes running kernels return soon, for good.
    pub fn cancel(&self) {}
}

/// The work for one pipeline. It may be used from several threads.
pub struct Compilation;

impl Compilation {
    pub fn translate(&self, _source: &Source) -> Result<Shader> {
        Err(Error::Unsupported("shaders".into()))
    }

    /// Compiles code that works for any descriptors and settings.
    pub fn program(&self, _name: &str, _function: Function) -> Result<Program> {
        Err(Error::Unsupported("programs".into()))
    }

    /// Whether everything so far came from the cache.
    pub fn was_cached(&self) -> bool {
        false
    }
}

/// Compiled code that outlives a process.
#[derive(Default)]
pub struct Cache;

impl Cache {
    /// Ignores data that is damaged, or from another version or CPU.
    pub fn from_bytes(_bytes: &[u8]) -> Cache {
        Cache
    }

    /// As many whole entries as fit in `limit` bytes, and whether that was all of them.
    pub fn to_bytes(&self, _limit: usize) -> (Vec<u8>, bool) {
        (Vec::new(), true)
    }

    pub fn merge(&self, _other: &Cache) {}

    /// Tells this build and CPU from others.
    pub fn uuid() -> [u8; 16] {
        [0; 16]
    }
}

/// One function, with variants for the descriptors and settings that it runs with most.
pub struct Program;

impl Program {
    pub fn is_cancelled(&self) -> bool {
        false
    }

    /// The best code for about this many invocations. It compiles a variant once that is worth its time.
    ///
    /// # Safety
    /// The sets of `resources` are alive.
    pub unsafe fn select(&self, _resources: &Resources, _settings: &[u32], _invocations: u64) -> Arc<Kernel> {
        Arc::new(Kernel)
    }
}

/// Machine code.
pub struct Kernel;

impl Kernel {
    /// # Safety
    /// `resources` and `settings` are those that the kernel was selected for, and `job` is what its stage expects.
    pub unsafe fn run<Job>(&self, _resources: &Resources, _settings: &[u32], _job: &Job, _scratch: &mut Scratch) {}
}

/// The memory that kernels use on one thread.
#[derive(Default)]
pub struct Scratch;

/// Undoes any floating-point mode that a new thread has inherited.
pub fn reset_float_mode() {}

impl Shader {
    pub fn estimated_instructions(&self) -> u64 {
        1
    }

    /// The number of lanes that suits this shader's code. A stage may choose otherwise, unless `sees_subgroups`.
    pub fn preferred_lanes(&self) -> u32 {
        crate::abi::SUBGROUP_SIZE
    }
}
