//! The Patch decoration, wherever it stands.

use scoria_cts::*;

/// Both tessellation stages declare `%shared`, an array of two structures of two words. The control stage's invocation
/// `i` fills element `i`, and the evaluation stage copies the whole array to a buffer.
fn stage(stage: vk::ShaderStageFlags, decorations: &str) -> Shader {
    let (head, class, body) = match stage {
        vk::ShaderStageFlags::TESSELLATION_CONTROL => (
            r#"OpEntryPoint TessellationControl %main "main" %shared %invocation %outer
               OpExecutionMode %main OutputVertices 2"#,
            "Output",
            "%i = OpLoad %uint %invocation
             %tens = OpIMul %uint %i %ten
             %first = OpIAdd %uint %tens %one
             %second = OpIAdd %uint %tens %two
             %both = OpCompositeConstruct %pair %first %second
             %element = OpAccessChain %to_pair %shared %i
             OpStore %element %both
             OpStore %outer %levels",
        ),
        _ => (
            r#"OpEntryPoint TessellationEvaluation %main "main" %shared
               OpExecutionMode %main Isolines  OpExecutionMode %main SpacingEqual"#,
            "Input",
            "%all = OpLoad %pairs %shared
             %a = OpCompositeExtract %uint %all 0 0  %b = OpCompositeExtract %uint %all 0 1
             %c = OpCompositeExtract %uint %all 1 0  %d = OpCompositeExtract %uint %all 1 1
             %words = OpCompositeConstruct %uvec4 %a %b %c %d
             %whole = OpCompositeConstruct %block %words
             OpStore %seen %whole",
        ),
    };
    let text = format!(
        "OpCapability Tessellation  OpMemoryModel Logical GLSL450
         {head}
         {decorations}
         OpDecorate %shared Location 3  OpDecorate %invocation BuiltIn InvocationId
         OpDecorate %outer BuiltIn TessLevelOuter  OpDecorate %outer Patch
         OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
         OpDecorate %seen DescriptorSet 0  OpDecorate %seen Binding 0
         %void = OpTypeVoid  %procedure = OpTypeFunction %void  %uint = OpTypeInt 32 0  %float = OpTypeFloat 32
         %one = OpConstant %uint 1  %two = OpConstant %uint 2  %four = OpConstant %uint 4  %ten = OpConstant %uint 10
         %pair = OpTypeStruct %uint %uint  %pairs = OpTypeArray %pair %two
         %uvec4 = OpTypeVector %uint 4  %block = OpTypeStruct %uvec4  %floats = OpTypeArray %float %four
         %level = OpConstant %float 1  %levels = OpConstantComposite %floats %level %level %level %level
         %to_pair = OpTypePointer {class} %pair  %to_pairs = OpTypePointer {class} %pairs
         %to_input = OpTypePointer Input %uint  %to_floats = OpTypePointer Output %floats
         %to_block = OpTypePointer StorageBuffer %block
         %shared = OpVariable %to_pairs {class}  %invocation = OpVariable %to_input Input
         %outer = OpVariable %to_floats Output  %seen = OpVariable %to_block StorageBuffer
         %main = OpFunction %void None %procedure  %entry = OpLabel
         {body}
         OpReturn  OpFunctionEnd"
    );
    Shader::assemble(stage, "1.3", &text)
}

/// What the evaluation stage sees. It is right only if both stages take the array as per-patch, or neither does.
fn seen(control: Shader, evaluation: Shader) -> Vec<u8> {
    let gpu = Gpu::unvalidated();
    let seen = gpu.zeroed::<u32>(4);
    let pass = Pass::new(1, 1);
    let mut state = Graphics::new([Shader::vertex("void main() {}"), control, evaluation]).patches(1);
    state.raster.rasterizer_discard_enable = vk::TRUE;
    gpu.draw(&pass, &gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[seen.storage()])).unwrap(), 1);
    seen.read::<u32>().into_iter().map(|word| word as u8).collect()
}

fn seen_with(control: &str, evaluation: &str) -> Vec<u8> {
    use vk::ShaderStageFlags as Stage;
    seen(stage(Stage::TESSELLATION_CONTROL, control), stage(Stage::TESSELLATION_EVALUATION, evaluation))
}

const ON_VARIABLE: &str = "OpDecorate %shared Patch";
const ON_MEMBERS: &str = "OpMemberDecorate %pair 0 Patch  OpMemberDecorate %pair 1 Patch";

#[test]
fn patch_may_stand_on_the_variable_or_on_members_inside_an_array() {
    for (control, evaluation) in [(ON_VARIABLE, ON_VARIABLE), (ON_MEMBERS, ON_VARIABLE), (ON_VARIABLE, ON_MEMBERS)] {
        assert_eq!(seen_with(control, evaluation), [1, 2, 11, 12], "{control} to {evaluation}");
    }
}

#[test]
fn members_that_disagree_are_all_per_patch_with_a_warning() {
    let outcome = in_child(&[("SCORIA_LOG", "warn")], || seen_with("OpMemberDecorate %pair 1 Patch", ON_VARIABLE));
    assert_eq!(outcome.bytes, [1, 2, 11, 12]);
    assert!(outcome.log.contains("Patch"), "{}", outcome.log);
}

#[test]
fn a_patch_block_does_not_collide_with_vertex_outputs() {
    let control = Shader::tess_control(
        "layout(vertices = 2) out;
         layout(location = 0) patch out Shared { uint first; uint second; };
         layout(location = 2) out uint own[];
         void main() {
             first = 1, second = 2, own[gl_InvocationID] = 11 + gl_InvocationID;
             gl_TessLevelOuter = float[](1, 1, 1, 1);
         }",
    );
    let evaluation = Shader::tess_evaluation(
        "layout(isolines) in;
         layout(location = 0) patch in Shared { uint first; uint second; };
         layout(location = 2) in uint own[];
         layout(binding = 0) buffer Seen { uvec4 seen; };
         void main() { seen = uvec4(first, second, own[0], own[1]); }",
    );
    assert_eq!(seen(control, evaluation), [1, 2, 11, 12]);
}
