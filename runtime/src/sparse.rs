//! The addresses of a sparse resource. Binding maps pages of an allocation there, so shaders need no page table.

use crate::span::Span;
use parking_lot::Mutex;
use scoria_compiler::abi::sparse::BLOCK_BYTES;
use scoria_os::Pages;
use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

/// Clones refer to the same addresses. Blocks that are not bound have zeroed pages of their own.
#[derive(Clone, Debug)]
pub struct SparseRange {
    /// The blocks, and after them the residency table. So a load that is wider than the last texel has room.
    pages: Arc<Pages>,
    /// Of the blocks.
    bytes: u64,
}

/// The ranges of a device's sparse buffers, by their addresses, which is all that a descriptor may be given.
#[derive(Default)]
pub struct SparseBuffers(Mutex<BTreeMap<u64, SparseRange>>);

impl SparseBuffers {
    pub fn insert(&self, range: &SparseRange) {
        self.0.lock().insert(range.pages.as_ptr() as u64, range.clone());
    }

    pub fn remove(&self, range: &SparseRange) {
        self.0.lock().remove(&(range.pages.as_ptr() as u64));
    }

    /// As [`SparseRange::residency_of`], for whichever range holds the span.
    pub(crate) fn residency_of(&self, span: Span) -> Option<(u64, u32)> {
        self.0.lock().range(..=span.address).next_back()?.1.residency_of(span)
    }
}

impl SparseRange {
    pub fn reserve(bytes: u64) -> io::Result<SparseRange> {
        let bytes = bytes.next_multiple_of(BLOCK_BYTES);
        // Shaders may load a whole word for the table's last entry.
        let table_bytes = bytes / BLOCK_BYTES + size_of::<u32>() as u64;
        Pages::reserve((bytes + table_bytes) as usize).map(|pages| SparseRange { pages: pages.into(), bytes })
    }

    /// # Safety
    /// The contract of [`Span::new`]: no access through the result races with another, or outlives this range.
    pub unsafe fn span(&self) -> Span {
        // SAFETY: the caller's promise.
        unsafe { Span::new(self.pages.as_ptr() as u64, self.bytes) }
    }

    /// The address of the table's entry for the first byte of a span, and that byte's offset in its block. `None` if
    /// the span is not inside the range.
    pub(crate) fn residency_of(&self, span: Span) -> Option<(u64, u32)> {
        let offset = span.address.checked_sub(self.pages.as_ptr() as u64)?;
        (offset.saturating_add(span.bytes) <= self.bytes)
            .then(|| (self.entry(offset) as u64, (offset % BLOCK_BYTES) as u32))
    }

    fn entry(&self, offset: u64) -> *mut u8 {
        self.pages.as_ptr().wrapping_add((self.bytes + offset / BLOCK_BYTES) as usize)
    }

    /// Binds blocks to `memory`, or to none. What lies past the end of the range or of the memory is left out.
    ///
    /// # Safety
    /// Nothing uses the blocks meanwhile, and the memory is alive and can be aliased.
    pub unsafe fn bind(&self, offset: u64, bytes: u64, memory: Option<Span>) -> io::Result<()> {
        let room = self.bytes.saturating_sub(offset);
        let bytes = bytes.min(room).min(memory.map_or(u64::MAX, |memory| memory.bytes));
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller's promise, and the table has an entry for each block.
        unsafe {
            self.pages.alias(offset as usize..(offset + bytes) as usize, memory.map(Span::as_ptr))?;
            self.entry(offset).write_bytes(memory.is_some().into(), bytes.div_ceil(BLOCK_BYTES) as usize);
        }
        Ok(())
    }
}
