//! What every system's clock gives.

/// The clock of a system that a program can compare with the device's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HostClock {
    Monotonic,
    PerformanceCounter,
}

/// One reading of that clock, in its own units and in those of the device.
pub struct HostTime {
    pub ticks: u64,
    pub nanoseconds: u64,
}
