//! Buffers and images whose memory a queue binds.

use super::{add, adding_shader};
use scoria_cts::*;

#[test]
fn a_huge_buffer_takes_only_the_blocks_that_are_bound_and_these_can_alias() {
    let gpu = Gpu::unvalidated();
    let info = vk::BufferCreateInfo::default()
        .flags(vk::BufferCreateFlags::from_raw(0b111))
        .size(64 << 30)
        .usage(vk::BufferUsageFlags::STORAGE_BUFFER);
    let buffer = gpu.keep(unsafe { gpu.create_buffer(&info, None) });
    let needs = unsafe { gpu.get_buffer_memory_requirements(buffer) };
    let block = needs.alignment;
    let memory = gpu.memory(needs.size(2 * block));
    let start = unsafe { gpu.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty()) }.unwrap();
    let totals = || [0, block as usize].map(|offset| unsafe { *start.byte_add(offset).cast::<u32>() });

    let places = [0, 40 << 30, info.size - block];
    let rebind = |sources: [(vk::DeviceMemory, u64); 3]| {
        let binds = [0, 1, 2].map(|index| {
            let (memory, offset) = sources[index];
            vk::SparseMemoryBind::default()
                .resource_offset(places[index])
                .size(block)
                .memory(memory)
                .memory_offset(offset)
        });
        let buffers = [vk::SparseBufferMemoryBindInfo::default().buffer(buffer).binds(&binds)];
        gpu.bind_sparse(vk::BindSparseInfo::default().buffer_binds(&buffers));
    };
    let adders = places.map(|offset| {
        let binding = Binding::buffer(vk::DescriptorType::STORAGE_BUFFER, buffer, offset, 4);
        gpu.compute_pipeline(&adding_shader(), &gpu.bindings(&[binding])).unwrap()
    });
    let add_to_each =
        || gpu.run(|commands| (0..3).for_each(|index| add(commands, &adders[index], 10u32.pow(index as u32))));

    rebind([(memory, block), (memory, 0), (memory, block)]);
    add_to_each();
    assert_eq!(totals(), [10, 101]);
    rebind([(vk::DeviceMemory::null(), 0), (memory, block), (memory, 0)]);
    add_to_each();
    assert_eq!(totals(), [110, 111]);
}

#[test]
fn an_image_is_bound_from_blocks_in_any_order() {
    let gpu = Gpu::new();
    let usage = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
    let info = image_info(vk::Format::R32_UINT, 300, 200).flags(vk::ImageCreateFlags::SPARSE_BINDING).usage(usage);
    let image = Image::new(gpu.keep(unsafe { gpu.create_image(&info, None) }), &info);
    let needs = unsafe { gpu.get_image_memory_requirements(image.handle) };
    let (memory, block) = (gpu.memory(needs), needs.alignment);
    let reversed = |offset| {
        let bind = vk::SparseMemoryBind::default().resource_offset(offset).size(block);
        bind.memory(memory).memory_offset(needs.size - block - offset)
    };
    let binds: Vec<_> = (0..needs.size).step_by(block as usize).map(reversed).collect();
    let images = [vk::SparseImageOpaqueMemoryBindInfo::default().image(image.handle).binds(&binds)];
    gpu.bind_sparse(vk::BindSparseInfo::default().image_opaque_binds(&images));

    gpu.run(|commands| commands.transition(&image, vk::ImageLayout::UNDEFINED, vk::ImageLayout::GENERAL));
    let texels = Vec::from_iter(7..60_007u32);
    gpu.write_image(&image, &texels);
    assert_eq!(gpu.read_image::<u32>(&image), texels);
    let last_block = unsafe { gpu.map_memory(memory, needs.size - block, 4, vk::MemoryMapFlags::empty()) }.unwrap();
    assert_eq!(unsafe { *last_block.cast::<u32>() }, 7);
}

#[test]
fn an_idle_queue_binds_before_the_call_returns() {
    // Vulkan asks the program to wait.
    let gpu = Gpu::unvalidated();
    let usage = vk::ImageUsageFlags::HOST_TRANSFER_EXT;
    let info = image_info(vk::Format::R32_UINT, 1, 1).flags(vk::ImageCreateFlags::SPARSE_BINDING).usage(usage);
    let image = Image::new(gpu.keep(unsafe { gpu.create_image(&info, None) }), &info);
    let needs = unsafe { gpu.get_image_memory_requirements(image.handle) };
    let binds = [vk::SparseMemoryBind::default().size(needs.size).memory(gpu.memory(needs))];
    let images = [vk::SparseImageOpaqueMemoryBindInfo::default().image(image.handle).binds(&binds)];
    let texel = 77u32;
    let region = vk::MemoryToImageCopyEXT::default().image_subresource(image.level(0)).image_extent(image.extent);
    let regions = [region.host_pointer((&raw const texel).cast())];
    let host = ash::ext::host_image_copy::Device::new(&gpu.instance, &gpu);
    unsafe {
        let bind = vk::BindSparseInfo::default().image_opaque_binds(&images);
        gpu.queue_bind_sparse(*gpu.queue(), &[bind], vk::Fence::null()).unwrap();
        host.copy_memory_to_image(&vk::CopyMemoryToImageInfoEXT::default().dst_image(image.handle).regions(&regions))
            .unwrap();
        let memory = gpu.map_memory(binds[0].memory, 0, 4, vk::MemoryMapFlags::empty()).unwrap();
        assert_eq!(*memory.cast::<u32>(), texel);
    }
}
