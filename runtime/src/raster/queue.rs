//! Runs the geometry of queued draws, in parallel jobs that span draws.

use super::bin::{BinScratch, BinWork, Binner, Chunk};
use super::bins::{Bins, Flush};
use super::scene::Scene;
use crate::geometry::{Capture, Piece};
use crate::trace::{self, Activity};
use crate::workers::Workers;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

/// With this much in the bins, tiles are rendered before more is binned.
const BIN_BYTES: usize = 32 << 20;
/// What starting a piece costs, in primitives.
const PIECE_OVERHEAD: u32 = 16;

/// Work in command order, cut into jobs of about equal cost.
#[derive(Default)]
pub struct WorkQueue {
    work: Vec<BinWork>,
    job_starts: Vec<usize>,
    last_job_cost: u32,
}

impl WorkQueue {
    pub fn len(&self) -> usize {
        self.work.len()
    }

    /// `cost` is in primitives.
    pub fn push(&mut self, work: BinWork, cost: u32) {
        let cost = cost.saturating_add(PIECE_OVERHEAD);
        self.last_job_cost = self.last_job_cost.saturating_add(cost);
        if self.work.is_empty() || self.last_job_cost > Piece::FULL {
            self.job_starts.push(self.work.len());
            self.last_job_cost = cost;
        }
        self.work.push(work);
    }

    /// Bins everything, rendering whenever the bins fill.
    ///
    /// # Safety
    /// Each piece was cut from the draw of `scene` that it names.
    pub unsafe fn run(&mut self, scene: &Scene, workers: &Workers, bins: &mut Bins) {
        let jobs = self.job_starts.len();
        self.job_starts.push(self.work.len());
        let next = AtomicUsize::new(0);
        while let Some(left @ 1..) = jobs.checked_sub(next.load(Ordering::Relaxed)) {
            let bytes = AtomicUsize::new(bins.bytes());
            let claim = || {
                let has_room = bytes.load(Ordering::Relaxed) < BIN_BYTES;
                has_room.then(|| next.fetch_add(1, Ordering::Relaxed)).filter(|&job| job < jobs)
            };
            let results = Mutex::new((Vec::new(), &mut *bins));
            let scope = trace::scope(Activity::Parallel { parts: left as u64 }, "geometry");
            workers.on_threads(left, |worker| {
                let mut chunks = Vec::new();
                let mut counts = Vec::new();
                for job in std::iter::from_fn(claim) {
                    let mut deliver = |chunk: Chunk| {
                        bytes.fetch_add(chunk.bytes(), Ordering::Relaxed);
                        chunks.push((job, chunk));
                    };
                    let work = self.work[self.job_starts[job]..self.job_starts[job + 1]].iter().copied();
                    let _scope = trace::scope(Activity::Part, std::fmt::from_fn(|out| name_draws(work.clone(), out)));
                    // SAFETY: the caller's promise.
                    worker.with(|worker, scratch: &mut BinScratch| unsafe {
                        Binner::new(scene, scratch, &mut deliver).run(worker, work, None, &mut counts);
                    });
                }
                let (all_chunks, bins) = &mut *results.lock();
                all_chunks.append(&mut chunks);
                bins.add_counts(&counts);
            });
            drop(scope);
            let (mut chunks, _) = results.into_inner();
            chunks.sort_by_key(|&(job, _)| job);
            chunks.into_iter().for_each(|(_, chunk)| bins.push(chunk));
            if bins.bytes() >= BIN_BYTES {
                bins.render(scene, workers, Flush::Bins);
            }
        }
        self.work.clear();
        self.job_starts.clear();
    }
}

fn name_draws(work: impl Iterator<Item = BinWork>, out: &mut std::fmt::Formatter) -> std::fmt::Result {
    let mut draws = work.filter_map(|work| if let BinWork::Piece { draw, .. } = work { Some(draw) } else { None });
    match draws.next() {
        Some(first) => write!(out, "draws {first} to {}", draws.last().unwrap_or(first)),
        None => write!(out, "clears"),
    }
}

/// Bins some work in order on this thread, rendering whenever the bins fill.
///
/// # Safety
/// As for [`WorkQueue::run`].
pub unsafe fn run_serially(
    scene: &Scene,
    workers: &Workers,
    bins: &mut Bins,
    work: impl Iterator<Item = BinWork>,
    capture: Option<&mut Capture>,
) {
    let mut deliver = |chunk| {
        bins.push(chunk);
        if bins.bytes() >= BIN_BYTES {
            bins.render(scene, workers, Flush::Bins);
        }
    };
    let mut counts = Vec::new();
    workers.inline(|worker| {
        // SAFETY: the caller's promise.
        worker.with(|worker, scratch| unsafe {
            Binner::new(scene, scratch, &mut deliver).run(worker, work, capture, &mut counts)
        })
    });
    bins.add_counts(&counts);
}
