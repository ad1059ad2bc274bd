//! What can be checked without the driver.

use std::io::Write;
use std::process::{Command, Stdio};

use rspirv::spirv::Op;

use crate::generate::generate;
use crate::program::{Action, Builtin, Expression, Function, Kind, Program, Statement, visit_block};
use crate::setup::{Memory, Setup, Space, Stage, Type};
use crate::{emit, oracle, reduce};

fn assert_valid(program: &Program) {
    for (_, words) in emit::modules(program) {
        let mut command = Command::new("spirv-val");
        command.args(["--target-env", "vulkan1.3", "--uniform-buffer-standard-layout", "-"]);
        let mut validator = command.stdin(Stdio::piped()).spawn().expect("cannot start spirv-val");
        let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        validator.stdin.take().unwrap().write_all(&bytes).unwrap();
        assert!(validator.wait().unwrap().success(), "spirv-val refuses:\n{program}");
    }
}

#[test]
fn modules_are_valid() {
    (0..150).for_each(|seed| assert_valid(&generate(seed, 8).0));
}

/// Four invocations that run `body` on four shared words, and return the word of the next one.
fn sharing(body: Vec<Statement>) -> Program {
    let shared = Memory {
        space: Space::Workgroup,
        ty: Type::U32,
        data: vec![0; 4],
        is_writable: true,
        is_coherent: true,
        alias_of: None,
    };
    let setup = Setup {
        stage: Stage::Compute,
        host: Stage::Compute,
        size: [4, 1, 1],
        groups: [1, 1],
        memories: vec![shared],
        ..generate(0, 8).0.setup
    };
    let next = Expression::builtin(Builtin::Id).by_constant(Op::IAdd, 1).by_constant(Op::UMod, 4);
    let main =
        Function { parameters: Vec::new(), variables: Vec::new(), body, result: Kind::Load(0).of(Type::U32, [next]) };
    Program { setup, functions: vec![main], is_ssa: false }
}

#[test]
fn the_oracle_runs_what_is_defined_and_refuses_the_rest() {
    let id = Expression::builtin(Builtin::Id);
    let store = |index: Expression| Action::Store(0).with([index, id.clone().by_constant(Op::IMul, 10)]);
    let barrier = Action::Barrier.with([]);
    let is_first = Kind::Core(Op::IEqual).of(Type::Bool, [id.clone(), Expression::word(0)]);
    let lone_barrier = Action::If.around([is_first], [vec![barrier.clone()], Vec::new()]);
    let predict = |body| oracle::predict(&sharing(body), 8);

    assert_eq!(predict(vec![store(id.clone()), barrier.clone()]), Ok(vec![[10, 20, 30, 0].map(Some).to_vec()]));
    assert_eq!(predict(vec![store(id.clone())]), Err("a data race"));
    assert_eq!(predict(vec![store(Expression::word(1)), barrier.clone()]), Err("a data race"));
    assert_eq!(predict(vec![store(Expression::word(4))]), Err("an index out of range"));
    assert_eq!(predict(vec![barrier]), Err("a read of undefined memory"));
    assert_eq!(predict(vec![store(id.clone()), lone_barrier]), Err("a barrier that some miss"));
}

#[test]
fn the_reducer_keeps_only_what_the_failure_needs() {
    let actions = |program: &Program| {
        let mut actions = Vec::new();
        for function in &program.functions {
            visit_block(&function.body, &mut |statement| actions.push(statement.action.clone()));
        }
        actions
    };
    let fails = |program: &Program| actions(program).contains(&Action::Break) && oracle::predict(program, 8).is_ok();
    let mut programs = (0..).map(|seed| generate(seed, 8).0);
    let program = programs.find(|program| fails(program) && actions(program).len() > 12).unwrap();
    let reduced = reduce::reduce(program, fails);
    assert!(matches!(actions(&reduced)[..], [Action::Loop { .. }, Action::Break]), "{reduced}");
    assert_valid(&reduced);
}
