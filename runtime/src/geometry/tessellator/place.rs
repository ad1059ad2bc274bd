//! Where the points of a domain lie.
//!
//! Triangles and quads start with their outer ring, side by side, each side without its last point. A triangle's inner
//! rings follow in the same way, and a quad's inner grid by rows. Isolines come one after another.

use super::division::Division;
use super::subdivision::{MAX_LEVEL, ONE, Subdivision};
use arrayvec::ArrayVec;
use scoria_compiler::shader::Domain;

/// Visits the fixed-point `(u, v)` of each point, in order.
pub fn points(domain: Domain, division: &Division, mut visit: impl FnMut([u32; 2])) {
    let Division { outer, inner } = *division;
    match domain {
        Domain::Triangles => {
            for (side, edge) in outer[..3].iter().enumerate() {
                (0..edge.segments).for_each(|point| visit(on_triangle(side, edge.at(point), 0)));
            }
            let along = coordinates(inner[0]);
            for ring in 1..along.len().div_ceil(2) {
                let side_points = &along[ring..along.len() - 1 - ring];
                for side in 0..3 {
                    side_points.iter().for_each(|&at| visit(on_triangle(side, at, along[ring] / 3)));
                }
                if side_points.is_empty() {
                    visit([ONE / 3; 2]);
                }
            }
        }
        Domain::Quads => {
            for (side, edge) in outer.iter().enumerate() {
                let on_side = |at| [[at, 0], [ONE, at], [ONE - at, ONE], [0, ONE - at]][side];
                (0..edge.segments).for_each(|point| visit(on_side(edge.at(point))));
            }
            let [across, down] = inner.map(coordinates);
            grid(&across[1..across.len() - 1], &down[1..down.len() - 1], visit);
        }
        Domain::Isolines => grid(&coordinates(outer[1]), &coordinates(outer[0])[..outer[0].segments as usize], visit),
    }
}

fn coordinates(edge: Subdivision) -> ArrayVec<u32, { MAX_LEVEL as usize + 1 }> {
    (0..=edge.segments).map(|point| edge.at(point)).collect()
}

fn grid(across: &[u32], down: &[u32], mut visit: impl FnMut([u32; 2])) {
    down.iter().for_each(|&v| across.iter().for_each(|&u| visit([u, v])));
}

/// Moves a point of a triangle's side inwards at a right angle, which takes `inset` from both the side's coordinates.
fn on_triangle(side: usize, at: u32, inset: u32) -> [u32; 2] {
    let rising = at - inset;
    let falling = ONE - at - inset;
    let opposite = 2 * inset;
    [[rising, opposite], [falling, rising], [opposite, falling]][side]
}
