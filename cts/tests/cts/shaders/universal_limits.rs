//! Modules at the universal limits of SPIR-V (section 2.17), which every consumer must accept.
//!
//! No valid module reaches two of them: there are fewer than 255 execution modes that fit one entry point, and many
//! decorations exclude each other.

use super::Assembly;
use scoria_cts::*;

const COPY: &str = "%result = OpCopyObject %uint %x";

fn joined(count: u32, part: impl Fn(u32) -> String) -> String {
    (0..count).map(|index| part(index) + "\n").collect()
}

/// The validation layer takes minutes over some of these modules.
#[track_caller]
fn check(assembly: Assembly, expected: impl Fn(u32) -> u32) {
    assembly.check(&Gpu::unvalidated(), &[], expected);
}

#[test]
fn a_string_of_65535_characters() {
    let modes = format!(r#"OpName %main "{}""#, "n".repeat(65_535));
    check(Assembly { modes: &modes, body: COPY, ..Assembly::default() }, |x| x);
}

#[test]
fn an_id_bound_of_4194303() {
    const BOUND: usize = 3;
    let mut shader = Assembly { body: "%result = OpIAdd %uint %x %c5", ..Assembly::default() }.shader();
    shader.words[BOUND] = 4_194_303;
    let gpu = Gpu::unvalidated();
    let data = gpu.zeroed::<u32>(16);
    gpu.compute(&shader, &[data.storage()], [1; 3]);
    assert_eq!(data.read::<u32>(), [5; 16]);
}

#[test]
fn control_flow_nested_1023_deep() {
    // Each level adds one to the word, until that reaches 1,030.
    let open = |level| {
        format!(
            "%n{level} = OpLoad %uint %own  %more{level} = OpULessThan %bool %n{level} %limit
             OpSelectionMerge %m{level} None  OpBranchConditional %more{level} %t{level} %m{level}  %t{level} = OpLabel
             %next{level} = OpIAdd %uint %n{level} %c1  OpStore %own %next{level}"
        )
    };
    let close = |level| format!("OpBranch %m{0}  %m{0} = OpLabel", 1022 - level);
    let body = format!("{}{} %result = OpLoad %uint %own", joined(1023, open), joined(1023, close));
    let globals = "%limit = OpConstant %uint 1030";
    check(Assembly { globals, body: &body, ..Assembly::default() }, |x| (x + 1023).min(1030));
}

#[test]
fn a_module_with_65535_global_variables() {
    // Two more come with every module. They are declared here, so that the entry point need not list the unused ones.
    let unused = joined(65_532, |index| format!("%unused{index} = OpVariable %to_private Private"));
    let globals = "%to_private = OpTypePointer Private %uint  %last = OpVariable %to_private Private %c7";
    let body = "%seven = OpLoad %uint %last  %result = OpIAdd %uint %x %seven";
    check(Assembly { globals, functions: &unused, body, ..Assembly::default() }, |x| x + 7);
}

#[test]
fn a_function_with_524287_local_variables() {
    let functions = format!(
        "%f = OpFunction %uint None %unary  %parameter = OpFunctionParameter %uint  %start = OpLabel
         {}
         OpStore %v0 %c3  OpStore %v524286 %parameter
         %first = OpLoad %uint %v0  %last = OpLoad %uint %v524286  %sum = OpIAdd %uint %first %last
         OpReturnValue %sum  OpFunctionEnd",
        joined(524_287, |index| format!("%v{index} = OpVariable %to_local Function"))
    );
    let globals = "%to_local = OpTypePointer Function %uint  %unary = OpTypeFunction %uint %uint";
    let body = "%result = OpFunctionCall %uint %f %x";
    check(Assembly { globals, functions: &functions, body, ..Assembly::default() }, |x| x + 3);
}

#[test]
fn structures_nested_255_deep_and_255_indices() {
    let types = joined(254, |level| format!("%s{} = OpTypeStruct %s{level}", level + 1));
    let globals = format!(
        "%s0 = OpTypeStruct %uint  {types}
         %to_whole = OpTypePointer Private %s254  %to_private = OpTypePointer Private %uint
         %nest = OpVariable %to_whole Private"
    );
    let ids = "%c0 ".repeat(255);
    let literals = "0 ".repeat(255);
    let body = format!(
        "%leaf = OpAccessChain %to_private %nest {ids}  OpStore %leaf %x
         %whole = OpLoad %s254 %nest  %same = OpCompositeExtract %uint %whole {literals}
         %tripled = OpIMul %uint %same %c3  %changed = OpCompositeInsert %s254 %tripled %whole {literals}
         OpStore %nest %changed  %result = OpLoad %uint %leaf"
    );
    check(Assembly { globals: &globals, body: &body, ..Assembly::default() }, |x| 3 * x);
}

#[test]
fn a_call_with_255_arguments() {
    let globals = format!("%wide = OpTypeFunction %uint {}", "%uint ".repeat(255));
    let functions = format!(
        "%f = OpFunction %uint None %wide  {} %start = OpLabel  %sum0 = OpCopyObject %uint %c0
         {} OpReturnValue %sum255  OpFunctionEnd",
        joined(255, |index| format!("%p{index} = OpFunctionParameter %uint")),
        joined(255, |index| format!("%sum{} = OpIAdd %uint %sum{index} %p{index}", index + 1)),
    );
    let body = format!("%result = OpFunctionCall %uint %f {} %x", "%c2 ".repeat(254));
    check(Assembly { globals: &globals, functions: &functions, body: &body, ..Assembly::default() }, |x| x + 508);
}

#[test]
fn an_extended_instruction_with_255_arguments() {
    let capabilities = r#"OpExtension "SPV_KHR_non_semantic_info"  %notes = OpExtInstImport "NonSemantic.Notes""#;
    let body = format!("%note = OpExtInst %void %notes 1 {} {COPY}", "%x ".repeat(255));
    check(Assembly { capabilities, body: &body, ..Assembly::default() }, |x| x);
}

#[test]
fn a_switch_with_16383_cases() {
    let body = format!(
        "%selector = OpIMul %uint %x %step  OpSelectionMerge %end None  OpSwitch %selector %other {}
         {} %other = OpLabel OpBranch %end
         %end = OpLabel  %result = OpPhi %uint %c9 %other {}",
        joined(16_383, |case| format!("{case} %case{case}")),
        joined(16_383, |case| format!("%case{case} = OpLabel OpBranch %end")),
        joined(16_383, |case| format!("%c{} %case{case}", case % 7)),
    );
    let globals = "%step = OpConstant %uint 1170";
    check(Assembly { globals, body: &body, ..Assembly::default() }, |x| if x < 15 { x * 1170 % 7 } else { 9 });
}

#[test]
fn a_structure_with_16383_members() {
    let globals = format!("%broad = OpTypeStruct {}", "%uint ".repeat(16_383));
    let body = format!(
        "%whole = OpCompositeConstruct %broad %c4 {} %x
         %first = OpCompositeExtract %uint %whole 0  %last = OpCompositeExtract %uint %whole 16382
         %result = OpIAdd %uint %first %last",
        "%c1 ".repeat(16_381)
    );
    check(Assembly { globals: &globals, body: &body, ..Assembly::default() }, |x| x + 4);
}
