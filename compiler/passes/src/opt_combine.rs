//! Combines loads, and stores, of neighbouring elements. They then share one bounds check, and records that lie a
//! stride apart are read whole and transposed.

use crate::lanes::Shapes;
use rustc_hash::FxHashMap;
use scoria_ir::*;

const LONGEST: i64 = MAX_ACCESS_BYTES as i64;
/// The most bytes between two elements of a load that differs by lane, since each lane reads those too.
const WIDEST_GAP: i64 = 8;

pub fn run(function: &Function) -> Option<Function> {
    let mut plan = Plan { function, shapes: Shapes::of(function), members: FxHashMap::default(), runs: Vec::new() };
    function.body.for_each_region(&mut |region| plan.region(region));
    (!plan.runs.is_empty()).then(|| function.rewrite(&mut plan))
}

/// What accesses must share to be combined.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct AccessKey {
    op: Op,
    base: Value,
    /// The offset, less its constant.
    variable: Option<Value>,
    limit: Value,
}

#[derive(Clone, Copy)]
struct CombinedAccess {
    value: Value,
    constant: i32,
    position: usize,
}

struct Run {
    key: AccessKey,
    /// In ascending order of address.
    members: Vec<CombinedAccess>,
    loaded: Option<Value>,
}

struct Plan<'a> {
    function: &'a Function,
    shapes: Shapes,
    /// The run of each combined access, and its element there.
    members: FxHashMap<Value, (usize, usize)>,
    runs: Vec<Run>,
}

impl Plan<'_> {
    fn region(&mut self, region: &Region) {
        let mut unchanging: FxHashMap<AccessKey, Vec<CombinedAccess>> = FxHashMap::default();
        let mut ordered: Vec<(AccessKey, Vec<CombinedAccess>)> = Vec::new();
        for (position, node) in region.nodes.iter().enumerate() {
            let (effect, candidate) = match node {
                Node::Inst(value) => (self.order_effect(*value), self.candidate(*value, position)),
                Node::Construct(_) => (Effect::Writes, None),
            };
            // What is loaded before a barrier and needed after it would have to be saved, which costs more than loading.
            if matches!(node, Node::Inst(value) if self.function.values[*value].op == Op::Barrier) {
                unchanging.drain().for_each(|(key, members)| self.form_runs(key, members));
            }
            if effect <= Effect::Stable {
                candidate.into_iter().for_each(|(key, member)| unchanging.entry(key).or_default().push(member));
                continue;
            }
            // Loads pass loads, and a store passes only stores to other elements of its own record.
            let passes = |(key, members): &(AccessKey, Vec<CombinedAccess>)| match (key.op, candidate) {
                (Op::Load(_), _) => effect == Effect::Reads,
                (_, Some((own, member))) => {
                    *key == own && members.iter().all(|other| other.constant != member.constant)
                }
                _ => false,
            };
            if !ordered.iter().all(passes) {
                ordered.drain(..).for_each(|(key, members)| self.form_runs(key, members));
            }
            if let Some((key, member)) = candidate {
                match ordered.iter_mut().find(|(other, _)| *other == key) {
                    Some((_, members)) => members.push(member),
                    None => ordered.push((key, vec![member])),
                }
            }
        }
        unchanging.into_iter().chain(ordered).for_each(|(key, members)| self.form_runs(key, members));
    }

    /// How an instruction constrains the order of memory accesses.
    fn order_effect(&self, value: Value) -> Effect {
        match self.function.values[value].op {
            Op::Any | Op::Ballot | Op::WhenActive => Effect::Pure,
            op => op.effect(),
        }
    }

    fn candidate(&self, value: Value, position: usize) -> Option<(AccessKey, CombinedAccess)> {
        let def = &self.function.values[value];
        let (Op::Load(access) | Op::Store(access)) = def.op else { return None };
        let is_uniform = def.args[..3].iter().all(|&arg| self.shapes[arg].is_scalar());
        if is_uniform
            && (access.bounds != Bounds::Checked || access.memory == Memory::Owned || matches!(def.op, Op::Store(_)))
        {
            return None;
        }
        let offset = &self.function.values[def.args[1]];
        let (variable, constant) = match offset.op {
            Op::Const(constant) => (None, constant),
            Op::Binary(Binary::Add) if let Some(constant) = self.function.constant(offset.args[1]) => {
                (Some(offset.args[0]), constant)
            }
            _ => (Some(def.args[1]), 0),
        };
        let key = AccessKey { op: def.op, base: def.args[0], variable, limit: def.args[2] };
        Some((key, CombinedAccess { value, constant: constant as i32, position }))
    }

    fn form_runs(&mut self, key: AccessKey, mut members: Vec<CombinedAccess>) {
        let (Op::Load(access) | Op::Store(access)) = key.op else { return };
        let is_load = matches!(key.op, Op::Load(_));
        let is_uniform = is_load && self.shapes[members[0].value].is_scalar();
        let bytes = i64::from(access.bytes);
        let widest_gap = if is_uniform { LONGEST } else { WIDEST_GAP };
        members.sort_by_key(|member| member.constant);
        let mut rest = &members[..];
        while let Some(first) = rest.first() {
            let fits = |(index, member): (usize, &CombinedAccess)| {
                let distance_from = |other: &CombinedAccess| i64::from(member.constant) - i64::from(other.constant);
                let distance = distance_from(first);
                let step = distance_from(&rest[index.saturating_sub(1)]);
                // A load may span elements that nobody wants, but a store may not.
                let is_near = step <= bytes + if is_load { widest_gap } else { 0 };
                (is_near && distance % bytes == 0 && distance + bytes <= LONGEST).then_some((distance / bytes) as usize)
            };
            let elements: Vec<usize> = rest.iter().enumerate().map_while(fits).collect();
            let run;
            (run, rest) = rest.split_at(elements.len());
            if elements.last() > Some(&0) {
                self.members.extend(run.iter().zip(elements).map(|(member, at)| (member.value, (self.runs.len(), at))));
                self.runs.push(Run { key, members: run.to_vec(), loaded: None });
            }
        }
    }
}

impl Rewrite for Plan<'_> {
    fn inst(&mut self, copier: &mut Copier, value: Value) -> Option<Value> {
        let b = copier.b;
        let source = copier.source;
        let &(run, element) = self.members.get(&value)?;
        let Run { key, members, loaded } = &mut self.runs[run];
        let count = self.members[&members.last()?.value].1 + 1;
        let op = key.op.with_access(Access { count: count as u8, ..key.op.access()? });
        let variable = key.variable.map_or(b.int(0), |variable| copier.value(variable));
        let mut args = vec![copier.value(key.base), b.add(variable, members[0].constant), copier.value(key.limit)];
        if let Op::Load(_) = op {
            let loaded = *loaded.get_or_insert_with(|| b.emit(op, Type::Void, &args));
            return Some(b.part(loaded, element, source.values[value].ty));
        }
        if members.iter().max_by_key(|member| member.position)?.value != value {
            return Some(b.zero(Type::Void));
        }
        args.extend(members.iter().map(|member| copier.value(source.values[member.value].args[3])));
        Some(b.emit(op, Type::Void, &args))
    }
}
