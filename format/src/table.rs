//! The formats, in Vulkan's order. A format's name spells out its layout, and is read while the crate compiles.

use crate::{Channel, Codec, Format, FormatKind, Numeric, Packing, Ycbcr};
use ash::vk;

macro_rules! formats {
    ($($name:ident $(: $make:ident($bytes:literal, $other:ident $(, $codec:ident)?))?,)*) => {
        pub static FORMATS: &[Format] =
            &[$(formats!(@one $name $($make($bytes, vk::Format::$other $(, Codec::$codec)?))?)),*];
    };
    (@one $name:ident) => { uncompressed(vk::Format::$name, stringify!($name).as_bytes()) };
    (@one $name:ident $make:ident($($arg:expr),*)) => { $make(vk::Format::$name, stringify!($name).as_bytes(), $($arg),*) };
}

formats! {
    R4G4_UNORM_PACK8, R4G4B4A4_UNORM_PACK16, B4G4R4A4_UNORM_PACK16, R5G6B5_UNORM_PACK16, B5G6R5_UNORM_PACK16,
    R5G5B5A1_UNORM_PACK16, B5G5R5A1_UNORM_PACK16, A1R5G5B5_UNORM_PACK16,
    R8_UNORM, R8_SNORM, R8_USCALED, R8_SSCALED, R8_UINT, R8_SINT, R8_SRGB,
    R8G8_UNORM, R8G8_SNORM, R8G8_USCALED, R8G8_SSCALED, R8G8_UINT, R8G8_SINT, R8G8_SRGB,
    R8G8B8_UNORM, R8G8B8_SNORM, R8G8B8_USCALED, R8G8B8_SSCALED, R8G8B8_UINT, R8G8B8_SINT, R8G8B8_SRGB,
    B8G8R8_UNORM, B8G8R8_SNORM, B8G8R8_USCALED, B8G8R8_SSCALED, B8G8R8_UINT, B8G8R8_SINT, B8G8R8_SRGB,
    R8G8B8A8_UNORM, R8G8B8A8_SNORM, R8G8B8A8_USCALED, R8G8B8A8_SSCALED, R8G8B8A8_UINT, R8G8B8A8_SINT, R8G8B8A8_SRGB,
    B8G8R8A8_UNORM, B8G8R8A8_SNORM, B8G8R8A8_USCALED, B8G8R8A8_SSCALED, B8G8R8A8_UINT, B8G8R8A8_SINT, B8G8R8A8_SRGB,
    A8B8G8R8_UNORM_PACK32, A8B8G8R8_SNORM_PACK32, A8B8G8R8_USCALED_PACK32, A8B8G8R8_SSCALED_PACK32,
    A8B8G8R8_UINT_PACK32, A8B8G8R8_SINT_PACK32, A8B8G8R8_SRGB_PACK32,
    A2R10G10B10_UNORM_PACK32, A2R10G10B10_SNORM_PACK32, A2R10G10B10_USCALED_PACK32, A2R10G10B10_SSCALED_PACK32,
    A2R10G10B10_UINT_PACK32, A2R10G10B10_SINT_PACK32,
    A2B10G10R10_UNORM_PACK32, A2B10G10R10_SNORM_PACK32, A2B10G10R10_USCALED_PACK32, A2B10G10R10_SSCALED_PACK32,
    A2B10G10R10_UINT_PACK32, A2B10G10R10_SINT_PACK32,
    R16_UNORM, R16_SNORM, R16_USCALED, R16_SSCALED, R16_UINT, R16_SINT, R16_SFLOAT,
    R16G16_UNORM, R16G16_SNORM, R16G16_USCALED, R16G16_SSCALED, R16G16_UINT, R16G16_SINT, R16G16_SFLOAT,
    R16G16B16_UNORM, R16G16B16_SNORM, R16G16B16_USCALED, R16G16B16_SSCALED, R16G16B16_UINT, R16G16B16_SINT,
    R16G16B16_SFLOAT,
    R16G16B16A16_UNORM, R16G16B16A16_SNORM, R16G16B16A16_USCALED, R16G16B16A16_SSCALED, R16G16B16A16_UINT,
    R16G16B16A16_SINT, R16G16B16A16_SFLOAT,
    R32_UINT, R32_SINT, R32_SFLOAT,
    R32G32_UINT, R32G32_SINT, R32G32_SFLOAT,
    R32G32B32_UINT, R32G32B32_SINT, R32G32B32_SFLOAT,
    R32G32B32A32_UINT, R32G32B32A32_SINT, R32G32B32A32_SFLOAT,
    R64_UINT, R64_SINT,
    B10G11R11_UFLOAT_PACK32, E5B9G9R9_UFLOAT_PACK32,
    D16_UNORM, X8_D24_UNORM_PACK32, D32_SFLOAT, S8_UINT,
    D16_UNORM_S8_UINT: two_planes(3, D16_UNORM),
    D24_UNORM_S8_UINT: two_planes(4, X8_D24_UNORM_PACK32),
    D32_SFLOAT_S8_UINT: two_planes(5, D32_SFLOAT),
    BC1_RGB_UNORM_BLOCK: blocks(8, R8G8B8A8_UNORM, Bc1Opaque),
    BC1_RGB_SRGB_BLOCK: blocks(8, R8G8B8A8_SRGB, Bc1Opaque),
    BC1_RGBA_UNORM_BLOCK: blocks(8, R8G8B8A8_UNORM, Bc1),
    BC1_RGBA_SRGB_BLOCK: blocks(8, R8G8B8A8_SRGB, Bc1),
    BC2_UNORM_BLOCK: blocks(16, R8G8B8A8_UNORM, Bc2),
    BC2_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Bc2),
    BC3_UNORM_BLOCK: blocks(16, R8G8B8A8_UNORM, Bc3),
    BC3_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Bc3),
    BC4_UNORM_BLOCK: blocks(8, R16_UNORM, Bc4),
    BC4_SNORM_BLOCK: blocks(8, R16_SNORM, Bc4),
    BC5_UNORM_BLOCK: blocks(16, R16G16_UNORM, Bc5),
    BC5_SNORM_BLOCK: blocks(16, R16G16_SNORM, Bc5),
    BC6H_UFLOAT_BLOCK: blocks(16, R16G16B16A16_SFLOAT, Bc6),
    BC6H_SFLOAT_BLOCK: blocks(16, R16G16B16A16_SFLOAT, Bc6),
    BC7_UNORM_BLOCK: blocks(16, R8G8B8A8_UNORM, Bc7),
    BC7_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Bc7),
    ETC2_R8G8B8_UNORM_BLOCK: blocks(8, R8G8B8A8_UNORM, Etc2Opaque),
    ETC2_R8G8B8_SRGB_BLOCK: blocks(8, R8G8B8A8_SRGB, Etc2Opaque),
    ETC2_R8G8B8A1_UNORM_BLOCK: blocks(8, R8G8B8A8_UNORM, Etc2PunchThrough),
    ETC2_R8G8B8A1_SRGB_BLOCK: blocks(8, R8G8B8A8_SRGB, Etc2PunchThrough),
    ETC2_R8G8B8A8_UNORM_BLOCK: blocks(16, R8G8B8A8_UNORM, Etc2Alpha),
    ETC2_R8G8B8A8_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Etc2Alpha),
    EAC_R11_UNORM_BLOCK: blocks(8, R16_UNORM, EacRed),
    EAC_R11_SNORM_BLOCK: blocks(8, R16_SNORM, EacRed),
    EAC_R11G11_UNORM_BLOCK: blocks(16, R16G16_UNORM, EacRedGreen),
    EAC_R11G11_SNORM_BLOCK: blocks(16, R16G16_SNORM, EacRedGreen),
    ASTC_4X4_UNORM_BLOCK: blocks(16, R16G16B16A16_SFLOAT, Astc),
    ASTC_4X4_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Astc),
    ASTC_5X4_UNORM_BLOCK: blocks(16, R16G16B16A16_SFLOAT, Astc),
    ASTC_5X4_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Astc),
    ASTC_5X5_UNORM_BLOCK: blocks(16, R16G16B16A16_SFLOAT, Astc),
    ASTC_5X5_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Astc),
    ASTC_6X5_UNORM_BLOCK: blocks(16, R16G16B16A16_SFLOAT, Astc),
    ASTC_6X5_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Astc),
    ASTC_6X6_UNORM_BLOCK: blocks(16, R16G16B16A16_SFLOAT, Astc),
    ASTC_6X6_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Astc),
    ASTC_8X5_UNORM_BLOCK: blocks(16, R16G16B16A16_SFLOAT, Astc),
    ASTC_8X5_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Astc),
    ASTC_8X6_UNORM_BLOCK: blocks(16, R16G16B16A16_SFLOAT, Astc),
    ASTC_8X6_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Astc),
    ASTC_8X8_UNORM_BLOCK: blocks(16, R16G16B16A16_SFLOAT, Astc),
    ASTC_8X8_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Astc),
    ASTC_10X5_UNORM_BLOCK: blocks(16, R16G16B16A16_SFLOAT, Astc),
    ASTC_10X5_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Astc),
    ASTC_10X6_UNORM_BLOCK: blocks(16, R16G16B16A16_SFLOAT, Astc),
    ASTC_10X6_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Astc),
    ASTC_10X8_UNORM_BLOCK: blocks(16, R16G16B16A16_SFLOAT, Astc),
    ASTC_10X8_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Astc),
    ASTC_10X10_UNORM_BLOCK: blocks(16, R16G16B16A16_SFLOAT, Astc),
    ASTC_10X10_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Astc),
    ASTC_12X10_UNORM_BLOCK: blocks(16, R16G16B16A16_SFLOAT, Astc),
    ASTC_12X10_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Astc),
    ASTC_12X12_UNORM_BLOCK: blocks(16, R16G16B16A16_SFLOAT, Astc),
    ASTC_12X12_SRGB_BLOCK: blocks(16, R8G8B8A8_SRGB, Astc),
    G8B8G8R8_422_UNORM, B8G8R8G8_422_UNORM, G8_B8_R8_3PLANE_420_UNORM, G8_B8R8_2PLANE_420_UNORM,
    G8_B8_R8_3PLANE_422_UNORM, G8_B8R8_2PLANE_422_UNORM, G8_B8_R8_3PLANE_444_UNORM, R10X6_UNORM_PACK16,
    R10X6G10X6_UNORM_2PACK16, R10X6G10X6B10X6A10X6_UNORM_4PACK16, G10X6B10X6G10X6R10X6_422_UNORM_4PACK16,
    B10X6G10X6R10X6G10X6_422_UNORM_4PACK16, G10X6_B10X6_R10X6_3PLANE_420_UNORM_3PACK16,
    G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16, G10X6_B10X6_R10X6_3PLANE_422_UNORM_3PACK16,
    G10X6_B10X6R10X6_2PLANE_422_UNORM_3PACK16, G10X6_B10X6_R10X6_3PLANE_444_UNORM_3PACK16, R12X4_UNORM_PACK16,
    R12X4G12X4_UNORM_2PACK16, R12X4G12X4B12X4A12X4_UNORM_4PACK16, G12X4B12X4G12X4R12X4_422_UNORM_4PACK16,
    B12X4G12X4R12X4G12X4_422_UNORM_4PACK16, G12X4_B12X4_R12X4_3PLANE_420_UNORM_3PACK16,
    G12X4_B12X4R12X4_2PLANE_420_UNORM_3PACK16, G12X4_B12X4_R12X4_3PLANE_422_UNORM_3PACK16,
    G12X4_B12X4R12X4_2PLANE_422_UNORM_3PACK16, G12X4_B12X4_R12X4_3PLANE_444_UNORM_3PACK16, G16B16G16R16_422_UNORM,
    B16G16R16G16_422_UNORM, G16_B16_R16_3PLANE_420_UNORM, G16_B16R16_2PLANE_420_UNORM, G16_B16_R16_3PLANE_422_UNORM,
    G16_B16R16_2PLANE_422_UNORM, G16_B16_R16_3PLANE_444_UNORM, G8_B8R8_2PLANE_444_UNORM,
    G10X6_B10X6R10X6_2PLANE_444_UNORM_3PACK16, G12X4_B12X4R12X4_2PLANE_444_UNORM_3PACK16, G16_B16R16_2PLANE_444_UNORM,
    A4R4G4B4_UNORM_PACK16, A4B4G4R4_UNORM_PACK16, A1B5G5R5_UNORM_PACK16_KHR, A8_UNORM_KHR,
}

const fn uncompressed(vk: vk::Format, name: &[u8]) -> Format {
    match name {
        // No channel crosses a word, so the halves of this one stand in the places of red and green.
        [b'R', b'6', b'4', b'_', ..] => Format { numeric: numeric(name), ..plain(vk, b"R32G32_UINT") },
        _ if contains(name, b"PLANE_") || contains(name, b"_422_") => ycbcr(vk, name),
        _ => plain(vk, name),
    }
}

/// Reads a name such as `G8_B8R8_2PLANE_420_UNORM` or `B16G16R16G16_422_UNORM`.
const fn ycbcr(vk: vk::Format, name: &[u8]) -> Format {
    let bits = number(name, 1).0;
    let (packing, components, width) = match name[0] {
        _ if contains(name, b"_3PLANE") => (Packing::ThreePlanes, 3, 1),
        _ if contains(name, b"_2PLANE") => (Packing::TwoPlanes, 3, 1),
        b'G' => (Packing::LumaFirst, 4, 2),
        _ => (Packing::ChromaFirst, 4, 2),
    };
    let subsampled = [!contains(name, b"_444_"), contains(name, b"_420_")];
    let kind = FormatKind::Ycbcr(Ycbcr { packing, bits, subsampled });
    let bytes = components * bits.div_ceil(8);
    Format { vk, kind, numeric: numeric(name), bytes, block: [width, 1], channels: [None; 4] }
}

/// Reads a name such as `B8G8R8A8_SRGB` or `X8_D24_UNORM_PACK32`.
const fn plain(vk: vk::Format, name: &[u8]) -> Format {
    let mut channels = [None; 4];
    let mut kind = FormatKind::Color;
    let mut total = 0;
    let mut at = 0;
    while name[at + 1].is_ascii_digit() {
        let (bits, end) = number(name, at + 1);
        let channel = Some(Channel { offset: total, bits });
        match name[at] {
            b'R' | b'D' | b'S' => channels[0] = channel,
            b'G' => channels[1] = channel,
            b'B' => channels[2] = channel,
            b'A' => channels[3] = channel,
            _ => {}
        }
        match name[at] {
            b'D' => kind = FormatKind::Depth,
            b'S' => kind = FormatKind::Stencil,
            b'E' => kind = FormatKind::SharedExponent,
            _ => {}
        }
        total += bits;
        at = if name[end] == b'_' { end + 1 } else { end };
    }
    // A packed format names the most significant bits of each word first.
    let mut component = 0;
    let word_bits = if contains(name, b"PACK16") { 16 } else { total };
    while component < 4 && contains(name, b"PACK") {
        if let Some(channel) = &mut channels[component] {
            let in_word = channel.offset % word_bits;
            channel.offset = (channel.offset - in_word) + (word_bits - in_word - channel.bits);
        }
        component += 1;
    }
    Format { vk, kind, numeric: numeric(name), bytes: total / 8, block: [1, 1], channels }
}

const fn two_planes(vk: vk::Format, name: &[u8], bytes: u32, depth: vk::Format) -> Format {
    Format {
        vk,
        kind: FormatKind::DepthStencil(depth),
        numeric: numeric(name),
        bytes,
        block: [1, 1],
        channels: [None; 4],
    }
}

const fn blocks(vk: vk::Format, name: &[u8], bytes: u32, decoded: vk::Format, codec: Codec) -> Format {
    let block = match find(name, b"ASTC_") {
        Some(after) => {
            let (width, end) = number(name, after);
            [width, number(name, end + 1).0]
        }
        None => [4, 4],
    };
    Format {
        vk,
        kind: FormatKind::Compressed(codec, decoded),
        numeric: numeric(name),
        bytes,
        block,
        channels: [None; 4],
    }
}

const fn numeric(name: &[u8]) -> Numeric {
    // The integers come last, so that the depth decides for a format with stencil.
    const SUFFIXES: [(&[u8], Numeric); 9] = [
        (b"_UNORM", Numeric::Unorm),
        (b"_SNORM", Numeric::Snorm),
        (b"_USCALED", Numeric::Uscaled),
        (b"_SSCALED", Numeric::Sscaled),
        (b"_UFLOAT", Numeric::Ufloat),
        (b"_SFLOAT", Numeric::Sfloat),
        (b"_SRGB", Numeric::Srgb),
        (b"_UINT", Numeric::Uint),
        (b"_SINT", Numeric::Sint),
    ];
    let mut index = 0;
    while find(name, SUFFIXES[index].0).is_none() {
        index += 1;
    }
    SUFFIXES[index].1
}

/// The decimal number that starts at `at`, and where it ends.
const fn number(text: &[u8], mut at: usize) -> (u32, usize) {
    let mut value = 0;
    while text[at].is_ascii_digit() {
        value = value * 10 + (text[at] - b'0') as u32;
        at += 1;
    }
    (value, at)
}

const fn contains(text: &[u8], word: &[u8]) -> bool {
    find(text, word).is_some()
}

/// Where the first occurrence of `word` ends.
const fn find(text: &[u8], word: &[u8]) -> Option<usize> {
    let mut start = 0;
    let mut matched = 0;
    while start + word.len() <= text.len() {
        if matched == word.len() {
            return Some(start + matched);
        }
        if text[start + matched] == word[matched] {
            matched += 1;
        } else {
            start += 1;
            matched = 0;
        }
    }
    None
}
