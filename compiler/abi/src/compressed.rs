//! What shaders know of a compressed image. They address it as its decoded texels, which may not exist yet.

use crate::descriptor::MAX_LEVELS;
use crate::frame::LaneWords;
use scoria_ir::MAX_LANES;
use std::sync::atomic::AtomicU32;

/// What an image's descriptor points to.
#[derive(Debug)]
#[repr(C)]
pub struct LevelStates {
    /// For each level of the image: all ones, until its texels have been decoded, and zero from then on.
    pub pending: [AtomicU32; MAX_LEVELS],
}

/// The operands and the results of [`Service::Decode`](scoria_ir::Service::Decode).
#[repr(C)]
pub struct DecodeFrame {
    /// The address of each lane's [`LevelStates`].
    pub images: [u64; MAX_LANES as usize],
    /// The column, the row, the slice and the level, in the image. They may lie outside it.
    pub texels: [LaneWords; 4],
    pub words: [LaneWords; 2],
}
