//! Blending, logic operations and write masks.

use super::*;

const SQUARE: Square = Square(2);

#[test]
fn every_factor_and_operation_follows_the_specification() {
    let gpu = Gpu::new();
    let mut rng = fastrand::Rng::with_seed(5);
    let shader = "layout(location = 0, index = 1) out vec4 second; void main() { color = value; second = value.wzxy; }";
    for round in 0..57 {
        let [source, destination, constant] = [(); 3].map(|()| [(); 4].map(|()| f32::from(rng.u8(..)) / 255.0));
        let second = [3, 2, 0, 1].map(|component| source[component]);
        // The colour's factors and operation, then alpha's.
        let equations = [(round % 19, rng.i32(0..19), round % 3), (rng.i32(0..19), round % 19, rng.i32(0..5))];
        let expected = std::array::from_fn(|component| {
            let factor = |factor| match factor {
                0 => 0.0,
                1 => 1.0,
                14 if component == 3 => 1.0,
                14 => source[3].min(1.0 - destination[3]),
                _ => {
                    let index = factor as usize - if factor < 14 { 2 } else { 3 };
                    let colors = [source, destination, constant, second].map(|color| color[component]);
                    let values =
                        [colors[0], colors[1], source[3], destination[3], colors[2], constant[3], colors[3], second[3]];
                    if index.is_multiple_of(2) { values[index / 2] } else { 1.0 - values[index / 2] }
                }
            };
            let ((source_factor, destination_factor, op), s, d) =
                (equations[component / 3], source[component], destination[component]);
            let a = s * factor(source_factor);
            let b = d * factor(destination_factor);
            [a + b, a - b, b - a, s.min(d), s.max(d)][op as usize]
        });

        let mut state = painter(shader);
        let [color, alpha] = equations
            .map(|(s, d, op)| (vk::BlendFactor::from_raw(s), vk::BlendFactor::from_raw(d), vk::BlendOp::from_raw(op)));
        state.blend.blend_constants = constant;
        state.blends.push(vk::PipelineColorBlendAttachmentState {
            blend_enable: vk::TRUE,
            src_color_blend_factor: color.0,
            dst_color_blend_factor: color.1,
            color_blend_op: color.2,
            src_alpha_blend_factor: alpha.0,
            dst_alpha_blend_factor: alpha.1,
            alpha_blend_op: alpha.2,
            color_write_mask: vk::ColorComponentFlags::RGBA,
        });
        let target = SQUARE.image(&gpu, [FLOATS, BYTES][round as usize % 2], 1);
        draw(
            &gpu,
            &SQUARE.pass().color(&target, destination),
            &state,
            &[],
            &SQUARE.rectangle([0, 0, 2, 2], 0.5, source),
        );
        let what = format!("{color:?}, {alpha:?}");
        if target.format == FLOATS {
            assert_near(gpu.read_image(&target)[3], expected, 1e-6, &what);
        } else {
            let actual = gpu.read_image::<[u8; 4]>(&target)[3].map(|byte| f32::from(byte) / 255.0);
            assert_near(actual, expected.map(|value| value.clamp(0.0, 1.0)), 1.0 / 255.0, &what);
        }
    }
}

#[test]
fn logic_operations_combine_bits_under_the_write_mask() {
    let gpu = Gpu::new();
    let s = 0xcc_u8;
    let d = 0xaa_u8;
    let results =
        [0, s & d, s & !d, s, !s & d, d, s ^ d, s | d, !(s | d), !(s ^ d), !d, s | !d, !s, !s | d, !(s & d), 0xff];
    let (target, [source, destination]) =
        (SQUARE.image(&gpu, BYTES, 1), [s, d].map(|byte| [f32::from(byte) / 255.0; 4]));
    for (op, result) in (0..).zip(results) {
        let mut state = painter(PASS_VALUE).blending(vk::BlendFactor::ZERO, vk::BlendFactor::ZERO);
        state.blend = state.blend.logic_op_enable(true).logic_op(vk::LogicOp::from_raw(op));
        state.blends[0].color_write_mask = vk::ColorComponentFlags::R | vk::ColorComponentFlags::A;
        draw(
            &gpu,
            &SQUARE.pass().color(&target, destination),
            &state,
            &[],
            &SQUARE.rectangle([0, 0, 2, 2], 0.5, source),
        );
        assert_eq!(gpu.read_image::<[u8; 4]>(&target), [[result, d, d, result]; 4], "operation {op}");
    }
}

#[test]
fn fragments_of_one_pixel_blend_in_primitive_order() {
    let gpu = Gpu::new();
    let mut rng = fastrand::Rng::with_seed(6);
    let mut vertices = Vec::new();
    let mut expected = [[0.0; 4]; 4];
    for _ in 0..20 {
        let rectangle = SQUARE.random_rectangle(&mut rng);
        let bit = f32::from(rng.bool());
        vertices.extend(SQUARE.rectangle(rectangle, 0.5, [bit, bit, bit, 0.5]));
        for pixel in SQUARE.inside(rectangle) {
            expected[pixel] = std::array::from_fn(|index| [bit, bit, bit, 0.5][index] + expected[pixel][index] / 2.0);
        }
    }
    let state = painter(PASS_VALUE).blending(vk::BlendFactor::ONE, vk::BlendFactor::SRC_ALPHA);
    assert_eq!(SQUARE.paint(&gpu, &state, &vertices), expected);
}

#[test]
fn signed_operands_are_clamped_but_factors_made_from_them_are_not() {
    let gpu = Gpu::new();
    let target = SQUARE.image(&gpu, vk::Format::R8_SNORM, 1);
    let state = painter(PASS_VALUE).blending(vk::BlendFactor::ZERO, vk::BlendFactor::ONE_MINUS_SRC_COLOR);
    let pass = SQUARE.pass().color(&target, [40.0 / 127.0; 4]);
    draw(&gpu, &pass, &state, &[], &SQUARE.rectangle([0, 0, 2, 2], 0.5, [-3.0; 4]));
    assert_eq!(gpu.read_image::<i8>(&target), [80; 4]);
}
