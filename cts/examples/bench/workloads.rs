//! The workloads. Each is one file of `shaders/`, compiled after `inputs.glsl` once for each of its stages.

use std::borrow::Cow;
use std::iter::{repeat_with, zip};
use std::time::{Duration, Instant};

use scoria_cts::*;
use vk::ShaderStageFlags as Stage;

/// The length of each buffer.
const WORDS: usize = 1 << 22;
const WIDTH: u32 = 1280;
const HEIGHT: u32 = 720;
const TEXTURE_SIZE: u32 = 1024;
/// Quads along a side of an indexed mesh. `skinning.glsl` relies on it.
const MESH_CELLS: u32 = 255;

#[derive(Clone)]
pub struct Workload {
    pub name: &'static str,
    source: Cow<'static, str>,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    /// A dispatch of this many workgroups that writes integers.
    Exact([u32; 3]),
    /// One that writes floats.
    Float([u32; 3]),
    FullScreen,
    /// Blended quads.
    Sprites {
        count: u32,
    },
    /// The same, each in a draw of its own.
    Draws {
        count: u32,
    },
    /// An indexed, depth-tested grid.
    Mesh {
        instances: u32,
    },
    /// Depth-tested quad patches, as instances: lavapipe draws many in one instance wrongly.
    Patches {
        count: u32,
    },
}

macro_rules! source {
    ($name:ident) => {
        concat!(include_str!("shaders/inputs.glsl"), include_str!(concat!("shaders/", stringify!($name), ".glsl")))
    };
}

macro_rules! workloads {
    ($($name:ident: $kind:expr,)*) => {
        [$(Workload { name: stringify!($name), source: Cow::Borrowed(source!($name)), kind: $kind }),*]
    };
}

pub const WORKLOADS: [Workload; 20] = workloads! {
    sort: Kind::Exact([512, 1, 1]),
    scan: Kind::Exact([8192, 1, 1]),
    cipher: Kind::Exact([4096, 1, 1]),
    digest: Kind::Exact([4096, 1, 1]),
    tree: Kind::Exact([1024, 1, 1]),
    transpose: Kind::Exact([64, 64, 1]),
    median: Kind::Exact([4096, 1, 1]),
    options: Kind::Float([8192, 1, 1]),
    stencil: Kind::Float([128, 128, 1]),
    sparse: Kind::Float([2048, 1, 1]),
    product: Kind::Float([16, 16, 1]),
    particles: Kind::Float([4096, 1, 1]),
    postprocess: Kind::FullScreen,
    lights: Kind::FullScreen,
    clouds: Kind::FullScreen,
    occlusion: Kind::FullScreen,
    parallax: Kind::FullScreen,
    sparks: Kind::Sprites { count: 30_000 },
    skinning: Kind::Mesh { instances: 4 },
    pebbles: Kind::Patches { count: 600 },
};

/// Workloads with `times` as much of the thing that each is named for.
pub fn growing(times: u32) -> [Workload; 5] {
    let step = "x = fract(x * floats[uint(x.y * 999)] + x.yzwx); if (x.x < 0.1) x = sqrt(x);\n";
    let long_shader = format!(
        "{}layout(local_size_x = 64) in;
         void main() {{ vec4 x = vectors[gl_GlobalInvocationID.x]; {} vector_results[gl_GlobalInvocationID.x] = x; }}",
        include_str!("shaders/inputs.glsl"),
        step.repeat(100 * times as usize)
    );
    [
        ("triangles", source!(sparks).into(), Kind::Sprites { count: 100_000 * times }),
        ("patches", source!(pebbles).into(), Kind::Patches { count: 2000 * times }),
        ("draws", source!(sparks).into(), Kind::Draws { count: 10_000 * times }),
        ("workgroups", source!(particles).into(), Kind::Float([800 * times, 1, 1])),
        ("statements", long_shader.into(), Kind::Float([512, 1, 1])),
    ]
    .map(|(name, source, kind)| Workload { name, source, kind })
}

/// A workload that is ready to run.
pub struct Job {
    /// How long the pipeline took to create.
    pub creation: Duration,
    kind: Kind,
    pipeline: Pipeline,
    output: Buffer,
    indices: Buffer,
    target: Image,
    pass: Pass,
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
        let bindings = gpu.bindings(&[words.storage(), floats.storage(), output.storage(), texture.sampled(sampler)]);

        let target = gpu.image(vk::Format::R8G8B8A8_UNORM, WIDTH, HEIGHT);
        let mut pass = Pass::new(WIDTH, HEIGHT).color(&target, [0.0; 4]);
        let (start, pipeline) = match self.graphics() {
            None => {
                let shader = self.shader(Stage::COMPUTE);
                (Instant::now(), gpu.cached_compute_pipeline(&shader, &bindings, cache))
            }
            Some(state) => {
                if state.depth_stencil.depth_test_enable != 0 {
                    pass = pass.depth_stencil(&gpu.image(vk::Format::D32_SFLOAT, WIDTH, HEIGHT), 1.0, 0);
                }
                (Instant::now(), gpu.graphics_pipeline(&Graphics { cache, ..state }, &pass, &bindings))
            }
        };
        let creation = start.elapsed();
        let pipeline = pipeline.unwrap();
        Job { creation, kind: self.kind, pipeline, output, indices: gpu.buffer(&grid()), target, pass }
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
            Kind::Exact(_) | Kind::Float(_) => return None,
            Kind::FullScreen => Graphics::new([Shader::full_screen(), self.shader(Stage::FRAGMENT)]),
            Kind::Sprites { .. } | Kind::Draws { .. } => with(&[])
                .topology(vk::PrimitiveTopology::TRIANGLE_STRIP)
                .blending(vk::BlendFactor::SRC_ALPHA, vk::BlendFactor::ONE_MINUS_SRC_ALPHA),
            Kind::Mesh { .. } => with(&[]).depth_test(vk::CompareOp::LESS),
            Kind::Patches { .. } => with(&[Stage::TESSELLATION_CONTROL, Stage::TESSELLATION_EVALUATION])
                .patches(1)
                .depth_test(vk::CompareOp::LESS),
        })
    }

    /// Integers must be equal, floats within a thousandth, and 99% of pixels within 6/255.
    pub fn agrees(&self, expected: &[u8], actual: &[u8]) -> bool {
        let pairs = zip(expected.as_chunks::<4>().0, actual.as_chunks::<4>().0);
        match self.kind {
            Kind::Exact(_) => expected == actual,
            Kind::Float(_) => pairs
                .map(|(&a, &b)| (f32::from_ne_bytes(a), f32::from_ne_bytes(b)))
                .all(|(a, b)| (a - b).abs() <= 1e-3 * a.abs().max(1.0)),
            _ => pairs.filter(|&(a, b)| zip(a, b).any(|(a, b)| a.abs_diff(*b) > 6)).count() <= expected.len() / 400,
        }
    }
}

fn grid() -> Vec<u32> {
    let row = MESH_CELLS + 1;
    let quad = |cell| [0, 1, row, row, 1, row + 1].map(|corner| cell / MESH_CELLS * row + cell % MESH_CELLS + corner);
    (0..MESH_CELLS * MESH_CELLS).flat_map(quad).collect()
}

impl Job {
    pub fn record(&self, commands: &Commands) {
        commands.bind(&self.pipeline);
        commands.index_buffer(&self.indices, vk::IndexType::UINT32);
        let draw = |vertices, instances| commands.render(&self.pass, || commands.draw(vertices, instances));
        match self.kind {
            Kind::Exact(groups) | Kind::Float(groups) => commands.dispatch(groups),
            Kind::FullScreen => draw(3, 1),
            Kind::Sprites { count } => draw(4, count),
            Kind::Draws { count } => commands.render(&self.pass, || {
                // SAFETY: the command buffer is being recorded.
                (0..count).for_each(|sprite| unsafe { commands.gpu.cmd_draw(commands.handle, 4, 1, 0, sprite) })
            }),
            Kind::Patches { count } => draw(1, count),
            Kind::Mesh { instances } => {
                commands.render(&self.pass, || commands.draw_indexed(6 * MESH_CELLS * MESH_CELLS, instances))
            }
        }
    }

    pub fn result(&self, gpu: &Gpu) -> Vec<u8> {
        match self.kind {
            Kind::Exact(_) | Kind::Float(_) => self.output.read(),
            _ => gpu.read_image::<[u8; 4]>(&self.target).into_flattened(),
        }
    }
}
