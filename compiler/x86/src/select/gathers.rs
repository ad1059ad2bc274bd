//! The CPU's own gathers and scatters, which AVX-512 code uses where they are fast.

use super::builder::{compute, perform};
use super::forms::Slice;
use super::load::Column;
use super::masks::Logic;
use super::selector::Selector;
use super::vector::single_instruction;
use crate::machine::{MemoryOperand, Reg};
use crate::opcodes::Operand::{Indexed, Register};
use crate::opcodes::Width::{HalfVector, Vector};
use crate::opcodes::{Opcode, OpcodeKind, plain};
use crate::target::Target;
use iced_x86::Code::*;
use scoria_ir::{Access, Binary, Bounds, Compare, Def, Spread};

const GATHER_WORDS: Opcode =
    plain(EVEX_Vpgatherdd_zmm_k1_vm32z, &[Register(Vector), Indexed(Vector)]).of_kind(OpcodeKind::Gathers);
const GATHER_LONGS: Opcode =
    plain(EVEX_Vpgatherdq_zmm_k1_vm32y, &[Register(Vector), Indexed(HalfVector)]).of_kind(OpcodeKind::Gathers);
const GATHER_WORDS_AT: Opcode =
    plain(EVEX_Vpgatherqd_ymm_k1_vm64z, &[Register(HalfVector), Indexed(Vector)]).of_kind(OpcodeKind::Gathers);
const GATHER_LONGS_AT: Opcode =
    plain(EVEX_Vpgatherqq_zmm_k1_vm64z, &[Register(Vector), Indexed(Vector)]).of_kind(OpcodeKind::Gathers);
/// Where lanes share an address, the last one's value stays.
const SCATTER_WORDS: Opcode =
    plain(EVEX_Vpscatterdd_vm32z_k1_zmm, &[Indexed(Vector), Register(Vector)]).of_kind(OpcodeKind::Scatters);

/// These instructions take offsets as signed, so unsigned ones are counted from this far beyond their base.
const UNSIGNED_BIAS: u32 = 1 << 31;

impl Selector<'_> {
    /// Whether an access without a stride has an address for each lane, and the CPU is to follow them.
    pub fn can_gather(&self, def: &Def) -> bool {
        matches!(self.target, Target::Avx512 { gathers: true, .. })
            && def.args[..2].iter().any(|&arg| self.spreads[arg] == Spread::Wide)
    }

    fn has_one_base(&self, def: &Def) -> bool {
        self.spreads[def.args[0]] == Spread::Scalar
    }

    /// The whole addresses of the lanes, in two halves.
    fn addresses(&mut self, Column { def, access, slice, element }: Column) -> [MemoryOperand; 2] {
        let bases = self.vectors(def.args[0], slice);
        let offsets = self.vector(def.args[1], slice);
        let extend = if access.unsigned { VEX_Vpmovzxdq_ymm_xmmm128 } else { VEX_Vpmovsxdq_ymm_xmmm128 };
        let start =
            MemoryOperand::new(self.b.number(0), access.displacement).plus(element as i32 * i32::from(access.bytes));
        if self.b.program.is_zero(offsets) {
            return [0, 1].map(|half| start.indexed(bases[half], 1));
        }
        let offsets = self.lengthen(offsets, extend);
        let add = single_instruction(Binary::Add, true);
        [0, 1].map(|half| start.indexed(compute!(self.b, add, bases[half], offsets[half]), 1))
    }

    /// The address from which the offsets that it gives are counted.
    fn indexed(&mut self, Column { def, access, slice, element }: Column, is_unsigned: bool) -> (MemoryOperand, Reg) {
        let mut start = self.base_address(def.args[0], 0);
        let mut offsets = self.vector(def.args[1], slice);
        if is_unsigned {
            let bias = self.b.number(UNSIGNED_BIAS.into());
            start.base = self.scalar_binary(Binary::Add, true, start.base, bias);
            let sign = self.b.splat(UNSIGNED_BIAS);
            offsets = self.logic(Logic::Xor, offsets, sign);
        }
        (start.plus(access.displacement).plus(element as i32 * i32::from(access.bytes)), offsets)
    }

    pub fn gather_words(&mut self, column: Column) -> Reg {
        if !self.has_one_base(column.def) {
            let halves = self.addresses(column).map(|at| compute!(self.b, GATHER_WORDS_AT, at));
            return self.join_halves(halves);
        }
        let (start, offsets) = self.indexed(column, column.access.unsigned);
        compute!(self.b, GATHER_WORDS, start.indexed(offsets, 1))
    }

    pub fn gather_longs(&mut self, column: Column) -> Slice {
        if !self.has_one_base(column.def) {
            return self.addresses(column).map(|at| compute!(self.b, GATHER_LONGS_AT, at)).into();
        }
        let (start, offsets) = self.indexed(column, column.access.unsigned);
        [offsets, self.upper_half(offsets)].map(|half| compute!(self.b, GATHER_LONGS, start.indexed(half, 1))).into()
    }

    /// Whether a store can be scatters.
    pub fn can_scatter(&self, def: &Def, access: Access) -> bool {
        // With several elements, the order in which lanes write to one place would differ from other back ends'.
        let is_one_word = (access.bytes, access.count, access.lane_stride) == (4, 1, 0);
        self.can_gather(def) && is_one_word && self.has_one_base(def) && self.spreads[def.args[2]] == Spread::Scalar
    }

    pub fn scatter_words(&mut self, column: Column, words: Reg) {
        let (start, offsets) = self.indexed(column, column.access.unsigned);
        perform!(self.b, SCATTER_WORDS, start.indexed(offsets, 1), words);
    }

    /// Stores the active lanes that are inside the limit.
    pub fn scatter_active(&mut self, def: &Def, access: Access) {
        let [_, offset, limit, value, active] = def.args[..] else { unreachable!("a masked store has a mask") };
        let is_checked = access.bounds == Bounds::Checked;
        for slice in 0..self.slices() {
            let mut mask = self.vector(active, slice);
            if is_checked {
                let overhang = self.b.splat(access.span() - 1);
                let limit = compute!(self.b, single_instruction(Binary::UMax, false), self.vector(limit, 0), overhang);
                let room = compute!(self.b, single_instruction(Binary::Sub, false), limit, overhang);
                let offsets = self.vector(offset, slice);
                let inside = self.compare(Compare::ULt, false, offsets, room);
                mask = self.logic(Logic::And, mask, inside);
            }
            let (start, offsets) = self.indexed(Column { def, access, slice, element: 0 }, is_checked);
            perform!(self.b, SCATTER_WORDS, start.indexed(offsets, 1), self.vector(value, slice); if mask);
        }
    }
}
