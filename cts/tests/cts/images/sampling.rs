//! Filters, address modes, levels, comparisons and gathers.

use super::reference::{Level, Reference};
use super::*;
use fastrand::Rng;
use vk::SamplerAddressMode as Mode;

const SAMPLER_2D: &str = "uniform sampler2D picture";

/// An image with every level, of random bytes or of the floats that they stand for.
fn random_image(gpu: &Gpu, random: &mut Rng, format: vk::Format, size: &[u32]) -> (Image, Vec<Level>) {
    let [width, height, depth] = std::array::from_fn(|axis| size.get(axis).copied().unwrap_or(1));
    let info = image_info(format, 1, 1)
        .image_type(vk::ImageType::from_raw(size.len() as i32 - 1))
        .extent(vk::Extent3D { width, height, depth })
        .mip_levels(width.max(height).max(depth).ilog2() + 1);
    let image = gpu.image_with(info);
    let level = |level| {
        let vk::Extent3D { width, height, depth } = image.level_extent(level);
        let bytes: Vec<_> = (0..width * height * depth).map(|_| random.u32(..).to_le_bytes()).collect();
        let texels: Vec<_> = bytes.iter().map(|texel| texel.map(|byte| f32::from(byte) / 255.0)).collect();
        let data: &[u8] = if format == RGBA8 { bytes.as_flattened() } else { bytemuck::cast_slice(&texels) };
        gpu.write_part(&image, image.level(level), data);
        Level { size: [width, height, depth].map(|size| size as i32), texels }
    };
    (image, (0..image.levels).map(level).collect())
}

fn random_sampler(random: &mut Rng) -> vk::SamplerCreateInfo<'static> {
    let [u, v, w] = [(); 3].map(|()| Mode::from_raw(random.i32(0..5)));
    let [mag, min] = [(); 2].map(|()| vk::Filter::from_raw(random.i32(0..4).min(1)));
    vk::SamplerCreateInfo::default()
        .mag_filter(mag)
        .min_filter(min)
        .mipmap_mode(vk::SamplerMipmapMode::from_raw(random.i32(0..2)))
        .address_mode_u(u)
        .address_mode_v(v)
        .address_mode_w(w)
        .mip_lod_bias([0.0, -0.75, 1.0][random.usize(..3)])
        .min_lod([-2.0, 0.0, 0.0, 1.25][random.usize(..4)])
        .max_lod([2.25, vk::LOD_CLAMP_NONE][random.usize(..2)])
        .border_color(vk::BorderColor::FLOAT_OPAQUE_BLACK)
}

#[test]
fn random_samplers_agree_with_the_equations() {
    let gpu = Gpu::new();
    let mut random = Rng::with_seed(3);
    let kinds = [
        (1, "textureLod(picture, p.x, p.w)", [0; 3]),
        (2, "textureLod(picture, p.xy, p.w)", [0; 3]),
        (2, "textureLodOffset(picture, p.xy, p.w, ivec2(-8, 7))", [-8, 7, 0]),
        (3, "textureLod(picture, p.xyz, p.w)", [0; 3]),
    ];
    for ((axes, expression, offset), format) in
        kinds.into_iter().flat_map(|kind| [(kind, RGBA8), (kind, RGBA32F)]).cycle().take(32)
    {
        let size: Vec<_> = (0..axes).map(|_| random.u32(1..40)).collect();
        let (image, levels) = random_image(&gpu, &mut random, format, &size);
        let sampler = random_sampler(&mut random);
        // Half of the points stay away from the edges, for the code that whole groups of such points take.
        let mut point =
            |index| [(); 3].map(|()| if index < 64 { 0.3 + 0.4 * random.f32() } else { 5.0 * random.f32() - 2.0 });
        let inputs: Vec<_> = (0..128).map(|index| (point(index), index as f32 % 16.0 * 0.31 - 1.0)).collect();
        let reference = Reference { levels: &levels, axes, sampler, border: [0.0, 0.0, 0.0, 1.0], offset };
        let expected: Vec<_> = inputs.iter().map(|&(point, lod)| reference.sample(point, lod)).collect();
        let inputs: Vec<_> = inputs.into_iter().map(|([x, y, z], lod)| [x, y, z, lod]).collect();
        let declaration = format!("uniform sampler{axes}D picture");
        let actual = evaluate(&gpu, &declaration, image.sampled(gpu.sampler(&sampler)), expression, &inputs);
        assert_close(
            &actual,
            &expected,
            if format == RGBA8 { 0.01 } else { 1e-4 },
            (format, expression, size, sampler),
        );
    }
}

/// Each level of 64 x 64 texels holds its own number, in eighths.
fn numbered_levels(gpu: &Gpu) -> Binding {
    let image = gpu.image_with(image_info(vk::Format::R32_SFLOAT, 64, 64).mip_levels(7));
    (0..7).for_each(|level| gpu.write_part(&image, image.level(level), &vec![level as f32; 4096 >> (2 * level)]));
    image.sampled(gpu.sampler(&linear_sampler().mipmap_mode(vk::SamplerMipmapMode::LINEAR).max_lod(vk::LOD_CLAMP_NONE)))
}

#[test]
fn the_longer_gradient_picks_the_level() {
    let gpu = Gpu::new();
    let inputs = [[0.0; 4], [4.0, 0.0, 0.0, 1.0], [1.0, 0.0, 3.0, 4.0], [0.0, -11.0, 2.0, 0.0], [1e30, 0.0, 0.0, 0.0]];
    let expected = [0.0, 2.0, 5f32.log2(), 11f32.log2(), 6.0].map(|level| [level, 0.0, 0.0, 1.0]);
    let expression = "textureGrad(picture, vec2(0.4), p.xy / 64, p.zw / 64)";
    assert_close(&evaluate(&gpu, SAMPLER_2D, numbered_levels(&gpu), expression, &inputs), &expected, 0.002, "levels");
}

#[test]
fn a_fragment_takes_its_level_from_its_quad() {
    let gpu = Gpu::new();
    let target = gpu.image(RGBA32F, 8, 8);
    let pass = Pass::new(8, 8).color(&target, [0.0; 4]);
    let fragment = Shader::fragment(
        "layout(binding = 0) uniform sampler2D picture;
         layout(location = 0) in vec2 uv;
         layout(location = 0) out vec4 color;
         void main() {
             vec2 scaled = uv * (1 + int(gl_FragCoord.x) / 2);
             color = vec4(texture(picture, scaled).r, texture(picture, uv, uv.y).r, textureQueryLod(picture, uv * 32));
         }",
    );
    let state = Graphics::new([Shader::full_screen(), fragment]);
    gpu.draw(&pass, &gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[numbered_levels(&gpu)])).unwrap(), 3);
    let expected = |[x, y, ..]: [f32; 4]| [3.0 + (1.0 + (x / 2.0).floor()).log2(), 3.0 + (y + 0.5) / 8.0, 6.0, 8.0];
    assert_close(&gpu.read_image(&target), &Vec::from_iter(positions(8, 8).into_iter().map(expected)), 0.002, "levels");
}

#[test]
fn anisotropy_keeps_stripes_that_run_along_the_footprint() {
    let gpu = Gpu::new();
    let image = gpu.image_with(image_info(RGBA8, 16, 16).mip_levels(2));
    gpu.write_image(
        &image,
        &Vec::from_iter((0..256).map(|index| [(index / 16 % 2 * 255) as u8, (index % 2 * 255) as u8, 0, 0])),
    );
    gpu.write_part(&image, image.level(1), &[[128u8, 128, 0, 0]; 64]);
    let sampler =
        linear_sampler().min_filter(vk::Filter::NEAREST).max_lod(1.0).anisotropy_enable(true).max_anisotropy(8.0);
    let expression = "textureGrad(picture, vec2(0.5, p.y / 16), vec2(0.25, 0), vec2(0, 0.07))";
    let inputs = [[0.0, 4.5, 0.0, 0.0], [0.0, 5.5, 0.0, 0.0]];
    let actual = evaluate(&gpu, SAMPLER_2D, image.sampled(gpu.sampler(&sampler)), expression, &inputs);
    assert_close(&actual, &[[0.0, 0.5, 0.0, 0.0], [1.0, 0.5, 0.0, 0.0]], 0.01, "stripes");
}

#[test]
fn depths_are_compared_before_they_are_filtered() {
    let gpu = Gpu::new();
    let image = filled(&gpu, image_info(vk::Format::D16_UNORM, 2, 2), &[0u16, 0x4000, 0x8000, 0xffff]);
    let binding =
        image.sampled(gpu.sampler(&linear_sampler().compare_enable(true).compare_op(vk::CompareOp::LESS_OR_EQUAL)));
    let inputs = [0.1, 0.3, 7.0].map(|reference| [0.5, 0.5, reference, 0.0]);
    let run = |expression| evaluate(&gpu, "uniform sampler2DShadow picture", binding.clone(), expression, &inputs);
    assert_eq!(run("textureLod(picture, p.xyz, 0)"), [[0.75; 4], [0.5; 4], [0.25; 4]]);
    assert_eq!(
        run("textureGather(picture, p.xy, p.z)"),
        [[1.0, 1.0, 1.0, 0.0], [1.0, 1.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0]]
    );
}

#[test]
fn gathers_follow_the_swizzle_and_reductions_skip_texels_of_no_weight() {
    let gpu = Gpu::new();
    let image = filled(&gpu, image_info(vk::Format::R32_SFLOAT, 2, 2), &[4f32, 2.0, 3.0, 1.0]);
    let swizzled = gpu.view(&image, |view| view.components(vk::ComponentMapping::default().b(vk::ComponentSwizzle::R)));
    let inputs = [[0.5, 0.5, 0.0, 0.0], [0.25, 0.5, 0.0, 0.0]];
    let run =
        |sampler, expression| evaluate(&gpu, SAMPLER_2D, swizzled.sampled(gpu.sampler(sampler)), expression, &inputs);
    let plain = linear_sampler();
    assert_eq!(run(&plain, "textureGather(picture, p.xy, 2)")[0], [3.0, 1.0, 2.0, 4.0]);
    let mut least = vk::SamplerReductionModeCreateInfo::default().reduction_mode(vk::SamplerReductionMode::MIN);
    assert_eq!(run(&plain.push_next(&mut least), "textureLod(picture, p.xy, 0).r"), [[1.0; 4], [3.0; 4]]);
}

#[test]
fn a_custom_border_has_only_the_components_of_the_format() {
    let gpu = Gpu::new();
    let image = filled(&gpu, image_info(vk::Format::R8G8_UNORM, 1, 1), &[0u8, 0]);
    let components = vk::ComponentMapping::default().r(vk::ComponentSwizzle::G).g(vk::ComponentSwizzle::R);
    let color = vk::ClearColorValue { float32: [0.2, 3.0, 0.6, 0.4] };
    let mut custom = vk::SamplerCustomBorderColorCreateInfoEXT::default().custom_border_color(color);
    let sampler =
        linear_sampler().address_mode_u(Mode::CLAMP_TO_BORDER).border_color(vk::BorderColor::FLOAT_CUSTOM_EXT);
    let binding =
        gpu.view(&image, |view| view.components(components)).sampled(gpu.sampler(&sampler.push_next(&mut custom)));
    let actual = evaluate(&gpu, SAMPLER_2D, binding, "textureLod(picture, p.xy, 0)", &[[-4.0; 4], [1.0; 4]]);
    assert_close(&actual, &[[1.0, 0.2, 0.0, 1.0], [0.5, 0.1, 0.0, 1.0]], 0.002, "border");
}

#[test]
fn wild_coordinates_still_give_a_texel() {
    let gpu = Gpu::new();
    let image = gpu.image_with(image_info(RGBA8, 5, 3).mip_levels(2).array_layers(2));
    (0..2).for_each(|level| gpu.write_part(&image, image.level(level), &[255u8; 120]));
    let wild = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 3e38, -1e10, 0.5];
    let inputs: Vec<_> = (0..6usize.pow(4)).map(|index| [1, 6, 36, 216].map(|step| wild[index / step % 6])).collect();
    for mode in [Mode::REPEAT, Mode::MIRRORED_REPEAT, Mode::CLAMP_TO_EDGE] {
        let sampler = linear_sampler().address_mode_u(mode).address_mode_v(mode).max_lod(4.0);
        let binding = image.sampled(gpu.sampler(&sampler.mipmap_mode(vk::SamplerMipmapMode::LINEAR)));
        let actual =
            evaluate(&gpu, "uniform sampler2DArray picture", binding, "textureLod(picture, p.xyz, p.w)", &inputs);
        assert!(actual.as_flattened().iter().all(|value| (0.0..=1.0).contains(value)), "{mode:?}");
        assert_eq!(actual.last(), Some(&[1.0; 4]));
    }
}
