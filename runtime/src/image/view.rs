//! Views of images and of buffers.

use super::{BlockView, Image, MAX_TEXEL_BUFFER_ELEMENTS, Plane, Surface, ycbcr};
use crate::span::Span;
use crate::sparse::SparseBuffers;
use ash::vk;
use bytemuck::Zeroable;
use scoria_compiler::abi::ycbcr::Conversion;
use scoria_compiler::descriptor::{ImageDescriptor, ImageKey};
use scoria_format::Format;
use std::sync::Arc;

#[derive(Clone, Copy, Debug)]
pub struct ViewInfo {
    pub ty: vk::ImageViewType,
    pub format: &'static Format,
    pub components: vk::ComponentMapping,
    /// The counts may be `vk::REMAINING_*`.
    pub range: vk::ImageSubresourceRange,
    pub conversion: Conversion,
    /// The finest level that may be read, counted from the image's first.
    pub min_lod: f32,
    /// The first of the depth slices that the view shows as a storage image, and their number.
    pub storage_slices: Option<(u32, u32)>,
}

#[derive(Clone)]
pub struct ImageView {
    pub format: &'static Format,
    /// Of the view's first level: the width, the height, and the number of layers or depth slices.
    pub extent: [u32; 3],
    pub samples: u32,
    /// The first level as an attachment, which has every aspect of its format whatever the view selects.
    pub color: Option<Surface>,
    pub depth: Option<Surface>,
    pub stencil: Option<Surface>,
    pub descriptor: ImageDescriptor,
    /// What stands in its place for a storage image.
    pub storage_descriptor: ImageDescriptor,
    pub blocks: Option<Arc<BlockView>>,
}

impl ImageView {
    /// A view of an image that is not bound has no texels.
    pub fn new(image: &Image, info: &ViewInfo) -> ImageView {
        let attachment = |aspect| {
            let selected = if aspect == vk::ImageAspectFlags::COLOR { info.range.aspect_mask } else { aspect };
            let plane = image.aspects(aspect).next().map(|_| image.plane(selected))?;
            Some(info.level(image, plane, info.range.base_mip_level))
        };
        let plane = info.sampled_plane(image);
        let first = info.level(image, plane, info.range.base_mip_level);
        let descriptor = match info.format.ycbcr() {
            Some(_) => ycbcr::descriptor(image, info),
            None => info.descriptor(image, plane, first),
        };
        let mut descriptor = descriptor.unwrap_or_else(ImageDescriptor::zeroed);
        let blocks = BlockView::new(image, info);
        if let Some(blocks) = &blocks {
            descriptor.flag_writes_at(blocks.flag_address());
        }
        let storage_descriptor = match info.storage_slices {
            Some((slice, count)) => narrowed(image, descriptor, first.slices(slice, count)),
            None => descriptor,
        };
        let min_lod = info.min_lod - info.range.base_mip_level as f32;
        if min_lod > 0.0 && descriptor.levels > 1 {
            descriptor.clamp_lod(min_lod.min((descriptor.levels - 1) as f32));
        }
        ImageView {
            format: info.format,
            extent: first.extent,
            samples: first.samples,
            color: attachment(vk::ImageAspectFlags::COLOR),
            depth: attachment(vk::ImageAspectFlags::DEPTH),
            stencil: attachment(vk::ImageAspectFlags::STENCIL),
            descriptor,
            storage_descriptor,
            blocks,
        }
    }
}

/// A descriptor of some slices of its first level.
fn narrowed(image: &Image, whole: ImageDescriptor, slices: Surface) -> ImageDescriptor {
    match slices
        .last_texel()
        .filter(|_| whole.levels == 1 && whole.key.format() == Some(slices.format) && slices.format.block == [1, 1])
    {
        Some(last) => {
            let last_texel = (last - slices.address) as u32;
            let descriptor = ImageDescriptor { address: slices.address, extent: slices.extent, last_texel, ..whole };
            image.with_residency(descriptor, &slices)
        }
        None => ImageDescriptor::zeroed(),
    }
}

impl ViewInfo {
    /// A view that changes no component.
    pub fn new(ty: vk::ImageViewType, format: &'static Format, range: vk::ImageSubresourceRange) -> ViewInfo {
        ViewInfo {
            ty,
            format,
            components: vk::ComponentMapping::default(),
            range,
            conversion: Conversion::default(),
            min_lod: 0.0,
            storage_slices: None,
        }
    }

    fn sampled_plane(&self, image: &Image) -> Plane {
        let decodes_alike = |blocks| self.format.is_compressed() && self.format.decodes_like(blocks);
        let decoded = image.planes.iter().find(|plane| plane.decodes.is_some_and(decodes_alike));
        decoded.copied().unwrap_or_else(|| image.plane(self.range.aspect_mask))
    }

    /// The view's slices of a level, in the view's format if that has the plane's size.
    fn level(&self, image: &Image, plane: Plane, level: u32) -> Surface {
        let mut surface = image.level(plane, level);
        let format = if plane.decodes.is_some() { self.format.decoded() } else { self.format };
        if format.is_color() {
            surface = surface.reinterpreted(format).unwrap_or(surface);
        }
        match self.ty {
            vk::ImageViewType::TYPE_3D => surface,
            _ => surface.slices(self.range.base_array_layer, self.range.layer_count),
        }
    }

    /// A compressed format without alpha decodes to texels that have it. Alpha is swizzled to one, since the format must
    /// read as opaque even where a border colour is not.
    fn decoded_components(&self) -> vk::ComponentMapping {
        use vk::ComponentSwizzle as Source;
        let vk::ComponentMapping { r, g, b, a } = self.components;
        let [r, g, b, a] = [r, g, b, if a == Source::IDENTITY { Source::A } else { a }]
            .map(|source| if source == Source::A && self.format.has_opaque_blocks() { Source::ONE } else { source });
        vk::ComponentMapping { r, g, b, a }
    }

    fn descriptor(&self, image: &Image, plane: Plane, first: Surface) -> Option<ImageDescriptor> {
        let mut descriptor = ImageDescriptor {
            address: first.address,
            extent: first.extent,
            samples: first.samples,
            sample_pitch: first.sample_pitch as u32,
            row_padding: plane.row_padding as u32,
            ..ImageDescriptor::zeroed()
        };
        // Shaders halve a view's extent to find each next level. That is wrong for a view of whole blocks, and for a 2D
        // view of a 3D image's slices, so those have only their first level.
        let reinterprets = plane.format.is_compressed() || image.info.is_3d() && self.ty != vk::ImageViewType::TYPE_3D;
        for level in image.info.levels_of(&self.range).take(if reinterprets { 1 } else { usize::MAX }) {
            let surface = self.level(image, plane, level);
            descriptor.last_texel = (surface.last_texel()? - first.address) as u32;
            descriptor.level_offsets[descriptor.levels as usize] = (surface.address - first.address) as u32;
            descriptor.levels += 1;
        }
        descriptor.key = ImageKey::image(first.format, self.decoded_components(), descriptor.levels)
            .with_conversion(self.conversion);
        if let Some(decoded) = image.decoded_image(plane) {
            let first_slice = if self.ty == vk::ImageViewType::TYPE_3D { 0 } else { self.range.base_array_layer };
            descriptor.set_compressed(
                Arc::as_ptr(decoded) as u64,
                first_slice as u16,
                self.range.base_mip_level as u16,
            );
        }
        (descriptor.levels > 0 && first.format.block == [1, 1]).then(|| image.with_residency(descriptor, &first))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BufferView {
    pub descriptor: ImageDescriptor,
}

impl BufferView {
    pub fn new(span: Span, format: &Format, sparse: &SparseBuffers) -> BufferView {
        let elements = (span.bytes / u64::from(format.bytes)).min(MAX_TEXEL_BUFFER_ELEMENTS.into()) as u32;
        let mut descriptor = ImageDescriptor::zeroed();
        if elements > 0 && !format.buffer_features().is_empty() {
            descriptor = ImageDescriptor {
                address: span.address,
                key: ImageKey::buffer(format),
                extent: [elements, 1, 1],
                levels: 1,
                samples: 1,
                last_texel: (elements - 1) * format.bytes,
                ..descriptor
            };
            if let Some((table, start_in_block)) = sparse.residency_of(span) {
                descriptor.set_residency(table, 0, start_in_block);
            }
        }
        BufferView { descriptor }
    }
}
