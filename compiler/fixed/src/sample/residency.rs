//! Tests whether the texels of an operation are resident.
//!
//! The operation runs as usual, on a view in which each texel is a float: one if it is absent, and otherwise zero. So
//! whatever a filter gives any weight shows in the result.

use super::direct;
use super::filter::TextureFilter;
use super::view::View;
use ash::vk;
use scoria_abi::descriptor::SamplerState;
use scoria_format::Format;
use scoria_ir::Value;
use scoria_ir::image_op::{Action, ImageArgs};

/// Gives a code for each component, which is zero if its texels are resident.
pub fn test(view: View, args: &ImageArgs, sampler: SamplerState) -> [Value; 4] {
    let b = view.b;
    if !view.key.has_residency() {
        return [b.int(0); 4];
    }
    let format = Format::of(vk::Format::R32_SFLOAT).expect("the table has this format");
    let absence = View { format, key: view.key.without_swizzle(), ..view };
    let sampling = || TextureFilter::new(view, args, sampler).averaging(absence);
    match view.op.action {
        Action::Sample { .. } => [b.bits(sampling().sample()[0]); 4],
        Action::Gather { .. } => sampling().gather(0).map(|code| b.bits(code)),
        _ => [direct::is_absent(absence, args); 4],
    }
}
