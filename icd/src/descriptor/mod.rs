//! Descriptor set layouts, pools, sets and buffers.

mod buffer;
mod layout;
mod pool;
mod update;

use crate::ffi::Group;
pub use update::write;

pub const TABLES: &[&[Group]] = &[buffer::ENTRY_POINTS, layout::ENTRY_POINTS, pool::ENTRY_POINTS, update::ENTRY_POINTS];
