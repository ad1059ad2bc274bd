//! Runs task shaders. Each workgroup gives a launch: a grid of mesh workgroups, and their payload.

use crate::kernels::{Compilation, Program};
use crate::workers::Workers;
use scoria_compiler::Result;
use scoria_compiler::abi::Resources;
use scoria_compiler::ir::MAX_LANES;
use scoria_compiler::shader::Shader;
use scoria_compiler::stage::estimated_instructions;
use scoria_compiler::stage::geometry::{DrawValues, TaskJob, Workgroups, launch_words, task_stage};

/// Along each axis of a grid of task or mesh workgroups, and in all.
pub const MAX_GRID_SIDE: u32 = 65535;
pub const MAX_GRID_WORKGROUPS: u32 = 1 << 22;
/// A job is worth waking another thread for.
const JOB_INSTRUCTIONS: u64 = 200_000;
/// Bounds the launches that exist at once.
const JOB_WORDS: usize = 64 << 10;
const ROUND_JOBS: usize = 128;

/// The number of workgroups in a grid: none, if it is past the limits.
pub fn workgroups_in(grid @ [x, y, z]: [u32; 3]) -> u32 {
    let total: u128 = grid.into_iter().map(u128::from).product();
    if total > MAX_GRID_WORKGROUPS.into() {
        log::error!("{x} x {y} x {z} task or mesh workgroups are skipped, because they are past the limit");
        return 0;
    }
    total as u32
}

pub struct TaskStage {
    program: Program<TaskJob>,
    pub invocations: u64,
    launch_words: usize,
    job_workgroups: u32,
}

impl TaskStage {
    pub fn new(compilation: &Compilation, shader: &Shader) -> Result<TaskStage> {
        let invocations = shader.info.workgroup_size.into_iter().map(u64::from).product();
        let launch_words = launch_words(shader);
        let worthwhile = JOB_INSTRUCTIONS.div_ceil(invocations * estimated_instructions(shader).max(1));
        let job_workgroups = worthwhile.min(JOB_WORDS.div_ceil(launch_words) as u64) as u32;
        Ok(TaskStage { program: compilation.program(task_stage(shader))?, invocations, launch_words, job_workgroups })
    }

    /// Runs the `total` workgroups of a grid in parallel, and gives their launches to `launch` in order.
    ///
    /// # Safety
    /// The sets of `resources` are alive.
    pub unsafe fn run(
        &self,
        workers: &Workers,
        resources: &Resources,
        all: Workgroups,
        mut launch: impl FnMut(&[u32]),
    ) {
        // SAFETY: the caller's promise.
        let kernel = unsafe { self.program.select(resources, &[]) };
        let jobs = all.count.div_ceil(self.job_workgroups) as usize;
        for round in (0..jobs).step_by(ROUND_JOBS).take_while(|_| !self.program.is_cancelled()) {
            let launches = workers.map(ROUND_JOBS.min(jobs - round), |worker, job| {
                let first = (round + job) as u32 * self.job_workgroups;
                let count = self.job_workgroups.min(all.count - first);
                let words = count as usize * self.launch_words;
                let mut launches = vec![0; words + MAX_LANES as usize];
                let job = TaskJob { workgroups: Workgroups { first, count, ..all }, launches: launches.as_mut_ptr() };
                // SAFETY: the caller's promise, and the launches have room.
                unsafe { kernel.run(resources, &[], &job, &mut worker.scratch) };
                launches.truncate(words);
                launches
            });
            launches.iter().flat_map(|launches| launches.chunks_exact(self.launch_words)).for_each(&mut launch);
        }
    }
}

/// All the workgroups of a draw's own grid.
pub fn whole_grid(grid: [u32; 3], draw_index: u32) -> Workgroups {
    Workgroups { draw: DrawValues { draw_index, ..DrawValues::default() }, grid, first: 0, count: workgroups_in(grid) }
}
