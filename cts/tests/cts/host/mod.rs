//! The driver as a guest in someone's process.

mod cache;
mod guest;
mod library;
mod same_bits;
mod same_bits_in_tiers;
pub mod scene;
mod smoke;
mod trace;
