//! The small additions that are newer than `ash` and the validation layer. Their structures are written out as words.

use scoria_cts::*;

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

#[test]
fn indirect_copies_read_their_records_when_they_run() {
    let gpu = Gpu::unvalidated();
    let (source, target, records) = (gpu.buffer(&[1u32, 2, 3, 4]), gpu.zeroed::<u32>(4), gpu.zeroed::<u64>(15));
    let image = gpu.image(vk::Format::R32_UINT, 2, 2);
    gpu.write_image(&image, &[0u32; 4]);
    let [from, to, list] = [source, target, records].map(|buffer| gpu.address(&buffer));
    let level = image.level(0);
    let to_memory: [u64; 7] = [1_000_549_002, 0, 0, 2, list, 64, 32];
    let [handle, levels] = [vk::Handle::as_raw(image.handle), &raw const level as u64];
    let to_image: [u64; 9] = [1_000_549_003, 0, 1 << 32, list + 64, 56, 56, handle, 1, levels];
    gpu.run(|commands| unsafe {
        gpu.newer_command(c"vkCmdCopyMemoryIndirectKHR", commands.handle, to_memory.as_ptr());
        gpu.newer_command(c"vkCmdCopyMemoryToImageIndirectKHR", commands.handle, to_image.as_ptr());
        // The colour of one layer, at (1, 0, 0), and of 1 by 2 by 1 texels.
        let column: [u64; 6] = bytemuck::cast([0u32, 0, 1, 0, 0, 1, 1, 0, 0, 1, 2, 1]);
        records.write(&[&[from, to + 8, 8, 0, from + 12, to, 4, 0, from + 4], &column[..]].concat());
    });
    assert_eq!((target.read::<u32>(), gpu.read_image::<u32>(&image)), (vec![4, 0, 1, 2], vec![0, 2, 0, 3]));
}

#[test]
fn a_command_resolves_depth_in_the_mode_that_it_names() {
    let gpu = Gpu::unvalidated();
    let samples = gpu.image_with(image_info(vk::Format::D32_SFLOAT, 1, 1).samples(vk::SampleCountFlags::TYPE_4));
    let pass = Pass::new(1, 1).depth_stencil(&samples, 1.0, 0);
    let depths = Shader::fragment("void main() { gl_FragDepth = float[](0.5, 0.125, 0.75, 0.25)[gl_SampleID]; }");
    let state = Graphics::new([Shader::full_screen(), depths]).depth_test(vk::CompareOp::ALWAYS);
    gpu.draw(&pass, &gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).unwrap(), 3);

    let resolved = gpu.image(vk::Format::D32_SFLOAT, 1, 1);
    let level = resolved.level(0);
    let regions = [vk::ImageResolve2::default().src_subresource(level).dst_subresource(level).extent(resolved.extent)];
    let info = vk::ResolveImageInfo2::default().src_image(samples.handle).dst_image(resolved.handle).regions(&regions);
    use vk::ResolveModeFlags as Mode;
    for (mode, depth) in [(Mode::SAMPLE_ZERO, 0.5), (Mode::MIN, 0.125), (Mode::MAX, 0.75), (Mode::AVERAGE, 0.40625)] {
        let modes: [u64; 4] = [1_000_630_004, 0, u64::from(mode.as_raw()) << 32, 0];
        let info = vk::ResolveImageInfo2 { p_next: modes.as_ptr().cast(), ..info };
        let info = info.src_image_layout(GENERAL).dst_image_layout(GENERAL);
        gpu.run(|commands| unsafe { gpu.cmd_resolve_image2(commands.handle, &info) });
        assert_eq!(gpu.read_image::<f32>(&resolved), [depth], "{mode:?}");
    }
}

/// Blits the whole of one image to the whole of another, with the corners' third coordinates as given.
fn blit(gpu: &Gpu, from: &Image, from_z: [i32; 2], to: &Image, to_z: [i32; 2]) {
    let corners = |[near, far]: [i32; 2]| [vk::Offset3D { x: 0, y: 0, z: near }, vk::Offset3D { x: 1, y: 1, z: far }];
    let region = vk::ImageBlit {
        src_subresource: from.level(0),
        src_offsets: corners(from_z),
        dst_subresource: to.level(0),
        dst_offsets: corners(to_z),
    };
    gpu.run(|commands| unsafe {
        gpu.cmd_blit_image(commands.handle, from.handle, GENERAL, to.handle, GENERAL, &[region], vk::Filter::NEAREST)
    });
}

#[test]
fn blits_go_between_slices_and_layers() {
    let gpu = Gpu::unvalidated();
    let info = image_info(vk::Format::R32_SFLOAT, 1, 1);
    let deep = vk::Extent3D { width: 1, height: 1, depth: 3 };
    let volume = gpu.image_with(info.image_type(vk::ImageType::TYPE_3D).extent(deep));
    let layers = gpu.image_with(info.array_layers(3));
    gpu.write_image(&volume, &[1f32, 2.0, 3.0]);
    blit(&gpu, &volume, [0, 3], &layers, [0, 1]);
    assert_eq!(gpu.read_image::<f32>(&layers), [1.0, 2.0, 3.0]);
    blit(&gpu, &layers, [0, 1], &volume, [3, 0]);
    assert_eq!(gpu.read_image::<f32>(&volume), [3.0, 2.0, 1.0]);
}

#[test]
fn a_compressed_image_that_starts_as_zeroes_is_opaque_black() {
    let gpu = Gpu::unvalidated();
    let blocks = gpu.image(vk::Format::BC1_RGBA_UNORM_BLOCK, 1, 1);
    gpu.run(|commands| commands.transition(&blocks, vk::ImageLayout::from_raw(1_000_620_000), GENERAL));
    let texel = gpu.image(vk::Format::R8G8B8A8_UNORM, 1, 1);
    blit(&gpu, &blocks, [0, 1], &texel, [0, 1]);
    assert_eq!(gpu.read_image::<[u8; 4]>(&texel), [[0, 0, 0, 255]]);
}

#[test]
fn any_index_can_restart_until_indices_are_bound_again() {
    let gpu = Gpu::unvalidated();
    let (seen, pass) = (gpu.zeroed::<u32>(8), Pass::new(1, 1));
    let marks = Shader::vertex(
        "layout(location = 0) in uvec4 unfed;
         layout(binding = 0) buffer Seen { uint seen[]; };
         void main() { seen[gl_VertexIndex] = 1 + unfed.w; gl_PointSize = 1; }",
    );
    let mut state = Graphics::new([marks]).topology(vk::PrimitiveTopology::POINT_LIST);
    state.assembly.primitive_restart_enable = vk::TRUE;
    let pipeline = gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[seen.storage()])).unwrap();
    let (first, second) = (gpu.buffer(&[0u16, 2, 1]), gpu.buffer(&[4u16, 6, 0xffff]));
    gpu.run(|commands| unsafe {
        gpu.cmd_begin_rendering(commands.handle, &pass.rendering_info());
        commands.bind(&pipeline);
        commands.index_buffer(&first, vk::IndexType::UINT16);
        gpu.newer_command(c"vkCmdSetPrimitiveRestartIndexEXT", commands.handle, 2u32);
        commands.draw_indexed(3, 1);
        gpu.newer_command(c"vkCmdSetPrimitiveRestartIndexEXT", commands.handle, 6u32);
        commands.index_buffer(&second, vk::IndexType::UINT16);
        commands.draw_indexed(3, 1);
        gpu.newer_command(c"vkCmdEndRendering2KHR", commands.handle, std::ptr::null::<u8>());
    });
    assert_eq!(seen.read::<u32>(), [1, 1, 0, 0, 1, 0, 1, 0]);
}

#[test]
fn a_shader_and_a_view_of_one_layer_may_disagree_on_whether_it_is_an_array() {
    // The validation layer is older than the rule.
    let gpu = Gpu::unvalidated();
    let image = gpu.image_with(image_info(vk::Format::R32_SFLOAT, 1, 1).array_layers(2));
    gpu.write_image(&image, &[3f32, 5.0]);
    let [plain, array] = [vk::ImageViewType::TYPE_2D, vk::ImageViewType::TYPE_2D_ARRAY].map(|kind| {
        gpu.view(&image, |view| {
            view.view_type(kind).subresource_range(image.range().base_array_layer(1).layer_count(1))
        })
    });
    let results = gpu.zeroed::<f32>(4);
    let shader = Shader::compute(
        "layout(binding = 0) uniform sampler2DArray array;
         layout(binding = 1) uniform sampler2D plain;
         layout(binding = 2) buffer Results { vec4 results; };
         void main() {
             results = vec4(texture(array, vec3(0.5, 0.5, 7)).x, texelFetch(array, ivec3(0), 0).x,
                 textureSize(array, 0).z, texture(plain, vec2(0.5)).x);
         }",
    );
    let sampler = gpu.sampler(&vk::SamplerCreateInfo::default());
    gpu.compute(&shader, &[plain.sampled(sampler), array.sampled(sampler), results.storage()], [1; 3]);
    assert_eq!(results.read::<f32>(), [5.0, 5.0, 1.0, 5.0]);
}
