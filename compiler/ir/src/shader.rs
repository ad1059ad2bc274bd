//! A translated shader: its code, and what the stage around it needs to know.

use crate::{Digest, Function, Op};
use serde::{Deserialize, Serialize};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub const MAX_PATCH_VERTICES: u32 = 32;
pub const MAX_GEOMETRY_VERTICES: u32 = 1024;
pub const MAX_GEOMETRY_INVOCATIONS: u32 = 128;
/// Of one mesh workgroup's vertices, and of its primitives.
pub const MAX_MESH_OUTPUTS: u32 = 256;

/// Each 32-bit word of a stage's interface has a number. Half floats travel as `F32` bits, narrow integers are
/// extended by their signedness, and a 64-bit component takes two slots, the low half first.
pub mod slot {
    pub const LOCATIONS: u16 = 32;
    /// `location * 4 + component`, for vertex attributes, varyings and colour outputs.
    pub const GENERIC: u16 = 0;
    /// The second source of dual-source blending.
    pub const SECOND_COLOR: u16 = 32;
    pub const POSITION: u16 = LOCATIONS * 4;
    pub const POINT_SIZE: u16 = POSITION + 4;
    pub const CLIP_DISTANCE: u16 = POINT_SIZE + 1;
    pub const CULL_DISTANCE: u16 = CLIP_DISTANCE + 8;
    pub const LAYER: u16 = CULL_DISTANCE + 8;
    pub const VIEWPORT: u16 = LAYER + 1;
    pub const PRIMITIVE_ID: u16 = VIEWPORT + 1;
    pub const FRAG_DEPTH: u16 = PRIMITIVE_ID + 1;
    pub const SAMPLE_MASK: u16 = FRAG_DEPTH + 1;
    pub const STENCIL_REFERENCE: u16 = SAMPLE_MASK + 1;
    pub const CULL_PRIMITIVE: u16 = STENCIL_REFERENCE + 1;
    /// Up to three, for the vertices of a mesh shader's primitive.
    pub const PRIMITIVE_INDICES: u16 = CULL_PRIMITIVE + 1;
    /// `PATCH + location * 4 + component`. This and later slots exist once for each patch.
    pub const PATCH: u16 = 160;
    pub const TESS_LEVEL_OUTER: u16 = PATCH + LOCATIONS * 4;
    pub const TESS_LEVEL_INNER: u16 = TESS_LEVEL_OUTER + 4;
    pub const COUNT: u16 = TESS_LEVEL_INNER + 2;
}

/// One entry point of a module. Clones share its code.
#[derive(Clone, Debug)]
pub struct Shader(Arc<ShaderParts>);

#[derive(Debug, Serialize, Deserialize)]
pub struct ShaderParts {
    /// How deeply the control flow nests. It stands first, so that it can be read from a cache without the rest.
    pub depth: usize,
    /// Of everything that the shader was made from.
    pub digest: Digest,
    pub function: Function,
    /// The functions that are too large to inline at each of their calls. Each calls only those before it.
    pub subroutines: Vec<Function>,
    pub info: ShaderInfo,
}

impl Shader {
    pub fn new(parts: ShaderParts) -> Shader {
        Shader(Arc::new(parts))
    }
}

impl std::ops::Deref for Shader {
    type Target = ShaderParts;

    fn deref(&self) -> &ShaderParts {
        &self.0
    }
}

impl Hash for Shader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

impl ShaderParts {
    /// The subroutines, and then the entry point.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.subroutines.iter().chain([&self.function])
    }

    /// Whether any instruction's operation satisfies `test`.
    pub fn uses(&self, test: impl Fn(Op) -> bool) -> bool {
        self.functions().any(|function| function.uses(&test))
    }

    pub fn has_loop(&self) -> bool {
        self.functions().any(|function| function.body.has_loop())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Stage {
    Vertex,
    TessControl,
    TessEvaluation,
    Geometry,
    Fragment,
    #[default]
    Compute,
    Task,
    Mesh,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

impl Stage {
    pub fn has_workgroups(self) -> bool {
        matches!(self, Stage::Compute | Stage::Task | Stage::Mesh)
    }

    pub fn is_in_ray_pipeline(self) -> bool {
        use Stage::*;
        matches!(self, RayGeneration | Intersection | AnyHit | ClosestHit | Miss | Callable)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ShaderInfo {
    pub stage: Stage,
    /// Every slot of the input variables that the code refers to, in ascending order.
    pub inputs: Vec<Input>,
    /// Every slot of the output variables, or members of them, that the code refers to or that are captured or
    /// initialised, in ascending order.
    pub outputs: Vec<Output>,
    /// The lanes that the code must run with, if it can tell which invocations share a subgroup.
    pub subgroup_lanes: Option<u32>,
    /// The code follows device addresses or partly bound descriptors, so an invocation that the program did not ask
    /// for could crash it.
    pub may_fault: bool,
    /// The code stores to buffers or images.
    pub has_side_effects: bool,

    pub workgroup_size: [u32; 3],
    pub workgroup_bytes: u32,
    /// The workgroup falls into quads, for derivatives.
    pub has_quads: bool,

    /// Of a task shader's payload, or of the largest payload or callable data that a ray shader passes on.
    pub payload_bytes: u32,

    /// The vertices of an output patch, or the most that a geometry invocation or a mesh workgroup emits.
    pub output_vertices: Option<u32>,
    /// The most that a mesh workgroup emits.
    pub output_primitives: u32,
    pub domain: Option<Domain>,
    pub spacing: Option<Spacing>,
    pub clockwise: Option<bool>,
    pub point_mode: bool,

    pub invocations: u32,
    /// Of a geometry shader's input primitive: 1, 2, 3, 4 or 6.
    pub input_vertices: u32,
    /// Of a geometry or mesh shader's output primitive: 1, 2 or 3.
    pub primitive_vertices: u32,
    /// The stride of each transform feedback buffer, or zero.
    pub capture_strides: [u32; 4],

    pub early_fragment_tests: bool,
    /// The sample mask that the shader reads holds only the samples that passed the early tests.
    pub post_depth_coverage: bool,
    /// The fragments of one pixel must run one after another, in the order of their primitives.
    pub has_interlock: bool,
    /// The helper invocations of each quad run, even if no derivative needs them.
    pub requires_full_quads: bool,
    /// The code reads the sample's index or position, or an input that is interpolated there.
    pub per_sample: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    pub slot: u16,
    pub interpolation: Interpolation,
    pub sampling: Sampling,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Output {
    pub slot: u16,
    pub is_per_primitive: bool,
    pub stream: u8,
    /// The transform feedback buffer, and the byte offset in its record.
    pub capture: Option<(u8, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Interpolation {
    Perspective,
    Linear,
    Flat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sampling {
    Center,
    Centroid,
    Sample,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Domain {
    Triangles,
    Quads,
    Isolines,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Spacing {
    Equal,
    FractionalEven,
    FractionalOdd,
}
