//! The interface between the runtime and generated code. Each layout is a Rust structure, from which the IR side takes
//! its offsets and types.

mod code;
pub mod compressed;
pub mod descriptor;
mod frame;
mod host;
pub mod rays;
mod resources;
pub mod sparse;
pub mod ycbcr;

pub use code::Code;
pub use frame::{ImageFrame, LaneWords, SubroutineJob};
pub use host::{Entry, Host, NULL_BYTES, Serve};
pub use resources::*;
