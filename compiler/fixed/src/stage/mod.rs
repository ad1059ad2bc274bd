//! The fixed function around each kind of shader. A stage gives a [`KernelSource`], typed by the job that it takes.

pub mod blit;
pub mod compute;
pub mod fragment;
pub mod geometry;
mod lanes;
pub mod rays;
pub mod routine;
mod source;
pub mod subroutine;
mod workgroup;

pub use lanes::{LaneCounts, estimated_instructions};
pub use source::{KernelSource, TypedSource};
