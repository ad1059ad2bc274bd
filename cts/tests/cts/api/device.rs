//! What the device says about itself, and what it lets a program enable.

use super::plain_device;
use scoria_cts::*;
use std::ffi::CStr;

fn has_extension(instance: &Instance, name: &CStr) -> bool {
    let extensions = unsafe { instance.enumerate_device_extension_properties(instance.physical) }.unwrap();
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

#[test]
fn the_device_is_an_uncertified_cpu_of_vulkan_1_4() {
    let instance = Instance::new();
    let mut driver = vk::PhysicalDeviceDriverProperties::default();
    let mut whole = vk::PhysicalDeviceVulkan12Properties::default();
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut driver).push_next(&mut whole);
    unsafe { instance.get_physical_device_properties2(instance.physical, &mut all) };
    let core = all.properties;
    assert_eq!((core.device_type, vk::api_version_minor(core.api_version)), (vk::PhysicalDeviceType::CPU, 4));
    assert!(core.device_name_as_c_str().unwrap().to_bytes().starts_with(b"Scoria"));
    assert_eq!((driver.driver_name_as_c_str(), driver.driver_id), (Ok(c"Scoria"), whole.driver_id));
    for vk::ConformanceVersion { major, minor, subminor, patch } in
        [driver.conformance_version, whole.conformance_version]
    {
        assert_eq!([major, minor, subminor, patch], [0; 4]);
    }
}

#[test]
fn vulkan_1_1_has_no_driver_properties_and_no_newer_commands() {
    in_child(&[("SCORIA_API_VERSION", "1.1")], || {
        let instance = Instance::new();
        assert_eq!(vk::api_version_minor(instance.properties().api_version), 1);
        assert!(!has_extension(&instance, ash::khr::driver_properties::NAME));
        assert!(has_extension(&instance, ash::khr::timeline_semaphore::NAME));
        let device = plain_device(&instance, instance.physical, 1).unwrap();
        let has = |name: &CStr| unsafe { instance.get_device_proc_addr(device.handle(), name.as_ptr()) }.is_some();
        assert_eq!([c"vkTrimCommandPool", c"vkWaitSemaphores", c"vkWaitSemaphoresKHR"].map(has), [true, false, false]);
        unsafe { device.destroy_device(None) };
        Vec::new()
    });
}

#[test]
fn a_program_for_vulkan_1_4_gets_its_commands_without_extensions() {
    let driver = load_driver();
    for minor in [3, 4] {
        let application = vk::ApplicationInfo::default().api_version(vk::make_api_version(0, 1, minor, 0));
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = unsafe { driver.create_instance(&info, None) }.unwrap();
        let device = plain_device(&instance, unsafe { instance.enumerate_physical_devices() }.unwrap()[0], 1).unwrap();
        let names = "CmdSetLineStipple MapMemory2 UnmapMemory2 CmdBindIndexBuffer2 GetRenderingAreaGranularity
            GetDeviceImageSubresourceLayout GetImageSubresourceLayout2 CmdPushDescriptorSet CmdPushConstants2
            CmdPushDescriptorSetWithTemplate CmdSetRenderingAttachmentLocations CmdSetRenderingInputAttachmentIndices
            CmdBindDescriptorSets2 CmdPushDescriptorSet2 CmdPushDescriptorSetWithTemplate2 CopyMemoryToImage
            CopyImageToMemory CopyImageToImage TransitionImageLayout";
        for name in names.split_whitespace().map(|name| std::ffi::CString::new(format!("vk{name}")).unwrap()) {
            let function = unsafe { instance.get_device_proc_addr(device.handle(), name.as_ptr()) };
            assert_eq!(function.is_some(), minor == 4, "{name:?}");
        }
        unsafe { device.destroy_device(None) };
        unsafe { instance.destroy_instance(None) };
    }
}

#[test]
fn a_missing_feature_is_refused_by_name() {
    let outcome = in_child(&[], || {
        let instance = Instance::unvalidated();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let mut features = vk::PhysicalDeviceVulkan11Features::default().multiview(true).protected_memory(true);
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
        let created = unsafe { instance.create_device(instance.physical, &info, None) };
        assert_eq!(created.err(), Some(vk::Result::ERROR_FEATURE_NOT_PRESENT));
        Vec::new()
    });
    assert!(outcome.log.contains("protectedMemory"), "{}", outcome.log);
}

#[test]
fn the_driver_is_silent_unless_a_variable_is_bad() {
    let environments: [&[_]; 3] =
        [&[], &[("SCORIA_THREADS", "many")], &[("SCORIA_THREADS", "3"), ("SCORIA_LOG", "info")]];
    let outcomes = in_children(&environments, || {
        Gpu::new().run(|_| {});
        Vec::new()
    });
    assert!(!outcomes[0].log.contains("scoria:"), "{}", outcomes[0].log);
    assert!(outcomes[1].log.contains("SCORIA_THREADS=\"many\" is ignored"), "{}", outcomes[1].log);
    assert!(outcomes[2].log.contains("3 threads"), "{}", outcomes[2].log);
}
