//! Graphics pipelines, passes, draws and queries.

mod absent_state;
mod draw;
mod dynamic_state;
mod pipeline;
mod pipeline_state;
mod query;
mod recording;
mod render_pass;
mod rendering;
mod vertex_input;

use crate::ffi::Group;
pub use draw::bind_indices;
pub use rendering::inherit_rendering;

pub const TABLES: &[&[Group]] = &[
    absent_state::ENTRY_POINTS,
    draw::ENTRY_POINTS,
    dynamic_state::ENTRY_POINTS,
    pipeline::ENTRY_POINTS,
    query::ENTRY_POINTS,
    render_pass::ENTRY_POINTS,
    rendering::ENTRY_POINTS,
    vertex_input::ENTRY_POINTS,
];
