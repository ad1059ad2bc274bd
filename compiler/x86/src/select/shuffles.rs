//! Moves words between the lanes and the segments of vectors.

use super::builder::compute;
use super::forms::{Slice, broadcast};
use super::selector::Selector;
use crate::machine::{InstOperand, Reg};
use crate::opcodes::Operand::{Either, Immediate8, Register};
use crate::opcodes::Width::{HalfVector, Long, Vector, Word, Xmm};
use crate::opcodes::*;
use crate::target::SEGMENT_BYTES;
use iced_x86::Code::{self, *};

const FIRST_WORD: Opcode = plain(VEX_Vmovd_rm32_xmm, &[Register(Word), Register(Xmm)]);
const FIRST_LONG: Opcode = plain(VEX_Vmovq_rm64_xmm, &[Register(Long), Register(Xmm)]);

impl Selector<'_> {
    /// A general register's value in every lane.
    pub fn splat(&mut self, scalar: Reg, is_long: bool) -> Reg {
        let opcode = match (self.target.has_masks(), is_long) {
            (true, true) => plain(EVEX_Vpbroadcastq_zmm_k1z_r64, &[Register(Vector), Register(Long)]),
            (true, false) => plain(EVEX_Vpbroadcastd_zmm_k1z_r32, &[Register(Vector), Register(Word)]),
            (false, true) => plain(VEX_Vmovq_xmm_rm64, &[Register(Xmm), Either(Long)]),
            (false, false) => plain(VEX_Vmovd_xmm_rm32, &[Register(Xmm), Either(Word)]),
        };
        let moved = compute!(self.b, opcode, scalar);
        if self.target.has_masks() { moved } else { compute!(self.b, broadcast(is_long), moved) }
    }

    /// The first lane of a vector, in a general register.
    pub fn first_lane(&mut self, vector: Reg, is_long: bool) -> Reg {
        compute!(self.b, if is_long { FIRST_LONG } else { FIRST_WORD }, vector)
    }

    /// Any 64 bits of a vector, in a general register.
    pub fn long_of(&mut self, vector: Reg, index: usize) -> Reg {
        const ANY_LONG: Opcode = plain(VEX_Vpextrq_rm64_xmm_imm8, &[Register(Long), Register(Xmm), Immediate8]);
        let segment = self.segment(vector, index / 2).into();
        match index % 2 {
            0 => self.b.compute_afresh(FIRST_LONG, &[segment]),
            _ => self.b.compute_afresh(ANY_LONG, &[segment, 1.into()]),
        }
    }

    /// A slice, from a register for each quad that has that quad's value in every lane.
    pub fn join_quads(&mut self, quads: &[Reg], is_long: bool) -> Slice {
        let per_register = quads.len() >> usize::from(is_long);
        quads.chunks(per_register).map(|quads| self.join_shares(quads, self.lanes() / per_register)).collect()
    }

    /// Takes `words` from each register in turn. Joining them in pairs needs the fewest different masks.
    fn join_shares(&mut self, regs: &[Reg], words: usize) -> Reg {
        if let [only] = *regs {
            return only;
        }
        let pair = |pair: &[Reg]| self.blend_words(|word| word / words % 2 == 1, pair[1], pair[0]);
        let pairs: Vec<Reg> = regs.chunks(2).map(pair).collect();
        self.join_shares(&pairs, 2 * words)
    }

    /// A register that starts with one of a vector's segments.
    pub fn segment(&mut self, vector: Reg, index: usize) -> Reg {
        if index == 0 { vector } else { compute!(self.b, EXTRACT_SEGMENT, vector, index as i32) }
    }

    pub fn join_segments(&mut self, segments: &[Reg]) -> Reg {
        if let [only] = *segments {
            return only;
        }
        let pairs: Vec<Reg> = segments.chunks(2).map(|pair| self.join_pair(pair[0], pair[1].into())).collect();
        self.join_pairs(&pairs)
    }

    /// Two segments in 256 bits. On Zen 4, an instruction on 512 would take twice as long.
    pub fn join_pair(&mut self, first: Reg, second: InstOperand) -> Reg {
        const INSERT_IN_HALF: Opcode = plain(
            EVEX_Vinserti32x4_ymm_k1z_ymm_xmmm128_imm8,
            &[Register(HalfVector), Register(HalfVector), Either(Xmm), Immediate8],
        );
        compute!(self.b, if self.target.has_masks() { INSERT_IN_HALF } else { INSERT_SEGMENT }, first, second, 1)
    }

    pub fn join_pairs(&mut self, pairs: &[Reg]) -> Reg {
        if let [low, high] = *pairs { self.join_halves([low, high]) } else { pairs[0] }
    }

    pub fn upper_half(&mut self, vector: Reg) -> Reg {
        const EXTRACT_HALF: Opcode =
            plain(EVEX_Vextracti64x4_ymmm256_k1z_zmm_imm8, &[Register(HalfVector), Register(Vector), Immediate8]);
        compute!(self.b, if self.target.has_masks() { EXTRACT_HALF } else { EXTRACT_SEGMENT }, vector, 1)
    }

    pub fn join_halves(&mut self, [low, high]: [Reg; 2]) -> Reg {
        const INSERT_HALF: Opcode = plain(
            EVEX_Vinserti64x4_zmm_k1z_zmm_ymmm256_imm8,
            &[Register(Vector), Register(Vector), Either(HalfVector), Immediate8],
        );
        compute!(self.b, if self.target.has_masks() { INSERT_HALF } else { INSERT_SEGMENT }, low, high, 1)
    }

    /// A slice of words as longs.
    pub fn lengthen(&mut self, words: Reg, code: Code) -> Slice {
        [words, self.upper_half(words)].map(|half| compute!(self.b, lengthening(code), half)).into()
    }

    /// The low words of a slice of longs.
    pub fn shorten(&mut self, longs: &[Reg]) -> Reg {
        if self.target.has_masks() {
            return self.pick(longs, |lane| Some(2 * lane));
        }
        let in_segments = compute!(self.b, PICK_WORDS, longs[0], longs[1], picking([0, 2, 0, 2]));
        compute!(self.b, PERMUTE_LONGS, in_segments, picking([0, 2, 1, 3]))
    }

    /// With AVX-512, a vector in which each lane has the word that `source` names among those of all `regs`.
    pub fn pick(&mut self, regs: &[Reg], source: impl Fn(usize) -> Option<usize>) -> Reg {
        let lanes = self.lanes();
        let comes_from = |lane, index| source(lane).is_some_and(|word| word / lanes == index);
        let place = |lane| (source(lane).unwrap_or(0) % lanes) as u32;
        let needed: Vec<usize> =
            (0..regs.len()).filter(|&index| (0..lanes).any(|lane| comes_from(lane, index))).collect();
        let mut vector = regs[needed[0]];
        if needed.len() == 1 {
            return compute!(self.b, PERMUTE_WORDS, self.b.vector(place), vector);
        }
        for &index in &needed[1..] {
            let indices = self.b.vector(|lane| match comes_from(lane, index) {
                true => lanes as u32 + place(lane),
                false if index == needed[1] => place(lane),
                false => lane as u32,
            });
            vector = compute!(self.b, PERMUTE_TWO, indices, vector, regs[index]);
        }
        vector
    }

    /// In each segment, rows become columns.
    pub fn transpose(&mut self, [a, b, c, d]: [Reg; 4]) -> [Reg; 4] {
        let [front_low, front_high] = self.interleave(a, b);
        let [back_low, back_high] = self.interleave(c, d);
        let first = picking([0, 1, 0, 1]);
        let second = picking([2, 3, 2, 3]);
        [
            (front_low, back_low, first),
            (front_low, back_low, second),
            (front_high, back_high, first),
            (front_high, back_high, second),
        ]
        .map(|(front, back, words)| compute!(self.b, PICK_WORDS, front, back, words))
    }

    /// In each segment, words of the two in turn: those of the lower two lanes, and those of the upper two.
    pub fn interleave(&mut self, a: Reg, b: Reg) -> [Reg; 2] {
        [VEX_Vunpcklps_ymm_ymm_ymmm256, VEX_Vunpckhps_ymm_ymm_ymmm256].map(|code| compute!(self.b, binary(code), a, b))
    }

    /// In each segment, every byte gets the one that `source` names, or zero.
    pub fn shuffle_bytes(&mut self, x: Reg, source: impl Fn(usize) -> Option<usize>) -> Reg {
        const ZERO: u8 = 0x80;
        let index = |byte: usize| source(byte % SEGMENT_BYTES as usize).map_or(ZERO, |source| source as u8);
        let indices = self.b.vector(|word| u32::from_le_bytes(std::array::from_fn(|byte| index(4 * word + byte))));
        compute!(self.b, SHUFFLE_BYTES, x, indices)
    }

    /// Moves the low `bytes` of each lane to the start of its segment.
    pub fn pack(&mut self, x: Reg, bytes: usize) -> Reg {
        self.shuffle_bytes(x, |byte| (byte < 4 * bytes).then_some(byte / bytes * 4 + byte % bytes))
    }

    /// Moves the low 16 bits of each lane to the lower half of the vector.
    pub fn pack_shorts(&mut self, x: Reg) -> Reg {
        if let Some(&packed) = self.packed_shorts.get(&x) {
            return packed;
        } else if self.target.has_masks() {
            return compute!(self.b, plain(EVEX_Vpmovdw_ymmm256_k1z_zmm, &[Register(HalfVector), Register(Vector)]), x);
        }
        let packed = self.pack(x, 2);
        compute!(self.b, PERMUTE_LONGS, packed, picking([0, 2, 0, 2]))
    }
}
