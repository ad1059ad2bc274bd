//! Runs one job on the driver, through the loader.

use anyhow::{Context, Result, ensure};
use scoria_cts::{
    Binding, Bindings, Buffer, Commands, Gpu, Graphics, Image, Instance, Pass, Pipeline, Shader, image_info, vk,
};
use serde::{Deserialize, Serialize};

use crate::setup::{IMAGE_WIDTH, Memory, Setup, Space, Stage, Type, vertex_attribute};
use crate::textures::{COLOR_TEXTURES, ColorTexture, WORD_TEXTURES, word_texel};

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub setup: Setup,
    pub modules: Vec<(Stage, Vec<u32>)>,
}

/// The result of each invocation, and then the contents of each output memory.
pub type Outputs = Vec<Vec<u64>>;

/// Follows each buffer's bound range. It must neither be read nor be overwritten.
const GUARD: [u8; 64] = [0xa5; 64];

pub fn subgroup_size() -> u32 {
    let instance = Instance::new();
    let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
    // SAFETY: the physical device belongs to the instance.
    unsafe { instance.get_physical_device_properties2(instance.physical, &mut properties) };
    subgroups.subgroup_size
}

pub struct Device {
    gpu: Gpu,
    word_textures: Vec<Binding>,
    color_textures: Vec<Binding>,
}

#[derive(Clone, Copy)]
enum Resource {
    Buffer(Buffer, Type),
    Image(Image),
}

impl Device {
    pub fn open(is_robust: bool) -> Self {
        let gpu = Gpu::open(Instance::new(), |features| {
            features.core.robust_buffer_access = is_robust.into();
            features.robustness2.robust_buffer_access2 = is_robust.into();
        });
        let word_textures = (0..WORD_TEXTURES.len()).map(|number| word_texture(&gpu, number)).collect();
        let color_textures = COLOR_TEXTURES.iter().map(|texture| color_texture(&gpu, texture)).collect();
        Self { gpu, word_textures, color_textures }
    }

    pub fn run(&self, job: &Job) -> Result<Outputs> {
        // SAFETY: the outputs are plain numbers, and each submission has been waited for.
        unsafe { self.gpu.scoped(|| self.run_in_scope(job)) }
    }

    fn run_in_scope(&self, Job { setup, modules }: &Job) -> Result<Outputs> {
        let gpu = &self.gpu;
        let results = guarded_buffer(gpu, &vec![0; 4 * setup.invocations() as usize]);
        let mut bindings = vec![
            Binding::array(setup.word_textures.map(|number| self.word_textures[number].clone())),
            Binding::array(setup.color_textures.map(|number| self.color_textures[number].clone())),
            results.storage(),
        ];
        let mut resources: Vec<Option<Resource>> = Vec::new();
        for memory in &setup.memories {
            let resource = memory.space.has_descriptor().then(|| {
                memory.alias_of.and_then(|other| resources[other]).unwrap_or_else(|| create_resource(gpu, memory))
            });
            bindings.extend(resource.map(|resource| binding(gpu, memory.space, resource)));
            resources.push(resource);
        }
        let bindings = gpu.bindings(&bindings);
        let push_constants = setup.memories.iter().find(|memory| memory.space == Space::PushConstant);
        let mut push_constants = push_constants.map(bytes).unwrap_or_default();
        push_constants.resize(128, 0);

        let shaders: Vec<_> =
            modules.iter().map(|(stage, words)| Shader::from_words(flags(*stage), words.clone())).collect();
        let results = if setup.stage == Stage::Compute {
            dispatch(gpu, setup, shaders, &bindings, &push_constants)?;
            Resource::Buffer(results, Type::U32)
        } else {
            let [width, height, _] = setup.size;
            let target = gpu.image(vk::Format::R32_UINT, width, height);
            let pass = Pass::new(width, height).color(&target, [0.0; 4]);
            let state = Graphics::new(shaders).vertex_buffer(4, &[(vk::Format::R32_UINT, 0)]);
            let (state, vertices) = match setup.stage {
                Stage::Fragment => (state, 3),
                Stage::TessControl | Stage::TessEvaluation => (state.patches(setup.patch_size()), setup.invocations()),
                _ => (state.topology(vk::PrimitiveTopology::POINT_LIST), setup.invocations()),
            };
            let attributes = gpu.buffer(&Vec::from_iter((0..vertices).map(vertex_attribute)));
            let pipeline = gpu.graphics_pipeline(&state, &pass, &bindings).context("the pipeline is refused")?;
            gpu.try_run(|commands| {
                commands.render(&pass, || {
                    commands.bind(&pipeline);
                    commands.push(&pipeline, &push_constants);
                    commands.vertex_buffer(0, &attributes);
                    commands.draw(vertices, 1);
                })
            })
            .context("the draw fails")?;
            Resource::Image(target)
        };
        let outputs = resources.into_iter().zip(&setup.memories).filter(|(_, memory)| memory.is_output());
        let outputs = outputs.filter_map(|(resource, _)| resource);
        [results].into_iter().chain(outputs).map(|resource| read(gpu, resource)).collect()
    }
}

/// Runs a compute program in the stage that hosts it.
fn dispatch(gpu: &Gpu, setup: &Setup, shaders: Vec<Shader>, bindings: &Bindings, push_constants: &[u8]) -> Result<()> {
    let grid @ [columns, rows, _] = [setup.groups[0], setup.groups[1], 1];
    let run = |pipeline: &Pipeline, launch: &dyn Fn(&Commands)| {
        gpu.try_run(|commands| {
            commands.bind(pipeline);
            commands.push(pipeline, push_constants);
            launch(commands);
        })
    };
    let refused = "the pipeline is refused";
    let outcome = match setup.host {
        Stage::Task | Stage::Mesh => {
            let pass = Pass::new(1, 1);
            let pipeline = gpu.graphics_pipeline(&Graphics::new(shaders), &pass, bindings).context(refused)?;
            run(&pipeline, &|commands| commands.render(&pass, || commands.draw_meshes(grid)))
        }
        Stage::RayGeneration | Stage::Callable => {
            let groups = Vec::from_iter(shaders.into_iter().map(|shader| vec![shader]));
            let rays = gpu.ray_pipeline(&groups, 1, bindings).context(refused)?;
            run(&rays.pipeline, &|commands| commands.trace(&rays, [setup.group_size(), columns * rows, 1]))
        }
        _ => run(&gpu.compute_pipeline(&shaders[0], bindings).context(refused)?, &|commands| commands.dispatch(grid)),
    };
    outcome.context("the dispatch fails")
}

fn flags(stage: Stage) -> vk::ShaderStageFlags {
    match stage {
        Stage::Compute => vk::ShaderStageFlags::COMPUTE,
        Stage::Vertex => vk::ShaderStageFlags::VERTEX,
        Stage::TessControl => vk::ShaderStageFlags::TESSELLATION_CONTROL,
        Stage::TessEvaluation => vk::ShaderStageFlags::TESSELLATION_EVALUATION,
        Stage::Geometry => vk::ShaderStageFlags::GEOMETRY,
        Stage::Fragment => vk::ShaderStageFlags::FRAGMENT,
        Stage::Task => vk::ShaderStageFlags::TASK_EXT,
        Stage::Mesh => vk::ShaderStageFlags::MESH_EXT,
        Stage::RayGeneration => vk::ShaderStageFlags::RAYGEN_KHR,
        Stage::Callable => vk::ShaderStageFlags::CALLABLE_KHR,
    }
}

fn bytes(memory: &Memory) -> Vec<u8> {
    memory.data.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(memory.ty.bytes())).collect()
}

fn guarded_buffer(gpu: &Gpu, contents: &[u8]) -> Buffer {
    gpu.buffer(&[contents, &GUARD].concat())
}

fn create_resource(gpu: &Gpu, memory: &Memory) -> Resource {
    if memory.space != Space::Image {
        return Resource::Buffer(guarded_buffer(gpu, &bytes(memory)), memory.ty);
    }
    let image = gpu.image(vk::Format::R32_UINT, IMAGE_WIDTH, memory.data.len() as u32 / IMAGE_WIDTH);
    gpu.write_image(&image, &bytes(memory));
    Resource::Image(image)
}

fn binding(gpu: &Gpu, space: Space, resource: Resource) -> Binding {
    use vk::DescriptorType as Kind;
    match resource {
        Resource::Image(image) => image.storage(),
        Resource::Buffer(buffer, _) if space == Space::TexelBuffer => {
            Binding::texel_buffer(Kind::STORAGE_TEXEL_BUFFER, gpu.buffer_view(&buffer, vk::Format::R32_UINT))
        }
        Resource::Buffer(buffer, _) => {
            let kind = if space == Space::Uniform { Kind::UNIFORM_BUFFER } else { Kind::STORAGE_BUFFER };
            Binding::buffer(kind, buffer.handle, 0, (buffer.size - GUARD.len()) as u64)
        }
    }
}

fn read(gpu: &Gpu, resource: Resource) -> Result<Vec<u64>> {
    match resource {
        Resource::Image(image) => Ok(gpu.read_image::<u32>(&image).into_iter().map(u64::from).collect()),
        Resource::Buffer(buffer, ty) => {
            let bytes = buffer.read::<u8>();
            let (contents, guard) = bytes.split_at(bytes.len() - GUARD.len());
            ensure!(guard == GUARD, "a store lands past the end of its buffer");
            let number = |bytes: &[u8]| bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte));
            Ok(contents.chunks(ty.bytes()).map(number).collect())
        }
    }
}

fn sampler_info(address: vk::SamplerAddressMode) -> vk::SamplerCreateInfo<'static> {
    vk::SamplerCreateInfo::default().address_mode_u(address).address_mode_v(address)
}

fn word_texture(gpu: &Gpu, number: usize) -> Binding {
    let texture = &WORD_TEXTURES[number];
    let image = gpu.image(vk::Format::R32_UINT, texture.width, texture.height);
    let texels = (0..texture.height).flat_map(|y| (0..texture.width).map(move |x| word_texel(number, x, y)));
    gpu.write_image(&image, &Vec::from_iter(texels));
    image.sampled(gpu.sampler(&sampler_info(texture.address).border_color(vk::BorderColor::INT_TRANSPARENT_BLACK)))
}

fn color_texture(gpu: &Gpu, texture: &ColorTexture) -> Binding {
    const LEVELS: u32 = 3;
    let info = image_info(texture.format, texture.side, texture.side).mip_levels(LEVELS);
    let image = gpu.image_with(info.usage(vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST));
    let mut rng = fastrand::Rng::with_seed(texture.side.into());
    for level in 0..LEVELS {
        // With this bit clear in every byte, no float is infinite or a NaN.
        let bytes = (0..(texture.side >> level).pow(2) * texture.texel_bytes).map(|_| rng.u8(..) & !0x40);
        gpu.write_part(&image, image.level(level), &Vec::from_iter(bytes));
    }
    let mipmap_mode = vk::SamplerMipmapMode::from_raw(texture.filter.as_raw());
    let info = sampler_info(texture.address).mag_filter(texture.filter).min_filter(texture.filter);
    image.sampled(gpu.sampler(&info.mipmap_mode(mipmap_mode).max_lod(vk::LOD_CLAMP_NONE)))
}
