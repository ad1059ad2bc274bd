//! The steps around the compilation of a pipeline: its cache, its flags, its feedback and its errors.

use super::object::Pipeline;
use super::shader::StageSource;
use crate::ffi::{Allocator, Handle, find, slice_mut};
use ash::vk::{self, PipelineCreateFlags2KHR as Flags, PipelineCreationFeedbackFlags as Feedback};
use scoria_compiler::shader::Shader;
use scoria_compiler::{Error, Result};
use scoria_runtime::descriptor::PipelineLayout;
use scoria_runtime::kernels::{Compilation, FloatMode, Sources, with_compiler_stack};
use std::ffi::c_void;
use std::time::{Duration, Instant};

/// What a kind of pipeline is created from.
pub trait CreateInfo: Sync {
    /// The members that all kinds have.
    fn common(&self) -> (*const c_void, vk::PipelineCreateFlags, vk::PipelineLayout);

    /// A bound on how deeply its shaders' control flow nests. `None` if making it leaves the compiler alone.
    unsafe fn nesting(&self, flags: Flags) -> Option<usize>;

    /// Whether the cache tells the nesting of all its shaders, so that deep ones are kept off the caller's stack.
    unsafe fn can_recall_in_place(&self) -> bool {
        true
    }

    unsafe fn make(&self, build: &Build) -> Result<Pipeline>;
}

/// The creation of one pipeline. Several threads may use it.
pub struct Build<'a> {
    pub compilation: Compilation<'a>,
    subgroup_size: u32,
    pub flags: Flags,
    /// It may be null, or hold anything, if there is no shader to translate.
    layout: vk::PipelineLayout,
}

impl<'a> Build<'a> {
    pub unsafe fn stage(&self, info: &vk::PipelineShaderStageCreateInfo) -> Result<StageSource<'a>> {
        StageSource::new(info, self.subgroup_size)
    }

    pub unsafe fn translate(&self, stage: &StageSource) -> Result<Shader> {
        let no_sets = PipelineLayout::default();
        self.compilation.translate(&stage.source(self.layout.try_get().unwrap_or(&no_sets).bindings()))
    }
}

/// The whole of `vkCreate*Pipelines`.
pub unsafe fn create_all<Info: CreateInfo>(
    device: vk::Device,
    cache: vk::PipelineCache,
    infos: &[Info],
    allocator: Allocator,
    out: *mut vk::Pipeline,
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
            Build { compilation, subgroup_size, flags, layout }
        };
        let nesting = info.nesting(flags);
        let may_compile = !flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
        let build =
            begin(nesting.filter(|_| may_compile).map_or(Sources::Cache, |nesting| Sources::Compiler { nesting }));

        // Starting a thread takes longer than most pipelines take to come from a cache.
        let recall = |_| {
            let _mode = FloatMode::standard();
            info.make(&begin(Sources::ShallowCacheEntries)).ok()
        };
        let made = match nesting {
            None => info.make(&build),
            // The caller's stack may be too small for the compiler, and its floating-point mode would change constants.
            Some(nesting) => (cache.try_get().filter(|_| info.can_recall_in_place()).and_then(recall))
                .map_or_else(|| with_compiler_stack(nesting, || info.make(&build)), Ok),
        };
        let made = made.map_err(refusal).and_then(|pipeline| Handle::new(pipeline, allocator));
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

/// Logs why the compiler failed, and gives the code for it.
pub(super) fn refusal(error: Error) -> vk::Result {
    if error == Error::NotCached {
        return vk::Result::PIPELINE_COMPILE_REQUIRED;
    }
    log::error!("cannot create a pipeline or a shader: {error}");
    match error {
        Error::NoExecutableMemory(_) | Error::NoThread(_) => vk::Result::ERROR_OUT_OF_HOST_MEMORY,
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
