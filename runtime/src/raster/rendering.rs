//! What a pass draws to.

use crate::graphics::state::MAX_COLOR_ATTACHMENTS;
use crate::image::ImageView;
use arrayvec::ArrayVec;
use ash::vk;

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
}

#[derive(Clone)]
pub struct Attachment {
    pub view: ImageView,
    pub load: vk::AttachmentLoadOp,
    pub store: vk::AttachmentStoreOp,
    pub clear: vk::ClearValue,
    pub resolve: Option<(ImageView, vk::ResolveModeFlags)>,
}
