//! The creation of graphics pipelines, whole or in parts.

use super::pipeline_state;
use crate::ffi::{Group, Handle, entry_points, find, slice};
use crate::pipeline::{Build, CreateInfo, Pipeline, create_all, stage_nesting};
use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Parts, PipelineCreateFlags2KHR as Flags};
use scoria_compiler::Result;
use scoria_compiler::shader::Stage;
use scoria_runtime::graphics::{GraphicsPipeline, PipelineParts};
use std::ffi::c_void;
use std::sync::Arc;

const ALL_PARTS: Parts = Parts::from_raw(0b1111);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateGraphicsPipelines(device, cache, count, infos, allocator, out) =>
            create_all(device, cache, slice(infos, count), allocator, out);
    }
};

impl CreateInfo for vk::GraphicsPipelineCreateInfo<'_> {
    fn common(&self) -> (*const c_void, vk::PipelineCreateFlags, vk::PipelineLayout) {
        (self.p_next, self.flags, self.layout)
    }

    unsafe fn nesting(&self, flags: Flags) -> Option<usize> {
        let own = stages(self, own_parts(self, flags)).map(|stage| stage_nesting(stage));
        let linked = libraries(self).map(|library| library.shaders.nesting());
        (!only_merges(self, flags)).then(|| own.chain(linked).max().unwrap_or(0))
    }

    unsafe fn can_recall_in_place(&self) -> bool {
        libraries(self).next().is_none()
    }

    unsafe fn make(&self, build: &Build) -> Result<Pipeline> {
        let own = own_parts(self, build.flags);
        let mut pipeline = PipelineParts { parts: own, ..PipelineParts::default() };
        libraries(self).for_each(|library| pipeline.merge(library));
        // Meshes have no vertex input, so what describes it may hold anything.
        let has_meshes = pipeline.shaders.get(Stage::Mesh).is_some()
            || stages(self, own).any(|stage| stage.stage == vk::ShaderStageFlags::MESH_EXT);
        let described = if has_meshes { own & !Parts::VERTEX_INPUT_INTERFACE } else { own };
        pipeline_state::read(&mut pipeline.state, self, described, build.flags)?;

        let mut sources = stages(self, own).map(|stage| build.stage(stage)).collect::<Result<Vec<_>>>()?;
        sources.retain(|source| source.stage != Stage::Fragment || pipeline.state.can_rasterize());
        let shaders = build.compilation.map(&sources, &|source| build.translate(source))?;
        shaders.into_iter().for_each(|shader| pipeline.shaders.insert(shader));
        if build.flags.contains(Flags::LIBRARY) {
            return Ok(Pipeline::GraphicsLibrary(pipeline.into()));
        }
        let compilation = (!only_merges(self, build.flags)).then_some(&build.compilation);
        Ok(Pipeline::Graphics(Arc::new(GraphicsPipeline::new(pipeline, compilation)?)))
    }
}

unsafe fn libraries<'a>(info: &vk::GraphicsPipelineCreateInfo) -> impl Iterator<Item = &'a PipelineParts> {
    let list = find::<vk::PipelineLibraryCreateInfoKHR>(info.p_next);
    let handles = list.map_or(&[][..], |list| slice(list.p_libraries, list.library_count));
    handles.iter().filter_map(|handle| match handle.try_get()? {
        Pipeline::GraphicsLibrary(library) => Some(&**library),
        _ => None,
    })
}

/// The parts that the structure describes itself.
unsafe fn own_parts(info: &vk::GraphicsPipelineCreateInfo, flags: Flags) -> Parts {
    match find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next) {
        Some(library) => library.flags,
        None if flags.contains(Flags::LIBRARY) || libraries(info).next().is_some() => Parts::empty(),
        None => ALL_PARTS,
    }
}

/// The stages that belong to these parts. Without any, the list may hold anything.
unsafe fn stages<'a>(
    info: &vk::GraphicsPipelineCreateInfo<'a>,
    parts: Parts,
) -> impl Iterator<Item = &'a vk::PipelineShaderStageCreateInfo<'a>> {
    let has_shaders = parts.intersects(Parts::PRE_RASTERIZATION_SHADERS | Parts::FRAGMENT_SHADER);
    let all = slice(info.p_stages, if has_shaders { info.stage_count } else { 0 });
    all.iter().filter(move |stage| match stage.stage {
        vk::ShaderStageFlags::FRAGMENT => parts.contains(Parts::FRAGMENT_SHADER),
        _ => parts.contains(Parts::PRE_RASTERIZATION_SHADERS),
    })
}

/// Whether the pipeline brings no shader of its own, and wants no code made for those of its libraries.
unsafe fn only_merges(info: &vk::GraphicsPipelineCreateInfo, flags: Flags) -> bool {
    let optimises = flags.contains(Flags::LINK_TIME_OPTIMIZATION_EXT) && !flags.contains(Flags::LIBRARY);
    !optimises && stages(info, own_parts(info, flags)).next().is_none()
}
