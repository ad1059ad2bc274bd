//! What only the stages of a ray pipeline have: their variables, their built-ins, and their requests for other shaders.

use super::layout::Layout;
use super::module::{Id, Words};
use super::place::Place;
use super::ray_state::{RayState, RayValue, WhichHit};
use super::translator::Translator;
use super::types::Ty;
use super::{ensure, limits};
use rspirv::spirv::BuiltIn;
use scoria_abi::rays::MAX_ATTRIBUTE_BYTES;
use scoria_ir::shader::Stage::{self, *};
use scoria_ir::{Area, Function, Memory, Request, Result, StageOp, System, Type, Value, Values, Verdict};
use std::rc::Rc;

const HIT_STAGES: [Stage; 3] = [Intersection, AnyHit, ClosestHit];

impl<'a> Translator<'a> {
    fn ray_in(&self, area: Area) -> RayState<'a> {
        let start = self.area(area, Memory::Owned);
        RayState::new(self.b, start.base, start.offset)
    }

    /// The hit that the shader runs for.
    fn own_hit(&self) -> WhichHit {
        if matches!(self.info.stage, Intersection | AnyHit) { WhichHit::CANDIDATE } else { WhichHit::COMMITTED }
    }

    pub fn ray_builtin(&self, builtin: BuiltIn) -> Option<Values> {
        let stage = Some(self.info.stage).filter(|stage| stage.is_in_ray_pipeline())?;
        let vector = |value: fn(u8) -> System| Some((0..3).map(|axis| self.system(value(axis), Type::I32)).collect());
        let value = match builtin {
            BuiltIn::LaunchIdKHR => return vector(System::LaunchId),
            BuiltIn::LaunchSizeKHR => return vector(System::LaunchSize),
            _ if matches!(stage, RayGeneration | Callable) => return None,
            BuiltIn::IncomingRayFlagsKHR => RayValue::Flags,
            BuiltIn::CullMaskKHR => RayValue::CullMask,
            BuiltIn::WorldRayOriginKHR => RayValue::WorldOrigin,
            BuiltIn::WorldRayDirectionKHR => RayValue::WorldDirection,
            BuiltIn::RayTminKHR => RayValue::TMin,
            BuiltIn::RayTmaxKHR if stage == Intersection => {
                return Some(self.ray_in(Area::CallersRay).read(RayValue::T, WhichHit::COMMITTED));
            }
            BuiltIn::RayTmaxKHR => RayValue::T,
            _ if stage == Miss => return None,
            BuiltIn::PrimitiveId => RayValue::PrimitiveIndex,
            BuiltIn::RayGeometryIndexKHR => RayValue::GeometryIndex,
            BuiltIn::HitKindKHR => RayValue::HitKind,
            BuiltIn::HitTriangleVertexPositionsKHR => RayValue::VertexPositions,
            BuiltIn::InstanceId => RayValue::InstanceId,
            BuiltIn::InstanceCustomIndexKHR => RayValue::InstanceCustomIndex,
            BuiltIn::ObjectRayOriginKHR => RayValue::ObjectOrigin,
            BuiltIn::ObjectRayDirectionKHR => RayValue::ObjectDirection,
            BuiltIn::ObjectToWorldKHR => RayValue::ObjectToWorld,
            BuiltIn::WorldToObjectKHR => RayValue::WorldToObject,
            _ => return None,
        };
        Some(self.ray_in(Area::CallersRay).read(value, self.own_hit()))
    }

    pub fn incoming_data(&self, ty: Rc<Ty>) -> Result<Place> {
        self.require_stage(&[AnyHit, ClosestHit, Miss, Callable], "incoming data")?;
        Ok(Place::at(self.area(Area::CallersData, Memory::Owned), ty, Layout::Natural))
    }

    pub fn shader_record(&self, ty: Rc<Ty>) -> Result<Place> {
        ensure!(self.info.stage.is_in_ray_pipeline(), "the {:?} stage has no shader record", self.info.stage);
        Ok(Place::at(self.area(Area::ShaderRecord, Memory::ReadOnly), ty, Layout::EXPLICIT))
    }

    /// The variable is a private copy, so that a wild index into it cannot reach the addresses beside the attributes.
    pub fn declare_attributes(&mut self, variable: Id, is_listed: bool) -> Result<()> {
        self.require_stage(&HIT_STAGES, "hit attributes")?;
        let place = self.place(variable)?;
        ensure!(place.ty.bytes as usize <= MAX_ATTRIBUTE_BYTES, "hit attributes take over {MAX_ATTRIBUTE_BYTES} bytes");
        if self.info.stage == Intersection {
            self.hit_attributes = self.hit_attributes.filter(|_| !is_listed).or(Some(variable));
            return Ok(());
        }
        let leaves = Layout::Natural.leaves(&place.ty, &self.budget)?;
        let values = self.load_leaves(self.ray_in(Area::CallersRay).attributes(self.own_hit()), &leaves)?;
        self.store(&place, &values)
    }

    pub fn trace_ray(&mut self, words: Words) -> Result<()> {
        self.require_stage(&[RayGeneration, ClosestHit, Miss], "rays to trace")?;
        self.start_ray(self.ray_in(Area::OwnRay), words, words.skip(6))?;
        let records = [self.index(words.at(3)?)?, self.index(words.at(4)?)?, self.index(words.at(5)?)?];
        self.request_with_data(Request::Trace, records, words.at(10)?)
    }

    pub fn execute_callable(&mut self, words: Words) -> Result<()> {
        self.require_stage(&[RayGeneration, ClosestHit, Miss, Callable], "shaders to call")?;
        let unused = self.b.int(0);
        self.request_with_data(Request::Call, [self.index(words.at(0)?)?, unused, unused], words.at(1)?)
    }

    /// Copies the data to where other shaders find it, and back afterwards.
    fn request_with_data(&mut self, request: Request, operands: [Value; 3], data: Id) -> Result<()> {
        let b = self.b;
        let place = self.place(data)?;
        limits::PAYLOAD_BYTES.check(place.ty.bytes as usize)?;
        self.info.payload_bytes = self.info.payload_bytes.max(place.ty.bytes);
        let area = self.area(Area::OwnData, Memory::Staging);
        let copy = b.offset(b.trusted(area.base, Memory::Staging), area.offset);
        let leaves = Layout::Natural.leaves(&place.ty, &self.budget)?;
        let values = self.load(&place)?;
        self.store_leaves(copy, &leaves, &values);
        self.stage_op(StageOp::Request(request), Type::I32, &operands);
        let values = self.load_leaves(copy, &leaves)?;
        self.store(&place, &values)
    }

    /// Gives whether the hit was accepted. The invocation ends if the search does.
    pub fn report_intersection(&mut self, args: Words) -> Result<Value> {
        self.require_stage(&[Intersection], "intersections to report")?;
        let b = self.b;
        if let Some(variable) = self.hit_attributes {
            let place = self.place(variable)?;
            let leaves = Layout::Natural.leaves(&place.ty, &self.budget)?;
            let values = self.load(&place)?;
            self.store_leaves(self.ray_in(Area::CallersRay).attributes(WhichHit::CANDIDATE), &leaves, &values);
        }
        let [t] = self.singles(args.at(0)?)?.first()?;
        let operands = [b.bits(t), self.index(args.at(1)?)?, b.int(0)];
        let verdict = self.stage_op(StageOp::Request(Request::Report), Type::I32, &operands);
        b.jump_if(b.eq(verdict, Verdict::Terminate as u32), Function::EXIT, &[]);
        Ok(b.eq(verdict, Verdict::Accept as u32))
    }

    /// Ends the invocation.
    pub fn judge(&self, verdict: Verdict) -> Result<()> {
        self.require_stage(&[AnyHit], "hits to judge")?;
        self.stage_op(StageOp::Judge(verdict), Type::Void, &[]);
        self.b.jump(Function::EXIT, &[]);
        Ok(())
    }
}
