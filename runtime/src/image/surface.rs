//! A box of texels in memory.

use crate::span::Span;
use scoria_format::Format;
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
    pub fn address_of(&self, [x, y, slice]: [u32; 3]) -> u64 {
        self.address
            + u64::from(x) * u64::from(self.format.bytes)
            + u64::from(y) * self.row_pitch
            + u64::from(slice) * self.slice_pitch
    }

    pub fn is_empty(&self) -> bool {
        self.extent.contains(&0) || self.samples == 0
    }

    pub fn row_bytes(&self) -> usize {
        self.extent[0] as usize * self.format.bytes as usize
    }

    /// The address of the last texel of the last sample, unless there is none. It saturates.
    pub fn last_texel(&self) -> Option<u64> {
        let [width, height, slices] = self.extent;
        let axes = [
            (width, self.format.bytes.into()),
            (height, self.row_pitch),
            (slices, self.slice_pitch),
            (self.samples, self.sample_pitch),
        ];
        axes.into_iter().try_fold(self.address, |address, (count, pitch)| {
            Some(address.saturating_add(pitch.saturating_mul(count.checked_sub(1)?.into())))
        })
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
        let end = layout.last_texel()?.checked_add(layout.format.bytes.into())?;
        (end <= memory.bytes).then(|| Surface(SurfaceLayout { address: memory.address + layout.address, ..layout }))
    }

    pub fn empty(format: &'static Format) -> Surface {
        let extent = [0; 3];
        Surface(SurfaceLayout { format, address: 0, extent, samples: 1, row_pitch: 0, slice_pitch: 0, sample_pitch: 0 })
    }

    /// A box inside this one, cut to fit.
    pub fn part(&self, offset: [u32; 3], extent: [u32; 3]) -> Surface {
        let offset = std::array::from_fn(|axis| offset[axis].min(self.extent[axis]));
        let extent = std::array::from_fn(|axis| extent[axis].min(self.extent[axis] - offset[axis]));
        Surface(SurfaceLayout { address: self.address_of(offset), extent, ..self.0 })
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

    /// The texels of a row, without the padding after them. Empty if the surface has no such row.
    #[inline]
    pub fn row(&self, Row { y, slice, sample }: Row) -> Span {
        if y >= self.extent[1] || slice >= self.extent[2] || sample >= self.samples {
            return Span::default();
        }
        let address = self.address_of([0, y, slice]) + u64::from(sample) * self.sample_pitch;
        // SAFETY: the row is part of the span that the surface was made from.
        unsafe { Span::new(address, self.row_bytes() as u64) }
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
