//! Dynamic rendering, and clears inside a pass.

use super::recording::record;
use crate::ffi::{Group, Handle, entry_points, find, slice};
use arrayvec::ArrayVec;
use ash::vk;
use scoria_runtime::graphics::GraphicsCommand;
use scoria_runtime::image::ImageView;
use scoria_runtime::raster::{Attachment, Rendering};
use scoria_runtime::state::MAX_COLOR_ATTACHMENTS;
use std::ffi::c_void;

/// Passes are as fast at any alignment.
pub const GRANULARITY: vk::Extent2D = vk::Extent2D { width: 1, height: 1 };

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_0 {
        PFN_vkCmdClearAttachments(commands, attachment_count, attachments, rect_count, rects) => {
            let attachments = slice(attachments, attachment_count).into();
            let rects = slice(rects, rect_count).into();
            record(commands, GraphicsCommand::Clear { attachments, rects })
        };
    }
    VK_VERSION_1_3 | VK_KHR_dynamic_rendering {
        PFN_vkCmdBeginRendering(commands, info) => begin(commands, rendering(&*info));
        PFN_vkCmdEndRendering(commands) => record(commands, GraphicsCommand::EndRendering);
    }
    VK_KHR_maintenance10 {
        PFN_vkCmdEndRendering2KHR(commands, _info) => record(commands, GraphicsCommand::EndRendering);
    }
    // Input attachments are read through their descriptors.
    VK_VERSION_1_4 | VK_KHR_dynamic_rendering_local_read {
        PFN_vkCmdSetRenderingAttachmentLocationsKHR(commands, info) =>
            commands.get_mut().graphics.fixed_state().color_locations = color_locations(&*info);
        PFN_vkCmdSetRenderingInputAttachmentIndicesKHR(_commands, _info) => ();
    }
    VK_VERSION_1_4 | VK_KHR_maintenance5 {
        PFN_vkGetRenderingAreaGranularityKHR(_device, _info, out) => out.write(GRANULARITY);
    }
};

/// Shader objects take their formats and views from the pass, where a pipeline states them itself.
unsafe fn begin(commands: vk::CommandBuffer, rendering: Rendering) {
    let format = |color: &Option<Attachment>| Some(color.as_ref()?.view.color?.format.vk);
    let fixed = commands.get_mut().graphics.fixed_state();
    fixed.color_formats = rendering.colors.iter().map(|color| format(color).unwrap_or_default()).collect();
    fixed.color_locations.clear();
    fixed.view_mask = rendering.view_mask;
    record(commands, GraphicsCommand::BeginRendering(rendering.into()));
}

/// Does the same for a secondary command buffer that continues a pass.
pub unsafe fn inherit_rendering(commands: vk::CommandBuffer, info: &vk::CommandBufferInheritanceInfo) {
    let rendering = find::<vk::CommandBufferInheritanceRenderingInfo>(info.p_next);
    let Some(rendering) = rendering.filter(|_| info.render_pass == vk::RenderPass::null()) else { return };
    let formats = slice(rendering.p_color_attachment_formats, rendering.color_attachment_count);
    let fixed = commands.get_mut().graphics.fixed_state();
    fixed.color_formats = formats.iter().copied().take(MAX_COLOR_ATTACHMENTS).collect();
    fixed.color_locations = find(info.p_next).map(|locations| color_locations(locations)).unwrap_or_default();
    fixed.view_mask = rendering.view_mask;
}

pub unsafe fn color_locations(info: &vk::RenderingAttachmentLocationInfoKHR) -> ArrayVec<u32, MAX_COLOR_ATTACHMENTS> {
    let locations = slice(info.p_color_attachment_locations, info.color_attachment_count);
    locations.iter().copied().take(MAX_COLOR_ATTACHMENTS).collect()
}

/// `None` for a null handle.
pub unsafe fn view(handle: vk::ImageView) -> Option<ImageView> {
    handle.try_get().cloned()
}

/// The area of a pass. One that its chain gives for the only device replaces the common one.
pub unsafe fn render_area(common: vk::Rect2D, next: *const c_void) -> vk::Rect2D {
    let group = find::<vk::DeviceGroupRenderPassBeginInfo>(next);
    let own = group.and_then(|group| slice(group.p_device_render_areas, group.device_render_area_count).first());
    own.copied().unwrap_or(common)
}

/// The samples that the chain of a pass asks for in attachments that have only one.
pub unsafe fn implicit_samples(next: *const c_void) -> Option<u32> {
    let info = find::<vk::MultisampledRenderToSingleSampledInfoEXT>(next)?;
    (info.multisampled_render_to_single_sampled_enable != 0).then_some(info.rasterization_samples.as_raw())
}

unsafe fn rendering(info: &vk::RenderingInfo) -> Rendering {
    let attachment = |attachment_info| attachment(attachment_info, info.flags);
    Rendering {
        colors: slice(info.p_color_attachments, info.color_attachment_count).iter().map(attachment).collect(),
        depth: info.p_depth_attachment.as_ref().and_then(attachment),
        stencil: info.p_stencil_attachment.as_ref().and_then(attachment),
        area: render_area(info.render_area, info.p_next),
        layers: info.layer_count,
        view_mask: info.view_mask,
        implicit_samples: implicit_samples(info.p_next),
    }
}

/// Each part of a suspended pass is a pass of its own. Only the first clears, and only the last resolves.
unsafe fn attachment(info: &vk::RenderingAttachmentInfo, flags: vk::RenderingFlags) -> Option<Attachment> {
    let suspends = flags.contains(vk::RenderingFlags::SUSPENDING);
    let loads = flags.contains(vk::RenderingFlags::RESUMING) || info.load_op == vk::AttachmentLoadOp::NONE_KHR;
    let resolves = !suspends && info.resolve_mode != vk::ResolveModeFlags::NONE;
    Some(Attachment {
        view: view(info.image_view)?,
        load: if loads { vk::AttachmentLoadOp::LOAD } else { info.load_op },
        store: if suspends { vk::AttachmentStoreOp::STORE } else { info.store_op },
        clear: info.clear_value,
        resolve: resolves.then(|| view(info.resolve_image_view)).flatten(),
        resolve_mode: info.resolve_mode,
    })
}
