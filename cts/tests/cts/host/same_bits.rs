//! Results depend neither on the thread count nor on the CPU.

use super::scene::render_afresh;
use scoria_cts::*;

fn assert_same_bits(environments: &[&[(&str, &str)]]) {
    let outcomes = in_children(environments, render_afresh);
    for (outcome, variables) in outcomes.iter().zip(environments) {
        assert_eq!(outcome.log, "", "with {variables:?}");
        let differing = outcome.bytes.iter().zip(&outcomes[0].bytes).filter(|(a, b)| a != b).count();
        assert_eq!(differing, 0, "bytes differ with {variables:?}");
    }
}

#[test]
fn one_two_and_seven_threads_give_the_same_bits() {
    assert_same_bits(&[&[("SCORIA_THREADS", "1")], &[("SCORIA_THREADS", "2")], &[("SCORIA_THREADS", "7")]]);
}

#[test]
fn general_and_hot_code_give_the_same_bits() {
    assert_same_bits(&[&[("SCORIA_DEBUG", "general")], &[("SCORIA_DEBUG", "hot")]]);
}

#[test]
fn code_without_the_optional_cpu_extensions_gives_the_same_bits() {
    assert_same_bits(&[&[], &[("SCORIA_DEBUG", "baseline")]]);
}

#[test]
fn hot_code_for_each_instruction_set_gives_the_same_bits() {
    let [baseline, avx2, avx512] =
        ["baseline", "avx2", "avx512"].map(|isa| [("SCORIA_ISA", isa), ("SCORIA_DEBUG", "hot")]);
    assert_same_bits(&[&baseline, &avx2, &avx512]);
}

#[test]
fn bounds_reports_and_time_limits_change_no_bits() {
    assert_same_bits(&[&[], &[("SCORIA_CHECK", "bounds"), ("SCORIA_TIMEOUT_MS", "600000")]]);
}
