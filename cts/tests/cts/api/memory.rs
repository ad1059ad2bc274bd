//! The heap, and memory that is ours or imported.

use scoria_cts::*;

/// The size, the budget and the usage.
fn heap(gpu: &Gpu) -> [u64; 3] {
    let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
    let mut properties = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budget);
    unsafe { gpu.instance.get_physical_device_memory_properties2(gpu.instance.physical, &mut properties) };
    [properties.memory_properties.memory_heaps[0].size, budget.heap_budget[0], budget.heap_usage[0]]
}

#[test]
fn the_budget_follows_allocations() {
    let gpu = Gpu::unvalidated();
    let allocate =
        |bytes| unsafe { gpu.allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(bytes), None) };
    let memory = gpu.keep(allocate(3 << 20));
    let [size, budget, usage] = heap(&gpu);
    assert!(usage == 3 << 20 && (usage..=size).contains(&budget));
    for too_much in [size, u64::MAX] {
        assert_eq!(allocate(too_much), Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
    }
    unsafe { gpu.destroy(memory) };
    assert_eq!(heap(&gpu)[2], 0);
}

#[cfg(unix)]
#[test]
fn a_huge_storage_buffer_costs_only_what_is_touched() {
    in_child(&[], || {
        const BYTES: u64 = 5 << 28;
        let gpu = Gpu::new();
        let huge = gpu.uninitialised_buffer(BYTES as usize);
        let last = gpu.buffer(&[0u32]);
        let shader = Shader::compute(
            "layout(binding = 0) buffer Words { uint words[]; };
             void main() { words[words.length() - 1] = words.length(); }",
        );
        gpu.compute(&shader, &[huge.storage()], [1, 1, 1]);
        let region = vk::BufferCopy { src_offset: BYTES - 4, dst_offset: 0, size: 4 };
        gpu.run(|commands| unsafe { gpu.cmd_copy_buffer(commands.handle, huge.handle, last.handle, &[region]) });
        assert_eq!(last.read::<u32>(), [(BYTES / 4) as u32]);
        assert!(process_status("VmHWM") << 10 < BYTES / 4);
        Vec::new()
    });
}

#[test]
fn commands_write_to_imported_host_memory() {
    #[repr(align(4096))]
    struct Page([u32; 1024]);
    let mut page = Box::new(Page([1; 1024]));
    let gpu = Gpu::new();
    let host = vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;
    let mut import =
        vk::ImportMemoryHostPointerInfoEXT::default().handle_type(host).host_pointer(page.0.as_mut_ptr().cast());
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(host);
    let info =
        vk::BufferCreateInfo::default().size(8).usage(vk::BufferUsageFlags::TRANSFER_DST).push_next(&mut external);
    unsafe {
        let memory = gpu.keep(
            gpu.allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(4096).push_next(&mut import), None),
        );
        let buffer = gpu.keep(gpu.create_buffer(&info, None));
        gpu.bind_buffer_memory(buffer, memory, 256).unwrap();
        gpu.run(|commands| gpu.cmd_fill_buffer(commands.handle, buffer, 0, vk::WHOLE_SIZE, 7));
    }
    drop(gpu);
    assert_eq!(page.0[63..67], [1, 7, 7, 1]);
}

#[test]
fn the_host_copies_rows_into_and_out_of_an_image() {
    let gpu = Gpu::new();
    let host = ash::ext::host_image_copy::Device::new(&gpu.instance, &gpu);
    let info = image_info(vk::Format::R8_UINT, 3, 2);
    let transfers = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
    let image =
        gpu.image_with(info.usage(transfers | vk::ImageUsageFlags::HOST_TRANSFER_EXT | vk::ImageUsageFlags::SAMPLED));
    gpu.write_image(&image, &[9u8; 6]);
    let layers = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
    let rows = [1u8, 2, 0, 0, 3, 4];
    let mut read = [0u8; 6];
    let regions = [vk::MemoryToImageCopyEXT::default()
        .host_pointer(rows.as_ptr().cast())
        .memory_row_length(4)
        .image_subresource(layers)
        .image_offset(vk::Offset3D::default().x(1))
        .image_extent(vk::Extent3D { width: 2, height: 2, depth: 1 })];
    let copy = vk::CopyMemoryToImageInfoEXT::default().dst_image(image.handle).regions(&regions);
    unsafe { host.copy_memory_to_image(&copy.dst_image_layout(vk::ImageLayout::GENERAL)) }.unwrap();
    assert_eq!(gpu.read_image::<u8>(&image), [9, 1, 2, 9, 3, 4]);

    let region = vk::ImageToMemoryCopyEXT::default().host_pointer(read.as_mut_ptr().cast()).image_subresource(layers);
    let regions = [region.image_extent(info.extent)];
    let copy = vk::CopyImageToMemoryInfoEXT::default().src_image(image.handle).regions(&regions);
    unsafe { host.copy_image_to_memory(&copy.src_image_layout(vk::ImageLayout::GENERAL)) }.unwrap();
    assert_eq!(read, [9, 1, 2, 9, 3, 4]);
}

#[cfg(unix)]
#[test]
fn the_advertised_number_of_allocations_needs_few_mappings() {
    in_child(&[], || {
        let gpu = Gpu::unvalidated();
        let mappings = || std::fs::read_to_string("/proc/self/maps").unwrap().lines().count();
        let allocate = |index: u32| {
            let info = vk::MemoryAllocateInfo::default().allocation_size([16, 200, 4096][index as usize % 3]);
            unsafe { gpu.allocate_memory(&info, None) }.unwrap()
        };
        let all: Vec<_> = (0..gpu.instance.properties().limits.max_memory_allocation_count).map(allocate).collect();
        // The system merges neighbouring mappings, until holes part them.
        all.iter().step_by(2).for_each(|&memory| unsafe { gpu.free_memory(memory, None) });
        assert!(mappings() < 5000, "{} mappings", mappings());
        all.iter().skip(1).step_by(2).for_each(|&memory| unsafe { gpu.free_memory(memory, None) });
        assert_eq!(heap(&gpu)[2], 0);
        Vec::new()
    });
}
