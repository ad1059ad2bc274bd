//! Depth and stencil tests, before and after the shader.

use super::*;

const SQUARE: Square = Square(128);

fn compare<T: PartialOrd>(op: vk::CompareOp, a: T, b: T) -> bool {
    [false, a < b, a == b, a <= b, a > b, a != b, a >= b, true][op.as_raw() as usize]
}

fn aspect<T: Pod>(gpu: &Gpu, image: &Image, aspect: vk::ImageAspectFlags) -> Vec<T> {
    gpu.read_part(image, image.level(0).aspect_mask(aspect))
}

#[test]
fn overlapping_rectangles_agree_with_a_plain_depth_buffer() {
    let gpu = Gpu::new();
    let mut rng = fastrand::Rng::with_seed(3);
    let shaders = [
        (PASS_VALUE, false, false),
        ("void main() { if (int(gl_FragCoord.x) % 3 == 0) discard; color = value; }", true, false),
        ("void main() { gl_FragDepth = 1 - gl_FragCoord.z; color = value; }", false, true),
    ];
    let formats = [vk::Format::D16_UNORM, vk::Format::X8_D24_UNORM_PACK32, vk::Format::D32_SFLOAT];
    let color = SQUARE.image(&gpu, vk::Format::R32_SFLOAT, 1);
    for (index, (shader, discards, inverts)) in shaders.into_iter().enumerate() {
        for (op, writes) in (0..8).map(|op| (op, true)).chain([(1, false), (6, false)]) {
            let format = formats[(index + op) % 3];
            let op = vk::CompareOp::from_raw(op as i32);
            let mut vertices = Vec::new();
            let mut expected = vec![(0.5, 0.0); 128 * 128];
            for number in 1..=12 {
                let rectangle = SQUARE.random_rectangle(&mut rng);
                let depth = f32::from(rng.u8(1..8)) / 8.0;
                vertices.extend(SQUARE.rectangle(rectangle, depth, [number as f32; 4]));
                let depth = if inverts { 1.0 - depth } else { depth };
                for pixel in SQUARE.inside(rectangle).filter(|pixel| !discards || pixel % 128 % 3 != 0) {
                    if compare(op, depth, expected[pixel].0) {
                        expected[pixel] = (if writes { depth } else { 0.5 }, number as f32);
                    }
                }
            }
            let pass = SQUARE.pass().color(&color, [0.0; 4]).depth_stencil(&SQUARE.image(&gpu, format, 1), 0.5, 0);
            let mut state = painter(shader).depth_test(op);
            state.depth_stencil.depth_write_enable = writes.into();
            draw(&gpu, &pass, &state, &[], &vertices);
            let expected: Vec<f32> = expected.into_iter().map(|(_, number)| number).collect();
            assert_same(&gpu.read_image(&color), &expected, &format!("{format:?}, {op:?}, {writes}, {shader}"));
        }
    }
}

#[test]
fn primitives_are_rejected_early_only_while_what_hid_them_remains() {
    use vk::CompareOp as Op;
    let gpu = Gpu::new();
    let mut rng = fastrand::Rng::with_seed(8);
    let color = SQUARE.image(&gpu, vk::Format::R32_SFLOAT, 1);
    let pass =
        SQUARE.pass().color(&color, [0.0; 4]).depth_stencil(&SQUARE.image(&gpu, vk::Format::D32_SFLOAT, 1), 0.5, 0);
    // `None` clears depth. Each draw has enough overdraw for the tiles to learn what is hidden.
    let steps = [Some(Op::LESS), Some(Op::ALWAYS), Some(Op::LESS), Some(Op::GREATER), None, Some(Op::GREATER_OR_EQUAL)];
    let mut expected = vec![(0.5, 0.0); 128 * 128];
    let mut number = 0.0;
    let draws = steps.map(|op| {
        let Some(op) = op else {
            expected.iter_mut().for_each(|(depth, _)| *depth = 0.25);
            return None;
        };
        let mut vertices = Vec::new();
        for index in 0..if op == Op::ALWAYS { 4 } else { 30 } {
            let rectangle =
                if index == 0 && op != Op::ALWAYS { [0, 0, 128, 128] } else { SQUARE.random_rectangle(&mut rng) };
            let depth = f32::from(rng.u8(1..16)) / 16.0;
            number += 1.0;
            vertices.extend(SQUARE.rectangle(rectangle, depth, [number; 4]));
            for pixel in SQUARE.inside(rectangle) {
                if compare(op, depth, expected[pixel].0) {
                    expected[pixel] = (depth, expected[pixel].1 + number);
                }
            }
        }
        let state = painter(PASS_VALUE).depth_test(op).blending(vk::BlendFactor::ONE, vk::BlendFactor::ONE);
        Some((gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).unwrap(), gpu.buffer(&vertices), vertices.len()))
    });
    let value = vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 0.25, stencil: 0 } };
    let clear = vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::DEPTH).clear_value(value);
    let everywhere = vk::ClearRect::default().rect(pass.area).layer_count(1);
    gpu.run(|commands| {
        commands.render(&pass, || {
            for draw in &draws {
                let Some((pipeline, vertices, count)) = draw else {
                    // SAFETY: the command buffer is in a pass with a depth attachment.
                    unsafe { gpu.cmd_clear_attachments(commands.handle, &[clear], &[everywhere]) };
                    continue;
                };
                commands.bind(pipeline);
                commands.vertex_buffer(0, vertices);
                commands.draw(*count as u32, 1);
            }
        })
    });
    let sums: Vec<f32> = expected.into_iter().map(|(_, sum)| sum).collect();
    assert_same(&gpu.read_image(&color), &sums, "the sums of the rectangles that passed");
}

#[test]
fn random_stencil_states_agree_with_a_plain_stencil_buffer() {
    let gpu = Gpu::new();
    let mut rng = fastrand::Rng::with_seed(4);
    let square = Square(16);
    let image = square.image(&gpu, vk::Format::D32_SFLOAT_S8_UINT, 1);
    for round in 0..24 {
        let faces = [(); 2].map(|()| vk::StencilOpState {
            fail_op: vk::StencilOp::from_raw(rng.i32(0..8)),
            pass_op: vk::StencilOp::from_raw(rng.i32(0..8)),
            depth_fail_op: vk::StencilOp::from_raw(rng.i32(0..8)),
            compare_op: vk::CompareOp::from_raw(rng.i32(0..8)),
            compare_mask: rng.u32(..) | 3,
            write_mask: rng.u32(..) | rng.u32(..),
            reference: rng.u32(..),
        });
        let start = [1, 254][round % 2];
        let mut vertices = Vec::new();
        let mut expected = vec![start; 16 * 16];
        for _ in 0..16 {
            let rectangle = square.random_rectangle(&mut rng);
            let is_back = rng.bool();
            let is_near = rng.bool();
            let mut corners = square.rectangle(rectangle, if is_near { 0.25 } else { 0.75 }, [0.0; 4]);
            if !is_back {
                corners.reverse();
            }
            vertices.extend(corners);
            let face = faces[usize::from(is_back)];
            let [reference, compared, written] =
                [face.reference, face.compare_mask, face.write_mask].map(|it| it as u8);
            for pixel in square.inside(rectangle) {
                let old: u8 = expected[pixel];
                let op = match compare(face.compare_op, reference & compared, old & compared) {
                    false => face.fail_op,
                    true if is_near => face.pass_op,
                    true => face.depth_fail_op,
                };
                let up = old.saturating_add(1);
                let down = old.saturating_sub(1);
                let results = [old, 0, reference, up, down, !old, old.wrapping_add(1), old.wrapping_sub(1)];
                expected[pixel] = results[op.as_raw() as usize] & written | old & !written;
            }
        }
        let shader = ["void main() {}", "void main() { if (value.x > 1) discard; }"][round / 2 % 2];
        let mut state = painter(shader).depth_test(vk::CompareOp::LESS);
        state.depth_stencil =
            state.depth_stencil.depth_write_enable(false).stencil_test_enable(true).front(faces[0]).back(faces[1]);
        draw(&gpu, &square.pass().depth_stencil(&image, 0.5, start.into()), &state, &[], &vertices);
        assert_same(&aspect(&gpu, &image, vk::ImageAspectFlags::STENCIL), &expected, &format!("{faces:?}"));
    }
}

#[test]
fn a_shader_exports_the_stencil_reference() {
    let gpu = Gpu::new();
    let square = Square(2);
    let image = square.image(&gpu, vk::Format::D32_SFLOAT_S8_UINT, 1);
    let mut state = painter(
        "#extension GL_ARB_shader_stencil_export : require
         void main() { gl_FragStencilRefARB = 0x110 + int(gl_FragCoord.x) + 2 * int(gl_FragCoord.y); }",
    );
    let face = vk::StencilOpState::default().compare_op(vk::CompareOp::ALWAYS).pass_op(vk::StencilOp::REPLACE);
    state.depth_stencil = state.depth_stencil.stencil_test_enable(true).back(face.write_mask(0xff));
    draw(
        &gpu,
        &square.pass().depth_stencil(&image, 1.0, 0),
        &state,
        &[],
        &square.rectangle([0, 0, 2, 2], 0.5, [0.0; 4]),
    );
    assert_eq!(aspect::<u8>(&gpu, &image, vk::ImageAspectFlags::STENCIL), [0x10, 0x11, 0x12, 0x13]);
}

#[test]
fn hidden_fragments_have_side_effects_unless_tests_are_early() {
    let gpu = Gpu::new();
    let square = Square(4);
    let pass = square.pass().depth_stencil(&square.image(&gpu, vk::Format::D16_UNORM, 1), 1.0, 0);
    let layers = [0.5, 0.75, 0.25].map(|depth| square.rectangle([0, 0, 3, 3], depth, [0.0; 4])).concat();
    for (mode, expected) in [("", 27), ("layout(early_fragment_tests) in;", 18)] {
        let count = gpu.zeroed::<u32>(1);
        let shader = format!("{mode} layout(binding = 0) buffer B {{ uint n; }}; void main() {{ atomicAdd(n, 1); }}");
        draw(&gpu, &pass, &painter(&shader).depth_test(vk::CompareOp::LESS), &[count.storage()], &layers);
        assert_eq!(count.read::<u32>(), [expected], "{mode}");
    }
}

#[test]
fn depth_bounds_test_the_stored_depth() {
    let gpu = Gpu::new();
    let square = Square(2);
    let color = square.image(&gpu, FLOATS, 1);
    let depth = square.image(&gpu, vk::Format::D16_UNORM, 1);
    gpu.write_image(&depth, &[16000u16, 17000, 49000, 50000]);
    let mut state = painter(PASS_VALUE);
    state.depth_stencil =
        state.depth_stencil.depth_bounds_test_enable(true).min_depth_bounds(0.25).max_depth_bounds(0.75);
    let pass = square.pass().depth_stencil(&depth, 0.0, 0).load().color(&color, [0.0; 4]);
    draw(&gpu, &pass, &state, &[], &square.rectangle([0, 0, 2, 2], 0.0, [1.0; 4]));
    assert_eq!(gpu.read_image::<[f32; 4]>(&color), [0.0, 1.0, 1.0, 0.0].map(|value| [value; 4]));
}

#[test]
fn depth_bias_adds_slope_and_resolution_up_to_its_clamp() {
    let gpu = Gpu::new();
    let square = Square(4);
    let depth = square.image(&gpu, vk::Format::D32_SFLOAT, 1);
    // From 1/2 to 3/4, which is 1/16 for each pixel. Floats there are 2^-24 apart.
    let mut ramp = square.rectangle([0, 0, 4, 4], 0.0, [0.0; 4]);
    ramp.iter_mut().for_each(|vertex| vertex.position[2] = 0.625 + vertex.position[0] / 8.0);
    for (constant, slope, clamp, bias) in
        [(0.0, 2.0, 0.0, 0.125), (65536.0, 0.0, 0.0, 1.0 / 256.0), (0.0, -9.0, -0.25, -0.25)]
    {
        let mut state = painter("void main() {}").depth_test(vk::CompareOp::ALWAYS);
        state.raster = state.raster.depth_bias_enable(true).depth_bias_constant_factor(constant);
        state.raster = state.raster.depth_bias_slope_factor(slope).depth_bias_clamp(clamp);
        draw(&gpu, &square.pass().depth_stencil(&depth, 0.0, 0), &state, &[], &ramp);
        assert_eq!(gpu.read_image::<f32>(&depth)[0], 0.53125 + bias);
    }
}
