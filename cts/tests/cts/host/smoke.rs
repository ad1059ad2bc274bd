//! The shortest compute job and draw. They also show how the harness is used.

use scoria_cts::*;

#[test]
fn a_compute_job_fills_a_buffer() {
    let gpu = Gpu::new();
    let numbers = gpu.buffer(&[1u32, 2, 3, 4]);
    let shader = Shader::compute(
        "layout(local_size_x = 2) in;
         layout(binding = 0) buffer Numbers { uint numbers[]; };
         void main() { numbers[gl_GlobalInvocationID.x] *= 3; }",
    );
    gpu.compute(&shader, &[numbers.storage()], [2, 1, 1]);
    assert_eq!(numbers.read::<u32>(), [3, 6, 9, 12]);
}

#[test]
fn a_draw_samples_a_texture() {
    let gpu = Gpu::new();
    let texels: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [9, 8, 7, 6]];
    let texture = gpu.image(vk::Format::R8G8B8A8_UNORM, 2, 2);
    gpu.write_image(&texture, &texels);
    let bindings = gpu.bindings(&[texture.sampled(gpu.sampler(&vk::SamplerCreateInfo::default()))]);

    let target = gpu.image(vk::Format::R8G8B8A8_UNORM, 2, 2);
    let pass = Pass::new(2, 2).color(&target, [0.0; 4]);
    let state = Graphics::new([
        Shader::full_screen(),
        Shader::fragment(
            "layout(binding = 0) uniform sampler2D picture;
             layout(location = 0) in vec2 uv;
             layout(location = 0) out vec4 color;
             void main() { color = texture(picture, uv); }",
        ),
    ]);
    gpu.draw(&pass, &gpu.graphics_pipeline(&state, &pass, &bindings).unwrap(), 3);
    assert_eq!(gpu.read_image::<[u8; 4]>(&target), texels);
}
