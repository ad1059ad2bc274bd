//! Input attachments that show every earlier fragment, with no barrier.

use super::*;

const SQUARE: Square = Square(128);

fn input(image: &Image) -> Binding {
    Binding::image(vk::DescriptorType::INPUT_ATTACHMENT, image.view, vk::Sampler::null())
}

fn reader<'a>(body: &str) -> Graphics<'a> {
    painter(&format!(
        "layout(binding = 0, input_attachment_index = 0) uniform subpassInput old; void main() {{ {body} }}"
    ))
}

/// Rectangles that overlap, each with a depth and a value from its number.
fn layers() -> (Vec<[u32; 4]>, Vec<Vertex>) {
    let mut rng = fastrand::Rng::with_seed(3);
    let rectangles = Vec::from_iter((0..40).map(|_| SQUARE.random_rectangle(&mut rng)));
    let vertices = (1..).zip(&rectangles).flat_map(|(n, &it)| SQUARE.rectangle(it, n as f32 / 64.0, [n as f32; 4]));
    let vertices = vertices.collect();
    (rectangles, vertices)
}

#[test]
fn a_shader_reads_the_colour_that_the_primitive_before_wrote() {
    // The validation layer knows these flags only with render pass objects.
    let gpu = Gpu::unvalidated();
    let target = SQUARE.image(&gpu, FLOATS, 1);
    let mut state = reader("color = vec4((uint(subpassLoad(old).x) * 3 + uint(value.x)) % 1009);");
    state.blend.flags = vk::PipelineColorBlendStateCreateFlags::RASTERIZATION_ORDER_ATTACHMENT_ACCESS_EXT;
    let (rectangles, vertices) = layers();
    draw(&gpu, &SQUARE.pass().color(&target, [7.0; 4]), &state, &[input(&target)], &vertices);

    let mut expected = vec![7; SQUARE.pixels().count()];
    for (number, &rectangle) in (1..).zip(&rectangles) {
        SQUARE.inside(rectangle).for_each(|pixel| expected[pixel] = (expected[pixel] * 3 + number) % 1009);
    }
    let expected = Vec::from_iter(expected.into_iter().map(|digest: u32| [digest as f32; 4]));
    assert_same(&gpu.read_image::<[f32; 4]>(&target), &expected, "digests");
}

#[test]
fn a_shader_reads_the_depth_that_its_fragment_will_replace() {
    let gpu = Gpu::unvalidated();
    let [target, depth] = [FLOATS, vk::Format::D32_SFLOAT].map(|format| SQUARE.image(&gpu, format, 1));
    let mut state = reader("color = subpassLoad(old).xxxx * 64;").depth_test(vk::CompareOp::ALWAYS);
    state.depth_stencil.flags =
        vk::PipelineDepthStencilStateCreateFlags::RASTERIZATION_ORDER_ATTACHMENT_DEPTH_ACCESS_EXT;
    let (rectangles, vertices) = layers();
    let pass = SQUARE.pass().color(&target, [0.0; 4]).depth_stencil(&depth, 0.0, 0);
    draw(&gpu, &pass, &state, &[input(&depth)], &vertices);

    let mut last_two = vec![[0; 2]; SQUARE.pixels().count()];
    for (number, &rectangle) in (1..).zip(&rectangles) {
        SQUARE.inside(rectangle).for_each(|pixel| last_two[pixel] = [last_two[pixel][1], number]);
    }
    let expected = Vec::from_iter(last_two.into_iter().map(|[before, _]| [before as f32; 4]));
    assert_same(&gpu.read_image::<[f32; 4]>(&target), &expected, "the layer before the last");
}
