//! Compute pipelines and dispatches.

use crate::kernels::{Compilation, Program};
use crate::trace::{self, Activity};
use crate::workers::Workers;
use scoria_compiler::abi::Resources;
use scoria_compiler::shader::Shader;
use scoria_compiler::stage::compute::{ComputeJob, LONG_ROW, Layout, compute_stage};
use scoria_compiler::stage::estimated_instructions;
use std::sync::atomic::{AtomicU64, Ordering};

/// Less work than this many instructions is done before another thread could wake.
const INLINE_INSTRUCTIONS: u64 = 200_000;
/// Until hot code exists, a job is about this many instructions, so that a long dispatch takes that code up early.
const GENERAL_JOB_INSTRUCTIONS: u64 = 200_000;
/// A kernel counts the invocations of one job in a signed 32-bit integer.
const MAX_JOB_WORKGROUPS: u64 = 1 << 20;

pub struct ComputePipeline {
    program: Program<ComputeJob>,
    layout: Layout,
    invocations: u64,
    /// An estimate for one workgroup.
    instructions: u64,
}

impl ComputePipeline {
    pub fn new(compilation: &Compilation, shader: &Shader) -> scoria_compiler::Result<ComputePipeline> {
        let invocations = shader.info.workgroup_size.iter().map(|&size| u64::from(size)).product();
        let program = compilation.program(compute_stage(shader))?;
        let instructions = invocations * estimated_instructions(shader).max(1);
        Ok(ComputePipeline { program, layout: Layout::of(shader), invocations, instructions })
    }

    pub fn workgroup_invocations(&self) -> u64 {
        self.invocations
    }

    /// # Safety
    /// The sets of `resources`, and what their descriptors refer to, are alive.
    pub unsafe fn dispatch(&self, workers: &Workers, resources: &Resources, base: [u32; 3], count: [u32; 3]) {
        let [columns, rows, slices] = count.map(u64::from);
        let total = (columns * rows).saturating_mul(slices);
        let has_long_rows = self.layout == Layout::Columns && count[0] >= LONG_ROW;
        let settings = [has_long_rows.into()];
        // SAFETY: the caller's promise.
        let kernel = unsafe { self.program.select(resources, &settings) };
        let is_small = total.saturating_mul(self.instructions) < INLINE_INSTRUCTIONS;
        let threads = match total {
            _ if is_small => 1,
            _ if total <= workers.count() as u64 => total,
            // A workgroup may spin until an earlier one has finished. If that one's thread had no core, each such wait
            // would last for a whole time slice.
            _ => workers.count_with_cores() as u64,
        };

        let parallel = Activity::Parallel { parts: if is_small { 1 } else { total } };
        let _scope = trace::scope(parallel, format_args!("dispatch of {columns} x {rows} x {slices}"));
        // Shares shrink towards the end, so that the threads finish together.
        let next = AtomicU64::new(0);
        let grain = if has_long_rows { LONG_ROW.into() } else { 1 };
        let share = |start: u64| match threads {
            1 => total,
            _ => (((total - start) / (8 * threads * grain)).max(1) * grain).min(total - start),
        };
        let advance = |start| (start < total).then(|| start + share(start));
        workers.on_threads(threads as usize, |worker| {
            let _scope = trace::scope(Activity::Command, "workgroups");
            while let Ok(mut start) = next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance) {
                let end = start + share(start);
                while start < end && !self.program.is_cancelled() {
                    let x = start % columns;
                    let row = start / columns;
                    let most = if kernel.is_hot() {
                        MAX_JOB_WORKGROUPS
                    } else {
                        GENERAL_JOB_INSTRUCTIONS.div_ceil(self.instructions)
                    };
                    let length = (end - start).min(columns - x).min(most);
                    let offset = [x, row % rows, row / rows];
                    let first = std::array::from_fn(|axis| base[axis].wrapping_add(offset[axis] as u32));
                    let job = ComputeJob { first, length: length as u32, count };
                    // SAFETY: the kernel was selected for these resources, and the job refers to no memory.
                    unsafe { kernel.run(resources, &settings, &job, &mut worker.scratch) };
                    start += length;
                }
                if self.program.is_cancelled() {
                    return;
                }
            }
        });
    }
}
