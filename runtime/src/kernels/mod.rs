//! The kernel service, which makes and keeps all the machine code of a device.
//!
//! Creating a pipeline gives a [`Program`] for each of its stages, with general code that suits any state. A command
//! selects a [`Kernel`] for the state that is bound, and runs it in batches. Once general code has run for about as
//! long as compiling takes, hot code is made on another thread, and the next batch takes it up. All code gives the same
//! bits, so it never matters when that happens.

mod background;
mod binary;
mod cache;
mod call;
mod compilation;
mod executable;
mod float_mode;
mod loader;
mod memory;
mod program;
mod routines;
mod service;
#[cfg(test)]
mod tests;
mod variant;

pub use background::{compiler_stack_bytes, with_compiler_stack};
pub use binary::ShaderBinary;
pub use cache::Cache;
pub use call::Callback;
pub use compilation::{Compilation, Sources};
pub use executable::Scratch;
pub use float_mode::{FloatMode, reset_float_mode};
pub use loader::{ServiceOptions, Tiering};
pub use program::{Kernel, Program};
pub use service::KernelService;
