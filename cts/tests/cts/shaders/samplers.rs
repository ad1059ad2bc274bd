//! Separate images and samplers.

use scoria_cts::*;

fn depth_image(gpu: &Gpu, depth: f32) -> Binding {
    let image = gpu.image(vk::Format::D32_SFLOAT, 1, 1);
    gpu.write_image(&image, &[depth]);
    image.texture()
}

fn comparing(gpu: &Gpu, compare: vk::CompareOp) -> Binding {
    Binding::sampler(gpu.sampler(&vk::SamplerCreateInfo::default().compare_enable(true).compare_op(compare)))
}

#[test]
fn the_instruction_decides_whether_depth_is_compared() {
    let gpu = Gpu::new();
    let shader = Shader::compute(
        "layout(binding = 0) uniform texture2D depth;
         layout(binding = 1) uniform samplerShadow less;
         layout(binding = 2) uniform sampler plain;
         layout(binding = 3) buffer Results { vec4 results; };
         void main() {
             results = vec4(textureLod(sampler2DShadow(depth, less), vec3(0.5, 0.5, 0.2), 0),
                            textureLod(sampler2DShadow(depth, less), vec3(0.5, 0.5, 0.3), 0),
                            textureGather(sampler2DShadow(depth, less), vec2(0.5), 0.2).w,
                            textureLod(sampler2D(depth, plain), vec2(0.5), 0).r);
         }",
    );
    let plain = Binding::sampler(gpu.sampler(&Default::default()));
    let results = gpu.zeroed::<f32>(4);
    let bindings = [depth_image(&gpu, 0.25), comparing(&gpu, vk::CompareOp::LESS), plain, results.storage()];
    gpu.compute(&shader, &bindings, [1; 3]);
    assert_eq!(results.read::<f32>(), [1.0, 0.0, 1.0, 0.25]);
}

#[test]
fn images_and_samplers_pass_through_arrays_and_parameters() {
    let gpu = Gpu::new();
    let shader = Shader::compute(
        "#extension GL_EXT_nonuniform_qualifier : require
         layout(local_size_x = 3, local_size_y = 2) in;
         layout(binding = 0) uniform texture2D depths[3];
         layout(binding = 1) uniform samplerShadow tests[2];
         layout(binding = 2) buffer Results { float results[]; };
         float shadow(texture2D depth, samplerShadow test) {
             return textureLod(nonuniformEXT(sampler2DShadow(depth, test)), vec3(0.5), 0);
         }
         float among(texture2D all[3], uvec3 id) { return shadow(all[nonuniformEXT(id.x)], tests[nonuniformEXT(id.y)]); }
         void main() { results[gl_LocalInvocationIndex] = among(depths, gl_LocalInvocationID); }",
    );
    let depths = Binding::array([0.25, 0.5, 0.75].map(|depth| depth_image(&gpu, depth)));
    let tests = Binding::array([vk::CompareOp::LESS, vk::CompareOp::GREATER].map(|test| comparing(&gpu, test)));
    let results = gpu.zeroed::<f32>(6);
    gpu.compute(&shader, &[depths, tests, results.storage()], [1; 3]);
    assert_eq!(results.read::<f32>(), [0.0, 0.0, 1.0, 1.0, 0.0, 0.0]);
}
