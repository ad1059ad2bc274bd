//! A program's code for one state: when it is worth making, and which code runs meanwhile.

use super::background::{Background, MOST_HOT_NESTING};
use super::call::Environment;
use super::executable::{Executable, Scratch};
use super::float_mode::FloatMode;
use super::loader::{Loader, Tiering};
use super::routines::Routines;
use crate::lock_free::Promotion;
use scoria_compiler::abi::Resources;
use scoria_compiler::stage::KernelSource;
use scoria_compiler::{Error, Known, StateReads, Tier};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Once, OnceLock, Weak};
use std::time::Instant;

/// About how long making hot code takes, for a kernel with no instructions.
const COMPILE_NANOSECONDS: u64 = 300_000;
/// What each instruction adds to that.
const COMPILE_NANOSECONDS_EACH: u64 = 6_000;
/// Hot code for any state is slower than a variant's own, so it is made only after general code has run this many times
/// as long as compiling takes, and no variant has become hot meanwhile.
const ANY_STATE_DELAY: u64 = 4;
/// Hot code is made again when it meets new kinds of image, up to this many times in all.
const GENERATIONS: usize = 3;
/// The most kinds of image that one operation inlines.
const MOST_INLINED_KINDS: usize = 3;

/// The parts of the service that running code needs.
pub struct ServiceCore {
    pub loader: Loader,
    pub routines: Routines,
    pub background: Arc<Background>,
    /// The size of all hot code that is made for one state.
    pub variant_bytes: AtomicUsize,
}

/// Each generation inlines the kinds of image that those before it have met.
#[derive(Default)]
struct HotCode {
    generations: [OnceLock<Executable>; GENERATIONS],
    next: Promotion,
}

impl HotCode {
    fn made(&self) -> impl Iterator<Item = &Executable> {
        self.generations.iter().map_while(OnceLock::get)
    }
}

/// What the variants of a program share.
pub struct GeneralCode {
    pub core: Arc<ServiceCore>,
    pub reads: StateReads,
    source: Arc<KernelSource>,
    executable: Executable,
    compile_nanoseconds: u64,
    /// For a program that runs with many states, and too little with each.
    any_state: HotCode,
}

impl GeneralCode {
    pub fn new(
        core: Arc<ServiceCore>,
        source: Arc<KernelSource>,
        executable: Executable,
        reads: StateReads,
        cost: usize,
    ) -> Self {
        let compile_nanoseconds = match core.loader.tiering {
            Tiering::AtOnce => 0,
            _ => COMPILE_NANOSECONDS + COMPILE_NANOSECONDS_EACH * cost as u64,
        };
        GeneralCode { core, reads, source, executable, compile_nanoseconds, any_state: HotCode::default() }
    }

    fn may_get_hot(&self) -> bool {
        let is_shallow = self.source.shader.as_ref().is_none_or(|shader| shader.depth <= MOST_HOT_NESTING);
        is_shallow && self.core.loader.tiering != Tiering::Never
    }

    /// Adds a generation to `hot`, and gives its size. Any failure leaves the code that there is.
    fn improve(&self, hot: &HotCode, mut known: Known) -> Option<usize> {
        let slot = hot.generations.get(hot.made().count())?;
        for (site, kind) in [&self.executable].into_iter().chain(hot.made()).flat_map(Executable::seen_kinds) {
            let kinds = known.likely.entry(site).or_default();
            if kinds.len() < MOST_INLINED_KINDS && !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        let loader = &self.core.loader;
        let key = loader.compiler.key(&self.source, Tier::Hot(known));
        let made = catch_unwind(AssertUnwindSafe(|| loader.make(&key)))
            .unwrap_or_else(|_| Err(Error::Internal("a panic".into())));
        let executable =
            made.inspect_err(|error| log::error!("a {} kernel stays slow: {error}", self.source.name)).ok()?;
        log::debug!("made hot code for a {} kernel", self.source.name);
        Some(slot.get_or_init(|| executable).bytes())
    }
}

/// A program under one state.
pub struct Variant {
    general: Arc<GeneralCode>,
    known: Known,
    hot: HotCode,
    first_use: Once,
}

impl Variant {
    pub fn new(general: Arc<GeneralCode>, known: Known) -> Variant {
        let next = if general.may_get_hot() { Promotion::default() } else { Promotion::never() };
        let hot = HotCode { next, ..HotCode::default() };
        Variant { general, known, hot, first_use: Once::new() }
    }

    pub fn bytes(&self) -> usize {
        self.hot.made().map(Executable::bytes).sum()
    }

    pub fn is_hot(&self) -> bool {
        self.hot.made().next().is_some()
    }

    /// # Safety
    /// The resources and settings agree with what the variant knows, and `job` is what its source expects.
    pub unsafe fn run<Job>(
        self: &Arc<Self>,
        resources: &Resources,
        settings: &[u32],
        job: &Job,
        scratch: &mut Scratch,
    ) {
        let general = &*self.general;
        let ServiceCore { loader, routines, .. } = &*general.core;
        if loader.tiering == Tiering::AtOnce {
            self.first_use.call_once(|| self.charge(0));
        }
        let own = self.hot.made().last();
        let kernel = own.or(general.any_state.made().last()).unwrap_or(&general.executable);
        let could_be_faster = own.is_none_or(|own| own.could_inline_more.load(Ordering::Relaxed));
        let start = (could_be_faster && self.hot.next.is_open()).then(Instant::now);

        let mode = if kernel.preserves_denormals { FloatMode::standard() } else { FloatMode::flushing() };
        // SAFETY: the caller's promise.
        unsafe { Environment { loader, routines, kernel, resources, settings }.call(kernel, job, scratch) };
        drop(mode);
        if let Some(start) = start {
            self.charge(start.elapsed().as_nanos() as u64);
        }
    }

    /// Counts the time of a run that better code would have shortened, and asks for that code once it would have paid.
    fn charge(self: &Arc<Self>, nanoseconds: u64) {
        let general = &self.general;
        let ServiceCore { loader, background, .. } = &*general.core;
        if self.hot.next.charge(nanoseconds, general.compile_nanoseconds) {
            general.any_state.next.forget_time();
            match loader.tiering {
                Tiering::AtOnce => self.improve(),
                _ => background.push(if_alive(self, Variant::improve)),
            }
        } else if loader.tiering == Tiering::Adaptive
            && !self.is_hot()
            && general.any_state.next.charge(nanoseconds, ANY_STATE_DELAY * general.compile_nanoseconds)
        {
            background.push(if_alive(general, |general| _ = general.improve(&general.any_state, Known::default())));
        }
    }

    fn improve(&self) {
        if let Some(bytes) = self.general.improve(&self.hot, self.known.clone()) {
            self.general.core.variant_bytes.fetch_add(bytes, Ordering::Relaxed);
            if self.hot.made().count() < GENERATIONS {
                self.hot.next.reopen();
            }
        }
    }
}

impl Drop for Variant {
    fn drop(&mut self) {
        self.general.core.variant_bytes.fetch_sub(self.bytes(), Ordering::Relaxed);
    }
}

/// A task that does nothing if its subject is destroyed first.
fn if_alive<T: Send + Sync + 'static>(subject: &Arc<T>, work: fn(&T)) -> impl FnOnce() + Send + 'static {
    let subject = Arc::downgrade(subject);
    move || Weak::upgrade(&subject).into_iter().for_each(|subject| work(&subject))
}
