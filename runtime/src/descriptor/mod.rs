//! Descriptor sets, as the memory that compiled code reads.

mod layout;
mod set;

pub use layout::{ALIGNMENT, BindingInfo, PipelineLayout, SetLayout};
pub use set::{Descriptor, Position, Set, buffer_descriptor};
