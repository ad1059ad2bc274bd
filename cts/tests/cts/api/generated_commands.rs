//! Commands that are read from a buffer. `ash` lacks their structures, which are written out as words.

use super::adding_shader;
use scoria_cts::*;
use std::ffi::CStr;
use vk::Handle;

type Create = unsafe extern "system" fn(vk::Device, *const u64, usize, *mut u64) -> vk::Result;
type Destroy = unsafe extern "system" fn(vk::Device, u64, usize);
type Update = unsafe extern "system" fn(vk::Device, u64, u32, *const u64);
type Execute = unsafe extern "system" fn(vk::CommandBuffer, vk::Bool32, *const u64);

fn create(gpu: &Gpu, name: &CStr, info: &[u64]) -> u64 {
    let mut handle = 0;
    unsafe { gpu.entry_point::<Create>(name)(gpu.handle(), info.as_ptr(), 0, &mut handle) }.result().unwrap();
    handle
}

#[test]
fn sequences_that_an_earlier_command_writes_choose_pipelines_and_constants() {
    let gpu = Gpu::unvalidated();
    let total = gpu.zeroed::<u32>(1);
    let bindings = gpu.bindings(&[total.storage()]);
    let multiplying = Shader::compute(
        "layout(binding = 0) buffer Total { uint total; };
         layout(push_constant) uniform Push { uint amount; uint sequence; };
         void main() { total = total * amount + sequence; }",
    );
    let [adder, multiplier] = [adding_shader(), multiplying].map(|it| gpu.compute_pipeline(&it, &bindings).unwrap());

    let first = [1_000_572_010, 0, adder.handle.as_raw(), 2];
    let set = create(&gpu, c"vkCreateIndirectExecutionSetEXT", &[1_000_572_003, 0, 0, first.as_ptr() as u64]);
    let second = [1_000_572_008, 0, 1, multiplier.handle.as_raw()];
    unsafe {
        gpu.entry_point::<Update>(c"vkUpdateIndirectExecutionSetPipelineEXT")(gpu.handle(), set, 1, second.as_ptr())
    };

    let (compute, all) = (vk::ShaderStageFlags::COMPUTE.as_raw(), vk::ShaderStageFlags::ALL.as_raw());
    // The type, the data and the offset of an execution set, a push constant, a sequence index and a dispatch.
    let described = [(0, [0, compute, 0], 0), (1, [all, 0, 4], 4), (2, [all, 4, 4], 8), (9, [0; 3], 12)];
    let tokens = described.each_ref().map(|(ty, data, offset)| [1_000_572_007, 0, *ty, data.as_ptr() as u64, *offset]);
    let info = [1_000_572_006, 0, u64::from(compute) << 32, 24, bindings.layout.as_raw(), 4, tokens.as_ptr() as u64];
    let layout = create(&gpu, c"vkCreateIndirectCommandsLayoutEXT", &info);

    // Three sequences of four count: add 5 twice, multiply by 7 and add the index, and add 100.
    let words = [0u32, 5, 0, 2, 1, 1, 1, 7, 0, 1, 1, 1, 0, 100, 0, 1, 1, 1, 0, 1000, 0, 1, 1, 1, 3];
    let sequences = gpu.zeroed::<u32>(words.len());
    let address = gpu.address(&sequences);
    let info = [1_000_572_004, 0, compute.into(), set, layout, address, 96, 0, 0, 4, address + 96, 0];
    gpu.run(|commands| unsafe {
        gpu.cmd_update_buffer(commands.handle, sequences.handle, 0, bytemuck::cast_slice(&words));
        commands.barrier();
        commands.bind(&adder);
        gpu.entry_point::<Execute>(c"vkCmdExecuteGeneratedCommandsEXT")(commands.handle, vk::FALSE, info.as_ptr());
    });
    assert_eq!(total.read::<u32>(), [171]);
    for (name, handle) in [(c"vkDestroyIndirectCommandsLayoutEXT", layout), (c"vkDestroyIndirectExecutionSetEXT", set)]
    {
        unsafe { gpu.entry_point::<Destroy>(name)(gpu.handle(), handle, 0) };
    }
}
