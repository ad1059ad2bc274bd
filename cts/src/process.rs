//! What the kernel says of this process.

use std::fs;

/// A value from `/proc/self/status`, without its unit.
pub fn process_status_text(name: &str) -> String {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).unwrap();
    line.split_whitespace().next().unwrap().into()
}

/// A number from `/proc/self/status`, such as `VmRSS` in KiB.
pub fn process_status(name: &str) -> u64 {
    process_status_text(name).parse().unwrap()
}

/// The user and system time of this process, in hundredths of a second.
pub fn cpu_ticks() -> u64 {
    let stat = fs::read_to_string("/proc/self/stat").unwrap();
    stat.rsplit(") ").next().unwrap().split(' ').skip(11).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
}
