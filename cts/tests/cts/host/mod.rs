//! The driver as a guest in someone's process.

mod cache;
#[cfg(unix)]
mod guest;
#[cfg(unix)]
mod library;
mod same_bits;
mod same_bits_in_tiers;
pub mod scene;
mod smoke;
mod trace;
