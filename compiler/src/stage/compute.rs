//! The loops around a compute shader: over a row of workgroups, and over the groups of lanes in each.

use crate::ir::{Argument, Builder, Function, Memory, Op, SLACK, StageOp, System, Type, Value};
use crate::shader::Shader;
use std::mem::offset_of;

/// Workgroups that lie side by side along x.
#[repr(C)]
pub struct Job {
    pub first: [u32; 3],
    pub length: u32,
    /// The size of the whole dispatch.
    pub count: [u32; 3],
}

/// Where an invocation stands in its dispatch.
struct Place {
    workgroup_x: Value,
    local_id: [Value; 3],
    local_index: Value,
    group: Value,
}

pub fn build(shader: &Shader) -> Function {
    let size = shader.info.workgroup_size;
    let invocations: u32 = size.iter().product();
    let share_vectors = invocations < 4 && cannot_tell_workgroups_apart(shader);
    let b = Builder::new(if share_vectors { shader.preferred_lanes() } else { lanes(shader, invocations) });
    let field =
        |offset: usize, index: u8| b.field(Type::I32, b.argument(Argument::Job), offset + 4 * usize::from(index));
    let (first_x, length) = (field(offset_of!(Job, first), 0), field(offset_of!(Job, length), 0));
    let memory_bytes = shader.info.workgroup_bytes.next_multiple_of(4 * b.lanes());
    let slack = if memory_bytes > 0 { SLACK } else { 0 };
    let memory = b.add(b.scratch((memory_bytes + 2 * slack).into()), slack);

    let run = |place: Place| {
        b.inline(&shader.function, |op, _| match op {
            StageOp::System(System::WorkgroupId(0)) => Some(place.workgroup_x),
            StageOp::System(System::WorkgroupId(axis)) => Some(field(offset_of!(Job, first), axis)),
            StageOp::System(System::WorkgroupCount(axis)) => Some(field(offset_of!(Job, count), axis)),
            StageOp::System(System::LocalId(axis)) => Some(place.local_id[usize::from(axis)]),
            StageOp::System(System::LocalIndex) => Some(place.local_index),
            StageOp::System(System::SubgroupId) => Some(place.group),
            StageOp::System(System::WorkgroupMemory) => Some(memory),
            _ => None,
        });
    };
    if share_vectors {
        let total = b.mul(length, invocations);
        b.for_range(0, total, b.lanes(), |start| {
            let index = b.add(start, b.lane_index());
            let (workgroup_x, local_index) = (b.add(first_x, b.udiv(index, invocations)), b.urem(index, invocations));
            let local_id = coordinates(&b, local_index, size);
            b.when(b.ult(index, total), || run(Place { workgroup_x, local_id, local_index, group: b.int(0) }));
        });
    } else {
        b.for_range(first_x, b.add(first_x, length), 1, |workgroup_x| {
            b.clear(b.trusted(memory, Memory::Staging), memory_bytes);
            b.team(invocations.div_ceil(b.lanes()), |group| {
                let local_index = b.add(b.mul(group, b.lanes()), b.lane_index());
                let local_id = local_id(&b, group, local_index, size);
                b.when(b.ult(local_index, invocations), || run(Place { workgroup_x, local_id, local_index, group }));
            });
        });
    }
    b.finish()
}

/// Workgroups that communicate might wait for one another, which those in one vector cannot do.
fn cannot_tell_workgroups_apart(shader: &Shader) -> bool {
    let communicates = shader.function.uses(|op| matches!(op, Op::Barrier | Op::Fence | Op::Atomic(..)));
    !communicates && !shader.info.sees_subgroups && shader.info.workgroup_bytes == 0
}

fn lanes(shader: &Shader, invocations: u32) -> u32 {
    let (preferred, row) = (shader.preferred_lanes(), shader.info.workgroup_size[0]);
    match preferred {
        _ if shader.info.sees_subgroups => preferred,
        // A vector that stays in one row has uniform y and z.
        16 if !row.is_multiple_of(16) => invocations.next_power_of_two().clamp(4, 8),
        _ => invocations.next_power_of_two().clamp(4, preferred),
    }
}

/// Divides in units of whole vectors or quads where the row allows it, so that x stays affine.
fn local_id(b: &Builder, group: Value, local_index: Value, [row, rows, slices]: [u32; 3]) -> [Value; 3] {
    let (unit, unit_index, within) = if row.is_multiple_of(b.lanes()) {
        (b.lanes(), group, b.lane_index())
    } else if row.is_multiple_of(4) {
        (4, b.add(b.mul(group, b.lanes() / 4), b.quad_index()), b.lane_in_quad())
    } else {
        (1, local_index, b.int(0))
    };
    let [x, y, z] = coordinates(b, unit_index, [row / unit, rows, slices]);
    [b.add(b.mul(x, unit), within), y, z]
}

fn coordinates(b: &Builder, index: Value, size: [u32; 3]) -> [Value; 3] {
    match size {
        [_, 1, 1] => [index, b.int(0), b.int(0)],
        [row, rows, _] => [b.urem(index, row), b.urem(b.udiv(index, row), rows), b.udiv(index, row * rows)],
    }
}
