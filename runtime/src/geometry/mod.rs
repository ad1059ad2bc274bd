//! Everything before clipping: input assembly, the vertex, tessellation, geometry, task and mesh stages, and transform
//! feedback.
//!
//! A draw is cut into pieces of bounded output. One worker takes a piece through all these stages, so pieces need
//! nothing from one another, and where they are cut does not depend on the number of workers.

mod assembly;
mod capture;
mod geometry_shader;
mod indices;
mod input;
mod mesh;
mod output;
mod overrun;
mod pipeline;
mod primitives;
mod reuse;
mod stage;
mod task;
mod tessellation;
mod tessellator;
mod topology;
mod vertex;
mod vertex_pipeline;

pub use assembly::Piece;
pub use capture::Capture;
pub use input::VertexInput;
pub use output::{GeometryCounters, PrimitiveSink};
pub use pipeline::{PreRasterShaders, PreRasterStages};
pub use primitives::Primitives;
pub use scoria_compiler::stage::geometry::{Shaders, VertexLayout};
pub use stage::DrawInputs;
pub use task::{MAX_GRID_SIDE, MAX_GRID_WORKGROUPS, TaskStage, whole_grid, workgroups_in};
