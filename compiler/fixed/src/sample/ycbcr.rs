//! Y′CbCr conversion: each plane is filtered as an ordinary image, and the results are mixed into a colour.

use super::filter::TextureFilter;
use super::view::View;
use ash::vk::SamplerYcbcrModelConversion as Model;
use scoria_abi::descriptor::{ImageDescriptor, SamplerState};
use scoria_abi::ycbcr::{ChromaPlane, Conversion};
use scoria_format::{ComponentSource, Format, Ycbcr};
use scoria_ir::image_op::ImageArgs;
use scoria_ir::{Builder, Type, Value};
use std::mem::offset_of;

/// A sample of a view of any format. Of a Y′CbCr format, `view` shows the luma.
pub fn sample(view: View, format: &Format, args: &ImageArgs, state: SamplerState) -> [Value; 4] {
    let mut components = TextureFilter::new(view, args, state).sample();
    if let Some(ycbcr) = format.ycbcr() {
        let [red, blue] = sample_chroma(view, ycbcr, args, state);
        components = [red, components[ycbcr.luma().channel], blue, view.b.float(1.0)];
    }
    let components = view.swizzle(components);
    match format.conversion_bits() {
        Some(bits) => convert(view.b, view.key.conversion(), bits, components),
        None => components,
    }
}

/// Cr and Cb, by Vulkan's implicit reconstruction: the filter of the chroma plane also makes up for its resolution.
fn sample_chroma(luma: View, ycbcr: Ycbcr, args: &ImageArgs, mut state: SamplerState) -> [Value; 2] {
    let b = luma.b;
    let conversion = luma.key.conversion();
    if ycbcr.subsampled[0] {
        state.mag_linear = conversion.linear_chroma;
        state.min_linear = conversion.linear_chroma;
    }
    let mut args = *args;
    for axis in 0..2 {
        // The nearest sample of a texel is its own, wherever that lies.
        if ycbcr.subsampled[axis] && conversion.cosited[axis] && conversion.linear_chroma {
            let half_texel = b.fdiv(0.5, b.to_float(luma.extent()[axis]));
            args.coords[axis] = b.bits(b.fadd(b.bitcast(Type::F32, args.coords[axis]), half_texel));
        }
    }
    let sample = |index: usize, source: ComponentSource| {
        let plane =
            b.add(luma.descriptor, offset_of!(ImageDescriptor, level_offsets) + index * size_of::<ChromaPlane>());
        TextureFilter::new(
            View { format: source.format, texel_bytes: source.format.bytes, chroma: Some(plane), ..luma },
            &args,
            state,
        )
        .sample()
    };
    let [red, _, blue] = ycbcr.sources();
    let with_red = sample(0, red);
    let with_blue = if blue.plane == red.plane { with_red } else { sample(1, blue) };
    [with_red[red.channel], with_blue[blue.channel]]
}

/// Expands the range of Cr, Y′ and Cb, and changes the colour model.
fn convert(b: &Builder, conversion: Conversion, bits: u32, components: [Value; 4]) -> [Value; 4] {
    if conversion.model == Model::RGB_IDENTITY {
        return components;
    }
    let [cr, y, cb, alpha] = components;
    let largest = f64::from((1u32 << bits) - 1);
    // The standards give their codes for 8 bits.
    let code = |code: u32| f64::from(code << (bits - 8));
    let expand = |value, zero: f64, range: f64| b.fma(value, (largest / range) as f32, (-zero / range) as f32);
    let y = if conversion.narrow_range { expand(y, code(16), code(219)) } else { y };
    let chroma_range = if conversion.narrow_range { code(224) } else { largest };
    let [cr, cb] = [cr, cb].map(|chroma| expand(chroma, code(128), chroma_range));

    let [red_share, blue_share]: [f64; 2] = match conversion.model {
        Model::YCBCR_601 => [0.299, 0.114],
        Model::YCBCR_709 => [0.2126, 0.0722],
        Model::YCBCR_2020 => [0.2627, 0.0593],
        _ => return [cr, y, cb, alpha],
    };
    let gain = |share: f64| 2.0 * (1.0 - share);
    let from_green = |share: f64| (-gain(share) * share / (1.0 - red_share - blue_share)) as f32;
    let green = b.fma(cr, from_green(red_share), b.fma(cb, from_green(blue_share), y));
    [b.fma(cr, gain(red_share) as f32, y), green, b.fma(cb, gain(blue_share) as f32, y), alpha]
}
