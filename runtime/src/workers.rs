//! The threads of a device.

use parking_lot::Mutex;
use scoria_compiler::{Compilation, Scratch};
use std::any::Any;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};

/// Cranelift and our passes recurse over nested control flow.
pub const STACK_BYTES: usize = 16 << 20;

/// What a thread keeps from one job to the next.
#[derive(Default)]
pub struct Worker {
    pub scratch: Scratch,
    stash: Vec<Box<dyn Any + Send>>,
}

impl Worker {
    /// Lends this worker's `T`, so that a job reuses the buffers of the one before.
    pub fn with<T: Any + Send + Default, R>(&mut self, job: impl FnOnce(&mut Worker, &mut T) -> R) -> R {
        let kept = self.stash.iter().position(|item| item.is::<T>()).map(|index| self.stash.swap_remove(index));
        let mut item = kept.and_then(|item| item.downcast::<T>().ok()).unwrap_or_default();
        let result = job(self, &mut item);
        self.stash.push(item);
        result
    }
}

/// A pool that works together with the thread that calls it. A panic in a job resumes in that thread.
pub struct Workers {
    /// Absent with one thread.
    pool: Option<rayon::ThreadPool>,
    threads: Vec<JoinHandle<()>>,
    idle: Mutex<Vec<Worker>>,
}

impl Workers {
    /// `count` includes the calling thread.
    pub fn new(count: usize) -> io::Result<Workers> {
        let mut workers = Workers { pool: None, threads: Vec::new(), idle: Mutex::default() };
        if count > 1 {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(count - 1).spawn_handler(|worker| {
                let builder = thread::Builder::new().name("scoria-worker".into()).stack_size(STACK_BYTES);
                workers.threads.push(builder.spawn(|| {
                    scoria_compiler::reset_float_mode();
                    worker.run();
                })?);
                Ok(())
            });
            workers.pool = Some(pool.build().map_err(io::Error::other)?);
        }
        Ok(workers)
    }

    pub fn count(&self) -> usize {
        self.threads.len() + 1
    }

    /// Runs a job on this thread, without waking the pool.
    pub fn inline<R>(&self, job: impl FnOnce(&mut Worker) -> R) -> R {
        let mut worker = self.idle.lock().pop().unwrap_or_default();
        let result = job(&mut worker);
        self.idle.lock().push(worker);
        result
    }

    /// Runs `job` for each index below `count`, claimed in ascending order. One job alone runs inline.
    pub fn for_each(&self, count: usize, job: impl Fn(&mut Worker, usize) + Sync) {
        let next = AtomicUsize::new(0);
        let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < count);
        self.on_threads(count, |worker| std::iter::from_fn(claim).for_each(|index| job(worker, index)));
    }

    /// Runs `job` once on each of up to `most` threads, this one among them.
    pub fn on_threads(&self, most: usize, job: impl Fn(&mut Worker) + Sync) {
        match &self.pool {
            Some(pool) if most > 1 => pool.in_place_scope(|scope| {
                (1..most.min(self.count())).for_each(|_| scope.spawn(|_| self.inline(&job)));
                self.inline(&job);
            }),
            _ => self.inline(&job),
        }
    }

    /// Runs two parts of a compilation, at once if that pays. `first` runs on this thread.
    pub fn join<A, B: Send>(
        &self,
        compilation: &Compilation,
        first: impl FnOnce() -> A,
        second: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        let Some(pool) = self.pool.as_ref().filter(|_| compilation.is_worth_threads()) else {
            return (first(), second());
        };
        let mut second_result = None;
        let first_result = pool.in_place_scope(|scope| {
            scope.spawn(|_| second_result = Some(second()));
            first()
        });
        (first_result, second_result.expect("a scope waits for its jobs"))
    }
}

impl Drop for Workers {
    /// The loader unloads the library after the last device, so no thread may outlive it.
    fn drop(&mut self) {
        self.pool = None;
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}
