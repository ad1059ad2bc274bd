//! Holds a pass's bins, and renders their tiles in parallel.

use super::bin::{BinSummary, Chunk, SegmentSource};
use super::counters::Counters;
use super::framebuffer::RenderTarget;
use super::scene::Scene;
use super::tile::{BinIndex, BinnedScene, FragmentKernels, TileRenderer, TileScratch};
use crate::trace::{self, Activity};
use crate::workers::Workers;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The most tiles that a worker takes at once.
const MAX_CLAIMED: usize = 8;
/// Fewer pixels than this take less time to draw than another thread takes to wake.
const PIXELS_WORTH_THREADS: u64 = 2048;

/// What rendering must achieve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flush {
    /// Tiles that nothing touches may go on waiting for their clears.
    Bins,
    Images,
    /// Resolves too, but no store that the pass does not ask for.
    End,
}

pub struct Bins {
    chunks: Vec<Chunk>,
    bytes: usize,
    /// The tiles whose clears have reached the images, unless all have.
    cleared_tiles: FxHashSet<u32>,
    is_cleared: bool,
    /// For each query interval.
    pub counters: Vec<Counters>,
}

impl Bins {
    pub fn new() -> Bins {
        let counters = vec![Counters::default()];
        Bins { chunks: Vec::new(), bytes: 0, cleared_tiles: FxHashSet::default(), is_cleared: false, counters }
    }

    pub fn add_counts(&mut self, counts: &[(u32, Counters)]) {
        counts.iter().for_each(|(interval, counters)| self.counters[*interval as usize] += counters);
    }

    pub fn push(&mut self, chunk: Chunk) {
        self.bytes += chunk.bytes();
        self.chunks.push(chunk);
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn render(&mut self, scene: &Scene, workers: &Workers, flush: Flush) {
        let framebuffer = scene.framebuffer;
        let bins = self.sorted_bins();
        let kernels = self.select_kernels(scene);
        let visits_all = |target: &RenderTarget| {
            let owes_clear = target.clear.is_some() && !self.is_cleared;
            match flush {
                Flush::Bins => false,
                Flush::Images => owes_clear,
                Flush::End => owes_clear && target.is_stored || target.resolve.is_some(),
            }
        };
        let visits_all = framebuffer.targets().any(|(_, target)| visits_all(target));
        let tiles: Vec<u32> = match visits_all {
            true => framebuffer.all_tiles().collect(),
            false => bins.chunk_by(|a, b| a.tile == b.tile).map(|bins| bins[0].tile).collect(),
        };

        let binned = BinnedScene { scene, chunks: &self.chunks, kernels: &kernels };
        let next = AtomicUsize::new(0);
        let counters = Mutex::new(&mut self.counters);
        // Neighbours go to one worker while plenty are left, as its prefetcher bins on along the rows of the images.
        let claim = || {
            let left = tiles.len().saturating_sub(next.load(Ordering::Relaxed));
            let count = (left / (16 * workers.count())).clamp(1, MAX_CLAIMED);
            let rest = tiles.get(next.fetch_add(count, Ordering::Relaxed)..).filter(|rest| !rest.is_empty())?;
            Some(&rest[..count.min(rest.len())])
        };
        let segments = self.chunks.iter().flat_map(|chunk| &chunk.segments);
        let is_tiny = !visits_all && segments.map(|segment| segment.summary.pixels).sum::<u64>() < PIXELS_WORTH_THREADS;
        let parts = if is_tiny { 1 } else { tiles.len() };
        let _scope = trace::scope(Activity::Parallel { parts: parts as u64 }, "tiles");
        workers.on_threads(parts, |worker| {
            worker.with(|worker, scratch: &mut TileScratch| {
                let mut renderer = TileRenderer::new(binned, scratch, &mut worker.scratch);
                for &tile in std::iter::from_fn(claim).flatten() {
                    let _scope = trace::scope(Activity::Part, format_args!("tile {tile}"));
                    let [start, end] = [tile, tile + 1].map(|tile| bins.partition_point(|bin| bin.tile < tile));
                    let is_fresh = !self.is_cleared && !self.cleared_tiles.contains(&tile);
                    // SAFETY: each tile is listed once, and claimed once.
                    unsafe { renderer.render(tile, &bins[start..end], is_fresh, flush == Flush::End) };
                }
                counters.lock().iter_mut().zip(&renderer.counters).for_each(|(sum, counted)| *sum += counted);
            });
        });

        self.is_cleared |= flush != Flush::Bins;
        if !self.is_cleared {
            self.cleared_tiles.extend(tiles);
        }
        self.chunks.clear();
        self.bytes = 0;
    }

    /// The sort is stable, so each tile's bins stay in primitive order.
    fn sorted_bins(&self) -> Vec<BinIndex> {
        let mut bins = Vec::with_capacity(self.chunks.iter().map(|chunk| chunk.bins.len()).sum());
        for (Chunk { bins: ranges, .. }, chunk) in self.chunks.iter().zip(0..) {
            bins.extend(ranges.iter().zip(0..).map(|(range, bin)| BinIndex { tile: range.tile, chunk, bin }));
        }
        bins.sort_by_key(|bin| bin.tile);
        bins
    }

    /// The kernels of each group of draws that has something to shade.
    fn select_kernels(&self, scene: &Scene) -> Vec<Option<FragmentKernels>> {
        let mut summaries = vec![BinSummary::EMPTY; scene.groups.len()];
        for segment in self.chunks.iter().flat_map(|chunk| &chunk.segments) {
            if let SegmentSource::Draw(draw) = segment.source {
                // The draws have left the cache by now, and the groups are few.
                summaries[scene.groups.partition_point(|&first| first <= draw) - 1].merge(&segment.summary);
            }
        }
        scene
            .groups
            .iter()
            .zip(&summaries)
            .map(|(&first, summary)| FragmentKernels::select(scene, first, summary))
            .collect()
    }
}
