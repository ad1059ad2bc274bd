//! Keeps decoded planes up to date when shaders and attachments write compressed blocks through a view.
//!
//! Neither barriers nor descriptor sets tell which images were written: a global barrier names none, and a descriptor
//! that no shader uses may refer to freed memory. So the writer itself raises a flag, which also proves that the image's
//! memory is alive, and every command that orders work decodes the views that are flagged.

use super::{Image, ViewInfo};
use crate::transfer::Transfer;
use crate::workers::Workers;
use ash::vk;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};

/// An uncompressed view of an image that is also kept decoded.
pub struct BlockView {
    written: AtomicU32,
    decodes: Vec<Transfer>,
}

impl BlockView {
    /// `None` for any other view.
    pub(super) fn new(image: &Image, info: &ViewInfo) -> Option<Arc<BlockView>> {
        if !image.info.format.is_compressed() || info.format.is_compressed() {
            return None;
        }
        let decodes = Transfer::decode(image, &vk::ImageSubresourceRange { level_count: 1, ..info.range });
        (!decodes.is_empty()).then(|| Arc::new(BlockView { written: AtomicU32::new(0), decodes }))
    }

    /// Where compiled code does what [`BlockView::mark_written`] does.
    pub(super) fn flag_address(&self) -> u64 {
        self.written.as_ptr() as u64
    }

    pub(crate) fn mark_written(&self) {
        self.written.store(1, Ordering::Release);
    }
}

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
            if view.written.swap(0, Ordering::Acquire) != 0 {
                view.decodes.iter().for_each(|decode| decode.execute(workers));
            }
        }
    }
}
