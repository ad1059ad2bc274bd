//! Display servers and their clients.

use std::process::Child;

/// A process that ends with the test.
pub struct Process(pub Child);

impl Drop for Process {
    /// Servers remove their sockets if they are asked to end, so they are not killed.
    fn drop(&mut self) {
        // SAFETY: the process has not been waited for, so the ID is still its own.
        unsafe { libc::kill(self.0.id() as i32, libc::SIGTERM) };
        self.0.wait().unwrap();
    }
}
