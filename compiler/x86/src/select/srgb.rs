//! With VBMI, sRGB is decoded by a table, for all the bytes of a vector at once.
//!
//! The table is held as four planes, one for each byte of its floats. The channels of a word each ask for the whole
//! lookup, and the builder merges the copies.

use super::builder::compute;
use super::selector::Selector;
use crate::machine::Reg;
use crate::opcodes::{Opcode, SHUFFLE_BYTES, TERNARY_LOGIC, binary};
use iced_x86::Code::*;
use scoria_ir::math::linear_of_srgb;
use std::sync::LazyLock;

/// The sources are the first 64 entries, the indices and the other 64 entries. An index's top bit is ignored.
const LOOK_UP: Opcode = binary(EVEX_Vpermt2b_zmm_k1z_zmm_zmmm512).destructive();
/// The truth table that takes the first source where the third is set, and otherwise the second.
const FIRST_IF_THIRD: i32 = 0xe4;
/// For the lower and the upper half of each segment.
const ZIP_BYTES: [Opcode; 2] =
    [binary(EVEX_Vpunpcklbw_zmm_k1z_zmm_zmmm512), binary(EVEX_Vpunpckhbw_zmm_k1z_zmm_zmmm512)];
const ZIP_SHORTS: [Opcode; 2] =
    [binary(EVEX_Vpunpcklwd_zmm_k1z_zmm_zmmm512), binary(EVEX_Vpunpckhwd_zmm_k1z_zmm_zmmm512)];

static PLANES: LazyLock<[[u8; 256]; 4]> = LazyLock::new(|| {
    [0, 1, 2, 3].map(|plane| std::array::from_fn(|code| linear_of_srgb(code as u8).to_le_bytes()[plane]))
});

impl Selector<'_> {
    pub fn decode_srgb(&mut self, words: Reg, byte: usize) -> Reg {
        // Each segment gets its four reds, then its four greens, and so on.
        let codes = self.shuffle_bytes(words, |place| Some(place % 4 * 4 + place / 4));
        // A shuffle gives zero for an index whose top bit is set.
        let is_dark = compute!(self.b, SHUFFLE_BYTES, self.b.splat(u32::MAX), codes);
        let planes = PLANES.each_ref().map(|plane| {
            let [dark, bright] = [0, 128].map(|first| self.look_up(&plane[first..], codes));
            compute!(self.b, TERNARY_LOGIC, dark, bright, is_dark, FIRST_IF_THIRD)
        });
        let [low, high] = [0, 2].map(|plane| compute!(self.b, ZIP_BYTES[byte / 2], planes[plane], planes[plane + 1]));
        compute!(self.b, ZIP_SHORTS[byte % 2], low, high)
    }

    fn look_up(&mut self, table: &[u8], indices: Reg) -> Reg {
        let words = table.as_chunks().0;
        let [first, second] =
            [0, self.lanes()].map(|start| self.b.vector(|lane| u32::from_le_bytes(words[start + lane])));
        compute!(self.b, LOOK_UP, first, indices, second)
    }
}
