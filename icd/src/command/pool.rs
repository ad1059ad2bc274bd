//! Command pools. Each command buffer has memory of its own, so a pool only owns them.

use crate::ffi::{Group, Handle, ObjectPool, create, entry_points, object, slice, slice_mut};
use ash::vk;
use scoria_runtime::command::CommandBuffer;

object!(vk::CommandPool => ObjectPool<vk::CommandBuffer>);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateCommandPool(_device, _info, allocator, out) => create(ObjectPool::new(allocator), allocator, out);
        PFN_vkDestroyCommandPool(_device, pool, _allocator) => pool.destroy();
        PFN_vkResetCommandPool(_device, pool, flags) => {
            let release_memory = flags.contains(vk::CommandPoolResetFlags::RELEASE_RESOURCES);
            pool.get().handles().for_each(|buffer| reset(buffer.get_mut(), release_memory));
        };
        PFN_vkResetCommandBuffer(commands, flags) =>
            reset(commands.get_mut(), flags.contains(vk::CommandBufferResetFlags::RELEASE_RESOURCES));
        PFN_vkAllocateCommandBuffers(_device, info, out) => {
            let out = slice_mut(out, (*info).command_buffer_count);
            let buffers = (0..out.len()).map(|_| Ok(CommandBuffer::new((*info).level)));
            (*info).command_pool.get_mut().allocate(buffers, out)
        };
        PFN_vkFreeCommandBuffers(_device, pool, count, buffers) =>
            slice(buffers, count).iter().for_each(|&buffer| drop(pool.get_mut().remove(buffer)));
    }
    VK_VERSION_1_1 | VK_KHR_maintenance1 {
        PFN_vkTrimCommandPool(_device, _pool, _flags) => ();
    }
};

fn reset(commands: &mut CommandBuffer, release_memory: bool) {
    if release_memory { commands.release() } else { commands.reset() }
}
