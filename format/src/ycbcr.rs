//! Formats that keep luma apart from chroma, or at a higher resolution. Green stands for Y′, blue for Cb and red for Cr.

use crate::{Format, FormatKind, Numeric};
use ash::vk;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ycbcr {
    pub packing: Packing,
    /// Of each component.
    pub bits: u32,
    /// Whether two texels share their chroma, across and down.
    pub subsampled: [bool; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    /// One plane, with Y′ Cb Y′ Cr for each two texels.
    LumaFirst,
    /// One plane, with Cb Y′ Cr Y′ for each two texels.
    ChromaFirst,
    /// A plane of Y′, and one of Cb Cr pairs.
    TwoPlanes,
    ThreePlanes,
}

/// Where a component is found: in a channel of a plane that is read as an ordinary format.
#[derive(Clone, Copy, Debug)]
pub struct ComponentSource {
    pub plane: usize,
    pub format: &'static Format,
    pub channel: usize,
}

impl Ycbcr {
    /// The sources of Cr, Y′ and Cb.
    pub fn sources(self) -> [ComponentSource; 3] {
        let source = |plane, channels, channel| ComponentSource { plane, format: self.plain(channels), channel };
        match self.packing {
            Packing::LumaFirst => [source(0, 4, 3), source(0, 2, 0), source(0, 4, 1)],
            Packing::ChromaFirst => [source(0, 4, 2), source(0, 2, 1), source(0, 4, 0)],
            Packing::TwoPlanes => [source(1, 2, 1), source(0, 1, 0), source(1, 2, 0)],
            Packing::ThreePlanes => [source(2, 1, 0), source(0, 1, 0), source(1, 1, 0)],
        }
    }

    pub fn luma(self) -> ComponentSource {
        self.sources()[1]
    }

    /// The ordinary format with this many channels of our width.
    fn plain(self, channels: usize) -> &'static Format {
        let fits = |format: &&Format| {
            format.kind == FormatKind::Color
                && format.numeric == Numeric::Unorm
                && format.channels[..channels].iter().all(|channel| channel.is_some_and(|it| it.bits == self.bits))
                && format.present_channels().count() == channels
        };
        Format::all().iter().find(fits).expect("the table has each width with one, two and four channels")
    }
}

impl Format {
    pub fn ycbcr(&self) -> Option<Ycbcr> {
        if let FormatKind::Ycbcr(ycbcr) = self.kind { Some(ycbcr) } else { None }
    }

    /// The format of each plane of a multi-planar format. Any other has none.
    pub fn color_planes(&self) -> impl Iterator<Item = &'static Format> + use<> {
        let planes = self.ycbcr().map(|ycbcr| {
            let [red, luma, blue] = ycbcr.sources();
            let count = if red.plane == 0 { 0 } else { red.plane + 1 };
            [luma.format, blue.format, red.format].into_iter().take(count)
        });
        planes.into_iter().flatten()
    }

    /// Whether Vulkan allows sampling only through a Y′CbCr conversion, and only 2D images of one level.
    pub fn requires_conversion(&self) -> bool {
        use vk::Format as Name;
        self.ycbcr().is_some()
            || matches!(self.vk, Name::R10X6G10X6B10X6A10X6_UNORM_4PACK16 | Name::R12X4G12X4B12X4A12X4_UNORM_4PACK16)
    }

    /// The width of the components that a Y′CbCr conversion reads, unless the format cannot have one.
    pub fn conversion_bits(&self) -> Option<u32> {
        if let Some(ycbcr) = self.ycbcr() {
            return Some(ycbcr.bits);
        }
        let [red, green, blue, _] = self.channels.map(|channel| channel.map(|channel| channel.bits));
        green.filter(|&bits| self.numeric == Numeric::Unorm && bits >= 8 && red == green && blue == green)
    }
}
