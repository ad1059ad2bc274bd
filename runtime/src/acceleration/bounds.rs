//! Boxes along the axes.

/// The fourth component of each corner only fills a vector.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub lower: [f32; 4],
    pub upper: [f32; 4],
}

impl Bounds {
    pub const EMPTY: Bounds = Bounds { lower: [f32::INFINITY; 4], upper: [f32::NEG_INFINITY; 4] };

    #[inline(always)]
    pub fn new([a, b, c]: [f32; 3], [x, y, z]: [f32; 3]) -> Bounds {
        Bounds { lower: [a, b, c, 0.0], upper: [x, y, z, 0.0] }
    }

    /// Empty unless all the points are finite.
    #[inline(always)]
    pub fn around(points: &[[f32; 3]]) -> Bounds {
        let is_finite = points.as_flattened().iter().fold(true, |all, coordinate| all & coordinate.is_finite());
        let bounds = points.iter().fold(Bounds::EMPTY, |all, &point| all.union(Bounds::new(point, point)));
        if is_finite { bounds } else { Bounds::EMPTY }
    }

    #[inline(always)]
    pub fn corners(self) -> [[f32; 3]; 2] {
        [self.lower, self.upper].map(|[x, y, z, _]| [x, y, z])
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.lower[0] > self.upper[0]
    }

    #[inline(always)]
    pub fn union(mut self, other: Bounds) -> Bounds {
        for axis in 0..4 {
            // Unlike `min` and `max`, these are one instruction each.
            self.lower[axis] = if self.lower[axis] < other.lower[axis] { self.lower[axis] } else { other.lower[axis] };
            self.upper[axis] = if self.upper[axis] > other.upper[axis] { self.upper[axis] } else { other.upper[axis] };
        }
        self
    }

    #[inline(always)]
    pub fn extent(self) -> [f32; 4] {
        std::array::from_fn(|axis| self.upper[axis] - self.lower[axis])
    }

    /// A box of no size, at twice the centre.
    #[inline(always)]
    pub fn doubled_center(self) -> Bounds {
        let point = std::array::from_fn(|axis| self.lower[axis] + self.upper[axis]);
        Bounds { lower: point, upper: point }
    }

    #[inline(always)]
    pub fn half_area(self) -> f32 {
        let [x, y, z, _] = self.extent();
        x * (y + z) + y * z
    }

    /// Grown by more than the rounding of a triangle test can move a vertex. A ray along a side is then inside, too.
    pub fn padded(self) -> Bounds {
        const RELATIVE: f32 = 4.0 * f32::EPSILON;
        const LEAST: f32 = 1e-18;
        let extent = self.extent();
        let margin = |axis: usize, side: f32| side.abs() * RELATIVE + extent[axis] * RELATIVE + LEAST;
        let lower = std::array::from_fn(|axis| self.lower[axis] - margin(axis, self.lower[axis]));
        let upper = std::array::from_fn(|axis| self.upper[axis] + margin(axis, self.upper[axis]));
        if self.is_empty() { self } else { Bounds { lower, upper } }
    }
}
