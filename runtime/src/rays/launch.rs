//! One command that traces rays.

use super::batch::{Batch, Call, Caller, Launch};
use super::pipeline::RayPipeline;
use super::table::Table;
use crate::device::Device;
use crate::span::Span;
use crate::trace::{self, Activity};
use ash::vk::TraceRaysIndirectCommand2KHR as Command;
use scoria_compiler::abi::Resources;
use scoria_compiler::shader::Stage;
use scoria_compiler::stage::rays::RAY_BATCH;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub const MAX_INVOCATIONS: u32 = 1 << 30;
/// A batch is a rectangle at most this high, since the rays of neighbouring pixels visit the same nodes.
const BATCH_ROWS: u32 = 8;

pub struct Trace {
    pub pipeline: Arc<RayPipeline>,
    pub resources: Arc<Resources>,
    pub arguments: Arguments,
}

pub enum Arguments {
    Direct(Command),
    /// The size is in the buffer.
    IndirectSize(Command, Span),
    Indirect(Span),
}

impl Arguments {
    /// The address, size and stride of the tables for generation, misses, hits and calls; and the size of the launch.
    fn read(&self) -> Option<([[u64; 3]; 4], [u32; 3])> {
        let tables = |it: &Command| {
            [
                [it.raygen_shader_record_address, it.raygen_shader_record_size, 0],
                [
                    it.miss_shader_binding_table_address,
                    it.miss_shader_binding_table_size,
                    it.miss_shader_binding_table_stride,
                ],
                [
                    it.hit_shader_binding_table_address,
                    it.hit_shader_binding_table_size,
                    it.hit_shader_binding_table_stride,
                ],
                [
                    it.callable_shader_binding_table_address,
                    it.callable_shader_binding_table_size,
                    it.callable_shader_binding_table_stride,
                ],
            ]
        };
        Some(match self {
            Arguments::Direct(command) => (tables(command), [command.width, command.height, command.depth]),
            Arguments::IndirectSize(command, size) => (tables(command), size.read(0)?),
            Arguments::Indirect(command) => {
                let [address, bytes] = command.read(0)?;
                let [miss, hit, callable] =
                    command.read(std::mem::offset_of!(Command, miss_shader_binding_table_address) as u64)?;
                ([[address, bytes, 0], miss, hit, callable], command.read(std::mem::offset_of!(Command, width) as u64)?)
            }
        })
    }
}

impl Trace {
    /// # Safety
    /// The descriptor sets, what they refer to, and the binding tables are alive.
    pub unsafe fn execute(&self, device: &Device) {
        let Some((tables, size @ [width, height, depth])) = self.arguments.read() else { return };
        let invocations: u128 = size.into_iter().map(u128::from).product();
        if invocations > MAX_INVOCATIONS.into() {
            return log::error!(
                "a launch of {width} x {height} x {depth} rays is skipped, because it is past the limit"
            );
        }
        let _scope = trace::scope(Activity::Command, format_args!("launch of {width} x {height} x {depth}"));
        let Trace { pipeline, resources, .. } = self;
        // SAFETY: the caller's promise.
        let (tables, kernels) = unsafe {
            let kernels = pipeline.shaders.iter().map(|shader| shader.program.select(resources, &[]));
            (tables.map(|[address, bytes, stride]| Table::new(address, bytes, stride)), kernels.collect())
        };
        let launch =
            Launch { device, pipeline, resources, kernels, tables, size, has_complained: AtomicBool::new(false) };
        let Some(binding) = launch.find(0, Stage::RayGeneration).filter(|_| invocations > 0) else { return };

        let rows = height.next_power_of_two().min(BATCH_ROWS);
        let columns = RAY_BATCH as u32 / rows;
        let [across, down] = [width.div_ceil(columns), height.div_ceil(rows)];
        device.workers.for_each((across * down * depth) as usize, |worker, index| {
            let index = index as u32;
            let [left, top, z] = [index % across * columns, index / across % down * rows, index / across / down];
            worker.with(|_, (batch, calls): &mut (Batch, Vec<Call>)| {
                calls.clear();
                for y in top..height.min(top + rows) {
                    calls.extend((left..width.min(left + columns)).map(|x| Call::new(binding, [x, y, z], 0)));
                }
                // SAFETY: the caller's promise. A generation shader has no caller to read from.
                unsafe { batch.run(&launch, calls, Caller::default()) }
            });
        });
    }
}
