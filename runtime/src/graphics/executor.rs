//! Runs graphics commands on a queue's thread.

use super::command::{Calls, Command, QueryCommand, Snapshot};
use super::pipeline::GraphicsPipeline;
use crate::device::Device;
use crate::geometry::Capture;
use crate::image::BlockView;
use crate::query::{self, Counts, Kind, Pool, Values};
use crate::raster::{Draw, Pass, Rendering};
use scoria_compiler::abi::Resources;
use std::ops::Range;

struct ActiveQuery<'a> {
    pool: &'a Pool,
    query: u32,
    stream: usize,
    sums: Values,
}

/// The state that passes from one command of a submission to the next.
pub struct Executor<'a> {
    device: &'a Device,
    pass: Option<Pass<'a>>,
    /// That of the open pass.
    rendering: Option<&'a Rendering>,
    capture: Option<Capture>,
    queries: Vec<ActiveQuery<'a>>,
}

impl<'a> Executor<'a> {
    pub fn new(device: &'a Device) -> Executor<'a> {
        Executor { device, pass: None, rendering: None, capture: None, queries: Vec::new() }
    }

    /// # Safety
    /// The descriptor sets that the command names, and what they refer to, stay alive for `'a`.
    pub unsafe fn execute(&mut self, command: &'a Command) {
        match command {
            Command::BeginRendering(rendering) => {
                self.end_pass();
                self.pass = Some(Pass::begin(rendering, &self.device.workers));
                self.rendering = Some(rendering);
            }
            Command::EndRendering => self.end_pass(),
            // SAFETY: the caller's promise.
            Command::Draw { state, resources, calls } => unsafe { self.draw(state, resources, calls) },
            Command::Clear { attachments, rects } => match &mut self.pass {
                Some(pass) => pass.clear(attachments, rects),
                None => log::error!("a clear of attachments is skipped, because it is outside a render pass"),
            },
            Command::BeginCapture { start, counters } => {
                let offsets = counters.map(|counter| counter.read::<u32>(0).unwrap_or(0).into());
                self.capture = Some(Capture { offsets, ..**start });
            }
            Command::EndCapture { counters } => {
                let offsets = self.capture.take().into_iter().flat_map(|capture| capture.offsets);
                counters.iter().zip(offsets).for_each(|(counter, offset)| counter.write(0, offset as u32));
            }
            Command::Query(pool, command) => self.query(pool, command),
        }
    }

    /// Makes what earlier commands wrote visible to later ones.
    pub fn barrier(&mut self) {
        if let Some(pass) = &mut self.pass {
            pass.flush();
        }
        self.device.block_views.decode_written(&self.device.workers);
    }

    /// Counts the invocations of a dispatch.
    pub fn dispatched(&mut self, compute_invocations: u64) {
        self.count(Counts { compute_invocations, ..Counts::default() });
    }

    fn end_pass(&mut self) {
        if let Some(draws) = self.pass.take().map(Pass::end) {
            self.count(Counts { draws, ..Counts::default() });
        }
        self.rendering.take().into_iter().flat_map(Rendering::block_views).for_each(BlockView::mark_written);
        // Subpass dependencies are barriers at the ends of a pass.
        self.barrier();
    }

    /// # Safety
    /// The sets of `resources` stay alive for `'a`.
    unsafe fn draw(&mut self, snapshot: &'a Snapshot, resources: &'a Resources, calls: &Calls) {
        let Snapshot { pipeline, state, buffers } = snapshot;
        let counted = self.counts_fragments();
        let Some(pass) = &mut self.pass else {
            return log::error!("a draw is skipped, because it is outside a render pass");
        };
        let GraphicsPipeline { geometry, raster, .. } = &**pipeline;
        let compiler = &self.device.compiler;
        compiler.check_bounds("an indirect draw", || calls.overruns().then_some("its buffer"));
        calls.for_each(|call| {
            compiler.check_bounds("a draw", || geometry.overruns(&geometry.input(state, buffers), &call));
            let draw = Draw { geometry, raster, state, buffers, resources, call, counted };
            // SAFETY: the sets outlive the pass, as the caller promised, and both parts come from one pipeline.
            unsafe { pass.draw(draw, self.capture.as_mut()) };
        });
    }

    fn query(&mut self, pool: &'a Pool, command: &QueryCommand) {
        match *command {
            QueryCommand::Reset(ref queries) => pool.reset(queries.clone()),
            QueryCommand::Begin { query, stream } => {
                // Draws that count no fragments add nothing to an occlusion query, so they may stay queued.
                if pool.kind() != Kind::Occlusion || self.counts_fragments() {
                    self.count_draws();
                }
                self.queries.push(ActiveQuery { pool, query, stream, sums: pool.kind().zeroes() });
            }
            QueryCommand::End { query } => {
                self.count_draws();
                let ends = |active: &ActiveQuery| std::ptr::eq(active.pool, pool) && active.query == query;
                match self.queries.iter().position(ends) {
                    Some(index) => pool.publish(self.indices(query), self.queries.swap_remove(index).sums),
                    None => log::error!("query {query} cannot end, because it has not begun"),
                }
            }
            QueryCommand::Timestamp { query } => {
                self.count_draws();
                pool.publish(self.indices(query), Values::from_iter([query::timestamp()]));
            }
            // Earlier queries have ended by now, so there is nothing to wait for.
            QueryCommand::Copy(ref queries, ref destination) => _ = pool.copy(queries.clone(), destination),
        }
    }

    /// With multiview a query takes an index for each view.
    fn indices(&self, query: u32) -> Range<u32> {
        let views = self.rendering.map_or(0, |rendering| rendering.view_mask.count_ones());
        query..query.saturating_add(views.max(1))
    }

    fn counts_fragments(&self) -> bool {
        self.queries.iter().any(|active| matches!(active.pool.kind(), Kind::Occlusion | Kind::Statistics(_)))
    }

    /// Finishes the draws so far, and gives the active queries what they counted.
    fn count_draws(&mut self) {
        if let Some(draws) = self.pass.as_mut().map(Pass::count) {
            self.count(Counts { draws, ..Counts::default() });
        }
    }

    fn count(&mut self, counts: Counts) {
        for active in &mut self.queries {
            let values = active.pool.kind().values(&counts, active.stream);
            active.sums.iter_mut().zip(values).for_each(|(sum, value)| *sum = sum.wrapping_add(value));
        }
    }
}
