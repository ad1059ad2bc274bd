//! The extensions of instances and devices.

use crate::ffi::{VkResult, enumerate, slice};
use crate::headers as vk;
use std::collections::BTreeSet;
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

#[derive(Clone, Copy)]
pub struct Extension(&'static CStr, u32);

macro_rules! extensions {
    ($($vendor:ident::{$($name:ident),* $(,)?}),* $(,)?) => {
        &[$($(Extension(ash::$vendor::$name::NAME, ash::$vendor::$name::SPEC_VERSION),)*)*]
    };
}

const OF_INSTANCE: &[Extension] = extensions! {
    khr::{
        device_group_creation, external_fence_capabilities, external_memory_capabilities,
        external_semaphore_capabilities, get_physical_device_properties2,
        surface, get_surface_capabilities2,
    },
    khr::{surface_protected_capabilities},
    ext::{headless_surface, surface_maintenance1, swapchain_colorspace},
};

#[cfg(unix)]
const WINDOW_SYSTEMS: &[Extension] = extensions! { khr::{wayland_surface, xcb_surface, xlib_surface} };
#[cfg(windows)]
const WINDOW_SYSTEMS: &[Extension] = extensions! { khr::{win32_surface} };

const OF_INSTANCE_NEWER_THAN_ASH: &[Extension] = &[Extension(c"VK_KHR_surface_maintenance1", 1)];

const FOR_SWAPCHAINS: &[Extension] = extensions! {
    khr::{incremental_present, swapchain, swapchain_mutable_format},
    ext::{swapchain_maintenance1},
};

const PROMOTED_TO_1_1: &[Extension] = extensions! {
    khr::{
        _16bit_storage, bind_memory2, dedicated_allocation, descriptor_update_template, device_group, external_fence,
        external_memory, external_semaphore, get_memory_requirements2, maintenance1, maintenance2, maintenance3,
        multiview, relaxed_block_layout, sampler_ycbcr_conversion, shader_draw_parameters, storage_buffer_storage_class,
        variable_pointers,
    },
};

const PROMOTED_TO_1_2: &[Extension] = extensions! {
    khr::{
        _8bit_storage, buffer_device_address, create_renderpass2, depth_stencil_resolve, draw_indirect_count,
        driver_properties, image_format_list, imageless_framebuffer, sampler_mirror_clamp_to_edge,
        separate_depth_stencil_layouts, shader_atomic_int64, shader_float16_int8, shader_float_controls,
        shader_subgroup_extended_types, spirv_1_4, timeline_semaphore, uniform_buffer_standard_layout,
        vulkan_memory_model,
    },
    ext::{
        descriptor_indexing, host_query_reset, sampler_filter_minmax, scalar_block_layout, separate_stencil_usage,
        shader_viewport_index_layer,
    },
};

const PROMOTED_TO_1_3: &[Extension] = extensions! {
    khr::{
        copy_commands2, dynamic_rendering, format_feature_flags2, maintenance4, shader_integer_dot_product,
        shader_non_semantic_info, shader_terminate_invocation, synchronization2, zero_initialize_workgroup_memory,
    },
    ext::{
        _4444_formats, extended_dynamic_state, extended_dynamic_state2, image_robustness, inline_uniform_block,
        pipeline_creation_cache_control, pipeline_creation_feedback, private_data, shader_demote_to_helper_invocation,
        subgroup_size_control, texel_buffer_alignment, tooling_info, ycbcr_2plane_444_formats,
    },
};

const PROMOTED_TO_1_4: &[Extension] = extensions! {
    khr::{
        dynamic_rendering_local_read, global_priority, index_type_uint8, line_rasterization, load_store_op_none,
        maintenance5, maintenance6, map_memory2, push_descriptor, shader_expect_assume, shader_float_controls2,
        shader_subgroup_rotate, vertex_attribute_divisor,
    },
    ext::{host_image_copy, pipeline_protected_access, pipeline_robustness},
};

/// With their revisions.
const NEWER_THAN_ASH: &[Extension] = &[
    Extension(c"VK_EXT_device_generated_commands", 1),
    Extension(c"VK_EXT_legacy_vertex_attributes", 1),
    Extension(c"VK_EXT_multisampled_render_to_swapchain", 1),
    Extension(c"VK_EXT_primitive_restart_index", 1),
    Extension(c"VK_EXT_shader_replicated_composites", 1),
    Extension(c"VK_EXT_zero_initialize_device_memory", 1),
    Extension(c"VK_KHR_compute_shader_derivatives", 1),
    Extension(c"VK_KHR_copy_memory_indirect", 1),
    Extension(c"VK_KHR_depth_clamp_zero_one", 1),
    Extension(c"VK_KHR_maintenance10", 1),
    Extension(c"VK_KHR_maintenance11", 1),
    Extension(c"VK_KHR_maintenance7", 1),
    Extension(c"VK_KHR_maintenance8", 1),
    Extension(c"VK_KHR_maintenance9", 1),
    Extension(c"VK_KHR_robustness2", 1),
    Extension(c"VK_KHR_shader_relaxed_extended_instruction", 1),
    Extension(c"VK_KHR_swapchain_maintenance1", 1),
    Extension(c"VK_KHR_unified_image_layouts", 1),
];

const NOT_PROMOTED: &[Extension] = extensions! {
    khr::{
        calibrated_timestamps, shader_clock, shader_maximal_reconvergence, shader_subgroup_uniform_control_flow,
        workgroup_memory_explicit_layout,
    },
    ext::{
        attachment_feedback_loop_layout, border_color_swizzle, calibrated_timestamps, color_write_enable,
        conditional_rendering, custom_border_color, depth_clip_control, depth_clip_enable,
        dynamic_rendering_unused_attachments, external_memory_host, image_2d_view_of_3d,
        index_type_uint8, line_rasterization, load_store_op_none, memory_budget, multi_draw, mutable_descriptor_type,
        nested_command_buffer, non_seamless_cube_map, primitive_topology_list_restart,
        primitives_generated_query, provoking_vertex, robustness2, shader_atomic_float, shader_stencil_export,
        shader_subgroup_ballot, shader_subgroup_vote, transform_feedback, vertex_attribute_divisor,
    },
    khr::{pipeline_library},
    ext::{
        attachment_feedback_loop_dynamic_state, extended_dynamic_state3, graphics_pipeline_library, shader_object,
        vertex_input_dynamic_state,
    },
    ext::{
        global_priority, global_priority_query, image_sliced_view_of_3d, image_view_min_lod, memory_priority,
        pageable_device_local_memory, ycbcr_image_arrays,
    },
    khr::{shader_quad_control},
    ext::{shader_atomic_float2, shader_image_atomic_int64},
    nv::{compute_shader_derivatives},
    ext::{depth_clamp_zero_one},
    ext::{queue_family_foreign},
    ext::{descriptor_buffer},
    ext::{blend_operation_advanced, depth_bias_control, fragment_shader_interlock, post_depth_coverage},
    khr::{cooperative_matrix},
    ext::{multisampled_render_to_single_sampled},
    ext::{depth_range_unrestricted, rasterization_order_attachment_access, sample_locations},
    ext::{mesh_shader, pipeline_library_group_handles},
    khr::{
        acceleration_structure, deferred_host_operations, ray_query, ray_tracing_maintenance1, ray_tracing_pipeline,
        ray_tracing_position_fetch,
    },
    arm::{rasterization_order_attachment_access},
    amd::{gcn_shader},
    google::{decorate_string, hlsl_functionality1, user_type},
};

const FOR_FILE_DESCRIPTORS: &[Extension] = match scoria_os::HAS_FILE_DESCRIPTORS {
    true => extensions! { khr::{external_fence_fd, external_memory_fd, external_semaphore_fd} },
    false => &[],
};

const PROMOTED: [(u32, &[Extension]); 4] = [
    (vk::API_VERSION_1_1, PROMOTED_TO_1_1),
    (vk::API_VERSION_1_2, PROMOTED_TO_1_2),
    (vk::API_VERSION_1_3, PROMOTED_TO_1_3),
    (vk::API_VERSION_1_4, PROMOTED_TO_1_4),
];

impl Extension {
    pub fn name(&self) -> &'static str {
        self.0.to_str().expect("extensions have ASCII names")
    }

    fn properties(self) -> vk::ExtensionProperties {
        vk::ExtensionProperties::default().spec_version(self.1).extension_name(self.0).expect("the name fits")
    }
}

pub fn of_instance() -> impl Iterator<Item = Extension> + Clone {
    OF_INSTANCE.iter().chain(WINDOW_SYSTEMS).chain(OF_INSTANCE_NEWER_THAN_ASH).copied()
}

/// Before Vulkan 1.2 the driver's properties are left out, for programs that hide a driver which is not certified.
pub fn of_device(api_version: u32) -> impl Iterator<Item = Extension> + Clone {
    let all = PROMOTED
        .iter()
        .flat_map(|(_, table)| *table)
        .chain(NOT_PROMOTED)
        .chain(NEWER_THAN_ASH)
        .chain(FOR_FILE_DESCRIPTORS)
        .copied();
    let shown = move |it: &Extension| api_version >= vk::API_VERSION_1_2 || it.0 != ash::khr::driver_properties::NAME;
    all.filter(shown).chain(FOR_SWAPCHAINS.iter().copied())
}

pub fn is_device_extension(name: &str) -> bool {
    static NAMES: LazyLock<BTreeSet<&str>> = LazyLock::new(|| of_device(u32::MAX).map(|it| it.name()).collect());
    NAMES.contains(name)
}

/// The device extensions that are part of an API version.
pub fn promoted_into(api_version: u32) -> impl Iterator<Item = &'static str> {
    let tables = PROMOTED.iter().filter(move |(version, _)| *version <= api_version);
    tables.flat_map(|(_, table)| *table).map(Extension::name)
}

pub unsafe fn list(
    offered: impl Iterator<Item = Extension>,
    layer: *const c_char,
    count: *mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    if !layer.is_null() {
        return vk::Result::ERROR_LAYER_NOT_PRESENT;
    }
    enumerate(offered.map(Extension::properties), count, out)
}

/// The names that a program asks for, if all are on offer.
pub unsafe fn enable(
    offered: impl Iterator<Item = Extension> + Clone,
    names: *const *const c_char,
    count: u32,
) -> VkResult<BTreeSet<&'static str>> {
    let enable_one = |&name| {
        let name = CStr::from_ptr(name);
        offered.clone().find(|extension| extension.0 == name).map(|extension| extension.name()).ok_or_else(|| {
            log::error!("the extension {} is not supported", name.to_string_lossy());
            vk::Result::ERROR_EXTENSION_NOT_PRESENT
        })
    };
    slice(names, count).iter().map(enable_one).collect()
}
