//! The fixed function around each shader, built in the same IR so that the two are optimised together.

pub mod compute;
pub mod fragment;
pub mod geometry;
