//! Keeps the decoded levels of compressed images up to date.

use super::rows::for_each_row;
use crate::image::{BlockView, DecodedPart};
use crate::workers::Workers;
use parking_lot::Mutex;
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
            view.take_stale().iter().for_each(|part| refresh(workers, part));
        }
    }
}

pub(super) fn refresh(workers: &Workers, part: &DecodedPart) {
    /// Decoding a row of blocks takes about this many times as long as copying it.
    const COST: u32 = 64;
    part.refresh(|blocks, decode_row| for_each_row(workers, blocks, COST, decode_row));
}
