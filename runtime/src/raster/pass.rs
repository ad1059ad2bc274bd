//! Queues the commands of a pass, and runs their geometry in parallel jobs that span draws.

use super::bin::{self, Binner, Chunk, Work};
use super::canvas::{Canvas, Goal};
use super::rect::Rect;
use super::scene::{Clear, Scene};
use super::target::{DEPTH, STENCIL, Target};
use super::{Counters, Draw, Rendering};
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
    queue: Queue,
    canvas: Canvas,
}

/// Work in command order, cut into jobs of about equal cost.
#[derive(Default)]
struct Queue {
    work: Vec<Work>,
    job_starts: Vec<usize>,
    last_job_cost: u32,
}

impl<'a> Pass<'a> {
    pub fn begin(rendering: &Rendering, workers: &'a Workers) -> Pass<'a> {
        Pass { workers, scene: Scene::new(Target::new(rendering)), queue: Queue::default(), canvas: Canvas::default() }
    }

    /// With `capture`, the draw's geometry runs before this returns.
    pub fn draw(&mut self, draw: Draw<'a>, mut capture: Option<&mut Capture>) {
        if draw.raster.traits().is_some_and(|traits| traits.reads_attachments) && !self.canvas.is_cleared() {
            self.flush();
        }
        self.make_room();
        let index = self.scene.push(draw);
        let Pass { workers, ref scene, ref mut queue, ref mut canvas } = *self;
        let input = scene.input(&scene.draws[index as usize]);
        let is_serial = capture.is_some() || draw.geometry.is_serial(input);
        for view in scene.target.views() {
            let pieces = draw.geometry.split(input, draw.call);
            if is_serial {
                queue.run(scene, workers, canvas);
                let work = pieces.map(|piece| Work::Piece { draw: index, view, piece });
                run_serially(scene, workers, canvas, work, capture.as_deref_mut());
                continue;
            }
            for piece in pieces {
                queue.push(Work::Piece { draw: index, view, piece }, piece.cost);
                if queue.work.len() >= MAX_QUEUED {
                    queue.run(scene, workers, canvas);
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
            for (_, plane) in aspects.into_iter().filter(|&(aspect, _)| attachment.aspect_mask.contains(aspect)) {
                rects.iter().for_each(|rect| self.clear_plane(plane, attachment.clear_value, rect));
            }
        }
    }

    /// Finishes the work so far, and returns what has been counted since the last call.
    pub fn count(&mut self) -> Counters {
        self.finish(Goal::EmptyBins);
        std::mem::take(&mut self.canvas.counters)
    }

    /// Afterwards the images hold everything drawn so far.
    pub fn flush(&mut self) {
        self.finish(Goal::Images);
    }

    /// Returns what has not been taken by [`Pass::count`].
    pub fn end(mut self) -> Counters {
        self.finish(Goal::End);
        self.canvas.counters
    }

    fn clear_plane(&mut self, plane: usize, value: vk::ClearValue, place: &vk::ClearRect) {
        self.make_room();
        let Scene { target, clears, .. } = &mut self.scene;
        let Some(texel) = target.plane(plane).map(|plane| plane.pack(value)) else { return };
        let clear = clears.len() as u32;
        clears.push(Clear { plane, texel, rect: Rect::from(place.rect).intersect(target.area) });
        let layers = place.base_array_layer..place.base_array_layer.saturating_add(place.layer_count);
        let layers = target.layers().filter(|layer| target.view_mask != 0 || layers.contains(layer));
        layers.for_each(|layer| self.queue.push(Work::Clear { clear, layer }, 0));
    }

    fn make_room(&mut self) {
        if self.scene.draws.len() + self.scene.clears.len() >= MAX_QUEUED {
            self.finish(Goal::EmptyBins);
        }
    }

    fn finish(&mut self, goal: Goal) {
        self.queue.run(&self.scene, self.workers, &mut self.canvas);
        self.canvas.render(&self.scene, self.workers, goal);
        self.scene.forget();
    }
}

impl Queue {
    fn push(&mut self, work: Work, cost: u32) {
        let cost = cost.saturating_add(PIECE_OVERHEAD);
        self.last_job_cost = self.last_job_cost.saturating_add(cost);
        if self.work.is_empty() || self.last_job_cost > Piece::FULL {
            self.job_starts.push(self.work.len());
            self.last_job_cost = cost;
        }
        self.work.push(work);
    }

    /// Bins everything, rendering whenever the bins fill.
    fn run(&mut self, scene: &Scene, workers: &Workers, canvas: &mut Canvas) {
        let jobs = self.job_starts.len();
        self.job_starts.push(self.work.len());
        let next = AtomicUsize::new(0);
        while let Some(left @ 1..) = jobs.checked_sub(next.load(Ordering::Relaxed)) {
            let bytes = AtomicUsize::new(canvas.bytes());
            let claim = || {
                let has_room = bytes.load(Ordering::Relaxed) < BIN_BYTES;
                has_room.then(|| next.fetch_add(1, Ordering::Relaxed)).filter(|&job| job < jobs)
            };
            let results = Mutex::new((Vec::new(), &mut canvas.counters));
            workers.on_threads(left, |worker| {
                let (mut chunks, mut counters) = (Vec::new(), Counters::default());
                for job in std::iter::from_fn(claim) {
                    let mut deliver = |chunk: Chunk| {
                        bytes.fetch_add(chunk.bytes(), Ordering::Relaxed);
                        chunks.push((job, chunk));
                    };
                    let work = self.work[self.job_starts[job]..self.job_starts[job + 1]].iter().copied();
                    counters += &worker.with(|worker, scratch: &mut bin::Scratch| {
                        Binner::new(scene, scratch, &mut deliver).run(worker, work, None)
                    });
                }
                let mut results = results.lock();
                results.0.append(&mut chunks);
                *results.1 += &counters;
            });
            let (mut chunks, _) = results.into_inner();
            chunks.sort_by_key(|&(job, _)| job);
            chunks.into_iter().for_each(|(_, chunk)| canvas.push(chunk));
            if canvas.bytes() >= BIN_BYTES {
                canvas.render(scene, workers, Goal::EmptyBins);
            }
        }
        self.work.clear();
        self.job_starts.clear();
    }
}

fn run_serially(
    scene: &Scene,
    workers: &Workers,
    canvas: &mut Canvas,
    work: impl Iterator<Item = Work>,
    capture: Option<&mut Capture>,
) {
    let mut deliver = |chunk| {
        canvas.push(chunk);
        if canvas.bytes() >= BIN_BYTES {
            canvas.render(scene, workers, Goal::EmptyBins);
        }
    };
    let counters = workers.inline(|worker| {
        worker.with(|worker, scratch| Binner::new(scene, scratch, &mut deliver).run(worker, work, capture))
    });
    canvas.counters += &counters;
}
