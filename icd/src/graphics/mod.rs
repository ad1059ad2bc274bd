//! Graphics pipelines, passes, draws and queries.

mod draw;
mod dynamic_state;
mod pipeline;
mod pipeline_state;
mod query;
mod render_pass;
mod rendering;

use crate::ffi::{Group, Handle};
use ash::vk;
use scoria_runtime::{command, graphics};

pub const TABLES: &[&[Group]] = &[
    draw::ENTRY_POINTS,
    dynamic_state::ENTRY_POINTS,
    pipeline::ENTRY_POINTS,
    query::ENTRY_POINTS,
    render_pass::ENTRY_POINTS,
    rendering::ENTRY_POINTS,
];

unsafe fn record(commands: vk::CommandBuffer, command: graphics::Command) {
    commands.get_mut().push(command::Command::Graphics(command));
}

/// Sets consecutive items of a numbered list. Those past the device's limit are dropped.
fn place<T>(list: &mut [T], first: u32, items: impl IntoIterator<Item = T>) {
    list.iter_mut().skip(first as usize).zip(items).for_each(|(place, item)| *place = item);
}
