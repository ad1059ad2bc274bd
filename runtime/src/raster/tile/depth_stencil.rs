//! The depth bounds, stencil and depth tests.
//!
//! A tile holds depth as the bits of its format. Those of a float that is not negative order as integers do.

use super::fragments::{TileList, TilePrimitive, first_pixel};
use crate::raster::depth_stencil::DepthStencilState;
use crate::raster::primitive::{PIXEL, sample_offset};
use ash::vk;
use bytemuck::cast;
use scoria_compiler::stage::fragment::Quad;
use wide::{f32x4, i32x4};

const STENCIL_MAX: i32 = 0xff;

/// For each four bits of coverage, the lanes that they stand for.
static LANES: [[i32; 4]; 16] = {
    let mut table = [[0; 4]; 16];
    let mut index = 0;
    while index < 64 {
        table[index / 4][index % 4] = -((index / 4) as i32 >> (index % 4) & 1);
        index += 1;
    }
    table
};

/// What a shader gives the tests of one quad.
#[derive(Clone, Copy, Default)]
pub struct Exports {
    pub depth: Option<f32x4>,
    pub reference: Option<i32x4>,
}

/// The tests of one draw, bound to a tile with `S` samples.
pub struct DepthStencilTester<'a, const S: usize> {
    pub tests: DepthStencilState,
    pub depth_range: [f32; 2],
    /// Each may be empty if the tests do not use it.
    pub depth: &'a mut [[i32x4; S]],
    pub stencil: &'a mut [[i32x4; S]],
}

/// The usual case, a depth test and no other, without a branch.
pub struct DepthTester<'a, const S: usize> {
    comparison: Comparison,
    encoder: DepthEncoder,
    writes: i32x4,
    depth: &'a mut [[i32x4; S]],
}

/// Any comparison of two numbers that are not negative, as one test of the range of their difference.
#[derive(Clone, Copy)]
struct Comparison {
    shift: i32x4,
    limit: i32x4,
}

impl<const S: usize> DepthStencilTester<'_, S> {
    /// Tests the fragments from `first` on, in order, and drops those that fail whole.
    #[inline(always)]
    pub fn filter(&mut self, fragments: &mut TileList<Quad>, first: usize, primitives: &[TilePrimitive]) {
        let primitive = |fragment: &Quad| &primitives[usize::from(fragment.primitive)];
        if let Some(mut depth) = self.depth_alone() {
            fragments.retain_from(
                first,
                #[inline(always)]
                |fragment| {
                    fragment.alive = depth.test(*fragment, primitive(fragment));
                    fragment.alive != 0
                },
            );
        } else if self.tests.reads_depth() || self.tests.reads_stencil() {
            fragments.retain_from(first, |fragment| {
                fragment.alive = self.test(*fragment, primitive(fragment), Exports::default());
                fragment.alive != 0
            });
        }
    }

    #[inline(always)]
    pub fn depth_alone(&mut self) -> Option<DepthTester<'_, S>> {
        let DepthStencilState { depth: Some(op), bounds: None, stencil: None, writes_depth, .. } = self.tests else {
            return None;
        };
        let encoder = DepthEncoder::new(self);
        let writes = i32x4::splat(-i32::from(writes_depth));
        Some(DepthTester { comparison: Comparison::new(op), encoder, writes, depth: self.depth })
    }

    /// Gives the samples of a fragment that pass.
    #[inline]
    pub fn test(&mut self, fragment: Quad, primitive: &TilePrimitive, exports: Exports) -> u32 {
        let tests = self.tests;
        let encoder = DepthEncoder::new(self);
        let place = usize::from(fragment.place);
        let depths = exports.depth.map_or(interpolate::<S>(primitive, fragment), |depth| [depth; S]);
        let mut survivors = 0;
        for (sample, z) in depths.into_iter().enumerate() {
            let mut alive = lanes(fragment.alive, sample);
            if let Some([low, high]) = tests.bounds {
                let bits = self.depth[place][sample];
                let stored: f32x4 = tests.scale.map_or(cast(bits), |scale| f32x4::from_i32x4(bits) / scale);
                alive &= cast::<f32x4, i32x4>(stored.simd_ge(f32x4::splat(low)) & stored.simd_le(f32x4::splat(high)));
            }
            let z = encoder.encode(z);
            let mut passes =
                tests.depth.map_or(alive, |op| alive & Comparison::new(op).holds(z, self.depth[place][sample]));
            if let Some(faces) = &tests.stencil {
                let face = &faces[usize::from(primitive.is_front)];
                passes &= test_stencil(face, exports.reference, &mut self.stencil[place][sample], alive, passes);
            }
            if tests.writes_depth {
                self.depth[place][sample] = passes.select(z, self.depth[place][sample]);
            }
            survivors |= passes.to_bitmask() << (4 * sample);
        }
        survivors
    }
}

impl<const S: usize> DepthTester<'_, S> {
    /// Gives the samples of a fragment that pass.
    #[inline(always)]
    pub fn test(&mut self, fragment: Quad, primitive: &TilePrimitive) -> u32 {
        let depths = interpolate::<S>(primitive, fragment);
        let mut alive = 0;
        for (sample, stored) in self.depth[usize::from(fragment.place)].iter_mut().enumerate() {
            let z = self.encoder.encode(depths[sample]);
            let passes = self.comparison.holds(z, *stored) & lanes(fragment.alive, sample);
            *stored = (passes & self.writes).select(z, *stored);
            alive |= passes.to_bitmask() << (4 * sample);
        }
        alive
    }
}

/// Updates the live lanes of `stored`, and gives the lanes that pass.
#[inline]
fn test_stencil(
    face: &vk::StencilOpState,
    reference: Option<i32x4>,
    stored: &mut i32x4,
    alive: i32x4,
    passes_depth: i32x4,
) -> i32x4 {
    let old = *stored;
    let max = i32x4::splat(STENCIL_MAX);
    let reference = reference.unwrap_or(i32x4::splat(face.reference as i32)) & max;
    let compared = i32x4::splat(face.compare_mask as i32);
    let passes = Comparison::new(face.compare_op).holds(reference & compared, old & compared);
    let apply = |op| match op {
        vk::StencilOp::ZERO => i32x4::ZERO,
        vk::StencilOp::REPLACE => reference,
        vk::StencilOp::INCREMENT_AND_CLAMP => (old + 1).min(max),
        vk::StencilOp::DECREMENT_AND_CLAMP => (old - 1).max(i32x4::ZERO),
        vk::StencilOp::INVERT => !old,
        vk::StencilOp::INCREMENT_AND_WRAP => old + 1,
        vk::StencilOp::DECREMENT_AND_WRAP => old - 1,
        _ => old,
    };
    let new: i32x4 =
        passes.select(passes_depth.select(apply(face.pass_op), apply(face.depth_fail_op)), apply(face.fail_op));
    *stored = (alive & max & i32x4::splat(face.write_mask as i32)).bitselect(new, old);
    passes
}

#[inline(always)]
fn lanes(coverage: u32, sample: usize) -> i32x4 {
    i32x4::from_array(LANES[(coverage >> (4 * sample)) as usize % 16])
}

/// The depth of a primitive at each sample of a quad. It is never accumulated, so it does not depend on the scan.
#[inline(always)]
fn interpolate<const S: usize>(primitive: &TilePrimitive, quad: Quad) -> [f32x4; S] {
    let [x, y] = first_pixel(quad);
    let [at_origin, slope_x, slope_y] = primitive.depth;
    let x = f32x4::splat(x + primitive.to_tile[0]) + f32x4::from_array([0.0, 1.0, 0.0, 1.0]);
    let y = f32x4::splat(y + primitive.to_tile[1]) + f32x4::from_array([0.0, 0.0, 1.0, 1.0]);
    let mut depths = [y * slope_y + at_origin + x * slope_x; S];
    for (sample, depth) in depths.iter_mut().enumerate().filter(|_| S > 1) {
        let [right, down] = sample_offset(S, sample);
        let from_center = |place: i32| f32x4::splat(place as f32 / PIXEL as f32 - 0.5);
        *depth += from_center(right) * slope_x + from_center(down) * slope_y;
    }
    depths
}

/// Clamps depth, and gives the bits that the attachment would hold.
#[derive(Clone, Copy)]
struct DepthEncoder {
    range: [f32x4; 2],
    scale: Option<f32x4>,
}

impl DepthEncoder {
    #[inline]
    fn new<const S: usize>(tester: &DepthStencilTester<S>) -> DepthEncoder {
        DepthEncoder { range: tester.depth_range.map(f32x4::splat), scale: tester.tests.scale.map(f32x4::splat) }
    }

    #[inline(always)]
    fn encode(self, depth: f32x4) -> i32x4 {
        let depth = depth.fast_max(self.range[0]).fast_min(self.range[1]);
        self.scale.map_or(cast(depth), |scale| (depth * scale).fast_round_int())
    }
}

impl Comparison {
    #[inline]
    fn new(op: vk::CompareOp) -> Comparison {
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
        let shift = i32::MIN.wrapping_sub(lowest);
        let limit = i32::MIN.wrapping_add_unsigned(count);
        Comparison { shift: i32x4::splat(shift), limit: i32x4::splat(limit) }
    }

    #[inline(always)]
    fn holds(self, a: i32x4, b: i32x4) -> i32x4 {
        (a - b + self.shift).simd_lt(self.limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_test_stands_for_every_comparison() {
        let numbers = [0, 1, 255, 1 << 24, 1f32.to_bits() as i32, i32::MAX];
        for (op, a, b) in (0..8).flat_map(|op| numbers.map(|a| numbers.map(|b| (op, a, b)))).flatten() {
            // The bits of an operation's number say whether less, equal and greater pass.
            let expected = op >> (a.cmp(&b) as i32 + 1) & 1 != 0;
            let holds = Comparison::new(vk::CompareOp::from_raw(op)).holds(i32x4::splat(a), i32x4::splat(b));
            assert_eq!(holds.all(), expected, "operation {op} of {a} and {b}");
        }
    }
}
