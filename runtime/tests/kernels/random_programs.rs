//! Random programs with divergent branches, loops, early exits, barriers and memory accesses, against a plain
//! evaluation of each invocation.

use crate::{TIERS, buffer, run};
use fastrand::Rng;
use scoria_compiler::ir::{
    Atomic, Binary, Builder, Label, Local, Memory, Op, Pointer, StageOp, System, Type, Value, Var,
};
use scoria_compiler::shader::{Shader, ShaderInfo, ShaderParts};
use scoria_compiler::stage::compute::{ComputeJob, compute_stage};

const VARIABLES: usize = 4;
const PRIVATE: u32 = 4;
/// The words of output that each invocation has. Its variables end up in the last ones.
const RECORD: u32 = 8;
const WORKGROUPS: u32 = 3;
const COUNTERS: usize = 5;

type Operation = (Binary, fn(u32, u32) -> u32);

const OPERATIONS: &[Operation] = &[
    (Binary::Add, u32::wrapping_add),
    (Binary::Add, u32::wrapping_add),
    (Binary::Sub, u32::wrapping_sub),
    (Binary::Mul, u32::wrapping_mul),
    (Binary::And, |a, b| a & b),
    (Binary::Or, |a, b| a | b),
    (Binary::Xor, |a, b| a ^ b),
    (Binary::Shl, u32::wrapping_shl),
    (Binary::UShr, u32::wrapping_shr),
    (Binary::SShr, |a, b| (a as i32).wrapping_shr(b) as u32),
    (Binary::UMin, u32::min),
    (Binary::SMax, |a, b| (a as i32).max(b as i32) as u32),
    (Binary::UDiv, |a, b| a / b.max(1)),
    (Binary::URem, |a, b| a % b.max(1)),
    (Binary::SRem, |a, b| (a as i32).checked_rem(b as i32).unwrap_or(0) as u32),
];

enum Expression {
    Constant(u32),
    Variable(usize),
    System(System),
    Binary(Operation, Box<[Expression; 2]>),
    /// The sum of some neighbouring elements of the input, of so many bytes, which may lie outside it.
    Input(Box<Expression>, u32, u32),
    Private(Box<Expression>),
    Output(u32),
}

enum Statement {
    Assign(usize, Expression),
    SetPrivate([Expression; 2]),
    /// Stores to neighbouring words of the invocation's record.
    Store(u32, Vec<Expression>),
    Count([Expression; 2]),
    /// If the first's low bits are below the second's.
    If([Expression; 2], [Vec<Statement>; 2]),
    Loop(Expression, Vec<Statement>),
    /// Leaves this many blocks. A loop is two: one to break, and one to continue.
    Leave(usize),
}

fn expression(rng: &mut Rng, depth: u32) -> Expression {
    let inner = |rng: &mut Rng| expression(rng, depth - 1);
    let systems = [System::LocalIndex, System::LocalId(0), System::LocalId(1), System::WorkgroupId(0)];
    match rng.u32(..if depth == 0 { 6 } else { 15 }) {
        0 | 1 => {
            Expression::Constant(rng.choice([0, 1, 2, 3, 4, 7, 8, 12, 16, 24, 31, 255, u32::MAX, 0x8000_0000]).unwrap())
        }
        2 | 3 => Expression::Variable(rng.usize(..VARIABLES)),
        4 | 5 => Expression::System(rng.choice(systems).unwrap()),
        6 | 7 => Expression::Input(Box::new(inner(rng)), rng.u32(1..7), rng.choice([1, 2, 4, 4]).unwrap()),
        8 => Expression::Private(Box::new(inner(rng))),
        9 => Expression::Output(rng.u32(..RECORD)),
        _ => Expression::Binary(*rng.choice(OPERATIONS).unwrap(), Box::new([inner(rng), expression(rng, depth / 2)])),
    }
}

fn statements(rng: &mut Rng, depth: u32, blocks: usize) -> Vec<Statement> {
    let pair = |rng: &mut Rng| [expression(rng, 2), expression(rng, 1)];
    let statement = |rng: &mut Rng| match rng.u32(..if depth == 0 { 7 } else { 14 }) {
        0..3 => Statement::Assign(rng.usize(..VARIABLES), expression(rng, 3)),
        3 => Statement::SetPrivate(pair(rng)),
        4 => Statement::Store(rng.u32(..2), (0..rng.u32(1..4)).map(|_| expression(rng, 1)).collect()),
        5 => Statement::Count(pair(rng)),
        6 => Statement::Leave(rng.usize(1..=blocks)),
        7..12 => Statement::If(pair(rng), [(); 2].map(|()| statements(rng, depth - 1, blocks))),
        _ => Statement::Loop(expression(rng, 1), statements(rng, depth - 1, blocks + 2)),
    };
    (0..rng.u32(..2) + depth).map(|_| statement(rng)).collect()
}

/// Phases run in turn, twice. Between two of them, each invocation takes a variable from its neighbour.
struct Program {
    size: [u32; 3],
    phases: Vec<Vec<Statement>>,
}

struct Compiled<'a> {
    b: &'a Builder,
    variables: [Var; VARIABLES],
    private: Local,
    record: Pointer,
    blocks: Vec<Label>,
}

fn system(b: &Builder, value: System) -> Value {
    let ty = if value == System::WorkgroupMemory { Type::I64 } else { Type::I32 };
    b.emit(Op::Stage(StageOp::System(value)), ty, &[])
}

impl Compiled<'_> {
    fn value(&self, expression: &Expression) -> Value {
        let b = self.b;
        match expression {
            Expression::Constant(number) => b.int(*number),
            Expression::Variable(index) => b.get(self.variables[*index]),
            Expression::System(value) => system(b, *value),
            Expression::Binary((op, _), args) => b.binary(*op, self.value(&args[0]), self.value(&args[1])),
            Expression::Input(index, count, bytes) => {
                let first = b.offset(buffer(b, 0, Memory::Constant), b.mul(self.value(index), *bytes));
                (0..*count).fold(b.int(0), |sum, at| b.add(sum, b.load_narrow(*bytes, b.offset(first, bytes * at))))
            }
            Expression::Private(index) => b.get_element(self.private, Type::I32, b.urem(self.value(index), PRIVATE)),
            Expression::Output(word) => b.load(Type::I32, b.offset(self.record, 4 * word)),
        }
    }

    fn block(&mut self, body: impl FnOnce(&mut Self)) {
        self.blocks.push(self.b.begin_block(&[]));
        body(self);
        self.blocks.pop();
        self.b.end();
    }

    fn run(&mut self, statements: &[Statement]) {
        let b = self.b;
        for statement in statements {
            match statement {
                Statement::Assign(index, value) => b.set(self.variables[*index], self.value(value)),
                Statement::SetPrivate([index, value]) => {
                    b.set_element(self.private, b.urem(self.value(index), PRIVATE), self.value(value))
                }
                Statement::Store(first, values) => {
                    (*first..)
                        .zip(values)
                        .for_each(|(word, value)| b.store(b.offset(self.record, 4 * word), self.value(value)));
                }
                Statement::Count([index, value]) => {
                    let counter = b.offset(buffer(b, 2, Memory::Shared), b.mul(b.and(self.value(index), 7), 4));
                    b.atomic(Atomic::Add, counter, self.value(value), None);
                }
                Statement::If([x, y], arms) => {
                    b.begin_if(b.ult(b.and(self.value(x), 15), b.and(self.value(y), 15)), &[]);
                    self.run(&arms[0]);
                    b.begin_else();
                    self.run(&arms[1]);
                    b.end();
                }
                Statement::Loop(count, body) => self.block(|this| {
                    b.for_range(0, b.and(this.value(count), 3), 1, |index| {
                        b.set(this.variables[0], b.add(b.get(this.variables[0]), index));
                        this.block(|this| this.run(body));
                    });
                }),
                Statement::Leave(count) => b.jump(self.blocks[self.blocks.len() - count], &[]),
            }
        }
    }
}

impl Program {
    fn invocations(&self) -> u32 {
        self.size.iter().product()
    }

    fn shader(&self) -> Shader {
        let b = Builder::new(8);
        let invocations = self.invocations();
        let local = system(&b, System::LocalIndex);
        let global = b.add(b.mul(system(&b, System::WorkgroupId(0)), invocations), local);
        let record = b.offset(buffer(&b, 1, Memory::Shared), b.mul(global, 4 * RECORD));
        let variables = [global, b.int(1), local, b.int(5)].map(|initial| b.var(initial));
        let mut compiled = Compiled { b: &b, variables, private: b.local(PRIVATE), record, blocks: Vec::new() };
        let workgroup_bytes = if self.phases.len() > 1 { 4 * invocations } else { 0 };
        let shared = b.checked(system(&b, System::WorkgroupMemory), workgroup_bytes, Memory::Owned);
        // True for every invocation, which the compiler cannot know.
        b.when(b.ne(b.mul(local, local), 2), || {
            b.for_range(0, 2, 1, |_| {
                for (index, phase) in self.phases.iter().enumerate() {
                    if index > 0 {
                        b.store(b.offset(shared, b.mul(local, 4)), b.get(variables[1]));
                        b.emit(Op::Barrier, Type::Void, &[]);
                        b.set(
                            variables[3],
                            b.load(Type::I32, b.offset(shared, b.mul(b.urem(b.add(local, 1), invocations), 4))),
                        );
                        b.emit(Op::Barrier, Type::Void, &[]);
                    }
                    compiled.block(|compiled| compiled.run(phase));
                }
            });
        });
        (4..).zip(variables).for_each(|(word, variable)| b.store(b.offset(record, 4 * word), b.get(variable)));
        let info = ShaderInfo { workgroup_size: self.size, workgroup_bytes, ..ShaderInfo::default() };
        Shader::new(ShaderParts {
            depth: 0,
            digest: Default::default(),
            function: b.finish(),
            subroutines: Vec::new(),
            info,
        })
    }

    fn evaluate(&self, input: &[u32]) -> (Vec<u32>, [u32; COUNTERS]) {
        let mut output = Vec::new();
        let mut counters = [0; COUNTERS];
        for workgroup in 0..WORKGROUPS {
            let start = |local| {
                let variables = [workgroup * self.invocations() + local, 1, local, 5];
                Invocation { input, row: self.size[0], workgroup, local, variables, private: [0; _], record: [0; _] }
            };
            let mut team: Vec<_> = (0..self.invocations()).map(start).collect();
            for (index, phase) in [(); 2].iter().flat_map(|()| self.phases.iter().enumerate()) {
                for local in (0..team.len()).filter(|_| index > 0) {
                    team[local].variables[3] = team[(local + 1) % team.len()].variables[1];
                }
                team.iter_mut().for_each(|invocation| _ = invocation.run(phase, &mut counters));
            }
            output
                .extend(team.iter().flat_map(|invocation| invocation.record[..4].iter().chain(&invocation.variables)));
        }
        (output, counters)
    }
}

struct Invocation<'a> {
    input: &'a [u32],
    row: u32,
    workgroup: u32,
    local: u32,
    variables: [u32; VARIABLES],
    private: [u32; PRIVATE as usize],
    record: [u32; RECORD as usize],
}

impl Invocation<'_> {
    fn value(&self, expression: &Expression) -> u32 {
        match expression {
            Expression::Constant(number) => *number,
            Expression::Variable(index) => self.variables[*index],
            Expression::System(System::LocalIndex) => self.local,
            Expression::System(System::LocalId(0)) => self.local % self.row,
            Expression::System(System::LocalId(_)) => self.local / self.row,
            Expression::System(_) => self.workgroup,
            Expression::Binary((_, function), args) => function(self.value(&args[0]), self.value(&args[1])),
            Expression::Input(index, count, bytes) => {
                let offsets = (0..*count).map(|at| self.value(index).wrapping_add(at).wrapping_mul(*bytes));
                let element =
                    |at: u32| Some(self.input.get(at as usize / 4)? >> (at % 4 * 8) & u32::MAX >> (32 - 8 * bytes));
                offsets.filter_map(element).fold(0, u32::wrapping_add)
            }
            Expression::Private(index) => self.private[(self.value(index) % PRIVATE) as usize],
            Expression::Output(word) => self.record[*word as usize],
        }
    }

    /// Gives the number of blocks that are still to be left.
    fn run(&mut self, statements: &[Statement], counters: &mut [u32]) -> usize {
        statements.iter().map(|statement| self.step(statement, counters)).find(|&leaving| leaving > 0).unwrap_or(0)
    }

    fn step(&mut self, statement: &Statement, counters: &mut [u32]) -> usize {
        match statement {
            Statement::Assign(index, value) => self.variables[*index] = self.value(value),
            Statement::SetPrivate([index, value]) => {
                self.private[(self.value(index) % PRIVATE) as usize] = self.value(value)
            }
            Statement::Store(first, values) => {
                (*first..).zip(values).for_each(|(word, value)| self.record[word as usize] = self.value(value))
            }
            Statement::Count([index, value]) => {
                if let Some(counter) = counters.get_mut(self.value(index) as usize & 7) {
                    *counter = counter.wrapping_add(self.value(value));
                }
            }
            Statement::If([x, y], arms) => {
                return self.run(&arms[usize::from(self.value(x) & 15 >= self.value(y) & 15)], counters);
            }
            Statement::Loop(count, body) => {
                for index in 0..self.value(count) & 3 {
                    self.variables[0] = self.variables[0].wrapping_add(index);
                    if let Some(beyond) = self.run(body, counters).checked_sub(2) {
                        return beyond;
                    }
                }
            }
            Statement::Leave(count) => return *count,
        }
        0
    }
}

#[test]
fn compiled_code_agrees_with_each_invocation_alone() {
    let seeds = std::env::var("SEEDS").map_or(100, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let size = rng
            .choice([[1, 1, 1], [3, 1, 1], [4, 1, 1], [4, 5, 1], [8, 2, 1], [5, 3, 1], [32, 1, 1], [16, 2, 1]])
            .unwrap();
        let depth = rng.u32(1..4);
        let program = Program { size, phases: (0..rng.u32(1..3)).map(|_| statements(rng, depth, 1)).collect() };
        let mut input: Vec<u32> = (0..41).map(|_| if rng.bool() { rng.u32(..50) } else { rng.u32(..) }).collect();
        let expected = program.evaluate(&input);

        let job = ComputeJob { first: [0; 3], length: WORKGROUPS, count: [WORKGROUPS, 1, 1] };
        let shader = program.shader();
        for tier in TIERS {
            let mut output = vec![0; expected.0.len()];
            let mut counters = [0; COUNTERS];
            run(compute_stage(&shader), tier, &job, &mut [&mut input, &mut output, &mut counters]);
            assert_eq!((output, counters), expected, "seed {seed}, {tier:?}:\n{}", shader.function);
        }
    }
}
