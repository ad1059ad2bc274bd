//! Tests of the compiler alone, on functions that are built directly.

mod operations;
mod passes;
mod random_programs;

use scoria_compiler::ir::{Argument, Builder, Function, Memory, Pointer, Type};
use scoria_compiler::stage::compute::Job;
use scoria_compiler::{Compiler, Effort, Options, Scratch};

/// Runs a function with the addresses of `buffers` in its push constants, as general code or as a variant.
fn run(function: Function, hot: bool, job: &Job, buffers: &mut [&mut [u32]]) {
    let compiler = Compiler::new(Options { always_hot: hot, also_aarch64: true, ..Options::default() }).unwrap();
    let program = compiler.begin(None, Effort::Compile).program("test", function).unwrap();
    let mut resources: scoria_compiler::abi::Resources = bytemuck::Zeroable::zeroed();
    for (buffer, place) in buffers.iter_mut().zip(resources.push_constants.chunks_mut(16)) {
        place.copy_from_slice(bytemuck::bytes_of(&[buffer.as_mut_ptr() as u64, size_of_val(*buffer) as u64]));
    }
    // SAFETY: no set is bound, and the function reaches the buffers only through `buffer`.
    unsafe { program.select(&resources, &[], 0).run(&resources, &[], job, &mut Scratch::default()) };
}

/// A checked pointer to one of the buffers of `run`.
fn buffer(b: &Builder, index: usize, memory: Memory) -> Pointer {
    let place = std::mem::offset_of!(scoria_compiler::abi::Resources, push_constants) + 16 * index;
    let resources = b.argument(Argument::Resources);
    b.checked(b.field(Type::I64, resources, place), b.field(Type::I32, resources, place + 8), memory)
}
