//! Keeps a large function that is called often as a function, since inlining it would multiply the shader's size.
//!
//! A subroutine takes and returns words. Variables that it reaches, through a parameter or as private globals, are
//! copied in and out, and so are the stage's values that it asks for. A function or a call for which that would not be
//! the same as inlining is inlined after all.

use super::layout::Layout;
use super::module::{Id, Module};
use super::place::{Place, Root};
use super::translator::{Form, Item, Translator};
use super::types::Ty;
use rspirv::spirv::Op as Instruction;
use rustc_hash::{FxHashMap, FxHashSet};
use scoria_ir::{Builder, Callee, Function, Local, Op, Result, StageOp, Type, Value, Values};
use std::rc::Rc;

/// A function of fewer instructions costs less than calling it.
const SMALLEST: u64 = 256;
/// A function stays one if its further copies would add this many instructions.
const DUPLICATION: u64 = 30_000;
/// What a call of a subroutine counts as, in instructions.
const CALL_SIZE: u64 = 64;
/// Bounds the depth of calls at run time, each of which takes some of the thread's stack.
const MOST_SUBROUTINES: usize = 256;
const MOST_WORDS: usize = u8::MAX as usize;

#[derive(Default)]
pub struct Subroutines {
    /// The functions that are worth a call, each with its signature once it has been translated.
    planned: FxHashMap<Id, Option<Rc<Signature>>>,
    pub functions: Vec<Function>,
    /// The size of those functions together.
    pub operations: usize,
}

/// The words that go in are those of the arguments, the globals and the stage's values. Those that come back are the
/// result's, the pointer arguments' and the globals'.
struct Signature {
    callee: Callee,
    /// For each parameter, the ID of its type or of the type that it points to, and whether it is a pointer.
    parameters: Vec<(Id, bool)>,
    result: Id,
    globals: Vec<Id>,
    stage_values: Vec<(StageOp, Type)>,
}

fn callees<'a>(module: &'a Module, function: Id) -> impl Iterator<Item = Id> + 'a {
    let calls =
        module.functions.get(&function).into_iter().flatten().filter(|inst| inst.op == Instruction::FunctionCall);
    calls.filter_map(|call| call.words.at(2).ok())
}

/// The functions that `root` reaches, each after those that it calls.
fn bottom_up(module: &Module, root: Id) -> Vec<Id> {
    let mut order = Vec::new();
    let mut seen = FxHashSet::from_iter([root]);
    let mut path = vec![(root, callees(module, root))];
    while let Some((function, rest)) = path.last_mut() {
        match rest.find(|&callee| seen.insert(callee)) {
            Some(callee) => path.push((callee, callees(module, callee))),
            None => {
                order.push(*function);
                path.pop();
            }
        }
    }
    order
}

impl Subroutines {
    pub fn plan(&mut self, module: &Module, entry_point: Id) {
        let order = bottom_up(module, entry_point);
        let mut copies = FxHashMap::from_iter([(entry_point, 1u64)]);
        for &function in order.iter().rev() {
            let own = copies[&function];
            for callee in callees(module, function) {
                let count = copies.entry(callee).or_default();
                *count = count.saturating_add(own);
            }
        }
        let mut sizes = FxHashMap::default();
        for function in order {
            let own = module.functions.get(&function).map_or(0, Vec::len) as u64;
            let size = callees(module, function)
                .filter_map(|callee| sizes.get(&callee).copied())
                .fold(own, u64::saturating_add);
            let stays = size >= SMALLEST && size.saturating_mul(copies[&function] - 1) >= DUPLICATION;
            if stays {
                self.planned.insert(function, None);
            }
            sizes.insert(function, if stays { CALL_SIZE } else { size });
        }
    }
}

fn to_words(b: &Builder, value: Value) -> Values {
    match b.type_of(value) {
        Type::Bool => Values::from_slice(&[b.select(value, 1, 0)]),
        Type::I64 | Type::F64 => Values::from_slice(&[b.low_half(b.bits(value)), b.high_half(b.bits(value))]),
        _ => Values::from_slice(&[b.bits(value)]),
    }
}

fn from_words(b: &Builder, ty: Type, next: &mut impl FnMut(&Builder) -> Value) -> Value {
    match ty {
        Type::Bool => b.ne(next(b), 0),
        Type::I64 | Type::F64 => b.bitcast(ty, b.join_halves(next(b), next(b))),
        _ => b.bitcast(ty, next(b)),
    }
}

/// The variable that an item points into, if its contents can be copied as words.
fn copied_place(item: &Item) -> Option<(&Rc<Place>, Local)> {
    let Form::Pointer(place) = &item.form else { return None };
    let Root::Local(local) = place.root else { return None };
    (!place.ty.holds_pointers && place.ty.scalars as usize <= MOST_WORDS).then_some((place, local))
}

/// The entry of [`Signature::parameters`] for an argument, if it can be passed as words.
fn parameter_of(argument: &Item) -> Option<(Id, bool)> {
    match &argument.form {
        Form::Data(_) if !argument.ty.holds_pointers => Some((argument.ty.id, false)),
        _ => copied_place(argument).map(|(place, _)| (place.ty.id, true)),
    }
}

impl Translator<'_> {
    /// Gives the result of the call, or `None` if it is to be inlined.
    pub fn call_subroutine(&mut self, function: Id, arguments: &[Item], result: &Rc<Ty>) -> Result<Option<Item>> {
        let Some(known) = self.subroutines.planned.get(&function).cloned() else { return Ok(None) };
        let Some(parameters) = arguments.iter().map(parameter_of).collect::<Option<Vec<_>>>() else { return Ok(None) };
        let signature = match known {
            Some(signature) => signature,
            None => {
                self.subroutines.planned.remove(&function);
                let Some(signature) = self.outline(function, parameters.clone(), result)? else { return Ok(None) };
                self.subroutines.planned.insert(function, Some(signature.clone()));
                signature
            }
        };
        let mut passed = arguments.to_vec();
        passed.extend(signature.globals.iter().map(|global| self.globals[global].clone()));
        let mut locals = FxHashSet::default();
        let aliases = !passed.iter().filter_map(copied_place).all(|(_, local)| locals.insert(local));
        if aliases || signature.parameters != parameters || signature.result != result.id {
            return Ok(None);
        }

        let b = self.b;
        let mut values = Values::new();
        for item in &passed {
            match &item.form {
                Form::Pointer(place) => values.extend(self.load(place)?),
                Form::Data(data) => values.extend_from_slice(data),
                _ => {}
            }
        }
        values.extend(signature.stage_values.iter().map(|&(op, ty)| self.stage_op(op, ty, &[])));
        let words: Values = values.into_iter().flat_map(|value| to_words(b, value)).collect();
        let call = b.emit(Op::Call(signature.callee), Type::Void, &words);

        let mut parts = 0..;
        let mut next = |b: &Builder| b.part(call, parts.next().unwrap_or_default(), Type::I32);
        let returned = self.read_words(result, &mut next)?;
        for (place, _) in passed.iter().filter_map(copied_place) {
            self.store(place, &self.read_words(&place.ty, &mut next)?)?;
        }
        self.unflatten(result.clone(), returned).map(Some)
    }

    fn read_words(&self, ty: &Ty, next: &mut impl FnMut(&Builder) -> Value) -> Result<Values> {
        Ok(self.ir_types(ty)?.into_iter().map(|ty| from_words(self.b, ty, next)).collect())
    }

    /// The private variables that a function may reach, or `None` if one of them cannot be copied.
    fn reached_globals(&self, function: Id) -> Result<Option<Vec<Id>>> {
        let is_variable = |id: &Id| matches!(self.globals.get(id), Some(Item { form: Form::Pointer(place), .. }) if matches!(place.root, Root::Local(_) | Root::RayQueries(_)));
        let mut reached = Vec::new();
        for insts in bottom_up(self.module, function).iter().filter_map(|id| self.module.functions.get(id)) {
            self.budget.spend(insts.len() / 8)?;
            // A literal that happens to equal such an ID costs only a needless copy.
            reached.extend(insts.iter().flat_map(|inst| inst.words.0).copied().filter(is_variable));
        }
        reached.sort_unstable();
        reached.dedup();
        Ok(reached.iter().all(|id| copied_place(&self.globals[id]).is_some()).then_some(reached))
    }

    /// Translates a function on its own, or gives `None` if it cannot be a subroutine.
    fn outline(&mut self, function: Id, parameters: Vec<(Id, bool)>, result: &Ty) -> Result<Option<Rc<Signature>>> {
        let Some(globals) = self.reached_globals(function)?.filter(|_| !result.holds_pointers) else { return Ok(None) };
        let b = Builder::new(self.b.lanes());
        let mut inner = Translator::new(&b, self.module, self.source, self.options);
        inner.callers = self.callers.clone();
        inner.nesting = self.nesting;
        self.exchange_shared_state(&mut inner);
        let counts = inner.subroutine_body(function, &parameters, &globals, result.id);
        self.exchange_shared_state(&mut inner);
        drop(inner);
        let [mut words_in, words_out] = counts?;

        let mut stage_values = Vec::new();
        let mut needs_its_stage = false;
        let body = b.finish().replace(|b, def| match def.op {
            Op::Stage(StageOp::Parameter(_) | StageOp::SetResult(_)) => None,
            Op::Stage(op @ (StageOp::System(_) | StageOp::IsHelper)) => {
                stage_values.push((op, def.ty));
                Some(from_words(b, def.ty, &mut |b| parameter(b, &mut words_in)))
            }
            op => {
                needs_its_stage |= matches!(op, Op::Stage(_) | Op::Barrier);
                None
            }
        });
        let index = self.subroutines.functions.len();
        if needs_its_stage || words_in.max(words_out) > MOST_WORDS || index == MOST_SUBROUTINES {
            return Ok(None);
        }
        let writes = body.uses(|op| {
            op.writes_resources() || matches!(op, Op::Store(_) | Op::Atomic(..) | Op::Fence(_) | Op::Report(_))
        });
        let callee = Callee { index: index as u16, results: words_out as u8, writes };
        self.subroutines.operations += body.values.len();
        self.subroutines.functions.push(body);
        Ok(Some(Rc::new(Signature { callee, parameters, result: result.id, globals, stage_values })))
    }

    /// What belongs to the whole shader goes with the translator that is at work.
    fn exchange_shared_state(&mut self, other: &mut Translator) {
        std::mem::swap(&mut self.info, &mut other.info);
        std::mem::swap(&mut self.budget, &mut other.budget);
        std::mem::swap(&mut self.workgroup, &mut other.workgroup);
        std::mem::swap(&mut self.subroutines, &mut other.subroutines);
    }

    /// Gives how many words it takes, and how many it returns.
    fn subroutine_body(
        &mut self,
        function: Id,
        parameters: &[(Id, bool)],
        globals: &[Id],
        result: Id,
    ) -> Result<[usize; 2]> {
        self.declare_globals()?;
        let b = self.b;
        let mut words_in = 0;
        let mut next = |b: &Builder| parameter(b, &mut words_in);
        let mut arguments = Vec::new();
        let mut places = Vec::new();
        for &(ty, is_pointer) in parameters {
            let ty = self.ty(ty)?.clone();
            let values = self.read_words(&ty, &mut next)?;
            arguments.push(if is_pointer {
                let root = Root::Local(b.local(ty.scalars));
                let place = Rc::new(Place { root, ty: ty.clone(), offset: b.int(0), layout: Layout::Scalars });
                self.store(&place, &values)?;
                places.push(place.clone());
                Item { ty, form: Form::Pointer(place) }
            } else {
                self.unflatten(ty, values)?
            });
        }
        for &global in globals {
            let place = self.place(global)?;
            self.store(&place, &self.read_words(&place.ty, &mut next)?)?;
            places.push(place);
        }

        let result = self.ty(result)?.clone();
        let mut values = match self.call(function, arguments, Some(result.clone()))? {
            Some(item) => self.flatten_item(&item, &result)?,
            None => self.zeroes(&result)?,
        };
        for place in places {
            values.extend(self.load(&place)?);
        }
        let words: Values = values.into_iter().flat_map(|value| to_words(b, value)).collect();
        for (index, &word) in words.iter().enumerate() {
            self.stage_op(StageOp::SetResult(index as u8), Type::Void, &[word]);
        }
        Ok([words_in, words.len()])
    }
}

/// The next word that a subroutine takes.
fn parameter(b: &Builder, taken: &mut usize) -> Value {
    *taken += 1;
    b.emit(Op::Stage(StageOp::Parameter((*taken - 1) as u8)), Type::I32, &[])
}
