//! The creation of pipelines: caches, flags and feedback.

use super::{add, adding_shader};
use scoria_cts::*;
use vk::{PipelineCreateFlags as Flags, PipelineCreationFeedbackFlags as Feedback};

/// Creates a pipeline from an inline module, and runs it. Gives whether it came from the cache.
fn create_and_run(gpu: &Gpu, cache: vk::PipelineCache, flags: Flags) -> Result<bool, vk::Result> {
    let shader = adding_shader();
    let total = gpu.buffer(&[1u32]);
    let bindings = gpu.bindings(&[total.storage()]);
    let mut module = vk::ShaderModuleCreateInfo::default().code(&shader.words);
    let stage = vk::PipelineShaderStageCreateInfo::default().stage(shader.stage).name(c"main").push_next(&mut module);
    let mut feedback = vk::PipelineCreationFeedback::default();
    let mut request = vk::PipelineCreationFeedbackCreateInfo::default().pipeline_creation_feedback(&mut feedback);
    let info = vk::ComputePipelineCreateInfo::default()
        .flags(flags)
        .stage(stage)
        .layout(bindings.layout)
        .push_next(&mut request);
    let handle = unsafe { gpu.create_compute_pipelines(cache, &[info], None) }.map_err(|(_, code)| code)?[0];
    let pipeline = Pipeline { handle: gpu.keep(Ok(handle)), bind_point: vk::PipelineBindPoint::COMPUTE, bindings };
    gpu.run(|commands| add(commands, &pipeline, 2));
    assert_eq!(total.read::<u32>(), [3]);
    assert!(feedback.flags.contains(Feedback::VALID) && feedback.duration > 0);
    Ok(feedback.flags.contains(Feedback::APPLICATION_PIPELINE_CACHE_HIT))
}

fn warm_data() -> Vec<u8> {
    let gpu = Gpu::new();
    let cache = gpu.pipeline_cache(&[]);
    assert_eq!(
        create_and_run(&gpu, cache, Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED),
        Err(vk::Result::PIPELINE_COMPILE_REQUIRED)
    );
    assert_eq!(create_and_run(&gpu, cache, Flags::empty()), Ok(false));
    gpu.cache_data(cache)
}

#[test]
fn saved_and_merged_data_spares_another_device_the_compilation() {
    let data = warm_data();
    let gpu = Gpu::new();
    let properties = gpu.instance.properties();
    assert_eq!(data[..16], *bytemuck::bytes_of(&[32, 1, properties.vendor_id, properties.device_id]));
    assert_eq!(data[16..32], properties.pipeline_cache_uuid);
    let merged = gpu.pipeline_cache(&[]);
    unsafe { gpu.merge_pipeline_caches(merged, &[gpu.pipeline_cache(&data)]) }.unwrap();
    assert_eq!(create_and_run(&gpu, merged, Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED), Ok(true));
}

#[test]
fn data_with_a_foreign_header_is_ignored() {
    let data = warm_data();
    let gpu = Gpu::unvalidated();
    for byte in [0, 4, 8, 12, 31] {
        let mut foreign = data.clone();
        foreign[byte] ^= 1;
        assert_eq!(create_and_run(&gpu, gpu.pipeline_cache(&foreign), Flags::empty()), Ok(false));
    }
}

#[test]
fn a_failure_stops_the_later_pipelines_only_on_request() {
    let gpu = Gpu::new();
    let layout = gpu.bindings(&[gpu.buffer(&[0u32]).storage()]).layout;
    for (extra, last_is_made) in [(Flags::empty(), true), (Flags::EARLY_RETURN_ON_FAILURE, false)] {
        let created = gpu.with_stages(&[adding_shader()], |stages| {
            let info = vk::ComputePipelineCreateInfo::default().stage(stages[0]).layout(layout);
            let infos = [info.flags(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED | extra), info];
            Ok(unsafe { gpu.create_compute_pipelines(vk::PipelineCache::null(), &infos, None) }.unwrap_err())
        });
        let (handles, code) = created.unwrap();
        let made: Vec<_> = handles.iter().map(|&handle| gpu.keep(Ok(handle)) != vk::Pipeline::null()).collect();
        assert_eq!((code, made), (vk::Result::PIPELINE_COMPILE_REQUIRED, vec![false, last_is_made]));
    }
}
