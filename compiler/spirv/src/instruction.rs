//! Hands each instruction of a block to the code for its family.

use super::globals::ExtendedSet;
use super::module::{Id, Inst, Words};
use super::translator::Translator;
use super::types::Ty;
use super::{ensure, invalid, unsupported};
use rspirv::spirv::{
    GlslStd450Op, MemorySemantics, NonsemanticShaderDebuginfo100Op as DebugOp, Op, Scope, SpvAmdGcnShaderOp,
};
use scoria_ir::Result;
use scoria_ir::shader::Stage;
use scoria_ir::{self as ir, Observers, StageOp, Type, Value, Values};
use std::rc::Rc;

const VERTEX_STREAMS: u32 = 4;

/// An instruction that has a result.
#[derive(Clone)]
pub struct Operation<'a> {
    pub op: Op,
    pub ty: Rc<Ty>,
    pub id: Id,
    pub args: Words<'a>,
}

/// The scalars of a result, or `None` from a family that the instruction does not belong to.
pub type Computed = Result<Option<Values>>;

pub fn single(value: Value) -> Values {
    Values::from_slice(&[value])
}

impl Translator<'_> {
    pub fn operation<'w>(&self, Inst { op, words }: Inst<'w>) -> Result<Operation<'w>> {
        Ok(Operation { op, ty: self.ty(words.at(0)?)?.clone(), id: words.at(1)?, args: words.skip(2) })
    }

    pub fn instruction(&mut self, inst: Inst) -> Result<()> {
        self.check_size()?;
        let words = inst.words;
        match inst.op {
            Op::Nop | Op::Phi | Op::LoopMerge | Op::SelectionMerge | Op::AssumeTrueKHR => {}
            Op::Line => self.line = Some((words.at(0)?, words.at(1)?)),
            Op::NoLine => self.line = None,
            Op::Variable => self.local_variable(words)?,
            Op::Store => self.store_operand(&*self.place(words.at(0)?)?, words.at(1)?)?,
            Op::CopyMemory => self.copy_memory(words)?,
            Op::AtomicStore => self.atomic_store(words)?,
            Op::CooperativeMatrixStoreKHR => self.cooperative_store(words)?,
            Op::ImageWrite => self.write_image(words)?,
            Op::MemoryBarrier => self.fence(self.observers(words.at(0)?, words.at(1)?)),
            // One thread runs all fragments of a pixel, one after another.
            Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => self.fence(Observers::Workgroup),
            Op::ControlBarrier => self.control_barrier(words)?,
            Op::DemoteToHelperInvocation => self.demote()?,
            Op::EmitVertex | Op::EmitStreamVertex => {
                self.geometry_op(words, |stream| StageOp::EmitVertex { stream })?
            }
            Op::EndPrimitive | Op::EndStreamPrimitive => {
                self.geometry_op(words, |stream| StageOp::EndPrimitive { stream })?;
            }
            Op::SetMeshOutputsEXT => self.set_mesh_outputs(words)?,
            Op::TraceRayKHR => self.trace_ray(words)?,
            Op::ExecuteCallableKHR => self.execute_callable(words)?,
            Op::RayQueryInitializeKHR
            | Op::RayQueryTerminateKHR
            | Op::RayQueryGenerateIntersectionKHR
            | Op::RayQueryConfirmIntersectionKHR => self.change_ray_query(inst)?,
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.extended(self.operation(inst)?)?,
            _ => self.compute(self.operation(inst)?)?,
        }
        Ok(())
    }

    pub fn compute(&mut self, operation: Operation) -> Result<()> {
        let movers: [fn(&mut Self, &Operation) -> _; 3] = [Self::pointer_op, Self::composite_op, Self::handle_op];
        for family in movers {
            if let Some(item) = family(self, &operation)? {
                return self.define(operation.id, item);
            }
        }
        let families: [fn(&mut Self, &Operation) -> Computed; 10] = [
            Self::float_op,
            Self::integer_op,
            Self::conversion,
            Self::cooperative_op,
            Self::linear_op,
            Self::memory_op,
            Self::image_op,
            Self::subgroup_op,
            Self::stage_query,
            Self::ray_query_op,
        ];
        for family in families {
            if let Some(values) = family(self, &operation)? {
                return self.define_result(operation, values);
            }
        }
        Err(unsupported!("the instruction Op{:?}", operation.op))
    }

    fn define_result(&mut self, operation: Operation, mut values: Values) -> Result<()> {
        if operation.ty.scalar().is_ok_and(|scalar| scalar.is_half()) && self.is_strict(&operation) {
            ensure!(values.iter().all(|&value| self.b.type_of(value) == Type::F32), "the result is no float");
            values.iter_mut().for_each(|value| *value = self.rounded_half(*value));
        }
        self.define_values(operation.id, operation.ty, values)
    }

    fn extended(&mut self, operation: Operation) -> Result<()> {
        let set = operation.args.at(0)?;
        let words = operation.args.skip(1);
        let operation = Operation { args: words.skip(1), ..operation };
        let values = match self.instruction_sets.get(&set).ok_or_else(|| invalid!("%{set} is no instruction set"))? {
            ExtendedSet::Glsl => self.glsl_op(words.kind(0, GlslStd450Op::from_u32)?, &operation)?,
            ExtendedSet::Gcn => self.gcn_op(words.kind(0, SpvAmdGcnShaderOp::from_u32)?, operation.args)?,
            ExtendedSet::DebugInfo => return self.debug_info(DebugOp::from_u32(words.at(0)?), &operation),
            ExtendedSet::NonSemantic => return Ok(()),
        };
        self.define_result(operation, values)
    }

    fn debug_info(&mut self, op: Option<DebugOp>, Operation { id, args, .. }: &Operation) -> Result<()> {
        match op {
            Some(DebugOp::DebugSource) => _ = self.debug_sources.insert(*id, args.at(0)?),
            Some(DebugOp::DebugLine) => {
                self.line = self.debug_sources.get(&args.at(0)?).copied().zip(self.constant(args.at(1)?).ok());
            }
            Some(DebugOp::DebugNoLine) => self.line = None,
            _ => {}
        }
        Ok(())
    }

    fn stage_query(&mut self, operation: &Operation) -> Computed {
        Ok(Some(match operation.op {
            Op::IsHelperInvocationEXT => single(self.is_helper()),
            Op::ReportIntersectionKHR => single(self.report_intersection(operation.args)?),
            Op::ReadClockKHR => match (self.clock(), operation.ty.scalars) {
                (time, 1) => single(time),
                (time, _) => Values::from_slice(&[self.b.low_half(time), self.b.high_half(time)]),
            },
            _ => return Ok(None),
        }))
    }

    pub fn clock(&self) -> Value {
        self.b.emit(ir::Op::Clock, Type::I64, &[])
    }

    pub fn is_helper(&self) -> Value {
        match self.info.stage {
            Stage::Fragment => self.stage_op(StageOp::IsHelper, Type::Bool, &[]),
            _ => self.b.bool(false),
        }
    }

    pub fn demote(&self) -> Result<()> {
        self.require_stage(&[Stage::Fragment], "discard")?;
        self.stage_op(StageOp::Demote, Type::Void, &[]);
        Ok(())
    }

    pub fn fence(&self, observers: Observers) {
        self.b.emit(ir::Op::Fence(observers), Type::Void, &[]);
    }

    /// One thread runs a whole workgroup, so others matter only for a wider scope, and for memory that they can see.
    fn observers(&self, scope: Id, semantics: Id) -> Observers {
        let visible = MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY;
        let near = [Scope::Invocation, Scope::Subgroup, Scope::Workgroup].map(|scope| Ok(scope as u32));
        let is_private = self.constant(semantics).is_ok_and(|semantics| semantics & visible.bits() == 0);
        if is_private || near.contains(&self.constant(scope)) { Observers::Workgroup } else { Observers::Device }
    }

    pub fn barrier(&self) {
        self.b.emit(ir::Op::Barrier, Type::Void, &[]);
    }

    fn control_barrier(&mut self, words: Words) -> Result<()> {
        let meets = self.constant(words.at(0)?)? == Scope::Workgroup as u32
            && (self.info.stage.has_workgroups() || self.info.stage == Stage::TessControl);
        let observers = self.observers(words.at(1)?, words.at(2)?);
        if !meets || observers == Observers::Device {
            self.fence(observers);
        }
        match meets {
            true => self.barrier(),
            false => self.observe_subgroups(),
        }
        Ok(())
    }

    fn geometry_op(&self, words: Words, op: fn(u8) -> StageOp) -> Result<()> {
        self.require_stage(&[Stage::Geometry], "primitives to emit")?;
        let stream = words.0.first().map_or(Ok(0), |&stream| self.constant(stream))?;
        self.stage_op(op(vertex_stream(stream)?), Type::Void, &[]);
        Ok(())
    }
}

pub fn vertex_stream(stream: u32) -> Result<u8> {
    ensure!(stream < VERTEX_STREAMS, "there is no vertex stream {stream}");
    Ok(stream as u8)
}
