//! The shader language: what the translator accepts, what it computes, and what it refuses.

mod atomics;
mod bounds;
mod capabilities;
mod control;
mod cooperative;
mod damaged;
mod layouts;
mod limits;
mod maths;
mod newer_instructions;
mod numbers;
mod patch;
mod pointers;
mod quads;
mod samplers;
mod shipped;
mod subgroup_sizes;
mod subgroups;
mod universal_limits;

use bytemuck::Pod;
use scoria_cts::*;

const EXTENSIONS: &str = "
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_scalar_block_layout : require
    #extension GL_AMD_gcn_shader : enable
    #extension GL_ARB_gpu_shader_int64 : enable";

/// Evaluates a GLSL function of `x`, given as `(parameter type, result type, body)`, for each input.
fn map<In: Pod, Out: Pod>(gpu: &Gpu, function: (&str, &str, &str), inputs: &[In]) -> Vec<Out> {
    map_after(gpu, "", function, inputs)
}

/// The same, with declarations before the function.
fn map_after<In: Pod, Out: Pod>(
    gpu: &Gpu,
    declarations: &str,
    (from, to, body): (&str, &str, &str),
    inputs: &[In],
) -> Vec<Out> {
    let shader = Shader::compute(&format!(
        "{EXTENSIONS}
         {declarations}
         layout(local_size_x = 32) in;
         layout(binding = 0, scalar) readonly buffer Inputs {{ {from} inputs[]; }};
         layout(binding = 1, scalar) buffer Results {{ {to} results[]; }};
         {to} function({from} x) {{ {body} }}
         void main() {{
             uint i = gl_GlobalInvocationID.x;
             if (i < inputs.length()) results[i] = function(inputs[i]);
         }}"
    ));
    let results = gpu.zeroed::<Out>(inputs.len());
    gpu.compute(&shader, &[gpu.buffer(inputs).storage(), results.storage()], [inputs.len().div_ceil(32) as u32, 1, 1]);
    results.read()
}

/// A compute shader of 16 invocations in SPIR-V assembly. Invocation `%i` turns the word `%x` into `%result`, in place
/// in the buffer `%data`. `%c0` to `%c9` are the small unsigned constants.
#[derive(Default)]
struct Assembly<'a> {
    capabilities: &'a str,
    modes: &'a str,
    decorations: &'a str,
    globals: &'a str,
    functions: &'a str,
    body: &'a str,
}

impl Assembly<'_> {
    fn shader(&self) -> Shader {
        let Assembly { capabilities, modes, decorations, globals, functions, body } = self;
        // From version 1.4, an entry point lists every variable that it uses.
        let declared = globals.split_whitespace().collect::<Vec<_>>();
        let variables = declared.windows(3).filter(|words| words[2] == "OpVariable").map(|words| words[0]);
        let interface = variables.chain(["%data"]).collect::<Vec<_>>().join(" ");
        let constants: String = (0..10).map(|n| format!("%c{n} = OpConstant %uint {n}\n")).collect();
        let text = format!(
            r#"OpCapability Shader
               {capabilities}
               OpMemoryModel Logical GLSL450
               OpEntryPoint GLCompute %main "main" %index {interface}
               OpExecutionMode %main LocalSize 16 1 1
               {modes}
               OpDecorate %index BuiltIn LocalInvocationIndex
               OpDecorate %words ArrayStride 4
               OpDecorate %block Block
               OpMemberDecorate %block 0 Offset 0
               OpDecorate %data DescriptorSet 0
               OpDecorate %data Binding 0
               {decorations}
               %void = OpTypeVoid
               %procedure = OpTypeFunction %void
               %bool = OpTypeBool
               %uint = OpTypeInt 32 0
               {constants}
               %words = OpTypeRuntimeArray %uint
               %block = OpTypeStruct %words
               %to_block = OpTypePointer StorageBuffer %block
               %to_word = OpTypePointer StorageBuffer %uint
               %to_input = OpTypePointer Input %uint
               %data = OpVariable %to_block StorageBuffer
               %index = OpVariable %to_input Input
               {globals}
               {functions}
               %main = OpFunction %void None %procedure
               %entry = OpLabel
               %i = OpLoad %uint %index
               %own = OpAccessChain %to_word %data %c0 %i
               %x = OpLoad %uint %own
               {body}
               OpStore %own %result
               OpReturn
               OpFunctionEnd"#
        );
        Shader::assemble(vk::ShaderStageFlags::COMPUTE, "1.4", &text)
    }

    /// Checks the results for the words 0 to 15, with further bindings after the first.
    #[track_caller]
    fn check(&self, gpu: &Gpu, others: &[Binding], expected: impl Fn(u32) -> u32) {
        let data = gpu.buffer(&Vec::from_iter(0..16u32));
        gpu.compute(&self.shader(), &[&[data.storage()], others].concat(), [1; 3]);
        assert_eq!(data.read::<u32>(), Vec::from_iter((0..16).map(expected)));
    }
}

/// Whether a pipeline can be made of a compute shader that has one storage buffer.
fn is_accepted(gpu: &Gpu, shader: &Shader) -> bool {
    gpu.compute_pipeline(shader, &gpu.bindings(&[gpu.zeroed::<u32>(16).storage()])).is_ok()
}
