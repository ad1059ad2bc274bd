//! The kernel of a blit: it samples one view into rows of texels.

use crate::descriptor::{ImageDescriptor, ImageKey, SamplerDescriptor, SamplerKey};
use crate::image_op::{Action, Dim, ImageArgs, ImageOp, Lod};
use crate::ir::{Argument, Bounds, Builder, Function, Memory, Pointer, Type};
use crate::texel;
use scoria_format::Format;
use std::mem::offset_of;

const LANES: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlitKey {
    pub image: ImageKey,
    pub sampler: SamplerKey,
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

pub fn build(key: BlitKey) -> Function {
    let b = Builder::new(LANES);
    let job = b.argument(Argument::Job);
    let word = |offset: usize, index: usize| b.field(Type::I32, job, offset + 4 * index);
    let float = |offset, index| b.bitcast(Type::F32, word(offset, index));
    let coordinate = |axis, index| {
        b.bits(b.fma(
            b.to_float(index),
            float(offset_of!(BlitJob, step), axis),
            float(offset_of!(BlitJob, start), axis),
        ))
    };
    let op = ImageOp {
        action: Action::Sample { lod: Lod::Explicit, compare: false, clamped: false },
        dim: if key.is_3d { Dim::D3 } else { Dim::D2 },
        arrayed: !key.is_3d,
        multisampled: false,
    };
    let mut args = ImageArgs::new(&b, b.add(job, offset_of!(BlitJob, image)));
    args.sampler = b.add(job, offset_of!(BlitJob, sampler));
    let target = b.trusted(b.field(Type::I64, job, offset_of!(BlitJob, target)), Memory::Shared);
    let width = word(offset_of!(BlitJob, width), 0);
    b.for_range(word(offset_of!(BlitJob, rows), 0), word(offset_of!(BlitJob, rows), 1), 1, |y| {
        b.for_range(0, width, LANES, |first| {
            let x = b.add(first, b.lane_index());
            args.coords = [coordinate(0, x), coordinate(1, y), word(offset_of!(BlitJob, start), 2), b.int(0)];
            let words = texel::encode(&b, key.target, super::build(&b, op, &args, key.image, key.sampler));
            let offset = b.add(b.mul(y, word(offset_of!(BlitJob, row_pitch), 0)), b.mul(x, key.target.bytes));
            b.when(b.ult(x, width), || {
                texel::store(&b, key.target, Pointer { offset, bounds: Bounds::Active, ..target }, &words)
            });
        });
    });
    b.finish()
}
