//! Turns SPIR-V and fixed-function state into machine code.
//!
//! [`spirv`] reads a shader into the [`ir`], a [`stage`] builds the fixed function around it, and a [`Compilation`]
//! makes a [`Program`] of the result. This crate knows no Vulkan object.

pub mod abi;
mod cache;
mod compiler;
pub mod descriptor;
mod emit;
mod error;
mod estimate;
mod float_mode;
mod host;
pub mod image_op;
pub mod ir;
mod kernel;
mod lanes;
pub mod math;
mod passes;
mod program;
mod routine;
pub mod sample;
pub mod shader;
pub mod spirv;
pub mod stage;
pub mod texel;

pub use cache::Cache;
pub use compiler::{Compilation, Compiler, Effort, Options, lower};
pub use error::{Error, Result};
pub use float_mode::{FloatMode, reset_float_mode};
pub use kernel::{Kernel, Scratch};
pub use program::Program;
