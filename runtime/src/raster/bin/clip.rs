//! Clips a primitive as weights of its vertices, so that no attribute is ever interpolated here.

use crate::raster::pipeline::VertexWords;
use crate::raster::primitive::WindowVertex;
use arrayvec::ArrayVec;
use scoria_compiler::stage::fragment::{GUARD_BAND, Projection};
use std::array::from_fn;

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

impl Corner {
    /// Vertex number `number` itself.
    #[inline(always)]
    pub fn of_vertex(window: WindowVertex, number: usize) -> Corner {
        let weights = [VERTICES[number][1] as f32, VERTICES[number][2] as f32];
        Corner { window, weights, linear_weights: weights, vertex: Some(number) }
    }
}

pub type Polygon = ArrayVec<Corner, MAX_CORNERS>;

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
    #[inline(always)]
    pub fn new(projection: &'a Projection) -> Self {
        Clipper { projection, positions: [[0.0; 3]; 4], planes: ArrayVec::new() }
    }

    /// Takes the primitive to clip. `None` if nothing of it is inside. Points and lines repeat a record.
    pub fn load(&mut self, records: [&[f32]; 3], words: &VertexWords, sides: Sides) -> Option<&Self> {
        let projection = self.projection;
        self.planes.clear();
        let read =
            |word: usize| [f64::from(records[0][word]), f64::from(records[1][word]), f64::from(records[2][word])];
        let positions @ [_, _, z, w] = [read(0), read(1), read(2), read(3)];
        let is_culled = words.cull_distances.iter().any(|&word| read(word).iter().all(|&distance| distance < 0.0));
        if is_culled || !positions.as_flattened().iter().all(|coordinate| coordinate.is_finite()) {
            return None;
        }
        self.positions = positions;

        let mix = |factor: f64, values: Triple, of_w: f64| from_fn(|vertex| factor * values[vertex] + of_w * w[vertex]);
        if projection.far.is_finite() {
            self.add_plane(mix(1.0, z, -f64::from(projection.near)))?;
            self.add_plane(mix(-1.0, z, f64::from(projection.far)))?;
        }
        for (axis, sign) in [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)] {
            let scale = f64::from(projection.scale[axis]);
            let offset = f64::from(projection.offset[axis]);
            self.add_plane(match sides {
                Sides::Viewport => mix(sign, positions[axis], 1.0),
                Sides::GuardBand => mix(sign * scale, positions[axis], CLIP_BAND + sign * offset),
            })?;
        }
        for &word in &words.clip_distances {
            self.add_plane(read(word))?;
        }
        Some(self)
    }

    /// Keeps a plane if it cuts the primitive. `None` if the whole primitive is outside it.
    #[inline(always)]
    fn add_plane(&mut self, distances: Triple) -> Option<()> {
        match distances.iter().filter(|&&distance| distance < 0.0).count() {
            0 => Some(()),
            3 => None,
            _ => self.planes.try_push(distances.map(|distance| distance.clamp(f32::MIN.into(), f32::MAX.into()))).ok(),
        }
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

    /// Appends the corners of what is left of a triangle.
    pub fn polygon(&self, corners: &mut Polygon) {
        let [mut polygon, mut clipped] = [&mut ArrayVec::<Triple, MAX_CORNERS>::new(), &mut ArrayVec::new()];
        polygon.extend(VERTICES);
        for plane in &self.planes {
            for (index, &from) in polygon.iter().enumerate() {
                let to = *polygon.get(index + 1).unwrap_or(&polygon[0]);
                let (inside, outside) = match [dot(from, plane) >= 0.0, dot(to, plane) >= 0.0] {
                    [true, true] => {
                        _ = clipped.try_push(from);
                        continue;
                    }
                    [true, false] => {
                        _ = clipped.try_push(from);
                        (from, to)
                    }
                    [false, true] => (to, from),
                    [false, false] => continue,
                };
                let corner = crossing(inside, outside, plane);
                if corner != inside {
                    _ = clipped.try_push(corner);
                }
            }
            polygon.clear();
            std::mem::swap(&mut polygon, &mut clipped);
        }
        corners.extend(polygon.iter().filter_map(|&weights| self.corner(weights)));
    }

    /// Rounds as `window_words` does, so that a vertex lands in one place whether or not its triangle is clipped.
    #[inline(always)]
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

/// Whether the clip position at the start of a record is finite, and between the four sides of the view volume.
#[inline(always)]
pub fn is_inside_sides(record: &[f32]) -> bool {
    let [x, y, z, w] = [record[0], record[1], record[2], record[3]];
    (x.abs() <= w) & (y.abs() <= w) & z.is_finite() & w.is_finite()
}

fn dot(weights: Triple, values: &Triple) -> f64 {
    weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2]
}

/// Always from the inside out, so that the triangles on both sides of an edge cut it alike.
fn crossing(inside: Triple, outside: Triple, plane: &Triple) -> Triple {
    let share = dot(inside, plane) / (dot(inside, plane) - dot(outside, plane));
    [0, 1, 2].map(|vertex| inside[vertex] + share * (outside[vertex] - inside[vertex]))
}
