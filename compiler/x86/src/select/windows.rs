//! Loads whose lanes lie in [`Window`]s.

use super::builder::compute;
use super::load::Column;
use super::selector::Selector;
use super::vector::{constant_shift, single_instruction};
use crate::machine::Reg;
use crate::opcodes::{MOVE_VECTOR, PERMUTE_TWO, PERMUTE_WORDS};
use scoria_ir::{Binary, Spread, Window};

impl Selector<'_> {
    pub fn is_windowed(&self, Column { def, access, .. }: Column) -> bool {
        access.windowed && [0, 1].map(|arg| self.spreads[def.args[arg]]) == [Spread::Scalar, Spread::Wide]
    }

    /// Gives as many of the `wanted` elements as share their windows.
    pub fn load_from_windows(&mut self, column: Column, wanted: usize) -> Vec<Reg> {
        let offset = column.def.args[1];
        let window = self.target.capabilities().window.expect("only a target with windows is asked to load them");
        let leaders = self.permute(offset, window.leaders(), column.slice);
        let bytes =
            compute!(self.b, single_instruction(Binary::Sub, false), self.vector(offset, column.slice), leaders);
        let words = compute!(self.b, constant_shift(Binary::UShr, false), bytes, 2);
        let [upper, lower] =
            [0, Window::LOWER].map(|lane| compute!(self.b, MOVE_VECTOR, self.address(column, lane.into())));
        let is_lower = |lane: usize| lane & usize::from(Window::LOWER) != 0;
        let lanes = self.lanes();
        let pick = |element: usize| {
            // Only AVX-512 looks at the bit that chooses between two registers.
            let steps = self.b.vector(|lane| (element + usize::from(is_lower(lane)) * lanes) as u32);
            let indices = compute!(self.b, single_instruction(Binary::Add, false), words, steps);
            if self.target.has_masks() {
                return compute!(self.b, PERMUTE_TWO, indices, upper, lower);
            }
            let [upper, lower] = [upper, lower].map(|window| compute!(self.b, PERMUTE_WORDS, indices, window));
            self.blend_words(is_lower, lower, upper)
        };
        (0..wanted.min(Window::SHARED_WORDS)).map(pick).collect()
    }
}
