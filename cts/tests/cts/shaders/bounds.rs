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
