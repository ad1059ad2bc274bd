//! Reorders a run, so that its chains of dependent instructions advance side by side.
//!
//! A core overlaps only the few dozen instructions that its scheduler holds, and one chain of a shader can fill that.

use super::selector::Selector;
use rustc_hash::FxHashMap;
use scoria_ir::*;
use smallvec::SmallVec;
use std::collections::VecDeque;

/// By how many places an instruction may move up.
const WINDOW: usize = 128;
/// How many registers may hold results that were computed early.
const EARLY_REGISTERS: usize = 12;
/// With more slices than this interleaved, they keep the core busy.
const MOST_SLICES: usize = 2;

/// About how many instructions one slice of an operation takes, and how many cycles.
fn cost_and_latency(op: Op) -> (usize, usize) {
    use {Binary::*, Unary::*};
    match op {
        Op::Load(access) if access.lane_stride == 0 => (12, 24),
        Op::Unary(Sqrt) | Op::Binary(FDiv) => (1, 14),
        Op::Load(_) | Op::Fma | Op::Convert(_) | Op::Unary(Floor | Ceil | Trunc | RoundEven) => (1, 4),
        Op::Binary(FAdd | FSub | FMul | Mul | Mul16 | MulRound16 | Dot16) => (1, 4),
        _ => (1, 1),
    }
}

/// An instruction of the run, which names others by their places there.
#[derive(Clone, Default)]
struct Link {
    operands: SmallVec<[usize; 3]>,
    users: SmallVec<[usize; 2]>,
    unplaced_operands: usize,
    unplaced_users: usize,
    /// When the operands that have been placed are ready.
    start: usize,
}

impl Link {
    /// One without users is needed after the run.
    fn is_live(&self) -> bool {
        self.unplaced_users > 0 || self.users.is_empty()
    }
}

impl Selector<'_> {
    /// List scheduling: next is always the instruction that can start soonest. `slices` are interleaved.
    pub fn in_latency_order(&self, run: &[Value], slices: usize) -> Vec<Value> {
        if slices > MOST_SLICES {
            return run.to_vec();
        }
        // Time is counted in vector instructions, of which a core starts about this many in a cycle.
        let per_cycle = if self.target.has_masks() { 2 } else { 3 };
        let is_wide = |place: usize| self.spreads[run[place]] == Spread::Wide;
        let mut links = self.links(run);
        let mut unplaced: VecDeque<usize> = (0..run.len()).collect();
        let mut early: Vec<usize> = Vec::new();
        let mut order = Vec::with_capacity(run.len());
        let mut now = 0;
        while let Some(&first) = unplaced.front() {
            early.retain(|&place| place > first && links[place].is_live());
            let may_move_up = |place: usize| {
                let link = &links[place];
                let frees_register = || link.operands.iter().any(|&it| is_wide(it) && links[it].unplaced_users == 1);
                link.unplaced_operands == 0
                    && self.def(run[place]).op.effect() <= Effect::Stable
                    && (early.len() < EARLY_REGISTERS / slices || frees_register())
            };
            let window = unplaced.iter().copied().enumerate().take_while(|&(_, place)| place < first + WINDOW);
            let candidates = window.filter(|&(_, place)| place == first || may_move_up(place));
            let (index, place) = candidates.min_by_key(|&(_, place)| links[place].start.max(now)).unwrap_or((0, first));
            unplaced.remove(index);
            early.push(place);
            order.push(run[place]);

            let Link { operands, users, start, .. } = links[place].clone();
            let (cost, latency) = if is_wide(place) { cost_and_latency(self.def(run[place]).op) } else { (0, 0) };
            now = now.max(start);
            for user in users {
                links[user].unplaced_operands -= 1;
                links[user].start = links[user].start.max(now + latency * per_cycle);
            }
            operands.into_iter().for_each(|operand| links[operand].unplaced_users -= 1);
            now += cost * slices;
        }
        order
    }

    fn links(&self, run: &[Value]) -> Vec<Link> {
        let places: FxHashMap<Value, usize> = run.iter().copied().zip(0..).collect();
        let mut links = vec![Link::default(); run.len()];
        for (place, &value) in run.iter().enumerate() {
            for &operand in self.def(value).args.iter().filter_map(|arg| places.get(arg)) {
                if !links[place].operands.contains(&operand) {
                    links[place].operands.push(operand);
                    links[place].unplaced_operands += 1;
                    links[operand].users.push(place);
                    links[operand].unplaced_users += 1;
                }
            }
        }
        links
    }
}
