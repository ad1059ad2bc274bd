//! Pipeline caches: Vulkan's header around the compiler's data.

use crate::ffi::{Group, Handle, create, entry_points, object, slice};
use crate::physical::{DEVICE_ID, VENDOR_ID};
use ash::vk;
use scoria_runtime::kernels::Cache;

object!(vk::PipelineCache => Cache);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreatePipelineCache(_device, info, allocator, out) => create(load(&*info), allocator, out);
        PFN_vkDestroyPipelineCache(_device, cache, _allocator) => cache.destroy();
        PFN_vkGetPipelineCacheData(_device, cache, size, out) => save(cache.get(), &mut *size, out.cast());
        PFN_vkMergePipelineCaches(_device, cache, count, others) =>
            slice(others, count).iter().for_each(|other| cache.get().merge(other.get()));
    }
};

fn header() -> Vec<u8> {
    let bytes = size_of::<vk::PipelineCacheHeaderVersionOne>() as u32;
    let words = [bytes, vk::PipelineCacheHeaderVersion::ONE.as_raw() as u32, VENDOR_ID, DEVICE_ID];
    words.into_iter().flat_map(u32::to_le_bytes).chain(Cache::uuid()).collect()
}

unsafe fn load(info: &vk::PipelineCacheCreateInfo) -> Cache {
    let data = slice(info.p_initial_data.cast::<u8>(), info.initial_data_size.try_into().unwrap_or(u32::MAX));
    data.strip_prefix(&header()[..]).map(Cache::from_bytes).unwrap_or_default()
}

unsafe fn save(cache: &Cache, size: &mut usize, out: *mut u8) -> vk::Result {
    let mut data = header();
    let room = if out.is_null() { usize::MAX } else { *size };
    let Some(room) = room.checked_sub(data.len()) else {
        *size = 0;
        return vk::Result::INCOMPLETE;
    };
    let (entries, is_complete) = cache.to_bytes(room);
    data.extend(entries);
    *size = data.len();
    if !out.is_null() {
        out.copy_from_nonoverlapping(data.as_ptr(), data.len());
    }
    if is_complete { vk::Result::SUCCESS } else { vk::Result::INCOMPLETE }
}
