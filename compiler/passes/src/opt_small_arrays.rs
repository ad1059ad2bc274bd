//! Turns indexing into choices between elements, for small locals, so that they can be promoted to registers.
//!
//! In memory, an index that differs between lanes costs a gather, and every element a store.

use crate::lanes::Shapes;
use cranelift_entity::SecondaryMap;
use scoria_ir::*;

/// Choosing among this many elements costs about as much as a gather.
const MOST_CHOICES: usize = 16;
/// Choosing among this many costs about as much as any access to memory.
const FEW_CHOICES: usize = 4;
/// Larger locals would not stay in registers anyway.
const MOST_ELEMENTS: u32 = 32;

pub fn run(function: &Function) -> Option<Function> {
    if !function.uses(|op| matches!(op, Op::Declare(local) if function.locals[local] <= MOST_ELEMENTS)) {
        return None;
    }
    let shapes = Shapes::of(function);
    let mut arrays = SmallArrays { types: SecondaryMap::new(), stays: SecondaryMap::new() };
    function.body.for_each_inst(&mut |value| arrays.survey(function, &shapes, &function.values[value]));
    let has_work = arrays.types.iter().any(|(local, ty)| ty.is_some() && !arrays.stays[local]);
    has_work.then(|| function.rewrite(&mut arrays))
}

struct SmallArrays {
    types: SecondaryMap<Local, Option<Type>>,
    /// Those that are better off in memory, or whose elements differ in type.
    stays: SecondaryMap<Local, bool>,
}

/// The elements that an index can name, once it is clamped to the last as `lower_locals` does.
fn candidates(function: &Function, local: Local, index: Value) -> Vec<u32> {
    let with_constant = |value: Value, op| {
        let def = &function.values[value];
        (def.op == Op::Binary(op)).then(|| Some((def.args[0], function.constant(def.args[1])? as u32))).flatten()
    };
    // An index into an array of vectors is a multiple of their size, plus a component.
    let (scaled, component) = with_constant(index, Binary::Add).unwrap_or((index, 0));
    let stride = with_constant(scaled, Binary::Shl).map_or(1, |(_, count)| 1 << (count % 32));
    let last = function.locals[local].saturating_sub(1);
    (0..=last).filter(|&element| element % stride == component % stride || element == last).collect()
}

impl SmallArrays {
    fn survey(&mut self, function: &Function, shapes: &Shapes, def: &Def) {
        let (local, ty, most) = match def.op {
            Op::Get(local) if !shapes[def.args[0]].is_uniform() => (local, def.ty, MOST_CHOICES),
            Op::Get(local) => (local, def.ty, FEW_CHOICES),
            Op::Set(local) => (local, function.values[def.args[1]].ty, FEW_CHOICES),
            _ => return,
        };
        let index = def.args[0];
        self.stays[local] |= *self.types[local].get_or_insert(ty) != ty
            || function.locals[local] > MOST_ELEMENTS
            || function.constant(index).is_none() && candidates(function, local, index).len() > most;
    }
}

/// A tree of choices, each by one bit of the index. `elements` is in ascending order.
fn choose(b: &Builder, index: Value, elements: &[u32], get: &impl Fn(u32) -> Value) -> Value {
    let [first, .., last] = *elements else { return get(elements[0]) };
    let bit = 1u32 << (first ^ last).ilog2();
    let (clear, set) = elements.split_at(elements.partition_point(|element| element & bit == 0));
    b.select(b.eq(b.and(index, bit), bit), choose(b, index, set, get), choose(b, index, clear, get))
}

impl Rewrite for SmallArrays {
    fn inst(&mut self, copier: &mut Copier, value: Value) -> Option<Value> {
        let b = copier.b;
        let source = copier.source;
        let def = &source.values[value];
        let (Op::Get(old) | Op::Set(old)) = def.op else { return None };
        let ty = self.types[old].filter(|_| !self.stays[old] && source.constant(def.args[0]).is_none())?;
        let local = copier.local(old);
        let elements = candidates(source, old, def.args[0]);
        let index = b.umin(copier.value(def.args[0]), *elements.last()?);
        let get = |element| b.get_element(local, ty, element);
        if let Op::Get(_) = def.op {
            return Some(choose(b, index, &elements, &get));
        }
        for element in elements {
            b.set_element(local, element, b.select(b.eq(index, element), copier.value(def.args[1]), get(element)));
        }
        Some(b.zero(Type::Void))
    }
}
