//! Prints a program in a form close to GLSL.

use std::fmt::{Display, Formatter, Result};

use rspirv::spirv::Op;

use crate::program::{Action, Expression, Function, Kind, Program, Statement};
use crate::setup::Type;

const INFIX: [(Op, &str); 13] = [
    (Op::IAdd, "+"),
    (Op::ISub, "-"),
    (Op::IMul, "*"),
    (Op::UDiv, "/"),
    (Op::UMod, "%"),
    (Op::BitwiseAnd, "&"),
    (Op::BitwiseOr, "|"),
    (Op::BitwiseXor, "^"),
    (Op::ShiftLeftLogical, "<<"),
    (Op::ShiftRightLogical, ">>"),
    (Op::IEqual, "=="),
    (Op::INotEqual, "!="),
    (Op::ULessThan, "<"),
];

fn list(expressions: &[Expression]) -> String {
    expressions.iter().map(Expression::to_string).collect::<Vec<_>>().join(", ")
}

impl Display for Expression {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let Expression { kind, ty, operands } = self;
        match *kind {
            Kind::Constant(bits) if ty.is_float() => write!(f, "{ty:?}({})", ty.decode(bits)),
            Kind::Constant(bits) if *ty == Type::U32 => write!(f, "{bits}"),
            Kind::Constant(bits) => write!(f, "{ty:?}({bits})"),
            Kind::Variable(variable) => write!(f, "v{variable}"),
            Kind::Builtin(builtin) => write!(f, "{builtin:?}"),
            Kind::Load(memory) => write!(f, "m{memory}[{}]", operands[0]),
            Kind::Length(memory) => write!(f, "m{memory}.length()"),
            Kind::Core(op) => match INFIX.iter().find(|(infix, _)| *infix == op) {
                Some((_, sign)) => write!(f, "({} {sign} {})", operands[0], operands[1]),
                None if operands[0].ty != *ty && operands.len() == 1 => write!(f, "{op:?}<{ty:?}>({})", operands[0]),
                None => write!(f, "{op:?}({})", list(operands)),
            },
            Kind::Glsl(op) => write!(f, "{op:?}({})", list(operands)),
            _ => write!(f, "{kind:?}({})", list(operands)),
        }
    }
}

fn print_block(f: &mut Formatter, block: &[Statement], depth: usize) -> Result {
    let indent = "    ".repeat(depth);
    for Statement { action, operands, blocks } in block {
        let arguments = list(operands);
        let line = match action {
            Action::Assign(variable) => format!("v{variable} = {arguments};"),
            Action::Store(memory) => format!("m{memory}[{}] = {};", operands[0], operands[1]),
            Action::Atomic { op, memory, result: None } => format!("{op:?}(m{memory}, {arguments});"),
            Action::Atomic { op, memory, result: Some(result) } => {
                format!("v{result} = {op:?}(m{memory}, {arguments});")
            }
            Action::Subgroup { op, scan: None, result } => format!("v{result} = {op:?}({arguments});"),
            Action::Subgroup { op, scan: Some(scan), result } => format!("v{result} = {op:?}({scan:?}, {arguments});"),
            Action::Call { function, result } => format!("v{result} = f{function}({arguments});"),
            Action::If => format!("if ({arguments}) {{"),
            Action::Switch { .. } => format!("switch ({arguments}) {{"),
            Action::Loop { counter, tests_first } => {
                let remark = if *tests_first { "" } else { " // tests at the end" };
                format!("for (v{counter} = 0; v{counter} < {arguments}; v{counter}++) {{{remark}")
            }
            Action::Break => "break loop;".into(),
            Action::Continue => "continue;".into(),
            Action::Return => format!("return {arguments};"),
            Action::Discard => "discard;".into(),
            Action::Barrier => "barrier();".into(),
        };
        writeln!(f, "{indent}{line}")?;
        for (index, inner) in blocks.iter().enumerate() {
            match action {
                Action::If if index == 1 && !inner.is_empty() => writeln!(f, "{indent}}} else {{")?,
                Action::Switch { first, falls_through } => match falls_through.get(index) {
                    Some(true) => writeln!(f, "{indent}case {}: // falls through", *first as usize + index)?,
                    Some(false) => writeln!(f, "{indent}case {}:", *first as usize + index)?,
                    None => writeln!(f, "{indent}default:")?,
                },
                _ => {}
            }
            print_block(f, inner, depth + 1)?;
        }
        if !blocks.is_empty() {
            writeln!(f, "{indent}}}")?;
        }
    }
    Ok(())
}

fn print_function(f: &mut Formatter, name: &str, function: &Function) -> Result {
    let mut declarations = function.variables.iter().enumerate().map(|(index, ty)| format!("{ty:?} v{index}"));
    let parameters = function.parameters.iter().zip(&mut declarations);
    let parameters: Vec<_> = parameters.map(|(passing, declaration)| format!("{passing:?} {declaration}")).collect();
    writeln!(f, "{:?} {name}({}) {{", function.result.ty, parameters.join(", "))?;
    writeln!(f, "    {};", declarations.collect::<Vec<_>>().join(", "))?;
    print_block(f, &function.body, 1)?;
    writeln!(f, "    return {};\n}}", function.result)
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let setup = &self.setup;
        writeln!(f, "// {:?}, size {:?}, groups {:?}", setup.host, setup.size, setup.groups)?;
        writeln!(
            f,
            "// robust: {}, aliases declared: {}, SSA: {}",
            setup.is_robust, setup.declares_aliases, self.is_ssa
        )?;
        writeln!(f, "// word textures {:?}, colour textures {:?}", setup.word_textures, setup.color_textures)?;
        let used = self.used_memories();
        for (index, memory) in setup.memories.iter().enumerate().filter(|&(index, _)| used[index]) {
            let access = if memory.is_writable { "" } else { "readonly " };
            let alias = memory.alias_of.map(|other| format!(" // the buffer of m{other}")).unwrap_or_default();
            writeln!(f, "{access}{:?} {:?} m{index}[{}];{alias}", memory.space, memory.ty, memory.data.len())?;
        }
        let (main, helpers) = self.functions.split_last().expect("a program has a main function");
        for (index, helper) in helpers.iter().enumerate() {
            print_function(f, &format!("f{index}"), helper)?;
        }
        print_function(f, "main", main)
    }
}
