//! The trees of acceleration structures: how they lie in a program's buffer, and how a ray goes through them.

mod layout;
mod slabs;
mod traverse;
mod triangles;

pub use layout::*;
pub use traverse::{commit, proceed};
