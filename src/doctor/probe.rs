//! The checks that load Vulkan. Each prints its answer, or fails.

use std::io::Cursor;

use anyhow::{Result, ensure};
use ash::vk;
use scoria_cts::{Gpu, Graphics, Instance, Pass, Shader};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Probe {
    Loader,
    Devices,
    Compute,
    Draw,
}

/// A shader of `shaders/`, which `make doctor-shaders` compiles, so that users need no shader compiler.
macro_rules! shader {
    ($stage:ident, $file:literal) => {{
        let words = ash::util::read_spv(&mut Cursor::new(include_bytes!(concat!("shaders/", $file, ".spv"))))?;
        Shader::from_words(vk::ShaderStageFlags::$stage, words)
    }};
}

impl Probe {
    pub fn perform(self) -> Result<()> {
        // SAFETY: the Vulkan loader is safe to load.
        let entry = unsafe { ash::Entry::load() }?;
        let job = match self {
            Probe::Loader => return print_version(&entry),
            Probe::Devices => return print_devices(&entry),
            Probe::Compute => compute,
            Probe::Draw => draw,
        };
        let gpu = Gpu::open(Instance::open(entry, false), |_| {});
        job(&gpu)?;
        println!("{}", describe(&gpu.instance.properties())?);
        Ok(())
    }
}

fn dotted(version: u32) -> String {
    format!("{}.{}.{}", vk::api_version_major(version), vk::api_version_minor(version), vk::api_version_patch(version))
}

fn describe(device: &vk::PhysicalDeviceProperties) -> Result<String> {
    let name = device.device_name_as_c_str()?.to_string_lossy();
    Ok(format!("{name}, {:?}, Vulkan {}", device.device_type, dotted(device.api_version)))
}

fn print_version(entry: &ash::Entry) -> Result<()> {
    // SAFETY: the call has no preconditions.
    println!("{}", dotted(unsafe { entry.try_enumerate_instance_version() }?.unwrap_or(vk::API_VERSION_1_0)));
    Ok(())
}

fn print_devices(entry: &ash::Entry) -> Result<()> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
    // SAFETY: the instance lives until the last line of the block.
    let devices = unsafe {
        let instance =
            entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
        let devices = instance.enumerate_physical_devices().unwrap_or_default().into_iter();
        let properties: Vec<_> = devices.map(|device| instance.get_physical_device_properties(device)).collect();
        instance.destroy_instance(None);
        properties
    };
    ensure!(!devices.is_empty(), "no driver offers one");
    for device in &devices {
        println!("{}", describe(device)?);
    }
    Ok(())
}

fn compute(gpu: &Gpu) -> Result<()> {
    let squares = gpu.zeroed::<u32>(256);
    gpu.compute(&shader!(COMPUTE, "squares.comp"), &[squares.storage()], [4, 1, 1]);
    ensure!(squares.read::<u32>().into_iter().eq((0..256).map(|number| number * number)), "the numbers are wrong");
    Ok(())
}

fn draw(gpu: &Gpu) -> Result<()> {
    const SIZE: u32 = 16;
    let target = gpu.image(vk::Format::R8G8B8A8_UNORM, SIZE, SIZE);
    let pass = Pass::new(SIZE, SIZE).color(&target, [0.0, 0.0, 1.0, 1.0]);
    let state = Graphics::new([shader!(VERTEX, "corner.vert"), shader!(FRAGMENT, "red.frag")]);
    gpu.draw(&pass, &gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[]))?, 3);
    // The slanted edge passes through pixel centres, which are left out since it is not a top or left edge.
    let color = |pixel| if pixel % SIZE + pixel / SIZE < SIZE - 1 { [255, 0, 0, 255] } else { [0, 0, 255, 255] };
    ensure!(gpu.read_image::<[u8; 4]>(&target).into_iter().eq((0..SIZE * SIZE).map(color)), "the picture is wrong");
    Ok(())
}
