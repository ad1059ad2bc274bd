//! Addresses, and loads: broadcast, contiguous, transposed or gathered.
//!
//! With AVX2, a gather is a broadcast and a blend for each lane. The CPU's own is slower on Zen, and on Intel's since
//! the Downfall microcode.

use super::builder::compute;
use super::forms::{Forms, Slice, broadcast};
use super::selector::Selector;
use crate::machine::{MemoryOperand, Reg};
use crate::opcodes::Operand::{Either, Immediate8, Register};
use crate::opcodes::Width::Xmm;
use crate::opcodes::*;
use crate::target::SEGMENT_BYTES;
use iced_x86::Code::*;
use scoria_ir::{Access, Argument, Binary, Def, Memory, Op, Spread, Type, Value};

pub const LOAD_SEGMENT: Opcode = plain(VEX_Vmovups_xmm_xmmm128, &[Register(Xmm), Either(Xmm)]);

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

/// Whether segments at these addresses make a whole vector in memory.
pub fn are_adjacent(places: &[MemoryOperand]) -> bool {
    places.windows(2).all(|pair| pair[1] == pair[0].plus(SEGMENT_BYTES))
}

impl Selector<'_> {
    /// A uniform base as an address. Most are a constant distance into scratch memory, and then need no register.
    pub fn base_address(&mut self, base: Value, lane: usize) -> MemoryOperand {
        let def = self.def(base);
        if def.op == Op::Binary(Binary::Add)
            && self.def(def.args[0]).op == Op::Argument(Argument::Scratch)
            && let Some(Ok(distance)) = self.function.constant(def.args[1]).map(i32::try_from)
        {
            return self.b.in_scratch(distance);
        }
        MemoryOperand::new(self.lane(base, lane), 0)
    }

    /// Where a lane of the slice finds its element.
    pub fn address(&mut self, Column { def, access, slice, element }: Column, lane: usize) -> MemoryOperand {
        let lane = slice * self.lanes() + lane;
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
            _ if self.spreads[offset] == Spread::Wide => self.extended_lane(offset, lane, true),
            _ => compute!(self.b, SIGN_EXTEND, self.scalar(offset, lane / 4)),
        };
        start.indexed(index, 1)
    }

    /// The first lane's address, if each of the slice's other lanes follows at the stride.
    pub fn evenly_spaced(&mut self, column: Column) -> Option<MemoryOperand> {
        let stride = column.access.lane_stride;
        let first = self.address(column, 0);
        let mut others = 1..self.lanes();
        let follows = |lane: usize| self.address(column, lane) == first.plus(stride.wrapping_mul(lane as i32));
        (stride != 0 && others.all(follows)).then_some(first)
    }

    /// The addresses of a vector's segments: that of this lane, and that of every `step` lanes after it.
    pub fn segment_addresses(&mut self, column: Column, lane: usize, step: usize) -> Vec<MemoryOperand> {
        (0..self.quads()).map(|segment| self.address(column, lane + segment * step)).collect()
    }

    pub fn load(&mut self, value: Value, access: Access, slice: usize) -> Forms {
        let def = self.def(value);
        let count = usize::from(access.count);
        self.prefetch(Column { def, access, slice, element: 0 });
        let mut elements: Vec<Forms> = Vec::with_capacity(count);
        while elements.len() < count {
            let column = Column { def, access, slice, element: elements.len() };
            match self.spreads[value] {
                Spread::Wide => elements
                    .extend(self.load_columns(column, count - column.element).into_iter().map(Forms::of_vectors)),
                spread => {
                    let quads = self.quads_of(spread, 0);
                    let places: Vec<MemoryOperand> = quads.map(|quad| self.address(column, 4 * quad)).collect();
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

    pub fn load_scalar(&mut self, bytes: u8, at: MemoryOperand) -> Reg {
        let opcode = match bytes {
            1 => EXTEND_BYTE,
            2 => EXTEND_SHORT,
            _ => MOVE.of(bytes == 8),
        };
        compute!(self.b, opcode, at)
    }

    /// Loads a uniform value, or that of each of a slice's quads, into general registers and into vectors.
    fn load_both_ways(&mut self, places: &[MemoryOperand], bytes: u8) -> Forms {
        let mut forms = Forms::of_scalars(places.iter().map(|&at| self.load_scalar(bytes, at)).collect::<Vec<_>>());
        if bytes >= 4 {
            let vectors: Vec<Reg> = places.iter().map(|&at| compute!(self.b, broadcast(bytes == 8), at)).collect();
            let quads: Vec<Reg> = vectors.into_iter().cycle().take(self.quads()).collect();
            forms.vectors.extend(self.join_quads(&quads, bytes == 8));
        }
        forms
    }

    fn load_segments(&mut self, column: Column, lane: usize, step: usize) -> Reg {
        let places = self.segment_addresses(column, lane, step);
        if are_adjacent(&places) {
            return compute!(self.b, MOVE_VECTOR, places[0]);
        }
        let pair = |pair: &[MemoryOperand]| {
            let first = compute!(self.b, LOAD_SEGMENT, pair[0]);
            self.join_pair(first, pair[1].into())
        };
        let pairs: Vec<Reg> = places.chunks(2).map(pair).collect();
        self.join_pairs(&pairs)
    }

    /// Loads the next of a slice's `wanted` elements, or several of them.
    fn load_columns(&mut self, column: Column, wanted: usize) -> Vec<Slice> {
        let one = |reg| [reg].into_iter().collect();
        if let Some(row) = self.row(column) {
            return self.load_row(row).into_iter().map(one).collect();
        }
        if self.is_windowed(column) {
            return self.load_from_windows(column, wanted).into_iter().map(one).collect();
        }
        let lanes = self.lanes();
        let gathers = column.access.lane_stride == 0 && self.can_gather(column.def);
        match (column.access.bytes, wanted) {
            (1 | 2, _) => vec![one(self.load_narrow(column))],
            (4, _) if column.is_contiguous() => vec![one(self.load_segments(column, 0, 4))],
            (8, _) if column.is_contiguous() => {
                vec![[0, lanes / 2].map(|lane| self.load_segments(column, lane, 2)).into()]
            }
            (4, 4..) => {
                let rows = [0, 1, 2, 3].map(|lane| self.load_segments(column, lane, 4));
                self.transpose(rows).map(one).into()
            }
            (4, 3) if column.element > 0 => {
                self.load_columns(Column { element: column.element - 1, ..column }, 4).split_off(1)
            }
            (4, 2..) if gathers => {
                let pairs = self.gather_longs(column);
                [0, 1].map(|element| one(self.pick(&pairs, |lane| Some(2 * lane + element)))).into()
            }
            (4, 2..) => {
                let [front, back] = [0, 2].map(|first| match column.access.lane_stride {
                    8 => self.load_segments(column, first, 4),
                    _ => self.assemble(column, 8, |pair| pair / 2 * 4 + first + pair % 2),
                });
                [[0, 2, 0, 2], [1, 3, 1, 3]]
                    .map(|words| one(compute!(self.b, PICK_WORDS, front, back, picking(words))))
                    .into()
            }
            (4, _) if gathers => vec![one(self.gather_words(column))],
            (4, _) => vec![one(self.assemble(column, 4, |lane| lane))],
            _ if gathers => vec![self.gather_longs(column)],
            _ => vec![[0, lanes / 2].map(|first| self.assemble(column, 8, |long| first + long)).into()],
        }
    }

    /// Fills a vector with pieces of `bytes`, each from the address of the lane that `lane_of` gives for it.
    fn assemble(&mut self, column: Column, bytes: usize, lane_of: impl Fn(usize) -> usize) -> Reg {
        let pieces = self.target.vector_bytes() as usize / bytes;
        if self.target.has_masks() {
            // There are too few mask registers to blend each piece in.
            return self.insert_pieces(column, bytes, &(0..pieces).map(lane_of).collect::<Vec<_>>());
        }
        let load =
            |this: &mut Self, piece| compute!(this.b, broadcast(bytes == 8), this.address(column, lane_of(piece)));
        let first = load(self, 0);
        (1..pieces).fold(first, |vector, piece| {
            let loaded = load(self, piece);
            self.blend_words(|word| 4 * word / bytes == piece, loaded, vector)
        })
    }

    /// Puts `bytes` from each of these lanes' addresses side by side.
    fn insert_pieces(&mut self, column: Column, bytes: usize, lanes: &[usize]) -> Reg {
        const LOAD_WORD: Opcode = plain(VEX_Vmovd_xmm_rm32, &[Register(Xmm), Operand::Memory]);
        const LOAD_LONG: Opcode = plain(VEX_Vmovq_xmm_rm64, &[Register(Xmm), Operand::Memory]);
        let (load, code) = match bytes {
            1 => (None, VEX_Vpinsrb_xmm_xmm_r32m8_imm8),
            2 => (None, VEX_Vpinsrw_xmm_xmm_r32m16_imm8),
            4 => (Some(LOAD_WORD), VEX_Vpinsrd_xmm_xmm_rm32_imm8),
            _ => (Some(LOAD_LONG), VEX_Vpinsrq_xmm_xmm_rm64_imm8),
        };
        let insert = plain(code, &[Register(Xmm), Register(Xmm), Either(Xmm), Immediate8]);
        let zero = self.b.splat(0);
        let segment = |lanes: &[usize]| {
            let add = |segment: Reg, (index, &lane): (i32, &usize)| match (index, load) {
                (0, Some(load)) => compute!(self.b, load, self.address(column, lane)),
                _ => compute!(self.b, insert, segment, self.address(column, lane), index),
            };
            (0..).zip(lanes).fold(zero, add)
        };
        let segments: Vec<Reg> = lanes.chunks(SEGMENT_BYTES as usize / bytes).map(segment).collect();
        self.join_segments(&segments)
    }

    fn load_narrow(&mut self, column: Column) -> Reg {
        let bytes = usize::from(column.access.bytes);
        const EXTEND_BYTES: Opcode = from_segment(VEX_Vpmovzxbd_ymm_xmmm64);
        let packed = match column.is_contiguous().then(|| self.evenly_spaced(column)).flatten() {
            Some(start) if bytes == 1 => return compute!(self.b, EXTEND_BYTES, start),
            Some(start) => {
                let code = if self.target.has_masks() { EVEX_Vmovups_ymm_k1z_ymmm256 } else { VEX_Vmovups_xmm_xmmm128 };
                compute!(self.b, plain(code, &[Register(Width::HalfVector), Either(Width::HalfVector)]), start)
            }
            None => {
                let step = if column.is_contiguous() { 4 } else { 1 };
                let lanes: Vec<usize> = (0..self.lanes()).step_by(step).collect();
                self.insert_pieces(column, step * bytes, &lanes)
            }
        };
        if bytes == 1 {
            return compute!(self.b, EXTEND_BYTES, packed);
        }
        let words = compute!(self.b, lengthening(VEX_Vpmovzxwd_ymm_xmmm128), packed);
        self.packed_shorts.insert(words, packed);
        words
    }

    /// Loads what `save` stored.
    pub fn restore(&mut self, value: Value, offset: u32, slice: usize) -> Forms {
        let def = self.def(value);
        let start = self.base_address(def.args[0], 0).plus(offset as i32);
        let bytes = def.ty.bits().max(32) as i32 / 8;
        let of_lane = |lane: usize| start.plus(lane as i32 * bytes);
        match self.spreads[value] {
            Spread::Wide => {
                let lanes = self.lanes();
                let load = |lane| {
                    let vector = compute!(self.b, MOVE_VECTOR, of_lane(slice * lanes + lane));
                    self.moved(def.ty, vector)
                };
                Forms::of_vectors((0..lanes).step_by(lanes * 4 / bytes as usize).map(load))
            }
            spread => {
                let places: Vec<MemoryOperand> = self.quads_of(spread, slice).map(|quad| of_lane(4 * quad)).collect();
                let forms = self.load_both_ways(&places, bytes as u8);
                if def.ty == Type::Bool { Forms::of_scalars(forms.scalars) } else { forms }
            }
        }
    }

    pub fn save(&mut self, address: Value, offset: u32, value: Value) {
        let start = self.base_address(address, 0).plus(offset as i32);
        let bytes = self.def(value).ty.bits().max(32) as u8 / 8;
        let quads = match self.spreads[value] {
            Spread::Wide => return self.store_vectors(start, value),
            Spread::Quad => self.all_quads(),
            Spread::Scalar => 1,
        };
        for quad in 0..quads {
            let scalar = self.scalar(value, quad);
            self.store_scalar(bytes, start.plus(4 * quad as i32 * i32::from(bytes)), scalar);
        }
    }
}
