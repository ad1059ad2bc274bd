//! The agreements between threads that rest on atomics alone. `tests/lock_free.rs` builds each of these files again over
//! `loom`'s atomics, and tries every order that a weak memory model allows.

mod promotion;
mod stop;

pub use promotion::Promotion;
use std::sync::atomic;
pub use stop::Stop;
