//! Where a shader's inputs lie in the record of a primitive.

use super::{Header, Hints, VECTOR_BYTES};
use crate::stage::geometry::VertexLayout;
use scoria_ir::shader::{Input, Interpolation};

/// The vectors of a vertex that a shader reads, counted from the vertex's window words. After its [`Header`], a
/// primitive's record holds them in this order: an interpolated one as its values at the origin, then their slopes in
/// `x` and in `y`, and a flat one as it is.
///
/// A perspective input is `value + (slope_x * x + slope_y * y) * w`, so one that is equal at every vertex is exact.
#[derive(Clone, Debug, Hash)]
pub struct Interpolants {
    pub perspective: Vec<usize>,
    pub linear: Vec<usize>,
    pub flat: Vec<usize>,
    /// Every hint that would save work.
    pub useful_hints: Hints,
}

impl Interpolants {
    pub(super) fn new(inputs: &[Input], layout: &VertexLayout) -> Interpolants {
        let vectors = |interpolation| {
            let inputs = inputs.iter().filter(|input| input.interpolation == interpolation);
            let mut vectors: Vec<usize> = inputs.filter_map(|input| Some(place(layout, input)?.0)).collect();
            vectors.dedup();
            vectors
        };
        let interpolated = inputs.iter().filter(|input| input.interpolation != Interpolation::Flat);
        let constant_words = interpolated.fold(0, |bits, input| bits | constant_bit(layout, input));
        Interpolants {
            useful_hints: Hints { constant_words, is_affine: u32::from(constant_words != 0), ..Hints::NONE },
            perspective: vectors(Interpolation::Perspective),
            linear: vectors(Interpolation::Linear),
            flat: vectors(Interpolation::Flat),
        }
    }

    /// The length of a record.
    #[inline]
    pub fn vectors(&self) -> usize {
        size_of::<Header>() / VECTOR_BYTES as usize + 3 * (self.perspective.len() + self.linear.len()) + self.flat.len()
    }

    /// The byte offset of an input's value in a record, unless no stage writes it.
    pub(super) fn offset(&self, layout: &VertexLayout, input: &Input) -> Option<usize> {
        let (vector, word) = place(layout, input)?;
        let index_in = |vectors: &[usize]| vectors.binary_search(&vector).ok();
        let before = match input.interpolation {
            Interpolation::Perspective => 3 * index_in(&self.perspective)?,
            Interpolation::Linear => 3 * (self.perspective.len() + index_in(&self.linear)?),
            Interpolation::Flat => 3 * (self.perspective.len() + self.linear.len()) + index_in(&self.flat)?,
        };
        Some(size_of::<Header>() + before * VECTOR_BYTES as usize + 4 * word)
    }
}

/// An input's bit of [`Hints::constant_words`], or zero.
pub(super) fn constant_bit(layout: &VertexLayout, input: &Input) -> u32 {
    place(layout, input).and_then(|(vector, word)| 1u32.checked_shl((4 * (vector - 1) + word) as u32)).unwrap_or(0)
}

/// The vector of a vertex that holds an input, and the word in it.
fn place(layout: &VertexLayout, input: &Input) -> Option<(usize, usize)> {
    let word = layout.word(input.slot)?.checked_sub(VertexLayout::DERIVED)? as usize;
    Some((word / 4, word % 4))
}
