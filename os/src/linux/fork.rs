//! Tells a forked child from its parent.
//!
//! A child has a copy of every object, but none of the threads that serve them, and any lock may have been copied while
//! it was held. It also shares its parent's connections. So it must neither wait for such an object nor drop it.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

/// How many forks lie between this process and the one that loaded the library.
static GENERATION: AtomicU32 = AtomicU32::new(0);
/// Not a `Once`, which a child would wait on for ever if it was forked during the call.
static IS_COUNTING: AtomicBool = AtomicBool::new(false);

/// The process in which something was made. Comparing it costs no system call.
#[derive(Clone, Copy, Debug)]
pub struct Process {
    generation: u32,
}

impl Process {
    pub fn current() -> Process {
        extern "C" fn count_fork() {
            GENERATION.fetch_add(1, Ordering::Relaxed);
        }
        if !IS_COUNTING.load(Ordering::Acquire) {
            // SAFETY: the handler touches only an atomic, and the C library removes it when this library is unloaded.
            // If two threads both add it, each fork counts twice, which tells the processes apart just as well.
            unsafe { libc::pthread_atfork(None, None, Some(count_fork)) };
            IS_COUNTING.store(true, Ordering::Release);
        }
        Process { generation: GENERATION.load(Ordering::Relaxed) }
    }

    /// False in a child that was forked after this value was made.
    pub fn is_current(self) -> bool {
        self.generation == GENERATION.load(Ordering::Relaxed)
    }
}

impl Default for Process {
    fn default() -> Process {
        Process::current()
    }
}
