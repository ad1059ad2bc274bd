//! What a pass draws to.

use crate::image::{BlockView, ImageView};
use crate::state::MAX_COLOR_ATTACHMENTS;
use arrayvec::ArrayVec;
use ash::vk;
use std::sync::Arc;

/// The attachments of a pass, and the part of them that it may touch.
#[derive(Clone, Default)]
pub struct Rendering {
    pub colors: ArrayVec<Option<Attachment>, MAX_COLOR_ATTACHMENTS>,
    /// Only the depth of this view is used, and only the stencil of the next.
    pub depth: Option<Attachment>,
    pub stencil: Option<Attachment>,
    pub area: vk::Rect2D,
    /// Ignored with a view mask.
    pub layers: u32,
    pub view_mask: u32,
    /// Attachments with a single sample are drawn with this many, and resolved into themselves.
    pub implicit_samples: Option<u32>,
}

impl Rendering {
    /// The compressed blocks that the pass may write.
    pub(super) fn block_views(&self) -> impl Iterator<Item = &Arc<BlockView>> {
        let colors = self.colors.iter().flatten();
        let resolves = colors.clone().filter_map(|color| color.resolve.as_ref());
        colors.map(|color| &color.view).chain(resolves).filter_map(|view| view.blocks.as_ref())
    }
}

#[derive(Clone)]
pub struct Attachment {
    pub view: ImageView,
    pub load: vk::AttachmentLoadOp,
    pub store: vk::AttachmentStoreOp,
    pub clear: vk::ClearValue,
    pub resolve: Option<ImageView>,
    pub resolve_mode: vk::ResolveModeFlags,
}
