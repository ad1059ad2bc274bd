//! Turns each subpass into passes of dynamic rendering.
//!
//! An attachment's load operation happens in the first subpass that uses it, for each view on its own, and its store
//! operation in the last. In between it is loaded and stored.

use super::description::{Description, SubpassDescription};
use ash::vk::{self, AttachmentLoadOp as Load, AttachmentStoreOp as Store, ImageAspectFlags as Aspect};
use scoria_format::Format;

pub struct RenderPass {
    pub subpasses: Vec<Subpass>,
}

pub struct Subpass {
    /// Empty passes, for the clears that `draws` cannot do: those of input attachments, or of only some views.
    pub clears: Vec<PlannedRendering>,
    pub draws: PlannedRendering,
}

/// A pass of dynamic rendering, whose views are yet to come from a framebuffer.
#[derive(Default)]
pub struct PlannedRendering {
    pub view_mask: u32,
    pub implicit_samples: Option<u32>,
    pub colors: Vec<Option<AttachmentUse>>,
    pub depth: Option<AttachmentUse>,
    pub stencil: Option<AttachmentUse>,
}

/// One aspect of an attachment.
#[derive(Clone, Copy)]
pub struct AttachmentUse {
    pub attachment: usize,
    pub format: vk::Format,
    pub load: Load,
    pub store: Store,
    pub resolve: Option<usize>,
    pub resolve_mode: vk::ResolveModeFlags,
}

impl RenderPass {
    pub fn new(description: &Description) -> RenderPass {
        let attachments = &description.attachments[..];
        let mut last_use = vec![0; attachments.len()];
        for (index, subpass) in description.subpasses.iter().enumerate() {
            subpass.used().for_each(|attachment| last_use[attachment] = index);
        }
        let mut planner = Planner { attachments, last_use, loaded_views: vec![0; attachments.len()] };
        let subpasses = description.subpasses.iter().enumerate();
        RenderPass { subpasses: subpasses.map(|(index, subpass)| planner.plan(index, subpass)).collect() }
    }
}

struct Planner<'a> {
    attachments: &'a [vk::AttachmentDescription],
    /// The last subpass that uses each attachment.
    last_use: Vec<usize>,
    /// The views of each attachment whose load operation has happened. Without multiview, all layers are view zero.
    loaded_views: Vec<u32>,
}

impl Planner<'_> {
    fn plan(&mut self, index: usize, subpass: &SubpassDescription) -> Subpass {
        let views = subpass.view_mask.max(1);
        let is_drawn =
            |attachment| subpass.colors.contains(&Some(attachment)) || subpass.depth_stencil == Some(attachment);
        // A colour resolve overwrites all that a clear would. One of depth and stencil may skip an aspect.
        let mut clears = Vec::new();
        for attachment in subpass.used().filter(|&attachment| !subpass.resolves.contains(&Some(attachment))) {
            let fresh = views & !self.loaded_views[attachment];
            if fresh != 0 && (fresh != views || !is_drawn(attachment)) {
                clears.extend(self.clear(attachment, fresh & subpass.view_mask));
                self.loaded_views[attachment] |= views;
            }
        }

        let color = |(slot, &attachment): (usize, &Option<usize>)| {
            let target = self.target(attachment?, Aspect::COLOR, index, views)?;
            let is_integer = Format::of(target.format)?.numeric.is_integer();
            let mode = if is_integer { vk::ResolveModeFlags::SAMPLE_ZERO } else { vk::ResolveModeFlags::AVERAGE };
            let destination = subpass.resolves.get(slot).copied().flatten();
            Some(AttachmentUse { resolve: destination, resolve_mode: mode, ..target })
        };
        let depth_or_stencil = |aspect, mode| {
            let destination = subpass.depth_stencil_resolve.filter(|_| mode != vk::ResolveModeFlags::NONE);
            let destination = destination.filter(|&destination| self.has(destination, aspect));
            let target = self.target(subpass.depth_stencil?, aspect, index, views)?;
            Some(AttachmentUse { resolve: destination, resolve_mode: mode, ..target })
        };
        let draws = PlannedRendering {
            view_mask: subpass.view_mask,
            implicit_samples: subpass.implicit_samples,
            colors: subpass.colors.iter().enumerate().map(color).collect(),
            depth: depth_or_stencil(Aspect::DEPTH, subpass.depth_mode),
            stencil: depth_or_stencil(Aspect::STENCIL, subpass.stencil_mode),
        };
        subpass.used().for_each(|attachment| self.loaded_views[attachment] |= views);
        Subpass { clears, draws }
    }

    fn has(&self, attachment: usize, aspect: Aspect) -> bool {
        Format::of(self.attachments[attachment].format).is_some_and(|format| format.aspects().contains(aspect))
    }

    /// An aspect with the operations that it is described with, if the attachment has it.
    fn described(&self, attachment: usize, aspect: Aspect) -> Option<AttachmentUse> {
        let info = &self.attachments[attachment];
        let (load, store) = match aspect {
            Aspect::STENCIL => (info.stencil_load_op, info.stencil_store_op),
            _ => (info.load_op, info.store_op),
        };
        self.has(attachment, aspect).then_some(AttachmentUse {
            attachment,
            format: info.format,
            load,
            store,
            resolve: None,
            resolve_mode: vk::ResolveModeFlags::NONE,
        })
    }

    fn target(&self, attachment: usize, aspect: Aspect, subpass: usize, views: u32) -> Option<AttachmentUse> {
        let mut target = self.described(attachment, aspect)?;
        let aliases = self.attachments[attachment].flags.contains(vk::AttachmentDescriptionFlags::MAY_ALIAS);
        if self.loaded_views[attachment] & views != 0 || target.load == Load::NONE_KHR {
            target.load = Load::LOAD;
        }
        if self.last_use[attachment] != subpass || aliases {
            target.store = Store::STORE;
        }
        Some(target)
    }

    /// A pass that only clears an attachment, if it has an aspect that asks for that.
    fn clear(&self, attachment: usize, view_mask: u32) -> Option<PlannedRendering> {
        let cleared = |aspect| {
            let target = self.described(attachment, aspect).filter(|target| target.load == Load::CLEAR)?;
            Some(AttachmentUse { store: Store::STORE, ..target })
        };
        let [color, depth, stencil] = [Aspect::COLOR, Aspect::DEPTH, Aspect::STENCIL].map(cleared);
        color.or(depth).or(stencil).map(|_| PlannedRendering {
            view_mask,
            implicit_samples: None,
            colors: vec![color],
            depth,
            stencil,
        })
    }
}
