//! The tessellator: the points of a domain and the primitives between them, for any levels.

mod connect;
mod division;
mod place;
mod subdivision;
#[cfg(test)]
mod tests;

pub use division::TessellationMode;

use super::output::padded;
use division::{Division, Segments};
use rustc_hash::FxHashMap;
use scoria_compiler::shader::Domain;
use subdivision::ONE;

/// A worker forgets its patterns when they hold more words than this.
const MAX_CACHED_WORDS: usize = 1 << 20;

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
    fn new(mode: TessellationMode, division: Division) -> Pattern {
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
        self.points = self.u.len();
        self.division = division;
        self.u.resize(padded(self.points), self.u[0]);
        self.v.resize(padded(self.points), self.v[0]);
    }
}

/// Patterns by their numbers of segments. Fractional levels that round alike move the points but keep the indices.
#[derive(Default)]
pub struct PatternCache {
    patterns: FxHashMap<(TessellationMode, Segments), Pattern>,
    words: usize,
}

impl PatternCache {
    /// The pattern for four outer and two inner levels, or `None` if they discard the patch.
    pub fn get(&mut self, mode: TessellationMode, levels: [f32; 6]) -> Option<&Pattern> {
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
