//! The kernel of a function that is not inlined.

use scoria_abi::SubroutineJob;
use scoria_ir::{Argument, Builder, Function, Memory, Pointer, StageOp, Type, Value, field};

/// Each lane's word in one of the rows that carry parameters and results.
pub(crate) fn row(b: &Builder, rows: Value, index: usize) -> Pointer {
    let word = b.add(b.lane_index(), index as u32 * b.lanes());
    b.offset(b.trusted(rows, Memory::Staging), b.mul(word, 4))
}

/// `lanes` must be those of its caller.
pub fn build(subroutine: &Function, lanes: u32) -> Function {
    let b = Builder::new(lanes);
    let job = b.argument(Argument::Job);
    let rows = field!(b, job, SubroutineJob.rows);
    b.when(b.has_lane(field!(b, job, SubroutineJob.lanes)), || {
        b.inline(subroutine, |op, args| match op {
            StageOp::Parameter(index) => Some(b.load(Type::I32, row(&b, rows, index.into()))),
            StageOp::SetResult(index) => {
                b.store(row(&b, rows, index.into()), args[0]);
                None
            }
            _ => None,
        });
    });
    b.finish()
}
