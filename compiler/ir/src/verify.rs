//! Checks types, scopes and phases. Every translated shader goes through this, so later passes can rely on them.

use super::*;
use crate::image_op::ImageArgs;
use cranelift_entity::EntitySet;

/// Where a value may be used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scoping {
    /// Anywhere after its definition, as the builder allows.
    Dominance,
    /// Only inside its region, as `opt_ssa` leaves it.
    Regions,
}

pub fn verify(function: &Function, phase: Phase, scoping: Scoping) -> Result<(), String> {
    let mut verifier = Verifier {
        function,
        phase,
        scoping,
        defined: EntitySet::new(),
        locals: EntitySet::new(),
        open: vec![Function::EXIT],
    };
    verifier.region(&function.body)
}

struct Verifier<'a> {
    function: &'a Function,
    phase: Phase,
    scoping: Scoping,
    defined: EntitySet<Value>,
    locals: EntitySet<Local>,
    open: Vec<Label>,
}

impl Verifier<'_> {
    fn region(&mut self, region: &Region) -> Result<(), String> {
        for node in &region.nodes {
            match node {
                Node::Inst(value) => {
                    self.inst(*value).map_err(|why| format!("{why}, in `{}`", self.function.inst_text(*value)))?
                }
                Node::Construct(construct) => self.construct(construct)?,
            }
        }
        region.exit.iter().try_for_each(|jump| self.jump(jump))?;
        for node in &region.nodes {
            match node {
                Node::Inst(value) => {
                    if let Op::Declare(local) = self.function.values[*value].op {
                        self.locals.remove(local);
                    }
                    self.forget(&[*value]);
                }
                Node::Construct(construct) => self.forget(self.function.params(construct.merge)),
            }
        }
        Ok(())
    }

    fn define(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| _ = self.defined.insert(value));
    }

    fn forget(&mut self, values: &[Value]) {
        values.iter().filter(|_| self.scoping == Scoping::Regions).for_each(|&value| _ = self.defined.remove(value));
    }

    fn construct(&mut self, construct: &Construct) -> Result<(), String> {
        let outer = self.open.len();
        self.open.push(construct.merge);
        match &construct.kind {
            Kind::If(condition) if self.types(&[*condition])?[0] != Type::Bool => {
                return Err(format!("the condition {condition} is no Bool"));
            }
            Kind::Loop(entry) => {
                self.open.push(entry.target);
                self.jump(entry)?;
                self.define(self.function.params(entry.target));
            }
            _ => {}
        }
        construct.regions.iter().try_for_each(|region| self.region(region))?;
        construct.entry().iter().for_each(|entry| self.forget(self.function.params(entry.target)));
        self.open.truncate(outer);
        self.define(self.function.params(construct.merge));
        Ok(())
    }

    fn jump(&self, jump: &Jump) -> Result<(), String> {
        if !self.open.contains(&jump.target) {
            return Err(format!("{} is not around the jump to it", jump.target));
        }
        let expected = self.function.params(jump.target).iter().map(|&param| self.function.values[param].ty);
        let matches = self.types(&jump.args)?.into_iter().eq(expected);
        matches.then_some(()).ok_or_else(|| format!("a jump to {} has the wrong arguments", jump.target))
    }

    fn types(&self, values: &[Value]) -> Result<SmallVec<[Type; 8]>, String> {
        let ty = |&value: &Value| match self.defined.contains(value) || self.function.constant(value).is_some() {
            true => Ok(self.function.values[value].ty),
            false => Err(format!("{value} is not visible")),
        };
        values.iter().map(ty).collect()
    }

    fn inst(&mut self, value: Value) -> Result<(), String> {
        let def = &self.function.values[value];
        match def.op {
            Op::Declare(local) => _ = self.locals.insert(local),
            Op::Get(local) | Op::Set(local) if !self.locals.contains(local) => {
                return Err(format!("{local} is not visible"));
            }
            _ => {}
        }
        if !def.op.phases().contains(&self.phase) {
            return Err(format!("the operation does not belong to the phase {:?}", self.phase));
        }
        if !well_typed(def.op, def.ty, &self.types(&def.args)?) {
            return Err("the types do not fit".to_owned());
        }
        self.define(&[value]);
        Ok(())
    }
}

fn well_typed(op: Op, ty: Type, args: &[Type]) -> bool {
    use Type::*;
    let is_integer = |ty| matches!(ty, I32 | I64);
    match (op, args) {
        (Op::Part(_), [Void]) => ty != Void,
        (Op::Unary(op), &[a]) if a == ty => match op {
            Unary::Not => is_integer(ty) || ty == Bool,
            Unary::Neg | Unary::Abs | Unary::CountOnes | Unary::LeadingZeros | Unary::TrailingZeros => is_integer(ty),
            Unary::Bytes(_) => ty == I32,
            _ => ty.is_float(),
        },
        (Op::Binary(op), &[a, b]) if a == ty && b == if op.is_shift() { I32 } else { ty } => {
            use Binary::*;
            match op {
                And | Or | Xor => is_integer(ty) || ty == Bool,
                FAdd | FSub | FMul | FDiv | FMin | FMax | LooseAdd | LooseSub | LooseMul => ty.is_float(),
                Add16 | Sub16 | Mul16 | UShr16 | SShr16 | MulRound16 | Dot16 => ty == I32,
                _ => is_integer(ty),
            }
        }
        (Op::Compare(op), &[a, b]) if a == b && ty == Bool => match op {
            Compare::FEq | Compare::FNe | Compare::FLt | Compare::FLe => a.is_float(),
            _ => is_integer(a),
        },
        (Op::Convert(op), &[from]) => match op {
            Convert::Bitcast => from.bits() == ty.bits() && ty.bits() >= 32,
            Convert::ZeroExtend | Convert::SignExtend => (from, ty) == (I32, I64),
            Convert::Truncate => (from, ty) == (I64, I32),
            Convert::SignedToFloat | Convert::UnsignedToFloat => is_integer(from) && ty.is_float(),
            Convert::FloatToSigned | Convert::FloatToUnsigned | Convert::FloatToSignedInRange => {
                from.is_float() && is_integer(ty)
            }
            Convert::HalfToFloat | Convert::SrgbToFloat(_) => (from, ty) == (I32, F32),
            Convert::FloatToHalf => (from, ty) == (F32, I32),
            Convert::FloatResize => from.is_float() && ty.is_float(),
        },
        (Op::Fma, _) => ty.is_float() && args == [ty; 3],
        (Op::Select, &[Bool, a, b]) | (Op::WhenActive, &[a, b]) => a == ty && b == ty && ty != Void,
        (Op::Permute(_) | Op::QuadFirst | Op::Widen, &[a]) | (Op::Shuffle, &[a, I32]) => a == ty && ty != Void,
        (Op::Get(_), [I32]) => ty != Void,
        (Op::Set(_), &[I32, value]) => value != Void,
        (Op::Load(access) | Op::Store(access) | Op::Atomic(_, access), [I64, I32, I32, rest @ ..]) => {
            let fits = |ty: Type| ty.bits() == 8 * u32::from(access.bytes) || (ty == I32 && access.bytes < 4);
            let values = if access.masked { rest.strip_suffix(&[Bool]) } else { Some(rest) };
            values.is_some_and(|values| match op {
                Op::Load(_) => values.is_empty() && if access.count > 1 { ty == Void } else { fits(ty) },
                Op::Store(_) => values.len() == access.count.into() && values.iter().all(|&value| fits(value)),
                _ => values == [ty; 2] && access.bytes >= 4 && fits(ty),
            })
        }
        (Op::Image(..), [I64, I64, rest @ ..]) => rest == [I32; ImageArgs::COUNT - ImageArgs::ADDRESSES],
        (Op::Call(_), _) => args.iter().all(|&arg| arg == I32),
        (Op::Stage(StageOp::InterpolateAtOffset(_)), [I32, F32, F32]) => ty == I32,
        (Op::Stage(op), _) => {
            let count = match op {
                StageOp::InterpolateAtCentroid(_) | StageOp::SetResult(_) => 1,
                StageOp::Input(_) | StageOp::Output(_) | StageOp::InterpolateAtSample(_) => 2,
                StageOp::SetOutput(_) | StageOp::SetCounts | StageOp::Request(_) => 3,
                _ => 0,
            };
            args == &[I32; 3][..count]
        }
        (Op::Descriptor(_), [I32]) | (Op::Ballot, [Bool]) => ty == I64,
        (Op::Argument(_) | Op::Table(_) | Op::Reserve(_) | Op::Clock, []) => ty == I64,
        (Op::Setting(_) | Op::LaneIndex | Op::QuadIndex | Op::LaneInQuad, []) => ty == I32,
        (Op::Save(_), [I64, _]) | (Op::Restore(..), [I64]) => true,
        (Op::Host(_), _) => args.len() <= 4 && args.iter().all(|&arg| is_integer(arg)),
        (Op::Any | Op::Every, [Bool]) => ty == Bool,
        (Op::Declare(_) | Op::Fence(_) | Op::Barrier | Op::Rare | Op::Report(_) | Op::Suspend(..), [])
        | (Op::Resume, [I32]) => true,
        _ => false,
    }
}
