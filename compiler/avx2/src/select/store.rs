//! Stores: scalar, contiguous, transposed or scattered. Where lanes share an address, the last one's value stays.

use super::builder::{compute, perform};
use super::forms::Slice;
use super::load::Column;
use super::selector::{LANES, Selector};
use crate::frame::{HALF_BYTES, VECTOR_BYTES};
use crate::machine::{Address, Reg};
use crate::opcodes::Operand::{Immediate8, Memory, Register};
use crate::opcodes::Width::{Byte, Half, Xmm, Ymm};
use crate::opcodes::*;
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
        while let rest @ [first, ..] = &columns[column.element..] {
            column.element += match mask {
                Some(mask) => self.store_blended(column, mask, first),
                None => self.store_columns(column, rest),
            };
        }
    }

    pub fn store_scalar(&mut self, bytes: u8, at: Address, value: Reg) {
        let opcode = match bytes {
            1 => plain(Mov_rm8_r8, &[Memory, Register(Byte)]),
            2 => plain(Mov_rm16_r16, &[Memory, Register(Half)]),
            _ => STORE.of(bytes == 8),
        };
        perform!(self.b, opcode.of_kind(Kind::Writes), at, value);
    }

    /// Stores all the lanes of a value side by side.
    pub fn store_vectors(&mut self, start: Address, value: Value) {
        for (index, vector) in (0..).zip(self.all_vectors(value)) {
            perform!(self.b, STORE_VECTOR, start.plus(index * VECTOR_BYTES), vector);
        }
    }

    fn store_half(&mut self, at: Address, vector: Reg, half: usize) {
        match half {
            0 => perform!(self.b, store(VEX_Vmovups_xmmm128_xmm, &[Memory, Register(Xmm)]), at, vector),
            _ => perform!(self.b, store(HIGH_HALF.code, &[Memory, Register(Ymm), Immediate8]), at, vector, 1),
        }
    }

    /// Stores the halves of a vector at two lanes' addresses.
    fn store_halves(&mut self, column: Column, lanes: [usize; 2], vector: Reg) {
        let [low, high] = lanes.map(|lane| self.address(column, lane));
        if high == low.plus(HALF_BYTES) {
            return perform!(self.b, STORE_VECTOR, low, vector);
        }
        self.store_half(low, vector, 0);
        self.store_half(high, vector, 1);
    }

    /// The lanes at which the halves of each register of a contiguous column start.
    fn half_starts(regs: &[Reg]) -> &'static [[usize; 2]] {
        if regs.len() == 1 { &[[0, 4]] } else { &[[0, 2], [4, 6]] }
    }

    /// Stores one contiguous element, and rewrites the idle lanes with what they hold. Gives one.
    fn store_blended(&mut self, column: Column, mask: Reg, regs: &[Reg]) -> usize {
        let masks =
            if regs.len() == 2 { self.lengthen(mask, VEX_Vpmovsxdq_ymm_xmmm128) } else { [mask].into_iter().collect() };
        for ((&new, mask), lanes) in regs.iter().zip(masks).zip(Self::half_starts(regs)) {
            let [low, high] = lanes.map(|lane| self.address(column, lane));
            if high == low.plus(HALF_BYTES) {
                let old = compute!(self.b, MOVE_VECTOR, low);
                perform!(self.b, STORE_VECTOR, low, compute!(self.b, BLEND, old, new, mask));
                continue;
            }
            // Two quads may lie in the same place, so the second is loaded only after the first is stored.
            for (half, at) in [low, high].into_iter().enumerate() {
                let old = compute!(self.b, lengthening(VEX_Vbroadcasti128_ymm_m128), at);
                let blended = compute!(self.b, BLEND, old, new, mask);
                self.store_half(at, blended, half);
            }
        }
        1
    }

    /// Stores the first of a slice's elements, or several of them, and gives how many.
    fn store_columns(&mut self, column: Column, columns: &[Slice]) -> usize {
        let bytes = usize::from(column.access.bytes);
        match (bytes, columns) {
            (1 | 2, [regs, ..]) if column.is_contiguous() => {
                let packed = self.pack(regs[0], bytes);
                for quad in 0..2 {
                    self.store_piece(column, 4 * quad, packed, 4 * bytes, quad * HALF_BYTES as usize);
                }
            }
            (_, [regs, ..]) if column.is_contiguous() => {
                regs.iter()
                    .zip(Self::half_starts(regs))
                    .for_each(|(&vector, &lanes)| self.store_halves(column, lanes, vector));
            }
            (4, [a, b, c, d, ..]) => {
                let rows = self.transpose([a[0], b[0], c[0], d[0]]);
                for lane in 0..LANES {
                    let at = self.address(column, lane);
                    self.store_half(at, rows[lane % 4], lane / 4);
                }
                return 4;
            }
            (4, [a, b, ..]) => {
                let pairs = [VEX_Vunpcklps_ymm_ymm_ymmm256, VEX_Vunpckhps_ymm_ymm_ymmm256]
                    .map(|code| compute!(self.b, binary(code), a[0], b[0]));
                if column.access.lane_stride == 8 {
                    (0..2).for_each(|index| self.store_halves(column, [2 * index, 2 * index + 4], pairs[index]));
                } else {
                    (0..LANES).for_each(|lane| {
                        self.store_piece(column, lane, pairs[lane % 4 / 2], 8, lane / 4 * 16 + lane % 2 * 8)
                    });
                }
                return 2;
            }
            (_, columns) => {
                let regs = &columns[0];
                let per_register = LANES / regs.len();
                for lane in 0..LANES {
                    self.store_piece(
                        column,
                        lane,
                        regs[lane / per_register],
                        bytes,
                        lane % per_register * 4 * regs.len(),
                    );
                }
            }
        }
        1
    }

    /// Stores `bytes` of a vector, from `offset` in it, at a lane's address.
    fn store_piece(&mut self, column: Column, lane: usize, vector: Reg, bytes: usize, offset: usize) {
        let half = if offset < HALF_BYTES as usize { vector } else { compute!(self.b, HIGH_HALF, vector, 1) };
        let index = (offset % HALF_BYTES as usize / bytes) as i32;
        let at = self.address(column, lane);
        let whole = |code| store(code, &[Memory, Register(Xmm)]);
        let indexed = |code| store(code, &[Memory, Register(Xmm), Immediate8]);
        match (bytes, index) {
            (8, 0) => perform!(self.b, whole(VEX_Vmovlps_m64_xmm), at, half),
            (8, _) => perform!(self.b, whole(VEX_Vmovhps_m64_xmm), at, half),
            (4, 0) => perform!(self.b, whole(VEX_Vmovss_m32_xmm), at, half),
            (4, _) => perform!(self.b, indexed(VEX_Vextractps_rm32_xmm_imm8), at, half, index),
            (2, _) => perform!(self.b, indexed(VEX_Vpextrw_r32m16_xmm_imm8), at, half, index),
            _ => perform!(self.b, indexed(VEX_Vpextrb_r32m8_xmm_imm8), at, half, index),
        }
    }
}
