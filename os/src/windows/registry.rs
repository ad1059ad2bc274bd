//! The manifests of Vulkan drivers that the registry names. The loader reads them only from the machine's hive.

use std::io;
use windows_registry::LOCAL_MACHINE;

/// Each value is named after a manifest, and is zero unless that driver is disabled.
const DRIVERS: &str = r"SOFTWARE\Khronos\Vulkan\Drivers";

pub fn registered_drivers() -> Vec<String> {
    let Ok(key) = LOCAL_MACHINE.open(DRIVERS) else { return Vec::new() };
    key.values().into_iter().flatten().map(|(manifest, _)| manifest).collect()
}

pub fn register_driver(manifest: &str) -> io::Result<()> {
    Ok(LOCAL_MACHINE.create(DRIVERS)?.set_u32(manifest, 0)?)
}

pub fn unregister_driver(manifest: &str) -> io::Result<()> {
    Ok(LOCAL_MACHINE.create(DRIVERS)?.remove_value(manifest)?)
}
