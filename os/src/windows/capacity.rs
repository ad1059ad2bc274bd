//! How much memory the machine has.

use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};

fn status() -> MEMORYSTATUSEX {
    let mut status = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the structure is valid for writing, and gives its own size.
    unsafe { GlobalMemoryStatusEx(&mut status) };
    status
}

/// In bytes.
pub fn total_memory() -> u64 {
    status().ullTotalPhys
}

/// The bytes that this process could still take.
pub fn available_memory() -> Option<u64> {
    Some(status().ullAvailPhys)
}
