//! Views that hide some levels or slices of their image.

use super::*;

#[test]
fn a_view_with_a_minimum_level_of_detail_hides_finer_levels() {
    let gpu = Gpu::new();
    let image = gpu.image_with(image_info(RGBA32F, 8, 8).mip_levels(4));
    for level in 0..4 {
        gpu.write_part(&image, image.level(level), &vec![[level as f32 + 1.0; 4]; 64 >> (2 * level)]);
    }
    let mut limit = vk::ImageViewMinLodCreateInfoEXT::default().min_lod(2.25);
    let range = image.range().base_mip_level(1).level_count(3);
    let view = gpu.view(&image, |view| view.subresource_range(range).push_next(&mut limit));
    let sampler = gpu.sampler(&linear_sampler().mipmap_mode(vk::SamplerMipmapMode::LINEAR).max_lod(8.0));
    let reads = "textureLod(picture, vec2(0.5), p.x).r, texelFetch(picture, ivec2(0), int(p.x)).r,
                 textureGather(picture, vec2(0.5)).x, 0";
    let levels = [0.0, 1.0, 2.0].map(|level| [level; 4]);
    let found = evaluate(&gpu, "uniform sampler2D picture", view.sampled(sampler), reads, &levels);
    assert_eq!(found, [[3.25, 0.0, 0.0, 0.0], [3.25, 3.0, 0.0, 0.0], [4.0, 4.0, 0.0, 0.0]]);
}

#[test]
fn a_sliced_view_is_sliced_only_as_a_storage_image() {
    let gpu = Gpu::new();
    let mut info = image_info(RGBA32F, 1, 1).image_type(vk::ImageType::TYPE_3D);
    info.extent.depth = 5;
    let image = filled(&gpu, info, &[10f32, 11.0, 12.0, 13.0, 14.0].map(|value| [value; 4]));
    let mut slices = vk::ImageViewSlicedCreateInfoEXT::default().slice_offset(2).slice_count(2);
    let view = gpu.view(&image, |view| view.push_next(&mut slices));
    let inputs = [0.0, 1.0, 2.0].map(|slice| [0.0, 0.0, slice, 0.0]);
    let load = "imageLoad(volume, ivec3(p)).r, imageSize(volume)";
    let loaded = evaluate(&gpu, "uniform image3D volume", view.storage(), load, &inputs);
    assert_eq!(loaded, [12.0, 13.0, 0.0].map(|value| [value, 1.0, 1.0, 2.0]));
    let fetch = "texelFetch(volume, ivec3(p), 0).r, textureSize(volume, 0)";
    let sampled = view.sampled(gpu.sampler(&Default::default()));
    let fetched = evaluate(&gpu, "uniform sampler3D volume", sampled, fetch, &inputs);
    assert_eq!(fetched, [10.0, 11.0, 12.0].map(|value| [value, 1.0, 1.0, 5.0]));
}
