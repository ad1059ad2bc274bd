//! Holds a pass's bins, and renders their tiles in parallel.

use super::Counters;
use super::bin::{Census, Chunk, Source};
use super::scene::Scene;
use super::target::Plane;
use super::tile::{self, Bins, Kernels, Renderer, TileRun};
use crate::workers::Workers;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The most tiles that a worker takes at once.
const MOST_CLAIMED: usize = 8;

/// What rendering must achieve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Tiles that nothing touches may go on waiting for their clears.
    EmptyBins,
    Images,
    /// Resolves too, but no store that the pass does not ask for.
    End,
}

#[derive(Default)]
pub struct Canvas {
    chunks: Vec<Chunk>,
    bytes: usize,
    /// The tiles whose clears have reached the images, unless all have.
    cleared_tiles: FxHashSet<u32>,
    is_cleared: bool,
    pub counters: Counters,
}

impl Canvas {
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

    pub fn render(&mut self, scene: &Scene, workers: &Workers, goal: Goal) {
        let (target, runs, kernels) = (&scene.target, self.sorted_runs(), self.select_kernels(scene));
        let visits_all = |plane: &Plane| {
            let owes_clear = plane.clear.is_some() && !self.is_cleared;
            match goal {
                Goal::EmptyBins => false,
                Goal::Images => owes_clear,
                Goal::End => owes_clear && plane.is_stored || plane.resolve.is_some(),
            }
        };
        let tiles: Vec<u32> = match target.planes().any(|(_, plane)| visits_all(plane)) {
            true => target.all_tiles().collect(),
            false => runs.chunk_by(|a, b| a.tile == b.tile).map(|runs| runs[0].tile).collect(),
        };

        let bins = Bins { scene, chunks: &self.chunks, kernels: &kernels };
        let (next, counters) = (AtomicUsize::new(0), Mutex::new(&mut self.counters));
        // Neighbours go to one worker while plenty are left, as its prefetcher runs on along the rows of the images.
        let claim = || {
            let left = tiles.len().saturating_sub(next.load(Ordering::Relaxed));
            let count = (left / (16 * workers.count())).clamp(1, MOST_CLAIMED);
            let rest = tiles.get(next.fetch_add(count, Ordering::Relaxed)..).filter(|rest| !rest.is_empty())?;
            Some(&rest[..count.min(rest.len())])
        };
        workers.on_threads(tiles.len(), |worker| {
            worker.with(|worker, scratch: &mut tile::Scratch| {
                let mut renderer = Renderer::new(bins, scratch, &mut worker.scratch);
                for &tile in std::iter::from_fn(claim).flatten() {
                    let [start, end] = [tile, tile + 1].map(|tile| runs.partition_point(|run| run.tile < tile));
                    let is_fresh = !self.is_cleared && !self.cleared_tiles.contains(&tile);
                    renderer.render(tile, &runs[start..end], is_fresh, goal == Goal::End);
                }
                **counters.lock() += &renderer.counters;
            });
        });

        self.is_cleared |= goal != Goal::EmptyBins;
        if !self.is_cleared {
            self.cleared_tiles.extend(tiles);
        }
        self.chunks.clear();
        self.bytes = 0;
    }

    /// The sort is stable, so each tile's runs stay in primitive order.
    fn sorted_runs(&self) -> Vec<TileRun> {
        let runs = self.chunks.iter().zip(0..).flat_map(|(chunk, index)| {
            chunk.runs.iter().zip(0..).map(move |(run, place)| TileRun { tile: run.tile, chunk: index, run: place })
        });
        let mut runs: Vec<TileRun> = runs.collect();
        runs.sort_by_key(|run| run.tile);
        runs
    }

    /// The kernels of each series of draws that has something to shade.
    fn select_kernels(&self, scene: &Scene) -> Vec<Option<Kernels>> {
        let mut censuses = vec![Census::EMPTY; scene.series.len()];
        for segment in self.chunks.iter().flat_map(|chunk| &chunk.segments) {
            if let Source::Draw(draw) = segment.source {
                censuses[scene.draws[draw as usize].series as usize].merge(&segment.census);
            }
        }
        let firsts = scene.series.iter().map(|&first| &scene.draws[first as usize]);
        firsts.zip(&censuses).map(|(draw, census)| Kernels::select(draw, census)).collect()
    }
}
