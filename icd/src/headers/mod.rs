//! Vulkan's declarations: those of `ash`, which end at version 1.3.281, and the newer ones that the driver uses.
//!
//! What a later version promoted keeps its layout and its type, so it goes by the name of its extension.

mod generated_commands;

pub use ash::vk::*;
pub use generated_commands::*;
use std::ffi::c_void;

pub const API_VERSION_1_4: u32 = make_api_version(0, 1, 4, 0);
/// The newest version that the driver implements.
pub const NEWEST_VERSION: u32 = API_VERSION_1_4 | PATCH_VERSION;
pub const PATCH_VERSION: u32 = 341;

pub const IMAGE_LAYOUT_ZERO_INITIALIZED_EXT: ImageLayout = ImageLayout::from_raw(1_000_620_000);
pub const SWAPCHAIN_CREATE_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_EXT: SwapchainCreateFlagsKHR =
    SwapchainCreateFlagsKHR::from_raw(1 << 8);
pub const FORMAT_FEATURE_2_COPY_IMAGE_INDIRECT_DST_KHR: FormatFeatureFlags2 = FormatFeatureFlags2::from_raw(1 << 59);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct StridedDeviceAddressRangeKHR {
    pub address: DeviceAddress,
    pub size: DeviceSize,
    pub stride: DeviceSize,
}

/// Declares the types of entry points.
macro_rules! commands {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {$(
        #[allow(non_camel_case_types, reason = "Vulkan's own name")]
        pub type $name = unsafe extern "system" fn($($parameter),*) $(-> $result)?;
    )*};
}
use commands;

commands! {
    PFN_vkCmdCopyMemoryIndirectKHR(CommandBuffer, *const CopyMemoryIndirectInfoKHR);
    PFN_vkCmdCopyMemoryToImageIndirectKHR(CommandBuffer, *const CopyMemoryToImageIndirectInfoKHR);
    PFN_vkCmdEndRendering2KHR(CommandBuffer, *const c_void);
    PFN_vkCmdSetPrimitiveRestartIndexEXT(CommandBuffer, u32);
}

/// Declares structures that start with `sType` and `pNext`. The default of each other member is all zeroes.
macro_rules! structures {
    ($($name:ident = $tag:literal { $($member:ident: $ty:ty),* $(,)? })*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy, Debug)]
        pub struct $name {
            pub s_type: StructureType,
            pub p_next: *mut c_void,
            $(pub $member: $ty,)*
        }

        // SAFETY: the structure has the layout that Vulkan gives to this tag.
        unsafe impl TaggedStructure for $name {
            const STRUCTURE_TYPE: StructureType = StructureType::from_raw($tag);
        }

        impl Default for $name {
            fn default() -> $name {
                // SAFETY: the members are numbers and raw pointers.
                $name { s_type: $name::STRUCTURE_TYPE, ..unsafe { std::mem::zeroed() } }
            }
        }
    )*};
}
use structures;

structures! {
    PhysicalDeviceVulkan14Features = 55 { features: [Bool32; 21] }
    PhysicalDeviceVulkan14Properties = 56 {
        line_sub_pixel_precision_bits: u32,
        max_vertex_attrib_divisor: u32,
        supports_non_zero_first_instance: Bool32,
        max_push_descriptors: u32,
        dynamic_rendering_local_read_depth_stencil_attachments: Bool32,
        dynamic_rendering_local_read_multisampled_attachments: Bool32,
        early_fragment_multisample_coverage_after_sample_counting: Bool32,
        early_fragment_sample_mask_test_before_sample_counting: Bool32,
        depth_stencil_swizzle_one_support: Bool32,
        polygon_mode_point_size: Bool32,
        non_strict_single_pixel_wide_lines_use_parallelogram: Bool32,
        non_strict_wide_lines_use_parallelogram: Bool32,
        block_texel_view_compatible_multiple_layers: Bool32,
        max_combined_image_sampler_descriptor_count: u32,
        fragment_shading_rate_clamp_combiner_inputs: Bool32,
        default_robustness_storage_buffers: PipelineRobustnessBufferBehaviorEXT,
        default_robustness_uniform_buffers: PipelineRobustnessBufferBehaviorEXT,
        default_robustness_vertex_inputs: PipelineRobustnessBufferBehaviorEXT,
        default_robustness_images: PipelineRobustnessImageBehaviorEXT,
        copy_src_layout_count: u32,
        p_copy_src_layouts: *mut ImageLayout,
        copy_dst_layout_count: u32,
        p_copy_dst_layouts: *mut ImageLayout,
        optimal_tiling_layout_uuid: [u8; UUID_SIZE],
        identical_memory_type_requirements: Bool32,
    }
    PhysicalDeviceMaintenance7FeaturesKHR = 1_000_562_000 { maintenance7: Bool32 }
    PhysicalDeviceMaintenance7PropertiesKHR = 1_000_562_001 {
        robust_fragment_shading_rate_attachment_access: Bool32,
        separate_depth_stencil_attachment_access: Bool32,
        max_descriptor_set_total_uniform_buffers_dynamic: u32,
        max_descriptor_set_total_storage_buffers_dynamic: u32,
        max_descriptor_set_total_buffers_dynamic: u32,
        max_descriptor_set_update_after_bind_total_uniform_buffers_dynamic: u32,
        max_descriptor_set_update_after_bind_total_storage_buffers_dynamic: u32,
        max_descriptor_set_update_after_bind_total_buffers_dynamic: u32,
    }
    PhysicalDeviceComputeShaderDerivativesPropertiesKHR = 1_000_511_000 { mesh_and_task_shader_derivatives: Bool32 }
    PhysicalDeviceShaderRelaxedExtendedInstructionFeaturesKHR = 1_000_558_000 { features: [Bool32; 1] }
    PhysicalDeviceShaderReplicatedCompositesFeaturesEXT = 1_000_564_000 { features: [Bool32; 1] }
    PhysicalDeviceMaintenance8FeaturesKHR = 1_000_574_000 { features: [Bool32; 1] }
    PhysicalDeviceMaintenance9FeaturesKHR = 1_000_584_000 { features: [Bool32; 1] }
    PhysicalDeviceMaintenance10FeaturesKHR = 1_000_630_000 { features: [Bool32; 1] }
    PhysicalDeviceMaintenance11FeaturesKHR = 1_000_657_000 { features: [Bool32; 1] }
    PhysicalDeviceUnifiedImageLayoutsFeaturesKHR = 1_000_527_000 { features: [Bool32; 2] }
    PhysicalDeviceMultisampledRenderToSwapchainFeaturesEXT = 1_000_616_000 { features: [Bool32; 1] }
    SwapchainFlagsSurfaceCapabilitiesEXT = 1_000_616_001 { swapchain_supported_flags: SwapchainCreateFlagsKHR }
    PhysicalDeviceLegacyVertexAttributesFeaturesEXT = 1_000_495_000 { features: [Bool32; 1] }
    PhysicalDeviceZeroInitializeDeviceMemoryFeaturesEXT = 1_000_620_000 { features: [Bool32; 1] }
    PhysicalDeviceCopyMemoryIndirectFeaturesKHR = 1_000_549_000 { features: [Bool32; 2] }
    PhysicalDevicePrimitiveRestartIndexFeaturesEXT = 1_000_678_000 { features: [Bool32; 1] }
    PhysicalDeviceLegacyVertexAttributesPropertiesEXT = 1_000_495_001 { native_unaligned_performance: Bool32 }
    PhysicalDeviceCopyMemoryIndirectPropertiesKHR = 1_000_426_001 { supported_queues: QueueFlags }
    PhysicalDeviceMaintenance9PropertiesKHR = 1_000_584_001 {
        image_2d_view_of_3d_sparse: Bool32,
        default_vertex_attribute_value: i32,
    }
    PhysicalDeviceMaintenance10PropertiesKHR = 1_000_630_001 {
        rgba4_opaque_black_swizzled: Bool32,
        resolve_srgb_format_applies_transfer_function: Bool32,
        resolve_srgb_format_supports_transfer_function_control: Bool32,
    }
    QueueFamilyOwnershipTransferPropertiesKHR = 1_000_584_002 { optimal_image_transfer_to_queue_families: u32 }
    QueueFamilyOptimalImageTransferGranularityPropertiesKHR = 1_000_657_001 {
        optimal_image_transfer_granularity: Extent3D,
    }
    ResolveImageModeInfoKHR = 1_000_630_004 {
        flags: u32,
        resolve_mode: ResolveModeFlags,
        stencil_resolve_mode: ResolveModeFlags,
    }
    CopyMemoryIndirectInfoKHR = 1_000_549_002 {
        src_copy_flags: u32,
        dst_copy_flags: u32,
        copy_count: u32,
        copy_address_range: StridedDeviceAddressRangeKHR,
    }
    CopyMemoryToImageIndirectInfoKHR = 1_000_549_003 {
        src_copy_flags: u32,
        copy_count: u32,
        copy_address_range: StridedDeviceAddressRangeKHR,
        dst_image: Image,
        dst_image_layout: ImageLayout,
        p_image_subresources: *const ImageSubresourceLayers,
    }
    PhysicalDeviceLayeredApiPropertiesListKHR = 1_000_562_002 { layered_api_count: u32, p_layered_apis: *mut c_void }
}
