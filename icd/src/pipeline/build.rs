//! The steps around the compilation of a pipeline: its cache, its flags, its feedback and its errors.

use super::Pipeline;
use super::shader::{StageSource, stage_nesting};
use crate::ffi::{Allocator, Handle, VkResult, find, slice, slice_mut};
use ash::vk::{self, PipelineCreateFlags2KHR as Flags, PipelineCreationFeedbackFlags as Feedback};
use scoria_compiler::abi::Bindings;
use scoria_compiler::shader::Shader;
use scoria_compiler::{Error, Result};
use scoria_runtime::kernels::{Compilation, FloatMode, Sources, on_compiler_thread};
use std::ffi::c_void;
use std::thread;
use std::time::{Duration, Instant};

/// The members that all kinds of pipeline are created with.
pub trait CreateInfo: Sync {
    fn common(&self) -> (*const c_void, vk::PipelineCreateFlags, vk::PipelineLayout);

    unsafe fn stages(&self) -> &[vk::PipelineShaderStageCreateInfo<'_>];
}

impl CreateInfo for vk::ComputePipelineCreateInfo<'_> {
    fn common(&self) -> (*const c_void, vk::PipelineCreateFlags, vk::PipelineLayout) {
        (self.p_next, self.flags, self.layout)
    }

    unsafe fn stages(&self) -> &[vk::PipelineShaderStageCreateInfo<'_>] {
        std::slice::from_ref(&self.stage)
    }
}

impl CreateInfo for vk::GraphicsPipelineCreateInfo<'_> {
    fn common(&self) -> (*const c_void, vk::PipelineCreateFlags, vk::PipelineLayout) {
        (self.p_next, self.flags, self.layout)
    }

    unsafe fn stages(&self) -> &[vk::PipelineShaderStageCreateInfo<'_>] {
        slice(self.p_stages, self.stage_count)
    }
}

/// The creation of one pipeline. Several threads may use it.
pub struct Build<'a> {
    pub compilation: Compilation<'a>,
    subgroup_size: u32,
    pub flags: Flags,
    bindings: &'a Bindings,
}

impl<'a> Build<'a> {
    pub unsafe fn stage(&self, info: &vk::PipelineShaderStageCreateInfo) -> Result<StageSource<'a>> {
        StageSource::new(info, self.subgroup_size)
    }

    pub fn translate(&self, stage: &StageSource) -> Result<Shader> {
        self.compilation.translate(&stage.source(self.bindings))
    }
}

/// The whole of `vkCreate*Pipelines`, given what makes one pipeline.
pub unsafe fn create_all<Info: CreateInfo>(
    device: vk::Device,
    cache: vk::PipelineCache,
    infos: &[Info],
    allocator: Allocator,
    out: *mut vk::Pipeline,
    make: impl Fn(&Build, &Info) -> Result<Pipeline> + Sync,
) -> vk::Result {
    let subgroup_size = device.get().subgroup_size;
    let device = &*device.get().runtime;
    let out = slice_mut(out, infos.len() as u32);
    out.fill(vk::Pipeline::null());
    if device.monitor.is_inherited() {
        log::error!("cannot create a pipeline: the device was created before a fork");
        return vk::Result::ERROR_UNKNOWN;
    }
    let mut result = vk::Result::SUCCESS;
    for (info, place) in infos.iter().zip(out) {
        let start = Instant::now();
        let (next, old_flags, layout) = info.common();
        let new_flags = find::<vk::PipelineCreateFlags2CreateInfoKHR>(next);
        let flags = new_flags.map_or(Flags::from_raw(old_flags.as_raw().into()), |info| info.flags);
        let begin = |sources| {
            let compilation = device.kernels.begin(cache.try_get(), sources);
            Build { compilation, subgroup_size, flags, bindings: layout.get().bindings() }
        };
        let nesting = info.stages().iter().map(|stage| stage_nesting(stage)).max().unwrap_or(0);
        let may_compile = !flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
        let build = begin(if may_compile { Sources::Compiler { nesting } } else { Sources::Cache });

        // Starting a thread takes longer than most pipelines take to come from a cache.
        let recalled = cache.try_get().and_then(|_| {
            let _mode = FloatMode::standard();
            make(&begin(Sources::ShallowCacheEntries), info).ok()
        });
        let made = recalled.map_or_else(|| on_own_thread(nesting, || make(&build, info)), Ok);
        let made = made.and_then(|pipeline| Handle::new(pipeline, allocator));
        if let Some(feedback) = find::<vk::PipelineCreationFeedbackCreateInfo>(next) {
            give_feedback(feedback, made.is_ok(), build.compilation.was_cached(), start.elapsed());
        }
        match made {
            Ok(handle) => *place = handle,
            Err(code) => {
                // An error outranks the news that compilation was required.
                result = if result.as_raw() < 0 { result } else { code };
                if build.flags.contains(Flags::EARLY_RETURN_ON_FAILURE) {
                    break;
                }
            }
        }
    }
    result
}

/// The caller's stack may be too small for the compiler, and its floating-point mode would change folded constants.
fn on_own_thread(nesting: usize, make: impl FnOnce() -> Result<Pipeline> + Send) -> VkResult<Pipeline> {
    thread::scope(|scope| {
        let thread = on_compiler_thread(scope, nesting, make).map_err(|error| {
            log::error!("cannot start a thread to compile a pipeline: {error}");
            vk::Result::ERROR_OUT_OF_HOST_MEMORY
        })?;
        thread.join().unwrap_or_else(|_| Err(Error::Internal("a panic".into()))).map_err(refusal)
    })
}

/// Logs why the compiler failed, and gives the code for it.
fn refusal(error: Error) -> vk::Result {
    if error == Error::NotCached {
        return vk::Result::PIPELINE_COMPILE_REQUIRED;
    }
    log::error!("cannot create a pipeline: {error}");
    match error {
        Error::NoExecutableMemory(_) => vk::Result::ERROR_OUT_OF_HOST_MEMORY,
        _ => vk::Result::ERROR_UNKNOWN,
    }
}

/// Stages are compiled together with the fixed function, so they have no feedback of their own.
unsafe fn give_feedback(info: &vk::PipelineCreationFeedbackCreateInfo, made: bool, cached: bool, time: Duration) {
    let flags = match (made, cached) {
        (false, _) => Feedback::empty(),
        (true, false) => Feedback::VALID,
        (true, true) => Feedback::VALID | Feedback::APPLICATION_PIPELINE_CACHE_HIT,
    };
    info.p_pipeline_creation_feedback.write(vk::PipelineCreationFeedback { flags, duration: time.as_nanos() as u64 });
    slice_mut(info.p_pipeline_stage_creation_feedbacks, info.pipeline_stage_creation_feedback_count)
        .fill(vk::PipelineCreationFeedback::default());
}
