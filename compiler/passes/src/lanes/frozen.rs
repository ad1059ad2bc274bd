//! Finds the results of divergent loops that need no registers of their own.
//!
//! Lanes often leave a loop with a value that it carries, such as a sum. If the loop stops changing that value in the
//! lanes that have left, the carried value is the result.

use super::Shapes;
use cranelift_entity::EntitySet;
use scoria_ir::*;

/// Both the carried values and the results.
pub fn find(function: &Function, shapes: &Shapes) -> EntitySet<Value> {
    let incoming = function.incoming();
    let mut frozen = EntitySet::new();
    function.body.for_each_region(&mut |region| {
        for (construct, entry) in region.constructs().filter_map(|construct| Some((construct, construct.entry()?))) {
            if !shapes.is_masked(construct.merge) || shapes.is_masked(entry.target) {
                continue;
            }
            for (index, &result) in function.params(construct.merge).iter().enumerate() {
                let mut passed = incoming[construct.merge].iter().map(|jump| jump.args[index]);
                if let Some(carried) = passed.next().filter(|&first| passed.all(|other| other == first))
                    && function.values[carried].op == Op::Param(entry.target)
                    && !shapes[carried].is_linear()
                {
                    frozen.extend([carried, result]);
                }
            }
        }
    });
    frozen
}
