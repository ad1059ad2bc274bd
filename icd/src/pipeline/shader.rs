//! Shader modules, and the stages that name them.

use crate::ffi::{Allocator, Group, Handle, VkResult, create, entry_points, find, object, slice};
use ash::vk::{self, ShaderStageFlags as Flags};
use scoria_compiler::abi::{Bindings, SUBGROUP_SIZES};
use scoria_compiler::shader::Stage;
use scoria_compiler::spirv::{Source, most_nesting};
use scoria_compiler::{Error, Result};
use std::ffi::CStr;

pub const GRAPHICS_STAGES: Flags =
    Flags::from_raw(Flags::ALL_GRAPHICS.as_raw() | Flags::TASK_EXT.as_raw() | Flags::MESH_EXT.as_raw());
/// Their bits lie together, from generation to callable shaders.
pub const RAY_STAGES: Flags = Flags::from_raw(2 * Flags::CALLABLE_KHR.as_raw() - Flags::RAYGEN_KHR.as_raw());

// A module is only its words. They are checked when a pipeline uses them.
object!(vk::ShaderModule => Vec<u32>);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateShaderModule(_device, info, allocator, out) => create_module(words(&*info), allocator, out);
        PFN_vkDestroyShaderModule(_device, module, _allocator) => module.destroy();
    }
};

unsafe fn create_module(words: &[u32], allocator: Allocator, out: *mut vk::ShaderModule) -> VkResult<()> {
    let mut module = Vec::new();
    module.try_reserve_exact(words.len()).map_err(|_| vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
    module.extend_from_slice(words);
    create(module, allocator, out)
}

unsafe fn words<'a>(info: &vk::ShaderModuleCreateInfo) -> &'a [u32] {
    slice(info.p_code, u32::try_from(info.code_size / size_of::<u32>()).unwrap_or(u32::MAX))
}

pub struct StageSource<'a> {
    pub stage: Stage,
    words: &'a [u32],
    entry_point: &'a str,
    specialization: Vec<(u32, u64)>,
    subgroup_size: u32,
}

/// The module that a stage names, or that it carries.
unsafe fn stage_words<'a>(info: &vk::PipelineShaderStageCreateInfo) -> Option<&'a [u32]> {
    let inline = || find::<vk::ShaderModuleCreateInfo>(info.p_next).map(|module| words(module));
    info.module.try_get().map(Vec::as_slice).or_else(inline)
}

/// A bound on how deeply the stage's control flow nests.
pub unsafe fn stage_nesting(info: &vk::PipelineShaderStageCreateInfo) -> usize {
    stage_words(info).map_or(0, most_nesting)
}

/// `None` for a stage that the device lacks.
pub(super) fn stage_of(flag: Flags) -> Option<Stage> {
    Some(match flag {
        Flags::VERTEX => Stage::Vertex,
        Flags::TESSELLATION_CONTROL => Stage::TessControl,
        Flags::TESSELLATION_EVALUATION => Stage::TessEvaluation,
        Flags::GEOMETRY => Stage::Geometry,
        Flags::FRAGMENT => Stage::Fragment,
        Flags::COMPUTE => Stage::Compute,
        Flags::TASK_EXT => Stage::Task,
        Flags::MESH_EXT => Stage::Mesh,
        Flags::RAYGEN_KHR => Stage::RayGeneration,
        Flags::INTERSECTION_KHR => Stage::Intersection,
        Flags::ANY_HIT_KHR => Stage::AnyHit,
        Flags::CLOSEST_HIT_KHR => Stage::ClosestHit,
        Flags::MISS_KHR => Stage::Miss,
        Flags::CALLABLE_KHR => Stage::Callable,
        _ => return None,
    })
}

impl<'a> StageSource<'a> {
    pub(super) unsafe fn new(
        info: &vk::PipelineShaderStageCreateInfo,
        default_subgroup_size: u32,
    ) -> Result<StageSource<'a>> {
        let words = stage_words(info).ok_or_else(|| Error::Invalid("a stage has no module".into()))?;
        StageSource::with_words(info, words, default_subgroup_size)
    }

    pub(super) unsafe fn with_words(
        info: &vk::PipelineShaderStageCreateInfo,
        words: &'a [u32],
        default_subgroup_size: u32,
    ) -> Result<StageSource<'a>> {
        let stage = stage_of(info.stage).ok_or_else(|| Error::Unsupported(format!("the stage {:?}", info.stage)))?;
        let required = find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>(info.p_next);
        let subgroup_size = required.map_or(default_subgroup_size, |required| required.required_subgroup_size);
        if !subgroup_size.is_power_of_two() || !SUBGROUP_SIZES.contains(&subgroup_size) {
            return Err(Error::Unsupported(format!("subgroups of {subgroup_size} invocations")));
        }
        let name = CStr::from_ptr(info.p_name).to_str();
        Ok(StageSource {
            stage,
            subgroup_size,
            words,
            entry_point: name.map_err(|_| Error::Invalid("the entry point's name is not UTF-8".into()))?,
            specialization: info.p_specialization_info.as_ref().map_or(Ok(Vec::new()), |info| constants(info))?,
        })
    }

    pub(super) fn source<'b>(&'b self, bindings: &'b Bindings) -> Source<'b> {
        let StageSource { stage, words, entry_point, ref specialization, subgroup_size } = *self;
        Source { words, stage, entry_point, specialization, bindings, subgroup_size }
    }
}

unsafe fn constants(info: &vk::SpecializationInfo) -> Result<Vec<(u32, u64)>> {
    let data = slice(info.p_data.cast::<u8>(), info.data_size as u32);
    let constant = |entry: &vk::SpecializationMapEntry| {
        let id = entry.constant_id;
        let bytes = data.get(entry.offset as usize..).and_then(|rest| rest.get(..entry.size));
        let bytes =
            bytes.ok_or_else(|| Error::Invalid(format!("specialisation constant {id} lies outside its data")))?;
        Ok((id, bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))))
    };
    slice(info.p_map_entries, info.map_entry_count).iter().map(constant).collect()
}
