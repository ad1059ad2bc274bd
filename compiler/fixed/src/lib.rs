//! All that a kernel holds beside its shader, built in the same IR so that the two are optimised together: the loop
//! over work, vertex fetch, interpolation, blending, and image operations.

mod known;
pub mod lower_calls;
pub mod lower_resources;
mod sample;
pub mod stage;
mod texel;

pub use known::{Known, StateReads};
