//! Draws, passes and queries: a [`Recorder`] resolves the bound state into [`Command`]s, and an [`Executor`] feeds
//! them to the rasteriser.

mod command;
mod executor;
mod link;
mod pipeline;
mod recorder;
mod shaders;

pub use command::{Calls, Command, Indirect, QueryCommand};
pub use executor::Executor;
pub use pipeline::{GraphicsPipeline, PipelineParts, ShaderObject};
pub use recorder::Recorder;
pub use shaders::ShaderSet;
