//! Picks one of the threads that run slow code to have faster code made.

use super::atomic::{AtomicBool, AtomicU64, Ordering};

#[derive(Default)]
pub struct Promotion {
    /// How long slower code has run since faster code was last made.
    nanoseconds: AtomicU64,
    /// Faster code is being made, or no more will be.
    is_closed: AtomicBool,
}

impl Promotion {
    pub fn never() -> Promotion {
        Promotion { nanoseconds: AtomicU64::new(0), is_closed: AtomicBool::new(true) }
    }

    pub fn is_open(&self) -> bool {
        !self.is_closed.load(Ordering::Relaxed)
    }

    /// Adds to the time, and gives whether it is now up to the caller to have the code made.
    pub fn charge(&self, nanoseconds: u64, threshold: u64) -> bool {
        let total = self.nanoseconds.fetch_add(nanoseconds, Ordering::Relaxed) + nanoseconds;
        total >= threshold && !self.is_closed.swap(true, Ordering::Acquire)
    }

    pub fn forget_time(&self) {
        self.nanoseconds.store(0, Ordering::Relaxed);
    }

    /// Lets one more thread be picked, which will see all that this one has made.
    pub fn reopen(&self) {
        self.forget_time();
        self.is_closed.store(false, Ordering::Release);
    }
}
