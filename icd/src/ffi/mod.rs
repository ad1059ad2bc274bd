//! The conventions of the C boundary: handles, chains, arrays and entry points.

mod array;
mod chain;
mod entry;
mod handle;
mod pool;

pub use array::{enumerate, enumerate_into, slice, slice_mut};
pub use ash::prelude::VkResult;
pub use chain::{chain_mut, find, find_mut};
pub(crate) use entry::{Dispatch, DispatchLevel, EntryPoint, Group, Outcome, entry_points, guard};
pub(crate) use handle::{Allocator, Handle, Owned, create, is_made_by_loader, object, private_data};
pub use pool::ObjectPool;
