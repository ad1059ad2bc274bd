//! Compute dispatches.
