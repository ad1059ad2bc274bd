//! The lists of pipelines or shader objects that generated commands choose from.

use crate::ffi::{Group, Handle, create, entry_points, object, slice};
use crate::headers as vk;
use crate::pipeline::bind_shader;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use scoria_runtime::command::CommandBuffer;

/// The program may change the entries that no running command uses, and keeps the others' objects alive.
#[derive(Default)]
pub struct ExecutionSet {
    pipelines: Mutex<FxHashMap<u32, vk::Pipeline>>,
    shaders: Mutex<FxHashMap<u32, vk::ShaderEXT>>,
}

object!(vk::IndirectExecutionSetEXT => ExecutionSet);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_EXT_device_generated_commands {
        PFN_vkCreateIndirectExecutionSetEXT(_device, info, allocator, out) =>
            create(ExecutionSet::new(&*info), allocator, out);
        PFN_vkDestroyIndirectExecutionSetEXT(_device, set, _allocator) => set.destroy();
        PFN_vkUpdateIndirectExecutionSetPipelineEXT(_device, set, count, writes) =>
            set.get().pipelines.lock().extend(slice(writes, count).iter().map(|it| (it.index, it.pipeline)));
        PFN_vkUpdateIndirectExecutionSetShaderEXT(_device, set, count, writes) =>
            set.get().shaders.lock().extend(slice(writes, count).iter().map(|it| (it.index, it.shader)));
    }
};

impl ExecutionSet {
    unsafe fn new(info: &vk::IndirectExecutionSetCreateInfoEXT) -> ExecutionSet {
        let mut set = ExecutionSet::default();
        if info.ty == vk::INDIRECT_EXECUTION_SET_INFO_TYPE_PIPELINES_EXT {
            let info = &*info.p_info.cast::<vk::IndirectExecutionSetPipelineInfoEXT>();
            set.pipelines.get_mut().insert(0, info.initial_pipeline);
        } else {
            let info = &*info.p_info.cast::<vk::IndirectExecutionSetShaderInfoEXT>();
            set.shaders.get_mut().extend((0..).zip(slice(info.p_initial_shaders, info.shader_count).iter().copied()));
        }
        set
    }

    /// This and the next give `None` if the set has no such entry.
    pub unsafe fn bind_pipeline(&self, commands: &mut CommandBuffer, index: u32) -> Option<()> {
        self.pipelines.lock().get(&index).map(|pipeline| pipeline.get().bind(commands))
    }

    pub unsafe fn bind_shader(
        &self,
        commands: &mut CommandBuffer,
        stage: vk::ShaderStageFlags,
        index: u32,
    ) -> Option<()> {
        self.shaders.lock().get(&index).map(|shader| bind_shader(commands, stage, shader.try_get()))
    }
}
