use super::subdivision::Subdivision;
use super::*;
use scoria_compiler::shader::Spacing;
use std::collections::{BTreeSet, HashSet};

const SPACINGS: [Spacing; 3] = [Spacing::Equal, Spacing::FractionalEven, Spacing::FractionalOdd];

type Point = [i64; 2];

fn random_levels(random: &mut fastrand::Rng) -> [f32; 6] {
    [(); 6].map(|()| match random.u8(..4) {
        0 => 1.0,
        1 => f32::from(random.u8(1..8)).next_up(),
        2 => 0.1 + random.f32() * 6.0,
        _ => 0.1 + random.f32() * 70.0,
    })
}

/// The points of a patch, and its triangles.
fn mesh(cache: &mut PatternCache, mode: TessellationMode, levels: [f32; 6]) -> (Vec<Point>, Vec<[usize; 3]>) {
    let pattern = cache.get(mode, levels).expect("the levels are positive");
    assert_eq!(pattern.indices.iter().collect::<HashSet<_>>().len(), pattern.points(), "every point is used");
    let point = |index: usize| [&pattern.u, &pattern.v].map(|axis| (axis[index] * ONE as f32) as i64);
    let triangles = pattern.indices.as_chunks().0.iter().map(|triangle| triangle.map(|index| index as usize));
    ((0..pattern.points()).map(point).collect(), triangles.collect())
}

/// Triangles that all face one way, have the domain's area and pair up their inner edges cover it exactly once.
#[test]
fn triangles_tile_the_domain_and_share_symmetric_borders() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut cache = PatternCache::default();
    let one = i64::from(ONE);
    for round in 0..150 {
        let domain = [Domain::Triangles, Domain::Quads][round % 2];
        let spacing = SPACINGS[round % 3];
        let mode = TessellationMode { domain, spacing, is_reversed: random.bool(), gives_points: false };
        let levels = random_levels(&mut random);
        let mut area = 0;
        let mut open_edges = HashSet::new();
        let (points, triangles) = mesh(&mut cache, mode, levels);
        for [first, second, third] in triangles {
            let [a, b, c] = [first, second, third].map(|index| points[index]);
            let own = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
            assert!(own == 0 || (own < 0) == mode.is_reversed, "{mode:?} {levels:?}");
            area += own.abs();
            for (from, to) in [(first, second), (second, third), (third, first)] {
                assert!(open_edges.remove(&(to, from)) || open_edges.insert((from, to)), "{mode:?} {levels:?}");
            }
        }
        assert_eq!(area, one * one * if domain == Domain::Quads { 2 } else { 1 }, "{mode:?} {levels:?}");

        let along_side = |side: usize, [u, v]: Point| match (side, domain) {
            (0, _) => (u == 0).then_some(v),
            (1, _) => (v == 0).then_some(u),
            (2, Domain::Triangles) => (u + v == one).then_some(u),
            (2, _) => (u == one).then_some(v),
            _ => (v == one).then_some(u),
        };
        let mut border_edges = 0;
        for (side, &level) in levels[..if domain == Domain::Quads { 4 } else { 3 }].iter().enumerate() {
            let found: BTreeSet<_> =
                open_edges.iter().filter_map(|&(from, _)| along_side(side, points[from])).collect();
            let edge = Subdivision::new(level, spacing);
            assert_eq!(found, (0..=edge.segments).map(|point| edge.at(point).into()).collect());
            assert!(found.iter().all(|at| found.contains(&(one - at))));
            border_edges += edge.segments as usize;
        }
        assert_eq!(open_edges.len(), border_edges);
    }
}

#[test]
fn levels_round_as_their_spacing_says() {
    let cases = [(0.5, [1, 2, 1]), (1.5, [2, 2, 3]), (3.0, [3, 4, 3]), (4.1, [5, 6, 5]), (99.0, [64, 64, 63])];
    for (level, segments) in cases.into_iter().chain([(f32::NAN, [1, 2, 1]), (f32::INFINITY, [64, 64, 63])]) {
        assert_eq!(SPACINGS.map(|spacing| Subdivision::new(level, spacing).segments), segments, "{level}");
    }
    let edge = Subdivision::new(2.5, Spacing::FractionalEven);
    assert_eq!(
        [0, 1, 2, 3, 4].map(|point| (f64::from(edge.at(point)) / f64::from(ONE) * 10.0).round()),
        [0.0, 4.0, 5.0, 6.0, 10.0]
    );
}

#[test]
fn only_the_outer_levels_of_the_domain_discard_a_patch() {
    for (domain, used) in [(Domain::Isolines, 2), (Domain::Triangles, 3), (Domain::Quads, 4)] {
        let mode = TessellationMode { domain, spacing: Spacing::Equal, is_reversed: false, gives_points: false };
        for (level, bad) in (0..6).flat_map(|level| [0.0, -1.0, f32::NAN].map(|bad| (level, bad))) {
            let mut levels = [2.0; 6];
            levels[level] = bad;
            assert_eq!(PatternCache::default().get(mode, levels).is_none(), level < used, "{domain:?} {levels:?}");
        }
    }
}

#[test]
fn the_highest_levels_stay_within_the_stated_bounds() {
    for domain in [Domain::Isolines, Domain::Triangles, Domain::Quads] {
        let mode = TessellationMode { domain, spacing: Spacing::Equal, is_reversed: false, gives_points: false };
        let mut cache = PatternCache::default();
        let pattern = cache.get(mode, [64.0; 6]).expect("the levels are positive");
        let (points, primitives) = mode.max_output();
        assert_eq!(pattern.points() as u64, points);
        assert!((pattern.indices.len() / mode.primitive_size()) as u64 <= primitives);
    }
}

#[test]
fn outer_levels_make_no_difference_to_interior_triangles() {
    let mut cache = PatternCache::default();
    let one = i64::from(ONE);
    for (spacing, inner) in SPACINGS.into_iter().flat_map(|spacing| [1.0, 1.5, 6.3].map(|inner| (spacing, inner))) {
        let mode = TessellationMode { domain: Domain::Quads, spacing, is_reversed: false, gives_points: false };
        let [low, high] = [1.0, 9.5].map(|outer| {
            let (points, triangles) = mesh(&mut cache, mode, [outer, outer, outer, outer, inner, inner]);
            let triangles = triangles.iter().map(|triangle| triangle.map(|index| points[index]));
            Vec::from_iter(triangles.filter(|triangle| triangle.as_flattened().iter().all(|at| at % one != 0)))
        });
        assert_eq!(low, high, "{spacing:?} {inner}");
    }
}

#[test]
fn a_quad_is_its_own_mirror_image() {
    let mode =
        TessellationMode { domain: Domain::Quads, spacing: Spacing::Equal, is_reversed: false, gives_points: false };
    let (points, triangles) = mesh(&mut PatternCache::default(), mode, [6.0; 6]);
    let seen = |mirror: fn(Point) -> Point| {
        BTreeSet::from_iter(triangles.iter().map(|corners| BTreeSet::from(corners.map(|index| mirror(points[index])))))
    };
    assert_eq!(seen(|point| point), seen(|[u, v]| [i64::from(ONE) - u, v]));
}
