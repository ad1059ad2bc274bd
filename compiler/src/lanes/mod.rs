//! Lays a function out across lanes.
//!
//! In the result, every branch is uniform, masks are ordinary values, and no access needs a check that is not written
//! out. A value that is affine in the lane is represented by its first lane, until something needs the whole vector.

mod control;
mod division;
mod frozen;
mod memory;
mod shape;
mod shifts;
mod spread;

pub use shape::Shapes;
pub use spread::spreads;

use crate::ir::*;
use control::Gathering;
use shape::Shape;

pub fn run(function: &Function) -> Function {
    let b = Builder::replacing(function);
    let shapes = Shapes::of(function);
    let mut layout = Layout {
        b: &b,
        source: function,
        frozen: frozen::find(function, &shapes),
        shapes,
        copier: Copier::new(function, &b, Function::EXIT),
        mask: b.var(b.bool(true)),
        gatherings: Vec::new(),
        rests: Vec::new(),
        records: Default::default(),
    };
    layout.block(&function.body, Function::EXIT);
    b.finish()
}

struct Layout<'a> {
    b: &'a Builder,
    source: &'a Function,
    shapes: Shapes,
    frozen: cranelift_entity::EntitySet<Value>,
    copier: Copier<'a>,
    /// The active lanes. Code that has effects never runs without any.
    mask: Var,
    /// The open labels at which lanes wait for one another.
    gatherings: Vec<Gathering>,
    /// Where to go when no lane is left: to the end of the innermost region that others wait for.
    rests: Vec<Label>,
    /// Checked addresses of uniform records, whose elements are loaded where they are needed.
    records: rustc_hash::FxHashMap<Value, (Pointer, u32)>,
}

impl Layout<'_> {
    fn active(&self) -> Value {
        self.b.get(self.mask)
    }

    /// The value in each lane, though it may still be held as a scalar.
    fn whole(&mut self, value: Value) -> Value {
        let first = self.copier.value(value);
        match self.shapes[value] {
            Shape::Linear { stride, by_quad, .. } if stride != 0 => self.spread_out(first, stride, by_quad),
            _ => first,
        }
    }

    fn spread_out(&self, first: Value, stride: i32, by_quad: bool) -> Value {
        let b = self.b;
        let (first, constant) = b.split_constant(first);
        let steps = b.mul(if by_quad { b.lane_in_quad() } else { b.lane_index() }, stride);
        b.add(b.add(self.widen(first), steps), constant)
    }

    /// The value in vectors. Saying so here lets the conversion be shared and hoisted.
    fn wide(&mut self, value: Value) -> Value {
        let whole = self.whole(value);
        if self.shapes[value].is_scalar() { self.widen(whole) } else { whole }
    }

    fn widen(&self, value: Value) -> Value {
        self.b.emit(Op::Widen, self.b.type_of(value), &[value])
    }

    /// The value as it is represented in another shape, which must cover its own.
    fn shaped(&mut self, value: Value, shape: Shape) -> Value {
        match (self.shapes[value], shape) {
            (_, Shape::Varying) => self.wide(value),
            (Shape::Linear { stride, by_quad: false, .. }, Shape::Linear { by_quad: true, .. }) if stride != 0 => {
                self.b.add(self.copier.value(value), self.b.mul(self.b.quad_index(), stride.wrapping_mul(4)))
            }
            _ => self.copier.value(value),
        }
    }

    /// Vectors order integers in one instruction only as "signed less".
    fn less(&mut self, x: Value, y: Value, is_signed: bool) -> Value {
        let (b, wholes) = (self.b, [x, y].map(|value| self.whole(value)));
        let sign = b.type_of(wholes[0]).ones() / 2 + 1;
        let bias = if is_signed || wholes.iter().all(|&whole| b.max_of(whole) < sign) { 0 } else { sign };
        let biased = |value, whole| match self.shapes[value].is_scalar() {
            true => self.widen(b.add(whole, bias)),
            false => b.add(whole, bias),
        };
        b.slt(biased(x, wholes[0]), biased(y, wholes[1]))
    }

    fn inst(&mut self, value: Value) -> Value {
        let (b, def, shape) = (self.b, &self.source.values[value], self.shapes[value]);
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
            Op::QuadFirst if self.shapes[arg(0)] != Shape::Varying => self.shaped(arg(0), shape),
            Op::Binary(op) if op.is_shift() && shape == Shape::Varying => {
                let (shifted, count) = (self.wide(arg(0)), self.whole(arg(1)));
                match self.shapes[arg(1)].is_scalar() || def.ty != Type::I32 {
                    true => b.binary(op, shifted, count),
                    false => shifts::by_lane(b, op, shifted, count),
                }
            }
            Op::Binary(op @ (Binary::UDiv | Binary::URem | Binary::SDiv | Binary::SRem))
                if shape == Shape::Varying && def.ty == Type::I32 =>
            {
                let (dividend, divisor) = (self.wide(arg(0)), self.whole(arg(1)));
                let is_scalar = self.shapes[arg(1)].is_scalar();
                division::by_lane(b, op, dividend, divisor, |value| if is_scalar { self.widen(value) } else { value })
            }
            Op::Binary(Binary::Or)
                if shape == Shape::Varying
                    && let Some((rotated, bytes)) = shifts::as_byte_rotation(self.source, def) =>
            {
                b.unary(Unary::Bytes(bytes), self.wide(rotated))
            }
            Op::Compare(op @ (Compare::ULt | Compare::SLt)) if shape == Shape::Varying => {
                self.less(arg(0), arg(1), op == Compare::SLt)
            }
            Op::Compare(op @ (Compare::ULe | Compare::SLe)) if shape == Shape::Varying => {
                b.not(self.less(arg(1), arg(0), op == Compare::SLe))
            }
            Op::Report(_) | Op::Table(_) => self.copier.inst(value),
            op => {
                let args: Values = def.args.iter().map(|&arg| self.shaped(arg, shape)).collect();
                b.emit(op, def.ty, &args)
            }
        }
    }
}
