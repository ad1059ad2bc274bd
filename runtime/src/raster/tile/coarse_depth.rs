//! Hierarchical depth: the farthest depth in each block of a tile, which rejects hidden primitives before their scan.
//!
//! It is not kept exact. While draws only bring depth nearer, old values stay true bounds, and they are worked out
//! afresh only when many quads have failed the test itself. A scene without overdraw therefore pays nothing.

use super::depth::{DepthEncoder, PlaneLanes, SampleTile, in_depth_order};
use crate::raster::depth_stencil::{DepthOrder, DepthStencilState};
use crate::raster::lanes::RectLanes;
use crate::simd::{LANES, load_pair};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8};
use scoria_compiler::stage::fragment::{TILE, TILE_COLUMNS};

/// A tile is this many blocks across, so that a row of them is a vector.
const BLOCKS: usize = LANES;
const BLOCK_SHIFT: u32 = (TILE[0] / BLOCKS as u32).ilog2();
const BLOCK_QUADS: usize = TILE_COLUMNS as usize / BLOCKS;
/// Scanning and testing this many quads takes several times as long as a refresh.
const FAILURES_PER_REFRESH: usize = 256;

/// The bounds for both orders. A test for equality, as after a depth pre-pass, uses both.
pub struct CoarseDepth([DepthBlocks; 2]);

impl Default for CoarseDepth {
    fn default() -> CoarseDepth {
        let blocks =
            |order| DepthBlocks { order, farthest: Default::default(), is_valid: false, is_used: false, failures: 0 };
        CoarseDepth([DepthOrder::Less, DepthOrder::Greater].map(blocks))
    }
}

impl CoarseDepth {
    /// For when the tile's depth changes in any way but by a draw.
    pub fn forget(&mut self) {
        self.0.iter_mut().for_each(DepthBlocks::forget);
    }

    /// Chooses the bounds that a draw can use, and forgets those that it may break.
    pub fn begin_draw(&mut self, state: &DepthStencilState) {
        for blocks in &mut self.0 {
            blocks.is_used = state.fails_behind(blocks.order);
            if state.writes_depth && !blocks.is_used {
                blocks.forget();
            }
        }
    }

    #[inline(always)]
    pub fn count_failures<S: Simd, const N: usize>(&mut self, simd: S, quads: usize, tile: &SampleTile<N>) {
        for blocks in &mut self.0 {
            blocks.failures += if blocks.is_used { quads } else { 0 };
            if blocks.failures >= FAILURES_PER_REFRESH {
                blocks.refresh(simd, tile);
            }
        }
    }

    /// A bit for each lane whose plane would fail the test at all `N` samples of all its pixels.
    #[inline(always)]
    pub fn hidden<S: Simd, const N: usize>(
        &self,
        simd: S,
        plane: &PlaneLanes<S>,
        pixels: &RectLanes<S>,
        encoder: &DepthEncoder,
    ) -> u64 {
        let mut hidden = 0;
        for blocks in &self.0 {
            if blocks.is_valid && blocks.is_used {
                hidden |= blocks.hides::<S, N>(simd, plane, pixels, encoder).to_bitmask();
            }
        }
        hidden
    }
}

struct DepthBlocks {
    order: DepthOrder,
    /// `farthest[size][row][column]` bounds a square of `size + 1` blocks across. With [`DepthOrder::Greater`] the bits
    /// are inverted, so that farther is always more.
    farthest: [[[i32; BLOCKS]; BLOCKS]; BLOCKS],
    is_valid: bool,
    /// The current draw fails whatever lies behind the bounds.
    is_used: bool,
    /// The quads that have failed since the last refresh.
    failures: usize,
}

impl DepthBlocks {
    fn forget(&mut self) {
        self.is_valid = false;
        self.failures = 0;
    }

    #[inline(always)]
    fn refresh<S: Simd, const N: usize>(&mut self, simd: S, tile: &SampleTile<N>) {
        let inversion = -i32::from(self.order == DepthOrder::Greater);
        let nearest = i32x8::splat(simd, i32::MIN);
        for block in 0..BLOCKS * BLOCKS {
            let first = (block / BLOCKS * TILE_COLUMNS as usize + block % BLOCKS) * BLOCK_QUADS;
            let mut farthest = nearest;
            for row in 0..BLOCK_QUADS {
                for pair in tile[first + row * TILE_COLUMNS as usize..][..BLOCK_QUADS].as_flattened().chunks_exact(2) {
                    farthest = farthest.max(in_depth_order(load_pair(simd, pair)) ^ inversion);
                }
            }
            self.farthest[0][block / BLOCKS][block % BLOCKS] = farthest.reduce_max();
        }
        for size in 1..BLOCKS {
            let mut below = nearest;
            for row in (0..BLOCKS).rev() {
                let smaller = i32x8::load_array(simd, self.farthest[size - 1][row]);
                let wider = smaller.max(smaller.shift_elements_left::<1>(i32::MIN));
                self.farthest[size][row] = wider.max(below).into();
                below = wider;
            }
        }
        self.is_valid = true;
        self.failures = 0;
    }

    /// This takes the very steps of the test, whose roundings never reverse an order. So the nearest value at a corner
    /// of the pixels is the nearest that the test would see.
    #[inline(always)]
    fn hides<S: Simd, const N: usize>(
        &self,
        simd: S,
        plane: &PlaneLanes<S>,
        pixels: &RectLanes<S>,
        encoder: &DepthEncoder,
    ) -> mask32x8<S> {
        let is_inverted = self.order == DepthOrder::Greater;
        let sign = if is_inverted { -1.0 } else { 1.0 };
        let mut terms = plane.slopes;
        let mut first_blocks = pixels.min;
        let mut size = i32x8::splat(simd, 0);
        for axis in 0..2 {
            let [first, last] = [pixels.min[axis], pixels.max[axis] - 1];
            let at_first = (first.to_float::<f32x8<S>>() + plane.to_tile[axis]) * plane.slopes[axis] * sign;
            let at_last = (last.to_float::<f32x8<S>>() + plane.to_tile[axis]) * plane.slopes[axis] * sign;
            terms[axis] = at_first.min(at_last);
            first_blocks[axis] = first >> BLOCK_SHIFT;
            size = size.max((last >> BLOCK_SHIFT) - first_blocks[axis]);
        }
        let steepness = plane.slopes[0].abs() + plane.slopes[1].abs();
        let mut nearest = terms[1] + plane.at_origin * sign + terms[0];
        if N > 1 {
            nearest -= steepness * 0.5;
        }
        let nearest = in_depth_order(encoder.encode::<S, _, i32x8<S>>(nearest * sign)) ^ -i32::from(is_inverted);

        let squares = self.farthest.as_flattened().as_flattened();
        let indices = (((size << BLOCKS.ilog2()) + first_blocks[1]) << BLOCKS.ilog2()) + first_blocks[0];
        let mut farthest = [0; LANES];
        for lane in 0..LANES {
            farthest[lane] = squares[indices[lane] as usize % squares.len()];
        }
        // Past this a step could overflow, and give something that is not a number and has no order.
        let is_tame = (steepness + plane.at_origin.abs()).simd_lt(1e30);
        nearest.simd_gt(i32x8::load_array(simd, farthest)) & is_tame
    }
}
