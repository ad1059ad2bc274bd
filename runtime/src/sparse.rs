//! The addresses of a sparse resource. Binding maps pages of an allocation there, so shaders need no page table.

use crate::span::Span;
use scoria_os::Pages;
use std::io;
use std::sync::Arc;

/// The unit of binding, which is a whole number of pages on every system.
pub const BLOCK_BYTES: u64 = 64 << 10;

/// Clones refer to the same addresses. Blocks that are not bound have zeroed pages of their own.
#[derive(Clone, Debug)]
pub struct SparseRange(Arc<Pages>);

impl SparseRange {
    pub fn reserve(bytes: u64) -> io::Result<SparseRange> {
        Pages::reserve(bytes.next_multiple_of(BLOCK_BYTES) as usize).map(|pages| SparseRange(pages.into()))
    }

    /// # Safety
    /// The contract of [`Span::new`]: no access through the result races with another, or outlives this range.
    pub unsafe fn span(&self) -> Span {
        // SAFETY: the caller's promise.
        unsafe { Span::new(self.0.as_ptr() as u64, self.0.bytes() as u64) }
    }

    /// Binds blocks to `memory`, or to none. What lies past the end of the range or of the memory is left out.
    ///
    /// # Safety
    /// Nothing uses the blocks meanwhile, and the memory is alive and can be aliased.
    pub unsafe fn bind(&self, offset: u64, bytes: u64, memory: Option<Span>) -> io::Result<()> {
        let room = (self.0.bytes() as u64).saturating_sub(offset);
        let bytes = bytes.min(room).min(memory.map_or(u64::MAX, |memory| memory.bytes));
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        unsafe { self.0.alias(offset as usize..(offset + bytes) as usize, memory.map(Span::as_ptr)) }
    }
}
