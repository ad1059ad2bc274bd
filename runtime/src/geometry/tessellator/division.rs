//! How the levels of a patch divide its domain.

use super::subdivision::{MAX_LEVEL, Subdivision};
use scoria_compiler::shader::{Domain, Spacing};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TessellationMode {
    pub domain: Domain,
    pub spacing: Spacing,
    /// Triangles have a negative area in `(u, v)`.
    pub is_reversed: bool,
    pub gives_points: bool,
}

impl TessellationMode {
    pub fn primitive_size(self) -> usize {
        match self.domain {
            _ if self.gives_points => 1,
            Domain::Isolines => 2,
            Domain::Triangles | Domain::Quads => 3,
        }
    }

    /// Bounds on the points and the primitives of a patch.
    pub fn max_output(self) -> (u64, u64) {
        let level = u64::from(MAX_LEVEL);
        let (points, primitives) = match self.domain {
            Domain::Triangles => (3 * level * (level + 2) / 4 + 1, 3 * level * level / 2),
            Domain::Quads => ((level + 1).pow(2), 2 * level * level),
            Domain::Isolines => (level * (level + 1), level * level),
        };
        (points, points.max(primitives))
    }
}

/// The divided edges of a patch. Those that its domain lacks are whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Division {
    /// For triangles and quads, in the order that goes round the domain from `(0, 0)` along `u`. For isolines, the
    /// lines and then the segments of each.
    pub outer: [Subdivision; 4],
    /// Along `u`, then along `v`.
    pub inner: [Subdivision; 2],
}

impl Division {
    /// `None` for a patch that is discarded.
    pub fn new(TessellationMode { domain, spacing, .. }: TessellationMode, levels: [f32; 6]) -> Option<Division> {
        let (outer, inner): (&[usize], &[usize]) = match domain {
            Domain::Triangles => (&[1, 2, 0], &[4]),
            Domain::Quads => (&[1, 2, 3, 0], &[4, 5]),
            Domain::Isolines => (&[0, 1], &[]),
        };
        if !outer.iter().all(|&level| levels[level] > 0.0) {
            return None;
        }
        let edge =
            |level: Option<&usize>| level.map_or(Subdivision::WHOLE, |&level| Subdivision::new(levels[level], spacing));
        let mut division = Division {
            outer: std::array::from_fn(|side| edge(outer.get(side))),
            inner: std::array::from_fn(|axis| edge(inner.get(axis))),
        };
        if domain == Domain::Isolines {
            division.outer[0] = Subdivision::new(levels[0], Spacing::Equal);
        } else if division.segments() != Segments::WHOLE {
            division.inner[..inner.len()].iter_mut().for_each(|edge| *edge = edge.divided(spacing));
        }
        Some(division)
    }

    pub fn segments(&self) -> Segments {
        Segments { outer: self.outer.map(|edge| edge.segments), inner: self.inner.map(|edge| edge.segments) }
    }
}

/// The part of a [`Division`] that decides which points are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Segments {
    pub outer: [u32; 4],
    pub inner: [u32; 2],
}

impl Segments {
    pub const WHOLE: Segments = Segments { outer: [1; 4], inner: [1; 2] };
}
