//! Lays a function out across lanes.
//!
//! In the result, every branch is uniform, masks are ordinary values, and no access needs a check that is not written
//! out. A value that is affine in the lane is represented by its first lane, until something needs the whole vector.

mod control;

mod frozen;
mod memory;
mod shape;

pub use shape::Shapes;

use crate::legalize::Capabilities;
use control::Join;
use scoria_ir::*;
use shape::LaneShape;

pub fn run(function: &Function, target: Capabilities) -> Function {
    let b = Builder::replacing(function);
    let shapes = Shapes::of(function);
    let mut layout = LaneLayout {
        b: &b,
        source: function,
        target,
        frozen: frozen::find(function, &shapes),
        shapes,
        copier: Copier::new(function, &b, Function::EXIT),
        mask: b.var(b.bool(true)),
        joins: Vec::new(),
        skip_targets: Vec::new(),
        team: None,
        records: Default::default(),
    };
    layout.block(&function.body, Function::EXIT);
    b.finish()
}

struct LaneLayout<'a> {
    b: &'a Builder,
    source: &'a Function,
    target: Capabilities,
    shapes: Shapes,
    frozen: cranelift_entity::EntitySet<Value>,
    copier: Copier<'a>,
    /// The active lanes. Code that has effects never runs without any.
    mask: Var,
    /// The open labels at which lanes wait for one another.
    joins: Vec<Join>,
    /// Where to go when no lane is left: to the end of the innermost region that others wait for.
    skip_targets: Vec<Label>,
    /// Inside a team whose groups take turns: their number, and the current one.
    team: Option<(u32, Value)>,
    /// Checked addresses of uniform records, whose elements are loaded where they are needed.
    records: rustc_hash::FxHashMap<Value, (Pointer, u32)>,
}

impl LaneLayout<'_> {
    fn active(&self) -> Value {
        self.b.get(self.mask)
    }

    /// The value in each lane, though it may still be held as a scalar.
    fn whole(&mut self, value: Value) -> Value {
        let first = self.copier.value(value);
        match self.shapes[value] {
            LaneShape::Linear { stride, by_quad, .. } if stride != 0 => self.spread_out(first, stride, by_quad),
            _ => first,
        }
    }

    fn spread_out(&self, first: Value, stride: i32, by_quad: bool) -> Value {
        let b = self.b;
        let (first, constant) = b.split_constant(first);
        let steps = b.mul(if by_quad { b.lane_in_quad() } else { b.lane_index() }, stride);
        b.add(b.add(self.b.widen(first), steps), constant)
    }

    /// The value in vectors. Saying so here lets the conversion be shared and hoisted.
    fn wide(&mut self, value: Value) -> Value {
        let whole = self.whole(value);
        if self.shapes[value].is_scalar() { self.b.widen(whole) } else { whole }
    }

    /// The value as it is represented in another shape, which must cover its own.
    fn shaped(&mut self, value: Value, shape: LaneShape) -> Value {
        match (self.shapes[value], shape) {
            (_, LaneShape::Varying) => self.wide(value),
            (LaneShape::Linear { stride, by_quad: false, .. }, LaneShape::Linear { by_quad: true, .. })
                if stride != 0 =>
            {
                self.b.add(self.copier.value(value), self.b.mul(self.b.quad_index(), stride.wrapping_mul(4)))
            }
            _ => self.copier.value(value),
        }
    }

    fn inst(&mut self, value: Value) -> Value {
        let b = self.b;
        let def = &self.source.values[value];
        let shape = self.shapes[value];
        let arg = |index: usize| def.args[index];
        match def.op {
            Op::LaneIndex | Op::LaneInQuad => b.int(0),
            Op::Load(access) => self.load(value, access),
            Op::Store(access) => self.store(def, access),
            Op::Atomic(_, access) => self.lane_by_lane(def, access),
            Op::Part(index) => match self.records.get(&arg(0)) {
                Some(&(record, bytes)) => {
                    memory::load_element(b, def.ty, bytes, b.offset(record, u32::from(index) * bytes))
                }
                None => self.copier.inst(value),
            },
            Op::Every => b.all(self.whole(arg(0))),
            Op::Any if self.shapes[arg(0)].is_uniform() => self.copier.value(arg(0)),
            Op::Any => b.any(b.and(self.active(), self.wide(arg(0)))),
            Op::Ballot => b.ballot(b.and(self.active(), self.wide(arg(0)))),
            Op::WhenActive => b.select(self.active(), self.wide(arg(0)), self.wide(arg(1))),
            Op::Permute(_) | Op::Shuffle | Op::QuadFirst if self.shapes[arg(0)].is_uniform() => {
                self.copier.value(arg(0))
            }
            Op::Permute(_) if shape.is_scalar() => self.copier.value(arg(0)),
            Op::Shuffle => b.shuffle(self.wide(arg(0)), self.whole(arg(1))),
            Op::QuadFirst if self.shapes[arg(0)] != LaneShape::Varying => self.shaped(arg(0), shape),
            // A count that all lanes share stays a scalar.
            Op::Binary(op) if op.is_shift() && shape == LaneShape::Varying => {
                b.binary(op, self.wide(arg(0)), self.whole(arg(1)))
            }
            Op::Report(_) | Op::Table(_) => self.copier.inst(value),
            op => {
                let args: Values = def.args.iter().map(|&arg| self.shaped(arg, shape)).collect();
                b.emit(op, def.ty, &args)
            }
        }
    }
}
