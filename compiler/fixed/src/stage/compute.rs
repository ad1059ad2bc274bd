//! The loops around a compute shader: over a row of workgroups, and over the groups of lanes in each.

use super::lanes::LaneCounts;
use super::source::TypedSource;
use scoria_ir::shader::Shader;
use scoria_ir::{Argument, Builder, MAX_LANES, Memory, Op, SLACK, StageOp, System, Value, field};

/// Workgroups that lie side by side along x.
#[repr(C)]
pub struct ComputeJob {
    pub first: [u32; 3],
    pub length: u32,
    /// The size of the whole dispatch.
    pub count: [u32; 3],
}

/// Where an invocation stands in its dispatch.
struct Invocation {
    workgroup_x: Value,
    local_id: [Value; 3],
    local_index: Value,
    group: Value,
}

pub fn compute_stage(shader: &Shader) -> TypedSource<ComputeJob> {
    TypedSource::new("compute", Some(shader), lane_counts(shader), shader.clone(), build)
}

fn build(b: &Builder, shader: &Shader) {
    let size = shader.info.workgroup_size;
    let invocations: u32 = size.iter().product();
    let job = b.argument(Argument::Job);
    let first_x = field!(b, job, ComputeJob.first[0]);
    let length = field!(b, job, ComputeJob.length);
    let memory_bytes = shader.info.workgroup_bytes.next_multiple_of(4 * b.lanes());
    let slack = if memory_bytes > 0 { SLACK } else { 0 };
    let memory = b.add(b.scratch((memory_bytes + 2 * slack).into()), slack);

    let run = |invocation: Invocation| {
        b.inline(&shader.function, |op, _| match op {
            StageOp::System(System::WorkgroupId(0)) => Some(invocation.workgroup_x),
            StageOp::System(System::WorkgroupId(axis)) => Some(field!(b, job, ComputeJob.first[axis])),
            StageOp::System(System::WorkgroupCount(axis)) => Some(field!(b, job, ComputeJob.count[axis])),
            StageOp::System(System::LocalId(axis)) => Some(invocation.local_id[usize::from(axis)]),
            StageOp::System(System::LocalIndex) => Some(invocation.local_index),
            StageOp::System(System::SubgroupId) => Some(invocation.group),
            StageOp::System(System::WorkgroupMemory) => Some(memory),
            StageOp::System(System::SubgroupStaging(words)) => {
                Some(b.scratch(u64::from(words) * u64::from(4 * b.lanes())))
            }
            _ => None,
        });
    };
    if shares_vectors(shader) {
        let total = b.mul(length, invocations);
        b.for_range(0, total, b.lanes(), |start| {
            let index = b.add(start, b.lane_index());
            let workgroup_x = b.add(first_x, b.udiv(index, invocations));
            let local_index = b.urem(index, invocations);
            let local_id = coordinates(b, local_index, size);
            b.when(b.ult(index, total), || run(Invocation { workgroup_x, local_id, local_index, group: b.int(0) }));
        });
    } else {
        b.for_range(first_x, b.add(first_x, length), 1, |workgroup_x| {
            b.clear(b.trusted(memory, Memory::Staging), memory_bytes);
            b.team(invocations.div_ceil(b.lanes()), |group| {
                let local_index = b.add(b.mul(group, b.lanes()), b.lane_index());
                let local_id = local_id(b, group, local_index, size);
                b.when(b.ult(local_index, invocations), || {
                    run(Invocation { workgroup_x, local_id, local_index, group })
                });
            });
        });
    }
}

/// Whether several tiny workgroups run in one vector. Those that communicate might wait for one another, which they
/// could not do there.
fn shares_vectors(shader: &Shader) -> bool {
    let info = &shader.info;
    let is_tiny = info.workgroup_size.iter().product::<u32>() < LaneCounts::FEWEST.general;
    let communicates = || shader.uses(|op| matches!(op, Op::Barrier | Op::Fence(_) | Op::Atomic(..)));
    is_tiny && info.subgroup_lanes.is_none() && info.workgroup_bytes == 0 && !communicates()
}

fn lane_counts(shader: &Shader) -> LaneCounts {
    if shares_vectors(shader) {
        return LaneCounts::preferred(shader, MAX_LANES);
    }
    let [row, rows, slices] = shader.info.workgroup_size;
    let mut most = (row * rows * slices).next_power_of_two();
    // Lanes that stay in one row have uniform y and z, and so store to buffers in whole vectors.
    if rows * slices > 1 && shader.uses(|op| matches!(op, Op::Store(_))) {
        most = 1 << row.trailing_zeros();
    }
    LaneCounts::preferred(shader, most.max(LaneCounts::FEWEST.wide))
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
