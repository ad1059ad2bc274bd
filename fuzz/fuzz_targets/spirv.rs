//! Any words give an error that blames the module, or a shader that passes the verifier and the optimiser.

#![no_main]

use scoria_compiler::abi::{BindingLayout, Bindings, DescriptorKind};
use scoria_compiler::shader::Stage;
use scoria_compiler::spirv::{self, Source};
use scoria_compiler::{Compiler, Error, Options};
use std::sync::LazyLock;

const STAGES: [Stage; 14] = {
    use Stage::*;
    [
        Vertex, TessControl, TessEvaluation, Geometry, Fragment, Compute, Task, Mesh,
        RayGeneration, Intersection, AnyHit, ClosestHit, Miss, Callable,
    ]
};

/// One compiler without bounds reports, and one with them.
static COMPILERS: LazyLock<[Compiler; 2]> = LazyLock::new(|| {
    [false, true].map(|check_bounds| Compiler::new(Options { spirv: spirv::TranslationOptions { check_bounds, ..Default::default() }, ..Options::default() }).unwrap())
});

/// Bindings that a shader may use as any kind of descriptor.
static BINDINGS: LazyLock<Bindings> = LazyLock::new(|| {
    let layout =
        |binding| BindingLayout { kind: DescriptorKind::Mutable, offset: binding << 12, stride: 1024, count: 4, is_partly_bound: false };
    (0..8).map(|binding| ((0, binding), layout(binding))).collect()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let words: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    // The header's third word names the generator, which means nothing to the translator.
    let compiler = &COMPILERS[words.get(2).map_or(0, |&generator| generator as usize % 2)];
    for stage in STAGES {
        let source = Source { words: &words, stage, entry_point: "main", specialization: &[], bindings: &BINDINGS, subgroup_size: 8 };
        if let Err(error @ Error::Internal(_)) = compiler.translate(&source) {
            panic!("{error}");
        }
    }
});
