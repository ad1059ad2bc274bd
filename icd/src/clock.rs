//! Calibrated timestamps. The device's clock is the host's monotonic one, so one reading serves both.

use crate::ffi::{Group, entry_points, enumerate, slice, slice_mut};
use ash::vk::TimeDomainKHR as Domain;
use scoria_os::{HOST_CLOCK, HostClock, host_time};

const HOST_DOMAIN: Domain = match HOST_CLOCK {
    HostClock::Monotonic => Domain::CLOCK_MONOTONIC,
    HostClock::PerformanceCounter => Domain::QUERY_PERFORMANCE_COUNTER,
};

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_KHR_calibrated_timestamps | VK_EXT_calibrated_timestamps {
        PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsKHR(_physical, count, out) =>
            enumerate([Domain::DEVICE, HOST_DOMAIN], count, out);
        PFN_vkGetCalibratedTimestampsKHR(_device, count, infos, out, deviation) => {
            let now = host_time();
            for (place, info) in slice_mut(out, count).iter_mut().zip(slice(infos, count)) {
                *place = if info.time_domain == Domain::DEVICE { now.nanoseconds } else { now.ticks };
            }
            deviation.write(1);
        };
    }
};
