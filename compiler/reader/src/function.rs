//! Puts a function together, line by line.

use crate::operation;
use crate::words::{Result, closed_by, constant, expected, from_debug, index, items, number, split};
use scoria_ir::*;
use std::collections::{BTreeMap, HashMap};

/// A construct whose closing brace has not been read. Its merge label stands after that brace.
struct OpenConstruct {
    kind: Kind,
    /// The regions that have ended.
    arms: Vec<Region>,
    /// The region that it stands in.
    outer: Region,
}

#[derive(Default)]
pub struct Reader {
    function: Option<Function>,
    has_ended: bool,
    line: usize,
    region: Region,
    open: Vec<OpenConstruct>,
    values: BTreeMap<Value, Def>,
    labels: BTreeMap<Label, LabelDef>,
    /// The number of each constant. Until all values are known, they count down from the highest that there is.
    constants: HashMap<(Type, u64), Value>,
    /// Each jump's target, with its line.
    targets: Vec<(usize, Label)>,
}

impl Reader {
    pub fn read_line(&mut self, line: usize, text: &str) -> Result<()> {
        self.line = line;
        let (keyword, rest) = text.split_once(' ').unwrap_or((text, ""));
        match keyword {
            _ if self.has_ended => return Err(expected("nothing after the function", text)),
            "function" if self.function.is_none() => self.function = Some(header(rest)?),
            _ if self.function.is_none() => return Err(expected("`function`", text)),
            "}" => self.close(rest)?,
            _ if self.region.exit.is_some() => return Err(expected("`}` after a jump", text)),
            "block" if rest == "{" => self.begin(Kind::Block),
            "if" => {
                let condition = self.operand(closed_by(rest, "{")?)?;
                self.begin(Kind::If(condition));
            }
            "loop" => {
                let (head, initial) = split(rest, "from (")?;
                let args = self.operands(closed_by(initial, ") {")?)?;
                let target = self.define_label(head, true)?;
                self.begin(Kind::Loop(Jump { target, args }));
            }
            "jump" => {
                let (target, args) = split(rest, "(")?;
                let target = label(target)?;
                self.targets.push((line, target));
                self.region.exit = Some(Jump { target, args: self.operands(closed_by(args, ")")?)? });
            }
            _ if keyword.ends_with(':') => self.instruction(text)?,
            _ => self.function.iter_mut().try_for_each(|function| declare(function, text))?,
        }
        Ok(())
    }

    fn begin(&mut self, kind: Kind) {
        self.open.push(OpenConstruct { kind, arms: Vec::new(), outer: std::mem::take(&mut self.region) });
    }

    /// Ends a region. `rest` follows its brace.
    fn close(&mut self, rest: &str) -> Result<()> {
        let Some(mut open) = self.open.pop() else {
            self.has_ended = true;
            return if rest.is_empty() { Ok(()) } else { Err(expected("nothing after the function", rest)) };
        };
        open.arms.push(std::mem::take(&mut self.region));
        if matches!(open.kind, Kind::If(_)) && open.arms.len() == 1 {
            self.open.push(open);
            return if rest == "else {" { Ok(()) } else { Err(expected("`else {`", rest)) };
        }
        let construct =
            Construct { kind: open.kind, regions: open.arms.into(), merge: self.define_label(rest, false)? };
        self.region = open.outer;
        self.region.nodes.push(Node::Construct(Box::new(construct)));
        Ok(())
    }

    fn instruction(&mut self, text: &str) -> Result<()> {
        let (result, operation) = split(text, "=")?;
        let (op, arguments) = operation::parse(operation)?;
        let function = self.function.as_ref().expect("the header has been read");
        let is_declared = match op {
            Op::Declare(local) | Op::Get(local) | Op::Set(local) => function.locals.is_valid(local),
            Op::Table(index) => (index as usize) < function.tables.len(),
            Op::Report(index) => (index as usize) < function.messages.len(),
            _ => true,
        };
        if !is_declared {
            return Err(format!("{op:?} refers to something that is not declared"));
        }
        if let Op::Suspend(_, target) = op {
            self.targets.push((self.line, target));
        }
        let args = self.operands(arguments)?;
        let value = self.define_value(result, op, args)?;
        self.region.nodes.push(Node::Inst(value));
        Ok(())
    }

    /// From text such as `v3: I32`.
    fn define_value(&mut self, text: &str, op: Op, args: Values) -> Result<Value> {
        let (name, ty) = split(text, ":")?;
        let value = index("v", name).map(Value::from_u32).ok_or_else(|| expected("a value", name))?;
        let earlier = self.values.insert(value, Def { op, ty: from_debug("a type", ty)?, args });
        if earlier.is_some() { Err(format!("{value} is defined twice")) } else { Ok(value) }
    }

    /// From text such as `l2(v3: I32) team 4`.
    fn define_label(&mut self, text: &str, is_head: bool) -> Result<Label> {
        let (name, rest) = split(text, "(")?;
        let (params, team) = split(rest, ")")?;
        let label = label(name)?;
        let team = match team.strip_prefix("team ") {
            Some(groups) if is_head => Some(number(groups)?),
            None if team.is_empty() => None,
            _ => return Err(expected("nothing after the parameters", team)),
        };
        let params = items(params).map(|param| self.define_value(param, Op::Param(label), Values::new()));
        let def = LabelDef { params: params.collect::<Result<_>>()?, is_head, team };
        let is_taken = label == Function::EXIT || self.labels.insert(label, def).is_some();
        if is_taken { Err(format!("{label} is defined twice")) } else { Ok(label) }
    }

    fn operands(&mut self, list: &str) -> Result<Values> {
        items(list).map(|text| self.operand(text)).collect()
    }

    fn operand(&mut self, text: &str) -> Result<Value> {
        if let Some(value) = index("v", text).map(Value::from_u32) {
            return if self.values.contains_key(&value) { Ok(value) } else { Err(format!("{value} is not defined")) };
        }
        let constant = constant(text).ok_or_else(|| expected("a value or a constant", text))?;
        let provisional = Value::from_u32(u32::MAX - 1 - self.constants.len() as u32);
        Ok(*self.constants.entry(constant).or_insert(provisional))
    }

    /// An error comes with its line.
    pub fn finish(self) -> std::result::Result<Function, (usize, String)> {
        let Reader { function, has_ended, line, region, mut values, mut labels, constants, targets, .. } = self;
        let mut function = function.filter(|_| has_ended).ok_or((line + 1, "the function is not complete".into()))?;
        labels.insert(Function::EXIT, LabelDef::default());
        if let Some((line, target)) = targets.iter().find(|(_, target)| !labels.contains_key(target)) {
            return Err((*line, format!("{target} is not defined")));
        }
        while !labels.is_empty() {
            function.labels.push(labels.remove(&function.labels.next_key()).unwrap_or_default());
        }
        while !values.is_empty() {
            let unused = Def { op: Op::Const(0), ty: Type::Void, args: Values::new() };
            function.values.push(values.remove(&function.values.next_key()).unwrap_or(unused));
        }
        function.body = region;
        place_constants(&mut function, constants);
        Ok(function)
    }
}

/// Gives the constants the numbers after those that the text uses.
fn place_constants(function: &mut Function, constants: HashMap<(Type, u64), Value>) {
    let provisional = BTreeMap::from_iter(constants.into_iter().map(|(constant, value)| (value, constant)));
    let place = |(value, (ty, bits))| (value, function.add(Op::Const(bits), ty, &[]));
    let placed: HashMap<Value, Value> = provisional.into_iter().rev().map(place).collect();
    function.replace_uses(|value| placed.get(&value).copied().unwrap_or(value));
}

fn label(name: &str) -> Result<Label> {
    index("l", name).map(Label::from_u32).ok_or_else(|| expected("a label", name))
}

/// An empty function, from text such as `lanes=4 scratch=0 {`.
fn header(text: &str) -> Result<Function> {
    let (lanes, scratch) = split(closed_by(text, "{")?, "scratch=")?;
    let lanes: u32 = number(split(lanes, "lanes=")?.1)?;
    if !lanes.is_power_of_two() || !(4..=MAX_LANES).contains(&lanes) {
        return Err(format!("a function cannot have {lanes} lanes"));
    }
    let mut function = Builder::new(lanes).finish();
    function.scratch_bytes = number(scratch)?;
    function.labels.clear();
    Ok(function)
}

/// Locals, tables and messages are each declared in the order of their numbers.
fn declare(function: &mut Function, text: &str) -> Result<()> {
    let (name, value) = text.split_once(" = ").unwrap_or((text, ""));
    let is_next = |prefix, count: usize| index(prefix, name) == Some(count as u32);
    if text == "preserves denormals" {
        function.preserves_denormals = true;
    } else if is_next("local", function.locals.len()) {
        function.locals.push(number(value)?);
    } else if is_next("table", function.tables.len()) {
        function.tables.push(from_debug("a list of words", value)?);
    } else if is_next("message", function.messages.len()) {
        function.messages.push(from_debug("a quoted text", value)?);
    } else {
        return Err(expected("an instruction, a construct, a jump or the next declaration", text));
    }
    Ok(())
}
