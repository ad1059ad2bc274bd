//! A box of texels in memory.

use scoria_format::Format;

/// Part of one level of one plane. For a compressed format, a texel here is a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Surface {
    pub format: &'static Format,
    pub address: u64,
    /// The width, the height, and the number of layers or depth slices.
    pub extent: [u32; 3],
    pub samples: u32,
    pub row_pitch: u64,
    pub slice_pitch: u64,
    pub sample_pitch: u64,
}

impl Surface {
    /// The address of a texel of the first sample.
    pub fn address_of(&self, [x, y, slice]: [u32; 3]) -> u64 {
        self.address
            + u64::from(x) * u64::from(self.format.bytes)
            + u64::from(y) * self.row_pitch
            + u64::from(slice) * self.slice_pitch
    }

    /// A box inside this one, cut to fit.
    pub fn part(&self, offset: [u32; 3], extent: [u32; 3]) -> Surface {
        let offset = std::array::from_fn(|axis| offset[axis].min(self.extent[axis]));
        let extent = std::array::from_fn(|axis| extent[axis].min(self.extent[axis] - offset[axis]));
        Surface { address: self.address_of(offset), extent, ..*self }
    }

    /// At most `count` whole slices.
    pub fn slices(&self, first: u32, count: u32) -> Surface {
        self.part([0, 0, first], [u32::MAX, u32::MAX, count])
    }

    pub fn is_empty(&self) -> bool {
        self.extent.contains(&0)
    }

    pub fn row_bytes(&self) -> usize {
        self.extent[0] as usize * self.format.bytes as usize
    }

    /// The address of the last texel of the last sample, unless the surface is empty.
    pub fn last_texel(&self) -> Option<u64> {
        let last_sample = u64::from(self.samples - 1) * self.sample_pitch;
        (!self.is_empty()).then(|| self.address_of(self.extent.map(|size| size - 1)) + last_sample)
    }
}
