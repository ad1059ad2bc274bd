//! From a coordinate to the texels along one axis.

use ash::vk::SamplerAddressMode as Mode;
use scoria_abi::descriptor::FILTER_PRECISION_BITS;
use scoria_ir::{Builder, Value};

/// The steps between two texels that a fixed-point weight tells apart.
pub const WEIGHT_STEPS: u32 = 1 << FILTER_PRECISION_BITS;
/// Farther than any texel that an offset can bring back into the largest image.
const FAR: f32 = 32768.0;

/// The lower of two neighbouring texels, not yet wrapped, and the weight of the upper.
#[derive(Clone, Copy)]
pub struct Between {
    pub index: Value,
    pub weight: Value,
}

impl Between {
    /// Splits a position that counts [`WEIGHT_STEPS`] to the texel. Only the low byte of the weight counts.
    pub fn of_steps(b: &Builder, steps: Value) -> Between {
        Between { index: b.sshr(steps, FILTER_PRECISION_BITS), weight: steps }
    }
}

/// One axis of a sample.
#[derive(Clone, Copy)]
pub struct Axis<'a> {
    b: &'a Builder,
    mode: Mode,
    /// In the first period, for a mode that repeats.
    coordinate: Value,
    offset: Value,
    normalized: bool,
}

impl<'a> Axis<'a> {
    pub fn new(b: &'a Builder, mode: Mode, coordinate: Value, offset: Value, normalized: bool) -> Self {
        let coordinate = match mode {
            Mode::REPEAT => b.fsub(coordinate, b.floor(coordinate)),
            Mode::MIRRORED_REPEAT => b.fma(b.floor(b.fmul(coordinate, 0.5)), -2.0, coordinate),
            _ => b.fclamp(coordinate, -FAR, FAR),
        };
        Axis { b, mode, coordinate, offset, normalized }
    }

    fn scale(&self, size: Value) -> Value {
        if self.normalized { self.b.to_float(size) } else { self.b.float(1.0) }
    }

    pub fn nearest(&self, size: Value) -> Value {
        let b = self.b;
        let position = b.fmul(self.coordinate, self.scale(size));
        let never_negative = matches!(self.mode, Mode::REPEAT | Mode::MIRRORED_REPEAT);
        b.add(b.to_int(if never_negative { position } else { b.floor(position) }), self.offset)
    }

    /// With an `F32` weight.
    pub fn linear(&self, size: Value) -> Between {
        let b = self.b;
        let position = b.fma(self.coordinate, self.scale(size), -0.5);
        let whole = b.floor(position);
        Between { index: b.add(b.to_int(whole), self.offset), weight: b.fsub(position, whole) }
    }

    /// With a weight in steps.
    pub fn fixed_point(&self, size: Value) -> Between {
        let b = self.b;
        let (steps, bias) = if self.mode == Mode::REPEAT {
            // The position is small, so that a sum with this rounds it to steps, which are then the sum's low bits.
            const ROUNDER: f32 = ((3 << 22) / WEIGHT_STEPS) as f32;
            (b.bits(b.fma(self.coordinate, self.scale(size), ROUNDER - 0.5)), ROUNDER.to_bits())
        } else {
            let position = b.fclamp(b.fma(self.coordinate, self.scale(size), -0.5), -FAR, FAR);
            (b.to_int(b.round_even(b.fmul(position, WEIGHT_STEPS))), 0)
        };
        let Between { index, weight } = Between::of_steps(b, steps);
        Between { index: b.add(b.sub(index, bias >> FILTER_PRECISION_BITS), self.offset), weight }
    }

    pub fn clamps_to_edge(&self) -> bool {
        self.mode == Mode::CLAMP_TO_EDGE
    }

    /// Past a clamped edge, both texels are the same one. So the lower takes all the weight, and the upper may be any.
    pub fn clamped(&self, Between { index, weight }: Between, size: Value) -> Between {
        let b = self.b;
        let last = b.sub(size, 1);
        Between { index: b.sclamp(index, 0, last), weight: b.select(b.ult(index, last), weight, 0) }
    }

    /// The texel that an index stands for, and whether that is the border.
    pub fn wrap(&self, index: Value, size: Value) -> (Value, Value) {
        let b = self.b;
        let last = b.sub(size, 1);
        let wrapped = match self.mode {
            Mode::CLAMP_TO_BORDER => return (index, b.ule(size, index)),
            Mode::REPEAT => self.modulo(index, size),
            Mode::MIRRORED_REPEAT => {
                let index = self.modulo(index, b.shl(size, 1));
                b.smin(index, b.sub(b.add(size, last), index))
            }
            Mode::MIRROR_CLAMP_TO_EDGE => b.smin(b.xor(index, b.sshr(index, 31)), last),
            _ => b.sclamp(index, 0, last),
        };
        (wrapped, b.bool(false))
    }

    fn modulo(&self, index: Value, period: Value) -> Value {
        let b = self.b;
        if b.as_constant(self.offset) == Some(0) {
            // The index is less than a period outside, and of two candidates the wrong one is huge or larger.
            let index = b.umin(index, b.add(index, period));
            return b.umin(index, b.sub(index, period));
        }
        let periods = b.floor(b.fdiv(b.fadd(b.to_float(index), 0.5), b.to_float(period)));
        b.sub(index, b.mul(b.to_int(periods), period))
    }
}
