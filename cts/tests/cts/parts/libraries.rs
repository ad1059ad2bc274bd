//! Pipeline libraries.

use super::*;
use vk::{GraphicsPipelineLibraryFlagsEXT as Parts, PipelineCreateFlags as Flags};

#[test]
fn libraries_mix_nest_and_may_be_destroyed_after_linking() {
    let gpu = Gpu::new();
    let bindings = gpu.bindings(&[]);
    let target = gpu.image(FORMAT, 1, 1);
    let pass = Pass::new(1, 1).color(&target, [100.0; 4]);
    let first = Graphics::new([gives_value("", "2"), passes_value("", "value + 1")]);
    let second = Graphics::new([gives_value("", "5"), passes_value("", "value * 10")]);
    let second = second.blending(vk::BlendFactor::ONE, vk::BlendFactor::ONE);
    let libraries = [first, second].map(|state| gpu.libraries(&state, &pass, &bindings));
    let link = |[vertex, fragment, output]: [usize; 3]| {
        let shaders = gpu.link(&[libraries[vertex][1], libraries[fragment][2]], Flags::LIBRARY_KHR, &bindings);
        gpu.link(&[libraries[output][3], shaders.handle, libraries[0][0]], Flags::empty(), &bindings)
    };
    let pipelines = [[0, 0, 0], [0, 1, 0], [1, 0, 1], [1, 1, 1]].map(link);
    // SAFETY: a pipeline does not need its libraries.
    libraries.into_iter().flatten().for_each(|library| unsafe { gpu.destroy(library) });
    let painted = pipelines.map(|pipeline| {
        gpu.draw(&pass, &pipeline, 3);
        gpu.read_image::<f32>(&target)[0]
    });
    assert_eq!(painted, [3.0, 20.0, 106.0, 150.0]);
}

#[test]
fn a_library_makes_only_its_own_state_dynamic() {
    let gpu = Gpu::new();
    let bindings = gpu.bindings(&[]);
    let target = gpu.image(FORMAT, 2, 1);
    let pass = Pass::new(2, 1).color(&target, [9.0; 4]);
    let mut state = Graphics::new([Shader::full_screen(), painter("", "1")]);
    let output = gpu.library(&state, Parts::FRAGMENT_OUTPUT_INTERFACE, &pass, &bindings);
    state.dynamic = vec![vk::DynamicState::SCISSOR_WITH_COUNT, vk::DynamicState::VIEWPORT_WITH_COUNT];
    state.dynamic.push(vk::DynamicState::COLOR_WRITE_MASK_EXT);
    state.parts = Some(Parts::VERTEX_INPUT_INTERFACE | Parts::PRE_RASTERIZATION_SHADERS | Parts::FRAGMENT_SHADER);
    state.libraries = vec![output];
    let pipeline = gpu.graphics_pipeline(&state, &pass, &bindings).unwrap();
    // SAFETY: the command buffer is being recorded.
    gpu.run(|commands| unsafe {
        gpu.shader_objects().cmd_set_color_write_mask(commands.handle, 0, &[vk::ColorComponentFlags::empty()]);
        gpu.cmd_set_viewport_with_count(commands.handle, &[pass.viewport()]);
        commands.render(&pass, || {
            commands.bind(&pipeline);
            paint(commands, 1);
        })
    });
    assert_eq!(gpu.read_image::<f32>(&target), [9.0, 1.0]);
}

#[test]
fn a_library_finds_its_dynamic_offsets_without_knowing_the_other_sets() {
    let gpu = Gpu::new();
    let target = gpu.image(FORMAT, 1, 1);
    let pass = Pass::new(1, 1).color(&target, [0.0; 4]);
    // The float at each multiple of 256 bytes is the number of that multiple.
    let numbers = gpu.buffer(&Vec::from_iter((0..256).map(|index| (index / 64) as f32)));
    let window = || Binding::buffer(vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC, numbers.handle, 0, 16);
    let [first, second] = [gpu.bindings(&[window(), window()]), gpu.bindings(&[window()])];
    let with_layout = |sets: &[vk::DescriptorSetLayout]| {
        let flags = vk::PipelineLayoutCreateFlags::INDEPENDENT_SETS_EXT;
        let info = vk::PipelineLayoutCreateInfo::default().flags(flags).set_layouts(sets);
        // SAFETY: the structure outlives the call.
        Bindings { layout: gpu.keep(unsafe { gpu.create_pipeline_layout(&info, None) }), ..first }
    };
    let only_first = with_layout(&[first.set_layout, vk::DescriptorSetLayout::null()]);
    let only_second = with_layout(&[vk::DescriptorSetLayout::null(), second.set_layout]);
    let both = with_layout(&[first.set_layout, second.set_layout]);
    let state = Graphics::new([
        gives_value(
            "layout(binding = 0) uniform A { float a; }; layout(binding = 1) uniform B { float b; };",
            "10 * a + b",
        ),
        passes_value("layout(set = 1, binding = 0) uniform C { float c; };", "10 * value + c"),
    ]);
    let libraries = [
        gpu.library(&state, Parts::VERTEX_INPUT_INTERFACE | Parts::PRE_RASTERIZATION_SHADERS, &pass, &only_first),
        gpu.library(&state, Parts::FRAGMENT_SHADER | Parts::FRAGMENT_OUTPUT_INTERFACE, &pass, &only_second),
    ];
    let pipeline = gpu.link(&libraries, Flags::empty(), &both);
    // SAFETY: the command buffer is being recorded.
    gpu.run(|commands| unsafe {
        let point = vk::PipelineBindPoint::GRAPHICS;
        gpu.cmd_bind_pipeline(commands.handle, point, pipeline.handle);
        gpu.cmd_bind_descriptor_sets(commands.handle, point, both.layout, 1, &[second.set], &[768]);
        gpu.cmd_bind_descriptor_sets(commands.handle, point, both.layout, 0, &[first.set], &[256, 512]);
        commands.render(&pass, || commands.draw(3, 1));
    });
    assert_eq!(gpu.read_image::<f32>(&target), [123.0]);
}

#[test]
fn linking_and_binding_compile_nothing_and_every_way_shares_one_code() {
    let outcome = in_child(&[("SCORIA_DEBUG", "times,general")], || {
        let gpu = Gpu::new();
        let bindings = gpu.bindings(&[]);
        let pass = Pass::new(1, 1).color(&gpu.image(FORMAT, 1, 1), [0.0; 4]);
        let state = Graphics::new([Shader::full_screen(), painter("", "1")]);
        let libraries = gpu.libraries(&state, &pass, &bindings);
        let objects = [0, 1].map(|index| gpu.shader_object(&state.shaders[index], &bindings));
        let bind_objects = |commands: &Commands| {
            commands.bind_shaders(&objects.each_ref());
            commands.set_state(&state, &pass);
        };
        eprintln!("step");
        let linked = gpu.link(&libraries, Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED, &bindings);
        gpu.run(|commands| {
            commands.bind(&linked);
            bind_objects(commands);
        });
        eprintln!("step");
        gpu.graphics_pipeline(&state, &pass, &bindings).unwrap();
        eprintln!("step");
        gpu.draw(&pass, &linked, 3);
        gpu.run(|commands| {
            bind_objects(commands);
            commands.render(&pass, || commands.draw(3, 1));
        });
        Vec::new()
    });
    let compiles: Vec<bool> = outcome.log.split("step\n").skip(1).map(|log| log.contains(" took ")).collect();
    assert_eq!(compiles, [false, true, false], "{}", outcome.log);
}
