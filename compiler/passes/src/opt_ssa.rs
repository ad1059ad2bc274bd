//! Turns locals into SSA values, where every index is constant, and carries values that are used after their region
//! out through labels. Both become slots, and each label gets a parameter for the slots that are set inside it.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use scoria_ir::*;

pub fn run(function: &Function) -> Function {
    let mut survey = Survey::new(function);
    survey.find_escapes(&function.body, &mut EntitySet::new());
    survey.find_writes(&function.body);
    let current = vec![None; survey.slots.len()];
    function.rewrite(&mut Promote { survey, current })
}

/// Whether some local could be promoted.
pub fn has_work(function: &Function) -> bool {
    let indexed = dynamically_indexed(function);
    function.uses(|op| matches!(op, Op::Declare(local) if !indexed.contains(local)))
}

fn dynamically_indexed(function: &Function) -> EntitySet<Local> {
    let mut indexed = EntitySet::new();
    function.body.for_each_inst(&mut |value| {
        let def = &function.values[value];
        if let Op::Get(local) | Op::Set(local) = def.op
            && function.constant(def.args[0]).is_none()
        {
            indexed.insert(local);
        }
    });
    indexed
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum LocalElement {
    Element(Local, u64, Type),
    Escaping(Value),
}

struct Survey<'a> {
    function: &'a Function,
    indexed: EntitySet<Local>,
    escaping: EntitySet<Value>,
    slots: Vec<LocalElement>,
    numbers: FxHashMap<LocalElement, usize>,
    elements: SecondaryMap<Local, Vec<usize>>,
    /// The slots that a jump to each label passes.
    passed: SecondaryMap<Label, Vec<usize>>,
}

impl<'a> Survey<'a> {
    fn new(function: &'a Function) -> Self {
        Survey {
            function,
            indexed: dynamically_indexed(function),
            escaping: EntitySet::new(),
            slots: Vec::new(),
            numbers: FxHashMap::default(),
            elements: SecondaryMap::new(),
            passed: SecondaryMap::new(),
        }
    }

    fn find_escapes(&mut self, region: &Region, ended: &mut EntitySet<Value>) {
        for node in &region.nodes {
            match node {
                Node::Inst(value) => self.note_uses(&self.function.values[*value].args, ended),
                Node::Construct(construct) => {
                    self.note_uses(construct.operands(), ended);
                    construct.regions.iter().for_each(|region| self.find_escapes(region, ended));
                    self.function.head_params(construct).iter().for_each(|&param| _ = ended.insert(param));
                }
            }
        }
        region.exit.iter().for_each(|jump| self.note_uses(&jump.args, ended));
        region.nodes.iter().flat_map(|node| self.function.results(node)).for_each(|&value| _ = ended.insert(value));
    }

    fn note_uses(&mut self, values: &[Value], ended: &EntitySet<Value>) {
        values.iter().filter(|&&value| ended.contains(value)).for_each(|&value| _ = self.escaping.insert(value));
    }

    fn number(&mut self, slot: LocalElement) -> usize {
        *self.numbers.entry(slot).or_insert_with(|| {
            if let LocalElement::Element(local, ..) = slot {
                self.elements[local].push(self.slots.len());
            }
            self.slots.push(slot);
            self.slots.len() - 1
        })
    }

    /// The element that a `Get` or a `Set` of a promoted local refers to.
    fn element(&self, def: &Def) -> Option<LocalElement> {
        let (local, ty) = match def.op {
            Op::Get(local) => (local, def.ty),
            Op::Set(local) => (local, self.function.values[def.args[1]].ty),
            _ => return None,
        };
        let index = self.function.constant(def.args[0]).filter(|_| !self.indexed.contains(local))?;
        Some(LocalElement::Element(local, index, ty))
    }

    fn note_definitions(&mut self, values: &[Value], written: &mut Vec<usize>) {
        for &value in values {
            if self.escaping.contains(value) {
                written.push(self.number(LocalElement::Escaping(value)));
            }
        }
    }

    /// The slots that are set in the region and outlive it.
    fn find_writes(&mut self, region: &Region) -> Vec<usize> {
        let function = self.function;
        let mut written = Vec::new();
        let mut declared = Vec::new();
        for node in &region.nodes {
            match node {
                Node::Inst(value) => match (function.values[*value].op, self.element(&function.values[*value])) {
                    (Op::Declare(local), _) => declared.push(local),
                    (Op::Set(_), Some(element)) => written.push(self.number(element)),
                    _ => {}
                },
                Node::Construct(construct) => {
                    let mut inside: Vec<_> = construct.regions.iter().flat_map(|arm| self.find_writes(arm)).collect();
                    self.note_definitions(function.head_params(construct), &mut inside);
                    inside.sort_unstable();
                    inside.dedup();
                    if let Some(entry) = construct.entry() {
                        let is_element = |&slot: &usize| matches!(self.slots[slot], LocalElement::Element(..));
                        self.passed[entry.target] = inside.iter().copied().filter(is_element).collect();
                    }
                    written.extend(&inside);
                    self.passed[construct.merge] = inside;
                }
            }
            self.note_definitions(function.results(node), &mut written);
        }
        declared.sort_unstable();
        written.retain(
            |&slot| !matches!(self.slots[slot], LocalElement::Element(local, ..) if declared.binary_search(&local).is_ok()),
        );
        written
    }

    fn type_of(&self, slot: usize) -> Type {
        match self.slots[slot] {
            LocalElement::Element(_, _, ty) => ty,
            LocalElement::Escaping(value) => self.function.values[value].ty,
        }
    }
}

struct Promote<'a> {
    survey: Survey<'a>,
    /// What each slot holds; zero if nothing.
    current: Vec<Option<Value>>,
}

impl Promote<'_> {
    fn read(&self, b: &Builder, slot: usize) -> Value {
        self.current[slot].unwrap_or_else(|| b.zero(self.survey.type_of(slot)))
    }

    fn passed_values(&self, b: &Builder, label: Label) -> Values {
        self.survey.passed[label].iter().map(|&slot| self.read(b, slot)).collect()
    }

    fn receive(&mut self, copier: &mut Copier, label: Label, values: &[Value]) {
        for (&slot, &value) in self.survey.passed[label].iter().zip(values) {
            self.current[slot] = Some(value);
            if let LocalElement::Escaping(old) = self.survey.slots[slot] {
                copier.bind(&[old], &[value]);
            }
        }
    }

    fn define(&mut self, old: Value, new: Value) {
        if self.survey.escaping.contains(old) {
            self.current[self.survey.numbers[&LocalElement::Escaping(old)]] = Some(new);
        }
    }

    fn define_params(&mut self, copier: &mut Copier, params: &[Value]) {
        params.iter().for_each(|&param| self.define(param, copier.value(param)));
    }
}

impl Rewrite for Promote<'_> {
    fn inst(&mut self, copier: &mut Copier, value: Value) -> Option<Value> {
        let b = copier.b;
        let def = &copier.source.values[value];
        let slot = self.survey.element(def).map(|element| self.survey.numbers.get(&element).copied());
        let new = match (def.op, slot) {
            (Op::Declare(local), _) if !self.survey.indexed.contains(local) => {
                self.survey.elements[local].iter().for_each(|&slot| self.current[slot] = None);
                b.zero(Type::Void)
            }
            (Op::Set(_), Some(Some(slot))) => *self.current[slot].insert(copier.value(def.args[1])),
            (_, Some(Some(slot))) => self.read(b, slot),
            (_, Some(None)) => b.zero(def.ty),
            (_, None) => copier.inst(value),
        };
        self.define(value, new);
        Some(new)
    }

    fn construct(&mut self, copier: &mut Copier, construct: &Construct) {
        let b = copier.b;
        let source = copier.source;
        let merge = construct.merge;
        let types: Vec<Type> = self.survey.passed[merge].iter().map(|&slot| self.survey.type_of(slot)).collect();
        let before: Vec<_> = self.survey.passed[merge].iter().map(|&slot| self.current[slot]).collect();
        let head = construct.entry().map(|entry| entry.target);
        let initial = head.map(|head| self.passed_values(b, head)).unwrap_or_default();
        let carried = copier.begin(construct, &types, &initial);
        if let Some(head) = head {
            self.receive(copier, head, &carried);
            self.define_params(copier, source.params(head));
        }
        for (index, region) in construct.regions.iter().enumerate() {
            if index > 0 {
                b.begin_else();
                self.survey.passed[merge].iter().zip(&before).for_each(|(&slot, &value)| self.current[slot] = value);
            }
            copier.region(region, self);
        }
        let results = copier.end(construct);
        self.receive(copier, merge, &results);
        self.define_params(copier, source.params(merge));
    }

    fn jump(&mut self, copier: &mut Copier, jump: &Jump) {
        let mut args = copier.values(&jump.args);
        args.extend(self.passed_values(copier.b, jump.target));
        copier.b.jump(copier.label(jump.target), &args);
    }
}
