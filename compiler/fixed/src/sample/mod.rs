//! Code for everything that a shader can ask of an image, specialised on the keys of its descriptors.
//!
//! Memory safety rests on one rule, not on the arithmetic before it: no offset goes past the view's last texel.

mod address;

mod compressed;
mod cube;
mod direct;
mod filter;
mod footprint;
mod lod;
mod mix;
mod residency;
mod view;
mod ycbcr;

use filter::TextureFilter;
use scoria_abi::descriptor::ImageKind;
use scoria_ir::image_op::{Action, ImageArgs, ImageOp};
use scoria_ir::{Builder, Memory, Value, Window};
use view::View;

/// What the code of an operation is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Specialisation {
    /// The descriptors at the operation's addresses have these keys.
    pub kind: ImageKind,
    /// The lanes of a quad may have different descriptors.
    pub per_lane: bool,
    /// The kernel may have written the texels before.
    pub follows_write: bool,
    /// The texels are likely to lie in such windows.
    pub window: Option<Window>,
}

/// Gives the `I32` bits of four components.
pub fn build(b: &Builder, op: ImageOp, args: &ImageArgs, specialisation: Specialisation) -> [Value; 4] {
    let Specialisation { kind: ImageKind { image, sampler }, per_lane, follows_write, window } = specialisation;
    let texels = if follows_write { Memory::Shared } else { Memory::ReadOnly };
    let zero = b.int(0);
    let is_misused = image.is_buffer() && op.uses_sampler() || image.is_compressed() && op.writes();
    let format = image.format().filter(|_| !is_misused);
    let Some(format) = format else { return [zero; 4] };
    let plane = format.ycbcr().map_or(format, |ycbcr| ycbcr.luma().format);
    let descriptor = args.image;
    let view = View {
        b,
        op,
        format: plane,
        texel_bytes: plane.bytes,
        key: image,
        descriptor,
        chroma: None,
        per_lane,
        texels,
        window,
    };
    if op.tests_residency {
        return residency::test(view, args, sampler.into());
    }
    let sampling = || TextureFilter::new(view, args, sampler.into());
    let results = match op.action {
        Action::Sample { .. } => ycbcr::sample(view, format, args, sampler.into()),
        Action::Gather { component, .. } => sampling().gather(component.into()),
        Action::QueryLod => sampling().query_lod(),
        Action::Fetch => view.swizzle(direct::read(view, args)),
        Action::Read => direct::read(view, args),
        Action::Write => {
            direct::write(view, args);
            [zero; 4]
        }
        Action::Atomic(atomic) => direct::atomic(view, atomic, args),
        Action::Size => direct::size(view, args.lod),
        Action::Levels => [view.levels(), zero, zero, zero],
        Action::Samples => [view.samples(), zero, zero, zero],
    };
    results.map(|result| b.bits(result))
}
