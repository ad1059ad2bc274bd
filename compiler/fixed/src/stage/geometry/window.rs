//! The viewport transform, which the last stage before rasterisation runs in vectors.

use scoria_ir::shader::slot;
use scoria_ir::{Builder, Type, Value, field};

/// The bits of a window coordinate below one pixel.
pub const SUBPIXEL_BITS: u32 = 8;
/// No window coordinate is further from zero, in sub-pixels. Every viewport fits inside.
pub const GUARD_BAND: f32 = (32768 << SUBPIXEL_BITS) as f32;
/// Stands for the `x` of a vertex that lies outside the guard band or a clip plane.
pub const OUTSIDE: i32 = i32::MIN;
/// The number of words that a vertex's place in the window takes.
pub const WINDOW_WORDS: u32 = 4;

/// Takes normalised device coordinates to the window.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Projection {
    /// `x` and `y` give sub-pixels.
    pub scale: [f32; 3],
    pub offset: [f32; 3],
    /// The range of normalised depth that needs no clipping.
    pub near: f32,
    pub far: f32,
}

/// Builds a vertex's `x` and `y` in whole sub-pixels, its depth and `1 / w`. `projection` is the address of a
/// [`Projection`]. The clipper repeats these steps, with the same roundings.
pub(super) fn window_words(b: &Builder, projection: Value, output: &dyn Fn(u16) -> Option<Value>) -> Vec<Value> {
    let float = |slot| output(slot).map(|bits| b.bitcast(Type::F32, bits));

    let position: [Value; 4] = std::array::from_fn(|axis| float(slot::POSITION + axis as u16).unwrap_or(b.float(0.0)));
    let w = position[3];
    let inverse_w = b.fdiv(1.0, w);
    let [x, y, z] = std::array::from_fn(|axis| {
        let scaled = b.fmul(b.fmul(position[axis], inverse_w), field!(b, projection, Projection.scale[axis]));
        b.fadd(scaled, field!(b, projection, Projection.offset[axis]))
    });

    let bounds = [
        b.flt(0.0, w),
        b.flt(b.fabs(x), GUARD_BAND),
        b.flt(b.fabs(y), GUARD_BAND),
        b.fle(b.fmul(field!(b, projection, Projection.near), w), position[2]),
        b.fle(position[2], b.fmul(field!(b, projection, Projection.far), w)),
    ];
    let distances = (slot::CLIP_DISTANCE..slot::LAYER).filter_map(float).map(|distance| b.fle(0.0, distance));
    let inside = bounds.into_iter().chain(distances).fold(b.bool(true), |all, one| b.and(all, one));
    let snap = |coordinate| b.to_int(b.round_even(coordinate));
    vec![b.select(inside, snap(x), OUTSIDE), snap(y), b.bits(z), b.bits(inverse_w)]
}
