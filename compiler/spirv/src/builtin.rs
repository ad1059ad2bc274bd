//! The built-in variables.

use super::float::DerivativeGroup;
use super::instruction::single;
use super::translator::Translator;
use super::types::{Class, Scalar};
use super::{ensure, unsupported};
use scoria_ir::Result;

use rspirv::spirv::BuiltIn;
use scoria_ir::shader::{Stage, slot};
use scoria_ir::{System, Type, Value, Values};
use std::ops::Range;

pub fn is_per_vertex(builtin: BuiltIn) -> bool {
    matches!(builtin, BuiltIn::Position | BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance)
}

/// The slots of a built-in that passes between stages.
pub fn builtin_slots(builtin: BuiltIn, stage: Stage, is_output: bool) -> Option<Range<u16>> {
    let (first, count) = match builtin {
        BuiltIn::Position => (slot::POSITION, 4),
        BuiltIn::PointSize => (slot::POINT_SIZE, 1),
        BuiltIn::ClipDistance => (slot::CLIP_DISTANCE, 8),
        BuiltIn::CullDistance => (slot::CULL_DISTANCE, 8),
        BuiltIn::Layer => (slot::LAYER, 1),
        BuiltIn::ViewportIndex => (slot::VIEWPORT, 1),
        BuiltIn::PrimitiveId if is_output || stage == Stage::Fragment => (slot::PRIMITIVE_ID, 1),
        BuiltIn::FragDepth => (slot::FRAG_DEPTH, 1),
        BuiltIn::SampleMask if is_output => (slot::SAMPLE_MASK, 1),
        BuiltIn::FragStencilRefEXT => (slot::STENCIL_REFERENCE, 1),
        BuiltIn::CullPrimitiveEXT => (slot::CULL_PRIMITIVE, 1),
        BuiltIn::PrimitivePointIndicesEXT => (slot::PRIMITIVE_INDICES, 1),
        BuiltIn::PrimitiveLineIndicesEXT => (slot::PRIMITIVE_INDICES, 2),
        BuiltIn::PrimitiveTriangleIndicesEXT => (slot::PRIMITIVE_INDICES, 3),
        BuiltIn::TessLevelOuter => (slot::TESS_LEVEL_OUTER, 4),
        BuiltIn::TessLevelInner => (slot::TESS_LEVEL_INNER, 2),
        _ => return None,
    };
    Some(first..first + count)
}

impl Translator<'_> {
    /// A component of a built-in that has no slot.
    pub fn system_value(&mut self, builtin: BuiltIn, scalar: Scalar, component: Value) -> Result<Value> {
        let components = match self.subgroup_builtin(builtin).or_else(|| self.ray_builtin(builtin)) {
            Some(components) => components,
            None => self.stage_builtin(builtin)?,
        };
        let value = self.pick(&components, component);
        let value = if scalar.class == Class::Integer && self.b.type_of(value) == Type::I32 {
            self.wrapped(scalar, value)
        } else {
            value
        };
        ensure!(self.b.type_of(value) == scalar.ir(), "{builtin:?} has a wrong type");
        Ok(value)
    }

    fn subgroup_builtin(&mut self, builtin: BuiltIn) -> Option<Values> {
        let b = self.b;
        let size = self.source.subgroup_size;
        let lane = || b.lane_index();
        let after = || b.add(lane(), 1);
        let invocations = self.info.workgroup_size.iter().fold(1u32, |all, &side| all.wrapping_mul(side));
        let mut words = match builtin {
            BuiltIn::SubgroupSize => single(b.int(size)),
            BuiltIn::NumSubgroups => single(b.int(invocations.div_ceil(size))),
            BuiltIn::SubgroupId if self.info.stage.has_workgroups() => {
                single(self.system(System::SubgroupId, Type::I32))
            }
            BuiltIn::SubgroupLocalInvocationId => single(lane()),
            BuiltIn::SubgroupEqMask => self.lane_mask(lane(), after()),
            BuiltIn::SubgroupGeMask => self.lane_mask(lane(), b.int(size)),
            BuiltIn::SubgroupGtMask => self.lane_mask(after(), b.int(size)),
            BuiltIn::SubgroupLeMask => self.lane_mask(b.int(0), after()),
            BuiltIn::SubgroupLtMask => self.lane_mask(b.int(0), lane()),
            _ => return None,
        };
        if b.as_constant(words[0]).is_none() {
            self.observe_subgroups();
        }
        words.resize(4, b.int(0));
        Some(words)
    }

    /// The invocation's ID when each four lanes are a square of two by two.
    fn local_id_in_quads(&self) -> [Value; 3] {
        let b = self.b;
        let [across, down, _] = self.info.workgroup_size.map(|side| side / 2);
        let lane = self.system(System::LocalIndex, Type::I32);
        let quad = b.ushr(lane, 2);
        let row = b.udiv(quad, across);
        let coordinate = |quads, bit: u32| b.or(b.shl(quads, 1), b.and(b.ushr(lane, bit), 1));
        [coordinate(b.urem(quad, across), 0), coordinate(b.urem(row, down), 1), b.udiv(row, down)]
    }

    fn stage_builtin(&self, builtin: BuiltIn) -> Result<Values> {
        use Stage::*;
        let b = self.b;
        let size = self.info.workgroup_size;
        let one = |value, ty| Values::from_slice(&[self.system(value, ty)]);
        let integer = |value| one(value, Type::I32);
        let vector = |value: fn(u8) -> System, length, ty| {
            (0..length).map(|axis| self.system(value(axis), ty)).collect::<Values>()
        };
        let is_in_quads = self.derivative_group == Some(DerivativeGroup::Quads);
        let local = |axis: usize| match size[axis] {
            1 => b.int(0),
            _ if is_in_quads => self.local_id_in_quads()[axis],
            _ => self.system(System::LocalId(axis as u8), Type::I32),
        };
        let global = |axis: usize| {
            b.add(b.mul(self.system(System::WorkgroupId(axis as u8), Type::I32), size[axis]), local(axis))
        };
        Ok(match (self.info.stage, builtin) {
            (_, BuiltIn::DeviceIndex) => Values::from_slice(&[b.int(0)]),
            (Compute | Task | Mesh, BuiltIn::WorkgroupId) => vector(System::WorkgroupId, 3, Type::I32),
            (Compute | Task | Mesh, BuiltIn::NumWorkgroups) => vector(System::WorkgroupCount, 3, Type::I32),
            (Compute | Task | Mesh, BuiltIn::WorkgroupSize) => size.iter().map(|&side| b.int(side)).collect(),
            (Compute | Task | Mesh, BuiltIn::LocalInvocationId) => (0..3).map(local).collect(),
            (Compute | Task | Mesh, BuiltIn::GlobalInvocationId) => (0..3).map(global).collect(),
            (Compute | Task | Mesh, BuiltIn::LocalInvocationIndex) if is_in_quads => {
                single((0..3).rfold(b.int(0), |outer, axis| b.add(b.mul(outer, size[axis]), local(axis))))
            }
            (Compute | Task | Mesh, BuiltIn::LocalInvocationIndex) => integer(System::LocalIndex),
            (stage, BuiltIn::ViewIndex) if stage != Compute => integer(System::ViewIndex),
            (Task | Mesh, BuiltIn::DrawIndex) => integer(System::DrawIndex),
            (Vertex, BuiltIn::VertexIndex) => integer(System::VertexIndex),
            (Vertex, BuiltIn::InstanceIndex) => integer(System::InstanceIndex),
            (Vertex, BuiltIn::BaseVertex) => integer(System::BaseVertex),
            (Vertex, BuiltIn::BaseInstance) => integer(System::BaseInstance),
            (Vertex, BuiltIn::DrawIndex) => integer(System::DrawIndex),
            (TessControl | Geometry, BuiltIn::InvocationId) => integer(System::InvocationId),
            (TessControl | TessEvaluation | Geometry, BuiltIn::PrimitiveId) => integer(System::PrimitiveId),
            (TessControl | TessEvaluation, BuiltIn::PatchVertices) => integer(System::PatchVertices),
            (TessEvaluation, BuiltIn::TessCoord) => vector(System::TessCoord, 3, Type::F32),
            (Fragment, BuiltIn::FragCoord) => vector(System::FragCoord, 4, Type::F32),
            (Fragment, BuiltIn::PointCoord) => vector(System::PointCoord, 2, Type::F32),
            (Fragment, BuiltIn::SamplePosition) => vector(System::SamplePosition, 2, Type::F32),
            (Fragment, BuiltIn::FrontFacing) => one(System::FrontFacing, Type::Bool),
            (Fragment, BuiltIn::SampleId) => integer(System::SampleId),
            (Fragment, BuiltIn::SampleMask) => integer(System::SampleMask),
            (Fragment, BuiltIn::HelperInvocation) => Values::from_slice(&[self.is_helper()]),
            (stage, _) => return Err(unsupported!("the built-in {builtin:?} in the {stage:?} stage")),
        })
    }
}
