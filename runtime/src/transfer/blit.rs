//! Blits, which run the samplers' own code.

use super::record::LevelBox;
use crate::image::{Image, ImageView, Sampler, SamplerInfo, Surface, ViewInfo};
use crate::kernels::{Kernel, KernelService, Program, Sources};
use crate::workers::Workers;
use ash::vk;
use bytemuck::Zeroable;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use scoria_compiler::abi::Resources;
use scoria_compiler::descriptor::ImageKind;
use scoria_compiler::stage::blit::{BlitJob, BlitKey, blit_stage};

/// The texels that a worker takes at a time.
const PIECE_TEXELS: u32 = 16 << 10;

/// The blit programs of a device. They are compiled on a queue's thread, since one that records may have little stack.
#[derive(Default)]
pub struct Blitter {
    programs: Mutex<FxHashMap<BlitKey, Program<BlitJob>>>,
}

pub struct Blit {
    key: BlitKey,
    /// For the first texel of the first slice, and without a target.
    job: BlitJob,
    to: Surface,
    /// How the third coordinate grows from slice to slice.
    slice_step: f32,
}

/// How the texels of the target map to normalised coordinates of the source, along one axis.
struct Mapping {
    first: u32,
    count: u32,
    start: f32,
    step: f32,
}

impl Mapping {
    fn new(from: [i32; 2], to: [i32; 2], source_size: u32) -> Mapping {
        let [from, ends] = [from, to].map(|ends| ends.map(f64::from));
        let scale = (from[1] - from[0]) / (ends[1] - ends[0]);
        let start = from[0] + (ends[0].min(ends[1]) + 0.5 - ends[0]) * scale;
        let [start, step] = [start, scale].map(|texels| (texels / f64::from(source_size)) as f32);
        Mapping { first: to[0].min(to[1]) as u32, count: to[0].abs_diff(to[1]), start, step }
    }
}

impl Blitter {
    fn kernel(&self, kernels: &KernelService, key: BlitKey) -> Kernel<BlitJob> {
        let compile = || {
            let program = kernels.begin(None, Sources::Compiler { nesting: 0 }).program(blit_stage(key));
            program.unwrap_or_else(|error| panic!("a blit has no code: {error}"))
        };
        // SAFETY: no set is bound.
        unsafe { self.programs.lock().entry(key).or_insert_with(compile).select(&Resources::zeroed(), &[]) }
    }
}

impl Blit {
    /// One for each aspect.
    pub fn of_region(from: &Image, to: &Image, region: &vk::ImageBlit2, filter: vk::Filter) -> Vec<Blit> {
        let size = from.info.level_extent(region.src_subresource.mip_level);
        let [source_layers, target_layers] = [(from, region.src_subresource), (to, region.dst_subresource)]
            .map(|(image, layers)| layers.layer_count.min(image.info.layers.saturating_sub(layers.base_array_layer)));
        let mut target_corners = region.dst_offsets;
        if !to.info.is_3d() {
            target_corners[1].z = target_layers as i32;
        }
        let [x, y, z] = std::array::from_fn(|axis| {
            let ends = |corners: [vk::Offset3D; 2]| corners.map(|corner| [corner.x, corner.y, corner.z][axis]);
            Mapping::new(ends(region.src_offsets), ends(target_corners), size[axis])
        });
        let offset = vk::Offset3D { x: x.first as i32, y: y.first as i32, z: z.first as i32 };
        let extent = vk::Extent3D { width: x.count, height: y.count, depth: z.count };
        let target = LevelBox::new(to, region.dst_subresource, offset, extent);
        let is_3d = from.info.is_3d();
        let (first_slice, slice_step) = match is_3d {
            true => (z.start, z.step),
            // Layers go to slices one to one. Coordinates are clamped, so a single layer fills them all.
            false if z.step < 0.0 => (source_layers as f32 - 1.0, -1.0),
            false => (0.0, 1.0),
        };
        let sampler = clamping_sampler(filter).descriptor;
        let blit = |aspect| {
            let image = source_view(from, region.src_subresource, aspect).descriptor;
            let to = target.surface(aspect);
            let job = BlitJob {
                image,
                sampler,
                target: 0,
                row_pitch: to.row_pitch as u32,
                width: 0,
                rows: [0; 2],
                start: [x.start, y.start, first_slice],
                step: [x.step, y.step],
            };
            let key =
                BlitKey { source: ImageKind { image: image.key, sampler: sampler.key }, target: to.format, is_3d };
            Blit { key, job, to, slice_step }
        };
        to.aspects(region.dst_subresource.aspect_mask).map(blit).collect()
    }
}

fn source_view(image: &Image, layers: vk::ImageSubresourceLayers, aspect_mask: vk::ImageAspectFlags) -> ImageView {
    let vk::ImageSubresourceLayers { mip_level: base_mip_level, base_array_layer, layer_count, .. } = layers;
    let range =
        vk::ImageSubresourceRange { aspect_mask, base_mip_level, level_count: 1, base_array_layer, layer_count };
    let ty = if image.info.is_3d() { vk::ImageViewType::TYPE_3D } else { vk::ImageViewType::TYPE_2D_ARRAY };
    ImageView::new(image, &ViewInfo::new(ty, image.info.format, range))
}

fn clamping_sampler(filter: vk::Filter) -> Sampler {
    let edge = vk::SamplerAddressMode::CLAMP_TO_EDGE;
    let base = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter);
    Sampler::new(&SamplerInfo {
        base: base.address_mode_u(edge).address_mode_v(edge).address_mode_w(edge),
        ..Default::default()
    })
}

impl Blit {
    pub(crate) fn execute(&self, workers: &Workers, kernels: &KernelService, blitter: &Blitter) {
        let kernel = blitter.kernel(kernels, self.key);
        for (x, strip) in Surface::split([self.to], 0) {
            for (y, [to]) in Surface::split(strip, 1) {
                self.fill(workers, &kernel, &to, [x, y]);
            }
        }
    }

    /// `to` is the part of the target from `offset` on, and has the same pitch between all the rows of a slice.
    fn fill(&self, workers: &Workers, kernel: &Kernel<BlitJob>, to: &Surface, offset: [u32; 2]) {
        let [width, height, slices] = to.extent;
        let rows_in_piece = PIECE_TEXELS.div_ceil(width.max(1));
        let pieces = height.div_ceil(rows_in_piece);
        workers.for_each((pieces * slices) as usize, |worker, index| {
            let slice = index as u32 / pieces;
            let top = index as u32 % pieces * rows_in_piece;
            let mut job = self.job;
            job.target = to.address_of([0, 0, slice]);
            job.width = width;
            (0..2).for_each(|axis| job.start[axis] += offset[axis] as f32 * job.step[axis]);
            job.rows = [top, height.min(top + rows_in_piece)];
            job.start[2] += slice as f32 * self.slice_step;
            // SAFETY: the kernel was built for this job's keys, and the job's rows lie in the target.
            unsafe { kernel.run(&Resources::zeroed(), &[], &job, &mut worker.scratch) }
        });
    }
}
