//! The blocks of a function, arranged for a walk that gives structured control flow.
//!
//! A *join* is a block that is a merge target or has several forward edges into it. It is built just after a construct
//! that its immediate dominator opens, so that every edge to it is a jump out of that construct. Any other block has one
//! edge into it, and is built in that edge's place.

use super::limits::Budget;
use super::module::{Id, Inst, Words};
use super::{ensure, invalid};
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;
use scoria_ir::Result;
use smallvec::SmallVec;
use std::ops::Range;

/// An index into [`Cfg::blocks`].
pub type BlockIndex = usize;

pub struct Block<'a> {
    pub id: Id,
    pub phis: SmallVec<[Words<'a>; 2]>,
    /// What each phi, by its index, takes from each predecessor. A switch may have thousands, too many to search.
    pub incoming: FxHashMap<(usize, Id), Id>,
    /// Phis and merge instructions too.
    pub body: &'a [Inst<'a>],
    pub terminator: Inst<'a>,
    /// Where the terminator leads, in the order of its operands.
    pub targets: SmallVec<[BlockIndex; 2]>,
    pub merge: Option<BlockIndex>,
    pub is_loop: bool,
    pub is_join: bool,
    /// The joins that this block dominates immediately, in the order that they run.
    pub joins: SmallVec<[BlockIndex; 2]>,
    /// The numbers of the blocks that this one dominates, its own first.
    dominated: Range<usize>,
}

pub struct Cfg<'a> {
    pub parameters: SmallVec<[Id; 4]>,
    /// The entry is the first.
    pub blocks: Vec<Block<'a>>,
}

impl<'a> Cfg<'a> {
    pub fn new(insts: &'a [Inst<'a>], budget: &Budget, literal_words: impl Fn(Id) -> usize) -> Result<Cfg<'a>> {
        let parameters = insts.iter().filter(|inst| inst.op == Op::FunctionParameter).map(|inst| inst.words.at(1));
        let mut cfg = Cfg { parameters: parameters.collect::<Result<_>>()?, blocks: split(insts, literal_words)? };
        ensure!(!cfg.blocks.is_empty(), "a function has no body");
        let order = cfg.reverse_postorder();
        let mut rank = vec![0; cfg.blocks.len()];
        order.iter().enumerate().for_each(|(position, &block)| rank[block] = position);
        cfg.find_joins(&order, &rank, budget)?;
        cfg.number_dominated(&order, &rank, budget)?;
        Ok(cfg)
    }

    pub fn dominates(&self, first: BlockIndex, second: BlockIndex) -> bool {
        self.blocks[first].dominated.contains(&self.blocks[second].dominated.start)
    }

    /// Whether the only return stands outside every construct.
    pub fn returns_at_its_end(&self) -> bool {
        let returns = |block: &Block| matches!(block.terminator.op, Op::Return | Op::ReturnValue);
        let after = |block: &&Block| match (block.joins.last(), &block.targets[..]) {
            _ if block.is_loop => block.loop_exit().map(|exit| &self.blocks[exit]),
            (Some(&next), _) | (None, &[next]) => Some(&self.blocks[next]),
            _ => None,
        };
        let mut outermost = std::iter::successors(self.blocks.first(), after).take(self.blocks.len());
        self.blocks.iter().filter(|block| returns(block)).count() == 1
            && outermost.any(|block| returns(block) && block.merge.is_none())
    }

    /// Merge targets come after the constructs that they end, because the search visits them first.
    fn reverse_postorder(&self) -> Vec<BlockIndex> {
        let successors = |block: BlockIndex| self.blocks[block].successors(true);
        let mut order = Vec::new();
        let mut seen = vec![false; self.blocks.len()];
        let mut path = vec![(0, successors(0))];
        seen[0] = true;
        while let Some((block, rest)) = path.last_mut() {
            match rest.find(|&next| !std::mem::replace(&mut seen[next], true)) {
                Some(next) => path.push((next, successors(next))),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// The immediate dominators along forward edges. One pass finds them, since backward edges only close loops.
    fn dominators(
        &self,
        order: &[BlockIndex],
        rank: &[usize],
        with_merges: bool,
        budget: &Budget,
    ) -> Result<Vec<Option<BlockIndex>>> {
        let mut parents = vec![None; self.blocks.len()];
        for &from in order {
            if from != 0 && parents[from].is_none() {
                continue;
            }
            for to in self.blocks[from].successors(with_merges).filter(|&to| rank[to] > rank[from]) {
                let mut earlier = parents[to].unwrap_or(from);
                let mut later = from;
                let mut steps = 0;
                while earlier != later {
                    if rank[earlier] > rank[later] {
                        std::mem::swap(&mut earlier, &mut later);
                    }
                    later = parents[later].unwrap_or(0);
                    steps += 1;
                }
                // A step up the tree is far cheaper than the translation of an instruction.
                budget.spend(1 + steps / 16)?;
                parents[to] = Some(earlier);
            }
        }
        Ok(parents)
    }

    fn find_joins(&mut self, order: &[BlockIndex], rank: &[usize], budget: &Budget) -> Result<()> {
        let parents = self.dominators(order, rank, true, budget)?;
        let mut entered_from = vec![None; self.blocks.len()];
        for &from in order {
            for to in self.blocks[from].targets.clone().into_iter().filter(|&to| rank[to] > rank[from]) {
                self.blocks[to].is_join |= *entered_from[to].get_or_insert(from) != from;
            }
            if let Some(merge) = self.blocks[from].merge {
                self.blocks[merge].is_join = true;
            }
            if let Some(parent) = parents[from].filter(|_| self.blocks[from].is_join) {
                self.blocks[parent].joins.push(from);
            }
        }
        Ok(())
    }

    fn number_dominated(&mut self, order: &[BlockIndex], rank: &[usize], budget: &Budget) -> Result<()> {
        let parents = self.dominators(order, rank, false, budget)?;
        let children = || order.iter().filter_map(|&block| Some((block, parents[block]?)));
        let mut sizes = vec![1; self.blocks.len()];
        children().rev().for_each(|(block, parent)| sizes[parent] += sizes[block]);
        // Each range starts with one number, and grows to its size as the block's children take theirs.
        self.blocks[0].dominated = 0..1;
        for (block, parent) in children() {
            let start = self.blocks[parent].dominated.end;
            self.blocks[parent].dominated.end += sizes[block];
            self.blocks[block].dominated = start..start + 1;
        }
        Ok(())
    }
}

impl Block<'_> {
    fn successors(&self, with_merge: bool) -> impl Iterator<Item = BlockIndex> {
        self.merge.filter(|_| with_merge).into_iter().chain(self.targets.iter().rev().copied())
    }

    /// The block that is built after this loop.
    pub fn loop_exit(&self) -> Option<BlockIndex> {
        self.merge.filter(|merge| self.joins.last() == Some(merge))
    }
}

fn split<'a>(insts: &'a [Inst<'a>], literal_words: impl Fn(Id) -> usize) -> Result<Vec<Block<'a>>> {
    let pieces = || insts.chunk_by(|_, next| next.op != Op::Label).filter(|piece| piece[0].op == Op::Label);
    let indices = pieces().enumerate().map(|(index, piece)| Ok((piece[0].words.at(0)?, index)));
    let indices = indices.collect::<Result<FxHashMap<Id, BlockIndex>>>()?;
    let index_of = |id: Id| indices.get(&id).copied().ok_or_else(|| invalid!("%{id} is no block of this function"));
    let block = |piece: &'a [Inst<'a>]| {
        let id = piece[0].words.at(0)?;
        let end = piece.iter().position(|inst| rspirv::grammar::reflect::is_block_terminator(inst.op));
        let end = end.ok_or_else(|| invalid!("the block %{id} has no terminator"))?;
        let body = &piece[1..end];
        let terminator = piece[end];
        let words = terminator.words;
        let targets = match terminator.op {
            Op::Branch => [words.at(0)?].into_iter().collect(),
            Op::BranchConditional => [words.at(1)?, words.at(2)?].into_iter().collect(),
            Op::Switch => {
                words.at(1)?;
                words.skip(1).0.iter().copied().step_by(literal_words(words.at(0)?) + 1).collect()
            }
            _ => SmallVec::<[Id; 2]>::new(),
        };
        let merge = body.iter().rfind(|inst| matches!(inst.op, Op::LoopMerge | Op::SelectionMerge));
        let phis: SmallVec<[Words; 2]> = body.iter().filter(|inst| inst.op == Op::Phi).map(|inst| inst.words).collect();
        let mut incoming = FxHashMap::default();
        for (index, phi) in phis.iter().enumerate() {
            incoming.extend(phi.skip(2).0.as_chunks().0.iter().map(|&[value, source]| ((index, source), value)));
        }
        Ok(Block {
            id,
            phis,
            incoming,
            body,
            terminator,
            targets: targets.into_iter().map(index_of).collect::<Result<_>>()?,
            merge: merge.map(|inst| index_of(inst.words.at(0)?)).transpose()?,
            is_loop: merge.is_some_and(|inst| inst.op == Op::LoopMerge),
            is_join: false,
            joins: SmallVec::new(),
            dominated: 0..0,
        })
    };
    pieces().map(block).collect()
}
