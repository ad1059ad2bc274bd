//! Operations without a sampler. Outside the image, a read gives a texel of zeroes and a write is dropped.

use super::axes;
use super::view::{Sharing, View};
use crate::image_op::{Action, Dim, ImageArgs};
use crate::ir::{Atomic, Bounds, Memory, Pointer, Type, Value};
use crate::texel;

/// The offset of the texel that an operation names, and whether the view has it.
fn locate(view: View, args: &ImageArgs) -> (Value, Value) {
    let (b, op) = (view.b, view.op);
    let mut inside = b.bool(true);
    let mut bounded = |index, count| {
        inside = b.and(inside, b.ult(index, count));
        index
    };
    let level = match op.action {
        Action::Fetch if b.as_constant(args.lod) != Some(0) => {
            view.level(bounded(args.lod, view.levels()), Sharing::None)
        }
        _ => view.base_level(),
    };
    let mut position = [b.int(0); 3];
    for (axis, index) in position.iter_mut().enumerate().take(axes(op.dim)) {
        *index = bounded(b.add(args.coords[axis], args.offset[axis]), level.extent[axis]);
    }
    if op.dim == Dim::Cube || op.arrayed {
        position[2] = bounded(args.coords[axes(op.dim)], level.extent[2]);
    }
    let mut offset = view.offset_of(&level, position);
    if op.multisampled {
        offset = b.add(offset, b.mul(bounded(args.sample, view.samples()), view.sample_pitch()));
    }
    (offset, inside)
}

pub fn read(view: View, args: &ImageArgs) -> [Value; 4] {
    let b = view.b;
    let (offset, inside) = locate(view, args);
    let memory = if view.op.action == Action::Fetch { Memory::ReadOnly } else { Memory::Shared };
    // A checked pointer, unlike a clamped offset, lets neighbouring lanes share one vector load.
    let texels = b.checked(view.address(), b.add(view.last_texel(), view.format.bytes), memory);
    let mut words = texel::load(b, view.format, Pointer { offset, ..texels });
    words.iter_mut().for_each(|word| *word = b.select(inside, *word, 0));
    texel::decode(b, view.format, &words)
}

/// For a texel of the first level that the view has.
fn writable(view: View, offset: Value) -> Pointer {
    Pointer { offset, bounds: Bounds::Active, ..view.b.trusted(view.address(), Memory::Shared) }
}

pub fn write(view: View, args: &ImageArgs) {
    let (offset, inside) = locate(view, args);
    let words = texel::encode(view.b, view.format, args.data);
    view.b.when(inside, || texel::store(view.b, view.format, writable(view, offset), &words));
}

pub fn atomic(view: View, atomic: Atomic, args: &ImageArgs) -> Value {
    let b = view.b;
    if view.format.bytes != 4 {
        return b.int(0);
    }
    let (offset, inside) = locate(view, args);
    let ty = if matches!(atomic, Atomic::FAdd | Atomic::FMin | Atomic::FMax) { Type::F32 } else { Type::I32 };
    let comparand = (atomic == Atomic::CompareExchange).then_some(args.data[1]);
    let update = || [b.bits(b.atomic(atomic, writable(view, offset), b.bitcast(ty, args.data[0]), comparand))];
    b.choose(inside, update, || [b.int(0)])[0]
}

pub fn size(view: View, lod: Value) -> [Value; 4] {
    let axes = axes(view.op.dim);
    let mut size = [view.b.int(0); 4];
    size[..axes].copy_from_slice(&view.level(lod, Sharing::None).extent[..axes]);
    if view.op.arrayed {
        size[axes] = view.layers();
    }
    size
}
