//! What the stages have in common: their loop, the draw's values and their input primitives.

use super::record::Record;
use scoria_ir::{Argument, Builder, Memory, Pointer, Slots, System, Type, Value, field};

/// No kernel before the rasteriser runs more invocations at once. They read and write whole vectors, so arrays with an element
/// for each invocation are padded to this.
pub const MAX_GRAPHICS_LANES: u32 = 16;
const _: () = assert!(scoria_abi::DEFAULT_SUBGROUP_SIZE <= MAX_GRAPHICS_LANES, "a subgroup runs at once");

/// Reads a field of the kernel's job.
macro_rules! job {
    ($b:ident, $($field:tt)+) => { scoria_ir::field!($b, $b.argument(scoria_ir::Argument::Job), $($field)+) };
}
pub(super) use job;

/// The first field of every job.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct DrawValues {
    /// The address of the draw's [`Projection`](super::window::Projection).
    pub parameters: u64,
    pub base_vertex: u32,
    pub base_instance: u32,
    pub draw_index: u32,
    pub view: u32,
}

impl DrawValues {
    pub(super) fn system(b: &Builder, system: System) -> Option<Value> {
        Some(match system {
            System::BaseVertex => job!(b, DrawValues.base_vertex),
            System::BaseInstance => job!(b, DrawValues.base_instance),
            System::DrawIndex => job!(b, DrawValues.draw_index),
            System::ViewIndex => job!(b, DrawValues.view),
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
    fn address(&self) -> Value {
        self.b.add(self.b.argument(Argument::Job), self.field)
    }

    pub fn size(&self) -> Value {
        field!(self.b, self.address(), InputPrimitives.size)
    }

    pub fn id(&self) -> Value {
        constant_element(self.b, Type::I32, field!(self.b, self.address(), InputPrimitives.ids), self.number)
    }

    pub fn read(&self, variable: Slots, vertex: Value, slot: Value) -> Option<Value> {
        let b = self.b;
        let word = self.record.locate(b, variable, slot)?;
        let corner = b.add(b.mul(self.number, self.size()), b.umin(vertex, b.sub(self.size(), 1)));
        let record = constant_element(b, Type::I32, field!(b, self.address(), InputPrimitives.indices), corner);
        let records = field!(b, self.address(), InputPrimitives.records);
        Some(constant_element(b, Type::I32, records, b.add(b.mul(record, self.record.words()), word)))
    }
}

/// An element of an array of words that no kernel changes. The index is inside it, in idle lanes too.
pub(super) fn constant_element(b: &Builder, ty: Type, array: Value, index: Value) -> Value {
    b.load(ty, word_at(b, b.trusted(array, Memory::Constant), index))
}

/// The place so many words after another.
pub(super) fn word_at(b: &Builder, start: Pointer, words: Value) -> Pointer {
    b.offset(start, b.shl(words, 2))
}

pub(super) fn store_words(b: &Builder, to: Pointer, words: &[Value]) {
    words.iter().enumerate().for_each(|(index, &word)| b.store(b.offset(to, index * 4), word));
}

/// Runs `body` for each number below `count`, and for those that fill the last vector.
pub(super) fn for_each_lane(b: &Builder, count: Value, body: impl FnOnce(Value)) {
    b.for_range(0, count, b.lanes(), |first| body(b.add(first, b.lane_index())));
}
