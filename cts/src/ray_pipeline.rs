//! Ray pipelines, with binding tables that list their groups in order.

use ash::khr::ray_tracing_pipeline;
use ash::prelude::VkResult;
use ash::vk::{self, RayTracingShaderGroupTypeKHR as GroupType, ShaderStageFlags as Stage};

use crate::{Bindings, Buffer, Commands, Gpu, Pipeline, Shader};

const HANDLE_BYTES: usize = 32;
/// A record is a handle, and then its own index in its table.
pub const RECORD_BYTES: usize = 64;

#[derive(Clone, Copy)]
pub struct RayPipeline {
    pub pipeline: Pipeline,
    /// For generation, misses, hits and calls.
    pub tables: [vk::StridedDeviceAddressRegionKHR; 4],
    pub hit_records: Buffer,
}

fn table_of(stage: Stage) -> usize {
    match stage {
        Stage::RAYGEN_KHR => 0,
        Stage::MISS_KHR => 1,
        Stage::CALLABLE_KHR => 3,
        _ => 2,
    }
}

impl Gpu {
    pub fn ray_tracing(&self) -> ray_tracing_pipeline::Device {
        ray_tracing_pipeline::Device::new(&self.instance, self)
    }

    /// Each group is one general shader, or the shaders of one kind of hit.
    pub fn ray_pipeline(&self, groups: &[Vec<Shader>], recursion: u32, bindings: &Bindings) -> VkResult<RayPipeline> {
        self.cached_ray_pipeline(groups, recursion, bindings, vk::PipelineCache::null())
    }

    pub fn cached_ray_pipeline(
        &self,
        groups: &[Vec<Shader>],
        recursion: u32,
        bindings: &Bindings,
        cache: vk::PipelineCache,
    ) -> VkResult<RayPipeline> {
        let handle = self.ray_pipeline_part(groups, &[], Default::default(), recursion, bindings, cache)?;
        Ok(self.with_tables(handle, groups, bindings))
    }

    /// A library, or a pipeline that links some.
    pub fn ray_pipeline_part(
        &self,
        groups: &[Vec<Shader>],
        libraries: &[vk::Pipeline],
        flags: vk::PipelineCreateFlags,
        recursion: u32,
        bindings: &Bindings,
        cache: vk::PipelineCache,
    ) -> VkResult<vk::Pipeline> {
        let mut indices = 0..;
        let describe = |shaders: &Vec<Shader>| {
            let numbered = Vec::from_iter(shaders.iter().map(|shader| shader.stage).zip(&mut indices));
            let index = |wanted: Stage| {
                numbered.iter().find(|(stage, _)| wanted.contains(*stage)).map_or(vk::SHADER_UNUSED_KHR, |it| it.1)
            };
            let group = vk::RayTracingShaderGroupCreateInfoKHR::default()
                .general_shader(index(Stage::RAYGEN_KHR | Stage::MISS_KHR | Stage::CALLABLE_KHR))
                .closest_hit_shader(index(Stage::CLOSEST_HIT_KHR))
                .any_hit_shader(index(Stage::ANY_HIT_KHR))
                .intersection_shader(index(Stage::INTERSECTION_KHR));
            group.ty(match (group.general_shader, group.intersection_shader) {
                (vk::SHADER_UNUSED_KHR, vk::SHADER_UNUSED_KHR) => GroupType::TRIANGLES_HIT_GROUP,
                (vk::SHADER_UNUSED_KHR, _) => GroupType::PROCEDURAL_HIT_GROUP,
                _ => GroupType::GENERAL,
            })
        };
        let described = Vec::from_iter(groups.iter().map(describe));
        let libraries = vk::PipelineLibraryCreateInfoKHR::default().libraries(libraries);
        let interface = vk::RayTracingPipelineInterfaceCreateInfoKHR::default()
            .max_pipeline_ray_payload_size(128)
            .max_pipeline_ray_hit_attribute_size(32);
        let handle = self.with_stages(&groups.concat(), |stages| {
            let info = vk::RayTracingPipelineCreateInfoKHR::default()
                .flags(flags)
                .stages(stages)
                .groups(&described)
                .max_pipeline_ray_recursion_depth(recursion)
                .library_info(&libraries)
                .library_interface(&interface)
                .layout(bindings.layout);
            // SAFETY: the structures outlive the call.
            let created =
                unsafe { self.ray_tracing().create_ray_tracing_pipelines(Default::default(), cache, &[info], None) };
            Ok(created.map_err(|(_, error)| error)?[0])
        })?;
        Ok(self.keep(Ok(handle)))
    }

    /// `groups` are all those of the pipeline, in its order.
    pub fn with_tables(&self, handle: vk::Pipeline, groups: &[Vec<Shader>], bindings: &Bindings) -> RayPipeline {
        let count = groups.len();
        // SAFETY: the pipeline has this many groups.
        let handles = unsafe {
            self.ray_tracing().get_ray_tracing_shader_group_handles(handle, 0, count as u32, count * HANDLE_BYTES)
        };
        let mut records: [Vec<[u32; RECORD_BYTES / 4]>; 4] = Default::default();
        for (shaders, handle) in groups.iter().zip(handles.unwrap().as_chunks::<HANDLE_BYTES>().0) {
            let table = &mut records[table_of(shaders[0].stage)];
            table.push(bytemuck::cast([bytemuck::cast(*handle), [table.len() as u32; 8]]));
        }
        // A buffer cannot be empty.
        let buffers = records.each_ref().map(|table| self.buffer(&[&table[..], &[[0; _]]].concat()));
        let tables = std::array::from_fn(|index| vk::StridedDeviceAddressRegionKHR {
            device_address: self.address(&buffers[index]),
            stride: RECORD_BYTES as u64,
            size: (records[index].len() * RECORD_BYTES) as u64,
        });
        let pipeline = Pipeline { handle, bind_point: vk::PipelineBindPoint::RAY_TRACING_KHR, bindings: *bindings };
        RayPipeline { pipeline, tables, hit_records: buffers[2] }
    }
}

impl Commands<'_> {
    /// Binds the pipeline too.
    pub fn trace(&self, rays: &RayPipeline, [width, height, depth]: [u32; 3]) {
        self.bind(&rays.pipeline);
        let [generation, miss, hit, callable] = &rays.tables;
        // SAFETY: the command buffer is being recorded.
        unsafe {
            self.gpu.ray_tracing().cmd_trace_rays(self.handle, generation, miss, hit, callable, width, height, depth)
        }
    }
}
