//! The words behind a fence, an event or a semaphore, which other processes may share.

use scoria_os::SharedPages;
use std::io;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

#[derive(Debug, Default)]
#[repr(C)]
pub struct SyncCounters {
    /// The value of a timeline, the signals of a binary semaphore so far, or whether a flag is set.
    pub(crate) value: AtomicU64,
    /// The waits that have been submitted for a binary semaphore so far.
    pub(crate) waits: AtomicU64,
}

/// Counters that start at zero. Clones refer to the same ones.
#[derive(Clone, Debug)]
pub enum SyncPayload {
    Private(Arc<SyncCounters>),
    Shared(Arc<SharedPages>),
}

impl Default for SyncPayload {
    fn default() -> SyncPayload {
        SyncPayload::Private(Arc::default())
    }
}

impl SyncPayload {
    pub fn exportable() -> io::Result<SyncPayload> {
        SharedPages::allocate(c"scoria-sync", size_of::<SyncCounters>()).map(|pages| SyncPayload::Shared(pages.into()))
    }

    /// # Safety
    /// The file descriptor is open.
    pub unsafe fn import(descriptor: i32) -> io::Result<SyncPayload> {
        // SAFETY: the caller's promise.
        unsafe { SharedPages::import(descriptor, size_of::<SyncCounters>()) }
            .map(|pages| SyncPayload::Shared(pages.into()))
    }

    /// What another device can import, if the counters are shared.
    pub fn shared_pages(&self) -> Option<&SharedPages> {
        match self {
            SyncPayload::Private(_) => None,
            SyncPayload::Shared(pages) => Some(pages),
        }
    }
}

impl Deref for SyncPayload {
    type Target = SyncCounters;

    fn deref(&self) -> &SyncCounters {
        match self {
            SyncPayload::Private(counters) => counters,
            // SAFETY: the pages are aligned, large enough and alive, and any bits are valid for atomic integers.
            SyncPayload::Shared(pages) => unsafe { &*pages.as_ptr().cast() },
        }
    }
}
