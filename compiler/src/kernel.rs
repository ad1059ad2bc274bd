//! Machine code that can be called, and what all the code of a device shares.

use crate::abi::Resources;
use crate::cache::{Cache, Key};
use crate::emit::{Code, Cpu, Executable, Target};
use crate::float_mode::FloatMode;
use crate::host::Host;
use crate::ir::{Function, Service};
use crate::routine::Routines;
use crate::{Error, Options, Result};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Instant;

/// The most memory that a kernel may take on each thread, for private arrays and workgroup memory.
const MOST_SCRATCH_BYTES: u64 = 256 << 20;

/// When the code that a device remembers passes this size, it forgets all of it.
const MOST_RECENT_BYTES: usize = 8 << 20;

pub struct Machine {
    pub options: Options,
    pub target: Target,
    pub cancelled: AtomicBool,
    /// Numbers the programs, for their names in dumps and profiles.
    pub programs: AtomicU64,
    pub started: Instant,
    /// The messages that have been logged.
    reported: Mutex<FxHashSet<String>>,
    recent: Cache,
}

impl Machine {
    pub fn new(options: Options, target: Target) -> Machine {
        Machine {
            options,
            target,
            cancelled: AtomicBool::new(false),
            programs: AtomicU64::new(0),
            started: Instant::now(),
            reported: Mutex::default(),
            recent: Cache::default(),
        }
    }

    pub fn report_once(&self, text: &str) {
        if self.reported.lock().insert(text.into()) {
            log::error!("{text}");
        }
    }

    /// Programs often build many pipelines on one shader, so recent code is remembered.
    pub fn compile(&self, name: &str, key: Key, lower: impl FnOnce() -> Result<Function>) -> Result<Code> {
        if self.recent.bytes() > MOST_RECENT_BYTES {
            self.recent.clear();
        }
        Cache::get_or_make(Some(&self.recent), key, || self.generate(name, lower))
    }

    fn generate(&self, name: &str, lower: impl FnOnce() -> Result<Function>) -> Result<Code> {
        let function = self.options.timed(name, "passes", lower)?;
        if function.scratch_bytes > MOST_SCRATCH_BYTES {
            return Err(Error::TooLarge(format!(
                "a workgroup's private variables take over {MOST_SCRATCH_BYTES} bytes"
            )));
        }
        if self.options.also_aarch64 {
            self.options
                .timed(name, "aarch64 code generation", || Target::new(Cpu::Aarch64)?.compile(&function, false))?;
        }
        if self.options.dump_asm {
            eprintln!("; {name}\n{function}");
        }
        self.options.timed(name, "code generation", || self.target.compile(&function, self.options.dump_asm))
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// The memory that kernels use on one thread.
#[derive(Default)]
pub struct Scratch {
    lines: Vec<CacheLine>,
    routines: Routines,
}

type Entry = unsafe extern "C" fn(*const Resources, *const u32, *const u8, *mut CacheLine, *mut Host);

pub struct Kernel {
    pub(crate) machine: Arc<Machine>,
    executable: Executable,
    pub(crate) trampoline: usize,
    pub(crate) constants: Vec<u128>,
    pub(crate) services: Vec<Service>,
    pub(crate) messages: Vec<(String, AtomicBool)>,
    pub(crate) lanes: u32,
    pub(crate) preserves_denormals: bool,
    scratch_lines: usize,
    /// While this is set, calls add their time to `nanoseconds`.
    pub(crate) is_timed: AtomicBool,
    pub(crate) nanoseconds: AtomicU64,
}

impl Kernel {
    pub(crate) fn new(machine: &Arc<Machine>, name: &str, code: &Code) -> Result<Kernel> {
        let executable = Executable::new(&machine.target, name, &code.bytes)?;
        if machine.options.perf_map {
            let line = format!("{:x} {:x} {name}\n", executable.address(), code.bytes.len());
            let map = std::fs::File::options()
                .append(true)
                .create(true)
                .open(format!("/tmp/perf-{}.map", std::process::id()));
            map.and_then(|mut map| map.write_all(line.as_bytes()))
                .unwrap_or_else(|error| log::warn!("no perf map: {error}"));
        }
        Ok(Kernel {
            machine: machine.clone(),
            trampoline: executable.address() + code.trampoline,
            executable,
            constants: code.constants.clone(),
            services: code.services.clone(),
            messages: code.messages.iter().map(|text| (text.clone(), AtomicBool::new(false))).collect(),
            lanes: code.lanes,
            preserves_denormals: code.preserves_denormals,
            scratch_lines: (code.scratch_bytes as usize).div_ceil(size_of::<CacheLine>()),
            is_timed: AtomicBool::new(false),
            nanoseconds: AtomicU64::new(0),
        })
    }

    /// # Safety
    /// `resources` and `settings` are those that the kernel was selected for, and `job` is what its stage expects.
    pub unsafe fn run<Job>(&self, resources: &Resources, settings: &[u32], job: &Job, scratch: &mut Scratch) {
        let start = self.is_timed.load(Ordering::Relaxed).then(Instant::now);
        let _mode = if self.preserves_denormals { FloatMode::standard() } else { FloatMode::flushing() };
        // SAFETY: the caller's promise.
        unsafe { self.call(resources, settings, std::ptr::from_ref(job).cast(), scratch) };
        if let Some(start) = start {
            self.nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        }
    }

    /// # Safety
    /// As for `run`. The floating-point mode is the kernel's.
    pub(crate) unsafe fn call(
        &self,
        resources: *const Resources,
        settings: &[u32],
        job: *const u8,
        scratch: &mut Scratch,
    ) {
        if let Some(more @ 1..) = self.scratch_lines.checked_sub(scratch.lines.len()) {
            scratch.lines.try_reserve_exact(more).expect("there is no memory for a shader's variables");
            scratch.lines.resize(self.scratch_lines, CacheLine([0; 64]));
        }
        let mut host = Host::new(self, &mut scratch.routines);
        // SAFETY: the code has this signature, and the caller vouches for what it reads.
        unsafe {
            let entry = std::mem::transmute::<usize, Entry>(self.executable.address());
            entry(resources, settings.as_ptr(), job, scratch.lines.as_mut_ptr(), &mut host);
        }
        if let Some(panic) = host.panic {
            std::panic::resume_unwind(panic);
        }
    }
}
