//! All that the driver asks of the operating system. No other crate names `libc`.

mod capacity;
mod clock;
mod code;
mod fork;
mod pages;
mod shared;
mod socket;
mod thread;

pub use capacity::{available_memory, total_memory};
pub use clock::monotonic_nanoseconds;
pub use code::CodeRegion;
pub use fork::Process;
pub use pages::{Pages, page_size};
pub use shared::SharedPages;
pub use socket::{is_hung_up, is_local, wait_until_readable};
pub use thread::{BlockedSignals, core_count};
