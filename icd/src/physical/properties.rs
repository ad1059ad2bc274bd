//! The properties of the device. Each value is stated once, in the structure of the version or extension that has it.

use super::limits::*;
use super::meshes_and_rays;
use crate::environment::Settings;
use crate::ffi::{chain_mut, enumerate, find_mut};
use crate::headers::{self as vk, TaggedStructure};
use crate::pipeline::{GRAPHICS_STAGES, RAY_STAGES};
use scoria_compiler::abi::{DEFAULT_SUBGROUP_SIZE, MAX_DESCRIPTOR_BYTES, MAX_SETS, Part, SUBGROUP_SIZES};
use scoria_compiler::spirv::capabilities;
use scoria_format::SAMPLE_COUNTS;
use scoria_runtime::kernels::Cache;
use scoria_runtime::state::SampleLocations;
use scoria_runtime::state::{MAX_CAPTURE_BUFFERS, MAX_STREAMS};
use std::ffi::c_char;

/// The vendor and driver IDs are our own, and not registered with Khronos. They spell "SC" and "SCOR".
pub const VENDOR_ID: u32 = 0x1_5343;
const DRIVER_ID: vk::DriverId = vk::DriverId::from_raw(0x5343_4F52);
pub const DEVICE_ID: u32 = 1;
const VERSION: &str = env!("CARGO_PKG_VERSION");
const MAX_INLINE_BLOCKS: u32 = 32;

/// An image is the same in every layout.
const HOST_COPY_LAYOUTS: [vk::ImageLayout; 19] = {
    use vk::ImageLayout as Layout;
    [
        Layout::GENERAL,
        Layout::COLOR_ATTACHMENT_OPTIMAL,
        Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL,
        Layout::SHADER_READ_ONLY_OPTIMAL,
        Layout::TRANSFER_SRC_OPTIMAL,
        Layout::TRANSFER_DST_OPTIMAL,
        Layout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL,
        Layout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL,
        Layout::DEPTH_ATTACHMENT_OPTIMAL,
        Layout::DEPTH_READ_ONLY_OPTIMAL,
        Layout::STENCIL_ATTACHMENT_OPTIMAL,
        Layout::STENCIL_READ_ONLY_OPTIMAL,
        Layout::READ_ONLY_OPTIMAL,
        Layout::ATTACHMENT_OPTIMAL,
        Layout::PREINITIALIZED,
        Layout::PRESENT_SRC_KHR,
        Layout::ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT,
        Layout::RENDERING_LOCAL_READ_KHR,
    ]
};

/// A single sample always lies at the centre of its pixel.
const CUSTOM_LOCATION_COUNTS: vk::SampleCountFlags = vk::SampleCountFlags::from_raw(SAMPLE_COUNTS.as_raw() & !1);

/// All pixels have the same locations.
pub fn sample_location_grid(samples: vk::SampleCountFlags) -> vk::Extent2D {
    let side = CUSTOM_LOCATION_COUNTS.contains(samples).into();
    vk::Extent2D { width: side, height: side }
}

fn text<const N: usize>(text: &str) -> [c_char; N] {
    std::array::from_fn(|index| text.as_bytes().get(index).map_or(0, |&byte| byte as c_char))
}

pub fn core(api_version: u32) -> vk::PhysicalDeviceProperties {
    let part = |index| VERSION.split(['.', '-']).nth(index).and_then(|part| part.parse().ok()).unwrap_or(0);
    vk::PhysicalDeviceProperties {
        api_version: api_version | vk::PATCH_VERSION,
        driver_version: vk::make_api_version(0, part(0), part(1), part(2)),
        vendor_id: VENDOR_ID,
        device_id: DEVICE_ID,
        device_type: vk::PhysicalDeviceType::CPU,
        device_name: text(&format!("Scoria ({})", std::env::consts::ARCH)),
        pipeline_cache_uuid: Cache::uuid(),
        limits: LIMITS,
        sparse_properties: vk::PhysicalDeviceSparseProperties::default()
            .residency_standard2_d_block_shape(scoria_os::CAN_ALIAS_PAGES)
            .residency_standard3_d_block_shape(scoria_os::CAN_ALIAS_PAGES),
    }
}

pub fn vulkan_1_1() -> vk::PhysicalDeviceVulkan11Properties<'static> {
    let rotation = vk::SubgroupFeatureFlags::ROTATE_KHR | vk::SubgroupFeatureFlags::ROTATE_CLUSTERED_KHR;
    vk::PhysicalDeviceVulkan11Properties {
        device_uuid: *b"Scoria on a CPU\0",
        driver_uuid: text(&format!("Scoria {VERSION}")).map(|letter| letter as u8),
        subgroup_size: DEFAULT_SUBGROUP_SIZE,
        subgroup_supported_stages: GRAPHICS_STAGES | vk::ShaderStageFlags::COMPUTE | RAY_STAGES,
        subgroup_supported_operations: capabilities::subgroup_operations() | rotation,
        subgroup_quad_operations_in_all_stages: vk::TRUE,
        point_clipping_behavior: vk::PointClippingBehavior::ALL_CLIP_PLANES,
        max_multiview_view_count: u32::BITS,
        max_multiview_instance_index: u32::MAX,
        max_per_set_descriptors: MAX_DESCRIPTORS,
        max_memory_allocation_size: MAX_ALLOCATION_BYTES,
        ..Default::default()
    }
}

pub fn vulkan_1_2() -> vk::PhysicalDeviceVulkan12Properties<'static> {
    let stencil_resolves = vk::ResolveModeFlags::SAMPLE_ZERO | vk::ResolveModeFlags::MIN | vk::ResolveModeFlags::MAX;
    let mut properties = vk::PhysicalDeviceVulkan12Properties {
        driver_id: DRIVER_ID,
        driver_name: text("Scoria"),
        driver_info: text(VERSION),
        // Khronos has not certified this driver, so the version must be zero.
        conformance_version: vk::ConformanceVersion::default(),
        max_update_after_bind_descriptors_in_all_pools: u32::MAX,
        robust_buffer_access_update_after_bind: vk::TRUE,
        max_per_stage_descriptor_update_after_bind_samplers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_uniform_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_storage_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_sampled_images: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_storage_images: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_input_attachments: MAX_DESCRIPTORS,
        max_per_stage_update_after_bind_resources: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_samplers: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_uniform_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_uniform_buffers_dynamic: MAX_DYNAMIC_OF_A_TYPE,
        max_descriptor_set_update_after_bind_storage_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_storage_buffers_dynamic: MAX_DYNAMIC_OF_A_TYPE,
        max_descriptor_set_update_after_bind_sampled_images: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_storage_images: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_input_attachments: MAX_DESCRIPTORS,
        supported_depth_resolve_modes: stencil_resolves | vk::ResolveModeFlags::AVERAGE,
        supported_stencil_resolve_modes: stencil_resolves,
        independent_resolve_none: vk::TRUE,
        independent_resolve: vk::TRUE,
        filter_minmax_single_component_formats: vk::TRUE,
        filter_minmax_image_component_mapping: vk::TRUE,
        max_timeline_semaphore_value_difference: u64::MAX,
        framebuffer_integer_color_sample_counts: SAMPLE_COUNTS,
        ..Default::default()
    };
    let floats = capabilities::float_controls();
    copy_members!(floats => properties: denorm_behavior_independence rounding_mode_independence
        shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32
        shader_signed_zero_inf_nan_preserve_float64 shader_denorm_preserve_float16 shader_denorm_preserve_float32
        shader_denorm_preserve_float64 shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float32
        shader_denorm_flush_to_zero_float64 shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32
        shader_rounding_mode_rte_float64 shader_rounding_mode_rtz_float16 shader_rounding_mode_rtz_float32
        shader_rounding_mode_rtz_float64);
    properties
}

pub fn vulkan_1_3() -> vk::PhysicalDeviceVulkan13Properties<'static> {
    vk::PhysicalDeviceVulkan13Properties {
        min_subgroup_size: *SUBGROUP_SIZES.start(),
        max_subgroup_size: *SUBGROUP_SIZES.end(),
        max_compute_workgroup_subgroups: MAX_WORKGROUP_INVOCATIONS / SUBGROUP_SIZES.start(),
        required_subgroup_size_stages: vulkan_1_1().subgroup_supported_stages,
        max_inline_uniform_block_size: MAX_DESCRIPTOR_BYTES as u32,
        max_per_stage_descriptor_inline_uniform_blocks: MAX_INLINE_BLOCKS,
        max_per_stage_descriptor_update_after_bind_inline_uniform_blocks: MAX_INLINE_BLOCKS,
        max_descriptor_set_inline_uniform_blocks: MAX_INLINE_BLOCKS,
        max_descriptor_set_update_after_bind_inline_uniform_blocks: MAX_INLINE_BLOCKS,
        max_inline_uniform_total_size: MAX_INLINE_BLOCKS * MAX_DESCRIPTOR_BYTES as u32,
        storage_texel_buffer_offset_alignment_bytes: BUFFER_ALIGNMENT,
        storage_texel_buffer_offset_single_texel_alignment: vk::TRUE,
        uniform_texel_buffer_offset_alignment_bytes: BUFFER_ALIGNMENT,
        uniform_texel_buffer_offset_single_texel_alignment: vk::TRUE,
        max_buffer_size: MAX_ALLOCATION_BYTES,
        integer_dot_product4x8_bit_packed_unsigned_accelerated: vk::TRUE,
        integer_dot_product4x8_bit_packed_signed_accelerated: vk::TRUE,
        integer_dot_product4x8_bit_packed_mixed_signedness_accelerated: vk::TRUE,
        ..Default::default()
    }
}

pub fn vulkan_1_4() -> vk::PhysicalDeviceVulkan14Properties {
    let robust_buffers = vk::PipelineRobustnessBufferBehaviorEXT::ROBUST_BUFFER_ACCESS_2;
    vk::PhysicalDeviceVulkan14Properties {
        line_sub_pixel_precision_bits: LIMITS.sub_pixel_precision_bits,
        max_vertex_attrib_divisor: u32::MAX,
        supports_non_zero_first_instance: vk::TRUE,
        max_push_descriptors: 32,
        dynamic_rendering_local_read_depth_stencil_attachments: vk::TRUE,
        dynamic_rendering_local_read_multisampled_attachments: vk::TRUE,
        early_fragment_multisample_coverage_after_sample_counting: vk::TRUE,
        early_fragment_sample_mask_test_before_sample_counting: vk::TRUE,
        depth_stencil_swizzle_one_support: vk::TRUE,
        polygon_mode_point_size: vk::TRUE,
        block_texel_view_compatible_multiple_layers: vk::TRUE,
        max_combined_image_sampler_descriptor_count: 1,
        default_robustness_storage_buffers: robust_buffers,
        default_robustness_uniform_buffers: robust_buffers,
        default_robustness_vertex_inputs: robust_buffers,
        default_robustness_images: vk::PipelineRobustnessImageBehaviorEXT::ROBUST_IMAGE_ACCESS_2,
        optimal_tiling_layout_uuid: vulkan_1_1().driver_uuid,
        identical_memory_type_requirements: vk::TRUE,
        ..Default::default()
    }
}

fn descriptor_buffers() -> vk::PhysicalDeviceDescriptorBufferPropertiesEXT<'static> {
    let [buffer, image, sampler] = [Part::Buffer, Part::Image, Part::Sampler].map(|part| part.bytes() as usize);
    // Compiled code finds a descriptor by an offset below this.
    let range = 1 << 31;
    vk::PhysicalDeviceDescriptorBufferPropertiesEXT {
        combined_image_sampler_descriptor_single_array: vk::TRUE,
        bufferless_push_descriptors: vk::TRUE,
        allow_sampler_image_view_post_submit_creation: vk::TRUE,
        descriptor_buffer_offset_alignment: scoria_runtime::descriptor::ALIGNMENT.into(),
        max_descriptor_buffer_bindings: MAX_SETS as u32,
        max_resource_descriptor_buffer_bindings: MAX_SETS as u32,
        max_sampler_descriptor_buffer_bindings: MAX_SETS as u32,
        max_embedded_immutable_sampler_bindings: MAX_SETS as u32,
        max_embedded_immutable_samplers: LIMITS.max_sampler_allocation_count,
        sampler_descriptor_size: sampler,
        combined_image_sampler_descriptor_size: image + sampler,
        sampled_image_descriptor_size: image,
        storage_image_descriptor_size: image,
        uniform_texel_buffer_descriptor_size: image,
        robust_uniform_texel_buffer_descriptor_size: image,
        storage_texel_buffer_descriptor_size: image,
        robust_storage_texel_buffer_descriptor_size: image,
        uniform_buffer_descriptor_size: buffer,
        robust_uniform_buffer_descriptor_size: buffer,
        storage_buffer_descriptor_size: buffer,
        robust_storage_buffer_descriptor_size: buffer,
        input_attachment_descriptor_size: image,
        acceleration_structure_descriptor_size: buffer,
        max_sampler_descriptor_buffer_range: range,
        max_resource_descriptor_buffer_range: range,
        sampler_descriptor_buffer_address_space_size: MAX_ALLOCATION_BYTES,
        resource_descriptor_buffer_address_space_size: MAX_ALLOCATION_BYTES,
        descriptor_buffer_address_space_size: MAX_ALLOCATION_BYTES,
        ..Default::default()
    }
}

/// The driver has none of these limits, so they only have to be generous.
fn generated_commands() -> vk::PhysicalDeviceDeviceGeneratedCommandsPropertiesEXT {
    let objects = GRAPHICS_STAGES | vk::ShaderStageFlags::COMPUTE;
    let stages = objects | RAY_STAGES;
    vk::PhysicalDeviceDeviceGeneratedCommandsPropertiesEXT {
        max_indirect_pipeline_count: 1 << 12,
        max_indirect_shader_object_count: 1 << 12,
        max_indirect_sequence_count: 1 << 20,
        max_indirect_commands_token_count: 128,
        max_indirect_commands_token_offset: (1 << 16) - 1,
        max_indirect_commands_indirect_stride: 1 << 16,
        supported_indirect_commands_input_modes: vk::INDIRECT_COMMANDS_INPUT_MODE_VULKAN_INDEX_BUFFER_EXT
            | vk::INDIRECT_COMMANDS_INPUT_MODE_DXGI_INDEX_BUFFER_EXT,
        supported_indirect_commands_shader_stages: stages,
        supported_indirect_commands_shader_stages_pipeline_binding: stages,
        supported_indirect_commands_shader_stages_shader_binding: objects,
        device_generated_commands_transform_feedback: vk::TRUE,
        device_generated_commands_multi_draw_indirect_count: vk::TRUE,
        ..Default::default()
    }
}

/// Copies members of the same name, or `to = from` where the names differ.
macro_rules! copy_members {
    (@one $from:ident $to:ident $member:ident) => { $to.$member = $from.$member };
    (@one $from:ident $to:ident $member:ident $source:ident) => { $to.$member = $from.$source };
    ($from:ident => $to:ident: $($member:ident $(= $source:ident)?)*) => {
        $(copy_members!(@one $from $to $member $($source)?);)*
    };
}
use copy_members;

/// The structure of a promoted extension, from that of its version.
macro_rules! part {
    ($structure:ident of $version:ident: $($members:tt)*) => {{
        let whole = $version();
        let mut part = vk::$structure::default();
        copy_members!(whole => part: $($members)*);
        part
    }};
}

/// One structure of an output chain.
struct ChainLink<'a>(*mut vk::BaseOutStructure<'a>);

impl ChainLink<'_> {
    /// Overwrites the structure, if it is a `T`.
    unsafe fn offer<T: TaggedStructure>(&self, value: impl FnOnce() -> T) {
        let vk::BaseOutStructure { s_type, p_next, .. } = *self.0;
        if s_type == T::STRUCTURE_TYPE {
            self.0.cast::<T>().write(value());
            (*self.0).p_next = p_next;
        }
    }
}

pub unsafe fn report(settings: &Settings, out: &mut vk::PhysicalDeviceProperties2) {
    let Settings { api_version, subgroup_size, .. } = *settings;
    let vulkan_1_1 = || vk::PhysicalDeviceVulkan11Properties { subgroup_size, ..vulkan_1_1() };
    out.properties = core(api_version);
    for link in chain_mut(out.p_next).map(ChainLink) {
        if api_version >= vk::API_VERSION_1_2 {
            link.offer(vulkan_1_1);
            link.offer(vulkan_1_2);
            link.offer(|| part!(PhysicalDeviceDriverProperties of vulkan_1_2: driver_id driver_name driver_info));
        }
        if api_version >= vk::API_VERSION_1_3 {
            link.offer(vulkan_1_3);
        }
        offer_parts_of_1_1(&link, vulkan_1_1);
        offer_parts_of_1_2(&link);
        offer_parts_of_1_3(&link);
        offer_parts_of_1_4(&link);
        offer_extensions(&link);
    }
    if let Some(whole) = find_mut::<vk::PhysicalDeviceVulkan14Properties>(out.p_next)
        && api_version >= vk::API_VERSION_1_4
    {
        // The members that lead to the program's arrays are inputs too.
        let mut filled = vulkan_1_4();
        copy_members!(whole => filled: p_next copy_src_layout_count p_copy_src_layouts copy_dst_layout_count
            p_copy_dst_layouts);
        *whole = filled;
        _ = enumerate(HOST_COPY_LAYOUTS, &mut whole.copy_src_layout_count, whole.p_copy_src_layouts);
        _ = enumerate(HOST_COPY_LAYOUTS, &mut whole.copy_dst_layout_count, whole.p_copy_dst_layouts);
    }
    if let Some(host_copies) = find_mut::<vk::PhysicalDeviceHostImageCopyPropertiesEXT>(out.p_next) {
        let whole = vulkan_1_4();
        copy_members!(whole => host_copies: optimal_tiling_layout_uuid identical_memory_type_requirements);
        _ = enumerate(HOST_COPY_LAYOUTS, &mut host_copies.copy_src_layout_count, host_copies.p_copy_src_layouts);
        _ = enumerate(HOST_COPY_LAYOUTS, &mut host_copies.copy_dst_layout_count, host_copies.p_copy_dst_layouts);
    }
    if let Some(layers) = find_mut::<vk::PhysicalDeviceLayeredApiPropertiesListKHR>(out.p_next) {
        layers.layered_api_count = 0;
    }
}

unsafe fn offer_parts_of_1_1(link: &ChainLink, vulkan_1_1: impl Fn() -> vk::PhysicalDeviceVulkan11Properties<'static>) {
    link.offer(|| part!(PhysicalDeviceIDProperties of vulkan_1_1: device_uuid driver_uuid));
    link.offer(|| {
        part!(PhysicalDeviceSubgroupProperties of vulkan_1_1: subgroup_size supported_stages = subgroup_supported_stages
            supported_operations = subgroup_supported_operations
            quad_operations_in_all_stages = subgroup_quad_operations_in_all_stages)
    });
    link.offer(|| part!(PhysicalDevicePointClippingProperties of vulkan_1_1: point_clipping_behavior));
    link.offer(|| {
        part!(PhysicalDeviceMultiviewProperties of vulkan_1_1: max_multiview_view_count max_multiview_instance_index)
    });
    link.offer(vk::PhysicalDeviceProtectedMemoryProperties::default);
    link.offer(|| {
        part!(PhysicalDeviceMaintenance3Properties of vulkan_1_1: max_per_set_descriptors max_memory_allocation_size)
    });
}

unsafe fn offer_parts_of_1_2(link: &ChainLink) {
    link.offer(capabilities::float_controls);
    link.offer(|| {
        part!(PhysicalDeviceDescriptorIndexingProperties of vulkan_1_2: max_update_after_bind_descriptors_in_all_pools
            robust_buffer_access_update_after_bind max_per_stage_descriptor_update_after_bind_samplers
            max_per_stage_descriptor_update_after_bind_uniform_buffers
            max_per_stage_descriptor_update_after_bind_storage_buffers
            max_per_stage_descriptor_update_after_bind_sampled_images
            max_per_stage_descriptor_update_after_bind_storage_images
            max_per_stage_descriptor_update_after_bind_input_attachments max_per_stage_update_after_bind_resources
            max_descriptor_set_update_after_bind_samplers max_descriptor_set_update_after_bind_uniform_buffers
            max_descriptor_set_update_after_bind_uniform_buffers_dynamic
            max_descriptor_set_update_after_bind_storage_buffers
            max_descriptor_set_update_after_bind_storage_buffers_dynamic
            max_descriptor_set_update_after_bind_sampled_images max_descriptor_set_update_after_bind_storage_images
            max_descriptor_set_update_after_bind_input_attachments)
    });
    link.offer(|| {
        part!(PhysicalDeviceDepthStencilResolveProperties of vulkan_1_2: supported_depth_resolve_modes
            supported_stencil_resolve_modes independent_resolve_none independent_resolve)
    });
    link.offer(|| {
        part!(PhysicalDeviceSamplerFilterMinmaxProperties of vulkan_1_2: filter_minmax_single_component_formats
            filter_minmax_image_component_mapping)
    });
    link.offer(
        || part!(PhysicalDeviceTimelineSemaphoreProperties of vulkan_1_2: max_timeline_semaphore_value_difference),
    );
}

unsafe fn offer_parts_of_1_3(link: &ChainLink) {
    link.offer(|| {
        part!(PhysicalDeviceSubgroupSizeControlProperties of vulkan_1_3: min_subgroup_size max_subgroup_size
            max_compute_workgroup_subgroups required_subgroup_size_stages)
    });
    link.offer(|| {
        part!(PhysicalDeviceInlineUniformBlockProperties of vulkan_1_3: max_inline_uniform_block_size
            max_per_stage_descriptor_inline_uniform_blocks max_descriptor_set_inline_uniform_blocks
            max_per_stage_descriptor_update_after_bind_inline_uniform_blocks
            max_descriptor_set_update_after_bind_inline_uniform_blocks)
    });
    link.offer(|| {
        part!(PhysicalDeviceShaderIntegerDotProductProperties of vulkan_1_3:
            integer_dot_product4x8_bit_packed_unsigned_accelerated integer_dot_product4x8_bit_packed_signed_accelerated
            integer_dot_product4x8_bit_packed_mixed_signedness_accelerated)
    });
    link.offer(|| {
        part!(PhysicalDeviceTexelBufferAlignmentProperties of vulkan_1_3: storage_texel_buffer_offset_alignment_bytes
            storage_texel_buffer_offset_single_texel_alignment uniform_texel_buffer_offset_alignment_bytes
            uniform_texel_buffer_offset_single_texel_alignment)
    });
    link.offer(|| part!(PhysicalDeviceMaintenance4Properties of vulkan_1_3: max_buffer_size));
}

unsafe fn offer_parts_of_1_4(link: &ChainLink) {
    link.offer(|| part!(PhysicalDeviceLineRasterizationPropertiesKHR of vulkan_1_4: line_sub_pixel_precision_bits));
    link.offer(|| {
        part!(PhysicalDeviceVertexAttributeDivisorPropertiesKHR of vulkan_1_4: max_vertex_attrib_divisor
            supports_non_zero_first_instance)
    });
    link.offer(|| part!(PhysicalDevicePushDescriptorPropertiesKHR of vulkan_1_4: max_push_descriptors));
    link.offer(|| {
        part!(PhysicalDeviceMaintenance5PropertiesKHR of vulkan_1_4: polygon_mode_point_size
            early_fragment_multisample_coverage_after_sample_counting
            early_fragment_sample_mask_test_before_sample_counting depth_stencil_swizzle_one_support)
    });
    link.offer(|| {
        part!(PhysicalDeviceMaintenance6PropertiesKHR of vulkan_1_4: block_texel_view_compatible_multiple_layers
            max_combined_image_sampler_descriptor_count)
    });
    link.offer(|| {
        part!(PhysicalDevicePipelineRobustnessPropertiesEXT of vulkan_1_4: default_robustness_storage_buffers
            default_robustness_uniform_buffers default_robustness_vertex_inputs default_robustness_images)
    });
}

unsafe fn offer_extensions(link: &ChainLink) {
    link.offer(|| vk::PhysicalDeviceNestedCommandBufferPropertiesEXT::default().max_command_buffer_nesting_level(64));
    link.offer(|| vk::PhysicalDeviceMultiDrawPropertiesEXT::default().max_multi_draw_count(2048));
    link.offer(|| part!(PhysicalDeviceVertexAttributeDivisorPropertiesEXT of vulkan_1_4: max_vertex_attrib_divisor));
    link.offer(|| vk::PhysicalDeviceCustomBorderColorPropertiesEXT {
        max_custom_border_color_samplers: LIMITS.max_sampler_allocation_count,
        ..Default::default()
    });
    link.offer(|| vk::PhysicalDeviceExternalMemoryHostPropertiesEXT {
        // No access needs an aligned address, and programs import arrays of any size straight from `malloc`.
        min_imported_host_pointer_alignment: 1,
        ..Default::default()
    });
    link.offer(|| vk::PhysicalDeviceExtendedDynamicState3PropertiesEXT {
        dynamic_primitive_topology_unrestricted: vk::TRUE,
        ..Default::default()
    });
    link.offer(|| vk::PhysicalDeviceGraphicsPipelineLibraryPropertiesEXT {
        graphics_pipeline_library_fast_linking: vk::TRUE,
        graphics_pipeline_library_independent_interpolation_decoration: vk::TRUE,
        ..Default::default()
    });
    link.offer(|| vk::PhysicalDeviceShaderObjectPropertiesEXT {
        shader_binary_uuid: Cache::uuid(),
        shader_binary_version: 1,
        ..Default::default()
    });
    link.offer(|| vk::PhysicalDeviceMaintenance7PropertiesKHR {
        // Depth and stencil are planes of their own.
        separate_depth_stencil_attachment_access: vk::TRUE,
        max_descriptor_set_total_uniform_buffers_dynamic: MAX_DYNAMIC_OF_A_TYPE,
        max_descriptor_set_total_storage_buffers_dynamic: MAX_DYNAMIC_OF_A_TYPE,
        max_descriptor_set_total_buffers_dynamic: 2 * MAX_DYNAMIC_OF_A_TYPE,
        max_descriptor_set_update_after_bind_total_uniform_buffers_dynamic: MAX_DYNAMIC_OF_A_TYPE,
        max_descriptor_set_update_after_bind_total_storage_buffers_dynamic: MAX_DYNAMIC_OF_A_TYPE,
        max_descriptor_set_update_after_bind_total_buffers_dynamic: 2 * MAX_DYNAMIC_OF_A_TYPE,
        ..Default::default()
    });
    link.offer(vk::PhysicalDeviceComputeShaderDerivativesPropertiesKHR::default);
    // An attribute that no binding feeds reads as four zeroes, which is the first of the choices.
    link.offer(vk::PhysicalDeviceMaintenance9PropertiesKHR::default);
    link.offer(|| vk::PhysicalDeviceMaintenance10PropertiesKHR {
        rgba4_opaque_black_swizzled: vk::TRUE,
        resolve_srgb_format_applies_transfer_function: vk::TRUE,
        ..Default::default()
    });
    link.offer(|| vk::PhysicalDeviceLegacyVertexAttributesPropertiesEXT {
        native_unaligned_performance: vk::TRUE,
        ..Default::default()
    });
    link.offer(|| vk::PhysicalDeviceCopyMemoryIndirectPropertiesKHR {
        supported_queues: vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER,
        ..Default::default()
    });
    link.offer(descriptor_buffers);
    link.offer(|| vk::PhysicalDeviceBlendOperationAdvancedPropertiesEXT {
        advanced_blend_max_color_attachments: LIMITS.max_color_attachments,
        advanced_blend_independent_blend: vk::TRUE,
        advanced_blend_non_premultiplied_src_color: vk::TRUE,
        advanced_blend_non_premultiplied_dst_color: vk::TRUE,
        advanced_blend_correlated_overlap: vk::TRUE,
        ..Default::default()
    });
    link.offer(|| vk::PhysicalDeviceSampleLocationsPropertiesEXT {
        sample_location_sample_counts: CUSTOM_LOCATION_COUNTS,
        max_sample_location_grid_size: sample_location_grid(CUSTOM_LOCATION_COUNTS),
        sample_location_coordinate_range: [0.0, 1.0 - 1.0 / SampleLocations::STEPS as f32],
        sample_location_sub_pixel_bits: SampleLocations::BITS,
        variable_sample_locations: vk::TRUE,
        ..Default::default()
    });
    link.offer(generated_commands);
    link.offer(meshes_and_rays::meshes);
    link.offer(meshes_and_rays::structures);
    link.offer(meshes_and_rays::ray_pipelines);
    link.offer(|| vk::PhysicalDeviceCooperativeMatrixPropertiesKHR {
        cooperative_matrix_supported_stages: vk::ShaderStageFlags::COMPUTE,
        ..Default::default()
    });
    link.offer(|| vk::PhysicalDeviceProvokingVertexPropertiesEXT {
        provoking_vertex_mode_per_pipeline: vk::TRUE,
        transform_feedback_preserves_triangle_fan_provoking_vertex: vk::TRUE,
        ..Default::default()
    });
    link.offer(|| vk::PhysicalDeviceRobustness2PropertiesEXT {
        robust_storage_buffer_access_size_alignment: 1,
        robust_uniform_buffer_access_size_alignment: 1,
        ..Default::default()
    });
    link.offer(|| vk::PhysicalDeviceTransformFeedbackPropertiesEXT {
        max_transform_feedback_streams: MAX_STREAMS as u32,
        max_transform_feedback_buffers: MAX_CAPTURE_BUFFERS as u32,
        max_transform_feedback_buffer_size: MAX_BUFFER_RANGE,
        max_transform_feedback_stream_data_size: 512,
        max_transform_feedback_buffer_data_size: 512,
        max_transform_feedback_buffer_data_stride: 2048,
        transform_feedback_queries: vk::TRUE,
        transform_feedback_streams_lines_triangles: vk::TRUE,
        transform_feedback_rasterization_stream_select: vk::TRUE,
        transform_feedback_draw: vk::TRUE,
        ..Default::default()
    });
}
