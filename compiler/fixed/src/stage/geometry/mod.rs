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
mod mesh;
mod record;
mod task;
mod vertex;
pub mod window;

pub use control::{ControlJob, PatchLayout, control_stage};
pub use emit::{DeriveJob, Emission, GeometryJob, derive_stage, geometry_stage};
pub use evaluation::{EvaluationJob, evaluation_stage};
pub use fetch::{Attribute, AttributeSource, MAX_FETCH_BYTES, VertexAttribute, attributes};
pub use invocation::{DrawValues, InputPrimitives, MAX_GRAPHICS_LANES};
pub use layout::{VertexLayout, VertexReader};
pub use mesh::{MeshJob, mesh_stage, primitive_attributes};
pub use record::Record;
pub use task::{GRID_WORDS, TaskJob, Workgroups, launch_words, task_stage};
pub use vertex::{VertexJob, VertexSettings, may_run_spare_vertices, vertex_stage};

use scoria_ir::shader::Shader;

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
