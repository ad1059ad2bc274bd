//! What can be done with a format, and which images can be made of it.

use super::external;
use crate::ffi::{VkResult, find, find_mut};
use crate::sparse;
use ash::vk::{self, FormatFeatureFlags2 as Features, ImageCreateFlags as Create, ImageUsageFlags as Usage};
use scoria_format::Format;
use scoria_runtime::image::{MAX_BYTES, MAX_EXTENT, MAX_EXTENT_3D, MAX_LAYERS, tile_extent};

/// An image may have a usage if its format has any of the features.
const USAGES: [(Usage, &[Features]); 7] = [
    (Usage::TRANSFER_SRC, &[Features::TRANSFER_SRC]),
    (Usage::TRANSFER_DST, &[Features::TRANSFER_DST]),
    (Usage::SAMPLED, &[Features::SAMPLED_IMAGE]),
    (Usage::STORAGE, &[Features::STORAGE_IMAGE]),
    (Usage::COLOR_ATTACHMENT, &[Features::COLOR_ATTACHMENT]),
    (Usage::DEPTH_STENCIL_ATTACHMENT, &[Features::DEPTH_STENCIL_ATTACHMENT]),
    (Usage::INPUT_ATTACHMENT, &[Features::COLOR_ATTACHMENT, Features::DEPTH_STENCIL_ATTACHMENT]),
];

/// Copies by the host, and indirect ones, use the code of the plain ones.
fn with_other_copies(features: Features) -> Features {
    let others = Features::HOST_IMAGE_TRANSFER_EXT | crate::headers::FORMAT_FEATURE_2_COPY_IMAGE_INDIRECT_DST_KHR;
    if features.contains(Features::TRANSFER_DST) { features | others } else { features }
}

/// With linear tiling, with optimal tiling, and in buffers.
fn features(format: vk::Format) -> [Features; 3] {
    Format::of(format).map_or(Default::default(), |format| {
        let [linear, optimal] = [vk::ImageTiling::LINEAR, vk::ImageTiling::OPTIMAL].map(|it| format.image_features(it));
        [with_other_copies(linear), with_other_copies(optimal), format.buffer_features()]
    })
}

pub fn properties(format: vk::Format) -> vk::FormatProperties {
    let first_31_bits = |features: Features| vk::FormatFeatureFlags::from_raw(features.as_raw() as u32 & 0x7FFF_FFFF);
    let [linear_tiling_features, optimal_tiling_features, buffer_features] = features(format).map(first_31_bits);
    vk::FormatProperties { linear_tiling_features, optimal_tiling_features, buffer_features }
}

pub unsafe fn report(format: vk::Format, out: &mut vk::FormatProperties2) {
    out.format_properties = properties(format);
    if let Some(resolves) = find_mut::<vk::SubpassResolvePerformanceQueryEXT>(out.p_next) {
        // Tiles are resolved before they leave the cache.
        resolves.optimal = vk::TRUE;
    }
    if let Some(wide) = find_mut::<vk::FormatProperties3>(out.p_next) {
        [wide.linear_tiling_features, wide.optimal_tiling_features, wide.buffer_features] = features(format);
    }
}

/// With extended usage, the features of any format that a view could have will do.
fn usable_features(format: &Format, info: &vk::PhysicalDeviceImageFormatInfo2) -> Features {
    let own = format.image_features(info.tiling);
    if !info.flags.contains(Create::EXTENDED_USAGE) || !format.is_color() {
        return own;
    }
    let views_blocks = !format.is_compressed() || info.flags.contains(Create::BLOCK_TEXEL_VIEW_COMPATIBLE);
    let bytes = format.color_planes().next().unwrap_or(format).bytes;
    let views = Format::all().iter().filter(|view| views_blocks && view.is_color() && view.bytes == bytes);
    views.fold(own, |features, view| features | view.image_features(info.tiling))
}

unsafe fn image_properties(info: &vk::PhysicalDeviceImageFormatInfo2) -> Option<vk::ImageFormatProperties> {
    let format = Format::of(info.format).filter(|format| !format.image_features(info.tiling).is_empty())?;
    let features = usable_features(format, info);
    let stencil = find::<vk::ImageStencilUsageCreateInfo>(info.p_next);
    let usage = info.usage | stencil.map(|stencil| stencil.stencil_usage).unwrap_or_default();
    let lacks =
        |(bit, needs): &(Usage, &[Features])| usage.contains(*bit) && !needs.iter().any(|&it| features.contains(it));
    let external = find::<vk::PhysicalDeviceExternalImageFormatInfo>(info.p_next);
    let has_residency = info.flags.contains(Create::SPARSE_RESIDENCY);
    if USAGES.iter().any(lacks)
        || info.flags.contains(Create::PROTECTED)
        || has_residency && (info.tiling != vk::ImageTiling::OPTIMAL || tile_extent(format, info.ty, 1).is_none())
        || info.flags & (Create::DISJOINT | Create::ALIAS) == Create::DISJOINT && format.color_planes().next().is_none()
        || format.requires_conversion() && info.ty != vk::ImageType::TYPE_2D
        || info.flags.contains(Create::SPARSE_BINDING) && !scoria_os::CAN_ALIAS_PAGES
        || external.is_some_and(|external| !external::memory_handle_types().contains(external.handle_type))
    {
        return None;
    }
    let ([width, height, depth], max_array_layers) = match info.ty {
        vk::ImageType::TYPE_1D if !format.is_compressed() => ([MAX_EXTENT, 1, 1], MAX_LAYERS),
        vk::ImageType::TYPE_2D => ([MAX_EXTENT, MAX_EXTENT, 1], MAX_LAYERS),
        vk::ImageType::TYPE_3D if format.is_color() => ([MAX_EXTENT_3D; 3], 1),
        _ => return None,
    };
    let multisamples = info.ty == vk::ImageType::TYPE_2D
        && info.tiling == vk::ImageTiling::OPTIMAL
        && !info.flags.intersects(Create::CUBE_COMPATIBLE | Create::SPARSE_RESIDENCY);
    Some(vk::ImageFormatProperties {
        max_extent: vk::Extent3D { width, height, depth },
        max_mip_levels: if format.requires_conversion() { 1 } else { width.ilog2() + 1 },
        max_array_layers,
        sample_counts: if multisamples { format.sample_counts() } else { vk::SampleCountFlags::TYPE_1 },
        max_resource_size: MAX_BYTES,
    })
}

pub unsafe fn sparse_properties(
    info: &vk::PhysicalDeviceSparseImageFormatInfo2,
) -> Option<vk::SparseImageFormatProperties> {
    let vk::PhysicalDeviceSparseImageFormatInfo2 { format, ty, samples, usage, tiling, .. } = *info;
    let flags = Create::SPARSE_BINDING | Create::SPARSE_RESIDENCY;
    _ = image_properties(&vk::PhysicalDeviceImageFormatInfo2 {
        format,
        ty,
        tiling,
        usage,
        flags,
        ..Default::default()
    })?;
    sparse::format_properties(Format::of(format)?, ty, samples.as_raw())
}

pub unsafe fn report_image(
    info: &vk::PhysicalDeviceImageFormatInfo2,
    out: &mut vk::ImageFormatProperties,
) -> VkResult<()> {
    let properties = image_properties(info);
    *out = properties.unwrap_or_default();
    properties.map(drop).ok_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)
}

pub unsafe fn report_image2(
    info: &vk::PhysicalDeviceImageFormatInfo2,
    out: &mut vk::ImageFormatProperties2,
) -> VkResult<()> {
    let asked = find::<vk::PhysicalDeviceExternalImageFormatInfo>(info.p_next);
    if let Some(external) = find_mut::<vk::ExternalImageFormatProperties>(out.p_next) {
        let handle_type = asked.map(|asked| asked.handle_type).unwrap_or_default();
        external.external_memory_properties = external::memory_properties(handle_type);
    }
    if let Some(conversion) = find_mut::<vk::SamplerYcbcrConversionImageFormatProperties>(out.p_next) {
        conversion.combined_image_sampler_descriptor_count = 1;
    }
    if let Some(host_copies) = find_mut::<vk::HostImageCopyDevicePerformanceQueryEXT>(out.p_next) {
        host_copies.optimal_device_access = vk::TRUE;
        host_copies.identical_memory_layout = vk::TRUE;
    }
    report_image(info, &mut out.image_format_properties)
}
