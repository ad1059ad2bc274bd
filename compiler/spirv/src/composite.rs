//! Instructions that only move scalars around.

use super::instruction::Operation;
use super::module::{Id, Words};
use super::translator::{Form, Item, Translator};
use super::types::{Class, SequenceKind, Ty, TypeKind};
use super::{ensure, invalid};
use rspirv::spirv::Op;
use scoria_ir::Result;
use scoria_ir::{Value, Values};
use std::ops::Range;
use std::rc::Rc;

/// The type and the scalars of a nested part.
fn locate(whole: &Rc<Ty>, indices: Words) -> Result<(Rc<Ty>, Range<usize>)> {
    let mut ty = whole;
    let mut first = 0;
    for &index in indices.0 {
        let (part, offset) = ty.part(index)?;
        ty = part;
        first += offset as usize;
    }
    Ok((ty.clone(), first..first + ty.scalars as usize))
}

impl Translator<'_> {
    pub fn composite_op(&mut self, Operation { op, ty, args, .. }: &Operation) -> Result<Option<Item>> {
        let b = self.b;
        let values = match op {
            Op::CopyObject | Op::ExpectKHR => return Ok(Some(self.item(args.at(0)?)?.clone())),
            Op::CompositeExtract => return self.extract(self.item(args.at(0)?)?, args.skip(1)).map(Some),
            Op::Undef if ty.scalars == u32::MAX => {
                return Ok(Some(Item { ty: ty.clone(), form: Form::Undefined }));
            }
            Op::Undef => self.zeroes(ty)?,
            Op::CopyLogical => self.flatten(args.at(0)?, ty)?,
            Op::CompositeConstruct if ty.as_sequence(SequenceKind::Cooperative).is_some() => {
                self.replicate(ty, args.at(0)?)?
            }
            Op::CompositeConstruct => self.construct(ty, args.0)?,
            Op::CompositeConstructReplicateEXT => self.replicate(ty, args.at(0)?)?,
            Op::CompositeInsert => {
                let (part, range) = locate(ty, args.skip(2))?;
                let mut values = self.flatten(args.at(1)?, ty)?;
                values[range].copy_from_slice(&self.flatten(args.at(0)?, &part)?);
                values
            }
            Op::Select => {
                let conditions = self.numbers_of(Class::Bool, args.at(0)?)?.values;
                ensure!(
                    conditions.len() == 1 || ty.as_sequence(SequenceKind::Vector).is_some(),
                    "the condition is no scalar"
                );
                let first = self.flatten(args.at(1)?, ty)?;
                let second = self.flatten(args.at(2)?, ty)?;
                first
                    .iter()
                    .zip(second)
                    .zip(conditions.iter().cycle())
                    .map(|((&x, y), &holds)| b.select(holds, x, y))
                    .collect()
            }
            Op::VectorShuffle => {
                let both = [self.components(args.at(0)?, ty)?, self.components(args.at(1)?, ty)?];
                let pick = |&index: &u32| both.iter().flatten().nth(index as usize).copied().unwrap_or(both[0][0]);
                args.skip(2).0.iter().map(pick).collect()
            }
            Op::VectorExtractDynamic => {
                Values::from_slice(&[self.pick(&self.components(args.at(0)?, ty)?, self.index(args.at(1)?)?)])
            }
            Op::VectorInsertDynamic => {
                let new = self.components(args.at(1)?, ty)?[0];
                let index = self.index(args.at(2)?)?;
                let insert = |(own, old): (u32, Value)| b.select(b.eq(index, own), new, old);
                (0..).zip(self.components(args.at(0)?, ty)?).map(insert).collect()
            }
            _ => return Ok(None),
        };
        ensure!(values.len() == ty.scalars as usize, "the result does not fit its type");
        self.unflatten(ty.clone(), values).map(Some)
    }

    /// The components of a scalar or a vector whose numbers are of the same type as those of `like`.
    fn components(&self, id: Id, like: &Ty) -> Result<Values> {
        let numbers = self.numbers_of(like.scalar()?.class, id)?;
        let scalar = like.scalar()?;
        ensure!(numbers.scalar.bits == scalar.bits, "%{id} has components of a wrong size");
        Ok(numbers.values)
    }

    fn extract(&self, composite: &Item, indices: Words) -> Result<Item> {
        self.budget.spend(indices.0.len())?;
        match &composite.form {
            Form::Data(values) => {
                let (ty, range) = locate(&composite.ty, indices)?;
                self.unflatten(ty, values[range].into())
            }
            Form::Handle { image, .. } => self.extract_handle(composite.ty.clone(), *image, indices.0),
            _ => Err(invalid!("the operand is no composite")),
        }
    }

    fn replicate(&mut self, ty: &Ty, part: Id) -> Result<Values> {
        super::limits::OBJECT_SCALARS.check(ty.scalars as usize)?;
        let parts = match &ty.kind {
            TypeKind::Sequence(sequence) => sequence.length as usize,
            _ => ty.members().len(),
        };
        self.budget.spend(parts)?;
        self.construct(ty, &vec![part; parts])
    }

    fn construct(&mut self, ty: &Ty, parts: &[Id]) -> Result<Values> {
        super::limits::OBJECT_SCALARS.check(ty.scalars as usize)?;
        let mut values = Values::with_capacity(ty.scalars as usize);
        for (index, &part) in (0..).zip(parts) {
            values.extend(match ty.as_sequence(SequenceKind::Vector) {
                Some(_) => self.components(part, ty)?,
                None => self.flatten(part, ty.part(index)?.0)?,
            });
        }
        Ok(values)
    }
}
