//! Modules past the stated limits, and modules that would take for ever if they were followed.

use super::{Assembly, is_accepted};
use scoria_cts::*;
use std::process::Command;

const COPY: &str = "%result = OpCopyObject %uint %x";

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// Each function calls the one before it `calls` times, and the first does `work`.
fn call_tree(depth: usize, calls: usize, work: &str) -> Shader {
    let function = |level: usize| {
        let call = |call| format!("%r{level}_{call} = OpFunctionCall %void %f{}", level - 1);
        let body = if level == 0 { work.to_owned() } else { lines(calls, call) };
        format!("%f{level} = OpFunction %void None %procedure %l{level} = OpLabel {body} OpReturn OpFunctionEnd")
    };
    let body = format!("%call = OpFunctionCall %void %f{} {COPY}", depth - 1);
    Assembly { functions: &lines(depth, function), body: &body, ..Assembly::default() }.shader()
}

/// Each level takes one from the word, unless it is zero already.
fn nested_branches(depth: usize) -> String {
    let open = |level| {
        format!(
            "%n{level} = OpLoad %uint %own  %more{level} = OpINotEqual %bool %n{level} %c0
             OpSelectionMerge %m{level} None  OpBranchConditional %more{level} %t{level} %m{level}  %t{level} = OpLabel
             %less{level} = OpISub %uint %n{level} %c1  OpStore %own %less{level}"
        )
    };
    let close = |level| format!("OpBranch %m{0}  %m{0} = OpLabel", depth - 1 - level);
    format!("{}{} %result = OpLoad %uint %own", lines(depth, open), lines(depth, close))
}

fn with_globals(globals: &str) -> Shader {
    Assembly { globals, body: COPY, ..Assembly::default() }.shader()
}

fn excessive() -> Vec<(Shader, &'static str)> {
    let edited = |edit: fn(&mut Vec<u32>)| {
        let mut shader = with_globals("");
        edit(&mut shader.words);
        shader
    };
    let huge = "%many = OpConstant %uint 4000000000  %huge = OpTypeArray %uint %many";
    let large = "%many = OpConstant %uint 30000  %large = OpTypeArray %uint %many";
    let nested_types = lines(1100, |level| format!("%t{} = OpTypeStruct %t{level}", level + 1));
    let stores = format!(
        "%at = OpAccessChain %to_word %data %c0 %c0 {} OpControlBarrier %c2 %c2 %c0",
        "OpStore %at %c1 ".repeat(50)
    );
    let recursion = "%again = OpFunctionCall %void %f0";
    vec![
        (edited(|words| words.resize(1 << 22 | 1, 1 << 16)), "words in a module"),
        (edited(|words| words[3] = u32::MAX), "IDs"),
        (
            with_globals(&format!("{huge} %to = OpTypePointer Private %huge %v = OpVariable %to Private")),
            "private memory",
        ),
        (with_globals(&format!("{huge} %zeroes = OpConstantNull %huge")), "scalars in one object"),
        (with_globals(&format!("%t0 = OpTypeStruct %uint {nested_types}")), "nested types"),
        (Assembly { body: &nested_branches(21_000), ..Assembly::default() }.shader(), "nested branches"),
        (call_tree(40, 30, &stores), "after inlining"),
        (
            with_globals(&format!("{large} {}", lines(400, |copy| format!("%zeroes{copy} = OpConstantNull %large")))),
            "steps of translation",
        ),
        (call_tree(1, 0, recursion), "recursive"),
    ]
}

#[test]
fn excess_is_refused_with_its_reason_in_bounded_time_and_memory() {
    let outcome = in_child(&[("SCORIA_THREADS", "2")], || {
        let gpu = Gpu::unvalidated();
        let modules = excessive();
        let caps = [&format!("--pid={}", std::process::id()), "--data=400000000", "--cpu=60"];
        assert!(cfg!(windows) || Command::new("prlimit").args(caps).status().unwrap().success());
        modules.iter().map(|(shader, _)| is_accepted(&gpu, shader).into()).collect()
    });
    let reasons = excessive().into_iter().map(|(_, reason)| reason);
    assert_eq!(outcome.bytes, vec![0; reasons.len()]);
    assert_eq!(outcome.log.lines().count(), reasons.len(), "{}", outcome.log);
    reasons.zip(outcome.log.lines()).for_each(|(reason, line)| assert!(line.contains(reason), "{reason}: {line}"));
}

#[test]
fn nesting_up_to_the_limit_runs() {
    Assembly { body: &nested_branches(1023), ..Assembly::default() }.check(&Gpu::new(), &[], |_| 0);
}
