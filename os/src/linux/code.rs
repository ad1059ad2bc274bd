//! Executable pages.

use super::fork::Process;
use super::pages::{Pages, READ_WRITE, page_size};
use super::shared::SharedPages;
use std::io;
use std::ops::Range;
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicUsize, Ordering};

/// For aarch64, QEMU before 8.1 ignores the flush of the instruction cache, and would go on running the old code.
const CAN_REPLACE_CODE: bool = !cfg!(target_arch = "aarch64");

/// A region into which code can be written while other code in it runs. Dropping it releases the region.
///
/// A forked child shares the region with its parent, so it must not write to it.
#[derive(Debug)]
pub struct CodeRegion {
    executable: Pages,
    /// A second mapping of the same memory. Absent if `executable` can itself be written.
    writable: Option<Pages>,
    /// How much of each page has been retired, where code cannot be replaced.
    retired_bytes: Vec<AtomicUsize>,
    process: Process,
}

impl CodeRegion {
    /// No address of this region is both writable and executable. Pages are committed when they are first written.
    pub fn reserve(bytes: usize) -> io::Result<CodeRegion> {
        let shared = SharedPages::allocate(c"scoria-code", bytes)?;
        let executable = Pages::map(bytes, libc::PROT_READ | libc::PROT_EXEC, Some(shared.as_fd()))?;
        Ok(CodeRegion::new(executable, Some(shared.into_pages())))
    }

    /// One mapping that is both writable and executable, since `perf` looks up names only for anonymous memory.
    pub fn reserve_for_profiling(bytes: usize) -> io::Result<CodeRegion> {
        Ok(CodeRegion::new(Pages::map(bytes, READ_WRITE | libc::PROT_EXEC, None)?, None))
    }

    fn new(executable: Pages, writable: Option<Pages>) -> CodeRegion {
        let pages = if CAN_REPLACE_CODE { 0 } else { executable.bytes().div_ceil(page_size()) };
        let retired_bytes = (0..pages).map(|_| AtomicUsize::new(0)).collect();
        CodeRegion { executable, writable, retired_bytes, process: Process::current() }
    }

    pub fn bytes(&self) -> usize {
        self.executable.bytes()
    }

    /// Copies code to `offset`, and gives the address at which any thread may then run it.
    ///
    /// # Safety
    /// No thread runs or writes these bytes of the region meanwhile.
    pub unsafe fn write(&self, offset: usize, code: &[u8]) -> *const u8 {
        assert!(offset <= self.bytes() && code.len() <= self.bytes() - offset, "the code fits the region");
        let writable = self.writable.as_ref().unwrap_or(&self.executable);
        // SAFETY: the bytes are inside both mappings, and are the caller's alone.
        unsafe {
            writable.as_ptr().add(offset).copy_from_nonoverlapping(code.as_ptr(), code.len());
            let start = self.executable.as_ptr().add(offset);
            #[cfg(target_arch = "aarch64")]
            flush_instruction_cache(start, start.add(code.len()));
            start
        }
    }

    /// Gives whether other code may be written to the range. If not, each page goes back to the system with the last
    /// code in it.
    ///
    /// # Safety
    /// The code in the range never runs again, and is retired only once.
    pub unsafe fn retire(&self, range: Range<usize>) -> bool {
        let Some(writable) = self.writable.as_ref().filter(|_| !CAN_REPLACE_CODE && self.process.is_current()) else {
            return CAN_REPLACE_CODE;
        };
        let page_bytes = page_size();
        for page in range.start / page_bytes..range.end.div_ceil(page_bytes) {
            let start = page * page_bytes;
            let bytes = range.end.min(start + page_bytes) - range.start.max(start);
            if self.retired_bytes[page].fetch_add(bytes, Ordering::AcqRel) + bytes == page_bytes {
                // SAFETY: the page is in the mapping, and nothing in it runs any more.
                unsafe { libc::madvise(writable.as_ptr().add(start).cast(), page_bytes, libc::MADV_REMOVE) };
            }
        }
        false
    }
}

/// Unlike x86, Arm does not keep its instruction caches coherent with stores.
///
/// # Safety
/// The range is mapped.
#[cfg(target_arch = "aarch64")]
unsafe fn flush_instruction_cache(start: *mut u8, end: *mut u8) {
    unsafe extern "C" {
        fn __clear_cache(start: *mut u8, end: *mut u8);
    }
    // SAFETY: the caller's promise. The system calls take no pointer.
    unsafe {
        __clear_cache(start, end);
        // Other cores may already have fetched what stood here before, so each must also restart its pipeline.
        libc::syscall(libc::SYS_membarrier, libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
        libc::syscall(libc::SYS_membarrier, libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
    }
}
