//! The declarations of `VK_EXT_device_generated_commands`.

use super::{commands, structures};
use ash::vk::*;
use std::ffi::c_void;

macro_rules! handles {
    ($($name:ident = $tag:literal),*) => {$(
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug)]
        pub struct $name(u64);

        impl Handle for $name {
            const TYPE: ObjectType = ObjectType::from_raw($tag);

            fn as_raw(self) -> u64 {
                self.0
            }

            fn from_raw(raw: u64) -> $name {
                $name(raw)
            }
        }
    )*};
}

handles!(IndirectCommandsLayoutEXT = 1_000_572_000, IndirectExecutionSetEXT = 1_000_572_001);

pub const INDIRECT_EXECUTION_SET_INFO_TYPE_PIPELINES_EXT: u32 = 0;
pub const INDIRECT_COMMANDS_INPUT_MODE_VULKAN_INDEX_BUFFER_EXT: u32 = 1;
pub const INDIRECT_COMMANDS_INPUT_MODE_DXGI_INDEX_BUFFER_EXT: u32 = 2;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndirectCommandsTokenTypeEXT(i32);

impl IndirectCommandsTokenTypeEXT {
    pub const EXECUTION_SET: Self = Self(0);
    pub const PUSH_CONSTANT: Self = Self(1);
    pub const SEQUENCE_INDEX: Self = Self(2);
    pub const INDEX_BUFFER: Self = Self(3);
    pub const VERTEX_BUFFER: Self = Self(4);
    pub const DRAW_INDEXED: Self = Self(5);
    pub const DRAW: Self = Self(6);
    pub const DRAW_INDEXED_COUNT: Self = Self(7);
    pub const DRAW_COUNT: Self = Self(8);
    pub const DISPATCH: Self = Self(9);
    pub const DRAW_MESH_TASKS: Self = Self(1_000_328_000);
    pub const DRAW_MESH_TASKS_COUNT: Self = Self(1_000_328_001);
    pub const TRACE_RAYS2: Self = Self(1_000_386_004);
}

structures! {
    PhysicalDeviceDeviceGeneratedCommandsFeaturesEXT = 1_000_572_000 { features: [Bool32; 2] }
    PhysicalDeviceDeviceGeneratedCommandsPropertiesEXT = 1_000_572_001 {
        max_indirect_pipeline_count: u32,
        max_indirect_shader_object_count: u32,
        max_indirect_sequence_count: u32,
        max_indirect_commands_token_count: u32,
        max_indirect_commands_token_offset: u32,
        max_indirect_commands_indirect_stride: u32,
        supported_indirect_commands_input_modes: u32,
        supported_indirect_commands_shader_stages: ShaderStageFlags,
        supported_indirect_commands_shader_stages_pipeline_binding: ShaderStageFlags,
        supported_indirect_commands_shader_stages_shader_binding: ShaderStageFlags,
        device_generated_commands_transform_feedback: Bool32,
        device_generated_commands_multi_draw_indirect_count: Bool32,
    }
    IndirectExecutionSetCreateInfoEXT = 1_000_572_003 { ty: u32, p_info: *const c_void }
    GeneratedCommandsInfoEXT = 1_000_572_004 {
        shader_stages: ShaderStageFlags,
        indirect_execution_set: IndirectExecutionSetEXT,
        indirect_commands_layout: IndirectCommandsLayoutEXT,
        indirect_address: DeviceAddress,
        indirect_address_size: DeviceSize,
        preprocess_address: DeviceAddress,
        preprocess_size: DeviceSize,
        max_sequence_count: u32,
        sequence_count_address: DeviceAddress,
        max_draw_count: u32,
    }
    IndirectCommandsLayoutCreateInfoEXT = 1_000_572_006 {
        flags: u32,
        shader_stages: ShaderStageFlags,
        indirect_stride: u32,
        pipeline_layout: PipelineLayout,
        token_count: u32,
        p_tokens: *const IndirectCommandsLayoutTokenEXT,
    }
    IndirectCommandsLayoutTokenEXT = 1_000_572_007 { ty: IndirectCommandsTokenTypeEXT, p_data: *const u32, offset: u32 }
    WriteIndirectExecutionSetPipelineEXT = 1_000_572_008 { index: u32, pipeline: Pipeline }
    WriteIndirectExecutionSetShaderEXT = 1_000_572_009 { index: u32, shader: ShaderEXT }
    IndirectExecutionSetPipelineInfoEXT = 1_000_572_010 { initial_pipeline: Pipeline, max_pipeline_count: u32 }
    IndirectExecutionSetShaderInfoEXT = 1_000_572_011 {
        shader_count: u32,
        p_initial_shaders: *const ShaderEXT,
        p_set_layout_infos: *const c_void,
        max_shader_count: u32,
        push_constant_range_count: u32,
        p_push_constant_ranges: *const PushConstantRange,
    }
}

commands! {
    PFN_vkGetGeneratedCommandsMemoryRequirementsEXT(Device, *const c_void, *mut MemoryRequirements2);
    PFN_vkCmdPreprocessGeneratedCommandsEXT(CommandBuffer, *const GeneratedCommandsInfoEXT, CommandBuffer);
    PFN_vkCmdExecuteGeneratedCommandsEXT(CommandBuffer, Bool32, *const GeneratedCommandsInfoEXT);
    PFN_vkCreateIndirectCommandsLayoutEXT(
        Device, *const IndirectCommandsLayoutCreateInfoEXT, *const AllocationCallbacks, *mut IndirectCommandsLayoutEXT
    ) -> Result;
    PFN_vkDestroyIndirectCommandsLayoutEXT(Device, IndirectCommandsLayoutEXT, *const AllocationCallbacks);
    PFN_vkCreateIndirectExecutionSetEXT(
        Device, *const IndirectExecutionSetCreateInfoEXT, *const AllocationCallbacks, *mut IndirectExecutionSetEXT
    ) -> Result;
    PFN_vkDestroyIndirectExecutionSetEXT(Device, IndirectExecutionSetEXT, *const AllocationCallbacks);
    PFN_vkUpdateIndirectExecutionSetPipelineEXT(
        Device, IndirectExecutionSetEXT, u32, *const WriteIndirectExecutionSetPipelineEXT
    );
    PFN_vkUpdateIndirectExecutionSetShaderEXT(
        Device, IndirectExecutionSetEXT, u32, *const WriteIndirectExecutionSetShaderEXT
    );
}
