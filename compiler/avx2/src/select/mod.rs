//! Instruction selection.
//!
//! A vector register holds a slice: eight lanes, which are two quads. Floats are always in vectors, with a uniform one
//! in every lane, since that costs no more than a scalar. Integers that are uniform, or uniform in each quad, are in
//! general registers, and in vectors too where that is as cheap.

mod builder;
mod control;
mod forms;
mod lane_loop;
mod lanes;
mod load;
mod quads;
mod scalar;
mod selector;
mod store;
mod vector;

use crate::machine::Program;
use scoria_ir::Function;
use selector::Selector;

pub fn run(function: &Function) -> Program {
    let mut selector = Selector::new(function);
    selector.region(&function.body);
    selector.b.finish()
}
