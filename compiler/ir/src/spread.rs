//! Finds which values of a laid-out function are scalars, and which are vectors.

use crate::*;
use cranelift_entity::SecondaryMap;

pub fn spreads(function: &Function) -> SecondaryMap<Value, Spread> {
    let mut spreads = SecondaryMap::with_capacity(function.values.len());
    while visit(function, &function.body, &mut spreads) {}
    spreads
}

/// Gives whether a value that a loop carries has widened.
fn visit(function: &Function, region: &Region, spreads: &mut SecondaryMap<Value, Spread>) -> bool {
    let mut again = false;
    for node in &region.nodes {
        match node {
            Node::Inst(value) => spreads[*value] = of_inst(function, &function.values[*value], spreads),
            Node::Construct(construct) => {
                construct.entry().iter().for_each(|entry| _ = pass(function, entry, spreads));
                construct.regions.iter().for_each(|arm| again |= visit(function, arm, spreads));
            }
        }
    }
    again
        | region.exit.as_ref().is_some_and(|jump| pass(function, jump, spreads) && function.labels[jump.target].is_head)
}

fn pass(function: &Function, jump: &Jump, spreads: &mut SecondaryMap<Value, Spread>) -> bool {
    let mut widened = false;
    for (&param, &arg) in function.params(jump.target).iter().zip(&jump.args) {
        widened |= spreads[arg] > spreads[param];
        spreads[param] = spreads[param].max(spreads[arg]);
    }
    widened
}

fn of_inst(function: &Function, def: &Def, spreads: &SecondaryMap<Value, Spread>) -> Spread {
    match def.op {
        Op::LaneIndex | Op::LaneInQuad | Op::Widen | Op::Permute(_) | Op::Atomic(..) => Spread::Wide,
        Op::Load(access) | Op::Store(access) if access.lane_stride != 0 => Spread::Wide,
        Op::QuadIndex | Op::QuadFirst if function.lanes > 4 => Spread::Quad,
        Op::QuadIndex | Op::QuadFirst | Op::Any | Op::Ballot => Spread::Scalar,
        Op::Shuffle if spreads[def.args[1]] == Spread::Scalar => Spread::Scalar,
        Op::Shuffle => Spread::Wide,
        Op::Restore(_, spread) => spread,
        _ => def.args.iter().map(|&arg| spreads[arg]).max().unwrap_or_default(),
    }
}

impl Spread {
    /// The memory that [`Op::Save`] takes. A back end may hold the scalars of quads as vectors.
    pub fn saved_bytes(self, ty: Type, lanes: u32) -> u32 {
        let element = ty.bits().max(32) / 8;
        if self == Spread::Scalar { element } else { element * lanes }
    }
}
