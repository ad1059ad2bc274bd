//! Vertex attributes and draw parameters.

use super::feedback::capture;
use scoria_cts::*;

fn points(shader: &str) -> Graphics<'static> {
    Graphics::new([Shader::vertex(shader)]).topology(vk::PrimitiveTopology::POINT_LIST)
}

#[test]
fn attributes_are_converted_completed_and_indexed() {
    let gpu = Gpu::new();
    let state = points(
        "layout(location = 0) in vec4 attributes[3];
         layout(location = 0, xfb_offset = 0) out vec4 picked;
         void main() { picked = attributes[gl_VertexIndex % 3]; gl_PointSize = 1; }",
    );
    let formats = [(vk::Format::B8G8R8A8_UNORM, 0), (vk::Format::R16G16_SSCALED, 4), (vk::Format::R32_SFLOAT, 8)];
    let vertices =
        Vec::from_iter((0..9000u32).map(|vertex| [0xff00_00ff, 0xfffe_0000 | vertex, (vertex as f32).to_bits()]));
    let buffer = gpu.buffer(&vertices);
    let picked = capture::<[f32; 4]>(&gpu, state.vertex_buffer(12, &formats), |commands| {
        commands.vertex_buffer(0, &buffer);
        commands.draw(9000, 1);
    });
    let expected = |v: usize| [[0.0, 0.0, 1.0, 1.0], [v as f32, -2.0, 0.0, 1.0], [v as f32, 0.0, 0.0, 1.0]][v % 3];
    assert!(picked == Vec::from_iter((0..9000).map(expected)));
}

#[test]
fn attributes_outside_their_buffer_are_zero() {
    let gpu = Gpu::new();
    let state = points(
        "layout(location = 0) in uint first;
         layout(location = 1) in uvec2 second;
         layout(location = 0, xfb_offset = 0) out uvec3 both;
         void main() { both = uvec3(first, second); gl_PointSize = 1; }",
    );
    let state = state.vertex_buffer(16, &[(vk::Format::R32_UINT, 0), (vk::Format::R32G32_UINT, 4)]);
    // The offset of the last index wraps round to that of the first.
    let buffer = gpu.buffer(&[1u32, 2, 3, 4, 5, 6]);
    let indices = gpu.buffer(&[0u32, 1, 2, 1 << 20, 1 << 28]);
    let both = capture::<[u32; 3]>(&gpu, state, |commands| {
        commands.vertex_buffer(0, &buffer);
        commands.index_buffer(&indices, vk::IndexType::UINT32);
        commands.draw_indexed(5, 1);
    });
    assert_eq!(both, [[1, 2, 3], [5, 0, 0], [0; 3], [0; 3], [0; 3]]);
}

#[test]
fn instances_advance_by_their_divisors_from_the_first_instance() {
    let gpu = Gpu::new();
    let mut state = points(
        "layout(location = 0) in int each;
         layout(location = 1) in int third;
         layout(location = 2) in int never;
         layout(location = 0, xfb_offset = 0) out ivec3 fetched;
         layout(location = 1, xfb_offset = 12) out ivec4 numbers;
         void main() {
             fetched = ivec3(each, third, never);
             numbers = ivec4(gl_VertexIndex, gl_InstanceIndex, gl_BaseVertex, gl_BaseInstance);
             gl_PointSize = 1;
         }",
    );
    for binding in 0..3 {
        state = state.vertex_buffer(4, &[(vk::Format::R32_SINT, 0)]);
        state.vertex_bindings[binding].input_rate = vk::VertexInputRate::INSTANCE;
    }
    let divisors =
        [(1, 3), (2, 0)].map(|(binding, divisor)| vk::VertexInputBindingDivisorDescriptionEXT { binding, divisor });
    let mut divisors = vk::PipelineVertexInputDivisorStateCreateInfoEXT::default().vertex_binding_divisors(&divisors);
    let mut state: Graphics = state;
    state.vertex_input = state.vertex_input.push_next(&mut divisors);
    let buffer = gpu.buffer(&Vec::from_iter(0..3005));
    let indices = gpu.buffer(&[0u16, 9, 7]);
    let seen = capture::<[i32; 7]>(&gpu, state, |commands| {
        (0..3).for_each(|binding| commands.vertex_buffer(binding, &buffer));
        commands.index_buffer(&indices, vk::IndexType::UINT16);
        // SAFETY: the command buffer is being recorded.
        unsafe { gpu.cmd_draw_indexed(commands.handle, 2, 3000, 1, -4, 5) }
    });
    let expected = (0..3000).flat_map(|i| [5, 3].map(|vertex| [5 + i, 5 + i / 3, 5, vertex, 5 + i, -4, 5]));
    assert!(seen == Vec::from_iter(expected));
}
