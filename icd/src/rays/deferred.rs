//! Deferred operations. Vulkan lets a driver finish any of them at once, and ours already run on all cores.

use crate::ffi::{Group, Handle, create, entry_points, object};
use ash::vk;

object!(vk::DeferredOperationKHR => ());

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_KHR_deferred_host_operations {
        PFN_vkCreateDeferredOperationKHR(_device, allocator, out) => create((), allocator, out);
        PFN_vkDestroyDeferredOperationKHR(_device, operation, _allocator) => operation.destroy();
        PFN_vkGetDeferredOperationMaxConcurrencyKHR(_device, _operation) => 0u32;
        PFN_vkGetDeferredOperationResultKHR(_device, _operation) => ();
        PFN_vkDeferredOperationJoinKHR(_device, _operation) => ();
    }
};

/// What a command returns when it has finished, though the program may have offered to defer it.
pub fn finished(operation: vk::DeferredOperationKHR, result: vk::Result) -> vk::Result {
    let was_offered = operation != vk::DeferredOperationKHR::null();
    if was_offered && result == vk::Result::SUCCESS { vk::Result::OPERATION_NOT_DEFERRED_KHR } else { result }
}
