//! What a pipeline's handle stands for.

use crate::ffi::{Group, Handle, entry_points, object};
use ash::vk;
use scoria_runtime::command::{Command, CommandBuffer};
use scoria_runtime::{compute, graphics, rays};
use std::sync::Arc;

/// Commands share the pipeline, so that binding one copies nothing.
pub enum Pipeline {
    Compute(Arc<compute::ComputePipeline>),
    Graphics(Arc<graphics::GraphicsPipeline>),
    GraphicsLibrary(Box<graphics::PipelineParts>),
    /// A library too.
    Rays(Arc<rays::RayPipeline>),
}

object!(vk::Pipeline => Pipeline);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkDestroyPipeline(_device, pipeline, _allocator) => pipeline.destroy();
        PFN_vkCmdBindPipeline(commands, _point, pipeline) => pipeline.get().bind(commands.get_mut());
    }
};

impl Pipeline {
    pub fn bind(&self, commands: &mut CommandBuffer) {
        match self {
            Pipeline::Compute(pipeline) => commands.push(Command::ComputePipeline(pipeline.clone())),
            Pipeline::Graphics(pipeline) => commands.graphics.bind_pipeline(pipeline),
            Pipeline::Rays(pipeline) => commands.ray_pipeline = Some(pipeline.clone()),
            Pipeline::GraphicsLibrary(_) => log::error!("a pipeline library cannot be bound"),
        }
    }
}
