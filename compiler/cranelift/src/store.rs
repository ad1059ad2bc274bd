//! Stores: scalar, contiguous, transposed or scattered.

use super::load::Address;
use super::*;
use scoria_ir::{Access, Def};
use scoria_passes::schedule::mask_of;

impl Emitter<'_> {
    pub(super) fn store(&mut self, def: &Def, access: Access, spread: Spread, quad: usize) {
        let values = &def.args[3..3 + usize::from(access.count)];
        if spread == Spread::Scalar {
            let start = Address { pointer: self.pointer(def, access, 0), displacement: access.displacement };
            for (index, &value) in (0..).zip(values) {
                let value = self.scalar(value);
                self.store_element(access.bytes, value, start.plus(index * i32::from(access.bytes)));
            }
            return;
        }
        let lanes = self.quad_addresses(def, access, quad);
        let columns: Vec<Regs> = values.iter().map(|&value| self.in_quad(value, Spread::Wide, quad)).collect();
        let mask = mask_of(self.function, def, access).map(|mask| self.in_quad(mask, Spread::Wide, quad)[0]);
        let mut stored = 0;
        while stored < columns.len() {
            let lanes = lanes.map(|at| at.plus(stored as i32 * i32::from(access.bytes)));
            stored += match mask {
                Some(mask) => self.store_blended(mask, &columns[stored], lanes[0]),
                None => self.store_columns(access.bytes, lanes, &columns[stored..]),
            };
        }
    }

    pub(super) fn store_at(&mut self, value: Reg, at: Address) {
        self.cursor.ins().store(FLAGS, value, at.pointer, at.displacement);
    }

    pub(super) fn store_element(&mut self, bytes: u8, value: Reg, at: Address) {
        match bytes {
            1 => _ = self.cursor.ins().istore8(FLAGS, value, at.pointer, at.displacement),
            2 => _ = self.cursor.ins().istore16(FLAGS, value, at.pointer, at.displacement),
            _ => self.store_at(value, at),
        }
    }

    /// Stores one contiguous element, and rewrites the idle lanes with what they hold.
    fn store_blended(&mut self, mask: Reg, regs: &[Reg], at: Address) -> usize {
        let masks = if regs.len() == 2 { self.lengthen(&[mask], true) } else { smallvec![mask] };
        for ((index, &value), mask) in (0..).zip(regs).zip(masks) {
            let old = self.load_at(self.type_of(value), at.plus(16 * index));
            let new = self.blend(mask, value, old);
            self.store_at(new, at.plus(16 * index));
        }
        1
    }

    /// Stores the first of a quad's elements, or several of them, and gives how many.
    fn store_columns(&mut self, bytes: u8, lanes: [Address; 4], columns: &[Regs]) -> usize {
        let stride = lanes[1].displacement.wrapping_sub(lanes[0].displacement);
        let is_contiguous = stride == i32::from(bytes);
        match (bytes, columns) {
            (1 | 2, [regs, ..]) if is_contiguous => {
                let low_bytes = std::array::from_fn(|byte| (byte as u8 / bytes * 4 + byte as u8 % bytes) % 16);
                let packed = self.pick_bytes(regs[0], regs[0], low_bytes);
                self.store_lanes(packed, if bytes == 1 { types::I32X4 } else { types::I64X2 }, 4, &lanes[..1]);
            }
            (_, [regs, ..]) if is_contiguous => {
                (0..).zip(regs).for_each(|(index, &reg)| self.store_at(reg, lanes[0].plus(16 * index)))
            }
            (4, [a, b, c, d, ..]) => {
                let rows = self.transpose([a[0], b[0], c[0], d[0]]);
                rows.into_iter().zip(lanes).for_each(|(row, at)| self.store_at(row, at));
                return 4;
            }
            (4, [a, b, ..]) => {
                for (words, lanes) in [[0, 4, 1, 5], [2, 6, 3, 7]].into_iter().zip(lanes.chunks(2)) {
                    let pairs = self.pick_words(a[0], b[0], words);
                    if stride == 8 {
                        self.store_at(pairs, lanes[0])
                    } else {
                        self.store_lanes(pairs, types::I64X2, 8, lanes)
                    }
                }
                return 2;
            }
            _ => {
                for (&reg, lanes) in columns[0].iter().zip(lanes.chunks(4 / columns[0].len())) {
                    self.store_lanes(reg, self.type_of(reg).as_int(), bytes, lanes);
                }
            }
        }
        1
    }

    fn store_lanes(&mut self, vector: Reg, ty: clif::Type, bytes: u8, lanes: &[Address]) {
        let vector = self.cast(vector, ty);
        for (lane, &at) in (0u8..).zip(lanes) {
            let element = self.cursor.ins().extractlane(vector, lane);
            self.store_element(bytes, element, at);
        }
    }
}
