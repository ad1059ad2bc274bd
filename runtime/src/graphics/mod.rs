//! Draws, passes and queries: a [`Recorder`] resolves the bound state into [`Command`]s, and an [`Executor`] feeds
//! them to the rasteriser.

mod command;
mod executor;
mod pipeline;
mod recorder;

pub use command::{Calls, Command, Indirect, QueryCommand};
pub use executor::Executor;
pub use pipeline::{GraphicsPipeline, PipelineState};
pub use recorder::Recorder;
