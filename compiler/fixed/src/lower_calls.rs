//! Replaces each call of a subroutine with a request to the host, and accesses to the rows that carry its words.

use crate::stage::subroutine::row;
use scoria_ir::*;

pub fn run(function: &Function) -> Option<Function> {
    let mut most_words = None;
    function.body.for_each_inst(&mut |value| {
        let def = &function.values[value];
        if let Op::Call(callee) = def.op {
            most_words = most_words.max(Some(def.args.len().max(callee.results.into())));
        }
    });
    let bytes = 4 * u64::from(function.lanes) * most_words? as u64;
    Some(function.rewrite(&mut LowerCalls { bytes, offset: None }))
}

/// All calls share their rows, which lie in scratch memory.
struct LowerCalls {
    bytes: u64,
    offset: Option<u64>,
}

impl Rewrite for LowerCalls {
    fn inst(&mut self, copier: &mut Copier, value: Value) -> Option<Value> {
        let b = copier.b;
        let def = &copier.source.values[value];
        let Op::Call(callee) = def.op else { return None };
        let rows =
            b.add(b.argument(Argument::Scratch), *self.offset.get_or_insert_with(|| b.reserve_scratch(self.bytes)));
        for (index, word) in copier.values(&def.args).into_iter().enumerate() {
            b.store(row(b, rows, index), word);
        }
        b.emit(Op::Host(Service::Subroutine(callee.index)), Type::Void, &[rows, b.ballot(b.bool(true))]);
        let results: Values = (0..callee.results.into()).map(|index| b.load(Type::I32, row(b, rows, index))).collect();
        Some(copier.bind_parts(value, &results))
    }
}
