//! Sample shading, masks, centroids and resolves.

use super::*;

const SQUARE: Square = Square(2);

/// The first pixel of the resolved picture.
fn resolved<T: Pod>(gpu: &Gpu, format: vk::Format, samples: u32, state: &Graphics, vertices: &[Vertex]) -> T {
    let target = SQUARE.image(gpu, format, 1);
    let mut pass = SQUARE.pass().color(&SQUARE.image(gpu, format, samples), [0.0; 4]).resolve(&target);
    pass.colors[0].store_op = vk::AttachmentStoreOp::DONT_CARE;
    draw(gpu, &pass, state, &[], vertices);
    gpu.read_image(&target)[0]
}

/// Covers the target up to `right`, with each vertex's place in pixels as its value.
fn placed_rectangle(right: f32) -> [Vertex; 6] {
    [[0.0, 0.0], [right, 0.0], [0.0, 2.0], [right, 0.0], [right, 2.0], [0.0, 2.0]]
        .map(|[x, y]| SQUARE.vertex([x, y], 0.5, [x, y, 0.0, 0.0]))
}

#[test]
fn each_sample_is_shaded_at_its_standard_location() {
    let gpu = Gpu::new();
    let state = painter_with(
        "sample",
        "",
        "layout(binding = 0) buffer Places { vec2 places[][5]; };
         void main() {
             if (gl_FragCoord.x < 1 && gl_FragCoord.y < 1 && gl_SampleMaskIn[0] == 1 << gl_SampleID)
                 places[gl_SampleID] = vec2[](value.xy, gl_FragCoord.xy, gl_SamplePosition,
                     interpolateAtSample(value, gl_SampleID).xy, interpolateAtOffset(value, gl_SamplePosition - 0.5).xy);
         }",
    );
    for samples in [1, 4, 8] {
        let places = gpu.zeroed::<[[f32; 2]; 5]>(samples as usize);
        let pass = SQUARE.pass().color(&SQUARE.image(&gpu, BYTES, samples), [0.0; 4]);
        draw(&gpu, &pass, &state, &[places.storage()], &placed_rectangle(2.0));
        let expected: Vec<_> = sample_locations(samples).iter().map(|at| [at.map(|it| it as f32 / 16.0); 5]).collect();
        assert_eq!(places.read::<[[f32; 2]; 5]>(), expected);
    }
}

#[test]
fn chosen_locations_decide_coverage_depth_and_interpolation() {
    let gpu = Gpu::new();
    let points = [[0.0, 0.0], [0.9375, 0.25], [0.1875, 0.9375], [0.25, 0.5]];
    let locations = points.map(|[x, y]| vk::SampleLocationEXT { x, y });
    let mut chosen = vk::PipelineSampleLocationsStateCreateInfoEXT::default().sample_locations_enable(true);
    chosen.sample_locations_info = vk::SampleLocationsInfoEXT::default()
        .sample_locations_per_pixel(vk::SampleCountFlags::TYPE_4)
        .sample_location_grid_size(vk::Extent2D { width: 1, height: 1 })
        .sample_locations(&locations);
    let body = "layout(early_fragment_tests) in;
         layout(binding = 0) buffer Places { vec4 places[]; };
         void main() { if (gl_FragCoord.y < 1) places[gl_SampleID] = vec4(value.xy, gl_SamplePosition); }";
    let mut state = painter_with("sample", "", body).depth_test(vk::CompareOp::LESS);
    state.multisample = state.multisample.push_next(&mut chosen);
    let flags = vk::ImageCreateFlags::SAMPLE_LOCATIONS_COMPATIBLE_DEPTH_EXT;
    let depth =
        gpu.image_with(image_info(vk::Format::D32_SFLOAT, 2, 2).samples(vk::SampleCountFlags::TYPE_4).flags(flags));

    // The right edge leaves out the second sample. Depth is half of `y`, so the third lies behind the cleared one.
    let mut vertices = placed_rectangle(0.5);
    vertices.iter_mut().for_each(|vertex| vertex.position[2] = vertex.value[1] / 2.0);
    let places = gpu.buffer(&[[-1f32; 4]; 4]);
    draw(&gpu, &SQUARE.pass().depth_stencil(&depth, 0.375, 0), &state, &[places.storage()], &vertices);
    assert_eq!(places.read::<[f32; 4]>(), [[0.0; 4], [-1.0; 4], [-1.0; 4], [0.25, 0.5, 0.25, 0.5]]);
}

#[test]
fn a_centroid_lies_inside_the_primitive() {
    // Only the third of four samples is covered, and the centre is not.
    let state = painter_with("centroid", "", "void main() { color = 4 * value; }");
    assert_eq!(resolved::<[f32; 4]>(&Gpu::new(), FLOATS, 4, &state, &placed_rectangle(0.25)), [0.125, 0.625, 0.0, 0.0]);
}

#[test]
fn the_masks_of_the_pipeline_and_of_the_shader_both_apply() {
    let mut state = painter("void main() { color = vec4(1); gl_SampleMask[0] = 0xf6; }");
    state.multisample = state.multisample.sample_mask(&[0x3f]);
    assert_eq!(resolved::<[f32; 4]>(&Gpu::new(), FLOATS, 8, &state, &placed_rectangle(2.0)), [0.5; 4]);
}

#[test]
fn alpha_becomes_coverage_before_it_becomes_one() {
    let gpu = Gpu::new();
    let mut state = painter(PASS_VALUE);
    state.multisample = state.multisample.alpha_to_coverage_enable(true).alpha_to_one_enable(true);
    for (alpha, byte) in [(0.0, 0), (0.25, 64), (0.75, 191), (1.0, 255)] {
        let vertices = SQUARE.rectangle([0, 0, 2, 2], 0.5, [1.0, 0.0, 1.0, alpha]);
        assert_eq!(resolved::<[u8; 4]>(&gpu, BYTES, 4, &state, &vertices), [byte, 0, byte, byte]);
    }
}

#[test]
fn depth_resolves_in_every_mode() {
    let gpu = Gpu::new();
    let state = painter("void main() { gl_FragDepth = float[](0.25, 0.125, 0.875, 0.5)[gl_SampleID]; }");
    let [samples, target] = [4, 1].map(|samples| SQUARE.image(&gpu, vk::Format::D32_SFLOAT, samples));
    for (mode, expected) in [
        (vk::ResolveModeFlags::SAMPLE_ZERO, 0.25),
        (vk::ResolveModeFlags::MIN, 0.125),
        (vk::ResolveModeFlags::MAX, 0.875),
        (vk::ResolveModeFlags::AVERAGE, 0.4375),
    ] {
        let mut pass = SQUARE.pass().depth_stencil(&samples, 1.0, 0);
        pass.depth = pass.depth.resolve_mode(mode).resolve_image_view(target.view);
        pass.depth.resolve_image_layout = vk::ImageLayout::GENERAL;
        draw(&gpu, &pass, &state.clone().depth_test(vk::CompareOp::LESS), &[], &placed_rectangle(2.0));
        assert_eq!(gpu.read_image::<f32>(&target), [expected; 4], "{mode:?}");
    }
}
