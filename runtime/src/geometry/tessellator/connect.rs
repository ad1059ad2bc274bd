//! Joins the points of a domain, in the order that [`place`](super::place) gives them, into primitives.

use super::division::{Segments, TessellationMode};
use scoria_compiler::shader::Domain;

pub fn primitives(mode: TessellationMode, segments: Segments) -> Vec<u32> {
    let Segments { outer, inner } = segments;
    let mut mesh = Mesh::default();
    match mode.domain {
        Domain::Isolines => return isolines(outer[0], outer[1]),
        Domain::Triangles => mesh.triangle(Ring { first: 0, sides: [outer[0], outer[1], outer[2]] }, inner[0]),
        Domain::Quads if segments == Segments::WHOLE => mesh.cell([0, 1, 2, 3]),
        Domain::Quads => mesh.quad(Ring { first: 0, sides: outer }, inner),
    }
    if mode.is_reversed {
        mesh.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
    mesh.triangles.into_flattened()
}

fn isolines(lines: u32, segments: u32) -> Vec<u32> {
    let starts = (0..lines).flat_map(|line| (line * (segments + 1)..).take(segments as usize));
    starts.flat_map(|start| [start, start + 1]).collect()
}

/// A closed chain of consecutive points. Without segments it is one point.
#[derive(Clone, Copy)]
struct Ring<const SIDES: usize> {
    first: u32,
    /// The segments of each side.
    sides: [u32; SIDES],
}

impl<const SIDES: usize> Ring<SIDES> {
    fn points(self) -> u32 {
        self.sides.iter().sum::<u32>().max(1)
    }

    fn side(self, side: usize) -> Chain<impl Fn(u32) -> u32> {
        let before = self.sides[..side].iter().sum::<u32>();
        let points = self.points();
        let point = move |step| self.first + if before + step == points { 0 } else { before + step };
        Chain { segments: self.sides[side], point }
    }
}

/// The points along a line.
struct Chain<F> {
    segments: u32,
    point: F,
}

/// Triangles with a positive area.
#[derive(Default)]
struct Mesh {
    triangles: Vec<[u32; 3]>,
}

impl Mesh {
    fn triangle(&mut self, mut ring: Ring<3>, mut segments: u32) {
        while segments >= 2 {
            segments -= 2;
            let inner = Ring { first: ring.first + ring.points(), sides: [segments; 3] };
            (0..3).for_each(|side| self.stitch(ring.side(side), inner.side(side)));
            ring = inner;
        }
        if segments == 1 {
            self.triangles.push([ring.first, ring.first + 1, ring.first + 2]);
        }
    }

    fn quad(&mut self, ring: Ring<4>, inner: [u32; 2]) {
        let [across, down] = inner.map(|segments| segments - 2);
        let first = ring.points();
        let at = |x, y| first + y * (across + 1) + x;
        self.stitch(ring.side(0), Chain { segments: across, point: |x| at(x, 0) });
        self.stitch(ring.side(1), Chain { segments: down, point: |y| at(across, y) });
        self.stitch(ring.side(2), Chain { segments: across, point: |x| at(across - x, down) });
        self.stitch(ring.side(3), Chain { segments: down, point: |y| at(0, down - y) });
        for y in 0..down {
            for x in 0..across {
                // Diagonals point at the centre, so that the grid continues the outer band's rings.
                let mut corners = [at(x, y), at(x + 1, y), at(x + 1, y + 1), at(x, y + 1)];
                corners.rotate_left(usize::from((2 * x < across) != (2 * y < down)));
                self.cell(corners);
            }
        }
    }

    fn cell(&mut self, [a, b, c, d]: [u32; 4]) {
        self.triangles.extend([[a, b, c], [a, c, d]]);
    }

    /// Fills the band between two parallel chains, of which the inner one lacks a segment at each end. Segments are
    /// taken in the order of their middles, and ties are broken so that the halves of the band mirror each other.
    fn stitch(&mut self, outer: Chain<impl Fn(u32) -> u32>, inner: Chain<impl Fn(u32) -> u32>) {
        let mut out = 0;
        let mut inside = 0;
        while out < outer.segments || inside < inner.segments {
            let a = (outer.point)(out);
            let b = (inner.point)(inside);
            let order = ((2 * out + 1) * (inner.segments + 2)).cmp(&((2 * inside + 3) * outer.segments));
            let outer_is_next = order.is_lt() || order.is_eq() && 2 * out < outer.segments;
            if inside == inner.segments || out < outer.segments && outer_is_next {
                out += 1;
                self.triangles.push([a, (outer.point)(out), b]);
            } else {
                inside += 1;
                self.triangles.push([a, (inner.point)(inside), b]);
            }
        }
    }
}
