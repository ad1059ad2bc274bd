//! Views of images and of buffers.

use super::{BlockView, Image, MAX_TEXEL_BUFFER_ELEMENTS, Plane, Surface};
use crate::span::Span;
use ash::vk;
use bytemuck::Zeroable;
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
    pub blocks: Option<Arc<BlockView>>,
}

impl ImageView {
    /// A view of an image that is not bound has no texels.
    pub fn new(image: &Image, info: &ViewInfo) -> ImageView {
        let attachment = |aspect| {
            let plane = image.aspects(aspect).next().map(|aspect| image.plane(aspect))?;
            Some(info.level(image, plane, info.range.base_mip_level))
        };
        let plane = info.sampled_plane(image);
        let first = info.level(image, plane, info.range.base_mip_level);
        let mut descriptor = info.descriptor(image, plane, first).unwrap_or_else(ImageDescriptor::zeroed);
        let blocks = BlockView::new(image, info);
        if let Some(blocks) = &blocks {
            descriptor.flag_writes_at(blocks.flag_address());
        }
        ImageView {
            format: info.format,
            extent: first.extent,
            samples: first.samples,
            color: attachment(vk::ImageAspectFlags::COLOR),
            depth: attachment(vk::ImageAspectFlags::DEPTH),
            stencil: attachment(vk::ImageAspectFlags::STENCIL),
            descriptor,
            blocks,
        }
    }
}

impl ViewInfo {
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
        descriptor.key = ImageKey::image(first.format, self.decoded_components(), descriptor.levels);
        (descriptor.levels > 0 && !first.format.is_compressed()).then_some(descriptor)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BufferView {
    pub descriptor: ImageDescriptor,
}

impl BufferView {
    pub fn new(span: Span, format: &Format) -> BufferView {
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
        }
        BufferView { descriptor }
    }
}
