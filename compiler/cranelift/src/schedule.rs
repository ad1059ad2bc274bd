//! The order of instructions, and which vectors live in memory. Sixteen registers are soon full, and Cranelift
//! reloads a spilled value with an instruction of its own, so this decides much of the speed.

use super::*;
use cranelift_entity::EntitySet;
use scoria_ir::{Node, Region};
use scoria_passes::schedule::Schedule;

/// The vectors that a loop uses but does not define. They become memory operands.
pub fn loop_invariants(function: &Function, spreads: &SecondaryMap<Value, Spread>) -> EntitySet<Value> {
    fn visit(
        function: &Function,
        region: &Region,
        depth: u32,
        depths: &mut SecondaryMap<Value, u32>,
        found: &mut impl FnMut(Value),
    ) {
        for node in &region.nodes {
            match node {
                Node::Inst(value) => {
                    function.values[*value].args.iter().filter(|&&arg| depths[arg] < depth).for_each(|&arg| found(arg))
                }
                Node::Construct(construct) => {
                    let inner = depth + u32::from(construct.entry().is_some());
                    function.head_params(construct).iter().for_each(|&param| depths[param] = inner);
                    construct.regions.iter().for_each(|arm| visit(function, arm, inner, depths, found));
                }
            }
            function.results(node).iter().for_each(|&value| depths[value] = depth);
        }
    }
    let mut invariants = EntitySet::new();
    let mut found = |value: Value| {
        if spreads[value] == Spread::Wide && function.values[value].ty != ir::Type::Void {
            invariants.insert(value);
        }
    };
    visit(function, &function.body, 0, &mut SecondaryMap::new(), &mut found);
    invariants
}

impl Emitter<'_> {
    pub(super) fn schedule(&self) -> Schedule<'_> {
        Schedule { function: self.function, spreads: &self.spreads, register_lanes: 4, registers: 16 }
    }

    /// Interleaves as many quads as the registers hold. More of them hide more latency.
    pub(super) fn run(&mut self, run: &[Value]) {
        self.defer_loads(run);
        let run: &[Value] = &run.iter().copied().filter(|&value| !self.deferred.contains(value)).collect::<Vec<_>>();
        let together = self.schedule().interleaved_slices(run);
        for first in (0..self.quads()).step_by(together) {
            for &value in run {
                let quads = if self.spreads[value] == Spread::Scalar { first..1 } else { first..first + together };
                quads.for_each(|quad| self.inst_in_quad(value, quad));
                if first + together == self.quads() {
                    self.send_home(value);
                }
            }
        }
    }

    fn defer_loads(&mut self, run: &[Value]) {
        let mut movable = rustc_hash::FxHashSet::default();
        for &value in run {
            let def = &self.function.values[value];
            let is_arithmetic = matches!(def.op, Op::Widen | Op::Binary(_) | Op::Fma | Op::Compare(_) | Op::Convert(_));
            for &arg in def.args.iter().filter(|&arg| is_arithmetic && movable.contains(arg)) {
                self.deferred.insert(arg);
            }
            let is_one_instruction = match def.op {
                Op::Load(access) => {
                    let is_contiguous = access.lane_stride == 4 && access.bytes == 4;
                    access.count == 1 && (self.spreads[value] != Spread::Wide || is_contiguous)
                }
                Op::Store(_) => {
                    movable.clear();
                    false
                }
                op => matches!(op, Op::Restore(..)),
            };
            if is_one_instruction && self.use_counts[value] == 1 {
                movable.insert(value);
            }
        }
    }
}
