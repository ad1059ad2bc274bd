//! Evaluates an expression for one invocation.

use scoria_cts::vk::SamplerAddressMode as Address;

use super::memory::Access;
use super::{Invocation, Outcome, Value, Workgroup, arithmetic, require};
use crate::program::{Builtin, Expression, Kind};
use crate::setup::{Stage, Type, vertex_attribute};
use crate::textures::{WORD_TEXTURES, word_texel};

/// The texel that a coordinate names, or `None` for the border.
fn wrap(address: Address, coordinate: i64, size: u32) -> Option<u32> {
    let size = i64::from(size);
    let texel = match address {
        Address::REPEAT => coordinate.rem_euclid(size),
        Address::MIRRORED_REPEAT => coordinate.rem_euclid(2 * size).min((-1 - coordinate).rem_euclid(2 * size)),
        Address::CLAMP_TO_EDGE => coordinate.clamp(0, size - 1),
        _ => coordinate,
    };
    (0..size).contains(&texel).then_some(texel as u32)
}

impl Workgroup<'_> {
    /// A value that steers control flow or addresses memory.
    pub(super) fn known(&mut self, expression: &Expression, invocation: &Invocation) -> Outcome<u64> {
        self.evaluate(expression, invocation)?.ok_or("a decision on an unpredictable value")
    }

    pub(super) fn evaluate(&mut self, expression: &Expression, invocation: &Invocation) -> Outcome<Value> {
        self.steps += 1;
        let ty = expression.ty;
        let mut values = [Some(0); 4];
        for (value, operand) in values.iter_mut().zip(&expression.operands) {
            *value = self.evaluate(operand, invocation)?;
        }
        let [Some(a), Some(b), Some(c), Some(d)] = values else {
            let is_total = match expression.kind {
                Kind::Core(op) => !arithmetic::is_partial(op),
                Kind::Load(_) | Kind::Fetch | Kind::SampleWord => false,
                _ => true,
            };
            return require(is_total, "an unpredictable operand").map(|()| None);
        };
        let setup = &self.program.setup;
        Ok(match expression.kind {
            Kind::Constant(bits) => Some(bits),
            Kind::Variable(variable) => invocation.variables[variable],
            Kind::Builtin(builtin) => Some(self.builtin(builtin, invocation.index).into()),
            Kind::Load(memory) => self.element(memory, a, Access::Read, invocation)?.map_or(Some(0), |value| *value),
            Kind::Length(memory) => Some(setup.memories[memory].data.len() as u64),
            Kind::Core(op) => arithmetic::core(op, ty, expression.operands[0].ty, [a, b, c, d])?,
            Kind::Glsl(op) => arithmetic::glsl(op, ty, [a, b, c, d])?,
            Kind::FloatBits => Some(if expression.operands[0].ty.decode(a) == 0.0 { 0 } else { a }),
            Kind::Fetch | Kind::SampleWord => {
                let number = *setup.word_textures.get(a as usize).ok_or("a texture out of range")?;
                let texture = &WORD_TEXTURES[number];
                let is_inside = b < texture.width.into() && c < texture.height.into();
                let [x, y] = [b, c].map(|bits| Type::U32.signed(bits));
                let is_near = x.abs() < 256 && y.abs() < 256;
                require(is_inside || (expression.kind == Kind::SampleWord && is_near), "a texel out of range")?;
                let texel = wrap(texture.address, x, texture.width).zip(wrap(texture.address, y, texture.height));
                Some(texel.map_or(0, |(x, y)| word_texel(number, x, y).into()))
            }
            Kind::SampleColor(_) | Kind::GatherColor(_) => {
                require((a as usize) < setup.color_textures.len(), "a texture out of range")?;
                None
            }
            Kind::Contractible(_) => None,
        })
    }

    pub(super) fn builtin(&self, builtin: Builtin, index: u32) -> u32 {
        let setup = &self.program.setup;
        let [width, height, _] = setup.size;
        let local = [index % width, index / width % height, index / width / height];
        let group = [self.number % setup.groups[0], self.number / setup.groups[0], 0];
        match builtin {
            Builtin::Id => self.number * setup.group_size() + index,
            // Every fragment belongs to one triangle, whose first vertex provokes it.
            Builtin::Input => vertex_attribute(if setup.stage == Stage::Fragment { 0 } else { index }),
            Builtin::Group => self.number,
            Builtin::LocalIndex => index,
            Builtin::LocalId(axis) => local[axis],
            Builtin::GlobalId(axis) => group[axis] * setup.size[axis] + local[axis],
            Builtin::SubgroupLane => index % self.subgroup_size,
        }
    }
}
