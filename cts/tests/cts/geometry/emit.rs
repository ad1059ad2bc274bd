//! Geometry shaders.

use super::feedback::{capture, capture_buffers};
use scoria_cts::*;

fn after_points(geometry: &str) -> Graphics<'static> {
    let vertex = Shader::vertex("layout(location = 0) out int number; void main() { number = gl_VertexIndex; }");
    Graphics::new([vertex, Shader::geometry(geometry)]).topology(vk::PrimitiveTopology::POINT_LIST)
}

#[test]
fn strips_of_any_length_come_in_the_order_of_primitives_and_invocations() {
    let state = after_points(
        "layout(points, invocations = 3) in;
         layout(triangle_strip, max_vertices = 10) out;
         layout(location = 0) in int number[];
         layout(location = 0, xfb_offset = 0) out ivec3 emitted;
         void main() {
             for (int strip = 0; strip < 2; strip++) {
                 for (int i = 0; i < (number[0] + gl_InvocationID + strip) % 6; i++) {
                     emitted = ivec3(number[0], gl_InvocationID, i);
                     EmitVertex();
                 }
                 EndPrimitive();
             }
         }",
    );
    let mut expected = Vec::new();
    for (number, invocation, strip) in (0..500 * 6).map(|run| (run / 6, run / 2 % 3, run % 2)) {
        let triangles = (0..(number + invocation + strip) % 6 - 2).flat_map(|i| [i, i + 1 + i % 2, i + 2 - i % 2]);
        expected.extend(triangles.map(|i| [number, invocation, i]));
    }
    assert!(capture::<[i32; 3]>(&Gpu::new(), state, |commands| commands.draw(500, 1)) == expected);
}

#[test]
fn each_stream_goes_to_its_own_buffer() {
    let state = after_points(
        "layout(points) in;
         layout(points, max_vertices = 2) out;
         layout(location = 0) in int number[];
         layout(location = 0, stream = 0, xfb_buffer = 0, xfb_offset = 0) out int every;
         layout(location = 1, stream = 2, xfb_buffer = 1, xfb_offset = 0) out int odd;
         void main() {
             if (number[0] % 2 == 1) { odd = number[0]; EmitStreamVertex(2); }
             every = number[0] * 10;
             EmitStreamVertex(0);
         }",
    );
    let buffers = capture_buffers(&Gpu::new(), state, &[], &[64, 64], |commands| commands.draw(6, 1));
    assert_eq!(buffers, [vec![0, 10, 20, 30, 40, 50], vec![1, 3, 5]]);
}

#[test]
fn vertices_past_the_declared_most_are_dropped() {
    let state = after_points(
        "layout(points) in;
         layout(points, max_vertices = 2) out;
         layout(location = 0) in int number[];
         layout(location = 0, xfb_offset = 0) out int emitted;
         void main() { for (int i = 0; i < 1000; i++) { emitted = number[0] * 10 + i; EmitVertex(); } }",
    );
    assert_eq!(capture::<i32>(&Gpu::unvalidated(), state, |commands| commands.draw(3, 1)), [0, 1, 10, 11, 20, 21]);
}

#[test]
fn the_fragment_shader_sees_the_emitted_primitive_id() {
    let gpu = Gpu::new();
    let mut state = after_points(
        "layout(points) in;
         layout(points, max_vertices = 1) out;
         void main() {
             gl_Position = vec4(gl_PrimitiveIDIn * 0.5 - 0.75, 0, 0, 1);
             gl_PointSize = 1;
             gl_PrimitiveID = 7 * gl_PrimitiveIDIn + 1;
             EmitVertex();
         }",
    );
    state.shaders.push(Shader::fragment("layout(location = 0) out int id; void main() { id = gl_PrimitiveID; }"));
    let target = gpu.image(vk::Format::R32_SINT, 4, 1);
    let pass = Pass::new(4, 1).color(&target, [0.0; 4]);
    gpu.draw(&pass, &gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).unwrap(), 4);
    assert_eq!(gpu.read_image::<i32>(&target), [1, 8, 15, 22]);
}
