//! The creation of graphics pipelines.

use super::pipeline_state;
use crate::ffi::{Group, entry_points, slice};
use crate::pipeline::{Build, Pipeline, StageSource, create_all};
use ash::vk;
use scoria_compiler::Result;
use scoria_compiler::shader::{Shader, Stage};
use scoria_runtime::graphics;
use std::sync::Arc;

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateGraphicsPipelines(device, cache, count, infos, allocator, out) =>
            create_all(device, cache, slice(infos, count), allocator, out, |build, info| new_pipeline(build, info));
    }
};

unsafe fn new_pipeline(build: &Build, info: &vk::GraphicsPipelineCreateInfo) -> Result<Pipeline> {
    let mut state = pipeline_state::read(info)?;
    state.fixed.view_index_is_zero = build.flags.contains(vk::PipelineCreateFlags2KHR::VIEW_INDEX_FROM_DEVICE_INDEX);
    let stages = slice(info.p_stages, info.stage_count).iter();
    let mut sources = stages.map(|stage| build.stage(stage)).collect::<Result<Vec<_>>>()?;
    sources.retain(|source| source.stage != Stage::Fragment || state.can_rasterize());
    let shaders = translate(build, &sources)?;
    let pipeline = graphics::GraphicsPipeline::new(&build.compilation, &shaders, state)?;
    Ok(Pipeline::Graphics(Arc::new(pipeline)))
}

/// Translates all the stages at once.
fn translate(build: &Build, sources: &[StageSource]) -> Result<Vec<Shader>> {
    match sources {
        [] => Ok(Vec::new()),
        [only] => Ok(vec![build.translate(only)?]),
        [earlier @ .., last] => {
            let (last, earlier) = build.compilation.join(|| build.translate(last), || translate(build, earlier));
            let mut shaders = earlier?;
            shaders.push(last?);
            Ok(shaders)
        }
    }
}
