//! Depth at the samples of quads, and the test of depth alone, which is the usual case.
//!
//! A tile holds depth as the bits of its format. Those of a float that is not negative order as integers do.
//!
//! A vector holds two neighbouring quads if a pixel has one sample, and otherwise two samples of one quad.

use super::fragments::TilePrimitive;
use crate::raster::primitive::{PIXEL, sample_offset};
use crate::simd::{Vector, load_pair, permute, splat_halves, store_pair};
use ash::vk;
use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, i32x8, mask32x4, mask32x8};
use scoria_compiler::stage::fragment::{TILE_COLUMNS, TILE_QUADS};

/// A tile of one-word texels with `N` samples, with the spare quad at its end.
pub type SampleTile<const N: usize> = [[Vector; N]; TILE_QUADS as usize + 1];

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
static COORDINATES: [[[f32; 4]; TILE_COLUMNS as usize + 1]; 2] = {
    let mut table = [[[0.0; 4]; _]; 2];
    let mut quad = 0;
    while quad <= TILE_COLUMNS as usize {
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
pub struct DepthLanes<S: Simd> {
    to_tile: [f32x8<S>; 2],
    at_origin: f32x8<S>,
    slopes: [f32x8<S>; 2],
}

impl<S: Simd> DepthLanes<S> {
    #[inline(always)]
    pub fn new(simd: S, primitive: &TilePrimitive) -> Self {
        let [x, y] = primitive.to_tile;
        let [at_origin, slope_x, slope_y] = primitive.depth;
        DepthLanes {
            to_tile: [f32x8::splat(simd, x), f32x8::splat(simd, y)],
            at_origin: f32x8::splat(simd, at_origin),
            slopes: [f32x8::splat(simd, slope_x), f32x8::splat(simd, slope_y)],
        }
    }

    /// The part of depth that a row of quads shares.
    #[inline(always)]
    pub fn at_row(&self, simd: S, row: usize) -> f32x8<S> {
        let y = f32x8::block_splat(f32x4::load_array(simd, COORDINATES[1][row % TILE_COLUMNS as usize]));
        (y + self.to_tile[1]) * self.slopes[1] + self.at_origin
    }

    /// Depth at the centres of a quad's pixels. The upper half is the next quad if `N` is one, and otherwise the same.
    #[inline(always)]
    pub fn at_centers<const N: usize>(&self, simd: S, at_row: f32x8<S>, column: usize) -> f32x8<S> {
        let columns = &COORDINATES[0][column % TILE_COLUMNS as usize..];
        let x = match N {
            1 => f32x8::from_slice(simd, columns[..2].as_flattened()),
            _ => f32x8::block_splat(f32x4::load_array(simd, columns[0])),
        };
        at_row + (x + self.to_tile[0]) * self.slopes[0]
    }

    #[inline(always)]
    pub fn at_place<const N: usize>(&self, simd: S, place: usize) -> f32x8<S> {
        self.at_centers::<N>(simd, self.at_row(simd, place / TILE_COLUMNS as usize), place)
    }

    /// Moves depth from the centres of the pixels to a pair of samples.
    #[inline(always)]
    pub fn at_samples<const N: usize>(&self, simd: S, at_centers: f32x8<S>, pair: usize) -> f32x8<S> {
        if N == 1 {
            return at_centers;
        }
        let [first, second] = [sample_offset(N, 2 * pair), sample_offset(N, 2 * pair + 1)];
        let right = splat_halves(simd, [from_center(first[0]), from_center(second[0])]);
        let down = splat_halves(simd, [from_center(first[1]), from_center(second[1])]);
        at_centers + (right * self.slopes[0] + down * self.slopes[1])
    }
}

#[inline(always)]
fn from_center(offset: i32) -> f32 {
    offset as f32 / PIXEL as f32 - 0.5
}

/// Clamps depth, and gives the bits that the attachment would hold.
#[derive(Clone, Copy)]
pub struct DepthEncoder<S: Simd> {
    range: [f32x8<S>; 2],
    /// The largest fixed-point depth.
    scale: f32x8<S>,
    is_fixed_point: mask32x8<S>,
}

impl<S: Simd> DepthEncoder<S> {
    /// `scale` is absent for floats.
    #[inline(always)]
    pub fn new(simd: S, [near, far]: [f32; 2], scale: Option<f32>) -> Self {
        DepthEncoder {
            range: [f32x8::splat(simd, near), f32x8::splat(simd, far)],
            scale: f32x8::splat(simd, scale.unwrap_or(1.0)),
            is_fixed_point: mask32x8::splat(simd, scale.is_some()),
        }
    }

    #[inline(always)]
    pub fn encode(&self, depth: f32x8<S>) -> i32x8<S> {
        let depth = depth.max(self.range[0]).min(self.range[1]);
        self.is_fixed_point.select((depth * self.scale).round_ties_even().to_int::<i32x8<S>>(), depth.bitcast())
    }
}

/// Any comparison of two numbers that are not negative, as one test of the range of their difference.
#[derive(Clone, Copy)]
pub struct Comparison<S: Simd> {
    shift: i32x8<S>,
    limit: i32x8<S>,
}

impl<S: Simd> Comparison<S> {
    #[inline(always)]
    pub fn new(simd: S, op: vk::CompareOp) -> Self {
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
        Comparison {
            shift: i32x8::splat(simd, i32::MIN.wrapping_sub(lowest)),
            limit: i32x8::splat(simd, i32::MIN.wrapping_add_unsigned(count)),
        }
    }

    #[inline(always)]
    pub fn holds(&self, a: i32x8<S>, b: i32x8<S>) -> mask32x8<S> {
        (a + self.shift - b).simd_lt(self.limit)
    }
}

/// A depth test and no other, bound to a tile with `N` samples. It has no branch that depends on the data.
pub struct DepthTest<'a, S: Simd, const N: usize> {
    pub comparison: Comparison<S>,
    pub encoder: DepthEncoder<S>,
    pub writes: mask32x8<S>,
    pub tile: &'a mut SampleTile<N>,
}

impl<S: Simd, const N: usize> DepthTest<'_, S, N> {
    /// Tests one vector of the quad at `place`, and gives a bit for each live lane that passes.
    #[inline(always)]
    pub fn test_pair(&mut self, simd: S, place: usize, pair: usize, depth: f32x8<S>, is_alive: mask32x8<S>) -> u32 {
        let stored = &mut self.tile.as_flattened_mut()[place % TILE_QUADS as usize * N + 2 * pair..][..2];
        let old = load_pair(simd, stored);
        let new = self.encoder.encode(depth);
        let passes = self.comparison.holds(new, old) & is_alive;
        store_pair((passes & self.writes).select(new, old), stored);
        passes.to_bitmask() as u32
    }

    /// Gives the live samples of one quad that pass.
    #[inline(always)]
    pub fn test_quad(&mut self, simd: S, depth: &DepthLanes<S>, at_centers: f32x8<S>, place: usize, alive: u32) -> u32 {
        if N == 1 {
            return self.test_encoded(simd, self.encoder.encode(at_centers).split().0.into(), place, alive);
        }
        let mut passed = 0;
        for pair in 0..N / 2 {
            let is_alive = mask32x8::from_bitmask(simd, (alive >> (8 * pair)).into());
            let depth = depth.at_samples::<N>(simd, at_centers, pair);
            passed |= self.test_pair(simd, place, pair, depth, is_alive) << (8 * pair);
        }
        passed
    }

    /// The same for a single sample, with depth as the attachment would hold it. Unlike [`DepthTest::test_pair`] it
    /// leaves the next quad alone: a load that overlaps part of a recent store would have to wait for it.
    #[inline(always)]
    pub fn test_encoded(&mut self, simd: S, depth: Vector, place: usize, alive: u32) -> u32 {
        let stored = &mut self.tile[place % TILE_QUADS as usize][0];
        let [old, new] = [stored.ints(simd), depth.ints(simd)];
        let Comparison { shift, limit } = self.comparison;
        let holds = (new + shift.split().0 - old).simd_lt(limit.split().0);
        let passes = holds.to_vector() & PIXEL_MASKS[alive as usize % 16].ints(simd);
        *stored = (old ^ (old ^ new) & passes & self.writes.to_vector().split().0).into();
        mask32x4::from_vector(passes).to_bitmask() as u32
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
                let comparison = Comparison::new(simd, vk::CompareOp::from_raw(op));
                comparison.holds(i32x8::splat(simd, a), i32x8::splat(simd, b)).all_true()
            });
            assert_eq!(holds, expected, "operation {op} of {a} and {b}");
        }
    }
}
