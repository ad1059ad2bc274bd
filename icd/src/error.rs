//! Vulkan's codes for what goes wrong in the runtime.

use ash::vk;
use scoria_runtime::sync::WaitError;

pub fn wait_error(error: WaitError) -> vk::Result {
    match error {
        WaitError::Timeout => vk::Result::TIMEOUT,
        WaitError::DeviceLost => vk::Result::ERROR_DEVICE_LOST,
    }
}
