//! Shader objects, and their binaries.

use super::*;

#[test]
fn shaders_pair_freely_and_alternate_with_pipelines() {
    let gpu = Gpu::new();
    let bindings = gpu.bindings(&[]);
    let target = gpu.image(FORMAT, 5, 1);
    let pass = Pass::new(5, 1).color(&target, [9.0; 4]);
    let shaders = [gives_value("", "2"), gives_value("", "5"), passes_value("", "value"), passes_value("", "-value")];
    let [two, five, keeps, negates] = shaders.each_ref().map(|shader| gpu.shader_object(shader, &bindings));
    let state = Graphics::new([Shader::full_screen(), painter("", "7")]);
    let pipeline = all_dynamic(&gpu, &state, &pass);
    gpu.run(|commands| {
        commands.set_state(&state, &pass);
        commands.render(&pass, || {
            commands.bind_shaders(&[&two, &keeps]);
            paint(commands, 0);
            commands.bind_shaders(&[&two, &negates]);
            paint(commands, 1);
            commands.bind(&pipeline);
            paint(commands, 2);
            commands.bind_shaders(&[&five, &negates]);
            paint(commands, 3);
            commands.bind_shaders(&[&five]);
            paint(commands, 4);
        })
    });
    assert_eq!(gpu.read_image::<f32>(&target), [2.0, -2.0, 7.0, -5.0, 9.0]);
}

#[test]
fn formats_come_from_the_pass_or_from_what_a_secondary_inherits() {
    let gpu = Gpu::new();
    let bindings = gpu.bindings(&[]);
    let state = Graphics::new([Shader::full_screen(), painter("", "0.2")]);
    let objects = [0, 1].map(|index| gpu.shader_object(&state.shaders[index], &bindings));
    let targets = [FORMAT, vk::Format::R8_UNORM, vk::Format::R16_UNORM].map(|format| gpu.image(format, 1, 1));
    let [first, second, mut third] = targets.each_ref().map(|target| Pass::new(1, 1).color(target, [0.0; 4]));
    let prepare = |commands: &Commands| {
        commands.bind_shaders(&objects.each_ref());
        commands.set_state(&state, &first);
    };
    let mut rendering = vk::CommandBufferInheritanceRenderingInfo::default()
        .color_attachment_formats(&third.color_formats)
        .rasterization_samples(third.samples);
    let inherited = vk::CommandBufferInheritanceInfo::default().push_next(&mut rendering);
    let begin = vk::CommandBufferBeginInfo::default()
        .flags(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE)
        .inheritance_info(&inherited);
    let secondary = gpu.record_with(vk::CommandBufferLevel::SECONDARY, &begin, |commands| {
        prepare(commands);
        commands.draw(3, 1);
    });
    third.flags = vk::RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS;
    gpu.run(|commands| {
        prepare(commands);
        commands.render(&first, || commands.draw(3, 1));
        commands.render(&second, || commands.draw(3, 1));
        // SAFETY: the command buffer is being recorded.
        commands.render(&third, || unsafe { gpu.cmd_execute_commands(commands.handle, &[secondary]) });
    });
    assert_eq!(gpu.read_image::<f32>(&targets[0]), [0.2]);
    assert_eq!(gpu.read_image::<u8>(&targets[1]), [51]);
    assert_eq!(gpu.read_image::<u16>(&targets[2]), [13107]);
}

fn scaler() -> Shader {
    Shader::compute(
        "layout(constant_id = 0) const uint FACTOR = 1;
         layout(binding = 0) buffer Numbers { uint numbers[]; };
         void main() { numbers[gl_GlobalInvocationID.x] *= FACTOR; }",
    )
    .constant(0, 3u32)
}

#[test]
fn binaries_run_on_another_device_and_save_as_they_came() {
    let shaders = [scaler(), gives_value("", "4"), passes_value("", "value + 2")];
    let binaries = {
        let gpu = Gpu::new();
        let bindings = gpu.bindings(&[gpu.buffer(&[0u32]).storage()]);
        shaders.each_ref().map(|shader| gpu.shader_object(shader, &bindings).binary())
    };
    let gpu = Gpu::new();
    let numbers = gpu.buffer(&[1u32, 2, 3]);
    let bindings = gpu.bindings(&[numbers.storage()]);
    let objects = [0, 1, 2].map(|it| gpu.shader_from_binary(shaders[it].stage, &binaries[it], &bindings).unwrap());
    assert!(objects.each_ref().map(ShaderObject::binary) == binaries);

    let target = gpu.image(FORMAT, 1, 1);
    let pass = Pass::new(1, 1).color(&target, [0.0; 4]);
    gpu.run(|commands| {
        commands.bind_shaders(&objects.each_ref());
        let point = vk::PipelineBindPoint::COMPUTE;
        // SAFETY: the command buffer is being recorded.
        unsafe { gpu.cmd_bind_descriptor_sets(commands.handle, point, bindings.layout, 0, &[bindings.set], &[]) };
        commands.dispatch([3, 1, 1]);
        commands.set_state(&Graphics::new([]), &pass);
        commands.render(&pass, || commands.draw(3, 1));
    });
    assert_eq!(numbers.read::<u32>(), [3, 6, 9]);
    assert_eq!(gpu.read_image::<f32>(&target), [6.0]);
}

#[test]
fn a_damaged_binary_is_refused() {
    let gpu = Gpu::unvalidated();
    let bindings = gpu.bindings(&[gpu.buffer(&[0u32]).storage()]);
    let binary = gpu.shader_object(&scaler(), &bindings).binary();
    let refusal = |stage, bytes: &[u8]| gpu.shader_from_binary(stage, bytes, &bindings).err();
    let incompatible = Some(vk::Result::INCOMPATIBLE_SHADER_BINARY_EXT);
    assert_eq!(refusal(vk::ShaderStageFlags::VERTEX, &binary), incompatible);
    for place in [1, 20, binary.len() / 2, binary.len() - 1] {
        let mut flipped = binary.clone();
        flipped[place] ^= 1;
        assert_eq!(refusal(vk::ShaderStageFlags::COMPUTE, &flipped), incompatible, "flipped at {place}");
        assert_eq!(refusal(vk::ShaderStageFlags::COMPUTE, &binary[..place]), incompatible, "cut at {place}");
    }
}
