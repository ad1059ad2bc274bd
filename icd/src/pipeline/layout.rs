//! Pipeline layouts.

use crate::ffi::{Group, Handle, VkResult, create, entry_points, object, slice};
use ash::vk;
use scoria_compiler::abi::{MAX_DYNAMIC_BUFFERS, MAX_SETS};
use scoria_runtime::descriptor::PipelineLayout;

object!(vk::PipelineLayout => PipelineLayout);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreatePipelineLayout(_device, info, allocator, out) =>
            layout_of(slice((*info).p_set_layouts, (*info).set_layout_count)).and_then(|layout| create(layout, allocator, out));
        PFN_vkDestroyPipelineLayout(_device, layout, _allocator) => layout.destroy();
    }
};

/// A null set counts as an empty one.
pub(super) unsafe fn layout_of(sets: &[vk::DescriptorSetLayout]) -> VkResult<PipelineLayout> {
    let layout = PipelineLayout::new(sets.iter().map(|set| set.try_get().cloned().unwrap_or_default()));
    if sets.len() > MAX_SETS || layout.dynamic_buffers() > MAX_DYNAMIC_BUFFERS {
        log::error!(
            "a pipeline layout is past the limits of {MAX_SETS} sets and {MAX_DYNAMIC_BUFFERS} dynamic buffers"
        );
        return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    }
    Ok(layout)
}
