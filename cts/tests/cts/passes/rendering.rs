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
    let (suspending, resuming) = (vk::RenderingFlags::SUSPENDING, vk::RenderingFlags::RESUMING);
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
