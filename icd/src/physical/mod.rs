//! The physical device, and all that it reports.

pub mod extensions;
mod external;
mod feature_table;
pub mod features;
mod formats;
mod heap;
pub mod limits;
#[cfg(test)]
mod manual;
mod matrices;
mod meshes_and_rays;
pub mod properties;

use crate::environment::Settings;
use crate::ffi::{Group, Handle, entry_points, enumerate, enumerate_into, find_mut, object};
use crate::headers as vk;
pub use external::{FILE_HANDLE, HOST_HANDLE};
pub use heap::{Heap, MEMORY_TYPE_BITS, Reservation, SPARSE_MEMORY_TYPE};
pub use properties::{DEVICE_ID, VENDOR_ID};
use std::sync::Arc;

pub struct PhysicalDevice {
    pub settings: Settings,
    /// The API version that the program asked for.
    pub instance_version: u32,
    pub heap: Arc<Heap>,
}

object!(vk::PhysicalDevice => PhysicalDevice);

/// Each queue has a thread, and all share the workers.
const QUEUE_FAMILY: vk::QueueFamilyProperties = vk::QueueFamilyProperties {
    queue_flags: vk::QueueFlags::from_raw(
        vk::QueueFlags::GRAPHICS.as_raw()
            | vk::QueueFlags::COMPUTE.as_raw()
            | vk::QueueFlags::TRANSFER.as_raw()
            | if scoria_os::CAN_ALIAS_PAGES { vk::QueueFlags::SPARSE_BINDING.as_raw() } else { 0 },
    ),
    queue_count: 4,
    timestamp_valid_bits: 64,
    min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
};

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkEnumerateDeviceLayerProperties(_physical, count, out) => enumerate([], count, out);
        PFN_vkEnumerateDeviceExtensionProperties(physical, layer, count, out) =>
            extensions::list(extensions::of_device(physical.get().settings.api_version), layer, count, out);
        PFN_vkGetPhysicalDeviceFeatures(_physical, out) => features::report_core(out);
        PFN_vkGetPhysicalDeviceProperties(physical, out) =>
            out.write(properties::core(physical.get().settings.api_version));
        PFN_vkGetPhysicalDeviceMemoryProperties(physical, out) => out.write(physical.get().heap.properties());
        PFN_vkGetPhysicalDeviceQueueFamilyProperties(_physical, count, out) => enumerate([QUEUE_FAMILY], count, out);
        PFN_vkGetPhysicalDeviceFormatProperties(_physical, format, out) => out.write(formats::properties(format));
        PFN_vkGetPhysicalDeviceImageFormatProperties(_physical, format, ty, tiling, usage, flags, out) => {
            let info = vk::PhysicalDeviceImageFormatInfo2 { format, ty, tiling, usage, flags, ..Default::default() };
            formats::report_image(&info, &mut *out)
        };
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties(_physical, format, ty, samples, usage, tiling, count, out) => {
            let info = vk::PhysicalDeviceSparseImageFormatInfo2 { format, ty, samples, usage, tiling, ..Default::default() };
            enumerate(formats::sparse_properties(&info), count, out)
        };
    }
    VK_VERSION_1_1 | VK_KHR_get_physical_device_properties2 {
        PFN_vkGetPhysicalDeviceFeatures2(_physical, out) => features::report(out);
        PFN_vkGetPhysicalDeviceProperties2(physical, out) =>
            properties::report(&physical.get().settings, &mut *out);
        PFN_vkGetPhysicalDeviceMemoryProperties2(physical, out) => physical.get().heap.report(&mut *out);
        PFN_vkGetPhysicalDeviceQueueFamilyProperties2(_physical, count, out) =>
            enumerate_into([QUEUE_FAMILY], count, out, |place, family| report_queue_family(place, family));
        PFN_vkGetPhysicalDeviceFormatProperties2(_physical, format, out) => formats::report(format, &mut *out);
        PFN_vkGetPhysicalDeviceImageFormatProperties2(_physical, info, out) =>
            formats::report_image2(&*info, &mut *out);
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties2(_physical, info, count, out) =>
            enumerate_into(formats::sparse_properties(&*info), count, out, |place, it| place.properties = it);
    }
    VK_VERSION_1_1 | VK_KHR_external_memory_capabilities {
        PFN_vkGetPhysicalDeviceExternalBufferProperties(_physical, info, out) =>
            (*out).external_memory_properties = external::memory_properties((*info).handle_type);
    }
    VK_VERSION_1_1 | VK_KHR_external_fence_capabilities {
        PFN_vkGetPhysicalDeviceExternalFenceProperties(_physical, info, out) =>
            external::report_fence((*info).handle_type, &mut *out);
    }
    VK_VERSION_1_1 | VK_KHR_external_semaphore_capabilities {
        PFN_vkGetPhysicalDeviceExternalSemaphoreProperties(_physical, info, out) =>
            external::report_semaphore((*info).handle_type, &mut *out);
    }
    VK_EXT_sample_locations {
        PFN_vkGetPhysicalDeviceMultisamplePropertiesEXT(_physical, samples, out) =>
            (*out).max_sample_location_grid_size = properties::sample_location_grid(samples);
    }
    VK_KHR_cooperative_matrix {
        PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR(_physical, count, out) => matrices::list(count, out);
    }
    VK_VERSION_1_3 | VK_EXT_tooling_info {
        PFN_vkGetPhysicalDeviceToolProperties(_physical, count, out) => enumerate([], count, out);
    }
};

unsafe fn report_queue_family(out: &mut vk::QueueFamilyProperties2, family: vk::QueueFamilyProperties) {
    out.queue_family_properties = family;
    if let Some(ownership) = find_mut::<vk::QueueFamilyOwnershipTransferPropertiesKHR>(out.p_next) {
        // The bit of the only family.
        ownership.optimal_image_transfer_to_queue_families = 1;
    }
    if let Some(transfers) = find_mut::<vk::QueueFamilyOptimalImageTransferGranularityPropertiesKHR>(out.p_next) {
        transfers.optimal_image_transfer_granularity = family.min_image_transfer_granularity;
    }
    if let Some(global) = find_mut::<vk::QueueFamilyGlobalPriorityPropertiesKHR>(out.p_next) {
        // A priority is a hint. Each is accepted, and the system schedules our threads as it does the program's.
        use vk::QueueGlobalPriorityKHR as Priority;
        let priorities = [Priority::LOW, Priority::MEDIUM, Priority::HIGH, Priority::REALTIME];
        global.priorities[..priorities.len()].copy_from_slice(&priorities);
        global.priority_count = priorities.len() as u32;
    }
}

impl PhysicalDevice {
    pub fn new(settings: Settings, instance_version: u32) -> PhysicalDevice {
        PhysicalDevice { settings, instance_version, heap: Arc::new(Heap::of_this_machine()) }
    }
}
