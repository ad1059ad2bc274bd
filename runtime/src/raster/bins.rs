//! Holds a pass's bins, and renders their tiles in parallel.

use super::bin::{BinSummary, Chunk, SegmentSource};
use super::counters::Counters;
use super::framebuffer::RenderTarget;
use super::scene::Scene;
use super::tile::{BinIndex, BinnedScene, FragmentKernels, TileRenderer, TileScratch};
use crate::workers::Workers;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The most tiles that a worker takes at once.
const MAX_CLAIMED: usize = 8;

/// What rendering must achieve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flush {
    /// Tiles that nothing touches may go on waiting for their clears.
    Bins,
    Images,
    /// Resolves too, but no store that the pass does not ask for.
    End,
}

#[derive(Default)]
pub struct Bins {
    chunks: Vec<Chunk>,
    bytes: usize,
    /// The tiles whose clears have reached the images, unless all have.
    cleared_tiles: FxHashSet<u32>,
    is_cleared: bool,
    pub counters: Counters,
}

impl Bins {
    pub fn push(&mut self, chunk: Chunk) {
        self.bytes += chunk.bytes();
        self.chunks.push(chunk);
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Whether the load operations have reached the images.
    pub fn is_cleared(&self) -> bool {
        self.is_cleared
    }

    pub fn render(&mut self, scene: &Scene, workers: &Workers, flush: Flush) {
        let framebuffer = &scene.framebuffer;
        let runs = self.sorted_runs();
        let kernels = self.select_kernels(scene);
        let visits_all = |target: &RenderTarget| {
            let owes_clear = target.clear.is_some() && !self.is_cleared;
            match flush {
                Flush::Bins => false,
                Flush::Images => owes_clear,
                Flush::End => owes_clear && target.is_stored || target.resolve.is_some(),
            }
        };
        let tiles: Vec<u32> = match framebuffer.targets().any(|(_, target)| visits_all(target)) {
            true => framebuffer.all_tiles().collect(),
            false => runs.chunk_by(|a, b| a.tile == b.tile).map(|runs| runs[0].tile).collect(),
        };

        let binned = BinnedScene { scene, chunks: &self.chunks, kernels: &kernels };
        let next = AtomicUsize::new(0);
        let counters = Mutex::new(&mut self.counters);
        // Neighbours go to one worker while plenty are left, as its prefetcher runs on along the rows of the images.
        let claim = || {
            let left = tiles.len().saturating_sub(next.load(Ordering::Relaxed));
            let count = (left / (16 * workers.count())).clamp(1, MAX_CLAIMED);
            let rest = tiles.get(next.fetch_add(count, Ordering::Relaxed)..).filter(|rest| !rest.is_empty())?;
            Some(&rest[..count.min(rest.len())])
        };
        workers.on_threads(tiles.len(), |worker| {
            worker.with(|worker, scratch: &mut TileScratch| {
                let mut renderer = TileRenderer::new(binned, scratch, &mut worker.scratch);
                for &tile in std::iter::from_fn(claim).flatten() {
                    let [start, end] = [tile, tile + 1].map(|tile| runs.partition_point(|run| run.tile < tile));
                    let is_fresh = !self.is_cleared && !self.cleared_tiles.contains(&tile);
                    // SAFETY: each tile is listed once, and claimed once.
                    unsafe { renderer.render(tile, &runs[start..end], is_fresh, flush == Flush::End) };
                }
                **counters.lock() += &renderer.counters;
            });
        });

        self.is_cleared |= flush != Flush::Bins;
        if !self.is_cleared {
            self.cleared_tiles.extend(tiles);
        }
        self.chunks.clear();
        self.bytes = 0;
    }

    /// The sort is stable, so each tile's runs stay in primitive order.
    fn sorted_runs(&self) -> Vec<BinIndex> {
        let runs = self.chunks.iter().zip(0..).flat_map(|(chunk, index)| {
            chunk.runs.iter().zip(0..).map(move |(run, place)| BinIndex { tile: run.tile, chunk: index, run: place })
        });
        let mut runs: Vec<BinIndex> = runs.collect();
        runs.sort_by_key(|run| run.tile);
        runs
    }

    /// The kernels of each group of draws that has something to shade.
    fn select_kernels(&self, scene: &Scene) -> Vec<Option<FragmentKernels>> {
        let mut summaries = vec![BinSummary::EMPTY; scene.groups.len()];
        for segment in self.chunks.iter().flat_map(|chunk| &chunk.segments) {
            if let SegmentSource::Draw(draw) = segment.source {
                summaries[scene.draws()[draw as usize].group as usize].merge(&segment.summary);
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
