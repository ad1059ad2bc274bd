//! Reduces the regions of Vulkan's commands to transfers. What lies outside an image is cut off.

use super::Transfer;
use crate::image::{Image, Surface, SurfaceLayout};
use crate::span::Span;
use ash::vk;

/// A box in one level of an image, counted in blocks, with layers as its third axis.
#[derive(Clone, Copy)]
pub(super) struct LevelBox<'a> {
    image: &'a Image,
    level: u32,
    offset: [u32; 3],
    extent: [u32; 3],
}

impl<'a> LevelBox<'a> {
    pub fn new(
        image: &'a Image,
        layers: vk::ImageSubresourceLayers,
        offset: vk::Offset3D,
        extent: vk::Extent3D,
    ) -> Self {
        let (first, count) = if image.info.is_3d() {
            (offset.z as u32, extent.depth)
        } else {
            (layers.base_array_layer, layers.layer_count)
        };
        let format = image.info.format;
        let offset = format.in_blocks([offset.x as u32, offset.y as u32, first]);
        LevelBox {
            image,
            level: layers.mip_level,
            offset,
            extent: format.in_blocks([extent.width, extent.height, count]),
        }
    }

    /// Each level of a range, whole.
    fn levels(image: &'a Image, range: &vk::ImageSubresourceRange) -> impl Iterator<Item = Self> {
        let (first, count) =
            if image.info.is_3d() { (0, u32::MAX) } else { (range.base_array_layer, range.layer_count) };
        let offset = [0, 0, first];
        let extent = [u32::MAX, u32::MAX, count];
        image.info.levels_of(range).map(move |level| LevelBox { image, level, offset, extent })
    }

    pub fn surface(&self, aspect: vk::ImageAspectFlags) -> Surface {
        self.image.surface(aspect, self.level).part(self.offset, self.extent)
    }

    /// Brings the decoded planes of a compressed image up to date.
    fn decodes(self) -> impl Iterator<Item = Transfer> {
        self.image.decoded_parts(self.level, self.offset, self.extent).map(|part| Transfer::Decode(part.into()))
    }
}

/// Both surfaces cut to their common extent, unless their texels differ in size.
fn matched(from: Surface, to: Surface) -> Option<Box<[Surface; 2]>> {
    if from.format.bytes != to.format.bytes {
        log::error!("{:?} cannot be copied to {:?}: their texels differ in size", from.format.vk, to.format.vk);
        return None;
    }
    Some(Box::new([from.part([0; 3], to.extent), to.part([0; 3], from.extent)]))
}

/// The part of a buffer that mirrors `texels`, unless the buffer is too short.
fn in_buffer(buffer: Span, texels: Surface, copy: &vk::BufferImageCopy2) -> Option<Surface> {
    let or_tight = |given, tight| if given == 0 { tight } else { given };
    let [width, height, _] = texels.format.in_blocks([
        or_tight(copy.buffer_row_length, copy.image_extent.width),
        or_tight(copy.buffer_image_height, copy.image_extent.height),
        1,
    ]);
    let buffer = buffer.slice(copy.buffer_offset, vk::WHOLE_SIZE);
    // A pitch that reaches past the buffer is either refused below or never stepped by, and capped it cannot overflow.
    let row_pitch = (u64::from(width) * u64::from(texels.format.bytes)).min(buffer.bytes);
    let slice_pitch = row_pitch.saturating_mul(height.into()).min(buffer.bytes);
    let layout = SurfaceLayout { address: 0, row_pitch, slice_pitch, sample_pitch: 0, tiles: None, ..*texels };
    let needed = layout.last_texel()?.saturating_add(texels.format.bytes.into());
    Surface::new(buffer, layout).or_else(|| {
        log::error!("a copy needs {needed} bytes of a buffer that has only {} after its offset", buffer.bytes);
        None
    })
}

impl Transfer {
    pub fn buffer_to_image(buffer: Span, image: &Image, copy: &vk::BufferImageCopy2) -> Vec<Transfer> {
        let region = LevelBox::new(image, copy.image_subresource, copy.image_offset, copy.image_extent);
        let to = region.surface(copy.image_subresource.aspect_mask);
        let copy = in_buffer(buffer, to, copy).map(|from| Transfer::Copy(Box::new([from, to])));
        copy.into_iter().chain(region.decodes()).collect()
    }

    pub fn image_to_buffer(image: &Image, buffer: Span, copy: &vk::BufferImageCopy2) -> Vec<Transfer> {
        let region = LevelBox::new(image, copy.image_subresource, copy.image_offset, copy.image_extent);
        let from = region.surface(copy.image_subresource.aspect_mask);
        Vec::from_iter(in_buffer(buffer, from, copy).map(|to| Transfer::Copy(Box::new([from, to]))))
    }

    pub fn copy_image(from: &Image, to: &Image, copy: &vk::ImageCopy2) -> Vec<Transfer> {
        if from.info.samples != to.info.samples {
            log::error!("a copy between images needs equal sample counts");
            return Vec::new();
        }
        let source = LevelBox::new(from, copy.src_subresource, copy.src_offset, copy.extent);
        // The extent is in the source's texels, and the blocks correspond one to one.
        let target =
            LevelBox { extent: source.extent, ..LevelBox::new(to, copy.dst_subresource, copy.dst_offset, copy.extent) };
        // Only depth and stencil can be copied together. Any other aspect may go to one of another name.
        let both = [vk::ImageAspectFlags::DEPTH, vk::ImageAspectFlags::STENCIL];
        let aspects = match copy.src_subresource.aspect_mask {
            mask if mask == both[0] | both[1] => Vec::from_iter(from.aspects(mask).map(|aspect| (aspect, aspect))),
            aspect => vec![(aspect, copy.dst_subresource.aspect_mask)],
        };
        aspects
            .into_iter()
            .filter_map(|(from, to)| matched(source.surface(from), target.surface(to)).map(Transfer::Copy))
            .chain(target.decodes())
            .collect()
    }

    /// The first mode is that of colour or depth, and the second that of stencil.
    pub fn resolve_image(
        from: &Image,
        to: &Image,
        resolve: &vk::ImageResolve2,
        modes: [vk::ResolveModeFlags; 2],
    ) -> Vec<Transfer> {
        let source = LevelBox::new(from, resolve.src_subresource, resolve.src_offset, resolve.extent);
        let target = LevelBox::new(to, resolve.dst_subresource, resolve.dst_offset, resolve.extent);
        let resolve_aspect = |aspect| {
            let mode = modes[usize::from(aspect == vk::ImageAspectFlags::STENCIL)];
            let surfaces = matched(source.surface(aspect), target.surface(aspect))?;
            (mode != vk::ResolveModeFlags::NONE).then(|| Transfer::Resolve(surfaces, mode))
        };
        from.aspects(resolve.src_subresource.aspect_mask).filter_map(resolve_aspect).collect()
    }

    /// Decodes the blocks of a compressed image that got them other than by a command.
    pub fn decode_image(image: &Image, range: &vk::ImageSubresourceRange) -> Vec<Transfer> {
        LevelBox::levels(image, range).flat_map(LevelBox::decodes).collect()
    }

    /// `color` is the bits of a `VkClearColorValue`.
    pub fn clear_color(image: &Image, color: [u32; 4], range: &vk::ImageSubresourceRange) -> Vec<Transfer> {
        Transfer::clear(image, range, |_| color)
    }

    pub fn clear_depth_stencil(
        image: &Image,
        value: vk::ClearDepthStencilValue,
        range: &vk::ImageSubresourceRange,
    ) -> Vec<Transfer> {
        Transfer::clear(image, range, |aspect| {
            [if aspect == vk::ImageAspectFlags::DEPTH { value.depth.to_bits() } else { value.stencil }, 0, 0, 0]
        })
    }

    fn clear(
        image: &Image,
        range: &vk::ImageSubresourceRange,
        value: impl Fn(vk::ImageAspectFlags) -> [u32; 4],
    ) -> Vec<Transfer> {
        let clear = |region: LevelBox, aspect| {
            let surface = region.surface(aspect);
            Transfer::Clear(Box::new(surface), surface.format.pack(value(aspect)))
        };
        let levels = |aspect| LevelBox::levels(image, range).map(move |region| clear(region, aspect));
        image.aspects(range.aspect_mask).flat_map(levels).collect()
    }
}
