//! Linux, with glibc 2.17 or later.

mod capacity;
mod clock;
mod code;
mod fork;
mod pages;
mod program;
mod shared;
mod socket;
mod thread;

pub use capacity::{available_memory, total_memory};
pub use clock::{HOST_CLOCK, host_time};
pub use code::CodeRegion;
pub use fork::Process;
pub use pages::{CAN_ALIAS_PAGES, Pages, page_size};
pub use program::{keep_library_loaded, run_instead};
pub use shared::{HAS_FILE_DESCRIPTORS, SharedPages, close_descriptor};
pub use socket::{is_hung_up, is_local, wait_until_readable};
pub use thread::BlockedSignals;
