//! Render passes and framebuffers, which are lowered onto dynamic rendering.

mod description;
mod plan;

use super::recording::record;
use super::rendering::{GRANULARITY, render_area, view};
use crate::ffi::{Group, Handle, create, entry_points, find, object, slice};
use ash::vk;
use description::Description;
use plan::RenderPass;
pub use plan::{AttachmentUse, PlannedRendering};
use scoria_runtime::graphics::GraphicsCommand;
use scoria_runtime::raster::{Attachment, Rendering};

pub struct FramebufferObject {
    /// Empty if it is imageless.
    views: Vec<vk::ImageView>,
    layers: u32,
}

object!(vk::RenderPass => RenderPass);
object!(vk::Framebuffer => FramebufferObject);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCreateRenderPass(_device, info, allocator, out) =>
            create(RenderPass::new(&Description::from_version_1(&*info)), allocator, out);
        PFN_vkDestroyRenderPass(_device, pass, _allocator) => pass.destroy();
        PFN_vkGetRenderAreaGranularity(_device, _pass, out) => out.write(GRANULARITY);
        PFN_vkCreateFramebuffer(_device, info, allocator, out) => create(FramebufferObject::new(&*info), allocator, out);
        PFN_vkDestroyFramebuffer(_device, framebuffer, _allocator) => framebuffer.destroy();
        PFN_vkCmdBeginRenderPass(commands, info, _contents) => begin(commands, &*info);
        PFN_vkCmdNextSubpass(commands, _contents) => next_subpass(commands);
        PFN_vkCmdEndRenderPass(commands) => record(commands, GraphicsCommand::EndRendering);
    }
    VK_VERSION_1_2 | VK_KHR_create_renderpass2 {
        PFN_vkCreateRenderPass2(_device, info, allocator, out) =>
            create(RenderPass::new(&Description::from_version_2(&*info)), allocator, out);
        PFN_vkCmdBeginRenderPass2(commands, info, _begin) => begin(commands, &*info);
        PFN_vkCmdNextSubpass2(commands, _begin, _end) => next_subpass(commands);
        PFN_vkCmdEndRenderPass2(commands, _end) => record(commands, GraphicsCommand::EndRendering);
    }
};

impl FramebufferObject {
    unsafe fn new(info: &vk::FramebufferCreateInfo) -> FramebufferObject {
        let count = if info.flags.contains(vk::FramebufferCreateFlags::IMAGELESS) { 0 } else { info.attachment_count };
        FramebufferObject { views: slice(info.p_attachments, count).to_vec(), layers: info.layers }
    }
}

unsafe fn begin(commands: vk::CommandBuffer, info: &vk::RenderPassBeginInfo) {
    let framebuffer = info.framebuffer.get();
    let views = match find::<vk::RenderPassAttachmentBeginInfo>(info.p_next) {
        Some(given) if given.attachment_count > 0 => slice(given.p_attachments, given.attachment_count),
        _ => &framebuffer.views,
    };
    let view = |attachment: usize| view(*views.get(attachment)?);
    let attachment = |target: &Option<AttachmentUse>| {
        let AttachmentUse { attachment, load, store, resolve, resolve_mode, .. } = (*target)?;
        let clear_value = || slice(info.p_clear_values, info.clear_value_count).get(attachment).copied();
        let clear = (load == vk::AttachmentLoadOp::CLEAR).then(clear_value).flatten().unwrap_or_default();
        Some(Attachment { view: view(attachment)?, load, store, clear, resolve: resolve.and_then(view), resolve_mode })
    };
    let rendering = |step: &PlannedRendering| Rendering {
        colors: step.colors.iter().map(attachment).collect(),
        depth: attachment(&step.depth),
        stencil: attachment(&step.stencil),
        area: render_area(info.render_area, info.p_next),
        layers: framebuffer.layers,
        view_mask: step.view_mask,
        implicit_samples: step.implicit_samples,
    };
    let subpasses = info.render_pass.get().subpasses.iter();
    commands.get_mut().graphics.subpasses =
        subpasses.map(|subpass| subpass.clears.iter().chain([&subpass.draws]).map(rendering).collect()).collect();
    next_subpass(commands);
}

unsafe fn next_subpass(commands: vk::CommandBuffer) {
    let Some(passes) = commands.get_mut().graphics.subpasses.pop_front() else {
        return log::error!("the render pass has no further subpass");
    };
    passes.into_iter().for_each(|pass| record(commands, GraphicsCommand::BeginRendering(pass.into())));
}
