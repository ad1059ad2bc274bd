//! From a key to code that can run.

use super::cache::Cache;
use super::executable::Executable;
use super::float_mode::FloatMode;
use super::memory::CodeMemory;
use crate::simd::InstructionSet;
use crate::trace::{self, Activity};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use scoria_compiler::abi::Code;
use scoria_compiler::{Compiler, Error, KernelBinary, Key, Options, Result, Tier};
use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

/// When the code that a device remembers passes this size, it forgets all of it.
const MOST_RECENT_BYTES: usize = 8 << 20;

/// When hot code is made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tiering {
    /// In the background, once it is worth its time.
    #[default]
    Adaptive,
    Never,
    /// At first use, while the command waits.
    AtOnce,
}

#[derive(Clone, Debug, Default)]
pub struct ServiceOptions {
    pub compiler: Options,
    pub tiering: Tiering,
    /// Name kernels in `/tmp/perf-PID.map`.
    pub perf_map: bool,
}

/// What all the code of a device shares.
pub struct Loader {
    pub compiler: Compiler,
    pub tiering: Tiering,
    /// What the driver's own loops run with.
    pub instructions: InstructionSet,
    /// Running kernels return soon after this is set.
    pub cancelled: AtomicBool,
    /// What shaders' clocks count from.
    pub started: Instant,
    perf_map: bool,
    memory: CodeMemory,
    /// Programs often destroy a pipeline and create it again.
    recent: Cache,
    reported: Mutex<FxHashSet<String>>,
}

impl Loader {
    pub fn new(options: ServiceOptions) -> Result<Loader> {
        Ok(Loader {
            instructions: InstructionSet::up_to(options.compiler.isa),
            compiler: Compiler::new(options.compiler)?,
            tiering: options.tiering,
            cancelled: AtomicBool::new(false),
            started: Instant::now(),
            perf_map: options.perf_map,
            memory: CodeMemory::new(options.perf_map),
            recent: Cache::default(),
            reported: Mutex::default(),
        })
    }

    pub fn report_once(&self, text: &str) {
        if self.reported.lock().insert(text.into()) {
            log::error!("{text}");
        }
    }

    pub fn compile(&self, key: &Key) -> Result<KernelBinary> {
        let _mode = FloatMode::standard();
        let _scope = trace::scope(Activity::Compilation, name_of(key));
        if self.recent.bytes() > MOST_RECENT_BYTES {
            self.recent.clear();
        }
        Cache::get_or_make(Some(&self.recent), self.compiler.digest(key), || self.compiler.compile(key))
    }

    /// `code` and `subroutines` are what `key` compiles to.
    pub fn load(&self, key: &Key, code: Code, subroutines: Vec<Code>) -> Result<Executable> {
        let subroutines =
            subroutines.into_iter().map(|code| self.load(key, code, Vec::new())).collect::<Result<_>>()?;
        let placed = self.memory.place(&code.bytes).map_err(|error| Error::NoExecutableMemory(error.to_string()))?;
        let is_hot = matches!(key.tier, Tier::Hot(_));
        if self.perf_map {
            name_for_perf(placed.address(), code.bytes.len(), name_of(key))
                .unwrap_or_else(|error| log::warn!("no perf map: {error}"));
        }
        Ok(Executable::new(code, placed, is_hot, subroutines))
    }

    pub fn make(&self, key: &Key) -> Result<Executable> {
        let binary = self.compile(key)?;
        self.load(key, binary.code, binary.subroutines)
    }
}

fn name_of(key: &Key) -> impl Display {
    let [first, second, ..] = key.source.digest.0;
    let tier = if matches!(key.tier, Tier::Hot(_)) { "hot" } else { "general" };
    std::fmt::from_fn(move |out| write!(out, "{tier} {} {first:02x}{second:02x}", key.source.name))
}

fn name_for_perf(address: usize, bytes: usize, name: impl Display) -> std::io::Result<()> {
    let mut map =
        std::fs::File::options().append(true).create(true).open(format!("/tmp/perf-{}.map", std::process::id()))?;
    map.write_all(format!("{address:x} {bytes:x} {name}\n").as_bytes())
}
