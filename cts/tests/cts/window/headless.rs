//! What every swapchain does, tested on the surface that needs no server.

use super::swapchain::{Surface, pattern};
use ash::{ext, khr};
use scoria_cts::*;

fn surface(gpu: &Gpu) -> Surface<'_> {
    let api = ext::headless_surface::Instance::new(&gpu.instance.entry, &gpu.instance);
    // SAFETY: the structure outlives the call.
    Surface::new(gpu, unsafe { api.create_headless_surface(&Default::default(), None) })
}

#[cfg(unix)]
#[test]
fn no_window_system_is_loaded_until_it_is_used() {
    let outcome = in_child(&[], || {
        let gpu = Gpu::unvalidated();
        let surface = surface(&gpu);
        assert_eq!(surface.swapchain(&surface.swapchain_info(8, 8)).show(0), Ok(false));
        std::fs::read("/proc/self/maps").unwrap()
    });
    let maps = String::from_utf8(outcome.bytes).unwrap();
    assert!(maps.contains("libvulkan_scoria"));
    assert!(!["libxcb", "libX11", "libwayland"].iter().any(|library| maps.contains(library)), "{maps}");
}

#[test]
fn acquiring_too_many_images_times_out_until_one_is_presented() {
    let gpu = Gpu::new();
    let surface = surface(&gpu);
    let swapchain = surface.swapchain(&surface.swapchain_info(8, 8));
    assert_eq!([0; 3].map(|timeout| swapchain.acquire(timeout)), [0, 1, 2].map(|index| Ok((index, false))));
    assert_eq!(swapchain.acquire(0), Err(vk::Result::NOT_READY));
    assert_eq!(swapchain.acquire(1_000_000), Err(vk::Result::TIMEOUT));
    assert_eq!(swapchain.present(1), Ok(false));
    assert_eq!(swapchain.acquire(0), Ok((1, false)));
}

#[test]
fn a_mutable_swapchain_is_drawn_through_an_srgb_view() {
    let gpu = Gpu::new();
    let surface = surface(&gpu);
    let formats = [vk::Format::B8G8R8A8_UNORM, vk::Format::B8G8R8A8_SRGB];
    let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&formats);
    let mut info = surface.swapchain_info(2, 1).flags(vk::SwapchainCreateFlagsKHR::MUTABLE_FORMAT).push_next(&mut list);
    info.image_usage |= vk::ImageUsageFlags::TRANSFER_SRC;
    let swapchain = surface.swapchain(&info);
    let image = swapchain.images[swapchain.acquire(0).unwrap().0 as usize];
    let srgb = gpu.view(&image, |view| view.format(formats[1]));
    gpu.run(|commands| commands.render(&Pass::new(2, 1).color(&srgb, [0.2, 0.0, 1.0, 0.2]), || {}));
    assert_eq!(gpu.read_image::<[u8; 4]>(&image), [[255, 0, 124, 51]; 2]);
    // SAFETY: the pass has ended.
    unsafe { gpu.destroy(srgb.view) };
}

#[test]
fn an_image_of_a_swapchain_is_drawn_with_several_samples() {
    const MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED: vk::SwapchainCreateFlagsKHR =
        vk::SwapchainCreateFlagsKHR::from_raw(1 << 8);
    // The validation layer is older than the flag.
    let gpu = Gpu::unvalidated();
    let surface = surface(&gpu);
    let mut info = surface.swapchain_info(2, 1).flags(MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED);
    info.image_usage |= vk::ImageUsageFlags::TRANSFER_SRC;
    let swapchain = surface.swapchain(&info);
    let image = gpu.view(&swapchain.images[swapchain.acquire(0).unwrap().0 as usize], |view| view);
    let pass = Pass { samples: vk::SampleCountFlags::TYPE_4, ..Pass::new(2, 1).color(&image, [0.0; 4]) };
    // The triangle covers the left half of the first pixel, and so two of its samples.
    let state = Graphics::new([
        Shader::vertex(
            "void main() { gl_Position = vec4(gl_VertexIndex == 1 ? -9 : -0.5, gl_VertexIndex * 9 - 9, 0, 1); }",
        ),
        Shader::fragment("layout(location = 0) out vec4 color; void main() { color = vec4(0.8); }"),
    ]);
    let pipeline = gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).unwrap();
    gpu.run(|commands| {
        commands.render_with_implicit_samples(&pass, || {
            commands.bind(&pipeline);
            commands.draw(3, 1);
        })
    });
    assert_eq!(gpu.read_image::<[u8; 4]>(&image), [[102; 4], [0; 4]]);
    // SAFETY: the pass has ended.
    unsafe { gpu.destroy(image.view) };
}

#[test]
fn an_image_can_alias_one_of_a_swapchain() {
    let gpu = Gpu::new();
    let surface = surface(&gpu);
    let usage = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
    let swapchain = surface.swapchain(&surface.swapchain_info(300, 5).image_usage(usage));
    let (index, _) = swapchain.acquire(0).and_then(|_| swapchain.acquire(0)).unwrap();
    let mut owner = vk::ImageSwapchainCreateInfoKHR::default().swapchain(swapchain.handle);
    let info = image_info(vk::Format::B8G8R8A8_UNORM, 300, 5).usage(usage).push_next(&mut owner);
    let mut memory = vk::BindImageMemorySwapchainInfoKHR::default().swapchain(swapchain.handle).image_index(index);
    // SAFETY: the image is described as the swapchain's own are.
    let alias = unsafe {
        let alias = gpu.keep(gpu.create_image(&info, None));
        gpu.bind_image_memory2(&[vk::BindImageMemoryInfo::default().image(alias).push_next(&mut memory)]).unwrap();
        Image::new(alias, &info)
    };
    gpu.write_image(&swapchain.images[index as usize], &pattern(300, 5, 7));
    assert_eq!(gpu.read_image::<[u8; 4]>(&alias), pattern(300, 5, 7));
}

#[test]
fn the_newer_queries_describe_one_device_and_a_surface_of_any_size() {
    let gpu = Gpu::new();
    let surface = surface(&gpu);
    let newer = khr::get_surface_capabilities2::Instance::new(&gpu.instance.entry, &gpu.instance);
    let groups = khr::swapchain::Device::new(&gpu.instance, &gpu);
    let info = vk::PhysicalDeviceSurfaceInfo2KHR::default().surface(surface.handle);
    let (mut capabilities, mut group) = Default::default();
    let mut formats = [vk::SurfaceFormat2KHR::default(); 2];
    // SAFETY: the surface belongs to the instance.
    let modes = unsafe {
        newer.get_physical_device_surface_capabilities2(gpu.instance.physical, &info, &mut capabilities).unwrap();
        newer.get_physical_device_surface_formats2(gpu.instance.physical, &info, &mut formats).unwrap();
        groups.get_device_group_present_capabilities(&mut group).unwrap();
        groups.get_device_group_surface_present_modes(surface.handle)
    };
    assert_eq!(capabilities.surface_capabilities.current_extent, vk::Extent2D { width: u32::MAX, height: u32::MAX });
    assert_eq!(formats.map(|it| it.surface_format.format), [vk::Format::B8G8R8A8_SRGB, vk::Format::B8G8R8A8_UNORM]);
    assert_eq!((&group.present_mask[..2], modes), (&[1, 0][..], Ok(vk::DeviceGroupPresentModeFlagsKHR::LOCAL)));
}

#[test]
fn a_released_image_is_acquired_again_and_a_present_sets_its_fence() {
    let gpu = Gpu::unvalidated();
    let surface = surface(&gpu);
    let swapchain = surface.swapchain(&surface.swapchain_info(8, 8));
    assert_eq!([0; 3].map(|timeout| swapchain.acquire(timeout)), [0, 1, 2].map(|index| Ok((index, false))));
    let release = vk::ReleaseSwapchainImagesInfoEXT::default().swapchain(swapchain.handle).image_indices(&[2]);
    let (fences, swapchains) = ([gpu.fence()], [swapchain.handle]);
    let mut fence_info = vk::SwapchainPresentFenceInfoEXT::default().fences(&fences);
    let present = vk::PresentInfoKHR::default().swapchains(&swapchains).image_indices(&[1]).push_next(&mut fence_info);
    // SAFETY: both images are acquired, and idle.
    unsafe {
        ext::swapchain_maintenance1::Device::new(&gpu.instance, &gpu).release_swapchain_images(&release).unwrap();
        swapchain.api.queue_present(*gpu.queue(), &present).unwrap();
        gpu.wait_for_fences(&fences, true, u64::MAX).unwrap();
    }
    assert_eq!([0; 2].map(|timeout| swapchain.acquire(timeout)), [Ok((2, false)), Ok((1, false))]);
}
