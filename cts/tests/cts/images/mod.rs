//! Formats, sampling and transfers.

mod compressed;
mod cubes;
mod formats;
mod reference;
#[cfg(unix)]
mod residency;
mod sampling;
mod storage;
mod transfers;
mod upright;
mod views;
mod ycbcr;

use bytemuck::Pod;
use scoria_cts::*;

const RGBA8: vk::Format = vk::Format::R8G8B8A8_UNORM;
const RGBA32F: vk::Format = vk::Format::R32G32B32A32_SFLOAT;

/// Gives `expression` for each input `p`, a `vec4`. `declaration` is that of binding 0.
fn evaluate(gpu: &Gpu, declaration: &str, binding: Binding, expression: &str, inputs: &[[f32; 4]]) -> Vec<[f32; 4]> {
    let values = gpu.buffer(inputs);
    let shader = Shader::compute(&format!(
        "#extension GL_EXT_shader_image_load_formatted : require
         layout(local_size_x = 16) in;
         layout(binding = 0) {declaration};
         layout(binding = 1) buffer Values {{ vec4 values[]; }};
         void main() {{
             uint i = gl_GlobalInvocationID.x;
             if (i >= values.length()) return;
             vec4 p = values[i];
             values[i] = vec4({expression});
         }}"
    ));
    gpu.compute(&shader, &[binding, values.storage()], [inputs.len().div_ceil(16) as u32, 1, 1]);
    values.read()
}

/// The position of each texel of a 2D image, as an input.
fn positions(width: u32, height: u32) -> Vec<[f32; 4]> {
    (0..width * height).map(|index| [(index % width) as f32, (index / width) as f32, 0.0, 0.0]).collect()
}

/// Every texel of a 2D image, as a shader sees it.
fn fetch_all(gpu: &Gpu, image: &Image) -> Vec<[f32; 4]> {
    let (binding, inputs) =
        (image.sampled(gpu.sampler(&Default::default())), positions(image.extent.width, image.extent.height));
    evaluate(gpu, "uniform sampler2D picture", binding, "texelFetch(picture, ivec2(p), 0)", &inputs)
}

fn filled<T: Pod>(gpu: &Gpu, info: vk::ImageCreateInfo, texels: &[T]) -> Image {
    let image = gpu.image_with(info);
    gpu.write_image(&image, texels);
    image
}

fn linear_sampler() -> vk::SamplerCreateInfo<'static> {
    vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR).min_filter(vk::Filter::LINEAR)
}

#[track_caller]
fn assert_close(actual: &[[f32; 4]], expected: &[[f32; 4]], tolerance: f32, what: impl std::fmt::Debug) {
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        let is_close = actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() <= tolerance);
        assert!(is_close, "{what:?}: value {index} is {actual:?}, not {expected:?}");
    }
}
