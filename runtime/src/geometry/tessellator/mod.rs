//! The tessellator: the points of a domain and the primitives between them, for any levels.

mod connect;
mod edge;
mod place;
#[cfg(test)]
mod tests;

use super::output::padded;
use edge::{Edge, MAX_LEVEL, ONE};
use rustc_hash::FxHashMap;
use scoria_compiler::shader::{Domain, Spacing};

/// A worker forgets its patterns when they hold more words than this.
const MAX_CACHED_WORDS: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mode {
    pub domain: Domain,
    pub spacing: Spacing,
    /// Triangles have a negative area in `(u, v)`.
    pub is_reversed: bool,
    pub gives_points: bool,
}

impl Mode {
    pub fn primitive_size(self) -> usize {
        match self.domain {
            _ if self.gives_points => 1,
            Domain::Isolines => 2,
            Domain::Triangles | Domain::Quads => 3,
        }
    }

    /// Bounds on the points and the primitives of a patch.
    pub fn most_output(self) -> (u64, u64) {
        let level = u64::from(MAX_LEVEL);
        let (points, primitives) = match self.domain {
            Domain::Triangles => (3 * level * (level + 2) / 4 + 1, 3 * level * level / 2),
            Domain::Quads => ((level + 1).pow(2), 2 * level * level),
            Domain::Isolines => (level * (level + 1), level * level),
        };
        (points, points.max(primitives))
    }

    /// Roughly how many points some levels give.
    pub fn estimate_points(self, levels: [f32; 6]) -> usize {
        let side = |level: usize| (levels[level] as u32).min(MAX_LEVEL) as usize + 1;
        match self.domain {
            Domain::Triangles => side(4) * side(4),
            Domain::Quads => side(4) * side(5),
            Domain::Isolines => side(0) * side(1),
        }
    }
}

/// The divided edges of a patch. Those that its domain lacks are whole.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Division {
    /// For triangles and quads, in the order that goes round the domain from `(0, 0)` along `u`. For isolines, the
    /// lines and then the segments of each.
    outer: [Edge; 4],
    /// Along `u`, then along `v`.
    inner: [Edge; 2],
}

impl Division {
    /// `None` for a patch that is discarded.
    fn new(Mode { domain, spacing, .. }: Mode, levels: [f32; 6]) -> Option<Division> {
        let (outer, inner): (&[usize], &[usize]) = match domain {
            Domain::Triangles => (&[1, 2, 0], &[4]),
            Domain::Quads => (&[1, 2, 3, 0], &[4, 5]),
            Domain::Isolines => (&[0, 1], &[]),
        };
        if !outer.iter().all(|&level| levels[level] > 0.0) {
            return None;
        }
        let edge = |level: Option<&usize>| level.map_or(Edge::WHOLE, |&level| Edge::new(levels[level], spacing));
        let mut division = Division {
            outer: std::array::from_fn(|side| edge(outer.get(side))),
            inner: std::array::from_fn(|axis| edge(inner.get(axis))),
        };
        if domain == Domain::Isolines {
            division.outer[0] = Edge::new(levels[0], Spacing::Equal);
        } else if division.segments() != Segments::WHOLE {
            division.inner[..inner.len()].iter_mut().for_each(|edge| *edge = edge.divided(spacing));
        }
        Some(division)
    }

    fn segments(&self) -> Segments {
        Segments { outer: self.outer.map(|edge| edge.segments), inner: self.inner.map(|edge| edge.segments) }
    }
}

/// The part of a [`Division`] that decides which points are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Segments {
    outer: [u32; 4],
    inner: [u32; 2],
}

impl Segments {
    const WHOLE: Segments = Segments { outer: [1; 4], inner: [1; 2] };
}

/// A tessellated domain.
pub struct Pattern {
    /// Padded with the first point's.
    pub u: Vec<f32>,
    pub v: Vec<f32>,
    pub indices: Vec<u32>,
    points: usize,
    division: Division,
}

impl Pattern {
    fn new(mode: Mode, division: Division) -> Pattern {
        let mut pattern = Pattern { u: Vec::new(), v: Vec::new(), indices: Vec::new(), points: 0, division };
        pattern.place(mode.domain, division);
        pattern.indices = match mode.gives_points {
            true => (0..pattern.points as u32).collect(),
            false => connect::primitives(mode, division.segments()),
        };
        pattern
    }

    pub fn points(&self) -> usize {
        self.points
    }

    fn place(&mut self, domain: Domain, division: Division) {
        self.u.clear();
        self.v.clear();
        place::points(domain, &division, |[u, v]| {
            self.u.push(u as f32 / ONE as f32);
            self.v.push(v as f32 / ONE as f32);
        });
        (self.points, self.division) = (self.u.len(), division);
        self.u.resize(padded(self.points), self.u[0]);
        self.v.resize(padded(self.points), self.v[0]);
    }
}

/// Patterns by their numbers of segments. Fractional levels that round alike move the points but keep the indices.
#[derive(Default)]
pub struct PatternCache {
    patterns: FxHashMap<(Mode, Segments), Pattern>,
    words: usize,
}

impl PatternCache {
    /// The pattern for four outer and two inner levels, or `None` if they discard the patch.
    pub fn get(&mut self, mode: Mode, levels: [f32; 6]) -> Option<&Pattern> {
        let division = Division::new(mode, levels)?;
        if self.words > MAX_CACHED_WORDS {
            *self = PatternCache::default();
        }
        let pattern = self.patterns.entry((mode, division.segments())).or_insert_with(|| {
            let pattern = Pattern::new(mode, division);
            self.words += 2 * pattern.u.capacity() + pattern.indices.capacity();
            pattern
        });
        if pattern.division != division {
            pattern.place(mode.domain, division);
        }
        Some(pattern)
    }
}
