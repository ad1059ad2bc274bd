//! Descriptor pools. Each set has memory of its own, so a pool only counts, and never fragments.

use crate::ffi::{
    Allocator, Group, Handle, ObjectPool, VkResult, create, entry_points, find, object, slice, slice_mut,
};
use ash::vk;
use scoria_runtime::descriptor::Set;

pub struct DescriptorPool {
    sets: ObjectPool<vk::DescriptorSet>,
    max_sets: usize,
    /// Of all types together, with each byte of an inline block as one.
    capacity: u64,
    used: u64,
}

object!(vk::DescriptorPool => DescriptorPool);
object!(vk::DescriptorSet => Set);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateDescriptorPool(_device, info, allocator, out) =>
            create(DescriptorPool::new(&*info, allocator), allocator, out);
        PFN_vkDestroyDescriptorPool(_device, pool, _allocator) => pool.destroy();
        PFN_vkResetDescriptorPool(_device, pool, _flags) => pool.get_mut().reset();
        PFN_vkAllocateDescriptorSets(_device, info, out) =>
            (*info).descriptor_pool.get_mut().allocate(&*info, slice_mut(out, (*info).descriptor_set_count));
        PFN_vkFreeDescriptorSets(_device, pool, count, sets) => pool.get_mut().free(slice(sets, count));
    }
};

impl DescriptorPool {
    unsafe fn new(info: &vk::DescriptorPoolCreateInfo, allocator: Allocator) -> DescriptorPool {
        let sizes = slice(info.p_pool_sizes, info.pool_size_count);
        let capacity = sizes.iter().map(|size| u64::from(size.descriptor_count)).sum();
        DescriptorPool { sets: ObjectPool::new(allocator), max_sets: info.max_sets as usize, capacity, used: 0 }
    }

    unsafe fn allocate(&mut self, info: &vk::DescriptorSetAllocateInfo, out: &mut [vk::DescriptorSet]) -> VkResult<()> {
        let variable = find::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>(info.p_next);
        let counts = variable.map_or(&[][..], |it| slice(it.p_descriptor_counts, it.descriptor_set_count));
        let sets_left = self.max_sets - self.sets.handles().len();
        let mut used = self.used;
        let sets = slice(info.p_set_layouts, info.descriptor_set_count).iter().enumerate().map(|(index, layout)| {
            let set = Set::new(layout.get().clone(), counts.get(index).copied().unwrap_or(0));
            let set = set.ok_or(vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
            used += set.descriptor_count();
            if index < sets_left && used <= self.capacity { Ok(set) } else { Err(vk::Result::ERROR_OUT_OF_POOL_MEMORY) }
        });
        self.sets.allocate(sets, out)?;
        self.used = used;
        Ok(())
    }

    fn free(&mut self, sets: &[vk::DescriptorSet]) {
        self.used -=
            sets.iter().filter_map(|&set| self.sets.remove(set)).map(|set| set.descriptor_count()).sum::<u64>();
    }

    fn reset(&mut self) {
        self.sets.clear();
        self.used = 0;
    }
}
