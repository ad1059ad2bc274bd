//! Memories, and the roles that keep their use free of races.

use rspirv::spirv::Op;

use super::expression::as_integer;
use super::{Class, Generator};
use crate::program::{Action, Block, Expression, Kind, Statement};
use crate::setup::{IMAGE_WIDTH, Memory, Space, Stage, Type};

/// The atomics whose effect does not depend on their order.
const COMMUTING: [Op; 9] = [
    Op::AtomicIAdd,
    Op::AtomicISub,
    Op::AtomicUMin,
    Op::AtomicUMax,
    Op::AtomicSMin,
    Op::AtomicSMax,
    Op::AtomicAnd,
    Op::AtomicOr,
    Op::AtomicXor,
];

/// Which elements belong to each invocation.
#[derive(Clone, Copy, PartialEq)]
pub struct Slots {
    pub count: u32,
    /// Whether an invocation's slots lie side by side, rather than each in a plane with those of the others.
    pub is_record: bool,
    pub is_reversed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Never written, and read anywhere.
    Input,
    Private,
    /// Each invocation keeps to its own slots.
    Owned(Slots),
    /// The same, but never read, since its values are beyond the oracle.
    Inexact(Slots),
    /// Changed anywhere by this one atomic, and never read.
    Counters(Op),
    /// Shared by a workgroup, which takes turns between barriers.
    Exchange(Slots, Turn),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Turn {
    Undefined,
    ReadAll,
    WriteOwn,
    Accumulate(Op),
}

impl Generator {
    fn add_memory(&mut self, space: Space, ty: Type, length: u32, role: Role) -> usize {
        // Robustness works in whole words, and an image has whole rows.
        let multiple = if space == Space::Image { IMAGE_WIDTH } else { 32u32.div_ceil(ty.bits()) };
        let data = (0..length.next_multiple_of(multiple)).map(|_| self.bits(ty)).collect();
        let is_coherent = matches!(role, Role::Exchange(..));
        self.setup.memories.push(Memory {
            space,
            ty,
            data,
            is_writable: role != Role::Input,
            is_coherent,
            alias_of: None,
        });
        self.roles.push(role);
        self.roles.len() - 1
    }

    fn slots(&mut self) -> Slots {
        Slots { count: self.pick(&[1, 1, 2, 3, 4, 6]), is_record: !self.one_in(3), is_reversed: self.one_in(8) }
    }

    /// Mostly a buffer, and otherwise an image or a texel buffer of words.
    fn descriptor_kind(&mut self, ty: Type) -> (Space, Type) {
        if self.one_in(8) { (self.pick(&[Space::Image, Space::TexelBuffer]), Type::U32) } else { (Space::Storage, ty) }
    }

    fn runs_once(&self) -> bool {
        matches!(self.setup.stage, Stage::Compute | Stage::Fragment)
    }

    pub(super) fn declare_memories(&mut self) {
        self.patterns = (0..self.rng.usize(1..3)).map(|_| self.pattern()).collect();
        self.declare_inputs();
        self.declare_outputs();
        if self.one_in(4) {
            let space = self.pick(&[Space::Private, Space::Function]);
            let role = self.pick(&[Role::Private, Role::Private, Role::Input]);
            let length = self.pick(&[2, 3, 4, 8, 13, 40]);
            let ty = self.number_type();
            self.add_memory(space, ty, length, role);
        }
        for _ in 0..if self.features.barriers { self.pick(&[1, 1, 2]) } else { 0 } {
            let slots = Slots { count: self.rng.u32(1..3), ..self.slots() };
            let role = Role::Exchange(slots, Turn::Undefined);
            let (space, ty, owners) = match self.one_in(5) {
                true => (Space::Storage, self.integer_type(), self.setup.invocations()),
                false => (Space::Workgroup, self.number_type(), self.setup.group_size()),
            };
            self.add_memory(space, ty, owners * slots.count, role);
        }
    }

    fn declare_inputs(&mut self) {
        let reach = self.patterns.iter().map(|pattern| pattern.largest + 1).max().unwrap_or(1);
        for _ in 0..self.rng.usize(1..3) {
            let ty = self.number_type();
            let (space, ty) = self.descriptor_kind(ty);
            let falls_short = self.setup.is_robust && self.one_in(3);
            let length = if falls_short { self.rng.u32(1..=reach) } else { reach + self.pick(&[0, 1, 3, 8, 8]) };
            self.add_memory(space, ty, length, Role::Input);
        }
        for space in [Space::Uniform, Space::PushConstant] {
            if self.one_in(3) {
                let ty = self.number_type();
                let length = self.rng.u32(1..=16);
                self.add_memory(space, ty, length, Role::Input);
            }
        }
    }

    fn declare_outputs(&mut self) {
        let invocations = self.setup.invocations();
        for _ in 0..self.rng.usize(1..3) {
            let slots = self.slots();
            let ty = self.integer_type();
            let (space, ty) = self.descriptor_kind(ty);
            let whole = invocations * slots.count;
            let falls_short = self.setup.is_robust && space == Space::Storage && self.one_in(3);
            let length = if falls_short { self.rng.u32(whole.div_ceil(2)..=whole) } else { whole };
            let memory = self.add_memory(space, ty, length, Role::Owned(slots));
            if space == Space::Storage && self.runs_once() && self.one_in(4) {
                let alias =
                    Memory { is_writable: false, alias_of: Some(memory), ..self.setup.memories[memory].clone() };
                self.setup.memories.push(alias);
                self.roles.push(Role::Owned(slots));
            }
        }
        if self.features.inexact {
            let slots = Slots { count: 4, ..self.slots() };
            self.add_memory(Space::Storage, Type::U32, invocations * slots.count, Role::Inexact(slots));
        }
        if self.runs_once() && self.one_in(5) {
            let ty = self.pick_type(|ty| matches!(ty, Type::U32 | Type::U64)).unwrap_or(Type::U32);
            let (space, ty) = self.descriptor_kind(ty);
            let role = Role::Counters(self.pick(&COMMUTING));
            let length = self.rng.u32(1..20);
            self.add_memory(space, ty, length, role);
        }
    }

    /// One of the memories that this function can name.
    fn pick_memory(&mut self, is_wanted: impl Fn(&Memory, Role) -> bool) -> Option<usize> {
        let wanted = (0..self.roles.len()).filter(|&index| {
            let memory = &self.setup.memories[index];
            (self.scope.is_main || memory.space != Space::Function) && is_wanted(memory, self.roles[index])
        });
        self.rng.choice(wanted.collect::<Vec<_>>())
    }

    /// Whether an expression is small, and stays defined in later turns.
    pub(super) fn may_repeat(&self, expression: &Expression) -> bool {
        let mut parts = 0;
        let mut reads_exchange = false;
        expression.visit(&mut |part| {
            parts += 1;
            reads_exchange |= matches!(part.kind, Kind::Load(memory) if self.setup.memories[memory].is_coherent);
        });
        parts < 20 && !reads_exchange
    }

    pub(super) fn load(&mut self, ty: Type, class: Class) -> Option<Expression> {
        let runs_once = self.runs_once();
        let memory = self.pick_memory(|_, role| match role {
            Role::Input => true,
            _ if class == Class::Uniform => false,
            Role::Private | Role::Exchange(_, Turn::ReadAll | Turn::WriteOwn) => true,
            Role::Owned(_) => runs_once,
            _ => false,
        })?;
        if self.roles[memory] == Role::Input && class != Class::Uniform && self.one_in(8) {
            return self.neighbours(memory).map(|sum| self.convert(sum, ty));
        }
        let index = self.index(memory, class);
        let load = Kind::Load(memory).of(self.setup.memories[memory].ty, [index]);
        Some(self.convert(load, ty))
    }

    /// Stores to one element, or to a whole record.
    pub(super) fn stores(&mut self, depth: u32) -> Option<Block> {
        let memory = self.pick_memory(|memory, role| {
            memory.is_writable && matches!(role, Role::Private | Role::Owned(_) | Role::Exchange(_, Turn::WriteOwn))
        })?;
        if let Role::Owned(slots) | Role::Exchange(slots, _) = self.roles[memory]
            && self.one_in(4)
        {
            return Some(self.store_record(memory, slots));
        }
        let index = self.index(memory, Class::Varying);
        let value = self.expression(self.setup.memories[memory].ty, Class::Varying, depth);
        Some(vec![Action::Store(memory).with([index, value])])
    }

    fn store_record(&mut self, memory: usize, slots: Slots) -> Block {
        let store = |slot| {
            let index = self.own_index(memory, slots, Expression::word(slot));
            let depth = self.rng.u32(..2);
            Action::Store(memory).with([index, self.expression(self.setup.memories[memory].ty, Class::Varying, depth)])
        };
        (0..slots.count).map(store).collect()
    }

    pub(super) fn store_inexact_variables(&mut self) -> Block {
        let found = self.roles.iter().enumerate().find(|(_, role)| matches!(role, Role::Inexact(_)));
        let Some((memory, &Role::Inexact(slots))) = found else { return Vec::new() };
        let variables = self.scope.variables.iter().enumerate();
        let inexact = variables.filter(|(_, variable)| variable.class == Class::Inexact);
        let store = |((variable, declared), slot): ((usize, &super::Variable), u32)| {
            let bits = as_integer(Kind::Variable(variable).of(declared.ty, []), Type::U32);
            Action::Store(memory).with([self.own_index(memory, slots, Expression::word(slot)), bits])
        };
        inexact.zip(0..slots.count).map(store).collect()
    }

    pub(super) fn atomic(&mut self) -> Option<Statement> {
        let may_own = self.runs_once() && !self.setup.is_robust && self.one_in(3);
        let memory = self.pick_memory(|memory, role| match role {
            Role::Counters(_) | Role::Exchange(_, Turn::Accumulate(_)) => true,
            Role::Owned(_) | Role::Exchange(_, Turn::WriteOwn) => {
                may_own && memory.is_writable && matches!(memory.ty, Type::U32 | Type::U64)
            }
            _ => false,
        })?;
        let ty = self.setup.memories[memory].ty;
        let mut operands = vec![self.index(memory, Class::Varying), self.expression(ty, Class::Varying, 1)];
        if let Role::Counters(op) | Role::Exchange(_, Turn::Accumulate(op)) = self.roles[memory] {
            return Some(Action::Atomic { op, memory, result: None }.with(operands));
        }
        let op = self.pick(&[&COMMUTING[..], &[Op::AtomicExchange, Op::AtomicCompareExchange]].concat());
        if op == Op::AtomicCompareExchange {
            operands.push(Kind::Load(memory).of(ty, [operands[0].clone()]).by_constant(Op::BitwiseOr, 1));
        }
        Some(Action::Atomic { op, memory, result: Some(self.target(ty, Class::Varying)) }.with(operands))
    }

    /// Gives every exchange its first contents.
    pub(super) fn fill_exchanges(&mut self) -> Block {
        let mut block = Vec::new();
        for memory in 0..self.roles.len() {
            if let Role::Exchange(slots, _) = self.roles[memory] {
                block.extend(self.store_record(memory, slots));
                block.push(Action::Barrier.with([]));
                self.roles[memory] = Role::Exchange(slots, Turn::ReadAll);
            }
        }
        block
    }

    /// Changes an exchange between two barriers. Helpers never touch one, so they may be called in any turn.
    pub(super) fn exchange(&mut self) -> Option<Block> {
        let memory = self.pick_memory(|_, role| matches!(role, Role::Exchange(_, Turn::ReadAll)))?;
        let Role::Exchange(slots, _) = self.roles[memory] else { return None };
        let may_accumulate = matches!(self.setup.memories[memory].ty, Type::U32 | Type::U64) && self.one_in(4);
        let turn = if may_accumulate { Turn::Accumulate(self.pick(&COMMUTING)) } else { Turn::WriteOwn };
        self.roles[memory] = Role::Exchange(slots, turn);
        let mut block = vec![Action::Barrier.with([])];
        match turn {
            Turn::WriteOwn => block.extend(self.store_record(memory, slots)),
            _ => block.extend(self.atomic()),
        }
        block.extend(self.block_without_jumps());
        block.push(Action::Barrier.with([]));
        self.roles[memory] = Role::Exchange(slots, Turn::ReadAll);
        Some(block)
    }
}
