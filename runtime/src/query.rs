//! Query pools, and what their queries count.

use crate::raster;
use crate::span::Span;
use arrayvec::ArrayVec;
use ash::vk;
use parking_lot::{Condvar, Mutex};
use std::ops::Range;
use std::time::Duration;

const STATISTICS: usize = 13;
/// How often a wait for results looks whether the device is lost.
const LOSS_CHECK: Duration = Duration::from_millis(50);

/// The numbers that make the result of one query.
pub type Values = ArrayVec<u64, STATISTICS>;

/// Everything that a query may count.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub draws: raster::Counters,
    pub compute_invocations: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueryKind {
    Occlusion,
    Statistics(vk::QueryPipelineStatisticFlags),
    Timestamp,
    /// The primitives that transform feedback wrote, and those that it would have written.
    Capture,
    Generated,
    MeshPrimitives,
    /// Something about an acceleration structure.
    Property,
}

impl QueryKind {
    /// What a query of this kind takes from `counts`.
    pub fn values(self, counts: &Counts, stream: usize) -> Values {
        let draws = &counts.draws;
        let geometry = &draws.geometry;
        match self {
            QueryKind::Occlusion => Values::from_iter([draws.samples_passed]),
            QueryKind::Timestamp | QueryKind::Property => Values::from_iter([0]),
            QueryKind::MeshPrimitives => Values::from_iter([geometry.mesh_primitives]),
            QueryKind::Capture => {
                Values::from_iter([geometry.capture_written[stream], geometry.capture_needed[stream]])
            }
            QueryKind::Generated => Values::from_iter([geometry.generated[stream]]),
            QueryKind::Statistics(wanted) => {
                let in_bit_order = [
                    geometry.input_vertices,
                    geometry.input_primitives,
                    geometry.vertex_invocations,
                    geometry.geometry_invocations,
                    geometry.geometry_primitives,
                    draws.clipping_invocations,
                    draws.clipping_primitives,
                    draws.fragment_invocations,
                    geometry.control_patches,
                    geometry.evaluation_invocations,
                    counts.compute_invocations,
                    geometry.task_invocations,
                    geometry.mesh_invocations,
                ];
                (0..STATISTICS).filter(|bit| wanted.as_raw() >> bit & 1 != 0).map(|bit| in_bit_order[bit]).collect()
            }
        }
    }

    /// The result of a query that counted nothing.
    pub fn zeroes(self) -> Values {
        self.values(&Counts::default(), 0)
    }
}

/// The time that a timestamp holds: nanoseconds of `CLOCK_MONOTONIC`.
pub fn timestamp() -> u64 {
    scoria_os::monotonic_nanoseconds()
}

/// Where results go, and in what form.
#[derive(Clone, Copy, Debug)]
pub struct Destination {
    pub span: Span,
    pub stride: u64,
    pub flags: vk::QueryResultFlags,
}

impl Destination {
    fn write(&self, query: u64, value_index: usize, value: u64) {
        let record = self.span.slice(query.saturating_mul(self.stride), vk::WHOLE_SIZE);
        if self.flags.contains(vk::QueryResultFlags::TYPE_64) {
            record.write(value_index as u64 * 8, value);
        } else {
            record.write(value_index as u64 * 4, value as u32);
        }
    }
}

/// Queries past the end of a pool are ignored.
#[derive(Debug)]
pub struct Pool {
    kind: QueryKind,
    /// The result of each query that is available.
    results: Mutex<Vec<Option<Values>>>,
    published: Condvar,
}

impl Pool {
    /// `None` if there is no memory for it.
    pub fn new(kind: QueryKind, queries: u32) -> Option<Pool> {
        let mut results = Vec::new();
        results.try_reserve_exact(queries as usize).ok()?;
        results.resize(queries as usize, None);
        Some(Pool { kind, results: Mutex::new(results), published: Condvar::new() })
    }

    pub fn kind(&self) -> QueryKind {
        self.kind
    }

    pub fn reset(&self, queries: Range<u32>) {
        self.results
            .lock()
            .iter_mut()
            .skip(queries.start as usize)
            .take(queries.len())
            .for_each(|result| *result = None);
    }

    /// Makes queries available. With multiview one query takes an index for each view, and the first has the sum.
    pub fn publish(&self, queries: Range<u32>, first: Values) {
        let values = std::iter::once(first).chain(std::iter::repeat(self.kind.zeroes())).take(queries.len());
        for (result, values) in self.results.lock().iter_mut().skip(queries.start as usize).zip(values) {
            *result = Some(values);
        }
        self.published.notify_all();
    }

    /// Returns once all the queries are available, or `give_up` says so.
    pub fn wait(&self, queries: Range<u32>, give_up: impl Fn() -> bool) {
        let mut results = self.results.lock();
        while results.iter().skip(queries.start as usize).take(queries.len()).any(Option::is_none) && !give_up() {
            self.published.wait_for(&mut results, LOSS_CHECK);
        }
    }

    /// Writes results without waiting for them, and says whether all were available.
    pub fn copy(&self, queries: Range<u32>, destination: &Destination) -> bool {
        let zeroes = self.kind.zeroes();
        let partial = destination.flags.contains(vk::QueryResultFlags::PARTIAL).then_some(&zeroes);
        let mut all_available = true;
        for (query, result) in (0..).zip(self.results.lock().iter().skip(queries.start as usize).take(queries.len())) {
            for (index, &value) in result.as_ref().or(partial).into_iter().flatten().enumerate() {
                destination.write(query, index, value);
            }
            if destination.flags.contains(vk::QueryResultFlags::WITH_AVAILABILITY) {
                destination.write(query, zeroes.len(), result.is_some().into());
            }
            all_available &= result.is_some();
        }
        all_available
    }
}
