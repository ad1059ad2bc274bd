//! The order in which a back end emits the registers of values.
//!
//! A kernel may have more lanes than a register. Its lanes then fall into slices, one register wide, which mostly do
//! not depend on one another. Interleaving slices hides latency, but the registers are soon full.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use scoria_ir::*;

/// The vector registers that are left for temporaries.
const TEMPORARIES: usize = 2;
/// A run this short has too little to do at once in one slice, so two are worth some spills.
const SHORT_RUN: usize = 100;
/// About how many independent instructions keep a core's vector units busy.
const IN_FLIGHT: usize = 8;

#[derive(Clone, Copy)]
pub struct Schedule<'a> {
    pub function: &'a Function,
    pub spreads: &'a SecondaryMap<Value, Spread>,
    /// The lanes of a slice.
    pub register_lanes: usize,
    /// How many vector registers the target has.
    pub registers: usize,
}

/// The lanes that a store writes, unless it writes them all.
pub fn mask_of(function: &Function, def: &Def, access: Access) -> Option<Value> {
    def.args.last().copied().filter(|&mask| access.masked && function.constant(mask) != Some(1))
}

/// Whether a store must be a loop over its active lanes.
pub fn is_lane_loop(function: &Function, def: &Def, access: Access) -> bool {
    access.lane_stride == 0 && (mask_of(function, def, access).is_some() || access.bounds == Bounds::Checked)
}

impl Schedule<'_> {
    /// The instructions at the start of `nodes` in which no slice depends on another.
    pub fn separable_run(self, nodes: &[Node]) -> Vec<Value> {
        let mut has_stored = false;
        let separable = |node: &Node| {
            let Node::Inst(value) = *node else { return None };
            let def = &self.function.values[value];
            let fits = match def.op {
                Op::Store(access) => {
                    has_stored = true;
                    !is_lane_loop(self.function, def, access)
                }
                Op::Load(_) | Op::Restore(..) => !has_stored || def.op.effect() <= Effect::Stable,
                Op::Permute(permutation) => permutation.stays_within(self.register_lanes),
                Op::Shuffle => false,
                op => op.effect() == Effect::Pure,
            };
            fits.then_some(value)
        };
        nodes.iter().map_while(separable).collect()
    }

    /// How many slices of a run to interleave: a power of two.
    pub fn interleaved_slices(self, run: &[Value]) -> usize {
        let slices = self.function.lanes as usize / self.register_lanes;
        if slices == 1 {
            return 1;
        }
        let live = self.most_live(run).max(1);
        let registers = self.registers - TEMPORARIES;
        let least = if run.len() <= SHORT_RUN { 2 } else { self.slices_to_keep_busy(run).min(2 * registers / live) };
        1 << (registers / live).max(least).clamp(1, slices).ilog2()
    }

    /// How many slices it takes to hide the run's longest chain of dependent instructions.
    fn slices_to_keep_busy(self, run: &[Value]) -> usize {
        let mut chains = FxHashMap::default();
        for &value in run.iter().filter(|&&value| self.spreads[value] == Spread::Wide) {
            let before = self.function.values[value].args.iter().filter_map(|arg| chains.get(arg)).max();
            chains.insert(value, before.map_or(1, |length| length + 1));
        }
        (IN_FLIGHT * chains.values().max().unwrap_or(&0)).div_ceil(chains.len().max(1))
    }

    /// The most vectors of one slice that are both defined and still needed in the run.
    fn most_live(self, run: &[Value]) -> usize {
        let mut needed = FxHashSet::default();
        let mut most = 0;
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
