//! Graphics pipelines, render passes, draws and queries.

pub const TABLES: &[&[crate::ffi::Group]] = &[];
