//! General and hot code give the same bits for every kind of filter, address mode and blend.

use scoria_cts::*;
use vk::{BlendFactor as Factor, BlendOp, Filter, Format, SamplerAddressMode as Address, SamplerMipmapMode as Mipmap};

const SIDE: u32 = 16;

/// A description of a state, and the pixels that were drawn with it.
type Picture = (String, Vec<u8>);

fn assert_tiers_agree(draw: impl FnOnce(&Gpu) -> Vec<Picture>) {
    let tiers: [&[_]; 2] = [&[("SCORIA_DEBUG", "general")], &[("SCORIA_DEBUG", "hot"), ("SCORIA_LOG", "warn")]];
    let outcomes = in_children(&tiers, || postcard::to_stdvec(&draw(&Gpu::new())).unwrap());
    let [general, hot] = [0, 1].map(|tier| postcard::from_bytes::<Vec<Picture>>(&outcomes[tier].bytes).unwrap());
    assert_eq!(outcomes[1].log, "");
    assert!(general.iter().any(|(_, pixels)| *pixels != general[0].1), "the state changes nothing");
    let differing: Vec<_> = general.iter().zip(&hot).filter(|(a, b)| a.1 != b.1).map(|(a, _)| &a.0).collect();
    assert!(differing.is_empty(), "the tiers differ for {differing:#?}");
}

/// Fills every level with noise. One bit of each byte stays clear in floats, so that they are finite and below two.
fn noisy_image(gpu: &Gpu, info: vk::ImageCreateInfo, texel_bytes: u32) -> Image {
    let image = gpu.image_with(info);
    let mask = if format!("{:?}", info.format).contains("FLOAT") { 0x3f } else { 0xff };
    let mut rng = fastrand::Rng::with_seed(1);
    for level in 0..info.mip_levels {
        let vk::Extent3D { width, height, depth } = image.level_extent(level);
        let bytes = (0..width * height * depth * info.array_layers * texel_bytes).map(|_| rng.u8(..) & mask);
        gpu.write_part(&image, image.level(level), &Vec::from_iter(bytes));
    }
    image
}

fn texture(gpu: &Gpu, format: Format, texel_bytes: u32, width: u32) -> Image {
    noisy_image(gpu, image_info(format, width, 8).mip_levels(3), texel_bytes)
}

fn sampler(filter: Filter, mipmap: Mipmap, address: Address) -> vk::SamplerCreateInfo<'static> {
    let info = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter).mipmap_mode(mipmap);
    info.address_mode_u(address).address_mode_v(address).address_mode_w(address).max_lod(vk::LOD_CLAMP_NONE)
}

fn trilinear() -> vk::SamplerCreateInfo<'static> {
    sampler(Filter::LINEAR, Mipmap::LINEAR, Address::REPEAT)
}

/// Draws `lookup`, in which `at` is magnified in one corner, and minified and far outside the texture in the other.
fn sample(gpu: &Gpu, kind: &str, lookup: &str, image: &Image, sampler: &vk::SamplerCreateInfo) -> Picture {
    let shader = Shader::fragment(&format!(
        "layout(binding = 0) uniform {kind} picture;
         layout(location = 0) in vec2 uv;
         layout(location = 0) out vec4 color;
         void main() {{
             vec3 at = vec3(uv * uv * uv * vec2(6, 2.5) - 0.7, uv.x - uv.y);
             color = vec4({lookup});
         }}"
    ));
    let target = gpu.image(Format::R32G32B32A32_SFLOAT, SIDE, SIDE);
    let pass = Pass::new(SIDE, SIDE).color(&target, [0.0; 4]);
    let bindings = gpu.bindings(&[image.sampled(gpu.sampler(sampler))]);
    let state = Graphics::new([Shader::full_screen(), shader]);
    gpu.draw(&pass, &gpu.graphics_pipeline(&state, &pass, &bindings).unwrap(), 3);
    let pixels = gpu.read_bytes(&target, target.level(0), (SIDE * SIDE * 16) as usize);
    (format!("{kind} {lookup} of {:?} {:?} with {sampler:?}", image.format, image.extent), pixels)
}

fn sample_2d(gpu: &Gpu, image: &Image, sampler: &vk::SamplerCreateInfo) -> Picture {
    sample(gpu, "sampler2D", "texture(picture, at.xy)", image, sampler)
}

#[test]
fn each_filter_with_each_address_mode() {
    assert_tiers_agree(|gpu| {
        let mut pictures = Vec::new();
        // Sizes that are powers of two may wrap by a mask.
        let images = [16, 11].map(|width| texture(gpu, Format::R8G8B8A8_UNORM, 4, width));
        for address in (0..=Address::MIRROR_CLAMP_TO_EDGE.as_raw()).map(Address::from_raw) {
            for filter in [Filter::NEAREST, Filter::LINEAR] {
                for mipmap in [Mipmap::NEAREST, Mipmap::LINEAR] {
                    let info = sampler(filter, mipmap, address).border_color(vk::BorderColor::FLOAT_OPAQUE_WHITE);
                    pictures.extend(images.iter().map(|image| sample_2d(gpu, image, &info)));
                }
            }
        }
        pictures
    });
}

#[test]
fn each_further_setting_of_a_sampler() {
    assert_tiers_agree(|gpu| {
        let image = texture(gpu, Format::R8G8B8A8_UNORM, 4, 16);
        let [mut least, mut greatest] = [vk::SamplerReductionMode::MIN, vk::SamplerReductionMode::MAX]
            .map(|mode| vk::SamplerReductionModeCreateInfo::default().reduction_mode(mode));
        let samplers = [
            trilinear().mag_filter(Filter::NEAREST),
            trilinear().min_filter(Filter::NEAREST),
            trilinear().address_mode_v(Address::CLAMP_TO_BORDER),
            trilinear().mip_lod_bias(0.6).min_lod(0.25).max_lod(1.5),
            trilinear().max_lod(0.0),
            trilinear().anisotropy_enable(true).max_anisotropy(2.0),
            trilinear().anisotropy_enable(true).max_anisotropy(16.0),
            trilinear().push_next(&mut least),
            trilinear().push_next(&mut greatest),
        ];
        let mut pictures: Vec<_> = samplers.iter().map(|info| sample_2d(gpu, &image, info)).collect();
        let one_level = noisy_image(gpu, image_info(Format::R8G8B8A8_UNORM, 9, 8), 4);
        for filter in [Filter::NEAREST, Filter::LINEAR] {
            let info = sampler(filter, Mipmap::NEAREST, Address::CLAMP_TO_EDGE).max_lod(0.0);
            let lookup = "textureLod(picture, at.xy * 8, 0)";
            pictures.push(sample_2d(gpu, &one_level, &info));
            pictures.push(sample(gpu, "sampler2D", lookup, &one_level, &info.unnormalized_coordinates(true)));
        }
        pictures
    });
}

#[test]
fn filtering_each_kind_of_texel() {
    let formats = [
        (Format::R8_UNORM, 1),
        (Format::R8G8_SNORM, 2),
        (Format::R5G6B5_UNORM_PACK16, 2),
        (Format::B8G8R8A8_SRGB, 4),
        (Format::A2B10G10R10_UNORM_PACK32, 4),
        (Format::B10G11R11_UFLOAT_PACK32, 4),
        (Format::E5B9G9R9_UFLOAT_PACK32, 4),
        (Format::R16G16_UNORM, 4),
        (Format::R16G16B16A16_SFLOAT, 8),
        (Format::R32G32B32A32_SFLOAT, 16),
        (Format::D16_UNORM, 2),
    ];
    assert_tiers_agree(|gpu| {
        formats.map(|(format, bytes)| sample_2d(gpu, &texture(gpu, format, bytes, 11), &trilinear())).into()
    });
}

#[test]
fn each_kind_of_lookup_and_view() {
    assert_tiers_agree(|gpu| {
        let square = image_info(Format::R8G8B8A8_UNORM, 8, 8).mip_levels(3);
        let noisy = |info| noisy_image(gpu, info, 4);
        let flat = noisy(square);
        let line = noisy(square.image_type(vk::ImageType::TYPE_1D).extent(square.extent.height(1)));
        let volume = noisy(square.image_type(vk::ImageType::TYPE_3D).extent(square.extent.depth(5)));
        let layers = noisy(square.array_layers(6).flags(vk::ImageCreateFlags::CUBE_COMPATIBLE));
        let cube = gpu.view(&layers, |view| view.view_type(vk::ImageViewType::CUBE));
        let depth = texture(gpu, Format::D16_UNORM, 2, 8);
        let lookups = [
            ("sampler1D", "texture(picture, at.x)", line),
            ("sampler3D", "texture(picture, at)", volume),
            ("sampler2DArray", "texture(picture, at * vec3(1, 1, 6))", layers),
            ("samplerCube", "texture(picture, at)", cube),
            ("sampler2D", "textureLod(picture, at.xy, at.z * 2)", flat),
            ("sampler2D", "textureGrad(picture, at.xy, uv / 3, at.zx / 9)", flat),
            ("sampler2D", "textureOffset(picture, at.xy, ivec2(-3, 2), at.z)", flat),
            ("sampler2D", "textureGather(picture, at.xy, 1)", flat),
            ("sampler2DShadow", "texture(picture, vec3(at.xy, uv.y))", depth),
            ("sampler2DShadow", "textureGather(picture, at.xy, uv.y)", depth),
        ];
        let mut pictures = Vec::new();
        for (kind, lookup, image) in lookups {
            for info in [trilinear(), sampler(Filter::NEAREST, Mipmap::NEAREST, Address::MIRRORED_REPEAT)] {
                let info = info.compare_enable(kind.ends_with("Shadow")).compare_op(vk::CompareOp::LESS);
                pictures.push(sample(gpu, kind, lookup, &image, &info));
            }
        }
        pictures
    });
}

/// Blends two gradients, which leave the range from 0 to 1, over noise.
fn blend(gpu: &Gpu, (format, texel_bytes): (Format, u32), mut state: Graphics) -> Picture {
    let shader = Shader::fragment(
        "layout(location = 0) in vec2 uv;
         layout(location = 0, index = 0) out vec4 color;
         layout(location = 0, index = 1) out vec4 second;
         void main() {
             color = vec4(uv, uv.x * uv.y, uv.y - uv.x / 3) * 1.3 - 0.1;
             second = color.wzxy * 0.7;
         }",
    );
    state.shaders = vec![Shader::full_screen(), shader];
    state.blend.blend_constants = [0.2, 0.9, 0.45, 0.6];
    let target = noisy_image(gpu, image_info(format, SIDE, SIDE), texel_bytes);
    let pass = Pass::new(SIDE, SIDE).color(&target, [0.0; 4]).load();
    gpu.draw(&pass, &gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).unwrap(), 3);
    let pixels = gpu.read_bytes(&target, target.level(0), (SIDE * SIDE * texel_bytes) as usize);
    (format!("{format:?} with {:?} and {:?}", state.blends, state.blend), pixels)
}

const BYTES: (Format, u32) = (Format::R8G8B8A8_UNORM, 4);

#[test]
fn each_blend_factor_and_operation() {
    assert_tiers_agree(|gpu| {
        let factors = Factor::ONE_MINUS_SRC1_ALPHA.as_raw() + 1;
        let mut pictures = Vec::new();
        for target in [BYTES, (Format::R16G16B16A16_SFLOAT, 8)] {
            // Each factor is the source's once, and the destination's once.
            for factor in 0..factors {
                let destination = Factor::from_raw((factor + 7) % factors);
                pictures.push(blend(gpu, target, Graphics::new([]).blending(Factor::from_raw(factor), destination)));
            }
            for operation in [BlendOp::SUBTRACT, BlendOp::REVERSE_SUBTRACT, BlendOp::MIN, BlendOp::MAX] {
                let mut state = Graphics::new([]).blending(Factor::SRC_ALPHA, Factor::DST_COLOR);
                state.blends[0] = state.blends[0].color_blend_op(operation).alpha_blend_op(operation);
                pictures.push(blend(gpu, target, state));
            }
        }
        pictures
    });
}

#[test]
fn blending_into_each_kind_of_texel_with_and_without_a_mask() {
    let targets = [
        BYTES,
        (Format::R8_UNORM, 1),
        (Format::R5G6B5_UNORM_PACK16, 2),
        (Format::R8G8B8A8_SNORM, 4),
        (Format::B8G8R8A8_SRGB, 4),
        (Format::A2B10G10R10_UNORM_PACK32, 4),
        (Format::B10G11R11_UFLOAT_PACK32, 4),
        (Format::R16G16B16A16_UNORM, 8),
        (Format::R32G32B32A32_SFLOAT, 16),
    ];
    assert_tiers_agree(|gpu| {
        let over = Graphics::new([]).blending(Factor::SRC_ALPHA, Factor::ONE_MINUS_SRC_ALPHA);
        let mut masked = over.clone();
        masked.blends[0].color_write_mask = vk::ColorComponentFlags::R | vk::ColorComponentFlags::B;
        targets.into_iter().flat_map(|target| [&over, &masked].map(|state| blend(gpu, target, state.clone()))).collect()
    });
}

#[test]
fn each_logic_operation() {
    assert_tiers_agree(|gpu| {
        let draw = |operation| {
            let mut state = Graphics::new([]);
            state.blend = state.blend.logic_op_enable(true).logic_op(vk::LogicOp::from_raw(operation));
            blend(gpu, BYTES, state)
        };
        (0..=vk::LogicOp::SET.as_raw()).map(draw).collect()
    });
}
