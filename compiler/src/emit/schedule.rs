//! The order of instructions, and which vectors live in memory. Sixteen registers are soon full, and Cranelift
//! reloads a spilled value with an instruction of its own, so this decides much of the speed.

use super::*;
use crate::ir::{Effect, Node, Region};
use cranelift_entity::EntitySet;

/// The vector registers that may hold values, leaving a few for temporaries.
const REGISTERS: usize = 14;
/// A run this short has too little to do at once in one quad, so two are worth some spills.
const SHORT_RUN: usize = 100;

/// About how many independent instructions keep a core's vector units busy.
const IN_FLIGHT: usize = 8;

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
    /// The instructions at the start of `nodes` in which no quad depends on another.
    pub(super) fn separable_run(&self, nodes: &[Node]) -> Vec<Value> {
        let mut has_stored = false;
        let separable = |node: &Node| {
            let Node::Inst(value) = *node else { return None };
            let op = self.function.values[value].op;
            let fits = match op {
                Op::Store(access) => {
                    has_stored = true;
                    !self.is_lane_loop(&self.function.values[value], access)
                }
                Op::Load(_) | Op::Restore(..) => !has_stored || op.effect() <= Effect::Stable,
                Op::Permute(pattern) => (0..8).all(|lane| usize::from(pattern[lane]) / 4 == lane / 4),
                Op::Shuffle => false,
                _ => op.effect() == Effect::Pure,
            };
            fits.then_some(value)
        };
        nodes.iter().map_while(separable).collect()
    }

    /// Interleaves as many quads as the registers hold. More of them hide more latency.
    pub(super) fn run(&mut self, run: &[Value]) {
        self.defer_loads(run);
        let run: &[Value] = &run.iter().copied().filter(|&value| !self.deferred.contains(value)).collect::<Vec<_>>();
        let live = self.most_live(run).max(1);
        let least = if run.len() <= SHORT_RUN { 2 } else { self.quads_to_keep_busy(run).min(2 * REGISTERS / live) };
        let together = (REGISTERS / live).max(least).clamp(1, self.quads());
        let together = 1 << together.ilog2();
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

    /// How many quads it takes to hide the run's longest chain of dependent instructions.
    fn quads_to_keep_busy(&self, run: &[Value]) -> usize {
        let mut chains = FxHashMap::default();
        for &value in run.iter().filter(|&&value| self.spreads[value] == Spread::Wide) {
            let before = self.function.values[value].args.iter().filter_map(|arg| chains.get(arg)).max();
            chains.insert(value, before.map_or(1, |length| length + 1));
        }
        (IN_FLIGHT * chains.values().max().unwrap_or(&0)).div_ceil(chains.len().max(1))
    }

    /// The most vectors of one quad that are both defined and still needed in the run.
    fn most_live(&self, run: &[Value]) -> usize {
        let (mut needed, mut most) = (rustc_hash::FxHashSet::default(), 0);
        for value in run.iter().rev() {
            needed.remove(value);
            let args = self.function.values[*value].args.iter().copied();
            // Values are numbered in about the order of their definition.
            needed.extend(args.filter(|&arg| self.spreads[arg] == Spread::Wide && arg >= run[0]));
            most = most.max(needed.len());
        }
        most
    }
}
