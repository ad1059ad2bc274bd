//! Samplers.

use crate::ffi::{Group, Handle, create, entry_points, find, object};
use ash::vk;
use scoria_runtime::image::{Sampler, SamplerInfo};

object!(vk::Sampler => Sampler);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateSampler(_device, info, allocator, out) => create(new_sampler(&*info), allocator, out);
        PFN_vkDestroySampler(_device, sampler, _allocator) => sampler.destroy();
    }
};

unsafe fn new_sampler(info: &vk::SamplerCreateInfo) -> Sampler {
    let reduction = find::<vk::SamplerReductionModeCreateInfo>(info.p_next);
    let border = find::<vk::SamplerCustomBorderColorCreateInfoEXT>(info.p_next);
    Sampler::new(&SamplerInfo {
        base: *info,
        reduction: reduction.map(|it| it.reduction_mode).unwrap_or_default(),
        custom_border: border.map(|it| it.custom_border_color.uint32).unwrap_or_default(),
    })
}
