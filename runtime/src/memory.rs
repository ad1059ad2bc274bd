//! Device memory.
//!
//! A process may have only about 65,000 mappings, and Vulkan promises far more allocations. So small allocations share
//! slabs: mappings that are cut into slots of one size.

use crate::span::Span;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use scoria_os::{Pages, page_size};
use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

/// Of the start of every allocation.
pub const ALIGNMENT: u64 = 64;
/// Of an allocation that has at least this size. Vulkan promises it for the address of an acceleration structure.
pub const LARGE_ALIGNMENT: u64 = 256;
/// From this size on an allocation has a mapping of its own, in huge pages where the system allows.
const LARGE_BYTES: usize = 4 << 20;
/// A slab has this many slots, unless that takes it outside the next two bounds.
const SLAB_SLOTS: usize = 256;
const MIN_SLAB_BYTES: usize = 256 << 10;
const MAX_SLAB_BYTES: usize = 32 << 20;
/// Each mapping ends in bytes that nothing owns. A shader that strays just past a device address then reads them, as it
/// would on a GPU, and does not fault.
const SPARE_BYTES: usize = 64;

/// The slabs of one device.
#[derive(Debug, Default)]
pub struct SlabAllocator(Mutex<Slabs>);

#[derive(Debug, Default)]
struct Slabs {
    by_key: FxHashMap<SlabKey, Slab>,
    with_room: BTreeSet<SlabKey>,
}

/// Ordered so that the slabs of one slot size are neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct SlabKey {
    slot_bytes: usize,
    address: usize,
}

#[derive(Debug)]
struct Slab {
    pages: Pages,
    slots: usize,
    /// The offsets of the free slots, which are all zeroed.
    free: Vec<usize>,
}

/// Zeroed memory, which the system commits when it is first touched.
#[derive(Debug)]
pub struct MemoryBlock {
    backing: Backing,
    bytes: u64,
}

#[derive(Debug)]
enum Backing {
    Mapping(Pages),
    Slot { allocator: Arc<SlabAllocator>, slab: SlabKey, offset: usize },
}

impl SlabAllocator {
    pub fn allocate(self: &Arc<SlabAllocator>, bytes: u64) -> io::Result<MemoryBlock> {
        let length = usize::try_from(bytes).map_err(|_| io::ErrorKind::OutOfMemory)?;
        let backing = if length >= LARGE_BYTES {
            let pages = Pages::allocate(length.saturating_add(SPARE_BYTES))?;
            pages.prefer_huge_pages(0..pages.bytes());
            Backing::Mapping(pages)
        } else {
            let (slab, offset) = self.0.lock().take(slot_bytes(length))?;
            Backing::Slot { allocator: self.clone(), slab, offset }
        };
        Ok(MemoryBlock { backing, bytes })
    }
}

/// Four sizes of slot lie between two powers of two. From a page on they are whole pages, which the system can take back.
fn slot_bytes(bytes: usize) -> usize {
    let steps = [page_size(), LARGE_ALIGNMENT as usize];
    let least_step = steps.into_iter().find(|&step| bytes >= step).unwrap_or(ALIGNMENT as usize);
    bytes.max(1).next_multiple_of(least_step.max(bytes.next_power_of_two() / 8))
}

impl Slabs {
    /// A free slot, as its slab and its offset.
    fn take(&mut self, slot_bytes: usize) -> io::Result<(SlabKey, usize)> {
        let first = self.with_room.range(SlabKey { slot_bytes, address: 0 }..).next();
        let key = match first.filter(|key| key.slot_bytes == slot_bytes) {
            Some(&key) => key,
            None => self.add(slot_bytes)?,
        };
        let slab = self.by_key.get_mut(&key).expect("a slab with room exists");
        let offset = slab.free.pop().expect("a slab with room has a free slot");
        if slab.free.is_empty() {
            self.with_room.remove(&key);
        }
        Ok((key, offset))
    }

    fn add(&mut self, slot_bytes: usize) -> io::Result<SlabKey> {
        let slots = (slot_bytes * SLAB_SLOTS).clamp(MIN_SLAB_BYTES, MAX_SLAB_BYTES) / slot_bytes;
        let pages = Pages::allocate(slots * slot_bytes + SPARE_BYTES)?;
        let key = SlabKey { slot_bytes, address: pages.as_ptr() as usize };
        let free = (0..slots).rev().map(|slot| slot * slot_bytes).collect();
        self.by_key.insert(key, Slab { pages, slots, free });
        self.with_room.insert(key);
        Ok(key)
    }

    /// # Safety
    /// The slot came from [`Slabs::take`], and nothing uses it any more.
    unsafe fn give_back(&mut self, key: SlabKey, offset: usize) {
        let slab = self.by_key.get_mut(&key).expect("a slab lives while a slot of it is taken");
        slab.free.push(offset);
        if slab.free.len() == slab.slots {
            self.by_key.remove(&key);
            self.with_room.remove(&key);
        } else {
            // SAFETY: the caller's promise.
            unsafe { slab.pages.discard(offset..offset + key.slot_bytes) };
            self.with_room.insert(key);
        }
    }
}

impl MemoryBlock {
    /// # Safety
    /// The contract of [`Span::new`]: no access through the result races with another, or outlives this memory.
    pub unsafe fn span(&self) -> Span {
        let address = match &self.backing {
            Backing::Mapping(pages) => pages.as_ptr() as usize,
            Backing::Slot { slab, offset, .. } => slab.address + offset,
        };
        // SAFETY: the memory has this many bytes, and the rest is the caller's promise.
        unsafe { Span::new(address as u64, self.bytes) }
    }
}

impl Drop for MemoryBlock {
    fn drop(&mut self) {
        if let Backing::Slot { allocator, slab, offset } = &self.backing {
            // SAFETY: the slot is this memory's, and no span of it is used after now.
            unsafe { allocator.0.lock().give_back(*slab, *offset) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allocations_are_aligned_zeroed_and_apart_and_leave_no_slab_behind() {
        let allocator = Arc::new(SlabAllocator::default());
        let mut random = fastrand::Rng::with_seed(1);
        let mut live: Vec<(MemoryBlock, u8)> = Vec::new();
        for round in 0..3000 {
            let magnitude = random.u32(0..15);
            let memory = allocator.allocate(random.u64(1..=1 << magnitude)).unwrap();
            // SAFETY: the memory is new, and outlives the slice.
            let bytes = unsafe { memory.span().as_bytes_mut() };
            assert!((bytes.as_ptr() as u64).is_multiple_of(ALIGNMENT) && bytes.iter().all(|&byte| byte == 0));
            let mark = round as u8 | 1;
            bytes.fill(mark);
            live.push((memory, mark));
            if live.len() > 500 {
                let (memory, mark) = live.swap_remove(random.usize(..live.len()));
                // SAFETY: the memory outlives the slice.
                assert!(unsafe { memory.span().as_bytes() }.iter().all(|&byte| byte == mark));
            }
        }
        live.clear();
        assert!(allocator.0.lock().by_key.is_empty());
    }
}
