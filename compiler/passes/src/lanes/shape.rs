//! Finds how each value differs between lanes, and at which labels lanes may arrive apart.

use cranelift_entity::{EntitySet, SecondaryMap};
use scoria_ir::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneShape {
    /// `first + stride * lane`. With `by_quad`, each quad has its own `first` and counts its lanes from zero.
    Linear {
        stride: i32,
        by_quad: bool,
        /// This many low bits of `first` are zero.
        zero_bits: u8,
    },
    Varying,
}

impl LaneShape {
    const UNIFORM: LaneShape = LaneShape::Linear { stride: 0, by_quad: false, zero_bits: 0 };
    const PER_QUAD: LaneShape = LaneShape::Linear { stride: 0, by_quad: true, zero_bits: 0 };

    pub fn is_uniform(self) -> bool {
        matches!(self, LaneShape::Linear { stride: 0, by_quad: false, .. })
    }

    /// Uniform, or uniform in each quad.
    pub fn is_scalar(self) -> bool {
        matches!(self, LaneShape::Linear { stride: 0, .. })
    }

    pub fn is_linear(self) -> bool {
        self != LaneShape::Varying
    }

    fn zero_bits(self) -> u8 {
        if let LaneShape::Linear { zero_bits, .. } = self { zero_bits } else { 0 }
    }

    /// Combines two linear shapes: their strides by `stride`, and their zero bits by `zeros`.
    fn combine(
        self,
        other: LaneShape,
        stride: impl Fn(i32, i32) -> Option<i32>,
        zeros: impl Fn(u8, u8) -> u8,
    ) -> LaneShape {
        let (
            LaneShape::Linear { stride: a, by_quad: a_by_quad, .. },
            LaneShape::Linear { stride: b, by_quad: b_by_quad, .. },
        ) = (self, other)
        else {
            return LaneShape::Varying;
        };
        let by_quad = a_by_quad || b_by_quad;
        // Seen by quads, `first` also advances by four strides.
        let bits = |shape: LaneShape, stride: i32, own_by_quad: bool| match by_quad && !own_by_quad {
            true => shape.zero_bits().min(stride.trailing_zeros() as u8 + 2),
            false => shape.zero_bits(),
        };
        let zero_bits = zeros(bits(self, a, a_by_quad), bits(other, b, b_by_quad)).min(32);
        stride(a, b).map_or(LaneShape::Varying, |stride| LaneShape::Linear { stride, by_quad, zero_bits })
    }

    /// The shape of a value that is one or the other, for all lanes alike.
    fn join(self, other: LaneShape) -> LaneShape {
        self.combine(other, |a, b| (a == b).then_some(a), u8::min)
    }

    fn scaled(self, factor: i32) -> LaneShape {
        let zeros = |bits, _| bits + factor.trailing_zeros() as u8;
        self.combine(LaneShape::UNIFORM, |stride, _| Some(stride.wrapping_mul(factor)), zeros)
    }
}

pub struct Shapes {
    lanes: u32,
    values: SecondaryMap<Value, Option<LaneShape>>,
    /// Labels that lanes may reach at different times.
    masked: EntitySet<Label>,
    /// Labels that a jump passes on its way out.
    crossed: EntitySet<Label>,
    open: Vec<Label>,
    changed: bool,
}

impl std::ops::Index<Value> for Shapes {
    type Output = LaneShape;

    fn index(&self, value: Value) -> &LaneShape {
        self.values[value].as_ref().unwrap_or(&LaneShape::UNIFORM)
    }
}

impl Shapes {
    pub fn of(function: &Function) -> Shapes {
        let mut shapes = Shapes {
            lanes: function.lanes,
            values: SecondaryMap::with_capacity(function.values.len()),
            masked: EntitySet::new(),
            crossed: EntitySet::new(),
            open: vec![Function::EXIT],
            changed: true,
        };
        for (value, def) in &function.values {
            if let Op::Const(bits) = def.op {
                let zero_bits = (bits as u32).trailing_zeros() as u8;
                shapes.values[value] = Some(LaneShape::Linear { stride: 0, by_quad: false, zero_bits });
            }
        }
        while std::mem::take(&mut shapes.changed) {
            shapes.region(function, &function.body);
        }
        shapes
    }

    pub(crate) fn is_masked(&self, label: Label) -> bool {
        self.masked.contains(label)
    }

    pub(super) fn is_crossed(&self, label: Label) -> bool {
        self.crossed.contains(label)
    }

    fn region(&mut self, function: &Function, region: &Region) {
        for node in &region.nodes {
            match node {
                Node::Inst(value) => self.values[*value] = Some(self.inst(function, &function.values[*value])),
                Node::Construct(construct) => {
                    let outer = self.open.len();
                    self.open.push(construct.merge);
                    match &construct.kind {
                        Kind::If(condition) if !self[*condition].is_uniform() => {
                            _ = self.masked.insert(construct.merge)
                        }
                        Kind::Loop(entry) => {
                            self.open.push(entry.target);
                            self.jump(function, entry);
                        }
                        _ => {}
                    }
                    construct.regions.iter().for_each(|arm| self.region(function, arm));
                    self.open.truncate(outer);
                }
            }
        }
        region.exit.iter().for_each(|jump| self.jump(function, jump));
    }

    fn jump(&mut self, function: &Function, jump: &Jump) {
        for &label in self.open.iter().rev().take_while(|&&label| label != jump.target) {
            self.crossed.insert(label);
            if self.masked.contains(label) {
                self.changed |= self.masked.insert(jump.target);
            }
        }
        for (&param, &arg) in function.params(jump.target).iter().zip(&jump.args) {
            let passed = if self.masked.contains(jump.target) { LaneShape::Varying } else { self[arg] };
            let joined = self.values[param].map_or(passed, |before| before.join(passed));
            // Only a loop's head is used before all the jumps to it have been seen.
            self.changed |=
                function.labels[jump.target].is_head && self.values[param].is_some_and(|before| before != joined);
            self.values[param] = Some(joined);
        }
    }

    fn inst(&self, function: &Function, def: &Def) -> LaneShape {
        let arg = |index: usize| self[def.args[index]];
        let elementwise = || {
            let both_scalar = |a, b| (a == 0 && b == 0).then_some(0);
            def.args.iter().fold(LaneShape::UNIFORM, |shape, &arg| shape.combine(self[arg], both_scalar, |_, _| 0))
        };
        let per_quad = if self.lanes == 4 { LaneShape::UNIFORM } else { LaneShape::PER_QUAD };
        match def.op {
            Op::LaneIndex => LaneShape::Linear { stride: 1, by_quad: false, zero_bits: 32 },
            Op::LaneInQuad => LaneShape::Linear { stride: 1, by_quad: true, zero_bits: 32 },
            Op::QuadIndex => per_quad,
            Op::Any | Op::Every | Op::Ballot | Op::Host(_) => LaneShape::UNIFORM,
            Op::WhenActive | Op::Atomic(..) | Op::Get(_) => LaneShape::Varying,
            Op::Permute(_) | Op::Shuffle | Op::QuadFirst if arg(0).is_uniform() => arg(0),
            Op::Permute(permutation) if arg(0).is_scalar() && permutation.stays_within(4) => arg(0),
            Op::Shuffle if arg(1).is_uniform() => LaneShape::UNIFORM,
            Op::Permute(_) | Op::Shuffle => LaneShape::Varying,
            Op::QuadFirst => per_quad,
            // An idle quad may have a wild address.
            Op::Load(access) if access.bounds != Bounds::Trusted && !elementwise().is_uniform() => LaneShape::Varying,
            Op::Select if arg(0).is_scalar() => {
                let chosen = arg(1).join(arg(2));
                chosen.combine(arg(0), |stride, _| Some(stride), |bits, _| bits)
            }
            Op::Unary(Unary::Neg) if def.ty == Type::I32 => arg(0).scaled(-1),
            Op::Binary(op) if def.ty == Type::I32 => {
                let constant = function.constant(def.args[1]).map(|bits| bits as u32);
                self.integer(op, arg(0), arg(1), constant).unwrap_or_else(elementwise)
            }
            _ => elementwise(),
        }
    }

    fn integer(&self, op: Binary, a: LaneShape, b: LaneShape, constant: Option<u32>) -> Option<LaneShape> {
        match (op, constant) {
            (Binary::Add, _) => Some(a.combine(b, |a, b| Some(a.wrapping_add(b)), u8::min)),
            (Binary::Sub, _) => Some(a.combine(b, |a, b| Some(a.wrapping_sub(b)), u8::min)),
            (Binary::Mul, Some(factor)) => Some(a.scaled(factor as i32)),
            (Binary::Mul, None) => Some(a.combine(b, |a, b| (a == 0 && b == 0).then_some(0), |a, b| a + b)),
            (Binary::Shl, Some(count)) => Some(a.scaled(1 << (count % 32))),
            (Binary::And | Binary::UShr | Binary::SShr, Some(constant)) => self.bit_field(op, a, constant),
            _ => None,
        }
    }

    /// When lanes differ only in low bits that are zero in the first, a shift or a mask keeps or drops those whole.
    fn bit_field(&self, op: Binary, a: LaneShape, constant: u32) -> Option<LaneShape> {
        let LaneShape::Linear { stride: stride @ 0.., by_quad, zero_bits } = a else { return None };
        let last = u64::from(stride.cast_unsigned()) * u64::from(if by_quad { 3 } else { self.lanes - 1 });
        let lane_bits = u64::BITS - last.leading_zeros();
        if lane_bits > u32::from(zero_bits).min(31) {
            return None;
        }
        let low = (1 << lane_bits) - 1;
        let count = constant % 32;
        let (stride, zero_bits) = match op {
            Binary::And if constant & low == 0 => (0, zero_bits.max(constant.trailing_zeros() as u8)),
            Binary::And if constant & low == low => (stride, zero_bits),
            Binary::And => return None,
            _ if count >= lane_bits => (0, zero_bits.saturating_sub(count as u8)),
            _ if count <= stride.trailing_zeros() => (stride >> count, zero_bits - count as u8),
            _ => return None,
        };
        Some(LaneShape::Linear { stride, by_quad, zero_bits })
    }
}
