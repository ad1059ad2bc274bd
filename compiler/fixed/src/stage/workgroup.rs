//! Runs a shader for the invocations of a workgroup. Compute, task and mesh shaders share this.

use super::lanes::LaneCounts;
use scoria_ir::shader::Shader;
use scoria_ir::{Builder, Memory, Op, Pointer, SLACK, StageOp, System, Value};

/// Where a workgroup stands in its dispatch.
#[derive(Clone, Copy)]
pub(super) struct WorkgroupPlace {
    pub id: [Value; 3],
    pub count: [Value; 3],
}

/// Where an invocation stands in its workgroup.
#[derive(Clone, Copy)]
pub(super) struct Invocation {
    pub local_id: [Value; 3],
    pub local_index: Value,
    pub group: Value,
}

/// Scratch memory that a shader may index wildly, since it has slack on both sides.
#[derive(Clone, Copy)]
pub(super) struct PaddedMemory {
    pub address: Value,
    /// A whole number of vectors.
    pub bytes: u32,
}

impl PaddedMemory {
    pub fn new(b: &Builder, bytes: u32) -> PaddedMemory {
        let bytes = bytes.next_multiple_of(4 * b.lanes());
        let slack = if bytes > 0 { SLACK } else { 0 };
        PaddedMemory { address: b.add(b.scratch((bytes + 2 * slack).into()), slack), bytes }
    }

    pub fn clear(self, b: &Builder) {
        b.clear(b.trusted(self.address, Memory::Staging), self.bytes);
    }

    pub fn checked(self, b: &Builder) -> Pointer {
        b.checked(self.address, self.bytes, Memory::Owned)
    }
}

pub(super) struct Workgroup<'a> {
    b: &'a Builder,
    shader: &'a Shader,
    memory: PaddedMemory,
}

impl<'a> Workgroup<'a> {
    pub fn new(b: &'a Builder, shader: &'a Shader) -> Self {
        Workgroup { b, shader, memory: PaddedMemory::new(b, shader.info.workgroup_bytes) }
    }

    /// `stage` builds the operations that not every stage with workgroups has, given the invocation's index too.
    pub fn run(&self, place: WorkgroupPlace, mut stage: impl FnMut(StageOp, &[Value], Value) -> Option<Value>) {
        let b = self.b;
        let size = self.shader.info.workgroup_size;
        let invocations: u32 = size.iter().product();
        self.memory.clear(b);
        b.team(invocations.div_ceil(b.lanes()), |group| {
            let local_index = b.add(b.mul(group, b.lanes()), b.lane_index());
            let invocation = Invocation { local_id: local_id(b, group, local_index, size), local_index, group };
            b.when(b.ult(local_index, invocations), || {
                self.invoke(place, invocation, |op, args| stage(op, args, local_index))
            });
        });
    }

    pub fn invoke(
        &self,
        place: WorkgroupPlace,
        invocation: Invocation,
        mut stage: impl FnMut(StageOp, &[Value]) -> Option<Value>,
    ) {
        let b = self.b;
        b.inline(&self.shader.function, |op, args| match op {
            StageOp::System(System::WorkgroupId(axis)) => Some(place.id[usize::from(axis)]),
            StageOp::System(System::WorkgroupCount(axis)) => Some(place.count[usize::from(axis)]),
            StageOp::System(System::LocalId(axis)) => Some(invocation.local_id[usize::from(axis)]),
            StageOp::System(System::LocalIndex) => Some(invocation.local_index),
            StageOp::System(System::SubgroupId) => Some(invocation.group),
            StageOp::System(System::WorkgroupMemory) => Some(self.memory.address),
            StageOp::System(System::SubgroupStaging(words)) => {
                Some(b.scratch(u64::from(words) * u64::from(4 * b.lanes())))
            }
            _ => stage(op, args),
        });
    }
}

pub(super) fn lane_counts(shader: &Shader) -> LaneCounts {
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

pub(super) fn coordinates(b: &Builder, index: Value, size: [u32; 3]) -> [Value; 3] {
    match size {
        [_, 1, 1] => [index, b.int(0), b.int(0)],
        [row, rows, _] => [b.urem(index, row), b.urem(b.udiv(index, row), rows), b.udiv(index, row * rows)],
    }
}
