//! The loop around a compute shader, over a row of workgroups.

use super::lanes::LaneCounts;
use super::source::TypedSource;
use super::workgroup::{Invocation, Workgroup, WorkgroupPlace, coordinates, lane_counts};
use scoria_ir::image_op::Action;
use scoria_ir::shader::Shader;
use scoria_ir::{Argument, Builder, MAX_LANES, Op, Value, field};

/// Workgroups that lie side by side along x.
#[repr(C)]
pub struct ComputeJob {
    pub first: [u32; 3],
    pub length: u32,
    /// The size of the whole dispatch.
    pub count: [u32; 3],
}

/// From this many workgroups along x, [`Layout::Columns`] fills its vectors. Jobs should be multiples of it.
pub const LONG_ROW: u32 = MAX_LANES;
/// The one setting: whether the dispatch has long rows.
const HAS_LONG_ROWS: usize = 0;

/// Which invocations share a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Those of one workgroup.
    Workgroups,
    /// All those of several tiny workgroups.
    Packed,
    /// In hot code for long rows, one from each of many workgroups that are one invocation wide. So a vector runs along
    /// a row of an image, and not down a column.
    Columns,
}

impl Layout {
    pub fn of(shader: &Shader) -> Layout {
        let info = &shader.info;
        // Invocations that communicate might wait for one another, which they could not do in one vector.
        let communicates = |op| match op {
            Op::Image(op, _) => matches!(op.action, Action::Atomic(_)),
            _ => matches!(op, Op::Barrier | Op::Fence(_) | Op::Atomic(..)),
        };
        let sees_its_workgroup = info.subgroup_lanes.is_some() || info.has_quads || info.workgroup_bytes > 0;
        match info.workgroup_size {
            _ if sees_its_workgroup || shader.uses(communicates) => Layout::Workgroups,
            [x, y, z] if x * y * z < LaneCounts::FEWEST.general => Layout::Packed,
            [1, _, _] => Layout::Columns,
            _ => Layout::Workgroups,
        }
    }
}

pub fn compute_stage(shader: &Shader) -> TypedSource<ComputeJob> {
    let lanes = match Layout::of(shader) {
        Layout::Workgroups => lane_counts(shader),
        Layout::Packed => LaneCounts::preferred(shader, MAX_LANES),
        Layout::Columns => LaneCounts::preferred(shader, LaneCounts::FEWEST.widest),
    };
    TypedSource::new("compute", Some(shader), lanes, shader.clone(), build)
}

fn build(b: &Builder, shader: &Shader) {
    let job = b.argument(Argument::Job);
    let row = Row {
        b,
        first: [0, 1, 2].map(|axis| field!(b, job, ComputeJob.first[axis])),
        length: field!(b, job, ComputeJob.length),
        count: [0, 1, 2].map(|axis| field!(b, job, ComputeJob.count[axis])),
        workgroup: Workgroup::new(b, shader),
        size: shader.info.workgroup_size,
    };
    match Layout::of(shader) {
        Layout::Workgroups => row.by_workgroups(),
        Layout::Packed => row.packed(),
        Layout::Columns => {
            // General code has one layout only. It still reads the setting, so that hot code is made for each value.
            let has_long_rows = b.ne(b.setting(HAS_LONG_ROWS), 0);
            let across = b.and(has_long_rows, b.bool(b.lanes() > LaneCounts::FEWEST.general));
            b.when(across, || row.across_columns());
            b.when(b.not(across), || row.by_workgroups());
        }
    }
}

/// The workgroups of a job.
struct Row<'a> {
    b: &'a Builder,
    first: [Value; 3],
    length: Value,
    count: [Value; 3],
    workgroup: Workgroup<'a>,
    size: [u32; 3],
}

impl Row<'_> {
    fn place(&self, x: Value) -> WorkgroupPlace {
        WorkgroupPlace { id: [x, self.first[1], self.first[2]], count: self.count }
    }

    /// Runs one invocation of the workgroup that is `column` along the row.
    fn invoke(&self, column: Value, local_index: Value) {
        let b = self.b;
        let local_id = coordinates(b, local_index, self.size);
        let invocation = Invocation { local_id, local_index, group: b.int(0) };
        self.workgroup.invoke(self.place(b.add(self.first[0], column)), invocation, |_, _| None);
    }

    fn for_lanes(&self, total: Value, body: impl FnOnce(Value)) {
        let b = self.b;
        b.for_range(0, total, b.lanes(), |start| {
            let index = b.add(start, b.lane_index());
            b.when(b.ult(index, total), || body(index));
        });
    }

    fn by_workgroups(&self) {
        let end = self.b.add(self.first[0], self.length);
        self.b.for_range(self.first[0], end, 1, |x| self.workgroup.run(self.place(x), |_, _, _| None));
    }

    fn packed(&self) {
        let b = self.b;
        let invocations: u32 = self.size.iter().product();
        self.for_lanes(b.mul(self.length, invocations), |index| {
            self.invoke(b.udiv(index, invocations), b.urem(index, invocations));
        });
    }

    fn across_columns(&self) {
        self.b.for_range(0, self.size.iter().product::<u32>(), 1, |local_index| {
            self.for_lanes(self.length, |column| self.invoke(column, local_index));
        });
    }
}
