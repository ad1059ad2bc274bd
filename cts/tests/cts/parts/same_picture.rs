//! However a draw's shaders and state come together, it gives the bits of a whole pipeline.

use super::*;
use vk::PipelineCreateFlags as Flags;

const SIZE: u32 = 24;

/// Two overlapping triangles, one of which crosses the far plane. Each vertex has a position and a colour.
const VERTICES: [[f32; 7]; 6] = [
    [-0.9, -0.8, 0.2, 1.0, 0.0, 0.0, 0.3],
    [0.8, -0.6, 0.5, 0.0, 1.0, 0.0, 0.9],
    [-0.1, 0.9, 1.4, 0.0, 0.0, 1.0, 0.6],
    [0.9, 0.8, 0.1, 1.0, 1.0, 0.0, 0.5],
    [0.2, -0.9, 0.6, 0.0, 1.0, 1.0, 0.2],
    [-0.8, 0.5, 0.4, 1.0, 0.0, 1.0, 0.8],
];

fn triangles<'a>() -> Graphics<'a> {
    let vertex = Shader::vertex(
        "layout(location = 0) in vec3 place;
         layout(location = 1) in vec4 tint;
         layout(location = 0) out vec4 shade;
         void main() { shade = tint; gl_Position = vec4(place, 1); gl_PointSize = 3; }",
    );
    let fragment = Shader::fragment(
        "layout(location = 0) in vec4 shade;
         layout(location = 0) out vec4 color;
         void main() { color = shade; }",
    );
    Graphics::new([vertex, fragment])
        .vertex_buffer(28, &[(vk::Format::R32G32B32_SFLOAT, 0), (vk::Format::R32G32B32A32_SFLOAT, 12)])
}

/// Also checks that `change` has an effect, without which the comparison would say nothing about it.
fn check(samples: vk::SampleCountFlags, change: impl FnOnce(&mut Graphics)) {
    let gpu = Gpu::new();
    let bindings = gpu.bindings(&[]);
    let vertices = gpu.buffer(&VERTICES);
    let attachment = |format| gpu.image_with(image_info(format, SIZE, SIZE).samples(samples));
    let mut result = attachment(vk::Format::R8G8B8A8_UNORM);
    let mut pass = Pass::new(SIZE, SIZE).color(&result, [0.25, 0.5, 0.75, 0.5]);
    if samples != vk::SampleCountFlags::TYPE_1 {
        result = gpu.image(result.format, SIZE, SIZE);
        pass = pass.resolve(&result);
    }
    let pass = pass.depth_stencil(&attachment(vk::Format::D32_SFLOAT), 1.0, 0);
    let picture = |bind: &dyn Fn(&Commands)| {
        gpu.run(|commands| {
            commands.render(&pass, || {
                bind(commands);
                commands.vertex_buffer(0, &vertices);
                commands.draw(6, 1);
            })
        });
        gpu.read_image::<u32>(&result)
    };
    let picture_of = |pipeline: Pipeline| picture(&|commands| commands.bind(&pipeline));
    let whole = |state: &Graphics| picture_of(gpu.graphics_pipeline(state, &pass, &bindings).unwrap());

    let mut state = triangles();
    let unchanged = whole(&state);
    change(&mut state);
    let expected = whole(&state);
    assert!(expected != unchanged);

    let libraries = gpu.libraries(&state, &pass, &bindings);
    assert!(picture_of(gpu.link(&libraries, Flags::empty(), &bindings)) == expected, "linked quickly");
    assert!(picture_of(gpu.link(&libraries, Flags::LINK_TIME_OPTIMIZATION_EXT, &bindings)) == expected, "optimised");

    let pipeline = all_dynamic(&gpu, &state, &pass);
    let dynamic = picture(&|commands| {
        commands.bind(&pipeline);
        commands.set_state(&state, &pass);
    });
    assert!(dynamic == expected, "with dynamic state");

    let objects: Vec<_> = state.shaders.iter().map(|shader| gpu.shader_object(shader, &bindings)).collect();
    let bound = picture(&|commands| {
        commands.bind_shaders(&Vec::from_iter(&objects));
        commands.set_state(&state, &pass);
    });
    assert!(bound == expected, "with shader objects");
}

const ONE: vk::SampleCountFlags = vk::SampleCountFlags::TYPE_1;
const FOUR: vk::SampleCountFlags = vk::SampleCountFlags::TYPE_4;

#[test]
fn with_blending_and_a_write_mask() {
    check(ONE, |state| {
        *state = state.clone().blending(vk::BlendFactor::SRC_ALPHA, vk::BlendFactor::CONSTANT_COLOR);
        state.blend.blend_constants = [0.1, 0.4, 0.7, 0.2];
        state.blends[0].alpha_blend_op = vk::BlendOp::MAX;
        state.blends[0].color_write_mask ^= vk::ColorComponentFlags::G;
    });
}

#[test]
fn with_a_logic_operation() {
    check(ONE, |state| state.blend = state.blend.logic_op_enable(true).logic_op(vk::LogicOp::XOR));
}

#[test]
fn with_clamped_and_tested_depth() {
    check(ONE, |state| {
        *state = state.clone().depth_test(vk::CompareOp::LESS_OR_EQUAL);
        state.raster.depth_clamp_enable = vk::TRUE;
    });
}

#[test]
fn with_wide_outlines() {
    check(ONE, |state| state.raster = state.raster.polygon_mode(vk::PolygonMode::LINE).line_width(2.0));
}

#[test]
fn with_coverage_from_a_mask_and_from_alpha() {
    check(FOUR, |state| {
        state.multisample = state.multisample.sample_mask(&[0b1011]).alpha_to_coverage_enable(true);
        state.multisample.alpha_to_one_enable = vk::TRUE;
    });
}

#[test]
fn with_tessellation_and_a_geometry_shader() {
    check(ONE, |state| {
        *state = state.clone().patches(6);
        state.shaders.push(Shader::tess_control(
            "layout(vertices = 3) out;
             layout(location = 0) in vec4 given[];
             layout(location = 0) out vec4 shade[];
             void main() {
                 int vertex = gl_PatchVerticesIn - 1 - gl_InvocationID;
                 shade[gl_InvocationID] = given[vertex];
                 gl_out[gl_InvocationID].gl_Position = gl_in[vertex].gl_Position;
                 gl_TessLevelOuter = float[](2, 3, 2, 1);
                 gl_TessLevelInner[0] = 3;
             }",
        ));
        state.shaders.push(Shader::tess_evaluation(
            "layout(triangles, equal_spacing, cw) in;
             layout(location = 0) in vec4 given[];
             layout(location = 0) out vec4 shade;
             void main() {
                 shade = mat3x4(given[0], given[1], given[2]) * gl_TessCoord;
                 gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
             }",
        ));
        state.shaders.push(Shader::geometry(
            "layout(triangles) in;
             layout(triangle_strip, max_vertices = 3) out;
             layout(location = 0) in vec4 given[];
             layout(location = 0) out vec4 shade;
             void main() {
                 for (int corner = 0; corner < 3; corner++) {
                     shade = given[0].bgra;
                     gl_Position = gl_in[corner].gl_Position;
                     EmitVertex();
                 }
             }",
        ));
    });
}
