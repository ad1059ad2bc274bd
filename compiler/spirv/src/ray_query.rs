//! Ray queries. Each lies in memory that the shader reserves, where the host's traversal works on it.

use super::instruction::{Computed, Operation, single};
use super::module::{Id, Inst};
use super::place::Root;
use super::ray_state::{RayState, RayValue, WhichHit};
use super::translator::Translator;
use super::types::TypeKind;
use super::{invalid, limits};
use rspirv::spirv::Op;
use scoria_abi::rays::{Primitive, Progress, RayQuery};
use scoria_ir::{self as ir, Builder, Result, Service, Type, Value};

const QUERY_BYTES: u32 = size_of::<RayQuery>() as u32;

/// The queries of one variable. Those of a lane lie together.
#[derive(Clone, Copy)]
pub struct RayQueries {
    base: Value,
    lane_bytes: u32,
}

impl RayQueries {
    fn element(self, b: &Builder, index: Value) -> RayState<'_> {
        RayState::new(b, self.base, b.add(b.mul(b.lane_index(), self.lane_bytes), b.mul(index, QUERY_BYTES)))
    }

    /// A service takes one element for all lanes, so lanes that have chosen different ones take turns.
    fn serve(self, b: &Builder, service: Service, index: Value) {
        let call = |index| {
            let first = b.add(self.base, b.zero_extend(b.mul(index, QUERY_BYTES)));
            b.emit(ir::Op::Host(service), Type::Void, &[first, b.ballot(b.bool(true)), b.int(self.lane_bytes)]);
        };
        if b.as_constant(index).is_some() {
            return call(index);
        }
        let (_, served) = b.begin_loop(&[], &[]);
        let chosen = b.first_active(index);
        b.when(b.eq(index, chosen), || {
            call(chosen);
            b.jump(served, &[]);
        });
        b.end();
    }
}

/// The value that an instruction reads, and whether its second operand says of which hit.
fn value_read_by(op: Op) -> Option<(RayValue, bool)> {
    Some(match op {
        Op::RayQueryGetRayFlagsKHR => (RayValue::Flags, false),
        Op::RayQueryGetRayTMinKHR => (RayValue::TMin, false),
        Op::RayQueryGetWorldRayOriginKHR => (RayValue::WorldOrigin, false),
        Op::RayQueryGetWorldRayDirectionKHR => (RayValue::WorldDirection, false),
        Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR => (RayValue::IsOpaque, false),
        Op::RayQueryGetIntersectionTypeKHR => (RayValue::Primitive, true),
        Op::RayQueryGetIntersectionTKHR => (RayValue::T, true),
        Op::RayQueryGetIntersectionInstanceCustomIndexKHR => (RayValue::InstanceCustomIndex, true),
        Op::RayQueryGetIntersectionInstanceIdKHR => (RayValue::InstanceId, true),
        Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR => (RayValue::InstanceRecordOffset, true),
        Op::RayQueryGetIntersectionGeometryIndexKHR => (RayValue::GeometryIndex, true),
        Op::RayQueryGetIntersectionPrimitiveIndexKHR => (RayValue::PrimitiveIndex, true),
        Op::RayQueryGetIntersectionBarycentricsKHR => (RayValue::Barycentrics, true),
        Op::RayQueryGetIntersectionFrontFaceKHR => (RayValue::IsFrontFace, true),
        Op::RayQueryGetIntersectionObjectRayOriginKHR => (RayValue::ObjectOrigin, true),
        Op::RayQueryGetIntersectionObjectRayDirectionKHR => (RayValue::ObjectDirection, true),
        Op::RayQueryGetIntersectionObjectToWorldKHR => (RayValue::ObjectToWorld, true),
        Op::RayQueryGetIntersectionWorldToObjectKHR => (RayValue::WorldToObject, true),
        Op::RayQueryGetIntersectionTriangleVertexPositionsKHR => (RayValue::VertexPositions, true),
        _ => return None,
    })
}

impl Translator<'_> {
    /// The queries are reset, so that one which is used before it is initialised leads to no wild address.
    pub fn declare_ray_queries(&mut self, count: u32) -> Result<Root> {
        let b = self.b;
        limits::RAY_QUERIES.check(count as usize)?;
        let lane_bytes = count * QUERY_BYTES;
        let queries = RayQueries { base: b.emit(ir::Op::Reserve(lane_bytes), Type::I64, &[]), lane_bytes };
        let reset = |index| queries.element(b, index).reset(self.null_descriptor());
        if count == 1 {
            reset(b.int(0))
        } else {
            b.for_range(0, count, 1, reset)
        }
        Ok(Root::RayQueries(queries))
    }

    /// The variable that a pointer leads into, and the index of the query there.
    fn ray_query(&self, pointer: Id) -> Result<(RayQueries, Value)> {
        let place = self.place(pointer)?;
        match (&place.root, &place.ty.kind) {
            (&Root::RayQueries(queries), TypeKind::RayQuery) => Ok((queries, place.offset)),
            _ => Err(invalid!("%{pointer} points to no ray query")),
        }
    }

    pub fn change_ray_query(&mut self, Inst { op, words }: Inst) -> Result<()> {
        let (queries, index) = self.ray_query(words.at(0)?)?;
        let state = queries.element(self.b, index);
        match op {
            Op::RayQueryInitializeKHR => {
                self.start_ray(state, words.skip(1), words.skip(4))?;
                state.forget(WhichHit::CANDIDATE);
            }
            Op::RayQueryTerminateKHR => state.set_progress(Progress::FINISHED),
            _ => {
                if op == Op::RayQueryGenerateIntersectionKHR {
                    state.set_t(WhichHit::CANDIDATE, self.singles(words.at(1)?)?.first::<1>()?[0]);
                }
                queries.serve(self.b, Service::Commit, index);
            }
        }
        Ok(())
    }

    pub fn ray_query_op(&mut self, Operation { op, args, .. }: &Operation) -> Computed {
        let b = self.b;
        if *op == Op::ConvertUToAccelerationStructureKHR {
            return match self.integers(args.at(0)?)?.values[..] {
                [low, high] if b.type_of(low) == Type::I32 => Ok(Some(single(b.join_halves(low, high)))),
                [whole] => Ok(Some(single(whole))),
                _ => Err(invalid!("an operand is no address")),
            };
        }
        if *op == Op::RayQueryProceedKHR {
            let (queries, index) = self.ray_query(args.at(0)?)?;
            let state = queries.element(b, index);
            // After a panic the host serves nothing, and a loop over candidates must still end.
            state.forget(WhichHit::CANDIDATE);
            queries.serve(b, Service::Proceed, index);
            return Ok(Some(single(b.ne(state.read(RayValue::Primitive, WhichHit::CANDIDATE)[0], Primitive::NONE.0))));
        }
        let Some((value, names_hit)) = value_read_by(*op) else { return Ok(None) };
        let (queries, index) = self.ray_query(args.at(0)?)?;
        let is_committed = names_hit && self.constant(args.at(1)?)? != 0;
        let values =
            queries.element(b, index).read(value, if is_committed { WhichHit::COMMITTED } else { WhichHit::CANDIDATE });
        Ok(Some(match value {
            // The types of candidates are numbered without the one for nothing.
            RayValue::Primitive if !is_committed => single(b.select(b.eq(values[0], Primitive::BOX.0), 1, 0)),
            _ => values,
        }))
    }
}
