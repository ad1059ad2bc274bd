//! Calibrated timestamps. The device's clock is the host's monotonic one, so one reading serves both.

use crate::ffi::{Group, entry_points, enumerate, slice_mut};
use ash::vk::TimeDomainKHR as Domain;
use scoria_runtime::query::timestamp;

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_KHR_calibrated_timestamps | VK_EXT_calibrated_timestamps {
        PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsKHR(_physical, count, out) =>
            enumerate([Domain::DEVICE, Domain::CLOCK_MONOTONIC], count, out);
        PFN_vkGetCalibratedTimestampsKHR(_device, count, _infos, out, deviation) => {
            slice_mut(out, count).fill(timestamp());
            deviation.write(1);
        };
    }
};
