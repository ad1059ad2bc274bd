//! Builds calls, branches and loops, following the arrangement that [`Cfg`] gives.

use super::cfg::{Block, BlockIndex, Cfg};
use super::module::{Id, Inst};
use super::translator::{Item, Translator};
use super::types::Ty;
use super::{ensure, invalid, limits, unsupported};
use rspirv::spirv::Op;
use rustc_hash::FxHashMap;
use scoria_ir::Result;
use scoria_ir::{Function, Label, Type, Value, Values, Verdict};
use smallvec::SmallVec;
use std::rc::Rc;

/// What setting up a call costs, in steps of the budget.
const CALL_STEPS: usize = 64;

/// One inlined call.
#[derive(Default)]
pub struct InlinedCall<'a> {
    pub cfg: Option<Rc<Cfg<'a>>>,
    /// What each ID stands for, and the block that defines it.
    pub items: FxHashMap<Id, (Item, BlockIndex)>,
    pub block: BlockIndex,
    states: Vec<BlockState>,
    /// Where a return jumps, with values of this type. Without one, the only return stands at the end.
    exit: Option<(Label, Rc<Ty>)>,
    result: Option<Item>,
}

#[derive(Clone, Copy)]
enum BlockState {
    Waiting,
    /// An edge to the block is a jump to this label.
    Open(Label),
    Built,
}

/// The block to build next in the current region, and the values of its phis.
struct Arrival {
    block: BlockIndex,
    phis: Values,
}

type Next = Result<Option<Arrival>>;
type Types = SmallVec<[Type; 8]>;

impl<'a> Translator<'a> {
    /// Inlines a function. It gives no result if it has none, or if it never returns.
    pub fn call(&mut self, function: Id, arguments: Vec<Item>, result: Option<Rc<Ty>>) -> Result<Option<Item>> {
        ensure!(!self.callers.contains(&function), "the function %{function} is recursive");
        let cfg = self.cfg_of(function)?;
        ensure!(cfg.parameters.len() == arguments.len(), "a call of %{function} has a wrong number of arguments");
        self.budget.spend(CALL_STEPS + cfg.blocks.len() + arguments.len())?;
        let exit = match result.filter(|_| !cfg.returns_at_its_end()) {
            Some(ty) => Some((self.b.begin_block(&self.ir_types(&ty)?), ty)),
            None => None,
        };
        let frame = InlinedCall {
            cfg: Some(cfg.clone()),
            items: cfg.parameters.iter().copied().zip(arguments.into_iter().map(|item| (item, 0))).collect(),
            states: vec![BlockState::Waiting; cfg.blocks.len()],
            exit,
            ..InlinedCall::default()
        };
        let caller = std::mem::replace(&mut self.frame, frame);
        self.callers.push(function);
        self.frame.states[0] = BlockState::Built;
        self.region(&cfg, Some(Arrival { block: 0, phis: Values::new() }))?;
        self.callers.pop();
        let frame = std::mem::replace(&mut self.frame, caller);
        match frame.exit {
            Some((_, ty)) => self.unflatten(ty, self.b.end()).map(Some),
            None => Ok(frame.result),
        }
    }

    fn cfg_of(&mut self, function: Id) -> Result<Rc<Cfg<'a>>> {
        if let Some(cfg) = self.cfgs.get(&function) {
            return Ok(cfg.clone());
        }
        let insts = self.module.functions.get(&function).ok_or_else(|| invalid!("%{function} is no function"))?;
        let cfg = Rc::new(Cfg::new(insts, &self.budget, self.literal_words(insts))?);
        self.cfgs.insert(function, cfg.clone());
        Ok(cfg)
    }

    /// The length of a switch's literals follows from the type of its selector.
    fn literal_words(&self, insts: &[Inst]) -> impl Fn(Id) -> usize {
        let is_wide = |ty: &Ty| ty.scalar().is_ok_and(|scalar| scalar.bits == 64);
        let wide_result = |inst: &Inst| match inst.words.0 {
            [ty, id, ..] if !matches!(inst.op, Op::Line) && is_wide(self.types.get(ty)?) => Some(*id),
            _ => None,
        };
        let has_switch = insts.iter().any(|inst| inst.op == Op::Switch);
        let wide: rustc_hash::FxHashSet<Id> = insts.iter().filter(|_| has_switch).filter_map(wide_result).collect();
        move |id| 1 + usize::from(wide.contains(&id) || self.globals.get(&id).is_some_and(|item| is_wide(&item.ty)))
    }

    /// Builds blocks up to the end of the current region.
    fn region(&mut self, cfg: &Cfg, mut next: Option<Arrival>) -> Result<()> {
        self.nest()?;
        while let Some(Arrival { block, phis }) = next.filter(|_| self.b.is_reachable()) {
            next = match cfg.blocks[block].is_loop {
                true => self.repeat(cfg, block, &phis)?,
                false => self.block(cfg, block, &phis, &cfg.blocks[block].joins)?,
            };
        }
        self.nesting -= 1;
        Ok(())
    }

    fn nest(&mut self) -> Result<()> {
        self.nesting += 1;
        limits::NESTING.check(self.nesting)
    }

    fn repeat(&mut self, cfg: &Cfg, header: BlockIndex, initial: &[Value]) -> Next {
        let exit = cfg.blocks[header].loop_exit();
        let joins = &cfg.blocks[header].joins;
        let results = exit.map(|exit| self.phi_types(&cfg.blocks[exit])).transpose()?.unwrap_or_default();
        let (head, merge) = self.b.begin_loop(initial, &results);
        self.frame.states[header] = BlockState::Open(head);
        exit.iter().for_each(|&exit| self.frame.states[exit] = BlockState::Open(merge));
        let next = self.block(cfg, header, &self.b.params(head), &joins[..joins.len() - exit.iter().len()])?;
        self.region(cfg, next)?;
        self.frame.states[header] = BlockState::Built;
        Ok(self.close(exit))
    }

    /// Ends the innermost construct, which `join` follows.
    fn close(&mut self, join: Option<BlockIndex>) -> Option<Arrival> {
        let phis = self.b.end();
        let block = join?;
        self.frame.states[block] = BlockState::Built;
        Some(Arrival { block, phis })
    }

    fn block(&mut self, cfg: &Cfg, index: BlockIndex, phis: &[Value], joins: &[BlockIndex]) -> Next {
        self.frame.block = index;
        self.define_phis(&cfg.blocks[index], phis)?;
        for &inst in cfg.blocks[index].body {
            match inst.op {
                Op::FunctionCall => self.function_call(inst)?,
                _ => self.instruction(inst).map_err(|error| inst.blame(error))?,
            }
            if !self.b.is_reachable() {
                return Ok(None);
            }
        }
        self.before_joins(cfg, index, joins)
    }

    fn function_call(&mut self, Inst { words, .. }: Inst) -> Result<()> {
        let function = words.at(2)?;
        let ty = self.ty(words.at(0)?)?.clone();
        let arguments = words.skip(3).0.iter().map(|&id| self.item(id).cloned()).collect::<Result<Vec<_>>>()?;
        let result = match self.call_subroutine(function, &arguments, &ty)? {
            Some(result) => Some(result),
            None => self.call(function, arguments, Some(ty))?,
        };
        result.map_or(Ok(()), |result| self.define(words.at(1)?, result))
    }

    /// Builds a block's terminator inside a construct for each of `joins`, and each join but the last after its own.
    fn before_joins(&mut self, cfg: &Cfg, from: BlockIndex, joins: &[BlockIndex]) -> Next {
        let Some((&last, inner)) = joins.split_last() else { return self.terminator(cfg, from) };
        let results = self.phi_types(&cfg.blocks[last])?;
        if let (true, Some((condition, targets))) = (inner.is_empty(), self.fork(&cfg.blocks[from])?) {
            self.frame.states[last] = BlockState::Open(self.b.begin_if(condition, &results));
            self.arm(cfg, from, targets[0])?;
            self.b.begin_else();
            self.arm(cfg, from, targets[1])?;
        } else {
            self.frame.states[last] = BlockState::Open(self.b.begin_block(&results));
            self.nest()?;
            let next = self.before_joins(cfg, from, inner)?;
            self.nesting -= 1;
            self.region(cfg, next)?;
        }
        Ok(self.close(Some(last)))
    }

    /// The condition and the targets of a branch that can go either way.
    fn fork(&self, block: &Block) -> Result<Option<(Value, [BlockIndex; 2])>> {
        let (Op::BranchConditional, &[first, second]) = (block.terminator.op, &block.targets[..]) else {
            return Ok(None);
        };
        let condition = self.condition(block.terminator.words.at(0)?)?;
        Ok((first != second && self.b.as_constant(condition).is_none()).then_some((condition, [first, second])))
    }

    fn terminator(&mut self, cfg: &Cfg, from: BlockIndex) -> Next {
        let block = &cfg.blocks[from];
        let target = match block.terminator.op {
            Op::Branch => block.targets[0],
            Op::BranchConditional => match self.fork(block)? {
                // The edge that is only a jump goes under the condition, so that the rest is not nested.
                Some((condition, [first, second])) if matches!(self.frame.states[second], BlockState::Open(_)) => {
                    self.arm_if(self.b.not(condition), cfg, from, second)?;
                    first
                }
                Some((condition, [first, second])) => {
                    self.arm_if(condition, cfg, from, first)?;
                    second
                }
                None => {
                    let condition = self.condition(block.terminator.words.at(0)?)?;
                    block.targets[usize::from(self.b.as_constant(condition) == Some(0))]
                }
            },
            Op::Switch => self.switch(cfg, from)?,
            _ => return self.leave(block.terminator).map(|()| None),
        };
        self.edge(cfg, from, target)
    }

    /// Builds every case but the one that it gives.
    fn switch(&mut self, cfg: &Cfg, from: BlockIndex) -> Result<BlockIndex> {
        let b = self.b;
        let block = &cfg.blocks[from];
        let selector = self.integers(block.terminator.words.at(0)?)?;
        let pairs = block.terminator.words.skip(2).0.chunks_exact(1 + selector.scalar.bits.div_ceil(32) as usize);
        let literal = |pair: &[u32]| super::globals::literal(&pair[..pair.len() - 1]) & selector.scalar.ones();
        let default = block.targets[0];
        let selector_value = selector.values[0];
        let mut cases: Vec<(BlockIndex, u64)> = block.targets[1..].iter().copied().zip(pairs.map(literal)).collect();
        self.budget.spend(cases.len())?;
        if let Some(known) = b.as_constant(selector_value) {
            return Ok(cases.iter().find(|(_, literal)| *literal == known).map_or(default, |case| case.0));
        }
        cases.sort_unstable();
        for case in cases.chunk_by(|first, second| first.0 == second.0).filter(|case| case[0].0 != default) {
            let taken = case.iter().fold(b.bool(false), |any, &(_, literal)| b.or(any, b.eq(selector_value, literal)));
            self.arm_if(taken, cfg, from, case[0].0)?;
        }
        Ok(default)
    }

    fn leave(&mut self, Inst { op, words }: Inst) -> Result<()> {
        match (op, self.frame.exit.clone()) {
            (Op::Return, None) if self.callers.len() == 1 => self.b.jump(Function::EXIT, &[]),
            (Op::Return, None) => {}
            (Op::Return, Some((label, ty))) => self.b.jump(label, &self.zeroes(&ty)?),
            (Op::ReturnValue, None) if self.callers.len() == 1 => return Err(invalid!("the entry point has a result")),
            (Op::ReturnValue, None) => self.frame.result = Some(self.item(words.at(0)?)?.clone()),
            (Op::ReturnValue, Some((label, ty))) => {
                let values = self.flatten(words.at(0)?, &ty)?;
                self.b.jump(label, &values);
            }
            (Op::Kill | Op::TerminateInvocation, _) => {
                self.demote()?;
                self.b.jump(Function::EXIT, &[]);
            }
            (Op::EmitMeshTasksEXT, _) => self.emit_mesh_tasks(words)?,
            (Op::IgnoreIntersectionKHR, _) => self.judge(Verdict::Ignore)?,
            (Op::TerminateRayKHR, _) => self.judge(Verdict::Terminate)?,
            (Op::Unreachable, _) => self.b.jump(Function::EXIT, &[]),
            _ => return Err(unsupported!("the instruction Op{op:?}")),
        }
        Ok(())
    }

    fn arm_if(&mut self, condition: Value, cfg: &Cfg, from: BlockIndex, to: BlockIndex) -> Result<()> {
        self.b.begin_if(condition, &[]);
        self.arm(cfg, from, to)?;
        self.b.end();
        Ok(())
    }

    fn arm(&mut self, cfg: &Cfg, from: BlockIndex, to: BlockIndex) -> Result<()> {
        let next = self.edge(cfg, from, to)?;
        self.region(cfg, next)
    }

    fn edge(&mut self, cfg: &Cfg, from: BlockIndex, to: BlockIndex) -> Next {
        self.frame.block = from;
        let source = cfg.blocks[from].id;
        let target = &cfg.blocks[to];
        let mut phis = Values::new();
        for (index, phi) in target.phis.iter().enumerate() {
            self.budget.spend(1)?;
            let value = target.incoming.get(&(index, source));
            let value = *value.ok_or_else(|| invalid!("a phi in %{} has no value for %{source}", target.id))?;
            phis.extend(self.flatten(value, &self.ty(phi.at(0)?)?.clone())?);
        }
        match self.frame.states[to] {
            BlockState::Open(label) => {
                self.b.jump(label, &phis);
                Ok(None)
            }
            BlockState::Waiting if !target.is_join => {
                self.frame.states[to] = BlockState::Built;
                Ok(Some(Arrival { block: to, phis }))
            }
            _ => Err(invalid!("the branch from %{source} to %{} is not structured", target.id)),
        }
    }

    fn phi_types(&self, block: &Block) -> Result<Types> {
        let mut types = Types::new();
        for phi in &block.phis {
            types.extend(self.ir_types(self.ty(phi.at(0)?)?)?);
            limits::OBJECT_SCALARS.check(types.len())?;
        }
        Ok(types)
    }

    fn define_phis(&mut self, block: &Block, mut values: &[Value]) -> Result<()> {
        for phi in &block.phis {
            let ty = self.ty(phi.at(0)?)?.clone();
            let own = values.split_off(..ty.scalars as usize).ok_or_else(|| invalid!("the entry block has a phi"))?;
            self.define(phi.at(1)?, self.unflatten(ty, own.into())?)?;
        }
        Ok(())
    }
}
