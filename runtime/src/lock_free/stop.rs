//! Stops a device's queues, and tells when none of them touches the program's memory any more.

use super::atomic::{AtomicUsize, Ordering};

const REQUESTED: usize = 1;
const ONE_WORKER: usize = 2;

/// The request and the count of workers share a word, so all threads agree on which came first.
#[derive(Default)]
pub struct Stop(AtomicUsize);

impl Stop {
    /// Gives true the first time.
    pub fn request(&self) -> bool {
        self.0.fetch_or(REQUESTED, Ordering::AcqRel) & REQUESTED == 0
    }

    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Acquire) & REQUESTED != 0
    }

    pub fn has_workers(&self) -> bool {
        self.0.load(Ordering::Acquire) >= ONE_WORKER
    }

    pub fn is_complete(&self) -> bool {
        self.0.load(Ordering::Acquire) == REQUESTED
    }

    /// Holds the stop back while `work` runs. It must not panic, and must look at `is_requested` first.
    pub fn hold_back(&self, work: impl FnOnce()) {
        self.0.fetch_add(ONE_WORKER, Ordering::Acquire);
        work();
        self.0.fetch_sub(ONE_WORKER, Ordering::Release);
    }
}
