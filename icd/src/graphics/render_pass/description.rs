//! What matters of a render pass, from either version of its create info.
//!
//! Layouts do not, since images have only one. Nor do dependencies, since subpasses run one after another.

use crate::ffi::{find, slice};
use crate::graphics::rendering::implicit_samples;
use ash::vk;

pub struct Description {
    pub attachments: Vec<vk::AttachmentDescription>,
    pub subpasses: Vec<SubpassDescription>,
}

/// The attachments of a subpass, by number. `None` stands for `VK_ATTACHMENT_UNUSED`.
#[derive(Default)]
pub struct SubpassDescription {
    pub view_mask: u32,
    pub implicit_samples: Option<u32>,
    pub inputs: Vec<Option<usize>>,
    pub colors: Vec<Option<usize>>,
    pub resolves: Vec<Option<usize>>,
    pub depth_stencil: Option<usize>,
    pub depth_stencil_resolve: Option<usize>,
    pub depth_mode: vk::ResolveModeFlags,
    pub stencil_mode: vk::ResolveModeFlags,
}

impl SubpassDescription {
    /// Every attachment that the subpass uses, some perhaps twice.
    pub fn used(&self) -> impl Iterator<Item = usize> {
        let listed = self.inputs.iter().chain(&self.colors).chain(&self.resolves);
        listed.chain([&self.depth_stencil, &self.depth_stencil_resolve]).flatten().copied()
    }
}

fn number(attachment: u32) -> Option<usize> {
    (attachment != vk::ATTACHMENT_UNUSED).then_some(attachment as usize)
}

/// Reads the fields that both versions of a subpass have.
macro_rules! subpass {
    ($info:expr, $reference:ty, $view_mask:expr) => {{
        let info = $info;
        let list = |references: *const $reference, count| {
            slice(references, count).iter().map(|reference| number(reference.attachment)).collect()
        };
        SubpassDescription {
            view_mask: $view_mask,
            inputs: list(info.p_input_attachments, info.input_attachment_count),
            colors: list(info.p_color_attachments, info.color_attachment_count),
            resolves: list(info.p_resolve_attachments, info.color_attachment_count),
            depth_stencil: info.p_depth_stencil_attachment.as_ref().and_then(|reference| number(reference.attachment)),
            ..SubpassDescription::default()
        }
    }};
}

impl Description {
    pub unsafe fn from_version_1(info: &vk::RenderPassCreateInfo) -> Description {
        let multiview = find::<vk::RenderPassMultiviewCreateInfo>(info.p_next);
        let view_masks = multiview.map_or(&[][..], |multiview| slice(multiview.p_view_masks, multiview.subpass_count));
        let view_masks = view_masks.iter().copied().chain(std::iter::repeat(0));
        let subpasses = slice(info.p_subpasses, info.subpass_count).iter().zip(view_masks);
        Description {
            attachments: slice(info.p_attachments, info.attachment_count).to_vec(),
            subpasses: subpasses.map(|(info, view_mask)| subpass!(info, vk::AttachmentReference, view_mask)).collect(),
        }
    }

    pub unsafe fn from_version_2(info: &vk::RenderPassCreateInfo2) -> Description {
        let attachments = slice(info.p_attachments, info.attachment_count).iter().map(|info| {
            let vk::AttachmentDescription2 {
                flags, format, load_op, store_op, stencil_load_op, stencil_store_op, ..
            } = *info;
            let rest = vk::AttachmentDescription::default();
            vk::AttachmentDescription { flags, format, load_op, store_op, stencil_load_op, stencil_store_op, ..rest }
        });
        let subpasses = slice(info.p_subpasses, info.subpass_count).iter().map(|info| {
            let resolve = find::<vk::SubpassDescriptionDepthStencilResolve>(info.p_next).copied().unwrap_or_default();
            let destination = resolve.p_depth_stencil_resolve_attachment.as_ref();
            SubpassDescription {
                depth_stencil_resolve: destination.and_then(|reference| number(reference.attachment)),
                implicit_samples: implicit_samples(info.p_next),
                depth_mode: resolve.depth_resolve_mode,
                stencil_mode: resolve.stencil_resolve_mode,
                ..subpass!(info, vk::AttachmentReference2, info.view_mask)
            }
        });
        Description { attachments: attachments.collect(), subpasses: subpasses.collect() }
    }
}
