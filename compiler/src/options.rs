//! What a device chooses for all its code.

use std::time::Instant;

/// The instruction sets of x86-64, from the least. Other CPUs have only their baseline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Isa {
    /// 128-bit vectors, with FMA if the CPU has it.
    Baseline,
    Avx2,
    #[default]
    Avx512,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub spirv: scoria_spirv::TranslationOptions,
    /// Loops stop when [`Host::cancelled`](scoria_abi::Host::cancelled) is set.
    pub cancellable: bool,
    /// The most that code may use, if the CPU has it.
    pub isa: Isa,
    /// AVX-512 code does without the CPU's gathers and scatters, as it does where they are slow.
    pub avoids_gathers: bool,
    /// Also compile each kernel for 64-bit Arm, and discard it. This checks that back end on any host.
    pub also_aarch64: bool,
    /// Print the IR after each pass.
    pub dump_ir: bool,
    /// Print the assembly of each kernel.
    pub dump_asm: bool,
    /// Print the time that each step takes.
    pub dump_times: bool,
}

impl Options {
    pub(crate) fn timed<R>(&self, name: &str, step: &str, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = work();
        if self.dump_times {
            eprintln!("scoria: {name}: {step} took {:.3?}", start.elapsed());
        }
        result
    }
}
