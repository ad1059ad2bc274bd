//! Points, lines and polygon modes.

use super::*;
use vk::LineRasterizationModeKHR as Mode;

const SQUARE: Square = Square(8);

/// Draws points or lines, and gives rows of `.` and of digits that count how often each pixel was drawn.
fn sketch(gpu: &Gpu, state: Graphics, points: &[[f32; 2]]) -> Vec<String> {
    let vertices: Vec<Vertex> = points.iter().map(|&at| SQUARE.vertex(at, 0.5, [1.0; 4])).collect();
    let picture = SQUARE.paint(gpu, &state.blending(vk::BlendFactor::ONE, vk::BlendFactor::ONE), &vertices);
    let symbol = |pixel: &[f32; 4]| char::from_digit(pixel[0] as u32, 10).filter(|&digit| digit != '0').unwrap_or('.');
    picture.chunks(8).map(|row| row.iter().map(symbol).collect()).collect()
}

fn strip<'a>(line: &'a mut vk::PipelineRasterizationLineStateCreateInfoKHR, width: f32) -> Graphics<'a> {
    let mut state = painter(PASS_VALUE).topology(vk::PrimitiveTopology::LINE_STRIP);
    state.raster = state.raster.line_width(width).push_next(line);
    state
}

fn mode(mode: Mode) -> vk::PipelineRasterizationLineStateCreateInfoKHR<'static> {
    vk::PipelineRasterizationLineStateCreateInfoKHR::default().line_rasterization_mode(mode)
}

#[test]
fn a_bresenham_strip_draws_its_joints_once_and_leaves_out_its_end() {
    let points = [[0.5, 0.5], [6.5, 2.5], [6.5, 6.5], [2.5, 6.5], [0.5, 4.5]];
    let expected = ["11......", "..111...", ".....11.", "......1.", "......1.", ".1....1.", "..11111.", "........"];
    assert_eq!(sketch(&Gpu::new(), strip(&mut mode(Mode::BRESENHAM), 1.0), &points), expected);
}

#[test]
fn a_wide_bresenham_line_is_columns_of_equal_height() {
    let expected = ["........", "11......", "11111...", "111111..", "..1111..", ".....1..", "........", "........"];
    assert_eq!(sketch(&Gpu::new(), strip(&mut mode(Mode::BRESENHAM), 3.0), &[[0.5, 2.5], [6.5, 4.5]]), expected);
}

#[test]
fn a_rectangular_line_has_square_ends() {
    let expected = ["........", "..1.....", ".111....", "..111...", "...111..", "....111.", ".....1..", "........"];
    assert_eq!(sketch(&Gpu::new(), strip(&mut mode(Mode::RECTANGULAR), 2.0), &[[1.9, 1.9], [6.1, 6.1]]), expected);
}

#[test]
fn a_wide_line_stays_inside_the_viewport() {
    let mut line = mode(Mode::RECTANGULAR);
    let mut state = strip(&mut line, 64.0);
    let viewports = [vk::Viewport { x: 2.0, y: 2.0, width: 4.0, height: 3.0, ..Default::default() }];
    state.viewport = state.viewport.viewports(&viewports);
    let expected = ["........", "........", "....11..", "....11..", "....11..", "........", "........", "........"];
    assert_eq!(sketch(&Gpu::new(), state, &[[4.0, 4.0], [8.0, 4.0]]), expected);
}

#[test]
fn the_stipple_pattern_runs_on_through_a_strip() {
    let gpu = Gpu::new();
    for (kind, start) in [(Mode::BRESENHAM, 0.5), (Mode::RECTANGULAR, 0.0)] {
        let mut line = mode(kind).stippled_line_enable(true).line_stipple_factor(2).line_stipple_pattern(0b1101);
        let points = [0.0, 3.0, 7.0].map(|x| [start + x, 0.5]);
        assert_eq!(sketch(&gpu, strip(&mut line, 1.0), &points)[0], "11..111.", "{kind:?}");
    }
}

#[test]
fn a_smooth_line_scales_alpha_by_its_coverage() {
    let vertices = [[1.0, 3.25], [7.0, 3.25]].map(|at| SQUARE.vertex(at, 0.5, [1.0; 4]));
    let picture = SQUARE.paint(&Gpu::new(), &strip(&mut mode(Mode::RECTANGULAR_SMOOTH), 2.0), &vertices);
    assert_eq!([1, 2, 3, 4, 5].map(|y| picture[8 * y + 4][3]), [0.0, 0.75, 1.0, 0.25, 0.0]);
}

#[test]
fn polygon_modes_draw_the_edges_or_the_corners() {
    let gpu = Gpu::new();
    let triangle = [[0.5, 0.5], [3.5, 0.5], [0.5, 3.5]];
    for (polygon_mode, expected) in [
        (vk::PolygonMode::LINE, ["1111....", "1.1.....", "11......", "1......."]),
        (vk::PolygonMode::POINT, ["1..1....", "........", "........", "1......."]),
    ] {
        let mut line = mode(Mode::BRESENHAM);
        let mut state = strip(&mut line, 1.0).topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        state.raster.polygon_mode = polygon_mode;
        assert_eq!(sketch(&gpu, state, &triangle)[..4], expected);
    }
}

#[test]
fn a_point_is_a_square_with_coordinates_unless_its_center_is_clipped() {
    let state = painter_with("", "gl_PointSize = 4;", "void main() { color = vec4(gl_PointCoord, value.xy); }");
    let points = [[3.0, 4.0], [8.5, 4.0]].map(|at| SQUARE.vertex(at, 0.5, [7.0; 4]));
    let picture = SQUARE.paint(&Gpu::new(), &state.topology(vk::PrimitiveTopology::POINT_LIST), &points);
    let expected = SQUARE.pixels().map(|pixel| match pixel {
        [x @ 1..5, y @ 2..6] => [(x as f32 - 0.5) / 4.0, (y as f32 - 1.5) / 4.0, 7.0, 7.0],
        _ => [0.0; 4],
    });
    assert_same(&picture, &expected.collect::<Vec<_>>(), "picture");
}
