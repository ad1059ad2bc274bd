//! Sets up eight primitives at once for a tile.

use super::small::EdgeLanes;
use crate::raster::bin::{Chunk, Entry};
use crate::raster::lanes::{RectLanes, VertexLanes};
use crate::raster::primitive::{Shape, Weights};
use crate::raster::samples::PIXEL;
use crate::raster::state::DrawState;
use crate::raster::tile::depth::PlaneLanes;
use crate::raster::tile::fragments::TilePrimitive;
use crate::simd::{LANES, Vector, set_bits, to_columns, to_records};
use bytemuck::{cast, cast_mut, cast_ref};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8};

/// The [slopes](Weights::slopes) of a triangle's weights in each lane.
pub type WeightLanes<S> = [[f32x8<S>; 2]; 2];

/// What the entries of a group are, apart from its shapes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PrimitiveKind {
    Points,
    Lines,
    Triangles,
}

/// Up to eight consecutive entries of one kind of draw. Lanes without one repeat the first.
pub struct EntryGroup<S: Simd> {
    pub kind: PrimitiveKind,
    /// In sub-pixels from the corner of the tile. A point has its centre three times, and a line its start twice.
    corners: [VertexLanes<S>; 3],
    /// How far each reaches past its corners.
    reach: i32x8<S>,
    tags: i32x8<S>,
}

impl<S: Simd> EntryGroup<S> {
    /// `corner` is the first pixel of the tile.
    #[inline(always)]
    pub fn gather(simd: S, chunk: &Chunk, entries: &[Entry; LANES], corner: [i32; 2]) -> Self {
        let [a, b, c, tags] = to_columns(simd, cast_ref(entries));
        let mut corners = [VertexLanes::gather(simd, &chunk.vertices, a); 3];
        let (kind, reach) = if entries[0].has(Entry::POINT) {
            (PrimitiveKind::Points, c)
        } else if (tags & Entry::LINE as i32).simd_gt(0).any_true() {
            corners[1] = VertexLanes::gather(simd, &chunk.vertices, b);
            let reach = chunk.segment(entries[0]).lines.map_or(0, |style| style.reach());
            (PrimitiveKind::Lines, i32x8::splat(simd, reach))
        } else {
            corners[1] = VertexLanes::gather(simd, &chunk.vertices, b);
            corners[2] = VertexLanes::gather(simd, &chunk.vertices, c);
            (PrimitiveKind::Triangles, i32x8::splat(simd, 0))
        };
        for vertex in &mut corners {
            vertex.x -= corner[0] * PIXEL;
            vertex.y -= corner[1] * PIXEL;
        }
        EntryGroup { kind, corners, reach, tags }
    }

    /// The lanes for which nothing here holds, since their set-up was done when they were binned.
    #[inline(always)]
    pub fn is_shape(&self) -> mask32x8<S> {
        (self.tags & Entry::SHAPE as i32).simd_gt(0)
    }

    /// In sub-pixels.
    #[inline(always)]
    pub fn extent(&self) -> RectLanes<S> {
        let mut extent = RectLanes::around(&self.corners);
        for axis in 0..2 {
            extent.min[axis] -= self.reach;
            extent.max[axis] += self.reach;
        }
        extent
    }

    /// What [`Edge::between`](crate::raster::primitive::Edge::between) gives, at a place near each small triangle.
    #[inline(always)]
    pub fn triangle_edges(&self, [x, y]: [i32x8<S>; 2]) -> [EdgeLanes<S>; 3] {
        let mut edges = [EdgeLanes { value: x, slopes: [x, y] }; 3];
        for (side, edge) in edges.iter_mut().enumerate() {
            let from = &self.corners[side];
            let to = &self.corners[(side + 1) % 3];
            let [right, down] = [from.y - to.y, to.x - from.x];
            // The slopes are short, so this orders them as a pair. It is -1 unless the edge is top or left.
            let bias = ((right << 16u32) + down - 1) >> 31u32;
            *edge = EdgeLanes { value: right * (x - from.x) + down * (y - from.y) + bias, slopes: [right, down] };
        }
        edges
    }

    #[inline(always)]
    pub fn depth_planes(&self, simd: S, weights @ [right, down]: &WeightLanes<S>, state: &DrawState) -> PlaneLanes<S> {
        let [a, b, c] = &self.corners;
        let mut biases = [0.0; LANES];
        if state.has_depth_bias() && self.kind == PrimitiveKind::Triangles {
            let slopes = [[right[0].into(), right[1].into()], [down[0].into(), down[1].into()]];
            biases = depth_biases(state, &slopes, &[a.z.into(), b.z.into(), c.z.into()]);
        }
        let half = i32x8::splat(simd, PIXEL / 2);
        PlaneLanes {
            to_tile: [
                (half - a.x).to_float::<f32x8<S>>() * (1.0 / PIXEL as f32),
                (half - a.y).to_float::<f32x8<S>>() * (1.0 / PIXEL as f32),
            ],
            at_origin: a.z + f32x8::load_array(simd, biases),
            slopes: slopes_through(weights, [a.z, b.z, c.z]),
        }
    }

    /// Writes the set-up of every lane.
    #[inline(always)]
    pub fn write(
        &self,
        simd: S,
        weights @ [right, down]: &WeightLanes<S>,
        depth: &PlaneLanes<S>,
        entries: &[Entry; LANES],
        primitives: &mut [TilePrimitive; LANES],
    ) {
        let [a, b, c] = [self.corners[0].inverse_w, self.corners[1].inverse_w, self.corners[2].inverse_w];
        let inverse_w = slopes_through(weights, [a, b, c]);
        let front_facing = (self.tags & Entry::FRONT as i32).bitcast();
        // Each is one vector of every primitive, in the order of its fields.
        let columns = [
            [a, inverse_w[0], inverse_w[1], front_facing],
            [depth.at_origin, depth.slopes[0], depth.slopes[1], f32x8::splat(simd, 0.0)],
            [depth.to_tile[0], depth.to_tile[1], b, c],
            [right[0], right[1], down[0], down[1]],
        ];
        let primitives: &mut [[Vector; 5]; LANES] = cast_mut(primitives);
        for (index, [x, y, z, w]) in columns.into_iter().enumerate() {
            let records = to_records(simd, [x.bitcast(), y.bitcast(), z.bitcast(), w.bitcast()]);
            for lane in 0..LANES {
                primitives[lane][index] = records[lane];
            }
        }
        for lane in 0..LANES {
            primitives[lane][4] = cast(entries[lane]);
        }
    }

    /// What [`Weights::of_triangle`] or [`Weights::of_line`] gives. Nothing changes across a point.
    #[inline(always)]
    pub fn weights(&self, simd: S) -> WeightLanes<S> {
        let [a, b, c] = &self.corners;
        let zero = f32x8::splat(simd, 0.0);
        if self.kind == PrimitiveKind::Points {
            return [[zero; 2]; 2];
        } else if self.kind == PrimitiveKind::Lines {
            let x = (b.x - a.x).to_float::<f32x8<S>>() * (1.0 / PIXEL as f32);
            let y = (b.y - a.y).to_float::<f32x8<S>>() * (1.0 / PIXEL as f32);
            return [[x / (x * x + y * y), zero], [y / (x * x + y * y), zero]];
        }
        // Floats hold these differences exactly, and doubles their products.
        let by: f32x8<S> = (a.y - b.y).to_float();
        let bx: f32x8<S> = (b.x - a.x).to_float();
        let cy: f32x8<S> = (c.y - a.y).to_float();
        let cx: f32x8<S> = (a.x - c.x).to_float();
        let low = bx.widen().0 * cy.widen().0 - cx.widen().0 * by.widen().0;
        let high = bx.widen().1 * cy.widen().1 - cx.widen().1 * by.widen().1;
        let scale = f32x8::splat(simd, PIXEL as f32) / low.narrow(high);
        [[cy * scale, by * scale], [cx * scale, bx * scale]]
    }
}

/// The slopes that [`Weights::plane`] gives, by the same steps.
#[inline(always)]
fn slopes_through<S: Simd>([right, down]: &WeightLanes<S>, [a, b, c]: [f32x8<S>; 3]) -> [f32x8<S>; 2] {
    [(b - a) * right[0] + (c - a) * right[1], (b - a) * down[0] + (c - a) * down[1]]
}

fn depth_biases(state: &DrawState, slopes: &[[[f32; LANES]; 2]; 2], depths: &[[f32; LANES]; 3]) -> [f32; LANES] {
    std::array::from_fn(|lane| {
        let slopes = slopes.each_ref().map(|[second, third]| [second[lane], third[lane]]);
        state.depth_bias(&Weights { at_origin: [0.0; 2], slopes }, depths.each_ref().map(|depth| depth[lane]))
    })
}

/// The edges of any entries, at a place near each. Only the lanes of `wanted` get any.
#[inline(always)]
pub fn gather_edges<S: Simd>(
    simd: S,
    chunk: &Chunk,
    entries: &[Entry; LANES],
    wanted: mask32x8<S>,
    [x, y]: [i32x8<S>; 2],
) -> [EdgeLanes<S>; 4] {
    let mut words = [[[0; LANES]; 3]; 4];
    for lane in set_bits(wanted.to_bitmask()) {
        for ([value, right, down], edge) in words.iter_mut().zip(chunk.edges(entries[lane])) {
            value[lane] = edge.at([x[lane], y[lane]]) as i32;
            [right[lane], down[lane]] = edge.slopes;
        }
    }
    let mut edges = [EdgeLanes { value: x, slopes: [x, y] }; 4];
    for (edge, [value, right, down]) in edges.iter_mut().zip(words) {
        edge.value = i32x8::load_array(simd, value);
        edge.slopes = [i32x8::load_array(simd, right), i32x8::load_array(simd, down)];
    }
    edges
}

/// Puts a shape's own set-up in place of what [`EntryGroup::write`] wrote for its lane.
#[inline(always)]
pub fn set_up_shape(shape: &Shape, corner: [i32; 2], primitive: &mut TilePrimitive) {
    let header = &shape.interpolation.header;
    primitive.depth = header.depth;
    primitive.front_facing = header.front_facing;
    primitive.to_tile =
        [0, 1].map(|axis| (corner[axis] * PIXEL + PIXEL / 2 - shape.origin[axis]) as f32 / PIXEL as f32);
}
