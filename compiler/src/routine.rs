//! Image operations for general code: small kernels, each made for one operation, view and sampler when first needed.
//! They come from the same builder code as inlined operations, so both give the same bits.

use crate::descriptor::{ImageDescriptor, ImageKey, SamplerDescriptor, SamplerKey};
use crate::float_mode::FloatMode;
use crate::image_op::{ImageArgs, ImageOp};
use crate::ir::{Argument, Builder, Function, Memory, Pointer, Type, Value};
use crate::kernel::{Kernel, Machine, Scratch};
use crate::passes::{self, lower_resources::Known};
use crate::{Result, sample};
use bytemuck::Zeroable;
use rustc_hash::FxHashMap;
use std::mem::offset_of;
use std::sync::Arc;

const MOST_LANES: usize = 16;
/// A thread forgets its routines when it has this many.
const MOST_ROUTINES: usize = 1024;

/// The operands and results of one call, in the scratch memory of its caller.
#[repr(C)]
pub struct ImageFrame {
    addresses: [[u64; MOST_LANES]; ImageFrame::ADDRESSES],
    operands: [[u32; MOST_LANES]; ImageArgs::COUNT - ImageFrame::ADDRESSES],
    results: [[u32; MOST_LANES]; 4],
    /// The descriptors of the routine that runs now, and the lanes that have them.
    descriptors: [u64; ImageFrame::ADDRESSES],
    lanes: u32,
}

impl ImageFrame {
    /// The first operands are the addresses of the image's descriptor and the sampler's.
    pub const ADDRESSES: usize = 2;

    pub fn operand(b: &Builder, frame: Value, index: usize) -> Pointer {
        let (row, bytes) = match index.checked_sub(Self::ADDRESSES) {
            None => (offset_of!(ImageFrame, addresses) + 8 * MOST_LANES * index, 8),
            Some(index) => (offset_of!(ImageFrame, operands) + 4 * MOST_LANES * index, 4),
        };
        b.offset(b.trusted(frame, Memory::Staging), b.add(b.mul(b.lane_index(), bytes), row))
    }

    pub fn result(b: &Builder, frame: Value, index: usize, memory: Memory) -> Pointer {
        let row = offset_of!(ImageFrame, results) + 4 * MOST_LANES * index;
        b.offset(b.trusted(frame, memory), b.add(b.mul(b.lane_index(), 4), row))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Key {
    op: ImageOp,
    /// A bit for each operand that the frame holds. The others are zero.
    present: u32,
    image: ImageKey,
    sampler: SamplerKey,
    lanes: u32,
    preserves_denormals: bool,
}

/// The routines that one thread has used. Finding them takes no lock.
#[derive(Default)]
pub struct Routines {
    known: FxHashMap<Key, Arc<Kernel>>,
    scratch: Option<Box<Scratch>>,
}

impl Routines {
    /// Runs the operation for each pair of descriptors that the lanes have.
    ///
    /// # Safety
    /// The frame's addresses are those of live descriptors, in each of `lanes`.
    pub unsafe fn run(&mut self, caller: &Kernel, op: ImageOp, present: u32, frame: &mut ImageFrame, mut lanes: u32) {
        while lanes != 0 {
            let descriptors_of = |lane: u32| [0, 1].map(|which| frame.addresses[which][lane as usize]);
            let [image, sampler] = descriptors_of(lanes.trailing_zeros());
            let same = (0..caller.lanes).filter(|&lane| descriptors_of(lane) == [image, sampler]).map(|lane| 1 << lane);
            (frame.descriptors, frame.lanes) = ([image, sampler], lanes & same.sum::<u32>());
            lanes &= !frame.lanes;
            // SAFETY: the caller's promise.
            let (image, sampler) = unsafe {
                let sampler = op.uses_sampler().then(|| (*(sampler as *const SamplerDescriptor)).key);
                ((*(image as *const ImageDescriptor)).key, sampler.unwrap_or(Zeroable::zeroed()))
            };
            let key = Key {
                op,
                present,
                image,
                sampler,
                lanes: caller.lanes,
                preserves_denormals: caller.preserves_denormals,
            };
            if self.known.len() >= MOST_ROUTINES {
                self.known.clear();
            }
            let routine = self.known.entry(key).or_insert_with(|| {
                find(&caller.machine, key).unwrap_or_else(|error| panic!("an image operation has no code: {error}"))
            });
            // SAFETY: the routine was built for this frame and these descriptors, and its caller has set the mode.
            unsafe {
                routine.call(
                    std::ptr::null(),
                    &[],
                    std::ptr::from_mut(frame).cast(),
                    self.scratch.get_or_insert_default(),
                )
            };
        }
    }
}

fn find(machine: &Arc<Machine>, key: Key) -> Result<Arc<Kernel>> {
    let _mode = FloatMode::standard();
    let lower = || passes::lower(&build(key), &Known::default(), &machine.options);
    let code = machine.compile("image routine", crate::cache::Key::of(&key), lower)?;
    Kernel::new(machine, "image routine", &code).map(Arc::new)
}

fn build(key: Key) -> Function {
    let b = Builder::new(key.lanes);
    if key.preserves_denormals {
        b.preserve_denormals();
    }
    let frame = b.argument(Argument::Job);
    let operand = |index: usize| match index {
        ..ImageFrame::ADDRESSES => b.field(Type::I64, frame, offset_of!(ImageFrame, descriptors) + 8 * index),
        _ if key.present >> index & 1 != 0 => b.load(Type::I32, ImageFrame::operand(&b, frame, index)),
        _ => b.int(0),
    };
    let args = ImageArgs::from_values(&(0..ImageArgs::COUNT).map(operand).collect::<Vec<_>>());
    let lanes = b.field(Type::I32, frame, offset_of!(ImageFrame, lanes));
    b.when(b.ne(b.and(lanes, b.shl(1, b.lane_index())), 0), || {
        for (index, result) in sample::build(&b, key.op, &args, key.image, key.sampler).into_iter().enumerate() {
            b.store(ImageFrame::result(&b, frame, index, Memory::Owned), result);
        }
    });
    b.finish()
}
