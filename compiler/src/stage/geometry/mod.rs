//! The fixed function around the shaders that run before rasterisation.
//!
//! Each stage is a kernel that loops over its invocations and writes records: arrays of 32-bit words that hold just
//! the slots that the next stage reads.

mod control;
mod emit;
mod evaluation;
mod fetch;
mod invocation;
mod layout;
mod record;
mod vertex;

pub use control::{ControlJob, MAX_PATCH_VERTICES, PatchLayout, control_stage};
pub use emit::{DeriveJob, Emission, GeometryJob, MAX_INVOCATIONS, derive_stage, geometry_stage};
pub use evaluation::{EvaluationJob, evaluation_stage};
pub use fetch::{Attribute, AttributeSource, MAX_FETCH_BYTES, attributes};
pub use invocation::{DrawValues, InputPrimitives};
pub use layout::{Target, VertexLayout};
pub use record::Record;
pub use vertex::{VertexJob, may_run_spare_vertices, vertex_stage};

use crate::ir::{Builder, Value};
use crate::shader::Shader;

/// Kernels read and write whole vectors, so arrays with an element for each invocation are padded to this.
pub const MAX_LANES: u32 = 16;

/// The shaders of a pipeline that run before rasterisation.
#[derive(Clone, Copy)]
pub struct Shaders<'a> {
    pub vertex: &'a Shader,
    /// The control shader, then the evaluation shader.
    pub tessellation: Option<[&'a Shader; 2]>,
    pub geometry: Option<&'a Shader>,
}

impl<'a> Shaders<'a> {
    /// The one whose outputs are rasterised.
    pub fn last(&self) -> &'a Shader {
        self.geometry.or(self.tessellation.map(|[_, evaluation]| evaluation)).unwrap_or(self.vertex)
    }
}

/// Builds the derived words of a vertex, such as its clip code and its place in the window. It is given the `I64`
/// address of the draw's parameters, and the `I32` bits of each slot of the vertex's record. It reads no setting.
pub type Derive<'a> = &'a (dyn Fn(&Builder, Value, &dyn Fn(u16) -> Option<Value>) -> Vec<Value> + Sync);

/// Reads a field of the kernel's job.
macro_rules! job {
    ($b:ident, $ty:ident, $job:ty, $($field:tt)+) => {
        $b.field($crate::ir::Type::$ty, $b.argument($crate::ir::Argument::Job), std::mem::offset_of!($job, $($field)+))
    };
}
use job;
