//! Private data. The values lie in each object's header, so that they die with it.

use crate::ffi::{Group, Handle, create, entry_points, object, private_data};
use ash::vk;
use std::sync::atomic::{AtomicU64, Ordering};

/// The key is never used again, so a new slot cannot see the values of a destroyed one.
pub struct PrivateDataSlot {
    key: u64,
}

object!(vk::PrivateDataSlot => PrivateDataSlot);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_3 | VK_EXT_private_data {
        PFN_vkCreatePrivateDataSlot(_device, _info, allocator, out) => create(PrivateDataSlot::new(), allocator, out);
        PFN_vkDestroyPrivateDataSlot(_device, slot, _allocator) => slot.destroy();
        PFN_vkSetPrivateData(_device, _type, object, slot, value) =>
            _ = private_data(object).lock().insert(slot.get().key, value);
        PFN_vkGetPrivateData(_device, _type, object, slot, out) =>
            out.write(private_data(object).lock().get(&slot.get().key).copied().unwrap_or(0));
    }
};

impl PrivateDataSlot {
    fn new() -> PrivateDataSlot {
        static NEXT_KEY: AtomicU64 = AtomicU64::new(0);
        PrivateDataSlot { key: NEXT_KEY.fetch_add(1, Ordering::Relaxed) }
    }
}
