//! A range of device memory.
//!
//! # Safety
//! Vulkan lets a program free memory that recorded commands still name, so a span cannot borrow what it points to.
//! Instead [`Span::new`] is the one place where an address enters the runtime, and its caller vouches for every later
//! use. All that is made from a span (a part of it, a surface, a bound image, a transfer) stays inside it, and is safe.

use std::ops::Deref;

/// Part of a buffer or of an allocation. The default is the empty span of a null binding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span(AddressRange);

/// Where a [`Span`] lies. It can be read through the span, but not changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AddressRange {
    pub address: u64,
    pub bytes: u64,
}

impl Deref for Span {
    type Target = AddressRange;

    fn deref(&self) -> &AddressRange {
        &self.0
    }
}

impl Span {
    /// # Safety
    /// Whenever bytes are read or written through this span, or through anything made from it, they are valid for that
    /// access, and no other access races with it. Vulkan's rules on lifetimes and barriers ensure both.
    pub unsafe fn new(address: u64, bytes: u64) -> Span {
        Span(AddressRange { address, bytes })
    }

    /// At most `bytes` bytes from `offset` on, cut to fit. `vk::WHOLE_SIZE` gives the rest.
    pub fn slice(self, offset: u64, bytes: u64) -> Span {
        let offset = offset.min(self.bytes);
        Span(AddressRange { address: self.address + offset, bytes: bytes.min(self.bytes - offset) })
    }

    pub fn as_ptr(self) -> *mut u8 {
        self.address as *mut u8
    }

    /// # Safety
    /// The memory stays alive, and nothing writes it, while the result is in use.
    pub unsafe fn as_bytes<'a>(self) -> &'a [u8] {
        // SAFETY: the caller's promise. A span that is not empty is not null.
        if self.bytes == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.as_ptr(), self.bytes as usize) } }
    }

    /// # Safety
    /// The memory stays alive, and nothing else touches it, while the result is in use.
    pub unsafe fn as_bytes_mut<'a>(self) -> &'a mut [u8] {
        if self.bytes == 0 {
            return &mut [];
        }
        // SAFETY: the caller's promise. A span that is not empty is not null.
        unsafe { std::slice::from_raw_parts_mut(self.as_ptr(), self.bytes as usize) }
    }

    /// The value at `offset`, if all of it is inside.
    pub fn read<T: bytemuck::Pod>(self, offset: u64) -> Option<T> {
        // SAFETY: the span holds the whole value.
        self.holding::<T>(offset).map(|place| unsafe { place.read_unaligned() })
    }

    /// Writes the value at `offset`, if all of it is inside.
    pub fn write<T: bytemuck::Pod>(self, offset: u64, value: T) {
        if let Some(place) = self.holding::<T>(offset) {
            // SAFETY: the span holds the whole value.
            unsafe { place.write_unaligned(value) }
        }
    }

    /// Copies as many bytes as both spans have. They may overlap.
    pub fn copy_from(self, source: Span) {
        // SAFETY: both spans hold this many bytes.
        unsafe { self.as_ptr().copy_from(source.as_ptr(), self.bytes.min(source.bytes) as usize) }
    }

    fn holding<T>(self, offset: u64) -> Option<*mut T> {
        let part = self.slice(offset, size_of::<T>() as u64);
        (part.bytes == size_of::<T>() as u64).then(|| part.as_ptr().cast())
    }
}
