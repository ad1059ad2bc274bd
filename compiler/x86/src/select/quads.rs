//! Integers that are uniform in each quad. Each is computed in vectors, and is also made available in general
//! registers in the cheaper of two ways: computed there, or taken from the vector. What goes unused is pruned.

use super::forms::Forms;
use super::selector::Selector;
use crate::machine::MachineBlock;
use scoria_ir::{Binary, Op, Spread, Value};

/// The instructions that take a quad out of a vector.
const EXTRACTING: u32 = 2;
/// Those that put it into one.
const JOINING: u32 = 3;

/// The instructions that a slice of a value takes, with those of its operands that are in the same block.
#[derive(Clone, Copy, Default)]
pub struct Costs {
    block: Option<MachineBlock>,
    in_general: u32,
    in_vectors: u32,
}

/// For two quads, with the copy that an instruction needs if it replaces its source.
fn general_instructions(op: Op) -> u32 {
    match op {
        Op::Binary(Binary::Add | Binary::Mul) => 2,
        Op::Binary(Binary::UMin | Binary::UMax | Binary::SMin | Binary::SMax) | Op::Select | Op::Compare(_) => 5,
        _ => 3,
    }
}

impl Selector<'_> {
    pub fn per_quad(&mut self, value: Value, slice: usize) -> Forms {
        let def = self.def(value);
        let operands = def.args.iter().map(|&arg| self.costs_of(arg));
        let in_vectors = 1 + operands.clone().map(|costs| costs.in_vectors).sum::<u32>();
        let own = general_instructions(def.op) * self.quads() as u32 / 2;
        let computed = own + operands.map(|costs| costs.in_general).sum::<u32>();
        let extracted = in_vectors + self.moving(EXTRACTING);
        // Shared operands count more than once, so the sums are kept from growing without bound.
        let in_general = computed.min(extracted);
        let in_vectors = in_vectors.min(in_general + self.moving(JOINING)).min(u16::MAX.into());
        self.quad_costs[value] = Costs { block: Some(self.b.current), in_general, in_vectors };

        let mut forms = self.in_vectors(def, slice);
        for quad in self.quads_of(Spread::Quad, slice) {
            if computed <= extracted {
                forms.append(self.in_quad(def, quad));
            } else {
                let scalar = self.quad_of(&forms.vectors, def.ty, quad);
                forms.scalars.push(scalar);
            }
        }
        forms
    }

    /// The cost for all quads of a slice. The first is in its place already, which spares an instruction.
    fn moving(&self, each: u32) -> u32 {
        each * self.quads() as u32 - 1
    }

    fn costs_of(&self, value: Value) -> Costs {
        let costs = self.quad_costs[value];
        let is_only_general = self.spreads[value] == Spread::Quad && self.forms[value].vectors.is_empty();
        match costs.block == Some(self.b.current) {
            true => costs,
            false => Costs { in_vectors: if is_only_general { self.moving(JOINING) } else { 0 }, ..Costs::default() },
        }
    }
}
