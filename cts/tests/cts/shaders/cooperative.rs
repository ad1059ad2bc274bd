//! Cooperative matrices. The assembler is older than their instructions, which are written as length and opcode.

use scoria_cts::*;

/// Sets the third matrix of a buffer to the first, times the transpose of the second, plus three. Each row has
/// `ROW_BYTES`, and each matrix 16 rows.
const PRODUCT: &str = r#"
    OpCapability Shader  OpCapability VulkanMemoryModel  OpCapability Float16  OpCapability Int8  OpCapability !6022
    OpExtension "SPV_KHR_cooperative_matrix"
    OpMemoryModel Logical Vulkan
    OpEntryPoint GLCompute %main "main" %data
    OpExecutionMode %main LocalSize LANES 1 1
    OpDecorate %words ArrayStride 4  OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
    OpDecorate %data DescriptorSet 0  OpDecorate %data Binding 0
    %void = OpTypeVoid  %procedure = OpTypeFunction %void  %uint = OpTypeInt 32 0  %float = OpTypeFloat 32
    %half = OpTypeFloat 16  %byte = OpTypeInt 8 1  %int = OpTypeInt 32 1
    %c0 = OpConstant %uint 0  %c1 = OpConstant %uint 1  %c2 = OpConstant %uint 2  %subgroup = OpConstant %uint 3
    %side = OpConstant %uint SIDE  %c16 = OpConstant %uint 16  %c256 = OpConstant %uint 256  %c512 = OpConstant %uint 512
    %three = OpConstant SUM 3
    OpNop
    !0x00071168 %left FACTOR %subgroup %side %side %c0
    !0x00071168 %right FACTOR %subgroup %side %side %c1
    !0x00071168 %sum SUM %subgroup %side %side %c2
    %threes = OpConstantComposite %sum %three
    %words = OpTypeRuntimeArray %uint  %block = OpTypeStruct %words
    %to_block = OpTypePointer StorageBuffer %block  %to_word = OpTypePointer StorageBuffer %uint
    %data = OpVariable %to_block StorageBuffer
    %main = OpFunction %void None %procedure  %entry = OpLabel
    %first = OpAccessChain %to_word %data %c0 %c0
    %second = OpAccessChain %to_word %data %c0 %c256
    %third = OpAccessChain %to_word %data %c0 %c512
    OpNop
    !0x00061169 %left %a %first %c0 %c16
    !0x00061169 %right %b %second %c1 %c16
    !0x0007116b %sum %product %a %b %threes !SIGNS
    !0x0005116a %third %product %c0 %c16
    OpReturn  OpFunctionEnd"#;
const ROW_BYTES: usize = 64;

/// The names of the types of the factors and of the sum, and the bytes of a number as a factor.
type Types = (&'static str, &'static str, fn(i32) -> Vec<u8>);

const TYPES: [Types; 3] = [
    ("%float", "%float", |number| (number as f32).to_le_bytes().into()),
    ("%half", "%float", |number| half::f16::from_f32(number as f32).to_le_bytes().into()),
    ("%byte", "%int", |number| vec![number as u8]),
];

fn check_product(gpu: &Gpu, lanes: &str, side: usize, (factor, sum, encode): Types) {
    let element = |row: usize, column: usize| ((row * 16 + column) * 37 % 251) as i32 - 128;
    let row_bytes = |row| (0..side).flat_map(move |column| encode(element(row, column))).chain([0; ROW_BYTES]);
    let data = gpu.buffer(&Vec::from_iter((0..48).flat_map(|row| row_bytes(row).take(ROW_BYTES))));
    let signs = if sum == "%int" { "15" } else { "0" };
    let words = [("LANES", lanes), ("SIDE", &side.to_string()), ("FACTOR", factor), ("SUM", sum), ("SIGNS", signs)];
    let text = words.iter().fold(PRODUCT.to_owned(), |text, (name, value)| text.replace(name, value));
    gpu.compute(&Shader::assemble(vk::ShaderStageFlags::COMPUTE, "1.5", &text), &[data.storage()], [1; 3]);

    let results = data.read::<[u32; 16]>().split_off(32);
    for (row, column) in (0..side * side).map(|index| (index / side, index % side)) {
        let expected = (0..side).map(|inner| element(row, inner) * element(16 + column, inner)).sum::<i32>() + 3;
        let expected = if sum == "%int" { expected as u32 } else { (expected as f32).to_bits() };
        assert_eq!(results[row][column], expected, "row {row}, column {column} of {side}, in {factor}");
    }
}

#[test]
fn a_product_is_right_for_every_subgroup_size_side_and_type() {
    let sizes = ["8", "16", "32", "64"].map(|size| [("SCORIA_SUBGROUP_SIZE", size), ("SCORIA_DEBUG", "hot")]);
    in_children(&sizes.each_ref().map(|size| &size[..]), || {
        let gpu = Gpu::unvalidated();
        let lanes = std::env::var("SCORIA_SUBGROUP_SIZE").unwrap();
        for side in [8, 16] {
            TYPES.into_iter().for_each(|types| check_product(&gpu, &lanes, side, types));
        }
        Vec::new()
    });
}

#[test]
fn a_workgroup_of_eight_holds_a_whole_matrix_although_subgroups_are_larger() {
    check_product(&Gpu::unvalidated(), "8", 8, TYPES[1]);
}
