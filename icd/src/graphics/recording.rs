//! What the commands that draw have in common.

use crate::ffi::Handle;
use ash::vk;
use scoria_compiler::{Error, Result};
use scoria_runtime::{command, graphics};

pub unsafe fn record(commands: vk::CommandBuffer, command: graphics::GraphicsCommand) {
    commands.get_mut().push(command::Command::Graphics(command));
}

/// Sets consecutive items of a numbered list. Those past the device's limit are dropped.
pub fn place<T>(list: &mut [T], first: u32, items: impl IntoIterator<Item = T>) {
    list.iter_mut().skip(first as usize).zip(items).for_each(|(place, item)| *place = item);
}

/// Refuses an item of a numbered list that is past the device's limit.
pub fn within(number: usize, limit: usize, what: &str) -> Result<usize> {
    if number < limit {
        return Ok(number);
    }
    Err(Error::TooLarge(format!("the pipeline has {what} {number}, and the last that the device has is {}", limit - 1)))
}
