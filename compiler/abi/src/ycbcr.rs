//! What compiled code knows of a view with a Y′CbCr conversion.

use ash::vk;
use bytemuck::{Pod, Zeroable};

/// A sampler and its view have the same conversion, so code takes it from the view's key alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conversion {
    pub model: vk::SamplerYcbcrModelConversion,
    pub narrow_range: bool,
    /// Across and down, whether a chroma sample lies on the first of its two texels, and not between them.
    pub cosited: [bool; 2],
    pub linear_chroma: bool,
}

impl Conversion {
    /// Zero for the conversion that changes nothing.
    pub(crate) fn pack(self) -> u8 {
        let flags = [self.narrow_range, self.cosited[0], self.cosited[1], self.linear_chroma];
        flags.into_iter().rfold(self.model.as_raw() as u8, |packed, flag| packed << 1 | u8::from(flag))
    }

    pub(crate) fn unpack(packed: u8) -> Conversion {
        let flag = |bit: u8| packed >> bit & 1 != 0;
        Conversion {
            model: vk::SamplerYcbcrModelConversion::from_raw((packed >> 4).into()),
            narrow_range: flag(0),
            cosited: [flag(1), flag(2)],
            linear_chroma: flag(3),
        }
    }
}

/// Where the texels of Cr or Cb lie. The members mean what they do in an image's descriptor, which describes the luma.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ChromaPlane {
    pub address: u64,
    pub extent: [u32; 3],
    pub row_padding: u32,
    pub last_texel: u32,
    pub padding: u32,
}
