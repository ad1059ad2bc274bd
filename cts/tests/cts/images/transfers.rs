//! Copies, clears, blits and resolves.

use super::*;

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// Between two corners of each image, given as x, y, x, y.
pub fn blit(gpu: &Gpu, source: &Image, from: [i32; 4], target: &Image, to: [i32; 4], filter: vk::Filter) {
    let corners = |[left, top, x, y]: [i32; 4]| [vk::Offset3D { x: left, y: top, z: 0 }, vk::Offset3D { x, y, z: 1 }];
    let region = vk::ImageBlit {
        src_subresource: source.level(0),
        src_offsets: corners(from),
        dst_subresource: target.level(0),
        dst_offsets: corners(to),
    };
    // SAFETY: the region lies in both images.
    gpu.run(|c| unsafe {
        gpu.cmd_blit_image(c.handle, source.handle, GENERAL, target.handle, GENERAL, &[region], filter)
    });
}

pub fn clear(gpu: &Gpu, image: &Image, float32: [f32; 4], range: vk::ImageSubresourceRange) {
    let color = vk::ClearColorValue { float32 };
    // SAFETY: the range lies in the image.
    gpu.run(|c| unsafe { gpu.cmd_clear_color_image(c.handle, image.handle, GENERAL, &color, &[range]) });
}

pub fn copy(gpu: &Gpu, source: &Image, target: &Image, region: vk::ImageCopy) {
    // SAFETY: the region lies in both images.
    gpu.run(|c| unsafe { gpu.cmd_copy_image(c.handle, source.handle, GENERAL, target.handle, GENERAL, &[region]) });
}

#[test]
fn a_large_image_keeps_every_level_and_layer() {
    let gpu = Gpu::new();
    let image = gpu.image_with(image_info(vk::Format::R32_UINT, 513, 200).mip_levels(10).array_layers(3));
    let numbers = |level| {
        let extent = image.level_extent(level);
        Vec::from_iter((0..extent.width * extent.height * 3).map(|index| index << 4 | level))
    };
    (0..10).for_each(|level| gpu.write_part(&image, image.level(level), &numbers(level)));
    assert!((0..10).all(|level| gpu.read_part::<u32>(&image, image.level(level)) == numbers(level)));
}

#[test]
fn a_buffer_may_have_longer_rows_than_the_region() {
    let gpu = Gpu::new();
    let image = filled(&gpu, image_info(vk::Format::R8_UINT, 3, 3), &[0u8; 9]);
    let buffer = gpu.buffer(&Vec::from_iter(0..12u8));
    let region = vk::BufferImageCopy::default()
        .buffer_offset(4)
        .buffer_row_length(5)
        .image_subresource(image.level(0))
        .image_offset(vk::Offset3D { x: 1, y: 1, z: 0 })
        .image_extent(vk::Extent3D { width: 2, height: 2, depth: 1 });
    // SAFETY: the region lies in the buffer and the image.
    gpu.run(|c| unsafe { gpu.cmd_copy_buffer_to_image(c.handle, buffer.handle, image.handle, GENERAL, &[region]) });
    assert_eq!(gpu.read_image::<u8>(&image), [0, 0, 0, 0, 4, 5, 0, 9, 10]);
}

#[test]
fn layers_are_copied_to_depth_slices() {
    let gpu = Gpu::new();
    let layers = filled(&gpu, image_info(vk::Format::R16_UINT, 2, 1).array_layers(3), &[1u16, 2, 3, 4, 5, 6]);
    let extent = vk::Extent3D { width: 2, height: 1, depth: 3 };
    let volume = filled(
        &gpu,
        image_info(vk::Format::R8G8_UNORM, 1, 1).image_type(vk::ImageType::TYPE_3D).extent(extent),
        &[0u16; 6],
    );
    let region = vk::ImageCopy::default()
        .src_subresource(layers.level(0).layer_count(2))
        .dst_subresource(volume.level(0))
        .dst_offset(vk::Offset3D { x: 0, y: 0, z: 1 })
        .extent(extent.depth(2));
    copy(&gpu, &layers, &volume, region);
    assert_eq!(gpu.read_image::<u16>(&volume), [0, 0, 1, 2, 3, 4]);
}

#[test]
fn depth_and_stencil_are_cleared_apart() {
    use vk::ImageAspectFlags as Aspect;
    let gpu = Gpu::new();
    let image = gpu.image(vk::Format::D32_SFLOAT_S8_UINT, 3, 1);
    for (aspects, depth, stencil) in [(image.aspects(), 0.25, 1), (Aspect::STENCIL, 1.0, 0x107)] {
        let value = vk::ClearDepthStencilValue { depth, stencil };
        let range = image.range().aspect_mask(aspects);
        // SAFETY: the range lies in the image.
        gpu.run(|c| unsafe { gpu.cmd_clear_depth_stencil_image(c.handle, image.handle, GENERAL, &value, &[range]) });
    }
    assert_eq!(gpu.read_image::<f32>(&image), [0.25; 3]);
    assert_eq!(gpu.read_part::<u8>(&image, image.level(0).aspect_mask(Aspect::STENCIL)), [7; 3]);
}

#[test]
fn a_blit_mirrors_scales_and_converts() {
    let gpu = Gpu::new();
    let source = filled(&gpu, image_info(vk::Format::R8_UNORM, 4, 2), &[0u8, 102, 204, 255, 0, 102, 0, 153]);
    let target = filled(&gpu, image_info(vk::Format::R32_SFLOAT, 4, 1), &[9f32; 4]);
    blit(&gpu, &source, [0, 0, 4, 2], &target, [3, 0, 1, 1], vk::Filter::LINEAR);
    assert_close(&[gpu.read_image::<f32>(&target).try_into().unwrap()], &[[9.0, 0.6, 0.2, 9.0]], 0.002, "halved");
    blit(&gpu, &source, [1, 0, 3, 1], &target, [0, 0, 4, 1], vk::Filter::NEAREST);
    assert_close(&[gpu.read_image::<f32>(&target).try_into().unwrap()], &[[0.4, 0.4, 0.8, 0.8]], 1e-6, "doubled");
}

#[test]
fn a_resolve_averages_the_samples() {
    let gpu = Gpu::new();
    let shader = Shader::compute(
        "layout(local_size_x = 4) in;
         layout(binding = 0) writeonly uniform image2DMS target;
         void main() { int i = int(gl_LocalInvocationIndex); imageStore(target, ivec2(1, 0), i, vec4(i == 2, i > 0, 1, 0)); }",
    );
    for format in [RGBA8, vk::Format::R16G16B16A16_SFLOAT] {
        let (source, target) =
            (gpu.image_with(image_info(format, 2, 1).samples(vk::SampleCountFlags::TYPE_4)), gpu.image(format, 2, 1));
        clear(&gpu, &source, [1.0; 4], source.range());
        gpu.compute(&shader, &[source.storage()], [1; 3]);
        let region = vk::ImageResolve::default()
            .src_subresource(source.level(0))
            .dst_subresource(target.level(0))
            .extent(source.extent);
        // SAFETY: the region is the whole of both images.
        gpu.run(|c| unsafe {
            gpu.cmd_resolve_image(c.handle, source.handle, GENERAL, target.handle, GENERAL, &[region])
        });
        assert_close(&fetch_all(&gpu, &target), &[[1.0; 4], [0.25, 0.75, 1.0, 0.0]], 0.002, format);
    }
}
