//! A range of device memory.

/// Part of a buffer. The default is the empty span of a null binding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub address: u64,
    pub bytes: u64,
}

impl Span {
    /// At most `bytes` bytes from `offset` on, cut to fit. `vk::WHOLE_SIZE` gives the rest.
    pub fn slice(self, offset: u64, bytes: u64) -> Span {
        let offset = offset.min(self.bytes);
        Span { address: self.address + offset, bytes: bytes.min(self.bytes - offset) }
    }

    pub fn as_ptr(self) -> *mut u8 {
        self.address as *mut u8
    }

    /// The value at `offset`, if all of it is inside.
    pub fn read<T: bytemuck::Pod>(self, offset: u64) -> Option<T> {
        // SAFETY: the span is alive by the crate's contract, and holds the whole value.
        self.holding::<T>(offset).map(|place| unsafe { place.read_unaligned() })
    }

    /// Writes the value at `offset`, if all of it is inside.
    pub fn write<T: bytemuck::Pod>(self, offset: u64, value: T) {
        if let Some(place) = self.holding::<T>(offset) {
            // SAFETY: as in `read`.
            unsafe { place.write_unaligned(value) }
        }
    }

    fn holding<T>(self, offset: u64) -> Option<*mut T> {
        let part = self.slice(offset, size_of::<T>() as u64);
        (part.bytes == size_of::<T>() as u64).then(|| part.as_ptr().cast())
    }
}
