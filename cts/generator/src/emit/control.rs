//! Functions, statements and structured control flow, with variables either in memory or as SSA values.

use std::collections::HashMap;

use rspirv::dr::Operand;
use rspirv::spirv::{FunctionControl, LoopControl, MemorySemantics, Op, Scope, SelectionControl, StorageClass, Word};

use super::Emitter;
use crate::program::{Action, Expression, Function, Kind, Passing, Statement, visit_block};
use crate::setup::Type;

/// The function that is being written.
#[derive(Default)]
pub struct Frame {
    types: Vec<Type>,
    /// The value of each variable in SSA form, and otherwise its pointer.
    variables: Vec<Word>,
    /// The variables that are copied out through a parameter on return.
    results: Vec<(usize, Word)>,
    /// The open block. There is none after a jump.
    label: Option<Word>,
    /// The edges to each label: where they come from, and the variables there.
    edges: HashMap<Word, Vec<(Word, Vec<Word>)>>,
    /// The targets of `break` and `continue`, for each open loop.
    loops: Vec<[Word; 2]>,
}

impl Emitter<'_> {
    pub(super) fn function(&mut self, function: &Function) {
        let parameter_type = |(passing, &ty): (&Passing, &Type)| match passing {
            Passing::In => self.ty(ty),
            _ => self.pointer_type(StorageClass::Function, ty),
        };
        let parameter_types: Vec<_> = function.parameters.iter().zip(&function.variables).map(parameter_type).collect();
        let result_type = self.ty(function.result.ty);
        let signature = self.builder.type_function(result_type, parameter_types.clone());
        let id =
            self.builder.begin_function(result_type, None, FunctionControl::NONE, signature).expect("none is open");
        self.function_ids.push(id);
        let parameter = |type_id| self.builder.function_parameter(type_id).expect("a function is open");
        let parameters: Vec<_> = parameter_types.into_iter().map(parameter).collect();
        let label = self.builder.begin_block(None).ok();
        self.frame = Frame { types: function.variables.clone(), label, ..Frame::default() };

        for (variable, &ty) in function.variables.iter().enumerate() {
            let passing = function.parameters.get(variable);
            let first = match passing {
                Some(Passing::In) => parameters[variable],
                Some(Passing::InOut) => self.scalar(Op::Load, ty, &[parameters[variable]]),
                _ => self.constant(ty, 0),
            };
            let is_reference = matches!(passing, Some(Passing::Out | Passing::InOut));
            let place = match (self.is_ssa, is_reference) {
                (true, _) => first,
                (false, true) => parameters[variable],
                (false, false) => self.local(ty),
            };
            if self.is_ssa && is_reference {
                self.frame.results.push((variable, parameters[variable]));
            }
            self.frame.variables.push(place);
            self.write(variable, first);
        }
        self.block(&function.body);
        self.block(&[Action::Return.with([function.result.clone()])]);
        self.builder.end_function().expect("a function is open");
    }

    fn local(&mut self, ty: Type) -> Word {
        let type_id = self.ty(ty);
        self.variable(StorageClass::Function, type_id, None)
    }

    pub(super) fn read(&mut self, variable: usize) -> Word {
        let place = self.frame.variables[variable];
        if self.is_ssa { place } else { self.scalar(Op::Load, self.frame.types[variable], &[place]) }
    }

    fn write(&mut self, variable: usize, value: Word) {
        if self.is_ssa {
            self.frame.variables[variable] = value;
        } else {
            self.effect(Op::Store, &[self.frame.variables[variable], value]);
        }
    }

    /// Ends the open block with a terminator that leads to `targets`.
    fn terminate(&mut self, op: Op, operands: Vec<Operand>, targets: &[Word]) {
        let Some(from) = self.frame.label.take() else { return };
        self.append(op, None, operands);
        self.builder.select_block(None).expect("no block can always be selected");
        for &target in targets {
            self.frame.edges.entry(target).or_default().push((from, self.frame.variables.clone()));
        }
    }

    fn jump(&mut self, target: Word) {
        self.terminate(Op::Branch, super::ids(&[target]), &[target]);
    }

    fn branch(&mut self, condition: Word, targets: [Word; 2]) {
        self.terminate(Op::BranchConditional, super::ids(&[condition, targets[0], targets[1]]), &targets);
    }

    fn open(&mut self, label: Word) {
        self.frame.label = self.builder.begin_block(Some(label)).ok();
    }

    /// Opens a block that only earlier blocks lead to, with a phi for each variable that they disagree on.
    fn join(&mut self, label: Word) {
        self.open(label);
        let Some(edges) = self.frame.edges.remove(&label) else {
            return self.terminate(Op::Unreachable, Vec::new(), &[]);
        };
        for (variable, &first) in edges[0].1.iter().enumerate() {
            let incoming: Vec<_> = edges.iter().flat_map(|(from, variables)| [variables[variable], *from]).collect();
            let agree = edges.iter().all(|(_, variables)| variables[variable] == first);
            self.frame.variables[variable] =
                if agree { first } else { self.scalar(Op::Phi, self.frame.types[variable], &incoming) };
        }
    }

    fn block(&mut self, block: &[Statement]) {
        for statement in block {
            if self.frame.label.is_some() {
                self.statement(statement);
            }
        }
    }

    fn statement(&mut self, statement: &Statement) {
        if let Action::Loop { counter, tests_first } = statement.action {
            return self.repeat(statement, counter, tests_first);
        }
        let operands = self.expressions(&statement.operands);
        match statement.action {
            Action::Assign(variable) => self.write(variable, operands[0]),
            Action::Store(memory) => self.store(memory, operands[0], operands[1]),
            Action::Atomic { op, memory, result } => {
                let old = self.atomic(op, memory, &operands);
                result.into_iter().for_each(|result| self.write(result, old));
            }
            Action::Subgroup { op, scan, result } => {
                let value = self.subgroup(op, scan, self.frame.types[result], &operands);
                self.write(result, value);
            }
            Action::Call { function, result } => self.call(function, result, &statement.operands, operands),
            Action::Break | Action::Continue => {
                let [merge, next] = *self.frame.loops.last().expect("a loop is open");
                self.jump(if statement.action == Action::Break { merge } else { next });
            }
            Action::Return => {
                for (variable, pointer) in self.frame.results.clone() {
                    self.effect(Op::Store, &[pointer, self.frame.variables[variable]]);
                }
                self.terminate(Op::ReturnValue, super::ids(&operands), &[]);
            }
            Action::Discard => self.terminate(Op::Kill, Vec::new(), &[]),
            Action::Barrier => {
                let semantics = MemorySemantics::ACQUIRE_RELEASE
                    | MemorySemantics::WORKGROUP_MEMORY
                    | MemorySemantics::UNIFORM_MEMORY;
                let scope = self.word(Scope::Workgroup as u32);
                let semantics = self.word(semantics.bits());
                self.effect(Op::ControlBarrier, &[scope, scope, semantics]);
            }
            _ => self.select(statement, operands[0]),
        }
    }

    fn call(&mut self, function: usize, result: usize, arguments: &[Expression], mut values: Vec<Word>) {
        let mut copied_back = Vec::new();
        for ((passing, argument), value) in self.functions[function].parameters.iter().zip(arguments).zip(&mut values) {
            if *passing != Passing::In {
                let temporary = self.local(argument.ty);
                self.effect(Op::Store, &[temporary, *value]);
                *value = temporary;
                if let Kind::Variable(variable) = argument.kind {
                    copied_back.push((variable, temporary));
                }
            }
        }
        values.insert(0, self.function_ids[function]);
        let returned = self.scalar(Op::FunctionCall, self.frame.types[result], &values);
        for (variable, temporary) in copied_back {
            let value = self.scalar(Op::Load, self.frame.types[variable], &[temporary]);
            self.write(variable, value);
        }
        self.write(result, returned);
    }

    /// An `if` or a `switch`.
    fn select(&mut self, statement: &Statement, selector: Word) {
        let merge = self.builder.id();
        let mut labels: Vec<_> = statement.blocks.iter().map(|_| self.builder.id()).collect();
        let last = labels.len() - 1;
        if statement.blocks[last].is_empty() {
            labels[last] = merge;
        }
        self.builder.selection_merge(merge, SelectionControl::NONE).expect("a block is open");
        let mut falling: &[bool] = &[];
        if let Action::Switch { first, falls_through } = &statement.action {
            falling = falls_through;
            let mut operands = super::ids(&[selector, labels[last]]);
            for (case, &label) in (*first..).zip(&labels[..last]) {
                operands.extend([Operand::LiteralBit32(case), Operand::IdRef(label)]);
            }
            self.terminate(Op::Switch, operands, &labels);
        } else {
            self.branch(selector, [labels[0], labels[1]]);
        }
        for (index, block) in statement.blocks.iter().enumerate().filter(|&(index, _)| labels[index] != merge) {
            self.join(labels[index]);
            self.block(block);
            self.jump(if falling.get(index) == Some(&true) { labels[index + 1] } else { merge });
        }
        self.join(merge);
    }

    fn repeat(&mut self, statement: &Statement, counter: usize, tests_first: bool) {
        let [header, test, body, next, merge] = [(); 5].map(|()| self.builder.id());
        let zero = self.word(0);
        self.write(counter, zero);
        let before = self.frame.label.expect("a block is open");
        self.jump(header);

        self.open(header);
        let header_index = self.builder.selected_block().expect("a block is open");
        let carried = if self.is_ssa { assigned_variables(statement) } else { Vec::new() };
        for &variable in &carried {
            let entering = self.frame.variables[variable];
            self.frame.variables[variable] = self.scalar(Op::Phi, self.frame.types[variable], &[entering, before]);
        }
        let at_header = self.frame.variables.clone();
        self.builder.loop_merge(merge, next, LoopControl::NONE, []).expect("a block is open");
        if tests_first {
            self.jump(test);
            self.join(test);
            self.test_counter(counter, &statement.operands[0], [body, merge]);
        } else {
            self.jump(body);
        }

        self.join(body);
        self.frame.loops.push([merge, next]);
        self.block(&statement.blocks[0]);
        self.frame.loops.pop();
        self.jump(next);

        if self.frame.edges.contains_key(&next) {
            self.join(next);
            let count = self.read(counter);
            let count = self.by_constant(Op::IAdd, count, 1);
            self.write(counter, count);
            if !tests_first {
                self.test_counter(counter, &statement.operands[0], [header, merge]);
            }
        } else {
            // A continue target that is never reached must still lead to the header.
            self.open(next);
            self.frame.variables = at_header;
        }
        self.jump(header);
        let function = self.builder.module_mut().functions.last_mut().expect("a function is open");
        for (phi, &variable) in function.blocks[header_index].instructions.iter_mut().zip(&carried) {
            phi.operands.extend(super::ids(&[self.frame.variables[variable], next]));
        }
        self.join(merge);
    }

    fn test_counter(&mut self, counter: usize, limit: &Expression, targets: [Word; 2]) {
        let count = self.read(counter);
        let limit = self.expression(limit);
        let goes_on = self.scalar(Op::ULessThan, Type::Bool, &[count, limit]);
        self.branch(goes_on, targets);
    }
}

fn assigned_variables(statement: &Statement) -> Vec<usize> {
    let mut assigned = Vec::new();
    visit_block(std::slice::from_ref(statement), &mut |inner| match inner.action {
        Action::Assign(variable)
        | Action::Loop { counter: variable, .. }
        | Action::Subgroup { result: variable, .. }
        | Action::Atomic { result: Some(variable), .. } => assigned.push(variable),
        Action::Call { result, .. } => {
            assigned.push(result);
            for argument in &inner.operands {
                if let Kind::Variable(variable) = argument.kind {
                    assigned.push(variable);
                }
            }
        }
        _ => {}
    });
    assigned.sort_unstable();
    assigned.dedup();
    assigned
}
