//! Compressed images, whose decoded copy must follow every way of writing their blocks.

use super::transfers::copy;
use super::*;

const BC1: vk::Format = vk::Format::BC1_RGB_UNORM_BLOCK;
const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
const BLUE: [f32; 4] = [0.0, 0.0, 1.0, 1.0];
const RED_BLOCK: u64 = 0xf800;
const BLUE_BLOCK: u64 = 0x001f;

#[test]
fn known_blocks_decode_to_known_colors() {
    use vk::Format as F;
    let gpu = Gpu::new();
    let void_extent = 0xffff_ffff_ffff_fdfc;
    let cases: [(_, u128, _); 7] = [
        // The third colour lies a third of the way from red to blue.
        (BC1, 0xaaaa_aaaa_001f_f800, [2.0 / 3.0, 0.0, 1.0 / 3.0, 1.0]),
        (F::BC1_RGBA_UNORM_BLOCK, 0xffff_ffff_f800_001f, [0.0; 4]),
        (F::BC5_SNORM_BLOCK, 0x81 << 64 | 0x7f, [1.0, -1.0, 0.0, 1.0]),
        // Individual colours of 0x33, 0x66 and 0x99, with the modifier 2.
        (F::ETC2_R8G8B8_UNORM_BLOCK, 0x99_6633, [53.0 / 255.0, 104.0 / 255.0, 155.0 / 255.0, 1.0]),
        // A base of 100, with the multiplier 1 and the modifier -3.
        (F::EAC_R11_UNORM_BLOCK, 0x1064, [780.0 / 2047.0, 0.0, 0.0, 1.0]),
        (F::ASTC_4X4_UNORM_BLOCK, 0xffff_0000_3333_ffff << 64 | void_extent, [1.0, 0.2, 0.0, 1.0]),
        // A reserved block mode.
        (F::ASTC_4X4_UNORM_BLOCK, 0, [1.0, 0.0, 1.0, 1.0]),
    ];
    for (format, block, expected) in cases {
        let image = filled(&gpu, image_info(format, 4, 4), &[block]);
        assert_close(&fetch_all(&gpu, &image), &[expected; 16], 0.002, format);
    }
}

#[test]
fn astc_weights_run_from_one_endpoint_to_the_other() {
    let gpu = Gpu::new();
    // A 4 x 4 grid of 2-bit weights that count up along each row, between the luminances 0 and 255.
    let block = 0x42 | 255 << 25 | 0xe4e4_e4e4u128.reverse_bits();
    let image = filled(&gpu, image_info(vk::Format::ASTC_4X4_UNORM_BLOCK, 4, 4), &[block]);
    let row = [0.0, 21.0 / 64.0, 43.0 / 64.0, 1.0].map(|luminance| [luminance, luminance, luminance, 1.0]);
    assert_close(&fetch_all(&gpu, &image), &row.repeat(4), 0.002, "ramp");
}

#[test]
fn astc_keeps_more_than_eight_bits_unless_it_is_viewed_as_srgb() {
    let gpu = Gpu::new();
    let constant_block = 0x8000_0000_ffff_0040u128 << 64 | 0xffff_ffff_ffff_fdfc;
    let info = image_info(vk::Format::ASTC_6X6_UNORM_BLOCK, 6, 6).flags(vk::ImageCreateFlags::MUTABLE_FORMAT);
    let image = filled(&gpu, info, &[constant_block]);
    assert_close(&fetch_all(&gpu, &image), &[[1.0 / 1024.0, 1.0, 0.0, 0.5]; 36], 2e-5, "linear");
    let srgb = gpu.view(&image, |view| view.format(vk::Format::ASTC_6X6_SRGB_BLOCK));
    assert_close(&fetch_all(&gpu, &srgb), &[[0.0, 1.0, 0.0, 128.0 / 255.0]; 36], 2e-5, "sRGB");
}

#[test]
fn a_copy_to_a_partial_block_changes_only_its_texels() {
    let gpu = Gpu::new();
    let image = filled(&gpu, image_info(BC1, 6, 1), &[RED_BLOCK; 2]);
    let blocks = filled(&gpu, image_info(vk::Format::R32G32_UINT, 1, 1), &[BLUE_BLOCK]);
    let region = vk::ImageCopy::default().src_subresource(blocks.level(0)).dst_subresource(image.level(0));
    copy(&gpu, &blocks, &image, region.dst_offset(vk::Offset3D { x: 4, y: 0, z: 0 }).extent(blocks.extent));
    assert_eq!(fetch_all(&gpu, &image), [RED, RED, RED, RED, BLUE, BLUE]);
    assert_eq!(gpu.read_bytes(&image, image.level(0), 16), bytemuck::bytes_of(&[RED_BLOCK, BLUE_BLOCK]));
}

#[test]
fn an_image_needs_hardly_more_memory_than_its_blocks() {
    let gpu = Gpu::new();
    // SAFETY: the image belongs to the device.
    let needs = unsafe { gpu.get_image_memory_requirements(gpu.image(BC1, 1024, 1024).handle) };
    assert!(needs.size < 1024 * 1024 * 6 / 10, "{needs:?}");
}

#[test]
fn a_level_gives_the_same_colours_before_and_after_it_is_decoded_and_follows_later_writes() {
    use vk::Format as F;
    let gpu = Gpu::new();
    let mut rng = fastrand::Rng::with_seed(9);
    let linear = vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR).min_filter(vk::Filter::LINEAR);
    let sampler = gpu.sampler(&linear.mipmap_mode(vk::SamplerMipmapMode::LINEAR).max_lod(9.0));
    let formats =
        [(BC1, 4, 8), (F::BC4_SNORM_BLOCK, 4, 8), (F::BC6H_UFLOAT_BLOCK, 4, 16), (F::ASTC_6X6_SRGB_BLOCK, 6, 16)];
    for (format, side, block_bytes) in formats {
        // One that may be aliased is never decoded.
        let images = [vk::ImageCreateFlags::empty(), vk::ImageCreateFlags::ALIAS].map(|flags| {
            let image = gpu.image_with(image_info(format, 200, 120).mip_levels(3).array_layers(3).flags(flags));
            let range = image.range().base_mip_level(1).level_count(2).base_array_layer(1).layer_count(2);
            gpu.view(&image, |view| view.subresource_range(range))
        });
        for round in 0..2 {
            for level in 0..3 {
                let blocks = 3 * (200usize >> level).div_ceil(side) * (120usize >> level).div_ceil(side);
                let bytes = Vec::from_iter(std::iter::repeat_with(|| rng.u8(..)).take(blocks * block_bytes));
                images.iter().for_each(|image| gpu.write_part(image, image.level(level), &bytes));
            }
            let points = Vec::from_iter((0..5000).map(|_| [(); 4].map(|()| rng.f32() * 1.2)));
            let [decoded, blocks] = images.map(|image| {
                let expression = "textureLod(picture, p.xyz, p.w)";
                evaluate(&gpu, "uniform sampler2DArray picture", image.sampled(sampler), expression, &points)
            });
            assert!(decoded == blocks, "{format:?}, round {round}");
            assert!(decoded.iter().any(|color| *color != decoded[0]));
        }
    }
}

#[test]
fn a_view_of_the_other_sign_decodes_the_blocks_its_own_way() {
    let gpu = Gpu::new();
    let image = filled(
        &gpu,
        image_info(vk::Format::BC4_UNORM_BLOCK, 1, 1).flags(vk::ImageCreateFlags::MUTABLE_FORMAT),
        &[0x81u64],
    );
    assert_close(&fetch_all(&gpu, &image), &[[129.0 / 255.0, 0.0, 0.0, 1.0]], 1e-4, "unsigned");
    assert_eq!(
        fetch_all(&gpu, &gpu.view(&image, |view| view.format(vk::Format::BC4_SNORM_BLOCK))),
        [[-1.0, 0.0, 0.0, 1.0]]
    );
}

/// Two views of a new BC1 image of one block: the block as two words, and its texels.
fn block_and_texels(gpu: &Gpu) -> [Image; 2] {
    use vk::{ImageCreateFlags as Flags, ImageUsageFlags as Usage};
    let flags = Flags::MUTABLE_FORMAT | Flags::BLOCK_TEXEL_VIEW_COMPATIBLE | Flags::EXTENDED_USAGE;
    let info = image_info(BC1, 4, 4).flags(flags).usage(Usage::SAMPLED | Usage::STORAGE | Usage::COLOR_ATTACHMENT);
    // SAFETY: the memory is new and made for this image.
    let image = unsafe {
        let handle = gpu.keep(gpu.create_image(&info, None));
        gpu.bind_image_memory(handle, gpu.memory(gpu.get_image_memory_requirements(handle)), 0).unwrap();
        Image::new(handle, &info)
    };
    gpu.run(|commands| commands.transition(&image, vk::ImageLayout::UNDEFINED, vk::ImageLayout::GENERAL));
    let mut sampled_only = vk::ImageViewUsageCreateInfo::default().usage(Usage::SAMPLED);
    [
        gpu.view(&image, |view| view.format(vk::Format::R32G32_UINT)),
        gpu.view(&image, |view| view.push_next(&mut sampled_only)),
    ]
}

/// The last texel, fetched in the submission that `write` records to, after a barrier that names no image.
fn fetched_after(gpu: &Gpu, texels: &Image, write: impl FnOnce(&Commands)) -> [f32; 4] {
    let fetch = Shader::compute(
        "layout(binding = 0) uniform sampler2D picture;
         layout(binding = 1) buffer Result { vec4 color; };
         void main() { color = texelFetch(picture, ivec2(3), 0); }",
    );
    let result = gpu.buffer(&[0f32; 4]);
    let bindings = gpu.bindings(&[texels.sampled(gpu.sampler(&Default::default())), result.storage()]);
    let fetch = gpu.compute_pipeline(&fetch, &bindings).unwrap();
    gpu.run(|commands| {
        write(commands);
        commands.barrier();
        commands.bind(&fetch);
        commands.dispatch([1; 3]);
    });
    result.read()[0]
}

#[test]
fn blocks_that_a_shader_wrote_are_sampled_after_a_global_barrier() {
    let gpu = Gpu::new();
    let [block, texels] = block_and_texels(&gpu);
    let store = Shader::compute(
        "layout(binding = 0, rg32ui) writeonly uniform uimage2D block;
         layout(push_constant) uniform Constants { uvec2 words; };
         void main() { imageStore(block, ivec2(0), uvec4(words, 0, 0)); }",
    );
    let store = gpu.compute_pipeline(&store, &gpu.bindings(&[block.storage()])).unwrap();
    for (words, color) in [(BLUE_BLOCK, BLUE), (RED_BLOCK, RED)] {
        let write = |commands: &Commands| {
            commands.bind(&store);
            commands.push(&store, &[words]);
            commands.dispatch([1; 3]);
        };
        assert_eq!(fetched_after(&gpu, &texels, write), color);
    }
}

#[test]
fn blocks_that_a_pass_wrote_are_sampled_after_a_global_barrier() {
    let gpu = Gpu::new();
    let [block, texels] = block_and_texels(&gpu);
    let pass = Pass::new(1, 1).color(&block, [RED_BLOCK as u32, 0, 0, 0].map(f32::from_bits));
    assert_eq!(fetched_after(&gpu, &texels, |commands| commands.render(&pass, || ())), RED);
}
