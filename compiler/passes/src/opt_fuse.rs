//! Fuses multiplies into adds. The choice looks only at the expression, never at its other uses, so two shaders that
//! compute a position alike get the same bits.

use scoria_ir::*;

pub fn run(function: &Function) -> Function {
    function.rewrite(&mut Fuse)
}

struct Fuse;

impl Rewrite for Fuse {
    fn inst(&mut self, copier: &mut Copier, value: Value) -> Option<Value> {
        let b = copier.b;
        let source = copier.source;
        let def = &copier.source.values[value];
        let exact = match def.op {
            Op::Binary(Binary::LooseAdd) => Binary::FAdd,
            Op::Binary(Binary::LooseSub) => Binary::FSub,
            Op::Binary(Binary::LooseMul) => Binary::FMul,
            _ => return None,
        };
        let fusable = |&side: &usize| {
            let product = def.args[side];
            let other = def.args[1 - side];
            source.values[product].op == Op::Binary(Binary::LooseMul) && !is_rounding_of(source, other, product)
        };
        let Some(side) = [1, 0].into_iter().find(fusable).filter(|_| exact != Binary::FMul) else {
            return Some(b.binary(exact, copier.value(def.args[0]), copier.value(def.args[1])));
        };
        let factors = copier.values(&source.values[def.args[side]].args);
        let addend = copier.value(def.args[1 - side]);
        Some(match (exact, side) {
            (Binary::FAdd, _) => b.fma(factors[0], factors[1], addend),
            (_, 0) => b.fma(factors[0], factors[1], b.fneg(addend)),
            _ => b.fma(b.fneg(factors[0]), factors[1], addend),
        })
    }
}

/// `p - p` must stay zero, and `p - floor(p)` must not turn negative.
fn is_rounding_of(function: &Function, value: Value, product: Value) -> bool {
    let def = &function.values[value];
    let rounds = matches!(def.op, Op::Unary(Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::RoundEven));
    value == product || (rounds && def.args[0] == product)
}
