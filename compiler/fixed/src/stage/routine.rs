//! Routines: small kernels that each do one image operation on one kind of view and sampler, for code that has not
//! inlined it. Both come from the same builder code, so they give the same bits.

use super::lanes::LaneCounts;
use super::source::TypedSource;
use crate::sample::{self, Specialisation};
use scoria_abi::descriptor::ImageKind;
use scoria_abi::{ImageFrame, LaneWords};
use scoria_ir::image_op::{ImageArgs, ImageOp};
use scoria_ir::{Argument, Builder, MAX_LANES, Memory, Pointer, Type, Value, field};
use std::mem::offset_of;

const ADDRESS_ROW_BYTES: usize = size_of::<[u64; MAX_LANES as usize]>();

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Routine {
    pub op: ImageOp,
    /// A bit for each operand that the frame holds. The others are zero.
    pub present: u32,
    pub kind: ImageKind,
    /// Each lane has descriptors of its own, which are all of that kind.
    pub per_lane: bool,
    /// This and the next are as in the caller.
    pub lanes: u32,
    pub preserves_denormals: bool,
}

fn in_row(b: &Builder, frame: Value, row: usize, element_bytes: u32, memory: Memory) -> Pointer {
    b.offset(b.trusted(frame, memory), b.add(b.mul(b.lane_index(), element_bytes), row))
}

/// Where each lane passes the operand with this index in [`ImageArgs::to_values`].
pub(crate) fn operand(b: &Builder, frame: Value, index: usize) -> Pointer {
    match index.checked_sub(ImageArgs::ADDRESSES) {
        None => in_row(b, frame, offset_of!(ImageFrame, addresses) + ADDRESS_ROW_BYTES * index, 8, Memory::Staging),
        Some(index) => {
            in_row(b, frame, offset_of!(ImageFrame, operands) + size_of::<LaneWords>() * index, 4, Memory::Staging)
        }
    }
}

pub(crate) fn result(b: &Builder, frame: Value, index: usize, memory: Memory) -> Pointer {
    in_row(b, frame, offset_of!(ImageFrame, results) + size_of::<LaneWords>() * index, 4, memory)
}

impl Routine {
    pub fn source(self) -> TypedSource<ImageFrame> {
        TypedSource::new("image routine", None, LaneCounts::exactly(self.lanes), self, build)
    }
}

fn build(b: &Builder, routine: &Routine) {
    if routine.preserves_denormals {
        b.preserve_denormals();
    }
    let frame = b.argument(Argument::Job);
    let descriptors = |index: usize| offset_of!(ImageFrame, descriptors) + ADDRESS_ROW_BYTES * index;
    let load = |index: usize| match index {
        ..ImageArgs::ADDRESSES if routine.per_lane => {
            b.load(Type::I64, in_row(b, frame, descriptors(index), 8, Memory::Constant))
        }
        ..ImageArgs::ADDRESSES => b.field(Type::I64, frame, descriptors(index)),
        _ if routine.present >> index & 1 != 0 => b.load(Type::I32, operand(b, frame, index)),
        _ => b.int(0),
    };
    let args = ImageArgs::from_values(&(0..ImageArgs::COUNT).map(load).collect::<Vec<_>>());
    let specialisation =
        Specialisation { kind: routine.kind, per_lane: routine.per_lane, follows_write: false, window: None };
    b.when(b.has_lane(field!(b, frame, ImageFrame.lanes)), || {
        for (index, component) in sample::build(b, routine.op, &args, specialisation).into_iter().enumerate() {
            b.store(result(b, frame, index, Memory::Owned), component);
        }
    });
}
