//! What a program runs with: its stage, its invocations and its memories.

use serde::{Deserialize, Serialize};

/// Integers have no sign, as in SPIR-V: the operation says how they are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Bool,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Type::Bool => 1,
            Type::U8 => 8,
            Type::U16 | Type::F16 => 16,
            Type::U32 | Type::F32 => 32,
            Type::U64 | Type::F64 => 64,
        }
    }

    pub fn bytes(self) -> usize {
        self.bits() as usize / 8
    }

    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F16 | Type::F32 | Type::F64)
    }

    pub fn is_integer(self) -> bool {
        self != Type::Bool && !self.is_float()
    }

    /// The unsigned type of the same width.
    pub fn unsigned(self) -> Type {
        match self {
            Type::F16 => Type::U16,
            Type::F32 => Type::U32,
            Type::F64 => Type::U64,
            integer => integer,
        }
    }

    pub fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused) as i64 >> unused
    }

    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Type::F16 => half::f16::from_bits(bits as u16).to_f64(),
            Type::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    pub fn encode(self, number: f64) -> u64 {
        match self {
            Type::F16 => half::f16::from_f64_const(number).to_bits().into(),
            Type::F32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    Compute,
    Vertex,
    TessControl,
    TessEvaluation,
    Geometry,
    Fragment,
    /// This and the rest only ever run a compute program, as its [`Setup::host`].
    Task,
    Mesh,
    RayGeneration,
    Callable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Space {
    Storage,
    Uniform,
    PushConstant,
    /// A storage image of words, [`IMAGE_WIDTH`] to a row.
    Image,
    TexelBuffer,
    Workgroup,
    Private,
    /// An array in the main function.
    Function,
}

pub const IMAGE_WIDTH: u32 = 8;

impl Space {
    pub fn has_descriptor(self) -> bool {
        matches!(self, Space::Storage | Space::Uniform | Space::Image | Space::TexelBuffer)
    }
}

/// An array of scalars.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Memory {
    pub space: Space,
    pub ty: Type,
    /// The first contents. Workgroup memory takes only its length from them.
    pub data: Vec<u64>,
    pub is_writable: bool,
    /// Whether invocations read each other's writes.
    pub is_coherent: bool,
    /// The earlier memory whose buffer this one binds again.
    pub alias_of: Option<usize>,
}

impl Memory {
    pub fn is_output(&self) -> bool {
        self.is_writable && self.space.has_descriptor()
    }
}

/// The bindings that come before those of the memories.
pub const WORD_TEXTURES_BINDING: u32 = 0;
pub const COLOR_TEXTURES_BINDING: u32 = 1;
pub const RESULTS_BINDING: u32 = 2;

/// The length of each array of textures.
pub const TEXTURES: usize = 3;

/// Each invocation gives one result. That of a graphics stage travels down the pipeline to a pixel of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub stage: Stage,
    /// The stage that really runs the program. That is `stage`, or one that can stand in for a compute shader.
    pub host: Stage,
    /// The size of a workgroup, or of the render area.
    pub size: [u32; 3],
    pub groups: [u32; 2],
    /// Whether `robustBufferAccess2` is on.
    pub is_robust: bool,
    /// Whether a buffer that is bound twice is decorated with `Aliased`. Programs often leave that out, and expect the same.
    pub declares_aliases: bool,
    pub memories: Vec<Memory>,
    /// Indices into the tables of [`crate::textures`].
    pub word_textures: [usize; TEXTURES],
    pub color_textures: [usize; TEXTURES],
}

impl Setup {
    pub fn group_size(&self) -> u32 {
        self.size.iter().product()
    }

    pub fn invocations(&self) -> u32 {
        self.group_size() * self.groups[0] * self.groups[1]
    }

    /// Each row of the render area is one patch.
    pub fn patch_size(&self) -> u32 {
        self.size[0]
    }

    pub fn binding(&self, memory: usize) -> u32 {
        let earlier = self.memories[..memory].iter().filter(|memory| memory.space.has_descriptor());
        RESULTS_BINDING + 1 + earlier.count() as u32
    }
}

/// The one attribute of a vertex.
pub fn vertex_attribute(vertex: u32) -> u32 {
    (vertex + 1).wrapping_mul(0x9e37_79b9)
}
