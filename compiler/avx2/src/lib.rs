//! The back end for hot kernels on x86-64 CPUs with AVX2. It gives the same bits as Cranelift.
//!
//! The IR is already optimised and laid out, so three steps remain: [`select`] chooses instructions over virtual
//! registers, [`allocate`] gives those real ones, and [`encode`] writes the bytes.

mod allocate;
mod encode;
mod frame;
mod machine;
mod opcodes;
mod prune;
mod select;

use scoria_abi::Code;
use scoria_ir::{Function, Result};

/// Whether this CPU has all that the code uses, and the operating system keeps its registers.
pub fn runs_here() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt")
    }
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// The function has been laid out in a multiple of eight lanes, and legalised for AVX2.
pub fn compile(function: &Function, dump: bool) -> Result<Code> {
    let mut program = select::run(function);
    prune::run(&mut program);
    let allocated = allocate::run(&program);
    let (bytes, entry) = encode::run(&program, &allocated, dump)?;
    Ok(Code {
        bytes,
        entry,
        services: program.services,
        scratch_bytes: allocated.scratch_bytes,
        ..Code::empty(function)
    })
}
