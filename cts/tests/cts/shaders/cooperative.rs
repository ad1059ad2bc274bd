//! Cooperative matrices. The assembler is older than their instructions, which are written as length and opcode.

use scoria_cts::*;

/// Sets the third matrix of a buffer to the first, times the transpose of the second, plus three.
const PRODUCT: &str = r#"
    OpCapability Shader  OpCapability VulkanMemoryModel  OpCapability !6022
    OpExtension "SPV_KHR_cooperative_matrix"
    OpMemoryModel Logical Vulkan
    OpEntryPoint GLCompute %main "main" %data
    OpExecutionMode %main LocalSize LANES 1 1
    OpDecorate %floats ArrayStride 4  OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
    OpDecorate %data DescriptorSet 0  OpDecorate %data Binding 0
    %void = OpTypeVoid  %procedure = OpTypeFunction %void  %uint = OpTypeInt 32 0  %float = OpTypeFloat 32
    %c0 = OpConstant %uint 0  %c1 = OpConstant %uint 1  %c2 = OpConstant %uint 2  %subgroup = OpConstant %uint 3
    %c8 = OpConstant %uint 8  %c64 = OpConstant %uint 64  %c128 = OpConstant %uint 128  %three = OpConstant %float 3
    OpNop
    !0x00071168 %left %float %subgroup %c8 %c8 %c0
    !0x00071168 %right %float %subgroup %c8 %c8 %c1
    !0x00071168 %sum %float %subgroup %c8 %c8 %c2
    %threes = OpConstantComposite %sum %three
    %floats = OpTypeRuntimeArray %float  %block = OpTypeStruct %floats
    %to_block = OpTypePointer StorageBuffer %block  %to_float = OpTypePointer StorageBuffer %float
    %data = OpVariable %to_block StorageBuffer
    %main = OpFunction %void None %procedure  %entry = OpLabel
    %first = OpAccessChain %to_float %data %c0 %c0
    %second = OpAccessChain %to_float %data %c0 %c64
    %third = OpAccessChain %to_float %data %c0 %c128
    OpNop
    !0x00061169 %left %a %first %c0 %c8
    !0x00061169 %right %b %second %c1 %c8
    !0x0006116b %sum %product %a %b %threes
    !0x0005116a %third %product %c0 %c8
    OpReturn  OpFunctionEnd"#;

#[test]
fn a_product_is_the_same_for_every_subgroup_size() {
    let inputs = Vec::from_iter((0..192).map(|index| (index * 37 % 23 - 11) as f32));
    let sizes = ["8", "16", "32", "64"].map(|size| [("SCORIA_SUBGROUP_SIZE", size)]);
    let outcomes = in_children(&sizes.each_ref().map(|size| &size[..]), || {
        let gpu = Gpu::unvalidated();
        let text = PRODUCT.replace("LANES", &std::env::var("SCORIA_SUBGROUP_SIZE").unwrap());
        let data = gpu.buffer(&inputs);
        gpu.compute(&Shader::assemble(vk::ShaderStageFlags::COMPUTE, "1.5", &text), &[data.storage()], [1; 3]);
        data.read::<u8>().split_off(4 * 128)
    });
    let element = |at: usize| (0..8).map(|k| inputs[at / 8 * 8 + k] * inputs[64 + at % 8 * 8 + k]).sum::<f32>() + 3.0;
    let expected = Vec::from_iter((0..64).map(element).flat_map(f32::to_le_bytes));
    assert!(outcomes.iter().all(|outcome| outcome.bytes == expected));
}
