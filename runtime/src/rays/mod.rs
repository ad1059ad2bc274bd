//! Ray pipelines. A launch is cut into batches of invocations, and each shader is a kernel that runs a batch.
//!
//! When the invocations of a batch have all asked for a trace or a call, their rays are taken through the scene and
//! sorted by the shader that each needs next. Those shaders then run as batches of their own, one level deeper.

mod batch;
mod launch;
mod pipeline;
mod requests;
mod table;

pub use launch::{Arguments, MAX_INVOCATIONS, Trace};
pub use pipeline::{HANDLE_BYTES, MAX_RECURSION, RayPipeline, RayShader};
