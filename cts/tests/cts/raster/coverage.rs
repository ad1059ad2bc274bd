//! Which samples triangles cover.

use super::*;

const SQUARE: Square = Square(128);

/// How often each sample of each pixel is covered.
fn count_samples(gpu: &Gpu, samples: u32, vertices: &[Vertex]) -> Vec<u32> {
    let counts = gpu.zeroed::<u32>((SQUARE.0 * SQUARE.0 * samples) as usize);
    let state = painter(&format!(
        "layout(binding = 0) buffer Counts {{ uint counts[]; }};
         void main() {{
             int pixel = int(gl_FragCoord.y) * {} + int(gl_FragCoord.x);
             for (int i = 0; i < {samples}; i++)
                 if ((gl_SampleMaskIn[0] >> i & 1) != 0) atomicAdd(counts[pixel * {samples} + i], 1);
         }}",
        SQUARE.0
    ));
    let pass = SQUARE.pass().color(&SQUARE.image(gpu, BYTES, samples), [0.0; 4]);
    draw(gpu, &pass, &state, &[counts.storage()], vertices);
    counts.read()
}

/// A jittered grid with perspective, whose outer vertices lie `reach` pixels outside the target.
fn random_mesh(rng: &mut fastrand::Rng, cells: usize, reach: f32) -> Vec<Vertex> {
    let cell = SQUARE.0 as f32 / cells as f32;
    let on_samples = rng.bool();
    let mut place = |index: usize| match index {
        0 => -reach,
        _ if index == cells => SQUARE.0 as f32 + reach,
        _ if on_samples => ((index as f32 + 0.3 * rng.f32()) * cell * 8.0).round() / 8.0,
        _ => (index as f32 + 0.3 * rng.f32()) * cell,
    };
    let mut grid: Vec<Vertex> = (0..(cells + 1).pow(2))
        .map(|index| SQUARE.vertex([place(index % (cells + 1)), place(index / (cells + 1))], 0.5, [0.0; 4]))
        .collect();
    for vertex in &mut grid {
        let w = if on_samples { 2.0 } else { 0.5 + 4.0 * rng.f32() };
        vertex.position = vertex.position.map(|coordinate| coordinate * w);
    }
    let cell_triangles = |cell: usize| {
        let first = cell / cells * (cells + 1) + cell % cells;
        let [a, b, c, d] = [0, 1, cells + 2, cells + 1].map(|step| grid[first + step]);
        if rng.bool() { [a, b, c, a, d, c] } else { [b, c, d, d, a, b] }
    };
    (0..cells * cells).flat_map(cell_triangles).collect()
}

#[test]
fn a_random_mesh_covers_each_sample_exactly_once() {
    let gpu = Gpu::new();
    let mut rng = fastrand::Rng::with_seed(1);
    for samples in [1, 4, 8] {
        // The last meshes leave the guard band, and so are clipped.
        for (cells, reach) in [(70, 0.0), (23, 0.5), (5, 3.0), (2, 9000.0), (2, 1e6), (1, 1e9)] {
            let counts = count_samples(&gpu, samples, &random_mesh(&mut rng, cells, reach));
            assert_same(&counts, &vec![1; counts.len()], &format!("{samples} samples, {cells} cells"));
        }
    }
}

/// A point on an edge is inside if it would be when moved right by a hair, and down by far less.
fn holds(triangle: [[i64; 2]; 3], point: [i64; 2]) -> bool {
    let sides = [0, 1, 2].map(|index| {
        let from = triangle[index];
        let to = triangle[(index + 1) % 3];
        let dx = to[0] - from[0];
        let dy = to[1] - from[1];
        [dx * (point[1] - from[1]) - dy * (point[0] - from[0]), -dy, dx].cmp(&[0; 3])
    });
    sides[0].is_ne() && sides == [sides[0]; 3]
}

#[test]
fn triangles_follow_the_top_left_rule_exactly() {
    let gpu = Gpu::new();
    let mut rng = fastrand::Rng::with_seed(2);
    for samples in [1, 4, 8] {
        let random_triangle = |index: usize| {
            // In 256ths of a pixel. Coarse steps put edges through samples.
            let extent = [400, 1500, 9000, 3_000_000][index % 4];
            let step = [1, 16, 128][index % 3];
            let center = [(); 2].map(|()| rng.i64(0..i64::from(SQUARE.0) * 256));
            [(); 3].map(|()| center.map(|middle| (middle + rng.i64(-extent..extent)) / step * step))
        };
        let triangles: Vec<[[i64; 2]; 3]> = (0..48).map(random_triangle).collect();
        let vertex = |corner: &[i64; 2]| SQUARE.vertex(corner.map(|fine| fine as f32 / 256.0), 0.5, [0.0; 4]);
        let vertices: Vec<Vertex> = triangles.iter().flatten().map(vertex).collect();
        let points = SQUARE.pixels().flat_map(|[x, y]| {
            sample_locations(samples)
                .iter()
                .map(move |at| [i64::from(x) * 256 + at[0] * 16, i64::from(y) * 256 + at[1] * 16])
        });
        let expected: Vec<u32> =
            points.map(|point| triangles.iter().filter(|&&triangle| holds(triangle, point)).count() as u32).collect();
        assert_same(&count_samples(&gpu, samples, &vertices), &expected, &format!("{samples} samples"));
    }
}

#[test]
fn facing_follows_the_winding_and_decides_culling() {
    let gpu = Gpu::new();
    let square = Square(2);
    let clockwise = square.rectangle([0, 0, 1, 2], 0.5, [0.0; 4]);
    let mut counter_clockwise = square.rectangle([1, 0, 2, 2], 0.5, [0.0; 4]);
    counter_clockwise.reverse();
    let mut state = painter("void main() { color = vec4(gl_FrontFacing ? 1 : 2); }");
    for (front_face, cull_mode, expected) in [
        (vk::FrontFace::CLOCKWISE, vk::CullModeFlags::NONE, [1.0, 2.0]),
        (vk::FrontFace::COUNTER_CLOCKWISE, vk::CullModeFlags::BACK, [0.0, 1.0]),
        (vk::FrontFace::COUNTER_CLOCKWISE, vk::CullModeFlags::FRONT, [2.0, 0.0]),
        (vk::FrontFace::CLOCKWISE, vk::CullModeFlags::FRONT_AND_BACK, [0.0, 0.0]),
    ] {
        state.raster = state.raster.front_face(front_face).cull_mode(cull_mode);
        let picture = square.paint(&gpu, &state, &[clockwise, counter_clockwise].concat());
        assert_eq!([picture[0][0], picture[1][0]], expected, "{front_face:?}, {cull_mode:?}");
    }
}

#[test]
fn the_scissor_and_the_viewport_cut_through_quads() {
    let gpu = Gpu::new();
    let mut state = painter(PASS_VALUE);
    let viewports = [vk::Viewport { x: 3.0, y: 101.0, width: 90.0, height: -100.0, min_depth: 0.0, max_depth: 1.0 }];
    let scissors =
        [vk::Rect2D { offset: vk::Offset2D { x: 0, y: 7 }, extent: vk::Extent2D { width: 67, height: 200 } }];
    state.viewport = state.viewport.viewports(&viewports).scissors(&scissors);
    let huge = [[-500.0, -500.0], [2000.0, -500.0], [-500.0, 2000.0]].map(|at| SQUARE.vertex(at, 0.5, [1.0; 4]));
    let mut expected = vec![[0.0; 4]; 128 * 128];
    SQUARE.inside([3, 7, 67, 101]).for_each(|pixel| expected[pixel] = [1.0; 4]);
    assert_same(&SQUARE.paint(&gpu, &state, &huge), &expected, "picture");
}
