//! What the tessellation shaders see.

use super::feedback::capture;
use scoria_cts::*;

fn tessellated(control_points: u32, control: &str, evaluation: &str) -> Graphics<'static> {
    let vertex = Shader::vertex("layout(location = 0) out int number; void main() { number = gl_VertexIndex; }");
    Graphics::new([vertex, Shader::tess_control(control), Shader::tess_evaluation(evaluation)]).patches(control_points)
}

#[test]
fn control_invocations_see_one_another_after_a_barrier() {
    let gpu = Gpu::new();
    for (inputs, outputs) in [(1, 1), (32, 2), (2, 3), (5, 13), (7, 32)] {
        let control = format!(
            "layout(vertices = {outputs}) out;
             layout(location = 0) in int number[];
             layout(location = 0) out int own[];
             layout(location = 1) patch out int table[2];
             void main() {{
                 own[gl_InvocationID] = number[gl_InvocationID % gl_PatchVerticesIn];
                 barrier();
                 int neighbour = own[(gl_InvocationID + 1) % {outputs}];
                 barrier();
                 own[gl_InvocationID] = neighbour;
                 if (gl_InvocationID == {outputs} - 1) table[gl_PrimitiveID % 2] = gl_PrimitiveID * 3;
                 gl_TessLevelOuter[0] = gl_PrimitiveID % 5 == 4 ? 0 : 1;
                 gl_TessLevelOuter[1] = {outputs};
             }}"
        );
        let evaluation = "layout(isolines, point_mode) in;
             layout(location = 0) in int own[];
             layout(location = 1) patch in int table[2];
             layout(location = 0, xfb_offset = 0) out ivec3 seen;
             void main() {
                 int point = int(round(gl_TessCoord.x * gl_TessLevelOuter[1]));
                 seen = ivec3(table[gl_PrimitiveID % 2], point, own[point % gl_PatchVerticesIn]);
                 gl_PointSize = 1;
             }";
        let state = tessellated(inputs as u32, &control, evaluation);
        let mut seen = capture::<[i32; 3]>(&gpu, state, |commands| commands.draw(inputs as u32 * 101, 1));
        seen.chunks_mut(outputs as usize + 1).for_each(|patch| patch.sort());
        let expected = (0..101).filter(|patch| patch % 5 != 4).flat_map(|patch| {
            (0..=outputs).map(move |point| [patch * 3, point, patch * inputs + (point + 1) % outputs % inputs])
        });
        assert_eq!(seen, Vec::from_iter(expected), "{inputs} to {outputs} vertices");
    }
}

#[test]
fn winding_follows_the_vertex_order_and_the_domain_origin() {
    let gpu = Gpu::new();
    let control = "layout(vertices = 1) out;
        void main() { gl_TessLevelOuter = float[](2, 3, 4, 5); gl_TessLevelInner = float[](3, 4); }";
    for (order, is_lower_left, area) in
        [("cw", false, 2.0), ("ccw", false, -2.0), ("cw", true, -2.0), ("ccw", true, 2.0)]
    {
        let evaluation = format!(
            "layout(quads, {order}) in;
             layout(location = 0, xfb_offset = 0) out vec2 uv;
             void main() {{ uv = gl_TessCoord.xy; }}"
        );
        let origin = vk::TessellationDomainOrigin::from_raw(is_lower_left.into());
        let mut origin = vk::PipelineTessellationDomainOriginStateCreateInfo::default().domain_origin(origin);
        let mut state: Graphics = tessellated(1, control, &evaluation);
        state.tessellation = state.tessellation.push_next(&mut origin);
        let triangles = capture::<[[f32; 2]; 3]>(&gpu, state, |commands| commands.draw(1, 1));
        // The outer ring has 14 segments and the inner one 6, round two cells.
        assert_eq!(triangles.len(), 14 + 6 + 2 * 2);
        let twice_area = |[a, b, c]: &[[f32; 2]; 3]| (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
        assert!((triangles.iter().map(twice_area).sum::<f32>() - area).abs() < 1e-5, "{order} {is_lower_left}");
    }
}

#[test]
fn a_geometry_shader_that_may_amplify_a_patch_hugely_still_draws_it() {
    let gpu = Gpu::new();
    let mut state = tessellated(
        1,
        "layout(vertices = 1) out; void main() { gl_TessLevelOuter = float[](8, 8, 8, 8); gl_TessLevelInner = float[](8, 8); }",
        "layout(quads) in; void main() { gl_Position = vec4(gl_TessCoord.xy * 2 - 1, 0, 1); }",
    );
    state.shaders.push(Shader::geometry(
        "layout(triangles, invocations = 32) in;
         layout(triangle_strip, max_vertices = 128) out;
         void main() { if (gl_InvocationID < 5) for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; EmitVertex(); } }",
    ));
    state.shaders.push(Shader::fragment("layout(location = 0) out vec4 color; void main() { color = vec4(1); }"));
    let target = gpu.image(vk::Format::R32_SFLOAT, 32, 32);
    let pass = Pass::new(32, 32).color(&target, [0.0; 4]);
    let state = state.blending(vk::BlendFactor::ONE, vk::BlendFactor::ONE);
    gpu.draw(&pass, &gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).unwrap(), 3);
    assert_eq!(gpu.read_image::<f32>(&target), [15.0; 32 * 32]);
}
