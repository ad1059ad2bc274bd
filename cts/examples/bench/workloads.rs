//! The workloads. Each is one file of `shaders/`, compiled after `inputs.glsl` once for each of its stages.

use std::borrow::Cow;
use std::iter::zip;

use scoria_cts::vk::PrimitiveTopology as Topology;

#[derive(Clone)]
pub struct Workload {
    pub name: &'static str,
    pub source: Cow<'static, str>,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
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
    /// The same, each in a render pass of its own.
    Passes {
        count: u32,
    },
    /// Opaque primitives, from so many vertices.
    Plain(Topology, u32),
    /// An indexed, depth-tested grid.
    Mesh {
        instances: u32,
    },
    /// A depth-tested grid of task workgroups.
    Meshlets([u32; 3]),
    /// A ray pipeline, with so many paths for each pixel.
    Paths {
        samples: u32,
    },
    /// The build of an acceleration structure, for a ball with so many cells along each side.
    Tree {
        cells: u32,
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
    (@source $name:ident) => { source!($name) };
    (@source $name:ident $file:ident) => { source!($file) };
    ($($name:ident $(from $file:ident)?: $kind:expr,)*) => {
        [$(Workload { name: stringify!($name), source: Cow::Borrowed(workloads!(@source $name $($file)?)), kind: $kind }),*]
    };
}

pub const WORKLOADS: [Workload; 26] = workloads! {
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
    meshlets from skinning: Kind::Meshlets([37, 4, 1]),
    pebbles: Kind::Patches { count: 600 },
    slivers: Kind::Plain(Topology::TRIANGLE_LIST, 30_000),
    points from scatter: Kind::Plain(Topology::POINT_LIST, 1_000_000),
    lines from scatter: Kind::Plain(Topology::LINE_LIST, 10_000),
    passes from sparks: Kind::Passes { count: 2000 },
    paths: Kind::Paths { samples: 1 },
};

/// Workloads with `times` as much of the thing that each is named for.
pub fn growing(times: u32) -> [Workload; 6] {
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
        ("primitives", "".into(), Kind::Tree { cells: f64::from(130_000 * times).sqrt() as u32 }),
        ("statements", long_shader.into(), Kind::Float([512, 1, 1])),
    ]
    .map(|(name, source, kind)| Workload { name, source, kind })
}

impl Workload {
    /// Integers must be equal, floats within a thousandth, and 99% of pixels within 6/255.
    pub fn agrees(&self, expected: &[u8], actual: &[u8]) -> bool {
        let pairs = zip(expected.as_chunks::<4>().0, actual.as_chunks::<4>().0);
        match self.kind {
            Kind::Exact(_) | Kind::Tree { .. } => expected == actual,
            Kind::Float(_) => pairs
                .map(|(&a, &b)| (f32::from_ne_bytes(a), f32::from_ne_bytes(b)))
                .all(|(a, b)| (a - b).abs() <= 1e-3 * a.abs().max(1.0)),
            _ => pairs.filter(|&(a, b)| zip(a, b).any(|(a, b)| a.abs_diff(*b) > 6)).count() <= expected.len() / 400,
        }
    }
}
