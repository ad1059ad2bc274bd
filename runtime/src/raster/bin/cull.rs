//! Culls filled triangles, eight at a time.

use super::chunk::{Entry, Segment};
use super::sort::Unsorted;
use super::summary::SummaryLanes;
use crate::raster::lanes::{RectLanes, VertexLanes};
use crate::raster::pipeline::{RasterStages, WINDOW};
use crate::raster::rect::TILE_SHIFT;
use crate::raster::state::DrawState;
use crate::simd::{LANES, Vector, lane_numbers, to_columns, to_records};
use bytemuck::cast_slice;
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8};
use scoria_compiler::stage::fragment::OUTSIDE;

pub struct Culler<'a> {
    pub pipeline: &'a RasterStages,
    pub state: &'a DrawState,
    pub records: &'a [Vector],
    pub segment: &'a mut Segment,
    /// The tag of the first triangle if it faces the back, and what each later triangle adds to that.
    pub first_tag: u32,
    pub tag_step: u32,
    pub unsorted: &'a mut Unsorted,
}

impl Culler<'_> {
    /// Keeps the triangles that may cover a sample, up to the first that needs clipping. Returns that one's index, or
    /// else the number of triangles.
    #[inline(always)]
    pub fn cull<S: Simd>(&mut self, simd: S, triangles: &[[u32; 3]]) -> usize {
        let windows = &self.records[WINDOW..];
        let stride = self.pipeline.vertex.vectors as i32;
        let clockwise_is_front = self.state.clockwise_is_front;
        let keeps_clockwise = mask32x8::splat(simd, !self.state.culls[usize::from(clockwise_is_front)]);
        let keeps_anticlockwise = mask32x8::splat(simd, !self.state.culls[usize::from(!clockwise_is_front)]);
        let anticlockwise_tag = self.first_tag | if clockwise_is_front { 0 } else { Entry::FRONT };
        let anticlockwise_tags = lane_numbers(simd) * self.tag_step as i32 + anticlockwise_tag as i32;
        let mut summary = SummaryLanes::new(simd);
        let mut done = 0;
        while done < triangles.len() {
            let [a, b, c] = match load_indices(simd, &triangles[done..]) {
                [a, b, c] if self.pipeline.fixed.provoking_last => [c, a, b],
                vertices => vertices,
            };
            let corners = [
                VertexLanes::gather(simd, windows, a * stride),
                VertexLanes::gather(simd, windows, b * stride),
                VertexLanes::gather(simd, windows, c * stride),
            ];
            let extent = RectLanes::around(&corners);
            let present = (triangles.len() - done).min(LANES);
            let needs_clipping = extent.min[0].simd_eq(OUTSIDE).to_bitmask();
            // A branch keeps the next load from waiting for this one's positions.
            let mut count = present;
            if needs_clipping != 0 {
                std::hint::cold_path();
                count = present.min(needs_clipping.trailing_zeros() as usize);
            }

            let area = signed_area(&corners);
            let is_clockwise = area.simd_gt(0);
            let bounds = extent.pixels(self.state.samples(), self.segment.scissor);
            let is_kept = (is_clockwise & keeps_clockwise | area.simd_lt(0) & keeps_anticlockwise)
                & bounds.has_area()
                & lane_numbers(simd).simd_lt(count as i32);
            if is_kept.any_true() {
                summary.count(&bounds, is_kept);
                let tags = (is_clockwise.to_vector() & Entry::FRONT as i32)
                    ^ (anticlockwise_tags + (done as u32 * self.tag_step) as i32);
                let entries = [a, is_clockwise.select(b, c), is_clockwise.select(c, b), tags];
                self.push(simd, entries, &bounds, is_kept);
            }
            if count < present {
                done += count;
                break;
            }
            done += present;
        }
        summary.add_to(&mut self.segment.summary);
        done
    }

    /// Appends the lanes that are kept, without a branch.
    #[inline(always)]
    fn push<S: Simd>(&mut self, simd: S, mut entries: [i32x8<S>; 4], bounds: &RectLanes<S>, is_kept: mask32x8<S>) {
        let length = self.unsorted.entries.len() + is_kept.to_bitmask().count_ones() as usize;
        for word in &mut entries {
            *word = word.compress(is_kept);
        }
        self.unsorted.entries.extend_from_slice(cast_slice(&to_records(simd, entries)));
        self.unsorted.entries.truncate(length);

        let RectLanes { min: [left, top], max: [right, bottom] } = *bounds;
        let first = left >> TILE_SHIFT | (top >> TILE_SHIFT) << 8u32;
        let last = (right - 1) >> TILE_SHIFT | ((bottom - 1) >> TILE_SHIFT) << 8u32;
        let tiles: [i32; LANES] = (first | last << 16u32).compress(is_kept).into();
        self.unsorted.bounds.extend_from_slice(cast_slice(&tiles));
        self.unsorted.bounds.truncate(length);
    }
}

/// The vertices of the first eight triangles. If there are fewer, the last one repeats.
#[inline(always)]
fn load_indices<S: Simd>(simd: S, triangles: &[[u32; 3]]) -> [i32x8<S>; 3] {
    let mut records = [Vector::ZERO; LANES];
    if triangles.len() > LANES {
        // The fourth word of each record is the next triangle's, and is ignored.
        let words: &[i32] = cast_slice(&triangles[..=LANES]);
        for (lane, record) in records.iter_mut().enumerate() {
            record.0.copy_from_slice(&words[3 * lane..][..4]);
        }
    } else {
        for (lane, record) in records.iter_mut().enumerate() {
            let [a, b, c] = triangles[lane.min(triangles.len() - 1)];
            *record = Vector([a as i32, b as i32, c as i32, 0]);
        }
    }
    let [a, b, c, _] = to_columns(simd, &records);
    [a, b, c]
}

/// A number with the sign of each triangle's area, which is positive if the triangle is clockwise in the window.
///
/// The area is a difference of two products of up to 48 bits. Where they differ as floats, that gives the sign. Where
/// they round to the same float, they are close enough for their low 32 bits to give the exact difference.
#[inline(always)]
fn signed_area<S: Simd>([a, b, c]: &[VertexLanes<S>; 3]) -> i32x8<S> {
    let [bx, by, cx, cy] = [b.x - a.x, b.y - a.y, c.x - a.x, c.y - a.y];
    let first = bx.to_float::<f32x8<S>>() * cy.to_float::<f32x8<S>>();
    let second = cx.to_float::<f32x8<S>>() * by.to_float::<f32x8<S>>();
    first.simd_eq(second).select(bx * cy - cx * by, (first - second).bitcast())
}
