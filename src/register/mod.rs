//! Telling the loader about Scoria's manifest, and taking that back.

#[cfg(unix)]
mod directories;
#[cfg(windows)]
mod registry;

#[cfg(unix)]
pub use directories::*;
#[cfg(windows)]
pub use registry::*;
