//! Clipping, and interpolation across primitives whether they are clipped or not.

use super::*;

const SQUARE: Square = Square(32);

/// The weights of the vertices at a pixel's centre, each divided by `w` there. They solve for the ray through it.
fn ray_weights(triangle: &[Vertex; 3], pixel: [u32; 2]) -> [f64; 3] {
    let [x, y] = pixel.map(|at| (2.0 * f64::from(at) + 1.0) / f64::from(SQUARE.0) - 1.0);
    let columns = triangle.map(|vertex| [0, 1, 3].map(|axis| f64::from(vertex.position[axis])));
    let volume = |[a, b, c]: [[f64; 3]; 3]| -> f64 {
        (0..3).map(|i| a[i] * (b[(i + 1) % 3] * c[(i + 2) % 3] - b[(i + 2) % 3] * c[(i + 1) % 3])).sum()
    };
    [0, 1, 2].map(|vertex| {
        let mut replaced = columns;
        replaced[vertex] = [x, y, 1.0];
        volume(replaced) / volume(columns)
    })
}

#[test]
fn inputs_are_interpolated_across_clipped_triangles() {
    let gpu = Gpu::new();
    let values = [[1.0, 0.0, 0.3, 0.0], [0.0, 1.0, 0.3, 0.0], [0.0, 0.0, 0.3, 1.0]];
    let triangles = [
        [[-1.0, -1.0, 0.2, 1.0], [3.0, -2.0, 2.0, 3.0], [0.0, 2.0, 1.0, 2.0]],
        [[-1.0, -1.0, -0.5, 1.0], [3.0, -2.0, 4.0, 3.0], [0.0, 2.0, 1.0, 2.0]],
        [[0.0, 1.0, -2.0, -1.0], [3.0, -2.0, 2.0, 3.0], [-4.0, -1.0, 3.0, 4.0]],
    ];
    for (qualifier, is_linear) in [("", false), ("noperspective", true)] {
        let state = painter_with(qualifier, "", "void main() { color = vec4(value.xy, gl_FragCoord.zw); }");
        for positions in triangles {
            let triangle = [0, 1, 2].map(|index| Vertex { position: positions[index], value: values[index] });
            let picture = SQUARE.paint(&gpu, &state, &triangle);
            let mut checked = 0;
            for (pixel, actual) in SQUARE.pixels().zip(picture) {
                let weights = ray_weights(&triangle, pixel);
                let inverse_w: f64 = weights.iter().sum();
                let depth: f64 = (0..3).map(|index| weights[index] * f64::from(positions[index][2])).sum();
                let margin = weights.into_iter().chain([depth, 1.0 - depth]).fold(1.0, f64::min);
                let scale = |index: usize| if is_linear { f64::from(positions[index][3]) } else { 1.0 / inverse_w };
                let expected = [weights[0] * scale(0), weights[1] * scale(1), depth, inverse_w].map(|it| it as f32);
                if margin.abs() > 1e-3 {
                    let what = format!("{qualifier} {positions:?} at {pixel:?}");
                    assert_near(actual, if margin > 0.0 { expected } else { [0.0; 4] }, 2e-3, &what);
                    checked += usize::from(margin > 0.0);
                }
            }
            assert!(checked > 100);
        }
    }
}

#[test]
fn equal_values_interpolate_exactly_and_flat_ones_survive_clipping() {
    let gpu = Gpu::new();
    let positions = [[-9.0, -3.0, -0.1, 1.0], [30.0, -9.0, 2.0, 3.0], [0.0, 20.0, 1.0, 2.0]];
    for (qualifier, values) in [("", [0.3; 3]), ("flat", [0.3, 5.0, 7.0])] {
        let triangle = [0, 1, 2].map(|index| Vertex { position: positions[index], value: [values[index]; 4] });
        let picture = SQUARE.paint(&gpu, &painter_with(qualifier, "", PASS_VALUE), &triangle);
        assert_same(&picture, &[[0.3; 4]; 32 * 32], qualifier);
    }
}

#[test]
fn clip_distances_cut_and_cull_distances_drop_whole_primitives() {
    let gpu = Gpu::new();
    let distances = "gl_ClipDistance[0] = position.x; gl_ClipDistance[1] = -position.y; gl_CullDistance[0] = given.y;";
    let state = painter_with("", distances, "void main() { color = vec4(value.x); }");
    let mut kept = SQUARE.rectangle([0, 0, 32, 32], 0.5, [1.0, -1.0, 0.0, 0.0]);
    [1, 3].into_iter().for_each(|shared| kept[shared].value[1] = 0.0);
    let culled = SQUARE.rectangle([0, 0, 32, 32], 0.5, [2.0, -1.0, 0.0, 0.0]);
    let mut expected = vec![[0.0; 4]; 32 * 32];
    SQUARE.inside([16, 0, 32, 16]).for_each(|pixel| expected[pixel] = [1.0; 4]);
    assert_same(&SQUARE.paint(&gpu, &state, &[kept, culled].concat()), &expected, "picture");
}

#[test]
fn depth_clamp_replaces_clipping_at_near_and_far() {
    let gpu = Gpu::new();
    let square = Square(4);
    let mut ramp = square.rectangle([0, 0, 4, 4], 0.0, [0.0; 4]);
    ramp.iter_mut().for_each(|vertex| vertex.position[2] = vertex.position[0] + 0.5);
    let depth = square.image(&gpu, vk::Format::D32_SFLOAT, 1);
    let viewports = [vk::Viewport { min_depth: 0.25, max_depth: 0.75, ..square.pass().viewport() }];
    for (clamps, expected) in [(false, [0.0, 0.375, 0.625, 0.0]), (true, [0.25, 0.375, 0.625, 0.75])] {
        let mut state = painter("void main() {}").depth_test(vk::CompareOp::ALWAYS);
        state.viewport = state.viewport.viewports(&viewports);
        state.raster = state.raster.depth_clamp_enable(clamps);
        draw(&gpu, &square.pass().depth_stencil(&depth, 0.0, 0), &state, &[], &ramp);
        assert_eq!(gpu.read_image::<f32>(&depth)[..4], expected);
    }
}

#[test]
fn positions_that_are_not_finite_draw_nothing() {
    let gpu = Gpu::new();
    let state = painter(PASS_VALUE);
    let damaged = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY].into_iter().flat_map(|bad| {
        (0..3).flat_map(move |axis| {
            let mut triangle = [[0.0, 0.0], [32.0, 0.0], [0.0, 32.0]].map(|at| SQUARE.vertex(at, 0.5, [1.0; 4]));
            triangle[1].position[axis] = bad;
            triangle
        })
    });
    assert_same(&SQUARE.paint(&gpu, &state, &damaged.collect::<Vec<_>>()), &[[0.0; 4]; 32 * 32], "picture");
}
