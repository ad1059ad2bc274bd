//! Instructions that the assembler does not know, written as their length and opcode.

use super::Assembly;
use scoria_cts::*;

#[test]
fn one_part_fills_a_whole_composite() {
    // ReplicatedCompositesEXT, OpConstantCompositeReplicateEXT and OpCompositeConstructReplicateEXT.
    let replicates = Assembly {
        capabilities: r#"OpCapability !6024  OpExtension "SPV_EXT_replicated_composites""#,
        globals: "%triple = OpTypeVector %uint 3  %pair = OpTypeArray %triple %c2
                  !0x0004116d %triple %sevens %c7",
        body: "OpNop
               !0x0004116f %triple %copies %x
               %products = OpIMul %triple %copies %sevens
               !0x0004116f %pair %both %products
               %result = OpCompositeExtract %uint %both 1 2",
        ..Assembly::default()
    };
    replicates.check(&Gpu::unvalidated(), &[], |x| 7 * x);
}

#[test]
fn debug_information_may_refer_forwards() {
    // OpExtInstWithForwardRefsKHR.
    let refers = Assembly {
        capabilities: r#"OpExtension "SPV_KHR_non_semantic_info"  OpExtension "SPV_KHR_relaxed_extended_instruction"
                         %notes = OpExtInstImport "NonSemantic.Notes""#,
        globals: "OpNop
                  !0x00061151 %void %note %notes 1 %later
                  %later = OpConstant %uint 40",
        body: "%result = OpIAdd %uint %x %later",
        ..Assembly::default()
    };
    refers.check(&Gpu::unvalidated(), &[], |x| x + 40);
}
