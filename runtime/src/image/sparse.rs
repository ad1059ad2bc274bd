//! Images whose memory is bound block by block, and the tiles of those that may be partly resident.

use super::surface::TileGrid;
use super::{Image, ImageInfo, Plane, Surface, SurfaceLayout};
use crate::sparse::SparseRange;
use ash::vk;
use scoria_compiler::abi::sparse::{BLOCK_BYTES, tile_shifts};
use scoria_compiler::descriptor::ImageDescriptor;
use scoria_format::Format;
use std::array::from_fn;

/// `None` if such an image cannot be partly resident. It must be a single plane that shaders read as it is stored.
pub fn tile_extent(format: &Format, ty: vk::ImageType, samples: u32) -> Option<[u32; 3]> {
    let is_plain = format.is_color() && format.block == [1, 1] && format.ycbcr().is_none();
    let has_tiles = is_plain && format.bytes.is_power_of_two() && ty != vk::ImageType::TYPE_1D && samples == 1;
    has_tiles.then(|| tile_shifts(format.bytes, ty == vk::ImageType::TYPE_3D).map(|shift| 1 << shift))
}

pub(super) fn tiled_layout(format: &'static Format, address: u64, extent: [u32; 3], is_3d: bool) -> SurfaceLayout {
    let shifts = tile_shifts(format.bytes, is_3d);
    let [columns, rows, slices] = from_fn(|axis| extent[axis].div_ceil(1 << shifts[axis]));
    let row_pitch = u64::from(format.bytes) << shifts[0];
    let strides = [1, columns, columns * rows];
    SurfaceLayout {
        format,
        address,
        extent,
        samples: 1,
        row_pitch,
        slice_pitch: row_pitch << shifts[1],
        sample_pitch: u64::from(strides[2]) * u64::from(slices) * BLOCK_BYTES,
        tiles: Some(TileGrid { shifts: shifts.map(|shift| shift as u8), origin: [0; 3], strides }),
    }
}

impl Image {
    pub fn info(&self) -> &ImageInfo {
        &self.info
    }

    pub fn is_sparse(&self) -> bool {
        self.info.flags.contains(vk::ImageCreateFlags::SPARSE_BINDING)
    }

    /// Gives a sparse image its addresses. Each disjoint plane starts a block.
    pub fn reserve(&mut self) -> std::io::Result<()> {
        let is_disjoint = self.info.flags.contains(vk::ImageCreateFlags::DISJOINT);
        let blocks = |plane: &Plane| plane.bytes.next_multiple_of(BLOCK_BYTES);
        let is_stored = |plane: &Plane| plane.decodes.is_none();
        let bytes = self.planes.iter().filter(|plane| is_stored(plane)).map(blocks).sum();
        let range = self.sparse.insert(SparseRange::reserve(bytes)?);
        // SAFETY: Vulkan forbids the use of an image that is destroyed, and until then it holds the range.
        let mut rest = unsafe { range.span() };
        for plane in self.planes.iter_mut().filter(|plane| is_stored(plane)) {
            plane.memory = rest;
            rest = rest.slice(if is_disjoint { blocks(plane) } else { 0 }, vk::WHOLE_SIZE);
        }
        self.reserve_decoded_planes()
    }

    /// The offset and the length of each row of tiles in a box, in the order in which memory is bound to them.
    pub fn rows_of_tiles(
        &self,
        level: vk::ImageSubresource,
        offset: vk::Offset3D,
        extent: vk::Extent3D,
    ) -> Vec<(u64, u64)> {
        let whole = self.surface(level.aspect_mask, level.mip_level);
        let first_slice = if self.info.is_3d() { offset.z as u32 } else { level.array_layer };
        let part =
            whole.part([offset.x as u32, offset.y as u32, first_slice], [extent.width, extent.height, extent.depth]);
        let bytes = Surface::split([part], 0).count() as u64 * BLOCK_BYTES;
        let rows = Surface::split([part], 2).flat_map(|(_, slab)| Surface::split(slab, 1));
        rows.map(|(_, [row])| (row.address - self.planes[0].memory.address, bytes)).collect()
    }

    /// Completes the descriptor of a view whose first level is `first`.
    pub(super) fn with_residency(&self, mut descriptor: ImageDescriptor, first: &Surface) -> ImageDescriptor {
        let Some(tiles) = first.tiles else { return descriptor };
        let memory = self.planes[0].memory;
        let texels = memory.slice(first.address - memory.address, u64::from(descriptor.last_texel) + 1);
        match self.sparse.as_ref().and_then(|range| range.residency_of(texels)) {
            Some((table, _)) => descriptor.set_residency(table, tiles.origin[2].into(), 0),
            None => descriptor = bytemuck::Zeroable::zeroed(),
        }
        descriptor
    }
}
