//! Sets up what a fragment kernel reads of a primitive. Only primitives that are shaded get here.

use super::fragments::TilePrimitive;
use crate::raster::bin::Chunk;
use crate::raster::primitive::{Interpolation, Weights, WindowVertex};
use bytemuck::{Zeroable, cast, cast_slice};
use scoria_compiler::stage::fragment::{Header, Interpolants};
use wide::f32x4;

const HEADER_VECTORS: usize = size_of::<Header>() / size_of::<f32x4>();

#[inline(always)]
pub fn write(record: &mut [f32x4], chunk: &Chunk, primitive: &TilePrimitive, interpolants: &Interpolants) {
    match primitive.entry.shape() {
        Some(shape) => {
            let mut source = chunk.shapes[shape].interpolation;
            source.header.to_tile = primitive.to_tile;
            fill(record, chunk, &source, interpolants, true);
        }
        None => fill(record, chunk, &of_triangle(chunk, primitive), interpolants, false),
    }
}

#[inline(always)]
fn of_triangle(chunk: &Chunk, primitive: &TilePrimitive) -> Interpolation {
    let corners: [WindowVertex; 3] = chunk.corners(primitive.entry).map(cast);
    let linear = Weights::of_triangle(corners.map(|it| it.at));
    let inverse_w = corners.map(|it| it.inverse_w);
    let header = Header {
        inverse_w: linear.plane(inverse_w),
        front_facing: primitive.is_front.into(),
        depth: primitive.depth,
        to_tile: primitive.to_tile,
        line_reach: [1.0; 2],
        ..Header::zeroed()
    };
    let perspective = linear.scaled([inverse_w[1], inverse_w[2]]);
    Interpolation { vertices: primitive.entry.vertices, header, perspective, linear }
}

/// Unless `is_shape`, the origin is the first vertex.
#[inline(always)]
fn fill(record: &mut [f32x4], chunk: &Chunk, source: &Interpolation, interpolants: &Interpolants, is_shape: bool) {
    let (header, rest) = record.split_at_mut(HEADER_VECTORS);
    header.copy_from_slice(&cast::<Header, [f32x4; HEADER_VECTORS]>(source.header));
    let (planes, flat) = rest.split_at_mut(rest.len() - interpolants.flat.len());
    let (perspective, linear) = planes.as_chunks_mut::<3>().0.split_at_mut(interpolants.perspective.len());
    let [a, b, c] = source.vertices;
    let vertices: &[f32x4] = cast_slice(&chunk.vertices);
    let vertices = [&vertices[a as usize..], &vertices[b as usize..], &vertices[c as usize..]];
    interpolate(perspective, vertices, &interpolants.perspective, &source.perspective, is_shape);
    interpolate(linear, vertices, &interpolants.linear, &source.linear, is_shape);
    flat.iter_mut().zip(&interpolants.flat).for_each(|(value, &vector)| *value = vertices[0][vector]);
}

#[inline(always)]
fn interpolate(
    planes: &mut [[f32x4; 3]],
    [a, b, c]: [&[f32x4]; 3],
    vectors: &[usize],
    weights: &Weights,
    is_shape: bool,
) {
    for (plane, &vector) in planes.iter_mut().zip(vectors) {
        let a = a[vector];
        let b = b[vector];
        let c = c[vector];
        let mix = |[second, third]: [f32; 2]| (b - a) * second + (c - a) * third;
        let at_origin = if is_shape { a + mix(weights.at_origin) } else { a };
        *plane = [at_origin, mix(weights.slopes[0]), mix(weights.slopes[1])];
    }
}
