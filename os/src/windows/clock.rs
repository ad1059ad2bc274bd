//! The clock that a program can compare with its own.

use crate::clock::{HostClock, HostTime};
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};

pub const HOST_CLOCK: HostClock = HostClock::PerformanceCounter;

pub fn host_time() -> HostTime {
    let [mut ticks, mut per_second] = [0; 2];
    // SAFETY: both are valid for writing.
    unsafe {
        QueryPerformanceCounter(&mut ticks);
        QueryPerformanceFrequency(&mut per_second);
    }
    HostTime { ticks: ticks as u64, nanoseconds: (ticks as u128 * 1_000_000_000 / per_second as u128) as u64 }
}
