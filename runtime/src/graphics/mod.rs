//! Draws, passes and queries: a [`Recorder`] resolves the bound state into [`GraphicsCommand`]s, and a
//! [`GraphicsExecutor`] feeds them to the rasteriser.

mod command;
mod executor;
mod link;
mod pipeline;
mod recorder;
mod resources;
mod shaders;

pub use command::{Calls, GraphicsCommand, Indirect, QueryCommand};
pub use executor::GraphicsExecutor;
pub use pipeline::{GraphicsPipeline, GraphicsShaderObject, PipelineParts};
pub use recorder::Recorder;
pub(crate) use resources::DrawResources;
pub use shaders::ShaderSet;
