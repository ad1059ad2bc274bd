//! Ray pipelines, and the commands that launch them.

use super::deferred::finished;
use crate::buffer::unbounded;
use crate::ffi::{Group, Handle, VkResult, entry_points, slice};
use crate::pipeline::{Build, CreateInfo, Pipeline, create_all, stage_nesting};
use ash::vk::{self, PipelineCreateFlags2KHR as Flags, StridedDeviceAddressRegionKHR as Region};
use scoria_compiler::Result;
use scoria_compiler::abi::rays::RayFlags;
use scoria_runtime::rays::{Arguments, HANDLE_BYTES, RayPipeline, RayShader};
use scoria_runtime::span::Span;
use std::ffi::c_void;
use std::sync::Arc;

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_KHR_ray_tracing_pipeline {
        PFN_vkCreateRayTracingPipelinesKHR(device, operation, cache, count, infos, allocator, out) =>
            finished(operation, create_all(device, cache, slice(infos, count), allocator, out));
        PFN_vkGetRayTracingShaderGroupHandlesKHR(_device, pipeline, first, count, bytes, out) =>
            write_handles(pipeline.get(), first, count, Span::new(out as u64, bytes as u64));
        // A handle depends only on its shaders, so it is the same in a replay.
        PFN_vkGetRayTracingCaptureReplayShaderGroupHandlesKHR(_device, pipeline, first, count, bytes, out) =>
            write_handles(pipeline.get(), first, count, Span::new(out as u64, bytes as u64));
        // Each level of shaders gets the memory that it needs, so there is no stack for a program to size.
        PFN_vkGetRayTracingShaderGroupStackSizeKHR(_device, _pipeline, _group, _shader) => 0u64;
        PFN_vkCmdSetRayTracingPipelineStackSizeKHR(_commands, _bytes) => ();
        PFN_vkCmdTraceRaysKHR(commands, generation, miss, hit, callable, width, height, depth) => {
            let tables = tables([generation, miss, hit, callable]);
            commands.get_mut().trace(Arguments::Direct(vk::TraceRaysIndirectCommand2KHR { width, height, depth, ..tables }))
        };
        PFN_vkCmdTraceRaysIndirectKHR(commands, generation, miss, hit, callable, size) =>
            commands.get_mut().trace(Arguments::IndirectSize(tables([generation, miss, hit, callable]), unbounded(size)));
    }
    VK_KHR_ray_tracing_maintenance1 {
        PFN_vkCmdTraceRaysIndirect2KHR(commands, address) => commands.get_mut().trace(Arguments::Indirect(unbounded(address)));
    }
};

impl CreateInfo for vk::RayTracingPipelineCreateInfoKHR<'_> {
    fn common(&self) -> (*const c_void, vk::PipelineCreateFlags, vk::PipelineLayout) {
        (self.p_next, self.flags, self.layout)
    }

    unsafe fn nesting(&self, _: Flags) -> Option<usize> {
        slice(self.p_stages, self.stage_count).iter().map(|stage| stage_nesting(stage)).max()
    }

    unsafe fn make(&self, build: &Build) -> Result<Pipeline> {
        let sources = slice(self.p_stages, self.stage_count).iter().map(|stage| build.stage(stage));
        let compile = |source: &_| Ok(Arc::new(RayShader::new(&build.compilation, &build.translate(source)?)?));
        let shaders = build.compilation.map(&sources.collect::<Result<Vec<_>>>()?, &compile)?;
        let skips = [
            (Flags::RAY_TRACING_SKIP_TRIANGLES, RayFlags::SKIP_TRIANGLES),
            (Flags::RAY_TRACING_SKIP_AABBS, RayFlags::SKIP_BOXES),
        ];
        let flags = skips.into_iter().filter(|&(flag, _)| build.flags.contains(flag)).map(|(_, skip)| skip.0).sum();
        let mut pipeline = RayPipeline::new(shaders, self.max_pipeline_ray_recursion_depth, RayFlags(flags));
        for group in slice(self.p_groups, self.group_count) {
            let indices = match group.ty {
                vk::RayTracingShaderGroupTypeKHR::GENERAL => &[group.general_shader][..],
                _ => &[group.closest_hit_shader, group.any_hit_shader, group.intersection_shader],
            };
            pipeline.add_group(indices.iter().copied().filter(|&index| index != vk::SHADER_UNUSED_KHR))?;
        }
        let libraries =
            self.p_library_info.as_ref().map_or(&[][..], |list| slice(list.p_libraries, list.library_count));
        for library in libraries {
            if let Some(Pipeline::Rays(library)) = library.try_get() {
                pipeline.link(library);
            }
        }
        Ok(Pipeline::Rays(Arc::new(pipeline)))
    }
}

fn write_handles(pipeline: &Pipeline, first: u32, count: u32, out: Span) -> VkResult<()> {
    for index in 0..count as usize {
        let handle =
            if let Pipeline::Rays(pipeline) = pipeline { pipeline.handle(first as usize + index) } else { None };
        let Some(handle) = handle else {
            log::error!("the pipeline has no shader group {}", first as usize + index);
            return Err(vk::Result::ERROR_UNKNOWN);
        };
        out.write((index * HANDLE_BYTES) as u64, handle);
    }
    Ok(())
}

unsafe fn tables(regions: [*const Region; 4]) -> vk::TraceRaysIndirectCommand2KHR {
    let [generation, miss, hit, callable] = regions.map(|region| region.as_ref().copied().unwrap_or_default());
    vk::TraceRaysIndirectCommand2KHR {
        raygen_shader_record_address: generation.device_address,
        raygen_shader_record_size: generation.size,
        miss_shader_binding_table_address: miss.device_address,
        miss_shader_binding_table_size: miss.size,
        miss_shader_binding_table_stride: miss.stride,
        hit_shader_binding_table_address: hit.device_address,
        hit_shader_binding_table_size: hit.size,
        hit_shader_binding_table_stride: hit.stride,
        callable_shader_binding_table_address: callable.device_address,
        callable_shader_binding_table_size: callable.size,
        callable_shader_binding_table_stride: callable.stride,
        ..Default::default()
    }
}
