//! Statements and control flow.

use rspirv::spirv::{GroupOperation, Op};

use super::{Class, Flow, Generator, Variable};
use crate::program::{Action, Block, Builtin, Expression, Kind, Passing, Statement};
use crate::setup::{Stage, Type};

/// No loop's counter goes past this.
pub const MOST_ITERATIONS: u32 = 7;
const DEEPEST: usize = 4;

impl Generator {
    /// Appends a statement, or a few that belong together.
    pub(super) fn statement(&mut self, block: &mut Block) {
        self.scope.budget = self.scope.budget.saturating_sub(1);
        let may_nest = self.features.control_flow && self.scope.depth < DEEPEST;
        let may_wait = self.features.barriers && self.scope.flow == Flow::Uniform;
        let alone = |statement: Option<Statement>| statement.map(|statement| vec![statement]);
        let depth = self.rng.u32(1..4);
        loop {
            let written = match self.rng.u32(..32) {
                0..=4 => alone(Some(self.assignment(depth))),
                5..=9 => self.stores(depth),
                10..=12 if may_nest => alone(Some(self.branch())),
                13..=15 if may_nest => alone(Some(self.repetition())),
                16 if may_nest => alone(Some(self.switch())),
                17..=19 if self.features.control_flow => alone(self.guarded_jump()),
                20..=22 => alone(self.call()),
                23..=24 => alone(self.atomic()),
                25..=27 if self.features.subgroups && self.scope.flow <= Flow::Branched => alone(Some(self.subgroup())),
                28 if may_wait => alone(Some(Action::Barrier.with([]))),
                29 if may_wait => self.exchange(),
                30..=31 if self.features.inexact && self.scope.is_main => alone(self.inexact_assignment(depth)),
                _ => None,
            };
            if let Some(statements) = written {
                return block.extend(statements);
            }
        }
    }

    fn block(&mut self, flow: Flow) -> Block {
        let outer = self.scope.flow;
        self.scope.flow = if flow > outer { flow } else { outer };
        self.scope.depth += 1;
        let mut block = Vec::new();
        self.statement(&mut block);
        while self.scope.budget > 0 && self.rng.bool() {
            self.statement(&mut block);
        }
        self.scope.depth -= 1;
        self.scope.flow = outer;
        block
    }

    /// Statements to stand between two barriers, so that none may jump past the second.
    pub(super) fn block_without_jumps(&mut self) -> Block {
        if self.rng.bool() {
            return Vec::new();
        }
        let outer = self.scope.loop_flow.take();
        let block = self.block(Flow::Branched);
        self.scope.loop_flow = outer;
        block
    }

    /// A variable that may take a value of this class here. It is mostly one that exists.
    pub(super) fn target(&mut self, ty: Type, class: Class) -> usize {
        let fits = |variable: &Variable| variable.ty == ty && variable.class == class && !variable.is_counter;
        let fitting: Vec<_> = (0..self.scope.variables.len()).filter(|&at| fits(&self.scope.variables[at])).collect();
        match self.rng.choice(fitting) {
            Some(variable) if !self.one_in(5) => variable,
            _ => self.declare(ty, class),
        }
    }

    fn assignment(&mut self, depth: u32) -> Statement {
        let ty = if self.one_in(12) { Type::Bool } else { self.number_type() };
        let class = if self.scope.flow == Flow::Uniform && self.one_in(4) { Class::Uniform } else { Class::Varying };
        let mut value = self.expression(ty, class, depth);
        let variable = self.target(ty, class);
        if ty != Type::Bool && self.rng.bool() {
            let op = if ty.is_float() { Op::FAdd } else { self.pick(&[Op::IAdd, Op::BitwiseXor]) };
            value = Kind::Variable(variable).of(ty, []).binary(op, value);
        }
        Action::Assign(variable).with([value])
    }

    fn inexact_assignment(&mut self, depth: u32) -> Option<Statement> {
        let ty = self.pick_type(Type::is_float)?;
        let value = self.expression(ty, Class::Inexact, depth);
        let variable = self.target(ty, Class::Inexact);
        let sum = Kind::Contractible(Op::FAdd).of(ty, [Kind::Variable(variable).of(ty, []), value]);
        Some(Action::Assign(variable).with([sum]))
    }

    /// The class of a decision, and the flow that it leads to, which is `divergent` unless the class is uniform.
    fn decision(&mut self, divergent: Flow) -> (Class, Flow) {
        let is_uniform = self.one_in(if self.is_cooperative() { 2 } else { 3 });
        if is_uniform { (Class::Uniform, Flow::Uniform) } else { (Class::Varying, divergent) }
    }

    fn branch(&mut self) -> Statement {
        let (class, flow) = self.decision(Flow::Branched);
        let depth = self.rng.u32(1..3);
        let condition = self.expression(Type::Bool, class, depth);
        let mut arms = [self.block(flow), if self.rng.bool() { self.block(flow) } else { Vec::new() }];
        if self.one_in(4) {
            arms[self.rng.usize(..2)].extend(self.jump(flow));
        }
        Action::If.around([condition], arms)
    }

    fn guarded_jump(&mut self) -> Option<Statement> {
        let (class, flow) = self.decision(Flow::Branched);
        let jump = self.jump(flow)?;
        Some(Action::If.around([self.expression(Type::Bool, class, 1)], [vec![jump], Vec::new()]))
    }

    /// A jump from an arm with this flow, if one would leave the flow after it as it was assumed to be.
    fn jump(&mut self, flow: Flow) -> Option<Statement> {
        let is_uniform = flow == Flow::Uniform && self.scope.flow == Flow::Uniform;
        let allows = |allowed: Flow| allowed == Flow::Unknown || is_uniform;
        if self.scope.loop_flow.is_some_and(allows) && !self.one_in(6) {
            return Some(self.pick(&[Action::Break, Action::Continue]).with([]));
        }
        // An early end of the main function hides all that follows, so it is rare.
        if !allows(self.scope.return_flow) || (self.scope.is_main && !self.one_in(4)) {
            return None;
        }
        if self.setup.stage == Stage::Fragment && !self.is_cooperative() && self.rng.bool() {
            return Some(Action::Discard.with([]));
        }
        Some(Action::Return.with([self.expression(self.scope.result, Class::Varying, 1)]))
    }

    fn switch(&mut self) -> Statement {
        let (class, flow) = self.decision(Flow::Unknown);
        let cases = self.rng.usize(1..5);
        let selector = self.expression(Type::U32, class, 1).by_constant(Op::UMod, cases as u64 + 2);
        let mut blocks = Vec::new();
        for _ in 0..=cases {
            let mut block = if self.one_in(4) { Vec::new() } else { self.block(flow) };
            if self.one_in(5) {
                block.extend(self.jump(flow));
            }
            blocks.push(block);
        }
        let falls_through = (0..cases).map(|case| case + 1 < cases && self.one_in(4)).collect();
        Action::Switch { first: self.rng.u32(..2), falls_through }.around([selector], blocks)
    }

    fn repetition(&mut self) -> Statement {
        let (class, flow) = self.decision(Flow::Unknown);
        let limit = match self.rng.bool() {
            true => Expression::word(self.rng.u32(1..6)),
            false => {
                let mask = self.pick(&[3, MOST_ITERATIONS]);
                self.expression(Type::U32, class, 1).by_constant(Op::BitwiseAnd, mask.into())
            }
        };
        let flow = if self.scope.flow == Flow::Uniform { flow } else { Flow::Unknown };
        let class = if flow == Flow::Uniform { Class::Uniform } else { Class::Varying };
        let counter = self.declare(Type::U32, class);
        self.scope.variables[counter].is_counter = true;
        let outer = self.scope.loop_flow.replace(flow);
        let body = self.block(flow);
        self.scope.loop_flow = outer;
        Action::Loop { counter, tests_first: !self.one_in(4) }.around([limit], [body])
    }

    fn call(&mut self) -> Option<Statement> {
        let function = self.rng.choice(0..self.helpers.len())?;
        let (helper, needed_flow) = &self.helpers[function];
        if self.scope.flow > *needed_flow {
            return None;
        }
        let result_type = helper.result.ty;
        let parameters: Vec<_> = helper.parameters.iter().copied().zip(helper.variables.iter().copied()).collect();
        let argument = |(passing, ty)| match passing {
            Passing::In => self.expression(ty, Class::Varying, 1),
            _ => Kind::Variable(self.target(ty, Class::Varying)).of(ty, []),
        };
        let arguments: Vec<_> = parameters.into_iter().map(argument).collect();
        Some(Action::Call { function, result: self.target(result_type, Class::Varying) }.with(arguments))
    }

    fn subgroup(&mut self) -> Statement {
        use {GroupOperation::*, Op::*};
        const IDEMPOTENT: [Op; 6] = [
            GroupNonUniformUMin,
            GroupNonUniformUMax,
            GroupNonUniformSMin,
            GroupNonUniformSMax,
            GroupNonUniformBitwiseAnd,
            GroupNonUniformBitwiseOr,
        ];
        let mut ty = self.integer_type();
        let mut result_type = ty;
        let mut second = None;
        let is_compute = self.setup.stage == Stage::Compute;
        // A shuffle needs its source to be active, which it is in a whole quad.
        let has_whole_quads = self.scope.flow == Flow::Uniform && self.setup.group_size().is_multiple_of(4);
        let (op, scan) = match self.rng.u32(..10) {
            0 => (GroupNonUniformBroadcastFirst, None),
            _ if !is_compute => (self.pick(&IDEMPOTENT), Some(self.pick(&[Reduce, InclusiveScan]))),
            1 | 2 => {
                let op = self.pick(&[
                    GroupNonUniformElect,
                    GroupNonUniformAll,
                    GroupNonUniformAny,
                    GroupNonUniformAllEqual,
                    GroupNonUniformBallot,
                    GroupNonUniformBallot,
                ]);
                ty = Type::Bool;
                result_type = if op == GroupNonUniformBallot { Type::U32 } else { Type::Bool };
                (op, None)
            }
            3 if has_whole_quads => {
                second = Some(Expression::word(self.rng.u32(..3)));
                let ops = [
                    GroupNonUniformShuffleXor,
                    GroupNonUniformBroadcast,
                    GroupNonUniformQuadBroadcast,
                    GroupNonUniformQuadSwap,
                ];
                (self.pick(&ops), None)
            }
            4 | 5 if has_whole_quads => {
                // Lanes stay in aligned runs that are whole, and no longer than the smallest subgroup.
                let run = if self.setup.group_size().is_multiple_of(8) { 8 } else { 4 };
                let distance = self.expression(Type::U32, Class::Varying, 0).by_constant(BitwiseAnd, run - 1);
                second = Some(Expression::builtin(Builtin::SubgroupLane).binary(BitwiseXor, distance));
                (GroupNonUniformShuffle, None)
            }
            _ => {
                let scan = self.pick(&[Reduce, Reduce, InclusiveScan, ExclusiveScan, ClusteredReduce]);
                second = (scan == ClusteredReduce).then(|| Expression::word(1 << self.rng.u32(..4)));
                let others = [GroupNonUniformIAdd, GroupNonUniformIAdd, GroupNonUniformIMul, GroupNonUniformBitwiseXor];
                (self.pick(&[&IDEMPOTENT[..], &others].concat()), Some(scan))
            }
        };
        let class = if is_compute && !self.one_in(6) { Class::Varying } else { Class::Uniform };
        let operands: Vec<_> = [self.expression(ty, class, 1)].into_iter().chain(second).collect();
        Action::Subgroup { op, scan, result: self.target(result_type, Class::Varying) }.with(operands)
    }
}
