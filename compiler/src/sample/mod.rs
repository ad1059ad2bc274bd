//! Code for everything that a shader can ask of an image, specialised on the keys of its descriptors.
//!
//! Memory safety rests on one rule, not on the arithmetic before it: no offset goes past the view's last texel.

mod address;
pub mod blit;
mod cube;
mod direct;
mod filter;
mod footprint;
mod lod;
mod mix;
mod view;

use crate::descriptor::{ImageKey, SamplerKey};
use crate::image_op::{Action, Dim, ImageArgs, ImageOp};
use crate::ir::{Builder, Value};
use filter::Sampling;
use view::View;

/// Gives the `I32` bits of four components. The descriptors at the addresses in `args` have these keys.
pub fn build(b: &Builder, op: ImageOp, args: &ImageArgs, image: ImageKey, sampler: SamplerKey) -> [Value; 4] {
    let zero = b.int(0);
    let format = image.format().filter(|_| !(image.is_buffer() && op.uses_sampler()));
    let Some(format) = format else { return [zero; 4] };
    let view = View { b, op, format, key: image, descriptor: args.image };
    let sampling = || Sampling::new(view, args, sampler.into());
    let results = match op.action {
        Action::Sample { .. } => view.swizzle(sampling().sample()),
        Action::Gather { component, .. } => sampling().gather(component.into()),
        Action::QueryLod => sampling().query_lod(),
        Action::Fetch => view.swizzle(direct::read(view, args)),
        Action::Read => direct::read(view, args),
        Action::Write => {
            direct::write(view, args);
            [zero; 4]
        }
        Action::Atomic(atomic) => [direct::atomic(view, atomic, args), zero, zero, zero],
        Action::Size => direct::size(view, args.lod),
        Action::Levels => [view.levels(), zero, zero, zero],
        Action::Samples => [view.samples(), zero, zero, zero],
    };
    results.map(|result| b.bits(result))
}

/// The axes that a level of an image has, apart from its layers and faces.
fn axes(dim: Dim) -> usize {
    match dim {
        Dim::Buffer | Dim::D1 => 1,
        Dim::D2 | Dim::Cube => 2,
        Dim::D3 => 3,
    }
}
