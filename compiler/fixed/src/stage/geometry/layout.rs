//! The records that stages write for each vertex.

use super::invocation::{DrawValues, job, store_words, word_at};
use super::record::Record;
use super::window::{WINDOW_WORDS, window_words};
use scoria_ir::shader::{Input, ShaderInfo, slot};
use scoria_ir::{Builder, Memory, Value};

/// Records are whole vectors, so that they are stored and loaded four words at a time.
const RECORD_ALIGNMENT: u32 = 4;
const POSITION_WORDS: u32 = 4;

/// The record of a shaded vertex: the clip position, the rasteriser's derived words, and then the outputs that
/// someone reads, in ascending order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct VertexLayout {
    outputs: Record,
    wants_primitive_ids: bool,
}

impl VertexLayout {
    /// The word at which the derived words start.
    pub const DERIVED: u32 = POSITION_WORDS;

    /// `last` is the last stage before rasterisation.
    pub fn new(last: &ShaderInfo, fragment_inputs: &[Input]) -> VertexLayout {
        let is_read = |slot| fragment_inputs.iter().any(|input| input.slot == slot);
        let outputs = last.outputs.iter().filter(|output| match output.slot {
            slot::POSITION..slot::POINT_SIZE | slot::PATCH.. => false,
            slot::POINT_SIZE..slot::PRIMITIVE_ID => true,
            slot => output.capture.is_some() || is_read(slot),
        });
        let outputs = outputs.map(|output| output.slot).collect();
        VertexLayout { outputs, wants_primitive_ids: is_read(slot::PRIMITIVE_ID) }
    }

    /// The length of a record: a multiple of four.
    pub fn words(&self) -> u32 {
        (Self::DERIVED + WINDOW_WORDS + self.outputs.words()).next_multiple_of(RECORD_ALIGNMENT)
    }

    /// The word that holds a slot. The position is always there; any other slot, if it is written and needed.
    pub fn word(&self, slot: u16) -> Option<u32> {
        match slot {
            slot::POSITION..slot::POINT_SIZE => Some(u32::from(slot - slot::POSITION)),
            _ => self.outputs.word(slot).map(|word| Self::DERIVED + WINDOW_WORDS + word),
        }
    }

    /// Whether the fragment shader reads the ID of its primitive.
    pub fn wants_primitive_ids(&self) -> bool {
        self.wants_primitive_ids
    }

    /// The words of a record, with zeroes for the derived ones.
    pub(super) fn pack(&self, b: &Builder, output: impl Fn(u16) -> Value) -> Vec<Value> {
        let position = (slot::POSITION..slot::POINT_SIZE).map(&output);
        let derived = (0..WINDOW_WORDS).map(|_| b.int(0));
        let outputs = self.outputs.slots().iter().map(|&slot| output(slot));
        position.chain(derived).chain(outputs).chain(std::iter::repeat(b.int(0))).take(self.words() as usize).collect()
    }

    /// The derived words of a record, given a way to read the others.
    pub(super) fn derive(&self, b: &Builder, word: impl Fn(u32) -> Value) -> Vec<Value> {
        window_words(b, job!(b, DrawValues.parameters), &|slot| self.word(slot).map(&word))
    }
}

/// Who reads the vertices of a stage.
#[derive(Clone, Hash)]
pub enum VertexReader {
    Shader(Record),
    Rasterizer(VertexLayout),
}

impl VertexReader {
    /// The length of a record.
    pub fn words(&self) -> u32 {
        match self {
            VertexReader::Shader(record) => record.words(),
            VertexReader::Rasterizer(layout) => layout.words(),
        }
    }

    /// Stores the record of a vertex in an array, in idle lanes too.
    pub(super) fn store(&self, b: &Builder, array: Value, vertex: Value, output: impl Fn(u16) -> Value) {
        let words = match self {
            VertexReader::Shader(record) => record.slots().iter().map(|&slot| output(slot)).collect(),
            VertexReader::Rasterizer(layout) => {
                let mut words = layout.pack(b, output);
                let derived = layout.derive(b, |word| words[word as usize]);
                words[VertexLayout::DERIVED as usize..][..derived.len()].copy_from_slice(&derived);
                words
            }
        };
        store_words(b, word_at(b, b.trusted(array, Memory::Owned), b.mul(vertex, self.words())), &words);
    }
}
