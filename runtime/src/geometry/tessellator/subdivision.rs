//! How a tessellation level divides an edge.

use scoria_compiler::shader::Spacing;

pub const MAX_LEVEL: u32 = 64;
/// Coordinates are fixed-point numbers, so that `1 - x` is exact as a float and both directions of an edge agree.
pub const ONE: u32 = 1 << 23;
/// The least that a fractional level exceeds the one below by, which keeps the points of an edge apart.
const LEAST_FRACTION: f32 = 1.0 / 1024.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Subdivision {
    pub segments: u32,
    /// All segments but two are `1 / level` long. Those two are shorter, and lie at the middle.
    level: f32,
}

impl Subdivision {
    pub const WHOLE: Subdivision = Subdivision { segments: 1, level: 1.0 };

    pub fn new(level: f32, spacing: Spacing) -> Subdivision {
        let (least, most) = match spacing {
            Spacing::Equal => (1, MAX_LEVEL),
            Spacing::FractionalEven => (2, MAX_LEVEL),
            Spacing::FractionalOdd => (1, MAX_LEVEL - 1),
        };
        let level = level.max(least as f32).min(most as f32);
        let whole = level as u32 + u32::from(level > level as u32 as f32);
        if spacing == Spacing::Equal {
            return Subdivision { segments: whole, level: whole as f32 };
        }
        let segments = whole + (whole - least) % 2;
        Subdivision { segments, level: level.max(segments as f32 - 2.0 + LEAST_FRACTION) }
    }

    /// An inner level of one counts as just above one, unless every level is one. With odd spacing the new segments
    /// have no length, so the outer levels still make no difference to the triangles that lie off the border.
    pub fn divided(self, spacing: Spacing) -> Subdivision {
        match (self.segments, spacing) {
            (1, Spacing::FractionalOdd) => Subdivision { segments: 3, level: 1.0 },
            (1, _) => Subdivision::new(2.0, spacing),
            _ => self,
        }
    }

    /// The coordinate of a point, from zero to `segments`.
    pub fn at(self, point: u32) -> u32 {
        let from_end = self.segments - point;
        let segments_before = match from_end.checked_sub(point) {
            None => return ONE - self.at(from_end),
            Some(0) => return ONE / 2,
            Some(1) => (self.level - 1.0) / 2.0,
            Some(_) => point as f32,
        };
        (f64::from(segments_before) * f64::from(ONE) / f64::from(self.level) + 0.5) as u32
    }
}
