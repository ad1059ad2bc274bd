//! The precision of GLSL.std.450, against doubles.

use super::map;
use scoria_cts::*;
use std::ops::Range;

fn ulp(value: f64) -> f64 {
    let single = (value as f32).abs();
    f64::from(single.next_up() - single)
}

fn spread(range: Range<f32>) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..4096).map(|_| range.start + (range.end - range.start) * random.f32()).collect()
}

/// `tolerance` takes the argument and the exact result.
#[track_caller]
fn check(gpu: &Gpu, name: &str, inputs: &[f32], exact: fn(f64) -> f64, tolerance: impl Fn(f64, f64) -> f64) {
    let results: Vec<f32> = map(gpu, ("float", "float", &format!("return {name}(x);")), inputs);
    for (&x, result) in inputs.iter().zip(results) {
        let expected = exact(x.into());
        let error = (f64::from(result) - expected).abs();
        assert!(error <= tolerance(x.into(), expected), "{name}({x}) gives {result}, not {expected}");
    }
}

#[test]
fn exponentials_and_logarithms_are_as_precise_as_vulkan_asks() {
    let gpu = Gpu::new();
    let growing = |x: f64, result| (3.0 + 2.0 * x.abs()) * ulp(result);
    check(&gpu, "exp2", &[spread(-1.0..1.0), spread(-125.0..127.0)].concat(), f64::exp2, growing);
    check(&gpu, "exp", &[spread(-1.0..1.0), spread(-86.0..88.0)].concat(), f64::exp, growing);
    let positive = [spread(0.1..5.0), spread(-125.0..127.0).into_iter().map(f32::exp2).collect()].concat();
    let near_one = |x, result| if (0.5..=2.0).contains(&x) { 2f64.powi(-21) } else { 3.0 * ulp(result) };
    check(&gpu, "log2", &positive, f64::log2, near_one);
    check(&gpu, "log", &positive, f64::ln, near_one);
}

#[test]
fn sine_and_cosine_stay_precise_far_beyond_one_turn() {
    let gpu = Gpu::new();
    let angles = [spread(-4.0..4.0), spread(-1e4..1e4)].concat();
    check(&gpu, "sin", &angles, f64::sin, |_, _| 3e-7);
    check(&gpu, "cos", &angles, f64::cos, |_, _| 3e-7);
    check(&gpu, "sin", &spread(1e7..1e30), |_| 0.0, |_, _| 1.0);
}

#[test]
fn inverse_and_hyperbolic_functions_are_close() {
    let gpu = Gpu::new();
    let close = |_, result: f64| 2e-6 * result.abs().max(1.0);
    check(&gpu, "asin", &spread(-1.0..1.0), f64::asin, close);
    check(&gpu, "acos", &spread(-1.0..1.0), f64::acos, close);
    check(&gpu, "atan", &spread(-20.0..20.0), f64::atan, close);
    check(&gpu, "sinh", &spread(-9.0..9.0), f64::sinh, close);
    check(&gpu, "cosh", &spread(-9.0..9.0), f64::cosh, close);
    check(&gpu, "tanh", &[spread(-3.0..3.0), spread(-1e3..1e3)].concat(), f64::tanh, close);
    check(&gpu, "asinh", &spread(-99.0..99.0), f64::asinh, close);
    check(&gpu, "acosh", &spread(1.0..99.0), f64::acosh, close);
    check(&gpu, "atanh", &spread(-0.99..0.99), f64::atanh, close);
}

#[test]
fn the_ends_of_the_range_give_zeroes_and_infinities() {
    const INFINITY: f32 = f32::INFINITY;
    let body = "return vec4(exp(x.x), log2(x.y), pow(x.y, x.z), atan(x.z, x.x));";
    let inputs = [[-INFINITY, 0.0, 0.01], [INFINITY, INFINITY, 0.0], [0.0, 1.0, -3.0], [INFINITY, INFINITY, 1e-4]];
    let expected = [
        [0.0, -INFINITY, 0.0, std::f32::consts::PI],
        [INFINITY, INFINITY, 1.0, 0.0],
        [1.0, 0.0, 1.0, -1.570_796_4],
        [INFINITY, INFINITY, INFINITY, 0.0],
    ];
    assert_eq!(map::<_, [f32; 4]>(&Gpu::new(), ("vec3", "vec4", body), &inputs), expected);
}

#[test]
fn the_logarithm_of_a_negative_number_is_not_a_number() {
    let results = map::<_, [f32; 2]>(&Gpu::new(), ("float", "vec2", "return vec2(log(x), log2(x));"), &[-1f32, -1e30]);
    assert!(results.as_flattened().iter().all(|result| result.is_nan()), "{results:?}");
}

#[test]
fn float_controls_carry_infinities_and_nans_through_functions() {
    use std::f32::consts::FRAC_PI_4;
    let gpu = Gpu::new();
    let infinity = f32::INFINITY;
    let nan = f32::NAN;
    let body = "return vec4(atan(x.x, x.y), pow(x.x, x.z), asin(x.x), sign(x.y));";
    // The capability and the mode `SignedZeroInfNanPreserve`.
    let preserving = "#extension GL_EXT_spirv_intrinsics : require
                      spirv_execution_mode(capabilities = [4466], 4461, 32);";
    let inputs = [[infinity, -infinity, 0.25], [2.0, nan, 3.0], [nan, 1.0, 1.0]];
    let expected = [[3.0 * FRAC_PI_4, infinity, nan, -1.0], [nan, 8.0, nan, 0.0], [nan, nan, nan, 1.0]];
    let results = super::map_after::<_, [f32; 4]>(&gpu, preserving, ("vec3", "vec4", body), &inputs);
    let agrees = |(a, b): (&f32, &f32)| a == b || (a - b).abs() < 1e-5 || a.is_nan() && b.is_nan();
    assert!(results.as_flattened().iter().zip(expected.as_flattened()).all(agrees), "{results:?}");
}

#[test]
fn degrees_of_a_half_use_a_factor_that_is_a_half() {
    // The half nearest to 180 / pi is 57.28125, and the true factor would round this product to 3610.
    let result: Vec<f32> = map(&Gpu::new(), ("float", "float", "return degrees(float16_t(x));"), &[63f32]);
    assert_eq!(result, [3608.0]);
}

#[test]
fn floats_come_apart_and_together_again() {
    let body = "int e; double whole, m = frexp(x, e), rest = modf(x, whole); return dvec4(m, e, ldexp(m, e), rest);";
    let tiny = f64::from_bits(3);
    let expected = [[0.0; 4], [-0.6875, 3.0, -5.5, -0.5], [0.75, -1072.0, tiny, tiny]];
    assert_eq!(map::<_, [f64; 4]>(&Gpu::new(), ("double", "dvec4", body), &[0.0, -5.5, tiny]), expected);
}

#[test]
fn a_matrix_times_its_inverse_is_the_identity() {
    let matrix: [f32; 16] = [2., 0., 1., 3., 1., 1., 0., 2., 0., 3., 1., 1., 4., 0., 2., 8.];
    let body = "mat4 product = inverse(x) * x; product[3][0] += determinant(x); return product;";
    let product: [f32; 16] = map(&Gpu::new(), ("mat4", "mat4", body), &[matrix])[0];
    let expected = [1., 0., 0., 0., 0., 1., 0., 0., 0., 0., 1., 0., 10., 0., 0., 1.];
    assert!(product.iter().zip(expected).all(|(got, expected)| (got - expected).abs() < 1e-5), "{product:?}");
}

#[test]
fn precise_products_are_not_fused() {
    let x = 1.0 + 2f32.powi(-12);
    let body = "precise float rounded = x.x * x.x - x.y; return vec2(rounded, fma(x.x, x.x, -x.y));";
    assert_eq!(map::<_, [f32; 2]>(&Gpu::new(), ("vec2", "vec2", body), &[[x, x * x]]), [[0.0, 2f32.powi(-24)]]);
}

#[test]
fn float_controls_keep_denormals_and_the_sign_of_zero() {
    let assembly = super::Assembly {
        capabilities: r#"OpCapability DenormPreserve  OpCapability SignedZeroInfNanPreserve
                         %glsl = OpExtInstImport "GLSL.std.450""#,
        modes: "OpExecutionMode %main DenormPreserve 32  OpExecutionMode %main SignedZeroInfNanPreserve 32",
        globals: "%float = OpTypeFloat 32  %zero = OpConstant %float 0",
        body: "%tiny = OpBitcast %float %x  %twice = OpFAdd %float %tiny %tiny  %negative = OpFNegate %float %twice
               %least = OpExtInst %float %glsl NMin %negative %zero
               %result = OpBitcast %uint %least",
        ..Default::default()
    };
    assembly.check(&Gpu::new(), &[], |x| (1 << 31) + 2 * x);
}
