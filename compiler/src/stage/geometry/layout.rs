//! Where the slots of an interface lie in a record.

use crate::shader::{Input, ShaderInfo, slot};

/// Records are whole vectors, so that they are stored and loaded four words at a time.
const RECORD_ALIGNMENT: u32 = 4;
const POSITION_WORDS: u32 = 4;

/// The record of a shaded vertex: the clip position, the rasteriser's derived words, and then the outputs that
/// someone reads, in ascending order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VertexLayout {
    derived_words: u32,
    slots: Vec<u16>,
    wants_primitive_ids: bool,
}

impl VertexLayout {
    /// The word at which the derived words start.
    pub const DERIVED: u32 = POSITION_WORDS;

    /// `last` is the last stage before rasterisation.
    pub fn new(last: &ShaderInfo, fragment_inputs: &[Input], derived_words: u32) -> VertexLayout {
        let is_read = |slot| fragment_inputs.iter().any(|input| input.slot == slot);
        let slots = last.outputs.iter().filter(|output| match output.slot {
            slot::POSITION..slot::POINT_SIZE | slot::PATCH.. => false,
            slot::POINT_SIZE..slot::PRIMITIVE_ID => true,
            slot => output.capture.is_some() || is_read(slot),
        });
        let slots = slots.map(|output| output.slot).collect();
        VertexLayout { derived_words, slots, wants_primitive_ids: is_read(slot::PRIMITIVE_ID) }
    }

    /// The length of a record: a multiple of four.
    pub fn words(&self) -> u32 {
        (Self::DERIVED + self.derived_words + self.slots.len() as u32).next_multiple_of(RECORD_ALIGNMENT)
    }

    /// The word that holds a slot. The position is always there; any other slot, if it is written and needed.
    pub fn word(&self, slot: u16) -> Option<u32> {
        match slot {
            slot::POSITION..slot::POINT_SIZE => Some(u32::from(slot - slot::POSITION)),
            _ => self.slots.binary_search(&slot).ok().map(|index| Self::DERIVED + self.derived_words + index as u32),
        }
    }

    /// Whether the fragment shader reads the ID of its primitive.
    pub fn wants_primitive_ids(&self) -> bool {
        self.wants_primitive_ids
    }
}
