//! Pipelines in parts: libraries, dynamic state and shader objects.

mod dynamic_state;
mod libraries;
mod same_picture;
mod shader_objects;

use scoria_cts::*;

const FORMAT: vk::Format = vk::Format::R32_SFLOAT;

/// Writes `expression` to the first attachment.
fn painter(declarations: &str, expression: &str) -> Shader {
    Shader::fragment(&format!(
        "#extension GL_EXT_multiview : require
         layout(location = 0) out float color;
         {declarations}
         void main() {{ color = {expression}; }}"
    ))
}

/// Covers the viewport, and hands on `expression` as the `value` of [`passes_value`].
fn gives_value(declarations: &str, expression: &str) -> Shader {
    Shader::vertex(&format!(
        "#extension GL_EXT_multiview : require
         layout(location = 0) flat out float value;
         {declarations}
         void main() {{
             value = {expression};
             gl_Position = vec4(vec2(gl_VertexIndex << 1 & 2, gl_VertexIndex & 2) * 2 - 1, 0, 1);
         }}"
    ))
}

fn passes_value(declarations: &str, expression: &str) -> Shader {
    painter(&format!("layout(location = 0) flat in float value; {declarations}"), expression)
}

/// Draws a triangle into one pixel of a row. The scissor and its count must be dynamic.
fn paint(commands: &Commands, column: i32) {
    let pixel = vk::Rect2D { offset: vk::Offset2D { x: column, y: 0 }, extent: vk::Extent2D { width: 1, height: 1 } };
    // SAFETY: the command buffer is being recorded.
    unsafe { commands.gpu.cmd_set_scissor_with_count(commands.handle, &[pixel]) };
    commands.draw(3, 1);
}

/// A pipeline with these shaders that leaves all its state to commands.
fn all_dynamic(gpu: &Gpu, state: &Graphics, pass: &Pass) -> Pipeline {
    let mut blank = Graphics::new(state.shaders.clone()).topology(state.assembly.topology);
    blank.dynamic = ALL_DYNAMIC_STATES.into();
    blank.tessellation.patch_control_points = state.tessellation.patch_control_points.min(1);
    gpu.graphics_pipeline(&blank, pass, &gpu.bindings(&[])).unwrap()
}
