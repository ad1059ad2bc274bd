//! Turns SPIR-V and fixed-function state into machine code.
//!
//! [`spirv`] reads a shader into the [`ir`], a [`stage`] builds the fixed function around it, and a [`Compilation`]
//! makes a [`Program`] of the result. This crate knows no Vulkan object.

pub mod abi;
mod compiler;
pub mod descriptor;
mod error;
pub mod image_op;
pub mod ir;
pub mod math;
pub mod sample;
pub mod shader;
pub mod spirv;
pub mod stage;
pub mod texel;

pub use compiler::*;
pub use error::{Error, Result};
