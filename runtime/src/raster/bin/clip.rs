//! Clips a primitive as weights of its vertices, so that no attribute is ever interpolated here.

use crate::raster::pipeline::VertexWords;
use crate::raster::primitive::WindowVertex;
use arrayvec::ArrayVec;
use scoria_compiler::stage::fragment::{GUARD_BAND, Projection};

/// Six sides of the volume and eight clip distances.
const MAX_PLANES: usize = 14;
/// A plane adds one corner, unless rounding has dented the polygon.
const MAX_CORNERS: usize = 2 * MAX_PLANES;
/// A little wider than the guard band, so that no vertex that passed the viewport transform is clipped.
const CLIP_BAND: f64 = GUARD_BAND as f64 + 16.0;

/// A weight or a distance for each of a primitive's vertices.
type Triple = [f64; 3];

const VERTICES: [Triple; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

/// A corner of a clipped primitive.
#[derive(Clone, Copy, Debug)]
pub struct Corner {
    pub window: WindowVertex,
    /// Those of the second and third vertices, with perspective.
    pub weights: [f32; 2],
    /// The same without.
    pub linear_weights: [f32; 2],
    /// The vertex that it is, if clipping did not make it.
    pub vertex: Option<usize>,
}

/// Where primitives are cut in `x` and `y`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sides {
    Viewport,
    GuardBand,
}

pub struct Clipper<'a> {
    projection: &'a Projection,
    /// For each axis.
    positions: [Triple; 4],
    /// The planes that cut the primitive.
    planes: ArrayVec<Triple, MAX_PLANES>,
}

impl<'a> Clipper<'a> {
    /// `None` if nothing of the primitive is inside. Points and lines repeat a record.
    pub fn new(records: [&[f32]; 3], words: &VertexWords, projection: &'a Projection, sides: Sides) -> Option<Self> {
        let read = |word: usize| records.map(|record| f64::from(record[word]));
        let positions @ [_, _, z, w] = [0, 1, 2, 3].map(read);
        let is_outside = |distances: Triple| distances.iter().all(|&distance| distance < 0.0);
        let is_culled = words.cull_distances.iter().any(|&word| is_outside(read(word)));
        if is_culled || !positions.as_flattened().iter().all(|coordinate| coordinate.is_finite()) {
            return None;
        }

        let mix = |factor: f64, values: Triple, of_w: f64| [0, 1, 2].map(|at| factor * values[at] + of_w * w[at]);
        let side = |(axis, sign): (usize, f64)| match sides {
            Sides::Viewport => mix(sign, positions[axis], 1.0),
            Sides::GuardBand => {
                let [scale, offset] = [projection.scale[axis], projection.offset[axis]].map(f64::from);
                mix(sign * scale, positions[axis], CLIP_BAND + sign * offset)
            }
        };
        let depth = [mix(1.0, z, -f64::from(projection.near)), mix(-1.0, z, f64::from(projection.far))];
        let depth = depth.into_iter().filter(|_| projection.far.is_finite());
        let sides = [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)].map(side);
        let mut planes = ArrayVec::new();
        for distances in depth.chain(sides).chain(words.clip_distances.iter().map(|&word| read(word))) {
            if is_outside(distances) {
                return None;
            }
            if distances.iter().any(|&distance| distance < 0.0) {
                planes.try_push(distances.map(|distance| distance.clamp(f32::MIN.into(), f32::MAX.into()))).ok()?;
            }
        }
        Some(Clipper { projection, positions, planes })
    }

    pub fn point(&self) -> Option<Corner> {
        self.corner(VERTICES[0])
    }

    /// The line between the first two vertices.
    pub fn line(&self) -> Option<[Corner; 2]> {
        let [mut from, mut to] = [VERTICES[0], VERTICES[1]];
        for plane in &self.planes {
            match [from, to].map(|end| dot(end, plane) >= 0.0) {
                [true, true] => {}
                [true, false] => to = crossing(from, to, plane),
                [false, true] => from = crossing(to, from, plane),
                [false, false] => return None,
            }
        }
        Some([self.corner(from)?, self.corner(to)?])
    }

    pub fn polygon(&self) -> ArrayVec<Corner, MAX_CORNERS> {
        let mut polygon: ArrayVec<Triple, MAX_CORNERS> = VERTICES.into_iter().collect();
        for plane in &self.planes {
            let sides = polygon.iter().zip(polygon.iter().cycle().skip(1));
            let corners = sides.flat_map(|(&from, &to)| match [from, to].map(|end| dot(end, plane) >= 0.0) {
                [true, true] => [Some(from), None],
                [true, false] => [Some(from), Some(crossing(from, to, plane)).filter(|&corner| corner != from)],
                [false, true] => [None, Some(crossing(to, from, plane)).filter(|&corner| corner != to)],
                [false, false] => [None, None],
            });
            polygon = corners.flatten().take(MAX_CORNERS).collect();
        }
        polygon.into_iter().filter_map(|weights| self.corner(weights)).collect()
    }

    /// Rounds as `window_words` does, so that a vertex lands in one place whether or not its triangle is clipped.
    fn corner(&self, weights: Triple) -> Option<Corner> {
        let position = self.positions.map(|axis| dot(weights, &axis) as f32);
        let inverse_w = Some(1.0 / position[3]).filter(|&inverse| inverse > 0.0 && inverse.is_finite())?;
        let Projection { scale, offset, .. } = self.projection;
        let [x, y, z] = [0, 1, 2].map(|axis| position[axis] * inverse_w * scale[axis] + offset[axis]);
        let at =
            [x, y].map(|coordinate| coordinate.clamp(-CLIP_BAND as f32, CLIP_BAND as f32).round_ties_even() as i32);
        let w = &self.positions[3];
        Some(Corner {
            window: WindowVertex { at, z, inverse_w },
            weights: [1, 2].map(|vertex| weights[vertex] as f32),
            linear_weights: [1, 2].map(|vertex| (weights[vertex] * w[vertex] / dot(weights, w)) as f32),
            vertex: VERTICES.iter().position(|&vertex| vertex == weights),
        })
    }
}

fn dot(weights: Triple, values: &Triple) -> f64 {
    weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2]
}

/// Always from the inside out, so that the triangles on both sides of an edge cut it alike.
fn crossing(inside: Triple, outside: Triple, plane: &Triple) -> Triple {
    let share = dot(inside, plane) / (dot(inside, plane) - dot(outside, plane));
    [0, 1, 2].map(|vertex| inside[vertex] + share * (outside[vertex] - inside[vertex]))
}
