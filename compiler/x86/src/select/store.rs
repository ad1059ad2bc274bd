//! Stores: scalar, contiguous, transposed or scattered. Where lanes share an address, the last one's value stays.

use super::builder::{compute, perform};
use super::forms::Slice;
use super::load::{Column, are_adjacent};
use super::selector::Selector;
use crate::machine::{MemoryOperand, Reg};
use crate::opcodes::Operand::{Immediate8, Memory, Register};
use crate::opcodes::Width::{Byte, Short, Vector, Xmm};
use crate::opcodes::*;
use crate::target::SEGMENT_BYTES;
use iced_x86::Code::*;
use scoria_ir::{Access, Spread, Value};
use scoria_passes::schedule::mask_of;

impl Selector<'_> {
    pub fn store(&mut self, value: Value, access: Access, slice: usize) {
        let def = self.def(value);
        let values = &def.args[3..3 + usize::from(access.count)];
        let mut column = Column { def, access, slice, element: 0 };
        if self.spreads[value] == Spread::Scalar {
            for (element, &value) in values.iter().enumerate() {
                let at = self.address(Column { element, ..column }, 0);
                let scalar = self.scalar(value, 0);
                self.store_scalar(access.bytes, at, scalar);
            }
            return;
        }
        let columns: Vec<Slice> = values.iter().map(|&value| self.vectors(value, slice)).collect();
        let mask = mask_of(self.function, def, access).map(|mask| self.vector(mask, slice));
        if mask.is_none()
            && let Some(row) = self.row(column)
        {
            return self.store_row(row, &columns.iter().flatten().copied().collect::<Vec<_>>());
        }
        while let rest @ [first, ..] = &columns[column.element..] {
            column.element += match mask {
                Some(mask) if access.memory == scoria_ir::Memory::Shared => self.store_masked(column, mask, first[0]),
                Some(mask) => self.store_blended(column, mask, first),
                None => self.store_columns(column, rest),
            };
        }
    }

    pub fn store_scalar(&mut self, bytes: u8, at: MemoryOperand, value: Reg) {
        let opcode = match bytes {
            1 => plain(Mov_rm8_r8, &[Memory, Register(Byte)]),
            2 => plain(Mov_rm16_r16, &[Memory, Register(Short)]),
            _ => STORE.of(bytes == 8),
        };
        perform!(self.b, opcode.of_kind(OpcodeKind::Writes), at, value);
    }

    /// Stores all the lanes of a value side by side.
    pub fn store_vectors(&mut self, start: MemoryOperand, value: Value) {
        for (index, vector) in (0..).zip(self.all_vectors(value)) {
            perform!(self.b, STORE_VECTOR, start.plus(index * self.target.vector_bytes()), self.as_vector(vector));
        }
    }

    fn store_segment(&mut self, at: MemoryOperand, vector: Reg, segment: usize) {
        const FIRST: Opcode = store(VEX_Vmovups_xmmm128_xmm, &[Memory, Register(Xmm)]);
        const ANY: Opcode = store(EXTRACT_SEGMENT.code, &[Memory, Register(Vector), Immediate8]);
        match segment {
            0 => perform!(self.b, FIRST, at, vector),
            _ => perform!(self.b, ANY, at, vector, segment as i32),
        }
    }

    fn store_segments(&mut self, places: &[MemoryOperand], vector: Reg) {
        if are_adjacent(places) {
            return perform!(self.b, STORE_VECTOR, places[0], vector);
        }
        places.iter().enumerate().for_each(|(segment, &at)| self.store_segment(at, vector, segment));
    }

    /// Where the segments of one register of a contiguous column go.
    fn contiguous_places(&mut self, column: Column, index: usize) -> Vec<MemoryOperand> {
        let step = SEGMENT_BYTES as usize / usize::from(column.access.bytes);
        self.segment_addresses(column, index * step * self.quads(), step)
    }

    /// Stores the active lanes of a whole vector of words. Gives one.
    fn store_masked(&mut self, column: Column, mask: Reg, vector: Reg) -> usize {
        const BY_VECTOR: Opcode = store(VEX_Vmaskmovps_m256_ymm_ymm, &[Memory, Register(Vector), Register(Vector)]);
        let at = self.address(column, 0);
        match self.target.has_masks() {
            true => perform!(self.b, STORE_VECTOR, at, vector; if mask),
            false => perform!(self.b, BY_VECTOR, at, mask, vector),
        }
        1
    }

    /// Stores one contiguous element, and rewrites the idle lanes with what they hold: a later load could not be
    /// forwarded the data of a masked store. Gives one.
    fn store_blended(&mut self, column: Column, mask: Reg, regs: &[Reg]) -> usize {
        let is_long = regs.len() == 2;
        for (index, (&new, mask)) in regs.iter().zip(self.masks_for(mask, is_long)).enumerate() {
            let places = self.contiguous_places(column, index);
            if are_adjacent(&places) {
                let old = compute!(self.b, MOVE_VECTOR, places[0]);
                perform!(self.b, STORE_VECTOR, places[0], self.blend(mask, is_long, new, old));
                continue;
            }
            // Two quads may lie in the same place, so each is loaded only after the one before it is stored.
            for (segment, at) in places.into_iter().enumerate() {
                let old = compute!(self.b, from_segment(VEX_Vbroadcasti128_ymm_m128), at);
                let blended = self.blend(mask, is_long, new, old);
                self.store_segment(at, blended, segment);
            }
        }
        1
    }

    /// Stores the first of a slice's elements, or several of them, and gives how many.
    fn store_columns(&mut self, column: Column, columns: &[Slice]) -> usize {
        let bytes = usize::from(column.access.bytes);
        let segment_bytes = SEGMENT_BYTES as usize;
        let lanes = self.lanes();
        match (bytes, columns) {
            (1 | 2, [regs, ..]) if column.is_contiguous() => self.store_narrow(column, regs[0]),
            (_, [regs, ..]) if column.is_contiguous() => {
                for (index, &vector) in regs.iter().enumerate() {
                    let places = self.contiguous_places(column, index);
                    self.store_segments(&places, vector);
                }
            }
            (4, [a, b, c, d, ..]) => {
                let rows = self.transpose([a[0], b[0], c[0], d[0]]);
                for lane in 0..lanes {
                    let at = self.address(column, lane);
                    self.store_segment(at, rows[lane % 4], lane / 4);
                }
                return 4;
            }
            (4, [a, b, ..]) => {
                let pairs = self.interleave(a[0], b[0]);
                if column.access.lane_stride == 8 {
                    for (index, vector) in pairs.into_iter().enumerate() {
                        let places = self.segment_addresses(column, 2 * index, 4);
                        self.store_segments(&places, vector);
                    }
                } else {
                    for lane in 0..lanes {
                        self.store_piece(column, lane, pairs[lane % 4 / 2], 8, lane / 4 * segment_bytes + lane % 2 * 8);
                    }
                }
                return 2;
            }
            (4, [regs, ..]) if self.can_scatter(column.def, column.access) => self.scatter_words(column, regs[0]),
            (_, columns) => {
                let regs = &columns[0];
                for lane in 0..lanes {
                    let word = lane * regs.len();
                    self.store_piece(column, lane, regs[word / lanes], bytes, 4 * (word % lanes));
                }
            }
        }
        1
    }

    /// Stores the low bytes of the lanes, where those of each quad lie side by side.
    fn store_narrow(&mut self, column: Column, vector: Reg) {
        let bytes = usize::from(column.access.bytes);
        if self.target.has_masks()
            && let Some(start) = self.evenly_spaced(column)
        {
            let code = if bytes == 1 { EVEX_Vpmovdb_xmmm128_k1z_zmm } else { EVEX_Vpmovdw_ymmm256_k1z_zmm };
            return perform!(self.b, store(code, &[Memory, Register(Vector)]), start, vector);
        }
        let packed = self.pack(vector, bytes);
        for quad in 0..self.quads() {
            self.store_piece(column, 4 * quad, packed, 4 * bytes, quad * SEGMENT_BYTES as usize);
        }
    }

    /// Stores `bytes` of a vector, from `offset` in it, at a lane's address.
    fn store_piece(&mut self, column: Column, lane: usize, vector: Reg, bytes: usize, offset: usize) {
        let segment = self.segment(vector, offset / SEGMENT_BYTES as usize);
        let index = (offset % SEGMENT_BYTES as usize / bytes) as i32;
        let at = self.address(column, lane);
        let whole = |code| store(code, &[Memory, Register(Xmm)]);
        let indexed = |code| store(code, &[Memory, Register(Xmm), Immediate8]);
        match (bytes, index) {
            (8, 0) => perform!(self.b, whole(VEX_Vmovlps_m64_xmm), at, segment),
            (8, _) => perform!(self.b, whole(VEX_Vmovhps_m64_xmm), at, segment),
            (4, 0) => perform!(self.b, whole(VEX_Vmovss_m32_xmm), at, segment),
            (4, _) => perform!(self.b, indexed(VEX_Vextractps_rm32_xmm_imm8), at, segment, index),
            (2, _) => perform!(self.b, indexed(VEX_Vpextrw_r32m16_xmm_imm8), at, segment, index),
            _ => perform!(self.b, indexed(VEX_Vpextrb_r32m8_xmm_imm8), at, segment, index),
        }
    }
}
