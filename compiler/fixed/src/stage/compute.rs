//! The loop around a compute shader, over a row of workgroups.

use super::lanes::LaneCounts;
use super::source::TypedSource;
use super::workgroup::{Invocation, Workgroup, WorkgroupPlace, coordinates, lane_counts};
use scoria_ir::shader::Shader;
use scoria_ir::{Argument, Builder, MAX_LANES, Op, field};

/// Workgroups that lie side by side along x.
#[repr(C)]
pub struct ComputeJob {
    pub first: [u32; 3],
    pub length: u32,
    /// The size of the whole dispatch.
    pub count: [u32; 3],
}

pub fn compute_stage(shader: &Shader) -> TypedSource<ComputeJob> {
    let lanes = if shares_vectors(shader) { LaneCounts::preferred(shader, MAX_LANES) } else { lane_counts(shader) };
    TypedSource::new("compute", Some(shader), lanes, shader.clone(), build)
}

fn build(b: &Builder, shader: &Shader) {
    let job = b.argument(Argument::Job);
    let [first_x, y, z] = [0, 1, 2].map(|axis| field!(b, job, ComputeJob.first[axis]));
    let length = field!(b, job, ComputeJob.length);
    let count = [0, 1, 2].map(|axis| field!(b, job, ComputeJob.count[axis]));
    let place = |x| WorkgroupPlace { id: [x, y, z], count };
    let workgroup = Workgroup::new(b, shader);
    if !shares_vectors(shader) {
        return b.for_range(first_x, b.add(first_x, length), 1, |x| workgroup.run(place(x), |_, _, _| None));
    }
    let size = shader.info.workgroup_size;
    let invocations: u32 = size.iter().product();
    let total = b.mul(length, invocations);
    b.for_range(0, total, b.lanes(), |start| {
        let index = b.add(start, b.lane_index());
        let x = b.add(first_x, b.udiv(index, invocations));
        let local_index = b.urem(index, invocations);
        let invocation = Invocation { local_id: coordinates(b, local_index, size), local_index, group: b.int(0) };
        b.when(b.ult(index, total), || workgroup.invoke(place(x), invocation, |_, _| None));
    });
}

/// Whether several tiny workgroups run in one vector. Those that communicate might wait for one another, which they
/// could not do there.
fn shares_vectors(shader: &Shader) -> bool {
    let info = &shader.info;
    let is_tiny = info.workgroup_size.iter().product::<u32>() < LaneCounts::FEWEST.general;
    let communicates = || shader.uses(|op| matches!(op, Op::Barrier | Op::Fence(_) | Op::Atomic(..)));
    is_tiny && info.subgroup_lanes.is_none() && info.workgroup_bytes == 0 && !communicates()
}
