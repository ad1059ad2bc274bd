//! The checks that load Vulkan. Each prints its answer, or fails.

use std::mem::ManuallyDrop;

use anyhow::{Result, ensure};
use ash::vk;

use super::device::TrialDevice;
use super::trial;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Probe {
    Loader,
    Devices,
    Compute,
    Draw,
}

impl Probe {
    pub fn perform(self) -> Result<()> {
        // SAFETY: the Vulkan loader is safe to load. It is never unloaded, since a trial's device is never destroyed.
        let entry = ManuallyDrop::new(unsafe { ash::Entry::load() }?);
        let job = match self {
            Probe::Loader => return print_version(&entry),
            Probe::Devices => return print_devices(&entry),
            Probe::Compute => trial::compute,
            Probe::Draw => trial::draw,
        };
        let device = TrialDevice::open(&entry)?;
        job(&device)?;
        println!("{}", describe(&device.properties)?);
        Ok(())
    }
}

fn dotted(version: u32) -> String {
    format!("{}.{}.{}", vk::api_version_major(version), vk::api_version_minor(version), vk::api_version_patch(version))
}

fn describe(device: &vk::PhysicalDeviceProperties) -> Result<String> {
    let name = device.device_name_as_c_str()?.to_string_lossy();
    Ok(format!("{name}, {:?}, Vulkan {}", device.device_type, dotted(device.api_version)))
}

fn print_version(entry: &ash::Entry) -> Result<()> {
    // SAFETY: the call has no preconditions.
    println!("{}", dotted(unsafe { entry.try_enumerate_instance_version() }?.unwrap_or(vk::API_VERSION_1_0)));
    Ok(())
}

fn print_devices(entry: &ash::Entry) -> Result<()> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
    // SAFETY: the instance lives until the last line of the block.
    let devices = unsafe {
        let instance =
            entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
        let devices = instance.enumerate_physical_devices().unwrap_or_default().into_iter();
        let properties: Vec<_> = devices.map(|device| instance.get_physical_device_properties(device)).collect();
        instance.destroy_instance(None);
        properties
    };
    ensure!(!devices.is_empty(), "no driver offers one");
    for device in &devices {
        println!("{}", describe(device)?);
    }
    Ok(())
}
