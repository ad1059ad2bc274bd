//! What queries count in draws.

use crate::geometry::GeometryCounters;

#[derive(Clone, Copy, Debug, Default)]
pub struct Counters {
    pub geometry: GeometryCounters,
    pub clipping_invocations: u64,
    pub clipping_primitives: u64,
    pub fragment_invocations: u64,
    pub samples_passed: u64,
}

impl std::ops::AddAssign<&Counters> for Counters {
    fn add_assign(&mut self, other: &Counters) {
        self.geometry += &other.geometry;
        self.clipping_invocations += other.clipping_invocations;
        self.clipping_primitives += other.clipping_primitives;
        self.fragment_invocations += other.fragment_invocations;
        self.samples_passed += other.samples_passed;
    }
}

/// The part of the [`Counters`] that tiles count.
#[derive(Clone, Copy, Debug, Default)]
pub struct FragmentCounters {
    pub invocations: u64,
    pub samples_passed: u64,
}

impl std::ops::AddAssign<&FragmentCounters> for Counters {
    fn add_assign(&mut self, other: &FragmentCounters) {
        self.fragment_invocations += other.invocations;
        self.samples_passed += other.samples_passed;
    }
}
