//! Shrinks a failing program, one small edit at a time, for as long as it still fails.

use rspirv::spirv::GroupOperation;

use crate::program::{Action, Block, Expression, Kind, Program, Statement, visit_block};

/// Gives the smallest program found. `fails` must turn away programs whose behaviour is undefined.
pub fn reduce(mut program: Program, mut fails: impl FnMut(&Program) -> bool) -> Program {
    loop {
        let mut has_shrunk = false;
        let mut position = 0;
        loop {
            let mut candidate = program.clone();
            if !(Editor { skip: position }).program(&mut candidate) {
                break;
            }
            if candidate.functions.iter().all(|function| jumps_have_loops(&function.body)) && fails(&candidate) {
                program = candidate;
                has_shrunk = true;
            } else {
                position += 1;
            }
        }
        if !has_shrunk {
            return program;
        }
    }
}

fn jumps_have_loops(block: &[Statement]) -> bool {
    block.iter().all(|statement| match statement.action {
        Action::Break | Action::Continue => false,
        Action::Loop { .. } => true,
        _ => statement.blocks.iter().all(|block| jumps_have_loops(block)),
    })
}

/// Walks the possible edits, coarse ones first, and makes one. Each method gives whether it made it.
struct Editor {
    skip: usize,
}

impl Editor {
    fn is_due(&mut self) -> bool {
        let is_due = self.skip == 0;
        self.skip = self.skip.saturating_sub(1);
        is_due
    }

    fn program(&mut self, program: &mut Program) -> bool {
        if program.setup.groups != [1, 1] && self.is_due() {
            program.setup.groups = [1, 1];
            return true;
        }
        self.drop_helper(program)
            || program.functions.iter_mut().rev().any(|function| self.statements(&mut function.body))
            || (program.functions.iter_mut().rev())
                .any(|function| self.expression(&mut function.result) || self.operands(&mut function.body))
    }

    /// Drops the last helper once nothing calls it.
    fn drop_helper(&mut self, program: &mut Program) -> bool {
        let Some(helper) = program.functions.len().checked_sub(2) else { return false };
        let mut is_called = false;
        visit_block(&program.functions[helper + 1].body, &mut |statement| {
            is_called |= matches!(statement.action, Action::Call { function, .. } if function == helper);
        });
        let drops = !is_called && self.is_due();
        if drops {
            program.functions.remove(helper);
        }
        drops
    }

    /// Removes a statement, or puts one of its blocks in its place.
    fn statements(&mut self, block: &mut Block) -> bool {
        for index in (0..block.len()).rev() {
            let inner = block[index].blocks.iter().filter(|inner| !inner.is_empty());
            let replacement = [&Vec::new()].into_iter().chain(inner).find(|_| self.is_due()).cloned();
            if let Some(replacement) = replacement {
                block.splice(index..=index, replacement);
                return true;
            }
            if block[index].blocks.iter_mut().any(|inner| self.statements(inner)) {
                return true;
            }
        }
        false
    }

    fn operands(&mut self, block: &mut Block) -> bool {
        block.iter_mut().any(|statement| {
            // A cluster's size is part of the operation.
            let is_clustered =
                matches!(statement.action, Action::Subgroup { scan: Some(GroupOperation::ClusteredReduce), .. });
            let editable = if is_clustered { 1 } else { usize::MAX };
            statement.operands.iter_mut().take(editable).any(|operand| self.expression(operand))
                || statement.blocks.iter_mut().any(|inner| self.operands(inner))
        })
    }

    /// Replaces an expression with zero, one, or an operand of its type.
    fn expression(&mut self, expression: &mut Expression) -> bool {
        if let Kind::Constant(_) = expression.kind {
            return false;
        }
        let ty = expression.ty;
        let constants = [0, if ty.is_float() { ty.encode(1.0) } else { 1 }].map(|bits| Expression::constant(ty, bits));
        let operands = expression.operands.iter().filter(|operand| operand.ty == ty);
        if let Some(replacement) = constants.iter().chain(operands).find(|_| self.is_due()).cloned() {
            *expression = replacement;
            return true;
        }
        expression.operands.iter_mut().any(|operand| self.expression(operand))
    }
}
