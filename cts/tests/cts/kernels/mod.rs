//! The kernel service: when code is made, and what has to wait for that.

mod ir_text;
mod manual;
mod subroutines;
mod variants;
mod waiting;

use scoria_cts::*;

fn bind_and_dispatch(commands: &Commands, pipeline: &Pipeline, workgroups: u32) {
    commands.bind(pipeline);
    commands.dispatch([workgroups, 1, 1]);
}
