//! Runs the kernels of a ray pipeline on batches of invocations.

use super::pipeline::RayPipeline;
use super::table::{Binding, Table};
use crate::device::Device;
use crate::kernels::{Callback, Kernel, Scratch};
use bytemuck::Zeroable;
use scoria_compiler::abi::Resources;
use scoria_compiler::abi::rays::RayQuery;
use scoria_compiler::ir::Verdict;
use scoria_compiler::shader::Stage;
use scoria_compiler::stage::rays::{RAY_BATCH, RayData, RayJob, RayRows};
use std::sync::atomic::{AtomicBool, Ordering};

/// What all the batches of a command share.
pub struct Launch<'a> {
    pub device: &'a Device,
    pub pipeline: &'a RayPipeline,
    pub resources: &'a Resources,
    /// For each shader of the pipeline.
    pub kernels: Vec<Kernel<RayJob>>,
    /// For generation, misses, hits and calls.
    pub tables: [Table; 4],
    pub size: [u32; 3],
    pub has_complained: AtomicBool,
}

impl Launch<'_> {
    fn table(&self, stage: Stage) -> &Table {
        let [generation, miss, hit, callable] = &self.tables;
        match stage {
            Stage::RayGeneration => generation,
            Stage::Miss => miss,
            Stage::Callable => callable,
            _ => hit,
        }
    }

    #[inline(always)]
    pub fn find(&self, index: u32, stage: Stage) -> Option<Binding> {
        self.table(stage).find(self.pipeline, index, stage).inspect_err(|reason| self.complain(reason)).ok()?
    }

    /// Logs the first fault of the command. Millions of rays may have the same one.
    #[cold]
    pub fn complain(&self, reason: &str) {
        if !self.has_complained.swap(true, Ordering::Relaxed) {
            log::error!("a ray pipeline skips a shader, because {reason}");
        }
    }
}

/// An invocation that is to run.
#[derive(Clone, Copy)]
pub struct Call {
    pub binding: Binding,
    pub launch_id: [u32; 3],
    /// The index in the [`Caller`]'s batch of the invocation whose ray and data it gets.
    pub caller: usize,
    /// The index of the invocation that waits for it. Only for a reported hit is that not the caller.
    pub waiter: usize,
    /// What an any-hit shader has decided.
    pub verdict: u32,
}

impl Call {
    pub fn new(binding: Binding, launch_id: [u32; 3], caller: usize) -> Call {
        Call { binding, launch_id, caller, waiter: caller, verdict: Verdict::Accept as u32 }
    }
}

/// The batch that has traced or called.
#[derive(Clone, Copy, Default)]
pub struct Caller {
    pub rays: *mut RayQuery,
    pub data: RayData,
    /// The index of the hit record of each ray's candidate.
    pub hit_records: *const u32,
    /// How many traces are under way, and how many traces and calls together.
    pub recursion: u32,
    pub nesting: u32,
}

/// A worker's memory for one level of shaders.
pub struct Batch {
    rows: Box<RayRows>,
    rays: Vec<RayQuery>,
    data: Vec<u64>,
    scratch: Scratch,
    deeper: Option<Box<Batch>>,
}

impl Default for Batch {
    fn default() -> Batch {
        Batch {
            rows: Box::new(RayRows::zeroed()),
            rays: Vec::new(),
            data: Vec::new(),
            scratch: Scratch::default(),
            deeper: None,
        }
    }
}

/// A batch whose invocations wait for their requests to be served.
pub struct Suspended<'a> {
    pub launch: &'a Launch<'a>,
    pub rows: &'a mut RayRows,
    pub count: usize,
    /// What its own shader was run with, and what it gives to those that it asks for.
    pub caller: Caller,
    pub own: Caller,
    pub deeper: &'a mut Batch,
}

impl Batch {
    /// Runs calls in an order that depends only on them, those of each shader together.
    ///
    /// # Safety
    /// The launch's resources are alive. `caller` holds what the shaders' stages read, for [`RAY_BATCH`] invocations.
    pub unsafe fn run(&mut self, launch: &Launch, calls: &mut [Call], caller: Caller) {
        calls.sort_by_key(|call| call.binding.shader);
        for alike in calls.chunk_by_mut(|a, b| a.binding.shader == b.binding.shader) {
            if !launch.device.monitor.is_stopping() {
                // SAFETY: the caller's promise.
                unsafe { self.run_alike(launch, alike, caller) };
            }
        }
    }

    /// # Safety
    /// As for [`Batch::run`].
    unsafe fn run_alike(&mut self, launch: &Launch, calls: &mut [Call], caller: Caller) {
        let index = calls[0].binding.shader as usize;
        let shader = &launch.pipeline.shaders[index];
        let Batch { rows, rays, data, scratch, deeper } = self;
        for (lane, call) in calls.iter().enumerate() {
            (0..3).for_each(|axis| rows.launch_ids[axis][lane] = call.launch_id[axis]);
            rows.callers[lane] = (call.caller % RAY_BATCH) as u32;
            rows.records[lane] = call.binding.record;
            rows.operands[0][lane] = call.verdict;
        }
        rows.requests.fill(0);
        if shader.traces {
            rays.resize_with(RAY_BATCH, RayQuery::zeroed);
        }
        data.resize(data.len().max(RAY_BATCH * shader.data_stride as usize / size_of::<u64>()), 0);

        let rows = &raw mut **rows;
        let own_data = data.as_mut_ptr();
        let count = calls.len();
        let own = Caller {
            rays: rays.as_mut_ptr(),
            data: RayData { address: own_data as u64, stride: shader.data_stride },
            ..caller
        };
        // SAFETY: the kernel is suspended while this runs, and has set up a ray for each trace that it asks for.
        let mut serve: Callback = &mut || unsafe {
            Suspended { launch, rows: &mut *rows, count, caller, own, deeper: deeper.get_or_insert_default() }.serve()
        };
        let table = launch.table(shader.stage).span();
        let job = RayJob {
            rows,
            count: count as u32,
            launch_size: launch.size,
            callers_rays: caller.rays,
            own_rays: own.rays,
            callers_data: caller.data,
            own_data,
            table: table.address,
            table_bytes: table.bytes as u32,
            serve: &raw mut serve as u64,
        };
        // SAFETY: the caller's promise, and the batch's own memory has the room that the job describes.
        unsafe { launch.kernels[index].run(launch.resources, &[], &job, scratch) };
        calls.iter_mut().zip(self.rows.operands[0]).for_each(|(call, verdict)| call.verdict = verdict);
    }
}
