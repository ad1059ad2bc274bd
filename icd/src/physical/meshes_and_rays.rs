//! The properties of mesh shaders, acceleration structures and ray pipelines.

use super::limits::{LIMITS, MAX_DESCRIPTORS, MAX_WORKGROUP_INVOCATIONS};
use ash::vk;
use scoria_compiler::abi::rays::MAX_ATTRIBUTE_BYTES;
use scoria_compiler::shader::MAX_MESH_OUTPUTS;
use scoria_compiler::spirv::limits::PAYLOAD_BYTES;
use scoria_runtime::acceleration::MAX_PRIMITIVES;
use scoria_runtime::geometry::{MAX_GRID_SIDE, MAX_GRID_WORKGROUPS};
use scoria_runtime::rays::{HANDLE_BYTES, MAX_INVOCATIONS, MAX_RECURSION};

/// An instance's custom index has this many values.
const MAX_INSTANCES: u64 = 1 << 24;

pub fn meshes() -> vk::PhysicalDeviceMeshShaderPropertiesEXT<'static> {
    let shared = LIMITS.max_compute_shared_memory_size;
    let payload = PAYLOAD_BYTES.most as u32;
    let components = LIMITS.max_vertex_output_components;
    let outputs = 4 * components * MAX_MESH_OUTPUTS;
    vk::PhysicalDeviceMeshShaderPropertiesEXT {
        max_task_work_group_total_count: MAX_GRID_WORKGROUPS,
        max_task_work_group_count: [MAX_GRID_SIDE; 3],
        max_task_work_group_invocations: MAX_WORKGROUP_INVOCATIONS,
        max_task_work_group_size: [MAX_WORKGROUP_INVOCATIONS; 3],
        max_task_payload_size: payload,
        max_task_shared_memory_size: shared,
        max_task_payload_and_shared_memory_size: payload + shared,
        max_mesh_work_group_total_count: MAX_GRID_WORKGROUPS,
        max_mesh_work_group_count: [MAX_GRID_SIDE; 3],
        max_mesh_work_group_invocations: MAX_WORKGROUP_INVOCATIONS,
        max_mesh_work_group_size: [MAX_WORKGROUP_INVOCATIONS; 3],
        max_mesh_shared_memory_size: shared,
        max_mesh_payload_and_shared_memory_size: payload + shared,
        max_mesh_output_memory_size: outputs,
        max_mesh_payload_and_output_memory_size: payload + outputs,
        max_mesh_output_components: components,
        max_mesh_output_vertices: MAX_MESH_OUTPUTS,
        max_mesh_output_primitives: MAX_MESH_OUTPUTS,
        max_mesh_output_layers: LIMITS.max_framebuffer_layers,
        // One less than for other draws, as programs make the mask of all views by shifting one this far.
        max_mesh_multiview_view_count: u32::BITS - 1,
        mesh_output_per_vertex_granularity: 1,
        mesh_output_per_primitive_granularity: 1,
        max_preferred_task_work_group_invocations: 64,
        max_preferred_mesh_work_group_invocations: 64,
        // Outputs are then stored as whole vectors.
        prefers_local_invocation_vertex_output: vk::TRUE,
        prefers_local_invocation_primitive_output: vk::TRUE,
        ..Default::default()
    }
}

pub fn structures() -> vk::PhysicalDeviceAccelerationStructurePropertiesKHR<'static> {
    vk::PhysicalDeviceAccelerationStructurePropertiesKHR {
        max_geometry_count: MAX_INSTANCES,
        max_instance_count: MAX_INSTANCES,
        max_primitive_count: MAX_PRIMITIVES.into(),
        max_per_stage_descriptor_acceleration_structures: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_acceleration_structures: MAX_DESCRIPTORS,
        max_descriptor_set_acceleration_structures: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_acceleration_structures: MAX_DESCRIPTORS,
        min_acceleration_structure_scratch_offset_alignment: 8,
        ..Default::default()
    }
}

pub fn ray_pipelines() -> vk::PhysicalDeviceRayTracingPipelinePropertiesKHR<'static> {
    vk::PhysicalDeviceRayTracingPipelinePropertiesKHR {
        shader_group_handle_size: HANDLE_BYTES as u32,
        max_ray_recursion_depth: MAX_RECURSION,
        max_shader_group_stride: 1 << 14,
        shader_group_base_alignment: HANDLE_BYTES as u32,
        shader_group_handle_capture_replay_size: HANDLE_BYTES as u32,
        max_ray_dispatch_invocation_count: MAX_INVOCATIONS,
        shader_group_handle_alignment: 16,
        max_ray_hit_attribute_size: MAX_ATTRIBUTE_BYTES as u32,
        ..Default::default()
    }
}
