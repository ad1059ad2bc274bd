//! A box of texels in memory.

use crate::span::Span;
use scoria_compiler::abi::sparse::BLOCK_BYTES;
use scoria_format::Format;
use std::array::from_fn;
use std::ops::Deref;

/// Part of one level of one plane. Each of its texels lies in the [`Span`] that it was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Surface(SurfaceLayout);

/// Where the texels of a [`Surface`] lie. It can be read through the surface, but not changed.
///
/// For a compressed format, a texel here is a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SurfaceLayout {
    pub format: &'static Format,
    /// Of the first texel. Until the layout is placed in memory, this is an offset.
    pub address: u64,
    /// The width, the height, and the number of layers or depth slices.
    pub extent: [u32; 3],
    pub samples: u32,
    pub row_pitch: u64,
    pub slice_pitch: u64,
    pub sample_pitch: u64,
    /// With tiles, the address is that of the first texel's tile, and the pitches above hold inside a tile.
    pub tiles: Option<TileGrid>,
}

/// The tiles of an image that may be partly resident.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TileGrid {
    /// The logarithms of a tile's extent.
    pub shifts: [u8; 3],
    /// The place of the surface's first texel in its tile.
    pub origin: [u8; 3],
    /// The blocks from one tile to the next along each axis.
    pub strides: [u32; 3],
}

impl TileGrid {
    /// The offset of a texel's tile, and the texel's place in that.
    fn locate(&self, texel: [u32; 3]) -> (u64, [u32; 3]) {
        let position: [u32; 3] = from_fn(|axis| texel[axis] + u32::from(self.origin[axis]));
        let blocks = |axis: usize| u64::from(position[axis] >> self.shifts[axis]) * u64::from(self.strides[axis]);
        ((0..3).map(blocks).sum::<u64>() * BLOCK_BYTES, from_fn(|axis| position[axis] % (1 << self.shifts[axis])))
    }
}

/// One row of texels in a surface.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub y: u32,
    pub slice: u32,
    pub sample: u32,
}

impl SurfaceLayout {
    /// The address of a texel of the first sample.
    #[inline]
    pub fn address_of(&self, texel: [u32; 3]) -> u64 {
        let (tile, [x, y, slice]) = self.tiles.map_or((0, texel), |tiles| tiles.locate(texel));
        self.address
            + tile
            + u64::from(x) * u64::from(self.format.bytes)
            + u64::from(y) * self.row_pitch
            + u64::from(slice) * self.slice_pitch
    }

    /// How many texels, from this one on along an axis, come before the end of the surface or of a tile.
    #[inline]
    pub fn run_length(&self, axis: usize, start: u32) -> u32 {
        let left = self.extent[axis].saturating_sub(start);
        self.tiles.map_or(left, |TileGrid { shifts, origin, .. }| {
            let side = 1 << shifts[axis];
            left.min(side - (start + u32::from(origin[axis])) % side)
        })
    }

    pub fn is_empty(&self) -> bool {
        self.extent.contains(&0) || self.samples == 0
    }

    pub fn row_bytes(&self) -> usize {
        self.extent[0] as usize * self.format.bytes as usize
    }

    /// The address of the last texel of the last sample, unless there is none. It saturates.
    pub fn last_texel(&self) -> Option<u64> {
        let last = (!self.is_empty()).then(|| self.extent.map(|count| count - 1))?;
        let (tile, [x, y, slice]) = self.tiles.map_or((0, last), |tiles| tiles.locate(last));
        let steps = [
            (x, self.format.bytes.into()),
            (y, self.row_pitch),
            (slice, self.slice_pitch),
            (self.samples - 1, self.sample_pitch),
        ];
        let step =
            |address: u64, (count, pitch): (u32, u64)| address.saturating_add(pitch.saturating_mul(count.into()));
        Some(steps.into_iter().fold(self.address.saturating_add(tile), step))
    }
}

impl Deref for Surface {
    type Target = SurfaceLayout;

    fn deref(&self) -> &SurfaceLayout {
        &self.0
    }
}

impl Surface {
    /// Places a layout, whose address is an offset, in `memory`. `None` if it does not fit.
    pub fn new(memory: Span, layout: SurfaceLayout) -> Option<Surface> {
        // Only in the tiles of an image is the last texel known to be the farthest.
        Surface::of_image(memory, layout).filter(|_| layout.tiles.is_none())
    }

    pub(super) fn of_image(memory: Span, layout: SurfaceLayout) -> Option<Surface> {
        let end = layout.last_texel()?.checked_add(layout.format.bytes.into())?;
        (end <= memory.bytes).then(|| Surface(SurfaceLayout { address: memory.address + layout.address, ..layout }))
    }

    pub fn empty(format: &'static Format) -> Surface {
        let extent = [0; 3];
        Surface(SurfaceLayout {
            format,
            address: 0,
            extent,
            samples: 1,
            row_pitch: 0,
            slice_pitch: 0,
            sample_pitch: 0,
            tiles: None,
        })
    }

    /// A box inside this one, cut to fit.
    pub fn part(&self, offset: [u32; 3], extent: [u32; 3]) -> Surface {
        let offset = from_fn(|axis| offset[axis].min(self.extent[axis]));
        let extent = from_fn(|axis| extent[axis].min(self.extent[axis] - offset[axis]));
        let Some(tiles) = self.tiles else {
            return Surface(SurfaceLayout { address: self.address_of(offset), extent, ..self.0 });
        };
        let (tile, origin) = tiles.locate(offset);
        let tiles = Some(TileGrid { origin: origin.map(|at| at as u8), ..tiles });
        Surface(SurfaceLayout { address: self.address + tile, extent, tiles, ..self.0 })
    }

    /// Cuts surfaces of one extent across an axis, wherever a tile of any of them ends. Gives where each part starts.
    pub fn split<const N: usize>(all: [Surface; N], axis: usize) -> impl Iterator<Item = (u32, [Surface; N])> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let start = next;
            let length = all.iter().map(|surface| surface.run_length(axis, start)).min().filter(|&it| it > 0)?;
            next += length;
            let offset = from_fn(|other| if other == axis { start } else { 0 });
            let extent = from_fn(|other| if other == axis { length } else { u32::MAX });
            Some((start, all.map(|surface| surface.part(offset, extent))))
        })
    }

    /// At most `count` whole slices.
    pub fn slices(&self, first: u32, count: u32) -> Surface {
        self.part([0, 0, first], [u32::MAX, u32::MAX, count])
    }

    pub fn first_sample(&self) -> Surface {
        Surface(SurfaceLayout { samples: 1, ..self.0 })
    }

    /// Each of the samples is the first.
    pub fn replicated(&self, samples: u32) -> Surface {
        Surface(SurfaceLayout { samples, sample_pitch: 0, ..self.0 })
    }

    /// The same bytes in another format, if its texels have the same size.
    pub fn reinterpreted(&self, format: &'static Format) -> Option<Surface> {
        (format.bytes == self.format.bytes).then_some(Surface(SurfaceLayout { format, ..self.0 }))
    }

    /// The texels of a row, up to the end of its first tile if it has tiles. Empty if the surface has no such row.
    #[inline]
    pub fn row(&self, row: Row) -> Span {
        self.row_from(0, row)
    }

    /// The same from column `x` on.
    #[inline]
    pub fn row_from(&self, x: u32, Row { y, slice, sample }: Row) -> Span {
        if x >= self.extent[0] || y >= self.extent[1] || slice >= self.extent[2] || sample >= self.samples {
            return Span::default();
        }
        let address = self.address_of([x, y, slice]) + u64::from(sample) * self.sample_pitch;
        // SAFETY: the texels are part of the span that the surface was made from.
        unsafe { Span::new(address, u64::from(self.run_length(0, x) * self.format.bytes)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ash::vk;

    #[test]
    fn a_surface_never_reaches_outside_its_span() {
        // SAFETY: nothing is read or written.
        let memory = unsafe { Span::new(1000, 44) };
        let format = Format::of(vk::Format::R32_UINT).unwrap();
        let layout = SurfaceLayout { extent: [3, 3, 1], row_pitch: 16, ..*Surface::empty(format) };
        let surface = Surface::new(memory, layout).unwrap();
        assert_eq!(surface.row(Row { y: 2, slice: 0, sample: 0 }), memory.slice(32, 12));
        assert_eq!(surface.row(Row { y: 3, slice: 0, sample: 0 }).bytes, 0);
        assert_eq!(Surface::new(memory, SurfaceLayout { address: 1, ..layout }), None);
        assert_eq!(Surface::new(memory, SurfaceLayout { row_pitch: 1 << 63, ..layout }), None);
        assert_eq!(surface.reinterpreted(Format::of(vk::Format::R32G32_UINT).unwrap()), None);
    }
}
