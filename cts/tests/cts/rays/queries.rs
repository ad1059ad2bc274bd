//! What rays hit.

use super::reference::{CONFIRM_SOLID, RandomScene, is_solid};
use super::*;

#[test]
fn hits_agree_with_a_search_through_every_triangle() {
    let gpu = Gpu::new();
    for (seed, (triangles, instances)) in (1..).zip([(2, 1), (15, 9), (130, 20), (1400, 2)]) {
        let random = RandomScene::new(seed, triangles, instances);
        let scene = random.build(&gpu);
        random.check(&query_with(&gpu, &scene, &random.rays, "0", CONFIRM_SOLID), is_solid);
        let fronts =
            query_with(&gpu, &scene, &random.rays, "gl_RayFlagsOpaqueEXT | gl_RayFlagsCullBackFacingTrianglesEXT", ";");
        random.check(&fronts, |hit| hit.is_front == 1);
    }
}

#[test]
fn each_hit_is_a_candidate_exactly_once() {
    let gpu = Gpu::new();
    let random = RandomScene::new(5, 600, 5);
    let found = query_with(&gpu, &random.build(&gpu), &random.rays, "gl_RayFlagsNoOpaqueEXT", ";");
    let expected = Vec::from_iter(random.rays.iter().map(|ray| random.search(ray).len() as u32));
    assert_eq!(Vec::from_iter(found.iter().map(|found| found.candidates)), expected);
}

#[test]
fn a_ray_through_a_vertex_or_an_edge_leaves_a_closed_mesh_exactly_once() {
    let gpu = Gpu::new();
    let triangles = ball(24, |_| 3.0);
    let scene = scene_of(&gpu, &[gpu.triangles(&triangles).transparent()]);
    let midpoint = |a: [f32; 3], b: [f32; 3]| [0, 1, 2].map(|axis| (a[axis] + b[axis]) / 2.0);
    let targets = triangles.iter().flat_map(|&[a, b, c]| [a, midpoint(a, b), midpoint(b, c)]);
    let towards = |target: [f32; 3]| {
        [[0.0; 3], [0.5, -0.25, 1.0]].map(|from| Ray::new(from, [0, 1, 2].map(|axis| target[axis] - from[axis])))
    };
    let rays = Vec::from_iter(targets.flat_map(towards));
    for (ray, found) in rays.iter().zip(query_with(&gpu, &scene, &rays, "0", ";")) {
        assert_eq!(found.candidates, 1, "{ray:?}");
    }
}

#[test]
fn a_ray_along_the_seams_of_a_grid_hits_it_once() {
    let gpu = Gpu::new();
    let corner = |cell: u32, x: u32, y: u32| [(cell % 16 + x) as f32 - 8.0, (cell / 16 + y) as f32 - 8.0, 1.0];
    let quad = |cell| {
        [
            [corner(cell, 0, 0), corner(cell, 1, 0), corner(cell, 0, 1)],
            [corner(cell, 0, 1), corner(cell, 1, 0), corner(cell, 1, 1)],
        ]
    };
    let scene = scene_of(&gpu, &[gpu.triangles(&Vec::from_iter((0..256).flat_map(quad))).transparent()]);
    let rays = Vec::from_iter(
        (0..900).map(|index| Ray::forward((index % 30) as f32 / 2.0 - 7.5, (index / 30) as f32 / 2.0 - 7.5)),
    );
    assert!(query_with(&gpu, &scene, &rays, "0", ";").iter().all(|found| found.candidates == 1));
}

#[test]
fn the_tree_and_the_hits_have_the_same_bits_on_every_tier_and_thread_count() {
    let environments: [&[(&str, &str)]; 4] = [
        &[("SCORIA_THREADS", "1"), ("SCORIA_DEBUG", "general")],
        &[("SCORIA_THREADS", "2"), ("SCORIA_DEBUG", "hot"), ("SCORIA_ISA", "baseline")],
        &[("SCORIA_THREADS", "3"), ("SCORIA_DEBUG", "hot"), ("SCORIA_ISA", "avx2")],
        &[("SCORIA_THREADS", "16"), ("SCORIA_DEBUG", "hot")],
    ];
    let outcomes = in_children(&environments, || {
        let gpu = Gpu::new();
        let random = RandomScene::new(6, 12_000, 3);
        let mesh = gpu.structure(&random.geometries(&gpu));
        let scene = random.place(&gpu, &mesh);
        // The first hit, and the number of candidates before it, show the order of the traversal.
        let first = query_with(&gpu, &scene, &random.rays, "gl_RayFlagsTerminateOnFirstHitEXT", CONFIRM_SOLID);
        let nearest = pipelines::trace(&gpu, &scene, &random.rays);
        [&mesh.buffer.read::<u8>(), bytemuck::cast_slice(&first), bytemuck::cast_slice(&nearest)].concat()
    });
    assert!(outcomes.iter().all(|outcome| outcome.bytes == outcomes[0].bytes));
}

#[test]
fn primitives_and_rays_that_are_inactive_degenerate_or_not_finite_hit_nothing() {
    let gpu = Gpu::unvalidated();
    let spoiled = |z, value| {
        let [[_, y, z], b, c] = wall(z);
        [[value, y, z], b, c]
    };
    let line = [[0.0, 0.5, 3.0], [1.0, 0.5, 3.0], [2.0, 0.5, 3.0]];
    let mesh =
        gpu.structure(&[gpu.triangles(&[spoiled(1.0, f32::NAN), spoiled(2.0, f32::NEG_INFINITY), line, wall(4.0)])]);
    let near = mesh.placed(0.5, [0.0; 3]);
    let hidden = [
        Placement { reference: 0, ..near },
        Placement { mask: 0xf0, ..near },
        mesh.placed(0.0, [0.5, 0.5, 1.0]),
        mesh.placed(f32::NAN, [0.0; 3]),
    ];
    let scene = gpu.scene(&[&hidden[..], &[mesh.placed(1.0, [0.0; 3])]].concat());
    let ray = Ray::forward(0.5, 0.5);
    let rays = [
        ray,
        Ray::forward(f32::NAN, 0.5),
        Ray { direction: [0.0; 3], ..ray },
        Ray { t_max: f32::NAN, ..ray },
        Ray { t_max: 4.0, ..ray },
    ];
    let found = query(&gpu, &scene, &rays);
    assert_eq!(distances(&found), [4.0, -1.0, -1.0, -1.0, -1.0]);
    assert_eq!([found[0].instance, found[0].primitive], [4, 3]);
}

#[test]
fn a_tree_stays_shallow_however_its_primitives_lie() {
    let gpu = Gpu::new();
    // The best split of these always takes off just the farthest few.
    let mut walls = Vec::from_iter((0..5000).map(|step| wall(1.03f32.powi(step - 2500))));
    walls.extend([wall(1.0); 500]);
    let scene = scene_of(&gpu, &[gpu.triangles(&walls).transparent()]);
    let ray = Ray { t_max: f32::INFINITY, ..Ray::forward(0.5, 0.5) };
    assert_eq!(query_with(&gpu, &scene, &[ray], "0", ";")[0].candidates, 5500);
}

#[test]
fn a_shader_gives_boxes_their_hits() {
    let gpu = Gpu::new();
    let cube = |z: f32| [[0.0, 0.0, z], [1.0, 1.0, z + 1.0]];
    let scene = scene_of(&gpu, &[gpu.boxes(&[cube(5.0), cube(f32::NAN), cube(1.0), cube(3.0)])]);
    let judge = "switch (rayQueryGetIntersectionPrimitiveIndexEXT(q, false)) {
        case 0: rayQueryGenerateIntersectionEXT(q, 5.5); break;
        case 1: rayQueryGenerateIntersectionEXT(q, 0.5); break;
        case 3: if (ray.origin.x < 0.5) rayQueryGenerateIntersectionEXT(q, 3.5);
    }";
    let rays = [0.25, 0.75, 1.25].map(|x| Ray::forward(x, 0.5));
    assert_eq!(distances(&query_with(&gpu, &scene, &rays, "0", judge)), [3.5, 5.5, -1.0]);
}

#[test]
fn lanes_choose_among_queries_that_last_across_a_barrier() {
    let source = "layout(local_size_x = 40) in;
        void main() {
            uint own = gl_LocalInvocationIndex;
            rayQueryEXT queries[3];
            for (uint index = 0; index < 3; index++) {
                rayQueryInitializeEXT(queries[index], scene, 0, 0xff, vec3(0.5, 0.5, -float(own)), 0, vec3(0, 0, 1 << index), 99);
            }
            rayQueryProceedEXT(queries[own % 3]);
            barrier();
            rayQueryConfirmIntersectionEXT(queries[own % 3]);
            results[own].t = rayQueryGetIntersectionTEXT(queries[own % 3], true);
        }";
    let gpu = Gpu::new();
    let results = gpu.zeroed::<Found>(40);
    let scene = scene_of(&gpu, &[gpu.triangles(&[wall(1.0)]).transparent()]);
    gpu.compute(&shader(Stage::COMPUTE, source), &[scene.binding(), results.storage(), results.storage()], [1; 3]);
    assert_eq!(
        distances(&results.read()),
        Vec::from_iter((0..40).map(|own| (own + 1) as f32 / (1 << (own % 3)) as f32))
    );
}
