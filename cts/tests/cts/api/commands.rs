//! Command buffers, and what they capture.

use super::{add, adder};
use scoria_cts::*;

#[test]
fn each_dispatch_sees_the_push_constants_of_its_time() {
    let gpu = Gpu::new();
    let total = gpu.buffer(&[0u32]);
    let adder = adder(&gpu, &total);
    gpu.run(|commands| (1..=1000).for_each(|amount| add(commands, &adder, amount)));
    assert_eq!(total.read::<u32>(), [500_500]);
}

#[test]
fn push_constants_are_updated_in_parts() {
    let gpu = Gpu::new();
    let result = gpu.zeroed::<u32>(32);
    let shader = Shader::compute(
        "layout(binding = 0) buffer Result { uint result[32]; };
         layout(push_constant) uniform Push { uint given[32]; };
         void main() { result = given; }",
    );
    let pipeline = gpu.compute_pipeline(&shader, &gpu.bindings(&[result.storage()])).unwrap();
    let mut words: Vec<u32> = (100..132).collect();
    gpu.run(|commands| unsafe {
        commands.push(&pipeline, &words);
        commands.bind(&pipeline);
        gpu.cmd_push_constants(commands.handle, pipeline.bindings.layout, vk::ShaderStageFlags::ALL, 12, &[0; 76]);
        commands.dispatch([1, 1, 1]);
    });
    words[3..22].fill(0);
    assert_eq!(result.read::<u32>(), words);
}

#[test]
fn a_secondary_runs_each_time_that_it_is_executed() {
    let gpu = Gpu::new();
    let total = gpu.buffer(&[0u32]);
    let adder = adder(&gpu, &total);
    let inheritance = vk::CommandBufferInheritanceInfo::default();
    let flags = vk::CommandBufferUsageFlags::SIMULTANEOUS_USE;
    let info = vk::CommandBufferBeginInfo::default().flags(flags).inheritance_info(&inheritance);
    let secondary = gpu.record_with(vk::CommandBufferLevel::SECONDARY, &info, |commands| add(commands, &adder, 100));
    for _ in 0..2 {
        gpu.run(|commands| {
            unsafe { gpu.cmd_execute_commands(commands.handle, &[secondary; 3]) };
            add(commands, &adder, 1);
        });
    }
    assert_eq!(total.read::<u32>(), [602]);
}

#[test]
fn an_indirect_dispatch_reads_its_size_when_it_runs() {
    let gpu = Gpu::new();
    let total = gpu.buffer(&[0u32]);
    let arguments = gpu.zeroed::<u32>(4);
    let adder = adder(&gpu, &total);
    gpu.run(|commands| unsafe {
        gpu.cmd_update_buffer(commands.handle, arguments.handle, 4, bytemuck::bytes_of(&[2u32, 3, 5]));
        commands.barrier();
        commands.bind(&adder);
        commands.push(&adder, &[1u32]);
        gpu.cmd_dispatch_indirect(commands.handle, arguments.handle, 4);
    });
    assert_eq!(total.read::<u32>(), [30]);
}

#[test]
fn conditional_rendering_discards_dispatches_but_not_transfers() {
    let gpu = Gpu::new();
    let conditional = ash::ext::conditional_rendering::Device::new(&gpu.instance, &gpu);
    let total = gpu.buffer(&[0u32]);
    let filled = gpu.zeroed::<u32>(4);
    let conditions = gpu.buffer(&[0u32, 0x100]);
    let adder = adder(&gpu, &total);
    let plain = vk::ConditionalRenderingFlagsEXT::empty();
    let inverted = vk::ConditionalRenderingFlagsEXT::INVERTED;
    gpu.run(|commands| unsafe {
        for (case, (offset, flags)) in (0..).zip([(0, plain), (4, plain), (0, inverted), (4, inverted)]) {
            let info =
                vk::ConditionalRenderingBeginInfoEXT::default().buffer(conditions.handle).offset(offset).flags(flags);
            (conditional.fp().cmd_begin_conditional_rendering_ext)(commands.handle, &info);
            add(commands, &adder, 1 << case);
            gpu.cmd_fill_buffer(commands.handle, filled.handle, 4 * case, 4, 7);
            (conditional.fp().cmd_end_conditional_rendering_ext)(commands.handle);
        }
        add(commands, &adder, 16);
    });
    assert_eq!((total.read::<u32>(), filled.read::<u32>()), (vec![0b10110], vec![7; 4]));
}
