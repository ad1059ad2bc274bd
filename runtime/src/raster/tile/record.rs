//! Sets up what a fragment kernel reads of a primitive. Only primitives that are shaded get here.

use super::fragments::TilePrimitive;
use crate::raster::bin::{Chunk, Entry};
use crate::raster::primitive::Weights;
use crate::simd::{Vector, splat_halves, store_pair};
use bytemuck::{Zeroable, cast};
use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use scoria_compiler::stage::fragment::{Header, Interpolants};

const HEADER_VECTORS: usize = size_of::<Header>() / size_of::<Vector>();

#[inline(always)]
pub fn write<S: Simd>(
    simd: S,
    record: &mut [Vector],
    chunk: &Chunk,
    primitive: &TilePrimitive,
    interpolants: &Interpolants,
) {
    let entry = primitive.entry;
    let [a, b, c] = entry.vertices();
    let vertices = [a as usize, b as usize, c as usize];
    let mut record = RecordWriter { record, chunk, vertices, interpolants };
    let to_tile = primitive.to_tile;
    if let Some(shape) = chunk.shape(entry) {
        let source = &shape.interpolation;
        return record.fill::<S, true>(simd, Header { to_tile, ..source.header }, &source.perspective, &source.linear);
    }

    let linear = Weights { at_origin: [0.0; 2], slopes: primitive.slopes };
    let perspective = linear.scaled(primitive.other_inverse_w);
    let header = Header {
        inverse_w: primitive.inverse_w,
        front_facing: primitive.front_facing,
        depth: primitive.depth,
        id: chunk.id(entry),
        to_tile,
        line_reach: [1.0; 2],
        ..Header::zeroed()
    };
    if entry.has(Entry::POINT) {
        let inverse_point_size = 1.0 / f32::from_bits(entry.words[1]);
        record.fill::<S, true>(simd, Header { inverse_point_size, ..header }, &perspective, &linear);
    } else if entry.has(Entry::LINE) {
        // Inputs are those of the primitive's vertices in their own order, of which the line joins two.
        const WEIGHTS: [[f32; 2]; 3] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]];
        let order @ [from, to, _] = entry.line_order();
        for (number, vertex) in order.into_iter().zip(vertices) {
            record.vertices[number] = vertex;
        }
        let at_ends = [WEIGHTS[from], WEIGHTS[to], WEIGHTS[from]];
        record.fill::<S, true>(simd, header, &perspective.of_vertices(at_ends), &linear.of_vertices(at_ends));
    } else {
        record.fill::<S, false>(simd, header, &perspective, &linear);
    }
}

struct RecordWriter<'a> {
    record: &'a mut [Vector],
    chunk: &'a Chunk,
    vertices: [usize; 3],
    interpolants: &'a Interpolants,
}

impl RecordWriter<'_> {
    /// Unless `WEIGHS_ORIGIN`, the origin is the first vertex, whose values are copied as they are.
    #[inline(always)]
    fn fill<S: Simd, const WEIGHS_ORIGIN: bool>(
        &mut self,
        simd: S,
        header: Header,
        perspective: &Weights,
        linear: &Weights,
    ) {
        self.record[..HEADER_VECTORS].copy_from_slice(&cast::<Header, [Vector; HEADER_VECTORS]>(header));
        let mut next = HEADER_VECTORS;
        let [a, b, c] = self.vertices;
        let vertices = &self.chunk.vertices[..];
        for (vectors, weights) in [(&self.interpolants.perspective, perspective), (&self.interpolants.linear, linear)] {
            // The lower half makes the slope in `x`, and the upper half that in `y`.
            let [right, down] = weights.slopes;
            let of_second = splat_halves(simd, [right[0], down[0]]);
            let of_third = splat_halves(simd, [right[1], down[1]]);
            for &vector in vectors {
                let first = f32x8::block_splat(vertices[a + vector].floats(simd));
                let to_second = f32x8::block_splat(vertices[b + vector].floats(simd)) - first;
                let to_third = f32x8::block_splat(vertices[c + vector].floats(simd)) - first;
                let [second, third] = weights.at_origin;
                let at_origin = if WEIGHS_ORIGIN { first + (to_second * second + to_third * third) } else { first };
                let plane = &mut self.record[next..next + 3];
                plane[0] = at_origin.split().0.into();
                store_pair((to_second * of_second + to_third * of_third).bitcast(), &mut plane[1..]);
                next += 3;
            }
        }
        for (value, &vector) in self.record[next..].iter_mut().zip(&self.interpolants.flat) {
            *value = vertices[a + vector];
        }
    }
}
