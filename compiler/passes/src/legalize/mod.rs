//! Expands the operations that a target lacks into ones that it has. Every expansion keeps the result's bits.

mod bit_counts;
mod conversions;
mod division;
mod shifts;

use cranelift_entity::SecondaryMap;
use scoria_ir::*;

/// What a back end can do directly.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    /// Shift each lane of an `I32` by a count of its own.
    pub shifts_by_lane: bool,
    /// Order the integers of vectors in every way, and not only as "signed less".
    pub all_comparisons: bool,
    pub half_conversions: bool,
    /// Convert floats to and from unsigned integers, and saturate.
    pub all_conversions: bool,
    /// Convert between `F32` and unsigned words, at least.
    pub unsigned_conversions: bool,
    /// Take the minimum, maximum and magnitude of 64-bit lanes, move them, and shift them with their sign.
    pub all_widths: bool,
    /// Store some of the words of a vector, and leave the others' memory alone.
    pub masked_stores: bool,
    /// Look each byte of a vector up in a table of 256.
    pub byte_tables: bool,
    /// Load from these windows sooner than gather.
    pub window: Option<Window>,
}

impl Capabilities {
    /// Cranelift on x86-64.
    pub const SSE: Capabilities = Capabilities {
        shifts_by_lane: false,
        all_comparisons: false,
        half_conversions: false,
        all_conversions: true,
        unsigned_conversions: true,
        all_widths: true,
        masked_stores: false,
        byte_tables: false,
        window: None,
    };
    /// Cranelift on 64-bit Arm.
    pub const NEON: Capabilities = Capabilities { all_comparisons: true, ..Capabilities::SSE };
    pub const AVX2: Capabilities = Capabilities {
        shifts_by_lane: true,
        all_comparisons: false,
        half_conversions: true,
        all_conversions: false,
        unsigned_conversions: false,
        all_widths: false,
        masked_stores: true,
        byte_tables: false,
        window: Some(Window { lanes: 8 }),
    };
    pub const AVX512: Capabilities = Capabilities {
        all_comparisons: true,
        unsigned_conversions: true,
        window: Some(Window { lanes: 16 }),
        ..Capabilities::AVX2
    };
}

pub fn run(function: &Function, target: Capabilities) -> Function {
    function.rewrite(&mut Legalize { target, spreads: spreads(function) })
}

struct Legalize {
    target: Capabilities,
    spreads: SecondaryMap<Value, Spread>,
}

/// An operand of a vector operation, as a scalar if it is one. Work on it then need not be done in vectors.
#[derive(Clone, Copy)]
struct Narrowed {
    value: Value,
    is_scalar: bool,
}

impl Narrowed {
    /// Brings something that was computed from this operand alone into vectors.
    fn widen(self, b: &Builder, result: Value) -> Value {
        if self.is_scalar { b.widen(result) } else { result }
    }
}

impl Rewrite for Legalize {
    fn inst(&mut self, copier: &mut Copier, value: Value) -> Option<Value> {
        let b = copier.b;
        let def = &copier.source.values[value];
        match def.op {
            Op::Convert(op) => conversions::expand(b, self.target, op, def.ty, copier.value(def.args[0])),
            _ => {
                let in_vectors = self.spreads[value] == Spread::Wide;
                let expanded = if in_vectors { self.in_vectors(copier, def) } else { None };
                expanded.or_else(|| self.odd_width(copier, def, in_vectors))
            }
        }
    }
}

impl Legalize {
    fn narrowed(&self, copier: &mut Copier, value: Value) -> Narrowed {
        let def = &copier.source.values[value];
        let value = if def.op == Op::Widen { def.args[0] } else { value };
        Narrowed { value: copier.value(value), is_scalar: self.spreads[value] != Spread::Wide }
    }

    fn in_vectors(&self, copier: &mut Copier, def: &Def) -> Option<Value> {
        use Binary::*;
        let b = copier.b;
        let first = |copier: &mut Copier| copier.value(def.args[0]);
        let less = |copier: &mut Copier, order: [usize; 2], is_signed| {
            signed_less(b, order.map(|index| self.narrowed(copier, def.args[index])), is_signed)
        };
        match def.op {
            Op::Compare(_) if self.target.all_comparisons => None,
            Op::Compare(op @ (Compare::ULt | Compare::SLt)) => Some(less(copier, [0, 1], op == Compare::SLt)),
            Op::Compare(op @ (Compare::ULe | Compare::SLe)) => Some(b.not(less(copier, [1, 0], op == Compare::SLe))),
            _ if def.ty != Type::I32 => None,
            Op::Unary(op) => bit_counts::expand(b, op, first(copier)),
            Op::Binary(op @ (Shl | UShr | SShr))
                if !self.target.shifts_by_lane && self.spreads[def.args[1]] == Spread::Wide =>
            {
                Some(shifts::by_lane(b, op, first(copier), copier.value(def.args[1])))
            }
            Op::Binary(op @ (UDiv | URem | SDiv | SRem)) => {
                let divisor = self.narrowed(copier, def.args[1]);
                Some(division::by_lane(b, op, first(copier), divisor.value, |value| divisor.widen(b, value)))
            }
            Op::Binary(Or) => {
                let (rotated, bytes) = shifts::as_byte_rotation(copier.source, def)?;
                Some(b.unary(Unary::Bytes(bytes), copier.value(rotated)))
            }
            _ => None,
        }
    }

    /// What a target without [`Capabilities::all_widths`] has only for vectors of 32-bit lanes.
    fn odd_width(&self, copier: &mut Copier, def: &Def, in_vectors: bool) -> Option<Value> {
        use Binary::*;
        let b = copier.b;
        if self.target.all_widths || def.ty.bits() != 64 {
            return None;
        }
        let args = copier.values(&def.args);
        let sign = || b.select(b.slt(args[0], 0), b.constant(def.ty, u64::MAX), 0);
        Some(match def.op {
            Op::Unary(Unary::Abs) if in_vectors => b.select(b.slt(args[0], 0), b.neg(args[0]), args[0]),
            Op::Binary(op @ (UMin | UMax | SMin | SMax)) if in_vectors => {
                let operands = [0, 1].map(|index| self.narrowed(copier, def.args[index]));
                let is_less = signed_less(b, operands, matches!(op, SMin | SMax));
                let smaller = usize::from(matches!(op, UMax | SMax));
                b.select(is_less, args[smaller], args[1 - smaller])
            }
            Op::Binary(SShr) if in_vectors => b.xor(b.ushr(b.xor(args[0], sign()), args[1]), sign()),
            Op::Permute(_) | Op::Shuffle | Op::QuadFirst => {
                let moved = |half| b.emit(def.op, Type::I32, &[&[half], &args[1..]].concat());
                b.bitcast(
                    def.ty,
                    b.join_halves(moved(b.low_half(b.bits(args[0]))), moved(b.high_half(b.bits(args[0])))),
                )
            }
            _ => return None,
        })
    }
}

/// Flipping the sign bits turns the unsigned order into the signed one.
fn signed_less(b: &Builder, operands: [Narrowed; 2], is_signed: bool) -> Value {
    let sign = b.type_of(operands[0].value).ones() / 2 + 1;
    let is_small = operands.iter().all(|operand| b.max_of(operand.value) < sign);
    let bias = if is_signed || is_small { 0 } else { sign };
    let [x, y] = operands.map(|operand| operand.widen(b, b.add(operand.value, bias)));
    b.slt(x, y)
}
