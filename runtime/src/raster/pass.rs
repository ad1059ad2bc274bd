//! Queues the commands of a pass, and runs their geometry in parallel jobs that span draws.

use super::bin::{BinScratch, BinWork, Binner, Chunk};
use super::bins::{Bins, Flush};
use super::counters::Counters;
use super::framebuffer::{DEPTH, Framebuffer, STENCIL};
use super::rect::Rect;
use super::rendering::Rendering;
use super::scene::{Clear, Draw, Scene};
use crate::geometry::{Capture, Piece};
use crate::workers::Workers;
use ash::vk;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

/// With this much in the bins, tiles are rendered before more is binned.
const BIN_BYTES: usize = 32 << 20;
/// The most draws and clears that are remembered, and the most pieces that wait.
const MAX_QUEUED: usize = 1 << 16;
/// What starting a piece costs, in primitives.
const PIECE_OVERHEAD: u32 = 16;

pub struct Pass<'a> {
    workers: &'a Workers,
    scene: Scene<'a>,
    queue: WorkQueue,
    bins: Bins,
}

/// Work in command order, cut into jobs of about equal cost.
#[derive(Default)]
struct WorkQueue {
    work: Vec<BinWork>,
    job_starts: Vec<usize>,
    last_job_cost: u32,
}

impl<'a> Pass<'a> {
    pub fn begin(rendering: &Rendering, workers: &'a Workers) -> Pass<'a> {
        Pass {
            workers,
            scene: Scene::new(Framebuffer::new(rendering)),
            queue: WorkQueue::default(),
            bins: Bins::default(),
        }
    }

    /// With `capture`, the draw's geometry runs before this returns.
    ///
    /// # Safety
    /// The stages of the draw come from one pipeline, and its descriptor sets stay alive for `'a`.
    pub unsafe fn draw(&mut self, draw: Draw<'a>, mut capture: Option<&mut Capture>) {
        if draw.raster.traits().is_some_and(|traits| traits.reads_attachments) && !self.bins.is_cleared() {
            self.flush();
        }
        self.make_room();
        // SAFETY: the caller's promise.
        let index = unsafe { self.scene.push(draw) };
        let Pass { workers, ref scene, ref mut queue, ref mut bins } = *self;
        let input = scene.input(&scene.draws()[index as usize]);
        let is_serial = capture.is_some() || draw.geometry.is_serial(input);
        for view in scene.framebuffer.views() {
            let pieces = draw.geometry.split(input, draw.call);
            if is_serial {
                queue.run(scene, workers, bins);
                let work = pieces.map(|piece| BinWork::Piece { draw: index, view, piece });
                run_serially(scene, workers, bins, work, capture.as_deref_mut());
                continue;
            }
            for piece in pieces {
                queue.push(BinWork::Piece { draw: index, view, piece }, piece.cost);
                if queue.work.len() >= MAX_QUEUED {
                    queue.run(scene, workers, bins);
                }
            }
        }
    }

    pub fn clear(&mut self, attachments: &[vk::ClearAttachment], rects: &[vk::ClearRect]) {
        for attachment in attachments {
            let aspects = [
                (vk::ImageAspectFlags::COLOR, attachment.color_attachment as usize),
                (vk::ImageAspectFlags::DEPTH, DEPTH),
                (vk::ImageAspectFlags::STENCIL, STENCIL),
            ];
            for (_, target) in aspects.into_iter().filter(|&(aspect, _)| attachment.aspect_mask.contains(aspect)) {
                rects.iter().for_each(|rect| self.clear_target(target, attachment.clear_value, rect));
            }
        }
    }

    /// Finishes the work so far, and returns what has been counted since the last call.
    pub fn count(&mut self) -> Counters {
        self.finish(Flush::Bins);
        std::mem::take(&mut self.bins.counters)
    }

    /// Afterwards the images hold everything drawn so far.
    pub fn flush(&mut self) {
        self.finish(Flush::Images);
    }

    /// Returns what has not been taken by [`Pass::count`].
    pub fn end(mut self) -> Counters {
        self.finish(Flush::End);
        self.bins.counters
    }

    fn clear_target(&mut self, target: usize, value: vk::ClearValue, place: &vk::ClearRect) {
        self.make_room();
        let Scene { framebuffer, clears, .. } = &mut self.scene;
        let Some(texel) = framebuffer.target(target).map(|target| target.pack(value)) else { return };
        let clear = clears.len() as u32;
        clears.push(Clear { target, texel, rect: Rect::from(place.rect).intersect(framebuffer.area) });
        let layers = place.base_array_layer..place.base_array_layer.saturating_add(place.layer_count);
        let layers = framebuffer.layers().filter(|layer| framebuffer.view_mask != 0 || layers.contains(layer));
        layers.for_each(|layer| self.queue.push(BinWork::Clear { clear, layer }, 0));
    }

    fn make_room(&mut self) {
        if self.scene.draws().len() + self.scene.clears.len() >= MAX_QUEUED {
            self.finish(Flush::Bins);
        }
    }

    fn finish(&mut self, flush: Flush) {
        self.queue.run(&self.scene, self.workers, &mut self.bins);
        self.bins.render(&self.scene, self.workers, flush);
        self.scene.reset();
    }
}

impl WorkQueue {
    fn push(&mut self, work: BinWork, cost: u32) {
        let cost = cost.saturating_add(PIECE_OVERHEAD);
        self.last_job_cost = self.last_job_cost.saturating_add(cost);
        if self.work.is_empty() || self.last_job_cost > Piece::FULL {
            self.job_starts.push(self.work.len());
            self.last_job_cost = cost;
        }
        self.work.push(work);
    }

    /// Bins everything, rendering whenever the bins fill.
    fn run(&mut self, scene: &Scene, workers: &Workers, bins: &mut Bins) {
        let jobs = self.job_starts.len();
        self.job_starts.push(self.work.len());
        let next = AtomicUsize::new(0);
        while let Some(left @ 1..) = jobs.checked_sub(next.load(Ordering::Relaxed)) {
            let bytes = AtomicUsize::new(bins.bytes());
            let claim = || {
                let has_room = bytes.load(Ordering::Relaxed) < BIN_BYTES;
                has_room.then(|| next.fetch_add(1, Ordering::Relaxed)).filter(|&job| job < jobs)
            };
            let results = Mutex::new((Vec::new(), &mut bins.counters));
            workers.on_threads(left, |worker| {
                let mut chunks = Vec::new();
                let mut counters = Counters::default();
                for job in std::iter::from_fn(claim) {
                    let mut deliver = |chunk: Chunk| {
                        bytes.fetch_add(chunk.bytes(), Ordering::Relaxed);
                        chunks.push((job, chunk));
                    };
                    let work = self.work[self.job_starts[job]..self.job_starts[job + 1]].iter().copied();
                    counters += &worker.with(|worker, scratch: &mut BinScratch| {
                        Binner::new(scene, scratch, &mut deliver).run(worker, work, None)
                    });
                }
                let mut results = results.lock();
                results.0.append(&mut chunks);
                *results.1 += &counters;
            });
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

fn run_serially(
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
    let counters = workers.inline(|worker| {
        worker.with(|worker, scratch| Binner::new(scene, scratch, &mut deliver).run(worker, work, capture))
    });
    bins.counters += &counters;
}
