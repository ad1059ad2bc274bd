//! Instruction selection.
//!
//! A vector register holds a slice: eight lanes with AVX2, and sixteen with AVX-512. Floats are always in vectors, with
//! a uniform one in every lane, since that costs no more than a scalar. Integers that are uniform, or uniform in each
//! quad, are in general registers, and in vectors too where that is as cheap.
//!
//! The two instruction sets share most of this. They differ in [`masks`] and in [`shuffles`], and only AVX-512 has
//! [`rows`], [`gathers`] and [`srgb`].

mod builder;
mod chains;
mod control;
mod forms;
mod gathers;
mod lane_loop;
mod lanes;
mod load;
mod masks;
mod prefetch;
mod quads;
mod rows;
mod scalar;
mod selector;
mod shuffles;
mod srgb;
mod store;
mod vector;
mod windows;

use crate::machine::MachineFunction;
use crate::target::Target;
use scoria_ir::Function;
use selector::Selector;

pub fn run(function: &Function, target: Target) -> MachineFunction {
    let mut selector = Selector::new(function, target);
    selector.region(&function.body);
    selector.b.finish()
}
