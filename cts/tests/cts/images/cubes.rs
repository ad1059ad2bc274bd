//! Cube maps.

use super::*;

const SIZE: u32 = 8;

/// The direction of a point on a face, from the specification's table.
fn direction(face: u32, s: f32, t: f32) -> [f32; 4] {
    let [x, y, z] =
        [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]][face as usize];
    [x, y, z, 0.0]
}

/// Each texel holds the direction of its centre.
fn directions() -> Vec<[f32; 4]> {
    let centre = |index: u32| (2 * (index % SIZE) + 1) as f32 / SIZE as f32 - 1.0;
    (0..6 * SIZE * SIZE).map(|index| direction(index / SIZE / SIZE, centre(index), centre(index / SIZE))).collect()
}

fn sample_cube(sampler: vk::SamplerCreateInfo, inputs: &[[f32; 4]]) -> Vec<[f32; 4]> {
    let gpu = Gpu::new();
    let info = image_info(RGBA32F, SIZE, SIZE).array_layers(6).flags(vk::ImageCreateFlags::CUBE_COMPATIBLE);
    let cube = gpu.view(&filled(&gpu, info, &directions()), |view| view.view_type(vk::ImageViewType::CUBE));
    evaluate(
        &gpu,
        "uniform samplerCube sky",
        cube.sampled(gpu.sampler(&sampler)),
        "textureLod(sky, 3 * p.xyz, 0)",
        inputs,
    )
}

#[test]
fn every_texel_is_found_in_its_direction() {
    assert_close(&sample_cube(vk::SamplerCreateInfo::default(), &directions()), &directions(), 0.0, "texels");
}

#[test]
fn filters_reach_across_every_edge() {
    let on_edges = |face| [(1.0, 0.3), (-1.0, -0.6), (0.2, 1.0), (-0.7, -1.0)].map(|(s, t)| direction(face, s, t));
    let inputs: Vec<_> = (0..6).flat_map(on_edges).collect();
    // On an edge, each of the two outward components is one for half of the texels and half a texel less for the rest.
    let inward = |value: f32| if value.abs() == 1.0 { value * (1.0 - 0.5 / SIZE as f32) } else { value };
    let expected: Vec<_> = inputs.iter().map(|input| input.map(inward)).collect();
    assert_close(&sample_cube(linear_sampler(), &inputs), &expected, 1e-5, "edges");
}

#[test]
fn without_seams_a_face_wraps_like_any_image() {
    let sampler = linear_sampler().flags(vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT);
    assert_close(&sample_cube(sampler, &[[1.0, 0.3, 1.0, 0.0]]), &[[0.0, 0.3, 1.0, 0.0]], 1e-5, "repeat");
}
