//! Descriptor set layouts.

use super::buffer::descriptor_bytes;
use crate::ffi::{Allocator, Group, Handle, VkResult, create, entry_points, find, find_mut, object, slice};
use crate::physical::limits::MAX_DESCRIPTORS;
use ash::vk::{self, DescriptorType};
use scoria_compiler::abi::MAX_DESCRIPTOR_BYTES;
use scoria_runtime::descriptor::{BindingInfo, SetLayout};
use std::sync::Arc;

// Sets and pipeline layouts outlive the handle.
object!(vk::DescriptorSetLayout => Arc<SetLayout>);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateDescriptorSetLayout(_device, info, allocator, out) => create_layout(&*info, allocator, out);
        PFN_vkDestroyDescriptorSetLayout(_device, layout, _allocator) => layout.destroy();
    }
    VK_VERSION_1_1 | VK_KHR_maintenance3 {
        PFN_vkGetDescriptorSetLayoutSupport(_device, info, out) => report_support(&*info, &mut *out);
    }
};

unsafe fn bindings(info: &vk::DescriptorSetLayoutCreateInfo) -> Vec<BindingInfo> {
    let flags = find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
    let flags = flags.map_or(&[][..], |flags| slice(flags.p_binding_flags, flags.binding_count));
    let is_for_buffers = info.flags.contains(vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT);
    let is_pushed = info.flags.contains(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
    let describe = |(index, binding): (usize, &vk::DescriptorSetLayoutBinding)| {
        let samplers = match binding.descriptor_type {
            DescriptorType::SAMPLER | DescriptorType::COMBINED_IMAGE_SAMPLER => {
                slice(binding.p_immutable_samplers, binding.descriptor_count)
            }
            _ => &[],
        };
        let has_flag = |flag| flags.get(index).is_some_and(|flags| flags.contains(flag));
        BindingInfo {
            number: binding.binding,
            descriptor_type: binding.descriptor_type,
            count: binding.descriptor_count,
            variable: has_flag(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT),
            is_partly_bound: has_flag(vk::DescriptorBindingFlags::PARTIALLY_BOUND) || is_for_buffers && !is_pushed,
            overlaid_bytes: mutable_types(info, index).map(|&ty| descriptor_bytes(ty)).max().filter(|_| is_for_buffers),
            immutable_samplers: samplers.iter().map(|sampler| sampler.get().descriptor).collect(),
        }
    };
    slice(info.p_bindings, info.binding_count).iter().enumerate().map(describe).collect()
}

unsafe fn mutable_types<'a>(
    info: &vk::DescriptorSetLayoutCreateInfo,
    index: usize,
) -> impl Iterator<Item = &'a DescriptorType> {
    let lists = find::<vk::MutableDescriptorTypeCreateInfoEXT>(info.p_next).copied().unwrap_or_default();
    let list = slice(lists.p_mutable_descriptor_type_lists, lists.mutable_descriptor_type_list_count).get(index);
    list.into_iter().flat_map(|list| slice(list.p_descriptor_types, list.descriptor_type_count))
}

/// In a descriptor buffer a sampler would stand in two places: at the start when alone, and after an image if combined.
unsafe fn overlays_sampler(info: &vk::DescriptorSetLayoutCreateInfo) -> bool {
    let mut types = (0..info.binding_count as usize).flat_map(|index| mutable_types(info, index));
    info.flags.contains(vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT)
        && types.any(|&ty| matches!(ty, DescriptorType::SAMPLER | DescriptorType::COMBINED_IMAGE_SAMPLER))
}

unsafe fn create_layout(
    info: &vk::DescriptorSetLayoutCreateInfo,
    allocator: Allocator,
    out: *mut vk::DescriptorSetLayout,
) -> VkResult<()> {
    let Some(layout) = SetLayout::new(bindings(info)) else {
        log::error!("a descriptor set layout has a type that is not supported, or needs more than 2 GiB");
        return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    };
    create(Arc::new(layout), allocator, out)
}

unsafe fn report_support(info: &vk::DescriptorSetLayoutCreateInfo, out: &mut vk::DescriptorSetLayoutSupport) {
    let bindings = bindings(info);
    let is_inline = |binding: &BindingInfo| binding.descriptor_type == DescriptorType::INLINE_UNIFORM_BLOCK;
    let descriptors = |binding: &BindingInfo| if is_inline(binding) { 1 } else { binding.count };
    let fixed = bindings.iter().filter(|binding| !binding.variable).map(descriptors).fold(0, u32::saturating_add);
    let variable = bindings.iter().find(|binding| binding.variable);
    let total = fixed.saturating_add(variable.map_or(0, descriptors));
    if let Some(support) = find_mut::<vk::DescriptorSetVariableDescriptorCountLayoutSupport>(out.p_next) {
        support.max_variable_descriptor_count = match variable {
            Some(binding) if is_inline(binding) => MAX_DESCRIPTOR_BYTES as u32,
            Some(_) => MAX_DESCRIPTORS.saturating_sub(fixed),
            None => 0,
        };
    }
    let blocks_fit = bindings.iter().all(|it| !is_inline(it) || it.count as usize <= MAX_DESCRIPTOR_BYTES);
    out.supported =
        (total <= MAX_DESCRIPTORS && blocks_fit && !overlays_sampler(info) && SetLayout::new(bindings).is_some())
            .into();
}
