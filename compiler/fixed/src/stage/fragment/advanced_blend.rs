//! The blend operations of PDF and SVG, which mix colours by a function where source and destination overlap.

use ash::vk::{self, BlendOp};
use scoria_ir::{Builder, Value};

type Rgb = [Value; 3];

/// How an advanced operation takes its operands.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct AdvancedBlend {
    /// The colour is not yet multiplied by its alpha.
    pub straight_source: bool,
    pub straight_destination: bool,
    pub overlap: vk::BlendOverlapEXT,
}

impl AdvancedBlend {
    pub fn applies_to(op: BlendOp) -> bool {
        op > BlendOp::MAX
    }

    pub(super) fn blend(self, b: &Builder, op: BlendOp, source: [Value; 4], destination: [Value; 4]) -> [Value; 4] {
        let divided = |value, alpha| b.select(b.feq(alpha, 0.0), 0.0, b.fdiv(value, alpha));
        let straight = |[red, green, blue, alpha]: [Value; 4], is_straight| {
            [red, green, blue].map(|value| if is_straight { value } else { divided(value, alpha) })
        };
        let top = straight(source, self.straight_source);
        let bottom = straight(destination, self.straight_destination);
        let mixed = mix(b, op, top, bottom);

        // The shares of the pixel that both cover, that only the source covers, and that only the destination does.
        let both = match self.overlap {
            vk::BlendOverlapEXT::CONJOINT => b.fmin(source[3], destination[3]),
            vk::BlendOverlapEXT::DISJOINT => b.fmax(b.fsub(b.fadd(source[3], destination[3]), 1.0), 0.0),
            _ => b.fmul(source[3], destination[3]),
        };
        let only_top = b.fsub(source[3], both);
        let only_bottom = b.fsub(destination[3], both);
        let alpha = b.fadd(source[3], only_bottom);
        let [red, green, blue] = std::array::from_fn(|index| {
            let sum = b.fma(mixed[index], both, b.fma(top[index], only_top, b.fmul(bottom[index], only_bottom)));
            if self.straight_destination { divided(sum, alpha) } else { sum }
        });
        [red, green, blue, alpha]
    }
}

fn mix(b: &Builder, op: BlendOp, top: Rgb, bottom: Rgb) -> Rgb {
    match op {
        BlendOp::HSL_HUE_EXT => with_luminosity(b, with_saturation(b, top, bottom), bottom),
        BlendOp::HSL_SATURATION_EXT => with_luminosity(b, with_saturation(b, bottom, top), bottom),
        BlendOp::HSL_COLOR_EXT => with_luminosity(b, top, bottom),
        BlendOp::HSL_LUMINOSITY_EXT => with_luminosity(b, bottom, top),
        _ => std::array::from_fn(|index| mix_component(b, op, top[index], bottom[index])),
    }
}

fn mix_component(b: &Builder, op: BlendOp, top: Value, bottom: Value) -> Value {
    let inverse = |value| b.fsub(1.0, value);
    let product = b.fmul(top, bottom);
    let multiply_or_screen = |chooser| {
        b.select(b.fle(chooser, 0.5), b.fmul(product, 2.0), b.fma(b.fmul(inverse(top), inverse(bottom)), -2.0, 1.0))
    };
    match op {
        BlendOp::MULTIPLY_EXT => product,
        BlendOp::SCREEN_EXT => b.fsub(b.fadd(top, bottom), product),
        BlendOp::OVERLAY_EXT => multiply_or_screen(bottom),
        BlendOp::HARDLIGHT_EXT => multiply_or_screen(top),
        BlendOp::DARKEN_EXT => b.fmin(top, bottom),
        BlendOp::LIGHTEN_EXT => b.fmax(top, bottom),
        BlendOp::COLORDODGE_EXT => {
            let brightened = b.select(b.flt(top, 1.0), b.fmin(b.fdiv(bottom, inverse(top)), 1.0), 1.0);
            b.select(b.fle(bottom, 0.0), 0.0, brightened)
        }
        BlendOp::COLORBURN_EXT => {
            let darkened = b.select(b.flt(0.0, top), inverse(b.fmin(b.fdiv(inverse(bottom), top), 1.0)), 0.0);
            b.select(b.fle(1.0, bottom), 1.0, darkened)
        }
        BlendOp::SOFTLIGHT_EXT => {
            let cubic = b.fmul(bottom, b.fma(b.fma(bottom, 16.0, -12.0), bottom, 3.0));
            let lighter = b.select(b.fle(bottom, 0.25), cubic, b.fsub(b.sqrt(bottom), bottom));
            let change = b.select(b.fle(top, 0.5), b.fmul(bottom, inverse(bottom)), lighter);
            b.fma(b.fma(top, 2.0, -1.0), change, bottom)
        }
        BlendOp::DIFFERENCE_EXT => b.fabs(b.fsub(bottom, top)),
        BlendOp::EXCLUSION_EXT => b.fma(product, -2.0, b.fadd(top, bottom)),
        // The device does not offer the other operations.
        _ => top,
    }
}

fn extremes(b: &Builder, [red, green, blue]: Rgb) -> [Value; 2] {
    [b.fmin(b.fmin(red, green), blue), b.fmax(b.fmax(red, green), blue)]
}

fn luminosity(b: &Builder, [red, green, blue]: Rgb) -> Value {
    b.fma(red, 0.30, b.fma(green, 0.59, b.fmul(blue, 0.11)))
}

/// Shifts `color` to the luminosity of `model`, and pulls it towards grey until it is in range.
fn with_luminosity(b: &Builder, color: Rgb, model: Rgb) -> Rgb {
    let grey = luminosity(b, model);
    let shift = b.fsub(grey, luminosity(b, color));
    let color = color.map(|value| b.fadd(value, shift));
    let [least, most] = extremes(b, color);
    let pull = |value, is_needed, room, excess: Value| {
        let scale = b.select(b.flt(0.0, excess), b.fdiv(room, excess), 0.0);
        b.select(is_needed, b.fma(b.fsub(value, grey), scale, grey), value)
    };
    color
        .map(|value| pull(value, b.flt(least, 0.0), grey, b.fsub(grey, least)))
        .map(|value| pull(value, b.flt(1.0, most), b.fsub(1.0, grey), b.fsub(most, grey)))
}

fn with_saturation(b: &Builder, color: Rgb, model: Rgb) -> Rgb {
    let [least, most] = extremes(b, color);
    let [model_least, model_most] = extremes(b, model);
    let scale = b.select(b.flt(least, most), b.fdiv(b.fsub(model_most, model_least), b.fsub(most, least)), 0.0);
    color.map(|value| b.fmul(b.fsub(value, least), scale))
}
