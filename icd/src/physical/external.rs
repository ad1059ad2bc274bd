//! The memory, fences and semaphores that can come from outside the driver, or leave it.

use ash::vk::{self, ExternalMemoryFeatureFlags as Features, ExternalMemoryHandleTypeFlags as HandleTypes};
use scoria_os::HAS_FILE_DESCRIPTORS;

pub const HOST_HANDLE: HandleTypes = HandleTypes::HOST_ALLOCATION_EXT;
pub const FILE_HANDLE: HandleTypes = HandleTypes::OPAQUE_FD;

pub fn memory_handle_types() -> HandleTypes {
    if HAS_FILE_DESCRIPTORS { HOST_HANDLE | FILE_HANDLE } else { HOST_HANDLE }
}

/// What can be done with a type of handle.
pub fn memory_properties(handle_type: HandleTypes) -> vk::ExternalMemoryProperties {
    let properties = vk::ExternalMemoryProperties::default().compatible_handle_types(handle_type);
    match handle_type {
        HOST_HANDLE => properties.external_memory_features(Features::IMPORTABLE),
        FILE_HANDLE if HAS_FILE_DESCRIPTORS => properties
            .external_memory_features(Features::IMPORTABLE | Features::EXPORTABLE)
            .export_from_imported_handle_types(handle_type),
        _ => properties,
    }
}

pub fn report_fence(handle_type: vk::ExternalFenceHandleTypeFlags, out: &mut vk::ExternalFenceProperties) {
    use vk::ExternalFenceFeatureFlags as Features;
    *out = vk::ExternalFenceProperties { p_next: out.p_next, ..Default::default() };
    if HAS_FILE_DESCRIPTORS && handle_type == vk::ExternalFenceHandleTypeFlags::OPAQUE_FD {
        out.export_from_imported_handle_types = handle_type;
        out.compatible_handle_types = handle_type;
        out.external_fence_features = Features::IMPORTABLE | Features::EXPORTABLE;
    }
}

pub fn report_semaphore(handle_type: vk::ExternalSemaphoreHandleTypeFlags, out: &mut vk::ExternalSemaphoreProperties) {
    use vk::ExternalSemaphoreFeatureFlags as Features;
    *out = vk::ExternalSemaphoreProperties { p_next: out.p_next, ..Default::default() };
    if HAS_FILE_DESCRIPTORS && handle_type == vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD {
        out.export_from_imported_handle_types = handle_type;
        out.compatible_handle_types = handle_type;
        out.external_semaphore_features = Features::IMPORTABLE | Features::EXPORTABLE;
    }
}
