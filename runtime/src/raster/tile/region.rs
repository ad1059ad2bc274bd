//! A worker's exclusive access to part of the attachments.

use crate::image::{Row, Surface};
use crate::raster::rect::Rect;
use crate::simd::prefetch_bytes;
use crate::span::Span;
use std::ops::Range;

/// The part of a tile that is inside the render area, which one worker has claimed.
#[derive(Debug, Default)]
pub struct TileRegion {
    rect: Rect,
    layer: u32,
}

impl TileRegion {
    /// # Safety
    /// While the region lives, no other thread touches these pixels of the surfaces that it is used with.
    pub unsafe fn claim(rect: Rect, layer: u32) -> TileRegion {
        TileRegion { rect, layer }
    }

    /// Runs `job` on the part of the region that is inside `rect`.
    pub fn with_part(&mut self, rect: Rect, job: impl FnOnce(&mut TileRegion)) {
        job(&mut TileRegion { rect: rect.intersect(self.rect), layer: self.layer });
    }

    pub fn rect(&self) -> Rect {
        self.rect
    }

    pub fn layer(&self) -> u32 {
        self.layer
    }

    /// The region's texels in one row of one sample.
    #[inline]
    pub fn row(&mut self, surface: &Surface, y: i32, sample: usize) -> &mut [u8] {
        // SAFETY: `claim` was promised that no other thread touches these texels, and this one has borrowed the region.
        unsafe { self.span(surface, y, sample).as_bytes_mut() }
    }

    /// The same for row `y` and the next.
    #[inline(always)]
    pub fn row_pair(&mut self, surface: &Surface, y: i32, sample: usize) -> [&mut [u8]; 2] {
        let [top, bottom] = [self.span(surface, y, sample), self.span(surface, y + 1, sample)];
        assert!(top.address + top.bytes <= bottom.address, "rows do not overlap");
        // SAFETY: as in `row`.
        unsafe { [top.as_bytes_mut(), bottom.as_bytes_mut()] }
    }

    /// Starts to bring those of some rows that are in the region into the cache.
    #[inline(always)]
    pub fn prefetch_rows(&self, surface: &Surface, rows: Range<i32>, sample: usize) {
        for y in rows.start..rows.end.min(self.rect.max[1]) {
            let row = self.span(surface, y, sample);
            prefetch_bytes(row.as_ptr(), row.bytes as usize);
        }
    }

    #[inline]
    fn span(&self, surface: &Surface, y: i32, sample: usize) -> Span {
        assert!(self.rect.span(1).contains(&y), "the row is in the region");
        let texel_bytes = u64::from(surface.format.bytes);
        // The tiles of a sparse image are at least as wide as ours, so the row is never cut short.
        let row =
            surface.row_from(self.rect.min[0] as u32, Row { y: y as u32, slice: self.layer, sample: sample as u32 });
        row.slice(0, self.rect.length(0) as u64 * texel_bytes)
    }
}
