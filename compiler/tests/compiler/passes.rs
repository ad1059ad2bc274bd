//! File tests: the text of small functions as the back end gets them. `BLESS=1` rewrites the files.

use crate::buffer;
use scoria_compiler::ir::{Builder, Memory, Op, Type};
use std::path::Path;

fn check(name: &str, build: impl FnOnce(&Builder)) {
    let b = Builder::new(8);
    build(&b);
    let text = scoria_compiler::lower(&b.finish()).unwrap().to_string();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/compiler/passes/{name}.ir"));
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(&path, &text).unwrap();
    }
    assert_eq!(text, std::fs::read_to_string(path).unwrap(), "{name} has changed; BLESS=1 accepts that");
}

#[test]
fn affine_records_are_loaded_whole_behind_one_check() {
    check("affine_records", |b| {
        let record = b.offset(buffer(b, 0, Memory::Constant), b.mul(b.lane_index(), 8));
        let sum = b.fadd(b.load(Type::F32, record), b.load(Type::F32, b.offset(record, 4)));
        b.store(b.offset(buffer(b, 1, Memory::Shared), b.mul(b.lane_index(), 4)), sum);
    });
}

#[test]
fn a_divergent_loop_keeps_its_counter_uniform() {
    check("divergent_loop", |b| {
        let sum = b.var(b.int(0));
        b.for_range(0, b.lane_index(), 1, |index| b.set(sum, b.add(b.get(sum), index)));
        b.store(b.offset(b.trusted(b.scratch(32), Memory::Owned), b.mul(b.lane_index(), 4)), b.get(sum));
    });
}

#[test]
fn a_barrier_saves_loaded_values_and_recomputes_addresses() {
    check("barrier", |b| {
        let shared = b.trusted(b.scratch(64), Memory::Owned);
        b.team(2, |group| {
            let own = b.offset(shared, b.mul(b.add(b.mul(group, 8), b.lane_index()), 4));
            let before = b.load(Type::I32, own);
            b.emit(Op::Barrier, Type::Void, &[]);
            b.store(own, b.add(before, 1));
        });
    });
}
