//! Acceleration structures, ray queries and ray pipelines.

mod pipelines;
mod queries;
mod reference;
mod structures;

use bytemuck::{Pod, Zeroable};
use scoria_cts::*;
use vk::ShaderStageFlags as Stage;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Ray {
    origin: [f32; 3],
    t_min: f32,
    direction: [f32; 3],
    t_max: f32,
}

impl Ray {
    fn new(origin: [f32; 3], direction: [f32; 3]) -> Ray {
        Ray { origin, t_min: 0.0, direction, t_max: 100.0 }
    }

    /// Along z, from the plane where that is zero.
    fn forward(x: f32, y: f32) -> Ray {
        Ray::new([x, y, 0.0], [0.0, 0.0, 1.0])
    }
}

/// What a shader has found for a ray. `t` is negative for a miss.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Found {
    t: f32,
    instance: u32,
    geometry: u32,
    primitive: u32,
    barycentrics: [f32; 2],
    is_front: u32,
    /// How many candidates a shader has judged.
    candidates: u32,
}

const DECLARATIONS: &str = "
    struct Ray { vec3 origin; float t_min; vec3 direction; float t_max; };
    struct Found { float t; uint instance, geometry, primitive; vec2 barycentrics; uint is_front, candidates; };
    layout(binding = 0) uniform accelerationStructureEXT scene;
    layout(binding = 1) readonly buffer Rays { Ray rays[]; };
    layout(binding = 2) buffer Results { Found results[]; };
    const Found NOTHING = Found(-1, 0, 0, 0, vec2(0), 0, 0);
";

fn shader(stage: Stage, source: &str) -> Shader {
    let extension = if stage == Stage::COMPUTE { "query" } else { "tracing" };
    Shader::glsl(stage, &format!("#extension GL_EXT_ray_{extension} : require\n{DECLARATIONS}{source}"))
}

/// A ray query for each ray. `judge` is a statement about each candidate of the query `q`.
fn query_with(gpu: &Gpu, scene: &Structure, rays: &[Ray], flags: &str, judge: &str) -> Vec<Found> {
    let source = format!(
        "layout(local_size_x = 24) in;
         void main() {{
             uint own = gl_GlobalInvocationID.x;
             if (own >= rays.length()) return;
             Ray ray = rays[own];
             Found found = NOTHING;
             rayQueryEXT q;
             rayQueryInitializeEXT(q, scene, {flags}, 0x0f, ray.origin, ray.t_min, ray.direction, ray.t_max);
             for (; rayQueryProceedEXT(q); found.candidates++) {judge}
             if (rayQueryGetIntersectionTypeEXT(q, true) != 0) found = Found(
                 rayQueryGetIntersectionTEXT(q, true), rayQueryGetIntersectionInstanceIdEXT(q, true),
                 rayQueryGetIntersectionGeometryIndexEXT(q, true), rayQueryGetIntersectionPrimitiveIndexEXT(q, true),
                 rayQueryGetIntersectionBarycentricsEXT(q, true), uint(rayQueryGetIntersectionFrontFaceEXT(q, true)),
                 found.candidates);
             results[own] = found;
         }}"
    );
    let results = gpu.zeroed::<Found>(rays.len());
    let bindings = [scene.binding(), gpu.buffer(rays).storage(), results.storage()];
    gpu.compute(&shader(Stage::COMPUTE, &source), &bindings, [rays.len().div_ceil(24) as u32, 1, 1]);
    results.read()
}

fn query(gpu: &Gpu, scene: &Structure, rays: &[Ray]) -> Vec<Found> {
    query_with(gpu, scene, rays, "0", "rayQueryConfirmIntersectionEXT(q);")
}

fn distances(found: &[Found]) -> Vec<f32> {
    found.iter().map(|found| found.t).collect()
}

/// It covers the unit square of x and y, and faces a ray along z.
fn wall(z: f32) -> Triangle {
    [[-1.0, -1.0, z], [-1.0, 4.0, z], [4.0, -1.0, z]]
}

fn scene_of(gpu: &Gpu, geometries: &[Geometry]) -> Structure {
    gpu.scene(&[gpu.structure(geometries).placed(1.0, [0.0; 3])])
}
