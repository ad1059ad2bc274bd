//! The memory that can come from outside the driver.

use ash::vk::{self, ExternalMemoryHandleTypeFlags as HandleTypes};

/// The one kind of external memory that we have.
pub const HOST_HANDLE: HandleTypes = HandleTypes::HOST_ALLOCATION_EXT;

/// What can be done with a type of handle.
pub fn memory_properties(handle_type: HandleTypes) -> vk::ExternalMemoryProperties {
    let properties = vk::ExternalMemoryProperties::default().compatible_handle_types(handle_type);
    match handle_type {
        HOST_HANDLE => properties.external_memory_features(vk::ExternalMemoryFeatureFlags::IMPORTABLE),
        _ => properties,
    }
}
