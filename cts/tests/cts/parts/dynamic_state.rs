//! State that changes between the draws of one pipeline, although their code depends on it.

use super::*;

#[test]
fn each_draw_blends_as_it_was_recorded() {
    use vk::BlendFactor as Factor;
    let gpu = Gpu::new();
    let target = gpu.image(FORMAT, 5, 1);
    let pass = Pass::new(5, 1).color(&target, [10.0; 4]);
    let plain = Graphics::new([Shader::full_screen(), painter("", "3")]);
    let adds = plain.clone().blending(Factor::ONE, Factor::ONE);
    let multiplies = plain.clone().blending(Factor::DST_COLOR, Factor::ZERO);
    let mut masked = adds.clone();
    masked.blends[0].color_write_mask = vk::ColorComponentFlags::empty();
    let pipeline = all_dynamic(&gpu, &plain, &pass);
    gpu.run(|commands| {
        commands.render(&pass, || {
            commands.bind(&pipeline);
            for (column, state) in (0..).zip([&adds, &plain, &multiplies, &masked, &adds]) {
                commands.set_state(state, &pass);
                paint(commands, column);
            }
        })
    });
    assert_eq!(gpu.read_image::<f32>(&target), [13.0, 3.0, 30.0, 10.0, 13.0]);
}

/// The value that each of these attributes gives, from a buffer in which every vertex has the same `bytes`.
fn fetched(input: &str, bytes: &[u8], attributes: &[(vk::Format, u32)]) -> Vec<f32> {
    let gpu = Gpu::new();
    let width = attributes.len() as u32;
    let target = gpu.image(FORMAT, width, 1);
    let pass = Pass::new(width, 1).color(&target, [-1.0; 4]);
    let vertex = gives_value(&format!("layout(location = 0) in {input} given;"), "float(given)");
    let state = Graphics::new([vertex, passes_value("", "value")]);
    let pipeline = all_dynamic(&gpu, &state, &pass);
    let buffer = gpu.buffer(&bytes.repeat(3));
    gpu.run(|commands| {
        commands.render(&pass, || {
            commands.bind(&pipeline);
            commands.set_state(&state, &pass);
            commands.vertex_buffer(0, &buffer);
            for (column, &attribute) in (0..).zip(attributes) {
                commands.set_vertex_input(&state.clone().vertex_buffer(bytes.len() as u32, &[attribute]));
                paint(commands, column);
            }
        })
    });
    gpu.read_image(&target)
}

#[test]
fn each_draw_fetches_as_it_was_recorded() {
    let bytes = [2.5f32.to_le_bytes(), [255, 0, 0x00, 0x3c]].concat();
    let attributes = [(FORMAT, 0), (vk::Format::R8_UNORM, 4), (vk::Format::R8_UNORM, 5), (vk::Format::R16_SFLOAT, 6)];
    assert_eq!(fetched("float", &bytes, &attributes), [2.5, 1.0, 0.0, 1.0]);
}

#[test]
fn the_provoking_vertex_and_the_depth_range_change_between_draws() {
    let gpu = Gpu::new();
    let target = gpu.image(FORMAT, 3, 1);
    let pass = Pass::new(3, 1).color(&target, [-1.0; 4]);
    let state = Graphics::new([gives_value("", "gl_VertexIndex"), passes_value("", "value + gl_FragCoord.z")]);
    let pipeline = all_dynamic(&gpu, &state, &pass);
    let set = gpu.shader_objects();
    // SAFETY: the command buffer is being recorded.
    gpu.run(|commands| unsafe {
        commands.render(&pass, || {
            commands.bind(&pipeline);
            commands.set_state(&state, &pass);
            paint(commands, 0);
            set.cmd_set_provoking_vertex_mode(commands.handle, vk::ProvokingVertexModeEXT::LAST_VERTEX);
            paint(commands, 1);
            set.cmd_set_depth_clip_negative_one_to_one(commands.handle, true);
            paint(commands, 2);
        })
    });
    assert_eq!(gpu.read_image::<f32>(&target), [0.0, 2.0, 2.5]);
}

#[test]
fn a_draw_reads_its_own_attachment_once_a_command_allows_the_loop() {
    let gpu = Gpu::new();
    let feedback = ash::ext::attachment_feedback_loop_dynamic_state::Device::new(&gpu.instance, &gpu);
    let target = gpu.image(FORMAT, 1, 1);
    let pass = Pass::new(1, 1).color(&target, [0.0; 4]).load();
    gpu.write_image(&target, &[4.0f32]);
    let doubles = painter("layout(binding = 0) uniform sampler2D old;", "2 * texelFetch(old, ivec2(0), 0).x");
    let state = Graphics { dynamic: ALL_DYNAMIC_STATES.into(), ..Graphics::new([Shader::full_screen(), doubles]) };
    let bindings = gpu.bindings(&[target.sampled(gpu.sampler(&Default::default()))]);
    let pipeline = gpu.graphics_pipeline(&state, &pass, &bindings).unwrap();
    gpu.run(|commands| {
        commands.render(&pass, || {
            commands.bind(&pipeline);
            commands.set_state(&state, &pass);
            let enable = feedback.fp().cmd_set_attachment_feedback_loop_enable_ext;
            // SAFETY: the command buffer is being recorded.
            unsafe { enable(commands.handle, vk::ImageAspectFlags::COLOR) };
            paint(commands, 0);
        })
    });
    assert_eq!(gpu.read_image::<f32>(&target), [8.0]);
}
