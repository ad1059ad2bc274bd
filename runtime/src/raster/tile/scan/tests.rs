//! Compares both ways of scanning with the edge functions at every sample.

use super::small::{QuadBounds, SmallScan};
use super::*;
use crate::raster::primitive::{Edge, doubled_area};
use crate::raster::tile::depth::PlaneLanes;
use crate::simd::Vector;
use fearless_simd::f32x8;
use scoria_compiler::stage::fragment::{SampleLocations, TILE_COLUMNS, TILE_QUADS};

const CORNER: [i32; 2] = [8192, 128];
const WHOLE: Rect = Rect { min: [0; 2], max: [64; 2] };

/// The coverage word of each quad of the tile.
fn expected<const N: usize>(edges: &[Edge], samples: &SamplePattern) -> Vec<u32> {
    let is_inside = |place: i32, bit: usize| {
        let pixel =
            [place % TILE_COLUMNS as i32 * 2 + bit as i32 % 2, place / TILE_COLUMNS as i32 * 2 + bit as i32 / 2 % 2];
        let at = from_fn(|axis| (CORNER[axis] + pixel[axis]) * PIXEL + samples.offsets[bit / 4][axis]);
        edges.iter().all(|edge| edge.at(at) >= 0)
    };
    let coverage = |place| (0..4 * N).filter(|&bit| is_inside(place, bit)).fold(0, |word, bit| word | 1 << bit);
    (0..TILE_QUADS as i32).map(coverage).collect()
}

/// A chunk with one clockwise triangle that passes through the tile. Its corners lie on a grid of `step` sub-pixels,
/// so that with a coarse grid many samples lie exactly on its edges.
fn triangle(random: &mut fastrand::Rng, reach: i32, step: i32) -> (Chunk, Entry) {
    loop {
        let center: [i32; 2] = from_fn(|axis| CORNER[axis] * PIXEL + random.i32(0..64 * PIXEL) / step * step);
        let mut offset = || [0, 1].map(|_| random.i32(-reach..=reach) / step * step);
        let [first, third] = [offset(), offset()];
        let corners = [first, first.map(|offset| -offset), third].map(|[x, y]| [center[0] + x, center[1] + y]);
        if doubled_area(corners) > 0 {
            let vertices = corners.map(|[x, y]| Vector([x, y, 0, 0])).into();
            return (Chunk { vertices, ..Chunk::default() }, Entry::new([0, 1, 2], 0, 0));
        }
    }
}

fn check<const N: usize>(instructions: InstructionSet, chunk: &Chunk, entry: Entry, samples: &SamplePattern) {
    let edges = chunk.edges(entry);
    let expected = expected::<N>(&edges, samples);
    with_simd!(instructions, simd => {
        let mut fragments = TileList::default();
        let mut spans = Spans::default();
        spans.find::<_, N>(simd, &edges, CORNER, WHOLE, samples.deciding(false));
        spans.emit::<_, N>(simd, &TilePrimitive::default(), 0, None, &mut fragments.appender());
        let mut found = vec![0; TILE_QUADS as usize];
        fragments.iter().for_each(|quad| found[usize::from(quad.place)] += quad.covered);
        assert!(found == expected, "the spans of {:?} at {N} samples", chunk.vertices);

        let group = EntryGroup::gather(simd, chunk, &[entry; LANES], CORNER);
        let extent = group.extent();
        let pixels = extent.pixels(samples, WHOLE);
        assert_eq!(pixels.lane(0), samples.pixel_bounds(extent.lane(0).min, extent.lane(0).max).intersect(WHOLE));
        let bounds = QuadBounds::new(&pixels, small::is_short(&extent) & pixels.has_area() & lane_numbers(simd).simd_eq(5));
        if bounds.is_small.any_true() {
            let mut small = SmallScan::default();
            found.fill(0);
            let listed = small.scan::<_, N, 3>(simd, &bounds, &group.triangle_edges(bounds.first_sample(samples)), samples);
            let zero = f32x8::splat(simd, 0.0);
            let planes = PlaneLanes { to_tile: [zero; 2], at_origin: zero, slopes: [zero; 2] };
            let source = SmallPrimitives { primitives: &Default::default(), planes: &planes, first: 0 };
            fragments.set_len(0);
            small.emit::<_, N>(simd, 0..listed, &source, None, &mut fragments.appender());
            assert!(fragments.iter().all(|quad| quad.primitive == 5));
            fragments.iter().for_each(|quad| found[usize::from(quad.place)] += quad.covered);
            assert!(found == expected, "the small triangle {:?} at {N} samples", chunk.vertices);
        }
    });
}

#[test]
fn scanning_is_exact_from_tiny_triangles_to_the_guard_band() {
    let mut random = fastrand::Rng::with_seed(1);
    for reach in [PIXEL, 4 * PIXEL, 40 * PIXEL, 3000 * PIXEL, 24000 * PIXEL] {
        for step in [1, 1, PIXEL / 16, PIXEL / 2, PIXEL / 2, PIXEL] {
            for instructions in InstructionSet::all() {
                let (chunk, entry) = triangle(&mut random, reach, step);
                let custom = SampleLocations { axes: [random.u32(..), random.u32(..)] };
                check::<1>(instructions, &chunk, entry, SamplePattern::standard(1));
                check::<4>(instructions, &chunk, entry, SamplePattern::standard(4));
                check::<4>(instructions, &chunk, entry, &SamplePattern::new(custom, 4));
                check::<8>(instructions, &chunk, entry, SamplePattern::standard(8));
            }
        }
    }
}
