//! Variable pointers that differ in each lane, and device addresses.

use super::{Assembly, EXTENSIONS};
use scoria_cts::*;

/// Runs `body`, in which `%ours` points to word `i` of a second buffer that holds `100 + i`, and `%odd` says if `i` is.
fn check(globals: &str, functions: &str, body: &str, expected: impl Fn(u32) -> u32) {
    let gpu = Gpu::new();
    let assembly = Assembly {
        capabilities: "OpCapability VariablePointers",
        decorations: "OpDecorate %other DescriptorSet 0  OpDecorate %other Binding 1  OpDecorate %to_word ArrayStride 4",
        globals: &format!("%other = OpVariable %to_block StorageBuffer  %null = OpConstantNull %to_word  {globals}"),
        functions,
        body: &format!(
            "%ours = OpAccessChain %to_word %other %c0 %i
             %bit = OpBitwiseAnd %uint %i %c1
             %odd = OpIEqual %bool %bit %c1
             {body}"
        ),
        ..Assembly::default()
    };
    assembly.check(&gpu, &[gpu.buffer(&Vec::from_iter(100..132u32)).storage()], expected);
}

#[test]
fn a_select_picks_between_buffers() {
    let body = "%chosen = OpSelect %to_word %odd %ours %own
                %old = OpAtomicIAdd %uint %chosen %c1 %c0 %c5
                %result = OpLoad %uint %chosen";
    check("", "", body, |i| i % 2 * 100 + i + 5);
}

#[test]
fn a_phi_walks_along_an_array() {
    let body = "OpBranch %loop
                %loop = OpLabel
                %at = OpPhi %to_word %ours %entry %next %loop
                %turn = OpPhi %uint %c0 %entry %turns %loop
                %next = OpPtrAccessChain %to_word %at %c1
                %turns = OpIAdd %uint %turn %c1
                %again = OpULessThan %bool %turn %i
                OpLoopMerge %done %loop None
                OpBranchConditional %again %loop %done
                %done = OpLabel
                %result = OpLoad %uint %at";
    check("", "", body, |i| 100 + 2 * i);
}

#[test]
fn pointers_pass_through_calls_returns_and_variables() {
    let globals = "%chooser = OpTypeFunction %to_word %bool %to_word %to_word
                   %to_private = OpTypePointer Private %to_word  %kept = OpVariable %to_private Private %null
                   %to_local = OpTypePointer Function %to_word";
    let functions = "%choose = OpFunction %to_word None %chooser
                     %which = OpFunctionParameter %bool
                     %first = OpFunctionParameter %to_word
                     %second = OpFunctionParameter %to_word
                     %start = OpLabel
                     %local = OpVariable %to_local Function
                     OpStore %local %second
                     OpSelectionMerge %late None
                     OpBranchConditional %which %early %late
                     %early = OpLabel  OpReturnValue %first
                     %late = OpLabel  %loaded = OpLoad %to_word %local  OpReturnValue %loaded
                     OpFunctionEnd";
    let body = "%chosen = OpFunctionCall %to_word %choose %odd %own %ours
                OpStore %kept %chosen
                %again = OpLoad %to_word %kept
                %result = OpLoad %uint %again";
    check(globals, functions, body, |i| if i % 2 == 1 { i } else { 100 + i });
}

#[test]
fn a_null_pointer_reads_zero_and_equals_only_itself() {
    let body = "%chosen = OpSelect %to_word %odd %ours %null
                %is_null = OpPtrEqual %bool %chosen %null
                %flag = OpSelect %uint %is_null %c7 %c0
                %value = OpLoad %uint %chosen
                %result = OpIAdd %uint %value %flag";
    check("", "", body, |i| if i % 2 == 1 { 100 + i } else { 7 });
}

#[test]
fn a_select_picks_between_workgroup_variables() {
    let globals = "%c16 = OpConstant %uint 16  %row = OpTypeArray %uint %c16  %release = OpConstant %uint 0x108
                   %to_row = OpTypePointer Workgroup %row  %to_shared = OpTypePointer Workgroup %uint
                   %left = OpVariable %to_row Workgroup  %right = OpVariable %to_row Workgroup";
    let body = "%in_left = OpAccessChain %to_shared %left %i
                %in_right = OpAccessChain %to_shared %right %i
                OpStore %in_left %c9
                OpStore %in_right %c8
                %chosen = OpSelect %to_shared %odd %in_left %in_right
                OpStore %chosen %i
                OpControlBarrier %c2 %c2 %release
                %start = OpAccessChain %to_shared %left %c0
                %neighbour = OpBitwiseXor %uint %i %c1
                %at = OpPtrAccessChain %to_shared %start %neighbour
                %result = OpLoad %uint %at";
    check(globals, "", body, |i| if i % 2 == 1 { 9 } else { i + 1 });
}

#[test]
fn a_select_picks_between_arrays_of_buffers() {
    // Recent revisions of SPIR-V forbid such a pointer, and Scoria takes it all the same.
    let gpu = Gpu::unvalidated();
    let assembly = Assembly {
        capabilities: "OpCapability VariablePointers",
        decorations: "OpDecorate %left DescriptorSet 0  OpDecorate %left Binding 1
                      OpDecorate %right DescriptorSet 0  OpDecorate %right Binding 2",
        globals: "%pair = OpTypeArray %block %c2  %to_pair = OpTypePointer StorageBuffer %pair
                  %left = OpVariable %to_pair StorageBuffer  %right = OpVariable %to_pair StorageBuffer",
        body: "%early = OpULessThan %bool %i %c5
               %chosen = OpSelect %to_pair %early %left %right
               %at = OpAccessChain %to_word %chosen %c1 %c0 %c0
               %result = OpLoad %uint %at",
        ..Assembly::default()
    };
    let pair = |words: [u32; 2]| Binding::array(words.map(|word| gpu.buffer(&[word]).storage()));
    assembly.check(&gpu, &[pair([10, 11]), pair([20, 21])], |i| if i < 5 { 11 } else { 21 });
}

#[test]
fn device_addresses_link_a_list() {
    let gpu = Gpu::new();
    let shader = Shader::compute(&format!(
        "{EXTENSIONS}
         #extension GL_EXT_buffer_reference : require
         layout(local_size_x = 4) in;
         layout(buffer_reference) buffer Node;
         layout(buffer_reference) buffer Node {{ Node next; uint64_t values[]; }};
         layout(binding = 0) buffer List {{ Node head; uint64_t sums[4]; }};
         void main() {{
             int i = int(gl_LocalInvocationIndex);
             for (Node node = head; uint64_t(node) != 0; node = node.next) sums[i] += node.values[i];
         }}"
    ));
    let link = |next, scale: u64| gpu.address(&gpu.buffer(&[next, scale, 2 * scale, 3 * scale, 4 * scale]));
    let list = gpu.buffer(&[[1, 10, 100].into_iter().fold(0, link), 0, 0, 0, 0]);
    gpu.compute(&shader, &[list.storage()], [1; 3]);
    assert_eq!(list.read::<u64>()[1..], [111, 222, 333, 444]);
}
