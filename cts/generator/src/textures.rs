//! The textures that programs choose from.

use scoria_cts::vk::{Filter, Format, SamplerAddressMode as Address};

/// A texture of one word for each texel, with a nearest filter, whose results the oracle predicts.
pub struct WordTexture {
    pub width: u32,
    pub height: u32,
    pub address: Address,
}

pub const WORD_TEXTURES: [WordTexture; 6] = [
    WordTexture { width: 8, height: 8, address: Address::REPEAT },
    WordTexture { width: 16, height: 4, address: Address::CLAMP_TO_EDGE },
    WordTexture { width: 5, height: 7, address: Address::REPEAT },
    WordTexture { width: 4, height: 9, address: Address::MIRRORED_REPEAT },
    WordTexture { width: 13, height: 5, address: Address::CLAMP_TO_BORDER },
    WordTexture { width: 6, height: 4, address: Address::CLAMP_TO_EDGE },
];

/// Every word texture has at least this many rows and columns.
pub const SMALLEST_SIDE: u64 = 4;

pub fn word_texel(texture: usize, x: u32, y: u32) -> u32 {
    (texture as u32 * 1024 + y * 32 + x + 1).wrapping_mul(0x85eb_ca6b)
}

/// A texture with three levels, whose results are compared only between tiers.
pub struct ColorTexture {
    pub format: Format,
    pub texel_bytes: u32,
    pub side: u32,
    pub filter: Filter,
    pub address: Address,
}

const fn color(format: Format, texel_bytes: u32, side: u32, filter: Filter, address: Address) -> ColorTexture {
    ColorTexture { format, texel_bytes, side, filter, address }
}

pub const COLOR_TEXTURES: [ColorTexture; 9] = [
    color(Format::R8G8B8A8_UNORM, 4, 16, Filter::LINEAR, Address::REPEAT),
    color(Format::R8G8B8A8_UNORM, 4, 11, Filter::NEAREST, Address::MIRRORED_REPEAT),
    color(Format::B8G8R8A8_SRGB, 4, 8, Filter::LINEAR, Address::CLAMP_TO_EDGE),
    color(Format::R8_UNORM, 1, 13, Filter::LINEAR, Address::CLAMP_TO_BORDER),
    color(Format::R8G8_SNORM, 2, 8, Filter::LINEAR, Address::MIRROR_CLAMP_TO_EDGE),
    color(Format::R5G6B5_UNORM_PACK16, 2, 9, Filter::LINEAR, Address::REPEAT),
    color(Format::A2B10G10R10_UNORM_PACK32, 4, 16, Filter::NEAREST, Address::CLAMP_TO_EDGE),
    color(Format::R16G16B16A16_SFLOAT, 8, 7, Filter::LINEAR, Address::MIRRORED_REPEAT),
    color(Format::R32_SFLOAT, 4, 8, Filter::LINEAR, Address::REPEAT),
];
