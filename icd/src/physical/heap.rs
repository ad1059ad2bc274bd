//! The one memory heap, which is the memory of the machine or of its container.

use crate::ffi::find_mut;
use ash::vk::{self, MemoryPropertyFlags as Property};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The first type of memory serves for all but sparse resources.
pub const MEMORY_TYPE_BITS: u32 = 1;
/// Its pages can be mapped twice. That costs a mapping for each allocation, and the system's huge pages.
pub const SPARSE_MEMORY_TYPE: u32 = 1;

pub struct Heap {
    bytes: u64,
    used: AtomicU64,
}

/// A share of the heap, until it is dropped.
pub struct Reservation {
    heap: Arc<Heap>,
    bytes: u64,
}

impl Heap {
    pub fn of_this_machine() -> Heap {
        Heap { bytes: scoria_os::total_memory(), used: AtomicU64::new(0) }
    }

    pub fn reserve(self: &Arc<Heap>, bytes: u64) -> Option<Reservation> {
        let grow = |used: u64| used.checked_add(bytes).filter(|&total| total <= self.bytes);
        self.used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grow).ok()?;
        Some(Reservation { heap: self.clone(), bytes })
    }

    pub fn properties(&self) -> vk::PhysicalDeviceMemoryProperties {
        let flags = Property::DEVICE_LOCAL | Property::HOST_VISIBLE | Property::HOST_COHERENT | Property::HOST_CACHED;
        vk::PhysicalDeviceMemoryProperties::default()
            .memory_types(&[vk::MemoryType { property_flags: flags, heap_index: 0 }; 2])
            .memory_heaps(&[vk::MemoryHeap { size: self.bytes, flags: vk::MemoryHeapFlags::DEVICE_LOCAL }])
    }

    pub unsafe fn report(&self, out: &mut vk::PhysicalDeviceMemoryProperties2) {
        out.memory_properties = self.properties();
        if let Some(budget) = find_mut::<vk::PhysicalDeviceMemoryBudgetPropertiesEXT>(out.p_next) {
            let used = self.used.load(Ordering::Relaxed);
            let available = scoria_os::available_memory().unwrap_or(self.bytes);
            budget.heap_usage.fill(0);
            budget.heap_budget.fill(0);
            budget.heap_usage[0] = used;
            // Vulkan does not allow a budget of zero.
            budget.heap_budget[0] = self.bytes.min(used + available).max(1);
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.heap.used.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}
