//! What the path tracer sees.

use scoria_cts::*;

pub const PICTURE: [u32; 3] = [640, 360, 1];
const MATERIALS: u32 = 3;

pub fn knobbly_ball(cells: u32) -> Vec<Triangle> {
    ball(cells, |[x, y, z]| 1.0 + 0.07 * (7.0 * x).sin() * (7.0 * y).sin() * (7.0 * z).sin())
}

/// The bindings of the scene and of all its triangles, and the constant of each hit group.
pub fn path_scene(gpu: &Gpu) -> ([Binding; 2], impl Iterator<Item = u32>) {
    let floor = [[[-90.0, 0.0, -90.0], [0.0, 0.0, 90.0], [90.0, 0.0, -90.0]]];
    let ball = knobbly_ball(160);
    let [floor_mesh, ball_mesh] = [&floor[..], &ball].map(|triangles| gpu.structure(&[gpu.triangles(triangles)]));
    let mut random = fastrand::Rng::with_seed(2);
    let balls = (0..63).map(|index: u32| {
        let scale = 0.5 + 0.5 * random.f32();
        let [x, z] = [index % 9, index / 9].map(|cell| 2.4 * cell as f32 + 0.4 * random.f32());
        let placement = ball_mesh.placed(scale, [x - 9.8, scale, z - 5.5]);
        Placement { custom_index: floor.len() as u32, record_offset: random.u32(..MATERIALS), ..placement }
    });
    let scene = gpu.scene(&Vec::from_iter([floor_mesh.placed(1.0, [0.0; 3])].into_iter().chain(balls)));
    ([scene.binding(), gpu.buffer(&[&floor[..], &ball].concat()).storage()], 0..MATERIALS)
}
