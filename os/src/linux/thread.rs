//! What the driver's threads need beyond `std::thread`.

use std::marker::PhantomData;

/// Blocks asynchronous signals on this thread while it lives. Threads that start meanwhile keep them blocked, so that
/// none of the driver's takes a signal which the program means to handle elsewhere.
pub struct BlockedSignals {
    previous: libc::sigset_t,
    /// The mask belongs to the thread that changed it.
    not_send: PhantomData<*const ()>,
}

impl BlockedSignals {
    pub fn on_this_thread() -> BlockedSignals {
        // SAFETY: zeroes are a valid set of signals, and each pointer is to one.
        unsafe {
            let mut blocked = std::mem::zeroed();
            libc::sigfillset(&mut blocked);
            // Crash reporters, debuggers and sandboxes depend on these.
            for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGSYS] {
                libc::sigdelset(&mut blocked, fault);
            }
            let mut previous = std::mem::zeroed();
            libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut previous);
            BlockedSignals { previous, not_send: PhantomData }
        }
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        // SAFETY: the set is the one that the thread had.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.previous, std::ptr::null_mut()) };
    }
}
