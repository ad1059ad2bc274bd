//! How a run of vertices forms primitives.

use arrayvec::ArrayVec;
use ash::vk::PrimitiveTopology;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Order {
    /// Each primitive takes consecutive vertices.
    Plain,
    TriangleStrip,
    TriangleFan,
    AdjacentTriangleStrip,
}

#[derive(Clone, Copy, Debug)]
pub struct Topology {
    /// The vertices of a primitive, adjacent ones included.
    pub span: u32,
    /// The vertices that each further primitive adds.
    pub step: u32,
    order: Order,
    /// The adjacent vertices are left out, since no shader would see them.
    drops_adjacent: bool,
    provoking_last: bool,
}

impl Topology {
    pub fn new(topology: PrimitiveTopology, keeps_adjacent: bool, provoking_last: bool) -> Topology {
        let (span, step, order) = match topology {
            PrimitiveTopology::LINE_LIST => (2, 2, Order::Plain),
            PrimitiveTopology::LINE_STRIP => (2, 1, Order::Plain),
            PrimitiveTopology::TRIANGLE_LIST => (3, 3, Order::Plain),
            PrimitiveTopology::TRIANGLE_STRIP => (3, 1, Order::TriangleStrip),
            PrimitiveTopology::TRIANGLE_FAN => (3, 1, Order::TriangleFan),
            PrimitiveTopology::LINE_LIST_WITH_ADJACENCY => (4, 4, Order::Plain),
            PrimitiveTopology::LINE_STRIP_WITH_ADJACENCY => (4, 1, Order::Plain),
            PrimitiveTopology::TRIANGLE_LIST_WITH_ADJACENCY => (6, 6, Order::Plain),
            PrimitiveTopology::TRIANGLE_STRIP_WITH_ADJACENCY => (6, 2, Order::AdjacentTriangleStrip),
            _ => (1, 1, Order::Plain),
        };
        Topology { span, step, order, drops_adjacent: span > 3 && !keeps_adjacent, provoking_last }
    }

    pub fn patches(size: u32) -> Topology {
        Topology { span: size, step: size, order: Order::Plain, drops_adjacent: false, provoking_last: false }
    }

    /// The vertices that [`Topology::corners`] gives.
    pub fn size(self) -> usize {
        (self.span >> u32::from(self.drops_adjacent)) as usize
    }

    /// Whether the primitives are just the vertices, in their order.
    pub fn is_list(self) -> bool {
        self.step == self.span && !self.drops_adjacent
    }

    pub fn is_line_strip(self) -> bool {
        self.size() == 2 && self.step == 1
    }

    pub fn is_fan(self) -> bool {
        self.order == Order::TriangleFan
    }

    pub fn primitives(self, vertices: u32) -> u32 {
        vertices.checked_sub(self.span).map_or(0, |rest| rest / self.step + 1)
    }

    /// Appends the positions of the [corners](Topology::corners) of some primitives of the run that starts at `run`.
    pub fn append_corners(self, run: u32, primitives: Range<u32>, ends_run: bool, positions: &mut Vec<u32>) {
        let start = positions.len();
        let is_last = |primitive: u32| ends_run && primitive + 1 == primitives.end;
        let append = |primitive: u32, positions: &mut Vec<u32>| {
            positions.extend(self.corners(primitive, is_last(primitive)).iter().map(|corner| run + corner));
        };
        if self.order == Order::AdjacentTriangleStrip || primitives.len() < 8 {
            return primitives.clone().for_each(|primitive| append(primitive, positions));
        }
        // In the other orders, each corner moves on by a fixed amount from one pair of primitives to the next.
        primitives.clone().take(4).for_each(|primitive| append(primitive, positions));
        let pair = 2 * self.size();
        positions.resize(start + primitives.len() * self.size(), 0);
        let positions = &mut positions[start..];
        for corner in 0..pair {
            let mut position = positions[corner];
            let step = positions[corner + pair] - position;
            for place in positions[corner..].iter_mut().step_by(pair) {
                *place = position;
                position = position.wrapping_add(step);
            }
        }
    }

    /// Where the vertices of a primitive are in their run. The provoking one comes first or last, as the pipeline
    /// says. Not for patches.
    pub fn corners(self, primitive: u32, is_last: bool) -> ArrayVec<u32, 6> {
        let at = primitive * self.step;
        let is_odd = primitive % 2 == 1;
        let triangle = |corners: [u32; 3]| ArrayVec::from_iter(corners);
        let mut corners = match self.order {
            Order::TriangleStrip if is_odd && self.provoking_last => triangle([at + 1, at, at + 2]),
            Order::TriangleStrip if is_odd => triangle([at, at + 2, at + 1]),
            Order::TriangleFan if self.provoking_last => triangle([0, at + 1, at + 2]),
            Order::TriangleFan => triangle([at + 1, at + 2, 0]),
            Order::TriangleStrip | Order::Plain => (at..at + self.span).collect(),
            Order::AdjacentTriangleStrip => {
                let before = at.checked_sub(2).unwrap_or(1);
                let after = at + if is_last { 5 } else { 6 };
                ArrayVec::from(match (is_odd, self.provoking_last) {
                    (false, _) => [at, before, at + 2, after, at + 4, at + 3],
                    (true, false) => [at, at + 3, at + 4, after, at + 2, before],
                    (true, true) => [at + 2, before, at, at + 3, at + 4, after],
                })
            }
        };
        if self.drops_adjacent {
            corners = match *corners {
                [_, first, second, _] => [first, second].into_iter().collect(),
                _ => corners.into_iter().step_by(2).collect(),
            };
        }
        corners
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_runs_have_the_corners_of_their_single_primitives() {
        for (raw, variant) in (0..10).flat_map(|raw| (0..8).map(move |variant| (raw, variant))) {
            let topology = Topology::new(PrimitiveTopology::from_raw(raw), variant & 1 != 0, variant & 2 != 0);
            let primitives = variant / 4..19;
            let corners = primitives.clone().flat_map(|primitive| topology.corners(primitive, primitive == 18));
            let expected: Vec<u32> = [7].into_iter().chain(corners.map(|corner| 100 + corner)).collect();
            let mut positions = vec![7];
            topology.append_corners(100, primitives, true, &mut positions);
            assert_eq!(positions, expected, "{topology:?}");
        }
    }
}
