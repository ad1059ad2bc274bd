//! Whole meshes of patches.

use scoria_cts::*;

const SIDE: u32 = 128;

/// A corner holds its place and a weight. An edge's level comes from its two ends, so neighbours agree on it.
const CORNERS: &str = "layout(location = 0) in vec4 given;
    layout(location = 0) out vec4 corner;
    void main() { corner = given; }";

/// Each vertex carries `ballast` further vectors, which `shade` may read.
fn mesh_state(corners: u32, spacing: &str, ballast: u32, shade: &str) -> Graphics<'static> {
    // `precise` sums of two terms give the same bits in either order.
    let (domain, edges, place) = match corners {
        3 => ("triangles", "edge(1, 2), edge(2, 0), edge(0, 1), 0", "t.x * at(0) + t.y * at(1) + t.z * at(2)"),
        _ => (
            "quads",
            "edge(0, 3), edge(0, 1), edge(1, 2), edge(2, 3)",
            "(1 - t.y) * ((1 - t.x) * at(0) + t.x * at(1)) + t.y * ((1 - t.x) * at(3) + t.x * at(2))",
        ),
    };
    let control = format!(
        "layout(vertices = {corners}) out;
         layout(location = 0) in vec4 corner[];
         layout(location = 0) out vec4 kept[];
         float edge(int a, int b) {{ return corner[a].z + corner[b].z; }}
         void main() {{
             kept[gl_InvocationID] = corner[gl_InvocationID];
             gl_TessLevelOuter = float[]({edges});
             gl_TessLevelInner = float[](corner[0].w, corner[1].w);
         }}"
    );
    let evaluation = format!(
        "layout({domain}, {spacing}) in;
         layout(location = 0) in vec4 kept[];
         layout(location = 0) out vec3 tint;
         layout(location = 1) out vec4 ballast[{ballast}];
         #define at(corner) kept[corner].xy
         void main() {{
             vec3 t = gl_TessCoord;
             precise vec2 place = {place};
             gl_Position = vec4(place, 0, 1);
             tint = fract(t * 7 + kept[0].xyx * 31);
             for (int index = 0; index < {ballast}; index++) ballast[index] = vec4(0.5);
         }}"
    );
    let fragment = format!(
        "layout(location = 0) in vec3 tint;
         layout(location = 1) in vec4 ballast[{ballast}];
         layout(location = 0) out vec4 color;
         void main() {{ color = {shade}; }}"
    );
    let control = Shader::tess_control(&control);
    let evaluation = Shader::tess_evaluation(&evaluation);
    Graphics::new([Shader::vertex(CORNERS), control, evaluation, Shader::fragment(&fragment)])
        .patches(corners)
        .vertex_buffer(16, &[(vk::Format::R32G32B32A32_SFLOAT, 0)])
}

/// Counts the fragments that face one way, less those that face the other: snapping may turn a sliver over.
#[test]
fn neighbouring_patches_with_random_levels_leave_no_gap_and_no_overlap() {
    const CELLS: u32 = 4;
    let gpu = Gpu::new();
    let mut random = fastrand::Rng::with_seed(9);
    let target = gpu.image(vk::Format::R32_SFLOAT, SIDE, SIDE);
    let pass = Pass::new(SIDE, SIDE).color(&target, [0.0; 4]);
    let spacings = ["equal_spacing", "fractional_even_spacing", "fractional_odd_spacing"];
    for (corners, spacing) in [3, 4].into_iter().flat_map(|corners| spacings.map(|spacing| (corners, spacing))) {
        let state = mesh_state(corners, spacing, 1, "vec4(gl_FrontFacing ? 1 : -1)");
        let state = state.blending(vk::BlendFactor::ONE, vk::BlendFactor::ONE);
        let pipeline = gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).unwrap();
        let vertices = (0..(CELLS + 1).pow(2)).map(|vertex| {
            let place = [vertex % (CELLS + 1), vertex / (CELLS + 1)];
            let [x, y] = place.map(|step| (step as f32 + random.f32() * 0.3) * 2.4 / CELLS as f32 - 1.3);
            [x, y, 0.1 + random.f32().powi(3) * 36.0, random.f32().powi(3) * 40.0]
        });
        let vertices = gpu.buffer(&Vec::from_iter(vertices));
        let mut indices = Vec::new();
        for first in (0..CELLS * CELLS).map(|cell| cell + cell / CELLS) {
            let [a, b, c, d] = [first, first + 1, first + CELLS + 2, first + CELLS + 1];
            for mut patch in if corners == 3 { vec![vec![a, b, c], vec![a, c, d]] } else { vec![vec![a, b, c, d]] } {
                patch.rotate_left(random.usize(..corners as usize));
                indices.extend(patch);
            }
        }
        let index_buffer = gpu.buffer(&indices);
        gpu.run(|commands| {
            commands.bind(&pipeline);
            commands.vertex_buffer(0, &vertices);
            commands.index_buffer(&index_buffer, vk::IndexType::UINT32);
            commands.render(&pass, || commands.draw_indexed(indices.len() as u32, 1));
        });
        let wrong = gpu.read_image::<f32>(&target).into_iter().filter(|&layers| layers != 1.0).count();
        assert_eq!(wrong, 0, "{corners} corners, {spacing}");
    }
}

/// Blends triangular patches of level 16 that lie at random over one another, in draws of `per_draw`.
fn draw_scattered(gpu: &Gpu, patches: u32, per_draw: u32, ballast: u32) -> Vec<[u8; 4]> {
    let mut random = fastrand::Rng::with_seed(2);
    let vertices = (0..patches).flat_map(|_| {
        let [x, y] = [(); 2].map(|()| random.f32() * 2.2 - 1.2);
        [[x, y, 8.0, 16.0], [x + 0.2, y, 8.0, 16.0], [x, y + 0.2, 8.0, 16.0]]
    });
    let vertices = gpu.buffer(&Vec::from_iter(vertices));
    let target = gpu.image(vk::Format::R8G8B8A8_UNORM, SIDE, SIDE);
    let pass = Pass::new(SIDE, SIDE).color(&target, [0.0; 4]);
    let state =
        mesh_state(3, "equal_spacing", ballast, "vec4(tint, ballast[int(gl_FragCoord.x) % ballast.length()].w)");
    let state = state.blending(vk::BlendFactor::SRC_ALPHA, vk::BlendFactor::ONE_MINUS_SRC_ALPHA);
    let pipeline = gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).unwrap();
    gpu.run(|commands| {
        commands.bind(&pipeline);
        commands.vertex_buffer(0, &vertices);
        commands.render(&pass, || {
            for first in (0..patches).step_by(per_draw as usize) {
                // SAFETY: the command buffer is being recorded.
                unsafe { gpu.cmd_draw(commands.handle, per_draw * 3, 1, first * 3, 0) }
            }
        });
    });
    gpu.read_image(&target)
}

#[test]
fn one_draw_of_thousands_of_patches_is_the_same_as_many_draws() {
    let gpu = Gpu::new();
    let whole = draw_scattered(&gpu, 2048, 2048, 1);
    assert!(whole.iter().filter(|pixel| pixel[3] > 0).count() > whole.len() * 9 / 10);
    assert!(whole == draw_scattered(&gpu, 2048, 4, 1));
}

#[cfg(unix)]
#[test]
fn ten_times_the_patches_take_ten_times_as_long_and_hardly_more_memory() {
    in_child(&[("SCORIA_THREADS", "2")], || {
        let gpu = Gpu::new();
        let [(ticks, peak), (more_ticks, later_peak)] = [400, 4000].map(|patches| {
            let start = cpu_ticks();
            draw_scattered(&gpu, patches, patches, 30);
            (cpu_ticks() - start, process_status("VmHWM") << 10)
        });
        assert!(more_ticks < 20 * ticks, "{ticks} ticks, then {more_ticks}");
        // Keeping the larger draw's vertices would take some 300 MB.
        assert!(later_peak - peak < 16 << 20, "{peak} bytes, then {later_peak}");
        Vec::new()
    });
}
