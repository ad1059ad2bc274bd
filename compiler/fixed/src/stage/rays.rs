//! The loop around a shader of a ray pipeline, over a batch of invocations.
//!
//! A shader that asks for a trace, a call or a verdict suspends as it would at a barrier. Once every group of lanes has
//! done so, the runtime serves all their requests together, which lets it fill the vectors of the shaders that it runs.

use super::lanes::LaneCounts;
use super::source::TypedSource;
use scoria_abi::rays::RayQuery;
use scoria_ir::shader::Shader;
use scoria_ir::{Area, Argument, Builder, Memory, Op, Service, StageOp, System, Type, Value, field};
use std::mem::offset_of;

/// The most invocations of one job.
pub const RAY_BATCH: usize = 256;
/// Invocations are divided among many shaders, so wider kernels would often run half empty.
const MOST_LANES: u32 = 16;

/// A word for each invocation.
pub type RayRow = [u32; RAY_BATCH];

#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C)]
pub struct RayRows {
    pub launch_ids: [RayRow; 3],
    /// The index in its own batch of the invocation whose ray and data the shader gets. All are below [`RAY_BATCH`].
    pub callers: RayRow,
    /// The offset of the shader's data in its binding table.
    pub records: RayRow,
    /// A [`Request`](scoria_ir::Request) that waits to be served, or zero.
    pub requests: RayRow,
    /// Those of the request. The first then gets the verdict on a report, and an any-hit shader puts its own there.
    pub operands: [RayRow; 3],
}

/// A payload or callable data for each invocation of a batch.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct RayData {
    pub address: u64,
    pub stride: u32,
}

#[repr(C)]
pub struct RayJob {
    pub rows: *mut RayRows,
    pub count: u32,
    pub launch_size: [u32; 3],
    /// This and the next have [`RAY_BATCH`] elements, if the shader's stage has a ray, and if the shader traces one.
    pub callers_rays: *mut RayQuery,
    pub own_rays: *mut RayQuery,
    pub callers_data: RayData,
    /// Its elements lie [`data_stride`] apart.
    pub own_data: *mut u64,
    /// The address of the binding table that names the shader.
    pub table: u64,
    pub table_bytes: u32,
    /// For [`Service::Callback`], which serves all the requests.
    pub serve: u64,
}

pub fn data_stride(shader: &Shader) -> u32 {
    shader.info.payload_bytes.next_multiple_of(4)
}

pub fn ray_stage(shader: &Shader) -> TypedSource<RayJob> {
    TypedSource::new("ray", Some(shader), LaneCounts::preferred(shader, MOST_LANES), shader.clone(), build)
}

fn build(b: &Builder, shader: &Shader) {
    let count = field!(b, b.argument(Argument::Job), RayJob.count);
    let run = |first| {
        let invocation = RayInvocation { b, shader, index: b.add(first, b.lane_index()) };
        b.when(b.ult(invocation.index, count), || b.inline(&shader.function, |op, args| invocation.stage_op(op, args)));
    };
    if shader.uses(|op| matches!(op, Op::Stage(StageOp::Request(_)))) {
        b.team(RAY_BATCH as u32 / b.lanes(), |group| run(b.mul(group, b.lanes())));
    } else {
        b.for_range(0, count, b.lanes(), run);
    }
}

struct RayInvocation<'a> {
    b: &'a Builder,
    shader: &'a Shader,
    index: Value,
}

impl RayInvocation<'_> {
    /// The invocation's word in a row.
    fn word(&self, row: usize, memory: Memory) -> scoria_ir::Pointer {
        let b = self.b;
        let rows = field!(b, b.argument(Argument::Job), RayJob.rows);
        b.offset(b.trusted(rows, memory), b.add(b.mul(self.index, 4), row))
    }

    fn stage_op(&self, op: StageOp, args: &[Value]) -> Option<Value> {
        let b = self.b;
        let operand =
            |index: usize| self.word(offset_of!(RayRows, operands) + index * size_of::<RayRow>(), Memory::Owned);
        match op {
            StageOp::System(system) => self.system(system),
            StageOp::Judge(verdict) => {
                b.store(operand(0), b.int(verdict as u32));
                None
            }
            StageOp::Request(request) => {
                let waiting = self.word(offset_of!(RayRows, requests), Memory::Owned);
                b.store(waiting, b.int(request as u32));
                args.iter().enumerate().for_each(|(index, &arg)| b.store(operand(index), arg));
                b.emit(Op::Barrier, Type::Void, &[]);
                // Only the first group to resume finds that it has not been served.
                b.when(b.any(b.ne(b.load(Type::I32, waiting), 0)), || {
                    let serve = field!(b, b.argument(Argument::Job), RayJob.serve);
                    b.emit(Op::Host(Service::Callback), Type::Void, &[serve]);
                });
                Some(b.load(Type::I32, operand(0)))
            }
            _ => None,
        }
    }

    fn system(&self, system: System) -> Option<Value> {
        let b = self.b;
        let job = b.argument(Argument::Job);
        let given = |row: usize| b.load(Type::I32, self.word(row, Memory::ReadOnly));
        let caller = || given(offset_of!(RayRows, callers));
        let callers_stride = || field!(b, job, RayJob.callers_data.stride);
        Some(match system {
            System::LaunchId(axis) => given(offset_of!(RayRows, launch_ids) + usize::from(axis) * size_of::<RayRow>()),
            System::LaunchSize(axis) => field!(b, job, RayJob.launch_size[axis]),
            System::AreaBase(Area::CallersRay) => field!(b, job, RayJob.callers_rays),
            System::AreaOffset(Area::CallersRay) => b.mul(caller(), size_of::<RayQuery>()),
            System::AreaBase(Area::CallersData) => field!(b, job, RayJob.callers_data.address),
            System::AreaOffset(Area::CallersData) => b.mul(caller(), callers_stride()),
            System::AreaBytes(Area::CallersData) => b.mul(callers_stride(), RAY_BATCH),
            System::AreaBase(Area::ShaderRecord) => field!(b, job, RayJob.table),
            System::AreaOffset(Area::ShaderRecord) => given(offset_of!(RayRows, records)),
            System::AreaBytes(Area::ShaderRecord) => field!(b, job, RayJob.table_bytes),
            System::AreaBase(Area::OwnRay) => field!(b, job, RayJob.own_rays),
            System::AreaOffset(Area::OwnRay) => b.mul(self.index, size_of::<RayQuery>()),
            System::AreaBase(Area::OwnData) => field!(b, job, RayJob.own_data),
            System::AreaOffset(Area::OwnData) => b.mul(self.index, data_stride(self.shader)),
            _ => return None,
        })
    }
}
