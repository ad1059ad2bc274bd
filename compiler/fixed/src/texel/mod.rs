//! Code that moves texels between memory, their raw words and four components, derived from the format table.
//!
//! A format here is that of one plane, and is not compressed. Components are `I32` for an integer format and `F32` for
//! any other; [`encode`] takes the bits of either type.

mod small_float;

use scoria_format::{Channel, Format, FormatKind, Numeric};
use scoria_ir::{Builder, Convert, Pointer, Type, Value, Values, math};

/// Adding this to a small float leaves the nearest integer in the low bits of the sum.
const ROUNDER: f32 = (3 << 22) as f32;

/// The type of a format's components.
pub fn component_type(format: &Format) -> Type {
    if format.numeric.is_integer() { Type::I32 } else { Type::F32 }
}

/// What a format that lacks a component gives for it: zero, or one for alpha.
pub fn missing_component(b: &Builder, format: &Format, component: usize) -> Value {
    let number = u8::from(component == 3);
    if format.numeric.is_integer() { b.int(number) } else { b.float(number.into()) }
}

/// The accesses that cover a texel, as offsets and sizes.
fn pieces(format: &Format) -> impl Iterator<Item = (u32, u32)> {
    let piece = |offset: u32| Some((offset, 1 << format.bytes.checked_sub(offset)?.min(4).checked_ilog2()?));
    std::iter::successors(piece(0), move |(offset, bytes)| piece(offset + bytes))
}

/// Loads the [`Format::words`] of a texel, and no byte beyond it. A partial word is zero-extended.
pub fn load(b: &Builder, format: &Format, from: Pointer) -> Values {
    let mut words = Values::from_elem(b.int(0), format.words());
    for (offset, bytes) in pieces(format) {
        let word = &mut words[offset as usize / 4];
        *word = b.or(*word, b.shl(b.load_narrow(bytes, b.offset(from, offset)), offset % 4 * 8));
    }
    words
}

pub fn store(b: &Builder, format: &Format, to: Pointer, words: &[Value]) {
    for (offset, bytes) in pieces(format) {
        b.store_narrow(bytes, b.offset(to, offset), b.ushr(words[offset as usize / 4], offset % 4 * 8));
    }
}

/// The components of a texel. Bits of the words past the texel's size are ignored.
pub fn decode(b: &Builder, format: &Format, words: &[Value]) -> [Value; 4] {
    std::array::from_fn(|component| match format.channels[component] {
        None => missing_component(b, format, component),
        // A byte that is not on top is converted where it stands, which saves a shift and gives the same float.
        Some(channel) if format.is_unorm8() && channel.shift() < 24 => {
            let max = channel.ones() << channel.shift();
            normalize(b, b.and(words[0], max), max)
        }
        Some(channel) if format.numeric_of(component) == Numeric::Srgb => {
            b.convert(Convert::SrgbToFloat(channel.shift() as u8 / 8), Type::F32, words[0])
        }
        Some(channel) => {
            let numeric = format.numeric_of(component);
            let bits = extract(b, words[channel.word()], channel, numeric.is_signed() && numeric != Numeric::Sfloat);
            if format.kind == FormatKind::SharedExponent {
                b.fmul(b.to_float(bits), small_float::shared_scale(b, words[0]))
            } else {
                decode_channel(b, numeric, channel, bits)
            }
        }
    })
}

/// The words of a texel. Values beyond the range of a normalised or an integer format are clamped to it.
pub fn encode(b: &Builder, format: &Format, components: [Value; 4]) -> Values {
    let components = components.map(|component| b.bitcast(component_type(format), component));
    if format.kind == FormatKind::SharedExponent {
        return Values::from_elem(small_float::encode_shared(b, components), 1);
    }
    let mut words = Values::from_elem(b.int(0), format.words());
    for (component, channel) in format.present_channels() {
        let bits = encode_channel(b, format.numeric_of(component), channel, components[component]);
        // Above a rounded `Unorm` stand only the top bits of a float, which a shift may push out by itself.
        let is_rounded = matches!(format.numeric, Numeric::Unorm | Numeric::Srgb) && channel.bits <= 16;
        let shifted_out = channel.shift() + channel.bits == 32 || is_rounded && channel.shift() >= 8;
        let bits = if shifted_out { bits } else { b.and(bits, channel.ones()) };
        words[channel.word()] = b.or(words[channel.word()], b.shl(bits, channel.shift()));
    }
    words
}

/// Limits a component to the values that its channel can hold.
pub fn clamp_to_range(b: &Builder, numeric: Numeric, channel: Channel, value: Value) -> Value {
    let signed_max = (channel.ones() >> 1) as i32;
    match numeric {
        Numeric::Unorm | Numeric::Srgb => b.fclamp(value, 0.0, 1.0),
        Numeric::Snorm => b.select(b.feq(value, value), b.fclamp(value, -1.0, 1.0), 0.0),
        Numeric::Uscaled => b.fclamp(value, 0.0, channel.ones()),
        Numeric::Sscaled => b.fclamp(value, !signed_max, signed_max),
        Numeric::Uint => b.umin(value, channel.ones()),
        Numeric::Sint if channel.bits < 32 => b.sclamp(value, !signed_max, signed_max),
        Numeric::Ufloat => b.fmax(0.0, value),
        Numeric::Sint | Numeric::Sfloat => value,
    }
}

fn extract(b: &Builder, word: Value, channel: Channel, signed: bool) -> Value {
    if signed {
        b.sshr(b.shl(word, 32 - channel.bits - channel.shift()), 32 - channel.bits)
    } else {
        b.and(b.ushr(word, channel.shift()), channel.ones())
    }
}

fn decode_channel(b: &Builder, numeric: Numeric, channel: Channel, bits: Value) -> Value {
    match numeric {
        Numeric::Unorm => normalize(b, bits, channel.ones()),
        Numeric::Snorm => b.fmax(normalize(b, bits, channel.ones() >> 1), -1.0),
        Numeric::Srgb => unreachable!("an sRGB channel is converted where it stands"),
        Numeric::Uscaled | Numeric::Sscaled => b.to_float(bits),
        Numeric::Uint | Numeric::Sint => bits,
        Numeric::Sfloat if channel.bits == 32 => b.bitcast(Type::F32, bits),
        Numeric::Sfloat => b.half_to_float(bits),
        Numeric::Ufloat => b.half_to_float(b.shl(bits, 15 - channel.bits)),
    }
}

/// `integer / max` as a float, which is exactly one for `max`.
pub fn normalize(b: &Builder, integer: Value, max: u32) -> Value {
    let value = b.to_float(integer);
    let reciprocal = 1.0 / max as f32;
    let product_will_do = max >> max.trailing_zeros() < 1 << 16 && max as f32 * reciprocal == 1.0;
    if product_will_do { b.fmul(value, reciprocal) } else { b.fdiv(value, max) }
}

/// Bits above the channel's may be set.
fn encode_channel(b: &Builder, numeric: Numeric, channel: Channel, value: Value) -> Value {
    let value = clamp_to_range(b, numeric, channel, value);
    let round_unsigned = |value| b.bits(b.fma(value, channel.ones(), 1 << 23));
    match numeric {
        Numeric::Unorm if channel.bits > 16 => b.to_int(b.round_even(b.fmul(value, channel.ones()))),
        Numeric::Unorm => round_unsigned(value),
        Numeric::Srgb => round_unsigned(math::linear_to_srgb(b, value)),
        Numeric::Snorm => b.bits(b.fma(value, channel.ones() >> 1, ROUNDER)),
        Numeric::Uscaled | Numeric::Sscaled => b.to_int(value),
        Numeric::Uint | Numeric::Sint => value,
        Numeric::Sfloat if channel.bits == 32 => b.bits(value),
        Numeric::Sfloat => b.float_to_half(value),
        Numeric::Ufloat => small_float::encode_unsigned(b, value, channel.bits - 5),
    }
}
