//! Builds functions, and optimises as it goes: it folds, numbers values and hoists them out of loops.

mod arithmetic;
mod control;
mod memory;

pub use arithmetic::Operand;
pub use memory::{Field, Pointer, Var};

use super::*;
use cranelift_entity::SecondaryMap;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::cell::RefCell;
use std::hash::BuildHasher;

/// Builds one [`Function`]. Its methods take `&self`, so that calls nest like expressions.
///
/// A value may be used wherever its definition dominates, even after its region has ended: `opt_ssa` carries it there.
/// What is built after a jump, up to the end of the region, is dropped.
pub struct Builder {
    state: RefCell<BuilderState>,
}

struct BuilderState {
    function: Function,
    /// The regions under construction, outermost first.
    open: Vec<OpenRegion>,
    /// For each region ever opened, its index in `open` while it is there.
    depths: Vec<Option<usize>>,
    /// The indices in `open` of the bodies of loops.
    loops: Vec<usize>,
    /// Those of the arms that seldom run.
    rare_arms: Vec<usize>,
    facts: SecondaryMap<Value, Facts>,
    /// The latest value of each definition that may be shared. It holds no copy of them, so that it stays in the cache.
    numbered: HashTable<Value>,
    reached: SecondaryMap<Label, bool>,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    /// Indexes `BuilderState::depths`.
    region: u32,
    /// No lane's bits, as an unsigned number, are above this.
    max: u64,
    /// This many low bits are zero in every lane.
    zero_bits: u32,
}

struct OpenRegion {
    id: u32,
    region: Region,
    reachable: bool,
    /// The construct that this region will join; none for the function's body.
    construct: Option<Construct>,
}

impl Builder {
    pub fn new(lanes: u32) -> Builder {
        let mut labels = PrimaryMap::new();
        labels.push(LabelDef::default());
        let function = Function {
            lanes,
            values: PrimaryMap::new(),
            labels,
            locals: PrimaryMap::new(),
            messages: Vec::new(),
            tables: Vec::new(),
            scratch_bytes: 0,
            preserves_denormals: false,
            walks_down_pixels: false,
            body: Region::default(),
        };
        let state = BuilderState {
            function,
            open: vec![OpenRegion { id: 0, region: Region::default(), reachable: true, construct: None }],
            depths: vec![Some(0)],
            loops: Vec::new(),
            rare_arms: Vec::new(),
            facts: SecondaryMap::new(),
            numbered: HashTable::new(),
            reached: SecondaryMap::new(),
        };
        Builder { state: RefCell::new(state) }
    }

    /// A builder for a new version of `source`, which keeps its lanes and its scratch memory.
    pub fn replacing(source: &Function) -> Builder {
        let builder = Builder::new(source.lanes);
        {
            let mut state = builder.state.borrow_mut();
            state.function.scratch_bytes = source.scratch_bytes;
            state.function.preserves_denormals = source.preserves_denormals;
            state.function.walks_down_pixels = source.walks_down_pixels;
            state.numbered = HashTable::with_capacity(source.values.len());
            state.function.values.reserve(source.values.len());
        }
        builder
    }

    pub fn finish(self) -> Function {
        self.jump(Function::EXIT, &[]);
        let mut state = self.state.into_inner();
        assert_eq!(state.open.len(), 1, "a construct is still open");
        state.function.body = state.open.remove(0).region;
        state.function
    }

    /// Makes the whole function keep denormal floats, which is slower.
    pub fn preserve_denormals(&self) {
        self.state.borrow_mut().function.preserves_denormals = true;
    }

    /// Sets [`Function::walks_down_pixels`].
    pub fn walk_down_pixels(&self) {
        self.state.borrow_mut().function.walks_down_pixels = true;
    }

    pub fn lanes(&self) -> u32 {
        self.state.borrow().function.lanes
    }

    /// The number of values made so far.
    pub fn size(&self) -> usize {
        self.state.borrow().function.values.len()
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.state.borrow().function.values[value].ty
    }

    pub fn op_of(&self, value: Value) -> Op {
        self.state.borrow().function.values[value].op
    }

    /// An argument of the instruction that defines `value`.
    pub fn arg_of(&self, value: Value, index: usize) -> Value {
        self.state.borrow().function.values[value].args[index]
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        self.state.borrow().function.constant(value)
    }

    /// A bound on the bits of `value`, as an unsigned number, in every lane.
    pub fn max_of(&self, value: Value) -> u64 {
        self.state.borrow().facts[value].max
    }

    pub fn zero_bits_of(&self, value: Value) -> u32 {
        self.state.borrow().facts[value].zero_bits
    }

    pub fn constant(&self, ty: Type, bits: u64) -> Value {
        let bits = bits & ty.ones();
        self.state.borrow_mut().place(Def { op: Op::Const(bits), ty, args: Values::new() }, bits, bits.trailing_zeros())
    }

    /// Adds an instruction, or finds something simpler with the same result.
    pub fn emit(&self, op: Op, ty: Type, args: &[Value]) -> Value {
        fold::simplify(self, op, ty, args).unwrap_or_else(|| {
            let max = range::max(self, op, ty, args);
            let zero_bits = range::zero_bits(self, op, args);
            self.state.borrow_mut().place(Def { op, ty, args: Values::from_slice(args) }, max, zero_bits)
        })
    }

    /// Logs `message` the first time that any lane gets here.
    pub fn report(&self, message: String) {
        let index = {
            let messages = &mut self.state.borrow_mut().function.messages;
            messages.push(message);
            messages.len() - 1
        };
        self.emit(Op::Report(index as u32), Type::Void, &[]);
    }
}

impl BuilderState {
    fn place(&mut self, def: Def, max: u64, zero_bits: u32) -> Value {
        let effect = def.op.effect();
        let value = self.function.values.next_key();
        if effect <= Effect::Stable {
            let defs = &self.function.values;
            let hash = |def: &Def| FxBuildHasher.hash_one(def);
            let entry = self.numbered.entry(hash(&def), |&other| defs[other] == def, |&other| hash(&defs[other]));
            let latest = entry.or_insert(value).into_mut();
            if *latest != value && self.depths[self.facts[*latest].region as usize].is_some() {
                return *latest;
            }
            *latest = value;
        }
        let is_constant = matches!(def.op, Op::Const(_));
        let reachable = self.current().reachable;
        let depth = match effect {
            _ if is_constant => 0,
            Effect::Pure if reachable => self.hoisted_depth(&def.args),
            _ => self.open.len() - 1,
        };
        if def.op == Op::Rare {
            self.rare_arms.push(depth);
        }
        self.function.values.push(def);
        self.facts[value] = Facts { region: self.open[depth].id, max, zero_bits };
        if reachable && !is_constant {
            self.open[depth].region.nodes.push(Node::Inst(value));
        }
        value
    }

    fn depth_of(&self, value: Value) -> Option<usize> {
        self.depths[self.facts[value].region as usize]
    }

    /// The region just outside the outermost loop that none of `args` is defined in, but not outside a rare arm.
    fn hoisted_depth(&self, args: &[Value]) -> usize {
        let innermost = self.open.len() - 1;
        let needed = args.iter().map(|&arg| self.depth_of(arg).unwrap_or(innermost)).max().unwrap_or(0);
        let needed = needed.max(self.rare_arms.last().copied().unwrap_or(0));
        self.loops.get(self.loops.partition_point(|&body| body <= needed)).map_or(innermost, |body| body - 1)
    }

    fn current(&mut self) -> &mut OpenRegion {
        self.open.last_mut().expect("the function's body stays open")
    }
}
