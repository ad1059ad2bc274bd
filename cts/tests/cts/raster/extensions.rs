//! Interlock, coverage after the depth test, advanced blending, and the units and the range of depth.

use super::*;

const SQUARE: Square = Square(2);
const WHOLE: [u32; 4] = [0, 0, 2, 2];

fn extended<'a>(extension: &str, body: &str) -> Graphics<'a> {
    let mut state = painter(PASS_VALUE);
    state.shaders[1] = Shader::fragment(&format!(
        "#extension {extension} : require
         layout(location = 0) flat in vec4 value;
         layout(location = 0) out vec4 color;
         {body}"
    ));
    state
}

#[test]
fn an_interlock_orders_the_primitives_of_a_pixel() {
    let gpu = Gpu::new();
    let mut state = extended(
        "GL_ARB_fragment_shader_interlock",
        "layout(pixel_interlock_ordered) in;
         layout(binding = 0) coherent buffer Digests { uint digests[]; };
         void main() {
             uint pixel = uint(gl_FragCoord.y) * 2 + uint(gl_FragCoord.x);
             beginInvocationInterlockARB();
             digests[pixel] = digests[pixel] * 31 + uint(value.x);
             endInvocationInterlockARB();
         }",
    );
    state.multisample = state.multisample.sample_shading_enable(true).min_sample_shading(1.0);
    let cover = |layer: u32| [[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]].map(|at| SQUARE.vertex(at, 0.5, [layer as f32; 4]));
    let vertices: Vec<_> = (1..=40).flat_map(cover).collect();
    for samples in [1, 4] {
        let digests = gpu.zeroed::<u32>(4);
        let pass = SQUARE.pass().color(&SQUARE.image(&gpu, BYTES, samples), [0.0; 4]);
        draw(&gpu, &pass, &state, &[digests.storage()], &vertices);
        let layers = (1..=40).flat_map(|layer| std::iter::repeat_n(layer, samples as usize));
        let expected = layers.fold(0u32, |digest, layer| digest.wrapping_mul(31).wrapping_add(layer));
        assert_eq!(digests.read::<u32>(), [expected; 4], "{samples} samples");
    }
}

#[test]
fn a_shader_can_see_the_samples_that_passed_the_depth_test() {
    let gpu = Gpu::new();
    let [color, depth] = [FLOATS, vk::Format::D32_SFLOAT].map(|format| SQUARE.image(&gpu, format, 4));
    let resolved = SQUARE.image(&gpu, FLOATS, 1);
    let pass = SQUARE.pass().color(&color, [0.0; 4]).resolve(&resolved).depth_stencil(&depth, 0.25, 0);
    let body =
        "layout(early_fragment_tests, post_depth_coverage) in; void main() { color = vec4(gl_SampleMaskIn[0]); }";
    let state = extended("GL_EXT_post_depth_coverage", body).depth_test(vk::CompareOp::LESS);
    // Depth passes 0.25 in the middle of the first column, and samples 0 and 2 lie to the left of that.
    let slope = [([0.0, 0.0], 0.2), ([8.0, 0.0], 1.0), ([0.0, 8.0], 0.2)];
    draw(&gpu, &pass, &state, &[], &slope.map(|(at, depth)| SQUARE.vertex(at, depth, [0.0; 4])));
    assert_eq!(gpu.read_image::<[f32; 4]>(&resolved)[..2], [[0b101 as f32 / 2.0; 4], [0.0; 4]]);
}

#[test]
fn advanced_operations_mix_where_source_and_destination_overlap() {
    use vk::BlendOp as Op;
    let gpu = Gpu::new();
    let (top, bottom) = ([0.2, 0.6, 0.8], [0.5, 0.16, 0.64]);
    // The luminosities are 0.502 and 0.3148, and the saturations 0.6 and 0.48.
    let cases = [
        (Op::MULTIPLY_EXT, [0.1, 0.096, 0.512]),
        (Op::SCREEN_EXT, [0.6, 0.664, 0.928]),
        (Op::OVERLAY_EXT, [0.2, 0.192, 0.856]),
        (Op::HARDLIGHT_EXT, [0.2, 0.328, 0.856]),
        (Op::COLORDODGE_EXT, [0.625, 0.4, 1.0]),
        (Op::COLORBURN_EXT, [0.0, 0.0, 0.55]),
        (Op::SOFTLIGHT_EXT, [0.35, 0.207_667, 0.736]),
        (Op::EXCLUSION_EXT, [0.5, 0.568, 0.416]),
        (Op::HSL_HUE_EXT, [0.0732, 0.3932, 0.5532]),
        (Op::HSL_LUMINOSITY_EXT, [0.6872, 0.3472, 0.8272]),
    ];
    let half_covered = |[red, green, blue]: [f32; 3]| [red / 2.0, green / 2.0, blue / 2.0, 0.5];
    for (op, mixed) in cases {
        let mut state = painter(PASS_VALUE).blending(vk::BlendFactor::ONE, vk::BlendFactor::ONE);
        state.blends[0] = state.blends[0].color_blend_op(op).alpha_blend_op(op);
        let target = SQUARE.image(&gpu, FLOATS, 1);
        let pass = SQUARE.pass().color(&target, half_covered(bottom));
        draw(&gpu, &pass, &state, &[], &SQUARE.rectangle(WHOLE, 0.0, half_covered(top)));
        let [red, green, blue] = [0, 1, 2].map(|index| (mixed[index] + top[index] + bottom[index]) / 4.0);
        assert_near(gpu.read_image(&target)[0], [red, green, blue, 0.75], 1e-5, &format!("{op:?}"));
    }
}

#[test]
fn depth_bias_counts_in_the_units_that_the_pipeline_names() {
    use vk::DepthBiasRepresentationEXT as Units;
    let gpu = Gpu::unvalidated();
    let depth = SQUARE.image(&gpu, vk::Format::D32_SFLOAT, 1);
    let unorm = Units::LEAST_REPRESENTABLE_VALUE_FORCE_UNORM;
    for (units, constant, exact) in
        [(Units::FLOAT, 0.25, true), (unorm, 4_194_304.0, true), (unorm, 4_194_304.0, false)]
    {
        let mut info =
            vk::DepthBiasRepresentationInfoEXT::default().depth_bias_representation(units).depth_bias_exact(exact);
        let mut state = painter(PASS_VALUE).depth_test(vk::CompareOp::ALWAYS);
        state.raster = state.raster.depth_bias_enable(true).depth_bias_constant_factor(constant).push_next(&mut info);
        draw(
            &gpu,
            &SQUARE.pass().depth_stencil(&depth, 1.0, 0),
            &state,
            &[],
            &SQUARE.rectangle(WHOLE, 0.125, [0.0; 4]),
        );
        assert_eq!(gpu.read_image::<f32>(&depth), [0.375; 4], "{units:?}");
    }
}

#[test]
fn an_attachment_with_one_sample_is_drawn_with_four_and_resolved_into_itself() {
    let gpu = Gpu::unvalidated();
    let flags = vk::ImageCreateFlags::MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_EXT;
    let target = gpu.image_with(image_info(FLOATS, 2, 2).flags(flags));
    gpu.write_image(&target, &[1f32, 2.0, 3.0, 4.0].map(|value| [value; 4]));
    let mut pass = SQUARE.pass().color(&target, [0.0; 4]).load();
    pass.samples = vk::SampleCountFlags::TYPE_4;
    pass.colors[0].resolve_mode = vk::ResolveModeFlags::AVERAGE;
    let pipeline = gpu.graphics_pipeline(&painter(PASS_VALUE), &pass, &gpu.bindings(&[])).unwrap();
    // The first column has one sample to the left of this edge.
    let sliver = gpu.buffer(&[[0.25, -2.0], [0.25, 4.0], [-4.0, 1.0]].map(|at| SQUARE.vertex(at, 0.0, [9.0; 4])));
    gpu.run(|commands| {
        commands.render_with_implicit_samples(&pass, || {
            commands.bind(&pipeline);
            commands.vertex_buffer(0, &sliver);
            commands.draw(3, 1);
        })
    });
    assert_eq!(gpu.read_image::<[f32; 4]>(&target), [3.0, 2.0, 4.5, 4.0].map(|value| [value; 4]));
}

#[test]
fn depths_of_any_sign_and_size_are_ordered_when_their_range_is_unrestricted() {
    const LARGE: Square = Square(128);
    let gpu = Gpu::new();
    let mut rng = fastrand::Rng::with_seed(5);
    let layers = Vec::from_iter((0..300).map(|_| (LARGE.random_rectangle(&mut rng), rng.i32(0..=32))));
    let vertices =
        layers.iter().flat_map(|&(rectangle, step)| LARGE.rectangle(rectangle, step as f32 / 32.0, [0.0; 4]));
    let vertices = Vec::from_iter(vertices);
    let viewports = [vk::Viewport { min_depth: -24.0, max_depth: 8.0, ..LARGE.pass().viewport() }];
    for (compare, clear, samples) in
        [(vk::CompareOp::LESS, 9, 1), (vk::CompareOp::GREATER, -30, 1), (vk::CompareOp::LESS, -2, 4)]
    {
        let [depth, resolved] = [samples, 1].map(|samples| LARGE.image(&gpu, vk::Format::D32_SFLOAT, samples));
        let mut pass = LARGE.pass().depth_stencil(&depth, clear as f32, 0);
        if samples > 1 {
            pass.depth = (pass.depth.resolve_mode(vk::ResolveModeFlags::MIN))
                .resolve_image_view(resolved.view)
                .resolve_image_layout(vk::ImageLayout::GENERAL);
        }
        let mut state = painter("void main() {}").depth_test(compare);
        state.viewport = state.viewport.viewports(&viewports);
        // Only the last sample is drawn, so a resolve has to choose between it and the cleared ones.
        let mask = [1 << (samples - 1)];
        state.multisample = state.multisample.sample_mask(&mask);
        draw(&gpu, &pass, &state, &[], &vertices);

        let nearer = if compare == vk::CompareOp::LESS { i32::min } else { i32::max };
        let mut expected = vec![clear; LARGE.pixels().count()];
        for &(rectangle, step) in &layers {
            LARGE.inside(rectangle).for_each(|pixel| expected[pixel] = nearer(expected[pixel], step - 24));
        }
        let expected = Vec::from_iter(expected.into_iter().map(|depth| depth as f32));
        assert_same(&gpu.read_image(if samples > 1 { &resolved } else { &depth }), &expected, &format!("{compare:?}"));
    }
}
