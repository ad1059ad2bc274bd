//! Addresses, and loads: broadcast, contiguous, transposed or gathered.
//!
//! A gather is a broadcast and a blend for each lane. The CPU's own is slower on Zen, and on Intel's since Downfall.

use super::builder::compute;
use super::forms::{Forms, Slice, broadcast, quads_of};
use super::selector::{LANES, Selector};
use crate::frame::{HALF_BYTES, VECTOR_BYTES};
use crate::machine::{Address, Reg};
use crate::opcodes::Operand::{Either, Immediate8, Register};
use crate::opcodes::Width::Xmm;
use crate::opcodes::*;
use iced_x86::Code::*;
use scoria_ir::{Access, Argument, Binary, Def, Memory, Op, Spread, Type, Value};

pub const LOAD_HALF: Opcode = plain(VEX_Vmovups_xmm_xmmm128, &[Register(Xmm), Either(Xmm)]);

/// One element of an access, in the lanes of a slice.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub def: &'a Def,
    pub access: Access,
    pub slice: usize,
    pub element: usize,
}

impl Column<'_> {
    /// Whether the lanes of each quad lie side by side.
    pub fn is_contiguous(self) -> bool {
        self.access.lane_stride == self.access.bytes.into()
    }
}

impl Selector<'_> {
    /// A uniform base as an address. Most are a constant distance into scratch memory, and then need no register.
    fn base_address(&mut self, base: Value, lane: usize) -> Address {
        let def = self.def(base);
        if def.op == Op::Binary(Binary::Add)
            && self.def(def.args[0]).op == Op::Argument(Argument::Scratch)
            && let Some(Ok(distance)) = self.function.constant(def.args[1]).map(i32::try_from)
        {
            return self.b.in_scratch(distance);
        }
        Address::new(self.lane(base, lane), 0)
    }

    /// Where a lane of the slice finds its element.
    pub fn address(&mut self, Column { def, access, slice, element }: Column, lane: usize) -> Address {
        let lane = slice * LANES + lane;
        let offset = def.args[1];
        let steps = if access.by_quad { lane % 4 } else { lane };
        let within =
            access.lane_stride.wrapping_mul(steps as i32).wrapping_add(element as i32 * i32::from(access.bytes));
        let start = self.base_address(def.args[0], lane).plus(access.displacement).plus(within);
        let index = match self.function.constant(offset).map(|offset| offset as i32) {
            Some(offset) if (offset >= 0 || !access.unsigned) && start.displacement.checked_add(offset).is_some() => {
                return start.plus(offset);
            }
            _ if access.unsigned => self.lane(offset, lane),
            _ if self.spreads[offset] == Spread::Wide => {
                compute!(self.b, SIGN_EXTEND, self.lane_in_memory(offset, lane))
            }
            _ => compute!(self.b, SIGN_EXTEND, self.scalar(offset, lane / 4)),
        };
        start.indexed(index, 1)
    }

    pub fn load(&mut self, value: Value, access: Access, slice: usize) -> Forms {
        let def = self.def(value);
        let count = usize::from(access.count);
        let mut elements: Vec<Forms> = Vec::with_capacity(count);
        while elements.len() < count {
            let column = Column { def, access, slice, element: elements.len() };
            match self.spreads[value] {
                Spread::Wide => elements
                    .extend(self.load_columns(column, count - column.element).into_iter().map(Forms::of_vectors)),
                spread => {
                    let places: Vec<Address> =
                        quads_of(spread, slice).map(|quad| self.address(column, quad % 2 * 4)).collect();
                    elements.push(self.load_both_ways(&places, access.bytes));
                }
            }
        }
        if count == 1 {
            return self.loaded(value, value, elements.swap_remove(0));
        }
        self.parts.insert((value, slice), elements);
        Forms::default()
    }

    /// The forms that `value` keeps of what `load` gave. Memory that other threads change must be read only once.
    pub fn loaded(&mut self, value: Value, load: Value, forms: Forms) -> Forms {
        let may_change = self.def(load).op.access().is_some_and(|access| access.memory == Memory::Shared);
        match may_change && !forms.scalars.is_empty() && !forms.vectors.is_empty() {
            false => forms,
            true if self.def(value).ty.is_float() || self.only_widened.contains(value) => {
                Forms::of_vectors(forms.vectors)
            }
            true => Forms::of_scalars(forms.scalars),
        }
    }

    pub fn load_scalar(&mut self, bytes: u8, at: Address) -> Reg {
        let opcode = match bytes {
            1 => EXTEND_BYTE,
            2 => EXTEND_HALF,
            _ => MOVE.of(bytes == 8),
        };
        compute!(self.b, opcode, at)
    }

    /// Loads a uniform value, or that of each of a slice's quads, into general registers and into vectors.
    fn load_both_ways(&mut self, places: &[Address], bytes: u8) -> Forms {
        let mut forms = Forms::of_scalars(places.iter().map(|&at| self.load_scalar(bytes, at)).collect::<Vec<_>>());
        if bytes >= 4 {
            let vectors: Vec<Reg> = places.iter().map(|&at| compute!(self.b, broadcast(bytes == 8), at)).collect();
            forms.vectors.extend(self.join_quads([vectors[0], vectors[vectors.len() - 1]], bytes == 8));
        }
        forms
    }

    /// A vector, from 16 bytes at each of two lanes' addresses.
    fn load_halves(&mut self, column: Column, lanes: [usize; 2]) -> Reg {
        let [low, high] = lanes.map(|lane| self.address(column, lane));
        if high == low.plus(HALF_BYTES) {
            return compute!(self.b, MOVE_VECTOR, low);
        }
        compute!(self.b, INSERT_HALF, compute!(self.b, LOAD_HALF, low), high, 1)
    }

    /// Loads the next of a slice's `wanted` elements, or several of them.
    fn load_columns(&mut self, column: Column, wanted: usize) -> Vec<Slice> {
        let one = |reg| [reg].into_iter().collect();
        match (column.access.bytes, wanted) {
            (1 | 2, _) => vec![one(self.load_narrow(column))],
            (4, _) if column.is_contiguous() => vec![one(self.load_halves(column, [0, 4]))],
            (8, _) if column.is_contiguous() => {
                vec![[[0, 2], [4, 6]].map(|lanes| self.load_halves(column, lanes)).into()]
            }
            (4, 4..) => {
                let rows = [0, 1, 2, 3].map(|lane| self.load_halves(column, [lane, lane + 4]));
                self.transpose(rows).map(one).into()
            }
            (4, 2..) => {
                let [front, back] = [0, 2].map(|lane| match column.access.lane_stride {
                    8 => self.load_halves(column, [lane, lane + 4]),
                    _ => self.gather(column, &[lane, lane + 1, lane + 4, lane + 5]),
                });
                [[0, 2, 0, 2], [1, 3, 1, 3]]
                    .map(|words| one(compute!(self.b, PICK_WORDS, front, back, picking(words))))
                    .into()
            }
            (4, _) => vec![one(self.gather(column, &[0, 1, 2, 3, 4, 5, 6, 7]))],
            _ => vec![[[0, 1, 2, 3], [4, 5, 6, 7]].map(|lanes| self.gather(column, &lanes)).into()],
        }
    }

    /// Fills a vector with equal shares from these lanes' addresses.
    fn gather(&mut self, column: Column, lanes: &[usize]) -> Reg {
        let words = LANES / lanes.len();
        let load = |this: &mut Self, lane| compute!(this.b, broadcast(words == 2), this.address(column, lane));
        let mut vector = load(self, lanes[0]);
        for (index, &lane) in lanes.iter().enumerate().skip(1) {
            vector = compute!(self.b, BLEND_WORDS, vector, load(self, lane), ((1 << words) - 1) << (index * words));
        }
        vector
    }

    fn load_narrow(&mut self, column: Column) -> Reg {
        let insert = |code| plain(code, &[Register(Xmm), Register(Xmm), Either(Xmm), Immediate8]);
        let bytes = i32::from(column.access.bytes);
        let (extend, insert_quad, insert_lane) = match bytes {
            1 => (VEX_Vpmovzxbd_ymm_xmmm64, VEX_Vpinsrd_xmm_xmm_rm32_imm8, VEX_Vpinsrb_xmm_xmm_r32m8_imm8),
            _ => (VEX_Vpmovzxwd_ymm_xmmm128, VEX_Vpinsrq_xmm_xmm_rm64_imm8, VEX_Vpinsrw_xmm_xmm_r32m16_imm8),
        };
        let (opcode, step) = if column.is_contiguous() { (insert_quad, 4) } else { (insert_lane, 1) };
        if column.is_contiguous() {
            let [low, high] = [0, 4].map(|lane| self.address(column, lane));
            if high == low.plus(4 * bytes) {
                return compute!(self.b, lengthening(extend), low);
            }
        }
        let mut packed = self.b.splat(0);
        for (index, lane) in (0..).zip((0..LANES).step_by(step)) {
            packed = compute!(self.b, insert(opcode), packed, self.address(column, lane), index);
        }
        compute!(self.b, lengthening(extend), packed)
    }

    /// In each half, rows become columns.
    pub fn transpose(&mut self, [a, b, c, d]: [Reg; 4]) -> [Reg; 4] {
        let [low, high] = [VEX_Vunpcklps_ymm_ymm_ymmm256, VEX_Vunpckhps_ymm_ymm_ymmm256]
            .map(|code| [compute!(self.b, binary(code), a, b), compute!(self.b, binary(code), c, d)]);
        let front = picking([0, 1, 0, 1]);
        let back = picking([2, 3, 2, 3]);
        [(low, front), (low, back), (high, front), (high, back)]
            .map(|([x, y], words)| compute!(self.b, PICK_WORDS, x, y, words))
    }

    /// Loads what `save` stored.
    pub fn restore(&mut self, value: Value, offset: u32, slice: usize) -> Forms {
        let def = self.def(value);
        let start = self.base_address(def.args[0], 0).plus(offset as i32);
        let bytes = def.ty.bits().max(32) as i32 / 8;
        let of_lane = |lane: usize| start.plus(lane as i32 * bytes);
        match self.spreads[value] {
            Spread::Wide => {
                let lanes = (slice * LANES..(slice + 1) * LANES).step_by((VECTOR_BYTES / bytes) as usize);
                Forms::of_vectors(lanes.map(|lane| compute!(self.b, MOVE_VECTOR, of_lane(lane))).collect::<Vec<_>>())
            }
            spread => {
                let forms = self.load_both_ways(
                    &quads_of(spread, slice).map(|quad| of_lane(4 * quad)).collect::<Vec<_>>(),
                    bytes as u8,
                );
                if def.ty == Type::Bool { Forms::of_scalars(forms.scalars) } else { forms }
            }
        }
    }

    pub fn save(&mut self, address: Value, offset: u32, value: Value) {
        let start = self.base_address(address, 0).plus(offset as i32);
        let bytes = self.def(value).ty.bits().max(32) as u8 / 8;
        let quads = match self.spreads[value] {
            Spread::Wide => return self.store_vectors(start, value),
            Spread::Quad => 2 * self.slices(),
            Spread::Scalar => 1,
        };
        for quad in 0..quads {
            let scalar = self.scalar(value, quad);
            self.store_scalar(bytes, start.plus(4 * quad as i32 * i32::from(bytes)), scalar);
        }
    }
}
