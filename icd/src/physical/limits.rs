//! The limits of Vulkan 1.0, and the constants that the rest of the driver shares with them.

use ash::vk;
use scoria_compiler::abi::{MAX_DYNAMIC_BUFFERS, MAX_PUSH_BYTES, MAX_SETS};
use scoria_compiler::descriptor::{FILTER_PRECISION_BITS, MAX_ANISOTROPY, MAX_LOD_BIAS, MAX_OFFSET};
use scoria_compiler::shader::slot::LOCATIONS;
use scoria_compiler::shader::{MAX_GEOMETRY_INVOCATIONS, MAX_PATCH_VERTICES};
use scoria_format::SAMPLE_COUNTS;
use scoria_runtime::image::{MAX_EXTENT, MAX_EXTENT_3D, MAX_LAYERS, MAX_TEXEL_BUFFER_ELEMENTS};
use scoria_runtime::raster::{SUBPIXEL_BITS, WIDTH_RANGE};
use scoria_runtime::state::{MAX_COLOR_ATTACHMENTS, MAX_VERTEX_BINDINGS, MAX_VIEWPORTS};

pub const MAX_ALLOCATION_BYTES: u64 = 4 << 30;
/// A sparse buffer takes only addresses, so it may be far larger than an allocation.
pub const SPARSE_ADDRESS_BYTES: u64 = 1 << 40;
/// Compiled code reaches into a buffer with a signed 32-bit offset.
pub const MAX_BUFFER_RANGE: u64 = 1 << 31;
/// Of any one type, or of all together. Descriptors are plain memory, so this only has to be generous.
pub const MAX_DESCRIPTORS: u32 = 1 << 20;
pub const MAX_DYNAMIC_OF_A_TYPE: u32 = MAX_DYNAMIC_BUFFERS as u32 / 2;
pub const MAX_WORKGROUP_INVOCATIONS: u32 = 1024;
pub const BUFFER_ALIGNMENT: u64 = 16;
const INTERFACE_COMPONENTS: u32 = LOCATIONS as u32 * 4;

pub const LIMITS: vk::PhysicalDeviceLimits = vk::PhysicalDeviceLimits {
    max_image_dimension1_d: MAX_EXTENT,
    max_image_dimension2_d: MAX_EXTENT,
    max_image_dimension3_d: MAX_EXTENT_3D,
    max_image_dimension_cube: MAX_EXTENT,
    max_image_array_layers: MAX_LAYERS,
    max_texel_buffer_elements: MAX_TEXEL_BUFFER_ELEMENTS,
    max_uniform_buffer_range: 1 << 16,
    max_storage_buffer_range: u32::MAX,
    max_push_constants_size: MAX_PUSH_BYTES as u32,
    max_memory_allocation_count: 1 << 20,
    max_sampler_allocation_count: 1 << 20,
    buffer_image_granularity: 1,
    sparse_address_space_size: if scoria_os::CAN_ALIAS_PAGES { SPARSE_ADDRESS_BYTES } else { 0 },

    max_bound_descriptor_sets: MAX_SETS as u32,
    max_per_stage_descriptor_samplers: MAX_DESCRIPTORS,
    max_per_stage_descriptor_uniform_buffers: MAX_DESCRIPTORS,
    max_per_stage_descriptor_storage_buffers: MAX_DESCRIPTORS,
    max_per_stage_descriptor_sampled_images: MAX_DESCRIPTORS,
    max_per_stage_descriptor_storage_images: MAX_DESCRIPTORS,
    max_per_stage_descriptor_input_attachments: MAX_DESCRIPTORS,
    max_per_stage_resources: MAX_DESCRIPTORS,
    max_descriptor_set_samplers: MAX_DESCRIPTORS,
    max_descriptor_set_uniform_buffers: MAX_DESCRIPTORS,
    max_descriptor_set_uniform_buffers_dynamic: MAX_DYNAMIC_OF_A_TYPE,
    max_descriptor_set_storage_buffers: MAX_DESCRIPTORS,
    max_descriptor_set_storage_buffers_dynamic: MAX_DYNAMIC_OF_A_TYPE,
    max_descriptor_set_sampled_images: MAX_DESCRIPTORS,
    max_descriptor_set_storage_images: MAX_DESCRIPTORS,
    max_descriptor_set_input_attachments: MAX_DESCRIPTORS,

    max_vertex_input_attributes: LOCATIONS as u32,
    max_vertex_input_bindings: MAX_VERTEX_BINDINGS as u32,
    max_vertex_input_attribute_offset: 2047,
    max_vertex_input_binding_stride: 2048,
    max_vertex_output_components: INTERFACE_COMPONENTS,
    max_tessellation_generation_level: 64,
    max_tessellation_patch_size: MAX_PATCH_VERTICES,
    max_tessellation_control_per_vertex_input_components: INTERFACE_COMPONENTS,
    max_tessellation_control_per_vertex_output_components: INTERFACE_COMPONENTS,
    max_tessellation_control_per_patch_output_components: INTERFACE_COMPONENTS,
    max_tessellation_control_total_output_components: 4096,
    max_tessellation_evaluation_input_components: INTERFACE_COMPONENTS,
    max_tessellation_evaluation_output_components: INTERFACE_COMPONENTS,
    max_geometry_shader_invocations: MAX_GEOMETRY_INVOCATIONS,
    max_geometry_input_components: INTERFACE_COMPONENTS,
    max_geometry_output_components: INTERFACE_COMPONENTS,
    max_geometry_output_vertices: 256,
    max_geometry_total_output_components: 1024,
    max_fragment_input_components: INTERFACE_COMPONENTS,
    max_fragment_output_attachments: MAX_COLOR_ATTACHMENTS as u32,
    max_fragment_dual_src_attachments: 1,
    max_fragment_combined_output_resources: MAX_DESCRIPTORS,

    max_compute_shared_memory_size: 1 << 16,
    max_compute_work_group_count: [i32::MAX as u32, 65535, 65535],
    max_compute_work_group_invocations: MAX_WORKGROUP_INVOCATIONS,
    max_compute_work_group_size: [MAX_WORKGROUP_INVOCATIONS; 3],

    sub_pixel_precision_bits: SUBPIXEL_BITS,
    sub_texel_precision_bits: FILTER_PRECISION_BITS,
    mipmap_precision_bits: FILTER_PRECISION_BITS,
    max_draw_indexed_index_value: u32::MAX,
    max_draw_indirect_count: u32::MAX,
    max_sampler_lod_bias: MAX_LOD_BIAS,
    max_sampler_anisotropy: MAX_ANISOTROPY,
    max_viewports: MAX_VIEWPORTS as u32,
    max_viewport_dimensions: [MAX_EXTENT; 2],
    viewport_bounds_range: [-2.0 * MAX_EXTENT as f32, 2.0 * MAX_EXTENT as f32 - 1.0],
    viewport_sub_pixel_bits: 8,
    min_memory_map_alignment: 64,
    min_texel_buffer_offset_alignment: BUFFER_ALIGNMENT,
    min_uniform_buffer_offset_alignment: BUFFER_ALIGNMENT,
    min_storage_buffer_offset_alignment: BUFFER_ALIGNMENT,
    min_texel_offset: -MAX_OFFSET,
    max_texel_offset: MAX_OFFSET as u32 - 1,
    min_texel_gather_offset: -MAX_OFFSET,
    max_texel_gather_offset: MAX_OFFSET as u32 - 1,
    min_interpolation_offset: -0.5,
    max_interpolation_offset: 0.5,
    sub_pixel_interpolation_offset_bits: 8,

    max_framebuffer_width: MAX_EXTENT,
    max_framebuffer_height: MAX_EXTENT,
    max_framebuffer_layers: MAX_LAYERS,
    framebuffer_color_sample_counts: SAMPLE_COUNTS,
    framebuffer_depth_sample_counts: SAMPLE_COUNTS,
    framebuffer_stencil_sample_counts: SAMPLE_COUNTS,
    framebuffer_no_attachments_sample_counts: SAMPLE_COUNTS,
    max_color_attachments: MAX_COLOR_ATTACHMENTS as u32,
    sampled_image_color_sample_counts: SAMPLE_COUNTS,
    sampled_image_integer_sample_counts: SAMPLE_COUNTS,
    sampled_image_depth_sample_counts: SAMPLE_COUNTS,
    sampled_image_stencil_sample_counts: SAMPLE_COUNTS,
    storage_image_sample_counts: SAMPLE_COUNTS,
    max_sample_mask_words: 1,

    timestamp_compute_and_graphics: vk::TRUE,
    timestamp_period: 1.0,
    max_clip_distances: 8,
    max_cull_distances: 8,
    max_combined_clip_and_cull_distances: 8,
    discrete_queue_priorities: 2,
    point_size_range: WIDTH_RANGE,
    line_width_range: WIDTH_RANGE,
    point_size_granularity: 1.0 / 128.0,
    line_width_granularity: 1.0 / 128.0,
    strict_lines: vk::TRUE,
    standard_sample_locations: vk::TRUE,
    optimal_buffer_copy_offset_alignment: 1,
    optimal_buffer_copy_row_pitch_alignment: 1,
    non_coherent_atom_size: 64,
};
