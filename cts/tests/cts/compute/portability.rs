//! Code for a CPU that the tests do not run on.

use super::*;

#[test]
fn every_stage_compiles_for_aarch64() {
    let outcome = in_child(&[("SCORIA_DEBUG", "aarch64,hot,times")], || {
        let gpu = Gpu::new();
        let (texture, target) =
            (gpu.image(vk::Format::R8G8B8A8_UNORM, 4, 4), gpu.image(vk::Format::R8G8B8A8_UNORM, 4, 4));
        gpu.write_image(&texture, &[[10u8, 20, 30, 40]; 16]);
        let linear = vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR).min_filter(vk::Filter::LINEAR);
        let bindings = gpu.bindings(&[texture.sampled(gpu.sampler(&linear))]);
        let state = Graphics::new([
            Shader::full_screen(),
            Shader::tess_control(
                "layout(vertices = 3) out;
                 void main() {
                     gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
                     barrier();
                     gl_TessLevelInner[0] = gl_TessLevelOuter[gl_InvocationID] = 3;
                 }",
            ),
            Shader::tess_evaluation(
                "layout(triangles) in;
                 void main() { gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord; }",
            ),
            Shader::geometry(
                "layout(triangles) in;
                 layout(triangle_strip, max_vertices = 3) out;
                 void main() { for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; EmitVertex(); } }",
            ),
            Shader::fragment(
                "layout(binding = 0) uniform sampler2D picture;
                 layout(location = 0) out vec4 color;
                 void main() { color = texture(picture, sin(gl_FragCoord.xy)); }",
            ),
        ])
        .patches(3);
        let pass = Pass::new(4, 4).color(&target, [0.0; 4]);
        gpu.draw(&pass, &gpu.graphics_pipeline(&state, &pass, &bindings).unwrap(), 3);
        gpu.read_image::<[u8; 4]>(&target).concat()
    });
    assert_eq!(outcome.bytes, [10, 20, 30, 40].repeat(16));
    assert!(outcome.log.matches("aarch64 code generation").count() >= 5, "{}", outcome.log);
}
