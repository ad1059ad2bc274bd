//! Keeps decoded planes up to date when shaders and attachments write compressed blocks through a view.
//!
//! Neither barriers nor descriptor sets tell which images were written: a global barrier names none, and a descriptor
//! that no shader uses may refer to freed memory. So the writer itself raises a flag, which also proves that the image's
//! memory is alive, and every command that orders work decodes the views that are flagged.

use super::{DecodedPart, Image, ViewInfo};
use ash::vk;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

/// An uncompressed view of an image that is also kept decoded.
pub struct BlockView {
    written: AtomicU32,
    /// What the view covers of each decoded plane.
    decodes: Vec<DecodedPart>,
}

impl BlockView {
    /// `None` for any other view.
    pub(super) fn new(image: &Image, info: &ViewInfo) -> Option<Arc<BlockView>> {
        if !image.info.format.is_compressed() || info.format.is_compressed() {
            return None;
        }
        let vk::ImageSubresourceRange { base_mip_level: level, base_array_layer, layer_count, .. } = info.range;
        let (first, count) = if image.info.is_3d() { (0, u32::MAX) } else { (base_array_layer, layer_count) };
        let decodes: Vec<_> = image.decoded_parts(level, [0, 0, first], [u32::MAX, u32::MAX, count]).collect();
        (!decodes.is_empty()).then(|| Arc::new(BlockView { written: AtomicU32::new(0), decodes }))
    }

    /// Where compiled code does what [`BlockView::mark_written`] does.
    pub(super) fn flag_address(&self) -> u64 {
        self.written.as_ptr() as u64
    }

    pub(crate) fn mark_written(&self) {
        self.written.store(1, Ordering::Release);
    }

    /// Lowers the flag, and gives what must be decoded again: nothing, unless the flag was raised.
    pub(crate) fn take_stale(&self) -> &[DecodedPart] {
        if self.written.swap(0, Ordering::Acquire) != 0 { &self.decodes } else { &[] }
    }
}
