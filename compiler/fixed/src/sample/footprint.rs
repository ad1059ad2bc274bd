//! Loads the texels around a point.

use super::address::Axis;
use super::cube::Face;
use super::view::{Level, View};
use crate::texel;
use arrayvec::ArrayVec;
use scoria_ir::{Pointer, Type, Value, Values};

/// The words of the two, four or eight texels around a point. The first axis varies fastest.
pub type Texels = ArrayVec<Values, 8>;

/// A point that is sampled, in any level.
#[derive(Clone)]
pub struct Footprint<'a> {
    pub view: View<'a>,
    pub axes: ArrayVec<Axis<'a>, 3>,
    /// The first slice of the layer.
    pub layer: Value,
    pub face: Option<Face<'a>>,
    /// Whether filters reach across the edges of that face.
    pub seamless: bool,
    /// The texels are mixed by weights, and not given singly.
    pub is_weighed: bool,
    /// The words of the border's texel.
    pub border: Values,
}

impl Footprint<'_> {
    fn slice(&self) -> Value {
        self.face.map_or(self.layer, |face| self.view.b.add(self.layer, face.index()))
    }

    /// Whether the indices along an axis come [clamped](Axis::clamped), so that its edges need no test.
    pub fn is_clamped(&self, axis: &Axis) -> bool {
        self.is_weighed && axis.clamps_to_edge() && !(self.face.is_some() && self.seamless)
    }

    fn without_windows(&self) -> Self {
        Footprint { view: View { window: None, ..self.view }, ..self.clone() }
    }

    fn load(&self, level: &Level, position: [Value; 3]) -> Values {
        self.view.decoded(level, position, || self.view.load(self.view.offset_of(level, position)))
    }

    /// The texel that these indices wrap to.
    pub fn texel(&self, level: &Level, indices: &[Value]) -> Values {
        let b = self.view.b;
        let mut position = [b.int(0), b.int(0), self.slice()];
        let mut is_border = b.bool(false);
        for (index, axis) in self.axes.iter().enumerate() {
            let (wrapped, outside) = axis.wrap(indices[index], level.extent[index]);
            position[index] = wrapped;
            is_border = b.or(is_border, outside);
        }
        let words = self.load(level, position);
        words.into_iter().zip(&self.border).map(|(word, &border)| b.select(is_border, border, word)).collect()
    }

    /// What `combine` makes of the texels from these indices to the next along each axis. Each path builds it.
    pub fn combine(&self, level: &Level, indices: &[Value], combine: impl Fn(Texels) -> Values) -> Values {
        let b = self.view.b;
        if indices.len() == 1 || self.view.key.is_tiled() {
            return combine(self.wrapped(level, indices));
        }
        // Nearly always, no lane touches an edge, and nothing needs wrapping or decoding.
        let is_inner = |axis: usize| match self.is_clamped(&self.axes[axis]) {
            true => b.bool(true),
            false => b.ult(indices[axis], b.sub(level.extent[axis], 1)),
        };
        let is_usual = (0..indices.len()).map(is_inner).fold(b.eq(level.pending, 0), |all, inner| b.and(all, inner));
        let inner = || {
            let slices = match *indices {
                [_, _, z] => vec![z, b.add(z, 1)],
                _ => vec![self.slice()],
            };
            let offsets: Values =
                slices.into_iter().map(|slice| self.view.offset_of(level, [indices[0], indices[1], slice])).collect();
            let from =
                |windowed| combine(offsets.iter().flat_map(|&offset| self.adjacent(level, offset, windowed)).collect());
            match self.view.useful_window().filter(|_| level.is_uniform) {
                Some(window) => {
                    let are_near = b.all(window.holds(b, self.view.texel_at(offsets[0]).offset));
                    b.choose(are_near, || from(true), || from(false))
                }
                None => from(false),
            }
        };
        let at_edge = || {
            b.rarely();
            combine(self.without_windows().wrapped_in_turn(level, indices))
        };
        b.choose(b.any(b.not(is_usual)), at_edge, inner)
    }

    /// Those texels themselves.
    pub fn texels(&self, level: &Level, indices: &[Value]) -> Texels {
        let words = self.combine(level, indices, |texels| texels.into_iter().flatten().collect());
        words.chunks(self.view.format.words()).map(Values::from).collect()
    }

    /// The texel that is one further along each axis for which `corner` has a bit.
    fn corner(&self, level: &Level, indices: &[Value], corner: Value) -> Values {
        let b = self.view.b;
        let step = |axis: usize| b.and(b.ushr(corner, axis), 1);
        let indices: Values = indices.iter().enumerate().map(|(axis, &index)| b.add(index, step(axis))).collect();
        match self.face.filter(|_| self.seamless) {
            Some(face) => {
                let [x, y, face] = face.cross_edge([indices[0], indices[1]], level.extent[0]);
                self.load(level, [x, y, b.add(self.layer, face)])
            }
            None => self.texel(level, &indices),
        }
    }

    fn wrapped(&self, level: &Level, indices: &[Value]) -> Texels {
        (0..1u32 << indices.len()).map(|corner| self.corner(level, indices, self.view.b.int(corner))).collect()
    }

    /// The same from a loop. Written out, the corners of the rare case would be half of a kernel's code.
    fn wrapped_in_turn(&self, level: &Level, indices: &[Value]) -> Texels {
        let corners = 1usize << indices.len();
        let b = self.view.b;
        let words = self.view.format.words();
        let (head, done) = b.begin_loop(&vec![b.int(0); 1 + (corners - 1) * words], &vec![Type::I32; corners * words]);
        let params = b.params(head);
        let corner = params[0];
        let texels = [&params[1..], &self.corner(level, indices, corner)].concat();
        b.jump_if(b.eq(corner, corners - 1), done, &texels);
        b.jump(head, &[&[b.add(corner, 1)], &texels[words..]].concat());
        b.end().chunks(words).map(Values::from).collect()
    }

    /// A square of four texels, as two pairs that each lie together in memory.
    fn adjacent(&self, level: &Level, offset: Value, windowed: bool) -> Texels {
        let view = self.view;
        let b = self.view.b;
        let upper = view.texel_at(offset);
        let lower = match level.scalar_row_pitch {
            // With the same offsets from another base, they are taken out of their vector only once.
            Some(pitch) => Pointer { base: b.add(upper.base, b.zero_extend(pitch)), ..upper },
            None => view.texel_at(b.add(offset, level.row_pitch)),
        };
        let pair = |left| match view.format.bytes {
            bytes @ (1 | 2) => {
                let both = b.load_narrow(2 * bytes, left);
                [both, b.ushr(both, 8 * bytes)].map(|word| Values::from_elem(word, 1))
            }
            bytes if windowed => [left, b.offset(left, bytes)].map(|at| view.load_windowed(at)),
            bytes => [left, b.offset(left, bytes)].map(|at| texel::load(b, view.format, at)),
        };
        [upper, lower].into_iter().flat_map(pair).collect()
    }
}
