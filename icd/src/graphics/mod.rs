//! Graphics pipelines, passes, draws and queries.

mod draw;
mod dynamic_state;
mod pipeline;
mod pipeline_state;
mod query;
mod recording;
mod render_pass;
mod rendering;

use crate::ffi::Group;

pub const TABLES: &[&[Group]] = &[
    draw::ENTRY_POINTS,
    dynamic_state::ENTRY_POINTS,
    pipeline::ENTRY_POINTS,
    query::ENTRY_POINTS,
    render_pass::ENTRY_POINTS,
    rendering::ENTRY_POINTS,
];
