//! Dynamic rendering.

use super::*;

#[test]
fn a_resumed_pass_neither_clears_again_nor_loses_what_it_was_not_to_store() {
    let gpu = Gpu::new();
    let samples = gpu.image_with(image_info(FORMAT, WIDTH, 1).samples(vk::SampleCountFlags::TYPE_4));
    let resolved = rows(&gpu, 1);
    let mut pass = pass_on(&samples, 9.0).resolve(&resolved);
    pass.colors[0].store_op = vk::AttachmentStoreOp::DONT_CARE;
    let pipeline = pipeline(&gpu, &painter("", "pushed"), &pass);
    let suspending = vk::RenderingFlags::SUSPENDING;
    let resuming = vk::RenderingFlags::RESUMING;
    gpu.run(|commands| {
        for (column, flags) in (0..).zip([suspending, suspending | resuming, resuming]) {
            let part = Pass { flags, ..pass.clone() };
            commands.render(&part, || paint(commands, &pipeline, column..column + 1, column as f32));
        }
    });
    assert_eq!(gpu.read_image::<f32>(&resolved), [0.0, 1.0, 2.0, 9.0]);
}

#[test]
fn clears_keep_their_place_among_draws_and_ignore_the_scissor() {
    let gpu = Gpu::new();
    let target = rows(&gpu, 1);
    let pass = Pass { area: columns(0..3), ..pass_on(&target, 9.0) };
    let pipeline = pipeline(&gpu, &painter("", "pushed"), &pass);
    let clear_value = vk::ClearValue { color: vk::ClearColorValue { float32: [5.0; 4] } };
    let clear = vk::ClearAttachment { aspect_mask: vk::ImageAspectFlags::COLOR, color_attachment: 0, clear_value };
    let rect = vk::ClearRect { rect: columns(1..3), base_array_layer: 0, layer_count: 1 };
    gpu.run(|commands| {
        commands.render(&pass, || {
            paint(commands, &pipeline, 0..2, 1.0);
            // SAFETY: the rectangle is inside the pass.
            unsafe { gpu.cmd_clear_attachments(commands.handle, &[clear], &[rect]) };
            paint(commands, &pipeline, 1..2, 2.0);
        })
    });
    assert_eq!(gpu.read_image::<f32>(&target), [1.0, 2.0, 5.0, OLD]);
}

#[test]
fn nested_command_buffers_draw_into_the_open_pass_in_order() {
    let gpu = Gpu::new();
    let target = rows(&gpu, 1);
    let pass = Pass { flags: vk::RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS, ..pass_on(&target, 9.0) };
    let pipeline = pipeline(&gpu, &painter("", "pushed"), &pass);
    let mut formats = vk::CommandBufferInheritanceRenderingInfo::default()
        .color_attachment_formats(&pass.color_formats)
        .rasterization_samples(pass.samples);
    let inheritance = vk::CommandBufferInheritanceInfo::default().push_next(&mut formats);
    let info = vk::CommandBufferBeginInfo::default()
        .flags(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE)
        .inheritance_info(&inheritance);
    let secondary = |record: &dyn Fn(&Commands)| gpu.record_with(vk::CommandBufferLevel::SECONDARY, &info, record);
    // SAFETY: every secondary is recorded for this pass.
    let execute =
        |commands: &Commands, secondaries: &[_]| unsafe { gpu.cmd_execute_commands(commands.handle, secondaries) };
    let [first, second] = [(0..2, 1.0), (1..3, 2.0)]
        .map(|(range, value)| secondary(&|commands| paint(commands, &pipeline, range.clone(), value)));
    let outer = secondary(&|commands| execute(commands, &[second]));
    gpu.run(|commands| commands.render(&pass, || execute(commands, &[first, outer])));
    assert_eq!(gpu.read_image::<f32>(&target), [1.0, 2.0, 2.0, 9.0]);
}

#[test]
fn multiview_touches_only_the_layers_of_its_mask() {
    let gpu = Gpu::new();
    let target = rows(&gpu, 3);
    let pass = Pass { view_mask: 0b101, ..pass_on(&target, 9.0) };
    let pipeline = pipeline(&gpu, &painter("", "pushed + gl_ViewIndex"), &pass);
    gpu.run(|commands| commands.render(&pass, || paint(commands, &pipeline, 0..2, 10.0)));
    assert_eq!(gpu.read_image::<f32>(&target), [[10.0, 10.0, 9.0, 9.0], [OLD; 4], [12.0, 12.0, 9.0, 9.0]].concat());
}

#[test]
fn a_draw_samples_the_attachment_that_it_writes() {
    // The harness keeps images in the general layout, in which programs do this too, although validation objects.
    let gpu = Gpu::unvalidated();
    let target = rows(&gpu, 1);
    let pass = pass_on(&target, 0.0).load();
    let state =
        painter("layout(binding = 0) uniform sampler2D own;", "texelFetch(own, ivec2(gl_FragCoord), 0).x * pushed");
    let bindings = gpu.bindings(&[target.sampled(gpu.sampler(&vk::SamplerCreateInfo::default()))]);
    let pipeline = gpu.graphics_pipeline(&state, &pass, &bindings).unwrap();
    gpu.run(|commands| commands.render(&pass, || paint(commands, &pipeline, 1..3, 5.0)));
    assert_eq!(gpu.read_image::<f32>(&target), [OLD, 5.0 * OLD, 5.0 * OLD, OLD]);
}

#[test]
fn outputs_go_to_the_attachments_that_take_their_locations() {
    let gpu = Gpu::new();
    let local_read = ash::khr::dynamic_rendering_local_read::Device::new(&gpu.instance, &gpu);
    let targets = [(); 3].map(|()| rows(&gpu, 1));
    let pass = targets.iter().fold(Pass::new(WIDTH, 1), |pass, target| pass.color(target, [9.0; 4]));
    let state = painter("layout(location = 1) out float other;", "(other = 2) - 1");
    let state = Graphics { locations: vec![1, vk::ATTACHMENT_UNUSED, 0], ..state };
    let pipeline = pipeline(&gpu, &state, &pass);
    let locations = vk::RenderingAttachmentLocationInfoKHR::default().color_attachment_locations(&state.locations);
    gpu.run(|commands| {
        commands.render(&pass, || {
            // SAFETY: the locations are those of the pipeline.
            unsafe { (local_read.fp().cmd_set_rendering_attachment_locations_khr)(commands.handle, &locations) };
            paint(commands, &pipeline, 0..WIDTH, 0.0);
        })
    });
    assert_eq!(targets.map(|target| gpu.read_image::<f32>(&target)), [[2.0; 4], [9.0; 4], [1.0; 4]]);
}

#[test]
fn a_pipeline_and_a_pass_may_each_lack_an_attachment_of_the_other() {
    let gpu = Gpu::new();
    let [shared, extra] = [(); 2].map(|()| rows(&gpu, 1));
    let depth = gpu.image(vk::Format::D32_SFLOAT, WIDTH, 1);
    let state = painter("", "pushed").depth_test(vk::CompareOp::NEVER);
    let pipeline = pipeline(&gpu, &state, &pass_on(&shared, 9.0).depth_stencil(&depth, 0.0, 0));
    let pass = pass_on(&shared, 9.0).color(&extra, [8.0; 4]);
    gpu.run(|commands| commands.render(&pass, || paint(commands, &pipeline, 0..2, 1.0)));
    assert_eq!([shared, extra].map(|image| gpu.read_image::<f32>(&image)), [[1.0, 1.0, 9.0, 9.0], [8.0; 4]]);
}
