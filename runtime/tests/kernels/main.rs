//! Tests of generated code, on functions that are built directly.

mod operations;
mod random_programs;

use scoria_compiler::abi::Resources;
use scoria_compiler::ir::{Argument, Builder, Memory, Pointer, Type};
use scoria_compiler::stage::TypedSource;
use scoria_compiler::{Isa, Options};
use scoria_runtime::kernels::{KernelService, Scratch, ServiceOptions, Sources, Tiering};

#[derive(Clone, Copy, Debug)]
struct Tier {
    tiering: Tiering,
    isa: Isa,
    avoids_gathers: bool,
}

const HOT: Tier = Tier { tiering: Tiering::AtOnce, isa: Isa::Avx512, avoids_gathers: false };
const TIERS: [Tier; 5] = [
    Tier { tiering: Tiering::Never, ..HOT },
    Tier { isa: Isa::Baseline, ..HOT },
    Tier { isa: Isa::Avx2, ..HOT },
    Tier { avoids_gathers: true, ..HOT },
    HOT,
];

/// Runs a kernel with the addresses of `buffers` in its push constants.
fn run<Job>(source: TypedSource<Job>, tier: Tier, job: &Job, buffers: &mut [&mut [u32]]) {
    let Tier { tiering, isa, avoids_gathers } = tier;
    let compiler = Options { isa, avoids_gathers, also_aarch64: tiering == Tiering::Never, ..Options::default() };
    let service = KernelService::new(ServiceOptions { compiler, tiering, ..ServiceOptions::default() }).unwrap();
    let program = service.begin(None, Sources::Compiler { nesting: 0 }).program(source).unwrap();
    let mut resources: Resources = bytemuck::Zeroable::zeroed();
    for (buffer, place) in buffers.iter_mut().zip(resources.push_constants.chunks_mut(16)) {
        place.copy_from_slice(bytemuck::bytes_of(&[buffer.as_mut_ptr() as u64, size_of_val(*buffer) as u64]));
    }
    // SAFETY: no set is bound, and the kernel reaches the buffers only through `buffer`.
    let kernel = unsafe { program.select(&resources, &[]) };
    // SAFETY: likewise.
    unsafe { kernel.run(&resources, &[], job, &mut Scratch::default()) };
    assert_eq!(kernel.is_hot(), tiering == Tiering::AtOnce, "hot code could not be made");
}

/// A checked pointer to one of the buffers of `run`.
fn buffer(b: &Builder, index: usize, memory: Memory) -> Pointer {
    let place = std::mem::offset_of!(Resources, push_constants) + 16 * index;
    let resources = b.argument(Argument::Resources);
    b.checked(b.field(Type::I64, resources, place), b.field(Type::I32, resources, place + 8), memory)
}
