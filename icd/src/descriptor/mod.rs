//! Descriptor set layouts, pools and sets.

mod layout;
mod pool;
mod update;

use crate::ffi::Group;
pub use update::write;

pub const TABLES: &[&[Group]] = &[layout::ENTRY_POINTS, pool::ENTRY_POINTS, update::ENTRY_POINTS];
