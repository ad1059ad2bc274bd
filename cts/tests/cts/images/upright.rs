//! Textures that fragment shaders read at about their own size, where hot code loads whole rows of texels.

use super::*;
use crate::compute::in_both_tiers;
use vk::SamplerAddressMode as Address;

const TEXTURE: [u32; 2] = [37, 21];
const TARGET: [u32; 2] = [72, 24];
/// Texels for each pixel, across and down. They keep the weights exact, and the last three outgrow a window.
const SCALES: [[f32; 2]; 6] = [[1.0, 1.0], [0.5, 0.25], [2.0, -1.0], [2.25, 1.0], [4.0, 1.0], [-1.0, 1.0]];
/// Where the corner of the target lies in the texture, so that it reaches past every side.
const SHIFT: [f32; 2] = [-3.187_5, -1.312_5];

/// What Vulkan gives at a position that is counted in texels.
fn filter(texels: &[[f32; 2]], position: [f32; 2], is_linear: bool, address: Address) -> [f32; 4] {
    let texel = |index: [f32; 2]| {
        let [x, y] = [0, 1].map(|axis| match address {
            Address::REPEAT => index[axis].rem_euclid(TEXTURE[axis] as f32) as u32,
            _ => (index[axis] as u32).min(TEXTURE[axis] - 1),
        });
        texels[(y * TEXTURE[0] + x) as usize]
    };
    let [x, y] = position.map(|along| if is_linear { along - 0.5 } else { along.floor() });
    let sides =
        |along: f32| [(along.floor(), 1.0 - (along - along.floor())), (along.floor() + 1.0, along - along.floor())];
    let corners = sides(x).into_iter().flat_map(|column| sides(y).map(|row| ([column.0, row.0], column.1 * row.1)));
    let [red, green] = [0, 1].map(|channel| corners.clone().map(|(at, weight)| weight * texel(at)[channel]).sum());
    [red, green, 0.0, 0.0]
}

fn draw(gpu: &Gpu, picture: Binding, scale: [f32; 2]) -> Vec<[f32; 4]> {
    let vertex = Shader::vertex(
        "void main() { gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, 1); }",
    );
    let fragment = Shader::fragment(&format!(
        "layout(binding = 0) uniform sampler2D picture;
         layout(binding = 1) uniform Scale {{ vec2 scale; }};
         layout(location = 0) out vec4 color;
         void main() {{
             vec2 position = gl_FragCoord.xy * scale + vec2({}, {});
             color = vec4(texture(picture, position / textureSize(picture, 0)).rg, 0, 0);
         }}",
        SHIFT[0], SHIFT[1]
    ));
    let target = gpu.image(RGBA32F, TARGET[0], TARGET[1]);
    let pass = Pass::new(TARGET[0], TARGET[1]).color(&target, [0.0; 4]);
    let bindings = gpu.bindings(&[picture, gpu.buffer(&scale).uniform()]);
    gpu.draw(&pass, &gpu.graphics_pipeline(&Graphics::new([vertex, fragment]), &pass, &bindings).unwrap(), 3);
    gpu.read_image(&target)
}

#[test]
fn each_scale_filter_and_edge_gives_the_texels_that_vulkan_names() {
    in_both_tiers(|| {
        let gpu = Gpu::new();
        let mut random = fastrand::Rng::with_seed(1);
        let bytes = Vec::from_iter((0..TEXTURE[0] * TEXTURE[1]).map(|_| random.u32(..).to_le_bytes()));
        let floats = Vec::from_iter(bytes.iter().map(|texel| [0, 1].map(|channel| f32::from(texel[channel]) / 255.0)));
        let textures = [
            filled(&gpu, image_info(RGBA8, TEXTURE[0], TEXTURE[1]), &bytes),
            filled(&gpu, image_info(vk::Format::R32G32_SFLOAT, TEXTURE[0], TEXTURE[1]), &floats),
        ];
        let mut all = Vec::new();
        for (is_linear, address) in [(true, Address::CLAMP_TO_EDGE), (true, Address::REPEAT), (false, Address::REPEAT)]
        {
            let sampler = if is_linear { linear_sampler() } else { Default::default() };
            let sampler = gpu.sampler(&sampler.address_mode_u(address).address_mode_v(address));
            for (texture, scale) in textures.iter().flat_map(|texture| SCALES.map(|scale| (texture, scale))) {
                let expected = positions(TARGET[0], TARGET[1]).into_iter().map(|pixel| {
                    let position = [0, 1].map(|axis| (pixel[axis] + 0.5) * scale[axis] + SHIFT[axis]);
                    filter(&floats, position, is_linear, address)
                });
                let found = draw(&gpu, texture.sampled(sampler), scale);
                assert_close(&found, &Vec::from_iter(expected), 1e-3, (texture.format, scale, is_linear, address));
                all.extend_from_slice(bytemuck::cast_slice(&found));
            }
        }
        all
    });
}
