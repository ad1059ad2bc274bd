//! Allocations of whole pages. They cannot be mapped twice or given to another process.

use std::ffi::CStr;
use std::io;
use std::ops::Range;
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_READWRITE, VirtualAlloc, VirtualFree, VirtualUnlock,
};

/// Whether [`Pages::alias`] works. Windows would charge all of a sparse resource to the page file, bound or not.
pub const CAN_ALIAS_PAGES: bool = false;
/// Whether shared pages can be exported and imported.
pub const HAS_FILE_DESCRIPTORS: bool = false;

pub fn page_size() -> usize {
    4096
}

/// One allocation, which lasts until it is dropped. It lends no reference, since compiled code writes it too.
#[derive(Debug)]
pub struct Pages {
    address: usize,
    bytes: usize,
}

impl Pages {
    /// Zeroed pages, which take memory when they are first touched.
    pub fn allocate(bytes: usize) -> io::Result<Pages> {
        // SAFETY: a new allocation touches no existing memory.
        let start = unsafe { VirtualAlloc(std::ptr::null(), bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) };
        if start.is_null() {
            return Err(io::Error::last_os_error());
        }
        Ok(Pages { address: start.expose_provenance(), bytes })
    }

    pub fn allocate_aliasable(bytes: usize) -> io::Result<Pages> {
        Pages::allocate(bytes)
    }

    pub fn reserve(bytes: usize) -> io::Result<Pages> {
        Pages::allocate(bytes)
    }

    pub fn as_ptr(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Does nothing, since large pages need a privilege.
    pub fn prefer_huge_pages(&self, _: Range<usize>) {}

    /// # Safety
    /// It touches nothing, as it always fails.
    pub unsafe fn alias(&self, _: Range<usize>, _: Option<*mut u8>) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Makes a range zero again, and lets the system take its pages from the working set.
    ///
    /// # Safety
    /// Nothing else uses the range meanwhile.
    pub unsafe fn discard(&self, range: Range<usize>) {
        assert!(range.start <= range.end && range.end <= self.bytes, "the range lies in the allocation");
        // SAFETY: the range is inside the allocation, and is the caller's alone. Unlocking changes no byte.
        unsafe {
            let start = self.as_ptr().add(range.start);
            // Decommitting would zero it too, but committing it again could fail.
            start.write_bytes(0, range.len());
            VirtualUnlock(start.cast(), range.len());
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the allocation that `allocate` made, and no reference into it was lent.
        unsafe { VirtualFree(self.as_ptr().cast(), 0, MEM_RELEASE) };
    }
}

/// Zeroed pages that another process could map on Linux. Here they are private.
#[derive(Debug)]
pub struct SharedPages(Pages);

impl SharedPages {
    pub fn allocate(_name: &CStr, bytes: usize) -> io::Result<SharedPages> {
        Pages::allocate(bytes).map(SharedPages)
    }

    /// # Safety
    /// It touches nothing, as it always fails.
    pub unsafe fn import(_descriptor: i32, _bytes: usize) -> io::Result<SharedPages> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn export(&self) -> io::Result<i32> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.0.as_ptr()
    }
}

/// # Safety
/// It touches nothing, as no descriptor can have been imported.
pub unsafe fn close_descriptor(_: i32) {}
