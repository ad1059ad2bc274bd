//! Pipeline state, and the commands that override it.

use super::*;
use std::ptr;
use vk::DynamicState as Dynamic;

#[test]
fn static_state_wins_over_what_commands_have_set() {
    let gpu = Gpu::new();
    let target = rows(&gpu, 1);
    let pass = pass_on(&target, 9.0);
    let dynamic = pipeline(&gpu, &painter("", "pushed"), &pass);
    let scissors = [columns(2..3)];
    let mut state = Graphics { dynamic: Vec::new(), ..painter("", "pushed + 1") };
    state.viewport = state.viewport.scissors(&scissors);
    let fixed = pipeline(&gpu, &state, &pass);
    gpu.run(|commands| {
        commands.render(&pass, || {
            paint(commands, &dynamic, 0..1, 1.0);
            commands.bind(&fixed);
            commands.draw(3, 1);
            paint(commands, &dynamic, 3..4, 3.0);
        })
    });
    assert_eq!(gpu.read_image::<f32>(&target), [1.0, 9.0, 2.0, 3.0]);
}

#[test]
fn each_draw_sees_the_switches_as_they_were_when_it_was_recorded() {
    let gpu = Gpu::new();
    let color_write = ash::ext::color_write_enable::Device::new(&gpu.instance, &gpu);
    let target = rows(&gpu, 1);
    let pass = pass_on(&target, 9.0);
    let mut state = painter("", "pushed");
    state.raster.rasterizer_discard_enable = vk::TRUE;
    state.dynamic.extend([Dynamic::CULL_MODE, Dynamic::RASTERIZER_DISCARD_ENABLE, Dynamic::COLOR_WRITE_ENABLE_EXT]);
    let pipeline = pipeline(&gpu, &state, &pass);
    gpu.run(|commands| {
        commands.render(&pass, || {
            for column in 0..WIDTH {
                let cull = if column == 0 { vk::CullModeFlags::FRONT_AND_BACK } else { vk::CullModeFlags::NONE };
                // SAFETY: the command buffer is being recorded, and the pass has one attachment.
                unsafe {
                    gpu.cmd_set_cull_mode(commands.handle, cull);
                    gpu.cmd_set_rasterizer_discard_enable(commands.handle, column == 1);
                    (color_write.fp().cmd_set_color_write_enable_ext)(commands.handle, 1, &(column != 3).into());
                }
                paint(commands, &pipeline, column..column + 1, 1.0);
            }
        })
    });
    assert_eq!(gpu.read_image::<f32>(&target), [9.0, 9.0, 1.0, 9.0]);
}

#[test]
fn stencil_commands_change_only_their_faces_and_fields() {
    let gpu = Gpu::new();
    let stencil = gpu.image(vk::Format::S8_UINT, WIDTH, 1);
    let pass = pass_on(&rows(&gpu, 1), 0.0).depth_stencil(&stencil, 0.0, 0);
    let mut state = painter("", "pushed");
    let face = vk::StencilOpState::default().pass_op(vk::StencilOp::REPLACE).compare_op(vk::CompareOp::ALWAYS);
    let face = face.write_mask(0x0f);
    state.depth_stencil = state.depth_stencil.stencil_test_enable(true).front(face).back(face);
    state.dynamic.extend([Dynamic::STENCIL_REFERENCE, Dynamic::FRONT_FACE]);
    let pipeline = pipeline(&gpu, &state, &pass);
    // SAFETY: the command buffer is being recorded.
    gpu.run(|commands| unsafe {
        gpu.cmd_set_stencil_reference(commands.handle, vk::StencilFaceFlags::FRONT, 0x11);
        gpu.cmd_set_stencil_reference(commands.handle, vk::StencilFaceFlags::BACK, 0x22);
        commands.render(&pass, || {
            // The triangle that covers the screen is clockwise.
            for (column, front) in (0..).zip([vk::FrontFace::CLOCKWISE, vk::FrontFace::COUNTER_CLOCKWISE]) {
                gpu.cmd_set_front_face(commands.handle, front);
                paint(commands, &pipeline, column..column + 1, 0.0);
            }
        })
    });
    assert_eq!(gpu.read_image::<u8>(&stencil), [1, 2, 0, 0]);
}

#[test]
fn pointers_that_are_ignored_are_never_followed() {
    let gpu = Gpu::unvalidated();
    let source = Shader::full_screen();
    let mut module = vk::ShaderModuleCreateInfo::default().code(&source.words);
    let stages =
        [vk::PipelineShaderStageCreateInfo::default().stage(source.stage).name(c"main").push_next(&mut module)];
    let (vertex_input, assembly) = Default::default();
    let create = |discard: bool| {
        let dynamic =
            vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&[Dynamic::VIEWPORT, Dynamic::SCISSOR]);
        let raster =
            vk::PipelineRasterizationStateCreateInfo::default().rasterizer_discard_enable(discard).line_width(1.0);
        let mut viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        (viewport.p_viewports, viewport.p_scissors) = (ptr::dangling(), ptr::dangling());
        let multisample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let info = vk::GraphicsPipelineCreateInfo {
            p_tessellation_state: ptr::dangling(),
            p_depth_stencil_state: ptr::dangling(),
            p_color_blend_state: ptr::dangling(),
            p_viewport_state: if discard { ptr::dangling() } else { &viewport },
            p_multisample_state: if discard { ptr::dangling() } else { &multisample },
            ..Default::default()
        };
        let info = info.stages(&stages).vertex_input_state(&vertex_input).input_assembly_state(&assembly);
        let info = info.rasterization_state(&raster).dynamic_state(&dynamic).layout(gpu.bindings(&[]).layout);
        // SAFETY: the pipeline has no tessellation and no attachments, so the dangling pointers are all ignored.
        let created = unsafe { gpu.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        created.map(|pipelines| _ = gpu.keep(Ok(pipelines[0]))).map_err(|(_, error)| error)
    };
    assert_eq!([create(false), create(true)], [Ok(()); 2]);
}

#[test]
fn a_pipeline_past_the_limits_or_without_a_stage_is_refused() {
    let gpu = Gpu::unvalidated();
    let pass = pass_on(&rows(&gpu, 1), 0.0);
    let mut far_binding = painter("", "pushed");
    far_binding.vertex_bindings.push(vk::VertexInputBindingDescription::default().binding(1000));
    let mut no_vertex_shader = painter("", "pushed");
    no_vertex_shader.shaders.remove(0);
    for state in [far_binding, no_vertex_shader] {
        assert_eq!(gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).err(), Some(vk::Result::ERROR_UNKNOWN));
    }
}
