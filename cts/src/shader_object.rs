//! Shader objects.

use ash::{ext::shader_object, prelude::VkResult, vk};

use crate::{Bindings, Commands, Gpu, Shader};

/// It is destroyed on drop.
pub struct ShaderObject<'a> {
    gpu: &'a Gpu,
    pub stage: vk::ShaderStageFlags,
    pub handle: vk::ShaderEXT,
}

impl Gpu {
    /// The functions of `VK_EXT_shader_object`, which include those that set any state.
    pub fn shader_objects(&self) -> shader_object::Device {
        shader_object::Device::new(&self.instance, self)
    }

    pub fn shader_object(&self, shader: &Shader, bindings: &Bindings) -> ShaderObject<'_> {
        let constants = vk::SpecializationInfo::default().map_entries(&shader.constants).data(&shader.constant_data);
        let info = vk::ShaderCreateInfoEXT::default()
            .stage(shader.stage)
            .code_type(vk::ShaderCodeTypeEXT::SPIRV)
            .code(bytemuck::cast_slice(&shader.words))
            .name(&shader.entry)
            .specialization_info(&constants);
        self.create_shader(info, bindings).expect("cannot create the shader")
    }

    pub fn shader_from_binary(
        &self,
        stage: vk::ShaderStageFlags,
        binary: &[u8],
        bindings: &Bindings,
    ) -> VkResult<ShaderObject<'_>> {
        let mut aligned = vec![0u128; binary.len().div_ceil(size_of::<u128>())];
        let code = &mut bytemuck::cast_slice_mut(&mut aligned)[..binary.len()];
        code.copy_from_slice(binary);
        let info = vk::ShaderCreateInfoEXT::default().stage(stage).code_type(vk::ShaderCodeTypeEXT::BINARY).code(code);
        self.create_shader(info, bindings)
    }

    fn create_shader(&self, info: vk::ShaderCreateInfoEXT, bindings: &Bindings) -> VkResult<ShaderObject<'_>> {
        use vk::ShaderStageFlags as Stage;
        let next_stage = match info.stage {
            Stage::VERTEX => Stage::TESSELLATION_CONTROL | Stage::GEOMETRY | Stage::FRAGMENT,
            Stage::TESSELLATION_CONTROL => Stage::TESSELLATION_EVALUATION,
            Stage::TESSELLATION_EVALUATION => Stage::GEOMETRY | Stage::FRAGMENT,
            Stage::GEOMETRY => Stage::FRAGMENT,
            _ => Stage::empty(),
        };
        let sets = [bindings.set_layout];
        let push_constants = [vk::PushConstantRange { stage_flags: Stage::ALL, offset: 0, size: 128 }];
        let info = info.next_stage(next_stage).set_layouts(&sets).push_constant_ranges(&push_constants);
        // SAFETY: the structures outlive the call.
        let handles = unsafe { self.shader_objects().create_shaders(&[info], None) }.map_err(|(_, error)| error)?;
        Ok(ShaderObject { gpu: self, stage: info.stage, handle: handles[0] })
    }
}

impl ShaderObject<'_> {
    pub fn binary(&self) -> Vec<u8> {
        // SAFETY: the shader belongs to this device.
        unsafe { self.gpu.shader_objects().get_shader_binary_data(self.handle) }.unwrap()
    }
}

impl Drop for ShaderObject<'_> {
    fn drop(&mut self) {
        // SAFETY: each run has ended by the time it returns.
        unsafe { self.gpu.shader_objects().destroy_shader(self.handle, None) }
    }
}

impl Commands<'_> {
    /// Binds these shaders, and none to the other stages.
    pub fn bind_shaders(&self, shaders: &[&ShaderObject]) {
        let stages = [0, 1, 2, 3, 4, 5].map(|bit| vk::ShaderStageFlags::from_raw(1 << bit));
        let handle_of = |stage| shaders.iter().find(|shader| shader.stage == stage).map(|shader| shader.handle);
        let handles = stages.map(|stage| handle_of(stage).unwrap_or_default());
        // SAFETY: the command buffer is being recorded.
        unsafe { self.gpu.shader_objects().cmd_bind_shaders(self.handle, &stages, &handles) }
    }
}
