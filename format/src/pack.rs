//! Packs clear values into texels.

use crate::{Format, FormatKind, Numeric};

/// The words of one texel. Bits past the format's size are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Texel {
    pub words: [u32; 4],
    pub bytes: u32,
}

impl Texel {
    /// The texel's bytes, over and over.
    pub fn repeated<const N: usize>(&self) -> [u8; N] {
        let bytes = self.words.map(u32::to_le_bytes);
        std::array::from_fn(|index| bytes.as_flattened()[index % self.bytes as usize])
    }
}

impl Format {
    /// Packs the bits of a `VkClearColorValue`: floats, or integers for an integer format. A depth plane takes
    /// `[depth.to_bits(), 0, 0, 0]`, and a stencil plane `[stencil, 0, 0, 0]`.
    pub fn pack(&self, components: [u32; 4]) -> Texel {
        let mut words = [0; 4];
        if self.kind == FormatKind::SharedExponent {
            words[0] = shared_exponent([0, 1, 2].map(|component| f32::from_bits(components[component])));
        } else {
            for (component, channel) in self.present_channels() {
                let value = components[component];
                let bits = if self.kind == FormatKind::Stencil {
                    value
                } else {
                    encode(self.numeric_of(component), channel.bits, value)
                };
                words[channel.word()] |= (bits & channel.ones()) << channel.shift();
            }
        }
        Texel { words, bytes: self.bytes }
    }
}

fn encode(numeric: Numeric, bits: u32, value: u32) -> u32 {
    let float = f32::from_bits(value);
    let unsigned_max = u32::MAX >> (32 - bits);
    let signed_max = (unsigned_max >> 1) as i32;
    // Rounded as compiled code rounds, so that a cleared value equals a drawn one.
    let scale = |value: f32, max: u32| {
        let product = if bits > 16 { f64::from(value * max as f32) } else { f64::from(value) * f64::from(max) };
        product.round_ties_even() as i32 as u32
    };
    match numeric {
        Numeric::Unorm => scale(float.clamp(0.0, 1.0), unsigned_max),
        Numeric::Srgb => scale(linear_to_srgb(float.clamp(0.0, 1.0)), unsigned_max),
        Numeric::Snorm => scale(float.clamp(-1.0, 1.0), signed_max as u32),
        Numeric::Uscaled => (float as u32).min(unsigned_max),
        Numeric::Sscaled => (float as i32).clamp(!signed_max, signed_max) as u32,
        Numeric::Uint => value.min(unsigned_max),
        Numeric::Sint => (value as i32).clamp(!signed_max, signed_max) as u32,
        Numeric::Sfloat if bits == 16 => half::f16::from_f32(float).to_bits().into(),
        Numeric::Sfloat => value,
        Numeric::Ufloat => unsigned_float(float, bits - 5),
    }
}

fn linear_to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { (1.055 * f64::from(linear).powf(1.0 / 2.4) - 0.055) as f32 }
}

/// Rounds to the nearest finite value.
fn unsigned_float(value: f32, mantissa_bits: u32) -> u32 {
    let infinity = 31 << mantissa_bits;
    match value {
        f32::INFINITY => infinity,
        _ if value.is_nan() => infinity | 1,
        _ if value <= 0.0 => 0,
        _ => {
            let exponent = exponent(value).max(-14);
            let steps = (value * 2f32.powi(mantissa_bits as i32 - exponent)).round_ties_even() as u32;
            ((((exponent + 14) as u32) << mantissa_bits) + steps).min(infinity - 1)
        }
    }
}

fn exponent(positive: f32) -> i32 {
    (positive.to_bits() >> 23) as i32 - 127
}

fn shared_exponent(color: [f32; 3]) -> u32 {
    let color = color.map(|value| if value > 0.0 { value.min(65408.0) } else { 0.0 });
    let largest = color.into_iter().fold(0.0, f32::max);
    let mantissa = |value: f32, exponent: i32| (value * 2f32.powi(24 - exponent) + 0.5) as u32;
    let mut shared = exponent(largest).max(-16) + 16;
    shared += i32::from(mantissa(largest, shared) == 512);
    color.into_iter().rev().fold(shared as u32, |word, value| word << 9 | mantissa(value, shared))
}

#[cfg(test)]
mod tests {
    use super::*;
    use ash::vk;

    #[test]
    fn colors_pack_as_the_specification_says() {
        let cases = [
            (vk::Format::B8G8R8A8_UNORM, [1.0, 0.2, -3.0, 7.0], 0xffff_3300),
            (vk::Format::R8G8B8A8_SRGB, [0.5, 0.0, 1.0, 0.2], 0x33ff_00bc),
            (vk::Format::R8G8_SNORM, [-1.0, 1.0, 0.0, 0.0], 0x7f81),
            (vk::Format::R5G6B5_UNORM_PACK16, [1.0, 0.0, 1.0, 0.0], 0xf81f),
            (vk::Format::R16G16_SFLOAT, [1.0, -2.0, 0.0, 0.0], 0xc000_3c00),
            (vk::Format::B10G11R11_UFLOAT_PACK32, [1.0, -1.0, 1e9, 0.0], 0x3df << 22 | 0x3c0),
            (vk::Format::E5B9G9R9_UFLOAT_PACK32, [1.0, 0.5, 0.0, 0.0], 16 << 27 | 128 << 9 | 256),
            (vk::Format::X8_D24_UNORM_PACK32, [1.0, 0.0, 0.0, 0.0], 0x00ff_ffff),
        ];
        for (format, color, expected) in cases {
            assert_eq!(Format::of(format).unwrap().pack(color.map(f32::to_bits)).words[0], expected, "{format:?}");
        }
    }
}
