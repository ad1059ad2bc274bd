//! Runs graphics commands on a queue's thread.

use super::command::{Calls, GraphicsCommand, QueryCommand, Snapshot};
use super::link::LinkedStages;
use super::resources::DrawResources;
use crate::device::Device;
use crate::geometry::{Capture, PreRasterStages};
use crate::query::{self, Counts, Pool, QueryKind, Values};
use crate::raster::{Counters, Draw, RasterPass};
use crate::state::DrawCall;
use scoria_compiler::abi::Resources;
use std::ops::Range;

/// After this many beginnings and ends of queries, a pass is rendered, which bounds the memory of their counters.
const MAX_DEFERRED: usize = 4096;

struct ActiveQuery<'a> {
    pool: &'a Pool,
    query: u32,
    stream: usize,
    sums: Values,
}

/// The beginning or the end of a query.
struct QueryBoundary<'a> {
    pool: &'a Pool,
    /// With multiview a query takes an index for each view.
    queries: Range<u32>,
    /// Present at the beginning.
    stream: Option<usize>,
}

/// The state that passes from one command of a submission to the next.
pub struct GraphicsExecutor<'a> {
    device: &'a Device,
    pass: Option<RasterPass<'a>>,
    capture: Option<Capture>,
    /// These lag behind the commands by the deferred boundaries.
    queries: Vec<ActiveQuery<'a>>,
    /// The boundaries in the open pass that wait for its draws to be rendered. Each starts an interval of the pass.
    deferred: Vec<QueryBoundary<'a>>,
    /// How many of the queries that have begun and not ended count fragments.
    fragment_queries: u32,
}

impl<'a> GraphicsExecutor<'a> {
    pub fn new(device: &'a Device) -> GraphicsExecutor<'a> {
        GraphicsExecutor {
            device,
            pass: None,
            capture: None,
            queries: Vec::new(),
            deferred: Vec::new(),
            fragment_queries: 0,
        }
    }

    /// # Safety
    /// The descriptor sets that the command names, and what they refer to, stay alive for `'a`, and a draw was made
    /// by a [`Recorder`](super::Recorder), with an index into `draw_resources`.
    pub unsafe fn execute(&mut self, command: &'a GraphicsCommand, draw_resources: &'a DrawResources) {
        match command {
            GraphicsCommand::BeginRendering(framebuffer) => {
                self.end_pass();
                framebuffer.loads().for_each(|load| load.execute(&self.device.workers));
                self.pass = Some(RasterPass::begin(framebuffer, self.device));
            }
            GraphicsCommand::EndRendering => self.end_pass(),
            GraphicsCommand::Draw { state, resources, calls } => {
                let (resources, sets_id) = draw_resources.get(*resources);
                // SAFETY: the caller's promise.
                unsafe { self.draw(state, resources, sets_id, calls) }
            }
            GraphicsCommand::Clear { attachments, rects } => match &mut self.pass {
                Some(pass) => pass.clear(attachments, rects),
                None => log::error!("a clear of attachments is skipped, because it is outside a render pass"),
            },
            GraphicsCommand::BeginCapture { start, counters } => {
                let offsets = counters.map(|counter| counter.read::<u32>(0).unwrap_or(0).into());
                self.capture = Some(Capture { offsets, ..**start });
            }
            GraphicsCommand::EndCapture { counters } => {
                let offsets = self.capture.take().into_iter().flat_map(|capture| capture.offsets);
                counters.iter().zip(offsets).for_each(|(counter, offset)| counter.write(0, offset as u32));
            }
            GraphicsCommand::Query(pool, command) => self.query(pool, command),
        }
    }

    /// Makes what earlier commands wrote visible to later ones.
    pub fn barrier(&mut self) {
        if let Some(pass) = &mut self.pass {
            pass.barrier();
        }
        self.device.block_views.decode_written(&self.device.workers);
    }

    /// Counts the invocations of a dispatch.
    pub fn dispatched(&mut self, compute_invocations: u64) {
        self.count(Counts { compute_invocations, ..Counts::default() });
    }

    fn end_pass(&mut self) {
        if let Some(pass) = self.pass.take() {
            let framebuffer = pass.framebuffer();
            self.count_intervals(pass.end());
            framebuffer.block_views.iter().for_each(|view| view.mark_written());
        }
        // Subpass dependencies are barriers at the ends of a pass.
        self.barrier();
    }

    /// # Safety
    /// The sets of `resources` stay alive for `'a`, and no other sets have their number.
    unsafe fn draw(&mut self, snapshot: &'a Snapshot, resources: &'a Resources, sets_id: usize, calls: &Calls) {
        let Snapshot { link, state, buffers } = snapshot;
        let counted = self.fragment_queries > 0;
        let Some(pass) = &mut self.pass else {
            return log::error!("a draw is skipped, because it is outside a render pass");
        };
        let kernels = &self.device.kernels;
        let Some(LinkedStages { geometry, raster }) = link.stages(kernels) else { return };
        kernels.check_bounds("an indirect draw", || calls.overruns().then_some("its buffer"));
        let draw = |call| Draw { geometry, raster, state, buffers, resources, sets_id, call, counted };
        // SAFETY: the sets outlive the pass, as the caller promised, and both parts come from one link.
        unsafe {
            match geometry {
                PreRasterStages::Vertices(stages) => calls.for_each(|call| {
                    kernels.check_bounds("a draw", || stages.overruns(&stages.input(state, buffers), &call));
                    pass.draw(draw(call), &[], self.capture.as_mut());
                }),
                PreRasterStages::Meshes(stages) => calls.for_each_grid(|grid, draw_index| {
                    pass.draw_meshes(draw(DrawCall { draw_index, ..DrawCall::default() }), stages.task.as_ref(), grid);
                }),
            }
        }
    }

    fn query(&mut self, pool: &'a Pool, command: &QueryCommand) {
        let counts_fragments = u32::from(matches!(pool.kind(), QueryKind::Occlusion | QueryKind::Statistics(_)));
        match *command {
            QueryCommand::Reset(ref queries) => {
                self.count_draws();
                pool.reset(queries.clone());
            }
            QueryCommand::Begin { query, stream } => {
                self.fragment_queries += counts_fragments;
                self.defer(QueryBoundary { pool, queries: self.indices(query), stream: Some(stream) });
            }
            QueryCommand::End { query } => {
                self.fragment_queries = self.fragment_queries.saturating_sub(counts_fragments);
                self.defer(QueryBoundary { pool, queries: self.indices(query), stream: None });
            }
            QueryCommand::Timestamp { query } => {
                self.count_draws();
                pool.publish(self.indices(query), Values::from_iter([query::timestamp()]));
            }
            QueryCommand::Copy(ref queries, ref destination) => {
                // After this, earlier queries have ended, so there is nothing to wait for.
                self.count_draws();
                pool.copy(queries.clone(), destination);
            }
        }
    }

    fn indices(&self, query: u32) -> Range<u32> {
        let views = self.pass.as_ref().map_or(0, |pass| pass.framebuffer().view_mask.count_ones());
        query..query.saturating_add(views.max(1))
    }

    /// Inside a pass, a query begins or ends only once the draws before that have been rendered and counted.
    fn defer(&mut self, boundary: QueryBoundary<'a>) {
        let Some(pass) = &mut self.pass else { return self.cross(boundary) };
        pass.begin_interval();
        self.deferred.push(boundary);
        if self.deferred.len() >= MAX_DEFERRED {
            self.count_draws();
        }
    }

    fn cross(&mut self, QueryBoundary { pool, queries, stream }: QueryBoundary<'a>) {
        let query = queries.start;
        if let Some(stream) = stream {
            return self.queries.push(ActiveQuery { pool, query, stream, sums: pool.kind().zeroes() });
        }
        match self.queries.iter().position(|active| std::ptr::eq(active.pool, pool) && active.query == query) {
            Some(index) => pool.publish(queries, self.queries.swap_remove(index).sums),
            None => log::error!("query {query} cannot end, because it has not begun"),
        }
    }

    /// Finishes the draws so far, and brings the queries up to date.
    fn count_draws(&mut self) {
        if let Some(intervals) = self.pass.as_mut().map(RasterPass::take_counts) {
            self.count_intervals(intervals);
        }
    }

    /// Gives the counts of each interval to the queries that were active in it.
    fn count_intervals(&mut self, intervals: Vec<Counters>) {
        let mut boundaries = std::mem::take(&mut self.deferred).into_iter();
        for draws in intervals {
            self.count(Counts { draws, ..Counts::default() });
            if let Some(boundary) = boundaries.next() {
                self.cross(boundary);
            }
        }
    }

    fn count(&mut self, counts: Counts) {
        for active in &mut self.queries {
            let values = active.pool.kind().values(&counts, active.stream);
            active.sums.iter_mut().zip(values).for_each(|(sum, value)| *sum = sum.wrapping_add(value));
        }
    }
}
