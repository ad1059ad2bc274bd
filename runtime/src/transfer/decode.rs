//! Decodes compressed blocks into the planes that samplers read.

use super::rows::for_each_row;
use crate::image::{BlockView, Row, Surface};
use crate::workers::Workers;
use parking_lot::Mutex;
use scoria_format::{Format, MAX_DECODED_BYTES};
use std::sync::{Arc, Weak};

/// The block views of a device.
#[derive(Default)]
pub struct BlockViews(Mutex<Vec<Weak<BlockView>>>);

impl BlockViews {
    pub fn watch(&self, view: &Arc<BlockView>) {
        let mut views = self.0.lock();
        views.retain(|view| view.strong_count() > 0);
        views.push(Arc::downgrade(view));
    }

    pub(crate) fn decode_written(&self, workers: &Workers) {
        // The lock is held throughout, since another queue may be waiting for the view that this one decodes.
        for view in self.0.lock().iter().filter_map(Weak::upgrade) {
            view.take_stale().iter().for_each(|[blocks, texels]| decode(workers, blocks, texels));
        }
    }
}

pub(super) fn decode(workers: &Workers, blocks: &Surface, texels: &Surface) {
    /// Decoding a row of blocks takes about this many times as long as copying it.
    const COST: u32 = 64;
    let format: &Format = blocks.format;
    let [block_width, block_height] = [format.block[0], format.block[1]];
    let decoded_row_bytes = (block_width * texels.format.bytes) as usize;
    for_each_row(workers, blocks, COST, |row| {
        let top = row.y * block_height;
        let mut decoded = [0; MAX_DECODED_BYTES];
        // SAFETY: by the contract of the surface's span, nothing writes the blocks while they are read.
        let encoded = unsafe { blocks.row(row).as_bytes() };
        for (index, block) in encoded.chunks_exact(format.bytes as usize).enumerate() {
            format.decode_block(block, &mut decoded);
            for (y, source) in (top..top + block_height).zip(decoded.chunks(decoded_row_bytes)) {
                let place = texels.row(Row { y, ..row }).slice((index * decoded_row_bytes) as u64, source.len() as u64);
                // SAFETY: the rows that a row of blocks covers are this job's alone.
                let place = unsafe { place.as_bytes_mut() };
                place.copy_from_slice(&source[..place.len()]);
            }
        }
    });
}
