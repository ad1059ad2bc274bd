//! Depth at the samples of quads, and the test of depth alone, which is the usual case.
//!
//! A tile holds depth as the bits of its format.
//!
//! Each four lanes of a vector are the pixels of a quad. A wider vector holds neighbouring quads if a pixel has one
//! sample, and otherwise several samples of one quad, which is how they lie in the tile.

use super::buffer::BUFFER_QUADS;
use super::fragments::TilePrimitive;
use crate::raster::samples::SamplePattern;
use crate::simd::{Vector, WIDEST_LANES, permute};
use ash::vk;
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, i32x4, i32x8, mask32x4};
use scoria_compiler::stage::fragment::{TILE_COLUMNS, TILE_QUADS};

/// A tile of one-word texels with `N` samples.
pub type SampleTile<const N: usize> = [[Vector; N]; BUFFER_QUADS];

/// The quads in one of the CPU's widest vectors.
pub const fn quads_in_vector<S: Simd>(samples: usize) -> usize {
    S::i32s::LEN.div_ceil(4 * samples)
}

/// How many of those vectors a quad takes.
pub const fn vectors_in_quad<S: Simd>(samples: usize) -> usize {
    (4 * samples).div_ceil(S::i32s::LEN)
}

/// For each four bits of coverage, the lanes that they stand for.
static PIXEL_MASKS: [Vector; 16] = {
    let mut table = [Vector::ZERO; 16];
    let mut index = 0;
    while index < 64 {
        table[index / 4].0[index % 4] = -((index / 4) as i32 >> (index % 4) & 1);
        index += 1;
    }
    table
};

/// The `x` of the pixels in each column of quads, and the `y` of those in each row.
static COORDINATES: [[[f32; 4]; TILE_COLUMNS as usize + WIDEST_LANES / 4]; 2] = {
    let mut table = [[[0.0; 4]; _]; 2];
    let mut quad = 0;
    while quad < table[0].len() {
        let first = 2.0 * quad as f32;
        table[0][quad] = [first, first + 1.0, first, first + 1.0];
        table[1][quad] = [first, first, first + 1.0, first + 1.0];
        quad += 1;
    }
    table
};

/// The depth of another primitive in each lane.
#[derive(Clone, Copy)]
pub struct PlaneLanes<S: Simd> {
    /// From its origin to the centre of the tile's first pixel.
    pub to_tile: [f32x8<S>; 2],
    pub at_origin: f32x8<S>,
    pub slopes: [f32x8<S>; 2],
}

impl<S: Simd> PlaneLanes<S> {
    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, primitive: &TilePrimitive) {
        [self.at_origin[lane], self.slopes[0][lane], self.slopes[1][lane]] = primitive.depth;
        [self.to_tile[0][lane], self.to_tile[1][lane]] = primitive.to_tile;
    }

    /// Gives each lane the plane of the lane that it names.
    #[inline(always)]
    pub fn permuted(&self, simd: S, lanes: i32x8<S>) -> Self {
        PlaneLanes {
            to_tile: [permute(simd, self.to_tile[0], lanes), permute(simd, self.to_tile[1], lanes)],
            at_origin: permute(simd, self.at_origin, lanes),
            slopes: [permute(simd, self.slopes[0], lanes), permute(simd, self.slopes[1], lanes)],
        }
    }

    /// Depth at the centre of each pixel of a quad in each lane, by the same steps as in [`DepthLanes`].
    #[inline(always)]
    pub fn at_centers(&self, places: i32x8<S>) -> [f32x8<S>; 4] {
        let x = ((places & (TILE_COLUMNS as i32 - 1)) << 1u32).to_float::<f32x8<S>>() + self.to_tile[0];
        let y = ((places >> TILE_COLUMNS.ilog2()) << 1u32).to_float::<f32x8<S>>() + self.to_tile[1];
        let [left, right] = [x * self.slopes[0], (x + 1.0) * self.slopes[0]];
        let [top, bottom] = [y * self.slopes[1] + self.at_origin, (y + 1.0) * self.slopes[1] + self.at_origin];
        [top + left, top + right, bottom + left, bottom + right]
    }
}

/// A primitive's depth, spread over the lanes. It is evaluated afresh at each sample and never accumulated, so it does
/// not depend on the order of the scan.
#[derive(Clone, Copy)]
pub struct DepthLanes<S, F> {
    simd: S,
    to_tile: [F; 2],
    at_origin: F,
    slopes: [F; 2],
}

impl<S: Simd, F: SimdFloat<S, Element = f32, Block = f32x4<S>>> DepthLanes<S, F> {
    #[inline(always)]
    pub fn new(simd: S, primitive: &TilePrimitive) -> Self {
        let [x, y] = primitive.to_tile;
        let [at_origin, slope_x, slope_y] = primitive.depth;
        DepthLanes {
            simd,
            to_tile: [F::splat(simd, x), F::splat(simd, y)],
            at_origin: F::splat(simd, at_origin),
            slopes: [F::splat(simd, slope_x), F::splat(simd, slope_y)],
        }
    }

    /// The part of depth that a row of quads shares.
    #[inline(always)]
    pub fn at_row(&self, row: usize) -> F {
        let y = F::block_splat(f32x4::load_array(self.simd, COORDINATES[1][row % TILE_COLUMNS as usize]));
        (y + self.to_tile[1]) * self.slopes[1] + self.at_origin
    }

    /// Depth at the centres of a quad's pixels. Further lanes are the next quads if `N` is one, and otherwise the same.
    #[inline(always)]
    pub fn at_centers<const N: usize>(&self, at_row: F, column: usize) -> F {
        let columns = &COORDINATES[0][column % TILE_COLUMNS as usize..];
        let x = match N {
            1 => F::from_slice(self.simd, &columns.as_flattened()[..F::LEN]),
            _ => F::block_splat(f32x4::load_array(self.simd, columns[0])),
        };
        at_row + (x + self.to_tile[0]) * self.slopes[0]
    }

    #[inline(always)]
    pub fn at_place<const N: usize>(&self, place: usize) -> F {
        self.at_centers::<N>(self.at_row(place / TILE_COLUMNS as usize), place)
    }

    /// Moves depth from the centres of the pixels to the samples in vector number `part` of their quad.
    #[inline(always)]
    pub fn at_samples<const N: usize>(&self, at_centers: F, samples: &SamplePattern, part: usize) -> F {
        if N == 1 {
            return at_centers;
        }
        let [right, down] = &samples.from_centers;
        let right = F::from_slice(self.simd, &right[part * F::LEN..][..F::LEN]);
        let down = F::from_slice(self.simd, &down[part * F::LEN..][..F::LEN]);
        at_centers + (right * self.slopes[0] + down * self.slopes[1])
    }
}

/// Clamps depth, and gives the bits that the attachment would hold.
#[derive(Clone, Copy)]
pub struct DepthEncoder {
    pub range: [f32; 2],
    /// The largest fixed-point depth. It is absent for floats.
    pub scale: Option<f32>,
}

impl DepthEncoder {
    #[inline(always)]
    pub fn encode<S: Simd, F, I>(&self, depth: F) -> I
    where
        F: SimdFloat<S, Element = f32>,
        I: SimdBase<S, ByteVector = F::ByteVector> + SimdCvtTruncate<F>,
    {
        let depth = depth.max(self.range[0]).min(self.range[1]);
        match self.scale {
            Some(scale) => (depth * scale).round_ties_even().to_int(),
            // The sum is never minus zero, which would give a difference that counts as negative.
            None => (depth + 0.0).bitcast(),
        }
    }

    /// An integer with the sign of the difference between an encoded depth and a stored one.
    #[inline(always)]
    pub fn difference<S: Simd, F, I>(&self, new: I, stored: I) -> I
    where
        F: SimdFloat<S, Element = f32>,
        I: SimdInt<S, ByteVector = F::ByteVector>,
    {
        match self.scale {
            Some(_) => new - stored,
            None => (new.bitcast::<F>() - stored.bitcast::<F>()).bitcast(),
        }
    }
}

/// Integers that are ordered as the depths with these bits are. It is its own inverse, but for the sign of a zero.
#[inline(always)]
pub fn in_depth_order<S: Simd, I: SimdInt<S, Element = i32>>(bits: I) -> I {
    let sign = bits >> 31u32;
    (bits ^ (sign & i32::MAX)) - sign
}

/// Any comparison of two numbers, as one test of the range of their difference.
#[derive(Clone, Copy)]
pub struct Comparison {
    shift: i32,
    limit: i32,
}

impl Comparison {
    #[inline(always)]
    pub fn new(op: vk::CompareOp) -> Self {
        const SIDE: u32 = i32::MAX as u32;
        // The lowest difference that passes, and how many do from there on, wrapping around.
        let (lowest, count) = match op {
            vk::CompareOp::NEVER => (0, 0),
            vk::CompareOp::LESS => (-i32::MAX, SIDE),
            vk::CompareOp::EQUAL => (0, 1),
            vk::CompareOp::LESS_OR_EQUAL => (-i32::MAX, SIDE + 1),
            vk::CompareOp::GREATER => (1, SIDE),
            vk::CompareOp::NOT_EQUAL => (1, u32::MAX),
            vk::CompareOp::GREATER_OR_EQUAL => (0, SIDE + 1),
            _ => (-i32::MAX, u32::MAX),
        };
        Comparison { shift: i32::MIN.wrapping_sub(lowest), limit: i32::MIN.wrapping_add_unsigned(count) }
    }

    #[inline(always)]
    pub fn holds<S: Simd, I: SimdInt<S, Element = i32>>(&self, difference: I) -> I::Mask {
        (difference + self.shift).simd_lt(self.limit)
    }
}

/// A depth test and no other, bound to a tile with `N` samples. It has no branch that depends on the data.
pub struct DepthTest<'a, const N: usize> {
    pub comparison: Comparison,
    pub encoder: DepthEncoder,
    pub samples: &'a SamplePattern,
    pub writes: bool,
    pub tile: &'a mut SampleTile<N>,
}

impl<const N: usize> DepthTest<'_, N> {
    /// Tests vector number `part` from the quad at `place` on, and gives a bit for each live lane that passes.
    #[inline(always)]
    pub fn test_vector<S: Simd>(
        &mut self,
        simd: S,
        place: usize,
        part: usize,
        depth: S::f32s,
        is_alive: S::mask32s,
    ) -> u32 {
        let words: &mut [i32] = bytemuck::cast_slice_mut(self.tile.as_flattened_mut());
        let stored = &mut words[place % TILE_QUADS as usize * 4 * N + part * S::i32s::LEN..][..S::i32s::LEN];
        let old = S::i32s::from_slice(simd, stored);
        let new: S::i32s = self.encoder.encode(depth);
        let passes = self.comparison.holds(self.encoder.difference::<S, S::f32s, _>(new, old)) & is_alive;
        if self.writes {
            passes.select(new, old).store_slice(stored);
        }
        passes.to_bitmask() as u32
    }

    /// Gives the live samples of one quad that pass.
    #[inline(always)]
    pub fn test_quad<S: Simd>(&mut self, simd: S, primitive: &TilePrimitive, place: usize, alive: u32) -> u32 {
        if N == 1 {
            let depth = DepthLanes::<S, f32x4<S>>::new(simd, primitive).at_place::<N>(place);
            return self.test_encoded(simd, self.encoder.encode(depth), place, alive);
        }
        let plane = DepthLanes::new(simd, primitive);
        self.test_samples(simd, &plane, plane.at_place::<N>(place), place, alive)
    }

    /// The same for several samples, with the depth at the centres of the pixels.
    #[inline(always)]
    pub fn test_samples<S: Simd>(
        &mut self,
        simd: S,
        plane: &DepthLanes<S, S::f32s>,
        at_centers: S::f32s,
        place: usize,
        alive: u32,
    ) -> u32 {
        let mut passed = 0;
        for part in 0..vectors_in_quad::<S>(N) {
            let first_bit = part * S::i32s::LEN;
            let is_alive = S::mask32s::from_bitmask(simd, (alive >> first_bit).into());
            let depth = plane.at_samples::<N>(at_centers, self.samples, part);
            passed |= self.test_vector(simd, place, part, depth, is_alive) << first_bit;
        }
        passed
    }

    /// The same for a single sample, with depth as the attachment would hold it. Unlike [`DepthTest::test_vector`] it
    /// leaves the next quads alone: a load that overlaps part of a recent store would have to wait for it.
    #[inline(always)]
    pub fn test_encoded<S: Simd>(&mut self, simd: S, new: i32x4<S>, place: usize, alive: u32) -> u32 {
        let stored = &mut self.tile[place % TILE_QUADS as usize][0];
        let old = stored.ints(simd);
        // Only AVX-512 makes a mask from bits as quickly as a table does.
        let is_alive = match S::i32s::LEN {
            WIDEST_LANES => mask32x4::from_bitmask(simd, alive.into()),
            _ => mask32x4::from_vector(PIXEL_MASKS[alive as usize % 16].ints(simd)),
        };
        let passes = self.comparison.holds(self.encoder.difference::<S, f32x4<S>, _>(new, old)) & is_alive;
        if self.writes {
            *stored = passes.select(new, old).into();
        }
        passes.to_bitmask() as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{InstructionSet, with_simd};

    #[test]
    fn a_range_test_stands_for_every_comparison() {
        let numbers = [0, 1, 255, 1 << 24, 1f32.to_bits() as i32, i32::MAX];
        for (op, a, b) in (0..8).flat_map(|op| numbers.map(|a| numbers.map(|b| (op, a, b)))).flatten() {
            // The bits of an operation's number say whether less, equal and greater pass.
            let expected = op >> (a.cmp(&b) as i32 + 1) & 1 != 0;
            let holds = with_simd!(InstructionSet::up_to(Default::default()), simd => {
                let comparison = Comparison::new(vk::CompareOp::from_raw(op));
                comparison.holds(i32x8::splat(simd, a - b)).all_true()
            });
            assert_eq!(holds, expected, "operation {op} of {a} and {b}");
        }
    }
}
