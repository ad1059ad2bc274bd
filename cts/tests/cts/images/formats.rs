//! Conversions between texels and numbers.

use super::transfers::{blit, clear};
use super::*;

#[test]
fn packed_formats_decode_to_known_values() {
    use vk::Format as F;
    let gpu = Gpu::new();
    let cases = [
        (F::R5G6B5_UNORM_PACK16, 0xf800 | 21 << 5, [1.0, 1.0 / 3.0, 0.0, 1.0]),
        (F::A4R4G4B4_UNORM_PACK16, 0x3f05, [1.0, 0.0, 1.0 / 3.0, 0.2]),
        (F::A1B5G5R5_UNORM_PACK16_KHR, 0x801f, [1.0, 0.0, 0.0, 1.0]),
        (F::A8_UNORM_KHR, 51, [0.0, 0.0, 0.0, 0.2]),
        (F::B8G8R8_UNORM, 0xff_3300, [1.0, 0.2, 0.0, 1.0]),
        (F::A2B10G10R10_SNORM_PACK32, 2 << 30 | 0x201 << 10 | 0x1ff, [1.0, -1.0, 0.0, -1.0]),
        (F::B10G11R11_UFLOAT_PACK32, 0x3df << 22 | 1 << 11 | 0x3e0, [1.5, 1.0 / 1_048_576.0, 64512.0, 1.0]),
        (F::E5B9G9R9_UFLOAT_PACK32, 25 << 27 | 511 << 18 | 3, [6.0, 0.0, 1022.0, 1.0]),
        (F::X8_D24_UNORM_PACK32, 0xab33_3333u32, [0.2, 0.0, 0.0, 1.0]),
    ];
    for (format, word, expected) in cases {
        assert_close(&fetch_all(&gpu, &filled(&gpu, image_info(format, 1, 1), &[word])), &[expected], 1e-7, format);
    }
}

#[test]
fn srgb_follows_its_curve_and_every_byte_survives_a_round_trip() {
    let gpu = Gpu::new();
    let bytes: Vec<_> = (0..=255u8).map(|byte| [byte; 4]).collect();
    let image = filled(&gpu, image_info(vk::Format::R8G8B8A8_SRGB, 16, 16), &bytes);
    let curve = |value: f32| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
    let expected =
        (0..256).map(|byte| byte as f32 / 255.0).map(|value| [curve(value), curve(value), curve(value), value]);
    let actual = fetch_all(&gpu, &image);
    assert_close(&actual, &Vec::from_iter(expected), 5e-5, "curve");
    assert_eq!(actual[255], [1.0; 4]);

    let copy = gpu.image(vk::Format::R8G8B8A8_SRGB, 16, 16);
    blit(&gpu, &image, [0, 0, 16, 16], &copy, [0, 0, 16, 16], vk::Filter::NEAREST);
    assert_eq!(gpu.read_image::<[u8; 4]>(&copy), bytes);
}

/// Clears are packed by the host and blits by compiled code.
#[test]
fn clears_and_compiled_code_pack_every_format_alike() {
    let gpu = Gpu::new();
    let colors = [[0.3, -0.7, 1.0, 0.6], [2e-5, 300.7, -9.0, 0.0]];
    let source = filled(&gpu, image_info(RGBA32F, 2, 1), &colors);
    let is_drawn_as_floats = |&format: &vk::Format| {
        let features = gpu.instance.format_properties(format).optimal_tiling_features;
        features.contains(vk::FormatFeatureFlags::COLOR_ATTACHMENT_BLEND)
    };
    let formats: Vec<_> = (1..=123).map(vk::Format::from_raw).filter(is_drawn_as_floats).collect();
    assert!(formats.len() > 30);
    for format in formats {
        let [blitted, cleared] = [2, 1].map(|width| gpu.image(format, width, 1));
        blit(&gpu, &source, [0, 0, 2, 1], &blitted, [0, 0, 2, 1], vk::Filter::NEAREST);
        let both = gpu.read_bytes(&blitted, blitted.level(0), 32);
        let size = texel_bytes(format);
        for (color, expected) in colors.into_iter().zip(both.chunks(size)) {
            clear(&gpu, &cleared, color, cleared.range());
            assert_eq!(gpu.read_bytes(&cleared, cleared.level(0), size), expected, "{format:?} {color:?}");
        }
    }
}

/// From the sizes of the channels in the format's name.
fn texel_bytes(format: vk::Format) -> usize {
    let name = format!("{format:?}");
    name.split('_').next().unwrap().split(char::is_alphabetic).flat_map(str::parse::<usize>).sum::<usize>() / 8
}
