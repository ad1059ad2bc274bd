//! Asks for what later lanes will load, where the CPU's own prefetchers do not see it coming.

use super::builder::{compute, perform};
use super::load::Column;
use super::selector::Selector;
use crate::machine::MemoryOperand;
use crate::opcodes::{ADDRESS, Opcode, Operand, store};
use scoria_ir::{Binary, Memory, Spread};

/// No address can make it fault.
const PREFETCH: Opcode = store(iced_x86::Code::Prefetcht0_m8, &[Operand::Memory]);
/// Rows of pixels. It is the scale of an address, so it can be no more.
const ROWS_AHEAD: u8 = 8;
/// The left lanes of a quad.
const TOP_AND_BOTTOM: [usize; 2] = [0, 2];

impl Selector<'_> {
    pub fn prefetch(&mut self, column: Column) {
        let Column { def, access, .. } = column;
        let is_gather = access.lane_stride == 0 && self.spreads[def.args[1]] == Spread::Wide;
        match access.memory {
            _ if self.b.is_cold => {}
            Memory::Owned | Memory::Staging => {}
            Memory::ReadOnly if is_gather && self.function.walks_down_pixels => self.prefetch_rows_below(column),
            _ if access.lane_stride == 4 && !access.by_quad => self.prefetch_next_group(column),
            _ => {}
        }
    }

    /// A loop that strides by its workgroup's size runs whole for each group of lanes in turn. So it passes over the
    /// same memory several times, and each time takes the line after the one that the last group took.
    fn prefetch_next_group(&mut self, column: Column) {
        let bytes = column.access.lane_stride * self.function.lanes as i32;
        perform!(self.b, PREFETCH, self.address(column, 0).plus(bytes));
    }

    /// A tile reads a short piece of each row of a texture. The step from the top of a quad to its bottom shows where
    /// later rows lie, however the texture is scaled, flipped or turned. One quad stands for its slice, whose texels in
    /// a row mostly share a cache line.
    fn prefetch_rows_below(&mut self, column: Column) {
        let rows = TOP_AND_BOTTOM.map(|lane| compute!(self.b, ADDRESS.of(true), self.address(column, lane)));
        let step = self.scalar_binary(Binary::Sub, true, rows[1], rows[0]);
        for row in rows {
            perform!(self.b, PREFETCH, MemoryOperand::new(row, 0).indexed(step, ROWS_AHEAD));
        }
    }
}
