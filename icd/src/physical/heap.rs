//! The one memory heap, which is the memory of the machine or of its container.

use crate::ffi::find_mut;
use ash::vk::{self, MemoryPropertyFlags as Property};
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// There is one type of memory.
pub const MEMORY_TYPE_BITS: u32 = 1;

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
        // SAFETY: `sysconf` has no preconditions.
        let installed = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let limit = cgroup_limit(Path::new("/sys/fs/cgroup"), &groups);
        Heap { bytes: limit.map_or(installed, |limit| limit.min(installed)), used: AtomicU64::new(0) }
    }

    pub fn reserve(self: &Arc<Heap>, bytes: u64) -> Option<Reservation> {
        let grow = |used: u64| used.checked_add(bytes).filter(|&total| total <= self.bytes);
        self.used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, grow).ok()?;
        Some(Reservation { heap: self.clone(), bytes })
    }

    pub fn properties(&self) -> vk::PhysicalDeviceMemoryProperties {
        let flags = Property::DEVICE_LOCAL | Property::HOST_VISIBLE | Property::HOST_COHERENT | Property::HOST_CACHED;
        vk::PhysicalDeviceMemoryProperties::default()
            .memory_types(&[vk::MemoryType { property_flags: flags, heap_index: 0 }])
            .memory_heaps(&[vk::MemoryHeap { size: self.bytes, flags: vk::MemoryHeapFlags::DEVICE_LOCAL }])
    }

    pub unsafe fn report(&self, out: &mut vk::PhysicalDeviceMemoryProperties2) {
        out.memory_properties = self.properties();
        if let Some(budget) = find_mut::<vk::PhysicalDeviceMemoryBudgetPropertiesEXT>(out.p_next) {
            let used = self.used.load(Ordering::Relaxed);
            (budget.heap_usage, budget.heap_budget) = Default::default();
            budget.heap_usage[0] = used;
            budget.heap_budget[0] = available_memory().map_or(self.bytes, |free| self.bytes.min(used + free));
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.heap.used.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

fn available_memory() -> Option<u64> {
    let report = fs::read_to_string("/proc/meminfo").ok()?;
    let kibibytes = report.lines().find_map(|line| line.strip_prefix("MemAvailable:")?.strip_suffix("kB"))?;
    Some(kibibytes.trim().parse::<u64>().ok()? << 10)
}

/// The lowest memory limit of the control groups that `groups` lists, and of their ancestors.
fn cgroup_limit(mount: &Path, groups: &str) -> Option<u64> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (hierarchy, file) = match controllers {
            "" => ("", "memory.max"),
            "memory" => ("memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group| fs::read_to_string(mount.join(hierarchy).join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(read).min()
    };
    groups.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_among_ancestors_counts() {
        let mount = std::env::temp_dir().join(format!("scoria-cgroup-{}", std::process::id()));
        fs::create_dir_all(mount.join("outer/inner")).unwrap();
        fs::create_dir_all(mount.join("memory")).unwrap();
        fs::write(mount.join("outer/memory.max"), "3000\n").unwrap();
        fs::write(mount.join("outer/inner/memory.max"), "max\n").unwrap();
        fs::write(mount.join("memory/memory.limit_in_bytes"), "2000\n").unwrap();
        let limits = ["0::/outer/inner\n", "0::/\n", "5:cpu:/x\n4:memory:/hidden\n"].map(|it| cgroup_limit(&mount, it));
        fs::remove_dir_all(mount).unwrap();
        assert_eq!(limits, [Some(3000), None, Some(2000)]);
    }
}
