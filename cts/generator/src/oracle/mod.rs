//! Interprets a program, and refuses one whose behaviour is undefined. It shares no code with the driver.
//!
//! The invocations of a workgroup run in lock step, so that each barrier holds by itself. A draw is one workgroup.

mod arithmetic;
mod expression;
mod memory;
mod subgroup;

use std::mem;

use rspirv::spirv::{GroupOperation, Op};

use crate::program::{Action, Builtin, Expression, Function, Kind, Passing, Program, Statement};
use crate::setup::Stage;
use memory::{Access, Memories, Visit};
use subgroup::Member;

/// The bits of a scalar, or `None` where Vulkan allows several results.
pub type Value = Option<u64>;

/// The error says what is undefined.
type Outcome<T> = Result<T, &'static str>;

/// Bounds the time that one program takes.
const MOST_STEPS: usize = 1_000_000;

fn require(holds: bool, otherwise: &'static str) -> Outcome<()> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// The result of each invocation, and then the contents of each output memory.
pub fn predict(program: &Program, subgroup_size: u32) -> Outcome<Vec<Vec<Value>>> {
    let setup = &program.setup;
    let main = program.functions.last().expect("a program has a main function");
    // Outside compute shaders the members of a subgroup are unknown, so only uniform values are shared there.
    let subgroup_size = if setup.stage == Stage::Compute { subgroup_size } else { 1 };
    let mut group = Workgroup { program, subgroup_size, memories: Memories::new(setup), number: 0, phase: 0, steps: 0 };
    let mut results = Vec::new();
    for number in 0..setup.groups[0] * setup.groups[1] {
        group.number = number;
        group.memories.start_workgroup();
        let invocations = (0..setup.group_size()).map(|index| Invocation::new(index, main)).collect();
        let mut finished = vec![Some(0); setup.group_size() as usize];
        for invocation in group.function(main, invocations)? {
            finished[invocation.index as usize] = invocation.returned;
        }
        results.extend(finished);
    }
    Ok([results].into_iter().chain(group.memories.outputs()).collect())
}

/// An invocation's state in one function.
struct Invocation {
    index: u32,
    variables: Vec<Value>,
    returned: Value,
}

impl Invocation {
    fn new(index: u32, function: &Function) -> Self {
        Self { index, variables: vec![Some(0); function.variables.len()], returned: None }
    }
}

/// The invocations that have jumped, and wait for the others.
#[derive(Default)]
struct Waiting {
    broken: Vec<Invocation>,
    continued: Vec<Invocation>,
    returned: Vec<Invocation>,
}

struct Workgroup<'a> {
    program: &'a Program,
    subgroup_size: u32,
    memories: Memories<'a>,
    number: u32,
    phase: u32,
    steps: usize,
}

impl Workgroup<'_> {
    /// Gives the invocations that were not discarded.
    fn function(&mut self, function: &Function, invocations: Vec<Invocation>) -> Outcome<Vec<Invocation>> {
        let mut waiting = Waiting::default();
        let at_end = self.block(&function.body, invocations, &mut waiting)?;
        self.leave(&function.result, at_end, &mut waiting)?;
        Ok(waiting.returned)
    }

    fn leave(&mut self, result: &Expression, active: Vec<Invocation>, waiting: &mut Waiting) -> Outcome<()> {
        for mut invocation in active {
            invocation.returned = self.evaluate(result, &invocation)?;
            waiting.returned.push(invocation);
        }
        Ok(())
    }

    /// Gives the invocations that reach the end.
    fn block(
        &mut self,
        block: &[Statement],
        mut active: Vec<Invocation>,
        waiting: &mut Waiting,
    ) -> Outcome<Vec<Invocation>> {
        for statement in block {
            require(self.steps < MOST_STEPS, "too many steps")?;
            if !active.is_empty() {
                self.statement(statement, &mut active, waiting)?;
            }
        }
        Ok(active)
    }

    fn statement(&mut self, statement: &Statement, active: &mut Vec<Invocation>, waiting: &mut Waiting) -> Outcome<()> {
        let Statement { action, operands, blocks } = statement;
        match *action {
            Action::Assign(variable) => {
                for invocation in active {
                    invocation.variables[variable] = self.evaluate(&operands[0], invocation)?;
                }
            }
            Action::Store(memory) => {
                for invocation in active {
                    let index = self.known(&operands[0], invocation)?;
                    let value = self.evaluate(&operands[1], invocation)?;
                    if let Some(element) = self.element(memory, index, Access::Write, invocation)? {
                        *element = value;
                    }
                }
            }
            Action::Atomic { op, memory, result } => {
                active.iter_mut().try_for_each(|invocation| self.atomic(op, memory, result, operands, invocation))?
            }
            Action::Subgroup { op, scan, result } => self.subgroups(op, scan, result, operands, active)?,
            Action::Call { function, result } => self.call(function, result, operands, active)?,
            Action::If => {
                let arms = self.split(active, 2, &operands[0], |_, condition| usize::from(condition == 0))?;
                for (block, arm) in blocks.iter().zip(arms) {
                    active.extend(self.block(block, arm, waiting)?);
                }
            }
            Action::Switch { first, ref falls_through } => {
                let case = |_: &Invocation, selector: u64| {
                    ((selector as u32).wrapping_sub(first) as usize).min(blocks.len() - 1)
                };
                let mut falling = Vec::new();
                for (index, mut arm) in self.split(active, blocks.len(), &operands[0], case)?.into_iter().enumerate() {
                    arm.append(&mut falling);
                    let at_end = self.block(&blocks[index], arm, waiting)?;
                    if falls_through.get(index) == Some(&true) { falling = at_end } else { active.extend(at_end) }
                }
            }
            Action::Loop { counter, tests_first } => self.repeat(statement, counter, tests_first, active, waiting)?,
            Action::Break => waiting.broken.append(active),
            Action::Continue => waiting.continued.append(active),
            Action::Return => self.leave(&operands[0], mem::take(active), waiting)?,
            Action::Discard => active.clear(),
            Action::Barrier => {
                require(active.len() == self.program.setup.group_size() as usize, "a barrier that some miss")?;
                self.phase += 1;
            }
        }
        Ok(())
    }

    /// Moves each invocation to the arm that `choose` picks from the selector's value.
    fn split(
        &mut self,
        active: &mut Vec<Invocation>,
        count: usize,
        selector: &Expression,
        choose: impl Fn(&Invocation, u64) -> usize,
    ) -> Outcome<Vec<Vec<Invocation>>> {
        let mut arms: Vec<_> = (0..count).map(|_| Vec::new()).collect();
        for invocation in active.drain(..) {
            arms[choose(&invocation, self.known(selector, &invocation)?)].push(invocation);
        }
        Ok(arms)
    }

    fn repeat(
        &mut self,
        statement: &Statement,
        counter: usize,
        tests_first: bool,
        active: &mut Vec<Invocation>,
        waiting: &mut Waiting,
    ) -> Outcome<()> {
        let mut inner = Waiting::default();
        for iteration in 0.. {
            require(self.steps < MOST_STEPS, "too many steps")?;
            active.iter_mut().for_each(|invocation| invocation.variables[counter] = Some(iteration));
            if tests_first || iteration > 0 {
                let mut arms = self.split(active, 2, &statement.operands[0], |_, limit| (iteration >= limit).into())?;
                active.append(&mut arms[0]);
                inner.broken.append(&mut arms[1]);
            }
            *active = self.block(&statement.blocks[0], mem::take(active), &mut inner)?;
            active.append(&mut inner.continued);
            if active.is_empty() {
                break;
            }
        }
        *active = inner.broken;
        waiting.returned.append(&mut inner.returned);
        Ok(())
    }

    fn call(
        &mut self,
        function: usize,
        result: usize,
        arguments: &[Expression],
        active: &mut Vec<Invocation>,
    ) -> Outcome<()> {
        let function = &self.program.functions[function];
        let mut callees = Vec::new();
        active.sort_by_key(|caller| caller.index);
        for caller in active.iter() {
            let mut callee = Invocation::new(caller.index, function);
            for (parameter, argument) in arguments.iter().enumerate() {
                let value = self.evaluate(argument, caller)?;
                if function.parameters[parameter] != Passing::Out {
                    callee.variables[parameter] = value;
                }
            }
            callees.push(callee);
        }
        let mut callees = self.function(function, callees)?;
        callees.sort_by_key(|callee| callee.index);
        active.retain(|caller| callees.binary_search_by_key(&caller.index, |callee| callee.index).is_ok());
        for (caller, callee) in active.iter_mut().zip(callees) {
            for (parameter, argument) in arguments.iter().enumerate() {
                if let (Passing::Out | Passing::InOut, Kind::Variable(variable)) =
                    (function.parameters[parameter], argument.kind)
                {
                    caller.variables[variable] = callee.variables[parameter];
                }
            }
            caller.variables[result] = callee.returned;
        }
        Ok(())
    }

    fn element(
        &mut self,
        memory: usize,
        index: u64,
        access: Access,
        invocation: &Invocation,
    ) -> Outcome<Option<&mut Value>> {
        let invocation = self.builtin(Builtin::Id, invocation.index);
        self.memories.access(memory, index, Visit { access, invocation, group: self.number, phase: self.phase })
    }

    fn atomic(
        &mut self,
        op: Op,
        memory: usize,
        result: Option<usize>,
        operands: &[Expression],
        invocation: &mut Invocation,
    ) -> Outcome<()> {
        let values = operands.iter().map(|operand| self.known(operand, invocation)).collect::<Outcome<Vec<_>>>()?;
        let mut access = Access::Accumulate(op);
        if result.is_some() || matches!(op, Op::AtomicExchange | Op::AtomicCompareExchange) {
            self.element(memory, values[0], Access::Read, invocation)?.ok_or("an atomic's result out of range")?;
            access = Access::Write;
        }
        let Some(element) = self.element(memory, values[0], access, invocation)? else { return Ok(()) };
        let old = element.ok_or("an atomic on an unpredictable value")?;
        if values.get(2).is_none_or(|&comparator| comparator == old) {
            *element = Some(arithmetic::combine(op, operands[1].ty, old, values[1]));
        }
        if let Some(result) = result {
            invocation.variables[result] = Some(old);
        }
        Ok(())
    }

    fn subgroups(
        &mut self,
        op: Op,
        scan: Option<GroupOperation>,
        result: usize,
        operands: &[Expression],
        active: &mut [Invocation],
    ) -> Outcome<()> {
        let size = self.subgroup_size;
        active.sort_by_key(|invocation| invocation.index);
        for invocations in active.chunk_by_mut(|a, b| a.index / size == b.index / size) {
            let mut members = Vec::new();
            for invocation in invocations.iter() {
                let value = self.known(&operands[0], invocation)?;
                let second = operands.get(1).map_or(Ok(0), |second| self.known(second, invocation))?;
                members.push(Member { lane: (invocation.index % size).into(), value, second });
            }
            for (invocation, own) in invocations.iter_mut().zip(&members) {
                invocation.variables[result] = Some(subgroup::result(op, scan, operands[0].ty, own, &members)?);
            }
        }
        Ok(())
    }
}
