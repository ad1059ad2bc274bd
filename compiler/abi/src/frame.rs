//! The operands and results of calls from one kernel to another, in the scratch memory of the caller.

use scoria_ir::MAX_LANES;
use scoria_ir::image_op::ImageArgs;

/// A word for each lane.
pub type LaneWords = [u32; MAX_LANES as usize];

/// The job of a routine, which does one image operation.
#[repr(C)]
pub struct ImageFrame {
    /// Of each lane's image descriptor, and of its sampler descriptor.
    pub addresses: [[u64; MAX_LANES as usize]; ImageArgs::ADDRESSES],
    pub operands: [LaneWords; ImageArgs::COUNT - ImageArgs::ADDRESSES],
    pub results: [LaneWords; 4],
    /// The addresses that the routine uses: those of the first lane alone, unless each lane has its own.
    pub descriptors: [[u64; MAX_LANES as usize]; ImageArgs::ADDRESSES],
    /// A bit for each lane that the routine serves.
    pub lanes: u64,
}

#[repr(C)]
pub struct SubroutineJob {
    /// A row with a word for each lane of the kernel, for each parameter. The results then replace them.
    pub rows: u64,
    /// A bit for each lane that makes the call.
    pub lanes: u64,
}
