//! Storage images and texel buffers, with and without a declared format.

use super::*;

fn run(gpu: &Gpu, source: &str, bindings: &[Binding], groups: [u32; 3]) {
    let shader = Shader::compute(&format!("#extension GL_EXT_shader_image_load_formatted : require\n{source}"));
    gpu.compute(&shader, bindings, groups);
}

fn texel_buffer(gpu: &Gpu, buffer: &Buffer, format: vk::Format) -> Binding {
    Binding::texel_buffer(vk::DescriptorType::STORAGE_TEXEL_BUFFER, gpu.buffer_view(buffer, format))
}

#[test]
fn the_bound_view_decides_how_a_write_is_converted() {
    let gpu = Gpu::new();
    let shader = Shader::compute(
        "layout(binding = 0) writeonly uniform image2D target;
         void main() { imageStore(target, ivec2(0), vec4(1, -0.5, 0.2, 2)); }",
    );
    let cases: [(_, &[u32]); 6] = [
        (RGBA8, &[0xff33_00ff]),
        (vk::Format::B8G8R8A8_UNORM, &[0xffff_0033]),
        (vk::Format::R16G16_SNORM, &[0xc000_7fff]),
        (vk::Format::A2B10G10R10_UNORM_PACK32, &[3 << 30 | 205 << 20 | 1023]),
        (vk::Format::R16G16B16A16_SFLOAT, &[0xb800_3c00, 0x4000_3266]),
        (RGBA32F, &[1.0, -0.5, 0.2, 2.0].map(f32::to_bits)),
    ];
    // One pipeline serves them all.
    let bindings = gpu.bindings(&[gpu.image(RGBA8, 1, 1).storage()]);
    let pipeline = gpu.compute_pipeline(&shader, &bindings).unwrap();
    for (format, expected) in cases {
        let image = gpu.image(format, 1, 1);
        gpu.write_binding(bindings.set, 0, &image.storage());
        gpu.run(|commands| {
            commands.bind(&pipeline);
            commands.dispatch([1; 3]);
        });
        assert_eq!(
            gpu.read_bytes(&image, image.level(0), size_of_val(expected)),
            bytemuck::cast_slice::<_, u8>(expected),
            "{format:?}"
        );
    }
}

#[test]
fn images_of_every_dimension_are_copied_without_a_format() {
    use vk::{ImageType as Kind, ImageViewType as View};
    let gpu = Gpu::new();
    let cases = [
        ("1D", "p.x", Kind::TYPE_1D, View::TYPE_1D, [5, 1, 1]),
        ("1DArray", "p.xz", Kind::TYPE_1D, View::TYPE_1D_ARRAY, [5, 1, 3]),
        ("2D", "p.xy", Kind::TYPE_2D, View::TYPE_2D, [300, 3, 1]),
        ("2DArray", "p", Kind::TYPE_2D, View::TYPE_2D_ARRAY, [5, 4, 3]),
        ("3D", "p", Kind::TYPE_3D, View::TYPE_3D, [5, 4, 3]),
        ("Cube", "p", Kind::TYPE_2D, View::CUBE, [5, 5, 6]),
        ("CubeArray", "p", Kind::TYPE_2D, View::CUBE_ARRAY, [5, 5, 12]),
    ];
    for (name, position, kind, view_type, [width, height, slices]) in cases {
        let (depth, layers) = if kind == Kind::TYPE_3D { (slices, 1) } else { (1, slices) };
        let flags = if name.starts_with("Cube") { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { Default::default() };
        let [source, target] = [vk::Format::R16G16_UINT, vk::Format::R32G32B32A32_UINT].map(|format| {
            let info = image_info(format, 1, 1).image_type(kind).extent(vk::Extent3D { width, height, depth });
            gpu.view(&gpu.image_with(info.array_layers(layers).flags(flags)), |view| view.view_type(view_type))
        });
        let texels: Vec<_> = (0..(width * height * slices) as u16).map(|index| [index, !index]).collect();
        gpu.write_image(&source, &texels);
        let shader = format!(
            "layout(local_size_x = 8) in;
             layout(binding = 0) readonly uniform uimage{name} source;
             layout(binding = 1) writeonly uniform uimage{name} target;
             void main() {{
                 ivec3 p = ivec3(gl_GlobalInvocationID);
                 imageStore(target, {position}, imageLoad(source, {position}));
             }}"
        );
        run(&gpu, &shader, &[source.storage(), target.storage()], [width.div_ceil(8), height, slices]);
        let expected: Vec<_> = texels.iter().map(|&[red, green]| [red.into(), green.into(), 0, 1]).collect();
        assert_eq!(gpu.read_image::<[u32; 4]>(&target), expected, "{name}");
    }
}

#[test]
fn texel_buffers_convert_too_and_declared_formats_work_beside_them() {
    let gpu = Gpu::new();
    let (source, declared, target) =
        (gpu.buffer(&[0u8, 51, 255]), gpu.buffer(&[10f32, 20.0, 30.0]), gpu.zeroed::<[f32; 4]>(3));
    let shader = "layout(local_size_x = 4) in;
        layout(binding = 0) readonly uniform imageBuffer source;
        layout(binding = 1, r32f) uniform imageBuffer declared;
        layout(binding = 2) writeonly uniform imageBuffer target;
        void main() {
            int i = int(gl_GlobalInvocationID.x);
            imageStore(target, i, vec4(imageLoad(source, i).ra, imageLoad(declared, i).r, imageSize(source)));
        }";
    let views = [(&source, vk::Format::R8_UNORM), (&declared, vk::Format::R32_SFLOAT), (&target, RGBA32F)];
    run(&gpu, shader, &views.map(|(buffer, format)| texel_buffer(&gpu, buffer, format)), [1; 3]);
    assert_close(
        &target.read(),
        &[[0.0, 1.0, 10.0, 3.0], [0.2, 1.0, 20.0, 3.0], [1.0, 1.0, 30.0, 3.0]],
        1e-6,
        "texels",
    );
}

#[test]
fn a_view_reinterprets_the_bits_of_its_image() {
    let gpu = Gpu::new();
    let image = filled(
        &gpu,
        image_info(vk::Format::R32_UINT, 1, 1).flags(vk::ImageCreateFlags::MUTABLE_FORMAT),
        &[0x0080_817fu32],
    );
    let view = gpu.view(&image, |view| view.format(vk::Format::R8G8B8A8_SNORM));
    for declaration in ["readonly uniform image2D picture", "layout(rgba8_snorm) uniform image2D picture"] {
        let texels = evaluate(&gpu, declaration, view.storage(), "imageLoad(picture, ivec2(p))", &[[0.0; 4]]);
        assert_eq!(texels, [[1.0, -1.0, -1.0, 0.0]]);
    }
}

#[test]
fn a_2d_view_shows_one_slice_of_a_3d_image() {
    let gpu = Gpu::new();
    let info = image_info(vk::Format::R32_SFLOAT, 1, 1)
        .image_type(vk::ImageType::TYPE_3D)
        .extent(vk::Extent3D { width: 2, height: 1, depth: 3 })
        .flags(vk::ImageCreateFlags::TYPE_2D_VIEW_COMPATIBLE_EXT);
    let image = filled(&gpu, info, &[0f32, 1.0, 2.0, 3.0, 4.0, 5.0]);
    let slice = gpu.view(&image, |view| {
        view.view_type(vk::ImageViewType::TYPE_2D).subresource_range(image.range().base_array_layer(2))
    });
    assert_eq!(fetch_all(&gpu, &slice), [[4.0, 0.0, 0.0, 1.0], [5.0, 0.0, 0.0, 1.0]]);
}

#[test]
fn atomics_from_every_invocation_count() {
    let gpu = Gpu::new();
    let image = filled(&gpu, image_info(vk::Format::R32_UINT, 3, 1), &[0u32; 3]);
    let shader = "layout(local_size_x = 64) in;
        layout(binding = 0, r32ui) uniform uimage2D counters;
        void main() { imageAtomicAdd(counters, ivec2(gl_GlobalInvocationID.x % 4, 0), 2); }";
    run(&gpu, shader, &[image.storage()], [100, 1, 1]);
    assert_eq!(gpu.read_image::<u32>(&image), [3200; 3]);
}

#[test]
fn each_sample_is_stored_apart() {
    let gpu = Gpu::new();
    let image = gpu.image_with(image_info(vk::Format::R32_SFLOAT, 3, 2).samples(vk::SampleCountFlags::TYPE_4));
    let shader = "layout(local_size_x = 3, local_size_y = 2, local_size_z = 4) in;
        layout(binding = 0) writeonly uniform image2DMS target;
        void main() {
            ivec3 p = ivec3(gl_LocalInvocationID);
            imageStore(target, p.xy, p.z, vec4(gl_LocalInvocationIndex));
        }";
    run(&gpu, shader, &[image.storage()], [1; 3]);
    let expression = "texelFetch(picture, ivec2(p), int(p.z)).r, textureSamples(picture), textureSize(picture)";
    let binding = image.sampled(gpu.sampler(&Default::default()));
    let actual = evaluate(
        &gpu,
        "uniform sampler2DMS picture",
        binding,
        expression,
        &[[2.0, 1.0, 0.0, 0.0], [1.0, 0.0, 3.0, 0.0]],
    );
    assert_eq!(actual, [[5.0, 4.0, 3.0, 2.0], [19.0, 4.0, 3.0, 2.0]]);
}

#[test]
fn reads_outside_an_image_and_from_no_image_give_zeroes() {
    let gpu = Gpu::new();
    let image = filled(&gpu, image_info(vk::Format::R32_SFLOAT, 2, 2), &[7f32; 4]);
    let inputs =
        [[1.0, 1.0, 0.0, 0.0], [2.0, 0.0, 0.0, 0.0], [0.0, -1.0, 0.0, 0.0], [1e9, 1e9, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
    let sampler = gpu.sampler(&Default::default());
    let fetch = |image: Image| {
        evaluate(
            &gpu,
            "uniform sampler2D picture",
            image.sampled(sampler),
            "texelFetch(picture, ivec2(p), int(p.z))",
            &inputs,
        )
    };
    assert_eq!(fetch(image), [7.0, 0.0, 0.0, 0.0, 0.0].map(|red| [red, 0.0, 0.0, 1.0]));
    assert_eq!(fetch(Image { view: vk::ImageView::null(), ..image }), [[0.0; 4]; 5]);
}

/// Neighbouring texels are moved together when they all lie in one row of the image.
#[test]
fn rows_that_cross_an_edge_or_have_idle_lanes_move_only_their_own_texels() {
    let gpu = Gpu::new();
    let numbers = Vec::from_iter(1..=24u32);
    let [source, target] =
        [numbers, vec![99; 24]].map(|texels| filled(&gpu, image_info(vk::Format::R32_UINT, 12, 2), &texels));
    let shader = "layout(local_size_x = 16) in;
        layout(binding = 0, r32ui) readonly uniform uimage2D source;
        layout(binding = 1, r32ui) writeonly uniform uimage2D target;
        void main() {
            ivec2 p = ivec2(gl_GlobalInvocationID) - ivec2(2, 0);
            if (p.x >= 0 && p.x != 7) imageStore(target, p, imageLoad(source, p + ivec2(p.y, 0)));
        }";
    run(&gpu, shader, &[source.storage(), target.storage()], [1, 2, 1]);
    let expected = [[1, 2, 3, 4, 5, 6, 7, 99, 9, 10, 11, 12], [14, 15, 16, 17, 18, 19, 20, 99, 22, 23, 24, 0]];
    assert_eq!(gpu.read_image::<u32>(&target), expected.as_flattened());
}
