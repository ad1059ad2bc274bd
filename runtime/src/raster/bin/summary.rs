//! What binning learns about primitives, which chooses the kernels that shade them.

use crate::raster::pipeline::WINDOW;
use crate::raster::rect::Rect;
use bytemuck::cast;
use scoria_compiler::stage::fragment::Hints;
use wide::{f32x4, i32x4};

/// A primitive is large if its bounds hold this many pixels.
const LARGE: u64 = 1024;

#[derive(Clone, Copy, Debug)]
pub struct BinSummary {
    /// The pixels in the bounds of all primitives, and then of the large ones.
    pub pixels: u64,
    pub large_pixels: u64,
    pub hints: Hints,
}

impl BinSummary {
    pub const EMPTY: BinSummary = BinSummary {
        pixels: 0,
        large_pixels: 0,
        hints: Hints { constant_words: u32::MAX, is_affine: 1, ..Hints::NONE },
    };

    pub fn merge(&mut self, other: &BinSummary) {
        self.pixels += other.pixels;
        self.large_pixels += other.large_pixels;
        self.hints = self.hints.and(other.hints);
    }

    #[inline(always)]
    pub(super) fn count(&mut self, bounds: impl Iterator<Item = Rect>) {
        for pixels in bounds.map(|bounds| bounds.area() as u64) {
            self.pixels += pixels;
            self.large_pixels += if pixels >= LARGE { pixels } else { 0 };
        }
    }

    /// Drops the hints that do not hold for these vertex records. It stops early when none is left.
    #[inline(always)]
    pub(super) fn check_hints<'a>(&mut self, mut primitives: impl Iterator<Item = [&'a [i32x4]; 3]>) {
        while self.hints != Hints::NONE
            && let Some(vertices @ [a, b, c]) = primitives.next()
        {
            let mut constant_words = 0;
            for (vector, shift) in (WINDOW + 1..a.len()).zip((0..u32::BITS).step_by(4)) {
                let equal = a[vector].simd_eq(b[vector]) & a[vector].simd_eq(c[vector]);
                constant_words |= (equal & survives_interpolation(a[vector])).to_bitmask() << shift;
            }
            let is_affine = vertices.iter().all(|vertex| cast::<_, [f32; 4]>(vertex[0])[3] == 1.0).into();
            self.hints = self.hints.and(Hints { constant_words, is_affine, ..Hints::NONE });
        }
    }
}

/// Whether adding zeroes leaves the bits of a float as they are.
#[inline(always)]
fn survives_interpolation(bits: i32x4) -> i32x4 {
    let size = cast::<_, f32x4>(bits).abs();
    let is_normal = size.simd_ge(f32x4::splat(f32::MIN_POSITIVE)) & size.simd_le(f32x4::splat(f32::MAX));
    cast::<_, i32x4>(is_normal) | bits.simd_eq(i32x4::ZERO)
}
