//! Images and their layout in memory.
//!
//! An image is a few planes: its colour, or its luma and its chroma, or its depth and its stencil, or its compressed
//! blocks and what they decode to. A plane holds its levels one after another, a level its samples, a sample its
//! slices, and a slice its rows. An image that may be partly resident is [stored in tiles](scoria_compiler::abi::sparse).

mod block_cache;
mod block_view;
mod decode;
mod decoded;
mod s3tc;
mod sampler;
mod sparse;
mod surface;
mod view;
mod ycbcr;

pub(crate) use block_cache::BlockCache;
pub use block_view::BlockView;
pub use decoded::DecodedPart;
pub use sampler::{Sampler, SamplerInfo};
pub use sparse::tile_extent;
pub use surface::{Row, Surface, SurfaceLayout};
pub use view::{BufferView, ImageView, ViewInfo};

use crate::span::Span;
use crate::sparse::SparseRange;
use arrayvec::ArrayVec;
use ash::vk;
use decoded::DecodedImage;
use scoria_compiler::ir::Window;
use scoria_format::Format;
use scoria_os::Pages;
use std::io;
use std::ops::Range;
use std::sync::Arc;

/// Compiled code addresses a plane with signed 32-bit offsets.
pub const MAX_BYTES: u64 = 1 << 31;
/// What an image's address must be a multiple of.
pub const ALIGNMENT: u64 = 64;
pub const MAX_EXTENT: u32 = 16384;
pub const MAX_EXTENT_3D: u32 = 4096;
pub const MAX_LAYERS: u32 = 2048;
pub const MAX_TEXEL_BUFFER_ELEMENTS: u32 = 1 << 27;

/// Rows from this length on are padded by a cache line, or those of a power of two would all share a few cache sets.
const LONG_ROW: u64 = 1024;

#[derive(Clone, Copy, Debug)]
pub struct ImageInfo {
    pub ty: vk::ImageType,
    pub format: &'static Format,
    pub extent: vk::Extent3D,
    pub levels: u32,
    pub layers: u32,
    pub samples: u32,
    pub tiling: vk::ImageTiling,
    pub flags: vk::ImageCreateFlags,
    pub usage: vk::ImageUsageFlags,
}

#[derive(Clone, Debug)]
pub struct Image {
    pub(crate) info: ImageInfo,
    planes: ArrayVec<Plane, 3>,
    /// For each plane after the first, once a compressed image is bound. Those planes lie outside its memory.
    decoded: ArrayVec<Arc<DecodedImage>, 2>,
    bytes: u64,
    pub sparse: Option<SparseRange>,
}

#[derive(Debug, thiserror::Error)]
pub enum BindError {
    #[error("it needs {needed} bytes, and its memory has only {available} after the offset")]
    TooLittleMemory { needed: u64, available: u64 },
    #[error("there are no addresses for its decoded texels: {0}")]
    NoAddresses(#[from] io::Error),
}

#[derive(Clone, Copy, Debug)]
struct Plane {
    format: &'static Format,
    /// The compressed format whose texels this plane holds.
    decodes: Option<&'static Format>,
    /// Whether the plane has half the image's texels, across and down.
    subsampled: [bool; 2],
    /// In `memory`.
    offset: u64,
    bytes: u64,
    row_padding: u64,
    /// That of the image, or the plane's own if the image is disjoint. Empty until it is bound.
    memory: Span,
}

impl ImageInfo {
    /// The width, the height, and the depth or the number of layers.
    pub fn level_extent(&self, level: u32) -> [u32; 3] {
        let minify = |size: u32| size.checked_shr(level).unwrap_or(0).max(1);
        let slices = if self.is_3d() { minify(self.extent.depth) } else { self.layers };
        [minify(self.extent.width), minify(self.extent.height), slices]
    }

    pub fn is_3d(&self) -> bool {
        self.ty == vk::ImageType::TYPE_3D
    }

    pub fn has_residency(&self) -> bool {
        self.flags.contains(vk::ImageCreateFlags::SPARSE_RESIDENCY)
    }

    /// The levels of a range that the image has.
    pub fn levels_of(&self, range: &vk::ImageSubresourceRange) -> Range<u32> {
        range.base_mip_level..range.base_mip_level.saturating_add(range.level_count).min(self.levels)
    }

    fn is_within_limits(&self) -> bool {
        let vk::Extent3D { width, height, depth } = self.extent;
        [(width, MAX_EXTENT), (height, MAX_EXTENT), (depth, MAX_EXTENT_3D), (self.layers, MAX_LAYERS)]
            .into_iter()
            .chain([(self.levels, MAX_EXTENT.ilog2() + 1), (self.samples, 8)])
            .all(|(value, most)| (1..=most).contains(&value))
            && (!self.has_residency() || tile_extent(self.format, self.ty, self.samples).is_some())
    }

    /// The format of each plane, and the compressed format that it decodes.
    fn planes(&self) -> ArrayVec<(&'static Format, Option<&'static Format>), 3> {
        let format = self.format;
        if !format.is_color() {
            return format.depth().into_iter().chain(format.stencil()).map(|plane| (plane, None)).collect();
        }
        if format.color_planes().next().is_some() {
            return format.color_planes().map(|plane| (plane, None)).collect();
        }
        let is_read = self.usage.intersects(vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_SRC);
        let decoding = Some(format).filter(|format| format.is_compressed() && is_read);
        let alternate = decoding.and_then(Format::alternate_decoding);
        let alternate = alternate.filter(|_| self.flags.contains(vk::ImageCreateFlags::MUTABLE_FORMAT));
        let decoded = decoding.into_iter().chain(alternate).map(|blocks| (blocks.decoded(), Some(blocks)));
        std::iter::once((format, None)).chain(decoded).collect()
    }
}

impl Plane {
    /// In blocks.
    fn level_extent(&self, info: &ImageInfo, level: u32) -> [u32; 3] {
        let [width, height, slices] = info.level_extent(level);
        let [across, down] = self.subsampled.map(|is_halved| 1 + u32::from(is_halved));
        self.format.in_blocks([width.div_ceil(across), height.div_ceil(down), slices])
    }

    fn bind(&mut self, memory: Span) -> Result<(), BindError> {
        let needed = self.offset + self.bytes;
        if memory.bytes < needed {
            return Err(BindError::TooLittleMemory { needed, available: memory.bytes });
        }
        self.memory = memory;
        Ok(())
    }

    /// Every level in turn, with addresses that count from the start of the plane's memory.
    fn levels(self, info: &ImageInfo) -> impl Iterator<Item = SurfaceLayout> {
        let mut next = self.offset;
        (0..info.levels).map(move |level| {
            let extent = self.level_extent(info, level);
            let layout = match info.has_residency() {
                true => sparse::tiled_layout(self.format, next, extent, info.is_3d()),
                false => self.linear_layout(next, extent, info.samples),
            };
            next += (layout.sample_pitch * u64::from(info.samples)).next_multiple_of(ALIGNMENT);
            layout
        })
    }

    fn linear_layout(&self, address: u64, extent: [u32; 3], samples: u32) -> SurfaceLayout {
        let format = self.format;
        let row_pitch = u64::from(extent[0] * format.bytes) + self.row_padding;
        let slice_pitch = row_pitch * u64::from(extent[1]);
        let sample_pitch = slice_pitch * u64::from(extent[2]);
        SurfaceLayout { format, address, extent, samples, row_pitch, slice_pitch, sample_pitch, tiles: None }
    }
}

impl Image {
    /// `None` if the image is past the limits above.
    pub fn new(info: &ImageInfo) -> Option<Image> {
        if !info.is_within_limits() {
            return None;
        }
        let mut image =
            Image { info: *info, planes: ArrayVec::new(), decoded: ArrayVec::new(), bytes: 0, sparse: None };
        for (format, decodes) in info.planes() {
            let chroma = info.format.ycbcr().filter(|_| !image.planes.is_empty());
            let is_disjoint = info.flags.contains(vk::ImageCreateFlags::DISJOINT) && chroma.is_some();
            let mut plane = Plane {
                format,
                decodes,
                subsampled: chroma.map_or([false; 2], |ycbcr| ycbcr.subsampled),
                offset: if is_disjoint || decodes.is_some() { 0 } else { image.bytes },
                bytes: 0,
                row_padding: 0,
                memory: Span::default(),
            };
            let row = u64::from(plane.level_extent(info, 0)[0] * format.bytes);
            if row >= LONG_ROW && info.tiling == vk::ImageTiling::OPTIMAL {
                plane.row_padding = ALIGNMENT;
            }
            let last = plane.levels(info).last()?;
            let end = last.address + last.sample_pitch * u64::from(info.samples);
            if end - plane.offset > MAX_BYTES {
                return None;
            }
            // Filters load the texels to the right of and below a texel even where the plane has none, and give them no
            // weight. So a row, three texels and a window past the plane must be readable, unless it is in tiles.
            let overreach = row + plane.row_padding + u64::from(3 * format.bytes + Window::MOST_BYTES);
            let readable_end = if info.has_residency() { end } else { end + overreach };
            plane.bytes = readable_end.next_multiple_of(ALIGNMENT) - plane.offset;
            image.bytes += if decodes.is_some() { 0 } else { plane.bytes };
            image.planes.push(plane);
        }
        Some(image)
    }

    /// The memory that the image needs.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Until this has succeeded, the image's surfaces are empty.
    pub fn bind(&mut self, memory: Span) -> Result<(), BindError> {
        // The last plane reaches farthest, so a failure binds none.
        self.planes
            .iter_mut()
            .rev()
            .filter(|plane| plane.decodes.is_none())
            .try_for_each(|plane| plane.bind(memory))?;
        Ok(self.reserve_decoded_planes()?)
    }

    fn reserve_decoded_planes(&mut self) -> io::Result<()> {
        let sees_all_writes =
            !self.info.flags.intersects(vk::ImageCreateFlags::ALIAS | vk::ImageCreateFlags::SPARSE_BINDING);
        self.decoded.clear();
        for index in 0..self.planes.len() {
            let Some(format) = self.planes[index].decodes else { continue };
            let pages = Pages::reserve(self.planes[index].bytes as usize)?;
            // SAFETY: Vulkan forbids the use of an image that is destroyed, and until then it holds the pages.
            self.planes[index].memory = unsafe { Span::new(pages.as_ptr() as u64, pages.bytes() as u64) };
            let pair = |level| {
                let blocks = self.level(self.planes[0], level);
                [blocks.reinterpreted(format).unwrap_or(blocks), self.level(self.planes[index], level)]
            };
            let levels = (0..self.info.levels).map(pair).collect();
            self.decoded.push(DecodedImage::new(levels, pages, sees_all_writes).into());
        }
        Ok(())
    }

    /// The memory that one plane of a disjoint image needs.
    pub fn plane_bytes(&self, aspect: vk::ImageAspectFlags) -> u64 {
        self.plane(aspect).bytes
    }

    pub fn bind_plane(&mut self, aspect: vk::ImageAspectFlags, memory: Span) -> Result<(), BindError> {
        let index = self.plane_index(aspect);
        self.planes[index].bind(memory)
    }

    /// All slices of a level, as they are stored. Of depth and stencil together, the depth.
    pub fn surface(&self, aspect: vk::ImageAspectFlags, level: u32) -> Surface {
        self.level(self.plane(aspect), level)
    }

    pub fn subresource_layout(&self, subresource: vk::ImageSubresource) -> vk::SubresourceLayout {
        let level = self.layout(self.plane(subresource.aspect_mask), subresource.mip_level);
        vk::SubresourceLayout {
            offset: level.address + level.slice_pitch * u64::from(subresource.array_layer),
            size: if self.info.is_3d() { level.sample_pitch } else { level.slice_pitch },
            row_pitch: level.row_pitch,
            array_pitch: level.slice_pitch,
            depth_pitch: level.slice_pitch,
        }
    }

    /// The aspects among `mask` that the image has, one at a time.
    pub(crate) fn aspects(&self, mask: vk::ImageAspectFlags) -> impl Iterator<Item = vk::ImageAspectFlags> + use<> {
        let present = mask & self.info.format.aspects();
        [vk::ImageAspectFlags::COLOR, vk::ImageAspectFlags::DEPTH, vk::ImageAspectFlags::STENCIL]
            .into_iter()
            .filter(move |&aspect| present.contains(aspect))
    }

    /// A box, counted in blocks, in each decoded plane.
    pub(crate) fn decoded_parts(
        &self,
        level: u32,
        offset: [u32; 3],
        extent: [u32; 3],
    ) -> impl Iterator<Item = DecodedPart> {
        self.decoded.iter().filter_map(move |decoded| decoded.part(level, offset, extent))
    }

    fn decoded_image(&self, plane: Plane) -> Option<&Arc<DecodedImage>> {
        self.planes[1..]
            .iter()
            .zip(&self.decoded)
            .find_map(|(own, decoded)| (own.decodes == plane.decodes).then_some(decoded))
    }

    fn plane(&self, aspect: vk::ImageAspectFlags) -> Plane {
        self.planes[self.plane_index(aspect)]
    }

    fn plane_index(&self, aspect: vk::ImageAspectFlags) -> usize {
        let last = self.planes.len() - 1;
        match aspect {
            vk::ImageAspectFlags::STENCIL | vk::ImageAspectFlags::PLANE_2 => last,
            vk::ImageAspectFlags::PLANE_1 => last.min(1),
            _ => 0,
        }
    }

    /// A level past the last gives the last.
    fn layout(&self, plane: Plane, level: u32) -> SurfaceLayout {
        plane.levels(&self.info).take(level as usize + 1).last().expect("an image has a level")
    }

    fn level(&self, plane: Plane, level: u32) -> Surface {
        Surface::of_image(plane.memory, self.layout(plane, level)).unwrap_or(Surface::empty(plane.format))
    }
}
