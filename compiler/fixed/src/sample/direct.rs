//! Operations without a sampler. Outside the image, a read gives a texel of zeroes and a write is dropped.

use super::view::{Level, Sharing, View, axes};
use crate::texel;
use scoria_ir::image_op::{Action, Dim, ImageArgs};
use scoria_ir::{Atomic, Bounds, Memory, Pointer, Type, Value};

/// The texel that an operation names.
struct TexelPlace<'a> {
    view: View<'a>,
    level: Level,
    /// Across, down, the slice and the sample.
    indices: [Value; 4],
    /// Whether the view has each of those, and the level. Apart, those that are uniform stay scalars.
    checks: [Value; 5],
}

impl<'a> TexelPlace<'a> {
    fn new(view: View<'a>, args: &ImageArgs) -> Self {
        let b = view.b;
        let op = view.op;
        let axes = axes(view.op.dim);
        let lod = if op.action == Action::Fetch { args.lod } else { b.int(0) };
        let level = view.level(lod, Sharing::None);
        let mut indices = [b.int(0); 4];
        for (axis, index) in indices.iter_mut().enumerate().take(axes) {
            *index = b.add(args.coords[axis], args.offset[axis]);
        }
        if op.dim == Dim::Cube || op.arrayed {
            indices[2] = args.coords[axes];
        }
        if op.multisampled {
            indices[3] = args.sample;
        }
        // A view that is not null has at least one of everything.
        let check = |index, count| if b.as_constant(index) == Some(0) { b.bool(true) } else { b.ult(index, count) };
        let [x, y, slice] = [0, 1, 2].map(|axis| check(indices[axis], level.extent[axis]));
        let has_level = b.and(check(lod, view.levels()), view.shows_level(lod));
        TexelPlace { view, level, indices, checks: [x, y, slice, check(indices[3], view.samples()), has_level] }
    }

    fn is_inside(&self) -> Value {
        self.checks.into_iter().rfold(self.view.b.bool(true), |all, check| self.view.b.and(all, check))
    }

    fn offset_of(&self, [x, y, slice, sample]: [Value; 4]) -> Value {
        let view = self.view;
        let b = self.view.b;
        b.add(view.offset_of(&self.level, [x, y, slice]), b.mul(sample, view.sample_pitch()))
    }

    /// For the active lanes, which are inside.
    fn pointer(&self) -> Pointer {
        let offset = self.offset_of(self.indices);
        // The shape of a tile follows the dimensions that the shader declares, which may not be the view's.
        let offset = if self.view.key.is_tiled() { self.view.texel_at(offset).offset } else { offset };
        Pointer { offset, bounds: Bounds::Active, ..self.view.b.trusted(self.view.address(), Memory::Shared) }
    }

    /// Whether each quad names four texels side by side in the image, and a pointer that is right if so. Shaders
    /// mostly do, though the clamps in their coordinates hide that from the compiler.
    fn as_rows(&self) -> (Value, Pointer) {
        let view = self.view;
        let b = self.view.b;
        let mut starts = self.indices;
        starts[0] = b.sub(starts[0], b.lane_in_quad());
        let shared = starts.map(|start| b.quad_first(start));
        let mut checks = self.checks;
        // The first lane of a quad may be idle, and before the start of the row.
        checks[0] = b.and(checks[0], b.sle(0, starts[0]));
        let holds = |axis: usize| b.all(b.and(b.eq(starts[axis], shared[axis]), checks[axis]));
        let first = Pointer { memory: Memory::Shared, ..view.texel_at(self.offset_of(shared)) };
        (
            (0..4).map(holds).fold(b.bool(!view.per_lane && !view.key.is_tiled()), |all, holds| b.and(all, holds)),
            b.offset(first, b.mul(b.lane_in_quad(), view.format.bytes)),
        )
    }
}

pub fn read(view: View, args: &ImageArgs) -> [Value; 4] {
    let b = view.b;
    let place = TexelPlace::new(view, args);
    let masked = |from| {
        let [x, y, slice, _] = place.indices;
        let mut words = view.decoded(&place.level, [x, y, slice], || view.load_nearby(from));
        words.iter_mut().for_each(|word| *word = b.select(place.is_inside(), *word, 0));
        words
    };
    let memory = if view.op.action == Action::Fetch { view.texels } else { Memory::Shared };
    let gathered = || masked(Pointer { memory, ..view.texel_at(place.offset_of(place.indices)) });
    let words = if view.key.is_buffer() {
        // A checked pointer, unlike a clamped offset, lets neighbouring lanes share one vector load.
        let texels = b.checked(view.address(), b.add(view.last_texel(), view.format.bytes), memory);
        masked(b.offset(texels, place.offset_of(place.indices)))
    } else if view.op.action == Action::Read && !view.key.is_compressed() {
        let (are_rows, rows) = place.as_rows();
        b.choose(are_rows, || texel::load(b, view.format, rows), gathered)
    } else {
        gathered()
    };
    texel::decode(b, view.format, &words)
}

/// Zero unless the texel lies inside the view and is not resident.
pub fn is_absent(view: View, args: &ImageArgs) -> Value {
    let place = TexelPlace::new(view, args);
    view.b.select(place.is_inside(), view.load(place.offset_of(place.indices))[0], 0)
}

pub fn write(view: View, args: &ImageArgs) {
    let b = view.b;
    let place = TexelPlace::new(view, args);
    let words = texel::encode(b, view.format, args.data);
    let store = |to| texel::store(b, view.format, to, &words);
    let (are_rows, rows) = place.as_rows();
    b.begin_if(are_rows, &[]);
    store(rows);
    b.begin_else();
    b.when(place.is_inside(), || store(place.pointer()));
    b.end();
    if view.key.flags_writes() {
        b.store(view.written_flag(), b.int(1));
    }
}

pub fn atomic(view: View, atomic: Atomic, args: &ImageArgs) -> [Value; 4] {
    let b = view.b;
    let zero = b.int(0);
    let takes_floats = matches!(atomic, Atomic::FAdd | Atomic::FMin | Atomic::FMax);
    let ty = match view.format.bytes {
        4 if takes_floats => Type::F32,
        4 => Type::I32,
        8 if !takes_floats => Type::I64,
        _ => return [zero; 4],
    };
    let operand = |index: usize| match ty {
        Type::I64 => b.join_halves(args.data[index], args.data[index + 2]),
        _ => b.bitcast(ty, args.data[index]),
    };
    let place = TexelPlace::new(view, args);
    let comparand = (atomic == Atomic::CompareExchange).then(|| operand(1));
    let update = || [b.bits(b.atomic(atomic, place.pointer(), operand(0), comparand))];
    let old = b.choose(place.is_inside(), update, || [b.zero(ty.as_integer())])[0];
    [b.low_half(old), if ty == Type::I64 { b.high_half(old) } else { zero }, zero, zero]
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
