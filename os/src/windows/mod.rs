//! Windows 10 or later.

mod capacity;
mod clock;
mod code;
mod pages;
mod program;
mod registry;
mod window;

pub use capacity::{available_memory, total_memory};
pub use clock::{HOST_CLOCK, host_time};
pub use code::CodeRegion;
pub use pages::{CAN_ALIAS_PAGES, HAS_FILE_DESCRIPTORS, Pages, SharedPages, close_descriptor, page_size};
pub use program::{BlockedSignals, Process, is_elevated, keep_library_loaded, run_instead};
pub use registry::{register_driver, registered_drivers, unregister_driver};
pub use window::WindowHandle;
