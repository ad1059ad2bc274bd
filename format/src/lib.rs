//! The one table that describes each Vulkan format. Features, texel code, copies and clears all derive from it.

mod compressed;
mod features;
mod pack;
mod resolve;
mod table;
mod ycbcr;

pub use compressed::MAX_DECODED_BYTES;
pub use features::SAMPLE_COUNTS;
pub use pack::Texel;
pub use ycbcr::{ComponentSource, Packing, Ycbcr};

use ash::vk;

/// How the bits of a channel stand for a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numeric {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    /// Five bits of exponent and no sign.
    Ufloat,
    Sfloat,
    /// Alpha is plain `Unorm`.
    Srgb,
}

impl Numeric {
    /// Whether shaders see integers rather than floats.
    pub fn is_integer(self) -> bool {
        matches!(self, Numeric::Uint | Numeric::Sint)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Numeric::Snorm | Numeric::Sscaled | Numeric::Sint | Numeric::Sfloat)
    }

    pub fn is_normalized(self) -> bool {
        matches!(self, Numeric::Unorm | Numeric::Snorm | Numeric::Srgb)
    }
}

/// A run of bits in a little-endian texel. It never crosses a 32-bit word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channel {
    pub offset: u32,
    pub bits: u32,
}

impl Channel {
    /// The 32-bit word that holds the channel.
    pub fn word(self) -> usize {
        (self.offset / 32) as usize
    }

    /// The place of the lowest bit in that word.
    pub fn shift(self) -> u32 {
        self.offset % 32
    }

    /// Every bit of the channel, from bit zero on.
    pub fn ones(self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FormatKind {
    Color,
    /// Three mantissas, and their exponent in the top five bits.
    SharedExponent,
    /// The depth is the first channel.
    Depth,
    /// The stencil is the first channel.
    Stencil,
    /// Two planes: one of this depth format, and one of `S8_UINT`.
    DepthStencil(vk::Format),
    /// Blocks that decode to texels of this format.
    Compressed(Codec, vk::Format),
    Ycbcr(Ycbcr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Codec {
    Bc1Opaque,
    Bc1,
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc6,
    Bc7,
    Etc2Opaque,
    Etc2PunchThrough,
    Etc2Alpha,
    EacRed,
    EacRedGreen,
    Astc,
}

#[derive(Debug)]
pub struct Format {
    pub vk: vk::Format,
    pub kind: FormatKind,
    /// For depth and stencil together, that of the depth.
    pub numeric: Numeric,
    /// The size of a texel, or of a compressed block.
    pub bytes: u32,
    /// The texels across and down a block.
    pub block: [u32; 2],
    /// Red, green, blue and alpha. Compressed formats and those of Y′CbCr or of two planes have none.
    pub channels: [Option<Channel>; 4],
}

impl PartialEq for Format {
    fn eq(&self, other: &Format) -> bool {
        self.vk == other.vk
    }
}

impl Eq for Format {}

impl std::hash::Hash for Format {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.vk.hash(state);
    }
}

impl Format {
    /// `None` for `UNDEFINED`, and for a format that the driver lacks.
    pub fn of(format: vk::Format) -> Option<&'static Format> {
        let index = table::FORMATS.binary_search_by_key(&format, |entry| entry.vk).ok()?;
        Some(&table::FORMATS[index])
    }

    pub fn all() -> &'static [Format] {
        table::FORMATS
    }

    /// A small number that stands for the format. It is never zero.
    pub fn id(&self) -> u8 {
        table::FORMATS.partition_point(|entry| entry.vk <= self.vk) as u8
    }

    pub fn from_id(id: u8) -> Option<&'static Format> {
        table::FORMATS.get(usize::from(id).checked_sub(1)?)
    }

    pub fn aspects(&self) -> vk::ImageAspectFlags {
        match self.kind {
            FormatKind::Color | FormatKind::SharedExponent | FormatKind::Compressed(..) | FormatKind::Ycbcr(_) => {
                vk::ImageAspectFlags::COLOR
            }
            FormatKind::Depth => vk::ImageAspectFlags::DEPTH,
            FormatKind::Stencil => vk::ImageAspectFlags::STENCIL,
            FormatKind::DepthStencil(_) => vk::ImageAspectFlags::DEPTH | vk::ImageAspectFlags::STENCIL,
        }
    }

    pub fn is_color(&self) -> bool {
        self.aspects() == vk::ImageAspectFlags::COLOR
    }

    pub fn is_compressed(&self) -> bool {
        matches!(self.kind, FormatKind::Compressed(..))
    }

    /// The format of the depth plane: `D16_UNORM`, `X8_D24_UNORM_PACK32` or `D32_SFLOAT`.
    pub fn depth(&'static self) -> Option<&'static Format> {
        match self.kind {
            FormatKind::Depth => Some(self),
            FormatKind::DepthStencil(depth) => Format::of(depth),
            _ => None,
        }
    }

    /// The format of the stencil plane: `S8_UINT`.
    pub fn stencil(&self) -> Option<&'static Format> {
        Format::of(vk::Format::S8_UINT).filter(|_| self.aspects().contains(vk::ImageAspectFlags::STENCIL))
    }

    /// The format of the plane that holds an aspect. Of depth and stencil together, the depth's.
    pub fn plane(&'static self, aspect: vk::ImageAspectFlags) -> &'static Format {
        let plane = if aspect == vk::ImageAspectFlags::STENCIL { self.stencil() } else { self.depth() };
        plane.unwrap_or(self)
    }

    /// The format that samplers see: this one, unless it is compressed.
    pub fn decoded(&'static self) -> &'static Format {
        match self.kind {
            FormatKind::Compressed(_, decoded) => Format::of(decoded).expect("blocks decode to a format of the table"),
            _ => self,
        }
    }

    /// Whether two compressed formats can share one decoding of their blocks.
    pub fn decodes_like(&'static self, other: &'static Format) -> bool {
        self.numeric.is_signed() == other.numeric.is_signed() && self.decoded().bytes == other.decoded().bytes
    }

    /// The other compressed format that a view may read these blocks as, if it decodes them differently.
    pub fn alternate_decoding(&'static self) -> Option<&'static Format> {
        let FormatKind::Compressed(codec, _) = self.kind else { return None };
        Format::all().iter().find(|other| {
            matches!(other.kind, FormatKind::Compressed(other, _) if other == codec)
                && other.block == self.block
                && !self.decodes_like(other)
        })
    }

    /// The blocks that cover an extent.
    pub fn in_blocks(&self, [width, height, slices]: [u32; 3]) -> [u32; 3] {
        [width.div_ceil(self.block[0]), height.div_ceil(self.block[1]), slices]
    }

    /// How one component is stored.
    pub fn numeric_of(&self, component: usize) -> Numeric {
        if self.numeric == Numeric::Srgb && component == 3 { Numeric::Unorm } else { self.numeric }
    }

    /// The number of 32-bit words that a texel takes, the last perhaps in part.
    pub fn words(&self) -> usize {
        self.bytes.div_ceil(4) as usize
    }

    /// The bits of each word that hold the chosen components.
    pub fn word_masks(&self, components: vk::ColorComponentFlags) -> [u32; 4] {
        let mut masks = [0; 4];
        for (component, channel) in self.present_channels() {
            if components.as_raw() >> component & 1 != 0 {
                masks[channel.word()] |= channel.ones() << channel.shift();
            }
        }
        masks
    }

    /// The channels that the format has, each with the index of its component.
    pub fn present_channels(&self) -> impl Iterator<Item = (usize, Channel)> + use<> {
        self.channels.into_iter().enumerate().filter_map(|(component, channel)| Some((component, channel?)))
    }

    /// Whether every channel is one byte of `Unorm`, and a texel fits one word.
    pub fn is_unorm8(&self) -> bool {
        self.numeric == Numeric::Unorm
            && self.kind == FormatKind::Color
            && self.present_channels().all(|(_, channel)| channel.bits == 8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_sorted_and_ids_round_trip() {
        assert!(Format::all().is_sorted_by_key(|format| format.vk));
        for format in Format::all() {
            assert_eq!(Format::from_id(format.id()), Some(format));
            assert!(!format.decoded().is_compressed());
        }
        assert_eq!(Format::from_id(0), None);
    }

    #[test]
    fn packed_formats_name_their_top_bits_first() {
        let channels = Format::of(vk::Format::A2R10G10B10_UNORM_PACK32).unwrap().channels;
        let places = channels.map(|channel| channel.map(|channel| (channel.offset, channel.bits)));
        assert_eq!(places, [Some((20, 10)), Some((10, 10)), Some((0, 10)), Some((30, 2))]);
    }

    #[test]
    fn other_formats_name_their_first_bytes_first() {
        let format = Format::of(vk::Format::B8G8R8_SRGB).unwrap();
        assert_eq!((format.bytes, format.numeric), (3, Numeric::Srgb));
        assert_eq!(
            format.channels.map(|channel| channel.map(|channel| channel.offset)),
            [Some(16), Some(8), Some(0), None]
        );
    }
}
