//! The arithmetic that combines texels.

use super::address::{Between, WEIGHT_STEPS};
use crate::texel;
use scoria_abi::descriptor::FILTER_PRECISION_BITS;
use scoria_format::Format;
use scoria_ir::{Binary, Builder, Unary, Value, Values};

/// The bits below the point in a filtered byte, which leave it a signed 16-bit number.
const FRACTION_BITS: u32 = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mixer {
    /// A colour is two words, with the even and the odd bytes of a texel in their halves. Weights are in steps.
    Bytes,
    /// A colour is four components. Weights are floats.
    Floats,
    /// Likewise, where a texel of no weight might be infinite or NaN.
    UnboundedFloats,
    /// The least or the greatest of the texels that have any weight.
    Extreme(Binary),
}

/// A weight in steps, in both halves of a word.
fn in_halves(b: &Builder, weight: Value) -> Value {
    const ZERO: u8 = 4;
    const { assert!(WEIGHT_STEPS == 256, "a weight is one byte") };
    b.unary(Unary::Bytes([0, ZERO, 0, ZERO]), weight)
}

impl Mixer {
    /// Splits a fractional level, which is not negative.
    pub fn between_levels(self, b: &Builder, level: Value) -> Between {
        if self == Mixer::Bytes {
            return Between::of_steps(b, b.to_int(b.fmul(level, WEIGHT_STEPS)));
        }
        let index = b.to_int(level);
        Between { index, weight: b.fsub(level, b.to_float(index)) }
    }

    pub fn has_weight(self, b: &Builder, weight: Value) -> Value {
        if self == Mixer::Bytes { b.slt(0, in_halves(b, weight)) } else { b.flt(0.0, weight) }
    }

    /// Mixes two colours.
    pub fn mix(self, b: &Builder, lower: &[Value], upper: &[Value], weight: Value) -> Values {
        let lerp = |lower, upper| b.fma(b.fsub(upper, lower), weight, lower);
        let mix = |(&lower, &upper)| match self {
            Mixer::Bytes => {
                let weights = b.shl(in_halves(b, weight), 15 - FILTER_PRECISION_BITS);
                let change = b.binary(Binary::MulRound16, b.binary(Binary::Sub16, upper, lower), weights);
                b.binary(Binary::Add16, lower, change)
            }
            Mixer::Floats => lerp(lower, upper),
            Mixer::UnboundedFloats => b.select(self.has_weight(b, weight), lerp(lower, upper), lower),
            Mixer::Extreme(op) => b.select(self.has_weight(b, weight), b.binary(op, lower, upper), lower),
        };
        lower.iter().zip(upper).map(mix).collect()
    }

    pub fn components(self, b: &Builder, format: &Format, color: &[Value]) -> [Value; 4] {
        std::array::from_fn(|component| match format.channels[component] {
            _ if self != Mixer::Bytes => color[component],
            None => texel::missing_component(b, format, component),
            Some(channel) => {
                let half = b.and(b.ushr(color[channel.offset as usize / 8 % 2], channel.offset & 16), 0xffff);
                texel::normalize(b, half, 255 << FRACTION_BITS)
            }
        })
    }
}

/// Mixes the words of two texels into a colour of [`Mixer::Bytes`].
pub fn mix_bytes(b: &Builder, lower: Value, upper: Value, weight: Value) -> Values {
    let upper_weights = in_halves(b, weight);
    let split = |word| [b.and(word, 0x00ff_00ff), b.binary(Binary::UShr16, word, 8)];
    let lower_weights = b.binary(Binary::Sub16, WEIGHT_STEPS << 16 | WEIGHT_STEPS, upper_weights);
    let mix = |(lower, upper)| {
        let products = [(lower, lower_weights), (upper, upper_weights)].map(|(a, w)| b.binary(Binary::Mul16, a, w));
        b.binary(
            Binary::UShr16,
            b.binary(Binary::Add16, products[0], products[1]),
            FILTER_PRECISION_BITS - FRACTION_BITS,
        )
    };
    split(lower).into_iter().zip(split(upper)).map(mix).collect()
}
