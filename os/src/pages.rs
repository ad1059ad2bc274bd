//! Mappings of whole pages.

use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, BorrowedFd};

pub(crate) const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;

pub fn page_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// One mapping, which lasts until it is dropped. It lends no reference, since compiled code writes it too.
#[derive(Debug)]
pub struct Pages {
    address: usize,
    bytes: usize,
}

impl Pages {
    /// Zeroed pages, which the system commits when they are first touched.
    pub fn allocate(bytes: usize) -> io::Result<Pages> {
        Pages::map(bytes, READ_WRITE, None)
    }

    /// The start of a file, shared with its other mappings, or else private memory.
    pub(crate) fn map(bytes: usize, protection: i32, file: Option<BorrowedFd>) -> io::Result<Pages> {
        let flags = if file.is_some() { libc::MAP_SHARED } else { libc::MAP_PRIVATE | libc::MAP_ANONYMOUS };
        let descriptor = file.map_or(-1, |file| file.as_raw_fd());
        // SAFETY: a new mapping touches no existing memory.
        match unsafe { libc::mmap(std::ptr::null_mut(), bytes, protection, flags, descriptor, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Pages { address: start.expose_provenance(), bytes }),
        }
    }

    pub fn as_ptr(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Trades a coarser commitment of memory for fewer page faults and TLB misses, where the system allows it.
    pub fn prefer_huge_pages(&self) {
        // SAFETY: this is only advice, about our own mapping.
        unsafe { libc::madvise(self.as_ptr().cast(), self.bytes, libc::MADV_HUGEPAGE) };
    }

    /// Makes a range zero again. If it is whole pages, their memory goes back to the system.
    ///
    /// # Safety
    /// Nothing else uses the range meanwhile.
    pub unsafe fn discard(&self, range: Range<usize>) {
        assert!(range.start <= range.end && range.end <= self.bytes, "the range lies in the mapping");
        let is_whole_pages = (range.start | range.end).is_multiple_of(page_size());
        // SAFETY: the range is inside the mapping, and is the caller's alone.
        unsafe {
            let start = self.as_ptr().add(range.start);
            // The system refuses to take back pages that the program has locked.
            if !is_whole_pages || libc::madvise(start.cast(), range.len(), libc::MADV_DONTNEED) != 0 {
                start.write_bytes(0, range.len());
            }
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `map` made, and no reference into it was lent.
        unsafe { libc::munmap(self.as_ptr().cast(), self.bytes) };
    }
}
