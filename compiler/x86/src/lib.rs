//! The back end for hot kernels on x86-64 CPUs with AVX2 or AVX-512. It gives the same bits as Cranelift.
//!
//! The IR is already optimised and laid out, so three steps remain: [`select`] chooses instructions over virtual
//! registers, [`allocate`] gives those real ones, and [`encode`] writes the bytes.

mod allocate;
mod encode;
mod evex;
mod frame;
mod fuse;
mod machine;
mod opcodes;
mod prune;
mod select;
mod target;

pub use target::Target;

use scoria_abi::Code;
use scoria_ir::{Function, Result};

/// The function has been laid out in a multiple of the target's lanes, and legalised for it.
pub fn compile(function: &Function, target: Target, dump: bool) -> Result<Code> {
    let mut program = select::run(function, target);
    let uses = prune::run(&mut program);
    fuse::run(&mut program, &uses);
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
