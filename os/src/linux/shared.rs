//! Memory that can be mapped more than once, here or in another process.

use super::pages::{Pages, READ_WRITE};
use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd};

/// Whether shared pages can be exported and imported.
pub const HAS_FILE_DESCRIPTORS: bool = true;

/// Zeroed pages, and the handle by which they are mapped again.
#[derive(Debug)]
pub struct SharedPages {
    file: File,
    pages: Pages,
}

impl SharedPages {
    /// The name shows in the list of a process's mappings.
    pub fn allocate(name: &CStr, bytes: usize) -> io::Result<SharedPages> {
        // Growing a file past the limit would end the process with SIGXFSZ.
        if bytes as u64 > file_size_limit() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
        // SAFETY: the name is a C string. The system call is older than the C library's function for it.
        let descriptor = unsafe { libc::syscall(libc::SYS_memfd_create, name.as_ptr(), flags) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is new, so nothing else owns it.
        let file = unsafe { File::from_raw_fd(descriptor as i32) };
        file.set_len(bytes as u64)?;
        // SAFETY: this only changes what may be done to our own file. Without the seal it cannot be imported.
        unsafe { libc::fcntl(file.as_raw_fd(), libc::F_ADD_SEALS, libc::F_SEAL_SHRINK) };
        SharedPages::map(file, bytes)
    }

    /// Maps the start of what [`SharedPages::allocate`] made, in any process. The caller keeps its descriptor.
    ///
    /// # Safety
    /// The descriptor is open, and so not negative.
    pub unsafe fn import(descriptor: i32, bytes: usize) -> io::Result<SharedPages> {
        // SAFETY: the caller's promise.
        let file = File::from(unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?);
        // SAFETY: this only asks about the file.
        let seals = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GET_SEALS) };
        // An access past the end of the file would end the process with SIGBUS.
        if seals < 0 || seals & libc::F_SEAL_SHRINK == 0 || file.metadata()?.len() < bytes as u64 {
            return Err(io::Error::other("the file is not shared memory of that size"));
        }
        SharedPages::map(file, bytes)
    }

    /// A new file descriptor for the pages, which the caller owns.
    pub fn export(&self) -> io::Result<i32> {
        self.file.try_clone().map(File::into_raw_fd)
    }

    fn map(file: File, bytes: usize) -> io::Result<SharedPages> {
        let pages = Pages::map(bytes, READ_WRITE, Some(file.as_fd()))?;
        Ok(SharedPages { file, pages })
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.pages.as_ptr()
    }

    /// Closes the handle, and keeps the mapping.
    pub(super) fn into_pages(self) -> Pages {
        self.pages
    }
}

impl AsFd for SharedPages {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

/// # Safety
/// The descriptor is open, and the caller owns it.
pub unsafe fn close_descriptor(descriptor: i32) {
    // SAFETY: the caller's promise.
    drop(unsafe { OwnedFd::from_raw_fd(descriptor) });
}

fn file_size_limit() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is valid for writing.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}
