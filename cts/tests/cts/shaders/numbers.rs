//! Numbers of every width, against Rust's.

use super::{Assembly, map};
use half::f16;
use scoria_cts::*;

fn random_words<const N: usize>() -> Vec<[u32; N]> {
    let mut random = fastrand::Rng::with_seed(2);
    (0..1000).map(|_| std::array::from_fn(|_| random.u32(..) >> random.u32(0..3).pow(4))).collect()
}

#[test]
fn every_half_widens_exactly() {
    let bits = Vec::from_iter(0..=u16::MAX);
    let singles: Vec<f32> = map(&Gpu::new(), ("float16_t", "float", "return float(x);"), &bits);
    for (bits, single) in bits.into_iter().zip(singles) {
        let expected = f16::from_bits(bits).to_f32();
        assert!(single.to_bits() == expected.to_bits() || single.is_nan() && expected.is_nan(), "{bits:#x}");
    }
}

#[test]
fn singles_round_to_the_nearest_even_half() {
    // Each half, the tie above it, and the tie's neighbours.
    let around = |bits: u16| {
        let low = f16::from_bits(bits).to_f32();
        let high = f16::from_bits(bits + 1).to_f32().min(65536.0);
        let tie = (low + high) / 2.0;
        [low, -tie, tie.next_down(), tie.next_up()]
    };
    let singles: Vec<f32> = (0..0x7c00).flat_map(around).chain([1e9, f32::NEG_INFINITY, -1e-30]).collect();
    let body = "float16_t h = float16_t(x); return uvec2(packHalf2x16(vec2(x, 0)), floatBitsToUint(float(h)));";
    for (single, got) in singles.iter().zip(map::<_, [u32; 2]>(&Gpu::new(), ("float", "uvec2", body), &singles)) {
        let half = f16::from_f32(*single);
        assert_eq!(got, [half.to_bits().into(), half.to_f32().to_bits()], "{single}");
    }
}

#[test]
fn half_arithmetic_is_rounded_where_it_shows() {
    let body = "float16_t sum = x.x + x.y; return vec3(sum, sum == x.x, isinf(x.z + x.z));";
    let input = [2048.0, 0.5, 60000.0].map(|value| f16::from_f32(value).to_bits());
    assert_eq!(map::<_, [f32; 3]>(&Gpu::new(), ("f16vec3", "vec3", body), &[input]), [[2048.0, 1.0, 1.0]]);
}

#[test]
fn narrow_integers_wrap_and_keep_their_signs() {
    let inputs: Vec<[i8; 2]> = random_words().iter().map(|&[x, y]| [x as i8, y as i8 | 1]).collect();
    let body = "return ivec4(x.x * x.y, x.x / x.y, x.x >> 2, int16_t(x.x < x.y ? x.x : abs(x.y)) * int16_t(300));";
    let expected = |&[x, y]: &[i8; 2]| {
        let chosen = i16::from(if x < y { x } else { y.wrapping_abs() });
        [i32::from(x.wrapping_mul(y)), x.wrapping_div(y).into(), (x >> 2).into(), chosen.wrapping_mul(300).into()]
    };
    let results: Vec<[i32; 4]> = map(&Gpu::new(), ("i8vec2", "ivec4", body), &inputs);
    assert_eq!(results, Vec::from_iter(inputs.iter().map(expected)));
}

#[test]
fn wide_integers_have_all_their_bits() {
    let inputs: Vec<[i64; 2]> = random_words::<4>().into_iter().map(bytemuck::cast).collect();
    let body =
        "int64_t d = x.y >> 40 | 1; return i64vec4(x.x * x.y, x.x / d, x.x % abs(d), int64_t(double(x.x >> 12)));";
    let expected = |&[x, y]: &[i64; 2]| [x.wrapping_mul(y), x / (y >> 40 | 1), x.rem_euclid(y >> 40 | 1), x >> 12];
    let results: Vec<[i64; 4]> = map(&Gpu::new(), ("i64vec2", "i64vec4", body), &inputs);
    assert_eq!(results, Vec::from_iter(inputs.iter().map(expected)));
}

#[test]
fn bit_fields_may_be_empty_or_whole() {
    let word = 0xdead_beef_u32;
    let inputs: Vec<[u32; 3]> = (0..=32).flat_map(|at| (0..=32 - at).map(move |count| [word, at, count])).collect();
    let body = "int at = int(x.y), count = int(x.z);
                uint field = bitfieldExtract(x.x, at, count);
                return uvec4(field, bitfieldExtract(int(x.x), at, count), bitfieldInsert(x.x, 0u, at, count),
                             bitfieldReverse(field) + findMSB(field) + bitCount(field));";
    let expected = |&[_, at, count]: &[u32; 3]| {
        let mask = (1u64 << count) - 1;
        let field = (u64::from(word) >> at & mask) as u32;
        let extension = if u64::from(field) > mask / 2 { !mask as u32 } else { 0 };
        let digest = field.reverse_bits().wrapping_add(field.checked_ilog2().unwrap_or(!0));
        [field, field | extension, word & !(mask << at) as u32, digest.wrapping_add(field.count_ones())]
    };
    let results: Vec<[u32; 4]> = map(&Gpu::new(), ("uvec3", "uvec4", body), &inputs);
    assert_eq!(results, Vec::from_iter(inputs.iter().map(expected)));
}

#[test]
fn packed_dot_products_saturate() {
    let assembly = Assembly {
        capabilities: r#"OpCapability DotProduct OpCapability DotProductInput4x8BitPacked
                         OpExtension "SPV_KHR_integer_dot_product""#,
        globals: "%spread = OpConstant %uint 0x11f3277b %weights = OpConstant %uint 0xff80017f
                  %nearly = OpConstant %uint 0x7ffffc00",
        body: "%bytes = OpIMul %uint %x %spread
               %result = OpSUDotAccSat %uint %bytes %weights %nearly PackedVectorFormat4x8Bit",
        ..Assembly::default()
    };
    assembly.check(&Gpu::new(), &[], |x| {
        let pairs = x.wrapping_mul(0x11f3_277b).to_le_bytes().into_iter().zip([0x7f, 0x01, 0x80, 0xff]);
        pairs.map(|(byte, weight)| i32::from(byte as i8) * weight).sum::<i32>().saturating_add(0x7fff_fc00) as u32
    });
}
