//! The tree of a generated program. Operations go by their names in SPIR-V.

use rspirv::spirv::{GlslStd450Op as Glsl, GroupOperation, Op};

use crate::setup::{Setup, Type};

#[derive(Clone)]
pub struct Program {
    pub setup: Setup,
    /// Each calls only those before it. The last is the main function, which returns the invocation's result.
    pub functions: Vec<Function>,
    /// Whether scalar variables become SSA values and phis, rather than `Function` variables.
    pub is_ssa: bool,
}

#[derive(Clone)]
pub struct Function {
    /// How the first variables are passed. The others, and `Out` parameters, start as zero.
    pub parameters: Vec<Passing>,
    pub variables: Vec<Type>,
    pub body: Block,
    /// What is returned at the end of the body.
    pub result: Expression,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Passing {
    In,
    Out,
    InOut,
}

pub type Block = Vec<Statement>;

#[derive(Clone)]
pub struct Statement {
    pub action: Action,
    pub operands: Vec<Expression>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Assign(usize),
    /// Takes an index and a value.
    Store(usize),
    /// Takes an index, a value and, to compare and exchange, a comparator.
    Atomic {
        op: Op,
        memory: usize,
        result: Option<usize>,
    },
    /// Takes a value and, for a shuffle, a lane or a distance.
    Subgroup {
        op: Op,
        scan: Option<GroupOperation>,
        result: usize,
    },
    /// An argument that is a variable gets the value of an `Out` or `InOut` parameter.
    Call {
        function: usize,
        result: usize,
    },
    /// Has a block for true and one for false.
    If,
    /// Block `n` is the case for `first + n`, and the last block is the default.
    Switch {
        first: u32,
        falls_through: Vec<bool>,
    },
    /// Counts from zero while the counter is below the operand.
    Loop {
        counter: usize,
        tests_first: bool,
    },
    /// Leaves the innermost loop, even from a switch.
    Break,
    Continue,
    Return,
    Discard,
    Barrier,
}

impl Action {
    pub fn with(self, operands: impl Into<Vec<Expression>>) -> Statement {
        self.around(operands, [])
    }

    pub fn around(self, operands: impl Into<Vec<Expression>>, blocks: impl Into<Vec<Block>>) -> Statement {
        Statement { action: self, operands: operands.into(), blocks: blocks.into() }
    }
}

#[derive(Clone, PartialEq)]
pub struct Expression {
    pub kind: Kind,
    pub ty: Type,
    pub operands: Vec<Expression>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Constant(u64),
    Variable(usize),
    Builtin(Builtin),
    Load(usize),
    Length(usize),
    /// Float arithmetic is decorated with `NoContraction`.
    Core(Op),
    /// Float arithmetic that the driver may contract.
    Contractible(Op),
    Glsl(Glsl),
    /// The bits of a float, or zero for a NaN or a negative zero, whose bits Vulkan leaves open.
    FloatBits,
    /// Takes the index of a word texture, a column and a row.
    Fetch,
    /// The same through the sampler, at the centre of a texel that may lie outside.
    SampleWord,
    /// One component of a colour texture. Takes its index, two coordinates and a level of detail.
    SampleColor(u32),
    /// The same for one of the four texels that a gather returns, without a level of detail.
    GatherColor(u32),
}

impl Kind {
    pub fn of(self, ty: Type, operands: impl Into<Vec<Expression>>) -> Expression {
        Expression { kind: self, ty, operands: operands.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// The invocation's number in the whole dispatch or draw.
    Id,
    /// What the stage before passed on.
    Input,
    Group,
    LocalIndex,
    LocalId(usize),
    GlobalId(usize),
    SubgroupLane,
}

impl Expression {
    pub fn constant(ty: Type, bits: u64) -> Self {
        Kind::Constant(bits & ty.ones()).of(ty, [])
    }

    pub fn word(number: u32) -> Self {
        Self::constant(Type::U32, number.into())
    }

    pub fn float(ty: Type, number: f64) -> Self {
        Self::constant(ty, ty.encode(number))
    }

    pub fn builtin(builtin: Builtin) -> Self {
        Kind::Builtin(builtin).of(Type::U32, [])
    }

    pub fn binary(self, op: Op, other: Self) -> Self {
        Kind::Core(op).of(self.ty, [self, other])
    }

    pub fn by_constant(self, op: Op, bits: u64) -> Self {
        let constant = Self::constant(self.ty, bits);
        self.binary(op, constant)
    }

    pub fn visit(&self, visitor: &mut impl FnMut(&Expression)) {
        visitor(self);
        self.operands.iter().for_each(|operand| operand.visit(visitor));
    }
}

/// Visits each statement, nested ones included.
pub fn visit_block(block: &[Statement], visitor: &mut impl FnMut(&Statement)) {
    for statement in block {
        visitor(statement);
        statement.blocks.iter().for_each(|block| visit_block(block, visitor));
    }
}

impl Program {
    /// Whether any statement or expression names each memory.
    pub fn used_memories(&self) -> Vec<bool> {
        let mut used = vec![false; self.setup.memories.len()];
        let mark_reads = |expression: &Expression, used: &mut [bool]| {
            expression.visit(&mut |part| {
                if let Kind::Load(memory) | Kind::Length(memory) = part.kind {
                    used[memory] = true;
                }
            })
        };
        for function in &self.functions {
            mark_reads(&function.result, &mut used);
            visit_block(&function.body, &mut |statement| {
                if let Action::Store(memory) | Action::Atomic { memory, .. } = statement.action {
                    used[memory] = true;
                }
                statement.operands.iter().for_each(|operand| mark_reads(operand, &mut used));
            });
        }
        used
    }
}
