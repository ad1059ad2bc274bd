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
fn a_module_with_65535_global_variables() {
    // Two more come with every module. They are declared here, so that the entry point need not list the unused ones.
    let unused = joined(65_532, |index| format!("%unused{index} = OpVariable %to_private Private"));
    let globals = "%to_private = OpTypePointer Private %uint  %last = OpVariable %to_private Private %c7";
    let body = "%seven = OpLoad %uint %last  %result = OpIAdd %uint %x %seven";
    check(Assembly { globals, functions: &unused, body, ..Assembly::default() }, |x| x + 7);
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
