//! Images of which only some blocks have memory.

use super::transfers::blit;
use super::*;

const WORDS: vk::Format = vk::Format::R32_SFLOAT;
const BLOCK: u64 = 64 << 10;
const SPARSE_TEXTURES: &str = "#extension GL_ARB_sparse_texture2 : require";

/// An image whose tiles have memory where `is_bound` holds for their level and their place among the tiles.
fn partly_resident(gpu: &Gpu, info: vk::ImageCreateInfo, is_bound: impl Fn(u32, [u32; 3]) -> bool) -> Image {
    use vk::ImageUsageFlags as Usage;
    let attachment = if info.image_type == vk::ImageType::TYPE_2D { Usage::COLOR_ATTACHMENT } else { Usage::empty() };
    let info = info
        .flags(vk::ImageCreateFlags::SPARSE_BINDING | vk::ImageCreateFlags::SPARSE_RESIDENCY)
        .usage(Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SAMPLED | Usage::STORAGE | attachment);
    // SAFETY: the structure outlives the call.
    let image = Image::new(gpu.keep(unsafe { gpu.create_image(&info, None) }), &info);
    // SAFETY: the image belongs to the device.
    let needs = unsafe { gpu.get_image_memory_requirements(image.handle) };
    // SAFETY: likewise.
    let tile = unsafe { gpu.get_image_sparse_memory_requirements(image.handle) }[0].format_properties.image_granularity;
    let tile = [tile.width, tile.height, tile.depth];
    assert_eq!(tile, if info.image_type == vk::ImageType::TYPE_3D { [32, 32, 16] } else { [128, 128, 1] });

    let memory = gpu.memory(needs);
    let mut binds = Vec::new();
    for (level, layer) in (0..image.levels).flat_map(|level| (0..image.layers).map(move |layer| (level, layer))) {
        let vk::Extent3D { width, height, depth } = image.level_extent(level);
        let size = [width, height, depth];
        let [columns, rows, slices] = [0, 1, 2].map(|axis| size[axis].div_ceil(tile[axis]));
        let places = (0..columns * rows * slices).map(|it| [it % columns, it / columns % rows, it / columns / rows]);
        for place in places.filter(|&place| is_bound(level, place)) {
            let first = [0, 1, 2].map(|axis| place[axis] * tile[axis]);
            let [width, height, depth] = [0, 1, 2].map(|axis| tile[axis].min(size[axis] - first[axis]));
            let [x, y, z] = first.map(|at| at as i32);
            binds.push(vk::SparseImageMemoryBind {
                subresource: vk::ImageSubresource {
                    aspect_mask: image.aspects(),
                    mip_level: level,
                    array_layer: layer,
                },
                offset: vk::Offset3D { x, y, z },
                extent: vk::Extent3D { width, height, depth },
                memory,
                memory_offset: needs.size - BLOCK * (binds.len() as u64 + 1),
                ..Default::default()
            });
        }
    }
    let images = [vk::SparseImageMemoryBindInfo::default().image(image.handle).binds(&binds)];
    gpu.bind_sparse(vk::BindSparseInfo::default().image_binds(&images));
    gpu.run(|commands| commands.transition(&image, vk::ImageLayout::UNDEFINED, vk::ImageLayout::GENERAL));
    gpu.view(&image, |view| view)
}

fn is_black_square(_level: u32, [x, y, z]: [u32; 3]) -> bool {
    (x + y + z) % 2 == 0
}

fn numbers(count: u32) -> Vec<f32> {
    (0..count).map(|index| index as f32).collect()
}

/// Gives the first component of the texel that `call` reads into `texel`, or minus one if it is not resident.
fn if_resident(gpu: &Gpu, declaration: &str, binding: Binding, call: &str, inputs: &[[f32; 4]]) -> Vec<f32> {
    let declaration = format!("{declaration};\n{SPARSE_TEXTURES}\nvec4 texel");
    let expression = format!("sparseTexelsResidentARB({call}) ? texel.x : -1");
    evaluate(gpu, &declaration, binding, &expression, inputs).into_iter().map(|result| result[0]).collect()
}

#[test]
fn a_fetch_tells_which_tiles_of_a_volume_are_resident() {
    let gpu = Gpu::new();
    let extent = vk::Extent3D { width: 70, height: 40, depth: 35 };
    let image = partly_resident(
        &gpu,
        image_info(WORDS, 1, 1).image_type(vk::ImageType::TYPE_3D).extent(extent),
        is_black_square,
    );
    gpu.write_image(&image, &numbers(70 * 40 * 35));

    let texels =
        Vec::from_iter((0..70 * 40 * 35).step_by(11).map(|index| [index % 70, index / 70 % 40, index / 2800, index]));
    let expect =
        |&[x, y, z, index]: &[u32; 4]| if is_black_square(0, [x / 32, y / 32, z / 16]) { index as f32 } else { -1.0 };
    let expected = Vec::from_iter(texels.iter().map(expect));
    let inputs = Vec::from_iter(texels.iter().map(|texel| texel.map(|it| it as f32)));
    let sampled = image.sampled(gpu.sampler(&vk::SamplerCreateInfo::default()));
    let fetch = "sparseTexelFetchARB(image, ivec3(p), 0, texel)";
    assert_eq!(if_resident(&gpu, "uniform sampler3D image", sampled, fetch, &inputs), expected);
    let load = "sparseImageLoadARB(image, ivec3(p), texel)";
    assert_eq!(if_resident(&gpu, "uniform image3D image", image.storage(), load, &inputs), expected);
}

#[test]
fn a_filter_is_resident_only_if_every_texel_that_it_weighs_is() {
    let gpu = Gpu::new();
    // Of the first level only the left tile is bound, and the second level is whole.
    let image = partly_resident(&gpu, image_info(WORDS, 256, 128).mip_levels(3), |level, [x, ..]| level < 2 && x == 0);
    gpu.write_image(&image, &Vec::from_iter((0..256 * 128).map(|index| (index % 256) as f32)));
    gpu.write_part(&image, image.level(1), &[1000f32; 128 * 64]);
    let linear = vk::SamplerCreateInfo::default()
        .mag_filter(vk::Filter::LINEAR)
        .min_filter(vk::Filter::LINEAR)
        .mipmap_mode(vk::SamplerMipmapMode::LINEAR)
        .max_lod(2.0);
    let sampled = image.sampled(gpu.sampler(&linear));

    let columns_and_levels =
        [[10.75, 0.0], [127.5, 0.0], [127.75, 0.0], [0.25, 0.0], [200.0, 1.0], [10.5, 0.5], [200.0, 0.5], [9.0, 1.5]];
    let inputs = columns_and_levels.map(|[x, level]| [x / 256.0, 0.5, level, 0.0]);
    let results = |call| if_resident(&gpu, "uniform sampler2D image", sampled.clone(), call, &inputs);
    assert_eq!(
        results("sparseTextureLodARB(image, p.xy, p.z, texel)"),
        [10.25, 127.0, -1.0, -1.0, 1000.0, 505.0, -1.0, -1.0]
    );
    assert_eq!(results("sparseTextureGatherARB(image, p.xy, texel)")[..4], [10.0, -1.0, -1.0, -1.0]);
}

#[test]
fn an_ordinary_image_is_always_resident() {
    let gpu = Gpu::new();
    let image = gpu.image(WORDS, 2, 1);
    gpu.write_image(&image, &[5f32, 6.0]);
    let load = "sparseImageLoadARB(image, ivec2(p), texel)";
    assert_eq!(if_resident(&gpu, "uniform image2D image", image.storage(), load, &positions(2, 1)), [5.0, 6.0]);
}

#[test]
fn tiles_are_copied_blitted_stored_to_and_drawn_to_as_one_image() {
    let gpu = Gpu::new();
    let [first, second] = [(); 2].map(|()| partly_resident(&gpu, image_info(WORDS, 300, 200), |_, _| true));
    let texels = numbers(300 * 200);
    gpu.write_image(&first, &texels);
    assert_eq!(gpu.read_image::<f32>(&first), texels);

    blit(&gpu, &first, [0, 0, 300, 200], &second, [300, 0, 0, 200], vk::Filter::NEAREST);
    let mirrored = Vec::from_iter(texels.chunks(300).flat_map(|row| row.iter().rev().copied()));
    assert_eq!(gpu.read_image::<f32>(&second), mirrored);

    let double = Shader::compute(
        "layout(local_size_x = 10) in;
         layout(binding = 0, r32f) uniform image2D image;
         void main() { ivec2 at = ivec2(gl_GlobalInvocationID); imageStore(image, at, 2 * imageLoad(image, at)); }",
    );
    gpu.compute(&double, &[first.storage()], [30, 200, 1]);
    let vertex = Shader::vertex(
        "void main() { gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, 1); }",
    );
    let fragment = Shader::fragment("layout(location = 0) out float color; void main() { color = gl_FragCoord.x; }");
    let state = Graphics::new([vertex, fragment]).blending(vk::BlendFactor::ONE, vk::BlendFactor::ONE);
    let pass = Pass::new(300, 200).color(&first, [0.0; 4]).load();
    gpu.draw(&pass, &gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).unwrap(), 3);
    let expected = Vec::from_iter(texels.iter().map(|texel| 2.0 * texel + texel % 300.0 + 0.5));
    assert_eq!(gpu.read_image::<f32>(&first), expected);
}
