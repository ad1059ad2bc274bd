//! Prepares a workload, and records its commands.

use std::iter::repeat_with;
use std::time::{Duration, Instant};

use scoria_cts::*;
use vk::ShaderStageFlags as Stage;

use crate::scene::{PICTURE, knobbly_ball, path_scene};
use crate::workloads::{Kind, Workload};

/// The length of each buffer.
const WORDS: usize = 1 << 22;
const WIDTH: u32 = 1280;
const HEIGHT: u32 = 720;
const TEXTURE_SIZE: u32 = 1024;
/// Quads along a side of an indexed mesh. `skinning.glsl` relies on it.
const MESH_CELLS: u32 = 255;

/// A workload that is ready to run.
pub struct Job {
    /// How long the pipeline took to create.
    pub creation: Duration,
    kind: Kind,
    work: Work,
    output: Buffer,
    indices: Buffer,
    target: Image,
    pass: Pass,
}

enum Work {
    Pipeline(Pipeline),
    Rays(RayPipeline),
    Build(Build),
}

impl Workload {
    pub fn prepare(&self, gpu: &Gpu, cache: vk::PipelineCache) -> Job {
        let mut random = fastrand::Rng::with_seed(1);
        let words: Vec<_> = repeat_with(|| random.u32(..)).take(WORDS).collect();
        let floats: Vec<_> = repeat_with(|| random.f32()).take(WORDS).collect();
        let output = gpu.zeroed::<u32>(WORDS);
        let texture = gpu.image(vk::Format::R8G8B8A8_UNORM, TEXTURE_SIZE, TEXTURE_SIZE);
        gpu.write_image(&texture, &words[..TEXTURE_SIZE.pow(2) as usize]);
        let linear = vk::SamplerCreateInfo::default().min_filter(vk::Filter::LINEAR).mag_filter(vk::Filter::LINEAR);
        let words = gpu.buffer(&words);
        let floats = gpu.buffer(&floats);
        let sampler = gpu.sampler(&linear);
        let inputs = [words.storage(), floats.storage(), output.storage(), texture.sampled(sampler)];

        let target = gpu.image(vk::Format::R8G8B8A8_UNORM, WIDTH, HEIGHT);
        let mut pass = Pass::new(WIDTH, HEIGHT).color(&target, [0.0; 4]);
        let (start, work) = match (self.kind, self.graphics()) {
            (Kind::Tree { cells }, _) => {
                let geometry = gpu.triangles(&knobbly_ball(cells));
                (Instant::now(), Ok(Work::Build(gpu.prepare_build(&[geometry], Default::default()))))
            }
            (Kind::Paths { .. }, _) => {
                let (scene, materials) = path_scene(gpu);
                let bindings = gpu.bindings(&[&inputs[..], &scene].concat());
                let hits = materials.map(|material| self.shader(Stage::CLOSEST_HIT_KHR).constant(0, material));
                let shaders =
                    [Stage::RAYGEN_KHR, Stage::MISS_KHR].map(|stage| self.shader(stage)).into_iter().chain(hits);
                let groups = Vec::from_iter(shaders.map(|shader| vec![shader]));
                (Instant::now(), gpu.cached_ray_pipeline(&groups, 1, &bindings, cache).map(Work::Rays))
            }
            (_, None) => {
                let shader = self.shader(Stage::COMPUTE);
                let bindings = gpu.bindings(&inputs);
                (Instant::now(), gpu.cached_compute_pipeline(&shader, &bindings, cache).map(Work::Pipeline))
            }
            (_, Some(state)) => {
                if state.depth_stencil.depth_test_enable != 0 {
                    pass = pass.depth_stencil(&gpu.image(vk::Format::D32_SFLOAT, WIDTH, HEIGHT), 1.0, 0);
                }
                let bindings = gpu.bindings(&inputs);
                (
                    Instant::now(),
                    gpu.graphics_pipeline(&Graphics { cache, ..state }, &pass, &bindings).map(Work::Pipeline),
                )
            }
        };
        let creation = start.elapsed();
        Job { creation, kind: self.kind, work: work.unwrap(), output, indices: gpu.buffer(&grid()), target, pass }
    }

    /// The source sees a macro with the name of its stage.
    fn shader(&self, stage: Stage) -> Shader {
        Shader::glsl(stage, &format!("#define {stage:?}\n{}", self.source))
    }

    fn graphics(&self) -> Option<Graphics<'static>> {
        let with = |between: &[Stage]| {
            Graphics::new([Stage::VERTEX, Stage::FRAGMENT].iter().chain(between).map(|&stage| self.shader(stage)))
        };
        Some(match self.kind {
            Kind::Exact(_) | Kind::Float(_) | Kind::Paths { .. } | Kind::Tree { .. } => return None,
            Kind::Plain(topology, _) => with(&[]).topology(topology),
            Kind::Meshlets(_) => {
                let shaders = [Stage::TASK_EXT, Stage::MESH_EXT, Stage::FRAGMENT].map(|stage| self.shader(stage));
                Graphics::new(shaders).depth_test(vk::CompareOp::LESS)
            }
            Kind::FullScreen => Graphics::new([Shader::full_screen(), self.shader(Stage::FRAGMENT)]),
            Kind::Sprites { .. } | Kind::Draws { .. } | Kind::Passes { .. } => with(&[])
                .topology(vk::PrimitiveTopology::TRIANGLE_STRIP)
                .blending(vk::BlendFactor::SRC_ALPHA, vk::BlendFactor::ONE_MINUS_SRC_ALPHA),
            Kind::Mesh { .. } => with(&[]).depth_test(vk::CompareOp::LESS),
            Kind::Patches { .. } => with(&[Stage::TESSELLATION_CONTROL, Stage::TESSELLATION_EVALUATION])
                .patches(1)
                .depth_test(vk::CompareOp::LESS),
        })
    }
}

fn grid() -> Vec<u32> {
    let row = MESH_CELLS + 1;
    let quad = |cell| [0, 1, row, row, 1, row + 1].map(|corner| cell / MESH_CELLS * row + cell % MESH_CELLS + corner);
    (0..MESH_CELLS * MESH_CELLS).flat_map(quad).collect()
}

impl Job {
    pub fn record(&self, commands: &Commands) {
        match (&self.work, self.kind) {
            (Work::Build(build), _) => commands.build(build, vk::BuildAccelerationStructureModeKHR::BUILD),
            (Work::Rays(rays), Kind::Paths { samples }) => {
                commands.push(&rays.pipeline, &[samples]);
                commands.trace(rays, PICTURE);
            }
            (Work::Rays(RayPipeline { pipeline, .. }) | Work::Pipeline(pipeline), _) => {
                self.draw_or_dispatch(commands, pipeline)
            }
        }
    }

    fn draw_or_dispatch(&self, commands: &Commands, pipeline: &Pipeline) {
        commands.bind(pipeline);
        commands.index_buffer(&self.indices, vk::IndexType::UINT32);
        let draw = |vertices, instances| commands.render(&self.pass, || commands.draw(vertices, instances));
        // SAFETY: the command buffer is being recorded.
        let draw_sprite = |sprite| unsafe { commands.gpu.cmd_draw(commands.handle, 4, 1, 0, sprite) };
        match self.kind {
            Kind::Exact(groups) | Kind::Float(groups) => commands.dispatch(groups),
            Kind::FullScreen => draw(3, 1),
            Kind::Sprites { count } => draw(4, count),
            Kind::Draws { count } => commands.render(&self.pass, || (0..count).for_each(draw_sprite)),
            Kind::Passes { count } => {
                commands.render(&self.pass, || ());
                let pass = self.pass.clone().load();
                for sprite in 0..count {
                    commands.barrier();
                    commands.render(&pass, || draw_sprite(sprite));
                }
            }
            Kind::Plain(_, vertices) => draw(vertices, 1),
            Kind::Meshlets(grid) => commands.render(&self.pass, || commands.draw_meshes(grid)),
            Kind::Paths { .. } | Kind::Tree { .. } => {}
            Kind::Patches { count } => draw(1, count),
            Kind::Mesh { instances } => {
                commands.render(&self.pass, || commands.draw_indexed(6 * MESH_CELLS * MESH_CELLS, instances))
            }
        }
    }

    pub fn result(&self, gpu: &Gpu) -> Vec<u8> {
        match self.kind {
            Kind::Exact(_) | Kind::Float(_) => self.output.read(),
            Kind::Paths { .. } => self.output.read()[..4 * (PICTURE[0] * PICTURE[1]) as usize].into(),
            Kind::Tree { .. } => Vec::new(),
            _ => gpu.read_image::<[u8; 4]>(&self.target).into_flattened(),
        }
    }
}
