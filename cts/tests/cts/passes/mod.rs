//! Render passes, draws and queries.
//!
//! Most tests paint numbers on a row of pixels, so that a whole picture fits in an assertion.

mod draws;
mod queries;
mod render_passes;
mod rendering;
mod state;

use scoria_cts::*;

const WIDTH: u32 = 4;
const FORMAT: vk::Format = vk::Format::R32_SFLOAT;
/// What a row holds before any pass.
const OLD: f32 = -1.0;

/// A row of pixels in each layer.
fn rows(gpu: &Gpu, layers: u32) -> Image {
    let image = gpu.image_with(image_info(FORMAT, WIDTH, 1).array_layers(layers));
    gpu.write_image(&image, &vec![OLD; (WIDTH * layers) as usize]);
    image
}

fn pass_on(image: &Image, clear: f32) -> Pass {
    Pass::new(WIDTH, 1).color(image, [clear; 4])
}

fn columns(range: std::ops::Range<u32>) -> vk::Rect2D {
    let extent = vk::Extent2D { width: range.len() as u32, height: 1 };
    vk::Rect2D { offset: vk::Offset2D { x: range.start as i32, y: 0 }, extent }
}

/// Paints `expression` inside the dynamic scissor. It may use `pushed`, and whatever `declarations` adds.
fn painter<'a>(declarations: &str, expression: &str) -> Graphics<'a> {
    let fragment = Shader::fragment(&format!(
        "#extension GL_EXT_multiview : require
         layout(push_constant) uniform Push {{ float pushed; }};
         layout(location = 0) out float color;
         {declarations}
         void main() {{ color = {expression}; }}"
    ));
    Graphics { dynamic: vec![vk::DynamicState::SCISSOR], ..Graphics::new([Shader::full_screen(), fragment]) }
}

fn pipeline(gpu: &Gpu, state: &Graphics, pass: &Pass) -> Pipeline {
    gpu.graphics_pipeline(state, pass, &gpu.bindings(&[])).unwrap()
}

/// One draw of a [`painter`].
fn paint(commands: &Commands, pipeline: &Pipeline, range: std::ops::Range<u32>, pushed: f32) {
    commands.bind(pipeline);
    // SAFETY: the command buffer is being recorded.
    unsafe { commands.gpu.cmd_set_scissor(commands.handle, 0, &[columns(range)]) };
    commands.push(pipeline, &[pushed]);
    commands.draw(3, 1);
}
