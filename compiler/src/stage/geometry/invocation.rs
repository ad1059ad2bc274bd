//! What the stages have in common: their loop, the draw's values and their input primitives.

use super::layout::word_at;
use super::{Record, job};
use crate::abi::SUBGROUP_SIZE;
use crate::ir::{Argument, Builder, Memory, Slots, System, Type, Value};
use crate::shader::Shader;
use std::mem::offset_of;

/// The first field of every job.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct DrawValues {
    /// The address that [`Derive`](super::Derive) code reads.
    pub parameters: u64,
    pub base_vertex: u32,
    pub base_instance: u32,
    pub draw_index: u32,
    pub view: u32,
}

impl DrawValues {
    pub(super) fn system(b: &Builder, system: System) -> Option<Value> {
        Some(match system {
            System::BaseVertex => job!(b, I32, DrawValues, base_vertex),
            System::BaseInstance => job!(b, I32, DrawValues, base_instance),
            System::DrawIndex => job!(b, I32, DrawValues, draw_index),
            System::ViewIndex => job!(b, I32, DrawValues, view),
            _ => return None,
        })
    }
}

/// The primitives or patches that a stage takes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct InputPrimitives {
    /// Laid out as [`Record::inputs`] of the shader.
    pub records: *const u32,
    /// `size` record numbers for each primitive.
    pub indices: *const u32,
    pub ids: *const u32,
    pub size: u32,
}

/// One of the [`InputPrimitives`] of a job.
pub(super) struct InputPrimitive<'a> {
    pub b: &'a Builder,
    /// The offset of the primitives in the job.
    pub field: usize,
    pub record: &'a Record,
    /// Valid in idle lanes too.
    pub number: Value,
}

impl InputPrimitive<'_> {
    fn field(&self, ty: Type, offset: usize) -> Value {
        self.b.field(ty, self.b.argument(Argument::Job), self.field + offset)
    }

    fn element(&self, array: usize, index: Value) -> Value {
        constant_element(self.b, Type::I32, self.field(Type::I64, array), index)
    }

    pub fn size(&self) -> Value {
        self.field(Type::I32, offset_of!(InputPrimitives, size))
    }

    pub fn id(&self) -> Value {
        self.element(offset_of!(InputPrimitives, ids), self.number)
    }

    pub fn read(&self, variable: Slots, vertex: Value, slot: Value) -> Option<Value> {
        let (b, word) = (self.b, self.record.locate(self.b, variable, slot)?);
        let corner = b.add(b.mul(self.number, self.size()), b.umin(vertex, b.sub(self.size(), 1)));
        let record = self.element(offset_of!(InputPrimitives, indices), corner);
        Some(self.element(offset_of!(InputPrimitives, records), b.add(b.mul(record, self.record.words()), word)))
    }
}

/// An element of an array of words that no kernel changes. The index is inside it, in idle lanes too.
pub(super) fn constant_element(b: &Builder, ty: Type, array: Value, index: Value) -> Value {
    b.load(ty, word_at(b, b.trusted(array, Memory::Constant), index))
}

/// A builder for a stage that mostly moves scattered words, where more lanes would only make more code.
pub(super) fn narrow_builder(shader: &Shader) -> Builder {
    Builder::new(if shader.info.sees_subgroups { SUBGROUP_SIZE } else { 4 })
}

/// Runs `body` for each number below `count`, and for those that fill the last vector.
pub(super) fn for_each_lane(b: &Builder, count: Value, body: impl FnOnce(Value)) {
    b.for_range(0, count, b.lanes(), |first| body(b.add(first, b.lane_index())));
}
