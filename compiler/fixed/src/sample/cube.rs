//! The faces of a cube map.

use scoria_ir::{Builder, Type, Value};

/// The face that a direction points at.
#[derive(Clone, Copy)]
pub struct Face<'a> {
    b: &'a Builder,
    is_z: Value,
    /// Counts only where `is_z` does not.
    is_y: Value,
    /// The sign bit of the major axis.
    sign: Value,
}

fn flip(b: &Builder, value: Value, sign: Value) -> Value {
    b.bitcast(Type::F32, b.xor(b.bits(value), sign))
}

impl<'a> Face<'a> {
    pub fn of(b: &'a Builder, [x, y, z]: [Value; 3]) -> Self {
        let is_z = b.fle(b.fmax(b.fabs(x), b.fabs(y)), b.fabs(z));
        let is_y = b.fle(b.fabs(x), b.fabs(y));
        let major = b.select(is_z, z, b.select(is_y, y, x));
        Face { b, is_z, is_y, sign: b.and(b.bits(major), 1u32 << 31) }
    }

    fn pick(&self, [x, y, z]: [Value; 3]) -> Value {
        self.b.select(self.is_z, z, self.b.select(self.is_y, y, x))
    }

    /// The face's place among the six layers of its cube.
    pub fn index(&self) -> Value {
        self.b.add(self.pick([0, 2, 4].map(|index| self.b.int(index))), self.b.ushr(self.sign, 31))
    }

    /// A vector in the face's own axes: across, down and outwards.
    pub fn project(&self, [x, y, z]: [Value; 3]) -> [Value; 3] {
        let b = self.b;
        let signed = |value| flip(b, value, self.sign);
        [
            self.pick([signed(b.fneg(z)), x, signed(x)]),
            self.pick([b.fneg(y), signed(z), b.fneg(y)]),
            signed(self.pick([x, y, z])),
        ]
    }

    fn unproject(&self, [across, down, out]: [Value; 3]) -> [Value; 3] {
        let b = self.b;
        let signed = |value| flip(b, value, self.sign);
        [
            self.pick([signed(out), across, signed(across)]),
            self.pick([b.fneg(down), signed(out), b.fneg(down)]),
            self.pick([signed(b.fneg(across)), signed(down), signed(out)]),
        ]
    }

    /// The texel and the face that an index up to one texel beyond this face stands for. Beyond a corner, that is one
    /// of the three texels which meet there.
    pub fn cross_edge(&self, [x, y]: [Value; 2], size: Value) -> [Value; 3] {
        let b = self.b;
        let beyond_x = b.ule(size, x);
        let beyond_y = b.ule(size, y);
        let last = b.sub(size, 1);
        let y = b.select(beyond_x, b.sclamp(y, 0, last), y);
        // In half texels from the cube's centre. A texel beyond the edge is folded half a texel inwards.
        let centred = |index| b.sub(b.shl(index, 1), last);
        let out = b.select(b.or(beyond_x, beyond_y), last, size);
        let direction = self.unproject([centred(x), centred(y), out].map(|value| b.to_float(value)));
        let face = Face::of(b, direction);
        let [x, y, _] = face.project(direction).map(|value| b.sshr(b.add(b.to_int(value), last), 1));
        [x, y, face.index()]
    }
}

/// The coordinates on a face of a projected direction.
pub fn coordinates(b: &Builder, [across, down, out]: [Value; 3]) -> [Value; 2] {
    let scale = b.fdiv(0.5, out);
    [across, down].map(|value| b.fma(value, scale, 0.5))
}

/// The gradient of those coordinates, for a projected gradient of the direction.
pub fn gradient(b: &Builder, direction: [Value; 3], gradient: [Value; 3]) -> [Value; 2] {
    let scale = b.fdiv(0.5, direction[2]);
    let growth = b.fmul(b.fmul(gradient[2], scale), -2.0);
    [0, 1].map(|axis| b.fmul(b.fma(direction[axis], growth, gradient[axis]), scale))
}
