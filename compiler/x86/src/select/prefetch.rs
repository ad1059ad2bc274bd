//! Asks for the texels that a fragment shader will read some rows further down its tile.
//!
//! A tile reads a short piece of each row of a texture, which the CPU's own prefetchers do not follow. The step from
//! the top of a quad to its bottom shows where later rows lie, however the texture is scaled, flipped or turned.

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
    /// One quad stands for its slice, whose texels in a row mostly share a cache line.
    pub fn prefetch_rows_below(&mut self, column: Column) {
        let Column { def, access, .. } = column;
        let is_gather = access.lane_stride == 0 && self.spreads[def.args[1]] == Spread::Wide;
        if !self.function.walks_down_pixels || !is_gather || access.memory != Memory::ReadOnly || self.b.is_cold {
            return;
        }
        let rows = TOP_AND_BOTTOM.map(|lane| compute!(self.b, ADDRESS.of(true), self.address(column, lane)));
        let step = self.scalar_binary(Binary::Sub, true, rows[1], rows[0]);
        for row in rows {
            perform!(self.b, PREFETCH, MemoryOperand::new(row, 0).indexed(step, ROWS_AHEAD));
        }
    }
}
