//! The service's work for one pipeline.

use super::background::on_compiler_thread;
use super::cache::Cache;
use super::float_mode::FloatMode;
use super::program::{Program, Programs};
use super::variant::{GeneralCode, ServiceCore};
use crate::trace::{self, Activity};
use parking_lot::Mutex;
use scoria_compiler::shader::Shader;
use scoria_compiler::spirv::Source;
use scoria_compiler::stage::TypedSource;
use scoria_compiler::{Error, KernelBinary, Result, Tier};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The deepest control flow that any thread's stack can take from a cache.
const SHALLOW: usize = 16;
/// For one pipeline. A ray pipeline may have thousands of stages.
const MOST_THREADS: usize = 8;

/// Where a compilation may get its code. What needs more fails with [`Error::NotCached`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sources {
    /// Only the cache, and only shaders that nest so little that the program's own thread can take them.
    ShallowCacheEntries,
    Cache,
    /// The compiler too. This thread has the stack for so much nesting, and so must any that helps it.
    Compiler {
        nesting: usize,
    },
}

/// Makes the shaders and programs of one pipeline. Several threads may use it at once.
pub struct Compilation<'a> {
    core: &'a Arc<ServiceCore>,
    programs: &'a Arc<Programs>,
    cache: Option<&'a Cache>,
    sources: Sources,
    has_missed: AtomicBool,
}

impl<'a> Compilation<'a> {
    pub(super) fn new(
        core: &'a Arc<ServiceCore>,
        programs: &'a Arc<Programs>,
        cache: Option<&'a Cache>,
        sources: Sources,
    ) -> Self {
        Compilation { core, programs, cache, sources, has_missed: AtomicBool::new(false) }
    }

    pub fn translate(&self, source: &Source) -> Result<Shader> {
        let _scope = trace::scope(Activity::Compilation, format_args!("{:?} shader", source.stage));
        let compiler = &self.core.loader.compiler;
        let digest = compiler.digest(source);
        let depth = || self.cache?.get::<usize>(digest);
        if self.sources == Sources::ShallowCacheEntries && depth().is_none_or(|depth| depth > SHALLOW) {
            return Err(Error::NotCached);
        }
        let translate = || {
            let _mode = FloatMode::standard();
            self.miss().and_then(|()| compiler.translate(source))
        };
        Cache::get_or_make(self.cache, digest, translate).map(Shader::new)
    }

    /// Gives a stage its general code. Hot code stays out of the cache, so that it does not change while commands run.
    pub fn program<Job>(&self, source: TypedSource<Job>) -> Result<Program<Job>> {
        let loader = &self.core.loader;
        let source = source.untyped();
        let key = loader.compiler.key(source, Tier::General);
        let compile = || self.miss().and_then(|()| loader.compile(&key));
        let cached = self
            .cache
            .map(|cache| Cache::get_or_make(Some(cache), loader.compiler.digest(&key), compile))
            .transpose()?;
        self.programs.get_or_make(source.digest, || {
            let KernelBinary { code, subroutines, reads, cost } = cached.map_or_else(compile, Ok)?;
            Ok(GeneralCode::new(self.core.clone(), source.clone(), loader.load(&key, code, subroutines)?, reads, cost))
        })
    }

    /// Runs two parts of the work, at once if that pays. `first` runs on this thread.
    pub fn join<A, B: Send>(&self, first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
        let Sources::Compiler { nesting } = self.sources else { return (first(), second()) };
        // Whichever thread is free first takes it, so a thread that cannot be started loses nothing.
        let second = Mutex::new(Some(second));
        let run_second = || {
            let second = second.lock().take();
            second.map(|second| second())
        };
        std::thread::scope(|scope| {
            let helper = on_compiler_thread(scope, nesting, run_second);
            let first = first();
            let joined = || helper.ok()?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            (first, run_second().or_else(joined).expect("one of the threads has run it"))
        })
    }

    /// Does the same work for each of a pipeline's stages, on a few threads.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: &(impl Fn(&T) -> Result<R> + Sync)) -> Result<Vec<R>> {
        self.map_on(MOST_THREADS, items, work)
    }

    fn map_on<T: Sync, R: Send>(
        &self,
        threads: usize,
        items: &[T],
        work: &(impl Fn(&T) -> Result<R> + Sync),
    ) -> Result<Vec<R>> {
        if threads == 1 || items.len() <= 1 {
            return items.iter().map(work).collect();
        }
        let (earlier, later) = items.split_at(items.len() / 2);
        // The last stage is usually the longest, so it does not wait for a thread to start.
        let (later, earlier) =
            self.join(|| self.map_on(threads / 2, later, work), || self.map_on(threads / 2, earlier, work));
        Ok(earlier?.into_iter().chain(later?).collect())
    }

    /// Whether everything so far came from the cache.
    pub fn was_cached(&self) -> bool {
        self.cache.is_some() && !self.has_missed.load(Ordering::Relaxed)
    }

    /// Notes that the cache lacks something, and fails unless compiling is allowed.
    fn miss(&self) -> Result<()> {
        self.has_missed.store(true, Ordering::Relaxed);
        if matches!(self.sources, Sources::Compiler { .. }) { Ok(()) } else { Err(Error::NotCached) }
    }
}
