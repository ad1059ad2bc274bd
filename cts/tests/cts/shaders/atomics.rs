//! Atomics on floats, on halves and on 64-bit texels.

use super::EXTENSIONS;
use scoria_cts::*;

fn shader(body: &str) -> Shader {
    Shader::compute(&format!(
        "{EXTENSIONS}
         #extension GL_EXT_shader_atomic_float : require
         #extension GL_EXT_shader_atomic_float2 : require
         #extension GL_EXT_shader_atomic_int64 : require
         #extension GL_EXT_shader_image_int64 : require
         layout(local_size_x = 32) in;
         {body}"
    ))
}

#[test]
fn float_extremes_prefer_numbers_to_nans() {
    let gpu = Gpu::new();
    let extremes = gpu.buffer(&[f32::NAN, -1000.0]);
    let image = gpu.image(vk::Format::R32_SFLOAT, 1, 1);
    gpu.write_image(&image, &[0f32]);
    let shader = shader(
        "layout(binding = 0) buffer Extremes { float least, most; };
         layout(binding = 1, r32f) uniform image2D texel;
         void main() {
             uint i = gl_GlobalInvocationID.x;
             float x = i == 9 ? uintBitsToFloat(0x7fc00000) : float(i) - 20.5;
             atomicMin(least, x), atomicMax(most, x), imageAtomicMin(texel, ivec2(0), x);
         }",
    );
    gpu.compute(&shader, &[extremes.storage(), image.storage()], [4, 1, 1]);
    assert_eq!((extremes.read::<f32>(), gpu.read_image::<f32>(&image)), (vec![-20.5, 106.5], vec![-20.5]));
}

#[test]
fn halves_that_share_a_word_are_updated_apart_up_to_the_end_of_their_binding() {
    let gpu = Gpu::new();
    let halves = gpu.buffer(&[0u16, 0, 0, 0x1234]);
    let shader = shader(
        "layout(binding = 0) buffer Halves { float16_t halves[]; };
         void main() {
             uint i = gl_GlobalInvocationID.x;
             atomicAdd(halves[0], 1.0hf), atomicMin(halves[1], -float16_t(i)), atomicAdd(halves[2 + i % 2], 0.5hf);
         }",
    );
    gpu.compute(&shader, &[Binding::buffer(vk::DescriptorType::STORAGE_BUFFER, halves.handle, 0, 6)], [4, 1, 1]);
    // 128, -127 and 32.
    assert_eq!(halves.read::<u16>(), [0x5800, 0xd7f0, 0x5000, 0x1234]);
}

#[test]
fn texels_of_64_bits_carry_between_their_halves() {
    let gpu = Gpu::new();
    let image = gpu.image(vk::Format::R64_UINT, 4, 1);
    gpu.write_image(&image, &[0u64, 7 << 32 | 1, 0, 5 << 40]);
    let shader = shader(
        "layout(binding = 0, r64ui) uniform u64image2D texels;
         void main() {
             imageAtomicAdd(texels, ivec2(0, 0), 0xf0000000ul);
             if (gl_GlobalInvocationID.x != 3) return;
             uint64_t old = imageAtomicCompSwap(texels, ivec2(1, 0), 0x700000001ul, 0x900000002ul);
             imageStore(texels, ivec2(2, 0), u64vec4(old + imageLoad(texels, ivec2(3, 0)).x));
         }",
    );
    gpu.compute(&shader, &[image.storage()], [2, 1, 1]);
    assert_eq!(gpu.read_image::<u64>(&image), [64 * 0xf000_0000, 9 << 32 | 2, 5 << 40 | 7 << 32 | 1, 5 << 40]);
}
