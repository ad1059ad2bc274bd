//! The creation of compute pipelines.

use super::build::{Build, CreateInfo, create_all};
use super::object::Pipeline;
use super::shader::stage_nesting;
use crate::ffi::{Group, entry_points, slice};
use ash::vk;
use scoria_compiler::{Error, Result};
use scoria_runtime::compute;
use std::ffi::c_void;
use std::sync::Arc;

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateComputePipelines(device, cache, count, infos, allocator, out) =>
            create_all(device, cache, slice(infos, count), allocator, out);
    }
};

impl CreateInfo for vk::ComputePipelineCreateInfo<'_> {
    fn common(&self) -> (*const c_void, vk::PipelineCreateFlags, vk::PipelineLayout) {
        (self.p_next, self.flags, self.layout)
    }

    unsafe fn nesting(&self, _: vk::PipelineCreateFlags2KHR) -> Option<usize> {
        Some(stage_nesting(&self.stage))
    }

    unsafe fn make(&self, build: &Build) -> Result<Pipeline> {
        if self.stage.stage != vk::ShaderStageFlags::COMPUTE {
            return Err(Error::Invalid(format!("a compute pipeline has the stage {:?}", self.stage.stage)));
        }
        let shader = build.translate(&build.stage(&self.stage)?)?;
        Ok(Pipeline::Compute(Arc::new(compute::ComputePipeline::new(&build.compilation, &shader)?)))
    }
}
