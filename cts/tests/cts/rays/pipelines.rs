//! The six stages, their binding tables, and what happens when a program gets those wrong.

use super::reference::{RandomScene, is_solid};
use super::*;

const INCOMING: &str = "layout(location = 0) rayPayloadInEXT Found found;\n";
const RECORD: &str = "layout(shaderRecordEXT) buffer Record { uint record; };\n";

/// Traces each ray with the hit record of its geometry, after `offset`.
fn generation(offset: &str) -> Vec<Shader> {
    let source = format!(
        "layout(location = 0) rayPayloadEXT Found found;
         void main() {{
             uint own = gl_LaunchIDEXT.x + gl_LaunchSizeEXT.x * gl_LaunchIDEXT.y;
             found = NOTHING;
             traceRayEXT(scene, 0, 0xff, {offset}, 1, 0, rays[own].origin, rays[own].t_min, rays[own].direction, rays[own].t_max, 0);
             results[own] = found;
         }}"
    );
    vec![shader(Stage::RAYGEN_KHR, &source)]
}

fn with_payload(stage: Stage, declarations: &str, body: &str) -> Shader {
    shader(stage, &format!("{INCOMING}{declarations} void main() {{ {body} }}"))
}

fn launch(
    gpu: &Gpu,
    groups: &[Vec<Shader>],
    recursion: u32,
    scene: &Structure,
    rays: &[Ray],
    size: [u32; 3],
) -> Vec<Found> {
    let results = gpu.zeroed::<Found>(rays.len());
    let bindings = gpu.bindings(&[scene.binding(), gpu.buffer(rays).storage(), results.storage()]);
    let pipeline = gpu.ray_pipeline(groups, recursion, &bindings).unwrap();
    gpu.run(|commands| commands.trace(&pipeline, size));
    results.read()
}

fn reporting_groups() -> [Vec<Shader>; 4] {
    let closest = with_payload(
        Stage::CLOSEST_HIT_KHR,
        &format!("{RECORD} hitAttributeEXT vec2 barycentrics;"),
        "found = Found(gl_HitTEXT, gl_InstanceID, record, gl_PrimitiveID, barycentrics,
                       uint(gl_HitKindEXT == gl_HitKindFrontFacingTriangleEXT), found.candidates);",
    );
    let any =
        with_payload(Stage::ANY_HIT_KHR, "", "found.candidates++; if (gl_PrimitiveID % 3 == 0) ignoreIntersectionEXT;");
    [
        generation("0"),
        vec![with_payload(Stage::MISS_KHR, "", "found.t = -1;")],
        vec![closest.clone()],
        vec![any, closest],
    ]
}

/// The rays of a [`RandomScene`], as a launch whose sides fit no batch.
pub fn trace(gpu: &Gpu, scene: &Structure, rays: &[Ray]) -> Vec<Found> {
    launch(gpu, &reporting_groups(), 1, scene, rays, [50, 10, 1])
}

#[test]
fn hit_shaders_agree_with_a_search_through_every_triangle() {
    let gpu = Gpu::new();
    let random = RandomScene::new(7, 500, 6);
    random.check(&trace(&gpu, &random.build(&gpu), &random.rays), is_solid);
}

#[test]
fn handles_from_libraries_work_in_the_pipeline_that_links_them_and_in_an_indirect_launch() {
    let gpu = Gpu::unvalidated();
    let random = RandomScene::new(8, 200, 3);
    let results = gpu.zeroed::<Found>(random.rays.len());
    let bindings = gpu.bindings(&[random.build(&gpu).binding(), gpu.buffer(&random.rays).storage(), results.storage()]);
    let groups = reporting_groups();
    let library = gpu
        .ray_pipeline_part(&groups[2..], &[], vk::PipelineCreateFlags::LIBRARY_KHR, 1, &bindings, Default::default())
        .unwrap();
    let linked =
        gpu.ray_pipeline_part(&groups[..2], &[library], Default::default(), 1, &bindings, Default::default()).unwrap();
    let pipeline = gpu.with_tables(linked, &groups, &bindings);
    let hits = gpu.with_tables(library, &groups[2..], &bindings).tables[2];
    let [generation, miss, _, callable] = pipeline.tables;
    let regions = [miss, hits, callable].map(|it| [it.device_address, it.size, it.stride]);
    let arguments = gpu
        .buffer(&[&[generation.device_address, generation.size], regions.as_flattened(), &[500 | 1 << 32, 1]].concat());
    gpu.run(|commands| {
        commands.bind(&pipeline.pipeline);
        // SAFETY: the buffer holds a whole command.
        unsafe { gpu.newer_command(c"vkCmdTraceRaysIndirect2KHR", commands.handle, gpu.address(&arguments)) }
    });
    random.check(&results.read(), is_solid);
}

#[test]
fn an_intersection_shader_hears_the_verdict_on_each_hit_that_it_reports() {
    let gpu = Gpu::new();
    let attributes = "hitAttributeEXT vec2 place;";
    // The second report is ignored, and the third is too far once the first has been accepted.
    let intersection = "hitAttributeEXT vec2 place;
        void main() {
            place = gl_ObjectRayOriginEXT.xy;
            uint verdicts = uint(reportIntersectionEXT(4.5, 1));
            verdicts += 2 * uint(reportIntersectionEXT(4.25, 2)) + 4 * uint(reportIntersectionEXT(4.75, 3));
            place.y = gl_RayTmaxEXT;
            if (place.x > 0.5) reportIntersectionEXT(4.125, 8 + verdicts);
        }";
    let hit = vec![
        shader(Stage::INTERSECTION_KHR, intersection),
        with_payload(Stage::ANY_HIT_KHR, "", "found.candidates++; if (gl_HitKindEXT == 2) ignoreIntersectionEXT;"),
        with_payload(
            Stage::CLOSEST_HIT_KHR,
            attributes,
            "found.t = gl_HitTEXT; found.barycentrics = place; found.primitive = gl_HitKindEXT;",
        ),
    ];
    let cube = gpu.structure(&[gpu.boxes(&[[[0.0, 0.0, 2.0], [1.0, 1.0, 3.0]]]).transparent()]);
    let scene = gpu.scene(&[cube.placed(2.0, [0.0; 3])]);
    let found =
        launch(&gpu, &[generation("0"), hit], 1, &scene, &[Ray::forward(0.5, 1.0), Ray::forward(1.5, 1.0)], [2, 1, 1]);
    let summary = Vec::from_iter(found.iter().map(|it| (it.t, it.barycentrics, it.primitive, it.candidates)));
    assert_eq!(summary, [(4.5, [0.25, 0.5], 1, 2), (4.125, [0.75, 4.5], 9, 3)]);
}

/// Each ray goes on through as many walls as its `x` says in tenths. On the way back each hit calls a shader.
fn through_walls(gpu: &Gpu, recursion: u32) -> Vec<Found> {
    let closest = with_payload(
        Stage::CLOSEST_HIT_KHR,
        "layout(location = 1) callableDataEXT uvec2 sum;",
        "uint depth = ++found.candidates;
         if (depth < 10 * gl_WorldRayOriginEXT.x) traceRayEXT(scene, 0, 0xff, 0, 0, 0, gl_WorldRayOriginEXT, gl_HitTEXT, vec3(0, 0, 1), 99, 0);
         sum = uvec2(found.primitive, depth);
         executeCallableEXT(depth % 2, 1);
         found.primitive = sum.x;",
    );
    let callable = shader(
        Stage::CALLABLE_KHR,
        &format!(
            "{RECORD} layout(location = 1) callableDataInEXT uvec2 sum; void main() {{ sum.x = 10 * sum.x + sum.y + record; }}"
        ),
    );
    let scene = scene_of(gpu, &[gpu.triangles(&[1.0, 2.0, 3.0, 4.0, 5.0].map(wall))]);
    let rays = Vec::from_iter((0..300).map(|index| Ray::forward((index % 4) as f32 / 10.0 + 0.05, 0.5)));
    let groups = [generation("0"), vec![closest], vec![callable.clone()], vec![callable]];
    launch(gpu, &groups, recursion, &scene, &rays, [300, 1, 1])
}

#[test]
fn rays_recurse_to_depths_of_their_own_and_call_shaders_on_the_way_back() {
    let found = through_walls(&Gpu::new(), 4);
    assert_eq!(Vec::from_iter(found.iter().map(|found| found.primitive)), [2, 22, 422, 4422].repeat(75));
}

#[test]
fn recursion_past_the_declared_depth_is_logged_and_skipped() {
    let outcome =
        in_child(&[], || through_walls(&Gpu::unvalidated(), 2).iter().map(|found| found.candidates as u8).collect());
    assert_eq!(outcome.bytes, [1, 2, 2, 2].repeat(75));
    assert_eq!(outcome.log.matches("past the depth that it declares").count(), 1, "{}", outcome.log);
}

#[test]
fn a_record_outside_its_table_or_with_a_wild_handle_is_logged_and_skipped() {
    let outcome = in_child(&[], || {
        let gpu = Gpu::unvalidated();
        let closest = vec![with_payload(Stage::CLOSEST_HIT_KHR, "", "found.t = 7;")];
        let scene = scene_of(&gpu, &[gpu.triangles(&[wall(1.0)])]);
        let results = gpu.zeroed::<Found>(3);
        let bindings =
            gpu.bindings(&[scene.binding(), gpu.buffer(&[Ray::forward(0.5, 0.5); 3]).storage(), results.storage()]);
        let pipeline = gpu.ray_pipeline(&[generation("7 * own"), closest], 1, &bindings).unwrap();
        gpu.run(|commands| commands.trace(&pipeline, [3, 1, 1]));
        assert_eq!(distances(&results.read()), [7.0, -1.0, -1.0]);
        pipeline.hit_records.write(&[0x55u8; RECORD_BYTES]);
        gpu.run(|commands| commands.trace(&pipeline, [1; 3]));
        assert_eq!(distances(&results.read())[0], -1.0);
        Vec::new()
    });
    assert!(
        outcome.log.contains("outside its shader binding table")
            && outcome.log.contains("a handle that the pipeline lacks"),
        "{}",
        outcome.log
    );
}

#[test]
fn the_time_limit_ends_shaders_that_call_each_other_without_end() {
    let outcome = in_child(&[("SCORIA_TIMEOUT_MS", "300")], || {
        let gpu = Gpu::unvalidated();
        let twice = "layout(location = 0) callableDataEXT uint data; void main() { executeCallableEXT(0, 0); executeCallableEXT(0, 0); }";
        let groups = [Stage::RAYGEN_KHR, Stage::CALLABLE_KHR].map(|stage| vec![shader(stage, twice)]);
        let pipeline = gpu.ray_pipeline(&groups, 1, &gpu.bindings(&[])).unwrap();
        assert_eq!(gpu.try_run(|commands| commands.trace(&pipeline, [4, 1, 1])), Err(vk::Result::ERROR_DEVICE_LOST));
        Vec::new()
    });
    assert!(outcome.log.contains("calls nest too deeply"), "{}", outcome.log);
}
