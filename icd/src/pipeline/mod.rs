//! Pipelines: what the creation of every kind shares, and the compute kind.

mod build;
mod cache;
mod layout;
mod shader;

use crate::ffi::{Group, Handle, entry_points, object, slice};
use ash::vk;
pub use build::{Build, create_all};
use scoria_runtime::command::{Command, CommandBuffer};
use scoria_runtime::{compute, graphics};
pub use shader::StageSource;
use std::sync::Arc;

/// Commands share the pipeline, so that binding one copies nothing.
pub enum Pipeline {
    Compute(Arc<compute::Pipeline>),
    Graphics(Arc<graphics::GraphicsPipeline>),
}

object!(vk::Pipeline => Pipeline);

pub const TABLES: &[&[Group]] = &[ENTRY_POINTS, cache::ENTRY_POINTS, layout::ENTRY_POINTS, shader::ENTRY_POINTS];

const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateComputePipelines(device, cache, count, infos, allocator, out) =>
            create_all(device, cache, slice(infos, count), allocator, out, |build, info| new_compute(build, info));
        PFN_vkDestroyPipeline(_device, pipeline, _allocator) => pipeline.destroy();
        PFN_vkCmdBindPipeline(commands, _point, pipeline) => pipeline.get().bind(commands.get_mut());
    }
};

unsafe fn new_compute(build: &Build, info: &vk::ComputePipelineCreateInfo) -> scoria_compiler::Result<Pipeline> {
    let shader = build.translate(&build.stage(&info.stage)?)?;
    Ok(Pipeline::Compute(Arc::new(compute::Pipeline::new(&build.compilation, &shader)?)))
}

impl Pipeline {
    fn bind(&self, commands: &mut CommandBuffer) {
        match self {
            Pipeline::Compute(pipeline) => commands.push(Command::ComputePipeline(pipeline.clone())),
            Pipeline::Graphics(pipeline) => commands.graphics.bind_pipeline(pipeline),
        }
    }
}
