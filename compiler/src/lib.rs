//! Turns SPIR-V and fixed-function state into machine code, and runs nothing.
//!
//! [`Compiler::translate`] makes a [`Shader`](shader::Shader) of a module's entry point. A [`stage`] adds the fixed
//! function to it, and [`Compiler::compile`] turns a [`Key`] for the result into bytes. Both are pure functions.

mod compiler;
mod key;
mod options;
pub mod pipeline;

pub use compiler::{Compiler, KernelBinary};
pub use key::{BackEnd, Key, Tier};
pub use options::{Isa, Options};
pub use scoria_abi::{self as abi, descriptor};
pub use scoria_fixed_function::{Known, StateReads, stage};
pub use scoria_ir::{self as ir, Digest, Error, Result, shader};
pub use scoria_spirv as spirv;
