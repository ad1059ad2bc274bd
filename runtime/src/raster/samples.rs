//! Where the samples of a pixel lie.

use super::rect::Rect;
use scoria_compiler::stage::fragment::{SUBPIXEL_BITS, SampleLocations};

pub const MAX_SAMPLES: usize = 8;
/// The sub-pixels across a pixel.
pub const PIXEL: i32 = 1 << SUBPIXEL_BITS;

/// The locations of a pixel's samples, in each form that the rasteriser's loops need.
#[derive(Clone, Debug)]
pub struct SamplePattern {
    pub locations: SampleLocations,
    /// From the corner of the pixel, in sub-pixels.
    pub offsets: [[i32; 2]; MAX_SAMPLES],
    /// On each axis, how far each sample of a quad lies from the centre of its pixel, in the order of a tile.
    pub from_centers: [[f32; 4 * MAX_SAMPLES]; 2],
    /// How far the samples keep from every side of their pixel, in sub-pixels.
    pub margin: i32,
}

impl SamplePattern {
    pub const fn new(locations: SampleLocations, samples: u32) -> SamplePattern {
        let mut pattern = SamplePattern { locations, offsets: [[0; 2]; _], from_centers: [[0.0; _]; 2], margin: PIXEL };
        let mut index = 0;
        while index < 8 * samples as usize {
            let lane = index / 2;
            let axis = index % 2;
            let offset = (locations.get(lane / 4, axis) << (SUBPIXEL_BITS - SampleLocations::BITS)) as i32;
            pattern.offsets[lane / 4][axis] = offset;
            pattern.from_centers[axis][lane] = offset as f32 / PIXEL as f32 - 0.5;
            let margin = PIXEL / 2 - (offset - PIXEL / 2).abs();
            if margin < pattern.margin {
                pattern.margin = margin;
            }
            index += 1;
        }
        pattern
    }

    #[inline(always)]
    pub fn standard(samples: u32) -> &'static SamplePattern {
        match samples {
            4 => &const { SamplePattern::new(SampleLocations::standard(4), 4) },
            8 => &const { SamplePattern::new(SampleLocations::standard(8), 8) },
            _ => &const { SamplePattern::new(SampleLocations::standard(1), 1) },
        }
    }

    /// The same pattern, known to have `N` samples. A single one is always at the centre, which then is a constant.
    #[inline(always)]
    pub fn of_count<const N: usize>(&self) -> &SamplePattern {
        if N == 1 { SamplePattern::standard(1) } else { self }
    }

    /// The offsets that decide whether each of `N` samples is covered. With `by_centers`, that is the pixel's centre.
    #[inline(always)]
    pub fn deciding<const N: usize>(&self, by_centers: bool) -> [[i32; 2]; N] {
        std::array::from_fn(|sample| if by_centers { [PIXEL / 2; 2] } else { self.offsets[sample] })
    }

    /// The pixels that may have a sample between two corners, which are in sub-pixels.
    #[inline(always)]
    pub fn pixel_bounds(&self, low: [i32; 2], high: [i32; 2]) -> Rect {
        Rect {
            min: low.map(|low| (low + self.margin - 1) >> SUBPIXEL_BITS),
            max: high.map(|high| (high - self.margin + PIXEL) >> SUBPIXEL_BITS),
        }
    }
}
