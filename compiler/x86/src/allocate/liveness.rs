//! Where each value is needed. Instructions and the ends of blocks are numbered in the program's order.

use crate::machine::{Home, MachineBlock, MachineFunction, PerClass, Reg};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use std::ops::Range;

/// Further than any distance between two positions.
const FAR: u64 = 1 << 32;

#[derive(Clone, Default)]
pub struct BlockInfo {
    /// The last position is that of the edges.
    pub positions: Range<u32>,
    /// Each with the index of its edge, in the program's order.
    pub predecessors: SmallVec<[(MachineBlock, usize); 2]>,
    /// In ascending order. Its parameters are left out, and so are values that can be made again.
    pub live_in: Vec<Reg>,
    /// For the head of a loop, the position after its body.
    pub loop_end: Option<u32>,
    /// The most values of each class that are live at once, in it or, for the head of a loop, in its hot blocks.
    pub pressure: PerClass<usize>,
}

#[derive(Clone, Copy)]
struct Use {
    position: u32,
    block: MachineBlock,
    is_cold: bool,
}

fn greater(a: PerClass<usize>, b: PerClass<usize>) -> PerClass<usize> {
    std::array::from_fn(|class| a[class].max(b[class]))
}

pub struct Liveness {
    pub blocks: SecondaryMap<MachineBlock, BlockInfo>,
    pub definitions: SecondaryMap<Reg, Option<(MachineBlock, u32)>>,
    uses: SecondaryMap<Reg, SmallVec<[Use; 2]>>,
    /// The block parameter that each value is passed to, if any.
    pub passed_to: SecondaryMap<Reg, Option<Reg>>,
}

impl Liveness {
    pub fn of(program: &MachineFunction) -> Liveness {
        let mut liveness = Liveness {
            blocks: SecondaryMap::with_capacity(program.blocks.len()),
            definitions: SecondaryMap::with_capacity(program.regs.len()),
            uses: SecondaryMap::with_capacity(program.regs.len()),
            passed_to: SecondaryMap::new(),
        };
        liveness.number(program);
        liveness.find_live_ins(program);
        liveness.find_pressures(program);
        liveness
    }

    fn number(&mut self, program: &MachineFunction) {
        let mut position = 0;
        for &block in &program.order {
            let data = &program.blocks[block];
            let start = position;
            let is_cold = data.is_cold;
            data.params.iter().for_each(|&param| self.definitions[param] = Some((block, start)));
            for inst in &data.insts {
                inst.uses().for_each(|reg| self.uses[reg].push(Use { position, block, is_cold }));
                inst.result.into_iter().for_each(|result| self.definitions[result] = Some((block, position)));
                position += 1;
            }
            self.blocks[block].positions = start..position + 1;
            for (index, edge) in data.edges.iter().enumerate() {
                for (&arg, &param) in edge.args.iter().zip(&program.blocks[edge.target].params) {
                    self.uses[arg].push(Use { position, block, is_cold });
                    self.passed_to[arg] = Some(param);
                }
                let target = &mut self.blocks[edge.target];
                target.predecessors.push((block, index));
                if !target.positions.is_empty() {
                    target.loop_end = Some(position + 1);
                }
            }
            position += 1;
        }
    }

    /// Walks back from each use to the definition.
    fn find_live_ins(&mut self, program: &MachineFunction) {
        let mut pending = Vec::new();
        for (reg, _) in program.regs.iter().filter(|(_, info)| info.home == Home::Slot) {
            let Some((defining, _)) = self.definitions[reg] else { continue };
            pending.extend(self.uses[reg].iter().map(|site| site.block));
            while let Some(block) = pending.pop() {
                let info = &mut self.blocks[block];
                if block != defining && info.live_in.last() != Some(&reg) {
                    info.live_in.push(reg);
                    pending.extend(info.predecessors.iter().map(|&(predecessor, _)| predecessor));
                }
            }
        }
    }

    fn find_pressures(&mut self, program: &MachineFunction) {
        let mut live_in_block: SecondaryMap<Reg, Option<MachineBlock>> =
            SecondaryMap::with_capacity(program.regs.len());
        for &block in program.order.iter().filter(|&&block| !program.blocks[block].is_cold) {
            let mut live = PerClass::<usize>::default();
            let mut set = |live: &mut PerClass<usize>, reg: Reg, is_live: bool| {
                let info = program.regs[reg];
                if info.home == Home::Slot && (live_in_block[reg] == Some(block)) != is_live {
                    live_in_block[reg] = is_live.then_some(block);
                    let count = &mut live[info.class as usize];
                    *count = if is_live { *count + 1 } else { *count - 1 };
                }
            };
            self.live_out(program, block).for_each(|reg| set(&mut live, reg, true));
            let mut most = live;
            for inst in program.blocks[block].insts.iter().rev() {
                inst.result.into_iter().for_each(|result| set(&mut live, result, false));
                inst.uses().for_each(|reg| set(&mut live, reg, true));
                most = greater(most, live);
            }
            self.blocks[block].pressure = most;
        }
        for (index, &head) in program.order.iter().enumerate() {
            let Some(end) = self.blocks[head].loop_end else { continue };
            let body = program.order[index..]
                .iter()
                .map(|&block| &self.blocks[block])
                .take_while(|info| info.positions.start < end);
            self.blocks[head].pressure = body.map(|info| info.pressure).fold(PerClass::default(), greater);
        }
    }

    /// The values that a block's edges pass or keep alive, some perhaps twice.
    pub fn live_out<'a>(&'a self, program: &'a MachineFunction, block: MachineBlock) -> impl Iterator<Item = Reg> + 'a {
        program.blocks[block]
            .edges
            .iter()
            .flat_map(|edge| edge.args.iter().chain(&self.blocks[edge.target].live_in))
            .copied()
    }

    pub fn last_use(&self, reg: Reg) -> Option<u32> {
        self.uses[reg].last().map(|site| site.position)
    }

    /// The positions of the uses in a range. Those in cold blocks count only if `with_cold`.
    pub fn uses_in(&self, reg: Reg, range: Range<u32>, with_cold: bool) -> impl Iterator<Item = u32> {
        let uses = &self.uses[reg];
        let from_start = uses[uses.partition_point(|site| site.position < range.start)..].iter();
        from_start
            .take_while(move |site| site.position < range.end)
            .filter(move |site| with_cold || !site.is_cold)
            .map(|site| site.position)
    }

    /// About how many instructions run before the value is next used, from a position inside the loop `body`.
    pub fn distance(&self, reg: Reg, position: u32, body: Range<u32>, with_cold: bool) -> u64 {
        let first_in = |range| self.uses_in(reg, range, with_cold).next();
        let is_invariant = self.definitions[reg].is_none_or(|(_, defined)| defined < body.start);
        let in_next_iteration =
            || Some(body.end - position + (first_in(body.start..position).filter(|_| is_invariant)? - body.start));
        match first_in(position..body.end).map(|next| next - position).or_else(in_next_iteration) {
            Some(distance) => distance.into(),
            None => FAR + first_in(position..u32::MAX).map_or(FAR, u64::from),
        }
    }
}
