//! Executable pages.

use std::io;
use std::ops::Range;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::ptr::null;
use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::System::Diagnostics::Debug::FlushInstructionCache;
use windows_sys::Win32::System::Memory::{
    CreateFileMappingW, FILE_MAP, FILE_MAP_EXECUTE, FILE_MAP_READ, FILE_MAP_WRITE, MEMORY_MAPPED_VIEW_ADDRESS,
    MapViewOfFile, PAGE_EXECUTE_READWRITE, UnmapViewOfFile,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

/// A region into which code can be written while other code in it runs. Dropping it releases the region.
#[derive(Debug)]
pub struct CodeRegion {
    executable: View,
    /// A second view of the same memory.
    writable: View,
    bytes: usize,
}

#[derive(Debug)]
struct View {
    address: usize,
}

impl View {
    fn map(section: &OwnedHandle, access: FILE_MAP) -> io::Result<View> {
        // SAFETY: a new view touches no existing memory.
        let start = unsafe { MapViewOfFile(section.as_raw_handle(), access, 0, 0, 0) }.Value;
        if start.is_null() { Err(io::Error::last_os_error()) } else { Ok(View { address: start.expose_provenance() }) }
    }

    fn as_ptr(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: this is the view that `map` made, and no reference into it was lent.
        unsafe { UnmapViewOfFile(MEMORY_MAPPED_VIEW_ADDRESS { Value: self.as_ptr().cast() }) };
    }
}

impl CodeRegion {
    /// No address of this region is both writable and executable.
    pub fn reserve(bytes: usize) -> io::Result<CodeRegion> {
        let [high, low] = [(bytes >> 32) as u32, bytes as u32];
        // SAFETY: the section has no file and no name, and its handle is new, so nothing else owns it.
        let section = unsafe {
            let handle = CreateFileMappingW(INVALID_HANDLE_VALUE, null(), PAGE_EXECUTE_READWRITE, high, low, null());
            HandleOrNull::from_raw_handle(handle)
        };
        let section = OwnedHandle::try_from(section).map_err(|_| io::Error::last_os_error())?;
        let executable = View::map(&section, FILE_MAP_READ | FILE_MAP_EXECUTE)?;
        Ok(CodeRegion { executable, writable: View::map(&section, FILE_MAP_WRITE)?, bytes })
    }

    /// No profiler here needs anything special.
    pub fn reserve_for_profiling(bytes: usize) -> io::Result<CodeRegion> {
        CodeRegion::reserve(bytes)
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Copies code to `offset`, and gives the address at which any thread may then run it.
    ///
    /// # Safety
    /// No thread runs or writes these bytes of the region meanwhile.
    pub unsafe fn write(&self, offset: usize, code: &[u8]) -> *const u8 {
        assert!(offset <= self.bytes && code.len() <= self.bytes - offset, "the code fits the region");
        // SAFETY: the bytes are inside both views, and are the caller's alone.
        unsafe {
            self.writable.as_ptr().add(offset).copy_from_nonoverlapping(code.as_ptr(), code.len());
            let start = self.executable.as_ptr().add(offset);
            FlushInstructionCache(GetCurrentProcess(), start.cast(), code.len());
            start
        }
    }

    /// Gives whether other code may be written to the range, which here it always may.
    ///
    /// # Safety
    /// The code in the range never runs again.
    pub unsafe fn retire(&self, _: Range<usize>) -> bool {
        true
    }
}
