//! Shader stages and compute pipelines.

use std::slice;

use ash::{prelude::VkResult, vk};

use crate::{Binding, Bindings, Gpu, Shader};

/// A pipeline, with the descriptors that are bound along with it.
#[derive(Clone, Copy)]
pub struct Pipeline {
    pub handle: vk::Pipeline,
    pub bind_point: vk::PipelineBindPoint,
    pub bindings: Bindings,
}

impl Gpu {
    /// Builds a pipeline, dispatches it once and waits.
    pub fn compute(&self, shader: &Shader, bindings: &[Binding], groups: [u32; 3]) {
        let pipeline = self.compute_pipeline(shader, &self.bindings(bindings)).expect("cannot create the pipeline");
        self.run(|commands| {
            commands.bind(&pipeline);
            commands.dispatch(groups);
        });
    }

    pub fn compute_pipeline(&self, shader: &Shader, bindings: &Bindings) -> VkResult<Pipeline> {
        self.cached_compute_pipeline(shader, bindings, vk::PipelineCache::null())
    }

    pub fn cached_compute_pipeline(
        &self,
        shader: &Shader,
        bindings: &Bindings,
        cache: vk::PipelineCache,
    ) -> VkResult<Pipeline> {
        let handle = self.with_stages(slice::from_ref(shader), |stages| {
            let info = vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(bindings.layout);
            // SAFETY: the structures outlive the call.
            Ok(unsafe { self.create_compute_pipelines(cache, &[info], None) }.map_err(|(_, error)| error)?[0])
        })?;
        Ok(Pipeline { handle: self.keep(Ok(handle)), bind_point: vk::PipelineBindPoint::COMPUTE, bindings: *bindings })
    }

    /// A pipeline cache that starts from `data`, which may be empty.
    pub fn pipeline_cache(&self, data: &[u8]) -> vk::PipelineCache {
        let info = vk::PipelineCacheCreateInfo::default().initial_data(data);
        // SAFETY: the structure outlives the call.
        self.keep(unsafe { self.create_pipeline_cache(&info, None) })
    }

    pub fn cache_data(&self, cache: vk::PipelineCache) -> Vec<u8> {
        // SAFETY: the cache belongs to this device.
        unsafe { self.get_pipeline_cache_data(cache) }.unwrap()
    }

    /// Describes shaders as pipeline stages, whose modules last for the call of `create`.
    pub fn with_stages<T>(
        &self,
        shaders: &[Shader],
        create: impl FnOnce(&[vk::PipelineShaderStageCreateInfo]) -> VkResult<T>,
    ) -> VkResult<T> {
        let constants: Vec<_> = shaders
            .iter()
            .map(|shader| vk::SpecializationInfo::default().map_entries(&shader.constants).data(&shader.constant_data))
            .collect();
        let mut stages = Vec::new();
        for (shader, constants) in shaders.iter().zip(&constants) {
            let info = vk::ShaderModuleCreateInfo::default().code(&shader.words);
            // SAFETY: the structure outlives the call.
            let module = unsafe { self.create_shader_module(&info, None) }?;
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(shader.stage).name(&shader.entry);
            stages.push(stage.module(self.keep(Ok(module))).specialization_info(constants));
        }
        let created = create(&stages);
        for stage in stages {
            // SAFETY: a pipeline does not need its modules.
            unsafe { self.destroy(stage.module) };
        }
        created
    }
}
