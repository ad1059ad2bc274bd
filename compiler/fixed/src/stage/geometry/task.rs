//! The task stage, and what the mesh stage shares with it.

use super::invocation::{DrawValues, job};
use crate::stage::source::TypedSource;
use crate::stage::workgroup::{PaddedMemory, Workgroup, WorkgroupPlace, lane_counts};
use scoria_ir::shader::Shader;
use scoria_ir::{Area, Builder, Memory, Pointer, StageOp, System, Type, Value};

/// A launch is the size of a grid of mesh workgroups, in this many words, and then their payload.
pub const GRID_WORDS: usize = 4;

/// Some workgroups of a grid, which are numbered along x first. It is the first field of both stages' jobs.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Workgroups {
    pub draw: DrawValues,
    pub grid: [u32; 3],
    pub first: u32,
    pub count: u32,
}

impl Workgroups {
    /// Runs `body` for each, with its number in the job.
    pub(super) fn for_each(b: &Builder, body: impl FnOnce(Value, WorkgroupPlace)) {
        let count @ [columns, rows, _] = [0, 1, 2].map(|axis| job!(b, Workgroups.grid[axis]));
        b.for_range(0, job!(b, Workgroups.count), 1, |number| {
            let index = b.add(job!(b, Workgroups.first), number);
            let row = b.udiv(index, columns);
            body(number, WorkgroupPlace { id: [b.urem(index, columns), b.urem(row, rows), b.udiv(row, rows)], count });
        });
    }
}

/// What a workgroup passes to [`StageOp::SetCounts`]. If its invocations disagree, the first of them decides.
pub(super) struct Counts<'a> {
    b: &'a Builder,
    /// The three counts, and then the index of the invocation that set them.
    words: Pointer,
}

impl<'a> Counts<'a> {
    pub fn zeroes(b: &'a Builder) -> Self {
        let counts = Counts { b, words: b.trusted(b.scratch(16), Memory::Owned) };
        counts.store([0, 0, 0, u32::MAX].map(|word| b.int(word)));
        counts
    }

    fn store(&self, words: [Value; 4]) {
        (0..).zip(words).for_each(|(index, word)| self.b.store(self.b.offset(self.words, 4 * index), word));
    }

    pub fn get(&self, index: u32) -> Value {
        self.b.load(Type::I32, self.b.offset(self.words, 4 * index))
    }

    pub fn set(&self, counts: &[Value], local_index: Value) {
        let b = self.b;
        let words = [counts[0], counts[1], counts[2], local_index].map(|word| b.first_active(word));
        b.when(b.ule(words[3], self.get(3)), || self.store(words));
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct TaskJob {
    pub workgroups: Workgroups,
    /// Room for [`launch_words`] for each, and for a word for each lane after the last.
    pub launches: *mut u32,
}

pub fn launch_words(shader: &Shader) -> usize {
    GRID_WORDS + shader.info.payload_bytes.div_ceil(4) as usize
}

pub fn task_stage(shader: &Shader) -> TypedSource<TaskJob> {
    TypedSource::new("task", Some(shader), lane_counts(shader), shader.clone(), build)
}

fn build(b: &Builder, shader: &Shader) {
    let workgroup = Workgroup::new(b, shader);
    let payload = PaddedMemory::new(b, shader.info.payload_bytes.max(1));
    Workgroups::for_each(b, |number, place| {
        let counts = Counts::zeroes(b);
        payload.clear(b);
        workgroup.run(place, |op, args, local_index| match op {
            StageOp::System(System::AreaBase(Area::TaskPayload)) => Some(payload.address),
            StageOp::System(System::AreaBytes(Area::TaskPayload)) => Some(b.int(payload.bytes)),
            StageOp::System(system) => DrawValues::system(b, system),
            StageOp::SetCounts => {
                counts.set(args, local_index);
                None
            }
            _ => None,
        });

        let launches = b.trusted(job!(b, TaskJob.launches), Memory::Staging);
        let launch = b.offset(launches, b.mul(number, 4 * launch_words(shader)));
        (0..3).for_each(|axis| b.store(b.offset(launch, 4 * axis), counts.get(axis)));
        b.for_range(0, shader.info.payload_bytes, 4 * b.lanes(), |start| {
            let at = b.add(start, b.mul(b.lane_index(), 4));
            let word = b.load(Type::I32, b.offset(b.trusted(payload.address, Memory::Owned), at));
            b.store(b.offset(launch, b.add(at, 4 * GRID_WORDS)), word);
        });
    });
}
