//! Acceleration structures and ray pipelines.

mod build;
mod deferred;
mod pipeline;
mod structure;

use crate::ffi::Group;
pub use structure::span as structure_span;

pub const TABLES: &[&[Group]] =
    &[build::ENTRY_POINTS, deferred::ENTRY_POINTS, pipeline::ENTRY_POINTS, structure::ENTRY_POINTS];
