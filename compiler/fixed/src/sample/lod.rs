//! The level of detail.

use scoria_ir::{Builder, Value, Values};

/// How far a sample's coordinates move from one pixel to the next, across and down.
pub type Gradients = [Values; 2];

/// The probes of an anisotropic filter, which lie evenly along the longer gradient.
pub struct Probes {
    /// `F32`
    pub count: Value,
    pub span: Values,
}

/// In texels of the first level.
fn squared_length(b: &Builder, gradient: &[Value], extent: [Value; 3]) -> Value {
    let mut texels = gradient.iter().zip(extent).map(|(&change, size)| b.fmul(change, b.to_float(size)));
    let first = texels.next().expect("a gradient has an axis");
    texels.fold(b.fmul(first, first), |sum, texels| b.fma(texels, texels, sum))
}

/// Half the logarithm of a float that is not negative: within 0.001, exact for powers of two, and always finite.
fn log2_of_root(b: &Builder, square: Value) -> Value {
    const STEP: f32 = 1.0 / (1 << 23) as f32;
    let bits = b.bits(square);
    let whole = b.fma(b.to_float(b.ushr(bits, 23)), 0.5, -63.5);
    let mantissa = b.to_float(b.and(bits, 0x7f_ffff));
    let curve = b.fma(b.fma(mantissa, 0.0796 * STEP * STEP * STEP, -0.29105 * STEP * STEP), mantissa, 0.71145 * STEP);
    b.fma(curve, mantissa, whole)
}

pub fn isotropic(b: &Builder, gradients: &Gradients, extent: [Value; 3]) -> Value {
    let [across, down] = gradients.each_ref().map(|gradient| squared_length(b, gradient, extent));
    log2_of_root(b, b.fmax(across, down))
}

/// The same for the gradients of `coordinates` across each quad, with both lengths computed at once in its lanes.
pub fn of_quad(b: &Builder, coordinates: &[Value], extent: [Value; 3]) -> Value {
    let from_first: Values = coordinates.iter().map(|&value| b.fsub(value, b.quad_permute(value, [0; 4]))).collect();
    let lengths = squared_length(b, &from_first, extent);
    log2_of_root(b, b.fmax(b.quad_permute(lengths, [1; 4]), b.quad_permute(lengths, [2; 4])))
}

/// Takes a finer level, and more probes in it, where the pixel's footprint is long and thin.
pub fn anisotropic(b: &Builder, gradients: &Gradients, extent: [Value; 3], max_anisotropy: Value) -> (Value, Probes) {
    /// A footprint this much too long for its probes gets no further one.
    const SLACK: f32 = 0.125;
    let [across, down] = gradients.each_ref().map(|gradient| squared_length(b, gradient, extent));
    let longer = b.fmax(across, down);
    let shorter = b.fmin(across, down);
    let ratio = b.fclamp(b.sqrt(b.fdiv(longer, shorter)), 1.0, max_anisotropy);
    // Probes less than a texel apart would only blur.
    let count = b.ceil(b.fsub(b.fclamp(b.sqrt(longer), 1.0, ratio), SLACK));
    let span = gradients[0].iter().zip(&gradients[1]).map(|(&x, &y)| b.select(b.flt(across, down), y, x)).collect();
    (log2_of_root(b, b.fdiv(longer, b.fmul(ratio, ratio))), Probes { count, span })
}
