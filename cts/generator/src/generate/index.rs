//! Indices, in the shapes that a compiler turns into whole loads, records and gathers.

use rspirv::spirv::{GlslStd450Op as Glsl, Op};

use super::memory::{Role, Slots, Turn};
use super::statement::MOST_ITERATIONS;
use super::{Class, Generator};
use crate::program::{Builtin, Expression, Kind};
use crate::setup::{Space, Stage, Type};

/// An index that is affine in the builtins, and the largest value that it has.
#[derive(Clone)]
pub struct Pattern {
    base: Expression,
    pub largest: u32,
}

/// How an index is brought into range.
#[derive(Clone, Copy)]
enum Confinement {
    Clamp,
    Minimum,
    Remainder,
    ZeroOutside,
}

const CONFINEMENTS: [Confinement; 4] =
    [Confinement::Clamp, Confinement::Minimum, Confinement::Remainder, Confinement::ZeroOutside];

fn add(value: Expression, addend: u32) -> Expression {
    if addend == 0 { value } else { value.by_constant(Op::IAdd, addend.into()) }
}

fn scale(value: Expression, factor: u32) -> Expression {
    if factor == 1 { value } else { value.by_constant(Op::IMul, factor.into()) }
}

impl Pattern {
    /// The index at an offset, confined if it could leave a range that it must stay in.
    fn at(&self, offset: i32, length: Option<u32>, confinement: Confinement) -> Expression {
        let index = add(self.base.clone(), offset as u32);
        let Some(length) = length.filter(|&length| offset < 0 || self.largest + offset as u32 >= length) else {
            return index;
        };
        let zero = Expression::word(0);
        let last = Expression::word(length - 1);
        match confinement {
            Confinement::Clamp => Kind::Glsl(Glsl::SClamp).of(Type::U32, [index, zero, last]),
            Confinement::Minimum => Kind::Glsl(Glsl::UMin).of(Type::U32, [index, last]),
            Confinement::Remainder => index.by_constant(Op::UMod, length.into()),
            Confinement::ZeroOutside => {
                let is_inside = Kind::Core(Op::ULessThanEqual).of(Type::Bool, [index.clone(), last]);
                Kind::Core(Op::Select).of(Type::U32, [is_inside, index, zero])
            }
        }
    }
}

impl Generator {
    pub(super) fn pattern(&mut self) -> Pattern {
        let (builtin, mut largest) = self.varying_builtin();
        let mut base = Expression::builtin(builtin);
        let has_rows = matches!(self.setup.stage, Stage::Compute | Stage::Fragment) && self.setup.size[1] > 1;
        if has_rows && self.one_in(3) {
            let pitch = self.setup.size[0] + self.rng.u32(..3);
            base = scale(Expression::builtin(Builtin::GlobalId(1)), pitch).binary(Op::IAdd, base);
            largest += pitch * (self.setup.size[1] * self.setup.groups[1] - 1);
        }
        if self.one_in(6) {
            // Neighbouring invocations share an element, as they share a block of quantised weights.
            let shift = self.rng.u32(1..5);
            base = base.by_constant(Op::ShiftRightLogical, shift.into());
            largest >>= shift;
        }
        let stride = self.pick(&[1, 1, 1, 2, 3, 4, 8, 17]);
        Pattern { base: scale(base, stride), largest: largest * stride }
    }

    /// One of the program's patterns, which may also move along with a loop.
    fn shared_pattern(&mut self) -> Pattern {
        let mut pattern = self.patterns[self.rng.usize(..self.patterns.len())].clone();
        let counter = self.scope.variables.iter().rposition(|variable| variable.is_counter);
        if let Some(counter) = counter.filter(|_| self.one_in(3)) {
            pattern.base = pattern.base.binary(Op::IAdd, Kind::Variable(counter).of(Type::U32, []));
            pattern.largest += MOST_ITERATIONS;
        }
        pattern
    }

    /// An index that the memory's role allows now.
    pub(super) fn index(&mut self, memory: usize, class: Class) -> Expression {
        let space = self.setup.memories[memory].space;
        match self.roles[memory] {
            Role::Owned(slots) | Role::Inexact(slots) | Role::Exchange(slots, Turn::WriteOwn) => {
                let slot = match slots.count > 1 && self.one_in(5) {
                    true => self.expression(Type::U32, Class::Varying, 0).by_constant(Op::UMod, slots.count.into()),
                    false => Expression::word(self.rng.u32(..slots.count)),
                };
                self.own_index(memory, slots, slot)
            }
            Role::Exchange(slots, _) => {
                let length = self.setup.group_size() * slots.count;
                let index = self.index_below(length, false, class);
                self.in_own_workgroup(memory, slots, index)
            }
            _ => {
                let length = self.setup.memories[memory].data.len() as u32;
                if space == Space::Storage && self.one_in(16) {
                    return Kind::Length(memory).of(Type::U32, []).by_constant(Op::ISub, 1);
                }
                let may_stray = self.setup.is_robust && space == Space::Storage;
                if may_stray && class != Class::Uniform && self.one_in(4) {
                    return self.index_around_end(memory);
                }
                let class = if space == Space::PushConstant { Class::Uniform } else { class };
                self.index_below(length, may_stray, class)
            }
        }
    }

    /// Each workgroup has its own part of a buffer that it exchanges values through.
    fn in_own_workgroup(&self, memory: usize, slots: Slots, index: Expression) -> Expression {
        if self.setup.memories[memory].space == Space::Workgroup {
            return index;
        }
        scale(Expression::builtin(Builtin::Group), self.setup.group_size() * slots.count).binary(Op::IAdd, index)
    }

    pub(super) fn own_index(&self, memory: usize, slots: Slots, slot: Expression) -> Expression {
        let is_exchange = matches!(self.roles[memory], Role::Exchange(..));
        let (builtin, owners) = match is_exchange {
            true => (Builtin::LocalIndex, self.setup.group_size()),
            false => (Builtin::Id, self.setup.invocations()),
        };
        let mut owner = Expression::builtin(builtin);
        if slots.is_reversed {
            owner = Expression::word(owners - 1).binary(Op::ISub, owner);
        }
        let (owner_stride, slot_stride) = if slots.is_record { (slots.count, 1) } else { (1, owners) };
        let index = match slot.kind {
            Kind::Constant(slot) => add(scale(owner, owner_stride), slot as u32 * slot_stride),
            _ => scale(owner, owner_stride).binary(Op::IAdd, scale(slot, slot_stride)),
        };
        if is_exchange { self.in_own_workgroup(memory, slots, index) } else { index }
    }

    /// An index into a robust buffer that is inside for some invocations, and outside for others.
    fn index_around_end(&mut self, memory: usize) -> Expression {
        let past_end = Kind::Length(memory).of(Type::U32, []).binary(Op::IAdd, self.shared_pattern().base);
        add(past_end, self.rng.i32(-3..=0) as u32)
    }

    /// A uniform, affine, mirrored, clamped or scattered index.
    fn index_below(&mut self, length: u32, may_stray: bool, class: Class) -> Expression {
        let last = length - 1;
        let form = self.rng.u32(..12);
        if form < 2 || (class == Class::Uniform && form < 9) {
            let limit = if may_stray { length + 2 } else { length };
            let constant = [self.rng.u32(..limit), self.rng.u32(..limit.min(4)), last];
            return Expression::word(self.pick(&constant));
        }
        if form >= 9 {
            let class = if self.one_in(3) { Class::Uniform } else { class };
            let any = self.expression(Type::U32, class, 0);
            return match self.rng.u32(..3) {
                0 if may_stray => any.by_constant(Op::BitwiseAnd, (length.next_power_of_two() * 2 - 1).into()),
                1 => any.by_constant(Op::BitwiseAnd, (1 << length.ilog2()) - 1),
                _ => any.by_constant(Op::UMod, length.into()),
            };
        }
        let pattern = self.shared_pattern();
        if form == 2 && pattern.largest <= last {
            return Expression::word(last).binary(Op::ISub, pattern.base);
        }
        let offset = self.pick(&[0, 0, 0, 1, 1, 2, 3, 5, -1]);
        pattern.at(offset, (!may_stray).then_some(length), self.pick(&CONFINEMENTS))
    }

    /// Joins a few neighbouring elements, as a stencil or the reader of a record does.
    pub(super) fn neighbours(&mut self, memory: usize) -> Option<Expression> {
        let declared = self.setup.memories[memory].clone();
        if declared.space == Space::PushConstant {
            return None;
        }
        let may_stray = self.setup.is_robust && declared.space == Space::Storage;
        let length = (!may_stray).then_some(declared.data.len() as u32);
        let pattern = self.shared_pattern();
        let confinement = self.pick(&CONFINEMENTS);
        let offsets = self.pick::<&[i32]>(&[&[0, 1], &[0, 1, 2], &[3, 2, 1, 0], &[0, 2], &[-1, 0, 1], &[-2, 2]]);
        let load = |&offset: &i32| Kind::Load(memory).of(declared.ty, [pattern.at(offset, length, confinement)]);
        let op = if declared.ty.is_float() { Op::FSub } else { Op::ISub };
        offsets.iter().map(load).reduce(|joined, next| next.binary(op, joined))
    }
}
