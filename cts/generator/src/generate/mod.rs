//! Makes a program from a seed.
//!
//! Each program draws on only some of the types and features, so that those meet each other often. Programs are almost
//! always well-defined by construction; the oracle turns away the rest.

mod expression;
mod index;
mod memory;
mod statement;

use fastrand::Rng;
use rspirv::spirv::Op;

use crate::oracle::{self, Value};
use crate::program::{Action, Expression, Function, Kind, Passing, Program};
use crate::setup::{Setup, Stage, Type};
use crate::textures::{COLOR_TEXTURES, WORD_TEXTURES};
use index::Pattern;
use memory::Role;

/// The program of a seed, and what it must compute.
pub fn generate(seed: u64, subgroup_size: u32) -> (Program, Vec<Vec<Value>>) {
    let mut rng = Rng::with_seed(seed);
    loop {
        let program = Generator::new(rng.fork()).program();
        if let Ok(expected) = oracle::predict(&program, subgroup_size) {
            return (program, expected);
        }
    }
}

/// What a value may depend on. Each class may use those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Class {
    /// The same in the whole workgroup.
    Uniform,
    Varying,
    /// Beyond the oracle, so it must never steer control flow or address memory.
    Inexact,
}

/// Which invocations reach a statement together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Flow {
    Uniform,
    /// Those that took the same arms of branches, which nothing jumps out of.
    Branched,
    Unknown,
}

#[derive(Clone, Copy)]
struct Variable {
    ty: Type,
    class: Class,
    is_counter: bool,
}

struct Features {
    control_flow: bool,
    subgroups: bool,
    barriers: bool,
    textures: bool,
    inexact: bool,
}

/// The function that is being written.
struct Scope {
    variables: Vec<Variable>,
    result: Type,
    is_main: bool,
    flow: Flow,
    /// The flow from which `return` is allowed, and that from which the innermost loop allows `break` and `continue`.
    return_flow: Flow,
    loop_flow: Option<Flow>,
    depth: usize,
    /// The statements that are still to be written.
    budget: usize,
    /// Expressions to use again, as real code does.
    earlier: Vec<(Class, Expression)>,
}

struct Generator {
    rng: Rng,
    setup: Setup,
    roles: Vec<Role>,
    /// The few index patterns that most loads share, so that they have neighbours.
    patterns: Vec<Pattern>,
    types: Vec<Type>,
    features: Features,
    /// Each with the flow that it needs from its caller.
    helpers: Vec<(Function, Flow)>,
    scope: Scope,
}

impl Scope {
    fn new(result: Type, flow: Flow, budget: usize) -> Self {
        Self {
            variables: Vec::new(),
            result,
            is_main: false,
            flow,
            return_flow: flow,
            loop_flow: None,
            depth: 0,
            budget,
            earlier: Vec::new(),
        }
    }
}

fn choose_setup(rng: &mut Rng) -> Setup {
    use Stage::*;
    let graphics = [Vertex, TessControl, TessEvaluation, Geometry, Fragment, Fragment];
    let stage = if rng.u32(..10) < 7 { Compute } else { graphics[rng.usize(..graphics.len())] };
    let size = match (stage, rng.u32(..16)) {
        (Compute, 0) => [1, 1, 1],
        (Compute, 1..=4) => [rng.u32(2..70), 1, 1],
        (Compute, 5..=9) => [4 << rng.u32(..5), 1, 1],
        (Compute, 10) => [2 << rng.u32(..4), 1 << rng.u32(1..4), 1],
        (Compute, 11..=12) => [rng.u32(1..10), rng.u32(2..7), 1],
        (Compute, 13..=14) => [rng.u32(1..6), rng.u32(1..4), rng.u32(2..5)],
        (Compute, _) => [rng.u32(65..=256), 1, 1],
        _ => [rng.u32(2..14), rng.u32(1..8), 1],
    };
    let is_small_group = stage == Compute && size.iter().product::<u32>() <= 16;
    let groups = match stage {
        Compute if is_small_group => [rng.u32(1..10), rng.u32(1..3)],
        Compute => [rng.u32(1..4), 1],
        _ => [1, 1],
    };
    let hosts = [Task, Mesh, RayGeneration, Callable];
    Setup {
        stage,
        host: if stage == Compute && rng.u32(..4) == 0 { hosts[rng.usize(..hosts.len())] } else { stage },
        size,
        groups,
        is_robust: rng.u32(..3) == 0,
        declares_aliases: rng.bool(),
        memories: Vec::new(),
        word_textures: std::array::from_fn(|_| rng.usize(..WORD_TEXTURES.len())),
        color_textures: std::array::from_fn(|_| rng.usize(..COLOR_TEXTURES.len())),
    }
}

impl Generator {
    fn new(mut rng: Rng) -> Self {
        let setup = choose_setup(&mut rng);
        let has_workgroups = !matches!(setup.host, Stage::RayGeneration | Stage::Callable);
        let features = Features {
            control_flow: rng.u32(..5) != 0,
            subgroups: has_workgroups && rng.u32(..4) == 0,
            barriers: has_workgroups && setup.stage == Stage::Compute && rng.u32(..5) < 2,
            textures: rng.u32(..8) == 0,
            inexact: rng.u32(..5) == 0,
        };
        let mut types = vec![Type::U32, Type::U32];
        let others = [Type::U8, Type::U16, Type::U64, Type::F16, Type::F32, Type::F32, Type::F64];
        types.extend(others.into_iter().filter(|_| rng.u32(..5) == 0));
        if features.inexact {
            types.push(Type::F32);
        }
        let scope = Scope::new(Type::U32, Flow::Uniform, 0);
        Self { rng, setup, roles: Vec::new(), patterns: Vec::new(), types, features, helpers: Vec::new(), scope }
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.rng.u32(..chances) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn pick_type(&mut self, is_wanted: impl Fn(Type) -> bool) -> Option<Type> {
        let wanted: Vec<_> = self.types.iter().copied().filter(|&ty| is_wanted(ty)).collect();
        self.rng.choice(wanted)
    }

    fn number_type(&mut self) -> Type {
        self.types[self.rng.usize(..self.types.len())]
    }

    fn integer_type(&mut self) -> Type {
        self.pick_type(Type::is_integer).expect("words are always among the types")
    }

    fn program(mut self) -> Program {
        self.declare_memories();
        let is_large = self.one_in(100);
        let helpers = if is_large || self.one_in(4) { self.rng.usize(1..3) } else { 0 };
        for _ in 0..helpers {
            let budget = if is_large { self.rng.usize(5..40) } else { self.rng.usize(1..4) };
            self.helper(budget);
        }
        let budget = if is_large { self.rng.usize(30..80) } else { self.rng.usize(2..11) };
        let main = self.main(budget);
        let functions = self.helpers.into_iter().map(|(helper, _)| helper).chain([main]).collect();
        Program { setup: self.setup, functions, is_ssa: self.rng.bool() }
    }

    fn is_cooperative(&self) -> bool {
        self.features.barriers || self.features.subgroups
    }

    fn helper(&mut self, budget: usize) {
        let flow = if self.is_cooperative() && self.rng.bool() { Flow::Uniform } else { Flow::Unknown };
        self.scope = Scope::new(self.number_type(), flow, budget);
        let mut parameters = Vec::new();
        for _ in 0..self.rng.usize(..4) {
            parameters.push(self.pick(&[Passing::In, Passing::In, Passing::Out, Passing::InOut]));
            let ty = self.number_type();
            self.declare(ty, Class::Varying);
        }
        let function = self.function(parameters);
        self.helpers.push((function, flow));
    }

    fn main(&mut self, budget: usize) -> Function {
        self.scope = Scope::new(Type::U32, Flow::Uniform, budget);
        self.scope.is_main = true;
        if !self.is_cooperative() {
            self.scope.return_flow = Flow::Unknown;
        }
        self.function(Vec::new())
    }

    fn declare(&mut self, ty: Type, class: Class) -> usize {
        self.scope.variables.push(Variable { ty, class, is_counter: false });
        self.scope.variables.len() - 1
    }

    fn function(&mut self, parameters: Vec<Passing>) -> Function {
        let mut body = if self.scope.is_main { self.fill_exchanges() } else { Vec::new() };
        for _ in 0..self.rng.usize(1..4) {
            let ty = if self.one_in(10) { Type::Bool } else { self.number_type() };
            let class = self.pick(&[Class::Uniform, Class::Varying, Class::Varying]);
            let value = self.expression(ty, class, 1);
            body.push(Action::Assign(self.declare(ty, class)).with([value]));
        }
        while self.scope.budget > 0 {
            self.statement(&mut body);
        }
        if self.scope.is_main {
            body.extend(self.store_inexact_variables());
        }
        let result = self.summary();
        Function {
            parameters,
            variables: self.scope.variables.iter().map(|variable| variable.ty).collect(),
            body,
            result,
        }
    }

    /// A result that depends on most variables, so that little of the function is dead.
    fn summary(&mut self) -> Expression {
        let ty = self.scope.result;
        let mut summary = self.expression(ty, Class::Varying, 1);
        for (index, variable) in self.scope.variables.clone().into_iter().enumerate() {
            if ty.is_integer() && variable.class != Class::Inexact && !self.one_in(6) {
                let part = expression::as_integer(Kind::Variable(index).of(variable.ty, []), ty);
                summary = summary.binary(self.pick(&[Op::IAdd, Op::BitwiseXor]), part);
            }
        }
        summary
    }
}
