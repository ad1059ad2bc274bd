//! A compute job and a draw, whose results are known.
//!
//! `make doctor-shaders` compiles the shaders in `shaders/`, so that users need no shader compiler.

use anyhow::{Context, Result, ensure};
use ash::vk::{self, ShaderStageFlags as Stage};

use super::device::TrialDevice;

const SIZE: u32 = 16;
const EXTENT: vk::Extent2D = vk::Extent2D { width: SIZE, height: SIZE };
const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

/// Squares the numbers below 256.
pub fn compute(device: &TrialDevice) -> Result<()> {
    const KIND: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;
    const POINT: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
    let api = &device.api;
    let squares = device.buffer(256, vk::BufferUsageFlags::STORAGE_BUFFER)?;
    let stage = device.stage(Stage::COMPUTE, include_bytes!("shaders/squares.comp.spv"))?;
    let bindings = [vk::DescriptorSetLayoutBinding::default()
        .descriptor_type(KIND)
        .descriptor_count(1)
        .stage_flags(Stage::COMPUTE)];
    let sizes = [vk::DescriptorPoolSize { ty: KIND, descriptor_count: 1 }];
    let buffers = [vk::DescriptorBufferInfo { buffer: squares.handle, offset: 0, range: vk::WHOLE_SIZE }];
    // SAFETY: the structures outlive the calls, and no object is destroyed.
    unsafe {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let set_layouts = [api.create_descriptor_set_layout(&info, None)?];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool = api.create_descriptor_pool(&info, None)?;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts);
        let sets = api.allocate_descriptor_sets(&info)?;
        let write = vk::WriteDescriptorSet::default().dst_set(sets[0]).descriptor_type(KIND).buffer_info(&buffers);
        api.update_descriptor_sets(&[write], &[]);

        let layout =
            api.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts), None)?;
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        let pipeline = only(api.create_compute_pipelines(vk::PipelineCache::null(), &[info], None))?;
        device.run(|commands| {
            api.cmd_bind_pipeline(commands, POINT, pipeline);
            api.cmd_bind_descriptor_sets(commands, POINT, layout, 0, &sets, &[]);
            api.cmd_dispatch(commands, 4, 1, 1);
        })?;
    }
    ensure!(device.read(squares)?.into_iter().eq((0..256).map(|number| number * number)), "the numbers are wrong");
    Ok(())
}

/// Draws a red triangle over the top left half of a blue square.
pub fn draw(device: &TrialDevice) -> Result<()> {
    const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;
    let api = &device.api;
    let pipeline = triangle_pipeline(device)?;
    let image = color_image(device)?;
    let pixels = device.buffer((SIZE * SIZE) as usize, vk::BufferUsageFlags::TRANSFER_DST)?;
    let color = vk::ImageAspectFlags::COLOR;
    let whole = vk::ImageSubresourceRange::default().aspect_mask(color).level_count(1).layer_count(1);
    let view = vk::ImageViewCreateInfo::default().image(image).view_type(vk::ImageViewType::TYPE_2D).format(FORMAT);
    let transition = vk::ImageMemoryBarrier::default().image(image).subresource_range(whole).new_layout(LAYOUT);
    let region = vk::BufferImageCopy::default()
        .image_subresource(vk::ImageSubresourceLayers::default().aspect_mask(color).layer_count(1))
        .image_extent(EXTENT.into());
    // SAFETY: the structures outlive the calls, and no object is destroyed.
    unsafe {
        let attachments = [vk::RenderingAttachmentInfo::default()
            .image_view(api.create_image_view(&view.subresource_range(whole), None)?)
            .image_layout(LAYOUT)
            .load_op(vk::AttachmentLoadOp::CLEAR)
            .clear_value(vk::ClearValue { color: vk::ClearColorValue { float32: [0.0, 0.0, 1.0, 1.0] } })];
        let pass =
            vk::RenderingInfo::default().render_area(EXTENT.into()).layer_count(1).color_attachments(&attachments);
        device.run(|commands| {
            device.barrier(commands, &[transition]);
            api.cmd_begin_rendering(commands, &pass);
            api.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            api.cmd_draw(commands, 3, 1, 0, 0);
            api.cmd_end_rendering(commands);
            device.barrier(commands, &[]);
            api.cmd_copy_image_to_buffer(commands, image, LAYOUT, pixels.handle, &[region]);
        })?;
    }
    // The slanted edge passes through pixel centres, which are left out since it is not a top or left edge.
    let expected = (0..SIZE * SIZE).map(|pixel| if pixel % SIZE + pixel / SIZE < SIZE - 1 { RED } else { BLUE });
    ensure!(device.read(pixels)?.into_iter().map(u32::to_ne_bytes).eq(expected), "the picture is wrong");
    Ok(())
}

fn color_image(device: &TrialDevice) -> Result<vk::Image> {
    let info = vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(FORMAT)
        .extent(EXTENT.into())
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC);
    // SAFETY: the memory is new, and made for this image.
    unsafe {
        let image = device.api.create_image(&info, None)?;
        device.api.bind_image_memory(image, device.allocate(device.api.get_image_memory_requirements(image))?, 0)?;
        Ok(image)
    }
}

fn triangle_pipeline(device: &TrialDevice) -> Result<vk::Pipeline> {
    let stages = [
        device.stage(Stage::VERTEX, include_bytes!("shaders/corner.vert.spv"))?,
        device.stage(Stage::FRAGMENT, include_bytes!("shaders/red.frag.spv"))?,
    ];
    let vertex_input = vk::PipelineVertexInputStateCreateInfo::default();
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewports = [vk::Viewport::default().width(SIZE as f32).height(SIZE as f32).max_depth(1.0)];
    let scissors = [EXTENT.into()];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let multisample =
        vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let opaque = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&opaque);
    let mut rendering = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[FORMAT]);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&vertex_input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&multisample)
        .color_blend_state(&blend)
        .push_next(&mut rendering);
    // SAFETY: the structures outlive the calls.
    unsafe {
        let layout = device.api.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default(), None)?;
        only(device.api.create_graphics_pipelines(vk::PipelineCache::null(), &[info.layout(layout)], None))
    }
}

fn only(created: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>) -> Result<vk::Pipeline> {
    Ok(created.map_err(|(_, error)| error).context("cannot create a pipeline")?[0])
}
