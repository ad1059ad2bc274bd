//! The threads of a device.

use crate::kernels::{Scratch, reset_float_mode};
use crate::trace::{self, Activity};
use parking_lot::{Mutex, RwLock};
use std::any::Any;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};

/// A thread that runs commands may compile: a routine, a blit, or hot code if that is asked for at once.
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
    cores: OnceLock<usize>,
}

impl Workers {
    /// `count` includes the calling thread.
    pub fn new(count: usize) -> io::Result<Workers> {
        let mut workers = Workers { pool: None, threads: Vec::new(), idle: Mutex::default(), cores: OnceLock::new() };
        if count > 1 {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(count - 1).spawn_handler(|worker| {
                let builder = thread::Builder::new().name("scoria-worker".into()).stack_size(STACK_BYTES);
                workers.threads.push(builder.spawn(|| {
                    reset_float_mode();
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

    /// How many of the threads can run at the same time.
    pub fn count_with_cores(&self) -> usize {
        self.count().min(*self.cores.get_or_init(scoria_os::core_count))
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
        let _scope = trace::scope(Activity::Parallel { parts: count as u64 }, "pieces");
        self.on_threads(count, |worker| {
            for index in std::iter::from_fn(claim) {
                let _scope = trace::scope(Activity::Part, "piece");
                job(worker, index);
            }
        });
    }

    /// As [`Workers::for_each`], and gives the results in order.
    pub fn map<T: Send>(&self, count: usize, job: impl Fn(&mut Worker, usize) -> T + Sync) -> Vec<T> {
        let results = Vec::from_iter((0..count).map(|_| Mutex::new(None)));
        self.for_each(count, |worker, index| *results[index].lock() = Some(job(worker, index)));
        results.into_iter().filter_map(Mutex::into_inner).collect()
    }

    /// Runs `job` on this thread, and on those of `most - 1` others that are free before it returns here. So a queue
    /// never waits for workers that another queue keeps busy.
    pub fn on_threads(&self, most: usize, job: impl Fn(&mut Worker) + Sync) {
        let Some(pool) = self.pool.as_ref().filter(|_| most > 1) else { return self.inline(&job) };
        let work: &(dyn Fn() + Sync) = &|| self.inline(&job);
        // SAFETY: the work is withdrawn before this function returns, which waits for all who have taken it.
        let work = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(work) };
        let offer = Arc::new(Offer { work: RwLock::new(Some(work)), panic: Mutex::new(None) });
        for _ in 1..most.min(self.count()) {
            let offer = offer.clone();
            pool.spawn(move || offer.take());
        }
        offer.take();
        *offer.work.write() = None;
        if let Some(panic) = offer.panic.lock().take() {
            resume_unwind(panic);
        }
    }
}

/// Work that any thread may join until it is withdrawn.
struct Offer {
    work: RwLock<Option<&'static (dyn Fn() + Sync)>>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Offer {
    fn take(&self) {
        // The lock is refused only while the work is being withdrawn.
        let Some(work) = self.work.try_read() else { return };
        if let Some(Err(panic)) = work.map(|work| catch_unwind(AssertUnwindSafe(work))) {
            *self.panic.lock() = Some(panic);
        }
    }
}

impl Drop for Workers {
    /// No thread outlives its device.
    fn drop(&mut self) {
        self.pool = None;
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}
