//! The fixed function around a fragment shader.

mod window;

pub use window::*;
