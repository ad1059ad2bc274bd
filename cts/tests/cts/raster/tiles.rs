//! Loads, clears and stores of tiles, and the order of what is binned.

use super::*;

const SQUARE: Square = Square(128);

fn rect([x0, y0, x1, y1]: [u32; 4]) -> vk::Rect2D {
    let offset = vk::Offset2D { x: x0 as i32, y: y0 as i32 };
    vk::Rect2D { offset, extent: vk::Extent2D { width: x1 - x0, height: y1 - y0 } }
}

#[test]
fn clears_and_draws_keep_their_order_and_stay_in_the_render_area() {
    let gpu = Gpu::new();
    let area = [3, 5, 125, 71];
    let viewports = [SQUARE.pass().viewport()];
    let steps = [[9, 6, 100, 70], [5, 7, 67, 66], [60, 9, 63, 69]];
    let formats = [
        (vk::Format::R8_UNORM, 1),
        (vk::Format::R5G6B5_UNORM_PACK16, 2),
        (BYTES, 4),
        (vk::Format::R16G16B16A16_UNORM, 8),
    ];
    for (format, bytes) in formats {
        let target = SQUARE.image(&gpu, format, 1);
        gpu.run(|commands| commands.render(&SQUARE.pass().color(&target, [1.0; 4]), || {}));
        let pass = Pass { area: rect(area), ..SQUARE.pass() }.color(&target, [0.0; 4]);
        let mut state = painter(PASS_VALUE);
        state.viewport = state.viewport.viewports(&viewports);
        let pipeline = gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).unwrap();
        let [first, last] = [0, 2].map(|step| gpu.buffer(&SQUARE.rectangle(steps[step], 0.5, [1.0; 4])));
        let clear = vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        let place = vk::ClearRect::default().rect(rect(steps[1])).layer_count(1);
        gpu.run(|commands| {
            commands.render(&pass, || {
                commands.bind(&pipeline);
                commands.vertex_buffer(0, &first);
                commands.draw(6, 1);
                // SAFETY: the command buffer is in a pass with a colour attachment.
                unsafe { gpu.cmd_clear_attachments(commands.handle, &[clear], &[place]) };
                commands.vertex_buffer(0, &last);
                commands.draw(6, 1);
            })
        });
        let mut expected = vec![0xff; 128 * 128 * bytes];
        for (rectangle, byte) in [area].into_iter().chain(steps).zip([0, 0xff, 0, 0xff]) {
            SQUARE.inside(rectangle).for_each(|pixel| expected[pixel * bytes..][..bytes].fill(byte));
        }
        assert_same(&gpu.read_bytes(&target, target.level(0), expected.len()), &expected, &format!("{format:?}"));
    }
}

#[test]
fn an_opaque_draw_hides_only_the_attachments_that_it_writes() {
    let gpu = Gpu::new();
    let square = Square(2);
    let targets = [(); 2].map(|()| square.image(&gpu, FLOATS, 1));
    let pass = square.pass().color(&targets[0], [0.0; 4]).color(&targets[1], [0.0; 4]);
    let both = painter("layout(location = 1) out vec4 other; void main() { color = other = vec4(1); }");
    let mut one = painter("layout(location = 1) out vec4 other; void main() { color = other = vec4(2); }");
    one.blends.push(vk::PipelineColorBlendAttachmentState::default());
    let pipelines = [both, one].map(|state| gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).unwrap());
    let vertices = gpu.buffer(&square.rectangle([0, 0, 2, 2], 0.5, [0.0; 4]));
    gpu.run(|commands| {
        commands.render(&pass, || {
            commands.vertex_buffer(0, &vertices);
            for pipeline in &pipelines {
                commands.bind(pipeline);
                commands.draw(6, 1);
            }
        })
    });
    assert_eq!(targets.map(|target| gpu.read_image::<[f32; 4]>(&target)[0]), [[1.0; 4], [2.0; 4]]);
}

#[test]
fn a_pass_that_overflows_its_bins_keeps_the_depth_that_it_will_not_store() {
    const POINTS: u32 = 200_000;
    let gpu = Gpu::new();
    // Each layer of points is further away than the one before.
    let vertex = Shader::vertex(
        "void main() {
             vec2 pixel = vec2(gl_VertexIndex % 128, gl_VertexIndex / 128 % 64) + 0.5;
             gl_Position = vec4(pixel / 64 - 1, gl_VertexIndex / 8192 / 64.0, 1);
             gl_PointSize = 1;
         }",
    );
    // A point with an ID is binned with all its set-up, so these fill the bins.
    let fragment =
        Shader::fragment("layout(location = 0) out float count; void main() { count = min(gl_PrimitiveID + 1, 1); }");
    let state = Graphics::new([vertex, fragment]).topology(vk::PrimitiveTopology::POINT_LIST);
    let state = state.depth_test(vk::CompareOp::LESS).blending(vk::BlendFactor::ONE, vk::BlendFactor::ONE);
    let [color, depth] = [vk::Format::R32_SFLOAT, vk::Format::D32_SFLOAT].map(|format| SQUARE.image(&gpu, format, 1));
    let mut pass = SQUARE.pass().color(&color, [5.0; 4]).depth_stencil(&depth, 1.0, 0);
    pass.depth.store_op = vk::AttachmentStoreOp::DONT_CARE;
    gpu.draw(&pass, &gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).unwrap(), POINTS);
    assert_same(&gpu.read_image(&color), &[[6.0f32; 8192], [5.0; 8192]].concat(), "counts");
}

#[test]
fn primitives_that_span_many_tiles_reach_each_once_and_in_order() {
    let gpu = Gpu::new();
    let square = Square(2048);
    // Each sliver along the diagonal has every tile in its bounds, and covers the centres of the diagonal's pixels.
    let sliver = |number: u32| {
        [[-1.0, -1.25], [-1.25, -1.0], [2050.0, 2050.0]].map(|at| square.vertex(at, 0.5, [number as f32 / 255.0; 4]))
    };
    let target = square.image(&gpu, vk::Format::R8_UNORM, 1);
    let vertices: Vec<Vertex> = (1..=70).flat_map(sliver).collect();
    draw(&gpu, &square.pass().color(&target, [0.0; 4]), &painter(PASS_VALUE), &[], &vertices);
    let mut expected = vec![0u8; 2048 * 2048];
    expected.iter_mut().step_by(2049).for_each(|pixel| *pixel = 70);
    assert!(gpu.read_image::<u8>(&target) == expected);
}

#[test]
fn variants_for_large_flat_primitives_give_the_bits_of_general_code() {
    let gpu = Gpu::new();
    let square = Square(512);
    let mut rng = fastrand::Rng::with_seed(7);
    let state = painter("void main() { color = value * value; }");
    let state = state.blending(vk::BlendFactor::SRC_ALPHA, vk::BlendFactor::ONE_MINUS_SRC_ALPHA);
    let mut sprite = |rectangle| {
        let tint = [rng.f32(), 0.0, 0.0, 0.7];
        square.rectangle(rectangle, 0.5, tint).map(|mut vertex| {
            vertex.value[1..3].copy_from_slice(&vertex.position[..2]);
            vertex
        })
    };
    let sprites = [[1, 3, 500, 511], [100, 9, 107, 30], [77, 0, 512, 301]].map(&mut sprite).concat();
    // A triangle with perspective and no constant input, in the first pixel, takes the draw's hints away.
    let mut spoiler = [[0.0, 0.0], [1.5, 0.0], [0.0, 1.5]].map(|at| square.vertex(at, 0.5, [at[0]; 4]));
    spoiler[0].position = spoiler[0].position.map(|coordinate| 2.0 * coordinate);
    let spoiled = square.paint(&gpu, &state, &[&sprites[..], &spoiler].concat());
    let hinted = square.paint(&gpu, &state, &sprites);
    assert_same(&hinted[1..], &spoiled[1..], "picture");
    // At (-3/4, 1/2) and half a pixel, under the first sprite alone.
    let [x, y] = [-0.75f32, 0.5].map(|at| at + 1.0 / 512.0);
    let expected = [sprites[0].value[0], x, y, 0.7].map(|value| value * value * 0.49);
    assert_near(hinted[384 * 512 + 64], expected, 1e-6, "blended colour");
}

#[test]
fn texels_of_every_size_survive_a_load_and_a_store_beside_what_is_drawn() {
    use vk::Format as F;
    let gpu = Gpu::new();
    let mut rng = fastrand::Rng::with_seed(5);
    let formats =
        [(F::R8_UINT, 1), (F::R16_UINT, 2), (F::R32_UINT, 4), (F::R32G32_UINT, 8), (F::R32G32B32A32_UINT, 16)];
    let vertex = painter(PASS_VALUE).shaders.swap_remove(0);
    let fragment = Shader::fragment("layout(location = 0) out uvec4 color; void main() { color = uvec4(0); }");
    let viewports = [SQUARE.pass().viewport()];
    let mut state = Graphics { shaders: vec![vertex, fragment], ..painter(PASS_VALUE) };
    state.viewport = state.viewport.viewports(&viewports);
    for (format, bytes) in formats {
        let target = SQUARE.image(&gpu, format, 1);
        let mut expected: Vec<u8> = (0..128 * 128 * bytes).map(|_| rng.u8(1..)).collect();
        gpu.write_image(&target, &expected);
        // Two far corners make the whole area load, and its sides cut through quads and blocks.
        let rectangles = [[2, 3, 7, 6], [100, 90, 123, 101]];
        let pass = Pass { area: rect([2, 3, 123, 101]), ..SQUARE.pass() }.color(&target, [0.0; 4]).load();
        draw(
            &gpu,
            &pass,
            &state,
            &[],
            rectangles.map(|corners| SQUARE.rectangle(corners, 0.5, [0.0; 4])).as_flattened(),
        );
        for pixel in rectangles.into_iter().flat_map(|corners| SQUARE.inside(corners)) {
            expected[pixel * bytes..][..bytes].fill(0);
        }
        assert_same(&gpu.read_bytes(&target, target.level(0), expected.len()), &expected, &format!("{format:?}"));
    }
}

#[test]
fn a_small_draw_keeps_the_rest_of_a_loaded_tile() {
    let gpu = Gpu::new();
    let target = SQUARE.image(&gpu, vk::Format::R32_SFLOAT, 1);
    let pass = SQUARE.pass().color(&target, [0.0; 4]).load();
    let mut expected: Vec<f32> = (0..128 * 128).map(|pixel| pixel as f32).collect();
    gpu.write_image(&target, &expected);
    // The second leaves a hole in bounds that are whole quads, and the third replaces all that is loaded.
    let passes: [&[[u32; 4]]; 3] = [&[[61, 5, 70, 8]], &[[10, 70, 30, 74], [10, 76, 30, 80]], &[[80, 80, 100, 100]]];
    for rectangles in passes {
        let vertices: Vec<_> =
            rectangles.iter().flat_map(|&corners| SQUARE.rectangle(corners, 0.5, [-1.0; 4])).collect();
        draw(&gpu, &pass, &painter(PASS_VALUE), &[], &vertices);
        rectangles.iter().flat_map(|&corners| SQUARE.inside(corners)).for_each(|pixel| expected[pixel] = -1.0);
    }
    assert_same(&gpu.read_image(&target), &expected, "pixels");
}
