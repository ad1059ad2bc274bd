//! The clock that a program can compare with its own.

use crate::clock::{HostClock, HostTime};

pub const HOST_CLOCK: HostClock = HostClock::Monotonic;

pub fn host_time() -> HostTime {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is valid for writing.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    let nanoseconds = now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64;
    HostTime { ticks: nanoseconds, nanoseconds }
}
