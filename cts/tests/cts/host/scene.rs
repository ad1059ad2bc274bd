//! Work that touches every stage, for tests that compare one run with another.

use scoria_cts::*;

const WIDTH: u32 = 200;
const HEIGHT: u32 = 150;
const TEXTURE_SIZE: u32 = 64;

const PAINT: &str = "
    layout(local_size_x = 8, local_size_y = 8) in;
    layout(binding = 0, rgba16f) writeonly uniform image2D picture;
    shared float row[64];
    void main() {
        vec2 at = vec2(gl_GlobalInvocationID.xy) / 7.3;
        float value = at.x;
        for (int step = 0; step < at.y; step++) value = sin(value * 1.7 + at.y) * exp(-0.1 * step) + inversesqrt(at.x + 1);
        row[gl_LocalInvocationIndex] = value;
        barrier();
        vec4 texel = vec4(value, row[63 - gl_LocalInvocationIndex], pow(at.x + 0.1, 0.3), atan(at.y, at.x + 0.1));
        imageStore(picture, ivec2(gl_GlobalInvocationID), fract(texel));
    }";
const SCATTER: &str = "
    void main() { gl_Position = vec4(sin(gl_VertexIndex * vec2(12.9, 7.3)), fract(gl_VertexIndex * 0.37), 1); }";
const LEVELS: &str = "
    layout(vertices = 1) out;
    void main() {
        gl_out[gl_InvocationID].gl_Position = gl_in[0].gl_Position;
        float level = 2 + 7 * gl_in[0].gl_Position.z;
        gl_TessLevelOuter = float[](level, 3, level, 4.5);
        gl_TessLevelInner = float[](level, level);
    }";
const BEND: &str = "
    layout(quads, fractional_odd_spacing) in;
    layout(location = 0) out vec2 uv;
    void main() {
        uv = gl_TessCoord.xy;
        gl_Position = gl_in[0].gl_Position + vec4(uv * 0.4 + 0.05 * cos(uv.yx * 5), 0.1 * uv.x, 0.3 * uv.y);
    }";
const SHADE: &str = "
    layout(binding = 0) uniform sampler2D picture;
    layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 color;
    void main() {
        color = texture(picture, uv * 1.3) * 0.8 + vec4(fwidth(uv), log2(1 + uv.x), 0.1);
        if (color.a < 0.2) discard;
    }";

/// Paints a texture in a compute job, and blends tessellated patches with it. Returns the bytes of both images.
pub fn render(gpu: &Gpu, cache: vk::PipelineCache) -> Vec<u8> {
    let format = vk::Format::R16G16B16A16_SFLOAT;
    let texture = gpu.image(format, TEXTURE_SIZE, TEXTURE_SIZE);
    let paint =
        gpu.cached_compute_pipeline(&Shader::compute(PAINT), &gpu.bindings(&[texture.storage()]), cache).unwrap();

    let target = gpu.image(format, WIDTH, HEIGHT);
    let multisampled = |format| gpu.image_with(image_info(format, WIDTH, HEIGHT).samples(vk::SampleCountFlags::TYPE_4));
    let pass = Pass::new(WIDTH, HEIGHT).color(&multisampled(format), [0.0; 4]).resolve(&target).depth_stencil(
        &multisampled(vk::Format::D32_SFLOAT),
        1.0,
        0,
    );
    let shaders =
        [Shader::vertex(SCATTER), Shader::tess_control(LEVELS), Shader::tess_evaluation(BEND), Shader::fragment(SHADE)];
    let state = Graphics { cache, ..Graphics::new(shaders) }
        .patches(1)
        .depth_test(vk::CompareOp::LESS)
        .blending(vk::BlendFactor::SRC_ALPHA, vk::BlendFactor::ONE_MINUS_SRC_ALPHA);
    let sampler =
        gpu.sampler(&vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR).min_filter(vk::Filter::LINEAR));
    let patches = gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[texture.sampled(sampler)])).unwrap();

    gpu.run(|commands| {
        commands.bind(&paint);
        commands.dispatch([TEXTURE_SIZE / 8, TEXTURE_SIZE / 8, 1]);
        commands.barrier();
        commands.render(&pass, || {
            commands.bind(&patches);
            commands.draw(200, 1);
        });
    });
    let [painted, drawn] = [texture, target].map(|image| gpu.read_image::<[u8; 8]>(&image));
    let distinct = std::collections::HashSet::<_>::from_iter(&drawn).len();
    assert!(distinct > drawn.len() / 2, "the picture has only {distinct} colours");
    [painted, drawn].concat().into_flattened()
}

/// As [`render`], on a device of its own and without a cache.
pub fn render_afresh() -> Vec<u8> {
    render(&Gpu::new(), vk::PipelineCache::null())
}
