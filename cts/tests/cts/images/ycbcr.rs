//! Video frames, sampled through a Y′CbCr conversion.

// These tests call Vulkan directly. Their `unsafe` blocks all have one reason: the calls keep its rules of valid usage.
#![allow(clippy::undocumented_unsafe_blocks)]

use super::*;
use vk::{ChromaLocation, Format, ImageAspectFlags as Aspect, SamplerYcbcrModelConversion as Model};

const PLANES: [Aspect; 3] = [Aspect::PLANE_0, Aspect::PLANE_1, Aspect::PLANE_2];

/// The bytes of a plane, and its width and height in texels.
type Plane<'a> = (&'a [u8], [u32; 2]);

/// An image whose last layer holds these planes. If there are three, each has memory of its own.
fn frame(gpu: &Gpu, format: Format, planes: &[Plane]) -> Image {
    let [width, height] = planes[0].1;
    let usage = vk::ImageUsageFlags::TRANSFER_DST | vk::ImageUsageFlags::SAMPLED;
    let is_disjoint = planes.len() == 3;
    let flags = if is_disjoint { vk::ImageCreateFlags::DISJOINT } else { vk::ImageCreateFlags::empty() };
    let info = image_info(format, width, height).array_layers(2).usage(usage).flags(flags);
    let handle = gpu.keep(unsafe { gpu.create_image(&info, None) });
    if is_disjoint {
        let mut selectors = PLANES.map(|plane| vk::BindImagePlaneMemoryInfo::default().plane_aspect(plane));
        let bindings = selectors.each_mut().map(|selector| {
            let mut plane = vk::ImagePlaneMemoryRequirementsInfo::default().plane_aspect(selector.plane_aspect);
            let asked = vk::ImageMemoryRequirementsInfo2::default().image(handle).push_next(&mut plane);
            let mut needs = vk::MemoryRequirements2::default();
            unsafe { gpu.get_image_memory_requirements2(&asked, &mut needs) };
            let memory = gpu.memory(needs.memory_requirements);
            vk::BindImageMemoryInfo::default().image(handle).memory(memory).push_next(selector)
        });
        unsafe { gpu.bind_image_memory2(&bindings) }.unwrap();
    } else {
        unsafe { gpu.bind_image_memory(handle, gpu.memory(gpu.get_image_memory_requirements(handle)), 0) }.unwrap();
    }
    let image = Image::new(handle, &info);
    gpu.run(|commands| commands.transition(&image, vk::ImageLayout::UNDEFINED, vk::ImageLayout::GENERAL));
    for (&(bytes, [width, height]), plane) in planes.iter().zip(PLANES) {
        let aspect = if planes.len() == 1 { Aspect::COLOR } else { plane };
        let last_layer = image.level(0).aspect_mask(aspect).base_array_layer(1).layer_count(1);
        gpu.write_part(&Image { extent: vk::Extent3D { width, height, depth: 1 }, ..image }, last_layer, bytes);
    }
    image
}

/// The colour at the centre of each texel of the last layer.
fn sample_all(gpu: &Gpu, image: &Image, conversion: vk::SamplerYcbcrConversionCreateInfo) -> Vec<[f32; 4]> {
    let conversion = conversion.format(image.format);
    let conversion = gpu.keep(unsafe { gpu.create_sampler_ycbcr_conversion(&conversion, None) });
    let mut link = vk::SamplerYcbcrConversionInfo::default().conversion(conversion);
    let edge = vk::SamplerAddressMode::CLAMP_TO_EDGE;
    let sampler = vk::SamplerCreateInfo::default().address_mode_u(edge).address_mode_v(edge).address_mode_w(edge);
    let sampler = gpu.sampler(&sampler.push_next(&mut link));
    let binding = gpu.view(image, |view| view.push_next(&mut link)).sampled(sampler).immutable();
    let sample = "textureLod(frames, vec3((p.xy + 0.5) / textureSize(frames, 0).xy, 1), 0)";
    evaluate(gpu, "uniform sampler2DArray frames", binding, sample, &positions(image.extent.width, image.extent.height))
}

#[test]
fn colour_bars_decode_alike_in_every_packing() {
    // Red and blue in BT.709's narrow range, as Y′ Cb Cr, are 63 102 240 and 32 240 118.
    let luma = [63, 63, 32, 32, 63, 63, 32, 32];
    let ten_bits = |bytes: &[u8]| Vec::from_iter(bytes.iter().flat_map(|&byte| [0x3f, byte]));
    let pairs = [102, 240, 240, 118];
    let frames: [(Format, &[Plane]); 6] = [
        (Format::G8_B8R8_2PLANE_420_UNORM, &[(&luma, [4, 2]), (&pairs, [2, 1])]),
        (Format::G8_B8_R8_3PLANE_420_UNORM, &[(&luma, [4, 2]), (&[102, 240], [2, 1]), (&[240, 118], [2, 1])]),
        (Format::G8_B8R8_2PLANE_422_UNORM, &[(&luma, [4, 2]), (&pairs.repeat(2), [2, 2])]),
        (Format::G8B8G8R8_422_UNORM, &[(&[63, 102, 63, 240, 32, 240, 32, 118].repeat(2), [4, 2])]),
        (Format::B8G8R8G8_422_UNORM, &[(&[102, 63, 240, 63, 240, 32, 118, 32].repeat(2), [4, 2])]),
        (Format::G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16, &[(&ten_bits(&luma), [4, 2]), (&ten_bits(&pairs), [2, 1])]),
    ];
    let [red, blue] = [[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]];
    let conversion = vk::SamplerYcbcrConversionCreateInfo::default()
        .ycbcr_model(Model::YCBCR_709)
        .ycbcr_range(vk::SamplerYcbcrRange::ITU_NARROW);
    let gpu = Gpu::new();
    for (format, planes) in frames {
        let colors = sample_all(&gpu, &frame(&gpu, format, planes), conversion);
        assert_close(&colors, &[red, red, blue, blue].repeat(2), 0.005, format);
    }
}

#[test]
fn chroma_is_interpolated_from_where_its_samples_lie() {
    let gpu = Gpu::new();
    let image =
        frame(&gpu, Format::G8_B8R8_2PLANE_422_UNORM, &[(&[0, 51, 102, 255], [4, 1]), (&[0, 255, 255, 0], [2, 1])]);
    for (location, cb) in
        [(ChromaLocation::COSITED_EVEN, [0.0, 0.5, 1.0, 1.0]), (ChromaLocation::MIDPOINT, [0.0, 0.25, 0.75, 1.0])]
    {
        let conversion =
            vk::SamplerYcbcrConversionCreateInfo::default().chroma_filter(vk::Filter::LINEAR).x_chroma_offset(location);
        let expected: Vec<_> = [0.0, 0.2, 0.4, 1.0].into_iter().zip(cb).map(|(y, cb)| [1.0 - cb, y, cb, 1.0]).collect();
        assert_close(&sample_all(&gpu, &image, conversion), &expected, 0.001, location);
    }
}
