//! The state of a draw. Each field comes from a pipeline, from one of its libraries, or from a command.

mod draw;
mod fields;
mod graphics;
mod limits;
mod table;

pub use draw::{DrawCall, VertexBuffers};
pub use fields::{
    AdvancedBlend, BlendEquation, DynamicState, FixedState, SampleLocations, StencilOps, VertexAttribute,
};
pub use graphics::GraphicsState;
pub use limits::*;
