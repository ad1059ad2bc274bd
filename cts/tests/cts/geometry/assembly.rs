//! Topologies, indices and restart, in draws long enough to be cut into pieces.

use super::feedback::{capture, capture_buffers};
use scoria_cts::*;
use vk::PrimitiveTopology as Topology;

const RESTART: u32 = u32::MAX;

/// The primitives of one run of vertices, by the formulas of the specification.
fn primitives(topology: Topology, v: &[u32]) -> Vec<Vec<u32>> {
    let list = |size| v.chunks_exact(size).map(<[u32]>::to_vec).collect();
    let strip = |size| v.windows(size).map(<[u32]>::to_vec).collect();
    let triangles = 0..v.len().saturating_sub(2);
    let n = v.len().saturating_sub(4) / 2;
    let with_adjacency = |i: usize| {
        let before = if i == 0 { 1 } else { 2 * i - 2 };
        let after = 2 * i + if i == n - 1 { 5 } else { 6 };
        match i % 2 {
            0 => [2 * i, before, 2 * i + 2, after, 2 * i + 4, 2 * i + 3],
            _ => [2 * i, 2 * i + 3, 2 * i + 4, after, 2 * i + 2, before],
        }
    };
    match topology {
        Topology::POINT_LIST => list(1),
        Topology::LINE_LIST => list(2),
        Topology::TRIANGLE_LIST => list(3),
        Topology::LINE_LIST_WITH_ADJACENCY => list(4),
        Topology::TRIANGLE_LIST_WITH_ADJACENCY => list(6),
        Topology::LINE_STRIP => strip(2),
        Topology::LINE_STRIP_WITH_ADJACENCY => strip(4),
        Topology::TRIANGLE_STRIP => triangles.map(|i| vec![v[i], v[i + 1 + i % 2], v[i + 2 - i % 2]]).collect(),
        Topology::TRIANGLE_FAN => triangles.map(|i| vec![v[i + 1], v[i + 2], v[0]]).collect(),
        _ => (0..n).map(|i| with_adjacency(i).map(|place| v[place]).to_vec()).collect(),
    }
}

fn topologies() -> impl Iterator<Item = Topology> {
    (0..Topology::PATCH_LIST.as_raw()).map(Topology::from_raw)
}

/// One long run and many short ones.
fn random_indices(random: &mut fastrand::Rng, below: u32) -> Vec<u32> {
    let restarts = |random: &mut fastrand::Rng, position| !(300..9000).contains(&position) && random.u8(..9) == 0;
    (0..10_000).map(|position| if restarts(random, position) { RESTART } else { random.u32(..below) }).collect()
}

fn numbering() -> Shader {
    Shader::vertex(
        "layout(location = 0, xfb_offset = 0) out int number;
         void main() { number = gl_VertexIndex; gl_PointSize = 1; }",
    )
}

#[test]
fn every_topology_gives_its_vertices_in_order() {
    let gpu = Gpu::new();
    let shader = numbering();
    let numbers: Vec<u32> = (0..13_001).collect();
    for topology in topologies() {
        let without_adjacent = |primitive: Vec<u32>| match *primitive {
            [_, a, b, _] => vec![a, b],
            [a, _, b, _, c, _] => vec![a, b, c],
            _ => primitive,
        };
        let expected: Vec<u32> = primitives(topology, &numbers).into_iter().flat_map(without_adjacent).collect();
        let state = Graphics::new([shader.clone()]).topology(topology);
        assert!(capture::<u32>(&gpu, state, |commands| commands.draw(13_001, 1)) == expected, "{topology:?}");
    }
}

#[test]
fn restarts_end_a_run_and_leave_primitive_ids_counting() {
    let gpu = Gpu::new();
    let mut random = fastrand::Rng::with_seed(4);
    let vertex = Shader::vertex("layout(location = 0) out int number; void main() { number = gl_VertexIndex; }");
    for (round, topology) in topologies().enumerate() {
        let indices = random_indices(&mut random, [255, 65_535, 1 << 23][round % 3]);
        let (buffer, index_type) = match round % 3 {
            0 => (gpu.buffer(&Vec::from_iter(indices.iter().map(|&index| index as u8))), vk::IndexType::UINT8_EXT),
            1 => (gpu.buffer(&Vec::from_iter(indices.iter().map(|&index| index as u16))), vk::IndexType::UINT16),
            _ => (gpu.buffer(&indices), vk::IndexType::UINT32),
        };
        let all: Vec<_> = indices.split(|&index| index == RESTART).flat_map(|run| primitives(topology, run)).collect();
        let input = ["", "points", "lines", "triangles", "lines_adjacency", "", "triangles_adjacency"][all[0].len()];
        let geometry = Shader::geometry(&format!(
            "layout({input}) in;
             layout(points, max_vertices = 6) out;
             layout(location = 0) in int number[];
             layout(location = 0, xfb_offset = 0) out ivec2 seen;
             void main() {{
                 for (int i = 0; i < number.length(); i++) {{ seen = ivec2(gl_PrimitiveIDIn, number[i]); EmitVertex(); }}
             }}"
        ));
        let mut state = Graphics::new([vertex.clone(), geometry]).topology(topology);
        state.assembly.primitive_restart_enable = vk::TRUE;
        let seen = capture::<[u32; 2]>(&gpu, state, |commands| {
            commands.index_buffer(&buffer, index_type);
            commands.draw_indexed(indices.len() as u32, 2);
        });
        let expected =
            all.iter().zip(0..).flat_map(|(primitive, id)| primitive.iter().map(move |&number| [id, number]));
        assert!(seen == Vec::from_iter(expected).repeat(2), "{topology:?}");
    }
}

#[test]
fn the_last_vertex_provokes_if_the_pipeline_says_so() {
    let gpu = Gpu::new();
    let cases = [(Topology::TRIANGLE_STRIP, [0, 1, 2, 2, 1, 3]), (Topology::TRIANGLE_FAN, [0, 1, 2, 0, 2, 3])];
    for (topology, expected) in cases {
        let mut last = vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT::default()
            .provoking_vertex_mode(vk::ProvokingVertexModeEXT::LAST_VERTEX);
        let mut state = Graphics::new([numbering()]).topology(topology);
        state.raster = state.raster.push_next(&mut last);
        assert_eq!(capture::<u32>(&gpu, state, |commands| commands.draw(4, 1)), expected);
    }
}

#[test]
fn a_shader_with_side_effects_runs_once_for_each_vertex_that_is_named() {
    let gpu = Gpu::new();
    let runs = gpu.zeroed::<u32>(16);
    let indices = gpu.buffer(&[1u16, 2, 4, 4, 2, 6, 6, 2, 1]);
    let state = Graphics::new([Shader::vertex(
        "layout(binding = 0) buffer Runs { uint runs[]; };
         layout(location = 0, xfb_offset = 0) out int number;
         void main() { number = gl_VertexIndex; atomicAdd(runs[number], 1); }",
    )]);
    capture_buffers(&gpu, state, &[runs.storage()], &[256], |commands| {
        commands.index_buffer(&indices, vk::IndexType::UINT16);
        commands.draw_indexed(9, 3);
    });
    assert_eq!(runs.read::<u32>(), [0, 3, 3, 0, 3, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn an_endless_draw_loses_the_device_at_the_time_limit() {
    in_child(&[("SCORIA_TIMEOUT_MS", "200")], || {
        let gpu = Gpu::new();
        let pass = Pass::new(1, 1);
        let mut state = Graphics::new([numbering()]);
        state.raster.rasterizer_discard_enable = vk::TRUE;
        let pipeline = gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).unwrap();
        let outcome = gpu.try_run(|commands| {
            commands.bind(&pipeline);
            commands.render(&pass, || commands.draw(u32::MAX, u32::MAX));
        });
        assert_eq!(outcome, Err(vk::Result::ERROR_DEVICE_LOST));
        Vec::new()
    });
}
