//! Render passes, draws and queries.
