//! The three functions that the library exports, and the lookup of all the others.

use crate::device::LogicalDevice;
use crate::ffi::{DispatchLevel, EntryPoint, Group, Handle, entry_points, guard};
use crate::physical::extensions;
use crate::{
    bind_memory, buffer, clock, command, descriptor, device, generated, graphics, host_copy, image, instance, memory,
};
use crate::{labels, physical, pipeline, private_data, queue, rays, sampler, sharing, sparse, sync, view, wsi, ycbcr};
use ash::vk;
use rustc_hash::FxHashMap;
use std::ffi::{CStr, c_char};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

const INTERFACE_VERSIONS: RangeInclusive<u32> = 5..=7;

const TABLES: &[&[&[Group]]] = &[
    &[ENTRY_POINTS, instance::ENTRY_POINTS, physical::ENTRY_POINTS, device::ENTRY_POINTS, queue::ENTRY_POINTS],
    &[memory::ENTRY_POINTS, buffer::ENTRY_POINTS, image::ENTRY_POINTS, view::ENTRY_POINTS, sampler::ENTRY_POINTS],
    &[
        bind_memory::ENTRY_POINTS,
        clock::ENTRY_POINTS,
        host_copy::ENTRY_POINTS,
        labels::ENTRY_POINTS,
        if scoria_os::HAS_FILE_DESCRIPTORS { sharing::ENTRY_POINTS } else { &[] },
        sparse::ENTRY_POINTS,
        sync::ENTRY_POINTS,
        private_data::ENTRY_POINTS,
        ycbcr::ENTRY_POINTS,
    ],
    descriptor::TABLES,
    pipeline::TABLES,
    command::TABLES,
    generated::TABLES,
    graphics::TABLES,
    rays::TABLES,
    wsi::TABLES,
];

const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkGetInstanceProcAddr(instance, name) => vk_icdGetInstanceProcAddr(instance, name);
        PFN_vkGetDeviceProcAddr(device, name) => device_function(device.get(), CStr::from_ptr(name));
    }
};

fn groups() -> impl Iterator<Item = &'static Group> {
    TABLES.iter().copied().flatten().copied().flatten()
}

/// Each entry point, with its providers. The loader asks for about a thousand names for each instance and device.
static BY_NAME: LazyLock<FxHashMap<&str, (&[&str], &EntryPoint)>> = LazyLock::new(|| {
    groups().flat_map(|group| group.entry_points.iter().map(|entry| (entry.name, (group.providers, entry)))).collect()
});

/// The API version that a provider such as `VK_VERSION_1_2` stands for.
fn version_of(provider: &str) -> Option<u32> {
    Some(vk::make_api_version(0, 1, provider.strip_prefix("VK_VERSION_1_")?.parse().ok()?, 0))
}

/// What a provider adds to the names of its entry points.
fn suffix_of(provider: &str) -> &str {
    provider.split('_').nth(1).filter(|&vendor| vendor != "VERSION").unwrap_or_default()
}

fn find(name: &CStr, offers: impl Fn(DispatchLevel, &str) -> bool) -> vk::PFN_vkVoidFunction {
    let name = name.to_str().ok()?;
    let (stem, suffix) = name.split_at(EntryPoint::without_vendor(name).len());
    let (providers, entry) = BY_NAME.get(stem)?;
    // Some EXT extensions bring commands of NVIDIA's, which keep their names.
    let keeps_name = name.ends_with("NV");
    let provides = |provider: &&str| (keeps_name || suffix_of(provider) == suffix) && offers(entry.level, provider);
    providers.iter().any(provides).then_some(entry.function)
}

fn instance_offers(instance: &instance::Instance, provider: &str) -> bool {
    needs_no_instance_extension(provider) || instance.has_extension(provider)
}

fn needs_no_instance_extension(provider: &str) -> bool {
    version_of(provider).is_some() || extensions::is_device_extension(provider) || provider == labels::EXTENSION
}

fn device_function(device: &LogicalDevice, name: &CStr) -> vk::PFN_vkVoidFunction {
    find(name, |level, provider| {
        let is_enabled = || device.extensions.contains(provider) || provider == labels::EXTENSION;
        level == DispatchLevel::Device
            && version_of(provider).map_or_else(is_enabled, |version| version <= device.api_version)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> vk::Result {
    if *version < *INTERFACE_VERSIONS.start() {
        return vk::Result::ERROR_INCOMPATIBLE_DRIVER;
    }
    scoria_os::keep_library_loaded();
    *version = (*version).min(*INTERFACE_VERSIONS.end());
    vk::Result::SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    let untyped = |function: *const ()| std::mem::transmute::<*const (), vk::PFN_vkVoidFunction>(function);
    guard(|| {
        let name = CStr::from_ptr(name.as_ref()?);
        match (name.to_bytes(), instance.try_get()) {
            // From version 7 on, the loader may ask for these instead of looking for their symbols.
            (b"vk_icdNegotiateLoaderICDInterfaceVersion", _) => untyped(vk_icdNegotiateLoaderICDInterfaceVersion as _),
            (b"vk_icdGetPhysicalDeviceProcAddr", _) => untyped(vk_icdGetPhysicalDeviceProcAddr as _),
            (b"vkGetInstanceProcAddr", _) => untyped(vk_icdGetInstanceProcAddr as _),
            (_, None) => find(name, |level, _| level == DispatchLevel::Global),
            (_, Some(instance)) => find(name, |_, provider| instance_offers(instance, provider)),
        }
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    guard(|| {
        let instance = instance.try_get()?;
        let name = CStr::from_ptr(name.as_ref()?);
        find(name, |level, provider| level == DispatchLevel::PhysicalDevice && instance_offers(instance, provider))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_provider_is_a_version_or_an_extension_of_ours() {
        for &provider in groups().flat_map(|group| group.providers) {
            let of_instance = extensions::of_instance().any(|extension| extension.name() == provider);
            assert!(of_instance || needs_no_instance_extension(provider), "{provider}");
        }
    }

    #[test]
    fn no_entry_point_is_listed_twice() {
        assert_eq!(BY_NAME.len(), groups().map(|group| group.entry_points.len()).sum::<usize>());
    }

    #[test]
    fn an_extension_adds_its_vendor_to_a_name() {
        let found = |name, offered| find(name, |_, provider| provider == offered).is_some();
        assert!(found(c"vkTrimCommandPool", "VK_VERSION_1_1"));
        assert!(found(c"vkTrimCommandPoolKHR", "VK_KHR_maintenance1"));
        assert!(!found(c"vkTrimCommandPool", "VK_KHR_maintenance1"));
        assert!(!found(c"vkTrimCommandPoolEXT", "VK_KHR_maintenance1"));
    }
}
