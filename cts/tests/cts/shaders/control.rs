//! Control flow and declarations in the forms that producers other than glslang write.

use super::{Assembly, map};
use scoria_cts::*;

#[test]
fn the_arms_of_a_selection_may_meet_before_its_merge() {
    let body = "%small = OpULessThan %bool %x %c5
                OpSelectionMerge %merge None
                OpBranchConditional %small %then %else
                %then = OpLabel  %doubled = OpIMul %uint %x %c2  OpBranch %meeting
                %else = OpLabel  %nine = OpIEqual %bool %x %c9  OpBranchConditional %nine %merge %meeting
                %meeting = OpLabel
                %either = OpPhi %uint %doubled %then %x %else
                %sum = OpIAdd %uint %either %c7
                OpBranch %merge
                %merge = OpLabel
                %result = OpPhi %uint %c0 %else %sum %meeting";
    Assembly { body, ..Assembly::default() }.check(&Gpu::new(), &[], |x| match x {
        0..5 => 2 * x + 7,
        9 => 0,
        _ => x + 7,
    });
}

#[test]
fn the_phis_of_a_loop_of_one_block_swap_at_once() {
    let body = "OpBranch %loop
                %loop = OpLabel
                %result = OpPhi %uint %c0 %entry %next %loop
                %next = OpPhi %uint %c1 %entry %sum %loop
                %turn = OpPhi %uint %c0 %entry %turns %loop
                %sum = OpIAdd %uint %result %next
                %turns = OpIAdd %uint %turn %c1
                %again = OpULessThan %bool %turn %x
                OpLoopMerge %done %loop None
                OpBranchConditional %again %loop %done
                %done = OpLabel";
    let fibonacci = |x| (0..x).fold((0, 1), |(now, next), _| (next, now + next)).0;
    Assembly { body, ..Assembly::default() }.check(&Gpu::new(), &[], fibonacci);
}

#[test]
fn a_switch_on_64_bits_falls_through_its_default() {
    let assembly = Assembly {
        capabilities: "OpCapability Int64",
        globals: "%ulong = OpTypeInt 64 0  %both = OpConstant %ulong 0x100000001",
        body: "%wide = OpUConvert %ulong %x
               %selector = OpIMul %ulong %wide %both
               OpSelectionMerge %merge None
               OpSwitch %selector %default 0x100000001 %first 0x200000002 %first 0x400000004 %last 3 %merge
               %first = OpLabel  OpBranch %default
               %default = OpLabel  %a = OpPhi %uint %c1 %first %c2 %entry  OpBranch %last
               %last = OpLabel  %b = OpPhi %uint %a %default %c3 %entry  OpBranch %merge
               %merge = OpLabel  %result = OpPhi %uint %b %last %c9 %entry",
        ..Assembly::default()
    };
    assembly.check(&Gpu::new(), &[], |x| match x {
        1 | 2 => 1,
        4 => 3,
        _ => 2,
    });
}

#[test]
fn lanes_leave_nested_loops_and_switches_each_in_its_own_way() {
    let body = "uint sum = 0;
                for (uint i = 0; i < x % 7; i++) {
                    uint j = 0;
                    do {
                        switch ((x + i + j) % 5) {
                            case 0: continue;
                            case 1: sum += 10;
                            case 2: sum += 100; break;
                            case 3: if (sum > 400) return sum;
                        }
                        if (++sum % 4 == 0) break;
                    } while (++j < 3);
                }
                return sum + 9000;";
    let expected = |x: u32| {
        let mut sum = 0;
        for i in 0..x % 7 {
            for j in 0..3 {
                sum += match (x + i + j) % 5 {
                    0 => continue,
                    1 => 111,
                    2 => 101,
                    3 if sum > 400 => return sum,
                    _ => 1,
                };
                if sum % 4 == 0 {
                    break;
                }
            }
        }
        sum + 9000
    };
    let results: Vec<u32> = map(&Gpu::new(), ("uint", "uint", body), &Vec::from_iter(0..100u32));
    assert_eq!(results, Vec::from_iter((0..100).map(expected)));
}

#[test]
fn specialisation_reaches_array_lengths_and_the_workgroup_size() {
    let gpu = Gpu::new();
    let shader = Shader::compute(
        "layout(local_size_x_id = 0) in;
         layout(constant_id = 1) const int LENGTH = 1;
         layout(constant_id = 2) const bool NEGATE = false;
         layout(binding = 0) buffer Results { int results[]; };
         const ivec2 PAIR = ivec2(LENGTH * 2, NEGATE ? -1 : 1).yx;
         void main() {
             int squares[PAIR.y];
             for (int i = 0; i < squares.length(); i++) squares[i] = i * i;
             results[gl_LocalInvocationIndex] = PAIR.x * squares[squares.length() - 1 - gl_LocalInvocationIndex];
         }",
    );
    let results = gpu.zeroed::<i32>(4);
    gpu.compute(&shader.constant(0, 3).constant(1, 5).constant(2, vk::TRUE), &[results.storage()], [1; 3]);
    assert_eq!(results.read::<i32>(), [-81, -64, -49, 0]);
}

#[test]
fn decoration_groups_and_non_semantic_instructions_are_understood() {
    let gpu = Gpu::new();
    let assembly = Assembly {
        capabilities: r#"OpExtension "SPV_KHR_non_semantic_info" %notes = OpExtInstImport "NonSemantic.Notes""#,
        decorations: "OpDecorate %group Binding 1  OpDecorate %group DescriptorSet 0
                      %group = OpDecorationGroup  OpGroupDecorate %group %other",
        globals: "%other = OpVariable %to_block StorageBuffer  %note = OpExtInst %void %notes 77 %other",
        body: "%remark = OpExtInst %void %notes 78 %note %x
               %first = OpAccessChain %to_word %other %c0 %c0
               %result = OpLoad %uint %first",
        ..Assembly::default()
    };
    assembly.check(&gpu, &[gpu.buffer(&[42u32]).storage()], |_| 42);
}

#[test]
fn a_demoted_invocation_helps_with_derivatives_but_stores_nothing() {
    let gpu = Gpu::new();
    let fragment = Shader::fragment(
        "#extension GL_EXT_demote_to_helper_invocation : require
         layout(binding = 0) buffer Slopes { float slopes[2]; };
         void main() {
             int x = int(gl_FragCoord.x);
             if (x == 1) demote;
             slopes[x] = dFdx(helperInvocationEXT() ? 7.0 : 2.0);
         }",
    );
    let slopes = gpu.zeroed::<f32>(2);
    let pass = Pass::new(2, 1);
    let state = Graphics::new([Shader::full_screen(), fragment]);
    gpu.draw(&pass, &gpu.graphics_pipeline(&state, &pass, &gpu.bindings(&[slopes.storage()])).unwrap(), 3);
    assert_eq!(slopes.read::<f32>(), [5.0, 0.0]);
}
