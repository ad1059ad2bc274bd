//! The places of samples in their pixel.

/// For each axis, a word that holds the coordinate of each sample, the first in its lowest bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct SampleLocations {
    pub axes: [u32; 2],
}

impl SampleLocations {
    /// A coordinate counts sixteenths of a pixel.
    pub const BITS: u32 = 4;
    pub const STEPS: u32 = 1 << SampleLocations::BITS;

    pub const fn standard(samples: u32) -> SampleLocations {
        SampleLocations::from_steps(match samples {
            4 => &[[6, 2], [14, 6], [2, 10], [10, 14]],
            8 => &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
            _ => &[[8, 8]],
        })
    }

    /// The locations that are nearest to these points, which count pixels.
    pub fn nearest(points: impl Iterator<Item = [f32; 2]>) -> SampleLocations {
        let steps = |at: f32| ((at * SampleLocations::STEPS as f32).round() as u32).min(SampleLocations::STEPS - 1);
        SampleLocations::from_steps(&Vec::from_iter(points.map(|point| point.map(steps))))
    }

    /// Keeps as many as fit.
    const fn from_steps(mut points: &[[u32; 2]]) -> SampleLocations {
        let mut axes = [0; 2];
        while let [earlier @ .., [x, y]] = points {
            axes = [axes[0] << SampleLocations::BITS | *x, axes[1] << SampleLocations::BITS | *y];
            points = earlier;
        }
        SampleLocations { axes }
    }

    pub const fn get(self, sample: usize, axis: usize) -> u32 {
        (self.axes[axis] >> (SampleLocations::BITS * sample as u32)) % SampleLocations::STEPS
    }
}
