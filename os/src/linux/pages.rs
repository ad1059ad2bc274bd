//! Mappings of whole pages.

use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, BorrowedFd};

/// Whether [`Pages::alias`] works.
pub const CAN_ALIAS_PAGES: bool = true;

pub(super) const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;
const UNRESERVED: i32 = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;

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
    pub(super) fn map(bytes: usize, protection: i32, file: Option<BorrowedFd>) -> io::Result<Pages> {
        let flags = if file.is_some() { libc::MAP_SHARED } else { libc::MAP_PRIVATE | libc::MAP_ANONYMOUS };
        Pages::map_with(bytes, protection, flags, file.map_or(-1, |file| file.as_raw_fd()))
    }

    /// As [`Pages::allocate`], for pages that [`Pages::alias`] can show in a second place.
    pub fn allocate_aliasable(bytes: usize) -> io::Result<Pages> {
        Pages::map_with(bytes, READ_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS, -1)
    }

    /// Zeroed pages of which few will be touched, so that there may be more than the machine has.
    pub fn reserve(bytes: usize) -> io::Result<Pages> {
        Pages::map_with(bytes, READ_WRITE, UNRESERVED, -1)
    }

    fn map_with(bytes: usize, protection: i32, flags: i32, descriptor: i32) -> io::Result<Pages> {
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

    /// Trades a coarser commitment of a range for fewer page faults and TLB misses, where the system allows it.
    pub fn prefer_huge_pages(&self, range: Range<usize>) {
        /// The advice splits the mapping, so it is not given for less than the smallest huge page.
        const LEAST_BYTES: usize = 2 << 20;
        let range = range.start.next_multiple_of(page_size())..range.end.min(self.bytes);
        if range.len() >= LEAST_BYTES {
            // SAFETY: this is only advice, about our own mapping.
            unsafe { libc::madvise(self.as_ptr().add(range.start).cast(), range.len(), libc::MADV_HUGEPAGE) };
        }
    }

    /// Replaces whole pages with those that start at `source`, or with zeroes of their own.
    ///
    /// # Safety
    /// Nothing uses the range meanwhile. The source has as many bytes, of aliasable pages or of a shared file.
    pub unsafe fn alias(&self, range: Range<usize>, source: Option<*mut u8>) -> io::Result<()> {
        assert!(range.start <= range.end && range.end <= self.bytes, "the range lies in the mapping");
        // SAFETY: only pages of this mapping are replaced. An old size of zero leaves the source where it is.
        let start = unsafe {
            let target = self.as_ptr().add(range.start).cast::<libc::c_void>();
            match source {
                Some(source) => {
                    libc::mremap(source.cast(), 0, range.len(), libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED, target)
                }
                None => libc::mmap(target, range.len(), READ_WRITE, UNRESERVED | libc::MAP_FIXED, -1, 0),
            }
        };
        if start == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(()) }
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
