//! Queues the commands of a pass, and decides when they must be rendered.

use super::bin::BinWork;
use super::bins::{Bins, Flush};
use super::counters::Counters;
use super::framebuffer::{DEPTH, Framebuffer, STENCIL};
use super::queue::{WorkQueue, run_serially};
use super::rect::Rect;
use super::scene::{Clear, Draw, Scene};
use crate::device::Device;
use crate::geometry::{Capture, TaskStage, whole_grid, workgroups_in};
use crate::state::DrawCall;
use crate::trace::{self, Activity};
use crate::workers::Workers;
use ash::vk;

/// The most draws and clears that are remembered, and the most pieces that wait.
const MAX_QUEUED: usize = 1 << 16;
/// The most that the payloads of waiting mesh draws take.
const MAX_LAUNCH_BYTES: usize = 16 << 20;

pub struct RasterPass<'a> {
    workers: &'a Workers,
    scene: Scene<'a>,
    /// Each of its pieces was cut from the draw of the scene that it names.
    queue: WorkQueue,
    bins: Bins,
    /// There has been a barrier since the images were last up to date.
    owes_flush: bool,
    _scope: Option<trace::Scope>,
}

impl<'a> RasterPass<'a> {
    pub fn begin(framebuffer: &'a Framebuffer, device: &'a Device) -> RasterPass<'a> {
        let [width, height] = [0, 1].map(|axis| framebuffer.area.length(axis));
        let scene = Scene::new(device, framebuffer);
        RasterPass {
            workers: &device.workers,
            scene,
            queue: WorkQueue::default(),
            bins: Bins::new(),
            owes_flush: false,
            _scope: trace::scope(Activity::Command, format_args!("pass of {width} x {height}")),
        }
    }

    pub fn framebuffer(&self) -> &'a Framebuffer {
        self.scene.framebuffer
    }

    /// Runs the task shader at once, if there is one. Each launch of mesh workgroups then becomes a draw of its own.
    ///
    /// # Safety
    /// As for [`RasterPass::draw`].
    pub unsafe fn draw_meshes(&mut self, draw: Draw<'a>, task: Option<&TaskStage>, grid @ [x, y, z]: [u32; 3]) {
        let workers = self.workers;
        let tasks = task.map(|task| (task, whole_grid(grid, draw.call.draw_index)));
        if let Some((task, all)) = &tasks {
            let counters = &mut self.bins.counters[self.scene.interval as usize];
            counters.geometry.task_invocations += u64::from(all.count) * task.invocations;
        }
        let mut launch = |launch: &[u32]| {
            let call = DrawCall { count: workgroups_in([launch[0], launch[1], launch[2]]), instances: 1, ..draw.call };
            if call.count > 0 {
                // SAFETY: the caller's promise.
                unsafe { self.draw(Draw { call, ..draw }, launch, None) }
            }
        };
        match tasks {
            // SAFETY: the caller's promise.
            Some((task, all)) => unsafe { task.run(workers, draw.resources, all, launch) },
            None => launch(&[x, y, z, 0]),
        }
    }

    /// `launch` is empty unless it draws meshes. With `capture`, the draw's geometry runs before this returns.
    ///
    /// # Safety
    /// The stages of the draw come from one pipeline, and its descriptor sets are numbered truly and outlive `'a`.
    pub unsafe fn draw(&mut self, draw: Draw<'a>, launch: &[u32], mut capture: Option<&mut Capture>) {
        // A shader that reads input attachments needs only its own pixel, which each tile sees to. Any other that
        // follows a barrier may read an attachment as a texture, anywhere.
        if self.owes_flush && draw.raster.traits().is_some() && !draw.raster.reads_attachments() {
            self.finish(Flush::Images);
            self.owes_flush = false;
        }
        self.make_room();
        // SAFETY: the caller's promise.
        let index = unsafe { self.scene.push(draw, launch) };
        let RasterPass { workers, ref scene, ref mut queue, ref mut bins, .. } = *self;
        let input = scene.input(&scene.draws()[index as usize]);
        let is_serial = capture.is_some() || draw.geometry.is_serial(input);
        for view in scene.framebuffer.views() {
            let pieces = draw.geometry.split(input, draw.call);
            if is_serial {
                let work = pieces.map(|piece| BinWork::Piece { draw: index, view, piece });
                // SAFETY: these pieces and those in the queue were cut from their draws.
                unsafe {
                    queue.run(scene, workers, bins);
                    run_serially(scene, workers, bins, work, capture.as_deref_mut());
                }
                continue;
            }
            for piece in pieces {
                queue.push(BinWork::Piece { draw: index, view, piece }, piece.cost);
                if queue.len() >= MAX_QUEUED {
                    // SAFETY: as above.
                    unsafe { queue.run(scene, workers, bins) };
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

    /// Makes what earlier draws write visible to later ones.
    pub fn barrier(&mut self) {
        self.run_geometry();
        self.scene.barriers += 1;
        self.owes_flush = true;
    }

    /// Counts later draws apart from earlier ones, without rendering either.
    pub fn begin_interval(&mut self) {
        self.scene.interval += 1;
        self.bins.counters.push(Counters::default());
    }

    /// Finishes the work so far, and returns what each interval has counted. The next draw starts a first one again.
    pub fn take_counts(&mut self) -> Vec<Counters> {
        self.finish(Flush::Bins);
        self.scene.interval = 0;
        std::mem::replace(&mut self.bins.counters, vec![Counters::default()])
    }

    /// Returns what each interval has counted since [`RasterPass::take_counts`].
    pub fn end(mut self) -> Vec<Counters> {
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
        if self.scene.draws().len() + self.scene.clears.len() >= MAX_QUEUED
            || self.scene.launch_bytes() >= MAX_LAUNCH_BYTES
        {
            self.finish(Flush::Bins);
        }
    }

    fn run_geometry(&mut self) {
        // SAFETY: the queue's pieces were cut from the scene's draws.
        unsafe { self.queue.run(&self.scene, self.workers, &mut self.bins) }
    }

    fn finish(&mut self, flush: Flush) {
        self.run_geometry();
        self.bins.render(&self.scene, self.workers, flush);
        self.scene.reset();
    }
}
