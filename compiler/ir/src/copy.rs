//! Copies one function into a builder. Most passes are a copy with a few changes.

use super::*;
use cranelift_entity::SecondaryMap;

/// What a pass changes while it copies.
pub trait Rewrite: Sized {
    /// Builds a replacement for an instruction, or gives `None` to have it copied.
    fn inst(&mut self, _copier: &mut Copier, _value: Value) -> Option<Value> {
        None
    }

    fn region(&mut self, copier: &mut Copier, region: &Region) {
        copier.contents(region, self);
    }

    fn construct(&mut self, copier: &mut Copier, construct: &Construct) {
        copier.construct(construct, self);
    }

    fn jump(&mut self, copier: &mut Copier, jump: &Jump) {
        copier.jump(jump);
    }
}

/// Replaces single instructions, given with arguments that belong to the new function.
struct Replace<F>(F);

impl<F: FnMut(&Builder, &Def) -> Option<Value>> Rewrite for Replace<F> {
    fn inst(&mut self, copier: &mut Copier, value: Value) -> Option<Value> {
        let def = &copier.source.values[value];
        self.0(copier.b, &Def { op: def.op, ty: def.ty, args: copier.values(&def.args) })
    }
}

pub struct Copier<'a> {
    pub source: &'a Function,
    pub b: &'a Builder,
    values: SecondaryMap<Value, Option<Value>>,
    labels: SecondaryMap<Label, Option<Label>>,
    locals: SecondaryMap<Local, Option<Local>>,
    /// The results of instructions that were replaced by one value for each part.
    parts: rustc_hash::FxHashMap<Value, Values>,
}

impl<'a> Copier<'a> {
    pub fn new(source: &'a Function, b: &'a Builder, exit: Label) -> Self {
        let mut labels = SecondaryMap::new();
        labels[Function::EXIT] = Some(exit);
        let values = SecondaryMap::with_capacity(source.values.len());
        Copier { source, b, values, labels, locals: SecondaryMap::new(), parts: Default::default() }
    }

    /// What a local of the source has become.
    pub fn local(&self, local: Local) -> Local {
        self.locals[local].expect("a local is declared before it is used")
    }

    /// What a value of the source has become.
    pub fn value(&mut self, value: Value) -> Value {
        let def = &self.source.values[value];
        *self.values[value].get_or_insert_with(|| match def.op {
            Op::Const(bits) => self.b.constant(def.ty, bits),
            _ => panic!("{value} is used before it is defined"),
        })
    }

    pub fn values(&mut self, values: &[Value]) -> Values {
        let mut copies = Values::from_slice(values);
        copies.iter_mut().for_each(|value| *value = self.value(*value));
        copies
    }

    pub fn bind(&mut self, old: &[Value], new: &[Value]) {
        old.iter().zip(new).for_each(|(&old, &new)| self.values[old] = Some(new));
    }

    /// Gives the parts of a tuple of the source, and returns what stands for the tuple itself.
    pub fn bind_parts(&mut self, tuple: Value, parts: &[Value]) -> Value {
        self.parts.insert(tuple, parts.into());
        self.b.zero(Type::Void)
    }

    pub fn label(&self, label: Label) -> Label {
        self.labels[label].expect("a jump goes to a construct around it")
    }

    pub fn bind_label(&mut self, old: Label, new: Label) {
        self.labels[old] = Some(new);
    }

    pub fn param_types(&self, label: Label) -> SmallVec<[Type; 8]> {
        self.source.params(label).iter().map(|&param| self.source.values[param].ty).collect()
    }

    pub fn region(&mut self, region: &Region, rewrite: &mut impl Rewrite) {
        rewrite.region(self, region);
    }

    pub fn contents(&mut self, region: &Region, rewrite: &mut impl Rewrite) {
        self.nodes(&region.nodes, rewrite);
        match &region.exit {
            Some(jump) if self.b.is_reachable() => rewrite.jump(self, jump),
            _ => self.b.unreachable(),
        }
    }

    pub fn nodes(&mut self, nodes: &[Node], rewrite: &mut impl Rewrite) {
        for node in nodes {
            match node {
                _ if !self.b.is_reachable() => return,
                Node::Inst(value) => {
                    let copy = rewrite.inst(self, *value).unwrap_or_else(|| self.inst(*value));
                    self.values[*value] = Some(copy);
                }
                Node::Construct(construct) => rewrite.construct(self, construct),
            }
        }
    }

    pub fn inst(&mut self, value: Value) -> Value {
        let def = &self.source.values[value];
        let op = match def.op {
            Op::Declare(old) => {
                self.locals[old] = Some(self.b.local(self.source.locals[old]));
                return self.b.zero(Type::Void);
            }
            Op::Report(index) => {
                self.b.report(self.source.messages[index as usize].clone());
                return self.b.zero(Type::Void);
            }
            Op::Table(index) => return self.b.table(&self.source.tables[index as usize]),
            Op::Part(index) if self.parts.contains_key(&def.args[0]) => {
                return self.b.bitcast(def.ty, self.parts[&def.args[0]][usize::from(index)]);
            }
            Op::Get(old) => Op::Get(self.local(old)),
            Op::Set(old) => Op::Set(self.local(old)),
            Op::Suspend(point, label) => Op::Suspend(point, self.label(label)),
            op => op,
        };
        let args = self.values(&def.args);
        self.b.emit(op, def.ty, &args)
    }

    pub fn jump(&mut self, jump: &Jump) {
        let args = self.values(&jump.args);
        self.b.jump(self.label(jump.target), &args);
    }

    pub fn construct(&mut self, construct: &Construct, rewrite: &mut impl Rewrite) {
        self.begin(construct, &[], &[]);
        for (index, region) in construct.regions.iter().enumerate() {
            if index > 0 {
                self.b.begin_else();
            }
            self.region(region, rewrite);
        }
        self.end(construct);
    }

    /// Opens a copy of `construct`, with more results, and in a loop more carried values, after its own. Returns the
    /// parameters that carry those.
    pub fn begin(&mut self, construct: &Construct, more_results: &[Type], more_carried: &[Value]) -> Values {
        let mut results = self.param_types(construct.merge);
        results.extend_from_slice(more_results);
        let mut carried = Values::new();
        let merge = match &construct.kind {
            Kind::Block => self.b.begin_block(&results),
            Kind::If(condition) => self.b.begin_if(self.value(*condition), &results),
            Kind::Loop(entry) => {
                let mut initial = self.values(&entry.args);
                initial.extend_from_slice(more_carried);
                let (head, merge) = self.b.begin_loop(&initial, &results);
                if let Some(groups) = self.source.labels[entry.target].team {
                    self.b.mark_team(head, groups);
                }
                let params = self.b.params(head);
                self.bind(self.source.params(entry.target), &params);
                self.bind_label(entry.target, head);
                carried = params[entry.args.len()..].into();
                merge
            }
        };
        self.bind_label(construct.merge, merge);
        carried
    }

    /// Closes the copy of `construct`, and returns the results beyond its own.
    pub fn end(&mut self, construct: &Construct) -> Values {
        let own = self.source.params(construct.merge);
        let results = self.b.end();
        self.bind(own, &results);
        results[own.len()..].into()
    }
}

impl Function {
    pub fn rewrite(&self, rewrite: &mut impl Rewrite) -> Function {
        let b = Builder::replacing(self);
        Copier::new(self, &b, Function::EXIT).region(&self.body, rewrite);
        b.finish()
    }

    /// A copy in which `replace` may build something else for each instruction.
    pub fn replace(&self, replace: impl FnMut(&Builder, &Def) -> Option<Value>) -> Function {
        self.rewrite(&mut Replace(replace))
    }
}

impl Builder {
    /// Builds a shader here, and goes on after it wherever it exits. `stage` builds each [`StageOp`] from its
    /// arguments, and gives its result if it has one.
    pub fn inline(&self, shader: &Function, mut stage: impl FnMut(StageOp, &[Value]) -> Option<Value>) {
        if shader.preserves_denormals {
            self.preserve_denormals();
        }
        let exit = self.begin_block(&[]);
        let mut rewrite = Replace(|b: &Builder, def: &Def| match def.op {
            Op::Stage(op) => Some(stage(op, &def.args).unwrap_or_else(|| b.zero(def.ty))),
            _ => None,
        });
        Copier::new(shader, self, exit).region(&shader.body, &mut rewrite);
        self.end();
    }
}
