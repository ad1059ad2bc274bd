//! Descriptor set layouts.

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
        PFN_vkGetDescriptorSetLayoutSupport(_device, info, out) => report_support(bindings(&*info), &mut *out);
    }
};

unsafe fn bindings(info: &vk::DescriptorSetLayoutCreateInfo) -> Vec<BindingInfo> {
    let flags = find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
    let flags = flags.map_or(&[][..], |flags| slice(flags.p_binding_flags, flags.binding_count));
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
            is_partly_bound: has_flag(vk::DescriptorBindingFlags::PARTIALLY_BOUND),
            immutable_samplers: samplers.iter().map(|sampler| sampler.get().descriptor).collect(),
        }
    };
    slice(info.p_bindings, info.binding_count).iter().enumerate().map(describe).collect()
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

unsafe fn report_support(bindings: Vec<BindingInfo>, out: &mut vk::DescriptorSetLayoutSupport) {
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
    out.supported = (total <= MAX_DESCRIPTORS && blocks_fit && SetLayout::new(bindings).is_some()).into();
}
