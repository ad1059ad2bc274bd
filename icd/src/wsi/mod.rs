//! Window systems.

use std::ffi::CStr;

pub const TABLES: &[&[crate::ffi::Group]] = &[];
pub const INSTANCE_EXTENSIONS: &[(&CStr, u32)] = &[];
pub const DEVICE_EXTENSIONS: &[(&CStr, u32)] = &[];

pub unsafe fn swapchain_memory(_info: &ash::vk::BindImageMemorySwapchainInfoKHR) -> scoria_runtime::span::Span {
    unreachable!("there are no swapchains")
}
