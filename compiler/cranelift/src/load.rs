//! Addresses, and loads: scalar, contiguous, transposed or gathered.

use super::registers::register_type;
use super::*;
use scoria_ir::{Access, Def};

#[derive(Clone, Copy)]
pub struct Address {
    pub pointer: Reg,
    pub displacement: i32,
}

impl Address {
    pub fn plus(self, bytes: i32) -> Address {
        Address { displacement: self.displacement.wrapping_add(bytes), ..self }
    }
}

pub fn extend(cursor: &mut FuncCursor, offset: Reg, unsigned: bool) -> Reg {
    if unsigned { cursor.ins().uextend(types::I64, offset) } else { cursor.ins().sextend(types::I64, offset) }
}

impl Emitter<'_> {
    /// The addresses of the four lanes of a quad.
    pub(super) fn quad_addresses(&mut self, def: &Def, access: Access, quad: usize) -> [Address; 4] {
        let base = def.args[0];
        let offset = def.args[1];
        let pointers = match (self.spreads[base], self.spreads[offset]) {
            (_, Spread::Wide) => {
                let vector = self.in_quad(offset, Spread::Wide, quad)[0];
                let here = (vector, access.unsigned, self.cursor.current_block());
                let offsets = match self.last_gathers[quad] {
                    Some((last, offsets)) if last == here => offsets,
                    _ => self.offsets_of_quad(vector, access.unsigned),
                };
                self.last_gathers[quad] = Some((here, offsets));
                std::array::from_fn(|lane| {
                    let base = self.lane_of(base, 4 * quad + lane);
                    self.cursor.ins().iadd(base, offsets[lane])
                })
            }
            (Spread::Wide, _) => std::array::from_fn(|lane| self.pointer(def, access, 4 * quad + lane)),
            _ => [self.pointer(def, access, 4 * quad); 4],
        };
        let first = if access.by_quad { 0 } else { 4 * quad as i32 };
        let start = |lane: usize| Address { pointer: pointers[lane], displacement: access.displacement };
        std::array::from_fn(|lane| start(lane).plus(access.lane_stride.wrapping_mul(first + lane as i32)))
    }

    /// They leave the vector in pairs, which is quicker than one by one or through memory.
    fn offsets_of_quad(&mut self, offsets: Reg, unsigned: bool) -> [Reg; 4] {
        let pairs = self.cast(offsets, types::I64X2);
        let pairs = [0, 1].map(|pair| self.cursor.ins().extractlane(pairs, pair));
        std::array::from_fn(|lane| match lane % 2 {
            0 => {
                let low = self.cursor.ins().ireduce(types::I32, pairs[lane / 2]);
                extend(&mut self.cursor, low, unsigned)
            }
            _ => {
                let half = self.constant(types::I32, 32);
                let ins = self.cursor.ins();
                if unsigned { ins.ushr(pairs[lane / 2], half) } else { ins.sshr(pairs[lane / 2], half) }
            }
        })
    }

    pub(super) fn pointer(&mut self, def: &Def, access: Access, lane: usize) -> Reg {
        let base = self.lane_of(def.args[0], lane);
        match self.function.constant(def.args[1]) {
            Some(0) => return base,
            Some(offset) if access.unsigned => return self.cursor.ins().iadd_imm_u(base, offset as i64),
            Some(offset) => return self.cursor.ins().iadd_imm_s(base, i64::from(offset as i32)),
            None => {}
        }
        let offset = self.lane_of(def.args[1], lane);
        let block = self.cursor.current_block();
        let offset = *self
            .extended
            .entry((offset, access.unsigned, block))
            .or_insert_with(|| extend(&mut self.cursor, offset, access.unsigned));
        self.cursor.ins().iadd(base, offset)
    }

    pub(super) fn load_at(&mut self, ty: clif::Type, at: Address) -> Reg {
        self.cursor.ins().load(ty, FLAGS, at.pointer, at.displacement)
    }

    fn load_element(&mut self, ty: clif::Type, bytes: u8, at: Address) -> Reg {
        match bytes {
            1 => self.cursor.ins().uload8(ty, FLAGS, at.pointer, at.displacement),
            2 => self.cursor.ins().uload16(ty, FLAGS, at.pointer, at.displacement),
            _ => self.load_at(ty, at),
        }
    }

    pub(super) fn load(&mut self, value: Value, access: Access, quad: usize) -> Regs {
        let def = &self.function.values[value];
        let spread = self.spreads[value];
        let element_type = match def.ty {
            ir::Type::Void if access.bytes == 8 => ir::Type::I64,
            ir::Type::Void => ir::Type::I32,
            ty => ty,
        };
        let ty = register_type(element_type, spread);
        let count = usize::from(access.count);
        let lanes = self.quad_addresses(def, access, quad);
        let mut elements: Vec<Regs> = Vec::with_capacity(count);
        while elements.len() < count {
            let lanes = lanes.map(|at| at.plus(elements.len() as i32 * i32::from(access.bytes)));
            let (loaded, regs) = match spread {
                Spread::Wide => self.load_columns(ty, access.bytes, lanes, count - elements.len()),
                _ => (1, smallvec![self.load_element(ty, access.bytes, lanes[0])]),
            };
            elements.extend(regs.chunks(regs.len() / loaded).map(Regs::from));
        }
        if access.count == 1 {
            return elements.swap_remove(0);
        }
        self.parts.insert((value, quad), elements);
        Regs::new()
    }

    /// Loads the next of a quad's `wanted` elements, or several of them. Gives how many, and their registers.
    fn load_columns(&mut self, ty: clif::Type, bytes: u8, lanes: [Address; 4], wanted: usize) -> (usize, Regs) {
        let stride = lanes[1].displacement.wrapping_sub(lanes[0].displacement);
        let is_contiguous = stride == i32::from(bytes);
        match (bytes, wanted) {
            (1 | 2, _) if is_contiguous => (1, smallvec![self.load_narrow_row(bytes, lanes[0])]),
            (4, _) if is_contiguous => (1, smallvec![self.load_at(ty, lanes[0])]),
            (8, _) if is_contiguous => (1, smallvec![self.load_at(ty, lanes[0]), self.load_at(ty, lanes[2])]),
            (4, 4..) => {
                let rows = lanes.map(|at| self.load_at(ty, at));
                (4, self.transpose(rows).into())
            }
            (4, 2..) if stride == 8 => {
                let [low, high] = [0, 2].map(|lane| self.load_at(ty, lanes[lane]));
                (2, [[0, 2, 4, 6], [1, 3, 5, 7]].map(|words| self.pick_words(low, high, words))[..].into())
            }
            (4, 2..) => {
                let pairs = lanes.map(|at| self.gather(ty, 8, &[at]));
                let [low, high] = [0, 2].map(|lane| self.pick_words(pairs[lane], pairs[lane + 1], [0, 4, 1, 5]));
                (2, [[0, 1, 4, 5], [2, 3, 6, 7]].map(|words| self.pick_words(low, high, words))[..].into())
            }
            _ => (1, lanes.chunks(ty.lane_count() as usize).map(|lanes| self.gather(ty, bytes, lanes)).collect()),
        }
    }

    fn load_narrow_row(&mut self, bytes: u8, at: Address) -> Reg {
        if bytes == 2 {
            return self.cursor.ins().uload16x4(FLAGS, at.pointer, at.displacement);
        }
        let word = self.load_at(types::I32, at);
        let vector = self.cursor.ins().scalar_to_vector(types::I32X4, word);
        let bytes = self.cast(vector, types::I8X16);
        let halves = self.cursor.ins().uwiden_low(bytes);
        self.cursor.ins().uwiden_low(halves)
    }

    /// Each load stands right before its insertion, so that the two become one instruction.
    fn gather(&mut self, ty: clif::Type, bytes: u8, lanes: &[Address]) -> Reg {
        // A float is loaded straight into a vector register.
        let first_type =
            [(4, types::F32X4), (8, types::F64X2)].iter().find(|(size, _)| *size == bytes).map_or(ty, |&(_, ty)| ty);
        let first = self.load_element(first_type.lane_type(), bytes, lanes[0]);
        let mut vector = self.cursor.ins().scalar_to_vector(first_type, first);
        let element = clif::Type::int_with_byte_size(bytes.into()).expect("elements have the size of an integer");
        vector = self.cast(vector, element.by(16 / u32::from(bytes)).expect("a vector type exists for each element"));
        for (lane, &at) in (1..).zip(&lanes[1..]) {
            let loaded = self.load_at(element, at);
            vector = self.cursor.ins().insertlane(vector, loaded, lane * (4 / bytes).max(1));
        }
        self.cast(vector, ty)
    }
}
