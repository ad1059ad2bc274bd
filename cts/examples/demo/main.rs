//! Raises a volcanic island in a compute job, draws it with tessellation, and writes the picture to a PNG file.

use std::time::Instant;

use scoria_cts::*;

const WIDTH: u32 = 1280;
const HEIGHT: u32 = 640;
/// Texels along a side of the island's map.
const MAP: u32 = 1024;
/// Patches along a side of the island.
const PATCHES: u32 = 32;

macro_rules! shader {
    ($stage:ident, $file:literal) => {
        Shader::$stage(concat!(include_str!("scene.glsl"), include_str!($file))).constant(0, PATCHES)
    };
}

fn main() {
    let path = std::env::args_os().nth(1).unwrap_or("demo.png".into());
    let gpu = Gpu::new();
    println!("Device: {}", gpu.instance.properties().device_name_as_c_str().unwrap().to_string_lossy());
    let picture = draw(&gpu, &raise_island(&gpu));
    gpu.save_png(&picture, &path);
    println!("Wrote {}", path.display());
}

fn timed(gpu: &Gpu, record: impl FnOnce(&Commands)) -> u128 {
    let start = Instant::now();
    gpu.run(record);
    start.elapsed().as_millis()
}

/// A map of the height, its two slopes, and the lava.
fn raise_island(gpu: &Gpu) -> Image {
    let map = gpu.image(vk::Format::R32G32B32A32_SFLOAT, MAP, MAP);
    let pipeline = gpu.compute_pipeline(&shader!(compute, "island.comp"), &gpu.bindings(&[map.storage()])).unwrap();
    let milliseconds = timed(gpu, |commands| {
        commands.bind(&pipeline);
        commands.dispatch([MAP / 8, MAP / 8, 1]);
    });
    let peak = gpu.read_image::<[f32; 4]>(&map).iter().map(|texel| texel[0]).fold(0.0, f32::max);
    println!("Computed a {MAP} x {MAP} height map in {milliseconds} ms; its peak is at {peak:.4}");
    map
}

fn draw(gpu: &Gpu, map: &Image) -> Image {
    let picture = gpu.image(vk::Format::R8G8B8A8_SRGB, WIDTH, HEIGHT);
    let multisampled = |format| gpu.image_with(image_info(format, WIDTH, HEIGHT).samples(vk::SampleCountFlags::TYPE_4));
    let pass = Pass::new(WIDTH, HEIGHT).color(&multisampled(picture.format), [0.0; 4]).resolve(&picture).depth_stencil(
        &multisampled(vk::Format::D32_SFLOAT),
        1.0,
        0,
    );
    let linear = vk::SamplerCreateInfo::default()
        .min_filter(vk::Filter::LINEAR)
        .mag_filter(vk::Filter::LINEAR)
        .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_EDGE)
        .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE);
    let bindings = gpu.bindings(&[map.sampled(gpu.sampler(&linear))]);

    let backdrop = Graphics::new([Shader::full_screen(), shader!(fragment, "backdrop.frag")]);
    let island = Graphics::new([
        shader!(vertex, "island.vert"),
        shader!(tess_control, "island.tesc"),
        shader!(tess_evaluation, "island.tese"),
        shader!(fragment, "island.frag"),
    ]);
    let [backdrop, island] = [backdrop, island.patches(4).depth_test(vk::CompareOp::LESS)]
        .map(|state| gpu.graphics_pipeline(&state, &pass, &bindings).unwrap());
    let milliseconds = timed(gpu, |commands| {
        commands.render(&pass, || {
            commands.bind(&backdrop);
            commands.draw(3, 1);
            commands.bind(&island);
            commands.draw(4 * PATCHES * PATCHES, 1);
        })
    });
    println!("Drew {} tessellated patches at {WIDTH} x {HEIGHT}, with 4 samples, in {milliseconds} ms", PATCHES.pow(2));
    picture
}
