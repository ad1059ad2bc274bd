//! Any mix of the depth bounds, stencil and depth tests, a quad at a time.

use super::depth::{Comparison, DepthEncoder, DepthLanes, DepthTest};
use super::fragments::{TileList, TilePrimitive};
use crate::raster::depth_stencil::DepthStencilState;
use crate::raster::samples::SamplePattern;
use crate::simd::{Vector, load_pair, store_pair};
use ash::vk;
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8};
use scoria_compiler::stage::fragment::Quad;

const STENCIL_MAX: i32 = 0xff;

/// What a shader gives the tests of one quad.
#[derive(Clone, Copy, Default)]
pub struct Exports<'a> {
    pub depth: Option<&'a Vector>,
    pub reference: Option<&'a Vector>,
}

/// The tests of one draw, bound to a tile with `N` samples.
pub struct DepthStencilTest<'a, const N: usize> {
    pub state: &'a DepthStencilState,
    pub depth_range: [f32; 2],
    pub samples: &'a SamplePattern,
    /// Each may be empty if the tests do not use it.
    pub depth: &'a mut [[Vector; N]],
    pub stencil: &'a mut [[Vector; N]],
}

impl<const N: usize> DepthStencilTest<'_, N> {
    /// The quicker form of the tests, if they are a depth test and no other.
    #[inline(always)]
    pub fn depth_alone(&mut self) -> Option<DepthTest<'_, N>> {
        Some(DepthTest {
            comparison: Comparison::new(self.state.depth_alone()?),
            encoder: self.encoder(),
            samples: self.samples,
            writes: self.state.writes_depth,
            tile: self.depth.try_into().expect("the tile has been prepared"),
        })
    }

    #[inline(always)]
    fn encoder(&self) -> DepthEncoder {
        DepthEncoder { range: self.depth_range, scale: self.state.scale }
    }

    /// Tests the fragments from `first` on, in order, and drops those that fail whole.
    #[inline(always)]
    pub fn filter<S: Simd>(
        &mut self,
        simd: S,
        fragments: &mut TileList<Quad>,
        first: usize,
        primitives: &[TilePrimitive],
    ) {
        let quads = &mut fragments[..];
        let mut end = first;
        for index in first..quads.len() {
            let quad = quads[index];
            let alive = self.test(simd, quad, &primitives[usize::from(quad.primitive)], Exports::default());
            quads[end] = Quad { alive, ..quad };
            end += usize::from(alive != 0);
        }
        fragments.set_len(end);
    }

    /// Gives the samples of a fragment that pass.
    #[inline(always)]
    pub fn test<S: Simd>(&mut self, simd: S, quad: Quad, primitive: &TilePrimitive, exports: Exports) -> u32 {
        let state = self.state;
        let place = usize::from(quad.place);
        let plane = DepthLanes::<S, f32x8<S>>::new(simd, primitive);
        let at_centers = plane.at_place::<N>(place);
        let mut survivors = 0;
        for pair in 0..N.div_ceil(2) {
            let mut is_alive = mask32x8::from_bitmask(simd, (quad.alive >> (8 * pair)).into());
            let stored = if state.reads_depth() { load(simd, &self.depth[place], pair) } else { i32x8::splat(simd, 0) };
            if let Some([low, high]) = state.bounds {
                let stored: f32x8<S> = match state.scale {
                    Some(scale) => stored.to_float::<f32x8<S>>() / scale,
                    None => stored.bitcast(),
                };
                is_alive &= stored.simd_ge(low) & stored.simd_le(high);
            }
            let depth: i32x8<S> = self.encoder().encode(match exports.depth {
                Some(depth) => f32x8::block_splat(depth.floats(simd)),
                None => plane.at_samples::<N>(at_centers, self.samples, pair),
            });
            let mut passes = is_alive;
            if let Some(op) = state.depth {
                passes &= Comparison::new(op).holds(self.encoder().difference::<S, f32x8<S>, _>(depth, stored));
            }
            if let Some(faces) = &state.stencil {
                let face = &faces[usize::from(primitive.front_facing != 0)];
                let reference = match exports.reference {
                    Some(reference) => i32x8::block_splat(reference.ints(simd)),
                    None => i32x8::splat(simd, face.reference as i32),
                };
                let mut stencil = load(simd, &self.stencil[place], pair);
                passes &= test_stencil(face, reference & STENCIL_MAX, &mut stencil, is_alive, passes);
                store(stencil, &mut self.stencil[place], pair);
            }
            if state.writes_depth {
                store(passes.select(depth, stored), &mut self.depth[place], pair);
            }
            survivors |= (passes.to_bitmask() as u32) << (8 * pair);
        }
        survivors
    }
}

/// A pair of a quad's samples. A single sample fills both halves.
#[inline(always)]
fn load<S: Simd, const N: usize>(simd: S, quad: &[Vector; N], pair: usize) -> i32x8<S> {
    if N == 1 { i32x8::block_splat(quad[0].ints(simd)) } else { load_pair(simd, &quad[2 * pair..]) }
}

#[inline(always)]
fn store<S: Simd, const N: usize>(value: i32x8<S>, quad: &mut [Vector; N], pair: usize) {
    if N == 1 { quad[0] = value.split().0.into() } else { store_pair(value, &mut quad[2 * pair..]) }
}

/// Updates the live lanes of `stored`, and gives the lanes that pass.
#[inline(always)]
fn test_stencil<S: Simd>(
    face: &vk::StencilOpState,
    reference: i32x8<S>,
    stored: &mut i32x8<S>,
    is_alive: mask32x8<S>,
    passes_depth: mask32x8<S>,
) -> mask32x8<S> {
    let old = *stored;
    let compared = face.compare_mask as i32;
    let passes = Comparison::new(face.compare_op).holds((reference & compared) - (old & compared));
    let if_passes = passes_depth.select(apply(face.pass_op, old, reference), apply(face.depth_fail_op, old, reference));
    let new = passes.select(if_passes, apply(face.fail_op, old, reference));
    let written = is_alive.to_vector() & (face.write_mask as i32 & STENCIL_MAX);
    *stored = new & written | old & !written;
    passes
}

#[inline(always)]
fn apply<S: Simd>(op: vk::StencilOp, old: i32x8<S>, reference: i32x8<S>) -> i32x8<S> {
    match op {
        vk::StencilOp::ZERO => i32x8::splat(old.simd, 0),
        vk::StencilOp::REPLACE => reference,
        vk::StencilOp::INCREMENT_AND_CLAMP => (old + 1).min(STENCIL_MAX),
        vk::StencilOp::DECREMENT_AND_CLAMP => (old - 1).max(0),
        vk::StencilOp::INVERT => !old,
        vk::StencilOp::INCREMENT_AND_WRAP => old + 1,
        vk::StencilOp::DECREMENT_AND_WRAP => old - 1,
        _ => old,
    }
}
