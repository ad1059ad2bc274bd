//! Shader objects, and their binaries.
//!
//! The shaders of a draw are linked when it runs, so those that are created together need nothing from each other.

use super::build::refusal;
use super::layout::layout_of;
use super::shader::{StageSource, stage_of};
use crate::device::LogicalDevice;
use crate::ffi::{Allocator, Group, Handle, VkResult, create, entry_points, object, slice, slice_mut};
use ash::vk;
use scoria_compiler::shader::{Shader, Stage};
use scoria_compiler::spirv::most_nesting;
use scoria_compiler::{Error, Result};
use scoria_runtime::command::{Command, CommandBuffer};
use scoria_runtime::kernels::{Compilation, ShaderBinary, with_compiler_stack};
use scoria_runtime::{compute, graphics};
use std::sync::Arc;

pub struct ShaderObject {
    code: ShaderProgram,
    binary: ShaderBinary,
}

enum ShaderProgram {
    Compute(Arc<compute::ComputePipeline>),
    Graphics(Arc<graphics::GraphicsShaderObject>),
}

object!(vk::ShaderEXT => ShaderObject);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_EXT_shader_object {
        PFN_vkCreateShadersEXT(device, count, infos, allocator, out) =>
            create_shaders(device.get(), slice(infos, count), allocator, slice_mut(out, count));
        PFN_vkDestroyShaderEXT(_device, shader, _allocator) => shader.destroy();
        PFN_vkGetShaderBinaryDataEXT(_device, shader, size, out) => save(shader.get(), &mut *size, out.cast());
        PFN_vkCmdBindShadersEXT(commands, count, stages, shaders) =>
            for (index, &stage) in slice(stages, count).iter().enumerate() {
                let shader = slice(shaders, count).get(index).and_then(|shader| shader.try_get());
                bind_shader(commands.get_mut(), stage, shader);
            };
    }
};

/// Stops at the first that fails, and leaves the rest null.
unsafe fn create_shaders(
    device: &LogicalDevice,
    infos: &[vk::ShaderCreateInfoEXT],
    allocator: Allocator,
    out: &mut [vk::ShaderEXT],
) -> VkResult<()> {
    out.fill(vk::ShaderEXT::null());
    if device.runtime.monitor.is_inherited() {
        log::error!("cannot create a shader: the device was created before a fork");
        return Err(vk::Result::ERROR_INITIALIZATION_FAILED);
    }
    infos.iter().zip(out).try_for_each(|(info, place)| {
        let is_binary = info.code_type == vk::ShaderCodeTypeEXT::BINARY;
        create(if is_binary { from_binary(device, info) } else { from_spirv(device, info) }?, allocator, place)
    })
}

unsafe fn code<'a, T>(info: &vk::ShaderCreateInfoEXT) -> &'a [T] {
    slice(info.p_code.cast(), u32::try_from(info.code_size / size_of::<T>()).unwrap_or(u32::MAX))
}

unsafe fn from_spirv(device: &LogicalDevice, info: &vk::ShaderCreateInfoEXT) -> VkResult<ShaderObject> {
    let layout = layout_of(slice(info.p_set_layouts, info.set_layout_count))?;
    let stage = vk::PipelineShaderStageCreateInfo {
        p_next: info.p_next,
        stage: info.stage,
        p_name: info.p_name,
        p_specialization_info: info.p_specialization_info,
        ..Default::default()
    };
    let source = StageSource::with_words(&stage, code(info), device.subgroup_size).map_err(refusal)?;
    let nesting = most_nesting(code(info));
    let kernels = &device.runtime.kernels;
    let translate = |compilation: &Compilation| compilation.translate(&source.source(layout.bindings()));
    let recorded = with_compiler_stack(nesting, || ShaderBinary::record(kernels, nesting, translate, compile));
    recorded.map(|(binary, code)| ShaderObject { code, binary }).map_err(refusal)
}

unsafe fn from_binary(device: &LogicalDevice, info: &vk::ShaderCreateInfoEXT) -> VkResult<ShaderObject> {
    let binary = ShaderBinary::from_bytes(code(info));
    let stage = stage_of(info.stage);
    let compile_if_it_fits = |compilation: &Compilation, shader: Shader| {
        if Some(shader.info.stage) == stage { compile(compilation, shader) } else { Err(Error::NotCached) }
    };
    let kernels = &device.runtime.kernels;
    match with_compiler_stack(binary.nesting(), || binary.replay(kernels, compile_if_it_fits)) {
        Ok(code) => Ok(ShaderObject { code, binary }),
        Err(Error::NotCached) => {
            log::warn!("a shader binary is damaged, or from another stage, version or CPU");
            Err(vk::Result::INCOMPATIBLE_SHADER_BINARY_EXT)
        }
        Err(error) => Err(refusal(error)),
    }
}

fn compile(compilation: &Compilation, shader: Shader) -> Result<ShaderProgram> {
    Ok(match shader.info.stage {
        Stage::Compute => ShaderProgram::Compute(Arc::new(compute::ComputePipeline::new(compilation, &shader)?)),
        _ => ShaderProgram::Graphics(Arc::new(graphics::GraphicsShaderObject::new(shader))),
    })
}

/// A part of a binary is of no use, so it writes all or nothing.
unsafe fn save(shader: &ShaderObject, size: &mut usize, out: *mut u8) -> vk::Result {
    let bytes = shader.binary.to_bytes();
    if !out.is_null() {
        if *size < bytes.len() {
            *size = 0;
            return vk::Result::INCOMPLETE;
        }
        out.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
    }
    *size = bytes.len();
    vk::Result::SUCCESS
}

/// Programs also unbind stages that the device lacks.
pub fn bind_shader(commands: &mut CommandBuffer, stage: vk::ShaderStageFlags, shader: Option<&ShaderObject>) {
    match (stage_of(stage), shader.map(|shader| &shader.code)) {
        (_, Some(ShaderProgram::Compute(pipeline))) => commands.push(Command::ComputePipeline(pipeline.clone())),
        (None | Some(Stage::Compute), _) => {}
        (Some(stage), Some(ShaderProgram::Graphics(object))) => commands.graphics.bind_shader(stage, Some(object)),
        (Some(stage), None) => commands.graphics.bind_shader(stage, None),
    }
}
