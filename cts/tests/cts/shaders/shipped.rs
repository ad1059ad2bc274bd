//! Shapes of code that compilers ship, though people rarely write them.

use super::{Assembly, map};
use scoria_cts::*;

#[test]
fn a_chain_of_300_else_ifs() {
    let arms: String = (0..300).map(|arm| format!("if (x == {arm}) y = {}; else ", arm * arm)).collect();
    let body = format!("uint y; {arms} y = 5; return y;");
    let results: Vec<u32> = map(&Gpu::new(), ("uint", "uint", &body), &Vec::from_iter(0..302u32));
    assert_eq!(results, Vec::from_iter((0..300).map(|arm| arm * arm).chain([5, 5])));
}

/// Fetches from `%chosen`, which `choice` sets to the texture `%a` for words below 5, and to `%b` for the others.
fn check_chosen_texture(choice: &str) {
    // Vulkan allows an image neither in a phi nor in a function's variable.
    let gpu = Gpu::unvalidated();
    let textures = [10u32, 20].map(|texel| {
        let image = gpu.image(vk::Format::R32_UINT, 1, 1);
        gpu.write_image(&image, &[texel]);
        image.texture()
    });
    let functions = format!(
        "%fetch = OpFunction %uint None %unary  %word = OpFunctionParameter %uint  %start = OpLabel
         {choice}
         %texel = OpImageFetch %uint4 %chosen %origin Lod %c0  %red = OpCompositeExtract %uint %texel 0
         OpReturnValue %red  OpFunctionEnd"
    );
    let assembly = Assembly {
        decorations: "OpDecorate %a DescriptorSet 0  OpDecorate %a Binding 1
                      OpDecorate %b DescriptorSet 0  OpDecorate %b Binding 2",
        globals: "%uint2 = OpTypeVector %uint 2  %uint4 = OpTypeVector %uint 4  %origin = OpConstantNull %uint2
                  %unary = OpTypeFunction %uint %uint  %image = OpTypeImage %uint 2D 0 0 0 1 Unknown
                  %to_image = OpTypePointer UniformConstant %image  %to_local = OpTypePointer Function %image
                  %a = OpVariable %to_image UniformConstant  %b = OpVariable %to_image UniformConstant",
        functions: &functions,
        body: "%result = OpFunctionCall %uint %fetch %x",
        ..Assembly::default()
    };
    assembly.check(&gpu, &textures, |x| if x < 5 { 10 } else { 20 });
}

#[test]
fn an_image_goes_through_a_phi() {
    check_chosen_texture(
        "%first = OpLoad %image %a  %is_low = OpULessThan %bool %word %c5
         OpSelectionMerge %end None  OpBranchConditional %is_low %end %high
         %high = OpLabel  %second = OpLoad %image %b  OpBranch %end
         %end = OpLabel  %chosen = OpPhi %image %first %start %second %high",
    );
}

#[test]
fn an_image_goes_through_a_local_variable() {
    check_chosen_texture(
        "%local = OpVariable %to_local Function
         %first = OpLoad %image %a  OpStore %local %first  %is_low = OpULessThan %bool %word %c5
         OpSelectionMerge %end None  OpBranchConditional %is_low %end %high
         %high = OpLabel  %second = OpLoad %image %b  OpStore %local %second  OpBranch %end
         %end = OpLabel  %chosen = OpLoad %image %local",
    );
}
