//! Device memory.

use crate::span::Span;
use std::io;

/// Compiled code may load a whole vector that starts at a resource's last byte.
pub const PADDING: u64 = 64;
/// Of the start of every allocation.
pub const ALIGNMENT: u64 = 4096;
/// From this size on, fewer page faults and TLB misses are worth the coarser commitment of huge pages.
const HUGE_PAGES_FROM: u64 = 4 << 20;

/// Zeroed pages, which the system commits when they are first touched.
#[derive(Debug)]
pub struct Memory(Span);

impl Memory {
    pub fn allocate(bytes: u64) -> io::Result<Memory> {
        let length = usize::try_from(bytes.saturating_add(PADDING)).map_err(|_| io::ErrorKind::OutOfMemory)?;
        let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping touches no existing memory.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), length, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        if bytes >= HUGE_PAGES_FROM {
            // SAFETY: this is only advice, about our own mapping.
            unsafe { libc::madvise(start, length, libc::MADV_HUGEPAGE) };
        }
        Ok(Memory(Span { address: start as u64, bytes }))
    }

    pub fn span(&self) -> Span {
        self.0
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `allocate` made, and by the crate's contract nothing uses it any more.
        unsafe { libc::munmap(self.0.as_ptr().cast(), (self.0.bytes + PADDING) as usize) };
    }
}
