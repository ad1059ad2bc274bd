//! The kernel of a blit: it samples one view into rows of texels.

use super::lanes::LaneCounts;
use super::source::TypedSource;
use crate::sample::{self, Specialisation};
use crate::texel;
use scoria_abi::descriptor::{ImageDescriptor, ImageKind, SamplerDescriptor};
use scoria_format::Format;
use scoria_ir::image_op::{Action, Dim, ImageArgs, ImageOp, Lod};
use scoria_ir::{Argument, Bounds, Builder, Memory, Pointer, field};
use std::mem::offset_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlitKey {
    pub source: ImageKind,
    pub target: &'static Format,
    /// Otherwise the source is an array of 2D layers.
    pub is_3d: bool,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct BlitJob {
    pub image: ImageDescriptor,
    pub sampler: SamplerDescriptor,
    /// The first texel of row zero.
    pub target: u64,
    pub row_pitch: u32,
    pub width: u32,
    /// The first row to write, and the one after the last.
    pub rows: [u32; 2],
    /// The source's coordinates for the first texel of row zero.
    pub start: [f32; 3],
    /// How they change with each texel across and down.
    pub step: [f32; 2],
}

pub fn blit_stage(key: BlitKey) -> TypedSource<BlitJob> {
    TypedSource::new("blit", None, LaneCounts::FEWEST, key, build)
}

fn build(b: &Builder, key: &BlitKey) {
    let job = b.argument(Argument::Job);
    let start = |axis: usize| field!(b, job, BlitJob.start[axis]);
    let coordinate =
        |axis: usize, index| b.bits(b.fma(b.to_float(index), field!(b, job, BlitJob.step[axis]), start(axis)));
    let op = ImageOp {
        action: Action::Sample { lod: Lod::Explicit, compare: false, clamped: false },
        dim: if key.is_3d { Dim::D3 } else { Dim::D2 },
        arrayed: !key.is_3d,
        multisampled: false,
        tests_residency: false,
    };
    let specialisation = Specialisation { kind: key.source, per_lane: false, follows_write: false, window: None };
    let mut args = ImageArgs::new(b, b.add(job, offset_of!(BlitJob, image)));
    args.sampler = b.add(job, offset_of!(BlitJob, sampler));
    let target = b.trusted(field!(b, job, BlitJob.target), Memory::Shared);
    let width = field!(b, job, BlitJob.width);
    b.for_range(field!(b, job, BlitJob.rows[0]), field!(b, job, BlitJob.rows[1]), 1, |y| {
        b.for_range(0, width, b.lanes(), |first| {
            let x = b.add(first, b.lane_index());
            args.coords = [coordinate(0, x), coordinate(1, y), b.bits(start(2)), b.int(0)];
            let words = texel::encode(b, key.target, sample::build(b, op, &args, specialisation));
            let offset = b.add(b.mul(y, field!(b, job, BlitJob.row_pitch)), b.mul(x, key.target.bytes));
            b.when(b.ult(x, width), || {
                texel::store(b, key.target, Pointer { offset, bounds: Bounds::Active, ..target }, &words)
            });
        });
    });
}
