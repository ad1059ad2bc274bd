//! Indices that reach outside their arrays.

use scoria_cts::*;

const SOURCE: &str = "#version 460
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer Data { uint far; uint words[]; };
    layout(binding = 1) buffer Other { uint word; } others[2];
    layout(binding = 2, r32ui) uniform uimage2D picture;
    shared uint common_words[4];
    void main() {
        uint own[3] = uint[](1, 2, 3), i = far + gl_LocalInvocationIndex;
        words[i] = 7;
        others[far].word = 7;
        imageStore(picture, ivec2(0, i), uvec4(7));
        own[i] = 7;
        common_words[i] = own[i % 3];
        words[0] = words[i] + others[far].word + (far == 0 ? common_words[i] : 0);
    }";

/// Runs the shader twice, and gives the memory in and around its buffers.
fn run() -> Vec<u8> {
    let gpu = Gpu::unvalidated();
    let memory = gpu.buffer(&[&[4u32][..], &[5; 255]].concat());
    let part = |offset| Binding::buffer(vk::DescriptorType::STORAGE_BUFFER, memory.handle, offset, 16);
    let bindings = [part(0), Binding::array([part(256), part(512)]), gpu.image(vk::Format::R32_UINT, 2, 2).storage()];
    let shader = Shader::glsl_with(vk::ShaderStageFlags::COMPUTE, SOURCE, &["-g"]);
    gpu.compute(&shader, &bindings, [2, 1, 1]);
    memory.read::<u32>().into_iter().map(|word| word as u8).collect()
}

#[test]
fn stores_are_dropped_and_loads_give_zero() {
    assert_eq!(run(), [&[4, 0][..], &[5; 254]].concat());
}

#[test]
fn checking_names_each_access_once() {
    let log = in_child(&[("SCORIA_CHECK", "bounds")], run).log;
    let reports = [
        ("the buffer at set 0, binding 0", 9),
        ("the descriptors of set 0, binding 1", 10),
        ("the image at set 0, binding 2", 11),
        ("a private array", 12),
        ("a workgroup variable", 13),
    ];
    for (what, line) in reports {
        let names_it =
            |text: &&str| text.contains("compute") && text.contains(what) && text.ends_with(&format!(":{line}"));
        assert_eq!(log.lines().filter(names_it).count(), 1, "{what} in:\n{log}");
    }
}

#[test]
fn checking_names_the_buffers_that_commands_overrun() {
    let outcome = in_child(&[("SCORIA_CHECK", "bounds")], || {
        let gpu = Gpu::unvalidated();
        let pass = Pass::new(1, 1);
        let shader = Shader::vertex("layout(location = 0) in float x; void main() { gl_Position = vec4(x); }");
        let state = Graphics::new([shader]).vertex_buffer(4, &[(vk::Format::R32_SFLOAT, 0)]);
        let pipeline = gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[])).unwrap();
        let vertices = gpu.zeroed::<f32>(3);
        let indices = gpu.buffer(&[0u32, 1, 2, 3]);
        let step = |record: &dyn Fn(&Commands)| {
            gpu.run(|commands| {
                commands.bind(&pipeline);
                commands.vertex_buffer(0, &vertices);
                commands.index_buffer(&indices, vk::IndexType::UINT32);
                commands.render(&pass, || (0..2).for_each(|_| record(commands)));
            });
            eprintln!("next");
        };
        step(&|commands| commands.draw_indexed(3, 1));
        step(&|commands| commands.draw_indexed(4, 1));
        step(&|commands| commands.draw_indexed(5, 1));
        // SAFETY: the command buffer is being recorded.
        step(&|commands| unsafe { gpu.cmd_draw_indirect(commands.handle, vertices.handle, 0, 1, 16) });
        Vec::new()
    });
    let report = |command, what| format!("scoria: error: out of bounds: {command} reaches outside {what}\n");
    let expected = [
        String::new(),
        report("a draw", "the vertex buffer at binding 0"),
        report("a draw", "its index buffer"),
        report("an indirect draw", "its buffer"),
        String::new(),
    ];
    assert_eq!(Vec::from_iter(outcome.log.split("next\n")), expected);
}
