//! Instances.

use crate::environment::Settings;
use crate::ffi::{Allocator, Group, Handle, Owned, VkResult, create, entry_points, enumerate, enumerate_into, object};
use crate::headers as vk;
use crate::physical::{PhysicalDevice, extensions};
use std::collections::BTreeSet;

pub struct Instance {
    physical_device: Owned<vk::PhysicalDevice>,
    extensions: BTreeSet<&'static str>,
}

object!(vk::Instance => Instance);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateInstance(info, allocator, out) => create_instance(&*info, allocator, out);
        PFN_vkDestroyInstance(instance, _allocator) => instance.destroy();
        PFN_vkEnumerateInstanceLayerProperties(count, out) => enumerate([], count, out);
        PFN_vkEnumerateInstanceExtensionProperties(layer, count, out) =>
            extensions::list(extensions::of_instance(), layer, count, out);
        PFN_vkEnumeratePhysicalDevices(instance, count, out) =>
            enumerate([instance.get().physical_device.handle()], count, out);
    }
    VK_VERSION_1_1 {
        PFN_vkEnumerateInstanceVersion(out) => out.write(vk::NEWEST_VERSION);
    }
    VK_VERSION_1_1 | VK_KHR_device_group_creation {
        PFN_vkEnumeratePhysicalDeviceGroups(instance, count, out) =>
            enumerate_into([instance.get().physical_device.handle()], count, out, describe_group);
    }
};

impl Instance {
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.contains(name)
    }
}

unsafe fn create_instance(info: &vk::InstanceCreateInfo, allocator: Allocator, out: *mut vk::Instance) -> VkResult<()> {
    let settings = Settings::from_environment();
    if !scoria_runtime::simd::is_cpu_supported() {
        log::error!("this CPU lacks SSE4.2, so Scoria offers no device");
        return Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER);
    }
    let extensions =
        extensions::enable(extensions::of_instance(), info.pp_enabled_extension_names, info.enabled_extension_count)?;
    let asked_version = info.p_application_info.as_ref().map_or(0, |application| application.api_version);
    let physical_device = PhysicalDevice::new(settings, asked_version.max(vk::API_VERSION_1_0));
    create(Instance { physical_device: Owned::new(physical_device, allocator)?, extensions }, allocator, out)
}

fn describe_group(group: &mut vk::PhysicalDeviceGroupProperties, device: vk::PhysicalDevice) {
    group.physical_device_count = 1;
    group.physical_devices = [vk::PhysicalDevice::null(); vk::MAX_DEVICE_GROUP_SIZE];
    group.physical_devices[0] = device;
    group.subset_allocation = vk::FALSE;
}
