//! Vertex input state, from a pipeline or from a command.

use super::recording::within;
use crate::ffi::{Group, Handle, entry_points, find, slice};
use ash::vk;
use scoria_compiler::Result;
use scoria_runtime::graphics::Recorder;
use scoria_runtime::state::{MAX_VERTEX_BINDINGS, VertexAttribute};

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_EXT_vertex_input_dynamic_state | VK_EXT_shader_object {
        PFN_vkCmdSetVertexInputEXT(commands, binding_count, bindings, attribute_count, attributes) =>
            set(&mut commands.get_mut().graphics, slice(bindings, binding_count), slice(attributes, attribute_count))
                .unwrap_or_else(|error| log::error!("vertex input is not set: {error}"));
    }
};

#[derive(Default)]
pub struct VertexInputDescription {
    pub attributes: Vec<VertexAttribute>,
    pub strides: [u32; MAX_VERTEX_BINDINGS],
    /// `None` for a binding that advances by vertex.
    divisors: [Option<u32>; MAX_VERTEX_BINDINGS],
}

impl VertexInputDescription {
    pub unsafe fn of_pipeline(info: &vk::PipelineVertexInputStateCreateInfo) -> Result<VertexInputDescription> {
        let divisors = find::<vk::PipelineVertexInputDivisorStateCreateInfoKHR>(info.p_next)
            .map_or(&[][..], |info| slice(info.p_vertex_binding_divisors, info.vertex_binding_divisor_count));
        let mut input = VertexInputDescription::default();
        for it in slice(info.p_vertex_binding_descriptions, info.vertex_binding_description_count) {
            let divisor = divisors.iter().find(|divisor| divisor.binding == it.binding).map_or(1, |it| it.divisor);
            input.add_binding(it.binding, it.stride, it.input_rate, divisor)?;
        }
        for it in slice(info.p_vertex_attribute_descriptions, info.vertex_attribute_description_count) {
            input.add_attribute(it.location, it.binding, it.format, it.offset)?;
        }
        Ok(input)
    }

    fn add_binding(&mut self, binding: u32, stride: u32, rate: vk::VertexInputRate, divisor: u32) -> Result<()> {
        let binding = binding_index(binding)?;
        self.strides[binding] = stride;
        self.divisors[binding] = (rate == vk::VertexInputRate::INSTANCE).then_some(divisor);
        Ok(())
    }

    /// The bindings come first.
    fn add_attribute(&mut self, location: u32, binding: u32, format: vk::Format, offset: u32) -> Result<()> {
        let binding = binding_index(binding)?;
        self.attributes.push(VertexAttribute { location, binding, format, offset, divisor: self.divisors[binding] });
        Ok(())
    }
}

fn binding_index(binding: u32) -> Result<usize> {
    within(binding as usize, MAX_VERTEX_BINDINGS, "vertex binding")
}

fn set(
    recorder: &mut Recorder,
    bindings: &[vk::VertexInputBindingDescription2EXT],
    attributes: &[vk::VertexInputAttributeDescription2EXT],
) -> Result<()> {
    let mut input = VertexInputDescription { strides: recorder.state().strides, ..VertexInputDescription::default() };
    bindings.iter().try_for_each(|it| input.add_binding(it.binding, it.stride, it.input_rate, it.divisor))?;
    attributes.iter().try_for_each(|it| input.add_attribute(it.location, it.binding, it.format, it.offset))?;
    recorder.state().strides = input.strides;
    recorder.fixed_state().attributes = input.attributes;
    Ok(())
}
